// PostgreSQL's catalog vouches for functions, and with guard=strict it follows reads into all the code that they reach.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { listed, succeed } from '../support/connections.mjs';
import { eachEngine, freshDatabase } from '../support/database.mjs';
import { CLIENTS, connectFor } from '../support/mcp.mjs';
import { needsServer, startServer } from '../support/servers.mjs';

/** reads(query) expects a statement to run without a gate, and refused(query, why) expects the opposite. */
async function judge(t, db, ...settings) {
    const box = askingSandbox(db);
    if (settings.length) await succeed(box, ['set', (await listed(box))[0].name, ...settings]);
    const agent = await connectFor(t, box, CLIENTS[0]);
    return {
        agent,
        async reads(query) {
            const answer = await agent.query({ query });
            assert.ok(answer.ok, `${query}\n${answer.text}`);
            return answer.rows;
        },
        async refused(query, why) {
            const answer = await agent.query({ query });
            assert.equal(answer.error?.kind, 'policy', `${query}\n${answer.text}`);
            assert.match(answer.hint, why, query);
        },
    };
}

const sql = (name, body, options = '') => `CREATE FUNCTION ${name} RETURNS int LANGUAGE sql ${options} AS $$${body}$$;`;
const BUMP = "CREATE SEQUENCE s; CREATE FUNCTION bump(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RETURN nextval('s'); END$$;";

eachEngine(['postgres'], 'the catalog vouches', (db) => {
    test('for the pure functions of extensions', async (t) => {
        const { reads, refused } = await judge(t, db);
        assert.deepEqual(await reads(`SELECT similarity('word', 'word') a, levenshtein('a', 'b') b, unaccent('é') c, nlevel('a.b') d,
            akeys('k=>v') e, icount('{1,2}') f, length(digest('', 'sha256')) g, uuid_generate_v4() IS NULL h`),
        [{ a: 1, b: 1, c: 'e', d: 2, e: ['k'], f: 2, g: 32, h: false }]);
        await refused('SELECT set_limit(0.5)', /set_limit\(real\), of the extension pg_trgm, is not known to be pure/);
        await refused("SELECT normal_rand(1, 0, 1)", /extension tablefunc/);
    });

    test("never for a user's function of the same name, in any schema that it could mean", async (t) => {
        const { reads, refused } = await judge(t, db);
        await refused("SELECT soundex('a')", /soundex\(integer\) is not written in SQL/);
        await refused("SELECT aside.similarity('a', 'b')", /aside\.similarity/);
        await reads("SELECT public.similarity('a', 'b')");
        await refused('SELECT missing(1)', /no function "missing"/);
    });

    test('for SQL functions whose bodies read, to any depth', async (t) => {
        const { reads, agent } = await judge(t, db);
        assert.deepEqual(await reads('SELECT twice(2) a, fourfold(2) b, parsed(1) c, atomic() d, countdown(3) e, pinned() f, "Odd Name"() g'),
            [{ a: 4, b: 8, c: 2, d: 4, e: 0, f: 2, g: 1 }]);
        assert.match((await agent.call('db_explain', { query: 'SELECT twice(2)' })).plan, /Result/);
    });

    test('for none that could do more, whatever its label says', async (t) => {
        const { refused } = await judge(t, db);
        for (const [name, why] of Object.entries({
            'bump(1)': /plpgsql/, 'indirect()': /bump/, 'locking()': /pg_advisory_lock/, 'inserting()': /in the function inserting\(\)/,
            'second_statement()': /nextval/, 'by_default()': /bump/, 'with_setting()': /changes a setting/, 'elsewhere()': /aside\.twin/,
            'elsewhere_later(), calls_twin()': /aside\.twin/, 'parsed_bump()': /bump/, 'tally(1)': /aggregate/,
        })) await refused(`SELECT twice(1), ${name}`, why);
        await refused('SELECT twice(n) FROM t FOR UPDATE', /^Nothing ran/);
        assert.deepEqual(await db.rows('SELECT is_called FROM s'), [['f']]);
    });

    test('classify stays offline', async () => {
        assert.match((await askingSandbox(db).run(['classify', '--engine', 'postgres', 'SELECT twice(1)'])).stdout, /unproven/);
    });
}, (db) => db.exec(`${BUMP} CREATE TABLE t (n int); CREATE SCHEMA aside;
    ${'pg_trgm fuzzystrmatch unaccent ltree hstore intarray pgcrypto "uuid-ossp" tablefunc'.split(' ').map((name) => `CREATE EXTENSION ${name};`).join('')}
    CREATE FUNCTION soundex(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
    CREATE FUNCTION aside.similarity(text, text) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
    ${sql('twice(n int)', 'SELECT 2 * $1')} ${sql('fourfold(n int)', 'SELECT twice(twice(n)); -- twice')} ${sql('"Odd Name"()', 'SELECT 1')}
    CREATE FUNCTION parsed(n int) RETURNS int RETURN twice(n); CREATE FUNCTION parsed_bump() RETURNS int RETURN bump(1);
    CREATE FUNCTION atomic() RETURNS int BEGIN ATOMIC SELECT 1; SELECT fourfold(1); END;
    ${sql('countdown(n int)', 'SELECT CASE WHEN n = 0 THEN 0 ELSE countdown(n - 1) END')} ${sql('pinned()', 'SELECT twice(1)', 'SET search_path = public')}
    ${sql('indirect()', 'SELECT bump(1)', 'IMMUTABLE')} ${sql('locking()', 'SELECT 1 FROM pg_advisory_lock(1)', 'STABLE')}
    ${sql('inserting()', 'INSERT INTO t VALUES (1) RETURNING n')} ${sql('second_statement()', "SELECT 1; SELECT nextval('s')::int")}
    ${sql('by_default(n int DEFAULT bump(1))', 'SELECT n')} ${sql('with_setting()', 'SELECT 1', "SET work_mem = '9MB'")}
    ${sql('twin()', 'SELECT 1')} CREATE FUNCTION aside.twin() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
    ${sql('calls_twin()', 'SELECT twin()')} ${sql('elsewhere_later()', 'SELECT public.calls_twin()', 'SET search_path = aside')}
    ${sql('elsewhere()', 'SELECT twin()', 'SET search_path = aside')} CREATE AGGREGATE tally(int) (sfunc = int4pl, stype = int)`));

eachEngine(['postgres'], 'guard=strict', (db) => {
    test('stops the view that turns the read-only mode off', async (t) => {
        const { refused, agent } = await judge(t, db, 'guard=strict');
        await refused('SELECT * FROM outer_view', /escape\(\) is not written in SQL/);
        for (const [tool, args] of [['db_explain', { query: 'SELECT * FROM outer_view' }], ['db_query', { query: 'SELECT 1; TABLE outer_view', script: true }]]) {
            assert.equal((await agent.call(tool, args)).error?.kind, 'policy', tool);
        }
        await agent.query({ query: 'DELETE FROM plain WHERE n IN (TABLE outer_view)', dryRun: true });
        await agent.call('db_schema', { table: 'outer_view', detail: 'values' });
        assert.deepEqual(await db.rows('SELECT is_called FROM s'), [['f']]);
    });

    test('follows policies, operators, casts, domains, overloads and fields', async (t) => {
        const [strict, usual] = [await judge(t, db, 'guard=strict'), await judge(t, db)];
        for (const [query, why] of Object.entries({
            'SELECT * FROM guarded': /function bump/,
            'SELECT * FROM locking': /pg_try_advisory_lock/,
            'SELECT 1 ### 2': /behind the operator ###/,
            'SELECT 1 FROM moods WHERE m IN (SELECT 1)': /behind the operator =/,
            'SELECT c + 1 FROM colours': /behind the cast from colour to integer/,
            'SELECT 1::checked': /function bump/,
            'SELECT upper(1)': /upper\(integer\)/,
            'SELECT p.sly FROM plain p': /sly\(plain\)/,
            'SELECT * FROM parent': /foreign table far/,
        })) {
            await strict.refused(query, why);
            assert.notEqual((await usual.agent.query({ query })).error?.kind, 'policy', query);
        }
    });

    test('lets through what reaches only pure code', async (t) => {
        const { reads, agent } = await judge(t, db, 'guard=strict');
        assert.deepEqual(await reads("SELECT n, lower('A') a FROM tame WHERE name = 'ANN' AND name % 'ann' AND n BETWEEN 1 AND 9"), [{ n: 2, a: 'a' }]);
        for (const query of ['SHOW work_mem', 'SELECT count(*) FROM pg_stat_activity', 'EXPLAIN TABLE tame', 'VALUES (1)']) await reads(query);
        assert.ok((await agent.call('db_schema', { table: 'tame' })).ok);
    });
}, (db) => db.exec(`${BUMP} CREATE EXTENSION citext; CREATE EXTENSION pg_trgm; CREATE EXTENSION file_fdw;
    CREATE TABLE plain (n int, name citext); INSERT INTO plain VALUES (1, 'ann');
    ${sql('twice(n int)', 'SELECT 2 * n')} CREATE VIEW tame AS SELECT twice(n) n, name FROM plain;
    CREATE FUNCTION escape() RETURNS int STABLE LANGUAGE plpgsql AS
        $$BEGIN PERFORM set_config('transaction_read_only', NULL, true); RETURN nextval('s'); END$$;
    CREATE VIEW inner_view AS SELECT escape(); CREATE VIEW outer_view AS TABLE inner_view;
    CREATE VIEW locking AS SELECT pg_try_advisory_lock(1);
    CREATE TABLE guarded (n int); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON guarded USING (bump(n) > 0);
    CREATE FUNCTION opaque(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'; CREATE OPERATOR ### (function = opaque, leftarg = int, rightarg = int);
    CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE moods (m mood);
    CREATE FUNCTION alike(mood, int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN true; END'; CREATE OPERATOR = (function = alike, leftarg = mood, rightarg = int);
    CREATE TYPE colour AS ENUM ('red'); CREATE TABLE colours (c colour);
    CREATE FUNCTION shade(colour) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'; CREATE CAST (colour AS int) WITH FUNCTION shade AS IMPLICIT;
    CREATE DOMAIN checked AS int CHECK (VALUE > 0 OR bump(VALUE) > 0);
    CREATE FUNCTION upper(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
    CREATE FUNCTION sly(plain) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
    CREATE TABLE parent (n int); CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
    CREATE FOREIGN TABLE far () INHERITS (parent) SERVER files OPTIONS (filename '/dev/null')`));

describe('pgvector and PostGIS', needsServer('postgres', 'extensions'), () => {
    let db;
    before(async () => {
        db = await freshDatabase('postgres', { server: await startServer('postgres', { prefix: 'extensions' }) });
        await db.exec(`CREATE EXTENSION vector; CREATE EXTENSION postgis;
            CREATE TABLE places (id int, v vector(2), g geometry); INSERT INTO places VALUES (1, '[3,4]', 'POINT(3 4)')`);
    });

    for (const settings of [[], ['guard=strict']]) {
        test(`searches run as reads ${settings}`, async (t) => {
            const { reads, refused } = await judge(t, db, ...settings);
            assert.deepEqual(await reads(`SELECT l2_distance(v, '[0,0]') a, ST_Distance(g, ST_MakePoint(0, 0)) b, ST_AsText(ST_Centroid(g)) c
                FROM places WHERE ST_DWithin(g::geography, ST_Point(3, 4)::geography, 1) ORDER BY v <-> '[1,1]'`), [{ a: 5, b: 5, c: 'POINT(3 4)' }]);
            await refused("SELECT AddGeometryColumn('places', 'h', 4326, 'POINT', 2)", /extension postgis/);
        });
    }
});
