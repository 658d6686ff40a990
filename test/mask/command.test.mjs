// agentdb mask, hidden connections, and the key behind the pseudonyms.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { listed, savedFile, succeed } from '../support/connections.mjs';
import { ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { PSEUDONYM, assertNothingReal, assertRefused } from '../support/masks.mjs';
import { standInOracle } from '../support/oracle.mjs';

const PERSONAL = {
    contact: 'zoe@real.test', reach: '+47 22 12 34 56', paid_with: '4242 4242 4242 4242', ref: '123-45-6789',
    kept: `$2b$10$${'real'.repeat(13)}x`, bearer: 'sk_test_real0123456789abcdef', lastName: 'real-name',
};
const HARMLESS = { title: 'Hello there', born_in: '2024-01-31', uuid: '3f2504e0-4f89-11d3-9a0c-0305e82c3301', email_count: '12', code: '1234567890123' };
const ROW = { ...PERSONAL, ...HARMLESS };

async function boxWithUsers(settings = []) {
    const db = await freshDatabase('sqlite');
    await db.exec("CREATE TABLE users (email text); INSERT INTO users VALUES ('zoe@real.test')");
    const box = sandbox();
    await succeed(box, ['add', 'shop', db.path, ...settings]);
    return { box, db, read: (more) => box.call('db_query', { query: 'SELECT email FROM users', ...more }) };
}

eachEngine(ENGINES, 'agentdb mask', (db) => {
    test('suggests by name and by shape, prints no value, and applies only when asked', async () => {
        const box = sandbox({ files: { '.env': `DATABASE_URL=${db.uri}\n` } });
        const suggest = async (...flags) => assertNothingReal(JSON.parse((await box.run(['mask', '--envelope', ...flags])).stdout));
        const expected = db.engine === 'redis' ? ['people:*'] : Object.keys(PERSONAL).map((column) => `people.${column}`.toLowerCase());
        assert.deepEqual((await suggest()).suggestions.map(({ rule }) => rule.toLowerCase()), expected);
        assert.equal(fs.existsSync(savedFile(box)), false);
        assert.match(assertNothingReal(await box.run(['mask', '--apply'])).stdout, /^added +people\S+ +email address, by/);
        const { mask, suggestions, unmatched } = await suggest();
        assert.deepEqual([mask.length, suggestions, unmatched], [expected.length, [], undefined]);
        const preview = assertNothingReal(await box.run(['preview', db.engine === 'redis' ? 'people:1' : 'people']));
        assert.match(preview.stdout, /masked:/);
        await succeed(box, ['set', (await listed(box))[0].name, 'mask+=people.nope', 'hide=gone']);
        assert.deepEqual((await suggest()).unmatched, ['people.nope', 'gone']);
    });
}, (db) => {
    if (db.mongo) return db.mongo.collection('people').insertOne({ ...ROW });
    if (db.engine === 'redis') return db.exec([1, 2, 3].map((id) => `HSET people:${id} contact ${PERSONAL.contact}\nSET hits:${id} 7`).join('\n'));
    return db.exec(`CREATE TABLE people (${Object.keys(ROW).map((name) => `${name} text`)});
        INSERT INTO people VALUES (${Object.values(ROW).map((value) => `'${value}'`)})`);
});

test('a rule that matches nothing is reported with every answer', async () => {
    const { read } = await boxWithUsers(['mask=user.email']);
    assert.match((await read()).notices.join(), /match nothing.*: user\.email/);
});

test('a uri gets the masks of the connection that it leads to', async () => {
    const { db, read } = await boxWithUsers(['mask=users.email']);
    assert.deepEqual((await read({ uri: db.uri })).rows, (await read()).rows);
});

test('a hidden connection is not listed and cannot be used, but set still knows it', async () => {
    const { box, db, read } = await boxWithUsers(['hidden=true']);
    assert.deepEqual(await listed(box), []);
    for (const choice of [{ profile: 'shop' }, { uri: db.uri }]) assertRefused(await read(choice), /hidden/);
    for (const choice of [{}, { profile: 'shoq' }]) assert.doesNotMatch(JSON.stringify(await read(choice)), /shop/);
    await succeed(box, ['set', 'shop', 'maxRows=5']);
});

test('a damaged file that held masks refuses reads too', async () => {
    const { box, db, read } = await boxWithUsers(['mask=users.email']);
    fs.appendFileSync(savedFile(box), 'oops');
    assert.match(assertNothingReal(await read({ uri: db.uri })).error.message, /damaged/);
});

test('so does one that has lost its rules, or cannot be read', async () => {
    const { box, db, read } = await boxWithUsers(['mask=users.email']);
    const file = savedFile(box), whole = fs.readFileSync(file);
    const assertFails = async (cause) => assert.match(assertNothingReal(await read({ uri: db.uri })).error.message, cause);
    fs.truncateSync(file, 30);
    await assertFails(/damaged/);
    fs.rmSync(file);
    fs.mkdirSync(file);
    await assertFails(/could not be read/);
    fs.rmdirSync(file);
    fs.writeFileSync(file, whole);
    assert.match((await read()).rows[0].email, PSEUDONYM);
    fs.truncateSync(file, 0);
    await assertFails(/damaged/);
});

test('so does one that is gone, until the user gives its rules up', async () => {
    const { box, db, read } = await boxWithUsers(['mask=users.email']);
    fs.rmSync(savedFile(box));
    assert.match(assertNothingReal(await read({ uri: db.uri })).error.message, /is gone.*removing masks-in-use/);
    assert.notEqual((await box.run(['add', 'again', db.path])).status, 0);
    fs.rmSync(path.join(box.state, 'masks-in-use'));
    assert.deepEqual((await read({ uri: db.uri })).rows, [{ email: 'zoe@real.test' }]);
});

test('pseudonyms stay while the key does, which is owner-only', async () => {
    const { box, read } = await boxWithUsers(['mask=users.email']);
    const email = async () => (await read()).rows[0].email, file = path.join(box.state, 'mask-key');
    const [first, second] = await Promise.all([email(), email()]);
    assert.match(first, PSEUDONYM);
    assert.deepEqual([second, fs.statSync(file).mode & 0o777], [first, 0o600]);
    fs.writeFileSync(file, `agentdb mask key, version 1\n${'ab'.repeat(32)}\n`);
    assert.notEqual(await email(), first);
    fs.writeFileSync(file, '');
    assert.match((await read()).error.message, /mask-key is damaged/);
});

test('on Oracle a connection with a rule runs no statement', async (t) => {
    const server = await standInOracle(t);
    const box = sandbox({ files: { '.env': `DATABASE_URL=${server.uri}\n` }, env: server.env });
    await succeed(box, ['set', (await listed(box))[0].name, 'mask=users.email']);
    assertRefused(await box.call('db_query', { query: 'SELECT email FROM users' }), /on Oracle agentdb cannot hold them/);
    assert.doesNotMatch(JSON.stringify(server.log), /users/);
});
