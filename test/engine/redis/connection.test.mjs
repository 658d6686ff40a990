// Reaching a Redis server: login, sockets, TLS, and what happens when it fails or takes too long.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { describe, test } from 'node:test';
import tls from 'node:tls';
import fs from 'node:fs';
import { call, run, start } from '../../support/agentdb.mjs';
import { certificates } from '../../support/certificates.mjs';
import { clientOf, eachEngine, execOn } from '../../support/database.mjs';
import { faultyProxy, silentListener } from '../../support/faults.mjs';
import { needsServer, startServer, uriOf } from '../../support/servers.mjs';
import { freePort, launch, output, scratchFolder, waitUntil } from '../../support/system.mjs';

const OPEN = { readOnly: false, allowDestructive: true };
const PONG = [{ value: 'PONG' }];
const ask = (uri, query, more, options) => call('db_query', { uri, query, ...OPEN, ...more }, options);

function assertFails(answer, kind, pattern) {
    assert.equal(answer.error?.kind, kind, JSON.stringify(answer));
    assert.match(`${answer.error.message}\n${answer.hint}`, pattern);
}

async function listen(t, server) {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    return server.address().port;
}

eachEngine(['redis'], 'login', (db) => {
    test('takes a password alone, a user, a database number, localhost and a socket', async () => {
        await db.exec('ACL SETUSER app on >p@ss +@all ~*\nSELECT 3\nSET where three');
        for (const uri of [
            `redis://:${db.password}@localhost:${db.port}/3`,
            `redis://app:p@ss@127.0.0.1:${db.port}/3`,
            `redis://app:p%40ss@${encodeURIComponent(db.socket)}/3`,
        ]) assert.deepEqual((await ask(uri, 'GET where')).rows, [{ value: 'three' }], uri);
    });

    test('needs one round trip, and the command another', async () => {
        const proxy = await faultyProxy(db);
        assert.equal((await ask(uriOf({ ...db, port: proxy.port, database: '2' }), 'SET a 1')).ok, true);
        assert.equal(proxy.roundTrips, 2);
        await proxy.close();
    });

    test('a missing password is a connection error', async () => {
        const answer = await ask(`redis://127.0.0.1:${db.port}`, 'GET a');
        assertFails(answer, 'connection', /needs a password/);
        assert.equal(answer.error.code, 'NOAUTH');
    });

    test('nothing runs after a failed AUTH or SELECT, though the default user could', async (t) => {
        await db.exec('ACL SETUSER default nopass');
        t.after(() => db.exec(`ACL SETUSER default >${db.password}`));
        const denied = await ask(uriOf({ ...db, user: 'nobody', password: 'wrong-secret' }), 'SET ran 1');
        assertFails(denied, 'connection', new RegExp(`127.0.0.1:${db.port} as user "nobody".*WRONGPASS`));
        assert.doesNotMatch(JSON.stringify(denied), /wrong-secret/);
        assertFails(await ask(`redis://nobody@127.0.0.1:${db.port}`, 'SET ran 1'), 'connection', /WRONGPASS|password/);
        assertFails(await ask(uriOf({ ...db, database: '99' }), 'SET ran 1'), 'connection', /out of range/);
        assert.equal(await db.exec('EXISTS ran'), '0');
    });

    test("the manual's ACL user reads, and the server refuses its writes", async () => {
        const manual = fs.readFileSync(new URL('../../../tools/docs/redis.md', import.meta.url), 'utf8');
        await db.exec(`${manual.match(/^ACL SETUSER .*/m)[0]}\nHSET h a 1`);
        const uri = uriOf({ ...db, user: 'agent', password: 'PASSWORD' });
        for (const query of ['HGETALL h', 'SCAN 0', 'INFO', 'PING']) assert.equal((await ask(uri, query)).ok, true, query);
        for (const query of ['DEL h', 'FLUSHALL', 'EVAL "return 1" 0']) assert.equal((await ask(uri, query)).error.code, 'NOPERM');
        assert.match((await ask(uri, 'GET h')).hint, /holds a hash/);
    });
});

describe('TLS (redis)', needsServer('redis'), () => {
    test('verifies the chain and the name, and never falls back', async () => {
        const { ca, good, wrongName, untrusted } = await certificates();
        const [trusted, misnamed, unknown, plain] =
            await Promise.all([good, wrongName, untrusted, undefined].map((each) => startServer('redis', { tls: each })));
        const verifying = (server, host = server.host) => `${uriOf({ ...server, host, tls: true })}?sslrootcert=${ca}`;

        for (const host of ['127.0.0.1', 'localhost']) {
            assert.deepEqual((await ask(verifying(trusted, host), 'PING')).rows, PONG);
            assertFails(await ask(verifying(misnamed, host), 'PING'), 'connection', /mismatch[^]*another host/);
        }
        assertFails(await ask(verifying(unknown), 'PING'), 'connection', /sslrootcert=FILE/);
        assert.deepEqual((await ask(`${unknown.uri}?sslmode=no-verify`, 'PING')).rows, PONG);
        assertFails(await ask(uriOf({ ...trusted, tls: false }), 'PING'), 'connection', /rediss:\/\//);
        assertFails(await ask(`redis://127.0.0.1:${trusted.port}`, 'SET a 1'), 'connection', /^could not connect[^]*rediss:\/\//);
        assert.match((await ask(verifying(plain), 'PING', { timeout: 1000 })).hint, /does not offer TLS/);

        const text = 'abcdefghij'.repeat(50_000);
        const echo = await run(['query', '-c', verifying(trusted), '--all', '-'], { input: `ECHO ${text}` });
        assert.deepEqual(JSON.parse(echo.stdout), [{ value: text }]);
    });

    test('presents a client certificate', async () => {
        const { ca, good } = await certificates();
        const server = await startServer('redis', { tls: good, args: ['--tls-auth-clients', 'yes'] });
        const uri = `${server.uri}?sslrootcert=${ca}`;
        assertFails(await ask(uri, 'PING'), 'connection', /sslcert=FILE/);
        assert.deepEqual((await ask(`${uri}&sslcert=${good.cert}&sslkey=${good.key}`, 'PING')).rows, PONG);
    });

    test('names the host to the server, but never an address', async (t) => {
        const { ca, good } = await certificates();
        const port = await listen(t, tls.createServer({ cert: fs.readFileSync(good.cert), key: fs.readFileSync(good.key) },
            (socket) => socket.on('error', () => {}).once('data', () => socket.end(`+${socket.servername}\r\n`))));
        for (const [host, value] of [['localhost', 'localhost'], ['127.0.0.1', 'false']]) {
            assert.deepEqual((await ask(`rediss://${host}:${port}?sslrootcert=${ca}`, 'PING')).rows, [{ value }]);
        }
    });
});

eachEngine(['redis'], 'faults', (db) => {
    const blocked = async (count) => (await db.exec('INFO clients')).includes(`blocked_clients:${count}`);
    const through = (proxy) => uriOf({ ...db, port: proxy.port });

    test('a closed port, a silent one and another protocol each say so', async (t) => {
        assertFails(await ask(`redis://localhost:${await freePort()}`, 'PING'), 'connection', /refused/);
        const silent = await silentListener();
        for (const [login, query] of [['', 'GET a'], ['', 'SET a 1'], [':secret@', 'GET a']]) {
            const answer = await ask(`redis://${login}127.0.0.1:${silent.port}`, query, { timeout: 200 });
            assertFails(answer, 'timeout', new RegExp(`^could not connect to .*:${silent.port}: timed out`));
        }
        await silent.close();
        for (const reply of ['HTTP/1.1 400 Bad Request\r\n\r\n', '$x\r\n', '*2\r\n*9223372036854775807\r\n']) {
            const port = await listen(t, net.createServer((socket) => socket.on('error', () => {}).resume().end(reply)));
            assertFails(await ask(`redis://127.0.0.1:${port}`, 'PING'), 'connection', /not in the Redis protocol/);
        }
    });

    test('a name look-up that hangs ends at the deadline', async () => {
        const folder = scratchFolder({ 'hang.c': '#include <unistd.h>\nint getaddrinfo(void) { for (;;) pause(); }' });
        await output('cc', ['-shared', '-fPIC', 'hang.c', '-o', 'hang.so'], { cwd: folder });
        const env = { LD_PRELOAD: path.join(folder, 'hang.so') };
        assertFails(await ask('redis://cache.invalid', 'PING', { timeout: 200 }, { env }), 'timeout', /cache\.invalid/);
    });

    test('a timeout and Ctrl-C each end a blocking command on the server', async () => {
        assertFails(await ask(db.uri, 'XREAD BLOCK 0 STREAMS nothing $', { timeout: 300 }), 'timeout', /^timed out after 300 ms\n/);
        await waitUntil(() => blocked(0), 'the read to end');

        const popping = start(['query', '-c', db.uri, '--write', '--allow-destructive', 'BLPOP jobs 0']);
        await waitUntil(() => blocked(1), 'the pop to block');
        popping.kill('SIGINT');
        assert.match((await popping.done).stderr, /cancelled/);
        await waitUntil(() => blocked(0), 'the pop to end');
        assert.equal(await db.exec('RPUSH jobs a\nLLEN jobs'), '1\n1');
    });

    test('a write without an answer has an unknown outcome, and is not repeated', async () => {
        const proxy = await faultyProxy(db);
        proxy.onRequest(/INCR/, proxy.stall);
        assertFails(await ask(through(proxy), 'INCR once', { timeout: 500 }), 'timeout', /outcome of the write is unknown/);
        assert.equal(await db.exec('GET once'), '1');
        await proxy.close();
    });

    test('a server killed during a write leaves its outcome unknown, and the next call works', async () => {
        const answer = ask(db.uri, 'BLPOP nothing 0');
        await waitUntil(() => blocked(1), 'the pop to block');
        await db.server.kill();
        assertFails(await answer, 'connection', /outcome of the write is unknown/);
        await db.server.restart();
        assert.deepEqual((await ask(db.uri, 'PING')).rows, PONG);
    });

    test('a result that breaks off is a failure, and a write says that it ran', async () => {
        const fill = `EVAL "for i = 1, 300 do redis.call('RPUSH', 'long', string.rep('x', 100000)) end" 0`;
        await db.exec(fill);
        const cutting = await faultyProxy(db);
        cutting.afterReplyBytes(100_000, cutting.cut);
        assertFails(await ask(through(cutting), 'LPOP long 300', { maxCellChars: 10 }), 'connection', /the write ran, but its reply is lost/);
        await cutting.close();

        await db.exec(fill);
        const killing = await faultyProxy(db);
        killing.afterReplyBytes(100_000, db.server.kill);
        const exported = await run(['query', '-c', through(killing), '--all', '--format', 'csv', 'LRANGE long 0 -1']);
        assert.equal(exported.status, 4);
        assert.match(exported.stderr, /lost the connection/);
        await killing.close();
    });
});

describe('scripts that loop (redis)', needsServer('redis'), () => {
    const LOOP = 'EVAL "while true do end" 0';
    const impatientServer = (ms) => startServer('redis', { args: ['--lua-time-limit', ms] });

    test('ours is stopped, even before the server listens again', async (t) => {
        const server = await impatientServer(600);
        t.after(server.stop);
        await execOn(server, String.raw`FUNCTION LOAD "#!lua name=l\nredis.register_function('spin', function() while true do end end)"`);
        for (const query of [LOOP, 'FCALL spin 0']) {
            assertFails(await ask(uriOf({ ...server, database: '1' }), query, { timeout: 300 }), 'timeout', /stopped before it wrote/);
            await waitUntil(async () => await execOn(server, 'PING') === 'PONG', 'the server to be free', 3000);
        }
    });

    test('one that has written cannot be stopped, and the error says so', async (t) => {
        const server = await impatientServer(50);
        t.after(server.stop);
        const answer = await ask(server.uri, `EVAL "redis.call('SET', 'a', 1) while true do end" 0`, { timeout: 300 });
        assertFails(answer, 'timeout', /outcome of the write is unknown.*could not be stopped/);
    });

    test("another client's is left alone, though ours waited behind it", async (t) => {
        const server = await impatientServer(1500);
        t.after(server.stop);
        const { command, args, env } = clientOf(server);
        const other = launch(command, args, { env });
        other.write('PING\n');
        await other.waitFor(/PONG/);
        const proxy = await faultyProxy(server);
        t.after(proxy.close);
        proxy.onRequest(/EVAL/, async () => {
            other.write(`${LOOP}\n`);
            await new Promise((resolve) => setTimeout(resolve, 200));
        });
        assertFails(await ask(uriOf({ ...server, port: proxy.port }), 'EVAL "return 1" 0', { timeout: 500 }), 'timeout', /timed out/);
        assert.match(await execOn(server, 'PING'), /^BUSY/);
        other.kill();
    });
});
