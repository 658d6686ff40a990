// When memory runs out, a call gives its whole answer or a clean error. Under asan, it must not leak either.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { savedFile, succeed } from '../support/connections.mjs';
import { ENGINES, SQL_ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { shop } from '../support/impact.mjs';
import { stateless } from '../support/mcp.mjs';
import { starve, tally } from '../support/starve.mjs';
import { freePort, scratchFolder } from '../support/system.mjs';

const FORMATS = ['json', 'jsonl', 'csv', 'tsv', 'markdown', 'table'];
const LONG = 'é'.repeat(150); // more than a buffer starts with
const BOTH_GATES = { readOnly: false, allowDestructive: true };
const callOf = (tool, args) => ['call', tool, JSON.stringify(args)];
const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

const sql = (mark, more, ownSyntax) => ({
    ownSyntax,
    fill: (db) => db.exec(`CREATE TABLE owners (id integer PRIMARY KEY);
        CREATE TABLE items (id integer PRIMARY KEY, owner_id integer, name varchar(300), doc json, price decimal(30, 2),
            FOREIGN KEY (owner_id) REFERENCES owners (id));
        INSERT INTO items VALUES (1, NULL, '=a,"b"|', '{"n": [12345678901234567890]}', 1.5), (2, NULL, '${LONG}', NULL, NULL);
        CREATE TABLE notes (text varchar(300))`),
    table: { table: 'items' },
    join: { table: 'owners', joinTo: 'items' },
    plan: { query: 'SELECT name FROM items' },
    export: ['SELECT * FROM items ORDER BY id'],
    reads: [{ query: `SELECT items.*, name, ${more} FROM items WHERE id > ${mark} ORDER BY id`, params: [0], maxCellChars: 40, maxRows: 1 }],
    wrong: { query: 'SELECT nmae FROM items' },
    writes: [{ query: `INSERT INTO notes VALUES (${mark})`, params: [LONG], maxAffectedRows: 1 }],
    takeEffect: (db) => db.exec('SELECT 1, text FROM notes; DELETE FROM notes'),
});
const mysql = sql('?', "x'00ff', timestamp '2024-01-02 03:04:05', ST_GeomFromText('POINT(1 2)')",
    "/*!40101 SET NAMES utf8mb4 */;\nDELIMITER //\nINSERT INTO notes VALUES ('a;')//\nDELIMITER ;\nSELECT 1;");

const CALLS = {
    postgres: sql('$1', "'\\x00ff'::bytea, ARRAY['a', NULL], timestamptz '2024-01-02 03:04:05Z', interval '1 day', items",
        "SET LOCAL lock_timeout = '9s';\nCOPY notes (text) FROM stdin;\na\nb\n\\.\n"),
    mysql,
    mariadb: mysql,
    sqlite: sql('?', "x'00ff', 0.1"),
    mongodb: {
        fill: (db) => db.mongo.collection('items').insertMany([1, 2, 3].map((_id) => (
            { _id, name: LONG, at: new Date(0), nested: { list: [_id, 'a', /b/], bytes: Buffer.from('c') }, [`only${_id}`]: null }))),
        table: { collection: 'items' },
        plan: { collection: 'items', query: { name: 'a' } },
        export: ['--collection', 'items', '{}'],
        reads: [
            { collection: 'items', query: { _id: { $gt: { $numberLong: '0' } } }, sort: { name: 1 }, projection: { at: 0 }, limit: 2 },
            { collection: 'items', action: 'aggregate', query: [{ $match: { name: LONG } }, { $sort: { _id: 1 } }], limit: 1 },
            { collection: 'items', action: 'distinct', field: 'nested.list', query: {} },
            { query: "db.items.find({name: /^x/, at: {$lt: ISODate('2024-01-31')}}, {_id: 1}).sort({_id: 1})" },
            { collection: 'items', action: 'count', query: { name: LONG } },
        ],
        wrong: { collection: 'items', query: { name: { $size: 'two' } } },
        writes: [
            { collection: 'notes', action: 'insert', query: [{ _id: 1, text: LONG }] },
            { collection: 'notes', action: 'updateOne', query: { _id: 1 }, update: { $set: { text: LONG } }, upsert: true },
        ],
        recorded: [
            { collection: 'notes', action: 'update', query: { _id: 1 }, update: { $inc: { n: 1 } } },
            { collection: 'notes', action: 'insert', query: { _id: 2 } },
        ],
        async takeRecorded(db) {
            const notes = db.mongo.collection('notes'), held = await notes.find().toArray();
            await notes.deleteMany({});
            await notes.insertOne({ _id: 1, n: 0 });
            return JSON.stringify(held.filter(({ n }) => n !== 0));
        },
        takeEffect: async (db) => JSON.stringify(await db.mongo.collection('notes').findOneAndDelete({})),
    },
    redis: {
        fill: (db) => db.exec(`HSET item:1 name ${LONG} bytes "\\xff"\nZADD ranks 1.5 a\nXADD events 1-1 a b`),
        table: {},
        export: ['HGETALL item:1'],
        reads: ['ZRANGE ranks 0 -1 WITHSCORES', 'XRANGE events - +', 'SCAN 0 MATCH ranks', 'XINFO STREAM events'].map((query) => ({ query })),
        wrong: { query: 'GET ranks' },
        writes: [{ query: `RPUSH notes "${LONG}"` }, { query: `EVAL "return redis.call('RPUSH', 'notes', ARGV[1])" 0 a` }],
        recorded: [{ query: 'HSET note a 2' }],
        takeRecorded: async (db) => (await db.exec('HGET note a\nHSET note a 1')).replace(/^[^2]*$/, ''),
        takeEffect: (db) => db.exec('LRANGE notes 0 -1\nDEL notes'),
    },
};

/** Every reader of configuration has a file here. Nothing connects to what they name. */
const PROJECT = {
    '.env': 'USER=me\nSECRET="p\\"w"\nURL=file:./dev.db\nREDIS_URL=redis://:${SECRET}@${HOST:-cache}\nDB_HOST=db\nDB_NAME=shop\nDB_USER=$USER',
    '.env.production': 'DATABASE_URL=mysql://u:p@far.invalid/shop?ssl=true',
    'compose.yml': `services:
  db: {image: postgres, ports: ["6000:5432"], env_file: .env, environment: [POSTGRES_USER=me]}
  cache: {image: redis, command: redis-server --requirepass s}`,
    'config/database.yml': 'a: &a {adapter: postgresql, host: <%= ENV["H"] || "r.invalid" %>}\ntest: {<<: *a, database: t}',
    'src/main/resources/application.properties': 'name=s\nspring.datasource.url=jdbc\\:mysql://s.invalid/${name}',
    'src/main/resources/META-INF/persistence.xml': '<property name="hibernate.connection.url" value="jdbc:oracle:thin:@o.invalid:1521:XE"/>',
    'prisma/schema.prisma': 'datasource db {\n  provider = "sqlite"\n  url = env("URL")\n}',
    'appsettings.json': '{"ConnectionStrings": {"Main": "Host=n.invalid;Database=shop;Username=u;Password=\'a;b\'"}}',
    'knexfile.js': 'export default { development: { client: "pg", connection: { host: "k.invalid", database: `${process.env.USER}_dev` } } }',
    'wp-config.php': "<?php define('DB_NAME', 'blog'); define('DB_HOST', 'w.invalid:' . 3307);",
    'site/settings.py': 'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE_DIR / "db.sqlite3"}}',
    'api/config.py': 'class Base(BaseSettings):\n  db_url: str = "sqlite:///a.db"\nclass Testing(Base):\n  db_url = "sqlite:///t.db"',
    'configuration/base.yaml': 'database: {driver: mysql, host: c.invalid, name: c}',
    'configuration/local.yaml': 'database: {port: 1}',
    'wrangler.toml': '[[d1_databases]]\nbinding = "DB"',
    'profiles.yml': 'p: {outputs: {dev: {type: postgres, host: d.invalid, user: "{{ env_var(\'USER\') }}", dbname: d}}}',
    'deploy/stack.yml': 'include: [../compose.yml]\nservices: {}',
    'config.toml': '[database]\ndriver = "postgres"\nhost = "t.invalid"\nname = "e"',
};

eachEngine(ENGINES, 'without memory', (db) => {
    const calls = CALLS[db.engine];
    const starveCall = (tool, args, options) => starve(sandbox(), callOf(tool, { uri: db.uri, ...args }), options);

    test('an export in each format', async () => {
        for (const format of FORMATS) await starve(sandbox(), ['query', '-c', db.uri, '--all', '--format', format, ...calls.export]);
    });

    test('reads, and one that fails', async () => {
        for (const read of calls.reads) await starveCall('db_query', read);
        await starveCall('db_query', { ...calls.reads[0], profile: '', timeout: '30000', database: db.database });
        await starveCall('db_query', calls.wrong, { status: 1 });
    });

    test('the schema, a plan and health', async () => {
        for (const args of [{}, calls.table, { detail: 'full' }, { maxBytes: 60 }]) await starveCall('db_schema', args);
        if (db.engine !== 'redis') await starveCall('db_explain', calls.plan);
        await starveCall('db_health', {});
    });

    test('values, a join, a timed plan and checks', async () => {
        await starveCall('db_schema', { table: db.engine === 'redis' ? 'item:1' : 'items', detail: 'values' });
        if (calls.join) await starveCall('db_schema', calls.join);
        // MariaDB's plan has two steps here, and either may be the costlier.
        const varies = /\d[\d.e-]*( [kM]B| bytes)?/g;
        if (!['redis', 'mariadb'].includes(db.engine)) await starveCall('db_explain', { ...calls.plan, analyze: true }, { varies });
        for (const check of ['locks', 'indexes', 'storage']) await starveCall('db_health', { check }, { varies });
    });

    test('writes', async () => {
        for (const write of calls.writes) await starveCall('db_query', { ...write, ...BOTH_GATES }, { takeEffect: () => calls.takeEffect(db) });
    });

    if (calls.recorded) {
        test('impacts, and writes with their records', async () => {
            await calls.takeRecorded(db);
            for (const write of calls.recorded) {
                await starveCall('db_query', { ...write, dryRun: true });
                await starveCall('db_query', { ...write, ...BOTH_GATES, keepUndo: true }, { takeEffect: () => calls.takeRecorded(db) });
            }
        });
    }

    if (SQL_ENGINES.includes(db.engine)) {
        test('a file', async () => {
            const query = `BEGIN; SAVEPOINT a; ${"INSERT INTO notes VALUES ('a');".repeat(3)} SELECT name FROM items ORDER BY id; DROP TABLE IF EXISTS nope; COMMIT;`;
            await starveCall('db_query', { query, script: true, ...BOTH_GATES }, { takeEffect: () => calls.takeEffect(db) });
            await starveCall('db_query', { query: 'SELECT 1 AS a; SELECT name FROM items ORDER BY id', script: true, maxRows: 1 });
            if (calls.ownSyntax) await starveCall('db_query', { query: calls.ownSyntax, script: true, ...BOTH_GATES }, { takeEffect: () => calls.takeEffect(db) });
        });
    }
}, (db) => CALLS[db.engine].fill(db));

describe('without memory', () => {
    const db = {}, { sqlite } = CALLS;
    before(async () => sqlite.fill(Object.assign(db, await freshDatabase('sqlite'))));
    const takeEffect = () => sqlite.takeEffect(db);

    test('classify', () => starve(sandbox(), ['classify', '--batch'], {
        input: jsonLines([
            { engine: 'postgres', query: 'WITH a AS (SELECT lower("b"), U&"c", s.f(1)) SELECT * FROM a' },
            { engine: 'postgres', query: 'SELECT 1; DELETE FROM t' },
            { engine: 'mysql', query: 'SELECT `f`(1) /*! , 2 */' },
            { engine: 'sqlite', query: 'PRAGMA journal_mode = off' },
            { engine: 'oracle', query: 'SELECT s.nextval FROM dual' },
            { engine: 'mongodb', action: 'aggregate', query: '[{"$facet": {"a": [{"$\\u006fut": "b"}]}}]' },
            { engine: 'redis', query: 'SORT "a\\x62" STORE c' },
            { engine: 'redis', query: 'GET "open' },
        ]),
    }));

    test('discovery', () => starve(sandbox({ files: PROJECT }), callOf('db_list', {})));

    test('the impacts of a cascade, an upsert and a file', async () => {
        const shopDb = await freshDatabase('sqlite');
        await shop(shopDb);
        const statements = ['DELETE FROM customers WHERE id > 0', 'INSERT INTO notes VALUES (1, 1, 2) ON CONFLICT (id) DO UPDATE SET body = excluded.body',
            'ALTER TABLE orders DROP COLUMN total'];
        for (const args of [...statements.map((query) => ({ query })), { query: statements.join(';'), script: true, format: 'table' }]) {
            await starve(sandbox(), callOf('db_query', { uri: shopDb.uri, dryRun: true, ...args }));
        }
    });

    test('a refusal stays one', async () => {
        const box = sandbox({ files: { '.env': `DATABASE_URL=${db.uri}\n` }, env: { CI: '1' } });
        const insert = (...flags) => ['query', ...flags, "INSERT INTO notes VALUES ('a')"];
        for (const flags of [[], ['--write'], ['--write', '-c', db.uri]]) await starve(box, insert(...flags), { status: 3, takeEffect });
        const strict = sandbox();
        await succeed(strict, ['add', 'shop', db.uri, '--writes', 'deny', '--max-rows', 1]);
        await starve(strict, insert('--write', '-c', db.uri), { status: 3, takeEffect });
        await starve(strict, ['query', '-c', db.uri, 'SELECT id FROM items']);
        await starve(strict, ['set', 'shop', 'maxRows=2'], { status: 3, takeEffect: () => fs.readFileSync(savedFile(strict), 'utf8') });
    });

    test('saved connections', async () => {
        const box = sandbox({ files: { '.env': 'DATABASE_URL=postgres://app@db.invalid/found\n' } });
        await succeed(box, ['add', 'shop', 'postgres://app@db.invalid/shop?schema=s&sslmode=verify-full', '--writes', 'deny']);
        for (const args of [['add', 'copy', 'postgres://other@db.invalid/shop'], ['set', 'shop', 'maxRows=5'], ['set', 'found', 'writes=deny']]) {
            await starve(box, args, { takeEffect: () => fs.readFileSync(savedFile(box), 'utf8') });
        }
        await starve(box, ['list']);
    });

    test('the audit log', async () => {
        const box = sandbox();
        for (const flags of [[], ['--write']]) await box.run(['query', '-c', db.uri, ...flags, 'DELETE FROM notes WHERE text = 1']);
        for (const format of ['jsonl', 'table']) await starve(box, ['log', '--format', format, '--since', '1h', '--search', 'NOTES', '--here', '--outcome', 'done,refused']);
    });

    test('a request is shown whole or not at all', async () => {
        const box = askingSandbox(db);
        let shown;
        await starve(box, callOf('db_query', { query: "INSERT INTO notes VALUES ('a'); UPDATE notes SET text = 'b'", ...BOTH_GATES }), {
            takeEffect,
            async during(running) {
                const isWaiting = () => fs.existsSync(box.queue) && fs.readdirSync(box.queue).some((name) => name.endsWith('.waiting'));
                while (!await Promise.race([running, sleep(2)])) {
                    if (!isWaiting()) continue;
                    for (const { id, digest, ...request } of await box.inner('waiting')) {
                        const text = JSON.stringify(request, (_, value) => (/^\d{4}-|^\d+$/.test(value) ? 0 : value));
                        assert.equal(text, shown ??= text);
                        await box.startInner('answer', id, digest).done;
                    }
                }
            },
        });
    });

    test('MCP', async () => {
        const toolCall = (args) => ['tools/call', { name: 'db_query', arguments: { uri: db.uri, ...args }, ...stateless() }];
        for (const [method, params] of [
            ['initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'agent' } }],
            ['tools/list', stateless()],
            toolCall({ ...sqlite.reads[0], format: 'csv' }),
            toolCall({ ...sqlite.writes[0], ...BOTH_GATES }),
        ]) await starve(sandbox(), ['mcp'], { input: jsonLines([{ jsonrpc: '2.0', id: 1, method, params }]), takeEffect });
    });

    test("MCP in the client's root", async () => {
        const roots = [{ uri: pathToFileURL(scratchFolder({ '.env': `DATABASE_URL=${db.uri}\n` })).href }];
        const params = { name: 'db_list', requestState: 'roots', inputResponses: { roots: { roots } }, ...stateless({ roots: {} }) };
        await starve(sandbox(), ['mcp'], { input: jsonLines([{ jsonrpc: '2.0', id: 1, method: 'tools/call', params }]) });
    });

    test('MCP over HTTP', async () => {
        const box = sandbox({ env: { AGENTDB_MCP_TOKEN: 'token' } }), port = await freePort();
        const [out, err] = ['out', 'err'].map((name) => path.join(box.home, name));
        const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'db_query', arguments: { uri: db.uri, ...sqlite.reads[0] } } });
        // To hang up, or to answer with status 500, is as clean as an error in JSON-RPC.
        const failure = '{"code":-32603,"message":"out of memory"}\n';
        fs.writeFileSync(err, '');
        await starve(box, ['mcp', '--http', port], {
            status: 'SIGTERM',
            async during(running, { child: { pid } }) {
                while (!fs.readFileSync(err, 'utf8').startsWith('Serving')) if (await Promise.race([running, sleep(2)])) return;
                const answer = await fetch(`http://127.0.0.1:${port}/mcp`, { method: 'POST', headers: { Authorization: 'Bearer token' }, body })
                    .then(async (response) => (response.status === 500 ? '' : response.text())).catch(() => '');
                for (const server of fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []) process.kill(Number(server));
                await running;
                fs.writeFileSync(out, answer || failure);
                fs.writeFileSync(err, '');
            },
        });
    });

    test('in all', (t) => {
        assert.ok(tally.runs > tally.calls);
        t.diagnostic(`${tally.calls} calls, ${tally.allocations} allocations, ${tally.runs} runs with failures`);
    });
});
