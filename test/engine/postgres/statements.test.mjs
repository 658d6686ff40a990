// What surrounds a PostgreSQL statement: the second layer, caps, resets, and the rules for writes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../../support/agentdb.mjs';
import { eachEngine, execOn, freshDatabase } from '../../support/database.mjs';
import { faultyProxy } from '../../support/faults.mjs';
import { throughPgBouncer, untilIdle, warmSession } from '../../support/postgres.mjs';
import { uriOf } from '../../support/servers.mjs';
import { needs } from '../../support/system.mjs';

const SCHEMA = `
    CREATE TYPE mood AS ENUM ('fine');
    CREATE TABLE items (id serial PRIMARY KEY, n int);
    INSERT INTO items (n) SELECT generate_series(1, 5);
    CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM items RETURNING 1';
    CREATE VIEW wiping AS SELECT wipe();
    CREATE FUNCTION litter() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_advisory_lock(7), set_config('work_mem', '77MB', false);
        EXECUTE 'PREPARE left_behind AS SELECT 1';
        RAISE WARNING 'littering';
        RETURN 0;
    END $$;
    CREATE PROCEDURE in_steps(INOUT done int) LANGUAGE plpgsql AS $$ BEGIN COMMIT; done := 2; END $$;`;

const SESSION_STATE = `SELECT concat_ws(' ', (SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
    WHERE locktype = 'advisory' AND datname = current_database()), (SELECT count(*) FROM pg_prepared_statements),
    current_setting('work_mem'))`.replaceAll('\n', ' ');

// Statements that leave things in their session, by each way in and out of the driver.
const LITTERING = [
    ['read', 'SELECT litter()'], ['read', 'SELECT 1 / litter()', '22012'],
    ['write', 'SELECT litter()'], ['write', 'SELECT 1 / litter()', '22012'],
    ['write', 'DO $$ BEGIN PERFORM litter(); END $$'], ['write', 'DO $$ BEGIN PERFORM 1 / litter(); END $$', '22012'],
];

const ENDLESS = 'SELECT a, b FROM generate_series(1, 100000) a, generate_series(1, 100000) b';

eachEngine(['postgres'], 'reads', (db) => {
    const ask = (query, more) => call('db_query', { uri: db.uri, query, ...more });

    test('the server itself refuses writes on the read path, or they are rolled back', async (t) => {
        const session = warmSession(t, db.uri);
        for (const sql of [
            'DELETE FROM items', 'DROP TABLE items', 'TRUNCATE items', 'COMMIT; DELETE FROM items', 'SELECT * FROM wiping',
            "SELECT nextval('items_id_seq')", 'SELECT * INTO made FROM items',
            'WITH d AS (DELETE FROM items RETURNING 1) SELECT * FROM d', 'DO $$ BEGIN COMMIT; DELETE FROM items; END $$',
            "SELECT set_config('transaction_read_only', 'off', false), wipe()", 'SELECT 1) a, (SELECT 2',
        ]) assert.equal((await session.read(sql)).kind, 'database', sql);
        for (const sql of ['EXPLAIN ANALYZE CREATE TABLE made AS SELECT 1', 'SELECT lo_create(0)', 'SET TRANSACTION READ WRITE'])
            await session.read(sql);
        assert.deepEqual(await db.rows(`SELECT count(*), (SELECT last_value FROM items_id_seq), to_regclass('made') IS NULL,
            (SELECT count(*) FROM pg_largeobject_metadata) FROM items`), [['5', '5', 't', '0']]);
    });

    test('a warm read is one round trip, and a type is looked up once', async (t) => {
        const proxy = await faultyProxy(db);
        const session = warmSession(t, uriOf({ ...db, port: proxy.port }));
        await session.read("SELECT 'fine'::mood");
        const before = proxy.roundTrips;
        assert.deepEqual((await session.read("SELECT 'fine'::mood FROM items LIMIT 1")).cells, ['fine']);
        assert.equal((await session.read(ENDLESS)).cells.length, 10);
        assert.deepEqual([proxy.roundTrips - before, proxy.connections], [2, 1]);
    });

    test('the row cap stops the server, however the query ends', async () => {
        for (const ending of ['', ';', ' -- why', '; /* ; */ ;']) {
            const answer = await ask(ENDLESS + ending, { maxRows: 3 });
            assert.deepEqual([answer.rowCount, answer.limitReason], [3, 'maxRows'], ending);
        }
        assert.deepEqual((await ask('SELECT n FROM items ORDER BY -n', { maxRows: 2 })).rows, [{ n: 5 }, { n: 4 }]);
        assert.equal((await ask('TABLE items', { maxRows: 5 })).truncated, false);
        assert.equal((await ask('SHOW ALL', { maxRows: 2 })).rowCount, 2);
    });

    test('the byte cap stops the server, even one that has gone quiet', async (t) => {
        await db.exec(`CREATE VIEW slowing AS SELECT repeat('x', 1000) pad, pg_sleep(CASE WHEN g > 100 THEN 600 ELSE 0 END)::text
            FROM generate_series(1, 200) g`);
        t.after(() => db.exec('DROP VIEW slowing'));
        for (const query of [ENDLESS, 'TABLE slowing']) {
            assert.equal((await ask(query, { maxRows: 1_000_000, maxBytes: 5000 })).limitReason, 'maxBytes');
            await untilIdle(db);
        }
    });

    test('a capped aggregate keeps its parallel plan', async () => {
        const big = await freshDatabase('postgres');
        await big.exec(`CREATE TABLE t AS SELECT generate_series(1, 1000) n; ANALYZE t;
            CREATE FUNCTION is_parallel() RETURNS bool PARALLEL SAFE LANGUAGE plpgsql AS $$ BEGIN
                PERFORM set_config('work_mem', '1MB', true); RETURN false; END $$;
            CREATE VIEW counted AS SELECT count(*) FROM t WHERE is_parallel();
            ${['parallel_setup_cost', 'parallel_tuple_cost', 'min_parallel_table_scan_size']
        .map((name) => `ALTER DATABASE ${big.name} SET ${name} = 0;`).join('')}`);
        // Only in a parallel plan can a setting not be changed.
        assert.match((await ask('TABLE counted', { uri: big.uri })).error.message, /during a parallel operation/);
    });

    test("built-ins come first in any search path, and CREATE goes where it would have", async () => {
        const odd = await freshDatabase('postgres');
        await odd.exec(`CREATE SCHEMA app; CREATE SCHEMA "Shop"; CREATE FUNCTION app.lower(text) RETURNS text RETURN 'mine';
            ALTER DATABASE ${odd.name} SET search_path = app, pg_catalog`);
        for (const [option, s] of [['', 'app'], ['?schema=app,PG_CATALOG', 'app'], ['?schema=Shop', 'Shop'], ['?currentSchema=APP', 'app']])
            assert.deepEqual((await ask("SELECT lower('A') l, current_schema() s", { uri: odd.uri + option })).rows, [{ l: 'a', s }]);
        await ask("CREATE TABLE made AS SELECT lower('A')", { uri: odd.uri, readOnly: false, allowDestructive: true });
        assert.equal(await odd.exec('TABLE app.made'), 'a');
    });

    test("the server's own timeout is kept where it has one", async () => {
        const strict = await freshDatabase('postgres');
        await strict.exec(`ALTER DATABASE ${strict.name} SET statement_timeout = 700`);
        const { error, hint } = await ask(`SELECT count(*) FROM (${ENDLESS}) q`, { uri: strict.uri });
        assert.deepEqual([error.kind, error.code], ['timeout', '57014']);
        assert.match(hint, /server's own/);
    });

    test('what the server does not know is named', async (t) => {
        const session = warmSession(t, db.uri);
        for (const [sql, name] of [['TABLE itms', 'itms'], ['TABLE public."It ms"', 'public.It ms'],
            ['SELECT m FROM items', 'm'], ['SELECT i.m FROM items i', 'i.m'], ['SELECT x.n FROM items', undefined]])
            assert.equal((await session.read(sql)).unknown, name, sql);
    });

    test('no lock, setting or prepared statement reaches the next call', async (t) => {
        const session = warmSession(t, db.uri);
        const { cells: process } = await session.read('SELECT pg_backend_pid()');
        for (const [path, sql, code] of LITTERING) {
            assert.equal((await session[path](sql)).code, code, sql);
            assert.deepEqual((await session.read(SESSION_STATE)).cells, ['0 0 4MB'], `${path} ${sql}`);
        }
        assert.deepEqual((await session.read('SELECT pg_backend_pid()')).cells, process);
    });

    test("nor does one reach PgBouncer's next client", needs('pgbouncer'), async (t) => {
        const pooled = await throughPgBouncer(t, db);
        const session = warmSession(t, `${pooled.uri}?schema=public`, { timeout: 2500 });
        const state = () => execOn(pooled, `${SESSION_STATE}, current_setting('statement_timeout'), current_setting('search_path')`);
        for (const [path, sql, code] of [...LITTERING, ['write', 'VACUUM items'], ['write', 'VACUUM nothing', '42P01'],
            ['read', "SELECT 'fine'::mood"], ['read', 'SELECT litter(), pg_sleep(600)']]) {
            assert.equal((await session[path](sql)).code, code, sql);
            assert.equal(await state(), '0 0 4MB\t0\t"$user", public', `${path} ${sql}`);
        }
        await untilIdle(db);
    });

    test('notices are printed once, and not by libpq', async () => {
        const { status, stderr } = await run(['query', '-c', db.uri, '--write', 'SELECT litter()']);
        assert.equal(status, 0);
        assert.equal(stderr, 'server (warning 01000): littering\n');
    });
}, (db) => db.exec(SCHEMA));

eachEngine(['postgres'], 'writes', (db) => {
    const write = (query, more) => call('db_query', { uri: db.uri, query, readOnly: false, allowDestructive: true, ...more });
    const sum = async () => Number(await db.exec('SELECT sum(n) FROM items'));

    test('a write gives its count, or its rows, which a cap cuts without cutting the write', async () => {
        const before = await sum();
        const plain = await write('UPDATE items SET n = n + $1 WHERE id <= 2', { params: [10] });
        assert.deepEqual([plain.affectedRows, plain.rows], [2, [{ affectedRows: 2 }]]);
        const returning = await write("UPDATE items SET n = n + 1 WHERE true RETURNING 'fine'::mood m", { maxRows: 1 });
        assert.deepEqual([returning.affectedRows, returning.truncated, returning.rows], [5, true, [{ m: 'fine' }]]);
        assert.equal(returning.columns[0].type, 'mood');
        assert.equal(await sum(), before + 25);
    });

    test('maxAffectedRows rolls back past the limit, and refuses what it cannot count', async () => {
        const before = await sum();
        assert.match((await write('UPDATE items SET n = 0 WHERE true', { maxAffectedRows: 4 })).error.message, /changed 5 rows/);
        for (const query of ['TRUNCATE items', 'CALL in_steps(0)', 'SELECT wipe()', 'EXPLAIN ANALYZE DELETE FROM items',
            'WITH d AS (DELETE FROM items RETURNING 1) INSERT INTO items (n) SELECT count(*) FROM d']) {
            const { error } = await write(query, { maxAffectedRows: 100 });
            assert.deepEqual([error.kind, /cannot promise/.test(error.message)], ['policy', true], query);
        }
        assert.equal(await sum(), before);
        assert.equal((await write('WITH a AS (SELECT 1) UPDATE items SET n = n WHERE true', { maxAffectedRows: 5 })).affectedRows, 5);
    });

    test('statements that cannot be in a transaction run by themselves', async () => {
        for (const query of ['VACUUM items', 'CREATE INDEX CONCURRENTLY by_n ON items (n)', `CREATE DATABASE ${db.name}_more`,
            `DROP DATABASE ${db.name}_more`]) assert.ifError((await write(query)).error);
        assert.equal(await db.exec("SELECT indisvalid FROM pg_index WHERE indexrelid = 'by_n'::regclass"), 't');
        assert.deepEqual((await write('CALL in_steps(0)')).rows, [{ done: 2 }]);
    });

    test('COPY to or from the client is refused and changes nothing', async () => {
        const before = await sum();
        for (const query of ['COPY items FROM STDIN', 'COPY items TO STDOUT', 'COPY (DELETE FROM items RETURNING id) TO STDOUT'])
            assert.equal((await write(query)).error.message, 'cannot COPY to or from the client');
        assert.equal(await sum(), before);
    });

    test('a commit that the server refuses is a plain failure', async () => {
        await db.exec('CREATE TABLE once (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)');
        const answer = await write('INSERT INTO once VALUES (1), (1)');
        assert.deepEqual([answer.error.kind, answer.error.code, answer.affectedRows], ['database', '23505', undefined]);
    });

    test('a script is one transaction', async (t) => {
        const session = warmSession(t, db.uri);
        const failed = await session.write('CREATE TABLE step (n int); INSERT INTO step VALUES (1); SELECT 1 / 0');
        assert.match(failed.message, /statement 3 of 3 failed, and the script was rolled back: division by zero/);
        const script = 'CREATE TABLE step (n int); INSERT INTO step VALUES (1), (2); DELETE FROM step WHERE n = 1';
        assert.deepEqual((await session.write(script)).cells, ['3']);
        assert.deepEqual((await session.write("CREATE TYPE fresh AS ENUM ('a'); SELECT '{a}'::fresh[] FROM step")).cells, ['["a"]']);
    });
}, (db) => db.exec(SCHEMA));
