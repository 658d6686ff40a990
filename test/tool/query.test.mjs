// What db_query promises on every SQL engine alike.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../support/agentdb.mjs';
import { ENGINES, SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { openDriver } from '../support/driver.mjs';
import { uriOf } from '../support/servers.mjs';
import { freePort } from '../support/system.mjs';

const SERVERS = ENGINES.filter((engine) => engine !== 'sqlite');
const BIG = '9007199254740993';

const ask = (db, query, more, options) => call('db_query', { uri: db.uri, query, ...more }, options);
const placeholder = (db) => (db.engine === 'postgres' ? '$1' : '?');
const count = async (db) => Number(await db.exec('SELECT count(*) FROM items'));

async function rowsOf(...question) {
    const answer = await ask(...question);
    assert.equal(answer.ok, true, JSON.stringify(answer));
    return answer.rows;
}

function fill(db) {
    const isPostgres = db.engine === 'postgres';
    return db.exec(`
        CREATE TABLE items (id INTEGER PRIMARY KEY, name VARCHAR(100));
        INSERT INTO items VALUES (1, 'one'), (2, 'two'), (3, '数据库 😀');
        CREATE TABLE facts (big BIGINT, doc JSON, day DATE, moment ${isPostgres ? 'TIMESTAMP' : 'DATETIME'},
                            raw ${isPostgres ? 'BYTEA' : 'BLOB'}, digits TEXT);
        INSERT INTO facts VALUES (${BIG}, '{"n": ${BIG}}', '2024-03-31', '2024-03-31T02:30:00',
                                  ${isPostgres ? "'\\xdead00ff'" : "x'dead00ff'"}, '12345');`);
}

eachEngine(SQL_ENGINES, 'values', (db) => {
    test('nothing is rounded, shifted or retyped, whatever the zone', async () => {
        const [row] = await rowsOf(db, 'SELECT * FROM facts', {}, { env: { TZ: 'Europe/Berlin' } });
        assert.deepEqual(row, {
            big: BIG, doc: { n: BIG }, day: '2024-03-31', moment: '2024-03-31T02:30:00', raw: '\\xdead00ff', digits: '12345',
        });
    });

    test('a 64-bit parameter finds its row, and its neighbour does not', async () => {
        const query = `SELECT digits FROM facts WHERE big = ${placeholder(db)}`;
        const find = (digits) => call('db_query', `{"uri":"${db.uri}","query":"${query}","params":[${digits}]}`);
        assert.equal((await find(BIG)).rowCount, 1);
        assert.equal((await find('9007199254740992')).rowCount, 0);
    });

    test('Chinese text and emoji go both ways', async () => {
        const query = `SELECT id, name FROM items WHERE name = ${placeholder(db)}`;
        assert.deepEqual(await rowsOf(db, query, { params: ['数据库 😀'] }), [{ id: 3, name: '数据库 😀' }]);
    });

    test('a parameter is never SQL', async () => {
        assert.deepEqual(await rowsOf(db, `SELECT id FROM items WHERE name = ${placeholder(db)}`, { params: ["' OR ''='"] }), []);
    });

    test('repeated column names are all kept', async () => {
        const query = 'SELECT o.id, c.id, 7 AS id_2 FROM items o, items c WHERE o.id = 1 AND c.id = 2';
        assert.equal(JSON.stringify(await rowsOf(db, query)), '[{"id":1,"id_3":2,"id_2":7}]');
    });

    test('zero rows keep their columns', async () => {
        const answer = await ask(db, 'SELECT id, name FROM items WHERE id < 0');
        assert.deepEqual([answer.rows, answer.truncated], [[], false]);
        assert.deepEqual(answer.columns.map(({ name }) => name), ['id', 'name']);
        assert.match(answer.columns[0].type, /int/i);
    });

    test('exactly maxRows rows are not truncated, and one more is', async () => {
        const whole = await ask(db, 'SELECT id FROM items ORDER BY id', { maxRows: 3 });
        assert.deepEqual([whole.rowCount, whole.truncated, whole.limitReason], [3, false, undefined]);
        const cut = await ask(db, 'SELECT id FROM items ORDER BY id', { maxRows: 2 });
        assert.deepEqual([cut.rows, cut.truncated, cut.limitReason], [[{ id: 1 }, { id: 2 }], true, 'maxRows']);
    });

    test('an error keeps the code of the server', async () => {
        const { error, rows } = await ask(db, 'SELECT id FROM items ORDER id');
        assert.deepEqual([error.kind, rows], ['database', null]);
        assert.equal(error.code, { postgres: '42601', sqlite: '1' }[db.engine] ?? '1064');
    });

    test('a fence and a foreign placeholder each get their hint', async () => {
        assert.match((await ask(db, '```sql\nSELECT 1\n```')).hint, /Markdown/);
        const answer = await ask(db, `SELECT id FROM items WHERE id = ${db.engine === 'postgres' ? '?' : '%s'}`, { params: [1] });
        assert.equal(answer.error.kind, 'validation');
        assert.ok(answer.hint.includes(placeholder(db)), answer.hint);
    });
}, fill);

eachEngine(SQL_ENGINES, 'gates', (db) => {
    const [WRITE, BOTH] = [{ readOnly: false }, { readOnly: false, allowDestructive: true }];

    for (const [query, gates, kind, hint] of [
        ['DELETE FROM items WHERE id = 1', {}, 'policy', /readOnly:false/],
        ['DELETE FROM items', WRITE, 'policy', /allowDestructive:true/],
        ['DELETE FROM items', { allowDestructive: true }, 'policy', /readOnly:false/],
        ['SELECT 1; DELETE FROM items', BOTH, 'policy', /one statement/],
        ['COMMIT; DELETE FROM items', {}, 'validation', /./],
        ['COMMIT; DELETE FROM items', BOTH, 'validation', /./],
        ['DELETE FROM items WHERE id > 1', { ...WRITE, maxAffectedRows: 1 }, 'policy', /./],
    ]) {
        test(`${query} with ${JSON.stringify(gates)} changes nothing`, async () => {
            const answer = await ask(db, query, gates);
            assert.equal(answer.error?.kind, kind, JSON.stringify(answer));
            assert.match(answer.hint, hint);
            assert.equal(await count(db), 3);
        });
    }

    test('deny refuses whatever the gates, and still reads', async () => {
        const options = { env: { AGENTDB_WRITES: 'deny' } };
        assert.equal((await ask(db, 'DELETE FROM items', BOTH, options)).error.kind, 'policy');
        assert.equal((await rowsOf(db, 'SELECT id FROM items', {}, options)).length, 3);
    });

    test('the read path by itself refuses writes and DDL', async (t) => {
        const driver = openDriver(t, db.uri);
        for (const statement of [
            "INSERT INTO items VALUES (9, 'x')", "UPDATE items SET name = 'x'", 'DELETE FROM items', 'DROP TABLE items',
            'CREATE TABLE more (n INTEGER)', 'ALTER TABLE items ADD more INTEGER', 'COMMIT; DELETE FROM items',
        ]) {
            assert.ok((await driver.read(statement)).error, statement);
        }
        assert.deepEqual(await db.rows('SELECT * FROM items ORDER BY id'), [['1', 'one'], ['2', 'two'], ['3', '数据库 😀']]);
        await assert.rejects(db.exec('SELECT * FROM more'));
    });

    test('a write is committed, and gives a row of counts', async () => {
        const answer = await ask(db, "UPDATE items SET name = 'new' WHERE id > 1", { ...WRITE, maxAffectedRows: 2 });
        assert.deepEqual([answer.affectedRows, answer.rows], [2, [{ affectedRows: 2 }]]);
        assert.equal(await db.exec("SELECT count(*) FROM items WHERE name = 'new'"), '2');
    });
}, fill);

eachEngine(SERVERS, 'connection errors', (db) => {
    const probe = { mongodb: ['--collection', 'c', '{}'], redis: ['PING'] }[db.engine] ?? ['SELECT 1'];

    test('name the host and the user, and never the password', async () => {
        for (const change of [{ password: 'canary-7f3a' }, { password: 'canary-7f3a', port: await freePort() }]) {
            const { status, stdout, stderr } = await run(['query', '--envelope', '-c', uriOf({ ...db, ...change }), ...probe]);
            assert.equal(status, 4, stdout);
            assert.ok([db.host, db.user].every((part) => JSON.parse(stdout).error.message.includes(part)), stdout);
            assert.doesNotMatch(stdout + stderr, /canary/);
        }
    });

    test('a shut gate is refused before connecting', async () => {
        const write = { mongodb: { collection: 'c', action: 'insert', query: { n: 1 } }, redis: { query: 'SET k v' } };
        const uri = uriOf({ ...db, port: await freePort() });
        assert.equal((await call('db_query', { uri, query: 'DROP TABLE t', ...write[db.engine] })).error.kind, 'policy');
    });
});

eachEngine(['postgres', 'mysql', 'mariadb'], 'URIs as people write them', (db) => {
    test('@ in a password, raw or encoded, and options for JDBC', async (t) => {
        const isPostgres = db.engine === 'postgres';
        await db.exec(isPostgres ? `CREATE USER ${db.name} PASSWORD 'p@ss'`
            : `CREATE USER ${db.name} IDENTIFIED BY 'p@ss'; GRANT SELECT ON ${db.database}.* TO ${db.name}`);
        t.after(() => db.exec(`DROP USER ${db.name}`));
        const [scheme, address] = [isPostgres ? 'postgresql' : 'mysql', `${db.host}:${db.port}/${db.database}`];
        for (const uri of [
            `${scheme}://${db.name}:p@ss@${address}`,
            `${scheme}://${db.name}:p%40ss@${address}`,
            `jdbc:${scheme}://${address}?user=${db.name}&password=p@ss&useSSL=false&serverTimezone=UTC&useUnicode=true`,
        ]) {
            assert.deepEqual(await rowsOf({ uri }, 'SELECT 1 AS n'), [{ n: 1 }]);
        }
    });
});
