// Each limit, just below it and past it, in a process whose memory and processor time are capped. The caps are generous
// for linear work, and far too small for anything worse.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { VARIANT, program, sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { eachEngine, freshDatabase } from '../support/database.mjs';
import { stateless } from '../support/mcp.mjs';
import { needsServer, startServer } from '../support/servers.mjs';
import { needs } from '../support/system.mjs';

const MIB = 1 << 20;
const MEMORY = 'sqlite::memory:';

/** A sanitizer's shadow memory fits under no cap. */
function runCapped(mebibytes, args, { box = sandbox(), ...options } = {}) {
    const binary = program('agentdb', VARIANT === 'release' ? VARIANT : 'debug');
    return box.run([`--data=${mebibytes * MIB}`, '--cpu=30', binary, ...args], { binary: 'prlimit', ...options });
}

function assertEnds({ status, signal, stdout, stderr }, expected, pattern) {
    assert.equal(status, expected, `${signal ?? ''} ${stderr.slice(0, 500)}`);
    assert.match(stdout + stderr, pattern);
}

/** `piece` as often as fits between the two ends. */
function filled(bytes, start, piece, end = '') {
    return (start + piece.repeat(Math.floor((bytes - start.length - end.length) / piece.length)) + end).padEnd(bytes);
}

describe('under caps', needs('prlimit'), () => {
    test('the cap on memory does bite', async () => {
        assertEnds(await runCapped(40, ['query', '-c', MEMORY, 'SELECT randomblob(100000000)']), 6, /out of memory/);
    });

    for (const [engine, verdict, ...shape] of [
        ['postgres', 'read', 'SELECT 1', ',lower(a)'],
        ['postgres', 'invalid', 'SELECT 1 ', '/*'],
        ['postgres', 'invalid', 'SELECT ', '$a$ $b', " '"],
        ['mysql', '(read|invalid)', 'SELECT ', '('],
        ['mysql', 'read', "SELECT '", "''", "'"],
        ['sqlite', 'script', '', 'INSERT INTO t VALUES (1, 2);'],
        ['oracle', 'read', 'SELECT 1', ",q'[a]'", ' FROM dual'],
        ['redis', 'read', 'MGET', ' a'],
        ['mongodb', 'read', '{"a":{"$in":[0', ',12345678', ']}}'],
    ]) {
        test(`16 MiB of ${engine}: ${shape.join('…')}`, async () => {
            const input = filled(16 * MIB, ...shape);
            assertEnds(await runCapped(400, ['classify', '--engine', engine, '-'], { input }), 0, new RegExp(verdict));
        });
    }

    test('a statement of 16 MiB runs, and one a byte longer is refused', async () => {
        const query = (bytes) => runCapped(200, ['query', '-c', MEMORY, '-'], { input: filled(bytes, "SELECT length('", 'x', "') n") });
        assertEnds(await query(16 * MIB), 0, /"n":16777197/);
        assertEnds(await query(16 * MIB + 1), 2, /16 MiB/);
    });

    test('an MCP message of 32 MiB is answered, and a far longer one refused', async () => {
        const [start, end] = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list', params: { padding: '…', ...stateless() } }).split('…');
        const serve = (bytes) => runCapped(200, ['mcp'], { input: `${filled(bytes, start, 'x', end)}\n` });
        assertEnds(await serve(32 * MIB), 0, /db_query/);
        assertEnds(await serve(256 * MIB), 0, /32 MiB/);
    });

    test('JSON may nest 200 deep', async () => {
        const classify = (depth) => runCapped(100, ['classify', '--engine', 'mongodb', '-'], { input: `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}` });
        assertEnds(await classify(200), 0, /read/);
        for (const depth of [201, 2_000_000]) assertEnds(await classify(depth), 0, /invalid.*200/);
    });

    for (const [name, start, piece, end] of [
        ['.env', 'URL=redis://big\n', 'A=${A}${B:-b}\n'],
        ['compose.yml', 'services:\n  a: {image: redis, ports: ["7000:6379"]}\nx:\n', '- [a]\n'],
        ['appsettings.json', '{"ConnectionStrings": {"Redis": "redis://big"}, "a": [0', ',{"key": "value"}', ']}'],
        ['knexfile.js', 'const url = "redis://big"; export default { connection: url };\n', 'f({ a: 1 });\n'],
    ]) {
        test(`${name} of 4 MiB is read, and a longer one skipped`, async () => {
            const list = (bytes) => runCapped(400, ['list'], { box: sandbox({ files: { [name]: filled(bytes, start, piece, end) } }) });
            assertEnds(await list(4 * MIB), 0, /"driver":"redis"/);
            assertEnds(await list(64 * MIB), 0, /^\[\][^]*4 MiB/);
        });
    }

    test('YAML that nests without end is refused', async () => {
        assertEnds(await runCapped(100, ['list'], { box: sandbox({ files: { 'compose.yml': filled(4 * MIB, '', '- ') } }) }), 0, /200/);
    });

    test('the request after the hundredth is refused', async () => {
        const box = askingSandbox(await freshDatabase('sqlite'));
        const write = ['query', '--write', 'INSERT INTO t VALUES (1)'];
        const askers = Array.from({ length: 100 }, () => box.start(write, { binary: program('agentdb', 'debug') }));
        await Promise.all(askers.map((asker) => asker.waitFor(/waiting/)));
        assertEnds(await runCapped(100, write, { box }), 3, /100 waiting approvals/);
        askers.forEach((asker) => asker.kill());
        await Promise.all(askers.map((asker) => asker.done));
    });
});

/** Client libraries hold a row whole, some of them twice. */
for (const [engine, cell, args] of [
    ['postgres', "repeat(repeat('x', 1000), 200000)"],
    ['sqlite', "printf('%.*c', 200000000, 'x')"],
    ['mariadb', "repeat('x', 200000000)", ['--max-allowed-packet=1G']],
]) {
    test(`under caps, a cell of 200 MB is cut, and says so (${engine})`, needsServer(engine), async (t) => {
        const server = args && await startServer(engine, { args });
        t.after(() => server?.stop());
        const { uri } = await freshDatabase(engine, { server });
        assertEnds(await runCapped(700, ['query', '-c', uri, '--timeout', 120_000, `SELECT ${cell} big`]),
            0, /"x{4000}…\[truncated[^]*maxCellChars/);
    });
}

eachEngine(['redis'], 'under caps', (db) => {
    test('a million elements and a 200 MB string are cut, or exported whole', needs('prlimit'), async () => {
        await db.exec(`EVAL "for i = 1, 1000000 do redis.call('RPUSH', 'million', i) end" 0\nSETRANGE huge 199999999 x`);
        const query = (...words) => runCapped(40, ['query', '-c', db.uri, ...words]);
        assertEnds(await query('LRANGE million 0 -1'), 0, /truncated \(maxRows\)/);
        assertEnds(await query('GET huge'), 0, /truncated \(maxCellChars\)/);
        assertEnds(await query('--all', '--format', 'csv', 'LRANGE million 0 -1'), 0, /\n999999\n1000000\n$/);
    });
});
