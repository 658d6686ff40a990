// The command line: flags, input, streams, signals and exit statuses.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { program, run, sandbox, start, terminal } from '../support/agentdb.mjs';
import { freshDatabase } from '../support/database.mjs';

const MEMORY = ['-c', 'sqlite::memory:'];
const ENDLESS = 'WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c';
const ONE = '[{"n":1}]\n';
const shell = (script, ...words) => run(['-c', script, program(), ...words], { binary: 'bash' });

test('flags stand anywhere, in each usual spelling', async () => {
    for (const words of [
        ['query', 'SELECT 1 AS n', ...MEMORY],
        ['query', '-csqlite::memory:', '--format=json', 'SELECT 1 AS n'],
        ['query', '--uri', 'sqlite::memory:', '--', 'SELECT 1 AS n'],
        ['query', ...MEMORY, '-- a comment\nSELECT 1 AS n'],
        ['query', ...MEMORY, '--comment\nSELECT 1 AS n'],
        ['-C', '/', 'query', '--connection', 'sqlite::memory:', 'SELECT 1 AS n'],
    ]) {
        const { status, stdout, stderr } = await run(words);
        assert.deepEqual([status, stdout, stderr], [0, ONE, ''], words.join(' '));
    }
});

for (const [words, status, told] of [
    [['query', ...MEMORY, 'SELECT * FROM absent'], 1, /^error \(database 1\): no such table/],
    [['qeury'], 2, /unknown command "qeury"[^]*"query"/],
    [['query', ...MEMORY], 2, /no statement/],
    [['query', ...MEMORY, 'SELECT', '1'], 2, /too many[^]*quotes/],
    [['query', ...MEMORY, '--max-row', '1', 'SELECT 1'], 2, /Did you mean --max-rows/],
    [['query', ...MEMORY, '--max-rows', 'x', 'SELECT 1'], 2, /"--max-rows" must be a whole number/],
    [['query', ...MEMORY, 'SELECT 1', '--timeout'], 2, /--timeout needs a value/],
    [['query', ...MEMORY, '--write=false', 'SELECT 1'], 2, /--write takes no value/],
    [['query', ...MEMORY, '--offset', '1', 'SELECT 1'], 2, /"--offset" with SQLite/],
    [['query', ...MEMORY, '--file', 'absent.sql'], 2, /absent\.sql.*No such file/],
    [['query', ...MEMORY, '--file', 'a.sql', 'SELECT 1'], 2, /both/],
    [['query', ...MEMORY, '-C', 'absent', 'SELECT 1'], 2, /could not enter/],
    [['query', 'SELECT 1'], 2, /none was found/],
    [['mongo', '-c', 'mongodb://127.0.0.1:1', 'deleteOne', 'items', '--write'], 2, /no statement/],
    [['query', ...MEMORY, 'DROP TABLE t'], 3, /--write and --allow-destructive/],
    [['query', '-c', 'absent.db', 'SELECT 1'], 4, /absent\.db/],
    [['query', ...MEMORY, '--timeout', '50', `SELECT count(*) FROM (${ENDLESS})`], 5, /timed out after 50 ms[^]*--timeout/],
]) {
    test(`status ${status}: ${words.join(' ').slice(0, 80)}`, async () => {
        const result = await run(words);
        assert.deepEqual([result.status, result.stdout], [status, ''], result.stderr);
        assert.match(result.stderr, told);
    });
}

test('a URI in the wrong place is not repeated', async () => {
    const uri = 'postgres://app:canary@127.0.0.1:1/shop';
    for (const words of [
        [uri], ['query', uri, 'SELECT 1'], ['query', '-C', uri, 'SELECT 1'], ['query', `--url=${uri}`, 'SELECT 1'], ['help', uri],
        ['query', '--profile', uri, 'SELECT 1'], ['call', uri], ['call', 'db_query', uri], ['query', ...MEMORY, uri],
        ['query', ...MEMORY, '--file', uri], ['query', '-pcanary', 'SELECT 1'],
    ]) {
        const { status, stdout, stderr } = await run(words);
        assert.notEqual(status, 0);
        assert.doesNotMatch(stdout + stderr, /canary/, words.join(' '));
    }
});

test('--param is a number only where that loses nothing', async () => {
    const params = ['7', '-1.5', '9007199254740993', '007', '1.10', '1e3', 'null', '', '-x'];
    const { stdout } = await run(['query', ...MEMORY, '--format', 'csv', '--raw', ...params.flatMap((param) => ['--param', param]),
        `SELECT typeof(column1), column1 FROM (VALUES ${params.map(() => '(?)')})`]);
    assert.deepEqual(stdout.split('\n').slice(1, -1), [
        'integer,7', 'real,-1.5', 'integer,9007199254740993', 'text,007', 'text,1.10', 'text,1e3', 'null,', 'text,""', 'text,-x',
    ]);
});

test('a statement comes from a file or standard input, as editors save it', async () => {
    const saved = "\ufeff-- café\r\nSELECT 1 AS n;\r\n\r\n";
    const box = sandbox({ files: { 'a.sql': saved, 'wide.sql': Buffer.from(saved, 'utf16le'), 'old.sql': Buffer.from("SELECT 'é'", 'latin1') } });
    assert.equal((await box.run(['query', ...MEMORY, '--file', 'a.sql'])).stdout, ONE);
    assert.equal((await box.run(['query', ...MEMORY, '-'], { input: saved })).stdout, ONE);
    assert.match((await box.run(['query', ...MEMORY, '--file', 'wide.sql'])).stderr, /UTF-16[^]*Save it as UTF-8/);
    assert.match((await box.run(['query', ...MEMORY, '--file', 'old.sql'])).stderr, /not valid UTF-8/);
    assert.match((await shell(`"$0" query -c sqlite::memory: $'SELECT \\'\\xe9\\''`)).stderr, /not valid UTF-8/);
});

test('endless input is refused at the limit', async () => {
    const { status, stderr } = await run(['query', ...MEMORY, '--file', '/dev/zero']);
    assert.equal(status, 2);
    assert.match(stderr, /16 MiB/);
});

test('--envelope and call print a failure as an answer', async () => {
    for (const words of [['query', ...MEMORY, '--envelope', 'DROP TABLE t'], ['call', 'db_query', '-']]) {
        const { status, stdout, stderr } = await run(words, { input: '{"uri":"sqlite::memory:","query":"DROP TABLE t"}' });
        assert.deepEqual([status, JSON.parse(stdout).error.kind, stderr], [3, 'policy', '']);
    }
});

test('a terminal gets a table, and in no format a control character', async () => {
    const statement = "SELECT char(27) || '[2J' || char(155) AS t";
    assert.match((await terminal(['query', ...MEMORY, statement]).done).stdout, /^t\r\n-+\r\n\\x1b\[2J/);
    for (const flags of [['--format', 'csv'], ['--format', 'json'], ['--format', 'tsv', '--all'], ['--envelope']]) {
        const { stdout } = await terminal(['query', ...MEMORY, ...flags, statement]).done;
        assert.ok(stdout.includes('[2J') && !stdout.includes('\x1b') && !stdout.includes('\x9b'), stdout);
    }
});

test('an export ends quietly when its pipe closes, and not with status 0', async () => {
    const { stdout, stderr } = await shell('"$0" query -c sqlite::memory: --all --format csv "$1" | head -n 2; echo "${PIPESTATUS[0]}"', ENDLESS);
    assert.deepEqual([stdout, stderr], ['n\n1\n141\n', '']);
});

test('a full disk is an error, which says so if the write was committed', async () => {
    const read = await shell('"$0" query -c sqlite::memory: --all "$1" >/dev/full', ENDLESS);
    assert.equal(read.status, 6);
    assert.match(read.stderr, /No space left[^]*incomplete/);

    const db = await freshDatabase('sqlite');
    await db.exec('CREATE TABLE t (n)');
    const write = await shell('"$0" query -c "$1" --write "INSERT INTO t VALUES (1)" >/dev/full', db.uri);
    assert.deepEqual([write.status, await db.exec('SELECT n FROM t')], [6, '1']);
    assert.match(write.stderr, /was committed/);
});

test('a closed standard output never becomes the database', async () => {
    const db = await freshDatabase('sqlite');
    const before = fs.readFileSync(db.path);
    assert.equal((await shell('"$0" query -c "$1" --all "SELECT 1" >&-', db.uri)).status, 6);
    assert.deepEqual(fs.readFileSync(db.path), before);
});

test('Ctrl-C cancels, and the process ends by that signal', async () => {
    const running = start(['query', ...MEMORY, '--all', '--format', 'csv', ENDLESS]);
    await running.waitFor(/^n\n1\n/);
    running.kill('SIGINT');
    const { signal, stderr } = await running.done;
    assert.equal(signal, 'SIGINT');
    assert.match(stderr, /cancelled/);
});

test('a long export counts its rows on a terminal', async () => {
    const screen = terminal(['-c', 'exec "$0" query -c sqlite::memory: --all --format csv "$1" >/dev/null', program(), ENDLESS], { binary: 'bash' });
    await screen.waitFor(/\r\d+ rows/);
    screen.write('\x03');
    assert.match((await screen.done).stdout, /cancelled/);
});

test('every command has help, whose examples use only its own flags', async () => {
    const commands = [...(await run(['help'])).stdout.matchAll(/^ {2}(\w+) +[A-Z]/gm)].map((match) => match[1]);
    assert.ok(commands.includes('query') && commands.includes('version'));
    for (const command of commands) {
        const { status, stdout } = await run([command, '--help']);
        const [flags, examples] = stdout.split('\nFlags:\n')[1].split('\nExamples:\n');
        assert.equal(status, 0);
        const own = examples.split('\n').filter((line) => line.startsWith(`  agentdb ${command}`));
        assert.ok(examples.includes(`agentdb ${command}`), command);
        for (const [, flag] of own.join('\n').replace(/"[^"]*"|'[^']*'/g, '').matchAll(/ (--[a-z-]+)/g)) {
            assert.match(flags, new RegExp(`${flag}\\s`), command);
        }
    }
    assert.match((await run(['--version'])).stdout, /^agentdb \d+\.\d+\.\d+\n$/);
});
