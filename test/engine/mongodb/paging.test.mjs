// nextCursor on MongoDB. The server's own sort is the judge of every order.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eachEngine } from '../../support/database.mjs';
import { allPages, answerOf, failureOf, numbered } from '../../support/mongodb.mjs';

async function mixedValues() {
    const { Binary, Decimal128, MaxKey, ObjectId, Timestamp } = await import('mongodb');
    return {
        last: new MaxKey(),
        comparable: [
            null, undefined, NaN, Decimal128.fromString('NaN'), -Infinity, -1, 1, Decimal128.fromString('1.0'), 1.5,
            9007199254740992n, 9007199254740993n, '', 'a', 'é', {}, { $gt: 0 }, { x: 1 }, new Binary(Buffer.from('b')),
            new ObjectId('65f1a2b3c4d5e6f708192a3b'), false, true, new Date(-1), new Date(5), new Timestamp({ t: 1, i: 1 }),
        ],
    };
}

eachEngine(['mongodb'], 'paging', (db) => {
    const idsOf = (rows) => rows.map((row) => row._id);
    const sortedByServer = (collection, sort) => {
        const withId = { ...sort, _id: sort._id ?? Object.values(sort).at(-1) };
        return db.mongo.collection(collection).find({}, { sort: withId }).toArray();
    };

    test('pages follow the order of mixed types, nulls and missing keys', async () => {
        const { comparable } = await mixedValues();
        const documents = numbered(comparable.length, (id) => {
            const v = comparable[id * 7 % comparable.length];
            return { group: id % 2, ...(v !== undefined && { v, in: { v } }) };
        });
        await db.mongo.collection('mixed').insertMany(documents);
        for (const [sort, limit] of [[{ v: 1 }, 1], [{ v: -1 }, 1], [{ group: -1, 'in.v': 1 }, 3], [{ 'in.v': -1, _id: 1 }, 3]]) {
            const rows = await allPages(db, { collection: 'mixed', sort, limit });
            assert.deepEqual(idsOf(rows), idsOf(await sortedByServer('mixed', sort)), JSON.stringify(sort));
        }
    });

    test('values that only end an order are reached too', async () => {
        const { last } = await mixedValues();
        await db.mongo.collection('ends').insertMany([{ _id: 'a', v: 2 }, { _id: 1, v: 1 }, { _id: new Date(0), v: null }, { _id: true, v: [] }]);
        assert.equal((await allPages(db, { collection: 'ends', sort: { v: -1 }, limit: 1 })).length, 4);
        await db.mongo.collection('ends').replaceOne({ _id: true }, { v: last });
        assert.equal((await allPages(db, { collection: 'ends', sort: { v: 1 }, limit: 1 })).length, 4);
        assert.deepEqual(idsOf(await allPages(db, { collection: 'ends', limit: 1 })), [1, 'a', true, { $date: '1970-01-01T00:00:00Z' }]);
    });

    test('inserts between pages neither repeat nor skip a document', async () => {
        const collection = db.mongo.collection('busy');
        await collection.insertMany(numbered(20, (id) => ({ rank: id % 3, old: true })));
        for (const sort of [undefined, { rank: -1 }]) {
            const rows = await allPages(db, { collection: 'busy', sort, limit: 6 },
                async () => collection.insertOne({ _id: -await collection.countDocuments(), rank: 9 }));
            assert.equal(new Set(idsOf(rows)).size, rows.length);
            assert.equal(rows.filter((row) => row.old).length, 20);
        }
    });

    test('a projection may hide the keys', async () => {
        const sort = { 'a.rank': -1 };
        const names = (await sortedByServer('ranked', sort)).map(({ name }) => name);
        for (const [projection, shown] of [
            [{ _id: 0, name: 1 }, (name) => ({ name })],
            [{ _id: 0, a: 0 }, (name) => ({ name })],
            [{ _id: 0, name: 1, a: '$name' }, (name) => ({ name, a: name })],
        ]) {
            assert.deepEqual(await allPages(db, { collection: 'ranked', sort, projection, limit: 4 }), names.map(shown));
        }
    });

    test("a collection's collation orders its pages", async () => {
        const words = await db.mongo.createCollection('words', { collation: { locale: 'en', strength: 1 } });
        await words.insertMany(numbered(6, (id) => ({ word: 'bAaBéE'[id] })));
        const rows = await allPages(db, { collection: 'words', sort: { word: 1 }, limit: 1 });
        assert.equal(rows.map((row) => row.word).join(''), 'AabBéE');
    });

    test('the offset counts once, and a cut by maxBytes goes on where it ended', async () => {
        assert.deepEqual(idsOf(await allPages(db, { collection: 'ranked', offset: 3, limit: 4 })), [3, 4, 5, 6, 7, 8, 9]);
        assert.deepEqual(idsOf(await allPages(db, { collection: 'ranked', maxBytes: 150 })), idsOf(numbered(10)));
        assert.equal((await answerOf(db, { collection: 'ranked', limit: 10 })).truncated, false);
    });

    test('an index on the sort key still spares the server a scan', async () => {
        const events = db.mongo.collection('events');
        await events.insertMany(numbered(3000, (id) => ({ at: new Date(id * 1000) })));
        await events.createIndex({ at: 1 });
        await db.mongo.command({ profile: 2 });
        for (const args of [{ sort: { at: -1 } }, { sort: { at: 1 } }, {}]) {
            const { nextCursor: cursor } = await answerOf(db, { collection: 'events', limit: 5, ...args });
            await answerOf(db, { collection: 'events', limit: 5, cursor, ...args });
        }
        await db.mongo.command({ profile: 0 });
        const finds = await db.mongo.collection('system.profile').find({ 'command.find': 'events' }).toArray();
        assert.ok(finds.length >= 6);
        assert.deepEqual(finds.filter((find) => find.docsExamined > 50 || find.keysExamined > 50).map((find) => find.planSummary), []);
    });

    test('where pages cannot be promised there is no cursor, and the answer says why', async () => {
        const odd = db.mongo.collection('odd');
        await odd.insertMany(numbered(4, (id) => ({ list: [id, 9 - id], pattern: /a/, at: [id, 0] })));
        await odd.createIndex({ at: '2d' });
        await db.mongo.createCollection('unwound', { viewOn: 'odd', pipeline: [{ $unwind: '$list' }] });
        for (const [args, reason] of [
            [{ sort: { list: 1 } }, /"list\\" holds arrays/],
            [{ sort: { list: 1 }, projection: { list: 0 } }, /holds arrays/],
            [{ sort: { pattern: 1 } }, /no filter can compare/],
            [{ sort: { $natural: -1 } }, /not by fields/],
            [{ query: { at: { $near: [0, 0] } } }, /by distance/],
            [{ projection: { _id: '$at' } }, /changes _id/],
            [{ collection: 'unwound' }, /does not tell these documents apart/],
        ]) {
            const answer = await answerOf(db, { collection: 'odd', limit: 3, ...args });
            assert.deepEqual([answer.rowCount, answer.truncated, answer.nextCursor], [3, true, undefined]);
            assert.match(JSON.stringify(answer), reason);
        }
    });

    test('aggregate, distinct and listCollections page by position', async () => {
        const ranked = { collection: 'ranked', limit: 3 };
        assert.deepEqual(idsOf(await allPages(db, { ...ranked, action: 'aggregate', query: [{ $sort: { _id: -1 } }], offset: 1 })),
            [8, 7, 6, 5, 4, 3, 2, 1, 0]);
        assert.deepEqual(await allPages(db, { ...ranked, action: 'distinct', field: '_id' }), numbered(10).map(({ _id }) => ({ value: _id })));
        const listed = await allPages(db, { action: 'listCollections', limit: 3 });
        assert.deepEqual(listed.map(({ name }) => name), (await db.mongo.listCollections().toArray()).map(({ name }) => name).sort());
    });

    test("another query's cursor, or a damaged one, is refused", async () => {
        const args = { collection: 'ranked', query: '{"_id":{"$gte":0}}', limit: 2 };
        const { nextCursor: cursor } = await answerOf(db, args);
        assert.deepEqual(idsOf((await answerOf(db, { ...args, query: '{ "_id": { "$gte": 0 } }', limit: 3, cursor })).rows), [2, 3, 4]);
        for (const change of [
            { query: '{}' }, { collection: 'mixed' }, { sort: { _id: -1 } }, { action: 'distinct', field: 'name' },
            { cursor: cursor.slice(0, -2) }, { cursor: `${cursor.slice(0, -4)}0100` }, { cursor: '{"$ne":null}' },
        ]) {
            await failureOf(db, { ...args, cursor, ...change }, 'validation', /cursor/);
        }
    });
}, (db) => db.mongo.collection('ranked').insertMany(numbered(10, (id) => ({ name: `n${id}`, a: { rank: id % 3 } }))));
