// make soak: one MCP server takes SOAK_CALLS mixed calls, eight at a time, and must not grow. Linux only.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import readline from 'node:readline';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { program, sandbox } from '../support/agentdb.mjs';
import { succeed } from '../support/connections.mjs';
import { ENGINES, freshDatabase } from '../support/database.mjs';
import { PSEUDONYM } from '../support/masks.mjs';
import { stateless } from '../support/mcp.mjs';
import { spawnOwned } from '../support/system.mjs';

const CALLS = Number(process.env.SOAK_CALLS ?? 100_000);
const IN_FLIGHT = 8, ROUNDS = 10, ROWS = 200;
const POOL = 16; // the connections that agentdb keeps warm
const numbers = Array.from({ length: ROWS }, (_, n) => n);

const sql = (placeholder, slow, connections) => ({
    fill: (db) => db.exec(`CREATE TABLE items (id integer PRIMARY KEY, name text, hits integer);
        INSERT INTO items VALUES ${numbers.map((n) => `(${n}, 'item ${n}', 0)`)};`),
    one: (n) => ({ query: `SELECT name FROM items WHERE id = ${placeholder}`, params: [n] }),
    all: { query: 'SELECT * FROM items' },
    write: (n) => ({ query: `UPDATE items SET hits = hits + 1 WHERE id = ${n}` }),
    wrong: { query: 'SELECT nmae FROM items' },
    slow: { query: slow },
    hits: (db) => db.exec('SELECT sum(hits) FROM items'),
    connections: (db) => db.exec(connections),
});
const mysql = sql('?', 'SELECT sleep(60)', 'SELECT count(*) - 1 FROM information_schema.processlist WHERE db = database()');

const ENGINE = {
    postgres: sql('$1', 'SELECT pg_sleep(60)', "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'"),
    mysql,
    mariadb: mysql,
    sqlite: sql('?', 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n', 'SELECT 0'),
    mongodb: {
        fill: (db) => db.mongo.collection('items').insertMany(numbers.map((n) => ({ _id: n, name: `item ${n}`, hits: 0 }))),
        one: (n) => ({ collection: 'items', query: { _id: n } }),
        all: { collection: 'items', query: {}, limit: ROWS },
        write: (n) => ({ collection: 'items', action: 'updateOne', query: { _id: n }, update: { $inc: { hits: 1 } } }),
        wrong: { collection: 'items', query: { name: { $size: 'two' } } },
        slow: { collection: 'items', query: { $where: 'sleep(60000) || true' } },
        hits: async (db) => (await db.mongo.collection('items').find().toArray()).reduce((sum, { hits }) => sum + hits, 0),
        connections: async (db) => (await db.client.db('admin').aggregate(
            [{ $currentOp: { allUsers: true, idleConnections: true } }, { $match: { appName: 'agentdb' } }]).toArray()).length,
    },
    redis: {
        fill: (db) => db.exec(`RPUSH items ${numbers.map((n) => `"item ${n}"`).join(' ')}`),
        one: (n) => ({ query: `LINDEX items ${n}` }),
        all: { query: 'LRANGE items 0 -1' },
        write: () => ({ query: 'INCR hits' }),
        wrong: { query: 'GET items' },
        slow: { query: 'BLPOP nothing 60' },
        hits: (db) => db.exec('GET hits'),
        connections: async (db) => (await db.exec('INFO clients')).match(/connected_clients:(\d+)/)[1] - 1,
    },
};

/** A client that keeps nothing of what it has read, and says yes to every prompt. */
function startClient(box) {
    const child = spawnOwned(program(), ['mcp'], { cwd: box.cwd, env: box.env, stdio: ['pipe', 'pipe', 'inherit'] });
    const awaited = new Map();
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    let lastId = 0;
    readline.createInterface(child.stdout).on('line', (line) => {
        const { id, method, ...reply } = JSON.parse(line);
        if (method === 'elicitation/create') send({ id, result: { action: 'accept', content: { approve: true } } });
        awaited.get(id)?.(reply);
        awaited.delete(id);
    });
    const request = (method, params) => new Promise((resolve) => {
        awaited.set(++lastId, resolve);
        send({ id: lastId, method, params });
    });
    return {
        child, request,
        call: async (name, args, more) => (await request('tools/call', { name, arguments: args, ...more })).result.structuredContent,
        async callAndCancel(args) {
            const id = ++lastId;
            send({ id, method: 'tools/call', params: { name: 'db_query', arguments: args } });
            await sleep(10);
            send({ method: 'notifications/cancelled', params: { requestId: id } });
        },
    };
}

/** Each kind of call with its share in a hundred. Each checks its answer. */
function mixOf(client, writes) {
    const query = (db, args, more) => client.call('db_query', { uri: db.uri, ...args }, more);
    const succeeds = (answer) => assert.ok(answer.ok, JSON.stringify(answer));
    const fails = (answer, kind) => assert.equal(answer.error?.kind, kind, JSON.stringify(answer));
    const slow = (db) => ({ uri: db.uri, ...ENGINE[db.engine].slow, readOnly: false });
    return [
        [31, async (db, { one }, n) => assert.ok(JSON.stringify((await query(db, one(n))).rows).includes(`"item ${n}"`))],
        [3, async () => assert.match((await client.call('db_query', { query: 'SELECT email FROM people' })).rows[0].email, PSEUDONYM)],
        [15, async (db, { all }) => assert.equal((await query(db, all, stateless())).rowCount, ROWS)],
        [10, async (db, { all }) => assert.ok((await query(db, { ...all, maxRows: 20, format: 'markdown' })).truncated)],
        [5, async (db, { wrong }) => fails(await query(db, wrong), 'database')],
        [5, async (db, { write }, n) => fails(await query(db, write(n)), 'policy')],
        [5, async (db, { write }, n) => {
            const answer = await query(db, { ...write(n), readOnly: false });
            succeeds(answer);
            writes.get(db).add(answer.approval ?? answer); // two of the same call at once share one approval
        }],
        [4, async (db, { write }, n) => assert.equal((await query(db, { ...write(n), dryRun: true })).impact.changes[0].rows, 1)],
        [2, async (db, { all }) => (db.engine === 'mongodb' || db.engine === 'redis'
            ? succeeds(await client.call('db_health', { uri: db.uri, check: 'storage' }))
            : assert.equal((await query(db, { query: `${all.query}; ${all.query}`, script: true })).results.length, 2))],
        [2, async (db, { write }, n) => {
            const answer = await query(db, { ...write(n), readOnly: false, keepUndo: true });
            succeeds(answer);
            // Where approvals are shared, so are records. Elsewhere another call may have changed the row again.
            const undone = answer.approval ? answer : await client.call('db_undo', { uri: db.uri, id: answer.undo.id, readOnly: false });
            if (!undone.ok) fails(undone, 'policy');
            if (answer.approval || !undone.ok) writes.get(db).add(answer.approval ?? answer);
        }],
        [1, async (db) => fails(await client.call('db_query', { ...slow(db), timeout: 20 }), 'timeout')],
        [1, (db) => client.callAndCancel(slow(db))],
        [3, async (db) => succeeds(await client.call('db_schema', { uri: db.uri }))],
        [3, async (db) => succeeds(await client.call('db_health', { uri: db.uri }))],
        [3, async (db, { one }, n) => assert.equal((await client.call('db_explain', { uri: db.uri, ...one(n) })).ok, db.engine !== 'redis')],
        [3, async () => assert.equal((await client.call('db_list')).profiles.length, 1)],
        [2, async () => assert.equal((await client.request('tools/list')).result.tools.length, 6)],
        [2, async () => assert.equal((await client.request('tools/call', { name: 'nothing' })).error.code, -32602)],
    ].flatMap(([share, call]) => Array(share).fill(call));
}

async function measure(pid, databases) {
    const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
    const field = (name) => Number(status.match(new RegExp(`${name}:\\s+(\\d+)`))[1]);
    const counts = await Promise.all(databases.map((db) => ENGINE[db.engine].connections(db)));
    return {
        residentKiB: field('VmRSS'),
        threads: field('Threads'),
        descriptors: fs.readdirSync(`/proc/${pid}/fd`).length,
        connections: counts.reduce((sum, count) => sum + Number(count), 0),
    };
}

test(`${CALLS} mixed calls, ${IN_FLIGHT} at a time`, async () => {
    const databases = await Promise.all(ENGINES.map((engine) => freshDatabase(engine)));
    for (const db of databases) await ENGINE[db.engine].fill(db);
    // The SQLite file is the project's, so its writes need approval, and it can have a mask.
    const own = databases.find((db) => db.path), box = sandbox({ files: { '.env': `DATABASE_URL=${own.uri}\n` } });
    await own.exec("CREATE TABLE people (email text); INSERT INTO people VALUES ('zoe@real.test')");
    await succeed(box, ['set', own.name, 'mask=people.email']);
    const client = startClient(box);
    await client.request('initialize', { protocolVersion: '2025-11-25', capabilities: { elicitation: {} } });
    const writes = new Map(databases.map((db) => [db, new Set()]));
    const mix = mixOf(client, writes);

    let seed = 1, made = 0;
    const random = (count) => (seed = seed * 48271 % 2147483647) % count;
    const samples = [];
    for (let round = 1; round <= ROUNDS; round++) {
        await Promise.all(Array.from({ length: IN_FLIGHT }, async () => {
            while (made < CALLS * round / ROUNDS) {
                made++;
                const db = databases[random(databases.length)];
                await mix[random(mix.length)](db, ENGINE[db.engine], random(ROWS));
            }
        }));
        await sleep(1000); // for the cancelled calls, which have no answer to wait for
        samples.push({ calls: made, ...await measure(client.child.pid, databases) });
    }
    console.table(samples);

    for (const db of databases) assert.equal(Number(await ENGINE[db.engine].hits(db)), writes.get(db).size, db.engine);
    const [settled, last] = [samples[ROUNDS / 2 - 1], samples.at(-1)];
    assert.ok(last.residentKiB <= settled.residentKiB * 1.1, 'memory grew in the second half');
    assert.ok(last.descriptors <= settled.descriptors + POOL, 'descriptors grew in the second half');
    assert.ok(samples.every(({ connections }) => connections <= POOL), 'connections outnumber the pool');
    client.child.stdin.end();
    assert.deepEqual(await once(client.child, 'exit'), [0, null]);
});
