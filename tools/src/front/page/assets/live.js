// Keeps the store in step with the queue, the projects and the log.
import { post } from './api.js';
import { announce, state } from './store.js';

/** @import { Asked, Entry, Failure, Watched } from './types.js' */

const RETRY_MS = 2000;
const MAX_ANSWERED = 20;

/** @param {string} id @returns {Promise<Entry>} */
async function readRequest(id) {
    /** @type {{ request?: Asked } & Failure} */
    const { request, error } = await post('request', { id });
    const unreadable = {
        id, digest: '', askedAt: '', expiresAt: '', class: 'invalid', connection: '', summary: `request ${id}`,
        facts: [], statements: [], arguments: [], warnings: [`It cannot be shown: ${error?.message}.`],
    };
    return { request: request ?? unreadable, stage: 'waiting' };
}

/** @param {Watched} watched */
async function takeRequests({ waiting, notes }) {
    const { requests } = state;
    for (const id of waiting) {
        if (!requests.get(id)?.request.digest) requests.set(id, await readRequest(id));
    }
    for (const [id, entry] of requests) {
        const note = notes.find((each) => each.id === id);
        entry.tag ||= note?.tag;
        if (note && note.state !== 'waiting') Object.assign(entry, { stage: note.state, outcome: note.outcome });
        else if (entry.stage === 'waiting' && !waiting.includes(id)) entry.stage = 'gone';
    }
    const answered = [...requests].filter(([, { stage }]) => stage !== 'waiting' && stage !== 'running');
    for (const [id] of answered.slice(0, -MAX_ANSWERED)) requests.delete(id);
    announce('requests');
}

let activity = '';

/** @param {Watched & Failure} watched */
async function take(watched) {
    if (state.isLinked !== !watched.error) {
        state.isLinked = !watched.error;
        announce('link');
    }
    if (watched.error) return;
    if (String(watched.projects) !== String(state.projects)) {
        state.projects = watched.projects;
        announce('projects');
    }
    if (watched.activity !== activity) {
        activity = watched.activity;
        announce('activity');
    }
    await takeRequests(watched);
}

/** A browser opens only six connections to a server, so one tab watches on behalf of all. */
export function watch() {
    const channel = new BroadcastChannel(location.pathname);
    // States are taken one at a time, in order, starting with this tab's own first look.
    let taking = post('watch', {}).then((first) => take(/** @type {Watched} */ (first)));
    /** @param {Watched & Failure} watched */
    const takeInTurn = (watched) => (taking = taking.then(() => take(watched)));
    channel.onmessage = ({ data }) => takeInTurn(data);

    navigator.locks.request(location.pathname, async () => {
        for (let version = ''; ;) {
            /** @type {Watched & Failure} */
            const watched = await post('watch', { version });
            channel.postMessage(watched);
            await takeInTurn(watched);
            version = watched.version;
            if (watched.error) await new Promise((resume) => setTimeout(resume, RETRY_MS));
        }
    });
}
