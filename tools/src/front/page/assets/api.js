// Calls to the server. Addresses are relative, so each carries the secret that the page's own address has.
// Nothing here throws: a failure of any kind comes back as { error }.
import { member, stringify } from './exact.js';

/** @import { Failure, Result } from './types.js' */

/** @param {string} kind @param {string} message @param {string} [hint] */
function failure(kind, message, hint) {
    return JSON.stringify({ error: { kind, message }, hint });
}

/** @param {string} route @param {object} body @param {AbortSignal} [signal] */
async function send(route, body, signal) {
    try {
        const headers = { 'Content-Type': 'application/json' };
        const response = await fetch(`api/${route}`, { method: 'POST', headers, body: stringify(body), signal });
        const text = await response.text();
        return response.ok ? text : failure('unreachable', text);
    } catch {
        return signal?.aborted ? failure('stopped', 'stopped before an answer came')
            : failure('unreachable', 'agentdb does not answer', 'Start "agentdb ui" again, and open its new address.');
    }
}

/**
 * @template T
 * @param {string} route @param {object} body @param {AbortSignal} [signal] @returns {Promise<T & Failure>}
 */
export async function post(route, body, signal) {
    return JSON.parse(await send(route, body, signal));
}

/**
 * For the routes that run a tool: its answer.
 * @template T
 * @param {string} route @param {object} body @param {AbortSignal} [signal] @returns {Promise<T & Failure>}
 */
export async function answerOf(route, body, signal) {
    const reply = JSON.parse(await send(route, body, signal));
    return reply.answer ?? reply;
}

/**
 * db_query. Aborting it withdraws its request, or cancels its statement.
 * @param {{ project: string, arguments: object, tag?: string }} body @param {AbortSignal} [signal]
 * @returns {Promise<Result>}
 */
export async function query(body, signal) {
    const text = await send('call', { tool: 'db_query', ...body }, signal);
    const { answer, ...reply } = JSON.parse(text);
    const rowsText = answer?.rows ? member(member(text, 'answer') ?? '', 'rows') : undefined;
    return { ...reply, ...answer, rowsText };
}

/** Gives a signal for a new piece of work, and aborts the one before it. */
export function latestOnly() {
    let controller = new AbortController();
    return () => {
        controller.abort();
        controller = new AbortController();
        return controller.signal;
    };
}
