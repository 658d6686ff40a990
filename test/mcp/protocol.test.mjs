// The wire: revisions, framing, and messages that are wrong.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { run, sandbox } from '../support/agentdb.mjs';
import { META, STATELESS, bareServer, stateless } from '../support/mcp.mjs';

const MIB = 1024 * 1024;
const uri = 'sqlite::memory:';
const PING = '{"jsonrpc":"2.0","id":"p","method":"ping"}';
const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n';
const series = (count, cell) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count}) SELECT ${cell} FROM n`;

async function started(t, flags, version) {
    const server = bareServer(sandbox(), flags);
    t.after(server.close);
    await server.initialize(version);
    return server;
}

const toolsOf = async (server) => Object.fromEntries((await server.request('tools/list')).result.tools.map((tool) => [tool.name, tool]));

describe('revisions', () => {
    for (const [asked, given, isStructured] of [
        ['2024-11-05', '2024-11-05', false], ['2025-03-26', '2025-03-26', false], ['2025-06-18', '2025-06-18', true],
        ['2025-11-25', '2025-11-25', true], ['1999-01-01', '2025-11-25', true], [STATELESS, '2025-11-25', true],
    ]) {
        test(`initialize with ${asked} gives ${given}`, async (t) => {
            const server = bareServer(sandbox());
            t.after(server.close);
            const { result } = await server.initialize(asked);
            assert.equal(result.protocolVersion, given);
            assert.match(result.instructions, /db_list.*db_schema.*db_query.*profile.*params.*LIMIT.*updateOne/);
            assert.ok(result.instructions.length < 2048);
            assert.equal('outputSchema' in (await toolsOf(server)).db_query, isStructured);
            const { structuredContent, ...rest } = (await server.query({ uri, query: 'SELECT 1 n' })).result;
            assert.deepEqual(rest, { content: [{ type: 'text', text: '[{"n":1}]' }] });
            assert.deepEqual(structuredContent?.rows, isStructured ? [{ n: 1 }] : undefined);
        });
    }

    test('a stateless request needs nothing before it, and leaves nothing behind', async (t) => {
        const server = bareServer(sandbox());
        t.after(server.close);
        const { result } = await server.query({ uri, query: 'SELECT 1 n' }, stateless());
        assert.deepEqual([result.resultType, result._meta[`${META}serverInfo`].name], ['complete', 'agentdb']);
        assert.deepEqual((await server.request('server/discover', stateless())).result.supportedVersions, [STATELESS]);
        assert.equal((await server.request('ping', stateless())).error.code, -32601);
        assert.equal((await server.request('tools/list')).error.code, -32602);
        assert.deepEqual((await server.request('ping')).result, {});

        const version = (value) => ({ _meta: { [`${META}protocolVersion`]: value } });
        assert.equal((await server.request('tools/list', version(STATELESS))).error.code, -32602);
        assert.equal((await server.request('tools/list', version(7))).error.code, -32602);
        const { code, data } = (await server.request('tools/list', version('2099-01-01'))).error;
        assert.deepEqual([code, data], [-32022, { supported: [STATELESS], requested: '2099-01-01' }]);
    });

    test('2025-03-26 has batches', async (t) => {
        const server = await started(t, [], '2025-03-26');
        const call = (id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'db_query', arguments: { uri, query: `SELECT ${id} n` } } });
        const notification = { jsonrpc: '2.0', method: 'notifications/initialized' };
        server.write(`${JSON.stringify([notification])}\n`);
        const replies = await server.exchange(`${JSON.stringify([call(7), notification, 3, JSON.parse(PING), call(8)])}\n`);
        assert.deepEqual(replies.map(({ id, result, error }) => [id, error?.code ?? result.content?.[0].text]),
            [[undefined, -32600], ['p', undefined], [7, '[{"n":7}]'], [8, '[{"n":8}]']]);
        assert.equal((await server.exchange('[]\n')).error.code, -32600);
    });
});

describe('messages', () => {
    test('each wrong one gets its error, under its id if it has one, and the server goes on', async (t) => {
        const server = await started(t);
        const call = (params) => `{"jsonrpc":"2.0","id":9,"method":"tools/call","params":${params}}`;
        for (const [line, code, id, message] of [
            ['Content-Length: 40', -32700, undefined, /not valid JSON at byte 1/],
            ['{"jsonrpc":"2.0","id":12', -32700, undefined, /ends too early/],
            [`${PING}${PING}`, -32700, 'p', /more text/],
            [Buffer.from(call('"\xff"'), 'latin1'), -32700, 9, /UTF-8/],
            [call('"\0"'), -32700, 9, /control character/],
            [call(`${'['.repeat(300)}${']'.repeat(300)}`), -32700, 9, /200 levels/],
            ['{"method":"ping","params":{"id":1,"a":"\\ud83d","b":{"id":2}},"jsonrpc":"2.0","id":"last"}', -32700, 'last', /escape/],
            ['{"method":"ping","params":{"a":"\\ud83d","id":2}}', -32700, undefined, /escape/],
            ['7', -32600, undefined, /object/],
            [`[${PING}]`, -32600, undefined, /object/],
            ['{"id":1,"method":"ping"}', -32600, 1, /jsonrpc/],
            ['{"jsonrpc":"2.0","id":1,"method":7}', -32600, 1, /method/],
            ...['null', '1.5', '{}'].map((bad) => [PING.replace('"p"', bad), -32600, undefined, /id must be/]),
            [PING.replace('ping', 'resources/list'), -32601, 'p', /resources\/list/],
            [PING.replace('ping', 'initialize'), -32602, 'p', /protocolVersion/],
            [call('[]'), -32602, 9, /params/],
            [call('{}'), -32602, 9, /name/],
            [call('{"name":"db_query","arguments":"SELECT 1"}'), -32602, 9, /arguments/],
            [call('{"name":"db_qery"}'), -32602, 9, /db_qery.*db_query/],
        ]) {
            const reply = await server.exchange(Buffer.concat([Buffer.from(line), Buffer.from('\n')]));
            assert.deepEqual([reply.error?.code, reply.id], [code, id], String(line));
            assert.match(reply.error.message, message);
        }
        assert.ok((await server.query({ uri, query: 'SELECT 1' })).result.structuredContent.ok);
    });

    test('notifications, responses and blank lines get no answer', async (t) => {
        const server = await started(t);
        server.send({ method: 'notifications/initialized' });
        server.send({ method: 'notifications/cancelled' });
        server.send({ method: 'tools/call', params: { name: 'db_list' } });
        server.cancel({ id: 99 });
        server.send({ id: 'unknown', result: {} });
        server.send({ id: null, error: { code: -32700, message: 'what?' } });
        assert.equal((await server.exchange(`\n \r\n${PING}\n`)).id, 'p');
    });

    test('ids come back as they were sent, whatever the line ends', async () => {
        const ids = ['0', '-1', '123456789012345678901234567890', '""', '"é\\n\\"0"'];
        const input = `\uFEFF${ids.map((id) => PING.replace('"p"', id)).join('\r\n')}`;
        const { stdout } = await run(['mcp'], { input });
        assert.equal(stdout, ids.map((id) => `{"jsonrpc":"2.0","id":${id},"result":{}}\n`).join(''));
    });

    test('32 MiB is the limit', async (t) => {
        const server = await started(t);
        const padded = (size, [head, tail]) => `${head}${'x'.repeat(size - head.length - tail.length)}${tail}\n`;
        const idFirst = ['{"jsonrpc":"2.0","id":5,"method":"ping","params":{"a":"', '"}}'];
        const idLast = ['{"method":"ping","params":{"a":"', '"},"jsonrpc":"2.0","id":5}'];
        assert.deepEqual((await server.exchange(padded(32 * MIB, idFirst))).result, {});
        for (const line of [padded(32 * MIB + 1, idFirst), padded(40 * MIB, idLast)]) {
            const { id, error } = await server.exchange(line);
            assert.deepEqual([id, error.code], [5, -32600]);
            assert.match(error.message, /32 MiB/);
        }
        assert.equal((await server.exchange(`${PING}\n`)).id, 'p');
    });

    test('long answers to overlapping calls arrive whole', async (t) => {
        const server = await started(t);
        const cell = 'é"😀\\\n漢\u0001';
        const answers = await Promise.all([1, 2, 3, 4].map((n) => server.query(
            { uri, query: series(5000, '? || i AS s'), params: [cell.repeat(n)], maxRows: 5000, maxBytes: MIB })));
        answers.forEach(({ result }, index) => {
            const rows = Array.from({ length: 5000 }, (_, i) => ({ s: cell.repeat(index + 1) + (i + 1) }));
            assert.deepEqual(result.structuredContent.rows, rows);
            assert.equal(result.content[0].text, JSON.stringify(rows));
        });
    });

    test('a burst of more calls than there are threads is answered in full', async (t) => {
        const server = await started(t);
        const replies = await Promise.all(Array.from({ length: 400 }, (_, n) => server.query({ uri, query: `SELECT ${n} n` })));
        replies.forEach(({ result }, n) => assert.deepEqual(result.structuredContent.rows, [{ n }]));
    });

    test('a call can be cancelled while it waits for its turn', async (t) => {
        const server = await started(t);
        const calls = Array.from({ length: 24 }, () => server.query({ uri, query: ENDLESS, timeout: 600_000 }));
        await server.request('ping');
        calls.reverse().forEach(server.cancel);
        assert.ok((await server.query({ uri, query: 'SELECT 1' })).result.structuredContent.ok);
        await server.close();
        assert.equal(server.messages.length, 3);
    });
});

describe('the end', () => {
    for (const [how, end, outcome] of [['input ends', 'end', 0], ['process is told to stop', 'kill', 'SIGTERM']]) {
        test(`when the ${how}, what runs is stopped and says so`, async () => {
            const server = bareServer(sandbox());
            const call = server.query({ uri, query: ENDLESS, timeout: 86_400_000 }, stateless());
            await server.request('ping');
            server[end]();
            const { signal, status, stderr } = await server.done;
            assert.deepEqual([signal ?? status, stderr], [outcome, '']);
            assert.deepEqual((await call).result.structuredContent.error, { kind: 'timeout', message: 'cancelled' });
        });
    }

    test('so it is when nobody reads the output', async () => {
        const server = bareServer(sandbox());
        server.child.stdout.destroy();
        server.query({ uri, query: ENDLESS, timeout: 86_400_000 }, stateless());
        server.request('ping');
        const { status, stderr } = await server.done;
        assert.deepEqual([status, stderr], [0, '']);
    });
});

describe('the list and the flags', () => {
    test('the list is under 10 kB, in forms that every client takes', async (t) => {
        const server = await started(t);
        const reply = await server.request('tools/list', stateless());
        assert.ok(Buffer.byteLength(JSON.stringify(reply)) < 10_000);
        assert.deepEqual(reply.result.tools.map(({ name }) => name), ['db_list', 'db_schema', 'db_query', 'db_explain', 'db_health', 'db_undo']);
        for (const { name, inputSchema, annotations } of reply.result.tools) {
            assert.equal(annotations.readOnlyHint, name !== 'db_query' && name !== 'db_undo');
            for (const property of Object.values(inputSchema.properties)) {
                assert.match(property.type, /^(string|integer|boolean|array)$/);
                assert.equal('items' in property, property.type === 'array');
                assert.ok(property.description);
            }
        }
        const { required, properties } = (await toolsOf(server)).db_query.inputSchema;
        assert.deepEqual([required, properties.maxRows.maximum], [['query'], 1_000_000]);
        assert.ok(properties.action.enum.includes('updateOne'));
    });

    test('--compact gives text alone, cut at 32 kB with a notice first', async (t) => {
        const server = await started(t, ['--compact']);
        assert.ok(!('outputSchema' in (await toolsOf(server)).db_query));
        const args = { uri, query: series(1000, "printf('%099d', i) AS s"), format: 'csv' };
        const { result } = await server.query(args);
        assert.deepEqual(Object.keys(result), ['content']);
        const [notices, rows] = result.content[0].text.split('\n\n');
        assert.match(notices, /^truncated \(maxBytes\).*\nhint: Only the first 327 rows/);
        assert.equal(rows.length, 2 + 327 * 100);
        assert.equal((await server.query({ ...args, maxBytes: MIB })).result.content[0].text.length, 2 + 1000 * 100);
        assert.equal((await server.query({ uri, query: 'SELECT 1 WHERE 0', format: 'jsonl' })).result.content[0].text, 'no rows');
    });

    test('--max-rows and --max-bytes are ceilings', async (t) => {
        const server = await started(t, ['--max-rows', '3', '--max-bytes', '100']);
        const ask = async (cell) => (await server.query({ uri, query: series(9, cell), maxRows: 9, maxBytes: MIB })).result.structuredContent;
        const [few, wide] = [await ask('i'), await ask("printf('%060d', i) AS s")];
        assert.deepEqual([few.rowCount, few.limitReason, wide.rowCount, wide.limitReason], [3, 'maxRows', 1, 'maxBytes']);
    });

    test('--writes deny makes db_query a read-only tool, and --no-uri takes uri away', async (t) => {
        const denying = await started(t, ['--writes', 'deny']);
        assert.equal((await toolsOf(denying)).db_query.annotations.readOnlyHint, true);
        const write = { uri, query: 'CREATE TABLE t (n)', readOnly: false, allowDestructive: true };
        assert.equal((await denying.query(write)).result.structuredContent.error.kind, 'policy');

        const closed = await started(t, ['--no-uri']);
        assert.ok(!('uri' in (await toolsOf(closed)).db_query.inputSchema.properties));
        assert.equal((await closed.query({ uri, query: 'SELECT 1' })).result.structuredContent.error.kind, 'policy');
    });

    test('a wrong flag ends it, with nothing on standard output', async () => {
        for (const flags of [['--writes', 'yes'], ['--max-rows', '0'], ['--wait', 'soon']]) {
            const { status, stdout, stderr } = await run(['mcp', ...flags]);
            assert.deepEqual([status, stdout], [2, '']);
            assert.ok(stderr.includes(flags[0]), stderr);
        }
    });
});
