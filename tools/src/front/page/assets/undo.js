// Taking a write back. That is a write too, so the person sees its impact first.
import { query, withArguments } from './api.js';
import { openDialog } from './dialog.js';
import { el, fill } from './dom.js';
import { dryRunPanel } from './impact.js';
import { awaitOwnRequest } from './request_card.js';
import { listConnections, state } from './store.js';
import { counted } from './text.js';
import { button, failureNotice, loading, notice } from './widgets.js';

/** @import { Call, LogRecord } from './types.js' */

/** The ids of the project's undo records that can still be used. @param {AbortSignal} signal @returns {Promise<Set<string>>} */
export async function usableUndoRecords(signal) {
    const { rows } = await query({ project: state.project, tool: 'db_undo', arguments: {} }, signal);
    return new Set(rows?.map(({ id }) => String(id)));
}

/** @param {LogRecord} record */
export async function undoDialog({ undo: id, connection }) {
    const closing = new AbortController(), { signal } = closing;
    /** @type {Call} */
    const call = { project: state.project, tool: 'db_undo', arguments: { id } };
    const body = el('div', { class: 'stack undo' }, loading());
    const dialog = openDialog('Undo this write', body);
    dialog.addEventListener('close', () => closing.abort());

    async function undo() {
        fill(body, loading());
        const result = await query({ ...withArguments(call, { readOnly: false }), tag: awaitOwnRequest(body, signal) }, signal);
        const extent = result.affectedRows === undefined ? '' : ` ${counted(result.affectedRows, 'row')} restored.`;
        const close = button('Done', () => dialog.close());
        fill(body, failureNotice(result) ?? notice('good', `Undone.${extent}`), el('div', { class: 'actions' }, close));
        close.focus();
    }

    // Where a request will follow, that shows the impact and is the one question. The setting may have changed elsewhere.
    await listConnections();
    if (state.listed?.profiles?.find(({ name }) => name === connection)?.writes === 'ask') return undo();
    const preview = await query(withArguments(call, { dryRun: true }), signal);
    fill(body, failureNotice(preview) ?? dryRunPanel(preview.text ?? ''), !preview.error && el('div', { class: 'actions' },
        button('Cancel', () => dialog.close()), button('Undo it', ({ detail: clicks }) => clicks < 2 && undo(), { class: 'danger' })));
}
