// Settings are checked again at Execute, and a connection's name can mark it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { listed, succeed } from '../support/connections.mjs';
import { eachEngine, freshDatabase } from '../support/database.mjs';

eachEngine(['postgres', 'sqlite'], 'while a request waits', (db) => {
    /** The answer to a write that is approved after `change`. */
    async function approvedAfter(change) {
        const box = askingSandbox(db);
        const asker = await box.ask({ query: 'UPDATE stock SET n = 0 WHERE n > 0' });
        const [[shown], [{ name }]] = [await box.inner('waiting'), await listed(box)];
        await change(box, name);
        const outcome = await box.inner('answer', shown.id, shown.digest);
        const { error, hint } = await asker.answer();
        assert.deepEqual([error.kind, outcome.outcome], ['policy', 'policy']);
        assert.deepEqual(await db.rows('SELECT sum(n) FROM stock'), [['3']]);
        return `${error.message} ${hint}`;
    }

    test('writes=deny stops it', async () => {
        assert.match(await approvedAfter((box, name) => succeed(box, ['set', name, 'writes=deny'])), /den/);
    });

    test('nobody is asked about what cannot run', async () => {
        const refusal = async (...args) => (await askingSandbox(db).run(['query', '--write', '--allow-destructive', '--wait', 1, ...args])).stderr;
        assert.match(await refusal('--max-affected-rows', 3, 'DROP TABLE stock'), /^error.*max-affected-rows/);
        assert.match(await refusal('--max-affected-rows', 1, 'UPDATE stock SET n = 0 WHERE id > 0'), /^error.*would change 2 rows, and --max-affected-rows is 1/);
        const file = await askingSandbox(db).call('db_query', { query: 'SELECT 1; DROP TABLE stock', script: true, maxAffectedRows: 3, readOnly: false, allowDestructive: true });
        assert.match(file.error.message, /cannot promise/);
        if (db.engine === 'postgres') assert.match(await refusal('COPY stock (id) FROM STDIN'), /^error.*cannot COPY/);
    });

    test('a lower ceiling holds for it', async () => {
        assert.match(await approvedAfter((box, name) => succeed(box, ['set', name, 'maxAffectedRows=1'])), /maxAffectedRows/);
    });

    test('a connection that is pointed elsewhere does not run it', async () => {
        const other = await freshDatabase(db.engine);
        assert.match(await approvedAfter((box) => box.write({ '.env': `DATABASE_URL=${other.uri}\n` })), /was changed/);
    });
}, (db) => db.exec('CREATE TABLE stock (id int PRIMARY KEY, n int); INSERT INTO stock VALUES (1, 1), (2, 2)'));

test('a connection saved as production or test is marked, and never chosen by default', async () => {
    const box = sandbox();
    const add = async (name) => succeed(box, ['add', name, (await freshDatabase('sqlite')).uri]);
    await add('production');
    await add('shop-test');
    assert.match((await box.call('db_query', { query: 'SELECT 1' })).error.message, /cannot choose.*production/);
    assert.equal((await box.call('db_query', { query: 'SELECT 1', profile: 'production' })).ok, true);

    await add('products');
    assert.equal((await box.call('db_query', { query: 'SELECT 1' })).profile, 'products');
    assert.deepEqual((await listed(box)).map(({ name, stage }) => [name, stage]),
        [['production', 'production'], ['shop-test', 'test'], ['products', null]]);
    assert.match((await box.run(['list', '--format', 'table'])).stdout, /^production .* production *$/m);
});
