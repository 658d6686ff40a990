// The TLS rule against real servers. They listen on 127.0.0.2, which the rule treats as any remote host.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { call, sandbox } from '../support/agentdb.mjs';
import { certificates } from '../support/certificates.mjs';
import { confirm } from '../support/connections.mjs';
import { needsServer, startServer } from '../support/servers.mjs';
import { ROOT, output, scratchFolder } from '../support/system.mjs';

const ENGINES = {
    postgres: { query: 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()', encrypted: /"ssl":true/ },
    mariadb: { query: "SHOW STATUS LIKE 'Ssl_version'", encrypted: /TLSv1/ },
    mysql: { query: "SHOW STATUS LIKE 'Ssl_version'", encrypted: /TLSv1/, withoutTls: ['--tls-version='] },
    // These two accept nothing but TLS once it is on.
    mongodb: { query: '{}', action: 'listCollections', encrypted: /"ok":true/ },
    redis: { query: 'PING', encrypted: /PONG/ },
};

const withOptions = (uri, options) => `${uri}${uri.includes('?') ? '&' : '?'}${options}`;

for (const [engine, { encrypted, withoutTls, ...statement }] of Object.entries(ENGINES)) {
    describe(engine, needsServer(engine), () => {
        const attempt = (uri, options, runOptions) => call('db_query', { ...statement, uri: withOptions(uri, options) }, runOptions);
        const assertEncrypted = (answer) => assert.match(JSON.stringify(answer), encrypted);

        function assertRefused(answer, server, mend) {
            const text = JSON.stringify(answer);
            assert.equal(answer.error?.kind, 'connection', text);
            assert.match(answer.hint ?? '', mend, text);
            assert.ok(text.includes(server.host) && !text.includes(server.password), text);
        }

        async function serve(t, options) {
            const server = await startServer(engine, { host: '127.0.0.2', ...options });
            t.after(() => server.stop());
            return server;
        }

        test('a good certificate connects, and one from an unknown authority is refused', async (t) => {
            const { good, ca, unknownCa } = await certificates();
            const server = await serve(t, { tls: good });
            assertEncrypted(await attempt(server.uri, `sslrootcert=${ca}`));
            assertEncrypted(await attempt(server.uri, 'sslmode=require', { env: { SSL_CERT_FILE: ca } }));
            assertEncrypted(await attempt(server.uri, 'sslmode=no-verify'));
            for (const options of ['', 'sslmode=prefer', 'sslmode=require', `sslrootcert=${unknownCa}`]) {
                assertRefused(await attempt(server.uri, options), server, /No trusted authority.*sslrootcert=FILE/);
            }
            assertRefused(await attempt(server.uri, 'sslrootcert=absent.pem'), server, /sslrootcert/);
            if (!['mongodb', 'redis'].includes(engine)) {
                const files = { '.env': `DATABASE_URL=${server.uri}?sslcert=ca.pem`, 'prisma/ca.pem': fs.readFileSync(ca) };
                assertEncrypted(await sandbox({ files }).call('db_query', statement));
                const knex = `module.exports = { connection: { connectionString: process.env.DATABASE_URL, ssl: { rejectUnauthorized: false } } };`;
                assertEncrypted(await sandbox({ files: { '.env': `DATABASE_URL=${server.uri}`, 'knexfile.js': knex } }).call('db_query', statement));
            }

            const box = sandbox({ files: { '.env': `DATABASE_URL=${server.uri}\n` } });
            const { profile } = await box.call('db_query', statement);
            await confirm(box, ['set', profile, `sslrootcert=${ca}`]);
            assertEncrypted(await box.call('db_query', statement));
            assertEncrypted(await box.call('db_query', { ...statement, uri: withOptions(server.uri, 'sslmode=disable') }));
        });

        test('a certificate for another name is refused, but for verify-ca with its own authority', async (t) => {
            const { wrongName, ca, unknownCa } = await certificates();
            const server = await serve(t, { tls: wrongName });
            assertRefused(await attempt(server.uri, `sslmode=require&sslrootcert=${ca}`), server, /for another host.*verify-ca/);
            assertRefused(await attempt(server.uri, 'sslmode=verify-ca', { env: { SSL_CERT_FILE: ca } }), server, /for another host/);
            assertRefused(await attempt(server.uri, `sslmode=verify-ca&sslrootcert=${unknownCa}`), server, /No trusted authority/);
            assertEncrypted(await attempt(server.uri, `sslmode=verify-ca&sslrootcert=${ca}`));
        });

        test('a server without TLS is refused, also when an option leads there from loopback', async (t) => {
            const server = await serve(t, { args: withoutTls });
            const uri = server.uri.replace('redis:', 'rediss:');
            for (const options of ['', 'sslmode=prefer', 'sslmode=no-verify', `sslmode=verify-ca&sslrootcert=${(await certificates()).ca}`]) {
                assertRefused(await attempt(uri, options), server, /sslmode=disable/);
            }
            assert.equal((await attempt(uri, 'sslmode=disable')).ok, true);
            if (engine === 'mongodb' || engine === 'redis') return; // they have no such option
            const disguised = uri.replace(server.host, 'localhost');
            assertRefused(await attempt(disguised, `host=${server.host}`), server, /sslmode=disable/);
        });
    });
}

test("Supabase's own authority gets a hint with the one command that mends it", needsServer('postgres'), async (t) => {
    const { good } = await certificates();
    const server = await startServer('postgres', { tls: good });
    t.after(() => server.stop());
    const resolver = `${scratchFolder()}/name-server.so`; // it answers 127.0.0.1 to every name
    await output('cc', ['-shared', '-fPIC', '-o', resolver, `${ROOT}/test/support/name-server.c`]);
    const box = sandbox({ files: { '.env': `DATABASE_URL=${server.uri.replace(server.host, 'db.test.supabase.co')}` }, env: { LD_PRELOAD: resolver } });
    assert.match((await box.call('db_health')).hint, /Download prod-ca-2021.crt .* agentdb set postgres sslrootcert=FILE$/);
});

test('an Amazon RDS host gets the roots of its region, and any other the system\'s', async () => {
    await output('flock', ['Makefile', 'make', '-s', 'build/agentdb.c'], { cwd: ROOT });
    const folder = scratchFolder({
        'roots.c': `#include "${ROOT}/build/agentdb.c"
            int main(int count, char **names) {
                Call call = { 0 };
                Target target = { .hosts = &(Host){ names[count - 1], 5432 }, .host_count = 1 };
                Tls tls;
                Str text;
                if (count > 2)
                    return !file_write_all(1, str_of(tls_hint(&call, &target, TLS_FAULT_UNKNOWN_CA)));
                return !(tls_decide(&call, &target, &tls) && file_read(&call.arena, tls.roots_file, 1 << 24, &text) &&
                         file_write_all(1, text));
            }`,
    });
    const binary = path.join(folder, 'roots');
    const omitted = ['MAIN', 'SQLITE', 'POSTGRES', 'MYSQL', 'MONGODB', 'REDIS', 'ORACLE', 'YAML'];
    await output('cc', [...omitted.map((part) => `-DAGENTDB_OMIT_${part}`), `${binary}.c`, '-o', binary, '-pthread']);
    const env = { SSL_CERT_FILE: (await certificates()).ca };
    const subjects = async (host) => (await output(binary, [host], { env })).match(/-----BEGIN[^]+?END CERTIFICATE-----/g)
        .map((pem) => /CN=(.*)/.exec(new X509Certificate(pem).subject)[1]).sort();

    assert.deepEqual(await subjects('a.b.EU-west-1.rds.amazonaws.com.'),
        ['ECC384', 'RSA2048', 'RSA4096'].map((kind) => `Amazon RDS eu-west-1 Root CA ${kind} G1`));
    for (const host of ['a.proxy-b.eu-west-1.rds.amazonaws.com', 'a.eu-west-1.rds.amazonaws.com.invalid', 'a.eu-west.rds.amazonaws.com']) {
        assert.deepEqual(await subjects(host), ['agentdb test-ca']);
    }
    assert.match(await output(binary, ['hint', 'a.b.xx-new-1.rds.amazonaws.com']), /^Amazon RDS .* lack the newest regions.* sslrootcert=FILE/);
});
