// A value from the database, which is kept as the JSON text that the server wrote.
import { el } from './dom.js';
import { indented, members } from './exact.js';
import { visible } from './text.js';

/** @import { Row } from './types.js' */

const GLIMPSE_CHARS = 200;
const CUT_MARK = /…\[truncated(, \d+ more (chars|bytes))?\]$/;

/** @param {string | undefined} json an object, or null @returns {Row} */
export function rowOf(json) {
    return new Map(members(json ?? ''));
}

/** @param {string | undefined} json an array of objects, or null */
export function rowsOf(json) {
    return members(json ?? '').map(([, row]) => rowOf(row));
}

/** Text without its quotes, and anything else as it is. @param {string} json @returns {string} */
export function textOf(json) {
    return json[0] === '"' ? JSON.parse(json) : json;
}

/** What came of a value that ends by saying that it was cut; otherwise undefined. @param {string} json */
export function cutStart(json) {
    const text = json.endsWith(']"') ? textOf(json) : '', mark = CUT_MARK.exec(text.slice(-60));
    return mark ? text.slice(0, -mark[0].length) : undefined;
}

/** Styled so that no text can pass for NULL, for an empty string or for an escape. @param {string} json */
export function valueOf(json, { isWhole = false } = {}) {
    if (json === 'null') return el('span', { class: 'absent' }, 'NULL');
    if (json === '""') return el('span', { class: 'absent' }, 'empty');
    const isText = json[0] === '"';
    if (!isText && json[0] !== '{' && json[0] !== '[') return el('span', { class: 'scalar' }, json);
    const whole = isText ? textOf(json) : isWhole ? indented(json) : json;
    const shown = isWhole || whole.length <= GLIMPSE_CHARS ? whole : `${whole.slice(0, GLIMPSE_CHARS)}…`;
    return el('span', { class: isText ? 'text' : 'nested' }, visible(shown, { keepsLines: isWhole }));
}
