// The conditions on a table's rows: those in force, and a form for one more.
import { el } from './dom.js';
import { state } from './store.js';
import { visible } from './text.js';
import { textOf } from './value.js';
import { iconButton, textInput } from './widgets.js';

/** @import { GridColumn } from './grid.js' */
/** @import { Filter } from './types.js' */

const TESTS = ['is', 'is not', 'contains', 'is above', 'is below', 'is null', 'is not null'];
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** A server converts text to its column's type. A document's field has none, so there JSON is taken as typed. @param {string} text @param {GridColumn} column */
function jsonOf(text, { isNumeric }) {
    if (state.connection?.kind !== 'documents') return isNumeric && NUMBER.test(text) ? text : JSON.stringify(text);
    try {
        JSON.parse(text);
        return text;
    } catch {
        return JSON.stringify(text);
    }
}

/** @param {GridColumn[]} columns @param {(filter: Filter) => void} add */
function filterForm(columns, add) {
    const column = el('select', { 'aria-label': 'Column' }, ...columns.map(({ name }) => el('option', { value: name }, name)));
    const test = el('select', { 'aria-label': 'Test' }, ...TESTS.map((name) => el('option', {}, name)));
    const value = textInput({ type: 'search', 'aria-label': 'Value', placeholder: 'Value' });
    const form = el('form', {}, column, test, value, el('button', {}, 'Filter'));
    test.onchange = () => { value.disabled = test.value.endsWith('null'); };
    form.onsubmit = (event) => {
        event.preventDefault();
        const json = test.value === 'contains' ? JSON.stringify(value.value) : jsonOf(value.value, columns[column.selectedIndex]);
        add({ column: column.value, test: test.value, json: value.disabled ? undefined : json });
    };
    return form;
}

/** @param {GridColumn[]} columns @param {Filter[]} filters @param {(filters: Filter[]) => void} change */
export function filterBar(columns, filters, change) {
    const chips = filters.map((filter) => {
        const words = `${filter.column} ${filter.test} ${filter.json ? textOf(filter.json) : ''}`.trim();
        return el('span', { class: 'chip' }, el('code', {}, visible(words)),
            iconButton('cross', `Remove the filter ${words}`, () => change(filters.filter((each) => each !== filter))));
    });
    return el('div', { class: 'filter-bar' }, columns.length > 0 && filterForm(columns, (filter) => change([...filters, filter])), ...chips);
}
