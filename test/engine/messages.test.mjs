// The server's notices and warnings reach the answer, and a cut that it reports is a cut.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../support/agentdb.mjs';
import { eachEngine } from '../support/database.mjs';
import { BOTH_GATES, runFile } from '../support/files.mjs';

eachEngine(['postgres'], 'notices', (db) => {
    const ask = (query) => call('db_query', { uri: db.uri, query, ...BOTH_GATES });

    test('come with a write, a read, a failure and a line of a file', async () => {
        const skipped = { level: 'notice', code: '00000', message: 'table "nope" does not exist, skipping' };
        assert.deepEqual((await ask('DROP TABLE IF EXISTS nope')).serverMessages, [skipped]);
        assert.deepEqual((await ask('TABLE talking')).serverMessages, [{ level: 'warning', code: '01000', message: 'said 1', detail: 'more' }]);
        const failed = await ask('SELECT 1 / (talk(1) - 1)');
        assert.deepEqual([failed.error.code, failed.serverMessages.length], ['22012', 1]);
        assert.deepEqual((await runFile(db, ['SELECT 1;', 'DROP TABLE IF EXISTS nope;'])).serverMessages, [{ ...skipped, line: 2 }]);
        assert.equal((await ask('SELECT 1')).serverMessages, undefined);
    });

    test('are bounded, and never hold the password', async () => {
        const many = await ask('SELECT count(talk(n)) FROM generate_series(1, 250) n');
        assert.deepEqual([many.serverMessages.length, many.serverMessagesLeftOut], [100, 150]);
        assert.doesNotMatch(JSON.stringify(await ask(`DO $$ BEGIN RAISE NOTICE 'it is ${db.password}'; END $$`)), /s3cret/);
    });
}, (db) => db.exec(`CREATE FUNCTION talk(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE WARNING 'said %', n USING DETAIL = 'more'; RETURN n; END $$;
    CREATE VIEW talking AS SELECT talk(1)`));

eachEngine(['mysql', 'mariadb'], 'warnings', (db) => {
    const ask = (query, more) => call('db_query', { uri: db.uri, query, ...more });
    const codes = (answer) => answer.serverMessages.map(({ level, code }) => `${level} ${code}`);

    test('come with a read, a write and a line of a file', async () => {
        const cast = await ask("SELECT CAST('12abc' AS SIGNED) n");
        assert.deepEqual([cast.rows, cast.truncated, codes(cast)], [[{ n: 12 }], false, ['warning 1292']]);
        assert.match(codes(await ask("SELECT CAST(CONCAT(n, 'x') AS SIGNED) FROM t", { maxRows: 1 })).join(), /warning 1292/);
        assert.deepEqual(codes(await ask('INSERT IGNORE INTO t VALUES (1)', BOTH_GATES)), ['warning 1062']);
        const file = await runFile(db, ['SELECT 1;', 'DROP TABLE IF EXISTS nope;', 'SET @a = 1;']);
        assert.deepEqual([codes(file), file.serverMessages[0].line], [['note 1051'], 2]);
    });

    test('that tell of a cut set truncated', async () => {
        for (const value of ["GROUP_CONCAT(REPEAT('x', 600000))", "MAX(REPEAT('x', 2000000000))"]) {
            const answer = await ask(`SELECT LENGTH(${value}) n FROM t`);
            assert.deepEqual([answer.truncated, answer.limitReason], [true, 'server'], value);
            assert.match(codes(answer)[0], /^warning (1260|1301)$/);
        }
        const { status, stderr } = await run(['query', '-c', db.uri, '--strict', "SELECT LENGTH(GROUP_CONCAT(REPEAT('x', 600000))) FROM t"]);
        assert.equal(status, 7);
        assert.match(stderr, /^server \(warning 1260\): Row \d was cut by GROUP_CONCAT/i);
    });
}, (db) => db.exec('CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1), (2)'));
