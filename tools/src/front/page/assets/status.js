// The count of waiting requests, wherever it shows: the tab's title and icon, the badge, and the line at the bottom.
import { el, fill, part } from './dom.js';
import { on, state, waitingRequests } from './store.js';
import { counted, visible } from './text.js';

export const LINK_WORDS = {
    silent: { title: 'Not answering', advice: 'Is "agentdb ui" suspended?' },
    stopped: { title: 'Stopped', advice: 'Run "agentdb ui" and open its new address.' },
};

/** @param {HTMLElement} badge */
export function showStatus(badge) {
    const bar = part('status');
    let shown = '';

    function render() {
        const lost = state.link === 'live' ? undefined : LINK_WORDS[state.link];
        const waiting = lost ? [] : waitingRequests(), grants = lost ? 0 : state.grants.length;
        const tone = lost ? 'bad' : waiting.length ? 'warning' : 'good';
        const summary = waiting[0]?.summary ?? '';
        if (shown === (shown = `${state.link} ${waiting.length} ${grants} ${summary}`)) return; // a screen reader would repeat it
        document.title = lost ? `${lost.title} · agentdb` : waiting.length ? `(${waiting.length}) agentdb` : 'agentdb';
        part('favicon').setAttribute('href', waiting.length ? 'waiting.svg' : 'icon.svg');
        badge.textContent = String(waiting.length || '');
        bar.dataset.tone = tone;
        const words = lost ? `${lost.title}. ${lost.advice}`
            : waiting.length ? `${counted(waiting.length, 'request')} waiting` : 'Watching for requests';
        const lamp = el('span', { class: `lamp ${tone}` }, words);
        fill(bar, waiting.length ? el('a', { href: '#requests' }, lamp, el('code', {}, visible(summary))) : lamp,
            grants > 0 && el('a', { href: '#requests', class: 'granted' }, `${counted(grants, 'live grant')}`));
    }

    on('requests', render);
    on('grants', render);
    on('link', render);
}
