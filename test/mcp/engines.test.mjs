// The official clients, in both eras, on every engine.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { silentListener } from '../support/faults.mjs';
import { CLIENTS, bareServer, connectFor, stateless } from '../support/mcp.mjs';
import { needsServer, startServer, uriOf } from '../support/servers.mjs';
import { needsRecentNode, waitUntil } from '../support/system.mjs';

const BIG = '9007199254740993';
const LONG = { timeout: 600_000 };

const sql = {
    setUp: (db) => db.exec(`CREATE TABLE items (id integer PRIMARY KEY, big bigint); INSERT INTO items VALUES (1, ${BIG}), (2, 2);`),
    read: { query: 'SELECT big FROM items WHERE id < 3 ORDER BY id' },
    write: { query: 'UPDATE items SET big = big + 1 WHERE id = 2' },
    wrong: { query: 'SELECT nothing FROM items' },
    plan: { query: 'DELETE FROM items WHERE big = 2' },
    written: async (db) => Number(await db.exec('SELECT big FROM items WHERE id = 2')),
};
const mysql = {
    ...sql,
    slow: { query: 'SELECT sleep(600)', readOnly: false },
    running: async (db) => Number(await db.exec(
        "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND info LIKE 'SELECT sleep%'")),
};

/** For each engine: calls, and what its own client says has been written and is running. */
const ENGINE = {
    postgres: {
        ...sql,
        slow: { query: 'SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 1000000) b' },
        running: async (db) => Number(await db.exec(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' AND query LIKE '%1000000%' AND pid <> pg_backend_pid()")),
    },
    mysql,
    mariadb: mysql,
    sqlite: {
        ...sql,
        slow: { query: 'WITH RECURSIVE n(i) AS (SELECT id FROM items UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n' },
        running: (db) => db.exec('PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE; ROLLBACK;').then(() => 0, () => 1),
    },
    mongodb: {
        setUp: (db) => db.mongo.collection('items').insertMany([{ _id: 1, big: BigInt(BIG) }, { _id: 2, big: 2 }]),
        read: { collection: 'items', query: '{}', sort: { _id: 1 } },
        write: { collection: 'items', action: 'updateOne', query: { _id: 2 }, update: '{"$inc":{"big":1}}' },
        plan: { collection: 'items', action: 'delete', query: { big: 2 } },
        wrong: { collection: 'items', query: { big: { $size: 'two' } } },
        written: async (db) => (await db.mongo.collection('items').findOne({ _id: 2 })).big,
        slow: { collection: 'items', query: { $where: 'sleep(600000) || true' }, readOnly: false },
        running: async (db) => (await db.client.db('admin').command({ currentOp: 1, ns: `${db.database}.items` })).inprog.length,
    },
    redis: {
        setUp: (db) => db.exec(`MSET items:1 ${BIG} items:2 2`),
        read: { query: 'MGET items:1 items:2' },
        write: { query: 'INCR items:2' },
        wrong: { query: 'HGETALL items:1' },
        written: async (db) => Number(await db.exec('GET items:2')),
        slow: { query: 'BLPOP nothing 0', readOnly: false },
        running: async (db) => Number((await db.exec('INFO clients')).match(/blocked_clients:(\d+)/)[1]),
    },
};

const projectOf = (db) => sandbox({ files: { '.env': `DATABASE_URL=${db.uri}\n` } });
const ALLOWING = { flags: ['--writes', 'allow'] };

eachEngine(ENGINES, 'an MCP client', (db) => {
    const { read, write, wrong, plan, written, slow, running } = ENGINE[db.engine];

    for (const kind of CLIENTS) {
        test(`${kind.title}: answers and failures meet the schema, and each form is complete`, needsRecentNode(), async (t) => {
            const { call, query } = await connectFor(t, projectOf(db), kind, ALLOWING);
            const [{ name: profile, driver }] = (await call('db_list')).profiles;
            assert.equal(driver, db.engine === 'mariadb' ? 'mysql' : db.engine);

            const whole = await query({ ...read, profile });
            assert.deepEqual([whole.rowCount, whole.truncated], [2, false], whole.text);
            assert.deepEqual(JSON.parse(whole.text), whole.rows);
            assert.ok(whole.text.includes(`"${BIG}"`));

            const cut = await query({ ...read, maxRows: 1, format: 'csv' });
            assert.deepEqual([cut.rows, cut.limitReason], [whole.rows.slice(0, 1), 'maxRows']);
            assert.ok(cut.text.startsWith('truncated (maxRows)') && cut.text.includes(cut.hint) && cut.text.includes(BIG));

            const before = await written(db);
            for (const [args, expected] of [[wrong, 'database'], [write, 'policy'], [{ ...read, maxRow: 1 }, 'validation']]) {
                const { error, rows, hint = '', text } = await query(args);
                assert.deepEqual([error.kind, rows], [expected, null], text);
                assert.ok(text.includes(error.message) && text.includes(hint));
            }
            assert.ok((await query({ ...write, readOnly: false })).ok);
            assert.equal(await written(db), before + 1);
        });

        test(`${kind.title}: so do those of db_schema, db_explain and db_health`, needsRecentNode(), async (t) => {
            const { call } = await connectFor(t, projectOf(db), kind);
            const { tables: [{ name: table }], text } = await call('db_schema');
            assert.ok(table.startsWith('items') && text.includes(table));
            assert.equal((await call('db_schema', { table })).detail, 'full');
            const cut = await call('db_schema', { maxBytes: 25 });
            assert.ok(cut.names.length === 1 && cut.text.startsWith('truncated (maxBytes)') && cut.text.includes(cut.hint), cut.text);

            const health = await call('db_health');
            assert.deepEqual([health.reachable, health.canWrite, health.writes], [true, true, 'ask']);
            assert.ok([health.version, ...health.readOnlyRole ?? []].every((part) => health.text.includes(part)));

            if (plan) {
                const planned = await call('db_explain', plan);
                assert.ok(planned.plan.includes('items') && planned.text.includes(planned.plan), planned.text);
            }
            for (const [tool, args, expected] of [
                ['db_schema', { table: 'itemz' }, 'database'],
                ['db_explain', wrong, plan ? 'database' : 'validation'],
                ['db_health', db.path ? { uri: `${db.uri}.missing` } : { uri: uriOf({ ...db, password: 'wrong' }) }, 'connection'],
                ['db_list', { table }, 'validation'],
            ]) {
                const failure = await call(tool, args);
                assert.equal(failure.error.kind, expected, failure.text);
                assert.ok(failure.text.includes(failure.error.message) && failure.text.includes(failure.hint ?? ''));
            }
        });

        test(`${kind.title}: others are answered while one runs, and a cancel stops it on the server`, needsRecentNode(), async (t) => {
            const { query } = await connectFor(t, projectOf(db), kind, ALLOWING);
            const controller = new AbortController();
            const cancelled = assert.rejects(query({ ...slow, ...LONG }, { signal: controller.signal }));
            await waitUntil(() => running(db), 'the statement to start');
            assert.equal((await query(read)).rowCount, 2);
            controller.abort();
            await cancelled;
            await waitUntil(async () => !await running(db), 'the statement to end');
            assert.equal((await query(read)).rowCount, 2);
        });
    }

    test('a server that is told to stop leaves nothing running', async () => {
        const server = bareServer(projectOf(db), ALLOWING.flags);
        server.query({ ...slow, ...LONG }, stateless());
        await waitUntil(() => running(db), 'the statement to start');
        server.kill();
        assert.equal((await server.done).stderr, '');
        await waitUntil(async () => !await running(db), 'the statement to end');
    });
}, (db) => ENGINE[db.engine].setUp(db));

describe('connections', needsServer('postgres'), () => {
    test('none is made at the start; one is kept warm, and made anew after a restart', async () => {
        const postgres = await startServer('postgres');
        const db = await freshDatabase('postgres', { server: postgres });
        await postgres.shutDown();
        const server = bareServer(projectOf(db));
        const ask = async () => (await server.query({ query: 'SELECT pg_backend_pid() AS pid' }, stateless())).result.structuredContent;
        assert.equal((await ask()).error.kind, 'connection');
        await postgres.restart();
        const { rows } = await ask();
        assert.deepEqual((await ask()).rows, rows);
        await postgres.restart();
        assert.notEqual((await ask()).rows[0].pid, rows[0].pid);
        await server.close();
        await postgres.stop();
    });

    test('a database that never answers holds up nothing else', async () => {
        const silent = await silentListener();
        const server = bareServer(projectOf({ uri: uriOf({ ...silent, engine: 'postgres', user: 'u', password: 'p', database: 'd' }) }));
        await server.initialize();
        await server.request('tools/list');
        assert.equal(silent.connections, 0);
        const stuck = server.query({ query: 'SELECT 1', ...LONG });
        await waitUntil(() => silent.connections, 'a connection');
        assert.ok((await server.request('tools/call', { name: 'db_list' })).result.structuredContent.ok);
        server.cancel(stuck);
        await server.close();
        assert.ok(!server.messages.some(({ id }) => id === stuck.id));
    });

    test("what a library prints goes to standard error, and it cannot read the client's input", { skip: process.platform !== 'linux' && 'needs /proc' }, async () => {
        const server = bareServer(sandbox());
        await server.request('ping');
        const [input, output, errors] = [0, 1, 2].map((fd) => fs.readlinkSync(`/proc/${server.child.pid}/fd/${fd}`));
        assert.deepEqual([input, output], ['/dev/null', errors]);
        await server.close();
    });
});
