// What a server does with connections that nobody uses, and with calls that must wait for their turn.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { freshDatabase } from '../support/database.mjs';
import { bareServer } from '../support/mcp.mjs';
import { needsServer } from '../support/servers.mjs';
import { waitUntil } from '../support/system.mjs';

const TURNS = 16;

async function serve(t) {
    const db = await freshDatabase('postgres');
    const server = bareServer(sandbox());
    t.after(server.close);
    await server.initialize();
    const others = async (condition = 'true') => Number(await db.exec(
        `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
            AND backend_type = 'client backend' AND ${condition}`));
    return { server, others, query: (query, more) => server.query({ uri: db.uri, query, ...more }) };
}

describe('an MCP server', { ...needsServer('postgres'), concurrency: true }, () => {
    test('closes a connection that has been idle for 30 seconds, and connects again', async (t) => {
        const { others, query } = await serve(t);
        await query('SELECT 1');
        assert.equal(await others(), 1);
        await new Promise((resolve) => setTimeout(resolve, 30_000));
        await waitUntil(async () => await others() === 0, 'the connection to close', 60_000);
        assert.deepEqual((await query('SELECT 2 AS n')).result.structuredContent.rows, [{ n: 2 }]);
    });

    test('counts the wait for a turn in a call\'s timeout', async (t) => {
        const { server, others, query } = await serve(t);
        const sleepers = Array.from({ length: TURNS }, () => query('SELECT pg_sleep(600)', { readOnly: false, timeout: 600_000 }));
        await waitUntil(async () => await others("wait_event = 'PgSleep'") === TURNS, 'every turn to be taken');
        const { error } = (await query('SELECT 1', { timeout: 100 })).result.structuredContent;
        assert.deepEqual(error, { kind: 'timeout', message: `timed out after 100 ms behind ${TURNS} other calls` });
        sleepers.forEach(server.cancel);
    });
});
