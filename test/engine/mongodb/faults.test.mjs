// MongoDB connections, and what is said and left behind when they fail.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { run, sandbox, start } from '../../support/agentdb.mjs';
import { certificates } from '../../support/certificates.mjs';
import { eachEngine, freshDatabase } from '../../support/database.mjs';
import { faultyProxy, silentListener } from '../../support/faults.mjs';
import { answerOf, driverSession, failureOf, numbered, rowsOf } from '../../support/mongodb.mjs';
import { mongoClient, needsServer, startServer, uriOf } from '../../support/servers.mjs';
import { ROOT, freePort, output, scratchFolder, waitUntil } from '../../support/system.mjs';

const COUNT = { collection: 'items', action: 'count' };
const INSERT = { collection: 'items', action: 'insert', readOnly: false };
const SLOW = { $where: 'sleep(200) || true' };
const at = (db, changes) => ({ uri: uriOf({ ...db, ...changes }) });
const fillItems = (db) => db.mongo.collection('items').insertMany(numbered(3000, () => ({ text: 'x'.repeat(1000) })));

eachEngine(['mongodb'], 'connecting and stopping', (db) => {
    const running = (type = 'op') => db.client.db('admin')
        .aggregate([{ $currentOp: { allUsers: true, idleCursors: true } }, { $match: { type, ns: `${db.database}.items` } }]).toArray();

    test("a user logs in to the URI's database, or to authSource, with @ in the password", async (t) => {
        await db.mongo.command({ createUser: 'reader', pwd: 'p@ss:/%w', roles: ['read'] });
        t.after(() => db.mongo.command({ dropUser: 'reader' }));
        const reader = { uri: at(db, { user: 'reader', password: 'p@ss:/%w' }).uri.replace(/\?.*/, '') };
        assert.deepEqual(await rowsOf(reader, COUNT), [{ count: 3000 }]);
        assert.equal((await failureOf(reader, INSERT, 'database', /not authorized/)).error.code, '13');

        const answer = await failureOf({ uri: db.uri.replace(/\?.*/, '') }, COUNT, 'connection', /"agentdb".*Authentication failed/);
        assert.match(answer.hint, /authSource=admin/);
        assert.ok(!JSON.stringify(answer).includes(db.password));
        for (const rest of ['', ':']) await failureOf({ uri: db.uri.replace(`:${db.password}`, rest) }, COUNT, 'connection', /no password/);
    });

    test('a Unix socket works', async () => {
        const uri = db.uri.replace(`${db.host}:${db.port}`, encodeURIComponent(db.socket));
        assert.deepEqual(await rowsOf({ uri }, COUNT), [{ count: 3000 }]);
    });

    test('a refused connection is not waited for, and a silent server only until the deadline', async () => {
        await failureOf(at(db, { port: await freePort() }), { ...COUNT, timeout: 600_000 }, 'connection', /127\.0\.0\.1.*refused/);
        const overTls = await failureOf({ uri: `${at(db, { port: await freePort() }).uri}&tls=true` }, COUNT, 'connection', /127\.0\.0\.1/);
        assert.match(overTls.hint, /server is running/);
        await failureOf(at(db, { port: (await silentListener()).port }), { ...COUNT, timeout: 300 }, 'timeout', /127\.0\.0\.1.*timed out/);
    });

    test('mongodb+srv finds its hosts, and a look-up that hangs ends by the deadline', async () => {
        const resolver = `${scratchFolder()}/name-server.so`;
        await output('cc', ['-shared', '-fPIC', '-o', resolver, `${ROOT}/test/support/name-server.c`]);
        const box = sandbox({ env: { LD_PRELOAD: resolver, SRV_PORT: String(db.port) } });
        const count = (scheme, host, timeout) => box.call('db_query', {
            uri: `${scheme}://${db.user}:${db.password}@${host}/${db.database}?authSource=admin&tls=false`, query: '{}', timeout, ...COUNT,
        });
        assert.deepEqual((await count('mongodb+srv', 'cluster.db.test')).rows, [{ count: 3000 }]);
        for (const scheme of ['mongodb', 'mongodb+srv']) assert.equal((await count(scheme, 'hang.db.test', 300)).error.kind, 'timeout');
    });

    test('a timeout stops the work on the server', async () => {
        await failureOf(db, { collection: 'items', query: SLOW, readOnly: false, timeout: 1500 }, 'timeout', /timed out/);
        await waitUntil(async () => (await running()).length === 0, 'the find to end', 5000);
    });

    test('Ctrl-C stops a write on the server', async () => {
        const child = start(['query', '-c', db.uri, '--collection', 'items', '--action', 'update', '--write', '--timeout', 600_000,
            '--update', '{"$set":{"seen":1}}', JSON.stringify(SLOW)]);
        await waitUntil(async () => (await running()).length > 0, 'the update to start');
        child.kill('SIGINT');
        assert.match((await child.done).stderr, /stay changed|outcome of the write is unknown/);
        await waitUntil(async () => (await running()).length === 0, 'the update to end', 5000);
    });

    test('a cap leaves no cursor on the server', async () => {
        await answerOf(db, { collection: 'items', action: 'aggregate', query: [{ $set: { text: { $range: [0, 3000] } } }], limit: 1000 });
        assert.deepEqual(await running('idleCursor'), []);
    });

    test('a warm connection that has died costs neither a read nor a write', async (t) => {
        const proxy = await faultyProxy(db);
        const send = driverSession(t, at(db, { port: proxy.port }));
        for (let round = 0; round < 2; round++) assert.deepEqual(await send({ action: 'count' }), [{ count: 3000 }]);
        assert.equal(proxy.connections, 1);
        proxy.cut();
        assert.deepEqual(await send({ action: 'count' }), [{ count: 3000 }]);
        proxy.cut();
        assert.equal((await send({ action: 'insert', collection: 'warm', body: {}, write: true }))[0].insertedCount, 1);
    });

    test('a write whose answer is lost is sent once, and its outcome is unknown', async () => {
        for (const [collection, kind] of [['stalled', 'timeout'], ['cut', 'connection']]) {
            const proxy = await faultyProxy(db);
            proxy.onRequest(/insert/, () => (kind === 'timeout' ? proxy.stall() : proxy.afterReplyBytes(1, proxy.cut)));
            await failureOf(at(db, { port: proxy.port }), { ...INSERT, collection, timeout: 2000 }, kind, /outcome of the write is unknown/);
            assert.equal(await db.mongo.collection(collection).countDocuments(), 1);
            proxy.close();
        }
    });
}, fillItems);

describe('a server that is killed (mongodb)', needsServer('mongodb'), () => {
    test('fails an export and a write, and the next call works', async () => {
        const server = await startServer('mongodb');
        const db = await freshDatabase('mongodb', { server });
        await fillItems(db);
        await db.client.db('admin').command({ fsync: 1 });
        const proxy = await faultyProxy(db);
        const proxied = at(db, { port: proxy.port });

        proxy.onRequest(/getMore/, server.kill);
        const { status, stdout, stderr } = await run(['query', '-c', proxied.uri, '--collection', 'items', '--all', '--format', 'jsonl', '{}']);
        assert.deepEqual([status, stdout.length > 0], [4, true]);
        assert.match(stderr, /lost the connection/);

        await server.restart();
        assert.deepEqual(await rowsOf(proxied, COUNT), [{ count: 3000 }]);
        proxy.onRequest(/insert/, server.kill);
        await failureOf(proxied, INSERT, 'connection', /outcome of the write is unknown/);
        await server.stop();
    });
});

describe('TLS (mongodb)', needsServer('mongodb'), () => {
    const LIST = { action: 'listCollections' };
    const withOptions = (server, options) => ({ uri: `${server.uri}&${options}` });

    test('is verified, and each failure names its remedy', async () => {
        const { ca, unknownCa, good } = await certificates();
        const server = await startServer('mongodb', { tls: good, host: '127.0.0.2' });
        await answerOf(withOptions(server, `tlsCAFile=${ca}`), LIST);
        await answerOf(withOptions(server, 'sslmode=no-verify'), LIST);
        assert.match((await failureOf(server, LIST, 'connection', /certificate/)).hint, /sslrootcert|tlsCAFile/);
        await failureOf(withOptions(server, `tlsCAFile=${unknownCa}`), LIST, 'connection', /certificate/);
        const plain = await failureOf(withOptions(server, 'tls=false'), LIST, 'connection', /127\.0\.0\.2/);
        assert.match(plain.hint, /TLS/, plain.error.message);
        await server.stop();
    });

    test('checks the name, and never falls back to plain text', async () => {
        const { ca, wrongName } = await certificates();
        const server = await startServer('mongodb', { tls: wrongName, host: '127.0.0.2' });
        assert.match((await failureOf(withOptions(server, `tlsCAFile=${ca}`), LIST, 'connection', /mismatch/i)).hint, /name/);
        await server.stop();
        const plain = await freshDatabase('mongodb');
        assert.match((await failureOf(withOptions(plain, 'tls=true'), LIST, 'connection', /127\.0\.0\.1/)).hint, /disable|tls=false/);
    });
});

describe('a replica set (mongodb)', needsServer('mongodb'), () => {
    let members, db, set;

    before(async () => {
        const first = await startServer('mongodb', { replicaSet: true });
        const second = await startServer('mongodb', { args: ['--replSet', 'test', '--keyFile', `${first.folder}/members.key`] });
        members = [first, second];
        db = await freshDatabase('mongodb', { server: first });
        await db.mongo.collection('items').insertMany(numbered(5));
        const admin = db.client.db('admin');
        const { config } = await admin.command({ replSetGetConfig: 1 });
        config.members.push({ _id: 1, host: `${second.host}:${second.port}` });
        await admin.command({ replSetReconfig: { ...config, version: config.version + 1, settings: { ...config.settings, heartbeatIntervalMillis: 200 } } });
        await waitUntil(async () => (await admin.command({ replSetGetStatus: 1 })).votingMembersCount === 2, 'the second member', 90_000);
        const hosts = members.map(({ host, port }) => `${host}:${port}`).join();
        set = { uri: `${db.uri.replace(`${first.host}:${first.port}`, hosts)}&replicaSet=test&w=majority` };
    });

    test('maxAffectedRows rolls a write back', async () => {
        const update = { collection: 'items', action: 'update', query: { _id: { $lt: 3 } }, update: { $set: { n: 1 } }, readOnly: false };
        await failureOf(set, { ...update, maxAffectedRows: 2 }, 'policy', /rolled back: the write changed 3/);
        assert.equal(await db.mongo.collection('items').countDocuments({ n: 1 }), 0);
        assert.equal((await answerOf(set, { ...update, maxAffectedRows: 3 })).affectedRows, 3);
        assert.equal(await db.mongo.collection('items').countDocuments({ n: 1 }), 3);
    });

    test('a commit without an answer has an unknown outcome', async () => {
        const proxy = await faultyProxy(db);
        proxy.onRequest(/commitTransaction/, () => proxy.afterReplyBytes(1, proxy.cut));
        await failureOf(at(db, { port: proxy.port }), { collection: 'items', action: 'delete', query: { _id: 4 }, readOnly: false, maxAffectedRows: 1 },
            'connection', /outcome of the write is unknown/);
        assert.equal(await db.mongo.collection('items').countDocuments(), 4);
    });

    test('calls follow a change of primary', async (t) => {
        const client = await mongoClient(members[1]);
        t.after(() => client.close());
        const [reader, writer] = [driverSession(t, set), driverSession(t, set)];
        const insert = async () => assert.equal((await writer({ action: 'insert', body: {}, write: true }))[0].insertedCount, 1);
        await insert();
        assert.deepEqual(await reader({ action: 'count' }), [{ count: 5 }]);
        await db.client.db('admin').command({ replSetStepDown: 60 });
        await insert();
        assert.equal((await client.db('admin').command({ hello: 1 })).isWritablePrimary, true);
        assert.deepEqual(await reader({ action: 'count' }), [{ count: 6 }]);
        assert.deepEqual(await rowsOf(set, COUNT), [{ count: 6 }]);
        await failureOf(db, INSERT, 'connection', /^not primary/);
    });
});
