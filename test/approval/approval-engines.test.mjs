// What a person is shown on each engine, and what an approved script does there.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';

const byLabel = (items) => Object.fromEntries(items.map(({ label, text }) => [label, text]));

/** The stored request and its view; the asker is then cancelled. */
async function shownFor(db, args) {
    const box = askingSandbox(db);
    const asker = await box.ask(args);
    const stored = fs.readFileSync(asker.file, 'utf8');
    const [view] = await box.inner('waiting');
    asker.kill();
    await asker.done;
    if (db.password) assert.ok(!stored.includes(db.password));
    return { ...JSON.parse(stored), view };
}

eachEngine(SQL_ENGINES, 'approval', (db) => {
    const isMysql = ['mysql', 'mariadb'].includes(db.engine);
    const mark = (n) => (db.engine === 'postgres' ? `$${n}` : '?');
    const count = async (where) => Number(await db.exec(`SELECT count(*) FROM t WHERE ${where}`));

    test('a script is shown statement by statement, and runs whole', async () => {
        const query = "INSERT INTO t VALUES (1001, 0); -- ;\nUPDATE t SET n = length(';') WHERE id = 1001;";
        const { shown, outcome, answer } = await askingSandbox(db).approved({ query });
        assert.deepEqual(shown.statements.map(({ label }) => label.match(/^Statement (\d of 2) \((\w+)/).slice(1)),
            [['1 of 2', 'write'], ['2 of 2', 'write']]);
        assert.deepEqual([shown.class, shown.warnings, outcome.outcome, answer.ok], ['script', [], 'ok', true]);
        assert.equal(await count('id = 1001 AND n = 1'), 1);
    });

    test('a script that fails is rolled back, and its approver learns why', async () => {
        const query = 'INSERT INTO t VALUES (1002, 0); INSERT INTO t VALUES (1, 0)';
        const { outcome, answer } = await askingSandbox(db).approved({ query });
        assert.deepEqual([outcome.outcome, outcome.message], ['database', answer.error.message]);
        assert.equal(await count('id = 1002'), 0);
    });

    test('the warning about DDL is given exactly where it is true', async () => {
        const query = 'INSERT INTO t VALUES (1003, 0); CREATE TABLE u (id INT); INSERT INTO t VALUES (1, 0)';
        const { shown } = await askingSandbox(db).approved({ query });
        assert.equal(/cannot roll DDL back/.test(shown.warnings.join()), isMysql);
        assert.equal(await count('id = 1003'), isMysql ? 1 : 0);
    });

    test('a write without WHERE has a warning, in a script too', async () => {
        assert.match((await shownFor(db, { query: 'UPDATE t SET n = 1' })).warnings.join(), /no WHERE/);
        assert.match((await shownFor(db, { query: 'SELECT 1; DELETE FROM t' })).warnings.join(), /Statement 2 has no WHERE/);
    });

    test('parameters and the limit are shown exactly, with the count of rows', async () => {
        const query = `UPDATE t SET n = ${mark(1)} WHERE id <= ${mark(2)}`;
        const { view, warnings, estimatedRows } = await shownFor(db, { query, params: ['7', 100], maxAffectedRows: 100 });
        assert.deepEqual(byLabel(view.arguments), { 'Parameter 1': '"7"', 'Parameter 2': '100', maxAffectedRows: '100' });
        assert.deepEqual(warnings, []);
        assert.equal(estimatedRows, 100);
        assert.equal(await count('n = 7'), 0);
    });

    if (db.engine === 'sqlite') return;

    test('the estimate is left out only where there is no figure', async () => {
        assert.equal((await shownFor(db, { query: 'DELETE FROM t WHERE n = 5;' })).estimatedRows, 0);
        assert.equal((await shownFor(db, { query: 'DELETE FROM absent WHERE id = 1' })).estimatedRows, undefined);
    });

    test('a statement that calls a stored function is not even planned', async () => {
        await db.exec(isMysql ? 'CREATE FUNCTION one() RETURNS INT DETERMINISTIC RETURN 1'
            : "CREATE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'");
        assert.equal((await shownFor(db, { query: 'DELETE FROM t WHERE id = one()' })).estimatedRows, undefined);
    });
}, (db) => db.exec(`CREATE TABLE t (id INT PRIMARY KEY, n INT);
    INSERT INTO t VALUES ${Array.from({ length: 500 }, (_, i) => `(${i + 1}, 0)`).join()};
    ANALYZE ${['mysql', 'mariadb'].includes(db.engine) ? 'TABLE' : ''} t`));

eachEngine(['mongodb'], 'approval', (db) => {
    test('every argument that shapes the write is shown', async () => {
        const args = { action: 'update', collection: 'c', query: '{"a":1}', update: '{"$set": {"b": 9007199254740993}}', upsert: true };
        const { shown, outcome } = await askingSandbox(db).approved(args);
        assert.deepEqual(byLabel([...shown.statements, ...shown.arguments]), {
            Statement: '{"a":1}', action: '"update"', collection: '"c"', update: '{"$set":{"b":9007199254740993}}', upsert: 'true',
        });
        assert.deepEqual([outcome.outcome, await db.mongo.collection('c').countDocuments({ a: 1 })], ['ok', 1]);
    });
});

eachEngine(['redis'], 'approval', (db) => {
    test('a command waits, and then runs', async () => {
        const { shown } = await askingSandbox(db).approved({ query: 'SET k "a b"' });
        assert.deepEqual([shown.statements[0].text, await db.exec('GET k')], ['SET k "a b"', 'a b']);
    });
});
