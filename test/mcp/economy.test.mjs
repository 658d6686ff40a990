// What agentdb costs a model before it has asked anything.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { bareServer, stateless } from '../support/mcp.mjs';

test('the compact list is under 8 kB, and what it refers to is there', async (t) => {
    const server = bareServer(sandbox(), ['--compact']);
    t.after(server.close);
    const reply = await server.request('tools/list', stateless()), bytes = Buffer.byteLength(JSON.stringify(reply));
    t.diagnostic(`${bytes} bytes`);
    assert.ok(bytes < 8000, `${bytes} bytes`);
    const argumentsOf = Object.fromEntries(reply.result.tools.map(({ name, inputSchema }) => [name, inputSchema.properties]));
    const referred = Object.values(argumentsOf).flatMap(Object.entries).filter(([, { description }]) => description === 'See db_query.');
    assert.ok(referred.length > 0);
    for (const [name, { type }] of referred) {
        assert.ok(argumentsOf.db_query[name].type === type && !argumentsOf.db_query[name].description.includes('db_query'), name);
    }
});
