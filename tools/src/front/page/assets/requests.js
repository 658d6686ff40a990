// The Requests view: what waits, oldest first, then live grants, what was answered and what else is going on.
import { el, fill } from './dom.js';
import { grantList } from './grants.js';
import { recentActivity } from './history.js';
import { projectName } from './projects.js';
import { hasEnded, outcomeLine, requestCard } from './request_card.js';
import { on, state } from './store.js';
import { visible } from './text.js';
import { emptyState } from './widgets.js';

/** @import { Entry, View } from './types.js' */

const OUTCOME_STAYS_MS = 3000;
const MAX_ANSWERED = 20;

/** @param {Entry} entry */
function answeredItem(entry) {
    return el('li', {}, el('code', {}, visible(entry.summary ?? `request ${entry.id}`)),
        el('div', {}, outcomeLine(entry), entry.project && el('small', { title: entry.project }, visible(projectName(entry.project)))));
}

/** @returns {View} */
export function requestsView() {
    /** @type {Map<Entry, HTMLElement>} */
    const cards = new Map();
    const list = el('div', { class: 'stack' }), answered = el('section', { class: 'answered' });
    const calm = emptyState('inbox', 'Nothing is waiting',
        'When an agent wants to change data, its request appears here and waits for you.');
    const activity = recentActivity();
    const element = el('section', { class: 'column', tabindex: -1 }, calm, list, grantList(), answered, activity.element);
    let clearing = 0, answeredShown = '';

    function renderRest() {
        const all = [...state.requests.values()].filter((entry) => hasEnded(entry) && !cards.has(entry)).sort((a, b) => b.id.localeCompare(a.id));
        for (const { id } of all.splice(MAX_ANSWERED)) state.requests.delete(id);
        calm.hidden = cards.size > 0;
        answered.hidden = all.length === 0;
        if (answeredShown === (answeredShown = all.map(({ id, stage, outcome }) => id + stage + outcome).join())) return;
        fill(answered, el('h3', {}, 'Answered'), el('ul', { class: 'card rows' }, ...all.map(answeredItem)));
    }

    /** @param {Entry[]} entries */
    function putAway(entries) {
        for (const entry of entries) {
            if (cards.get(entry)?.contains(document.activeElement)) element.focus({ preventScroll: true });
            cards.get(entry)?.remove();
            cards.delete(entry);
        }
        renderRest();
    }

    function clear() {
        clearTimeout(clearing);
        clearing = 0;
        putAway([...cards.keys()].filter(hasEnded));
    }

    // Cards are only ever appended, and none leaves by itself while another waits: what is being decided never moves.
    on('requests', () => {
        const isDeciding = () => [...cards.keys()].some(({ stage }) => stage === 'waiting');
        const arrivals = [...state.requests.values()].filter((entry) => !hasEnded(entry) && !cards.has(entry));
        if (arrivals.length && !isDeciding()) clear();
        for (const entry of arrivals.sort((a, b) => a.id.localeCompare(b.id))) {
            if (entry.request) cards.set(entry, list.appendChild(requestCard(entry, entry.request, () => putAway([entry]))));
        }
        if (!isDeciding() && [...cards.keys()].some(hasEnded)) clearing ||= setTimeout(clear, OUTCOME_STAYS_MS);
        renderRest();
    });
    renderRest();

    function show() {
        clear();
        activity.load();
    }

    return { name: 'requests', title: 'Requests', element, show, follows: true };
}
