// Connections with masks, and a quick way to ask them many things.
import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { sandbox } from './agentdb.mjs';
import { succeed } from './connections.mjs';

export const PSEUDONYM = /^masked:-?[0-9a-f]{10,20}$/;

/** The tests' masked values all have "real" in them, as real-1 or zoe@real.test. Gives the answer back. */
export function assertNothingReal(answer) {
    assert.doesNotMatch(JSON.stringify(answer), /real[-.0r]|agentdb_key_/i);
    return answer;
}

export function assertRefused(answer, cause, what = '') {
    assert.equal(assertNothingReal(answer).error?.kind, 'policy', `${what} ${JSON.stringify(answer)}`);
    assert.match(answer.error.message, cause, `${what}: ${answer.error.message}`);
}

/**
 * One warm `agentdb mcp` whose one connection is `db`, with these settings. call() and query() give the
 * structured answer, and may be under way side by side.
 */
export async function maskedSession(db, settings, { uri = db.uri } = {}) {
    const box = sandbox({ files: { '.env': `DATABASE_URL=${uri}\n` }, env: { AGENTDB_WRITES: 'allow' } });
    const [{ name }] = (await box.call('db_list')).profiles;
    if (settings.length) await succeed(box, ['set', name, ...settings]);
    const server = box.start(['mcp']);
    server.child.stdout.removeAllListeners('data'); // too much to keep
    const waiting = new Map();
    let lastId = 0;
    createInterface({ input: server.child.stdout }).on('line', (line) => {
        const { id, result, error } = JSON.parse(line);
        waiting.get(id)?.resolve(result ?? { structuredContent: { error } });
        waiting.delete(id);
    });
    server.done.catch((error) => ({ stderr: error.message })).then(({ stderr }) => {
        for (const { reject } of waiting.values()) reject(new Error(`the server ended: ${stderr}`));
    });
    const request = (method, params) => new Promise((resolve, reject) => {
        waiting.set(++lastId, { resolve, reject });
        server.write(`${JSON.stringify({ jsonrpc: '2.0', id: lastId, method, params })}\n`);
    });
    await request('initialize', { protocolVersion: '2025-11-25', capabilities: {} });
    const call = async (tool, args = {}) => (await request('tools/call', { name: tool, arguments: args })).structuredContent;
    return {
        box, name, call,
        query: (query, more) => call('db_query', { query, ...more }),
        write: (query, more) => call('db_query', { query, readOnly: false, allowDestructive: true, ...more }),
        close: () => server.end() && server.done,
    };
}
