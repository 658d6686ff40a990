// A page of a table's rows. The server writes the query for it, which then takes the path of any other.
import { answerOf, query } from './api.js';
import { el } from './dom.js';
import { draftFrom } from './editor.js';
import { verbatimMembers } from './exact.js';
import { columnsOf } from './grid.js';
import { resultPanel, rowsIn } from './result.js';
import { callHere } from './store.js';
import { filterBar } from './table_filter.js';
import { counted } from './text.js';
import { cutStart, textOf } from './value.js';
import { button, failureNotice, pager } from './widgets.js';

/** @import { Draft } from './editor.js' */
/** @import { Failure, Link, Result, Row, Spot } from './types.js' */

/** @typedef {{ argumentsText: string, paging: string, heedsColumns: boolean, listsKeys: boolean, references: Link[] } & Failure} Plan */
/** @typedef {{ change: (spot: Spot) => void, follow: (spot: Spot) => void, openQuery: (draft: Draft) => void }} RowActions */

const PAGE_ROWS = 200;
const BATCH_ROWS = 100_000; // a scan cannot go on from the middle of a batch, so a page has all of one
const MAX_EMPTY_BATCHES = 20;

/** @param {Spot} spot @param {object} range @param {AbortSignal} [signal] @returns {Promise<Plan>} */
function planFor({ label, order, descends, filters }, range, signal) {
    return answerOf('preview', { ...callHere({ table: label }), slice: { order, descends, filters, ...range } }, signal);
}

/** @param {Plan} plan */
function callFor({ argumentsText, paging }) {
    return callHere({ ...verbatimMembers(argumentsText), maxRows: paging === 'cursor' ? BATCH_ROWS : PAGE_ROWS });
}

/** Where the page after this one starts, if there is one. @param {Plan} plan @param {Result} result @param {Row[]} rows @param {number} offset */
function nextStart({ paging }, { nextCursor = '0', limitReason }, rows, offset) {
    const start = { offset: offset + rows.length };
    if (paging === 'cursor') return nextCursor === '0' ? undefined : { ...start, after: nextCursor };
    if (!rows.length || (limitReason !== 'maxRows' && limitReason !== 'maxBytes')) return undefined;
    return paging === 'offset' ? start : { ...start, after: textOf([...rows[rows.length - 1].values()][0]) };
}

/** A foreign key's value leads to its row, and a key to its value. @param {Plan} plan @param {RowActions['follow']} follow */
function linker({ listsKeys, references }, follow) {
    return (/** @type {Row} */ row, /** @type {string} */ column) => {
        if (listsKeys) return { title: 'Open its value', follow: () => follow({ label: textOf(row.get(column) ?? '') }) };
        const link = references.find(({ columns, otherColumns }) => columns.includes(column) && otherColumns.length === columns.length);
        const values = link?.columns.map((name) => row.get(name) ?? 'null') ?? [];
        if (!link || values.some((json) => json === 'null' || cutStart(json) !== undefined)) return undefined;
        const filters = link.otherColumns.map((name, index) => ({ column: name, test: 'is', json: values[index] }));
        return { title: `Open its row in ${link.table}`, follow: () => follow({ label: link.table, filters }) };
    };
}

/** A scan may pass many keys without finding one. @param {Spot} spot @param {AbortSignal} signal */
async function readPage(spot, signal) {
    for (let start = spot.starts?.at(-1), empty = 0; ; empty++) {
        const plan = await planFor(spot, { ...start, rows: PAGE_ROWS + 1 }, signal);
        /** @type {Result} */
        const result = plan.error ? plan : await query(callFor(plan), signal);
        const rows = rowsIn(result), next = result.error ? undefined : nextStart(plan, result, rows, start?.offset ?? 0);
        if (rows.length || !next || empty === MAX_EMPTY_BATCHES) return { plan, result, rows, next };
        start = next;
    }
}

/** @param {number} offset @param {number} count @param {boolean} hasMore */
function extent(offset, count, hasMore) {
    if (offset && count) return `Rows ${(offset + 1).toLocaleString('en')} to ${(offset + count).toLocaleString('en')}`;
    return `${hasMore && count ? 'First ' : ''}${counted(count, 'row')}`;
}

/** @param {Spot} spot @param {RowActions} actions @param {AbortSignal} signal */
export async function rowsPanel(spot, { change, follow, openQuery }, signal) {
    const { filters = [], starts = [] } = spot, offset = starts.at(-1)?.offset ?? 0;
    const { plan, result, rows, next } = await readPage(spot, signal);
    const bar = (plan.heedsColumns || filters.length > 0)
        && filterBar(columnsOf(result, rows), filters, (others) => change({ ...spot, filters: others, starts: [] }));
    if (result.error) {
        return [bar, el('div', { class: 'failure' }, failureNotice(result),
            spot.order && button('Stop sorting', () => change({ ...spot, order: undefined, starts: [] })))];
    }

    /** Up, then down, then not at all. @param {string} column */
    function sortBy(column) {
        const isSame = column === spot.order;
        change({ ...spot, order: isSame && spot.descends ? undefined : column, descends: isSame && !spot.descends, starts: [] });
    }

    return [bar, resultPanel(result, {
        read: callFor(plan),
        whole: async () => callFor(await planFor(spot, { rows: 0 })),
        name: spot.label,
        summary: extent(offset, rows.length, Boolean(next)),
        firstNumber: offset + 1,
        sort: plan.heedsColumns ? { column: spot.order, descends: spot.descends, by: sortBy } : undefined,
        linkOf: linker(plan, follow),
        actions: [button('Open as query', () => openQuery(draftFrom(plan.argumentsText)), { class: 'quiet' })],
        footer: pager(['Previous page', 'Next page'], starts.length > 0 && (() => change({ ...spot, starts: starts.slice(0, -1) })),
            next && (() => change({ ...spot, starts: [...starts, next] }))),
    })];
}
