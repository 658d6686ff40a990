// The static build, in a root folder that holds nothing but the program: no /etc, /dev, /proc, /tmp or libraries.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { STATIC_PROGRAM, assertRoundTrip, describeBuild, makeStatic, needsStaticLibraries } from '../support/builds.mjs';
import { certificates } from '../support/certificates.mjs';
import { execOn, freshDatabase } from '../support/database.mjs';
import { needsServer, startServer, uriOf } from '../support/servers.mjs';
import { launch, output, scratchFolder, which } from '../support/system.mjs';

const UNSHARE = [which('unshare'), ...(process.getuid() === 0 ? [] : ['--map-root-user'])];

/** A root folder with the program and these files. */
function emptyRoot(files = {}) {
    const root = scratchFolder(files);
    fs.copyFileSync(STATIC_PROGRAM, path.join(root, 'agentdb'));
    const run = (args) => launch(UNSHARE[0], [...UNSHARE.slice(1), `--root=${root}`, '--wd=/', '/agentdb', ...args],
        { env: { HOME: '/' }, input: '' }).done;

    async function call(tool, args = {}) {
        const { status, signal, stdout, stderr } = await run(['call', tool, JSON.stringify(args)]);
        assert.notEqual(stdout, '', `no answer (${signal ?? status}): ${stderr}`);
        return JSON.parse(stdout);
    }
    return { run, call };
}

const withOptions = (uri, options) => `${uri}${uri.includes('?') ? '&' : '?'}${options}`;

// Each of these asks for a module that glibc or OpenSSL would load from the host.
const FOREIGN_CONFIGURATION = {
    'etc/nsswitch.conf': 'passwd: sss systemd\nhosts: mdns4_minimal resolve [!UNAVAIL=return] myhostname\n',
    'etc/hosts': '127.0.0.1 db.test\n',
    'usr/lib/ssl/openssl.cnf': ['openssl_conf = init', '[init]', 'providers = providers', '[providers]', 'fips = fips',
        '[fips]', 'activate = 1', ''].join('\n'),
};

describeBuild('the static build', needsStaticLibraries(), () => {
    before(() => makeStatic('build/agentdb-static'));

    test('is at most 10 MB, and asks for no loader or library', async () => {
        assert.ok(fs.statSync(STATIC_PROGRAM).size <= 10_000_000);
        const segments = await output('readelf', ['--program-headers', STATIC_PROGRAM]);
        assert.match(segments, /LOAD/);
        assert.doesNotMatch(segments, /INTERP|DYNAMIC/);
    });

    test('writes and reads a SQLite file', () => {
        const { call } = emptyRoot({ 'app.db': '' });
        return assertRoundTrip('sqlite', (args) => call('db_query', { uri: 'sqlite:///app.db', ...args }));
    });

    test('finds a connection in YAML', async () => {
        const { call } = emptyRoot({ 'config/database.yml': 'development:\n  adapter: postgresql\n  database: shop\n' });
        const { profiles } = await call('db_list');
        assert.deepEqual(profiles.map(({ driver, database }) => [driver, database]), [['postgres', 'shop']]);
    });

    test('says that Oracle needs another build', async () => {
        const { error, hint } = await emptyRoot().call('db_query', { uri: 'oracle://u:p@127.0.0.1:1/x', query: 'SELECT 1 FROM dual' });
        assert.equal(error?.kind, 'validation');
        assert.match(`${error.message} ${hint}`, /Oracle.*build/);
    });

    for (const engine of ['postgres', 'mysql', 'mariadb', 'mongodb', 'redis']) {
        describe(engine, needsServer(engine), () => {
            const probe = { mongodb: { action: 'listCollections', query: {} }, redis: { query: 'PING' } }[engine] ?? { query: 'SELECT 1' };
            let server, db, roots;
            before(async () => {
                const { good, ca, unknownCa } = await certificates();
                server = await startServer(engine, { tls: good });
                db = await freshDatabase(engine, { server });
                roots = { 'ca.pem': fs.readFileSync(ca), 'other.pem': fs.readFileSync(unknownCa) };
            });
            after(() => db.drop().then(server.stop));

            const uri = (options, parts) => withOptions(uriOf({ ...server, database: db.database, ...parts }), options);
            const verified = (parts) => uri('sslmode=verify-full&sslrootcert=/ca.pem', { host: 'localhost', ...parts });
            const ask = (address, files) => emptyRoot({ ...roots, ...files }).call('db_query', { uri: address, ...probe });
            async function assertConnects(address, files) {
                const answer = await ask(address, files);
                assert.equal(answer.ok, true, JSON.stringify(answer));
            }
            async function assertRefused(address, cause) {
                const { error } = await ask(address);
                assert.equal(error?.kind, 'connection');
                assert.match(error.message, cause);
            }

            test('logs in with a password over verified TLS, by the name localhost', () => {
                const { call } = emptyRoot(roots);
                return assertRoundTrip(engine, (args) => call('db_query', { uri: verified(), ...args }));
            });

            test('refuses a wrong password', () => assertRefused(verified({ password: 'wrong' }), /password|denied|authenticat/i));

            test('refuses a certificate from another authority', () => {
                return assertRefused(uri('sslmode=verify-full&sslrootcert=/other.pem'), /certificate/i);
            });

            test("finds the system's roots where Fedora keeps them", () => {
                return assertConnects(uri('sslmode=verify-full'), { 'etc/pki/tls/certs/ca-bundle.crt': roots['ca.pem'] });
            });

            test("reads the hosts file, and none of the host's modules", () => {
                return assertConnects(uri('sslmode=no-verify', { host: 'db.test' }), FOREIGN_CONFIGURATION);
            });

            if (engine === 'postgres') {
                test('logs in with SCRAM without TLS', async () => {
                    assert.match(await db.exec('SELECT rolpassword FROM pg_authid WHERE rolname = user'), /^SCRAM-SHA-256/);
                    await assertConnects(uri('sslmode=disable'));
                });
            }
            if (engine === 'postgres' || engine === 'mongodb') {
                test('logs in with passwords around the length at which HMAC hashes its key', async () => {
                    for (const length of [1, 63, 64, 65, 200]) {
                        const [user, password] = [`user${length}`, 'p'.repeat(length)];
                        await (db.client?.db('admin').command({ createUser: user, pwd: password, roles: ['root'] })
                            ?? db.exec(`CREATE USER ${user} PASSWORD '${password}'`));
                        await assertConnects(verified({ user, password }));
                    }
                });
            }
            if (engine === 'mysql') {
                test('logs in with caching_sha2_password by RSA, as a first login without TLS must', async () => {
                    await execOn(server, `CREATE USER rsa IDENTIFIED WITH caching_sha2_password BY 'pw'; GRANT SELECT ON *.* TO rsa`);
                    await assertConnects(uri('sslmode=disable', { user: 'rsa', password: 'pw' }));
                });
            }
            if (engine === 'mariadb') {
                test('logs in with ed25519', async () => {
                    await execOn(server, `INSTALL SONAME 'auth_ed25519';
                        CREATE USER ed IDENTIFIED VIA ed25519 USING PASSWORD('pw'); GRANT SELECT ON *.* TO ed`);
                    await assertConnects(uri('sslmode=disable', { user: 'ed', password: 'pw' }));
                });
            }
        });
    }
});
