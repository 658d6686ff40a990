// Saved connections, their settings, and what a uri inherits. Only SQLite files are ever opened.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, test } from 'node:test';
import { program, sandbox } from '../support/agentdb.mjs';
import { confirm, listed, resolve, resolveAll, savedFile, succeed } from '../support/connections.mjs';
import { needs, output, waitUntil } from '../support/system.mjs';

const SHOP = 'postgres://app@db.invalid/shop';
const project = (url = 'postgres://app:pw@localhost:6543/shop') => sandbox({ files: { '.env': `DATABASE_URL=${url}\n` } });
const WRITE = { query: 'CREATE TABLE t (a)', readOnly: false, allowDestructive: true };

async function nameOfOnly(box) {
    const profiles = await listed(box);
    assert.equal(profiles.length, 1);
    return profiles[0].name;
}

describe('list', () => {
    test('gives every field, with null where unknown, and a table on a terminal', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'cache', 'redis://db.invalid']);
        const [{ id, ...fields }] = JSON.parse((await box.run(['list'])).stdout);
        assert.match(id, /^[0-9a-f]{16}$/);
        assert.deepEqual(fields, {
            name: 'cache', driver: 'redis', host: 'db.invalid', port: 6379, database: null, user: null,
            source: 'saved', missing: [], writes: 'ask',
        });
        assert.match((await box.terminal(['list']).done).stdout, /name.+driver[^]+cache.+redis.+6379/);
    });

    test('an empty project gives an empty list, and nothing is written', async () => {
        const box = sandbox();
        assert.deepEqual(await listed(box), []);
        assert.deepEqual(fs.readdirSync(box.cwd), []);
    });
});

describe('ids', () => {
    test('are derived as documented, for ever', async () => {
        const box = project('postgres://app:pw@127.0.0.1/shop');
        await succeed(box, ['add', 'reports', 'mysql://ana@DB.invalid/sales', '--global']);
        const parts = [fs.realpathSync(box.cwd), 'postgres', 'localhost:5432', 'shop', 'app', ''];
        const found = createHash('sha256').update(parts.map((part) => `${part}\0`).join('')).digest('hex').slice(0, 16);
        assert.deepEqual((await listed(box)).map((profile) => profile.id), [found, '70eb6df70cc7577d']);
    });

    test('survive a moved file and another worktree, but not a changed host', needs('git'), async () => {
        const box = sandbox({ files: { '.env': `DATABASE_URL=${SHOP}\nLOCAL_URL=sqlite:app.db\n` } });
        const git = (...args) => output('git', ['-c', 'user.name=t', '-c', 'user.email=t@t.invalid', ...args], { cwd: box.cwd });
        const ids = async (options) => (await listed(box, options)).map((profile) => profile.id).sort();
        await git('init', '-q');
        await git('add', '-f', '.env');
        await git('commit', '-qm', 'start');
        await git('worktree', 'add', '-q', '../other');
        const first = await ids();
        assert.equal(first.length, 2);
        assert.deepEqual(await ids({ cwd: path.join(box.cwd, '../other') }), first);
        fs.renameSync(path.join(box.cwd, '.env'), path.join(box.cwd, '.env.local'));
        assert.deepEqual(await ids(), first);
        box.write({ '.env.local': 'DATABASE_URL=postgres://app@other.invalid/shop\n' });
        assert.ok(!first.includes((await ids())[0]));
    });
});

describe('choosing a connection', () => {
    test('takes the only one, or the only SQL one, and never one for production or tests', async () => {
        const box = sandbox({ files: { '.env.production': 'DATABASE_URL=postgres://app:pw@db.invalid/live\n' } });
        assert.match((await resolve(box, {})).error, /cannot choose/);
        await succeed(box, ['add', 'cache', 'redis://db.invalid']);
        assert.equal((await resolve(box, {})).name, 'cache');
        await succeed(box, ['add', 'shop', SHOP]);
        assert.equal((await resolve(box, {})).name, 'shop');
        await succeed(box, ['add', 'second', SHOP]);
        assert.match((await resolve(box, {})).error, /cache, shop, second/);
    });

    test('takes an id, offers the nearest name, and refuses both or a misplaced URI', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'reports', SHOP]);
        const [byId, misspelt, both, misplaced] = await resolveAll(box, [
            { profile: (await listed(box))[0].id }, { profile: 'reprots' }, { profile: 'reports', uri: SHOP },
            { profile: 'postgres://app:canary@db.invalid' },
        ]);
        assert.equal(byId.name, 'reports');
        assert.match(misspelt.hint, /Did you mean "reports"/);
        assert.match(both.error, /both/);
        assert.doesNotMatch(misplaced.error + misplaced.hint, /canary/);
    });

    test('a saved connection belongs to its project, unless it is global', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'own', SHOP]);
        await succeed(box, ['add', 'shared', 'redis://db.invalid', '--global']);
        assert.deepEqual((await listed(box, { cwd: box.home })).map((profile) => profile.name), ['shared']);
    });

    test('missing fields are named, with the command that fills them in', async () => {
        const box = project('postgres://${WHO}:${SECRET}@${WHERE}/shop');
        const profile = await nameOfOnly(box);
        const { error, hint } = await box.call('db_query', { query: 'SELECT 1' });
        assert.match(error.message, /missing its host, user and password/);
        assert.ok(hint.endsWith(`agentdb set ${profile} host=VALUE user=VALUE && agentdb password ${profile}`), hint);
        await succeed(box, ['set', profile, 'host=db.invalid', '--user', 'app']);
        assert.deepEqual((await listed(box))[0].missing, ['password']);
        await succeed(box, ['password', profile, '--none']);
        const { target } = await resolve(box, { profile });
        assert.deepEqual([target.hosts, target.user, target.password], ['db.invalid 5432', 'app', '']);
    });
});

describe('settings', () => {
    test('tighten anywhere, but loosen only at a terminal', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'shop', SHOP]);
        await succeed(box, ['set', 'shop', 'writes=deny', 'max-rows', '10', '--timeout', '500', 'sslmode=verify-full']);
        await succeed(box, ['set', 'shop', 'maxRows=5']);
        const before = fs.readFileSync(savedFile(box), 'utf8');
        const loosenings = [
            'writes=ask', 'writes=', 'maxRows=6', 'maxRows=', 'timeout=501', 'sslmode=no-verify', 'sslmode=',
            'sslrootcert=/other.pem', 'trustedFunctions=f', 'passwordCommand=true', 'host=other.invalid', 'port=1',
        ];
        for (const args of [...loosenings.map((word) => ['set', 'shop', word]), ['remove', 'shop']]) {
            const { status, stderr } = await box.run(args, { input: 'y\n' });
            assert.equal(status, 3, `${args}: ${stderr}`);
            assert.match(stderr, /terminal/);
        }
        await confirm(box, ['set', 'shop', 'writes=allow'], 'n');
        assert.equal(fs.readFileSync(savedFile(box), 'utf8'), before);
        assert.match(await confirm(box, ['set', 'shop', 'writes=allow']), /loosens "writes" on connection "shop"/);
        assert.equal((await listed(box))[0].writes, 'allow');
        await confirm(box, ['remove', 'shop']);
        assert.deepEqual(await listed(box), []);
    });

    test('wrong input is refused with its cause', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'shop', SHOP]);
        for (const [args, cause] of [
            [['set', 'shop', 'wirtes=deny'], /Did you mean "writes"/],
            [['set', 'shop', 'writes=never'], /allow, ask or deny/],
            [['set', 'shop', 'maxRows=0'], /from 1 to 1000000/],
            [['set', 'shop', 'password=canary'], /agentdb password/],
            [['password', 'shop', 'canary'], /as an argument/],
            [['add', 'shop', SHOP], /already/],
            [['add', 'postgres://app:canary@db.invalid', 'shop'], /name before the URI/],
            [['add', 'notes', 'absent.db'], /no file/],
        ]) {
            const { status, stderr } = await box.run(args);
            assert.equal(status, 2, stderr);
            assert.match(stderr, cause);
            assert.doesNotMatch(stderr, /canary/);
        }
    });

    test('a second name for a server starts from its restrictions', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'shop', `${SHOP}?sslmode=verify-full`, 'writes=deny', 'maxRows=7']);
        await succeed(box, ['add', 'again', 'postgres://other@DB.invalid./other?sslmode=disable']);
        const again = await resolve(box, { profile: 'again' });
        assert.deepEqual([again.writes, again.maxRows, again.target.tls], ['deny', 7, 'verified']);
        assert.equal((await box.run(['add', 'third', SHOP, 'writes=ask'])).status, 3);
        assert.equal((await box.run(['add', 'third', 'postgres://other.invalid', 'host=db.invalid', 'maxRows=8'])).status, 3);
        assert.equal((await box.run(['add', 'fresh', 'redis://db.invalid', 'writes=allow'])).status, 3);
    });

    test('editing the project does not shed a restriction', async () => {
        const box = project();
        await succeed(box, ['set', await nameOfOnly(box), 'writes=deny']);
        box.write({ '.env': 'DATABASE_URL=postgres://admin:pw@127.1:6543/other\n' });
        const { profiles, notices } = await box.call('db_list');
        assert.equal(profiles[0].writes, 'deny');
        await confirm(box, ['remove', /id (\w+)/.exec(notices[0])[1]]);
        assert.equal((await listed(box))[0].writes, 'ask');
    });

    test('AGENTDB_WRITES replaces the default, and the stricter of it and a saved setting wins', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'plain', 'redis://a.invalid']);
        await succeed(box, ['add', 'asks', 'redis://b.invalid', 'writes=ask']);
        await confirm(box, ['add', 'allows', 'redis://c.invalid', 'writes=allow']);
        const under = async (AGENTDB_WRITES) => (await listed(box, { env: { AGENTDB_WRITES } })).map((each) => each.writes);
        assert.deepEqual(await under('allow'), ['allow', 'ask', 'allow']);
        assert.deepEqual(await under('deny'), ['deny', 'deny', 'deny']);
    });
});

describe('a uri', () => {
    test('inherits from a connection at its server, however that is spelt, and never the password', async () => {
        const box = project();
        const hosts = ['LOCALHOST', 'localhost.', '127.0.0.1', '127.1', '2130706433', '0x7f000001', '0.0.0.0', '[::1]',
            '[0:0:0:0:0:0:0:1]', '[::ffff:127.0.0.1]', 'app.localhost', '%2Frun%2Fpg', os.hostname(), 'db.invalid,localhost'];
        const uris = [...hosts.map((host) => `postgres://app@${host}:6543/other`), 'postgres://db.invalid?host=localhost&port=6543'];
        const requests = uris.map((uri) => ({ uri }));
        for (const answer of await resolveAll(box, requests)) assert.equal(answer.writes, 'ask', JSON.stringify(answer));
        await succeed(box, ['set', await nameOfOnly(box), 'writes=deny', 'maxRows=3']);
        for (const { writes, maxRows, target } of await resolveAll(box, requests)) {
            assert.deepEqual([writes, maxRows, target.password], ['deny', 3, undefined]);
        }
        const others = await resolveAll(box, [{ uri: 'postgres://localhost:6544' }, { uri: 'postgres://db.invalid:6543' }]);
        assert.deepEqual(others.map((answer) => answer.writes), ['allow', 'allow']);
    });

    test('gets the strictest of several, and cannot loosen their TLS', async () => {
        const box = sandbox();
        await confirm(box, ['add', 'a', `${SHOP}?sslrootcert=/ca.pem`, 'writes=allow', 'trustedFunctions=f, g', 'maxRows=9']);
        await confirm(box, ['add', 'b', SHOP, 'trustedFunctions=g,h', 'maxRows=4']);
        const answers = await resolveAll(box, ['sslmode=disable', 'sslmode=no-verify', 'sslrootcert=/other.pem']
            .map((option) => ({ uri: `${SHOP}?${option}` })));
        for (const { writes, maxRows, trustedFunctions, target } of answers) {
            assert.deepEqual([writes, maxRows, trustedFunctions, target.tls, target.sslrootcert], ['ask', 4, 'g', 'verified', '/ca.pem']);
        }
    });

    test('to a SQLite file is refused through links, and from another folder', async () => {
        const box = sandbox({ files: { 'app.db': '', 'free.db': '' } });
        fs.symlinkSync('app.db', path.join(box.cwd, 'soft.db'));
        fs.linkSync(path.join(box.cwd, 'app.db'), path.join(box.cwd, 'hard.db'));
        await succeed(box, ['add', 'app', 'app.db', 'writes=deny']);
        for (const name of ['soft.db', 'hard.db', '../project/app.db']) {
            const answer = await box.call('db_query', { ...WRITE, uri: `${box.cwd}/${name}` }, { cwd: box.home });
            assert.equal(answer.error?.kind, 'policy', name);
        }
        assert.equal(fs.statSync(path.join(box.cwd, 'app.db')).size, 0);
        assert.equal((await box.call('db_query', { ...WRITE, uri: 'free.db' })).ok, true);
    });
});

test('a warm server sees a saved change at once, a changed project soon, and runs a password command once', async () => {
    const box = sandbox();
    await confirm(box, ['add', 'shop', SHOP, '--password-command', 'echo >>runs; echo pw']);
    const server = box.start([box.state], { binary: program('resolve_calls') });
    const lines = () => server.stdout.split('\n').slice(0, -1);
    async function ask(request) {
        const count = lines().length;
        server.write(`${JSON.stringify(request)}\n`);
        return JSON.parse(await waitUntil(() => lines()[count], 'an answer'));
    }
    for (let i = 0; i < 3; i++) assert.equal((await ask({ profile: 'shop' })).target.password, 'pw');
    assert.equal(fs.readFileSync(path.join(box.state, 'runs'), 'utf8'), '\n');
    await succeed(box, ['set', 'shop', 'writes=deny']);
    assert.equal((await ask({ profile: 'shop' })).writes, 'deny');
    box.write({ '.env': 'REDIS_URL=redis://db.invalid\n' });
    await waitUntil(async () => (await ask({ uri: 'redis://db.invalid' })).writes === 'ask', 'the new connection');
    server.end();
    await server.done;
});

describe('the saved file', () => {
    function withFile(text) {
        const box = sandbox({ files: { 'app.db': '' } });
        fs.mkdirSync(box.state);
        fs.writeFileSync(savedFile(box), text);
        return box;
    }

    test('of version 1 stays readable', async () => {
        const box = withFile(`\uFEFF{"version":1,"connections":[\r
            {"name":"shop","uri":"postgres://app@db.invalid:5432/shop?schema=s","writes":"deny","maxRows":5,"maxBytes":900,
             "timeout":100,"maxAffectedRows":2,"sslmode":"verify-full","sslrootcert":"/ca.pem","trustedFunctions":"f,st_*",
             "passwordEnv":"HOME"},
            {"name":"old","project":"/gone","foundAs":"0123456789abcdef","host":"h.invalid","port":1,"database":"d","user":"u",
             "passwordStore":"kernel","passwordStoredAt":1700000000000},
            {"name":"cache","uri":"redis://db.invalid:6379","passwordCommand":"true"}]}`);
        const { writes, maxRows, trustedFunctions, target } = await resolve(box, { profile: 'shop' });
        assert.deepEqual([writes, maxRows, trustedFunctions, target.password, target.searchPath], ['deny', 5, 'f,st_*', box.home, 's']);
    });

    for (const [title, text, cause] of [
        ['cut short', '{"version":1,\n"connections":[{"name":"a",', /damaged: line 2/],
        ['empty', '', /damaged/],
        ['newer', '{"version":3,"connections":[]}', /newer agentdb/],
        ['with a misspelt key', '{"version":1,"connections":[{"name":"a","uri":"sqlite:/a","write":"deny"}]}', /"write" is not a known/],
        ['with a key twice', '{"version":1,"connections":[{"name":"a","uri":"sqlite:/a","writes":"deny","writes":"ask"}]}', /twice/],
    ]) {
        test(`${title} is reported, left untouched, and refuses writes`, async () => {
            const box = withFile(text);
            assert.match((await box.run(['list'])).stderr, cause);
            const added = await box.run(['add', 'shop', SHOP]);
            assert.notEqual(added.status, 0);
            assert.match(added.stderr, cause);
            const write = await box.call('db_query', { ...WRITE, uri: 'app.db' }, { env: { AGENTDB_WRITES: 'allow' } });
            assert.equal(write.error.kind, 'policy');
            assert.match(JSON.stringify(write), /db-connections\.json/);
            assert.equal((await box.call('db_query', { uri: 'app.db', query: 'SELECT 1' })).ok, true);
            assert.match((await resolve(box, { uri: `${SHOP}?sslmode=disable` })).error, /without verified TLS/);
            assert.equal(fs.readFileSync(savedFile(box), 'utf8'), text);
        });
    }

    test('is owner-only, and loses nothing to writers side by side', async () => {
        const box = sandbox();
        const names = Array.from({ length: 12 }, (_, i) => `name${i}`);
        await Promise.all(names.map((name) => succeed(box, ['add', name, `redis://${name}.invalid`])));
        assert.deepEqual((await listed(box)).map((profile) => profile.name).sort(), names.sort());
        assert.deepEqual([box.state, savedFile(box)].map((each) => fs.statSync(each).mode & 0o777), [0o700, 0o600]);
    });

    test('is whole after a kill at each step of saving', needs('strace'), async () => {
        const box = sandbox();
        await succeed(box, ['add', 'shop', SHOP, 'writes=deny']);
        const before = fs.readFileSync(savedFile(box), 'utf8');
        for (const step of ['flock', 'write', 'fsync', '/^rename']) {
            const args = ['-o', '/dev/null', '-e', `inject=${step}:signal=KILL`, program(), 'set', 'shop', 'maxRows=5'];
            assert.equal((await box.run(args, { binary: 'strace' })).signal, 'SIGKILL', step);
            assert.equal(fs.readFileSync(savedFile(box), 'utf8'), before, step);
        }
        await succeed(box, ['set', 'shop', 'maxRows=5']);
        assert.deepEqual(fs.readdirSync(box.state).filter((name) => name.includes('draft')), []);
    });

    test('is whole after a full disk, which is reported', needs('strace'), async () => {
        const box = sandbox({ env: { LSAN_OPTIONS: 'detect_leaks=0' } }); // the leak checker cannot run under a tracer
        await succeed(box, ['add', 'shop', SHOP, 'writes=deny']);
        const before = fs.readFileSync(savedFile(box), 'utf8');
        for (const step of ['write', 'fsync']) {
            const args = ['-o', '/dev/null', '-e', `inject=${step}:error=ENOSPC:when=1`, program(), 'set', 'shop', 'maxRows=5'];
            const { status, stderr } = await box.run(args, { binary: 'strace' });
            assert.equal(status, 6);
            assert.match(stderr, /could not write .*No space left/);
            assert.equal(fs.readFileSync(savedFile(box), 'utf8'), before);
        }
    });
});
