// The audit log, as the History view and as the few lines under the requests. The server searches all of it.
import { latestOnly, post } from './api.js';
import { el, fill } from './dom.js';
import { recall, remember } from './memory.js';
import { on, state } from './store.js';
import { counted, duration, moment, visible } from './text.js';
import { undoDialog, usableUndoRecords } from './undo.js';
import { button, classBadge, emptyState, failureNotice, pager, segmented, textInput } from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { Failure, LogRecord, View } from './types.js' */

/** @typedef {{ records?: LogRecord[], next?: string } & Failure} Log */

const RECENT = 8;
const TYPING_PAUSE_MS = 200;

/** @type {Record<string, object>} */
const KINDS = { All: {}, Writes: { writes: true }, Problems: { problems: true } };

/** @type {Record<string, string[]>} */
const OUTCOMES = {
    'Any outcome': [],
    'Ran': ['done', 'partial', 'unknown', 'running'],
    'Done': ['done'],
    'Failed': ['failed'],
    'Partly applied': ['partial'],
    'Outcome unknown': ['unknown', 'running'],
    'Refused': ['refused'],
    'Declined': ['declined'],
    'Never answered': ['expired', 'withdrawn', 'abandoned'],
    'Dry run': ['dryRun'],
};

/** @param {LogRecord} record */
function ending(record) {
    const { decision, state: outcome, title, count, code, elapsedMs } = record, isDone = outcome === 'done';
    const amount = count === undefined ? title : `${counted(count, 'row')}${record.class === 'read' ? '' : ' affected'}`;
    const words = [
        (decision === 'approved' || decision === 'granted') && decision,
        record.revealed && 'revealed',
        isDone ? amount : outcome === 'running' ? 'started, no outcome yet' : title,
        outcome === 'failed' && [record.outcome, code].filter(Boolean).join(' '),
        isDone && elapsedMs !== undefined && duration(elapsedMs),
    ];
    return el('span', { class: 'ending', 'data-outcome': outcome }, visible(words.filter(Boolean).join(' · ')));
}

/** @param {LogRecord} record @param {{ namesFolder?: boolean, action?: Child }} [options] */
function recordItem(record, { namesFolder, action } = {}) {
    const text = [record.action, record.collection, record.statement, record.statementCut && '…[cut]'].filter(Boolean).join(' ');
    return el('li', {},
        el('div', {}, el('code', {}, visible(text, { keepsLines: true })), action),
        el('p', { class: 'meta' }, classBadge(record.class), moment(record.time),
            el('span', { title: record.target }, visible(record.connection ?? record.target ?? '')),
            el('span', {}, visible(record.asker ?? '')),
            namesFolder && el('span', {}, visible(record.folder ?? '')), ending(record)));
}

export function recentActivity() {
    const element = el('section', { hidden: true }), next = latestOnly();
    async function load() {
        if (!element.isConnected || !state.project) return;
        const signal = next();
        /** @type {Log} */
        const { records = [] } = await post('history', { project: state.project, othersOnly: true, limit: RECENT }, signal);
        if (signal.aborted) return;
        element.hidden = records.length === 0;
        fill(element, el('h3', {}, 'Recent activity'), el('ul', { class: 'card rows log' }, ...records.map((record) => recordItem(record))));
    }
    on('activity', load);
    on('project', load);
    return { element, load };
}

/** A choice among the names that the log has. @param {string} label @param {string} chosen */
function nameChoice(label, chosen) {
    const select = el('select', { 'aria-label': label });
    /** @param {string[]} names */
    function offer(names = [], current = select.value) {
        fill(select, el('option', { value: '' }, `Any ${label.toLowerCase()}`),
            ...[...new Set([...names, current])].filter(Boolean).sort().map((name) => el('option', { value: name }, name)));
        select.value = current;
    }
    offer([], chosen);
    return Object.assign(select, { offer });
}

/** @param {() => void} onChange */
function historyFilters(onChange) {
    const kept = recall('history', { words: '', kind: 'All', outcome: 'Any outcome', connection: '', asker: '', everywhere: false });
    let { kind } = kept, typing = 0;
    const search = textInput({ type: 'search', placeholder: 'Search', 'aria-label': 'Search the history', value: kept.words });
    const everywhere = el('input', { type: 'checkbox', checked: kept.everywhere });
    const outcome = el('select', { 'aria-label': 'Outcome' }, ...Object.keys(OUTCOMES).map((name) => el('option', { selected: name === kept.outcome }, name)));
    const connection = nameChoice('Connection', kept.connection), asker = nameChoice('Asker', kept.asker);
    const kinds = segmented('Show', Object.keys(KINDS), kind, (choice) => {
        kinds.press(kind = choice);
        onChange();
    });
    search.oninput = () => {
        clearTimeout(typing);
        typing = setTimeout(onChange, TYPING_PAUSE_MS);
    };

    async function loadNames() {
        /** @type {{ connections?: string[], askers?: string[] }} */
        const names = await post('names', { project: state.project, everywhere: everywhere.checked });
        connection.offer(names.connections);
        asker.offer(names.askers);
    }
    everywhere.onchange = loadNames;

    function read() {
        const chosen = { words: search.value, connection: connection.value, asker: asker.value, everywhere: everywhere.checked };
        remember('history', { ...chosen, kind, outcome: outcome.value });
        const words = chosen.words.replace(/\b(\d{1,3}),(?=\d{3}\b)/g, '$1').replace(/[\s·]+/g, ' ').trim();
        const isNarrowed = Boolean(words || chosen.connection || chosen.asker || kind !== 'All' || outcome.selectedIndex);
        return { ...chosen, ...KINDS[kind], words, outcomes: OUTCOMES[outcome.value], isNarrowed };
    }

    const element = el('div', { class: 'filters' }, el('div', { class: 'toolbar' }, search, kinds),
        el('div', { class: 'toolbar', onchange: onChange }, outcome, connection, asker, el('label', { class: 'check' }, everywhere, 'All projects')));
    return { element, read, loadNames };
}

/** @returns {View} */
export function historyView() {
    const next = latestOnly();
    /** Where each page after the first starts. @type {string[]} */
    let starts = [];
    /** The items that are shown, by what they show. @type {Map<string, HTMLElement>} */
    let items = new Map();
    let shown = '', isLoading = false, isBehind = false;
    const filters = historyFilters(() => turnTo([]));
    const body = el('div', { class: 'stack', tabindex: -1 });
    const element = el('section', { class: 'column' }, filters.element, body);

    /** @param {Log} log @param {Set<string>} usable @param {{ isNarrowed: boolean, everywhere: boolean }} wanted */
    function render(log, usable, { isNarrowed, everywhere }) {
        const { records = [], next: older } = log;
        const none = isNarrowed || starts.length ? emptyState('clock', 'Nothing matches', 'The whole log was searched. Try another word or filter.')
            : emptyState('clock', 'No history yet', 'Every statement is recorded here, refused ones too.');
        const earlier = items, focused = /** @type {HTMLElement | null} */ (body.querySelector(':focus'));
        items = new Map();
        const listed = records.map((record) => {
            const canUndo = usable.has(record.undo ?? ''), key = JSON.stringify([record, canUndo, everywhere]);
            const item = (!items.has(key) && earlier.get(key))
                || recordItem(record, { namesFolder: everywhere, action: canUndo && button('Undo', () => undoDialog(record)) });
            items.set(key, item);
            return item;
        });
        fill(body, failureNotice(log) ?? (records.length ? el('ul', { class: 'card rows log' }, ...listed) : none),
            pager(['Newer', 'Older'], starts.length > 0 && (() => turnTo(starts.slice(0, -1))), older && (() => turnTo([...starts, older]))),
            records.length > 0 && el('p', { class: 'aside' }, 'Values are never recorded: each stands as ?.'));
        if (focused) (focused.isConnected ? focused : body).focus({ preventScroll: true }); // an agent at work must not take it away
    }

    async function load() {
        if (!element.isConnected || !state.project) return;
        const signal = next(), wanted = filters.read();
        isLoading = true;
        /** @type {Log} */
        const log = await post('history', { project: state.project, ...wanted, after: starts.at(-1) }, signal);
        const usable = log.records?.some(({ undo }) => undo) ? await usableUndoRecords(signal) : new Set();
        if (signal.aborted) return;
        isLoading = false;
        if (shown !== (shown = JSON.stringify([log, [...usable], wanted, starts]))) render(log, usable, wanted);
        if (isBehind) catchUp();
    }

    /** A log that grows all the time must not keep a search from ending. */
    function catchUp() {
        isBehind = isLoading;
        if (!isLoading) load();
    }

    /** @param {string[]} newStarts */
    async function turnTo(newStarts) {
        const isTurning = newStarts.length !== starts.length;
        starts = newStarts;
        await load();
        if (isTurning) element.scrollIntoView();
    }

    async function show() {
        await turnTo([]);
        if (element.isConnected && state.project) filters.loadNames();
    }

    on('activity', catchUp);
    on('project', show);
    return { name: 'history', title: 'History', element, show };
}
