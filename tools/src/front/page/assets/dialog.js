// Modal dialogs. Each leaves the document when it closes, and takes what was typed into it along.
import { el } from './dom.js';
import { visible } from './text.js';
import { button, iconButton } from './widgets.js';

/** @import { Child } from './dom.js' */

/** @param {string} title @param {Child[]} content */
export function openDialog(title, ...content) {
    const dialog = el('dialog', { 'aria-label': title });
    dialog.onclose = () => dialog.remove();
    dialog.append(el('div', { class: 'dialog' }, el('h2', {}, visible(title)), ...content,
        iconButton('cross', 'Close', () => dialog.close())));
    document.body.append(dialog);
    dialog.showModal();
    return dialog;
}

/**
 * Resolves to whether the person pressed `action`. Cancel has the focus, so a stray Enter agrees to nothing.
 * @param {string} title @param {string} action @param {Child[]} content @returns {Promise<boolean>}
 */
export function confirmed(title, action, ...content) {
    const dialog = openDialog(title, ...content, el('div', { class: 'actions' },
        button('Cancel', () => dialog.close(), { autofocus: true }),
        button(action, ({ detail: clicks }) => clicks < 2 && dialog.close('yes'), { class: 'danger' })));
    return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes')));
}
