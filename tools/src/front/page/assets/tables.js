// The Tables view: a connection's tables beside the one that is open, or in a narrow window one after the other.
import { answerOf, latestOnly } from './api.js';
import { el, fill, icon } from './dom.js';
import { noConnection, placePicker } from './pickers.js';
import { callHere, on, state } from './store.js';
import { tablePane } from './table.js';
import { visible } from './text.js';
import { arrowKeys, emptyState, failureNotice, iconButton, loading, textInput } from './widgets.js';

/** @import { Draft } from './editor.js' */
/** @import { Failure, TableHeading, View } from './types.js' */

const MAX_LISTED = 1000;
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });

/** @param {(draft: Draft) => void} openQuery @returns {View & { open: (label: string) => void }} */
export function tablesView(openQuery) {
    const next = latestOnly();
    /** @type {{ tables?: TableHeading[], caveat?: string } & Failure} */
    let catalog = {};
    let current = '', isStale = true;

    const pane = tablePane({ onOpen: markOpen, openQuery }), picker = placePicker();
    const search = textInput({ type: 'search', placeholder: 'Filter', 'aria-label': 'Filter the tables', oninput: renderList });
    const list = arrowKeys(el('div', { class: 'table-list', role: 'group', 'aria-label': 'Tables' }));
    const message = el('div', { class: 'message' });
    const sidebar = el('aside', {}, el('div', { class: 'toolbar' }, picker.element, iconButton('refresh', 'Refresh', () => load({ isRefresh: true }))), search, list);
    const element = el('section', { class: 'tables' }, sidebar, message, pane.element);

    /** @param {string} label */
    function markOpen(label) {
        const left = current;
        current = label;
        element.classList.toggle('open', label !== '');
        for (const item of list.querySelectorAll('button')) {
            item.ariaCurrent = String(item.value === label);
            if (!label && item.value === left) item.focus();
        }
        if (label && !left && !sidebar.offsetWidth) pane.focus();
    }

    /** @param {TableHeading} table @param {number} index */
    function listItem({ label, kind, isView, rowEstimate }, index) {
        const attributes = { type: 'button', value: label, title: kind, tabindex: index ? -1 : 0, 'aria-current': String(label === current) };
        return el('button', { ...attributes, onclick: () => pane.open(label) },
            icon(isView ? 'view' : 'table'), el('span', {}, visible(label)),
            rowEstimate !== undefined && el('small', { title: 'An estimate' }, `~${COMPACT.format(rowEstimate)}`));
    }

    function renderList() {
        const wanted = search.value.trim().toLowerCase(), { tables = [], caveat } = catalog;
        const matching = tables.filter(({ label }) => label.toLowerCase().includes(wanted));
        const remarks = [
            tables.length > 0 && !matching.length && 'Nothing listed matches. Enter looks for that very name.',
            matching.length > MAX_LISTED && `Filter to see the other ${matching.length - MAX_LISTED}.`,
            caveat,
        ];
        search.hidden = tables.length === 0;
        element.classList.toggle('listed', tables.length > 0);
        fill(list, ...matching.slice(0, MAX_LISTED).map(listItem), ...remarks.map((text) => text && el('p', { class: 'aside' }, text)));
    }

    async function load({ isRefresh = false } = {}) {
        const signal = next();
        isStale = !element.isConnected;
        fill(message, state.connection ? loading() : noConnection());
        if (isStale || !state.connection) return;
        /** @type {typeof catalog} */
        const answer = await answerOf('tables', callHere(), signal);
        if (signal.aborted) return;
        catalog = answer;
        isStale = Boolean(catalog.error);
        renderList();
        fill(message, failureNotice(catalog) ?? (catalog.tables?.length
            ? emptyState('table', 'Choose a table', 'See its rows, its structure and its relations.')
            : emptyState('table', 'No tables', 'This database is empty.')));
        if (catalog.error) pane.blank();
        else if (isRefresh || !current) pane.restore();
    }

    function show() {
        picker.show();
        if (isStale) load();
    }

    search.onkeydown = (event) => {
        if (event.key === 'Enter') pane.open(list.querySelector('button')?.value ?? search.value.trim());
        if (event.key === 'ArrowDown') list.querySelector('button')?.focus();
    };
    on('connection', () => {
        catalog = {};
        search.value = '';
        renderList();
        pane.blank();
        load();
    });
    on('connections', () => state.connection || load());
    renderList();
    return { name: 'tables', title: 'Tables', element, show, open: pane.open };
}
