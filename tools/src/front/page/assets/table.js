// One table: its rows, its structure or its relations.
import { answerOf, latestOnly } from './api.js';
import { diagramPanel } from './diagram.js';
import { el, fill } from './dom.js';
import { recall, remember } from './memory.js';
import { callHere, placeKey } from './store.js';
import { structurePanel } from './structure.js';
import { rowsPanel } from './table_rows.js';
import { visible } from './text.js';
import { failureNotice, iconButton, keepingFocus, loading, segmented } from './widgets.js';

/** @import { Draft } from './editor.js' */
/** @import { Failure, Spot, Table } from './types.js' */

const MAX_TRAIL = 20;

/** `onOpen` is told the label of each table that opens, or nothing. @param {{ onOpen: (label: string) => void, openQuery: (draft: Draft) => void }} actions */
export function tablePane({ onOpen, openQuery }) {
    const next = latestOnly();
    /** The table that is open, last, and before it those whose links led there. @type {Spot[]} */
    let trail = [];
    let aspect = recall('aspect', 'Rows');

    /** @param {Spot} spot */
    const follow = (spot) => go([...trail.slice(-MAX_TRAIL), spot]);
    /** @param {Spot} spot */
    const change = (spot) => go([...trail.slice(0, -1), spot]);

    /** @param {Spot} spot @param {AbortSignal} signal */
    async function description({ label }, signal) {
        /** @type {Table & Failure} */
        const table = await answerOf('table', callHere({ table: label }), signal);
        return [failureNotice(table) ?? (aspect === 'Structure' ? structurePanel : diagramPanel)(table, (other) => follow({ label: other }))];
    }

    /** @param {Spot[]} newTrail */
    async function go(newTrail, { isNewLook = false } = {}) {
        const signal = next(), spot = newTrail.at(-1), staysOnTable = !isNewLook && spot?.label === trail.at(-1)?.label;
        remember(`trail ${placeKey()}`, trail = newTrail);
        if (!staysOnTable && body.contains(document.activeElement)) title.focus();
        element.classList.toggle('followed', trail.length > 1);
        fill(title, visible(spot?.label ?? ''));
        if (!staysOnTable) fill(body, loading());
        onOpen(spot?.label ?? '');
        if (!spot) return;
        body.ariaBusy = 'true';
        const panels = await (aspect === 'Rows' ? rowsPanel(spot, { change, follow, openQuery }, signal) : description(spot, signal));
        if (signal.aborted) return;
        body.ariaBusy = 'false';
        keepingFocus(body, title, () => fill(body, ...panels));
    }

    const title = el('h2', { tabindex: -1 }), body = el('div', { class: 'output' });
    const aspects = segmented('Show', ['Rows', 'Structure', 'Relations'], aspect, (choice) => {
        aspects.press(aspect = choice);
        remember('aspect', aspect);
        go(trail, { isNewLook: true });
    });
    const element = el('div', { class: 'sheet table' },
        el('div', { class: 'toolbar' }, iconButton('back', 'Back', () => go(trail.slice(0, -1))), title, aspects), body);
    return {
        element,
        focus: () => title.focus(),
        /** @param {string} label */
        open: (label) => go([{ label }], { isNewLook: true }),
        /** Opens what was last open in the chosen database, afresh. */
        restore: () => go(recall(`trail ${placeKey()}`, []), { isNewLook: true }),
        /** Shows none, and forgets nothing. */
        blank() {
            next();
            trail = [];
            onOpen('');
        },
    };
}
