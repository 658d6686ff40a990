// The ways in which agentdb reaches a user, each tried outside the checkout: the archive, a clone, an installation.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { call, run } from '../support/agentdb.mjs';
import {
    assertMainJobRuns, assertRoundTrip, describeBuild, makeStatic, needsStaticLibraries, userEnvironment,
} from '../support/builds.mjs';
import { certificates } from '../support/certificates.mjs';
import { freshDatabase } from '../support/database.mjs';
import { needsServer, startServer } from '../support/servers.mjs';
import { CACHE, ROOT, output, scratchFolder } from '../support/system.mjs';

const INSTALLED = [
    'bin/agentdb', 'share/bash-completion/completions/agentdb', 'share/fish/vendor_completions.d/agentdb.fish',
    'share/man/man1/agentdb.1', 'share/zsh/site-functions/_agentdb',
];
const NEWER_CLIENTS = path.join(CACHE, 'clients');

const filesIn = (folder) => fs.readdirSync(folder, { recursive: true })
    .filter((file) => fs.statSync(path.join(folder, file)).isFile()).sort();

describeBuild('the archive', needsStaticLibraries(), () => {
    const dist = path.join(ROOT, 'build/dist');
    let folder;
    before(async () => {
        const archive = (await makeStatic('build/dist/SHA256SUMS')).split('\n').at(-1);
        const cwd = scratchFolder();
        await output('tar', ['-xf', path.join(ROOT, archive)], { cwd });
        folder = path.join(cwd, path.basename(archive, '.tar.gz'));
    });

    test('holds the sources, an installation and the licences, all under checksums', async () => {
        assert.match(await output('sha256sum', ['-c', 'SHA256SUMS'], { cwd: dist }), /^agentdb-\d[^\n]*\.tar\.gz: OK$/);
        const checked = (await output('sha256sum', ['-c', 'SHA256SUMS'], { cwd: folder })).split('\n');
        const files = filesIn(folder).filter((file) => file !== 'SHA256SUMS');
        assert.deepEqual(checked, files.map((file) => `${file}: OK`));
        assert.deepEqual(files.filter((file) => !file.startsWith('licences/')), ['agentdb.c', 'agentdb.h', ...INSTALLED]);
        assert.match(fs.readFileSync(path.join(folder, 'licences/mariadb-connector-c.txt'), 'utf8'), /LESSER GENERAL/);
    });

    test('comes out the same a second time', async () => {
        const checksum = () => fs.readFileSync(path.join(dist, 'SHA256SUMS'), 'utf8');
        const first = checksum();
        await makeStatic('build/dist/SHA256SUMS');
        assert.equal(checksum(), first);
    });

    test('has a program that does the main job', needsServer('postgres'), async () => {
        await assertMainJobRuns(path.join(folder, 'bin/agentdb'), await freshDatabase('postgres'));
    });

    const skip = !fs.existsSync(NEWER_CLIENTS) && "conda-forge's client libraries are not installed";
    describe("has a source that builds with the newest libpq, hiredis 1.x and Oracle's libmysqlclient", { skip }, () => {
        let binary;
        before(async () => {
            binary = path.join(folder, 'newer');
            const env = { PATH: process.env.PATH, PKG_CONFIG_PATH: path.join(NEWER_CLIENTS, 'lib/pkgconfig') };
            await output('sh', ['-ec', `cc -std=c11 -Wall -Wextra -Werror agentdb.c -o newer -Wl,-rpath,"$0/lib" \
                $(pkg-config --cflags --libs libpq mysqlclient hiredis openssl sqlite3 libmongoc-1.0 yaml-0.1)`,
            NEWER_CLIENTS], { cwd: folder, env });
        });

        test('which it then loads', async () => {
            const loaded = await output('ldd', [binary]);
            for (const library of ['libpq.so', 'libmysqlclient.so', 'libhiredis.so.1']) {
                assert.ok(loaded.includes(`=> ${NEWER_CLIENTS}/lib/${library}`), loaded);
            }
        });

        for (const engine of ['postgres', 'mysql', 'redis']) {
            test(`and queries ${engine}, over verified TLS`, needsServer(engine), async (t) => {
                const { good, ca, unknownCa } = await certificates();
                const server = await startServer(engine, { tls: good });
                t.after(server.stop);
                const db = await freshDatabase(engine, { server });
                const trusting = (roots, args) => call('db_query', { uri: `${db.uri}?sslrootcert=${roots}`, ...args }, { binary });

                await assertRoundTrip(engine, (args) => trusting(ca, args));
                const { error } = await trusting(unknownCa, { query: engine === 'redis' ? 'PING' : 'SELECT 1' });
                assert.equal(error?.kind, 'connection');
            });
        }

        test("and names the login method that Oracle's library lacks for MariaDB", needsServer('mariadb'), async () => {
            const { uri } = await freshDatabase('mariadb');
            const { error } = await call('db_query', { uri, query: 'SELECT 1' }, { binary });
            assert.equal(error?.kind, 'connection');
            assert.match(error.message, /mysql_native_password/);
        });

        for (const [engine, digits] of [
            ['postgres', 'generate_series(0, 9) AS'],
            ['mysql', `(VALUES ${[...Array(10).keys()].map((n) => `ROW(${n})`)}) AS`],
        ]) {
            test(`and cuts and stops a long read on ${engine}`, needsServer(engine), async () => {
                const { uri } = await freshDatabase(engine);
                const from = (count) => Array.from({ length: count }, (_, i) => `${digits} t${i}(n)`).join(', ');
                const cut = await call('db_query', { uri, query: `SELECT t0.n FROM ${from(5)}`, maxRows: 700 }, { binary });
                assert.deepEqual([cut.rowCount, cut.limitReason], [700, 'maxRows']);
                const late = await call('db_query', { uri, query: `SELECT sum(t0.n * t1.n) FROM ${from(12)}`, timeout: 1000 }, { binary });
                assert.equal(late.error?.kind, 'timeout');
            });
        }
    });
});

describeBuild('a clone', {}, () => {
    const clone = scratchFolder();
    const stage = path.join(scratchFolder(), 'with space');
    const prefix = path.join(stage, 'opt/tools');
    const make = (target) => output('sh', ['-c', 'umask 077; exec make "$@"', '-', target, 'CFLAGS=-O0', `DESTDIR=${stage}`, 'PREFIX=/opt/tools'],
        { cwd: clone, env: userEnvironment() });

    before(async () => {
        await output('git', ['clone', '--quiet', pathToFileURL(ROOT).href, clone]);
        await make('install');
    });

    test('installs under DESTDIR and PREFIX, for everyone to read', async () => {
        assert.deepEqual(filesIn(stage), INSTALLED.map((file) => `opt/tools/${file}`));
        for (const file of fs.readdirSync(stage, { recursive: true })) {
            const { mode } = fs.statSync(path.join(stage, file));
            assert.equal(mode & 0o777, INSTALLED.slice(1).includes(path.relative('opt/tools', file)) ? 0o644 : 0o755, file);
        }
        const { stdout } = await run(['completion', 'zsh'], { binary: path.join(prefix, 'bin/agentdb') });
        assert.match(stdout, /^#compdef agentdb/);
        assert.equal(fs.readFileSync(path.join(prefix, 'share/zsh/site-functions/_agentdb'), 'utf8'), stdout);
    });

    test('does the main job', needsServer('postgres'), async () => {
        await assertMainJobRuns(path.join(prefix, 'bin/agentdb'), await freshDatabase('postgres'));
    });

    test('uninstalls its own files alone', async () => {
        fs.writeFileSync(path.join(prefix, 'bin/other'), '');
        await make('uninstall');
        assert.deepEqual(filesIn(stage), ['opt/tools/bin/other']);
    });
});
