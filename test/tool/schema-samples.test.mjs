// db_schema on the engines that have no catalog of fields: MongoDB and Redis.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../support/agentdb.mjs';
import { eachEngine } from '../support/database.mjs';

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

eachEngine(['mongodb'], 'collections', (db) => {
    const schema = (args) => call('db_schema', { uri: db.uri, ...args });

    test('the summary has field paths with their types, and indexes', async () => {
        const { tables: [odd, orders, view], notices } = await schema();
        assert.deepEqual(orders, {
            name: 'orders',
            estimatedRows: 1000,
            columns: {
                _id: 'objectId', at: 'date', items: 'array<object>', 'items.sku': 'string', n: 'int', to: 'object', 'to.big': 'long',
            },
            indexes: [{ on: ['n: -1', 'at: 1'], unique: true }],
        });
        assert.deepEqual([odd.name, odd.columns, view], ['odd "name".x', { _id: 'int', v: 'int|null|string' }, { name: 'recent', kind: 'view' }]);
        assert.match(notices[0], /up to 30 documents.*Views/);
        assert.deepEqual((await schema({ search: 'SKU' })).tables, [orders]);
        assert.deepEqual((await schema({ maxBytes: 100 })).names, ['odd "name".x', 'orders', 'recent [view]']);
    });

    test('one collection is sampled further, but not without bound', async () => {
        const { tables: [{ sampled, indexes }] } = await schema({ collection: 'orders' });
        assert.deepEqual([sampled, indexes.map(({ name }) => name)], [200, ['_id_', 'n_-1_at_1']]);
        assert.match((await run(['describe', '-c', db.uri, 'odd "name".x'])).stdout, /v int\|null\|string -- in 3 of 4\n/);
        assert.equal((await schema({ table: 'recent' })).tables[0].sampled, 2);
    });

    test('preview gives the first documents', async () => {
        assert.deepEqual(JSON.parse((await run(['preview', '-c', db.uri, 'odd "name".x', '--limit', 1])).stdout), [{ _id: 1, v: 1 }]);
    });
}, async ({ mongo }) => {
    const orders = mongo.collection('orders');
    await orders.insertMany(times(1000, (n) => ({ n, at: new Date(), to: { big: 2n ** 60n }, items: [{ sku: 'a' }] })));
    await orders.createIndex({ n: -1, at: 1 }, { unique: true });
    await mongo.collection('odd "name".x').insertMany([{ _id: 1, v: 1 }, { _id: 2, v: 'a' }, { _id: 3, v: null }, { _id: 4 }]);
    await mongo.createCollection('recent', { viewOn: 'orders', pipeline: [{ $limit: 2 }] });
});

eachEngine(['redis'], 'keys', (db) => {
    const text = async (...args) => (await run([...args, '-c', db.uri])).stdout;

    async function countCalls() {
        const stats = await db.exec('INFO commandstats');
        return (command) => Number(stats.match(new RegExp(`cmdstat_${command}:calls=(\\d+)`))?.[1] ?? 0);
    }

    test('they are grouped into patterns, with types', async () => {
        assert.equal(await text('schema'), 'board [zset]\njob_* [string] (~50 keys)\nodd "key"[1] [set]\nuser:* [hash] (~50 keys)\nuser:*:cart [list] (~50 keys)\n');
        assert.equal(await text('tables', '--search', 'cart'), 'user:*:cart [list]\n');
        assert.match(await text('describe', 'user:*'), /age string\n {2}name string\n {2}example: "user:\d+"/);
        assert.equal(await text('describe', 'user:7:cart'), 'user:7:cart [list]\n');
    });

    test('preview reads a key by its type, and lists the keys of a pattern', async () => {
        const preview = async (key) => JSON.parse(await text('preview', key, '--limit', 100));
        assert.deepEqual(await preview('odd "key"[1]'), [{ value: 'a' }]);
        assert.deepEqual(await preview('board'), [{ member: 'ann', score: 3 }]);
        assert.deepEqual(await preview('user:7:cart'), [{ value: 'pen' }]);
        assert.equal((await preview('job_*')).length, 50);
    });

    test('the scan is bounded, and says so', async () => {
        await db.exec(`EVAL "for i = 1, 30000 do redis.call('set', 'n:' .. i, 1) end" 0\nCONFIG RESETSTAT`);
        const { tables, notices } = await call('db_schema', { uri: db.uri });
        assert.ok(tables.find(({ name }) => name === 'n:*').rowsAtLeast < 11000);
        assert.match(notices[0], /first \d+ keys of a scan; there are more/);
        const calls = await countCalls();
        assert.deepEqual([calls('scan'), calls('keys'), calls('type') <= 200], [10, 0, true]);
    });
}, (db) => db.exec([
    ...times(50, (i) => `HSET user:${i} name a age 3\nRPUSH user:${i}:cart pen\nSET job_${i} 1`), 'ZADD board 3 ann', 'SADD \'odd "key"[1]\' a',
].join('\n')));
