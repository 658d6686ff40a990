// db_explain's real rows and times, the index that it proposes, and scans of partitions.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, sandbox } from '../support/agentdb.mjs';
import { succeed } from '../support/connections.mjs';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { numbersTable, readerOf } from '../support/readers.mjs';
import { waitUntil } from '../support/system.mjs';

async function explain({ uri }, query, more) {
    const answer = await call('db_explain', { uri, query, ...more });
    assert.ok(answer.ok, answer.error?.message);
    return answer;
}

eachEngine(SQL_ENGINES, 'a plan in depth', (db) => {
    test('analyze gives real rows and times, to a role with only SELECT too', async (t) => {
        const reader = db.engine === 'sqlite' ? db : await readerOf(t, db);
        const { plan, executionMs, costliest } = await explain(reader, 'SELECT id FROM big WHERE a = 7', { analyze: true });
        assert.ok(executionMs > 0);
        assert.match(plan, /rows=20 loops=1|r_rows: 20000|actual rows: 20$/);
        if (db.engine !== 'sqlite') assert.ok(/big/.test(costliest.step) && costliest.ms <= executionMs, JSON.stringify(costliest));
    });

    test('analyze runs nothing but a read', async () => {
        for (const query of ['DELETE FROM big', 'UPDATE big SET a = 0 WHERE id = 1']) {
            assert.equal((await call('db_explain', { uri: db.uri, query, analyze: true })).error.kind, 'policy');
        }
        assert.deepEqual(await db.rows('SELECT count(*), sum(a) FROM big'), [['20000', '9990000']]);
    });

    test('no index is proposed that could not serve', async () => {
        for (const condition of ['a = 7 OR b = 8', 'abs(a) = 7', 'a <> 7', 'NOT (a = 7)', 'a = b', "name LIKE '%a'", 'a + 1 = 7',
            'a = 1 + b', 'a = abs(big.b)', `CAST(a AS ${db.engine.startsWith('m') ? 'char' : 'text'}) = '7'`]) {
            const { fullScans } = await explain(db, `SELECT * FROM big WHERE ${condition}`);
            assert.deepEqual(fullScans.map(({ table, fix }) => [table, fix]), [['big', undefined]], condition);
        }
    });

    test('under a mask, real counts are those of pseudonyms', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'shop', db.uri]);
        await succeed(box, ['set', 'shop', 'mask=big.name']);
        const { ok, error, plan } = await box.call('db_explain', { profile: 'shop', query: "SELECT id FROM big WHERE name = 'n' AND id < 50", analyze: true });
        assert.ok(ok, error?.message);
        assert.match(plan, /rows=0 loops=1|r_filtered: 0\b|actual rows: 0$|Zero rows|never executed/);
    });

    test('the proposed index has equal columns first, and ends the scan', async () => {
        const query = "SELECT * FROM big x WHERE x.b > 7 AND name = 'n' AND x.a IN (7, 8) AND (id = b OR b = 9)";
        const { fullScans: [{ fix }], notices } = await explain(db, query);
        assert.match(fix, /\((name, a|a, name), b\);$/);
        assert.ok(notices[1].endsWith(fix));
        await db.exec(fix);
        assert.deepEqual((await explain(db, query)).fullScans, []);
    });
}, async (db) => {
    await db.exec(`${numbersTable(20_000)} CREATE TABLE big (id integer PRIMARY KEY, a integer, b integer, name varchar(9));
        INSERT INTO big SELECT n, n % 1000, n % 1000, 'n' FROM numbers; ${db.engine === 'postgres' ? 'ANALYZE big' : ''}`);
    // InnoDB's estimate can still be far too low after one ANALYZE on a busy server.
    await waitUntil(async () => !db.engine.startsWith('m') || (await db.rows('ANALYZE TABLE big; EXPLAIN FORMAT=TRADITIONAL SELECT * FROM big'))
        .at(-1).some((cell) => Number(cell) > 15_000), "the server's own estimate");
});

eachEngine(['postgres'], 'a plan in depth', (db) => {
    test('small partitions count together, but not those that are pruned', async () => {
        assert.deepEqual((await explain(db, 'SELECT * FROM events WHERE n = 7')).fullScans,
            [{ table: 'events', estimatedRows: 18_000, partitions: 3, fix: 'CREATE INDEX ON events (n);' }]);
        assert.deepEqual((await explain(db, 'SELECT * FROM events WHERE day = 1')).fullScans, []);
    });

    test('an estimate that is far off is pointed at where it starts, and a limit is not mistaken for one', async () => {
        const { misestimates, notices } = await explain(db, 'SELECT * FROM events_0 WHERE n % 3 = 0 ORDER BY n', { analyze: true });
        assert.deepEqual(misestimates, [{ step: 'Seq Scan on events_0', estimatedRows: 30, actualRows: 6000 }]);
        assert.match(notices[0], /expected 30 rows and got 6000/);
        assert.deepEqual((await explain(db, 'SELECT * FROM events_0 LIMIT 1', { analyze: true })).misestimates, []);
    });
}, (db) => db.exec(`CREATE TABLE events (day int, n int) PARTITION BY LIST (day);
    ${[0, 1, 2].map((day) => `CREATE TABLE events_${day} PARTITION OF events FOR VALUES IN (${day});`).join('')}
    INSERT INTO events SELECT n % 3, n FROM generate_series(1, 18000) n; ANALYZE`));

eachEngine(['mongodb'], 'a plan in depth', (db) => {
    test('analyze gives real counts, and the proposed index runs as it is and ends the scan', async () => {
        const query = 'db.big.find({age: {$gt: 5}, "home.city": 7})';
        const { plan, costliest, fullScans: [{ fix }] } = await explain(db, query, { analyze: true });
        assert.match(plan, /^COLLSCAN.*nReturned: 10 .*docsExamined: 10000$/);
        assert.deepEqual([costliest.step, fix], ['COLLSCAN', 'db.getCollection("big").createIndex({"home.city": 1, "age": 1})']);
        assert.match((await explain(db, `${query}.limit(1)`, { analyze: true })).plan, /^LIMIT.*docsExamined: 8$/s);
        assert.ok((await explain(db, 'db.big.aggregate([{$match: {age: 9}}, {$sortByCount: "$home"}])', { analyze: true })).costliest.step);
        assert.equal((await call('db_explain', { uri: db.uri, query: 'db.big.deleteMany({age: 9})', analyze: true })).error.kind, 'policy');
        await call('db_query', { uri: db.uri, query: fix, readOnly: false, allowDestructive: true });
        assert.deepEqual((await explain(db, query)).fullScans, []);
    });
}, (db) => db.mongo.collection('big').insertMany(Array.from({ length: 10_000 }, (_, _id) => ({ _id, age: 9, home: { city: _id % 1000 } }))));
