// The Health view: what runs, who blocks whom, and what is slow, wasteful or near its end. A fix is shown, never run.
import { answerOf, latestOnly } from './api.js';
import { el, fill } from './dom.js';
import { hintForPage } from './hints.js';
import { recall, remember } from './memory.js';
import { noConnection, placePicker } from './pickers.js';
import { callHere, on, state } from './store.js';
import { sentence, visible } from './text.js';
import { copyButton, emptyState, failureNotice, iconButton, loading, notice, segmented } from './widgets.js';

/** @import { Answer, Finding, View } from './types.js' */

const MAX_BYTES = 262_144;

/** What each check says when it has found nothing. @type {Record<string, string>} */
const CHECKS = {
    Locks: 'Nobody waits for a lock.',
    Activity: 'Nothing else is running.',
    Slow: 'No statement stands out.',
    Indexes: 'No index is wanting or wasted.',
    Storage: 'Nothing is large or near its end.',
};

/** @type {Record<string, string>} */
const TONES = { high: 'bad', medium: 'warning', info: 'idle' };

/** @param {Finding} finding */
function findingBody({ severity, kind, subject, evidence, fix, user, statement }) {
    return el('div', { class: `finding ${TONES[severity]}` },
        el('p', { class: 'meta' }, el('span', { class: 'badge' }, kind.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)), el('strong', {}, visible(subject ?? '')),
            user && el('span', {}, visible(user))),
        evidence && el('p', {}, visible(sentence(evidence))),
        statement && el('pre', { class: 'statement' }, visible(statement, { keepsLines: true })),
        fix && el('div', { class: 'fix' }, el('small', {}, 'Fix'), el('code', {}, visible(fix, { keepsLines: true })), copyButton('Copy', () => fix)));
}

/** Each session under the first that it waits for. A deadlock has no root, so one of its members stands in. @param {Finding[]} findings */
function blockingTree(findings) {
    const placed = new Set();

    /** @param {Finding} finding @returns {HTMLElement} */
    function branch(finding) {
        placed.add(finding);
        const waiters = findings.filter((other) => !placed.has(other) && other.blockedBy?.includes(finding.session ?? ''));
        waiters.forEach((waiter) => placed.add(waiter));
        return el('li', {}, findingBody(finding), waiters.length > 0 && el('ul', { 'aria-label': `Waiting for ${finding.subject}` }, ...waiters.map(branch)));
    }

    const rootsFirst = [...findings].sort((a, b) => Number(Boolean(a.blockedBy?.length)) - Number(Boolean(b.blockedBy?.length)));
    return el('ul', { class: 'card rows tree' }, ...rootsFirst.map((finding) => !placed.has(finding) && branch(finding)));
}

/** @returns {View} */
export function healthView() {
    const next = latestOnly(), picker = placePicker();
    let check = recall('check', 'Locks');
    const body = el('div', { class: 'stack' });
    const checks = segmented('Check', Object.keys(CHECKS), check, (choice) => {
        checks.press(check = choice);
        remember('check', check);
        load();
    });
    const element = el('section', { class: 'column health-view' },
        el('div', { class: 'toolbar' }, picker.element, iconButton('refresh', 'Check again', load), checks), body);

    async function load() {
        const signal = next();
        fill(body, state.connection ? loading() : noConnection());
        if (!element.isConnected || !state.connection) return;
        /** @type {Answer & { rows?: Finding[] }} */
        const answer = await answerOf('call', { ...callHere({ check: check.toLowerCase(), maxBytes: MAX_BYTES }), tool: 'db_health' }, signal);
        if (signal.aborted) return;
        const findings = answer.rows ?? [], remarks = [...answer.notices ?? [], answer.hint].map(hintForPage).filter(Boolean);
        if (answer.error) return fill(body, failureNotice(answer));
        fill(body, findings.length ? check === 'Locks' ? blockingTree(findings) : el('ul', { class: 'card rows' }, ...findings.map((each) => el('li', {}, findingBody(each))))
            : emptyState('check', 'Nothing found', remarks.length ? '' : CHECKS[check]),
        answer.truncated && notice('warning', 'There are more findings than these.'), ...remarks.map((text) => notice('idle', text)));
    }

    function show() {
        picker.show();
        load();
    }

    on('connection', load);
    on('connections', () => state.connection || load());
    return { name: 'health', title: 'Health', element, show };
}
