// The Query view. Its statements take the same path as an agent's: class, gates, approval and the audit log.
import { answerOf, latestOnly, query } from './api.js';
import { confirmed } from './dialog.js';
import { el, fill } from './dom.js';
import { queryEditor } from './editor.js';
import { requestCard } from './request_card.js';
import { resultPanel } from './result.js';
import { on, state } from './store.js';
import { visible } from './text.js';
import { button, classBadge, connectionPicker, noConnection, notice } from './widgets.js';

/** @import { Draft } from './editor.js' */
/** @import { Connection, Result, Verdict, View } from './types.js' */

/** @typedef {{ project: string, arguments: Record<string, unknown> }} Call */

const TYPING_PAUSE_MS = 120;
const MAX_EARLIER = 30;
const OPEN_GATES = { readOnly: false, allowDestructive: true };

/** @type {Record<string, string>} */
const PROSPECTS = { ask: 'waits for approval', allow: 'runs once you confirm', deny: 'this connection refuses it' };

/** @param {Verdict} verdict */
function describeVerdict({ error, class: name = 'invalid', reason, writes = '' }) {
    const prospect = name === 'script' && writes === 'allow' ? PROSPECTS.deny : PROSPECTS[writes];
    const words = name === 'read' || name === 'invalid' ? reason ?? error?.message : `${reason} · ${prospect}`;
    return [classBadge(name), el('span', {}, visible(words ?? ''))];
}

/** Where no approval will follow, the person is asked here. @param {Verdict} verdict @param {Draft} draft @param {Connection} connection */
function mayRun(verdict, draft, { name, driver }) {
    if (verdict.writes !== 'allow' || !['unproven', 'write', 'destructive'].includes(verdict.class ?? '')) return true;
    const text = [driver === 'mongodb' && `${draft.action} ${draft.collection}`, draft.query, draft.extra].filter(Boolean).join('\n');
    return confirmed(`Run this on ${name}?`, 'Run it',
        el('p', { class: 'verdict' }, classBadge(verdict.class ?? ''), el('span', {}, visible(verdict.reason ?? ''))),
        el('pre', { class: 'statement' }, visible(text, { keepsLines: true })),
        verdict.lacksWhere && notice('warning', 'There is no WHERE: it affects every row of the table.'));
}

/** Shows the request that a query becomes, if it does. @param {HTMLElement} place @param {string} tag @param {AbortSignal} signal */
function showOwnRequest(place, tag, signal) {
    on('requests', () => {
        const entry = [...state.requests.values()].find((each) => each.tag === tag && each.stage === 'waiting');
        if (entry && !place.querySelector('.request')) fill(place, requestCard(entry));
    }, signal);
}

/** Each connection's unfinished text and earlier statements. They hold values, so they last only as long as the tab. */
const notebooks = new Map();

/** @returns {{ draft?: Draft, earlier: Draft[] }} */
function notebook() {
    const key = `${state.project} ${state.connection?.id}`;
    if (!notebooks.has(key)) notebooks.set(key, { earlier: [] });
    return notebooks.get(key);
}

/** @returns {View & { open: (draft: Draft) => void }} */
export function queryView() {
    const nextVerdict = latestOnly(), nextRun = latestOnly();
    let typing = 0, shownFor = notebook();
    const editor = queryEditor(() => {
        shownFor.draft = editor.draft();
        clearTimeout(typing);
        typing = setTimeout(classify, TYPING_PAUSE_MS);
    });
    const verdictLine = el('p', { class: 'verdict', 'aria-live': 'polite' });
    const limit = el('select', { 'aria-label': 'Most rows' }, ...[200, 1000].map((rows) => el('option', { value: rows }, `${rows} rows`)));
    const earlier = el('select', { class: 'earlier', 'aria-label': 'Earlier statements' });
    const runButton = button('Run', () => run(), { class: 'primary', title: 'Ctrl+Enter' });
    const stopButton = button('Stop', () => nextRun(), { hidden: true });
    const box = el('div', { class: 'card query-box' }, editor.element, el('footer', {}, verdictLine, stopButton, runButton));
    const output = el('div', { class: 'output' });

    /** @returns {Call | string} */
    function readCall() {
        const { given, problem } = editor.read();
        return problem ?? { project: state.project, arguments: { ...given, profile: state.connection?.id } };
    }

    async function classify() {
        const signal = nextVerdict(), call = readCall();
        if (editor.isBlank()) return fill(verdictLine, el('span', {}, el('kbd', {}, 'Ctrl'), ' ', el('kbd', {}, 'Enter'), ' runs it'));
        /** @type {Verdict} */
        const verdict = typeof call === 'string' ? { reason: call } : await answerOf('classify', call, signal);
        if (!signal.aborted) fill(verdictLine, ...describeVerdict(verdict));
    }

    function renderEarlier() {
        earlier.hidden = shownFor.earlier.length === 0;
        fill(earlier, el('option', {}, 'Earlier'), ...shownFor.earlier.map(({ query: text, collection }) =>
            el('option', {}, `${collection} ${text}`.replace(/\s+/g, ' ').trim().slice(0, 80))));
    }

    /** @param {Draft} draft */
    function remember(draft) {
        const others = shownFor.earlier.filter((each) => JSON.stringify(each) !== JSON.stringify(draft));
        shownFor.earlier = [draft, ...others].slice(0, MAX_EARLIER);
        renderEarlier();
    }

    /** @param {Call} call @param {Result} result */
    function showResult(call, result) {
        const { driver, nextCursor: cursor } = result;
        const isStopped = result.error?.kind === 'stopped';
        const action = driver === 'mongodb' && cursor
            && button('Next page', () => send({ ...call, arguments: { ...call.arguments, cursor } }), { class: 'quiet' });
        fill(output, isStopped ? notice('warning', 'Stopped.', 'If a write was already running, History says how it ended.')
            : resultPanel(result, { action }));
    }

    /** @param {boolean} isQuerying */
    function setQuerying(isQuerying) {
        state.isQuerying = isQuerying;
        stopButton.hidden = !isQuerying;
        runButton.ariaDisabled = String(isQuerying);
    }

    /** @param {Call} call */
    async function send(call) {
        const signal = nextRun(), tag = crypto.randomUUID(), sentFor = shownFor;
        setQuerying(true);
        fill(output, el('p', { class: 'loading' }, 'Running…'));
        showOwnRequest(output, tag, signal);
        const result = await query({ ...call, tag }, signal);
        nextRun();
        setQuerying(false);
        if (sentFor === shownFor) showResult(call, result);
    }

    async function run() {
        const call = readCall(), draft = editor.draft(), { connection } = state;
        if (!connection || editor.isBlank() || state.isQuerying) return;
        if (typeof call === 'string') return fill(output, notice('bad', call));
        setQuerying(true);
        /** @type {Verdict} */
        const verdict = await answerOf('classify', call, nextRun());
        const goesOn = !verdict.error && await mayRun(verdict, draft, connection);
        setQuerying(false);
        if (verdict.error) showResult(call, verdict);
        if (!goesOn) return;
        remember(draft);
        const isMongo = connection.driver === 'mongodb', maxRows = Number(limit.value);
        const pages = isMongo && draft.action === 'find' ? { limit: maxRows } : {};
        const gates = verdict.class === 'read' ? {} : { ...OPEN_GATES, allowWriteStages: isMongo || undefined };
        send({ ...call, arguments: { maxRows, ...pages, ...call.arguments, ...gates } });
    }

    /** @param {Draft | undefined} draft */
    function open(draft) {
        editor.load(state.connection?.driver ?? '', draft);
        editor.focus();
    }

    function render() {
        box.hidden = limit.hidden = !state.connection;
        if (shownFor !== notebook()) {
            nextRun();
            shownFor = notebook();
            editor.load(state.connection?.driver ?? '', shownFor.draft);
            fill(output);
        }
        if (!state.connection) fill(output, noConnection());
        renderEarlier();
        classify();
    }

    earlier.onchange = () => {
        open(shownFor.earlier[earlier.selectedIndex - 1]);
        earlier.selectedIndex = 0;
    };
    box.onkeydown = (event) => {
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        run();
    };
    on('connection', render);
    on('connections', render);
    render();
    const element = el('section', { class: 'sheet query' }, el('div', { class: 'toolbar' }, connectionPicker(), earlier, limit), box, output);
    return { name: 'query', title: 'Query', element, show: editor.focus, open };
}
