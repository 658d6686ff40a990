// The audit log, and agentdb log.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { program } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { SQL_ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { scratchFolder, waitUntil } from '../support/system.mjs';

const ALLOW = { env: { AGENTDB_WRITES: 'allow' } };
const INSERT = ['query', '--write', 'INSERT INTO t VALUES (1)'];
const logFile = (box) => path.join(box.state, 'audit.jsonl');
const pick = (records, ...keys) => records.map((record) => keys.map((key) => record[key]).join(' ').trim());

async function setUp() {
    const db = await freshDatabase('sqlite');
    await db.exec('CREATE TABLE t (n)');
    return { db, box: askingSandbox(db, ALLOW) };
}

eachEngine(SQL_ENGINES, 'the audit log', (db) => {
    test('has every statement, and no value, row, message or password', async () => {
        const box = askingSandbox(db, ALLOW);
        const mark = db.engine === 'postgres' ? '$1' : '?';
        for (const args of [
            { query: "INSERT INTO t VALUES ('secret 1')", readOnly: false },
            { query: `INSERT INTO t VALUES (${mark})`, params: ['secret 1'], readOnly: false },
            { query: 'SELECT v FROM t WHERE 8675309 > 0 -- secret 2' },
            { query: "DELETE FROM t WHERE v = 'secret 3'" },
            { query: "SELECT 'secret 4" },
        ]) await box.call('db_query', args);

        const records = await box.log();
        assert.deepEqual(pick(records, 'class', 'decision', 'outcome', 'affectedRows'), [
            'write allowed ok 1', 'write allowed database', 'read allowed ok', 'write refused policy', 'invalid refused validation',
        ]);
        assert.equal(records[0].statement, 'INSERT INTO t VALUES (?)');
        const { version, time, asker, folder, connection, rows, elapsedMs } = records[2];
        assert.deepEqual([version, folder, typeof connection, rows, typeof elapsedMs], [1, box.cwd, 'string', 1, 'number']);
        assert.match(asker, /^node/);
        assert.ok(Math.abs(Date.parse(time) - Date.now()) < 600_000);
        assert.doesNotMatch(fs.readFileSync(logFile(box), 'utf8'), new RegExp(`secret|8675309|${db.password ?? 'secret'}`));
        assert.deepEqual([box.state, logFile(box)].map((file) => fs.statSync(file).mode & 0o777), [0o700, 0o600]);
    });
}, (db) => db.exec('CREATE TABLE t (v VARCHAR(20) PRIMARY KEY)'));

describe('the audit log', { concurrency: 4 }, () => {
    test('a write is there before it runs, and stays if its process is killed', async () => {
        const { box } = await setUp();
        const endless = 'INSERT INTO t WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r';
        const writer = box.start(['query', '--write', endless], { input: '' });
        await waitUntil(() => fs.statSync(logFile(box), { throwIfNoEntry: false })?.size, 'a record');
        writer.kill('SIGKILL');
        await writer.done;
        assert.deepEqual(pick(await box.log(), 'class', 'outcome'), ['write started']);
    });

    test('where it cannot be written, a write does not run and a read does', async () => {
        const { box, db } = await setUp();
        const noFolder = path.join(scratchFolder({ file: '' }), 'file', 'state');
        const [fullDisk, discarded] = ['/dev/full', '/dev/null'].map((device) => {
            const folder = scratchFolder();
            fs.symlinkSync(device, path.join(folder, 'audit.jsonl'));
            return folder;
        });
        for (const AGENTDB_HOME of [noFolder, fullDisk, discarded]) {
            const { status, stderr } = await box.run(INSERT, { env: { AGENTDB_HOME } });
            assert.equal(status, 3, stderr);
            assert.match(stderr, /audit log.*AGENTDB_HOME/);
            assert.equal((await box.run(['query', 'SELECT 1'], { env: { AGENTDB_HOME } })).status, 0);
        }
        assert.equal(await db.exec('SELECT count(*) FROM t'), '0');
    });

    test('a disk that fills in mid-record stops the write, and loses no other record', async () => {
        const { box, db } = await setUp();
        await box.run(['query', 'SELECT n FROM t']);
        const room = `--fsize=${fs.statSync(logFile(box)).size + 40}`;
        for (let attempt = 0; attempt < 2; attempt++) {
            // Before main, libmongoc makes a file of counters that is larger than the limit.
            const { status, stderr } = await box.run([room, program(), ...INSERT], { binary: 'prlimit', env: { MONGOC_DISABLE_SHM: '1' } });
            assert.equal(status, 3, stderr);
        }
        assert.equal(await db.exec('SELECT count(*) FROM t'), '0');
        assert.equal((await box.run(INSERT)).status, 0);
        assert.deepEqual(pick(await box.log(), 'class', 'outcome'), ['read ok', 'write ok']);
        assert.equal(JSON.parse(fs.readFileSync(logFile(box), 'utf8').split('\n')[2]).outcome, 'started');
    });

    test('version 1 stays readable, among damage and records of later versions', async () => {
        const { box } = await setUp();
        const first = '{"version":1,"time":"2025-01-31T09:30:00Z","asker":"zsh","folder":"/shop","connection":"app",'
            + '"driver":"postgres","class":"read","statement":"SELECT\\n  \\u001b?","decision":"allowed","outcome":"ok","rows":2,"elapsedMs":3}';
        const later = '{"version":2,"time":"2030-01-01T00:00:00.250Z","more":[1]}';
        fs.mkdirSync(box.state);
        fs.writeFileSync(logFile(box), `${first.slice(0, 50)}${first}\n${'\0'.repeat(600_000)}\n${later}\n${first.slice(0, 70)}`);
        assert.equal((await box.run(['log'])).stdout, `${first}\n${later}\n`);
        assert.match((await box.terminal(['log']).done).stdout,
            /statement[^]*2025-01-31T09:30:00\W+zsh\W+app\W+read\W+allowed\W+ok\W+2\W+3\W+SELECT \\x1b\?/);
        assert.equal((await box.log('--since', '2025-01-31T09:30:00Z')).length, 2);
        assert.equal((await box.log('--since', '2025-02-01')).length, 1);
    });

    test('rotation under many writers loses and repeats nothing, and drops only the oldest files', async () => {
        const { box } = await setUp();
        fs.mkdirSync(box.state);
        for (let age = 1; age <= 9; age++) fs.writeFileSync(path.join(box.state, `audit.${age}.jsonl`), `{"version":1,"asker":"age ${age}"}\n`);
        const [writers, each] = [6, 400];
        assert.deepEqual(await Promise.all(Array.from({ length: writers }, () => box.inner('record', each))), Array(writers).fill(each));
        const records = await box.log();
        assert.deepEqual(pick(records.splice(0, 7), 'asker'), [7, 6, 5, 4, 3, 2, 1].map((age) => `age ${age}`));
        assert.deepEqual([records.length, new Set(pick(records, 'asker', 'rows')).size], [writers * each, writers * each]);
        assert.equal(fs.readdirSync(box.state).length, 10);
    });

    test('a long statement is cut, and says so', async () => {
        const { box } = await setUp();
        await box.run(['query', '-'], { input: `SELECT n AS ${'é'.repeat(100_000)} FROM t` });
        const [{ statement, statementCut }] = await box.log();
        assert.deepEqual([statement.length, statementCut], [16384, true]);
    });

    test('filters, history and the recent projects', async () => {
        const { box, db } = await setUp();
        const elsewhere = `${box.cwd}-two`;
        fs.mkdirSync(elsewhere);
        await box.run(['query', 'SELECT n AS one FROM t']);
        await box.run(INSERT);
        await box.run(['query', 'DROP TABLE t']);
        await box.run(['query', '-C', elsewhere, '-c', db.uri, 'SELECT n AS two FROM t']);
        const [{ connection }] = await box.log();
        for (const [flags, classes] of [
            [['-n', 2], 'destructive read'], [['--writes'], 'write destructive'], [['--failed'], 'destructive'],
            [['--class', 'read'], 'read read'], [['--here'], 'read write destructive'], [['--search', 'as TWO'], 'read'],
            [['-c', connection, '--since', '1h'], 'read write destructive'], [['--since', '2999-01-01'], ''],
        ]) assert.equal(pick(await box.log(...flags), 'class').join(' '), classes, flags.join(' '));
        for (const flags of [['--since', 'soon'], ['--class', 'reads'], ['--format', 'csv'], ['-n', 0]]) {
            assert.equal((await box.run(['log', ...flags])).status, 2, flags.join(' '));
        }

        assert.deepEqual(pick(await box.inner('history', 2, box.cwd), 'class'), ['destructive', 'write']);
        assert.deepEqual(await box.inner('projects'), [elsewhere, box.cwd]);
        await box.run(['query', 'SELECT 1']);
        assert.deepEqual(await box.inner('projects'), [box.cwd, elsewhere]);
        fs.rmdirSync(elsewhere);
        assert.deepEqual(await box.inner('projects'), [box.cwd]);
    });
});
