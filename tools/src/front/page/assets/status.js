// The count of waiting requests, wherever it shows: the tab's title and icon, the badge, and the line at the bottom.
import { el, fill, part } from './dom.js';
import { on, state, waitingRequests } from './store.js';
import { counted, visible } from './text.js';

/** @param {HTMLElement} badge */
export function showStatus(badge) {
    const bar = part('status');
    let shown = '';

    function render() {
        const waiting = state.isLinked ? waitingRequests() : [];
        const tone = !state.isLinked ? 'bad' : waiting.length ? 'warning' : 'good';
        const summary = waiting[0]?.request.summary ?? '';
        if (shown === (shown = `${tone} ${waiting.length} ${summary}`)) return; // a screen reader would repeat it
        document.title = !state.isLinked ? 'Stopped · agentdb' : waiting.length ? `(${waiting.length}) agentdb` : 'agentdb';
        part('favicon').setAttribute('href', waiting.length ? 'waiting.svg' : 'icon.svg');
        badge.textContent = String(waiting.length || '');
        bar.dataset.tone = tone;
        const words = {
            good: 'Watching for requests',
            warning: `${counted(waiting.length, 'request')} waiting`,
            bad: 'Stopped. Run "agentdb ui" and open its new address.',
        };
        const lamp = el('span', { class: `lamp ${tone}` }, words[tone]);
        fill(bar, waiting.length ? el('a', { href: '#requests' }, lamp, el('code', {}, visible(summary))) : lamp);
    }

    on('requests', render);
    on('link', render);
}
