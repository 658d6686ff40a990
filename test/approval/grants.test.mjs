// Grants let small writes that can be undone run without a request, and nothing else.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { listed, succeed } from '../support/connections.mjs';
import { SQL_ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { CLIENTS, connectFor } from '../support/mcp.mjs';
import { ownSession } from '../support/own-session.mjs';
import { needsServer } from '../support/servers.mjs';
import { waitUntil } from '../support/system.mjs';

/** A project with `db`, in which a person has granted writes with these flags. */
async function granted(db, ...flags) {
    const box = askingSandbox(db);
    const [{ name }] = await listed(box);
    const screen = box.terminal(['allow', name, ...flags]);
    await screen.waitFor(/Go ahead\?/);
    screen.write('y\n');
    assert.match((await screen.done).stdout, /Granted: writes/);
    // Where CI is set, a write that would wait for a person fails at once instead.
    const write = (args) => box.call('db_query', { readOnly: false, allowDestructive: true, ...args }, { env: { CI: 'true' } });
    const runs = async (query, args) => {
        const answer = await write({ query, ...args });
        assert.ok(answer.ok || /cannot ask a person/.test(answer.error.message), JSON.stringify(answer));
        return answer.ok;
    };
    return { ...box, name, write, runs };
}

eachEngine(SQL_ENGINES, 'a grant', (db) => {
    beforeEach(() => db.exec(`DELETE FROM orders; DELETE FROM customers; INSERT INTO customers VALUES (1, 0), (2, 0);
        INSERT INTO orders VALUES (1, 1), (2, 1), (3, 1)`));

    test('runs a small write, keeps its undo record, and logs it', async () => {
        const box = await granted(db, '--for', '15m');
        const answer = await box.write({ query: 'UPDATE customers SET n = 5 WHERE id = 1' });
        assert.deepEqual([answer.affectedRows, typeof answer.undo.id], [1, 'string']);
        const [entry] = await box.log();
        assert.equal(entry.decision, 'granted');
        assert.match((await box.run(['allow'])).stdout, new RegExp(`^${entry.grant}: writes on .* 1000 rows each, for 15 minutes`));
        assert.match((await box.run(['status'])).stdout, /1 grant \(/);
    });

    test('covers nothing larger, elsewhere, destructive or for good', async () => {
        const box = await granted(db, '--table', 'customers', '--max-affected-rows', '1');
        for (const query of ['UPDATE customers SET n = 1 WHERE id > 0', 'DELETE FROM orders WHERE id = 1', 'DELETE FROM customers WHERE id = 1',
            'DELETE FROM customers', 'DROP TABLE keyless']) {
            assert.equal(await box.runs(query), false, query);
        }
        assert.equal(await box.runs('DELETE FROM customers WHERE id = 2'), true);
        assert.deepEqual(await db.rows('SELECT count(*) FROM orders'), [['3']]);
        if (db.engine !== 'sqlite') assert.equal(await (await granted(db)).runs('UPDATE keyless SET n = 2 WHERE n = 1'), false);
    });

    if (db.engine === 'sqlite') return;

    test('stops a write that grows past it after it was counted', async (t) => {
        await db.exec(`INSERT INTO orders VALUES ${Array.from({ length: 17 }, (_, i) => `(${i + 4}, 1)`)}`);
        const box = await granted(db, '--max-affected-rows', '21'), other = ownSession(t, db);
        await other.ask('BEGIN; INSERT INTO orders VALUES (21, 1);'); // less than the tenth that an approval lets through
        const runs = box.runs('DELETE FROM customers WHERE id = 1');
        const waiters = db.engine === 'postgres' ? "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
            : "SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE '%FOR UPDATE%' AND ID <> CONNECTION_ID()";
        await waitUntil(() => db.exec(waiters), 'the write to wait');
        await other.ask('COMMIT;');
        assert.deepEqual([await runs, await db.rows('SELECT count(*) FROM orders')], [false, [['21']]]);
    });
}, (db) => db.exec(`CREATE TABLE customers (id int PRIMARY KEY, n int); CREATE TABLE keyless (n int); INSERT INTO keyless VALUES (1), (1);
    CREATE TABLE orders (id int PRIMARY KEY, customer int, FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE)`));

eachEngine(['redis'], 'the life of a grant', (db) => {
    const SET = 'SET cache:a 1';

    test('giving one needs the terminal, and ending one does not', async () => {
        const box = await granted(db);
        assert.equal((await box.run(['allow', box.name])).status, 3);
        assert.equal(await box.runs(SET), true);
        assert.match((await box.run(['allow', box.name, '--revoke'])).stdout, /^Revoked/);
        assert.equal(await box.runs(SET), false);
    });

    test('it ends by itself, and lasts at most 8 hours', async () => {
        const box = await granted(db);
        const [file] = fs.readdirSync(path.join(box.state, 'grants')).map((name) => path.join(box.state, 'grants', name));
        assert.equal(fs.statSync(file).mode & 0o777, 0o600);
        fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file)), expiresAt: Date.now() - 1 }));
        assert.deepEqual([await box.runs(SET), fs.existsSync(file)], [false, false]);
        for (const time of ['8h1m', '15', 'soon', '0s']) assert.equal((await box.run(['allow', box.name, '--for', time])).status, 2, time);
    });

    test('it opens no gate, yields to writes=deny, and stays with its database', async () => {
        const box = await granted(db, '--table', 'cache:*');
        assert.deepEqual([await box.runs(SET), await box.runs('SET other 1'), await box.runs(SET, { database: '1' })], [true, false, false]);
        assert.match((await box.write({ query: SET, readOnly: true })).hint, /readOnly:false/);
        await succeed(box, ['set', box.name, 'writes=deny']);
        assert.match((await box.write({ query: SET })).hint, /writes is deny/);
    });

    test('one that is given beside Execute serves that asker alone', async (t) => {
        const box = askingSandbox(db);
        const agent = await connectFor(t, box, CLIENTS[0]);
        const first = agent.query({ query: SET, readOnly: false, purpose: 'warm the\ncache \u001b[2J' });
        const screen = box.approver(['--watch']);
        await screen.reply('allow');
        assert.match(screen.stdout, /Purpose +in the asker's own words, "warm the\\ncache \\\w+\[2J"/);
        await screen.waitFor(/Granted: writes by "test-agent/);
        assert.ok((await first).ok);
        assert.ok((await agent.query({ query: 'SET cache:b 2', readOnly: false })).undo);

        const other = await box.ask({ query: 'SET cache:c 3' });
        await screen.reply('no');
        assert.equal((await other.answer()).error.kind, 'policy');
        screen.write('\u0003');
        await screen.done;
        assert.deepEqual((await box.log()).map(({ decision }) => decision), ['approved', 'granted', 'declined']);
    });
});

test('a grant covers MongoDB', needsServer('mongodb'), async () => {
    const db = await freshDatabase('mongodb');
    const box = await granted(db, '--max-affected-rows', '2');
    const insert = (documents) => box.runs(documents, { collection: 'items', action: 'insert' });
    assert.deepEqual([await insert([{}, {}]), await insert([{}, {}, {}])], [true, false]);
});
