// MongoDB's shell syntax, and the actions about indexes and sizes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../../support/agentdb.mjs';
import { eachEngine } from '../../support/database.mjs';
import { answerOf, failureOf, rowsOf } from '../../support/mongodb.mjs';

const ID = '65f1a2b3c4d5e6f708192a3b';
const WRITE = { readOnly: false }, DESTROY = { ...WRITE, allowDestructive: true };

test('shell syntax has the class of the action and JSON that it stands for, and code is never taken', async () => {
    const classes = {
        read: ['db.users.find()', 'db["a b"].countDocuments({})', 'db.a.b.aggregate([{$match: {}}]).toArray();', 'show collections',
            'db.users.getIndexes()', 'db.users.stats()', '{age: {$gt: 30}} // adults'],
        unproven: ['db.users.find({$where: "true"})', "db.users.find({'\\x24where': 'true'})", 'db.users.find({}, {a: {$function: {}}})',
            'db.users.find().sort({a: {$function: {}}})'],
        write: ['db.users.insertOne({a: 1})', 'db.users.updateMany({a: 1}, {$set: {a: 2}})', 'db.users.deleteOne({})'],
        destructive: ['db.users.aggregate([{$out: "b"}])', 'db.users.createIndex({a: 1})', 'db.users.dropIndex("a_1")'],
        invalid: ['db.users.deleteMany({})', 'db.users.drop()', 'db.dropDatabase()', 'db.users.find(); db.users.drop()', 'db.users.find({a: 1 + 1})',
            'db.users.find({a: x})', 'db.users.find({a: `b`})', 'db.users.find(function () {})', 'db.users.find().forEach(printjson)',
            'db.users.find({a: new Date()})', 'db.users.find({a: Date("2024-01-31")})', 'db.users.find({a: new Date("2024-01-31T09:30:00")})',
            'db.users.find({a: 1, a: 2})', String.raw`db.users.find({a: 1, '\x61': 2})`, 'db.users.find({a: 010})', 'db.users.find({a: /b/g})', 'db.users.deleteOne()', 'db.users.find({a: "b})',
            'db.users.deleteMany({a: 1}).count()', 'db.users.updateOne({}, {}, {multi: true})', `db.users.find({a: ${'['.repeat(300)}})`],
    };
    const cases = Object.entries(classes).flatMap(([name, queries]) => queries.map((query) => [query, name]));
    const { stdout } = await run(['classify', '--batch', '--engine', 'mongodb'], { input: cases.map(([query]) => JSON.stringify({ query })).join('\n') });
    assert.deepEqual(stdout.trim().split('\n').map((line, i) => [cases[i][0], JSON.parse(line).class]), cases);
});

eachEngine(['mongodb'], 'shell syntax', (db) => {
    const names = async (query, more) => (await rowsOf(db, { query, ...more })).map(({ name }) => name);

    test('a find with its cursor methods gives what the arguments would, and pages', async () => {
        const query = 'db.users.find({age: {$gt: 30}}, {name: 1})\n  .sort({name: -1}) /* last first */ .limit(1)';
        const { rows, nextCursor } = await answerOf(db, { query });
        assert.deepEqual([rows, await names(query, { cursor: nextCursor })], [[{ _id: 3, name: 'Cy' }], ['Bo']]);
        assert.deepEqual(await names("db.getCollection('users').find().sort({_id: 1}).skip(2)"), ['Cy']);
        assert.deepEqual(await names('{name: /^a/i,}', { collection: 'users' }), ['Ann']);
        assert.deepEqual(await rowsOf(db, { query: 'db.users.find({age: {$in: [31, 40]}}).count()' }), [{ count: 2 }]);
        assert.deepEqual(await rowsOf(db, { query: 'db.users.distinct("age", {_id: 1})' }), [{ value: 30 }]);
    });

    test('every literal is stored as what it says', async () => {
        await answerOf(db, { ...WRITE, query: String.raw`db.things.insertOne({_id: ObjectId("${ID}"), at: ISODate('2024-01-31T09:30:00Z'),
            epoch: new Date(0), big: NumberLong("9007199254740993"), price: NumberDecimal("19.90"), half: -.5, top: Infinity,
            pattern: /[/]a\/b/mi, text: 'it\'s "\u00e9\u{1F600}\ud83d\ude00\n\d', größe: null, stamp: Timestamp(7, 1)})` });
        const stored = await db.mongo.collection('things').findOne({}, { bsonRegExp: true });
        assert.deepEqual([`${stored._id}`, stored.at.toISOString(), +stored.epoch, `${stored.big}`, `${stored.price}`, stored.half, stored.top],
            [ID, '2024-01-31T09:30:00.000Z', 0, '9007199254740993', '19.90', -0.5, Infinity]);
        assert.deepEqual([{ ...stored.pattern }, stored.text, stored.größe, stored.stamp.t], [{ pattern: '[/]a\\/b', options: 'im' }, 'it\'s "é😀😀\nd', null, 7]);
    });

    test('SQL is told what to write instead', async () => {
        assert.match((await call('db_query', { uri: db.uri, query: 'SELECT * FROM users' })).hint, /takes no SQL.*db\.users\.find/);
    });

    test('an ObjectId that is sent as plain text, and matches nothing, gets a hint', async () => {
        assert.match((await answerOf(db, { collection: 'things', query: { _id: ID } })).notices[0], new RegExp(`write \\{"\\$oid":"${ID}"\\}`));
    });

    test('a write needs its gate, and what contradicts or would be ignored is refused', async () => {
        const query = 'db.users.updateOne({_id: 4}, {$set: {name: "Di"}}, {upsert: true})';
        await failureOf(db, { query }, 'policy', /write/);
        assert.equal((await answerOf(db, { query, ...WRITE })).affectedRows, 1);
        await failureOf(db, { query, action: 'find' }, 'validation', /"action" differs/);
        await failureOf(db, { query: 'db.users.deleteMany({age: 30}).limit(1)', ...WRITE }, 'validation', /"limit" with action "delete"/);
        await failureOf(db, { query: 'db.users.find().limit(1).limit(2)' }, 'validation', /twice/);
        await failureOf(db, { query: 'db.users.find().limit(5000)' }, 'validation', /1 to 1000/);
    });

    test('indexes are made, listed and dropped, behind both gates', async () => {
        const users = { collection: 'users' }, create = { ...users, action: 'createIndex', query: { age: -1 } };
        await failureOf(db, { ...create, ...WRITE }, 'policy', /destructive/);
        assert.deepEqual(await rowsOf(db, { ...create, ...DESTROY }), [{ name: 'age_-1', created: true }]);
        assert.deepEqual(await rowsOf(db, { ...create, ...DESTROY }), [{ name: 'age_-1', created: false }]);
        await answerOf(db, { query: 'db.users.createIndex({name: 1}, {unique: true, name: "one_name"})', ...DESTROY });
        assert.deepEqual((await rowsOf(db, { ...users, action: 'listIndexes' })).map(({ name, unique }) => [name, unique]),
            [['_id_', undefined], ['age_-1', undefined], ['one_name', true]]);
        const [{ count, nindexes, indexSizes }] = await rowsOf(db, { ...users, action: 'stats' });
        assert.deepEqual([count, nindexes, indexSizes.one_name > 0], [4, 3, true]);
        await failureOf(db, { query: 'db.users.dropIndex("*")', ...DESTROY }, 'validation', /every index/);
        await answerOf(db, { ...create, action: 'dropIndex', ...DESTROY });
        await answerOf(db, { query: 'db.users.dropIndex("one_name")', ...DESTROY });
        assert.equal((await db.mongo.collection('users').indexes()).length, 1);
    });

    test('a misspelt collection is not created for an index', async () => {
        for (const query of ['db.userz.createIndex({a: 1})', 'db.userz.stats()', 'db.userz.getIndexes()']) {
            assert.match((await call('db_query', { uri: db.uri, query, ...DESTROY })).hint, /Did you mean users/, query);
        }
    });
}, (db) => db.mongo.collection('users').insertMany([{ _id: 1, name: 'Ann', age: 30 }, { _id: 2, name: 'Bo', age: 31 }, { _id: 3, name: 'Cy', age: 40 }]));
