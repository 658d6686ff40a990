// One request: all that the server's view of it holds, then Execute and Decline, and later the outcome.
import { post } from './api.js';
import { el, fill, icon } from './dom.js';
import { steadyButton } from './steady.js';
import { on, state } from './store.js';
import { marked, visible } from './text.js';
import { classBadge, failureNotice, notice } from './widgets.js';

/** @import { IconName } from './dom.js' */
/** @import { Asked, Entry, Labelled, Stage } from './types.js' */

/** @type {Record<Stage, [IconName, string]>} */
const STAGES = {
    waiting: ['clock', 'Waiting.'],
    running: ['clock', 'Approved. Running…'],
    done: ['check', 'Done.'],
    failed: ['warning', 'Failed.'],
    declined: ['cross', 'Declined. Nothing ran.'],
    gone: ['clock', 'No longer waiting: answered elsewhere, expired or withdrawn.'],
};

/** @param {Entry} entry */
export function outcomeLine({ stage, outcome }) {
    const [name, text] = STAGES[stage];
    return el('p', { class: 'outcome', 'data-stage': stage }, icon(name), el('span', {}, outcome ?? text));
}

/** @param {Labelled[]} items @param {string} className */
function definitions(items, className) {
    return items.length > 0 && el('dl', { class: className }, ...items.map(({ label, text }) =>
        el('div', {}, el('dt', {}, label), el('dd', {}, marked(text)))));
}

/** @param {Asked} request @param {AbortSignal} signal */
function countdown({ expiresAt }, signal) {
    const element = el('span', { class: 'countdown', title: 'Until it expires' });
    const tick = () => {
        const seconds = Math.max(0, Math.floor((Date.parse(expiresAt) - Date.now()) / 1000));
        element.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left`;
    };
    const timer = setInterval(tick, 1000);
    signal.addEventListener('abort', () => {
        clearInterval(timer);
        element.remove();
    });
    tick();
    return element;
}

/** @param {Asked} request */
function contents(request) {
    return [
        ...request.statements.map(({ label, text }) => el('figure', {},
            request.statements.length > 1 && el('figcaption', {}, label),
            el('pre', { class: 'statement' }, marked(text)))),
        definitions(request.arguments, 'facts arguments'),
        definitions(request.facts, 'facts'),
        ...request.warnings.map((warning) => notice('warning', warning)),
    ];
}

/** A card for a waiting request, which keeps itself up to date until that has an outcome. @param {Entry} entry */
export function requestCard(entry) {
    const { request } = entry;
    const waiting = new AbortController(), unsettled = new AbortController();
    const problem = el('div'), footer = el('footer', { 'aria-live': 'polite' });
    const card = el('article', { class: 'card request', 'data-class': request.class, tabindex: -1, 'aria-label': request.summary },
        el('header', {}, classBadge(request.class), el('h2', {}, visible(request.connection)),
            request.expiresAt && countdown(request, waiting.signal)),
        ...contents(request), problem, footer);

    /** @param {boolean} approves */
    async function answer(approves) {
        card.focus({ preventScroll: true });
        footer.inert = true;
        const reply = await post('answer', { id: request.id, digest: request.digest, approves });
        fill(problem, failureNotice(reply));
        if (reply.error) footer.inert = false;
    }

    if (request.digest) {
        const tone = request.class === 'write' || request.class === 'unproven' ? 'primary' : 'danger';
        footer.append(steadyButton('Decline', '', () => answer(false), waiting.signal),
            steadyButton('Execute', tone, () => answer(true), waiting.signal));
    }
    on('requests', () => {
        const isReplaced = state.requests.get(request.id) !== entry;
        if (entry.stage === 'waiting' && !isReplaced) return;
        waiting.abort();
        card.dataset.stage = entry.stage;
        footer.inert = false;
        fill(footer, outcomeLine(entry));
        if (entry.stage !== 'running') unsettled.abort();
    }, unsettled.signal);
    return card;
}
