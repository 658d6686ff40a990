// Redis Cluster: redirects are followed, but never to where the password or a write should not go.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { before, describe, test } from 'node:test';
import tls from 'node:tls';
import { call } from '../../support/agentdb.mjs';
import { certificates } from '../../support/certificates.mjs';
import { execOn } from '../../support/database.mjs';
import { needsServer, startServer } from '../../support/servers.mjs';
import { freePort, waitUntil } from '../../support/system.mjs';

const ask = (uri, query) => call('db_query', { uri, query, readOnly: false, allowDestructive: true });

describe('a cluster of three nodes', needsServer('redis'), () => {
    const SLOTS = ['0 5460', '5461 10922', '10923 16383'];
    const KEYS = ['b', 'c', 'a']; // one for each node
    let nodes;

    before(async () => {
        nodes = await Promise.all(SLOTS.map(async (slots, i) => {
            const bus = await freePort();
            const node = await startServer('redis', { args: ['--cluster-enabled', 'yes', '--cluster-port', bus] });
            await execOn(node, `CLUSTER ADDSLOTSRANGE ${slots}\nCLUSTER SET-CONFIG-EPOCH ${i + 1}`);
            return Object.assign(node, { bus, id: await execOn(node, 'CLUSTER MYID') });
        }));
        for (const node of nodes) await execOn(node, nodes.map(({ host, port, bus }) => `CLUSTER MEET ${host} ${port} ${bus}`).join('\n'));
        for (const node of nodes) await waitUntil(async () => (await execOn(node, 'CLUSTER INFO')).includes('cluster_state:ok'), 'the cluster');
    });

    test('MOVED is followed, and a write runs once', async () => {
        for (const [i, key] of KEYS.entries()) {
            assert.deepEqual((await ask(nodes[0].uri, `INCR ${key}`)).rows, [{ value: 1 }]);
            assert.deepEqual((await ask(nodes[0].uri, `EVAL "return redis.call('INCR', KEYS[1])" 1 ${key}`)).rows, [{ value: 2 }]);
            const read = await ask(nodes[0].uri, `GET ${key}`);
            assert.deepEqual([read.rows, read.notices], [[{ value: '2' }], undefined]);
            assert.equal(await execOn(nodes[i], `GET ${key}`), '2');
        }
        assert.match((await ask(nodes[0].uri, 'HGETALL a')).hint, /"a" holds a string/);
        assert.match((await ask(nodes[0].uri, 'MGET a b')).hint, /share a slot/);
    });

    test('a command without a key says that it covers one node', async () => {
        for (const query of ['SCAN 0', 'KEYS *', 'DBSIZE']) {
            assert.match((await ask(nodes[1].uri, query)).notices.join(), new RegExp(`only one node.*:${nodes[1].port}`));
        }
        const alone = await startServer('redis');
        assert.equal((await ask(alone.uri, 'DBSIZE')).notices, undefined);
    });

    test('ASK is followed while a slot is moving', async () => {
        const [entry, from, to] = nodes;
        const slot = await execOn(from, 'CLUSTER KEYSLOT c');
        await execOn(from, 'SET {c}moved yes');
        await execOn(to, `CLUSTER SETSLOT ${slot} IMPORTING ${from.id}`);
        await execOn(from, `CLUSTER SETSLOT ${slot} MIGRATING ${to.id}\nMIGRATE ${to.host} ${to.port} {c}moved 0 5000 AUTH ${to.password}`);
        assert.match(await execOn(from, 'GET {c}moved'), /^ASK/);
        assert.deepEqual((await ask(entry.uri, 'GET {c}moved')).rows, [{ value: 'yes' }]);
    });

    test("a script's own MOVED is only an error", async () => {
        const script = `redis.call('INCR', KEYS[1]) return {err = 'MOVED 1 127.0.0.1:${nodes[0].port}'}`;
        assert.equal((await ask(nodes[0].uri, `EVAL "${script}" 1 {b}runs`)).error.code, 'MOVED');
        assert.equal(await execOn(nodes[0], 'GET {b}runs'), '1');
    });

    test('a node that is down is named', async () => {
        await nodes[2].kill();
        const { error } = await ask(nodes[0].uri, 'GET a');
        assert.equal(error.kind, 'connection');
        assert.match(error.message, new RegExp(`:${nodes[2].port}`));
    });
});

describe('where a redirect may lead', needsServer('redis'), () => {
    /** Accepts any login, and redirects everything else: to `address`, or else to itself. */
    async function redirector(t, { address, host = '127.0.0.1', certificate }) {
        const serve = (socket) => socket.on('error', () => {}).on('data', (request) => {
            socket.write(request.includes('AUTH') ? '+OK\r\n' : `-MOVED 1 ${address ?? `:${socket.localPort}`}\r\n`);
        });
        const server = certificate
            ? tls.createServer({ cert: fs.readFileSync(certificate.cert), key: fs.readFileSync(certificate.key) }, serve)
            : net.createServer(serve);
        await once(server.listen(0, host), 'listening');
        t.after(() => server.close());
        return `${host}:${server.address().port}`;
    }
    const addressOf = ({ host, port }) => `${host}:${port}`;

    test('not off loopback with the password in clear, nor from elsewhere onto loopback', async (t) => {
        const [remote, local] = await Promise.all([startServer('redis', { host: '127.0.0.2' }), startServer('redis')]);
        const via = async (host, to) => ask(`redis://:${to.password}@${await redirector(t, { host, address: addressOf(to) })}`, 'GET a');
        assert.match((await via('127.0.0.1', remote)).error.message, /password off loopback in clear/);
        assert.match((await via('127.0.0.2', local)).error.message, /from another machine to this one/);
        for (const server of [remote, local]) assert.match(await execOn(server, 'INFO stats'), /total_connections_received:1\b/);
        assert.equal((await via('127.0.0.2', remote)).ok, true);
    });

    test('only to a node whose certificate verifies', async (t) => {
        const { ca, good, wrongName } = await certificates();
        const via = async (certificate) => {
            const node = await startServer('redis', { tls: certificate, host: '127.0.0.2' });
            const entry = await redirector(t, { address: addressOf(node), certificate: good });
            return ask(`rediss://:${node.password}@${entry}?sslrootcert=${ca}`, 'GET a');
        };
        assert.deepEqual((await via(good)).rows, [{ value: null }]);
        assert.match((await via(wrongName)).error.message, /could not verify/);
    });

    test('not to a socket, and not in circles', async (t) => {
        const socket = `${(await startServer('redis')).socket}:1`;
        assert.equal((await ask(`redis://${await redirector(t, { address: socket })}`, 'GET a')).error.code, 'MOVED');
        assert.match((await ask(`redis://${await redirector(t, {})}`, 'GET a')).error.message, /in 5 redirects/);
    });
});
