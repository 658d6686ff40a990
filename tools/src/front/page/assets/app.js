// The frame: views and the way between them, the keyboard, and the colours.
import { connectionsView } from './connections.js';
import { openDialog } from './dialog.js';
import { el, fill, part } from './dom.js';
import { healthView } from './health.js';
import { historyView } from './history.js';
import { watch } from './live.js';
import { projectSwitcher } from './projects.js';
import { queryView } from './query.js';
import { requestsView } from './requests.js';
import { showStatus } from './status.js';
import { tablesView } from './tables.js';
import { iconButton } from './widgets.js';

const KEYS = [
    ['1 to 6', 'Go to a view'],
    ['/', 'Go to the filter or the query box'],
    ['Esc', 'Leave a field, or close a dialog'],
    ['Ctrl Enter', 'Run the statement'],
    ['↑ ↓ Enter', 'Move through tables or rows, and open one'],
    ['Tab', 'Reach Execute and Decline, which have no key of their own'],
];

const query = queryView((key) => {
    location.hash = tables.name;
    tables.open(key);
});
const tables = tablesView((draft) => {
    location.hash = query.name;
    query.open(draft);
});
const views = [requestsView(), tables, query, connectionsView(), historyView(), healthView()];
const links = views.map(({ name, title }) => el('a', { href: `#${name}` }, title));

function currentView() {
    return views.find(({ name }) => location.hash === `#${name}`) ?? views[0];
}

function showView() {
    const view = currentView();
    links.forEach((link, index) => { link.ariaCurrent = views[index] === view ? 'page' : null; });
    view.element.ariaLabel = view.title;
    fill(part('main'), view.element);
    part('main').scrollTop = 0;
    view.show?.();
}

function showKeys() {
    openDialog('Keyboard', el('dl', { class: 'facts keys' }, ...KEYS.map(([keys, meaning]) =>
        el('div', {}, el('dt', {}, el('kbd', {}, keys)), el('dd', {}, meaning)))));
}

/** The page has the system's colours until this is asked for. */
function flipTheme() {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = localStorage.theme = isDark ? 'light' : 'dark';
}

/** @param {KeyboardEvent} event */
function onKey(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return;
    if (target.matches('input:not([type=checkbox]), textarea, select')) {
        if (event.key === 'Escape') target.blur();
        return;
    }
    const view = views[Number(event.key) - 1];
    if (view) location.hash = view.name;
    else if (event.key === '?') showKeys();
    else if (event.key === '/') /** @type {HTMLElement | null} */ (document.querySelector('main :is([type=search], textarea)'))?.focus();
    else return;
    event.preventDefault();
}

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
fill(part('views'), ...links);
fill(part('projects'), ...projectSwitcher(() => !currentView().follows || query.isRunning()));
fill(part('tools'), iconButton('keys', 'Keyboard', showKeys), iconButton('theme', 'Light or dark', flipTheme));
showStatus(links[0].appendChild(el('span', { class: 'count' })));
addEventListener('hashchange', showView);
addEventListener('keydown', onKey);
showView();
watch();
