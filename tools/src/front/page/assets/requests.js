// The Requests view: what waits, oldest first, then what was answered and what else is going on.
import { el, fill } from './dom.js';
import { recentActivity } from './history.js';
import { outcomeLine, requestCard } from './request_card.js';
import { on, state } from './store.js';
import { visible } from './text.js';
import { emptyState } from './widgets.js';

/** @import { Entry, View } from './types.js' */

const OUTCOME_STAYS_MS = 3000;

/** @returns {View} */
export function requestsView() {
    /** @type {Map<Entry, HTMLElement>} */
    const cards = new Map();
    /** @type {WeakSet<Entry>} */
    const leaving = new WeakSet();
    const list = el('div', { class: 'stack' }), answered = el('section', { class: 'answered' });
    const calm = emptyState('inbox', 'Nothing is waiting',
        'When an agent wants to change data, its request appears here and waits for you.');
    const activity = recentActivity();
    const element = el('section', { class: 'column', tabindex: -1 }, calm, list, answered, activity.element);

    /** @param {Entry} entry */
    function putAway(entry) {
        const card = cards.get(entry);
        if (card?.contains(document.activeElement)) element.focus({ preventScroll: true });
        card?.remove();
        cards.delete(entry);
    }

    function renderRest() {
        const entries = [...state.requests.values()].filter((entry) => !cards.has(entry)).reverse();
        calm.hidden = cards.size > 0;
        answered.hidden = entries.length === 0;
        fill(answered, el('h3', {}, 'Answered'), el('ul', { class: 'card rows' }, ...entries.map((entry) =>
            el('li', {}, el('code', {}, visible(entry.request.summary)), outcomeLine(entry)))));
    }

    // Cards are only ever appended, and an answered one keeps its place for a while, so that little moves.
    on('requests', () => {
        for (const entry of state.requests.values()) {
            if (entry.stage === 'waiting' && !cards.has(entry)) cards.set(entry, list.appendChild(requestCard(entry)));
        }
        for (const entry of cards.keys()) {
            if (state.requests.get(entry.request.id) !== entry) putAway(entry);
            if (entry.stage === 'waiting' || entry.stage === 'running' || leaving.has(entry)) continue;
            leaving.add(entry);
            setTimeout(() => {
                putAway(entry);
                renderRest();
            }, OUTCOME_STAYS_MS);
        }
        renderRest();
    });
    renderRest();
    return { name: 'requests', title: 'Requests', element, show: activity.load };
}
