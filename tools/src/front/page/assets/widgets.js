// The small parts that several views are made of.
import { el, fill, icon } from './dom.js';
import { chooseConnection, on, state } from './store.js';
import { engineTitle, sentence, visible } from './text.js';

/** @import { Attributes, Child, IconName } from './dom.js' */
/** @import { Failure } from './types.js' */

/** @param {string} label @param {(event: MouseEvent) => unknown} onclick @param {Attributes} [attributes] */
export function button(label, onclick, attributes = {}) {
    return el('button', { type: 'button', onclick, ...attributes }, label);
}

/** @param {IconName} name @param {string} label @param {() => unknown} onclick */
export function iconButton(name, label, onclick) {
    return el('button', { type: 'button', class: 'quiet square', 'aria-label': label, title: label, onclick }, icon(name));
}

/** @param {string} label @param {string} text */
export function copyButton(label, text) {
    const element = button(label, async () => {
        element.textContent = await navigator.clipboard.writeText(text).then(() => 'Copied', () => 'Not allowed');
        setTimeout(() => { element.textContent = label; }, 1500);
    }, { class: 'quiet' });
    return element;
}

/** A statement's class. @param {string} name */
export function classBadge(name) {
    return el('span', { class: 'badge', 'data-class': name }, name);
}

/** @param {'warning' | 'bad' | 'good'} tone @param {string} message @param {string} [more] */
export function notice(tone, message, more) {
    return el('div', { class: `notice ${tone}`, role: tone === 'bad' && 'alert' },
        icon(tone === 'good' ? 'check' : 'warning'),
        el('div', {}, el('p', {}, visible(message, { keepsLines: true })),
            more && el('p', { class: 'more' }, visible(more, { keepsLines: true }))));
}

/** @param {Failure} failure */
export function failureNotice({ error, hint }) {
    return error && notice('bad', sentence(error.message) + (error.code ? ` (${error.code})` : ''), hint);
}

/** What stands in for content that there is none of. @param {IconName} name @param {string} title @param {Child[]} text */
export function emptyState(name, title, ...text) {
    return el('div', { class: 'empty' }, icon(name), el('h2', {}, title), el('p', {}, ...text));
}

export function loading() {
    return el('p', { class: 'loading' }, 'Loading…');
}

/** @param {string} label @param {HTMLElement} control @param {string} [help] */
export function field(label, control, help) {
    return el('label', { class: 'field' }, el('span', {}, label), control, help && el('small', {}, help));
}

/** @param {Attributes} attributes */
export function textInput(attributes) {
    return el('input', { type: 'text', autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...attributes });
}

/**
 * A row of buttons of which one is pressed.
 * @param {string} label @param {string[]} choices @param {string} current @param {(choice: string) => unknown} choose
 */
export function segmented(label, choices, current, choose) {
    const buttons = choices.map((choice) => button(choice, () => choose(choice)));
    /** @param {string} pressed */
    const press = (pressed) => buttons.forEach((each, i) => { each.ariaPressed = String(choices[i] === pressed); });
    press(current);
    return Object.assign(el('div', { class: 'segmented', role: 'group', 'aria-label': label }, ...buttons), { press });
}

export function connectionPicker() {
    const profiles = () => state.listed?.profiles ?? [];
    const select = el('select', { class: 'picker', 'aria-label': 'Connection' });
    select.onchange = () => chooseConnection(profiles().find(({ id }) => id === select.value));
    const render = () => {
        fill(select, !state.connection && el('option', { value: '' }, 'Choose a connection'),
            ...profiles().map(({ id, name, driver }) => el('option', { value: id }, `${name} · ${engineTitle(driver)}`)));
        select.value = state.connection?.id ?? '';
    };
    on('connections', render);
    on('connection', render);
    return select;
}

/** For a view that needs a connection and has none. */
export function noConnection() {
    if (!state.listed) return loading();
    return state.listed.profiles?.length
        ? emptyState('plug', 'Choose a connection', 'The page connects to another machine only when you say so.')
        : emptyState('plug', 'No connections', 'This project has none yet. ', el('a', { href: '#connections' }, 'Add one'), '.');
}

/** Makes a list one stop for Tab, within which the arrows, Home and End move. @param {HTMLElement} list */
export function arrowKeys(list) {
    const items = () => /** @type {HTMLElement[]} */ ([...list.querySelectorAll('[tabindex]')]);
    list.addEventListener('focusin', ({ target }) => {
        for (const item of items()) item.tabIndex = item === target ? 0 : -1;
    });
    list.addEventListener('keydown', (event) => {
        const all = items(), at = all.findIndex((item) => item === event.target);
        const next = all[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key] ?? -1];
        if (!next) return;
        event.preventDefault();
        next.focus();
    });
    return list;
}
