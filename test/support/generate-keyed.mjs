// Random data and writes for MongoDB and Redis. Each generator has refill(), next(), dump() and checkImpact().
import assert from 'node:assert/strict';
import { seeded } from './judge.mjs';

const some = ({ pick }, most, make) => Array.from({ length: pick([...Array(most).keys()]) + 1 }, make);

// ---- MongoDB. Values are Extended JSON, of types that JSON alone would confuse.

const NUMBERS = [0, 1, 7, -3, 2.5, { $numberLong: '5' }, { $numberDouble: '1.0' }, { $numberDecimal: '0.10' }];
const VALUES = [...NUMBERS, null, true, '', 'text', '$field', 'naïve 😀', { $numberLong: '9007199254740993' }, { $numberDouble: 'NaN' },
    { $numberDouble: '-0.0' }, { $date: '2020-02-29T23:59:59.999Z' }, { $binary: { base64: '/wA=', subType: '80' } },
    { $timestamp: { t: 1, i: 2 } }, { $oid: '65a000000000000000000001' }, { z: 1, a: { y: [1, { b: 2 }] } }, []];
const IDS = [...Array(14).keys(), 'a', 'B', { $oid: '65a000000000000000000002' }, { b: 1, a: 2 }, { $numberLong: '9007199254740995' }, 2.5];

export function documentWrites(db, seed) {
    const random = seeded(seed), { pick, chance } = random;
    const items = db.mongo.collection('items');
    const fields = () => Object.fromEntries([
        ['z', pick(VALUES)], ['group', pick([1, 2, 3])], ['n', pick(NUMBERS)], ['tags', some(random, 3, () => pick(['a', 'b', 'c']))],
        ['deep', { y: pick(NUMBERS), x: pick(VALUES) }], ['any', pick(VALUES)],
    ].filter(() => chance(0.8)));
    const filter = () => pick([
        { group: pick([1, 2, 3, 4]) }, { _id: pick(IDS) }, { n: { $gt: 0 } }, { tags: 'a' }, { any: { $exists: false } },
        { $or: [{ group: 1 }, { 'deep.y': { $lt: 1 } }] }, { _id: { $in: some(random, 4, () => pick(IDS)) } },
    ]);
    const update = () => pick([
        { $set: { any: pick(VALUES), 'deep.x': pick(VALUES) } }, { $inc: { n: pick(NUMBERS) }, $unset: { z: '' } }, { $mul: { 'deep.y': 2 } },
        { $min: { n: 1 }, $max: { fresh: 4 } }, { $push: { tags: pick(['d', { $each: ['e', 'a'] }]) } }, { $addToSet: { tags: { $each: ['a', 'f', 'f'] } } },
        { $pull: { tags: 'a' } }, { $pullAll: { tags: ['b', 'c'] } }, { $pop: { tags: pick([1, -1]) } }, { $rename: { z: 'any' } },
        { $set: { 'tags.0': 'first' }, $setOnInsert: { born: true } }, [{ $set: { sum: { $add: ['$group', 1] } } }, { $unset: 'z' }],
    ]);
    const writes = [
        () => ({ action: 'insert', query: some(random, 4, () => ({ ...fields(), ...(chance(0.3) && { _id: pick(IDS) }) })) }),
        () => ({ action: pick(['delete', 'deleteOne']), query: filter() }),
        () => ({ action: 'replace', query: filter(), document: { ...fields(), replaced: true }, upsert: chance(0.3) }),
        () => ({ action: 'update', query: { tags: 'b' }, update: { $set: { 'tags.$': 'found' } } }),
        ...Array(4).fill(() => ({ action: pick(['update', 'update', 'updateOne']), query: filter(), update: update(), upsert: chance(0.2) })),
    ];
    return {
        async refill() {
            const { BSON } = await import('mongodb');
            await items.deleteMany({});
            await items.insertMany(IDS.slice(3).map((_id) => BSON.EJSON.deserialize({ _id, ...fields() }, { relaxed: false })));
        },
        next: () => ({ collection: 'items', ...pick(writes)() }),
        async dump() {
            const { BSON } = await import('mongodb');
            const dump = new Map();
            for await (const bytes of items.find({}, { raw: true })) {
                dump.set(BSON.EJSON.stringify(BSON.deserialize(bytes, { promoteValues: false })._id, { relaxed: false }), bytes.toString('hex'));
            }
            return dump;
        },
        async checkImpact({ impact, answer, changed, call, context }) {
            const [{ action, rows, basis }] = impact.changes, [counts] = answer.rows;
            if (basis !== 'counted') return;
            assert.equal(rows, action === 'update' ? counts.matchedCount : changed.size, context);
            assert.equal(answer.affectedRows, changed.size, context);
            assert.deepEqual([...changed.values()].filter((kind) => kind !== action), [], context);
            for (const { key, before, after } of action === 'update' ? impact.sample : []) {
                const [document] = (await call('db_query', { collection: 'items', query: key })).rows;
                for (const field of Object.keys({ ...before, ...after })) assert.deepEqual(document[field], after[field], context);
            }
        },
    };
}

// ---- Redis. Two hashes and a set are too large for the compact encodings, whose dumps alone are always alike.

const KEYS = { string: ['s', 'n', '"\\xff\\x00"'], list: ['l', 'l2'], hash: ['h', 'big:h'], set: ['t', 'big:t'], zset: ['z'], stream: ['x'] };
const MANY = [...Array(600).keys()].map((i) => `m${i}`);
const FILL = `FLUSHDB\nSET s text EX 90000\nSET n 41\nSET "\\xff\\x00" "\\x80${'a'.repeat(2000)}"\nRPUSH l a b c\nRPUSH l2 a\nHSET h a 1 b 2
    HSET big:h ${MANY.map((member) => `${member} 1`).join(' ')}\nPEXPIRE big:h 87654321\nSADD t a b\nSADD big:t ${MANY.join(' ')}
    ZADD z 0.1 a 1e300 b\nXADD x 1-1 f v\nXGROUP CREATE x g 0`;
const COMMANDS = `SET @ V|SET @ V NX|SET @ V XX|SET @ V KEEPTTL|SET @ V EX 80000|SETEX @ 70000 V|SETNX @ V|MSET @ V @ V|GETSET string V|GETDEL string
    |APPEND string V|INCR n|DECRBY n 5|DEL @|DEL @ @ @|UNLINK @|RENAME @ @|COPY @ @ REPLACE|EXPIRE @ 60000|PEXPIRE @ 0|PERSIST @|LPUSH list V V|RPUSHX list V
    |LPOP list|RPOP list 2|LMOVE list list LEFT RIGHT|LSET list 0 V|HSET hash V 1 V 2|HDEL hash a b V|HINCRBY hash a 2|SADD set V|SREM set a b a|SPOP set
    |SUNIONSTORE @ set set|ZADD zset 2.5 V|ZREM zset a V|ZPOPMIN zset 2|XADD stream * f V|XREADGROUP GROUP g me STREAMS stream >|SORT list ALPHA STORE @
    |LTRIM list I I|ZREMRANGEBYRANK zset I I|ZREMRANGEBYSCORE zset I +inf|ZREMRANGEBYLEX zset - +|LREM list I V|RENAMENX @ @|EXPIREAT @ 1`
    .split('|').map((command) => command.trim());
const DUMP = `local reads = { string = { 'GET' }, list = { 'LRANGE', 0, -1 }, hash = { 'HGETALL' }, set = { 'SMEMBERS' },
        zset = { 'ZRANGE', 0, -1, 'WITHSCORES' }, stream = { 'XINFO' } }
    local dump = {}
    for _, key in ipairs(redis.call('KEYS', '*')) do
        local kind = redis.call('TYPE', key).ok
        local value = kind == 'stream' and { redis.call('XRANGE', key, '-', '+'), redis.call('XINFO', 'GROUPS', key) }
            or redis.call(reads[kind][1], key, unpack(reads[kind], 2))
        if kind == 'hash' then for i = 1, #value, 2 do value[i], value[i + 1] = value[i] .. '=' .. value[i + 1], '' end end
        if kind == 'hash' or kind == 'set' then table.sort(value) end
        dump[#dump + 1] = { key:byte() == 255 and 'binary' or key, kind .. redis.call('PEXPIRETIME', key) .. redis.sha1hex(cjson.encode(value)) }
    end
    return #dump > 0 and cjson.encode(dump) or '[]'`.replaceAll('\n', ' ');

export function keyWrites(client, seed) {
    const { pick, chance } = seeded(seed);
    const word = (text) => text === 'I' ? pick([-5, -2, -1, 0, 1, 5]) : text === 'V' ? pick(['a', 'b', 'm7', '12', '"two words"', '"\\xfe"'])
        : text === '@' || (KEYS[text] && chance(0.1)) ? pick([...Object.values(KEYS).flat(), 'new', 'newer']) : pick(KEYS[text] ?? [text]);
    return {
        refill: () => client.ask(FILL),
        next: () => ({ query: pick(COMMANDS).split(' ').map(word).join(' ') }),
        dump: async () => new Map(JSON.parse((await client.ask(`EVAL "${DUMP}" 0`)).join())),
        checkImpact({ impact, changed, context }) {
            const named = new Map(impact.changes.map((change) => [change.table.startsWith('\\x') ? 'binary' : change.table, change]));
            assert.deepEqual([...changed.keys()].filter((key) => !named.get(key)?.rows), [], context);
            for (const [key, { action, rows, basis }] of named) {
                // Like a row, a key counts as updated even if it is given what it holds already.
                if (basis === 'counted' && rows) assert.equal(changed.get(key) ?? 'update', action, context);
            }
        },
    };
}
