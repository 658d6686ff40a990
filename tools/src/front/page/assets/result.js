// A query's answer: its notices, its rows as a grid, and one row in full.
import { openDialog } from './dialog.js';
import { el } from './dom.js';
import { indented, members } from './exact.js';
import { counted, duration, visible } from './text.js';
import { arrowKeys, copyButton, failureNotice, notice } from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { Result } from './types.js' */

/** @typedef {Map<string, string>} Row each cell's JSON text, by its column */
/** @typedef {{ name: string, type: string, isNumeric: boolean }} GridColumn */

const NUMERIC_TYPE = /^((tiny|small|medium|big)?int(eger|\d)?|numeric|decimal|number|float\d?|double|real)\b(?!.*\[)/i;

/** A value, styled so that no text can pass for NULL, for an empty string or for an escape. @param {string} json */
function valueOf(json, { isWhole = false } = {}) {
    if (json === 'null') return el('span', { class: 'absent' }, 'NULL');
    if (json === '""') return el('span', { class: 'absent' }, 'empty');
    if (json[0] === '"') return el('span', { class: 'text' }, visible(JSON.parse(json), { keepsLines: isWhole }));
    if (json[0] !== '{' && json[0] !== '[') return el('span', { class: 'scalar' }, json);
    return el('span', { class: 'nested' }, visible(isWhole ? indented(json) : json, { keepsLines: true }));
}

/** Documents need not have the same fields, so the columns are those of all the rows. @param {Result} result @param {Row[]} rows */
function columnsOf(result, rows) {
    const types = new Map(result.columns?.map(({ name, type }) => [name, type ?? '']));
    const names = new Set(rows.length ? rows.flatMap((row) => [...row.keys()]) : types.keys());
    return [...names].map((name) => {
        const type = types.get(name) ?? '';
        const cells = rows.map((row) => row.get(name) ?? 'null').filter((json) => json !== 'null');
        const number = NUMERIC_TYPE.test(type) ? /^"?(-?\d[\d.e+-]*|NaN|-?Infinity)"?$/ : /^-?\d/;
        return { name, type, isNumeric: cells.length > 0 && cells.every((json) => number.test(json)) };
    });
}

/** @param {GridColumn[]} columns @param {Row} row @param {number} number */
function inspect(columns, row, number) {
    const cells = columns.filter(({ name }) => row.has(name)).map(({ name, type }) => {
        const json = row.get(name) ?? 'null';
        return el('div', {},
            el('dt', {}, visible(name), el('small', {}, type), copyButton('Copy', json[0] === '"' ? JSON.parse(json) : json)),
            el('dd', {}, valueOf(json, { isWhole: true })));
    });
    openDialog(`Row ${number}`, el('dl', { class: 'record', tabindex: -1, autofocus: true }, ...cells));
}

/** @param {GridColumn[]} columns @param {Row} row @param {number} index */
function gridRow(columns, row, index) {
    const open = () => inspect(columns, row, index + 1);
    const element = el('tr', { tabindex: index ? -1 : 0 }, el('th', { scope: 'row' }, String(index + 1)),
        ...columns.map(({ name, isNumeric }) => {
            const json = row.get(name);
            return el('td', { class: isNumeric && 'numeric' }, json && valueOf(json));
        }));
    element.onclick = () => getSelection()?.isCollapsed && open();
    element.onkeydown = (event) => {
        if (event.key !== 'Enter') return;
        event.preventDefault();
        open();
    };
    return element;
}

/** @param {Result} result @param {Row[]} rows */
function grid(result, rows) {
    const columns = columnsOf(result, rows);
    const headings = columns.map(({ name, type, isNumeric }) => el('th', { scope: 'col', class: isNumeric && 'numeric' },
        el('span', {}, visible(name)), el('small', {}, visible(type))));
    return columns.length > 0 && el('div', { class: 'card grid' },
        el('table', {}, el('thead', {}, el('tr', {}, el('td'), ...headings)),
            arrowKeys(el('tbody', {}, ...rows.map((row, index) => gridRow(columns, row, index))))),
        rows.length === 0 && el('p', { class: 'aside' }, 'No rows.'));
}

/** @param {Result} result */
function cutNotice({ limitReason, rowCount = 0 }) {
    /** @type {Record<string, string>} */
    const causes = {
        maxRows: `Only the first ${counted(rowCount, 'row')} came. There are more.`,
        maxBytes: `Only ${counted(rowCount, 'row')} fit in the limit on size. There are more.`,
        maxCellChars: 'Some cells were too long, and end by saying that they were cut.',
    };
    return notice('warning', causes[limitReason ?? ''] ?? `The result was cut (${limitReason}).`);
}

/**
 * `action` goes beside the copy buttons. `limit` is one that the statement itself has, so that the server saw no cut.
 * @param {Result} result @param {{ action?: Child, limit?: number }} [options]
 */
export function resultPanel(result, { action, limit } = {}) {
    const { rowsText, affectedRows, elapsedMs = 0, notices = [] } = result;
    if (result.error) return el('div', { class: 'result' }, failureNotice(result));
    const rows = members(rowsText ?? '[]').map(([, row]) => new Map(members(row)));
    const amount = affectedRows !== undefined ? `${counted(affectedRows, 'row')} affected`
        : `${rows.length === limit ? 'First ' : ''}${counted(rows.length, 'row')}`;
    return el('div', { class: 'result' },
        el('div', { class: 'toolbar' },
            el('p', { class: 'summary', role: 'status' }, el('strong', {}, amount), ` in ${duration(elapsedMs)}`),
            el('div', { class: 'actions' }, action,
                rows.length > 0 && copyButton('Copy CSV', result.csv ?? ''),
                rows.length > 0 && copyButton('Copy JSON', rowsText ?? ''))),
        result.truncated ? cutNotice(result) : result.hint && notice('warning', result.hint),
        ...notices.map((text) => notice('warning', text)),
        result.driver === 'redis' && result.nextCursor && notice('warning', `The scan goes on at cursor ${result.nextCursor}.`),
        grid(result, rows));
}
