// A query's answer: its rows, all that was said about them, and the ways to take them elsewhere.
import { query, withArguments } from './api.js';
import { el, fill } from './dom.js';
import { member, members } from './exact.js';
import { columnsOf, grid } from './grid.js';
import { hintForPage } from './hints.js';
import { guardedValues, saveCsv, tabSeparated } from './spreadsheet.js';
import { counted, duration, visible } from './text.js';
import { cutStart, rowsOf, textOf } from './value.js';
import { button, failureNotice, notice, toClipboard } from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { GridOptions } from './grid.js' */
/** @import { Call, Result, Row, StatementResult } from './types.js' */

/**
 * `read` is the call that gave the result, if it may be repeated. `whole` gives the one for all rows, where that is another.
 * With a `summary` of its own, the caller also answers for rows that a page leaves out.
 * @typedef {GridOptions & { read?: Call, whole?: () => Promise<Call>, name?: string, summary?: string, isWrite?: boolean,
 *     actions?: Child[], footer?: Child }} ResultOptions
 */

const WHOLE_CELLS = { maxCellChars: 0, maxBytes: 64 * 1024 * 1024 };

/** @type {Record<string, string>} */
const STATUSES = { done: 'done', failed: 'failed', rolledBack: 'rolled back', notRun: 'not run', unknown: 'outcome unknown' };
const STATEMENTS_LISTED = 200;

/** @param {Result} result */
function rowsText(result) {
    return member(result.text ?? '', 'rows');
}

/** @param {Result} result */
export function rowsIn(result) {
    return rowsOf(rowsText(result));
}

/** What the database and agentdb had to say beside the rows. @param {Result} result */
function remarks({ serverMessages = [], serverMessagesLeftOut, notices = [], truncated, hint, error }) {
    const advice = !truncated && !error && hintForPage(hint);
    return [
        ...serverMessages.map(({ level, code, message, detail, line }) => notice(/warn|error/i.test(level) ? 'warning' : 'idle',
            detail ? `${message}\n${detail}` : message, `The server's ${level.toLowerCase()}${code ? ` (${code})` : ''}${line ? `, at line ${line}` : ''}`)),
        serverMessagesLeftOut ? notice('idle', `The server had ${counted(serverMessagesLeftOut, 'more message')}.`) : undefined,
        ...[advice, ...notices.map(hintForPage)].map((text) => text && notice('warning', text)),
    ];
}

/** What became of each statement of a file. Of a long one, those near the end of what ran. @param {Result} result */
function statementResults({ results, text = '' }) {
    if (!results) return undefined;
    const texts = members(member(text, 'results') ?? ''), stop = results.findIndex(({ status }) => status === 'failed' || status === 'unknown');
    const from = Math.max(0, stop + 10 - STATEMENTS_LISTED), listed = results.slice(from, from + STATEMENTS_LISTED);
    /** @param {StatementResult} each @param {number} index */
    const item = ({ line, status, affectedRows, truncated }, index) => {
        const rows = rowsOf(member(texts[from + index][1], 'rows'));
        return el('li', {}, el('p', { class: 'meta' }, el('span', {}, `line ${line}`),
            el('span', { class: 'ending', 'data-outcome': status }, STATUSES[status] ?? status,
                affectedRows !== undefined && ` · ${counted(affectedRows, 'row')} affected`)),
        truncated && notice('warning', 'Its result is cut. Run it alone to see more.'), grid(columnsOf({}, rows), rows));
    };
    return el('ul', { class: 'card rows statements' }, ...listed.map(item),
        listed.length < results.length && el('li', { class: 'aside' }, `Not listed: ${counted(results.length - listed.length, 'other statement')}.`));
}

/** @param {Result} result @param {boolean} isPaged */
function rowsLeftOut({ limitReason, rowCount = 0 }, isPaged) {
    if (limitReason === 'maxBytes') return `Only ${counted(rowCount, 'row')} fit in the limit on size. There are more.`;
    return limitReason === 'maxRows' && !isPaged ? `Only the first ${counted(rowCount, 'row')} came. There are more.` : '';
}

/** Whether a row is the one of which `cut` is what came. @param {Row} cut @param {Row} row */
function isWholeOf(cut, row) {
    return [...cut].every(([name, json]) => {
        const start = cutStart(json), other = row.get(name) ?? '';
        return start === undefined ? json === other : textOf(other).startsWith(start);
    });
}

/** Copying and downloading, which say what came of it. @param {() => Promise<Result>} shown @param {ResultOptions} options */
function carrying(shown, { read, whole, name = 'result' }) {
    const said = el('div', { class: 'said', role: 'status' });

    /** @param {string} verb @param {Result} result @param {string} [leftOut] @param {string} [guarded] */
    function report(verb, result, leftOut, guarded) {
        const cut = result.limitReason === 'maxCellChars' ? 'Some cells are cut, and end by saying so.'
            : result.limitReason === 'server' ? 'The server cut a value.' : '';
        const more = [leftOut, cut, guarded].filter(Boolean).join(' ');
        fill(said, failureNotice(result) ?? notice(more ? 'warning' : 'good', `${verb} ${counted(result.rowCount ?? 0, 'row')}. ${more}`.trim()));
    }

    /** @param {boolean} asJson */
    async function copy(asJson) {
        const result = await shown(), { csv = '' } = result;
        const isAllowed = result.error || await toClipboard(asJson ? rowsText(result) ?? '' : tabSeparated(csv));
        if (isAllowed) report('Copied', result, rowsLeftOut(result, false) && 'The result has more.', asJson ? '' : guardedValues(csv));
        else fill(said, notice('bad', 'The browser did not allow the copy.'));
    }

    /** @param {Call} call */
    async function download(call) {
        fill(said, el('p', { class: 'aside' }, 'Reading all rows…'));
        const all = { ...WHOLE_CELLS, maxRows: undefined, limit: undefined, cursor: undefined };
        const result = await query({ ...withArguments(await whole?.() ?? call, all), download: true, reveals: call.reveals });
        if (!result.error) saveCsv(name, result.csv ?? '');
        const leftOut = result.limitReason === 'maxBytes' ? 'The rest would pass the limit on size, which is at most 64 MiB here.'
            : result.limitReason === 'maxRows' ? 'The connection\'s settings allow no more.'
                : result.nextCursor && result.nextCursor !== '0' ? 'The scan did not come to its end.' : '';
        report('Saved', result, leftOut, guardedValues(result.csv ?? ''));
    }

    const buttons = [
        button('Copy', () => copy(false), { class: 'quiet', title: 'As columns, for a spreadsheet' }),
        button('Copy JSON', () => copy(true), { class: 'quiet' }),
        read && button('Download CSV', () => download(read), { class: 'quiet', title: 'Every row, with whole cells' }),
    ];
    return { said, buttons };
}

/** @param {Result} result @param {Row[]} rows @param {ResultOptions} options */
function amountOf({ affectedRows, results }, rows, { summary, isWrite }) {
    if (affectedRows !== undefined) return `${counted(affectedRows, 'row')} affected`;
    if (results) return counted(results.length, 'statement');
    return summary ?? (isWrite ? 'Done' : counted(rows.length, 'row'));
}

/** @param {Result} result @param {ResultOptions} [options] @returns {HTMLElement} */
export function resultPanel(result, options = {}) {
    if (result.error) return el('div', { class: 'failure' }, failureNotice(result), ...remarks(result), statementResults(result));
    const { read, summary, actions = [], footer, isWrite } = options;
    const all = rowsIn(result), isOnlyReport = isWrite && all.length === 1 && [...all[0].keys()].join() === 'affectedRows';
    const rows = isOnlyReport || result.results ? [] : all;
    const cutCells = result.truncated ? rows.flatMap((row) => [...row.values()]).filter((json) => cutStart(json) !== undefined).length : 0;

    /** @type {Promise<Result> | undefined} */
    let uncut;
    const withWholeCells = async () => read && cutCells ? (uncut ??= query(withArguments(read, WHOLE_CELLS))) : result;

    /** @param {Row} row */
    async function wholeOf(row) {
        const again = await withWholeCells(), candidates = rowsIn(again);
        return [candidates[rows.indexOf(row)], ...candidates].find((each) => each && isWholeOf(row, each))
            ?? `Its long cells stay cut: ${again.error?.message ?? 'the row has changed since, or is too large'}.`;
    }

    /** @param {Call} call */
    async function showAgain(call) {
        const panel = resultPanel(await query(call), { ...options, read: call });
        element.replaceWith(panel);
        panel.focus();
    }

    const { said, buttons } = carrying(withWholeCells, options);
    const leftOut = !result.results && rowsLeftOut(result, Boolean(summary));
    const element = el('div', { class: 'result', tabindex: -1 },
        el('div', { class: 'toolbar' },
            el('p', { class: 'summary', role: 'status' }, el('strong', {}, amountOf(result, rows, options)), ` in ${duration(result.elapsedMs ?? 0)}`),
            el('div', { class: 'actions' }, ...actions, ...rows.length ? buttons : [])),
        said,
        leftOut && notice('warning', leftOut),
        cutCells > 0 && notice('warning', `${counted(cutCells, 'long cell')} ${cutCells === 1 ? 'is' : 'are'} cut.${read ? ' Open a row to see it whole.' : ''}`, '',
            read && button('Show whole cells', () => showAgain(withArguments(read, WHOLE_CELLS)), { class: 'link' })),
        result.truncated && !result.results && !leftOut && !cutCells && result.limitReason !== 'maxRows' && notice('warning', 'The result is not complete.', hintForPage(result.hint)),
        read?.reveals ? notice('bad', 'These are the real values of masked columns.', '',
            button('Mask them again', () => showAgain({ ...read, reveals: false }), { class: 'link' }))
            : result.masked?.length ? el('p', { class: 'masked' }, 'Masked: ', el('code', {}, visible(result.masked.join(', '))), '. Filters and sorting saw pseudonyms. ',
                read && button('Show real values', () => showAgain({ ...read, reveals: true }), { class: 'link' })) : undefined,
        ...remarks(result), statementResults(result),
        !isOnlyReport && !result.results && grid(columnsOf(result, rows), rows, { ...options, wholeOf: read && cutCells ? wholeOf : undefined }),
        footer);
    return element;
}
