// The audit log, as the History view and as the few lines under the requests.
import { latestOnly, post } from './api.js';
import { el, fill } from './dom.js';
import { on, state } from './store.js';
import { counted, duration, moment, visible } from './text.js';
import { classBadge, emptyState, failureNotice, segmented, textInput } from './widgets.js';

/** @import { Failure, LogRecord, View } from './types.js' */

/** @typedef {{ records?: LogRecord[], limit?: number } & Failure} Log */

const RECENT = 8;
const PAGE = 'agentdb ui';

/** @type {Record<string, (record: LogRecord) => boolean>} */
const FILTERS = {
    All: () => true,
    Writes: (record) => record.class !== 'read',
    Problems: (record) => record.outcome !== 'ok',
};

/** @param {LogRecord} record */
function ending({ decision, outcome, rows = 0, affectedRows, elapsedMs = 0 }) {
    if (decision !== 'allowed' && decision !== 'approved') return el('span', { class: 'bad' }, decision);
    const approval = decision === 'approved' ? 'approved · ' : '';
    if (outcome === 'started') return el('span', {}, `${approval}started`);
    if (outcome !== 'ok') return el('span', { class: 'bad' }, `${approval}${outcome} error`);
    const amount = affectedRows === undefined ? counted(rows, 'row') : `${counted(affectedRows, 'row')} affected`;
    return el('span', {}, `${approval}${amount} · ${duration(elapsedMs)}`);
}

/** @param {LogRecord} record */
function statementOf({ action, collection, statement, statementCut }) {
    return [action, collection, statement, statementCut && '…[cut]'].filter(Boolean).join(' ');
}

/** @param {LogRecord[]} records @param {boolean} [namesFolders] */
function recordList(records, namesFolders = false) {
    return el('ul', { class: 'card rows log' }, ...records.map((record) => el('li', {},
        el('code', {}, visible(statementOf(record), { keepsLines: true })),
        el('p', { class: 'meta' }, classBadge(record.class), moment(record.time),
            el('span', { title: record.target }, visible(record.connection ?? record.target ?? '')),
            el('span', {}, visible(record.asker ?? '')),
            namesFolders && el('span', {}, visible(record.folder ?? '')), ending(record)))));
}

/**
 * Reads the log whenever it changes while the element is in sight. Returns the means to read it at other times.
 * @param {HTMLElement} element @param {() => boolean} isEverywhere @param {(log: Log) => void} take
 */
function followLog(element, isEverywhere, take) {
    const next = latestOnly();
    async function load() {
        if (!element.isConnected || !state.project) return;
        const signal = next();
        const log = await post('history', { project: state.project, everywhere: isEverywhere() }, signal);
        if (!signal.aborted) take(log);
    }
    on('activity', load);
    on('project', load);
    return load;
}

export function recentActivity() {
    const element = el('section', { hidden: true });
    const load = followLog(element, () => false, ({ records = [] }) => {
        const others = records.filter(({ asker }) => asker !== PAGE).slice(0, RECENT);
        element.hidden = others.length === 0;
        fill(element, el('h3', {}, 'Recent activity'), recordList(others));
    });
    return { element, load };
}

/** @returns {View} */
export function historyView() {
    /** @type {Log} */
    let log = {};
    let filter = 'All';
    const search = textInput({ type: 'search', placeholder: 'Search', 'aria-label': 'Search the history', oninput: render });
    const everywhere = el('input', { type: 'checkbox', onchange: () => load() });
    const filters = segmented('Show', Object.keys(FILTERS), filter, (choice) => {
        filters.press(filter = choice);
        render();
    });
    const body = el('div', { class: 'stack' });
    const element = el('section', { class: 'column' },
        el('div', { class: 'toolbar' }, search, filters, el('label', { class: 'check' }, everywhere, 'All projects')), body);
    const load = followLog(element, () => everywhere.checked, (loaded) => {
        log = loaded;
        render();
    });

    function render() {
        const { records = [], limit = Infinity } = log, wanted = search.value.trim().toLowerCase();
        const shown = records.filter(FILTERS[filter]).filter((record) =>
            [statementOf(record), record.connection, record.asker].join(' ').toLowerCase().includes(wanted));
        const none = records.length ? emptyState('clock', 'Nothing matches', 'Try another word or filter.')
            : emptyState('clock', 'No history yet', 'Every statement is recorded here, refused ones too.');
        const scope = records.length < limit ? '' : ` These are among the latest ${limit}; "agentdb log" has them all.`;
        fill(body, failureNotice(log) ?? (shown.length ? recordList(shown, everywhere.checked) : none),
            records.length > 0 && el('p', { class: 'aside' }, `Values are never recorded: each stands as ?.${scope}`));
    }

    return { name: 'history', title: 'History', element, show: load };
}
