// One request: its impact, all that the server's view of it holds, then Execute and Decline, and later the outcome.
import { post } from './api.js';
import { el, fill, icon } from './dom.js';
import { grantChoice } from './grants.js';
import { impactPanel } from './impact.js';
import { projectName } from './projects.js';
import { LINK_WORDS } from './status.js';
import { isInView, steadyButton } from './steady.js';
import { on, state } from './store.js';
import { countdown, counted, marked, sentence, visible } from './text.js';
import { button, classBadge, iconButton, notice } from './widgets.js';

/** @import { IconName } from './dom.js' */
/** @import { Asked, Entry, Labelled } from './types.js' */

const LONG_STATEMENT_CHARS = 50_000;

/** @type {Record<string, IconName>} */
const ICONS = { done: 'check', failed: 'warning', partial: 'warning', unknown: 'warning', declined: 'cross' };

/** @param {Entry} entry */
export function hasEnded({ stage }) {
    return stage !== 'waiting' && stage !== 'running';
}

/** @param {Entry} entry */
export function outcomeLine({ stage, outcome }) {
    const text = stage === 'running' ? 'Approved. Running…' : outcome ?? 'No longer waiting. Its asker has not said why.';
    return el('p', { class: 'outcome', 'data-stage': stage }, icon(ICONS[stage] ?? 'clock'), el('span', {}, text));
}

/** @param {Labelled[]} items @param {string} className */
function definitions(items, className) {
    return items.length > 0 && el('dl', { class: className }, ...items.map(({ label, text }) =>
        el('div', {}, el('dt', {}, label), el('dd', {}, marked(text)))));
}

/** Laying out a whole dump would hold the page up, so the rest of one waits for a press. @param {string} text */
function statementBlock(text) {
    const block = el('pre', { class: 'statement' }, marked(text.slice(0, LONG_STATEMENT_CHARS)));
    const rest = text.length - LONG_STATEMENT_CHARS;
    if (rest > 0) block.append('\n', button(`Show ${counted(rest, 'more character')}`, () => fill(block, marked(text))));
    return block;
}

/** What will run: its text, under the action and the collection that it is for, and over its other arguments. @param {Asked} request */
function subject({ statements, arguments: all }) {
    const heading = ['action', 'collection'].flatMap((name) => all.filter(({ label }) => label === name));
    return el('div', { class: 'subject' },
        heading.length > 0 && el('p', { class: 'action' }, ...heading.map(({ text }) => el('code', {}, marked(text.replace(/^"|"$/g, ''))))),
        ...statements.map(({ label, text }) => el('figure', {}, statements.length > 1 && el('figcaption', {}, label), statementBlock(text))),
        definitions(all.filter((argument) => !heading.includes(argument)), 'facts arguments'));
}

/**
 * The buttons, and a line that says why they are dead.
 * @param {Asked} request @param {boolean} isOwn to the page, which needs no grant
 * @param {{ card: HTMLElement, statement: HTMLElement, footer: HTMLElement }} parts @param {AbortSignal} signal
 */
function controls(request, isOwn, { card, statement, footer }, signal) {
    const why = el('small', { class: 'why' }), grant = request.grant && !isOwn ? grantChoice(request.grant) : undefined;
    let problem = '';

    /** @param {boolean} approves */
    async function answer(approves) {
        card.focus({ preventScroll: true });
        footer.inert = true;
        const { error } = await post('answer', { id: request.id, digest: request.digest, approves, grantMinutes: grant?.minutes() });
        problem = error ? `${sentence(error.message)}.` : '';
        if (error) footer.inert = false;
    }

    function mayExecute() {
        const obstacle = state.link !== 'live' ? `${LINK_WORDS[state.link].title}: this may be out of date.`
            : Date.parse(request.expiresAt) <= Date.now() ? 'Its time is up.'
                : isInView(statement, footer) ? '' : 'The statement is out of view.';
        if (why.textContent !== (obstacle || problem)) why.textContent = why.title = obstacle || problem;
        return !obstacle;
    }

    const tone = request.class === 'write' || request.class === 'unproven' ? 'primary' : 'danger';
    const decline = steadyButton({ label: 'Decline', card, isAllowed: () => state.link === 'live', act: () => answer(false) }, signal);
    const execute = steadyButton({ label: 'Execute', tone, card, isAllowed: mayExecute, act: () => answer(true) }, signal);
    const reveal = () => isInView(statement, footer) || statement.scrollIntoView({ block: 'start' });
    execute.addEventListener('click', reveal);
    execute.addEventListener('keyup', ({ key }) => key === 'Tab' && reveal());
    return [grant?.element, why, decline, execute];
}

/**
 * A card that keeps itself up to date until its request has an outcome. From the decision on it keeps its height, so
 * that nothing below it moves. With `dismiss`, it can then be put away.
 * @param {Entry} entry @param {Asked} request @param {() => void} [dismiss]
 */
export function requestCard(entry, request, dismiss) {
    const waiting = new AbortController(), unsettled = new AbortController();
    const statement = subject(request), footer = el('footer', { 'aria-live': 'polite' });
    const card = el('article', { class: 'card request', 'data-class': request.class, tabindex: -1, 'aria-label': request.summary },
        el('div', { class: 'body' },
            el('header', {}, classBadge(request.class), el('h2', {}, visible(request.connection)),
                request.project && el('span', { class: 'project', title: request.project }, 'in ', visible(projectName(request.project))),
                request.expiresAt && countdown(request.expiresAt, waiting.signal)),
            request.impactText && impactPanel(request.impactText),
            ...request.warnings.map((warning) => notice('warning', warning)),
            statement,
            request.purpose && el('blockquote', { class: 'purpose' }, el('small', {}, 'In the asker\'s own words'), el('p', {}, marked(request.purpose))),
            definitions(request.facts, 'facts')),
        footer);
    let shown = 'waiting';

    function render() {
        card.classList.toggle('stale', state.link !== 'live');
        if (shown === (shown = `${entry.stage}${entry.outcome ?? ''}`)) return;
        if (card.offsetHeight) card.style.height = `${card.getBoundingClientRect().height}px`;
        if (footer.contains(document.activeElement)) card.focus({ preventScroll: true });
        waiting.abort();
        card.dataset.stage = entry.stage;
        footer.inert = false;
        fill(footer, outcomeLine(entry), dismiss && hasEnded(entry) && iconButton('cross', 'Put away', ({ detail: clicks }) => clicks < 2 && dismiss()));
        if (hasEnded(entry) && entry.stage !== 'gone') unsettled.abort();
    }

    if (request.digest) fill(footer, ...controls(request, Boolean(entry.tag), { card, statement, footer }, waiting.signal));
    on('requests', render, unsettled.signal);
    on('link', render, unsettled.signal);
    render();
    return card;
}

/** Shows the request that one of the page's own calls becomes, if it does. @param {HTMLElement} place @param {AbortSignal} signal */
export function awaitOwnRequest(place, signal) {
    const tag = crypto.randomUUID();
    let shown = '';
    on('requests', () => {
        const entry = [...state.requests.values()].find((each) => each.tag === tag && each.stage === 'waiting');
        if (entry?.request && shown !== (shown = entry.id)) fill(place, requestCard(entry, entry.request));
    }, signal);
    return tag;
}
