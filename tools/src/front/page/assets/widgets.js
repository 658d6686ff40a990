// The small parts that several views are made of.
import { el, icon } from './dom.js';
import { hintForPage } from './hints.js';
import { sentence, visible } from './text.js';

/** @import { Attributes, Child, IconName } from './dom.js' */
/** @import { Failure } from './types.js' */

/** @param {string} label @param {(event: MouseEvent) => unknown} onclick @param {Attributes} [attributes] */
export function button(label, onclick, attributes = {}) {
    return el('button', { type: 'button', onclick, ...attributes }, label);
}

/** @param {IconName} name @param {string} label @param {(event: MouseEvent) => unknown} onclick */
export function iconButton(name, label, onclick) {
    return el('button', { type: 'button', class: 'quiet square', 'aria-label': label, title: label, onclick }, icon(name));
}

/** Whether the browser allowed it. @param {string} text */
export function toClipboard(text) {
    return navigator.clipboard.writeText(text).then(() => true, () => false);
}

/** @param {string} label @param {() => string} text */
export function copyButton(label, text) {
    const element = button(label, async () => {
        element.textContent = await toClipboard(text()) ? 'Copied' : 'Not allowed';
        setTimeout(() => { element.textContent = label; }, 1500);
    }, { class: 'quiet' });
    return element;
}

/** A statement's class. @param {string} name */
export function classBadge(name) {
    return el('span', { class: 'badge', 'data-class': name }, name);
}

/** @param {'warning' | 'bad' | 'good' | 'idle'} tone @param {string} message @param {string} [more] @param {Child} [action] */
export function notice(tone, message, more, action) {
    return el('div', { class: `notice ${tone}`, role: tone === 'bad' && 'alert' },
        icon(tone === 'good' ? 'check' : tone === 'idle' ? 'info' : 'warning'),
        el('div', {}, el('p', {}, visible(message, { keepsLines: true })),
            more && el('p', { class: 'more' }, visible(more, { keepsLines: true })), action));
}

/** @type {Record<string, string>} */
const REMAINS = { partial: 'Partly applied. ', unknown: 'Outcome unknown. ' };

/** @param {Failure} failure */
export function failureNotice({ error, hint }) {
    return error && notice('bad', `${REMAINS[error.outcome ?? ''] ?? ''}${sentence(error.message)}${error.code ? ` (${error.code})` : ''}`,
        [error.detail, hintForPage(hint)].filter(Boolean).join('\n'));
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

/**
 * The ways back and on, where there is either.
 * @param {[string, string]} labels @param {((() => unknown) | false | '' | undefined)[]} turns
 */
export function pager(labels, ...turns) {
    return turns.some(Boolean) && el('div', { class: 'actions pager' }, ...labels.map((label, index) =>
        button(label, turns[index] || (() => {}), { 'aria-disabled': String(!turns[index]) })));
}

/**
 * Replaces what a container holds. The focus goes to the control of the same name as the one that had it, or to `fallback`.
 * @param {HTMLElement} container @param {HTMLElement} fallback @param {() => void} replace
 */
export function keepingFocus(container, fallback, replace) {
    const nameOf = (/** @type {Element} */ control) => control.ariaLabel ?? control.textContent;
    const { activeElement } = document, name = activeElement && container.contains(activeElement) && nameOf(activeElement);
    replace();
    if (name === false || name === null) return;
    const controls = /** @type {HTMLElement[]} */ ([...container.querySelectorAll('button, input, select')]);
    (controls.find((control) => nameOf(control) === name) ?? fallback).focus();
}

/** Makes a list one stop for Tab, within which the arrows, Home and End move. @param {HTMLElement} list */
export function arrowKeys(list) {
    const items = () => /** @type {HTMLElement[]} */ ([...list.querySelectorAll(':scope > [tabindex]')]);
    list.addEventListener('focusin', ({ target }) => {
        for (const item of items()) item.tabIndex = item.contains(/** @type {Node} */ (target)) ? 0 : -1;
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
