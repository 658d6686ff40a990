// Rows as a grid, and one of them in full.
import { openDialog } from './dialog.js';
import { el, fill } from './dom.js';
import { visible } from './text.js';
import { cutStart, textOf, valueOf } from './value.js';
import { arrowKeys, copyButton, notice } from './widgets.js';

/** @import { Result, Row } from './types.js' */

/** @typedef {{ name: string, type: string, isNumeric: boolean }} GridColumn */

/**
 * `linkOf` gives where a cell leads, if anywhere. `wholeOf` gives a row whose cells were cut in full, or why it cannot.
 * @typedef {{ firstNumber?: number, sort?: { column?: string, descends?: boolean, by: (column: string) => void },
 *     linkOf?: (row: Row, column: string) => { title: string, follow: () => void } | undefined,
 *     wholeOf?: (row: Row) => Promise<Row | string> }} GridOptions
 */

const NUMERIC_TYPE = /^((tiny|small|medium|big)?int(eger|\d)?|numeric|decimal|number|float\d?|double|real)\b(?!.*\[)/i;

/** Documents need not have the same fields, so the columns are those of all the rows. @param {Result} result @param {Row[]} rows */
export function columnsOf(result, rows) {
    const types = new Map(result.columns?.map(({ name, type }) => [name, type ?? '']));
    const names = new Set(rows.length ? rows.flatMap((row) => [...row.keys()]) : types.keys());
    return [...names].map((name) => {
        const type = types.get(name) ?? '';
        const cells = rows.map((row) => row.get(name) ?? 'null').filter((json) => json !== 'null');
        const number = NUMERIC_TYPE.test(type) ? /^"?(-?\d[\d.e+-]*|NaN|-?Infinity)"?$/ : /^-?\d/;
        return { name, type, isNumeric: cells.length > 0 && cells.every((json) => number.test(json)) };
    });
}

/** @param {GridColumn[]} columns @param {Row} row @param {number} number @param {GridOptions} options */
async function inspect(columns, row, number, { linkOf, wholeOf }) {
    const list = el('dl', { class: 'record', tabindex: -1, autofocus: true }), said = el('div', { role: 'status' });
    const dialog = openDialog(`Row ${number}`, said, list);

    /** @param {Row} shown */
    const render = (shown) => fill(list, ...columns.filter(({ name }) => shown.has(name)).map(({ name, type }) => {
        const json = shown.get(name) ?? 'null', link = linkOf?.(shown, name);
        const follow = () => {
            dialog.close();
            link?.follow();
        };
        return el('div', {},
            el('dt', {}, visible(name), el('small', {}, type),
                link && el('button', { type: 'button', class: 'link', onclick: follow }, visible(link.title)),
                cutStart(json) === undefined && copyButton('Copy', () => textOf(json))),
            el('dd', {}, valueOf(json, { isWhole: true })));
    }));

    render(row);
    if (!wholeOf || ![...row.values()].some((json) => cutStart(json) !== undefined)) return;
    fill(said, el('p', { class: 'aside' }, 'Reading the rest of its long cells…'));
    const whole = await wholeOf(row);
    fill(said, typeof whole === 'string' && notice('warning', whole));
    if (typeof whole !== 'string') render(whole);
}

/** The keyboard reaches a cell's link by way of the row in full. @param {Row} row @param {GridColumn} column @param {GridOptions} options */
function gridCell(row, { name, isNumeric }, { linkOf }) {
    const json = row.get(name), link = json && linkOf?.(row, name), value = json && valueOf(json);
    const follow = (/** @type {MouseEvent} */ event) => {
        event.stopPropagation();
        if (link) link.follow();
    };
    return el('td', { class: isNumeric && 'numeric' },
        link ? el('button', { type: 'button', class: 'link', tabindex: -1, title: link.title, onclick: follow }, value) : value);
}

/** @param {GridColumn[]} columns @param {Row} row @param {number} index @param {GridOptions} options */
function gridRow(columns, row, index, options) {
    const number = (options.firstNumber ?? 1) + index, open = () => inspect(columns, row, number, options);
    const element = el('tr', { tabindex: index ? -1 : 0 }, el('th', { scope: 'row' }, String(number)),
        ...columns.map((column) => gridCell(row, column, options)));
    element.onclick = () => getSelection()?.isCollapsed && open();
    element.onkeydown = (event) => {
        if (event.key !== 'Enter' || event.target !== element) return;
        event.preventDefault();
        open();
    };
    return element;
}

/** @param {GridColumn} column @param {GridOptions} options */
function heading({ name, type, isNumeric }, { sort }) {
    const label = [el('span', {}, visible(name)), el('small', {}, visible(type))];
    const order = sort?.column === name && (sort.descends ? 'descending' : 'ascending');
    return el('th', { scope: 'col', class: isNumeric && 'numeric', 'aria-sort': order },
        ...sort ? [el('button', { type: 'button', 'aria-label': `Sort by ${name}`, onclick: () => sort.by(name) }, ...label)] : label);
}

/** @param {GridColumn[]} columns @param {Row[]} rows @param {GridOptions} [options] */
export function grid(columns, rows, options = {}) {
    return columns.length > 0 && el('div', { class: 'card grid' },
        el('table', {}, el('thead', {}, el('tr', {}, el('td'), ...columns.map((column) => heading(column, options)))),
            arrowKeys(el('tbody', {}, ...rows.map((row, index) => gridRow(columns, row, index, options))))),
        rows.length === 0 && el('p', { class: 'aside' }, 'No rows.'));
}
