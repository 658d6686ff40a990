// Masking the columns that look personal. Nothing is applied unasked, and no value is shown.
import { answerOf } from './api.js';
import { changeDialog, submit } from './connection_forms.js';
import { el, fill } from './dom.js';
import { state } from './store.js';
import { visible } from './text.js';
import { failureNotice, loading } from './widgets.js';

/** @import { Answer, Connection } from './types.js' */

/** @param {Connection} connection */
export function masksDialog({ id, name, settings }) {
    const list = el('div', {}, loading()), apply = Object.assign(submit('Mask these'), { hidden: true });
    const chosen = () => [...list.querySelectorAll('input')].filter((box) => box.checked).map((box) => box.value);

    async function suggest() {
        /** @type {Answer & { suggestions?: { rule: string, why: string }[] }} */
        const answer = await answerOf('suggest', { project: state.project, arguments: { profile: id } });
        const items = (answer.suggestions ?? []).map(({ rule, why }) => el('li', {}, el('label', { class: 'check' },
            el('input', { type: 'checkbox', checked: true, value: rule }), el('code', {}, visible(rule)), el('small', {}, visible(why)))));
        apply.hidden = items.length === 0;
        fill(list, failureNotice(answer) ?? (items.length ? el('ul', { class: 'card rows suggestions' }, ...items)
            : el('p', { class: 'aside' }, `Nothing${settings.mask ? ' else' : ''} looks personal, by its name or by a sample of its values.`)));
    }

    list.onchange = () => { apply.disabled = chosen().length === 0; };
    suggest();
    return changeDialog({
        title: `Masks on ${name}`,
        fields: [
            el('p', {}, 'Agents get pseudonyms in place of masked values, and can still count, group and join them. Settings has all the rules.'),
            settings.mask && el('p', {}, 'Masked now: ', el('code', {}, visible(settings.mask.replaceAll(',', ', ')))),
            list,
        ],
        buttons: [apply],
        change: () => ({ kind: 'set', name: id, settings: { 'mask+': chosen().join(',') } }),
    });
}
