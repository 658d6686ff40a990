// db_health's checks: each fault is planted and found, and once it is mended nothing is.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { call, run, sandbox } from '../support/agentdb.mjs';
import { succeed } from '../support/connections.mjs';
import { ENGINES, SQL_ENGINES, clientOf, eachEngine, freshDatabase } from '../support/database.mjs';
import { numbersTable, readerOf } from '../support/readers.mjs';
import { needsServer, startServer, uriOf } from '../support/servers.mjs';
import { launch, waitUntil } from '../support/system.mjs';

const CHECKS = ['activity', 'locks', 'slow', 'indexes', 'storage'];
const SERVERS = SQL_ENGINES.filter((engine) => engine !== 'sqlite');
const OPEN_GATES = { readOnly: false, allowDestructive: true };

async function check({ uri }, name, more) {
    const answer = await call('db_health', { uri, check: name, ...more });
    assert.ok(answer.ok, answer.error?.message);
    return answer;
}

const faultsOf = async (...args) => (await check(...args)).rows.filter(({ severity }) => severity !== 'info');
const headings = (rows) => rows.map(({ kind, subject }) => `${kind} ${subject}`).sort();
const pause = (ms) => new Promise((resolve) => { setTimeout(resolve, ms); });

/** InnoDB refreshes its list of transactions only once nobody has read it for a tenth of a second. */
const awaitRows = (db, name, isReady) => waitUntil(async () => {
    await pause(150);
    const { rows } = await check(db, name);
    return isReady(rows) && rows;
}, `findings of ${name}`, 30_000);

/** The engine's own client, which stays connected until the test ends. */
function openClient(t, db, statements) {
    const { command, args, env } = clientOf(db), client = launch(command, args, { env });
    client.write(`${statements}\n`);
    t.after(() => {
        client.end();
        return client.done;
    });
    return client;
}

eachEngine(SQL_ENGINES, 'indexes', (db) => {
    test('duplicates and a key without an index are found, and their fixes mend them', async () => {
        const faults = await faultsOf(db, 'indexes');
        assert.deepEqual(headings(faults), ['duplicateIndex by_a on child', 'duplicateIndex code_again on child',
            ...(db.engine.startsWith('m') ? [] : ['unindexedForeignKey child (up)'])]); // MySQL indexes every key itself
        assert.match((await run(['health', '-c', db.uri, '--check', 'indexes'])).stdout, /^\[medium\] duplicateIndex: by_a on child\n {2}by_ab \(a, b\) .*\n {2}fix: /m);
        for (const { fix } of faults) await db.exec(fix);
        assert.deepEqual((await check(db, 'indexes')).rows, []);
    });

    test('by default an answer stays under 4 kB, and says that there is more', async () => {
        await db.exec(`CREATE TABLE twins (a integer); ${Array.from({ length: 30 }, (_, i) => `CREATE INDEX twin_${i} ON twins (a);`).join('')}`);
        const cut = await check(db, 'indexes');
        assert.ok(Buffer.byteLength(JSON.stringify(cut)) < 4000 && cut.truncated && cut.rows.length > 5, JSON.stringify(cut));
        assert.match(cut.hint, /of 29 findings/);
        assert.equal((await check(db, 'indexes', { maxBytes: 100_000 })).rows.length, 29);
    });
}, (db) => db.exec(`CREATE TABLE parent (id integer PRIMARY KEY);
    CREATE TABLE child (id integer PRIMARY KEY, up integer, a integer, b integer, code varchar(9) UNIQUE, FOREIGN KEY (up) REFERENCES parent (id));
    CREATE INDEX by_a ON child (a); CREATE INDEX by_ab ON child (a, b); CREATE INDEX by_ba ON child (b, a);
    CREATE INDEX code_again ON child (code); CREATE INDEX code_first ON child (id, code); CREATE UNIQUE INDEX one_b ON child (b);`));

eachEngine(['postgres'], 'unique indexes', (db) => {
    test('those that enforce different things are no duplicates', async () => {
        const [[version]] = await db.rows('SHOW server_version_num');
        await db.exec(`CREATE TABLE codes (a int UNIQUE, b int UNIQUE DEFERRABLE); CREATE UNIQUE INDEX at_once ON codes (b);
            ${version >= 150000 ? 'CREATE UNIQUE INDEX one_null ON codes (a) NULLS NOT DISTINCT' : ''}`);
        assert.deepEqual((await check(db, 'indexes')).rows, []);
    });

    test('one that a foreign key rests on is not taken for a constraint', async () => {
        await db.exec(`CREATE TABLE up (id int); CREATE UNIQUE INDEX early ON up (id);
            CREATE TABLE down (id int PRIMARY KEY REFERENCES up (id)); ALTER TABLE up ADD PRIMARY KEY (id)`);
        assert.deepEqual((await check(db, 'indexes')).rows.map(({ fix }) => fix), ['DROP INDEX CONCURRENTLY public.early;']);
    });
});

eachEngine(SERVERS, 'a server', (db) => {
    const sessionOf = db.engine === 'postgres' ? 'pg_backend_pid()' : 'CONNECTION_ID()';

    async function holdRow(t) {
        const holder = openClient(t, db, `BEGIN; UPDATE orders SET note = 'first secret' WHERE id = 1; SELECT ${sessionOf};`);
        return waitUntil(() => holder.stdout.trim(), 'the holder');
    }

    test('a blocked update is found with its blocker, without its literals, and the fix frees it', async (t) => {
        const holder = await holdRow(t);
        const update = db.exec("UPDATE orders SET note = 'second secret' WHERE id = 1");
        const [blocker, waiter] = await awaitRows(db, 'locks', (rows) => rows.length === 2 && rows[1].statement);
        assert.deepEqual([blocker.kind, blocker.session, waiter.kind, waiter.blockedBy], ['blocker', holder, 'waiting', [holder]]);
        assert.match(`${blocker.evidence} ${waiter.evidence}`, /blocks 1 session\. It is idle in a transaction.*a row on orders/);
        assert.equal(waiter.statement, 'UPDATE orders SET note = ? WHERE id = ?');
        const { rows } = await check(db, 'activity');
        assert.deepEqual(rows.map(({ kind }) => kind), ['waiting', 'idleInTransaction']);
        assert.doesNotMatch(JSON.stringify([rows, blocker]), /secret/);

        const seen = await check(await readerOf(t, db), 'locks');
        assert.match(seen.notices[0], /lacks (pg_read_all_stats|the PROCESS privilege)/);
        assert.equal(seen.rows.length, db.engine === 'postgres' ? 2 : 0);

        await db.exec(blocker.fix);
        await update;
        for (const name of ['locks', 'activity']) await awaitRows(db, name, (found) => found.length === 0);
    });

    test('what blocks a migration is named', async (t) => {
        const holder = await holdRow(t);
        const migration = db.exec('ALTER TABLE orders ADD COLUMN later integer');
        const [blocker, waiter] = await awaitRows(db, 'locks', (rows) => rows.length === 2 && rows[1].statement);
        assert.deepEqual([blocker.session, waiter.blockedBy, waiter.statement], [holder, [holder], 'ALTER TABLE orders ADD COLUMN later integer']);
        assert.equal(blocker.fix === undefined, /may block/.test(blocker.evidence), 'a suspect has no fix');
        await db.exec(db.engine === 'postgres' ? `SELECT pg_terminate_backend(${holder})` : `KILL ${holder}`);
        await migration;
    });

    test('an int key at 90% is found, by a role with only SELECT too, and the fix mends it', async (t) => {
        const isPostgres = db.engine === 'postgres';
        await db.exec(`CREATE TABLE events (id ${isPostgres ? 'serial' : "integer AUTO_INCREMENT COMMENT 'it''s \\\\'"} PRIMARY KEY);
            ${isPostgres ? "SELECT setval('events_id_seq', 1932735282); INSERT INTO events DEFAULT VALUES" : 'INSERT INTO events VALUES (1932735283)'}`);
        const [fault, ...others] = await faultsOf(db, 'storage');
        assert.deepEqual([fault.severity, fault.kind, fault.subject, others], ['high', 'keyNearEnd', 'events.id', []]);
        assert.match(fault.evidence, /1932735283, which is 90% of the 2147483647/);
        assert.deepEqual(headings(await faultsOf(await readerOf(t, db), 'storage')), ['keyNearEnd events.id']);
        await db.exec(`${fault.fix} INSERT INTO events VALUES (DEFAULT)`);
        if (!isPostgres) assert.match(await db.exec('SHOW CREATE TABLE events'), /bigint.* COMMENT 'it''s \\+'/);
        assert.deepEqual(await faultsOf(db, 'storage'), []);
    });

    test('a hidden table is in no finding', async (t) => {
        const box = sandbox();
        await succeed(box, ['add', 'shop', db.uri]);
        await succeed(box, ['set', 'shop', 'hide=orders']);
        await db.exec('CREATE INDEX note_1 ON orders (note); CREATE INDEX note_2 ON orders (note)');
        await holdRow(t);
        assert.match(JSON.stringify(await check(db, 'indexes')), /orders/);
        for (const name of CHECKS) {
            const answer = await box.call('db_health', { profile: 'shop', check: name });
            assert.ok(answer.ok, answer.error?.message);
            assert.doesNotMatch(JSON.stringify(answer), /orders/, name);
        }
    });
}, (db) => db.exec("CREATE TABLE orders (id integer PRIMARY KEY, note varchar(20)); INSERT INTO orders VALUES (1, 'a')"));

eachEngine(ENGINES.filter((engine) => engine !== 'sqlite'), 'a role that only reads', (db) => {
    test('gets every check, and is told the privilege that it lacks', async (t) => {
        const reader = await readerOf(t, db);
        const notices = await Promise.all(CHECKS.map(async (name) => `${(await check(reader, name)).notices ?? ''}`));
        const lacks = {
            postgres: [/^$/, /^$/, /pg_stat_statements/, /^$/, /^$/],
            mysql: [/PROCESS/, /PROCESS/, /SELECT on performance_schema/, /SELECT on performance_schema/, /^$/],
            mariadb: [/PROCESS/, /PROCESS/, /performance_schema=ON/, /performance_schema=ON/, /^$/],
            mongodb: [/inprog/, /inprog/, /system\.profile/, /listIndexes.*indexStats/, /collStats/],
            redis: [/\+client\|list/, /^$/, /\+slowlog\|get/, /^$/, /\+info/],
        };
        lacks[db.engine].forEach((lack, i) => assert.match(notices[i], lack, CHECKS[i]));
    });
}, (db) => (db.mongo ? db.mongo.collection('a').insertOne({}) : db.exec(db.engine === 'redis' ? 'SET a 1' : 'CREATE TABLE a (id integer PRIMARY KEY)')));

eachEngine(['postgres'], 'PostgreSQL', (db) => {
    test('an invalid index is found, and one with another operator class or a condition is no duplicate', async () => {
        await db.exec(`CREATE TABLE people (name text); INSERT INTO people VALUES ('a'), ('a'); CREATE INDEX plain ON people (name);
            CREATE INDEX alike ON people (name text_pattern_ops); CREATE INDEX few ON people (name) WHERE name > 'x'`);
        await assert.rejects(db.exec('CREATE UNIQUE INDEX CONCURRENTLY failed ON people (name)'));
        const { rows: [fault, ...others], notices } = await check(db, 'indexes');
        assert.deepEqual([fault.kind, fault.subject, others], ['invalidIndex', 'failed on people', []]);
        assert.match(notices[0], /statistics are only .* old, too young to call an index unused.*plain on people/);
        await db.exec(fault.fix);
        assert.deepEqual((await check(db, 'indexes')).rows, []);
    });

    test('dead rows are found, and the largest table is named', async () => {
        await db.exec('CREATE TABLE queue WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 5000) AS n; DELETE FROM queue WHERE n > 9');
        const [fault, largest] = await awaitRows(db, 'storage', (rows) => rows[0].kind === 'bloat');
        assert.deepEqual([fault.subject, largest.kind, largest.subject], ['queue', 'largest', 'queue']);
        await db.exec(fault.fix);
        await awaitRows(db, 'storage', (rows) => rows[0].kind !== 'bloat');
    });

    test('the costliest statement comes first', async (t) => {
        const server = await startServer('postgres', { args: ['--shared_preload_libraries=pg_stat_statements'] });
        t.after(() => server.stop());
        const own = await freshDatabase('postgres', { server });
        await own.exec("CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset(); SELECT pg_sleep(0.3), 'secret'; SELECT 1");
        const { rows, notices } = await check(own, 'slow');
        assert.deepEqual([rows[0].severity, rows[0].statement], ['medium', 'SELECT pg_sleep($1), $2']);
        assert.match(notices[0], /statistics are .* old/);
    });
});

eachEngine(['mysql'], 'MySQL', (db) => {
    test('the costliest statement is named without its literals, and a full table of them is pointed out', async (t) => {
        const server = await startServer('mysql', { args: ['--performance-schema-digests-size=100'] });
        t.after(() => server.stop());
        const own = await freshDatabase('mysql', { server });
        await own.exec(`SELECT SLEEP(0.3), 'secret'; ${Array.from({ length: 100 }, (_, i) => `SELECT 1 AS n${i};`).join('')}`);
        const { rows, notices } = await check(own, 'slow');
        assert.ok(rows.some(({ severity, statement }) => severity !== 'info' && statement === 'SELECT `SLEEP` (?) , ?'), JSON.stringify(rows));
        assert.match(notices[0], /table of statements is full/);
    });

    test('an index is unused only by old statistics, and a unique one never', async () => {
        await db.exec('CREATE TABLE t (a int, b int, c int, KEY idle (a), UNIQUE KEY one (b), KEY busy (c)); INSERT INTO t VALUES (1, 1, 1); SELECT c FROM t FORCE INDEX (busy) WHERE c = 1');
        assert.deepEqual((await check(db, 'indexes')).rows, []);
        // The server works out its uptime from the session's clock.
        const later = { uri: `${uriOf(db)}?sessionVariables=timestamp=${Math.round(Date.now() / 1000) + 30 * 86_400}` };
        const { rows } = await check(later, 'indexes');
        assert.deepEqual(headings(rows), ['unusedIndex idle on t']);
        assert.match(rows[0].evidence, /statistics that are 30 days old/);
    });
});

describe('SQLite', needsServer('sqlite'), () => {
    test('free pages are found, and what has no meaning says so', async () => {
        const db = await freshDatabase('sqlite');
        await db.exec(`${numbersTable(10_000)} CREATE TABLE gone AS SELECT zeroblob(9000000); DROP TABLE gone`);
        const { rows: [fault, largest] } = await check(db, 'storage');
        assert.deepEqual([fault.kind, largest.subject], ['bloat', 'numbers']);
        await db.exec(fault.fix);
        assert.deepEqual(await faultsOf(db, 'storage'), []);
        assert.match((await check(db, 'locks')).hint, /no check "locks" for SQLite/);
    });
});

eachEngine(['mongodb'], 'MongoDB', (db) => {
    test('a duplicate index is found, and its fix runs as it is', async () => {
        await db.mongo.collection('people').createIndexes([{ key: { age: 1 } }, { key: { age: 1, name: 1 } }, { key: { name: 1 }, unique: true }]);
        const [fault, ...others] = await faultsOf(db, 'indexes');
        assert.deepEqual([fault.subject, others], ['age_1 on people', []]);
        assert.equal((await call('db_query', { uri: db.uri, query: fault.fix, ...OPEN_GATES })).ok, true);
        assert.deepEqual((await check(db, 'indexes')).rows, []);
        assert.deepEqual(headings((await check(db, 'storage')).rows), ['largest people']);
    });

    test('a slow find is seen while it runs, and then in the profile, without its values', async () => {
        await db.mongo.command({ profile: 1, slowms: 100 });
        const find = db.mongo.collection('people').find({ name: 'secret', $where: 'sleep(1500) || true' }).toArray();
        const [running] = await awaitRows(db, 'activity', (rows) => rows.some(({ kind }) => kind === 'running'));
        await find;
        const [slow] = await awaitRows(db, 'slow', (rows) => rows.length);
        for (const { statement } of [running, slow]) assert.match(statement, /^\{"find":\?,"filter":\{"name":\?,"\$where":\?\}/);
        assert.equal(slow.severity, 'high');
    });

    test('a write that an open transaction holds up is found, with that transaction as its suspect', async (t) => {
        const server = await startServer('mongodb', { replicaSet: true }), own = await freshDatabase('mongodb', { server });
        t.after(() => own.drop().then(() => server.stop()));
        const orders = own.mongo.collection('orders'), session = own.client.startSession();
        await orders.insertOne({ _id: 1 });
        session.startTransaction();
        await orders.updateOne({ _id: 1 }, { $set: { n: 1 } }, { session });
        const update = orders.updateOne({ _id: 1 }, { $set: { n: 2 } });
        const [blocker, waiter] = await awaitRows(own, 'locks', (rows) => rows.length === 2);
        assert.deepEqual([blocker.kind, waiter.kind, waiter.blockedBy], ['blocker', 'waiting', [blocker.session]]);
        assert.match(blocker.evidence, /may block 1 session\. It is idle in a transaction/);
        await session.abortTransaction();
        await update;
        assert.deepEqual((await check(own, 'locks')).rows, []);
    });
}, (db) => db.mongo.collection('people').insertOne({ name: 'secret' }));

eachEngine(['redis'], 'Redis', (db) => {
    test('a huge key and keys that should expire are found by SCAN, and then nothing is', async () => {
        await db.exec('SETRANGE huge 12000000 x\nSET session:1 a EX 900\nSET session:2 a EX 900\nSET session:3 a\nSET user:1 a\nSET user:2 a\nSET user:3 a');
        const { rows } = await check(db, 'storage');
        assert.deepEqual(rows.slice(0, 2).map(({ severity, kind, subject }) => [severity, kind, subject]),
            [['high', 'largeKey', 'huge'], ['medium', 'noExpiry', 'session:*']]);
        assert.ok(headings(rows).includes('noExpiry user:*'));
        assert.doesNotMatch(await db.exec('INFO commandstats'), /cmdstat_keys/);
        await db.exec('UNLINK huge\nEXPIRE session:3 900');
        assert.deepEqual(await faultsOf(db, 'storage'), []);
    });

    test('the slow log and a blocked client are shown without keys or values', async (t) => {
        await db.exec('CONFIG SET slowlog-log-slower-than 0\nSET secret:1 secret\nSET secret:2 secret\nCONFIG SET slowlog-log-slower-than 10000');
        const { rows } = await check(db, 'slow');
        assert.match(rows.find(({ statement }) => statement === 'SET ? ?').evidence, /^2 runs took/);
        openClient(t, db, 'BLPOP jobs 0');
        const [waiter] = await awaitRows(db, 'activity', (found) => found.length);
        await db.exec('LPUSH jobs 1');
        assert.deepEqual([waiter.kind, waiter.statement], ['waiting', 'blpop']);
    });

    test('a hidden key is in no finding, and memory near its limit is found', async () => {
        const box = sandbox();
        await succeed(box, ['add', 'cache', db.uri]);
        await succeed(box, ['set', 'cache', 'hide=vault:*']);
        await db.exec('SETRANGE vault:1 2000000 x\nCONFIG SET maxmemory 2000000');
        const answer = await box.call('db_health', { profile: 'cache', check: 'storage' });
        assert.match(JSON.stringify(await check(db, 'storage')), /vault:1/);
        assert.doesNotMatch(JSON.stringify(answer), /vault/);
        assert.equal(answer.rows[0].kind, 'memoryNearEnd');
    });
});
