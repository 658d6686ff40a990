// What PostgreSQL's values, parameters and errors look like in an answer.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../../support/agentdb.mjs';
import { eachEngine, execOn, freshDatabase } from '../../support/database.mjs';
import { uriOf } from '../../support/servers.mjs';

const SCHEMA = `
    CREATE TYPE mood AS ENUM ('sad', 'so, so', 'NULL');
    CREATE TYPE pair AS (a int, b text);
    CREATE DOMAIN amount AS bigint;
    CREATE DOMAIN small_amount AS amount;
    CREATE DOMAIN days AS date[];
    CREATE TABLE orders (id bigint PRIMARY KEY, note text);
    INSERT INTO orders VALUES (9007199254740992, 'even'), (9007199254740993, 'odd');`;

// An expression, its value, and its type's name.
const VALUES = [
    ['true', true, 'boolean'],
    ['9007199254740991', 9007199254740991, 'bigint'],
    ['9007199254740993', '9007199254740993', 'bigint'],
    ['19.90', '19.90', 'numeric'],
    ["'NaN'::numeric", 'NaN'],
    ["'NaN'::float8", 'NaN', 'double precision'],
    ["'-Infinity'::float4", '-Infinity', 'real'],
    ['0.1::float8 + 0.2::float8', 0.30000000000000004],
    ['0.1::float4', 0.1],
    ['16777215::float4', 16777215],
    ['1e-7::float8', 1e-7],
    ["'-1234.5'::money", '-$1,234.50', 'money'],
    ["'12345'::text", '12345', 'text'],
    ["''", ''],
    ['NULL::int', null, 'integer'],
    ["'订单 🚚'", '订单 🚚'],
    ["'a\\b'", 'a\\b'],
    ["'\\xdead00ff5c41'::bytea", '\\xdead00ff5c41', 'bytea'],
    ["''::bytea", '\\x'],
    ["'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'uuid'],
    ["B'0101'", '0101', 'bit'],
    ["'2024-03-31'::date", '2024-03-31', 'date'],
    ["'2024-03-31 02:30:00.120'::timestamp", '2024-03-31T02:30:00.12', 'timestamp without time zone'],
    ["'2024-03-31 02:30:00+02'::timestamptz", '2024-03-31T00:30:00+00:00', 'timestamp with time zone'],
    ["'02:30:00-08'::timetz", '02:30:00-08:00'],
    ["'02:30:00+05:30'::timetz", '02:30:00+05:30'],
    ["'24:00'::time", '24:00:00'],
    ["'0044-03-15 BC'::date", '-0043-03-15'],
    ["'0001-12-31 10:00+00 BC'::timestamptz", '0000-12-31T10:00:00+00:00'],
    ["'12345-01-02'::date", '+12345-01-02'],
    ["'infinity'::date", 'infinity'],
    ["'-infinity'::timestamptz", '-infinity'],
    ["'1 year -2 days 04:05:06.7'::interval", 'P1Y-2DT4H5M6.7S', 'interval'],
    ["'1 day'::interval::text", '1 day'],
    [`'{"id": 9007199254740993, "a": [1.5, null]}'::json`, { id: '9007199254740993', a: [1.5, null] }, 'json'],
    [`'"text"'::jsonb`, 'text', 'jsonb'],
    ["'{}'::int[]", [], 'integer[]'],
    ["'{{1,NULL},{3,9007199254740993}}'::bigint[]", [[1, null], [3, '9007199254740993']]],
    ["'[2:3]={a,b}'::text[]", ['a', 'b']],
    [`ARRAY['', 'NULL', NULL, 'a,b', '{"}', 'x\\y', ' ', '1']`, ['', 'NULL', null, 'a,b', '{"}', 'x\\y', ' ', '1']],
    ["'{t,f}'::bool[]", [true, false]],
    ["'{1.50,NaN}'::numeric[]", ['1.50', 'NaN']],
    ["'{0.1,NaN,-Infinity,1e20}'::float8[]", [0.1, 'NaN', '-Infinity', 1e20]],
    ["ARRAY['\\x00ff'::bytea]", ['\\x00ff']],
    ["ARRAY['2024-01-02 03:04:05+00'::timestamptz]", ['2024-01-02T03:04:05+00:00']],
    [`ARRAY['{"a": [9007199254740993]}'::jsonb, '"x"']`, [{ a: ['9007199254740993'] }, 'x']],
    ["ARRAY['(1,1),(0,0)'::box, '(2,2),(0,0)']", ['(1,1),(0,0)', '(2,2),(0,0)'], 'box[]'],
    ["'1 2'::int2vector", '1 2', 'int2vector'],
    ["'[1,5)'::int4range", '[1,5)', 'int4range'],
    ["'sad'::mood", 'sad', 'mood'],
    ["ARRAY['so, so', 'NULL', NULL]::mood[]", ['so, so', 'NULL', null], 'mood[]'],
    ['5::small_amount', 5],
    ["'{5,9007199254740993}'::small_amount[]", [5, '9007199254740993'], 'small_amount[]'],
    [`'{"{2024-01-02}","{}"}'::days[]`, [['2024-01-02'], []], 'days[]'],
    ["ARRAY[(1, 'x')::pair]", ['(1,x)'], 'pair[]'],
];

async function assertValues(uri, spell = (query) => query) {
    const query = `SELECT ${VALUES.map(([expression], i) => `${expression} AS c${i}`).join(', ')}`;
    const answer = await call('db_query', { uri, query: spell(query) }, { env: { TZ: 'Europe/Berlin' } });
    assert.ifError(answer.error);
    VALUES.forEach(([expression, value, type], i) => {
        assert.deepEqual(answer.rows[0][`c${i}`], value, expression);
        if (type) assert.equal(answer.columns[i].type, type, expression);
    });
    assert.equal(answer.timezone, 'UTC');
}

eachEngine(['postgres'], 'values', (db) => {
    const ask = (query, more) => call('db_query', { uri: db.uri, query, ...more });

    test('every kind of value is exact, and its type is named', () => assertValues(db.uri));

    test('the same under settings that would change how text is read and written', async () => {
        const odd = await freshDatabase('postgres');
        const settings = ['standard_conforming_strings=off', "DateStyle='German'", 'IntervalStyle=sql_standard',
            'bytea_output=escape', 'extra_float_digits=-3', "client_encoding='GBK'"];
        await odd.exec(SCHEMA + settings.map((setting) => `ALTER DATABASE ${odd.name} SET ${setting};`).join(''));
        // As in psql, a backslash in a string is an escape there.
        await assertValues(odd.uri, (query) => query.replaceAll('\\', '\\\\'));
    });

    test("times follow the session's zone, which is reported", async () => {
        const far = await freshDatabase('postgres');
        await far.exec(`ALTER DATABASE ${far.name} SET timezone = 'Asia/Kolkata'`);
        const answer = await ask("SELECT '2024-01-01Z'::timestamptz a, '1800-01-01Z'::timestamptz b", { uri: far.uri });
        assert.deepEqual(answer.rows, [{ a: '2024-01-01T05:30:00+05:30', b: '1800-01-01T05:53:28+05:53:28' }]);
        assert.equal(answer.timezone, 'Asia/Kolkata');
    });

    test("intervals agree with the server's own ISO 8601", async () => {
        const query = `SELECT make_interval(0, m, 0, d, 0, 0, s) i FROM unnest('{0,1,-14,24}'::int[]) m,
            unnest('{0,1,-30}'::int[]) d, unnest('{0,0.5,-0.000001,10,60,-3600,36000,400000.25}'::float8[]) s ORDER BY m, d, s`;
        const expected = await db.exec(`SET IntervalStyle = iso_8601; ${query}`);
        assert.deepEqual((await ask(query)).rows.map(({ i }) => i), expected.split('\n'));
    });

    test('legacy encodings give UTF-8, and unchecked bytes give hex', async (t) => {
        for (const [encoding, expected] of [['LATIN1', 'café'], ['SQL_ASCII', '\\x636166e9']]) {
            const database = `${db.name}_${encoding.toLowerCase()}`;
            await db.exec(`CREATE DATABASE ${database} TEMPLATE template0 ENCODING '${encoding}' LOCALE 'C'`);
            t.after(() => db.exec(`DROP DATABASE ${database} WITH (FORCE)`));
            await execOn({ ...db, database }, "CREATE TABLE t AS SELECT E'caf\\xe9' s");
            const answer = await ask("SELECT s, ARRAY[s] a, 'é' e FROM t", { uri: uriOf({ ...db, database }) });
            assert.deepEqual(answer.rows, [{ s: expected, a: [expected], e: 'é' }]);
        }
    });

    test('repeated names, and columns without rows', async () => {
        assert.deepEqual((await ask('SELECT o.id, c.id FROM (SELECT 1 id) o, (SELECT 2 id) c')).rows, [{ id: 1, id_2: 2 }]);
        const empty = await ask("SELECT id, 'sad'::mood m FROM orders WHERE false");
        assert.deepEqual(empty.columns, [{ name: 'id', type: 'bigint' }, { name: 'm', type: 'mood' }]);
        assert.deepEqual(empty.rows, []);
    });

    test("a long result of a user's type keeps its type and order, with or without a second connection", async (t) => {
        const user = `${db.name}_single`;
        await db.exec(`CREATE ROLE ${user} LOGIN PASSWORD '${db.password}' CONNECTION LIMIT 1`);
        t.after(() => db.exec(`DROP ROLE ${user}`));
        const query = "SELECT ARRAY[g]::amount[] a, repeat('x', 2000) pad FROM generate_series(1, 5000) g";
        for (const uri of [db.uri, uriOf({ ...db, user })]) {
            const { stdout, stderr } = await run(['query', '-c', uri, '--all', query]);
            assert.equal(stderr, '');
            assert.deepEqual(JSON.parse(stdout).map(({ a }) => a), Array.from({ length: 5000 }, (_, i) => [i + 1]));
        }
    });

    test('a 64-bit parameter stays exact', async () => {
        const answer = await call('db_query',
            `{"uri": "${db.uri}", "query": "SELECT note FROM orders WHERE id = $1", "params": [9007199254740993]}`);
        assert.deepEqual(answer.rows, [{ note: 'odd' }]);
    });

    test('parameters of every shape come back as they went', async () => {
        const cases = [
            ['text', "'; DROP TABLE orders; -- \\ 🚚"], ['int', null], ['bool', false], ['float8', 0.1],
            ['bytea', '\\x00ff'], ['jsonb', { a: [1, { b: '"' }] }], ['jsonb', [1, 'two', [3]]], ['int[]', []],
            ['int[]', [[1, null], [3, 4]]], ['text[]', ['a,b', '"', '\\', 'NULL', '', null]],
            ['mood[]', ['so, so']], ['jsonb[]', [{ a: 1 }, [2], 'x']],
        ];
        const params = cases.map(([, value]) => value);
        const answer = await ask(`SELECT ${cases.map(([type], i) => `$${i + 1}::${type} c${i}`).join()}`, { params });
        assert.ifError(answer.error);
        assert.deepEqual(Object.values(answer.rows[0]), params);
        assert.equal((await ask('SELECT id FROM orders WHERE note = ANY($1)', { params: [['odd', 'x']] })).rowCount, 1);
    });

    test('a parameter with NUL is refused, not cut', async () => {
        for (const param of ['odd\0x', ['odd\0x']])
            assert.equal((await ask('SELECT $1::text', { params: [param] })).error.kind, 'validation');
    });

    test("an error keeps the server's code, position, detail and hint", async () => {
        const typo = await ask('/* é */ SELECT nite FROM orders;');
        assert.deepEqual([typo.error.kind, typo.error.code, typo.error.position], ['database', '42703', 16]);
        assert.match(typo.hint, /note/);
        assert.match((await ask('SELECT id FROM')).error.message, /at end of input/);
        const clash = await ask('INSERT INTO orders VALUES (9007199254740993)', { readOnly: false });
        assert.equal(clash.error.code, '23505');
        assert.match(JSON.stringify(clash.error), /Key \(id\)=\(9007199254740993\) already exists/);
    });

    test('a text that would be valid only inside the cap gets the error that it gets alone', async () => {
        for (const [query, near] of [['(SELECT 1) a CROSS JOIN (SELECT 2) b', '"a"'], ['SELECT 1 +', 'end of input'], ['SELECT 1 ORDER BY;', '";"']]) {
            assert.ok((await ask(query)).error.message.endsWith(near), query);
            await assert.rejects(db.exec(query), new RegExp(`syntax error at (or near )?${near}`));
        }
        assert.equal((await ask('SELECT 1) a, (SELECT 2')).ok, false);
    });

    test('an error after some rows fails the call', async () => {
        const answer = await ask('SELECT 1 / (5 - g) FROM generate_series(1, 9) g');
        assert.deepEqual([answer.ok, answer.error.code, answer.rows], [false, '22012', null]);
    });
}, (db) => db.exec(SCHEMA));
