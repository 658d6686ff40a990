// A tool's arguments, and the shape of its answer.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run, sandbox } from '../support/agentdb.mjs';
import { freshDatabase } from '../support/database.mjs';

const SQLITE = { uri: 'sqlite::memory:', query: 'SELECT 1 AS n' };
// Nothing listens there: each of these is refused before connecting.
const MONGO = { uri: 'mongodb://127.0.0.1:1/shop', collection: 'items', query: '{}' };
const REDIS = { uri: 'redis://127.0.0.1:1', query: 'PING' };
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

for (const [args, message, hint = /./] of [
    [{ ...SQLITE, maxRow: 1 }, /unknown argument "maxRow"/, /"maxRows"/],
    [{ ...SQLITE, max_rows: 1 }, /unknown/, /"maxRows"/],
    [{ ...SQLITE, readonly: false }, /unknown/, /"readOnly"/],
    [{ uri: SQLITE.uri, sql: 'SELECT 1' }, /unknown argument "sql"/, /"query"/],
    [{ ...SQLITE, zzzzzzzz: 1 }, /unknown/, /db_query takes query, params/],
    [{ uri: SQLITE.uri }, /"query" is required/],
    [{ ...SQLITE, query: null }, /"query" is required/],
    [{ ...SQLITE, query: ' ' }, /empty/],
    [{ ...SQLITE, query: 'SELECT 1\0' }, /NUL/],
    [{ ...SQLITE, query: { a: 1 } }, /must be a string/],
    [{ ...SQLITE, uri: 'a\0b.db' }, /NUL/],
    [{ ...SQLITE, profile: 'shop' }, /both/],
    [{ ...SQLITE, maxRows: -1 }, /from 1 to 1000000/],
    [{ ...SQLITE, maxRows: 1_000_001 }, /from 1 to 1000000/],
    [{ ...SQLITE, maxRows: 1.5 }, /whole number/],
    [{ ...SQLITE, maxRows: 'five' }, /whole number/],
    [{ ...SQLITE, readOnly: false, allowDestructive: 'true' }, /true or false/, /without quotes/],
    [{ ...MONGO, readOnly: false, allowWriteStages: 'true' }, /true or false/],
    [{ ...SQLITE, maxAffectedRows: '' }, /whole number/],
    [{ ...SQLITE, query: '' }, /empty/],
    [{ ...MONGO, query: '', action: 'deleteOne', readOnly: false }, /empty|JSON/],
    [{ ...SQLITE, nonsense: '' }, /unknown argument/],
    [{ ...SQLITE, database: 'other' }, /"database" with SQLite/],
    [{ ...REDIS, database: 'cache' }, /a Redis database is a number/],
    [{ uri: 'oracle://u:p@127.0.0.1:1/a', query: 'SELECT 1 FROM dual', database: 'b)(x=y' }, /service name/],
    [{ uri: 'postgres://u:p@127.0.0.1:1/a', query: 'SELECT 1', database: 'a'.repeat(64) }, /63 bytes/],
    [{ ...SQLITE, maxBytes: 67_108_865 }, /67108864/],
    [{ ...SQLITE, timeout: 86_400_001 }, /86400000/],
    [{ ...SQLITE, readOnly: 'false' }, /true or false/],
    [{ ...SQLITE, readOnly: 0 }, /true or false/],
    [{ ...SQLITE, format: 'xml' }, /json, jsonl, csv, tsv, markdown or table/],
    [{ ...SQLITE, params: { a: 1 } }, /array/],
    [{ ...SQLITE, params: [1] }, /placeholder/],
    [{ ...SQLITE, offset: 5 }, /"offset" with SQLite/, /OFFSET/],
    [{ ...SQLITE, collection: 'c' }, /"collection" with SQLite/],
    [{ ...SQLITE, approval: 'abc' }, /approval/],
    [{ ...REDIS, params: [1] }, /"params" with Redis/],
    [{ ...MONGO, collection: null }, /needs "collection"/],
    [{ ...MONGO, action: 'distinct' }, /needs "field"/],
    [{ ...MONGO, action: 'updateOne', readOnly: false }, /needs "update"/],
    [{ ...MONGO, action: 'count', sort: { a: 1 } }, /"sort" with action "count"/],
    [{ ...MONGO, action: 'delete', query: { a: 1 }, limit: 1, readOnly: false }, /"limit" with action "delete"/],
    [{ ...MONGO, upsert: true }, /"upsert" with action "find"/],
    [{ ...MONGO, limit: 1001 }, /1 to 1000$/],
    [{ ...MONGO, sort: '{a: 1}' }, /"sort" is not valid JSON/],
    [{ ...MONGO, query: 'db.items.find({a: b})' }, /JSON/, /Shell/],
    ['{"uri":"sqlite::memory:","query":"SELECT 1","readOnly":true,"readOnly":false}', /twice/],
    ['{"query":', /not valid JSON/],
    ['[]', /object/],
    [`{"params":${nested(200)}}`, /200/],
]) {
    test(`refuses ${(typeof args === 'string' ? args : JSON.stringify(args)).slice(0, 120)}`, async () => {
        const answer = await call('db_query', args);
        assert.equal(answer.error?.kind, 'validation', JSON.stringify(answer));
        assert.match(answer.error.message, message);
        assert.match(answer.hint, hint);
        assert.deepEqual([answer.ok, answer.rowCount, answer.bytes, answer.truncated, answer.rows], [false, 0, 0, false, null]);
        assert.ok(answer.format && answer.elapsedMs >= 0);
    });
}

test('null is absent, 10.0 is 10, and what changes nothing is let through', async () => {
    const more = '"profile":null,"offset":null,"maxRows":10.0,"timeout":1e4,"params":[],"upsert":false';
    assert.deepEqual((await call('db_query', `{"uri":"sqlite::memory:","query":"SELECT 1 AS n",${more}}`)).rows, [{ n: 1 }]);
});

test('what models send for nothing is absent, and a value sent as its JSON text is taken', async () => {
    const nothing = { profile: '', database: '', collection: '', action: '', format: '', limit: 0, offset: 0, maxRows: 0, timeout: '0',
        params: [], sort: {}, projection: '{}', update: '', document: [], readOnly: '', approval: '', upsert: 'false' };
    assert.deepEqual((await call('db_query', { ...SQLITE, ...nothing })).rows, [{ n: 1 }]);
    const answer = await call('db_query', {
        uri: SQLITE.uri, query: 'SELECT ? AS n UNION ALL SELECT 2', params: '[9007199254740993]', maxRows: '1', readOnly: 'true',
    });
    assert.deepEqual([answer.rows, answer.truncated], [[{ n: '9007199254740993' }], true]);
    assert.equal((await call('db_schema', { uri: SQLITE.uri, table: '[]' })).tableCount, 0);
});

test('a limit of 0 on a write stays one, and an empty flag is still an error', async () => {
    const { uri, exec, rows } = await freshDatabase('sqlite');
    await exec('CREATE TABLE t (n); INSERT INTO t VALUES (1)');
    for (const maxAffectedRows of [0, '0']) {
        const answer = await call('db_query', { uri, query: 'DELETE FROM t WHERE n = 1', readOnly: false, maxAffectedRows, limit: 0 });
        assert.equal(answer.error?.kind, 'policy', JSON.stringify(answer));
    }
    assert.deepEqual(await rows('SELECT n FROM t'), [['1']]);
    const box = sandbox({ files: { '.env': `DATABASE_URL=${uri}` } });
    for (const flags of [['-c', ''], ['--max-rows', '0']]) assert.equal((await box.run(['query', ...flags, 'SELECT 1'])).status, 2);
});

test('rows come last, and are objects whatever the format', async () => {
    const answer = await call('db_query', { ...SQLITE, format: 'csv' });
    assert.equal(Object.keys(answer).at(-1), 'rows');
    assert.deepEqual({ ...answer, elapsedMs: 0 }, {
        ok: true, truncated: false, driver: 'sqlite', elapsedMs: 0, timezone: 'UTC', columns: [{ name: 'n', type: 'INTEGER' }],
        format: 'csv', rowCount: 1, bytes: 'n\n1\n'.length, rows: [{ n: 1 }],
    });
});

test('an unknown tool gets the nearest name', async () => {
    const { status, stdout } = await run(['call', 'db_querry', '{}']);
    assert.equal(status, 2);
    assert.match(JSON.parse(stdout).hint, /db_query/);
});
