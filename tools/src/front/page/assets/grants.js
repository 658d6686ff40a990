// Grants: a person's approval in advance, given beside Execute and ended in the list of those that are live.
import { post } from './api.js';
import { el, fill } from './dom.js';
import { projectName } from './projects.js';
import { on, state } from './store.js';
import { countdown, sentence, visible } from './text.js';
import { button, failureNotice } from './widgets.js';

/** @import { Grant } from './types.js' */

const DURATIONS = new Map([[15, '15 minutes'], [60, 'an hour'], [480, '8 hours']]);

/** @param {string} covered what such a grant would let through */
export function grantChoice(covered) {
    const meaning = el('small');
    const select = el('select', { 'aria-label': 'What to allow' }, el('option', { value: 0 }, 'Only this write'),
        ...[...DURATIONS].map(([minutes, words]) => el('option', { value: minutes }, `This and others for ${words}`)));
    const minutes = () => Number(select.value) || undefined;
    select.onchange = () => fill(meaning, minutes() ? visible(`Execute also allows ${covered}.`) : undefined);
    return { element: el('div', { class: 'grant-choice' }, select, meaning), minutes };
}

export function grantList() {
    let ticking = new AbortController();
    const list = el('ul', { class: 'card rows' }), problem = el('div');
    const element = el('section', { class: 'grants', hidden: true }, el('h3', {}, 'Runs without asking'), list, problem);

    /** @param {Grant} grant */
    function item({ id, covers, project, expiresAt }) {
        const end = async () => fill(problem, failureNotice(await post('revoke', { id })));
        return el('li', {},
            el('div', {}, el('p', {}, visible(`${sentence(covers)}.`)),
                el('p', { class: 'meta' }, project && el('span', { title: project }, visible(projectName(project))), countdown(expiresAt, ticking.signal))),
            button('End', end));
    }

    on('grants', () => {
        ticking.abort();
        ticking = new AbortController();
        element.hidden = state.grants.length === 0;
        fill(list, ...state.grants.map(item));
    });
    return element;
}
