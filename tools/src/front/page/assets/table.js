// One table: its rows, its structure or its relations.
import { answerOf, latestOnly, query } from './api.js';
import { diagramPanel } from './diagram.js';
import { el, fill } from './dom.js';
import { resultPanel } from './result.js';
import { state } from './store.js';
import { structurePanel } from './structure.js';
import { visible } from './text.js';
import { button, failureNotice, iconButton, loading, segmented } from './widgets.js';

/** @import { Draft } from './editor.js' */
/** @import { Failure, Table } from './types.js' */

/** @typedef {{ project: string, arguments: { profile?: string, table: string } }} Subject */

const PREVIEW_ROWS = 200;

/** @param {{ openTable: (label: string) => void, openQuery: (draft: Draft) => void, close: () => void }} actions */
export function tablePane({ openTable, openQuery, close }) {
    const next = latestOnly();
    let label = '', aspect = 'Rows';

    /** @param {Subject} subject @param {AbortSignal} signal */
    async function rows(subject, signal) {
        /** @type {{ arguments: Draft } & Failure} */
        const preview = await answerOf('preview', subject, signal);
        if (preview.error) return failureNotice(preview);
        const { project, arguments: { profile } } = subject;
        const result = await query({ project, arguments: { ...preview.arguments, profile } }, signal);
        const action = button('Open as query', () => openQuery(preview.arguments), { class: 'quiet' });
        return resultPanel(result, { action, limit: PREVIEW_ROWS });
    }

    /** @param {Subject} subject @param {AbortSignal} signal */
    async function description(subject, signal) {
        /** @type {Table & Failure} */
        const table = await answerOf('table', subject, signal);
        return failureNotice(table) ?? (aspect === 'Structure' ? structurePanel : diagramPanel)(table, openTable);
    }

    async function load() {
        const signal = next(), subject = { project: state.project, arguments: { profile: state.connection?.id, table: label } };
        if (body.contains(document.activeElement)) title.focus();
        fill(title, visible(label));
        fill(body, loading());
        const panel = label && await (aspect === 'Rows' ? rows : description)(subject, signal);
        if (!signal.aborted) fill(body, panel);
    }

    const title = el('h2', { tabindex: -1 }), body = el('div', { class: 'output' });
    const aspects = segmented('Show', ['Rows', 'Structure', 'Relations'], aspect, (choice) => {
        aspects.press(aspect = choice);
        load();
    });
    return {
        element: el('div', { class: 'sheet table' },
            el('div', { class: 'toolbar' }, iconButton('back', 'All tables', close), title, aspects), body),
        focus: () => title.focus(),
        /** An empty label shows none. @param {string} newLabel */
        open(newLabel) {
            label = newLabel;
            load();
        },
    };
}
