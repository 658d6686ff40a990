// The project switcher, which follows agentdb from project to project until one is chosen.
import { el, fill } from './dom.js';
import { enterProject, on, state } from './store.js';
import { iconButton } from './widgets.js';

const RETRY_MS = 1000;

/** The last part of its path, or the whole where another project has the same. @param {string} root @param {string[]} all */
function shortName(root, all) {
    const last = (/** @type {string} */ path) => path.slice(path.lastIndexOf('/') + 1);
    return all.some((other) => other !== root && last(other) === last(root)) ? root : last(root) || root;
}

/** The ground must not shift under a statement or a form that is being filled in or run. */
function isPersonAtWork() {
    const isTyping = document.hasFocus() && document.activeElement?.closest('.query-box')?.querySelector('textarea')?.value;
    return Boolean(isTyping || document.querySelector('dialog[open]') || state.isQuerying);
}

export function projectSwitcher() {
    let follows = true, retry = 0;
    const select = el('select', { 'aria-label': 'Project' });
    const toggle = iconButton('follow', 'Follow the project in which agentdb was last used', () => {
        follows = !follows;
        follow();
    });

    function render() {
        const roots = [...new Set([...state.projects, state.project])].filter(Boolean);
        fill(select, ...roots.map((root) => el('option', { value: root, title: root }, shortName(root, roots))));
        select.value = select.title = state.project;
        toggle.ariaPressed = String(follows);
    }

    function follow() {
        clearTimeout(retry);
        const [latest] = state.projects;
        if (follows && latest !== state.project) {
            if (isPersonAtWork()) retry = setTimeout(follow, RETRY_MS);
            else enterProject(latest);
        }
        render();
    }

    select.onchange = () => {
        follows = false;
        enterProject(select.value);
        render();
    };
    on('projects', follow);
    return [select, toggle];
}
