// agentdb mcp --http, and the client's roots.
import assert from 'node:assert/strict';
import http from 'node:http';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { CLIENTS, STATELESS, bareServer, connect, connectFor, serveHttp, stateless } from '../support/mcp.mjs';
import { needsServer } from '../support/servers.mjs';
import { needsRecentNode, scratchFolder, waitUntil } from '../support/system.mjs';

async function project(engine = 'sqlite') {
    const db = await freshDatabase(engine);
    await db.exec('CREATE TABLE t (n int); INSERT INTO t VALUES (1)');
    return { db, box: askingSandbox(db) };
}

for (const kind of CLIENTS) {
    describe(kind.title, needsRecentNode(), () => {
        test('reads over HTTP, small and large, side by side', async (t) => {
            const { box } = await project();
            const session = await connect(box, kind, { http: await serveHttp(t, box) });
            const answers = await Promise.all([1, 2, 3].map((n) => session.query({ query: 'SELECT n + ? AS n FROM t', params: [n] })));
            assert.deepEqual(answers.map(({ rows }) => rows[0].n), [2, 3, 4]);
            const large = await session.query({ query: "SELECT printf('%.*c', 300000, 'é') AS s", maxCellChars: 0, maxBytes: 9e6 });
            assert.equal(large.rows[0].s, 'é'.repeat(3e5));
            await session.close();
        });

        test('a write waits for the person, whom the bearer of the token cannot stand in for', async (t) => {
            const { db, box } = await project();
            const onPrompt = () => ({ action: 'accept', content: { approve: true } }), progress = [];
            const session = await connect(box, kind, { http: await serveHttp(t, box, ['--wait', '1']), onPrompt });
            const write = { query: 'UPDATE t SET n = n + 1 WHERE n > 0', readOnly: false };
            const { error, approval } = await session.query(write, { onprogress: (note) => progress.push(note) });
            assert.deepEqual([error.kind, progress.length, await db.exec('SELECT n FROM t')], ['pending', 1, '1']);
            const [shown] = await box.inner('waiting');
            assert.match(JSON.stringify(shown), /test-agent \(MCP\)/);
            await box.inner('answer', shown.id, shown.digest);
            assert.equal((await session.query({ ...write, approval })).affectedRows, 1);
            await session.close();
        });

        test("a cancel stops the statement, and no other client's", needsServer('postgres'), async (t) => {
            const { db, box } = await project('postgres');
            await db.exec('CREATE VIEW slow AS SELECT 1 AS n FROM pg_sleep(60)');
            const server = await serveHttp(t, box), controllers = [new AbortController(), new AbortController()];
            const running = (count) => waitUntil(async () => Number(await db.exec(
                "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()")) === count, `${count} statements`, 20_000);
            const sessions = await Promise.all(controllers.map(() => connect(box, kind, { http: server })));
            sessions.forEach((session, i) => session.query({ query: 'SELECT * FROM slow' }, { signal: controllers[i].signal }).catch(() => {}));
            await running(2);
            controllers[0].abort();
            await running(1);
            controllers[1].abort();
            await running(0);
            await Promise.all(sessions.map(({ client }) => client.close()));
        });

        test('follows the roots where the working folder is no project, and only there', async (t) => {
            const [first, second] = ['first', 'second'].map((name) => `${scratchFolder({ 'my app/.env': `DATABASE_URL=sqlite:${name}.db` })}/my app`);
            let folders = ['/no/such/folder', scratchFolder(), first];
            const names = async (session) => (await session.call('db_list')).profiles.map(({ name }) => name);
            const session = await connectFor(t, sandbox(), kind, { roots: () => folders });
            assert.deepEqual(await names(session), ['first']);
            assert.deepEqual(await names(await connectFor(t, sandbox({ files: { '.git/HEAD': '' } }), kind, { roots: () => folders })), []);
            assert.deepEqual(await names(await connectFor(t, sandbox(), kind, { roots: () => folders, flags: ['-C', '.'] })), []);
            if (kind.isStateless) return; // it has no way to announce a change
            folders = [second];
            await session.client.sendRootsListChanged();
            assert.deepEqual(await names(session), ['second']);
        });
    });
}

test('a client that never names its roots is served all the same', async () => {
    const server = bareServer(sandbox());
    await server.initialize('2025-11-25', { roots: {} });
    server.send({ method: 'notifications/initialized' });
    assert.deepEqual((await server.query({ uri: 'sqlite::memory:', query: 'SELECT 1 AS n' })).result.structuredContent.rows, [{ n: 1 }]);
    await server.close();
});

test('HTTP needs the token, this machine and the one path', async (t) => {
    const { box } = await project();
    const missing = await box.run(['mcp', '--http', '0']);
    assert.deepEqual([missing.status, /AGENTDB_MCP_TOKEN/.test(missing.stderr)], [2, true]);

    const server = await serveHttp(t, box), PING = { id: 1, method: 'ping' };
    const send = ({ headers, message = PING, body = JSON.stringify({ jsonrpc: '2.0', ...message }), ...options }) => new Promise((resolve, reject) => {
        http.request(server.url, { method: 'POST', ...options, headers: { ...server.headers, 'Content-Length': body.length, ...headers } },
            (response) => resolve(response.resume().statusCode)).on('error', reject).end(body);
    });
    const list = { id: 1, method: 'tools/list', params: stateless() }, modern = { 'MCP-Protocol-Version': STATELESS, 'Mcp-Method': 'tools/list' };
    for (const [status, request] of [
        [200, {}],
        [200, { headers: { Host: 'host.docker.internal:7434', Origin: 'http://localhost:6274' } }],
        [200, { headers: modern, message: list }],
        [200, { headers: { 'Mcp-Session-Id': 'zz.z' }, message: { id: 1, method: 'ping' } }],
        [202, { message: { method: 'notifications/initialized' } }],
        [401, { headers: { Authorization: '' } }],
        [401, { headers: { Authorization: 'Bearer test-toke' } }],
        [401, { headers: { Authorization: 'Bearer test-tokentest-token' } }],
        [403, { headers: { Host: 'localhost.invalid' } }],
        [403, { headers: { Origin: 'http://site.invalid' } }],
        [403, { headers: { Origin: 'null' } }],
        [404, { path: '/test-token/api/answer' }],
        [405, { method: 'GET', body: '' }],
        [405, { method: 'DELETE', body: '' }],
        [400, { body: '' }],
        [400, { body: '{' }],
        [400, { headers: { ...modern, 'Mcp-Method': 'ping' }, message: list }],
        [400, { headers: modern, message: { id: 1, method: 'tools/list' } }],
        [400, { headers: { 'MCP-Protocol-Version': '1999-01-01' }, message: { id: 1, method: 'tools/list' } }],
        [404, { headers: { ...modern, 'Mcp-Method': 'nope' }, message: { ...list, method: 'nope' } }],
    ]) assert.equal(await send(request), status, JSON.stringify(request));
});

test('no input schema has a choice of types, which Gemini refuses', async () => {
    const server = bareServer(sandbox(), ['--compact']);
    await server.initialize();
    for (const { inputSchema } of (await server.request('tools/list')).result.tools) {
        assert.doesNotMatch(JSON.stringify(inputSchema), /"(anyOf|oneOf|allOf|\$ref)"|"type":\[/);
        for (const { type, items } of Object.values(inputSchema.properties)) assert.ok(type !== 'array' || items.type);
    }
    await server.close();
});
