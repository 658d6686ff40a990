// The query box's fields, and what they amount to as db_query's arguments.
import { el, fill } from './dom.js';
import { Verbatim, members, verbatimMembers } from './exact.js';
import { visible } from './text.js';
import { field, textInput } from './widgets.js';

/** @import { Kind } from './types.js' */

/** @typedef {{ query: string, extra?: string, collection?: string, action?: string }} Draft */

const EXCERPT_CHARS = 60;

/** @type {Record<Kind, { example: string, extra?: [string, string] }>} */
const KINDS = {
    sql: { example: 'SELECT …', extra: ['Parameters', '[42, "text"]'] },
    documents: { example: '{ "state": "open" }', extra: ['Options', '{ "sort": { "_id": -1 } }'] },
    keys: { example: 'SCAN 0 MATCH session:*' },
};

/** The shell's syntax names its own collection and action. @param {string} text */
function isShell(text) {
    return /^\s*(db|show|SHOW)\b/.test(text);
}

/** @param {Kind} kind @param {Draft} draft @returns {Record<string, unknown>} */
function argumentsFrom(kind, { query, extra = '', collection, action }) {
    const given = extra.trim() && KINDS[kind].extra ? new Verbatim(extra.trim()) : undefined;
    if (kind !== 'documents') return { query, params: given };
    if (given && given.text[0] !== '{') throw new SyntaxError('it must be an object');
    const target = isShell(query) ? {} : { action, collection: collection || undefined };
    return { ...verbatimMembers(given?.text ?? '{}'), query: query.trim() ? query : '{}', ...target };
}

/** The other way round. @param {string} argumentsText @returns {Draft} */
export function draftFrom(argumentsText) {
    const { query, collection } = JSON.parse(argumentsText);
    const others = members(argumentsText).filter(([key]) => !['query', 'collection', 'limit'].includes(key));
    const options = others.length ? `{${others.map(([key, json]) => `"${key}":${json}`).join(',')}}` : '';
    return { query, collection, extra: collection === undefined ? others[0]?.[1] : options };
}

/** @param {() => void} onChange */
export function queryEditor(onChange) {
    /** @type {Kind} */
    let kind = 'sql';
    const text = el('textarea', { 'aria-label': 'Statement', rows: 4, spellcheck: 'false', autocapitalize: 'off' });
    const extra = textInput({}), collection = textInput({}), action = el('select');
    const target = el('div', { class: 'fields' }, field('Collection', collection), field('Action', action));
    const extraName = el('span'), extraField = el('label', { class: 'extra' }, extraName, extra);

    /** @returns {Draft} */
    const draft = () => ({ query: text.value, extra: extra.value, collection: collection.value, action: action.value });

    return {
        element: el('div', { class: 'editor', oninput: onChange }, target, text, extraField),
        draft,
        focus: () => text.focus(),
        isBlank: () => !text.value.trim() && !(kind === 'documents' && (collection.value || action.value === 'listCollections')),

        /** @param {Kind} newKind @param {string[]} actions @param {Draft} [newDraft] */
        load(newKind, actions, newDraft) {
            const { example, extra: [name, hint] = ['', ''] } = KINDS[kind = newKind];
            fill(action, ...actions.map((each) => el('option', {}, each)));
            text.value = newDraft?.query ?? '';
            extra.value = newDraft?.extra ?? '';
            collection.value = newDraft?.collection ?? '';
            action.value = newDraft?.action || 'find';
            text.placeholder = example;
            target.hidden = kind !== 'documents';
            extraField.hidden = !name;
            extraName.textContent = name;
            extra.placeholder = hint;
        },

        /** The arguments, with every number as it was typed, or what is wrong with them. */
        read() {
            try {
                return { given: argumentsFrom(kind, draft()) };
            } catch (error) {
                return { problem: `${extraName.textContent} must be JSON: ${/** @type {Error} */ (error).message}` };
            }
        },

        /**
         * Selects the word at which an error is, if the box still has that statement, and gives its line with the word marked.
         * @param {string} statement @param {number} position of a character, from 1
         */
        point(statement, position) {
            const start = [...statement].slice(0, position - 1).join('').length;
            const [word] = /^[\p{L}\p{N}_$]+|^\S|^/u.exec(statement.slice(start)) ?? [''], end = start + word.length;
            const lines = statement.slice(0, start).split('\n'), before = lines.at(-1) ?? '', [after] = statement.slice(end).split('\n');
            if (text.value === statement) {
                text.focus();
                text.setSelectionRange(start, end);
            }
            return el('figure', { class: 'place' }, el('figcaption', {}, `Line ${lines.length}, column ${[...before].length + 1}`),
                el('pre', { class: 'statement' }, before.length > EXCERPT_CHARS && '…', visible(before.slice(-EXCERPT_CHARS), { keepsLines: true }),
                    el('mark', {}, visible(word || ' ')), visible(after.slice(0, EXCERPT_CHARS), { keepsLines: true }), after.length > EXCERPT_CHARS && '…'));
        },
    };
}
