// A table's columns, keys, indexes, constraints, triggers and policies.
import { el } from './dom.js';
import { counted, visible } from './text.js';
import { notice } from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { Column, Policy, Table, Trigger } from './types.js' */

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

/** @param {(string | false | undefined)[]} words */
function tags(...words) {
    return el('span', { class: 'remarks' }, ...words.map((word) => word && el('span', { class: 'tag' }, visible(word))));
}

/** @param {Trigger} trigger */
function triggerRow({ name, timing, events = [], rule, disabled, definition }) {
    return el('li', {}, el('code', { class: 'name' }, visible(name)), el('code', { class: 'type' }, `${timing ?? ''} ${events.join(', ')}`),
        tags(rule && 'rule', disabled && 'disabled'),
        definition && el('code', { class: 'below' }, visible(definition, { keepsLines: true })));
}

/** @param {Policy} policy */
function policyRow({ name, command, roles = [], restrictive, applies, using, check }) {
    return el('li', {}, el('code', { class: 'name' }, visible(name)), el('code', { class: 'type' }, visible(`${command} for ${roles.join(', ')}`)),
        tags(restrictive && 'restrictive', applies && 'applies to this role'),
        using && el('code', { class: 'below' }, visible(`USING ${using}`, { keepsLines: true })),
        check && el('code', { class: 'below' }, visible(`WITH CHECK ${check}`, { keepsLines: true })));
}

/** @type {Record<string, ['warning' | 'idle', string]>} */
const ROW_SECURITY = {
    filters: ['warning', 'Row-level security is on: this role sees only the rows that a policy lets through.'],
    bypassed: ['idle', 'Row-level security is on, but this role bypasses it.'],
    off: ['idle', 'Row-level security is off, so no policy is in force.'],
};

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
        table.rowSecurity && notice(...ROW_SECURITY[table.rowSecurity]),
        table.comment && el('p', {}, visible(table.comment, { keepsLines: true })),
        group(table.sampled ? `Fields, from a sample of ${counted(table.sampled, 'document')}` : 'Columns',
            table.columns.map((column) => columnRow(table, column, openTable))),
        group('Indexes', indexes),
        group('Constraints', constraints),
        group('Triggers', (table.triggers ?? []).map(triggerRow)),
        group('Policies', (table.policies ?? []).map(policyRow)),
        table.definition && el('section', {}, el('h3', {}, table.isView ? 'Definition' : 'Details'),
            el('pre', { class: 'statement' }, visible(table.definition, { keepsLines: true }))));
}
