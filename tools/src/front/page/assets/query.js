// The Query view. Its statements take the same path as an agent's: class, gates, approval and the audit log.
import { answerOf, latestOnly, query, withArguments } from './api.js';
import { confirmed } from './dialog.js';
import { el, fill } from './dom.js';
import { queryEditor } from './editor.js';
import { dryRunPanel } from './impact.js';
import { recall, remember } from './memory.js';
import { noConnection, placePicker } from './pickers.js';
import { awaitOwnRequest } from './request_card.js';
import { resultPanel } from './result.js';
import { callHere, on, placeKey, state } from './store.js';
import { visible } from './text.js';
import { textOf } from './value.js';
import { button, classBadge, notice, pager } from './widgets.js';

/** @import { Draft } from './editor.js' */
/** @import { Call, Connection, Result, Row, Verdict, View } from './types.js' */

const TYPING_PAUSE_MS = 120;
const MAX_EARLIER = 30;
const ROW_LIMITS = new Map([[200, '200 rows'], [1000, '1,000 rows']]);
const TIME_LIMITS = new Map([[30_000, '30 s'], [300_000, '5 min'], [3_600_000, '1 h']]);
const LISTS_KEYS = /^\s*(scan|keys|randomkey)\b/i;

/** @type {Record<string, string>} */
const PROSPECTS = { ask: 'waits for approval', allow: 'runs once you confirm', deny: 'this connection refuses it' };

/** @param {Verdict} verdict */
function changesSomething({ class: name }) {
    return name === 'write' || name === 'destructive';
}

/**
 * The call again with its gates shut, if it ran as a read. The server's catalog can prove one that looked unproven.
 * @param {Call} call @param {Verdict} verdict @param {Result} result
 */
function asRead(call, { class: name, writes }, { approval }) {
    const isRead = name === 'read' || (name === 'unproven' && writes !== 'allow' && !approval);
    return isRead && !call.arguments.script ? withArguments(call, { readOnly: true }) : undefined;
}

/** @param {Verdict} verdict */
function describeVerdict({ error, class: name = 'invalid', reason, writes = '' }) {
    const caveat = name === 'unproven' && writes !== 'allow' ? ', unless it proves to be a read' : '';
    const words = name === 'read' || name === 'invalid' ? reason ?? error?.message : `${reason} · ${PROSPECTS[writes]}${caveat}`;
    return [classBadge(name), el('span', {}, visible(words ?? ''))];
}

/** Several statements that a person typed are a file. @param {Call} call @param {AbortSignal} signal @returns {Promise<[Call, Verdict]>} */
async function judge(call, signal) {
    /** @type {Verdict} */
    const verdict = await answerOf('classify', call, signal);
    return verdict.class === 'script' && !call.arguments.script ? judge(withArguments(call, { script: true }), signal) : [call, verdict];
}

/** Where no approval will follow, the person is asked here. @param {Call} call @param {Verdict} verdict @param {Draft} draft @param {Connection} connection */
async function mayRun(call, verdict, draft, { name, kind }) {
    if (verdict.writes !== 'allow' || !(changesSomething(verdict) || verdict.class === 'unproven')) return true;
    const text = [kind === 'documents' && call.arguments.action && `${draft.action} ${draft.collection}`, draft.query, draft.extra].filter(Boolean).join('\n');
    const preview = await query(withArguments(call, { dryRun: true }));
    return confirmed(`Run this on ${name}?`, 'Run it',
        preview.impact ? dryRunPanel(preview.text ?? '') : verdict.lacksWhere && notice('warning', 'There is no WHERE: it affects every row of the table.'),
        el('p', { class: 'verdict' }, classBadge(verdict.class ?? ''), el('span', {}, visible(verdict.reason ?? ''))),
        el('pre', { class: 'statement' }, visible(text, { keepsLines: true })));
}

/** @param {string} label @param {Map<number, string>} choices */
function limitChoice(label, choices) {
    const select = el('select', { 'aria-label': label, title: label }, ...[...choices].map(([value, words]) => el('option', { value }, words)));
    select.selectedIndex = recall(label, 0);
    select.onchange = () => remember(label, select.selectedIndex);
    return select;
}

/** @param {(key: string) => void} openKey @returns {View & { open: (draft: Draft) => void, isRunning: () => boolean }} */
export function queryView(openKey) {
    const nextVerdict = latestOnly(), nextRun = latestOnly();
    /** What each database last answered, so that a look at another loses nothing. @type {Map<string, Node[]>} */
    const outputs = new Map();
    let typing = 0, place = '', isRunning = false, isWriting = false;
    const editor = queryEditor(noteDraft), picker = placePicker();
    const verdictLine = el('p', { class: 'verdict', 'aria-live': 'polite' });
    const rowLimit = limitChoice('Most rows', ROW_LIMITS), timeLimit = limitChoice('Time limit', TIME_LIMITS);
    const earlier = el('select', { class: 'earlier', 'aria-label': 'Earlier statements' });
    const runButton = button('Run', () => run(), { class: 'primary', title: 'Ctrl+Enter' });
    const dryButton = button('Dry run', () => run({ isDry: true }), { hidden: true, title: 'See what it would change' });
    const stopButton = button('Stop', () => nextRun(), { hidden: true });
    const box = el('div', { class: 'card query-box' }, editor.element, el('footer', {}, verdictLine, stopButton, dryButton, runButton));
    const limits = el('div', { class: 'limits' }, earlier, rowLimit, timeLimit), output = el('div', { class: 'output' });

    /** @returns {Draft[]} */
    const earlierDrafts = () => recall(`earlier ${place}`, []);

    function noteDraft() {
        remember(`draft ${place}`, editor.draft());
        clearTimeout(typing);
        typing = setTimeout(classify, TYPING_PAUSE_MS);
    }

    async function classify() {
        const signal = nextVerdict(), { given, problem } = editor.read();
        dryButton.hidden ||= editor.isBlank();
        if (editor.isBlank()) return fill(verdictLine, el('span', {}, el('kbd', {}, 'Ctrl'), ' ', el('kbd', {}, 'Enter'), ' runs it'));
        const [, verdict] = problem ? [undefined, { reason: problem }] : await judge(callHere(given), signal);
        if (signal.aborted) return;
        fill(verdictLine, ...describeVerdict(verdict));
        dryButton.hidden = !changesSomething(verdict);
    }

    /** @param {Draft} [newest] */
    function renderEarlier(newest) {
        const others = earlierDrafts().filter((each) => JSON.stringify(each) !== JSON.stringify(newest));
        const all = newest ? [newest, ...others].slice(0, MAX_EARLIER) : others;
        if (newest) remember(`earlier ${place}`, all);
        earlier.hidden = all.length === 0;
        fill(earlier, el('option', {}, 'Earlier'), ...all.map(({ query: text, collection }) =>
            el('option', {}, `${collection} ${text.slice(0, 400)}`.replace(/\s+/g, ' ').trim().slice(0, 80))));
    }

    /** @param {Call} call @param {Verdict} verdict @param {Result} result @param {string[]} cursors of the pages up to this one */
    function panelFor(call, verdict, result, cursors) {
        const { error, nextCursor } = result, statement = String(call.arguments.query), hasKeys = state.connection?.kind === 'keys';
        if (error?.kind === 'stopped') return notice('warning', 'Stopped.', 'If a write was already running, History says how it ended.');
        if (result.impact && call.arguments.dryRun) return el('div', { class: 'card' }, dryRunPanel(result.text ?? ''), el('p', { class: 'aside' }, 'This was a dry run. Nothing changed.'));
        const turnTo = (/** @type {string[]} */ to) => () => send(withArguments(call, { cursor: to.at(-1) }), verdict, to);
        const footer = hasKeys ? nextCursor && el('p', { class: 'aside' }, nextCursor === '0' ? 'The scan is complete.' : `The scan goes on at cursor ${nextCursor}.`)
            : pager(['Previous page', 'Next page'], cursors.length > 0 && turnTo(cursors.slice(0, -1)), nextCursor && turnTo([...cursors, nextCursor]));
        const keyLink = (/** @type {Row} */ row, /** @type {string} */ column) => ({ title: 'Open its value', follow: () => openKey(textOf(row.get(column) ?? '')) });
        const panel = resultPanel(result, {
            read: asRead(call, verdict, result),
            isWrite: changesSomething(verdict), footer, linkOf: hasKeys && LISTS_KEYS.test(statement) ? keyLink : undefined,
        });
        if (error?.position) panel.firstElementChild?.after(editor.point(statement, error.position));
        return panel;
    }

    /** @param {boolean} runs */
    function setRunning(runs) {
        isRunning = runs;
        stopButton.hidden = !runs;
        runButton.ariaDisabled = dryButton.ariaDisabled = String(runs);
    }

    /** @param {Call} call @param {Verdict} verdict @param {string[]} cursors */
    async function send(call, verdict, cursors) {
        const signal = nextRun(), sentFor = place;
        setRunning(true);
        isWriting = call.arguments.readOnly === false;
        if (output.contains(document.activeElement)) output.focus();
        fill(output, el('p', { class: 'loading' }, 'Running…'));
        const result = await query({ ...call, tag: awaitOwnRequest(output, signal) }, signal);
        nextRun();
        setRunning(isWriting = false);
        const panel = panelFor(call, verdict, result, cursors);
        if (sentFor === place) fill(output, panel);
        else outputs.set(sentFor, [panel]);
    }

    /** What the page adds to what was typed. A write is never repeated, so its cells come whole at once. @param {Call} call @param {Verdict} verdict @param {boolean} isDry */
    function completed(call, verdict, isDry) {
        const hasDocuments = state.connection?.kind === 'documents', maxRows = Number(rowLimit.value);
        const page = call.arguments.action === 'find' ? { limit: maxRows } : {};
        const gates = isDry ? { dryRun: true } : verdict.class === 'read' ? {}
            : { readOnly: false, allowDestructive: true, allowWriteStages: hasDocuments || undefined, maxCellChars: 0 };
        return { ...call, arguments: { maxRows, timeout: Number(timeLimit.value), ...page, ...call.arguments, ...gates } };
    }

    async function run({ isDry = false } = {}) {
        const { given, problem } = editor.read(), draft = editor.draft(), { connection } = state, askedFor = place;
        if (!connection || editor.isBlank() || isRunning) return;
        if (problem) return fill(output, notice('bad', problem));
        setRunning(true);
        const [call, verdict] = await judge(callHere(given), nextRun());
        const goesOn = !verdict.error && (isDry || await mayRun(call, verdict, draft, connection));
        setRunning(false);
        if (askedFor !== place) return;
        if (verdict.error) fill(output, panelFor(call, verdict, verdict, []));
        if (!goesOn) return;
        renderEarlier(draft);
        send(completed(call, verdict, isDry), verdict, []);
    }

    /** @param {Draft | undefined} draft */
    function load(draft) {
        editor.load(state.connection?.kind ?? 'sql', state.listed?.actions ?? [], draft);
    }

    /** @param {Draft} draft */
    function open(draft) {
        load(draft);
        noteDraft();
        editor.focus();
    }

    function render() {
        box.hidden = limits.hidden = !state.connection;
        if (place !== placeKey()) {
            outputs.set(place, isRunning ? [] : [...output.childNodes]);
            nextRun();
            place = placeKey();
            load(recall(`draft ${place}`, undefined));
            fill(output, ...outputs.get(place) ?? []);
        }
        if (!state.connection) fill(output, noConnection());
        renderEarlier();
        classify();
    }

    function show() {
        picker.show();
        editor.focus();
    }

    earlier.onchange = () => {
        open(earlierDrafts()[earlier.selectedIndex - 1]);
        earlier.selectedIndex = 0;
    };
    box.onkeydown = (event) => {
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        run();
    };
    addEventListener('beforeunload', (event) => isWriting && event.preventDefault()); // leaving would stop the write
    output.tabIndex = -1;
    on('connection', render);
    on('connections', render);
    render();
    const element = el('section', { class: 'sheet query' }, el('div', { class: 'toolbar' }, picker.element, limits), box, output);
    return { name: 'query', title: 'Query', element, show, open, isRunning: () => isRunning };
}
