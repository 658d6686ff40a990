// Reaching PostgreSQL, and what happens when it cannot be reached, stalls or dies.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { call, run, sandbox, start } from '../../support/agentdb.mjs';
import { certificates } from '../../support/certificates.mjs';
import { eachEngine, execOn, freshDatabase } from '../../support/database.mjs';
import { faultyProxy, silentListener } from '../../support/faults.mjs';
import { untilBusy, untilIdle, warmSession } from '../../support/postgres.mjs';
import { needsServer, startServer, uriOf } from '../../support/servers.mjs';
import { freePort, output, scratchFolder, waitUntil, writeFiles } from '../../support/system.mjs';

const ENDLESS = 'SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b';
const ask = (uri, query = 'SELECT 1 one', more = {}, options = {}) => call('db_query', { uri, query, ...more }, options);
const withHosts = (db, ports) => uriOf({ ...db, port: ports.join(`,${db.host}:`) });

eachEngine(['postgres'], 'connecting', (db) => {
    test('a failed login names its cause and never the password', async () => {
        for (const [change, code, cause] of [
            [{ password: 'wr0ng-s3cret' }, '28P01', /password authentication failed/],
            [{ database: 'absent' }, '3D000', /database "absent" does not exist/],
            [{ port: await freePort() }, undefined, /refused/],
        ]) {
            const answer = await ask(uriOf({ ...db, ...change }));
            assert.deepEqual([answer.error.kind, answer.error.code], ['connection', code]);
            assert.match(answer.error.message, cause);
            assert.match(answer.hint, /^Check/);
            assert.doesNotMatch(JSON.stringify(answer), /s3cret/);
        }
    });

    test('a password may hold any character', async (t) => {
        const [user, password] = [`${db.name}_odd`, "p@ss w'o\\rd= é"];
        await db.exec(`CREATE ROLE ${user} LOGIN PASSWORD $$${password}$$`);
        t.after(() => db.exec(`DROP ROLE ${user}`));
        assert.deepEqual((await ask(uriOf({ ...db, user, password }), 'SELECT current_user u')).rows, [{ u: user }]);
    });

    test("nothing is taken from libpq's variables or files", async (t) => {
        const { home } = sandbox();
        writeFiles(home, { pgpass: `*:*:*:*:${db.password}\n`, services: `[s]\npassword=${db.password}\noptions=-cwork_mem=9MB\n` });
        fs.chmodSync(path.join(home, 'pgpass'), 0o600);
        const env = {
            PGPASSWORD: db.password, PGPASSFILE: path.join(home, 'pgpass'), PGSERVICE: 's', PGSERVICEFILE: path.join(home, 'services'),
            PGHOSTADDR: '127.0.0.9', PGOPTIONS: '-cwork_mem=9MB', PGSSLMODE: 'require', PGAPPNAME: 'other', PGDATESTYLE: 'German',
            PGCLIENTENCODING: 'LATIN1', PGTARGETSESSIONATTRS: 'standby', PGCHANNELBINDING: 'require', PGREQUIREAUTH: 'gss',
        };
        const bare = warmSession(t, `postgres://${db.user}@${db.host}:${db.port}/${db.database}`, { env });
        assert.match((await bare.read('SELECT 1')).message, /no password supplied/);
        const { cells } = await warmSession(t, db.uri, { env })
            .read("SELECT concat_ws(' ', current_setting('work_mem'), current_setting('application_name'), chr(233), date '2024-1-2')");
        assert.deepEqual(cells, ['4MB agentdb é 2024-01-02']);
    });

    test('a Unix socket, and a name with several addresses', async () => {
        const socket = `postgres://${db.user}:${db.password}@/${db.database}?host=${db.socket}&port=${db.port}`;
        assert.deepEqual((await ask(socket, 'SELECT inet_server_port() p')).rows, [{ p: null }]);
        assert.ifError((await ask(uriOf({ ...db, host: 'localhost' }))).error);
    });

    test('a closed port and a silent server leave time for the next host', async () => {
        const silent = await silentListener();
        assert.ifError((await ask(withHosts(db, [await freePort(), silent.port, db.port]), undefined, { timeout: 3000 })).error);
        assert.equal(silent.connections, 1);
    });

    test('a server that accepts and never answers', async () => {
        const { error } = await ask(uriOf({ ...db, port: (await silentListener()).port }), undefined, { timeout: 200 });
        assert.equal(error.kind, 'timeout');
        assert.match(error.message, /127\.0\.0\.1.*did not answer/);
    });

    test('a name look-up that hangs', async () => {
        const folder = scratchFolder({ 'hang.c': `#include <netdb.h>\n#include <unistd.h>
            int getaddrinfo(const char *n, const char *s, const struct addrinfo *wanted, struct addrinfo **r) {
                while (!(wanted->ai_flags & AI_NUMERICHOST)) pause();
                return EAI_NONAME;
            }` });
        await output('cc', ['-shared', '-fPIC', 'hang.c', '-o', 'hang.so'], { cwd: folder });
        const env = { LD_PRELOAD: path.join(folder, 'hang.so') };
        const { error } = await ask(uriOf({ ...db, host: 'localhost' }), undefined, { timeout: 200 }, { env });
        assert.equal(error.kind, 'timeout');
        assert.match(error.message, /could not look up "localhost"/);
    });
});

eachEngine(['postgres'], 'stopping', (db) => {
    const count = () => db.exec('SELECT count(*) FROM log');

    test('a timeout stops a read and undoes a write', async () => {
        for (const query of [ENDLESS, `INSERT INTO log ${ENDLESS}`, 'DO $$ BEGIN INSERT INTO log VALUES (1); PERFORM pg_sleep(600); END $$']) {
            const { error } = await ask(db.uri, query, { timeout: 700, readOnly: false, allowDestructive: true });
            assert.deepEqual([error.kind, error.message], ['timeout', 'timed out after 700 ms']);
            await untilIdle(db);
        }
        assert.equal(await count(), '0');
    });

    test('Ctrl-C stops the work on the server', async () => {
        const running = start(['query', '-c', db.uri, '--all', ENDLESS]);
        await untilBusy(db);
        running.kill('SIGINT');
        assert.notEqual((await running.done).status, 0);
        await untilIdle(db);
    });

    test("when the cancel cannot get through, the call still ends, and the server's timeout ends the work", async () => {
        const proxy = await faultyProxy(db);
        proxy.onRequest(/generate_series/, () => {
            proxy.stall();
            proxy.onRequest(/^/, () => new Promise(() => {}));
        });
        assert.equal((await ask(uriOf({ ...db, port: proxy.port }), ENDLESS, { timeout: 1000 })).error.kind, 'timeout');
        assert.equal(proxy.connections, 2);
        await untilIdle(db);
    });

    test('a commit without an answer has an unknown outcome, and is not repeated', async () => {
        const proxy = await faultyProxy(db);
        const insert = () => ask(uriOf({ ...db, port: proxy.port }), 'INSERT INTO log VALUES (1)', { readOnly: false, timeout: 1500 });
        proxy.onRequest(/INSERT/, proxy.cut);
        assert.match((await insert()).hint, /not committed/);
        assert.equal(await count(), '0');
        proxy.onRequest(/COMMIT/, proxy.stall);
        assert.match((await insert()).error.message, /outcome of the write is unknown/);
        assert.equal(await count(), '1');
    });

    test('a 200 MB cell is cut, and says so', async () => {
        const answer = await ask(db.uri, "SELECT repeat(repeat('x', 1000), 200000) big", { maxCellChars: 20, timeout: 120_000 });
        assert.equal(answer.limitReason, 'maxCellChars');
        assert.match(answer.rows[0].big, /^x{10}.{1,60}$/);
    });
}, (db) => db.exec('CREATE TABLE log (n bigint)'));

describe('a PostgreSQL server of our own', needsServer('postgres'), () => {
    let server, db, made;
    const verified = (ca, more) => `${uriOf({ ...db, ...more })}?sslmode=verify-full&sslrootcert=${ca}`;
    const isEncrypted = async (uri) => (await ask(uri, 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')).rows?.[0].ssl;

    before(async () => {
        made = await certificates();
        server = await startServer('postgres', { tls: made.good, args: ['-h', '127.0.0.1,127.0.0.2,127.0.0.3'] });
        db = await freshDatabase('postgres', { server });
    });

    test('TLS is off on loopback, and otherwise as asked', async () => {
        assert.equal(await isEncrypted(db.uri), false);
        assert.equal(await isEncrypted(`${db.uri}?sslmode=require`), true);
        assert.equal(await isEncrypted(verified(made.ca, { host: 'localhost' })), true);
        assert.equal(await isEncrypted(`${uriOf({ ...db, host: '127.0.0.3' })}?sslmode=no-verify`), true);
    });

    test('TLS never falls back, and each failure names its remedy', async () => {
        const plain = await freshDatabase('postgres');
        for (const [uri, cause, remedy] of [
            [uriOf({ ...db, host: '127.0.0.2' }), /certificate verify failed/, /sslrootcert/],
            [verified(made.unknownCa), /certificate verify failed/, /sslrootcert/],
            [verified(made.ca, { host: '127.0.0.3' }), /does not match host name/, /no-verify/],
            [`${plain.uri}?sslmode=require`, /does not support SSL/, /sslmode=disable/],
        ]) {
            const { error, hint } = await ask(uri);
            assert.equal(error.kind, 'connection');
            assert.match(error.message, cause);
            assert.match(hint, remedy);
        }
    });

    test('killed in mid-result: the export fails, and the next call works', async (t) => {
        const session = warmSession(t, db.uri);
        await session.read('SELECT 1');
        const proxy = await faultyProxy(db);
        proxy.afterReplyBytes(500_000, server.kill);
        const { status, stdout, stderr } = await run(['query', '-c', uriOf({ ...db, port: proxy.port }), '--all', '--format', 'csv',
            ENDLESS.replace('count(*)', 'a, b')]);
        assert.deepEqual([status, stdout.length > 0], [4, true]);
        assert.match(stderr, /lost the connection/);
        await server.restart();
        assert.deepEqual((await session.read('SELECT 1')).cells, ['1']);
    });

    test('killed during a commit: the outcome is unknown', async () => {
        await db.exec(`CREATE TABLE slow (n int);
            CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(600); END $$;
            CREATE CONSTRAINT TRIGGER linger AFTER INSERT ON slow INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION linger()`);
        const insert = (timeout) => ask(db.uri, 'INSERT INTO slow VALUES (1)', { readOnly: false, timeout });
        // A commit that the server says it cancelled is known not to have happened.
        assert.equal((await insert(700)).error.message, 'timed out after 700 ms');
        const answer = insert(60_000);
        await waitUntil(() => db.exec("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), 'the commit');
        await server.kill();
        const { error } = await answer;
        assert.deepEqual([error.kind, /outcome of the write is unknown/.test(error.message)], ['connection', true]);
        await server.restart();
    });

    test('a hot standby answers reads and refuses writes, and is told from a primary', async () => {
        await db.exec("CREATE TYPE mood AS ENUM ('fine'); CREATE TABLE kept AS SELECT 'fine'::mood m");
        await server.shutDown();
        fs.writeFileSync(path.join(server.data, 'standby.signal'), '');
        await server.restart();
        assert.equal(await execOn(server, 'SELECT pg_is_in_recovery()'), 't');
        assert.deepEqual((await ask(db.uri, 'TABLE kept')).rows, [{ m: 'fine' }]);
        assert.ifError((await ask(db.uri, 'SELECT pg_sleep(0)', { readOnly: false })).error);
        assert.equal((await ask(db.uri, 'DELETE FROM kept WHERE true', { readOnly: false })).error.code, '25006');

        const primary = await freshDatabase('postgres');
        for (const [ports, kind, standby] of [[[db.port, primary.port], 'read-write', false],
            [[primary.port, db.port], 'prefer-standby', true], [[primary.port], 'prefer-standby', false]]) {
            const uri = `${withHosts({ ...db, database: 'postgres' }, ports)}?target_session_attrs=${kind}`;
            assert.deepEqual((await ask(uri, 'SELECT pg_is_in_recovery() standby')).rows, [{ standby }]);
        }
    });
});
