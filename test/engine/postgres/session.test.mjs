// Whose session it is: the URI's options, the server's way of reading strings, and other clients behind a pooler.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call } from '../../support/agentdb.mjs';
import { eachEngine, execOn, freshDatabase } from '../../support/database.mjs';
import { faultyProxy } from '../../support/faults.mjs';
import { BOTH_GATES, runFile } from '../../support/files.mjs';
import { throughPgBouncer, warmSession } from '../../support/postgres.mjs';
import { uriOf } from '../../support/servers.mjs';
import { needs } from '../../support/system.mjs';

const ask = (uri, query, more) => call('db_query', { uri, query, ...more });
const withOptions = (uri, options) => `${uri}?options=${encodeURIComponent(options)}`;

const HELD = `SELECT concat_ws(' ', (SELECT string_agg(objid::text, ',' ORDER BY objid) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
    (SELECT string_agg(name, ',') FROM pg_prepared_statements), (SELECT string_agg(relname, ',') FROM pg_class WHERE relnamespace = pg_my_temp_schema()),
    (SELECT string_agg(c, ',') FROM pg_listening_channels() c), (SELECT string_agg(name, ',') FROM pg_cursors WHERE is_holdable),
    current_setting('work_mem'), current_setting('lock_timeout'), current_setting('statement_timeout'), current_user, current_setting('app.mine', true))`;

eachEngine(['postgres'], 'a session', (db) => {
    async function assertOptionsHold(uri) {
        const who = "SELECT current_user AS who, current_setting('timezone') AS zone";
        for (const options of ['options=-c%20role%3Dpg_monitor%20-c%20timezone%3DAsia/Tokyo', 'options=--role=pg_monitor+-c+TimeZone=Asia/Tokyo',
            'role=pg_monitor&TimeZone=Asia/Tokyo']) {
            for (const more of [{}, { script: true }]) {
                assert.deepEqual((await ask(`${uri}?${options}`, who, more)).rows, [{ who: 'pg_monitor', zone: 'Asia/Tokyo' }], options);
            }
        }
        assert.equal((await runFile({ uri: `${uri}?role=pg_monitor` }, `RESET ROLE; ${who}`)).rows[0].who, 'pg_monitor');
        const write = (options) => ask(withOptions(uri, options), 'INSERT INTO t VALUES (1)', BOTH_GATES);
        assert.equal((await write('-c role=pg_monitor')).error.code, '42501');
        assert.equal((await write('-c default_transaction_read_only=on')).error.code, '25006');
        assert.match((await write('-c no_such=1')).error.message, /no_such/);
        assert.equal((await ask(withOptions(uri, '-c default_transaction_read_only=off'), 'TABLE adding')).error.code, '25006');
        assert.match((await ask(withOptions(uri, '-c transaction_read_only=off'), 'TABLE adding')).error.message, /"transaction_read_only"/);
        assert.deepEqual((await ask(withOptions(uri, '-c app.note=a\\ b+c'), "SELECT current_setting('app.note') n")).rows, [{ n: 'a b+c' }]);
        assert.equal(await db.exec('SELECT count(*) FROM t'), '0');
    }

    test("has the URI's options, none of which lifts the second layer", () => assertOptionsHold(db.uri));

    test('has them through PgBouncer too, which takes none at login', needs('pgbouncer'), async (t) => {
        const pooled = await throughPgBouncer(t, db);
        await assertOptionsHold(pooled.uri);
        assert.equal(await execOn(pooled, "SELECT current_user, current_setting('default_transaction_read_only')"), `${db.user}\toff`);
    });

    test('reads backslashes as psql does, and classifies them so', async () => {
        const odd = await freshDatabase('postgres');
        await odd.exec(`CREATE TABLE t (s text); ALTER DATABASE ${odd.name} SET standard_conforming_strings = off`);
        assert.deepEqual((await ask(odd.uri, "SELECT 'a\\tb' AS s, 'it\\'s' AS t")).rows, [{ s: 'a\tb', t: "it's" }]);
        assert.equal((await ask(odd.uri, "SELECT 'a\\', ', pg_sleep(0) -- '")).error.kind, 'policy');
        assert.ifError((await ask(odd.uri, "INSERT INTO t VALUES ('\\\\')", BOTH_GATES)).error);
        assert.equal(await odd.exec('SELECT length(s) FROM t'), '1');
        assert.ifError((await call('db_schema', { uri: odd.uri, table: 't' })).error);
    });

    test("behind PgBouncer releases what it took, and leaves another client's alone", needs('pgbouncer'), async (t) => {
        const pooled = await throughPgBouncer(t, db);
        await execOn(pooled, `SELECT pg_advisory_lock(7); PREPARE theirs AS SELECT 1; CREATE TEMP TABLE scratch (n int); LISTEN news;
            DECLARE kept CURSOR WITH HOLD FOR SELECT 1; SET work_mem = '9MB'; SET app.mine = ''`);
        const before = await execOn(pooled, HELD);
        assert.match(before, /^7 theirs scratch news kept 9MB/);
        const litter = ["SELECT pg_advisory_lock(-8), pg_advisory_lock(-8), pg_advisory_lock_shared(-1, 9);", 'PREPARE "our;s" AS SELECT 1;',
            'CREATE TEMP TABLE ours (n serial);', 'LISTEN gossip;', 'DECLARE c CURSOR WITH HOLD FOR SELECT 1;', "SET work_mem = '1MB';",
            "SET app.mine = 'x';", 'SET ROLE pg_monitor;'];
        for (const [query, more, code] of [
            ['SELECT 1'], ['SELECT 1 / 0', {}, '22012'], ['TABLE locking'], ['DELETE FROM t WHERE n = 1'], ['SELECT pg_advisory_lock(8)'], ['VACUUM t'],
            [litter.join('\n'), { script: true }], [['VACUUM t;', ...litter, 'SELECT 1 / 0'].join('\n'), { script: true }, '22012'],
        ]) {
            assert.equal((await ask(pooled.uri, query, { ...BOTH_GATES, ...more })).error?.code, code, query);
            assert.equal(await execOn(pooled, HELD), before, query);
        }
    });

    test('behind PgBouncer a read is still one round trip, and a file keeps its server process', needs('pgbouncer'), async (t) => {
        const pooled = await throughPgBouncer(t, db);
        const proxy = await faultyProxy(pooled);
        const session = warmSession(t, uriOf({ ...pooled, port: proxy.port }));
        await session.read('SELECT 1');
        const before = proxy.roundTrips;
        await session.read('SELECT 1');
        assert.equal(proxy.roundTrips - before, 1);

        let isOver = false;
        const file = runFile(pooled, ["SET work_mem = '3MB';", ...Array(40).fill('BEGIN; SELECT pg_sleep(0.01); COMMIT;')]).finally(() => { isOver = true; });
        while (!isOver) assert.deepEqual((await session.read("SELECT current_setting('work_mem')")).cells, ['4MB']);
        assert.ifError((await file).error);
    });
}, (db) => db.exec(`CREATE TABLE t (n int); CREATE VIEW locking AS SELECT pg_advisory_lock(8)::text;
    CREATE FUNCTION add() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING 1'; CREATE VIEW adding AS SELECT add()`));
