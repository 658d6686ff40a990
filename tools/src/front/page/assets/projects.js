// The project switcher, which follows agentdb from project to project until one is chosen.
import { el, fill } from './dom.js';
import { recall, remember } from './memory.js';
import { enterProject, on, state } from './store.js';
import { iconButton } from './widgets.js';

const RETRY_MS = 1000;

/** Its folder's name and, where another project has the same, the nearest folder above that differs. @param {string} root */
export function projectName(root) {
    const [name, ...above] = root.split('/').reverse();
    const known = [...state.projects, ...[...state.requests.values()].map(({ project }) => project ?? '')];
    const namesakes = known.filter((other) => other !== root && other.endsWith(`/${name}`)).map((other) => other.split('/').reverse().slice(1));
    const telling = above.filter((folder, depth) =>
        namesakes.some((other) => other[depth] !== folder && above.slice(0, depth).every((same, at) => other[at] === same)));
    return telling.length ? `${name} (${telling.reverse().join('/') || '/'})` : name || root;
}

/** `isAtWork` tells whether the person is reading or writing something that is the project's own. @param {() => boolean} isAtWork */
export function projectSwitcher(isAtWork) {
    let follows = recall('follows', true), retry = 0;
    const select = el('select', { 'aria-label': 'Project' });
    const toggle = iconButton('follow', 'Follow the project in which agentdb was last used', () => {
        remember('follows', follows = !follows);
        if (follows) enterProject(state.projects[0]);
        render();
    });

    function render() {
        const roots = [...new Set([...state.projects, state.project])].filter(Boolean);
        fill(select, ...roots.map((root) => el('option', { value: root, title: root }, projectName(root))));
        select.value = select.title = state.project;
        toggle.ariaPressed = String(follows);
    }

    function follow() {
        clearTimeout(retry);
        const [latest] = state.projects, last = recall('project', '');
        if (!state.project) enterProject(state.projects.includes(last) ? last : latest);
        if (!follows || latest === state.project) return;
        if (isAtWork() || document.querySelector('dialog[open]')) retry = setTimeout(follow, RETRY_MS);
        else enterProject(latest);
    }

    select.onchange = () => {
        remember('follows', follows = false);
        enterProject(select.value);
    };
    on('projects', follow);
    on('projects', render);
    on('project', render);
    return [select, toggle];
}
