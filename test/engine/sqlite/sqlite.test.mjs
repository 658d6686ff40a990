// What is particular to SQLite.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { call, sandbox } from '../../support/agentdb.mjs';
import { clientOf, freshDatabase } from '../../support/database.mjs';
import { openDriver } from '../../support/driver.mjs';
import { launch } from '../../support/system.mjs';

const BOTH = { readOnly: false, allowDestructive: true };

async function databaseWith(statements) {
    const db = await freshDatabase('sqlite');
    await db.exec(statements);
    return Object.assign(db, { ask: (query, more) => call('db_query', { uri: db.uri, query, ...more }) });
}

test('a missing file is made only with mode=rwc and both gates', async () => {
    const box = sandbox();
    const create = (uri, more, options) => box.call('db_query', { uri, query: 'CREATE TABLE t (n)', ...BOTH, ...more }, options);
    assert.equal((await create('sqlite:new.db')).error.kind, 'connection');
    assert.equal((await create('sqlite:new.db?mode=rwc', { query: 'SELECT 1', allowDestructive: false })).error.kind, 'connection');
    assert.equal((await create('sqlite:new.db?mode=rwc', { query: 'SELECT 1' }, { env: { AGENTDB_WRITES: 'deny' } })).ok, false);
    assert.deepEqual(fs.readdirSync(box.cwd), []);
    assert.equal((await create('sqlite:new.db?mode=rwc')).ok, true);
    assert.deepEqual((await box.call('db_query', { uri: 'new.db', query: 'SELECT * FROM t' })).rows, []);
});

test('a file that is no database, and a folder, are named as such', async () => {
    const box = sandbox({ files: { 'notes.db': 'plain text '.repeat(100), 'folder.db/file': '' } });
    assert.match((await box.call('db_query', { uri: 'notes.db', query: 'SELECT 1' })).error.message, /not a database/);
    assert.match((await box.call('db_query', { uri: 'folder.db', query: 'SELECT 1' })).error.message, /not a file/);
});

test('the read path by itself refuses what a read-only handle would still do', async (t) => {
    const db = await databaseWith('CREATE TABLE t (n); INSERT INTO t VALUES (1)');
    const [folder, before] = [path.dirname(db.path), fs.readFileSync(db.path)];
    const driver = openDriver(t, db.uri);
    for (const statement of [
        `VACUUM INTO '${folder}/copy.db'`, `ATTACH '${db.path}' AS again`, 'PRAGMA query_only = 0', 'EXPLAIN PRAGMA query_only = 0',
        'PRAGMA journal_mode = WAL', 'PRAGMA user_version = 3', 'CREATE TEMP TABLE x (n)', 'BEGIN', "SELECT fts3_tokenizer('simple')",
        "SELECT load_extension('x')", 'DELETE FROM t',
    ]) {
        assert.ok((await driver.read(statement)).error, statement);
    }
    assert.deepEqual([fs.readdirSync(folder), fs.readFileSync(db.path)], [[path.basename(db.path)], before]);
});

test('virtual tables and reading pragmas work', async () => {
    const db = await databaseWith("CREATE VIRTUAL TABLE f USING fts5(body); INSERT INTO f VALUES ('red fox'); CREATE TABLE t (n)");
    assert.deepEqual((await db.ask("SELECT body FROM f WHERE f MATCH 'fox'")).rows, [{ body: 'red fox' }]);
    assert.deepEqual((await db.ask("SELECT value FROM json_each('[4]')")).rows, [{ value: 4 }]);
    assert.deepEqual((await db.ask("SELECT name FROM pragma_table_info('t')")).rows, [{ name: 'n' }]);
    assert.equal((await db.ask('PRAGMA table_info(t)')).rows[0].name, 'n');
});

test('a misspelt name in double quotes is an error, though an old view may hold such a string', async () => {
    const db = await databaseWith('CREATE TABLE t (name); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT "old" AS word FROM t');
    assert.match((await db.ask('SELECT "nmae" FROM t')).error.message, /no such column/);
    assert.deepEqual((await db.ask('SELECT word FROM v')).rows, [{ word: 'old' }]);
});

test('text that is not UTF-8 is hex, and NUL stays', async () => {
    const { rows } = await call('db_query', { uri: 'sqlite::memory:', query: "SELECT CAST(x'e9' AS TEXT) a, 'a' || char(0) || 'b' b, x'' c" });
    assert.deepEqual(rows, [{ a: '\\xe9', b: 'a\0b', c: '\\x' }]);
});

test('foreign keys are enforced, and dropping a table deletes no row of another', async () => {
    const db = await databaseWith(`CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (a_id REFERENCES a ON DELETE CASCADE);
        INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)`);
    assert.match((await db.ask('INSERT INTO b VALUES (2)', BOTH)).error.message, /FOREIGN KEY/);
    assert.deepEqual((await db.ask('INSERT INTO a DEFAULT VALUES', BOTH)).rows, [{ affectedRows: 1, lastInsertId: 2 }]);
    assert.equal((await db.ask('DROP TABLE a', BOTH)).ok, true);
    assert.equal(await db.exec('SELECT count(*) FROM b'), '1');
});

test("a cap cuts a write's output, never the write", async () => {
    const db = await databaseWith('CREATE TABLE t (n)');
    const answer = await db.ask('INSERT INTO t VALUES (1), (2), (3) RETURNING n', { ...BOTH, maxRows: 1 });
    assert.deepEqual([answer.rowCount, answer.affectedRows, answer.truncated], [1, 3, true]);
    assert.match(answer.hint, /ran in full/);
    assert.equal(await db.exec('SELECT count(*) FROM t'), '3');
});

test('a locked file times out with its cause, and the next call works', async () => {
    const db = await databaseWith('CREATE TABLE t (n)');
    const { command, args, env } = clientOf(db);
    const holder = launch(command, args, { env });
    holder.write("BEGIN EXCLUSIVE; SELECT 'locked';\n");
    await holder.waitFor(/locked/);
    for (const query of ['SELECT * FROM t', 'INSERT INTO t VALUES (1)']) {
        const answer = await db.ask(query, { ...BOTH, timeout: 300 });
        assert.equal(answer.error.kind, 'timeout');
        assert.match(answer.error.message, /locked/);
    }
    holder.end();
    await holder.done;
    assert.deepEqual((await db.ask('SELECT * FROM t')).rows, []);
});

test('a warm connection follows a file that was replaced', async (t) => {
    const [db, next] = await Promise.all([1, 2].map((n) => databaseWith(`CREATE TABLE t AS SELECT ${n} AS n`)));
    const driver = openDriver(t, db.uri);
    assert.deepEqual(await driver.rows('SELECT n FROM t'), [{ n: 1 }]);
    fs.renameSync(next.path, db.path);
    assert.deepEqual(await driver.rows('SELECT n FROM t'), [{ n: 2 }]);
});
