// Passwords log in from each place that can hold one, and show up nowhere.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { allText, confirm, listed, resolve, succeed } from '../support/connections.mjs';
import { NEEDS_KEYRING, privateKeyring } from '../support/keyring.mjs';
import { needsServer, sharedServer, uriOf } from '../support/servers.mjs';

const QUERIES = {
    postgres: { query: 'SELECT 1' },
    mariadb: { query: 'SELECT 1' },
    mysql: { query: 'SELECT 1' },
    mongodb: { query: '{}', action: 'listCollections' },
    redis: { query: 'PING' },
};

const withoutPassword = (server) => uriOf(server).replace(/:[^:@]*@/, '@');

async function assertLogsIn(box, profile, options) {
    const answer = await box.call('db_query', { profile, query: 'SELECT 1' }, options);
    assert.equal(answer.ok, true, JSON.stringify(answer));
}

describe('in a real gnome-keyring', NEEDS_KEYRING, () => {
    const env = privateKeyring();
    const search = async (id) => (await sandbox({ env }).run(['lookup', 'service', 'agentdb', 'connection', id], { binary: 'secret-tool' })).stdout;

    test('one typed unseen logs in, follows a moved file, and is not sent to a changed host', needsServer('postgres'), async () => {
        const server = await sharedServer('postgres');
        const box = sandbox({ env, files: { '.env': `DATABASE_URL=${withoutPassword(server)}\n` } });
        const [{ name, missing }] = await listed(box);
        assert.deepEqual(missing, ['password']);
        const typing = box.terminal(['password', name]);
        await typing.waitFor(/Password: /);
        typing.write(`${server.password}\n`);
        const { stdout } = await typing.done;
        assert.match(stdout, /Secret Service/);
        assert.ok(!(stdout + allText(box.home)).includes(server.password));
        await assertLogsIn(box, name);

        fs.rmSync(`${box.cwd}/.env`);
        box.write({ 'api/.env': `DATABASE_URL=${withoutPassword(server)}\n` });
        await assertLogsIn(box);
        box.write({ 'api/.env': `DATABASE_URL=${withoutPassword({ ...server, host: 'other.invalid' })}\n` });
        assert.equal((await resolve(box, {})).target.password, undefined);
    });

    test('one in an added URI is stored exactly, and goes with its address', async () => {
        const box = sandbox({ env });
        const password = ' pä"s\\s\n$x ';
        await succeed(box, ['add', 'shop'], { input: `postgres://app:${encodeURIComponent(password)}@db.invalid/shop\n` });
        const [{ id }] = await listed(box);
        assert.equal(await search(id), password);
        assert.equal((await resolve(box, { profile: 'shop' })).target.password, password);
        await succeed(box, ['add', 'again', 'postgres://app@db.invalid/shop']);
        assert.equal((await resolve(box, { profile: 'again' })).target.password, undefined);
        await confirm(box, ['set', 'shop', 'host=other.invalid']);
        assert.equal((await resolve(box, { profile: 'shop' })).target.password, undefined);
        assert.equal(await search(id), '');
    });
});

test('without a desktop the kernel keyring holds it, until reboot', needsServer('postgres'), async (t) => {
    const server = await sharedServer('postgres');
    const box = sandbox({ env: { PATH: '/nonexistent' } });
    await succeed(box, ['add', 'shop', withoutPassword(server)]);
    const { status, stderr } = await box.run(['password', 'shop'], { input: `${server.password}\r\n` });
    assert.ok(!allText(box.home).includes(server.password));
    if (status !== 0) {
        t.diagnostic('this machine forbids the kernel keyring, as containers often do');
        assert.match(stderr, /could not reach a credential store[^]*passwordEnv/);
        return;
    }
    assert.match(stderr, /until reboot/);
    await assertLogsIn(box, 'shop');
    await succeed(box, ['password', 'shop', '--forget']);
    assert.equal((await resolve(box, { profile: 'shop' })).target.password, undefined);
});

test('a variable or a command gives it, and their failures say nothing that they said', needsServer('postgres'), async () => {
    const server = await sharedServer('postgres');
    const box = sandbox();
    const options = { env: { SECRET: server.password } };
    const failure = (more) => box.call('db_query', { query: 'SELECT 1', ...more }, options);
    await succeed(box, ['add', 'shop', withoutPassword(server), '--password-env', 'SECRET']);
    await assertLogsIn(box, 'shop', options);
    assert.match((await resolve(box, {})).error, /"SECRET", is not set/);

    await confirm(box, ['set', 'shop', 'passwordCommand=printf "%s\\nsecond line\\n" "$SECRET"']);
    await assertLogsIn(box, 'shop', options);
    await confirm(box, ['set', 'shop', 'passwordCommand=echo "$SECRET"; echo "$SECRET" >&2; exit 4']);
    const failed = await failure();
    assert.match(failed.error.message, /ended with status 4/);
    assert.ok(!JSON.stringify(failed).includes(server.password));
    await confirm(box, ['set', 'shop', 'passwordCommand=sleep 60']);
    assert.equal((await failure({ timeout: 200 })).error.kind, 'timeout');
});

for (const [engine, query] of Object.entries(QUERIES)) {
    test(`${engine}: a canary is in no output, error, log or state file`, needsServer(engine), async () => {
        const server = await sharedServer(engine);
        const wrong = uriOf({ ...server, password: 'c4nary/p@ss' });
        const box = sandbox();
        const results = [];
        for (const [uri, status] of [[uriOf(server), 0], [wrong, 4]]) {
            box.write({ '.env': `DATABASE_URL=${uri}\n` });
            const [{ name }] = await listed(box);
            for (const choice of [{ uri }, { profile: name }]) {
                const result = await box.run(['call', 'db_query', JSON.stringify({ ...query, ...choice })]);
                assert.equal(JSON.parse(result.stdout).error?.kind, status ? 'connection' : undefined, result.stdout);
                results.push(result);
            }
            for (const args of [['list'], ['set', name, 'maxRows=5'], ['health', '-c', uri], ['log'], ['status']]) {
                results.push(await box.run(args));
            }
        }
        const seen = results.map((result) => result.stdout + result.stderr).join('') + allText(box.home);
        assert.ok(seen.includes(server.host));
        for (const canary of ['c4nary', server.password]) assert.ok(!seen.includes(canary), canary);
    });
}
