// Which connection and which database a call reaches, and logins that are written nowhere.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { eachEngine, execOn, freshDatabase } from '../support/database.mjs';
import { needsServer, sharedServer, startServer, uriOf } from '../support/servers.mjs';
import { scratchFolder } from '../support/system.mjs';

const project = (uri, more) => sandbox({ files: { '.env': `DATABASE_URL=${uri}\n`, ...more } });
const value = (answer) => Object.values(answer.rows?.[0] ?? assert.fail(JSON.stringify(answer)))[0];

async function succeed(box, args) {
    const { status, stderr } = await box.run(args);
    assert.equal(status, 0, stderr);
}

eachEngine(['postgres', 'mariadb'], 'another database', (db) => {
    const CURRENT = db.engine === 'postgres' ? 'SELECT current_database()' : 'SELECT database()';

    test('every tool takes one, by name or by uri', async () => {
        const other = await freshDatabase(db.engine);
        await other.exec('CREATE TABLE elsewhere (n int)');
        const box = project(db.uri), { database } = other;
        assert.equal(value(await box.call('db_query', { query: CURRENT })), db.database);
        assert.equal(value(await box.call('db_query', { query: CURRENT, database })), database);
        assert.equal(value(await box.call('db_query', { query: CURRENT, database, uri: db.uri })), database);
        assert.match((await box.run(['tables', '--database', database])).stdout, /elsewhere/);
        assert.ok((await box.call('db_explain', { query: 'SELECT * FROM elsewhere', database })).ok);
        assert.match((await box.call('db_health', { database: 'no_such' })).error.message, /no_such/);
    });

    test('the settings of both hold', async () => {
        const other = await freshDatabase(db.engine);
        const box = project(db.uri, { '.env.production': `DATABASE_URL=${other.uri}\n` });
        const [own, guarded] = (await box.call('db_list')).profiles.map(({ name }) => name);
        await succeed(box, ['set', own, 'maxRows=1']);
        await succeed(box, ['set', guarded, 'writes=deny']);
        const there = { profile: own, database: other.database };
        assert.equal((await box.call('db_query', { ...there, query: 'SELECT 1 UNION SELECT 2' })).rowCount, 1);
        const write = await box.call('db_query', { ...there, query: 'CREATE TABLE t (n int)', readOnly: false, allowDestructive: true },
            { env: { AGENTDB_WRITES: 'allow' } });
        assert.equal(write.error?.kind, 'policy');
    });
});

test('Redis takes a number', needsServer('redis'), async () => {
    const db = await freshDatabase('redis');
    await db.exec('SELECT 3\nSET place three');
    assert.equal(value(await project(db.uri).call('db_query', { query: 'GET place', database: '3' })), 'three');
});

describe('MongoDB', needsServer('mongodb'), () => {
    test('the login stays in the database of the URI', async () => {
        const [home, other] = [await freshDatabase('mongodb'), await freshDatabase('mongodb')];
        await other.mongo.collection('items').insertOne({ _id: 7 });
        await home.mongo.command({ createUser: 'local', pwd: 'pw', roles: [{ role: 'read', db: other.database }] });
        const box = project(`mongodb://local:pw@${home.host}:${home.port}/${home.database}`);
        assert.equal(value(await box.call('db_query', { collection: 'items', query: '{}', database: other.database })), 7);
        await home.mongo.command({ dropUser: 'local' });
    });

    test('a name beside the URL is the database, and "agentdb mongo" picks MongoDB', async () => {
        const db = await freshDatabase('mongodb');
        await db.mongo.collection('items').insertOne({ _id: 7 });
        const box = project('sqlite:app.db', {
            'api/.env': `MONGO_URL=mongodb://${db.user}:${db.password}@${db.host}:${db.port}\nDB_NAME=${db.database}\n`,
        });
        assert.deepEqual(JSON.parse((await box.run(['mongo', 'find', 'items'])).stdout), [{ _id: 7 }]);
        assert.equal((await box.call('db_list')).profiles.find(({ driver }) => driver === 'mongodb').database, db.database);
    });
});

test('in a monorepo, the connection nearest to the working folder is the default', async () => {
    const names = ['shop', 'blog', 'common'];
    const [shop, blog, common] = await Promise.all(names.map(() => freshDatabase('sqlite')));
    await Promise.all([shop, blog, common].map((db, i) => db.exec(`CREATE VIEW me AS SELECT '${names[i]}'`)));
    const box = sandbox({ files: {
        '.git/HEAD': '', 'apps/shop/.env': `DATABASE_URL=${shop.uri}`, 'apps/shop/src/main.js': '', 'apps/shop-web/main.js': '',
        'apps/blog/prisma/.env': `DATABASE_URL=${blog.uri}`, 'apps/blog-worker/.env': `DATABASE_URL=${blog.uri}`,
    } });
    const from = (folder) => box.call('db_query', { query: 'SELECT * FROM me' }, { cwd: `${box.cwd}/${folder}` });
    for (const [folder, name] of [['apps/shop/src', 'shop'], ['apps/blog', 'blog'], ['apps/blog-worker', 'blog']])
        assert.equal(value(await from(folder)), name);
    for (const folder of ['.', 'apps', 'apps/shop-web']) assert.match((await from(folder)).error.message, /cannot choose/);
    box.write({ '.env': `DATABASE_URL=${common.uri}` });
    for (const [folder, name] of [['.', 'common'], ['apps/shop-web', 'common'], ['apps/shop', 'shop']]) assert.equal(value(await from(folder)), name);
});

describe('a password that is written nowhere', () => {
    const WHO = { query: 'SELECT current_user' };

    test('is tried without, by trust and by peer', needsServer('postgres'), async (t) => {
        const rules = `${scratchFolder()}/hba.conf`;
        fs.chmodSync(rules.replace('/hba.conf', ''), 0o755);
        fs.writeFileSync(rules, 'local all all peer\nhost all agentdb 127.0.0.1/32 trust\n');
        const server = await startServer('postgres', { args: [`--hba_file=${rules}`, '-k', '/tmp'] });
        t.after(() => server.shutDown());
        const address = `127.0.0.1:${server.port}/postgres`, { username } = os.userInfo();
        const box = project(`postgres://agentdb@${address}`);
        assert.equal(value(await box.call('db_query', WHO)), 'agentdb');
        assert.deepEqual((await box.call('db_list')).profiles[0].missing, ['password']);

        await execOn(server, `CREATE ROLE "${username}" LOGIN`);
        const rails = sandbox({ files: { 'config/database.yml': `development:\n  adapter: postgresql\n  database: postgres\n  port: ${server.port}\n` } });
        assert.equal(value(await rails.call('db_query', WHO)), username);

        for (const password of ['${DB_PASSWORD}', '<password>']) {
            const { error } = await project(`postgres://agentdb:${password}@${address}`).call('db_query', WHO);
            assert.match(error.message, /is missing its password$/);
        }
    });

    for (const engine of ['postgres', 'mariadb', 'mysql']) {
        test(`is asked for once ${engine} has refused`, needsServer(engine), async () => {
            const server = await sharedServer(engine);
            const { error, hint } = await project(uriOf(server).replace(`:${server.password}`, '')).call('db_query', WHO);
            assert.match(error.message, /is missing its password: could not connect to /);
            assert.match(hint, /agentdb password \w+$/);
        });
    }

    test('is not asked for where nothing listens', async () => {
        const { error, hint } = await project('postgres://app@127.0.0.1:1/app').call('db_query', WHO);
        assert.doesNotMatch(error.message + hint, /password/);
    });
});

// A label of over 63 characters fails in the resolver itself, so no name server is asked.
const SERVICE = 'db'.repeat(32);
for (const [image, scheme, port] of [['postgres', 'postgres', 5432], ['mysql', 'mysql', 3306], ['redis', 'redis', 6379], ['mongo', 'mongodb', 27017]]) {
    test(`a ${image} that exists only inside a compose network says so`, async () => {
        const box = project(`${scheme}://app:pw@${SERVICE}:${port}/1`, { 'compose.yaml': `services:\n  ${SERVICE}:\n    image: ${image}\n` });
        const { error, hint } = await box.call('db_health', { profile: (await box.call('db_list')).profiles[0].name });
        assert.equal(error.kind, 'connection');
        assert.match(hint, new RegExp(`only inside the compose network.*"127.0.0.1:${port}:${port}"`));
    });
}
