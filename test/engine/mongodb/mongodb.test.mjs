// MongoDB's actions and values.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { test } from 'node:test';
import { call, run } from '../../support/agentdb.mjs';
import { eachEngine } from '../../support/database.mjs';
import { answerOf, driverSession, failureOf, numbered, rowsOf } from '../../support/mongodb.mjs';
import { mongoClient } from '../../support/servers.mjs';

const PEOPLE = [
    { _id: 1, name: 'Ada', age: 36, tags: ['a', 'b'] },
    { _id: 2, name: 'Bob', age: 25, tags: ['b'] },
    { _id: 3, name: '张伟 🙂', age: 36 },
];

eachEngine(['mongodb'], 'reads', (db) => {
    const people = (args) => rowsOf(db, { collection: 'people', ...args });

    test('find takes a filter, a sort, a projection and an offset', async () => {
        assert.deepEqual(await people({}), PEOPLE);
        assert.deepEqual(await people({ query: { age: { $gt: 30 } }, sort: { name: -1 }, projection: { _id: 0, name: 1 } }),
            [{ name: '张伟 🙂' }, { name: 'Ada' }]);
        assert.deepEqual(await people({ offset: 2 }), [PEOPLE[2]]);
        assert.deepEqual(await people({ query: { age: 0 } }), []);
    });

    test('count, distinct, aggregate and listCollections', async () => {
        assert.deepEqual(await people({ action: 'count' }), [{ count: 3 }]);
        assert.deepEqual(await people({ action: 'count', query: { age: 36 } }), [{ count: 2 }]);
        assert.deepEqual(await people({ action: 'count', query: { age: 0 } }), [{ count: 0 }]);
        assert.deepEqual(await people({ action: 'distinct', field: 'tags' }), [{ value: 'a' }, { value: 'b' }]);
        assert.deepEqual(await people({ action: 'aggregate', query: [{ $group: { _id: '$age', n: { $sum: 1 } } }, { $sort: { _id: 1 } }] }),
            [{ _id: 25, n: 1 }, { _id: 36, n: 2 }]);
        assert.deepEqual(await rowsOf(db, { action: 'listCollections', query: { name: { $in: ['people', 'adults'] } } }),
            [{ name: 'adults', type: 'view' }, { name: 'people', type: 'collection' }]);
    });

    test('explain gives the plan of a filter or a pipeline', async () => {
        const [byAge] = await people({ action: 'explain', query: { age: 36 } });
        assert.equal(byAge.queryPlanner.winningPlan.stage, 'COLLSCAN');
        assert.equal(byAge.executionStats, undefined);
        assert.match(JSON.stringify(await people({ action: 'explain', query: [{ $match: { _id: { $gt: 1 } } }] })), /IXSCAN/);
    });

    test('$regex and $type stay operators wherever they can be', async () => {
        for (const [query, ids] of [
            [{ name: { $regex: '^a', $options: 'i' } }, [1]],
            [{ name: { $regex: '^B' } }, [2]],
            [{ name: { $regex: 'a|o', $ne: 'Ada' } }, [2]],
            [{ name: { $not: { $regex: '^a', $options: 'i' } } }, [2, 3]],
            [{ name: { $in: [{ $regex: '^B' }, 'Ada'] } }, [1, 2]],
            [{ name: { $regularExpression: { pattern: '^b', options: 'mi' } } }, [2]],
            [{ tags: { $elemMatch: { $regex: 'A', $options: 'i' } } }, [1]],
            [{ tags: { $type: 4 } }, [1, 2]],
            [{ tags: { $type: 'array' } }, [1, 2]],
        ]) {
            assert.deepEqual((await people({ query })).map((row) => row._id), ids, JSON.stringify(query));
        }
    });

    test('a collection that does not exist is not an empty one', async () => {
        for (const args of [
            {}, { action: 'count' }, { action: 'distinct', field: 'a' }, { action: 'aggregate', query: '[]' }, { action: 'explain' },
            { action: 'deleteOne', readOnly: false }, { action: 'updateOne', update: { $set: { a: 1 } }, readOnly: false },
        ]) {
            await failureOf(db, { collection: 'peple', ...args }, 'database', /collection "peple" does not exist/);
        }
    });

    test("the server's error keeps its code", async () => {
        const answer = await failureOf(db, { collection: 'people', query: { age: { $gtt: 1 } } }, 'database', /\$gtt/);
        assert.equal(answer.error.code, '2');
    });

    test('--all streams every batch', async () => {
        await db.mongo.collection('many').insertMany(numbered(5000, () => ({ text: 'x'.repeat(500) })));
        const { status, stdout } = await run(['query', '-c', db.uri, '--collection', 'many', '--all', '--format', 'jsonl', '{}']);
        assert.equal(status, 0);
        assert.deepEqual(stdout.trim().split('\n').map((line) => JSON.parse(line)._id), numbered(5000).map(({ _id }) => _id));
    });
}, async (db) => {
    await db.mongo.collection('people').insertMany(PEOPLE);
    await db.mongo.createCollection('adults', { viewOn: 'people', pipeline: [] });
});

// As it is written, its BSON type, and how it is shown if that differs.
const VALUES = [
    ['9007199254740991', 'long'],
    ['9007199254740993', 'long', '{"$numberLong":"9007199254740993"}'],
    ['{"$numberLong":"-9223372036854775808"}', 'long'],
    ['{"$numberInt":"7"}', 'int', '7'],
    ['0.1', 'double'],
    ['1e20', 'double', '{"$numberDouble":"100000000000000000000"}'],
    ['{"$numberDouble":"NaN"}', 'double'],
    ['{"$numberDouble":"-Infinity"}', 'double'],
    ['{"$numberDecimal":"19.90"}', 'decimal'],
    ['"12345"', 'string'],
    ['"a\\u0000b 中文 🙂"', 'string'],
    ['{"$oid":"65f1a2b3c4d5e6f708192a3b"}', 'objectId'],
    ['{"$date":"2024-02-29"}', 'date', '{"$date":"2024-02-29T00:00:00Z"}'],
    ['{"$date":"2024-07-01T12:00:00.250000+02:00"}', 'date', '{"$date":"2024-07-01T10:00:00.250Z"}'],
    ['{"$date":"2100-03-01 09:30"}', 'date', '{"$date":"2100-03-01T09:30:00Z"}'],
    ['{"$date":"1969-12-31T23:59:59.999Z"}', 'date', '{"$date":{"$numberLong":"-1"}}'],
    ['{"$date":1000}', 'date', '{"$date":"1970-01-01T00:00:01Z"}'],
    ['{"$binary":{"base64":"3q0A/w==","subType":"00"}}', 'binData'],
    ['{"$binary":"3q0=","$type":"2"}', 'binData', '{"$binary":{"base64":"3q0=","subType":"02"}}'],
    ['{"$uuid":"123e4567-e89b-12d3-a456-426614174000"}', 'binData'],
    ['{"$timestamp":{"t":4294967295,"i":1}}', 'timestamp'],
    ['{"$regularExpression":{"pattern":"^a","options":"im"}}', 'regex'],
    ['{"$symbol":"s"}', 'symbol'],
    ['{"$code":"x"}', 'javascript'],
    ['{"$code":"x","$scope":{"x":1}}', 'javascriptWithScope'],
    ['{"$dbPointer":{"$ref":"c","$id":{"$oid":"65f1a2b3c4d5e6f708192a3b"}}}', 'dbPointer'],
    ['{"$minKey":1}', 'minKey'],
    ['{"$maxKey":1}', 'maxKey'],
    ['{"$ref":"c","$id":1}', 'object'],
    ['[true,null,{},[]]', 'array'],
];

eachEngine(['mongodb'], 'values', (db) => {
    test('every type is stored as written, and is shown in a form that finds it again', async () => {
        const documents = VALUES.map(([text], id) => `{"_id":${id},"v":${text},"in":{"v":${text}}}`);
        await answerOf(db, { collection: 'values', action: 'insert', query: `[${documents}]`, readOnly: false });
        const stored = await db.mongo.collection('values').aggregate([{ $project: { type: { $type: '$v' } } }]).toArray();
        assert.deepEqual(stored.map(({ type }) => type), VALUES.map(([, type]) => type));

        const { rows } = await call('db_query', { uri: db.uri, collection: 'values', query: '{}' }, { env: { TZ: 'Europe/Berlin' } });
        assert.deepEqual(rows, VALUES.map(([text, , shown = text], _id) => ({ _id, v: JSON.parse(shown), in: { v: JSON.parse(shown) } })));
        const query = { $or: rows.map(({ _id, v }) => ({ _id, v })) };
        assert.deepEqual(await rowsOf(db, { collection: 'values', action: 'count', query, readOnly: false }), [{ count: VALUES.length }]);
    });

    test('a filter tells 9007199254740993 from its neighbour', async () => {
        await db.mongo.collection('longs').insertMany([{ _id: 1, n: 9007199254740992n }, { _id: 2, n: 9007199254740993n }]);
        const args = `{"uri":"${db.uri}","collection":"longs","query":{"n":9007199254740993}}`;
        assert.deepEqual((await call('db_query', args)).rows, [{ _id: 2, n: { $numberLong: '9007199254740993' } }]);
    });

    test('text that is not UTF-8 is shown as bytes', async () => {
        // No driver writes such text, so a relay changes one byte on the way in.
        const relay = net.createServer((client) => {
            const server = net.connect(db.port, db.host);
            client.on('data', (bytes) => server.write(bytes.toString('latin1').replaceAll('a~~', 'a\xff~'), 'latin1'));
            server.pipe(client.on('close', () => server.destroy()));
        });
        await once(relay.listen(0, db.host), 'listening');
        const client = await mongoClient({ ...db, port: relay.address().port });
        await client.db(db.database).collection('broken').insertOne({ _id: 1, v: 'a~~', in: ['a~~'] });
        await client.close();
        relay.close();
        assert.deepEqual(await rowsOf(db, { collection: 'broken' }), [{ _id: 1, v: '\\x61ff7e', in: ['\\x61ff7e'] }]);
    });

    test('what cannot be sent exactly is refused, and nothing is inserted', async () => {
        for (const [text, message] of [
            ['18446744073709551616', /does not fit in 64 bits: 18446744073709551616/],
            ['1e999', /does not fit/],
            ['{"$numberLong":"9223372036854775808"}', /"\$numberLong"/],
            ['{"$numberInt":"2147483648"}', /"\$numberInt"/],
            ['{"$numberDecimal":"1.00000000000000000000000000000000001"}', /"\$numberDecimal"/],
            ['{"$oid":"65f1"}', /"\$oid"/],
            ['{"$oid":"65f1a2b3c4d5e6f708192a3b","x":1}', /"\$oid"/],
            ['{"$date":"2023-02-29"}', /"\$date"/],
            ['{"$date":"2024-01-01T00:00:00.0001Z"}', /"\$date"/],
            ['{"$binary":{"base64":"3q0","subType":"00"}}', /"\$binary"/],
            ['{"$uuid":"123e4567"}', /"\$uuid"/],
            ['{"a\\u0000b":1}', /NUL/],
        ]) {
            await failureOf(db, { collection: 'bad', action: 'insert', query: `[{},{"v":${text}}]`, readOnly: false }, 'validation', message);
        }
        assert.equal(await db.mongo.collection('bad').countDocuments(), 0);
    });
});

eachEngine(['mongodb'], 'writes', (db) => {
    let made = 0;
    /** A new collection of five documents, and the arguments of a write to it. */
    async function five() {
        const collection = db.mongo.collection(`c${made++}`);
        await collection.insertMany(numbered(5, (id) => ({ n: id })));
        return { collection, write: (args) => ({ collection: collection.collectionName, readOnly: false, ...args }) };
    }

    test('each action gives one row of counts and new ids', async () => {
        const { collection, write } = await five();
        const counts = (matchedCount, modifiedCount) => ({ affectedRows: modifiedCount, matchedCount, modifiedCount });
        for (const [args, row] of [
            [{ action: 'update', query: { n: { $lt: 2 } }, update: { $set: { n: 1 } } }, counts(2, 1)],
            [{ action: 'updateOne', query: { n: 1 }, update: [{ $set: { n: { $add: ['$n', 9] } } }] }, counts(1, 1)],
            [{ action: 'updateOne', query: { _id: 9 }, update: { $set: { n: 9 } } }, counts(0, 0)],
            [{ action: 'replace', query: { _id: 9 }, document: { m: 1 }, upsert: true }, { ...counts(0, 0), affectedRows: 1, upsertedId: 9 }],
            [{ action: 'deleteOne', query: { n: { $in: [1, 2] } } }, { affectedRows: 1, deletedCount: 1 }],
            [{ action: 'delete', query: { n: { $in: [3, 4] } } }, { affectedRows: 2, deletedCount: 2 }],
        ]) {
            const answer = await answerOf(db, write(args));
            assert.deepEqual([answer.rows, answer.affectedRows], [[row], row.affectedRows]);
        }
        assert.deepEqual(await collection.find().toArray(), [{ _id: 0, n: 10 }, { _id: 2, n: 2 }, { _id: 9, m: 1 }]);

        const [row] = await rowsOf(db, write({ action: 'insert', query: [{ new: 1 }, { new: 2, _id: 'x' }] }));
        const { _id } = await collection.findOne({ new: 1 });
        assert.deepEqual(row, { affectedRows: 2, insertedCount: 2, insertedIds: [{ $oid: String(_id) }, 'x'] });
    });

    test('a write of the wrong shape changes nothing', async () => {
        const { collection, write } = await five();
        for (const [args, message] of [
            [{ action: 'updateOne', update: { n: 7 } }, /"n" where an operator belongs/],
            [{ action: 'updateOne', update: {} }, /no operator/],
            [{ action: 'replace', query: { _id: 1 }, document: { $set: { n: 7 } } }, /operator "\$set"/],
            [{ action: 'insert', query: [{ n: 7 }, 7] }, /wrong shape/],
        ]) {
            await failureOf(db, write(args), 'validation', message);
        }
        assert.deepEqual(await collection.find().toArray(), numbered(5, (id) => ({ n: id })));
    });

    test('a write that stops halfway says so', async () => {
        const { collection, write } = await five();
        const answer = await failureOf(db, write({ action: 'insert', query: [{ _id: 7 }, { _id: 1 }, { _id: 8 }] }),
            'database', /inserted 1 of 3 documents, then document 2 failed: E11000/);
        assert.equal(answer.error.code, '11000');
        await failureOf(db, write({ action: 'update', query: { n: { $gte: 0 } }, update: [{ $set: { m: { $divide: [1, { $subtract: [2, '$n'] }] } } }] }),
            'database', /stay changed/);
        assert.deepEqual([await collection.countDocuments(), await collection.countDocuments({ m: { $exists: true } })], [6, 2]);
    });

    test('more documents than one command holds are all inserted', async () => {
        const { collection, write } = await five();
        const { status, stderr } = await run(['query', '-c', db.uri, '--collection', write().collection, '--action', 'insert', '--write', '-'],
            { input: `[${Array(100_001).fill('{}')}]` });
        assert.equal(status, 0, stderr);
        assert.equal(await collection.countDocuments(), 100_006);
    });

    test('without a replica set, maxAffectedRows holds only where the count is known beforehand', async () => {
        const { collection, write } = await five();
        const limited = (args) => write({ maxAffectedRows: 1, ...args });
        await failureOf(db, limited({ action: 'delete', query: { n: 1 } }), 'policy', /cannot promise maxAffectedRows/);
        await failureOf(db, limited({ action: 'insert', query: [{}, {}] }), 'policy', /cannot insert 2 documents/);
        assert.equal(await collection.countDocuments(), 5);
        await answerOf(db, limited({ action: 'deleteOne' }));
        assert.equal(await collection.countDocuments(), 4);
    });

    test('$out runs behind its three gates, and never from a collection that is missing', async () => {
        const { write } = await five();
        const out = write({ action: 'aggregate', query: [{ $out: 'copy' }], allowDestructive: true, allowWriteStages: true });
        await failureOf(db, { ...out, maxAffectedRows: 9 }, 'policy', /cannot promise/);
        await answerOf(db, out);
        await failureOf(db, { ...out, collection: 'missing' }, 'database', /does not exist/);
        assert.equal(await db.mongo.collection('copy').countDocuments(), 5);
    });
});

eachEngine(['mongodb'], 'the read path', (db) => {
    const WRITES = [
        { action: 'update', body: { _id: 1 }, update: { $set: { n: 1 } } },
        { action: 'delete', body: { _id: 1 } },
        { action: 'aggregate', body: [{ $out: 'copy' }] },
        { action: 'aggregate', body: [{ $set: { n: 1 } }, { $merge: 'items' }] },
    ];
    async function assertUnchanged() {
        assert.deepEqual(await db.mongo.collection('items').find().toArray(), numbered(3));
        assert.deepEqual(await db.mongo.listCollections({ name: 'copy' }).toArray(), []);
    }

    test('refuses writes by itself', async (t) => {
        const send = driverSession(t, db);
        for (const write of [...WRITES, { action: 'insert', body: {} }]) {
            assert.match(await send(write), /cannot run an action that writes|can only be the final stage/);
        }
        assert.match(await send({ action: 'aggregate', body: [{ $unionWith: { coll: 'items', pipeline: [{ $out: 'copy' }] } }] }), /\$out/);
        await assertUnchanged();
    });

    test('plans a write without running it', async (t) => {
        const send = driverSession(t, db);
        for (const write of WRITES) assert.match(JSON.stringify(await send({ ...write, plan: true })), /winningPlan/);
        assert.match(await send({ action: 'insert', body: {}, plan: true }), /no plan/);
        await assertUnchanged();
    });

    test('serves schema and health', async (t) => {
        const send = driverSession(t, db);
        assert.deepEqual(await send({ action: 'listIndexes' }), [{ v: 2, key: { _id: 1 }, name: '_id_' }]);
        assert.deepEqual(await send({ action: 'estimatedCount' }), [{ count: 3 }]);
        assert.match((await send({ action: 'buildInfo' }))[0].version, /^\d+\./);
        assert.ok((await send({ action: 'connectionStatus' }))[0].authInfo.authenticatedUserPrivileges.length > 0);
    });
}, (db) => db.mongo.collection('items').insertMany(numbered(3)));
