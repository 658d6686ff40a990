// Rows on their way to a spreadsheet. The server writes the CSV, and keeps its text from being run as a formula.
import { el } from './dom.js';
import { counted } from './text.js';

const FIELD = /"[^"]*(?:""[^"]*)*"|[^,\n]+|,/g;
const GUARDED = /^"?'(\s*[=+\-@]|[\t\r])/;

/** What is pasted falls into columns only at tabs. @param {string} csv */
export function tabSeparated(csv) {
    return csv.replace(FIELD, (field) => field === ',' ? '\t' : field[0] !== '"' && field.includes('\t') ? `"${field}"` : field);
}

/** A sentence about the values that got a quote before them, or nothing. @param {string} csv */
export function guardedValues(csv) {
    let count = 0;
    for (const [field] of csv.matchAll(FIELD)) count += Number(GUARDED.test(field));
    return count ? `A ' stands before ${counted(count, 'value')} that a spreadsheet would run as a formula.` : '';
}

/** With a byte order mark, without which Excel misreads all but ASCII. @param {string} name @param {string} csv */
export function saveCsv(name, csv) {
    const href = URL.createObjectURL(new Blob(['\ufeff', csv], { type: 'text/csv' }));
    el('a', { href, download: `${name.replace(/[^\p{L}\p{N}._-]+/gu, '_')}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
