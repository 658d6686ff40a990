// A table's columns, keys, indexes and constraints.
import { el } from './dom.js';
import { counted, visible } from './text.js';

/** @import { Child } from './dom.js' */
/** @import { Column, Table } from './types.js' */

/** @param {Table} table @param {Column} column @param {(label: string) => void} openTable */
function columnRow({ primaryKey, references }, column, openTable) {
    const links = references.filter(({ columns }) => columns.includes(column.name)).map(({ table }) =>
        el('button', { type: 'button', class: 'link', onclick: () => openTable(table) }, '→ ', visible(table)));
    const remarks = [
        column.default !== undefined && `default ${column.default}`,
        column.generated,
        column.values.length > 0 && `one of ${column.values.map((value) => JSON.stringify(value)).join(', ')}`,
    ];
    return el('li', {},
        el('code', { class: 'name' }, visible(column.name)),
        el('code', { class: 'type' }, visible(column.type ?? '')),
        el('span', { class: 'remarks' },
            primaryKey.includes(column.name) ? el('span', { class: 'tag key' }, 'primary key')
                : !column.isNullable && el('span', { class: 'tag' }, 'not null'),
            ...links, ...remarks.map((text) => text && el('code', {}, visible(text))),
            column.comment && el('span', {}, visible(column.comment))));
}

/** @param {string} title @param {Child[]} rows */
function group(title, rows) {
    return rows.length > 0 && el('section', {}, el('h3', {}, title), el('ul', { class: 'card rows members' }, ...rows));
}

/** @param {Table} table @param {(label: string) => void} openTable */
export function structurePanel(table, openTable) {
    const indexes = table.indexes.map(({ name = '', parts, role, detail }) => el('li', {},
        el('code', { class: 'name' }, visible(name)), el('code', { class: 'type' }, visible(parts.join(', '))),
        el('span', { class: 'remarks' }, role && el('span', { class: 'tag' }, role), detail && el('code', {}, visible(detail)))));
    const constraints = table.constraints.map(({ name = '', definition = '' }) => el('li', {},
        name && el('code', { class: 'name' }, visible(name)), el('code', { class: 'whole' }, visible(definition))));
    return el('div', { class: 'stack' },
        table.comment && el('p', {}, visible(table.comment, { keepsLines: true })),
        group(table.sampled ? `Fields, from a sample of ${counted(table.sampled, 'document')}` : 'Columns',
            table.columns.map((column) => columnRow(table, column, openTable))),
        group('Indexes', indexes),
        group('Constraints', constraints),
        table.definition && el('section', {}, el('h3', {}, table.isView ? 'Definition' : 'Details'),
            el('pre', { class: 'statement' }, visible(table.definition, { keepsLines: true }))));
}
