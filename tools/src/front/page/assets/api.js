// Calls to the server. Addresses are relative, so each carries the secret that the page's own address has.
// Nothing here throws: a failure of any kind comes back as { error }.
import { member, stringify } from './exact.js';

/** @import { Call, Failure, Result } from './types.js' */

/** @param {string} kind @param {string} message @param {string} [hint] */
function failure(kind, message, hint) {
    return JSON.stringify({ error: { kind, message }, hint });
}

/** The reply as the server wrote it. @param {string} route @param {object} body @param {AbortSignal} [signal] */
export async function send(route, body, signal) {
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
    const { answer, ...reply } = JSON.parse(await send(route, body, signal));
    return { ...reply, ...answer };
}

/**
 * db_query, unless the call names another tool. Aborting it withdraws its request, or cancels its statement.
 * @param {Call} call @param {AbortSignal} [signal] @returns {Promise<Result>}
 */
export async function query(call, signal) {
    const text = await send('call', { tool: 'db_query', ...call }, signal);
    const { answer, ...reply } = JSON.parse(text);
    const isExact = answer?.rows || answer?.impact || answer?.results;
    return { ...reply, ...answer, text: isExact ? member(text, 'answer') : undefined };
}

/** The same call with more arguments. @param {Call} call @param {Record<string, unknown>} more @returns {Call} */
export function withArguments(call, more) {
    return { ...call, arguments: { ...call.arguments, ...more } };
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
