// agentdb mcp beside other MCP servers, on PostgreSQL. A call lasts until the last byte of its reply has been read.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { scratchFolder } from '../../test/support/system.mjs';
import { TITLES, ordersDatabase, smallDatabase, tablesDatabase } from './databases.mjs';
import { STATIC, compare, mapValues, mcpSession } from './measure.mjs';
import { printRatio } from './report.mjs';

const MAX_BYTES = 64 * 1024 * 1024;
const installed = (file) => fileURLToPath(new URL(`node_modules/${file}`, import.meta.url));

/** agentdb finds its connection in a project's .env, as it would in use. */
const agentdb = (db, ...flags) => ({
    command: [STATIC, 'mcp', ...flags],
    cwd: scratchFolder({ '.env': `DATABASE_URL=${db.uri}\n` }),
    query: (query, caps) => ['db_query', { query, ...caps }],
});

const peers = (db) => ({
    'Toolbox': {
        command: [installed(`@toolbox-sdk/server-linux-${process.arch}/bin/toolbox`),
            '--stdio', '--disable-version-check', '--disable-reload', '--prebuilt', 'postgres'],
        env: Object.fromEntries(['host', 'port', 'database', 'user', 'password'].map((part) => [`POSTGRES_${part.toUpperCase()}`, db[part]])),
        query: (sql) => ['execute_sql', { sql }],
    },
    'server-postgres': {
        command: [process.execPath, installed('@modelcontextprotocol/server-postgres/dist/index.js'), db.uri],
        query: (sql) => ['query', { sql }],
    },
    'DBHub': {
        command: [process.execPath, installed('@bytebase/dbhub/dist/index.js'), '--transport', 'stdio', '--dsn', `${db.uri}?sslmode=disable`],
        query: (sql) => ['execute_sql', { sql }],
    },
});

/** Compares calls on servers that stay up. Each contender is [server, [tool, arguments], check of the reply]. */
async function compareWarm(contenders, rounds) {
    const sessions = mapValues(contenders, ([server]) => mcpSession(server));
    const medians = await compare(mapValues(contenders, ([, request, check], name) => async () => {
        const reply = await sessions[name].call(...request);
        check(reply);
        return reply;
    }), rounds);
    await Promise.all(Object.values(sessions).map(({ close }) => close()));
    return medians;
}

const SELECT_1 = 'SELECT 1 AS one';
const isOne = ({ text }) => assert.match(text, /"one": ?1\b/);
const holds = (pattern, count) => ({ text }) => assert.equal(text.match(pattern)?.length, count, text.slice(0, 500));
const holdsOrders = (count) => holds(/Customer number/g, count);

async function start() {
    const db = await smallDatabase('postgres');
    const { DBHub: _, ...servers } = { agentdb: agentdb(db), ...peers(db) };
    const medians = await compare(mapValues(servers, (server) => async () => {
        const session = mcpSession(server);
        const reply = await session.call(...server.query(SELECT_1));
        isOne(reply);
        await session.close();
        return reply;
    }), 31);
    printRatio('MCP: spawn to first result', medians.agentdb.sinceSpawn, ['Toolbox', medians.Toolbox.sinceSpawn], 0.1);
    printRatio('MCP: memory after that call', medians.agentdb.mib, ['server-postgres', medians['server-postgres'].mib], 0.15, 'MiB');
}

async function warm() {
    const db = await smallDatabase('postgres');
    const servers = { agentdb: agentdb(db), Toolbox: peers(db).Toolbox };
    const medians = await compareWarm(mapValues(servers, (server) => [server, server.query(SELECT_1), isOne]), 5001);
    printRatio('MCP: warm `SELECT 1`', medians.agentdb.ms, ['Toolbox', medians.Toolbox.ms], 0.9);
}

async function rows(count, rounds) {
    const db = await ordersDatabase('postgres');
    const servers = { agentdb: agentdb(db), compact: agentdb(db, '--compact'), ...peers(db) };
    const query = [`SELECT * FROM orders LIMIT ${count}`, { maxRows: count, maxBytes: MAX_BYTES }];
    const { agentdb: ours, compact, ...others } =
        await compareWarm(mapValues(servers, (server) => [server, server.query(...query), holdsOrders(count)]), rounds);
    const [fastest] = Object.entries(mapValues(others, ({ ms }) => ms)).sort(([, a], [, b]) => a - b);
    printRatio(`MCP: ${count.toLocaleString('en')} rows, as text and structured`, ours.ms, fastest, 0.3);
    printRatio('… as text alone (`--compact`), like the peers', compact.ms, fastest);
}

async function withoutLimit(engine) {
    const server = agentdb(await ordersDatabase(engine));
    const medians = await compareWarm({
        capped: [server, server.query('SELECT * FROM orders'), holdsOrders(1000)],
        limited: [server, server.query('SELECT * FROM orders LIMIT 1000'), holdsOrders(1000)],
    }, 201);
    printRatio(`A million rows without LIMIT, warm, ${TITLES[engine]}`, medians.capped.ms, ['with LIMIT', medians.limited.ms], 2);
}

async function schema() {
    const all = [];
    for (const [count, rounds] of [[300, 15], [3000, 3]]) {
        const db = await tablesDatabase(count);
        const namesAll = ({ text }) => assert.equal(new Set(text.match(/\btable_\d+\b/g)).size, count);
        const medians = await compareWarm({
            summary: [agentdb(db), ['db_schema', { maxBytes: MAX_BYTES }], namesAll],
            Toolbox: [peers(db).Toolbox, ['list_tables', { table_names: '' }], namesAll],
        }, rounds);
        const peer = ['Toolbox `list_tables`', medians.Toolbox.ms];
        printRatio(`\`db_schema\` on ${count.toLocaleString('en')} tables`, medians.summary.ms, peer, 0.1);
        all.push(medians.summary.ms);
    }
    printRatio('… growth: 3,000 tables, for each 300', all[1] / 10, ['300 tables', all[0]]);
}

export default {
    'mcp-start': start,
    'mcp-warm': warm,
    'mcp-rows-1k': () => rows(1000, 301),
    'mcp-rows-100k': () => rows(100_000, 15),
    ...Object.fromEntries(['postgres', 'sqlite', 'mariadb'].map((engine) => [`no-limit-warm-${engine}`, () => withoutLimit(engine)])),
    schema,
};
