// Keeps the store in step with the queue, the grants, the projects and the log.
import { post, send } from './api.js';
import { member } from './exact.js';
import { announce, state } from './store.js';

/** @import { Asked, Entry, Failure, Note, Watched } from './types.js' */

const GREETING = 'new tab';
const RETRY_MS = 2000;
const SILENCE_MS = 8000; // the server answers a watch within two seconds

/** Nothing if agentdb did not answer, so that it is asked again. @param {string} id @returns {Promise<Asked | undefined>} */
async function readRequest(id) {
    const text = await send('request', { id }, AbortSignal.timeout(2 * SILENCE_MS));
    /** @type {{ request?: Asked, grant?: string } & Failure} */
    const { request, grant, error } = JSON.parse(text);
    if (request) return { ...request, grant, impactText: request.impact && member(member(text, 'request') ?? '', 'impact') };
    if (error?.kind === 'stopped' || error?.kind === 'unreachable') return undefined;
    return {
        id, digest: '', askedAt: '', expiresAt: '', class: 'invalid', connection: '', project: '', summary: `request ${id}`,
        facts: [], statements: [], arguments: [], warnings: [`It cannot be shown: ${error?.message}.`],
    };
}

/** One that has left the queue without a note: an older agentdb asked it, or it ended long ago. @param {string} id */
async function lookUp(id) {
    /** @type {{ note?: Note }} */
    const { note } = await post('fate', { id }, AbortSignal.timeout(SILENCE_MS));
    return note;
}

/** @param {Entry} entry @param {Note | undefined} note @param {boolean} waits */
async function update(entry, note, waits) {
    const isOpen = entry.stage === 'waiting' || entry.stage === 'running' || entry.stage === 'gone';
    if (!note && !waits && isOpen) note = await lookUp(entry.id);
    const stage = note?.state ?? (waits ? 'waiting' : isOpen ? 'gone' : entry.stage);
    if ((stage === 'waiting' || stage === 'running') && !entry.request?.digest) entry.request = await readRequest(entry.id);
    Object.assign(entry, note, { stage });
    entry.summary ||= entry.request?.summary;
    entry.project ||= entry.request?.project;
}

/** @param {Watched} watched @param {boolean} isLogNew */
async function takeRequests({ waiting, notes }, isLogNew) {
    const { requests } = state, told = [...notes.map(({ id }) => id), ...waiting];
    for (const id of new Set([...requests.keys(), ...told])) {
        const entry = requests.get(id) ?? { id, stage: 'waiting' };
        if (entry.stage === 'gone' && !isLogNew && !told.includes(id)) continue;
        await update(entry, notes.find((note) => note.id === id), waiting.includes(id));
        requests.set(id, entry);
    }
    announce('requests');
}

/** @param {'projects' | 'grants'} topic @param {unknown} now */
function takeIfChanged(topic, now) {
    if (JSON.stringify(now) === JSON.stringify(state[topic])) return;
    Object.assign(state, { [topic]: now });
    announce(topic);
}

let activity = '';

/** @param {Watched & Failure} watched */
async function take(watched) {
    const link = !watched.error ? 'live' : watched.error.kind === 'stopped' ? 'silent' : 'stopped';
    if (!watched.error) {
        const isLogNew = activity !== (activity = watched.activity);
        takeIfChanged('projects', watched.projects);
        takeIfChanged('grants', watched.grants ?? []);
        if (isLogNew) announce('activity');
        await takeRequests(watched, isLogNew);
    }
    if (state.link !== (state.link = link)) announce('link');
}

/**
 * A browser opens only six connections to a server, so one tab watches on behalf of all. A new tab asks that one, and
 * not the server: an older state that came after a newer would end a request that still waits.
 */
export function watch() {
    const channel = new BroadcastChannel(location.pathname);
    /** What this tab last saw, if it is the one that watches. @type {(Watched & Failure) | undefined} */
    let latest;
    let taking = Promise.resolve();
    /** @param {Watched & Failure} watched */
    const takeInTurn = (watched) => (taking = taking.then(() => take(watched)));
    channel.onmessage = ({ data }) => data === GREETING ? latest && channel.postMessage(latest) : takeInTurn(data);
    channel.postMessage(GREETING);

    navigator.locks.request(location.pathname, async () => {
        for (let version = ''; ;) {
            /** @type {Watched & Failure} */
            const watched = await post('watch', { version }, AbortSignal.timeout(SILENCE_MS));
            channel.postMessage(latest = watched);
            await takeInTurn(watched);
            version = watched.version;
            if (state.link === 'stopped') await new Promise((resume) => setTimeout(resume, RETRY_MS));
        }
    });
}
