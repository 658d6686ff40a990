// What the views share, and word of its changes.
import { answerOf, latestOnly } from './api.js';

/** @import { Answer, Connection, Entry } from './types.js' */

/** @typedef {'projects' | 'project' | 'connections' | 'connection' | 'requests' | 'activity' | 'link'} Topic */

export const state = {
    isLinked: true,
    isQuerying: false,
    /** The last used first. @type {string[]} */
    projects: [],
    project: '',
    /** db_list's answer, once there is one. @type {Answer & { profiles?: Connection[] } | undefined} */
    listed: undefined,
    /** The one that Tables and Query use. @type {Connection | undefined} */
    connection: undefined,
    /** By id, oldest first. @type {Map<string, Entry>} */
    requests: new Map(),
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
export function isAtHand({ driver, host, missing }) {
    return !missing.length && (driver === 'sqlite' || /^(localhost$|127\.[\d.]+$|::1$|\/)/.test(host ?? ''));
}

/** The id last chosen in each project. @type {Map<string, string>} */
const chosen = new Map();

/** @param {Connection | undefined} connection */
export function chooseConnection(connection) {
    const isSame = JSON.stringify(connection) === JSON.stringify(state.connection);
    state.connection = connection;
    if (connection) chosen.set(state.project, connection.id);
    if (!isSame) announce('connection');
}

const nextListing = latestOnly();

export async function listConnections() {
    if (!state.project) return;
    const signal = nextListing();
    /** @type {typeof state.listed} */
    const listed = await answerOf('call', { project: state.project, tool: 'db_list' }, signal);
    if (signal.aborted) return;
    const profiles = listed?.profiles ?? [];
    state.listed = listed;
    chooseConnection(profiles.find(({ id }) => id === chosen.get(state.project)) ?? profiles.find(isAtHand));
    announce('connections');
}

/** @param {string} root */
export function enterProject(root) {
    if (root === state.project) return;
    state.project = root;
    state.listed = undefined;
    chooseConnection(undefined);
    announce('project');
    announce('connections');
    listConnections();
}
