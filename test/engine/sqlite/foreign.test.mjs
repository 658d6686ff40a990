// SQLite files as other programs leave them: in a folder that cannot be written, with their own collations, or using REGEXP.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { call, program, sandbox } from '../../support/agentdb.mjs';
import { freshDatabase } from '../../support/database.mjs';
import { seeded } from '../../support/judge.mjs';
import { output, scratchFolder } from '../../support/system.mjs';

const ask = (uri, query, more, options) => call('db_query', { uri, query, ...more }, options);

test('a WAL database in a read-only folder is read with immutable=1, which the error names', async (t) => {
    const [folder, home] = [scratchFolder(), scratchFolder()];
    const file = path.join(folder, 'a#b.db');
    await output('sqlite3', [file, 'PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 1 n']);
    const binary = path.join(home, 'agentdb');
    fs.copyFileSync(program(), binary);
    fs.chmodSync(home, 0o777);
    fs.chmodSync(folder, 0o555);
    t.after(() => fs.chmodSync(folder, 0o755));
    const nobody = { binary, cwd: home, env: { HOME: home, AGENTDB_HOME: path.join(home, 'state') }, ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }) };
    const uri = `sqlite://${file.replace('#', '%23')}`;
    assert.match((await ask(uri, 'SELECT n FROM t', {}, nobody)).hint, /\?immutable=1/);
    assert.deepEqual((await ask(`${uri}?immutable=1`, 'SELECT n FROM t', {}, nobody)).rows, [{ n: 1 }]);
    assert.match((await ask(`${uri}?immutable=1`, 'UPDATE t SET n = 2 WHERE n = 1', { readOnly: false })).error.message, /immutable/);
});

test('an unknown collation has a stand-in for a read, which never searches an index by it', async () => {
    const db = await freshDatabase('sqlite');
    // The index is in descending order, which stands for any that the stand-in does not have.
    await db.exec(`CREATE TABLE t (s TEXT, n); INSERT INTO t VALUES ('b', 1), ('C', 2), ('a', 3), ('d', 4); CREATE INDEX by_s ON t (s DESC);
        CREATE TABLE w (s TEXT PRIMARY KEY) WITHOUT ROWID; PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET sql = replace(replace(sql, 's TEXT', 's TEXT COLLATE LOCALIZED'), ' DESC', '')`);
    const sorted = await ask(db.uri, 'SELECT s FROM t ORDER BY s');
    assert.deepEqual(sorted.rows.map(({ s }) => s), ['a', 'b', 'C', 'd']);
    assert.match(sorted.notices.join(), /LOCALIZED.*order/);
    assert.deepEqual((await ask(db.uri, "SELECT n FROM t WHERE s = 'd'")).rows, [{ n: 4 }]);
    assert.equal((await ask(db.uri, 'SELECT n FROM t')).notices, undefined);
    assert.equal((await ask(db.uri, "SELECT s FROM w WHERE s = 'a'")).error.kind, 'database');
    assert.match((await ask(db.uri, "INSERT INTO t VALUES ('e', 5)", { readOnly: false })).hint, /Only a read/);
});

test("REGEXP agrees with the sqlite3 shell's", async () => {
    const { pick, chance } = seeded(1);
    const some = (most, make) => Array.from({ length: pick([1, 2, 3, 4, 5, 6].slice(0, most)) }, make).join('');
    const atom = (depth) => (depth && chance(0.25) ? `(${choice(depth - 1)})` : pick(['a', 'b', 'é', '1', '[a-b]', '[é1]', '\\d', '\\w', '\\s', '\\x61', '\\u00e9', '\\.']));
    const sequence = (depth) => some(3, () => atom(depth) + pick(['', '', '', '*', '+', '?', '{2}', '{1,2}', '{2,}']));
    const choice = (depth) => sequence(depth) + (chance(0.3) ? `|${sequence(depth)}` : '');
    const cases = Array.from({ length: 600 }, () => [some(6, () => pick([...'aabé1 .'])), `${pick(['', '^', '\\b'])}(${choice(1)})${pick(['', '$'])}`]);
    cases.push(['é', '^.$'], ['ab', '^[^b]b'], ['a', '\\D'], ['', '^$']);
    const db = await freshDatabase('sqlite');
    await db.exec(`CREATE TABLE t (text, pattern); INSERT INTO t VALUES ${cases.map(([text, pattern]) => `('${text}', '${pattern}')`)}`);
    const query = 'SELECT text, pattern, text REGEXP pattern AS found FROM t';
    const { rows } = await ask(db.uri, query);
    assert.deepEqual(rows.map((row) => Object.values(row).map(String)), await db.rows(query));
    assert.ok(rows.filter(({ found }) => found).length > 100);
});

test('a pattern that is malformed or huge is an error, and one that would backtrack is not slow', async () => {
    const box = sandbox();
    const matches = (text, pattern) => box.call('db_query', { uri: 'sqlite::memory:', query: 'SELECT ? REGEXP ? AS found', params: [text, pattern] });
    for (const pattern of ['(a', 'a)', '[a', '*a', 'a{2,1}', '\\q', '\\', '((a{99}){99}){99}', '('.repeat(999)]) {
        assert.equal((await matches('a', pattern)).error?.kind, 'database', pattern);
    }
    assert.deepEqual((await matches('a'.repeat(5000), '^(a*)*b')).rows, [{ found: 0 }]);
    assert.deepEqual((await matches(null, 'a')).rows, [{ found: null }]);
});
