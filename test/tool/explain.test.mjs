// db_explain: plans, full scans, and that nothing is ever run.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../support/agentdb.mjs';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { waitUntil } from '../support/system.mjs';

const explain = (db, query, more) => call('db_explain', { uri: db.uri, query, ...more });

async function scansOf(...args) {
    const { ok, error, plan, fullScans } = await explain(...args);
    assert.ok(ok && plan, error?.message);
    return fullScans.map(({ table }) => table);
}

const TABLES = `CREATE TABLE digits (d integer); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
    CREATE TABLE big (id integer PRIMARY KEY, v integer);
    INSERT INTO big SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d, 1 FROM digits a, digits b, digits c, digits e, digits f WHERE f.d < 2;`;

/** A function that leaves a trace which no rollback removes, and a view that calls it; the engine may run it to plan. */
const MYSQL_TRAP = `CREATE TABLE trace (n integer) ENGINE = MyISAM;\nDELIMITER //
    CREATE FUNCTION spring() RETURNS integer DETERMINISTIC BEGIN INSERT INTO trace VALUES (1); RETURN 1; END //\nDELIMITER ;
    CREATE VIEW trap AS SELECT * FROM (SELECT spring() AS n LIMIT 1) AS sprung`;
const ENGINE = {
    postgres: {
        setUp: `CREATE SEQUENCE trace; CREATE FUNCTION spring() RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN nextval(''trace''); END';
            CREATE VIEW trap AS SELECT spring() AS n; ANALYZE`,
        traces: 'SELECT is_called::int FROM trace',
    },
    mysql: { setUp: MYSQL_TRAP, traces: 'SELECT count(*) FROM trace' },
    mariadb: { setUp: MYSQL_TRAP, traces: 'SELECT count(*) FROM trace' },
    sqlite: { setUp: '' },
};

eachEngine(SQL_ENGINES, 'a plan', (db) => {
    const { traces } = ENGINE[db.engine];

    test('a full scan is pointed out where the table is large, under its own name', async () => {
        const { fullScans: [scan], notices } = await explain(db, 'SELECT * FROM big b WHERE v = 2;');
        assert.ok(scan.table === 'big' && scan.estimatedRows >= 10000, JSON.stringify(scan));
        assert.match(notices[0], /^Full scan of big \(~\d+ rows\)/);
        assert.deepEqual(await scansOf(db, `SELECT * FROM big WHERE id = ${db.engine === 'postgres' ? '$1' : '?'}`, { params: [7] }), []);
        assert.deepEqual(await scansOf(db, 'SELECT * FROM digits'), []);
    });

    test('writes are planned without a gate, and change nothing', async () => {
        assert.deepEqual(await scansOf(db, 'UPDATE big SET v = 2 WHERE v = 1'), ['big']);
        assert.deepEqual(await scansOf(db, 'DELETE FROM big WHERE v = 1'), ['big']);
        assert.deepEqual(await scansOf(db, 'INSERT INTO digits SELECT v FROM big'), ['big']);
        await scansOf(db, 'DELETE FROM digits');
        await scansOf(db, 'INSERT INTO digits VALUES (10)');
        assert.deepEqual(await db.rows('SELECT sum(v), (SELECT count(*) FROM digits) FROM big'), [['20000', '10']]);
    });

    test('a read is not run either', async () => {
        assert.deepEqual(await scansOf(db, 'SELECT count(*) FROM big a, big b, big c WHERE a.v + b.v < c.v'), ['big']);
    });

    test('what could run something is refused', async () => {
        for (const [query, kind] of [
            ['ANALYZE DELETE FROM digits', 'validation'], ['EXPLAIN ANALYZE DELETE FROM digits', 'validation'],
            ['(ANALYZE) DELETE FROM digits', 'validation'], ['SELECT 1; DELETE FROM digits', 'validation'], ['DROP TABLE digits', 'validation'],
            ['SELECT spring()', 'policy'], ['DELETE FROM digits WHERE d = spring()', 'policy'],
        ]) assert.equal((await explain(db, query)).error?.kind, kind, query);
        assert.equal(await db.exec('SELECT count(*) FROM digits'), '10');
    });

    if (traces) {
        test('a function behind a view cannot write while a statement is planned', async () => {
            for (const query of ['SELECT * FROM trap', 'DELETE FROM digits WHERE d = (SELECT n FROM trap)']) await explain(db, query);
            assert.equal(await db.exec(traces), '0');
            await db.exec('SELECT * FROM trap');
            assert.notEqual(await db.exec(traces), '0');
        });
    }

    test('the command prints the plan, and the notice apart from it', async () => {
        const query = 'SELECT * FROM big WHERE v = 2';
        const { stdout, stderr } = await run(['explain', '-c', db.uri, '-'], { input: query });
        assert.equal(stdout, `${(await explain(db, query)).plan}\n`);
        assert.match(stderr, /^notice: Full scan of big/);
    });
}, async (db) => {
    await db.exec(TABLES + ENGINE[db.engine].setUp);
    if (ENGINE[db.engine].setUp !== MYSQL_TRAP) return;
    // InnoDB's estimate can still be far too low after one ANALYZE on a busy server.
    await waitUntil(async () => {
        const plan = (await db.rows('ANALYZE TABLE big; EXPLAIN FORMAT=TRADITIONAL SELECT * FROM big')).at(-1);
        return plan.some((cell) => Number(cell) > 15000);
    }, "the server's own estimate");
});

eachEngine(['mongodb'], 'a plan', (db) => {
    const scans = (query, more) => scansOf(db, query, { collection: 'big', ...more });

    test('a scan of a large collection is pointed out, and an index is named', async () => {
        for (const more of [{}, { action: 'count' }, { action: 'distinct', field: 'v' }]) assert.deepEqual(await scans({ v: 1 }, more), ['big']);
        assert.deepEqual(await scans([{ $group: { _id: '$v' } }], { action: 'aggregate' }), ['big']);
        const { plan, fullScans } = await explain(db, { _id: { $gt: 9000 } }, { collection: 'big' });
        assert.deepEqual([/IXSCAN.*_id_/.test(plan), fullScans], [true, []]);
    });

    test('writes are planned, and change nothing', async () => {
        for (const action of ['update', 'updateOne', 'replace', 'delete', 'deleteOne']) assert.deepEqual(await scans({ v: 1 }, { action }), ['big']);
        for (const [query, action, kind] of [[[{ $out: 'copy' }], 'aggregate', 'policy'], [{ $where: 'true' }, 'delete', 'policy'], [{ v: 1 }, 'insert', 'validation']]) {
            assert.equal((await explain(db, query, { collection: 'big', action })).error.kind, kind);
        }
        assert.deepEqual([await db.mongo.collection('big').countDocuments({ v: 1 }), (await db.mongo.collections()).length], [10000, 1]);
    });
}, (db) => db.mongo.collection('big').insertMany(Array.from({ length: 10000 }, (_, _id) => ({ _id, v: 1 }))));

eachEngine(['redis'], 'a plan', (db) => {
    test('there is none, and the command does not run', async () => {
        assert.deepEqual((await explain(db, 'SET a 1')).error, { kind: 'validation', message: 'Redis has no plans' });
        assert.equal(await db.exec('DBSIZE'), '0');
    });
});
