// Masks on MongoDB and Redis.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { eachEngine } from '../support/database.mjs';
import { PSEUDONYM, assertNothingReal, assertRefused, maskedSession } from '../support/masks.mjs';

eachEngine(['mongodb'], 'masks', (db) => {
    const ask = async (query, more) => assertNothingReal(await db.agent.query(query, { collection: 'users', ...more }));
    const write = async (query, more) => ask(query, { readOnly: false, allowDestructive: true, ...more });
    after(() => db.agent?.close());

    test('find, count, distinct and $lookup see pseudonyms', async () => {
        const { rows, masked } = await ask({});
        assert.match(rows[0].address.street, PSEUDONYM);
        assert.deepEqual([rows[0].address.city, rows[2], masked], ['Oslo', { _id: 3, email: null }, ['users.email', 'users.address.street']]);
        assert.deepEqual((await ask({ email: rows[1].email }, { projection: { _id: 1 } })).rows, [{ _id: 2 }]);
        assert.deepEqual((await ask({ email: { $regex: '@' } }, { action: 'count' })).rows, [{ count: 0 }]);
        assert.equal((await ask({}, { action: 'distinct', field: 'address.street' })).rows.length, 1);
        const lookup = { $lookup: { from: 'users', localField: 'email', foreignField: 'email', as: 'user' } };
        assert.equal((await ask([lookup], { action: 'aggregate', collection: 'logins' })).rows[0].user[0]._id, 2);
        const rebinding = { $lookup: { from: 'logins', let: { CURRENT: {} }, pipeline: [lookup], as: 'all' } };
        assert.equal((await ask([rebinding], { action: 'aggregate', collection: 'logins' })).rows[0].all[0].user[0]._id, 2);
    });

    test('pages follow each other, and a cursor holds no value', async () => {
        const first = await ask({}, { sort: { email: -1 }, limit: 2 });
        assert.doesNotMatch(Buffer.from(first.nextCursor, 'hex').toString('latin1'), /real/);
        const second = await ask({}, { sort: { email: -1 }, limit: 2, cursor: first.nextCursor });
        assert.deepEqual([...first.rows, ...second.rows].map(({ _id }) => _id).sort(), [1, 2, 3]);
    });

    test('an offset counts in every kind of read', async () => {
        assert.deepEqual((await ask({}, { projection: { _id: 1 }, offset: 1 })).rows, [{ _id: 2 }, { _id: 3 }]);
        assert.deepEqual((await ask([{ $sort: { _id: 1 } }, { $project: { _id: 1 } }], { action: 'aggregate', offset: 2 })).rows, [{ _id: 3 }]);
        const first = await ask({}, { action: 'distinct', field: '_id', offset: 1, limit: 1 });
        const second = await ask({}, { action: 'distinct', field: '_id', cursor: first.nextCursor });
        assert.deepEqual([first.rows, second.rows], [[{ value: 2 }], [{ value: 3 }]]);
    });

    test('forms that a pipeline lacks are refused with another way', async () => {
        for (const projection of [{ tags: { $slice: 1 } }, { tags: { $slice: [1, 2] } }, { tags: { $elemMatch: { a: 1 } } }, { 'tags.$': 1 }])
            assertRefused(await ask({}, { projection }), /only find has/);
        assertRefused(await ask({}, { sort: { $natural: -1 } }), /\$natural/);
        assertRefused(await ask({}, { action: 'distinct', field: 'tags.0' }), /place in an array/);
        assert.deepEqual((await ask({ _id: 1 }, { projection: { two: { $slice: [[7, 8, 9], 2] } } })).rows, [{ _id: 1, two: [7, 8] }]);
    });

    test('a lookup by _id still uses its index, and no tool shows a real value or a hidden name', async () => {
        assert.match(assertNothingReal(await db.agent.call('db_explain', { collection: 'users', query: { _id: 1 } })).plan, /IDHACK|IXSCAN/);
        for (const [tool, args] of [['db_schema', { detail: 'full' }], ['db_schema', { collection: 'users', detail: 'values' }],
            ['db_query', { action: 'listCollections', query: {} }], ...['activity', 'slow', 'indexes', 'storage'].map((check) => ['db_health', { check }])]) {
            const answer = assertNothingReal(await db.agent.call(tool, args));
            assert.ok(answer.ok, JSON.stringify(answer));
            assert.doesNotMatch(JSON.stringify(answer), /vault/);
        }
    });

    test('views, hidden collections and writes that read masked fields are refused', async () => {
        assertRefused(await ask({}, { collection: 'contacts' }), /view "contacts" reads collection "users"/);
        assertRefused(await ask([{ $unionWith: 'vault' }], { action: 'aggregate' }), /"vault" is hidden/);
        assertRefused(await write({ a: 1 }, { action: 'insert', collection: 'vault' }), /hidden/);
        assertRefused(await write({ 'address.0.street': { $gt: 'm' } }, { action: 'delete' }), /address\.street/);
        assertRefused(await write({ _id: 1 }, { action: 'update', update: { $rename: { address: 'home' } } }), /masked fields/);
        assertRefused(await write({ _id: 1 }, { action: 'update', update: [{ $set: { name: '$email' } }] }), /pipeline/);
        assertRefused(await write([{ $out: 'copied' }], { action: 'aggregate', allowWriteStages: true }), /masked fields/);
        assertRefused(await write({ $where: 'this.email[0] == "a"' }), /masked fields/);
    });

    test('a blind write runs, and its impact, errors and undo show nothing real', async () => {
        assert.equal((await write({ _id: 1 }, { action: 'update', update: { $set: { email: 'abe@real.test' } } })).error.kind, 'database');
        assert.match((await ask({ _id: 1 }, { action: 'delete', dryRun: true })).impact.sample[0].before.address.street, /^masked:/);
        const { undo } = await write({ _id: 1 }, { action: 'delete', keepUndo: true });
        assertNothingReal(await db.agent.call('db_undo', { id: undo.id, dryRun: true }));
        assert.ok((await db.agent.call('db_undo', { id: undo.id, readOnly: false })).ok);
        assert.equal((await db.mongo.collection('users').findOne({ _id: 1 })).email, 'zoe@real.test');
    });
}, async (db) => {
    const address = { street: 'real-street', city: 'Oslo' };
    await db.mongo.collection('users').insertMany([{ _id: 1, email: 'zoe@real.test', address }, { _id: 2, email: 'abe@real.test', address }, { _id: 3, email: null }]);
    await db.mongo.collection('users').createIndex({ email: 1 }, { unique: true });
    await db.mongo.collection('logins').insertOne({ email: 'abe@real.test' });
    await db.mongo.collection('vault').insertOne({ secret: 'real-secret' });
    await db.mongo.createCollection('contacts', { viewOn: 'users', pipeline: [] });
    db.agent = await maskedSession(db, ['mask=users.email,logins.email,users.address.street', 'hide=vault']);
});

eachEngine(['redis'], 'masks', (db) => {
    const ask = async (query, more) => assertNothingReal(await db.agent.query(query, more));
    after(() => db.agent?.close());

    test("a masked key's values are pseudonyms, and its fields and size are not", async () => {
        const { rows: [{ value }], masked } = await ask('GET session:1');
        assert.match(value, PSEUDONYM);
        assert.deepEqual(masked, ['session:1']);
        assert.deepEqual((await ask('HGETALL session:2')).rows, [{ field: 'token', value }]);
        assert.deepEqual((await ask('HSCAN session:2 0 MATCH t*')).rows, [{ field: 'token', value }]);
        assertRefused(await db.agent.write(`SET session:1 ${value}`), /holds a pseudonym/);
        assert.deepEqual((await ask('MGET session:1 session:none')).rows, [{ value }, { value: null }]);
        assert.deepEqual((await ask('ZRANGE session:3 0 -1 WITHSCORES')).rows[0].member, value);
        assert.deepEqual([(await ask('HLEN session:2')).rows, (await ask('GET plain')).rows], [[{ value: 1 }], [{ value: 'open' }]]);
    });

    test('whatever looks into one, or reaches keys that it does not name, is refused', async () => {
        for (const query of ['GETRANGE session:1 0 0', 'STRLEN session:1', 'DUMP session:1', 'ZSCORE session:3 x', 'ZSCAN session:3 0 MATCH r*', 'LCS plain session:1',
            'MGET plain session:1', 'SORT ids GET session:*', 'SLOWLOG GET', 'RENAME session:1 plain', 'COPY session:1 copied', 'SET session:1 x GET',
            'EVAL "return redis.call(\'get\', \'session:1\')" 0', 'FLUSHDB'])
            assertRefused(await db.agent.write(query), /masks/, query);
    });

    test('a hidden key is not listed, read or written', async () => {
        for (const query of ['GET vault:1', 'EXISTS plain vault:1', 'DEL vault:1', 'RENAME plain vault:2']) assertRefused(await db.agent.write(query), /hidden/, query);
        for (const answer of [await ask('KEYS *'), await ask('SCAN 0 COUNT 1000'), await db.agent.call('db_schema'), await db.agent.call('db_health', { check: 'storage' })]) {
            assert.match(JSON.stringify(answer), /session/);
            assert.doesNotMatch(JSON.stringify(assertNothingReal(answer)), /vault/);
        }
    });

    test('a blind write runs, and its impact and undo show nothing real', async () => {
        for (const key of ['session:1', 'session:2', 'session:3']) await ask(`DEL ${key}`, { dryRun: true });
        assertNothingReal(await db.agent.call('db_health', { check: 'slow' }));
        const { undo } = await ask('DEL session:1', { readOnly: false, keepUndo: true });
        assertNothingReal(await db.agent.call('db_undo', { id: undo.id, dryRun: true }));
        assert.ok((await db.agent.call('db_undo', { id: undo.id, readOnly: false })).ok);
        assert.equal(await db.exec('GET session:1'), 'real-token');
    });
}, async (db) => {
    await db.exec('CONFIG SET slowlog-log-slower-than 0\nSET session:1 real-token\nHSET session:2 token real-token\nZADD session:3 1 real-token\nSET vault:1 real-secret\nSET plain open');
    db.agent = await maskedSession(db, ['mask=session:*', 'hide=vault:*']);
});
