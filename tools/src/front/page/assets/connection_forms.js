// Changing saved connections: adding one, filling in what is missing, its settings and its password.
import { post } from './api.js';
import { confirmed, openDialog } from './dialog.js';
import { el, fill } from './dom.js';
import { listConnections, state } from './store.js';
import { visible } from './text.js';
import { button, failureNotice, field, textInput } from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { Connection, Failure } from './types.js' */

/** @typedef {{ report?: string, confirm?: string } & Failure} Changed with neither report nor error if called off */

/**
 * Makes a change, after asking about whatever it loosens, unless the person `isSure` already.
 * @param {object} change @returns {Promise<Changed>}
 */
export async function applyChange(change, { isSure = false } = {}) {
    const body = { project: state.project, ...change };
    /** @type {Changed} */
    let reply = await post('change', body);
    while (reply.confirm && (isSure || await confirmed('Are you sure?', 'Go ahead', el('p', {}, visible(`This ${reply.confirm}.`))))) {
        reply = await post('change', { ...body, confirmed: reply.confirm });
    }
    if (reply.report) await listConnections();
    return reply;
}

/**
 * A dialog that stays open until its change is made. `change` is told the value of the button that was pressed, and
 * may give nothing.
 * @param {{ title: string, fields: Child[], buttons: Child[], change: (pressed: string) => object | Promise<object | undefined> }} form
 * @returns {Promise<Changed>}
 */
export function changeDialog({ title, fields, buttons, change }) {
    /** @type {Changed} */
    let reply = {};
    const problem = el('div');
    const form = el('form', { class: 'stack' }, ...fields, problem,
        el('div', { class: 'actions' }, button('Cancel', () => dialog.close()), ...buttons));
    const dialog = openDialog(title, form);
    form.onsubmit = async (event) => {
        event.preventDefault();
        if (form.ariaBusy === 'true') return;
        form.ariaBusy = 'true';
        const wanted = await change(event.submitter?.getAttribute('value') ?? '');
        reply = wanted ? await applyChange(wanted) : {};
        form.ariaBusy = 'false';
        fill(problem, failureNotice(reply));
        if (reply.report) dialog.close();
    };
    return new Promise((resolve) => dialog.addEventListener('close', () => resolve(reply.report ? reply : {})));
}

/** @param {string} label */
export function submit(label) {
    return el('button', { class: 'primary' }, label);
}

export function addDialog() {
    const name = textInput({ required: true, placeholder: 'reports' });
    const uri = textInput({ required: true, placeholder: 'postgres://user@host/database' });
    const writes = el('select', {}, ...['ask', 'deny', 'allow'].map((choice) => el('option', {}, choice)));
    const isGlobal = el('input', { type: 'checkbox' });
    return changeDialog({
        title: 'Add a connection',
        fields: [
            field('Name', name),
            field('URI or SQLite file', uri, 'A password in it goes to the system\'s store, never into a file.'),
            field('Writes', writes),
            el('label', { class: 'check' }, isGlobal, 'For every project'),
        ],
        buttons: [submit('Add')],
        change: () => ({
            kind: 'add', name: name.value.trim(), uri: uri.value.trim(), global: isGlobal.checked,
            settings: writes.value === 'ask' ? {} : { writes: writes.value },
        }),
    });
}

/** @param {Connection} connection */
export function passwordDialog({ id, name }) {
    const password = textInput({ type: 'password', required: true });
    return changeDialog({
        title: `Password for ${name}`,
        fields: [field('Password', password, 'It goes to the system\'s store. No agent, file or log gets it.')],
        buttons: [submit('Save'), el('button', { value: 'noPassword', formnovalidate: true, class: 'apart' }, 'It has none')],
        async change(pressed) {
            if (!pressed) return { kind: 'password', name: id, password: password.value };
            const isSure = await confirmed(`Log in to ${name} without a password?`, 'Go ahead', el('p', {}, 'Any password that is stored for it is forgotten.'));
            return isSure ? { kind: pressed, name: id } : undefined;
        },
    });
}

/** @param {Connection} connection */
export function fillInDialog({ id, name, missing }) {
    const inputs = missing.filter((key) => key !== 'password').map((key) => textInput({ name: key, required: true }));
    return changeDialog({
        title: `Fill in ${name}`,
        fields: inputs.map((input) => field(input.name[0].toUpperCase() + input.name.slice(1), input)),
        buttons: [submit('Save')],
        change: () => ({
            kind: 'set', name: id, settings: Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()])),
        }),
    });
}

/** @param {Connection} connection @returns {Promise<Changed>} */
export async function removeDialog({ id, name }) {
    const isSure = await confirmed(`Remove ${name}?`, 'Remove',
        el('p', {}, 'Its settings, its masks and its stored password go with it. The database itself is not touched.'));
    return isSure ? applyChange({ kind: 'remove', name: id }, { isSure }) : {};
}

/** The server says what settings there are. @param {Connection} connection */
export function settingsDialog({ id, name, isFile, settings }) {
    const properties = (state.listed?.properties ?? []).filter((property) => property.name !== 'writes' && !(isFile && property.isForServers));
    const controls = properties.map(({ name: key, placeholder, isChoice }) => {
        const control = isChoice ? el('select', {}, el('option', { value: '' }, 'not set'), ...placeholder.split('|').map((word) => el('option', {}, word)))
            : textInput({ placeholder });
        return Object.assign(control, { name: key, value: settings[key] ?? '' });
    });
    const edited = () => controls.filter((control) => control.value.trim() !== (settings[control.name] ?? ''));
    return changeDialog({
        title: `Settings of ${name}`,
        fields: [el('div', { class: 'settings' }, ...properties.map((property, index) => field(property.name, controls[index], property.help)))],
        buttons: [submit('Save')],
        change: () => ({ kind: 'set', name: id, settings: Object.fromEntries(edited().map((control) => [control.name, control.value.trim()])) }),
    });
}
