// Redis replies as rows: shapes, exact values, caps and errors.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { call, run } from '../../support/agentdb.mjs';
import { eachEngine } from '../../support/database.mjs';
import { faultyProxy } from '../../support/faults.mjs';
import { uriOf } from '../../support/servers.mjs';

const OPEN = { readOnly: false, allowDestructive: true };

const DATA = String.raw`
SET price 19.90
SET big 9007199254740993
SET bytes "\xde\xad\x00\xff"
SET greeting "你好 🌍"
SET lines "a\r\nb"
SET empty ""
HSET user name Ada age 36
HSET one novalues 1
RPUSH queue a b c
SADD tags x
ZADD scores 0.1 low 2 high inf top
ZADD withscores 1 only
XADD events 1-1 kind login raw "\xff\x00"
XADD events 2-1 kind a kind b
XGROUP CREATE events readers 0
XREADGROUP GROUP readers ada COUNT 1 STREAMS events >
`;

const values = (...list) => list.map((value) => ({ value }));
const SCORES = [{ member: 'low', score: 0.1 }, { member: 'high', score: 2 }, { member: 'top', score: 'Infinity' }];
const USER = [{ field: 'name', value: 'Ada' }, { field: 'age', value: '36' }];
const LOGIN = { id: '1-1', fields: { kind: 'login', raw: '\\xff00' } };

const REPLIES = {
    'PING': values('PONG'),
    'GET price': values('19.90'),
    'GET big': values('9007199254740993'),
    'GET bytes': values('\\xdead00ff'),
    'GET greeting': values('你好 🌍'),
    'GET lines': values('a\r\nb'),
    'GET empty': values(''),
    'GET missing': values(null),
    'MGET price missing': values('19.90', null),
    'LLEN queue': values(3),
    'lrange queue 0 -1': values('a', 'b', 'c'),
    'HGETALL user': USER,
    'HSCAN user 0': USER,
    'HSCAN one 0 MATCH novalues': [{ field: 'novalues', value: '1' }],
    'HRANDFIELD one 1 WITHVALUES': [{ field: 'novalues', value: '1' }],
    'HRANDFIELD one 1': values('novalues'),
    'SSCAN tags 0': values('x'),
    'ZRANGE scores 0 -1 withscores': SCORES,
    'ZUNION 1 scores WITHSCORES': SCORES,
    'ZSCAN scores 0': SCORES,
    'ZRANGE withscores 0 -1': values('only'),
    'ZUNION 2 scores withscores': values('low', 'only', 'high', 'top'),
    'ZMSCORE scores low nobody': values(0.1, null),
    'XRANGE events - +': [LOGIN, { id: '2-1', fields: ['kind', 'a', 'kind', 'b'] }],
    'XREAD COUNT 1 STREAMS events events 0 0': [{ key: 'events', ...LOGIN }, { key: 'events', ...LOGIN }],
    'XPENDING events readers': [{ count: 1, first: '1-1', last: '1-1', consumers: [['ada', '1']] }],
    'CONFIG GET databases': [{ field: 'databases', value: '16' }],
    'INFO cluster': [{ section: 'Cluster', field: 'cluster_enabled', value: '0' }],
    'INCRBY counter 9007199254740993': values('9007199254740993'),
    'INCRBY floor -9223372036854775808': values('-9223372036854775808'),
    'SET written "a\\r\\nDEL price"': values('OK'),
    [String.raw`EVAL "return {1, {'a', false, {'\\255'}}, {}, {err='ERR inner'}}" 0`]:
        values(1, ['a', null, ['\\xff']], [], { error: 'ERR inner' }),
    'EVAL "return {{2^60}}" 0': values(['1152921504606846976']),
};

const COLUMNS_WITHOUT_ROWS = {
    'LRANGE missing 0 -1': ['value'],
    'HGETALL missing': ['field', 'value'],
    'ZRANGE missing 0 -1 WITHSCORES': ['member', 'score'],
    'XREAD STREAMS missing 0': ['key', 'id', 'fields'],
    'BLPOP missing 0.01': ['key', 'value'],
    'SCAN 0 MATCH nothing COUNT 1000': ['value'],
};

eachEngine(['redis'], 'replies', (db) => {
    const ask = (query, more) => call('db_query', { uri: db.uri, query, ...OPEN, ...more });
    async function rows(query, more) {
        const answer = await ask(query, more);
        assert.equal(answer.ok, true, `${query}: ${answer.error?.message}`);
        return answer.rows;
    }

    test('each reply has its shape and exact values', async () => {
        for (const [query, expected] of Object.entries(REPLIES)) assert.deepEqual(await rows(query), expected, query);
        assert.equal(await db.exec('GET price'), '19.90');
    });

    test('a name that is not UTF-8 can be passed back as it was printed', async () => {
        const ask = async (query, more) => (await call('db_query', { uri: db.uri, query, ...more })).rows.map(({ value }) => value);
        await db.exec(String.raw`MSET "k\xff1" bytes '\x6bff31' quoted '\x41' text` + '\n' + String.raw`HSET "h\xff" "\xfe" field`);
        assert.deepEqual(await ask('KEYS k?1'), [String.raw`\x6bff31`]);
        assert.deepEqual(await ask(String.raw`MGET \x6bff31 '\x6bff31' \x41 \x6bff31`), ['bytes', 'quoted', 'text', 'bytes']);
        assert.deepEqual(await ask(String.raw`HGET \x68ff \xfe`), ['field']);
        await ask(String.raw`SET \x6bff31 \xff`, OPEN);
        assert.equal(await db.exec(String.raw`STRLEN "k\xff1"`), '4');
        await db.exec(String.raw`DEL "k\xff1" '\x6bff31' '\x41' "h\xff"`);
    });

    test('zero rows keep their columns', async () => {
        for (const [query, names] of Object.entries(COLUMNS_WITHOUT_ROWS)) {
            const answer = await ask(query);
            assert.deepEqual([answer.rows, answer.columns.map(({ name }) => name)], [[], names], query);
        }
    });

    test('pops name the key that they came from', async () => {
        await db.exec('RPUSH jobs a b c\nZADD due 1 a 2 b 3 c');
        assert.deepEqual(await rows('BLPOP missing jobs 1'), [{ key: 'jobs', value: 'a' }]);
        assert.deepEqual(await rows('LMPOP 1 jobs LEFT COUNT 2'), [{ key: 'jobs', value: 'b' }, { key: 'jobs', value: 'c' }]);
        assert.deepEqual(await rows('ZPOPMIN due'), [{ member: 'a', score: 1 }]);
        assert.deepEqual(await rows('BZPOPMIN due 1'), [{ key: 'due', member: 'b', score: 2 }]);
        assert.deepEqual(await rows('ZMPOP 1 due MIN'), [{ key: 'due', member: 'c', score: 3 }]);
    });

    test('replies about the server are tables under the default caps', async () => {
        const info = await ask('INFO');
        assert.equal(info.truncated, false);
        assert.equal(info.rows.find(({ field }) => field === 'tcp_port').value, String(db.port));
        assert.equal((await rows('XINFO GROUPS events'))[0].value.name, 'readers');
        assert.equal((await rows('XPENDING events readers - + 5'))[0].consumer, 'ada');
        assert.match((await rows('CLIENT LIST'))[0].value, /^id=\d+ .*cmd=client\|list/);
        assert.equal((await rows('COMMAND DOCS', { maxRows: 3 })).length, 3);
    });

    test('a scan gives its position, 0 at the end, and none when a cap cut the batch', async () => {
        await db.exec(`EVAL "for i = 1, 300 do redis.call('SADD', 'many', 'm' .. i) end" 0`);
        const seen = new Set();
        let position = '0';
        do {
            const page = await ask(`SSCAN many ${position} COUNT 100`);
            for (const { value } of page.rows) seen.add(value);
            position = page.nextCursor;
            assert.match(position, /^\d+$/);
        } while (position !== '0');
        assert.equal(seen.size, 300);

        const cut = await ask('SSCAN many 0 COUNT 100', { maxRows: 5 });
        assert.deepEqual([cut.rowCount, cut.truncated, cut.nextCursor], [5, true, undefined]);
        assert.match(cut.notices.join(), /lower COUNT/);
    });

    test('a cap stops the fetch of a million elements and of a 200 MB string', async (t) => {
        await db.exec(`EVAL "local batch = {} for i = 1, 1000 do batch[i] = string.rep('x', 60) end
            for i = 1, 1000 do redis.call('RPUSH', 'million', unpack(batch)) end" 0`.replace('\n', ''));
        await db.exec('SETRANGE huge 199999999 x');
        t.after(() => db.exec('DEL million huge'));
        for (const [query, rowCount, limitReason] of [['LRANGE million 0 -1', 1000, 'maxRows'], ['GET huge', 1, 'maxCellChars']]) {
            const proxy = await faultyProxy(db);
            const answer = await ask(query, { uri: uriOf({ ...db, port: proxy.port }) });
            assert.deepEqual([answer.rowCount, answer.truncated, answer.limitReason], [rowCount, true, limitReason]);
            assert.ok(proxy.replyBytes < 30e6, `${query} fetched ${proxy.replyBytes} bytes`);
            await proxy.close();
        }
    });

    test('a cut cell stays text, and the cells after it are whole', async () => {
        await db.exec(`SET long ${'é'.repeat(30000)}`);
        const strings = await rows('MGET long price', { maxCellChars: 7 });
        assert.match(strings[0].value, /^ééééééé…/);
        assert.equal(strings[1].value, '19.90');

        const nested = await rows(`EVAL "local t = {} for i = 1, 5000 do t[i] = {i, {'a'}} end return {t, 'last'}" 0`, { maxCellChars: 12 });
        assert.match(nested[0].value, /^\[\[1,\["a"\]\],\[…/);
        assert.equal(nested[1].value, 'last');
        assert.deepEqual(await rows('GET long', { maxCellChars: 0 }), values('é'.repeat(30000)));
    });

    test('nesting is shown up to its limit, and refused by name past it', async () => {
        const nested = (depth) => `EVAL_RO "local t = 1 for i = 1, ${depth} do t = {t} end return t" 0`;
        assert.equal(JSON.stringify((await rows(nested(101)))[0].value), `${'['.repeat(100)}1${']'.repeat(100)}`);
        assert.match((await ask(nested(500))).error.message, /nested more than 200 deep/);
    });

    test('a cap cuts the output of a write, never the write', async () => {
        await db.exec('RPUSH drained a b c d');
        const answer = await ask('LPOP drained 4', { maxRows: 1 });
        assert.deepEqual([answer.rows, answer.truncated], [values('a'), true]);
        assert.equal(await db.exec('EXISTS drained'), '0');
    });

    test('maxAffectedRows is refused, and nothing runs', async () => {
        assert.equal((await ask('DEL price', { maxAffectedRows: 5 })).error.kind, 'policy');
        assert.equal(await db.exec('EXISTS price'), '1');
    });

    test("an error keeps the server's code, and WRONGTYPE says how to read the key", async () => {
        const wrong = await ask('GET user');
        assert.deepEqual([wrong.error.kind, wrong.error.code], ['database', 'WRONGTYPE']);
        assert.match(wrong.hint, /"user" holds a hash: read it with HGETALL/);
        assert.match((await ask('ZUNION 2 missing queue')).hint, /^The key "queue" holds a list: read it with LRANGE/);
        assert.equal((await ask('LRANGE queue a b')).error.code, 'ERR');
        assert.equal((await run(['query', '-c', db.uri, 'GET user'])).status, 1);
    });

    test('no reply shows the password', async () => {
        const hash = createHash('sha256').update(db.password).digest('hex');
        await db.exec(`CONFIG SET slowlog-log-slower-than 0\nSET url redis://:${db.password}@cache\nCONFIG SET masterauth other-secret`);
        const queries = ['CONFIG GET *', 'ACL LIST', 'ACL GETUSER default', 'SLOWLOG GET 50', 'GET url', `NOSUCH ${db.password}`];
        for (const query of queries) {
            const text = JSON.stringify(await ask(query));
            assert.match(text, /\*\*\*/, query);
            for (const secret of [db.password, hash, 'other-secret']) assert.ok(!text.includes(secret), query);
        }
        await db.exec(`SET repeated ${db.password.repeat(50)}`);
        assert.doesNotMatch((await rows('GET repeated', { maxCellChars: 30 }))[0].value, /T/);
        assert.match((await ask('GET url')).notices.join(), /password in the reply/);
    });

    test('a password that is an ordinary word leaves data alone', async () => {
        await db.exec('ACL SETUSER plain on >name +@all ~*');
        assert.deepEqual(await rows('HGETALL user', { uri: uriOf({ ...db, user: 'plain', password: 'name' }) }), USER);
    });
}, (db) => db.exec(DATA));
