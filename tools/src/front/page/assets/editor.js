// The query box's fields, and what they amount to as db_query's arguments.
import { el } from './dom.js';
import { Verbatim, members } from './exact.js';
import { field, textInput } from './widgets.js';

/** @typedef {{ query: string, extra?: string, collection?: string, action?: string }} Draft */

const ACTIONS = ['find', 'count', 'distinct', 'aggregate', 'explain', 'listCollections',
    'insert', 'update', 'updateOne', 'replace', 'delete', 'deleteOne'];

/** @type {Record<string, string>} */
const EXAMPLES = { mongodb: '{ "state": "open" }', redis: 'SCAN 0 MATCH session:*' };

/** @param {string} driver @param {Draft} draft @returns {Record<string, unknown>} */
function argumentsFrom(driver, { query, extra = '', collection, action }) {
    const given = extra.trim() && driver !== 'redis' ? new Verbatim(extra.trim()) : undefined;
    if (driver !== 'mongodb') return { query, params: given };
    if (given && given.text[0] !== '{') throw new SyntaxError('it must be an object');
    const options = Object.fromEntries(members(given?.text ?? '{}').map(([key, json]) => [key, new Verbatim(json)]));
    return { ...options, query: query.trim() ? query : '{}', action, collection: collection || undefined };
}

/** @param {() => void} onChange */
export function queryEditor(onChange) {
    let driver = '';
    const text = el('textarea', { 'aria-label': 'Statement', rows: 4, spellcheck: 'false', autocapitalize: 'off' });
    const extra = textInput({}), collection = textInput({});
    const action = el('select', {}, ...ACTIONS.map((name) => el('option', {}, name)));
    const target = el('div', { class: 'fields' }, field('Collection', collection), field('Action', action));
    const extraName = el('span'), extraField = el('label', { class: 'extra' }, extraName, extra);

    /** @returns {Draft} */
    const draft = () => ({ query: text.value, extra: extra.value, collection: collection.value, action: action.value });

    return {
        element: el('div', { class: 'editor', oninput: onChange }, target, text, extraField),
        draft,
        focus: () => text.focus(),
        isBlank: () => !text.value.trim() && !(driver === 'mongodb' && (collection.value || action.value === 'listCollections')),

        /** @param {string} newDriver @param {Draft} [newDraft] */
        load(newDriver, newDraft) {
            driver = newDriver;
            const isMongo = driver === 'mongodb';
            text.value = newDraft?.query ?? '';
            extra.value = newDraft?.extra ?? '';
            collection.value = newDraft?.collection ?? '';
            action.value = newDraft?.action ?? 'find';
            text.placeholder = EXAMPLES[driver] ?? 'SELECT …';
            target.hidden = !isMongo;
            extraField.hidden = driver === 'redis';
            extraName.textContent = isMongo ? 'Options' : 'Parameters';
            extra.placeholder = isMongo ? '{ "sort": { "_id": -1 } }' : '[42, "text"]';
            onChange();
        },

        /** The arguments, with every number as it was typed, or what is wrong with them. */
        read() {
            try {
                return { given: argumentsFrom(driver, draft()) };
            } catch (error) {
                return { problem: `${extraName.textContent} must be JSON: ${/** @type {Error} */ (error).message}` };
            }
        },
    };
}
