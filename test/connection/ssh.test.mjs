// The ssh setting, through a real sshd.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { certificates } from '../support/certificates.mjs';
import { confirm } from '../support/connections.mjs';
import { freshDatabase } from '../support/database.mjs';
import { bareServer } from '../support/mcp.mjs';
import { needsServer, startServer, uriOf } from '../support/servers.mjs';
import { startSshd } from '../support/sshd.mjs';
import { starve } from '../support/starve.mjs';
import { needs, waitUntil } from '../support/system.mjs';

const ONE = { query: 'SELECT 1' };
const STATEMENTS = { postgres: ONE, mariadb: ONE, mysql: ONE, mongodb: { query: '{}', action: 'listCollections' }, redis: { query: 'PING' } };

describe('ssh', needs('ssh', 'sshd'), () => {
    let sshd;
    before(async () => { sshd = await startSshd(['PermitOpen 127.0.0.1:* 127.0.0.2:*']); });
    after(() => sshd.stop());

    async function through(uri, address = sshd.address) {
        const box = sandbox({ files: { '.env': `DATABASE_URL=${uri}\n` }, env: sshd.env });
        await confirm(box, ['set', (await box.call('db_list')).profiles[0].name, `ssh=${address}`]);
        return box;
    }

    async function assertTunnelled(box, statement) {
        const logins = sshd.logins(), answer = await box.call('db_query', statement);
        assert.ok(answer.ok, JSON.stringify(answer));
        await waitUntil(() => sshd.logins() === logins + 1, 'one login');
        assert.deepEqual(sshd.clients(), []);
    }

    for (const [engine, statement] of Object.entries(STATEMENTS)) {
        test(`reaches ${engine}, and verifies TLS against the database's own name`, needsServer(engine), async (t) => {
            await assertTunnelled(await through((await freshDatabase(engine)).uri), statement);
            if (engine === 'mysql') return; // the same driver as MariaDB's, and slow to start
            const { good, wrongName, ca } = await certificates();
            const server = await startServer(engine, { host: '127.0.0.2', tls: good });
            t.after(() => server.stop());
            const box = await through(`${server.uri}${engine === 'mongodb' ? '&' : '?'}sslrootcert=${ca}`);
            await assertTunnelled(box, statement);

            for (const part of ['cert', 'key']) fs.writeFileSync(server.tls[part], fs.readFileSync(wrongName[part]));
            await server.restart();
            assert.match((await box.call('db_query', statement)).hint, /for another host/);
        });
    }

    test("takes an alias from the user's configuration, and a socket on the far side", needsServer('postgres'), async (t) => {
        const open = await startSshd();
        t.after(open.stop);
        const db = await freshDatabase('postgres');
        const box = await through(`${db.uri}?host=${db.socket}`, 'bastion');
        assert.deepEqual((await box.call('db_query', { query: 'SELECT inet_server_addr() AS a' }, { env: open.env })).rows, [{ a: null }]);
        assert.equal(open.logins(), 1);
    });

    test('a tunnel is private, is kept warm, carries a cancel, and ends after SIGKILL', needsServer('postgres'), async (t) => {
        const db = await freshDatabase('postgres');
        const server = bareServer(await through(db.uri)), logins = sshd.logins();
        t.after(() => server.kill('SIGKILL'));
        const endless = { query: 'SELECT count(*) FROM (SELECT generate_series(1, 1e12)) AS g' };
        const busy = async () => await db.exec("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'agentdb' AND state = 'active' AND datname = current_database()") === '1';
        await server.initialize();
        for (let i = 0; i < 2; i++) assert.ok((await server.query(ONE)).result.structuredContent.ok);
        const running = server.query(endless);
        await waitUntil(busy, () => JSON.stringify(server.messages.at(-1)), 10_000);
        assert.equal(sshd.logins(), logins + 1);
        server.cancel(running);
        await waitUntil(async () => !await busy(), 'the statement to stop');

        await server.query(ONE);
        const [words] = sshd.clients(), folder = path.dirname(words[words.indexOf('-L') + 1].split(':')[0]);
        assert.equal(fs.statSync(folder).mode & 0o777, 0o700);
        assert.ok(!words.join(' ').includes(db.password));
        server.kill('SIGKILL');
        await waitUntil(() => !sshd.clients().length && !fs.existsSync(folder), 'the tunnel to end');
    });

    test('without memory, a call fails cleanly and leaves no ssh behind', needsServer('redis'), async () => {
        const box = await through((await freshDatabase('redis')).uri);
        await starve(box, ['call', 'db_query', JSON.stringify(STATEMENTS.redis)]);
        assert.deepEqual(sshd.clients(), []);
    });

    test('each failure says what it is, without a prompt even on a terminal', async (t) => {
        t.after(() => sshd.configure());
        const uri = 'postgres://app:pw@127.0.0.1:1/app', box = await through(uri);
        async function assertFails(pattern, where = box, options) {
            const { status, stdout } = await where.terminal(['query', '--timeout', '20000', 'SELECT 1'], options).done;
            assert.equal(status, 4, stdout);
            assert.match(stdout, pattern);
        }
        await assertFails(/through ssh to .*Connection refused[^]*as the ssh server sees them/);
        await assertFails(/does not allow forwarding/, await through(uri.replace('127.0.0.1', '127.0.0.3')));
        await assertFails(/ssh: connect to host 127.0.0.1 port 1: Connection refused/, await through(uri, '127.0.0.1:1'));
        assert.match((await box.call('db_query', ONE, { env: { PATH: '/nowhere' } })).error.message, /ssh could not be started/);
        for (const [client, pattern] of [[{ known: null }, /host key .* is not known/], [{ known: 'other' }, /host key .* has changed/], [{ key: 'other' }, /Permission denied[^]*ssh-add/]]) {
            sshd.configure(client);
            await assertFails(pattern);
        }
    });

    test('a silent ssh server costs no more than the timeout', async (t) => {
        const silent = net.createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
        t.after(() => silent.close());
        await new Promise((resolve) => silent.on('listening', resolve));
        const box = await through('postgres://app:pw@127.0.0.1:1/app', `127.0.0.1:${silent.address().port}`);
        assert.equal((await box.call('db_query', { ...ONE, timeout: 300 })).error.kind, 'timeout');
        assert.deepEqual(sshd.clients(), []);
    });

    test('only the person sets it, and never to an option', needsServer('postgres'), async () => {
        const db = await freshDatabase('postgres'), logins = sshd.logins();
        const box = sandbox({ files: { '.env': `DATABASE_URL=${db.uri}?ssh=${sshd.address}\n` }, env: sshd.env });
        assert.equal((await box.run(['set', db.database, `ssh=${sshd.address}`])).status, 3);
        for (const text of ['-oProxyCommand=true', 'a@-v', 'a b', 'a;b']) assert.equal((await box.run(['set', db.database, `ssh=${text}`])).status, 2);
        assert.ok((await box.call('db_query', ONE)).ok);
        assert.ok((await (await through(db.uri)).call('db_query', { ...ONE, uri: uriOf(db) })).ok);
        assert.equal(sshd.logins(), logins);
    });
});
