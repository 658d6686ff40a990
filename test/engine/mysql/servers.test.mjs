// MySQL and MariaDB: logging in, TLS, servers with odd settings, and servers that die.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { sandbox } from '../../support/agentdb.mjs';
import { certificates } from '../../support/certificates.mjs';
import { eachEngine, freshDatabase } from '../../support/database.mjs';
import { openDriver } from '../../support/driver.mjs';
import { faultyProxy, silentListener } from '../../support/faults.mjs';
import { needsServer, startServer, uriOf } from '../../support/servers.mjs';
import { freePort, output } from '../../support/system.mjs';

const WORKS = [{ v: 1 }];
const tryUri = (t, uri, more, options) => openDriver(t, uri, options).read('SELECT 1 v', more);

eachEngine(['mysql', 'mariadb'], 'logging in', (db) => {
    const login = () => `mysql://${db.user}:${db.password}`;

    test('by socket, by localhost, and past hosts that are down or silent', async (t) => {
        const silent = await silentListener();
        const hosts = `127.0.0.1:${await freePort()},127.0.0.1:${silent.port},127.0.0.1:${db.port}`;
        for (const uri of [
            `${login()}@localhost/${db.database}?socket=${db.socket}`, `${login()}@${hosts}/${db.database}`,
            `jdbc:${login()}@localhost:${db.port}/${db.database}?useUnicode=true&serverTimezone=UTC&allowMultiQueries=true`,
        ]) assert.deepEqual((await tryUri(t, uri, { timeout: 3000 })).rows, WORKS, uri);
        assert.equal(silent.connections, 1);
    });

    test('a failure names the place and the cause, and never the password', async (t) => {
        const silent = await silentListener();
        for (const [change, kind, cause] of [
            [{ password: 'not-this-0ne' }, 'connection', /Access denied/], [{ database: 'missing' }, 'connection', /Unknown database/],
            [{ port: await freePort() }, 'connection', /refused/], [{ port: silent.port }, 'timeout', /timed out/],
        ]) {
            const place = { ...db, ...change };
            const { error } = await tryUri(t, uriOf(place), { timeout: kind === 'timeout' ? 300 : 30_000 });
            assert.equal(error.kind, kind);
            assert.match(error.message, cause);
            for (const part of [place.host, place.user, place.database]) assert.ok(error.message.includes(part), error.message);
            assert.ok(error.hint && !JSON.stringify(error).includes(place.password));
        }
    });

    test('no password comes from the environment or an option file', async (t) => {
        const { cwd } = sandbox({ files: { '.my.cnf': `[client]\npassword=${db.password}`, 'my.cnf': `[client]\npassword=${db.password}` } });
        const env = { MYSQL_PWD: db.password, HOME: cwd, MYSQL_HOME: cwd };
        assert.equal((await tryUri(t, `mysql://${db.user}@${db.host}:${db.port}/`, {}, { env })).error.code, '1045');
    });

    test('a password with @ and letters outside ASCII', async (t) => {
        const account = { user: db.name, password: 'p@ss:/é' };
        await db.exec(`CREATE USER ${account.user} IDENTIFIED BY '${account.password}'`);
        t.after(() => db.exec(`DROP USER ${account.user}`));
        assert.deepEqual((await tryUri(t, uriOf({ ...db, ...account, database: '' }))).rows, WORKS);
    });

    if (db.engine === 'mariadb') {
        test('a server without TLS is told nothing when TLS is wanted', async (t) => {
            for (const sslmode of ['no-verify', 'verify-full']) {
                const proxy = await faultyProxy(db);
                proxy.onRequest(new RegExp(db.user), () => { proxy.sawLogin = true; });
                const { error } = await tryUri(t, `${uriOf({ ...db, port: proxy.port })}?sslmode=${sslmode}`);
                assert.match(error.hint, /does not offer TLS/);
                assert.ok(!proxy.sawLogin);
            }
        });
    }
});

test('a name look-up that hangs ends by the deadline', { skip: process.platform !== 'linux' && 'needs LD_PRELOAD' }, async (t) => {
    const { cwd } = sandbox({ files: { 'hang.c': '#include <unistd.h>\nint getaddrinfo(void) { for (;;) pause(); }' } });
    await output('cc', ['-shared', '-fPIC', 'hang.c', '-o', 'hang.so'], { cwd });
    const preload = { LD_PRELOAD: path.join(cwd, 'hang.so') };
    const { error } = await tryUri(t, 'mysql://app@localhost:1/shop', { timeout: 200 }, { env: preload });
    assert.equal(error.kind, 'timeout');
});

test('a server that asks for the password in clear does not get it', async (t) => {
    const packet = (sequence, text) => Buffer.from(`${String.fromCharCode(text.length, 0, 0, sequence)}${text}`, 'latin1');
    let heard = '';
    const mock = net.createServer((socket) => {
        socket.write(packet(0, `\n8.0.0\0\x01\0\0\0saltsalt\0\xff\xf7\x2d\x02\0\x0f\0\x15${'\0'.repeat(10)}saltsaltsalt\0mysql_native_password\0`));
        socket.once('data', () => socket.end(packet(2, '\xfemysql_clear_password\0')));
        socket.on('data', (chunk) => { heard += chunk; });
    });
    await once(mock.listen(0, '127.0.0.1'), 'listening');
    const { error } = await tryUri(t, `mysql://app:hunter2@127.0.0.1:${mock.address().port}/`);
    await once(mock.close(), 'close');
    assert.match(error.message, /login method that is not allowed$|mysql_clear_password/);
    assert.ok(heard.includes('app') && !heard.includes('hunter2'));
});

const ODD_SETTINGS = {
    mysql: ['--sql-mode=ANSI,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES'],
    mariadb: ['--sql-mode=ORACLE,MSSQL,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL,STRICT_ALL_TABLES', '--skip-character-set-client-handshake'],
};

for (const engine of ['mysql', 'mariadb']) {
    describe(`a server of its own (${engine})`, needsServer(engine), () => {
        let server, db, certs;
        before(async () => {
            certs = await certificates();
            const args = [...ODD_SETTINGS[engine], '--character-set-server=gbk', '--default-time-zone=+05:30', '--local-infile=1'];
            server = await startServer(engine, { args, tls: certs.good, host: '127.0.0.2' });
            db = await freshDatabase(engine, { server });
            await db.exec('CREATE TABLE t (v TINYINT); INSERT INTO t VALUES (1), (2), (3)');
        });
        after(() => server?.stop());
        const secure = (change) => `${uriOf({ ...db, ...change })}?sslrootcert=${certs.ca}`;
        const plain = (change) => `${uriOf({ ...db, ...change })}?sslmode=disable`;

        async function checkPinned(driver, timezone) {
            for (let pass = 0; pass < 2; pass++) { // on a new connection, then after its reset
                const answer = await driver.read(`SELECT "v" a, 'x\\'y' b, '中\\\\' c, CHAR_LENGTH('🐘') d, '' e FROM t LIMIT 1`);
                assert.deepEqual([answer.rows, answer.timezone], [[{ a: 'v', b: "x'y", c: '中\\', d: 1, e: '' }], timezone]);
                assert.equal((await driver.rows('SELECT v FROM t')).length, 3);
                assert.equal((await driver.write('INSERT INTO t VALUES (1000)')).error.code, '1264');
            }
        }

        test('statements are read as the classifier reads them, and strictness stays', async (t) => {
            await checkPinned(openDriver(t, plain()), '+05:30');
        });

        test('so too against init_connect, whose other settings hold for every call', async (t) => {
            await db.exec(`CREATE USER app IDENTIFIED BY 'secret'; GRANT ALL ON ${db.database}.* TO app;
                SET GLOBAL init_connect = 'SET NAMES gbk, character_set_results = utf16, sql_select_limit = 1, time_zone = ''-03:00'', @tenant = 7'`);
            t.after(() => db.exec('SET GLOBAL init_connect = DEFAULT'));
            const driver = openDriver(t, plain({ user: 'app', password: 'secret' }));
            await checkPinned(driver, '-03:00');
            assert.deepEqual(await driver.rows('SELECT @tenant v'), [{ v: 7 }]);
        });

        test('LOAD DATA LOCAL sends no file', async (t) => {
            const file = path.join(sandbox({ files: { 'rows.txt': '9\n' } }).cwd, 'rows.txt');
            const { error } = await openDriver(t, plain()).write(`LOAD DATA LOCAL INFILE '${file}' INTO TABLE t`);
            assert.match(error.hint, /never sends local files/);
        });

        test('TLS is as asked, and a failure names the setting', async (t) => {
            const cipher = async (uri) => (await openDriver(t, uri).rows("SHOW STATUS LIKE 'Ssl_cipher'"))[0].Value;
            assert.notEqual(await cipher(secure()), '');
            assert.notEqual(await cipher(`${db.uri}?sslmode=no-verify`), '');
            assert.equal(await cipher(plain()), '');
            assert.match((await tryUri(t, db.uri)).error.hint, /No trusted authority/);
            const proxy = await faultyProxy(db); // "127.1" is 127.0.0.1 under a name that the certificate lacks
            assert.match((await tryUri(t, secure({ host: '127.1', port: proxy.port }))).error.hint, /for another host/);
            assert.equal((await openDriver(t, secure()).read('SELECT SLEEP(100)', { timeout: 500 })).error.kind, 'timeout');
        });

        test('the server dies in mid-result and during a commit', async (t) => {
            const proxy = await faultyProxy(db);
            const through = plain({ host: proxy.host, port: proxy.port });
            const [reader, writer] = [openDriver(t, through), openDriver(t, through)];
            const tables = Array.from({ length: 8 }, (_, i) => `t t${i}`);
            let reading;
            proxy.onRequest(/COMMIT/, async () => {
                proxy.afterReplyBytes(200_000, server.kill);
                reading = await reader.read(`SELECT REPEAT(t0.v, 50000) FROM ${tables}`);
            });
            assert.match((await writer.write('DELETE FROM t WHERE v = 1')).error.message, /^the outcome of the write is unknown/);
            await server.restart();
            assert.equal(reading.error.kind, 'connection');
            assert.equal((await reader.rows('SELECT v FROM t')).length, 3);
        });
    });
}
