// What the views share, and word of its changes.
import { answerOf, latestOnly } from './api.js';
import { recall, remember } from './memory.js';

/** @import { Call, Connection, Entry, Grant, Listing } from './types.js' */

/** @typedef {'projects' | 'project' | 'connections' | 'connection' | 'requests' | 'grants' | 'activity' | 'link'} Topic */

export const state = {
    /** Whether agentdb answers. @type {'live' | 'silent' | 'stopped'} */
    link: 'live',
    /** The last used first. @type {string[]} */
    projects: [],
    project: '',
    /** The project's connections, once they have been listed. @type {Listing | undefined} */
    listed: undefined,
    /** The one that Tables, Query and Health use. @type {Connection | undefined} */
    connection: undefined,
    /** Another database on its server, or empty for its own. */
    database: '',
    /** By id. @type {Map<string, Entry>} */
    requests: new Map(),
    /** @type {Grant[]} */
    grants: [],
};

const changes = new EventTarget();

/** @param {Topic} topic @param {() => unknown} listener @param {AbortSignal} [signal] */
export function on(topic, listener, signal) {
    changes.addEventListener(topic, () => listener(), { signal });
}

/** @param {Topic} topic */
export function announce(topic) {
    changes.dispatchEvent(new Event(topic));
}

export function waitingRequests() {
    return [...state.requests.values()].filter((entry) => entry.stage === 'waiting');
}

/** Only these are connected to without being asked: any other may be production. @param {Connection} connection */
export function isAtHand({ isFile, host, missing, settings, stage }) {
    const isLocal = isFile || (!settings.ssh && /^(localhost$|127\.[\d.]+$|::1$|\/)/.test(host ?? ''));
    return isLocal && missing.every((key) => key === 'password') && stage !== 'production' && !settings.hidden;
}

/** Names the chosen database, for what is kept about it. */
export function placeKey() {
    return `${state.project} ${state.connection?.id} ${state.database}`;
}

/** A call on the chosen database. @param {Record<string, unknown>} [more] @returns {Call} */
export function callHere(more) {
    return { project: state.project, arguments: { ...more, profile: state.connection?.id, database: state.database || undefined } };
}

/** @param {Connection | undefined} connection */
export function chooseConnection(connection) {
    const before = placeKey();
    state.connection = connection;
    state.database = connection ? recall(`database ${state.project} ${connection.id}`, '') : '';
    if (connection) remember(`connection ${state.project}`, connection.id);
    if (placeKey() !== before) announce('connection');
}

/** @param {string} name */
export function chooseDatabase(name) {
    remember(`database ${state.project} ${state.connection?.id}`, name);
    chooseConnection(state.connection);
}

const nextListing = latestOnly();

export async function listConnections() {
    if (!state.project) return;
    const signal = nextListing();
    /** @type {Listing} */
    const listed = await answerOf('connections', { project: state.project }, signal);
    if (signal.aborted) return;
    const profiles = listed.profiles = (listed.profiles ?? []).map((profile) => ({ ...profile, ...listed.details?.[profile.id] }));
    state.listed = listed;
    // One that was chosen and is gone has no stand-in: the next statement would go to the wrong database.
    const chosen = recall(`connection ${state.project}`, '');
    chooseConnection(chosen ? profiles.find(({ id }) => id === chosen) : profiles.find(isAtHand));
    announce('connections');
}

/** @param {string} root */
export function enterProject(root) {
    if (root === state.project) return;
    chooseConnection(undefined);
    remember('project', state.project = root);
    state.listed = undefined;
    announce('project');
    announce('connections');
    listConnections();
}
