// Values as a person should read them.
import { el } from './dom.js';

const HIDDEN = String.raw`[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]`;
const RIGHT_TO_LEFT = String.raw`[\u05d0-\u05f4\u0620-\u06ff\u0710-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+`;
const NEEDS_CARE = new RegExp(`(${HIDDEN}|${RIGHT_TO_LEFT}(?: ${RIGHT_TO_LEFT})*)`, 'u');
const IS_HIDDEN = new RegExp(`^${HIDDEN}$`, 'u');
const ESCAPES = new Map([['\n', '\\n'], ['\r', '\\r'], ['\t', '\\t']]);

/** @param {string} character */
function escaped(character) {
    const digits = (character.codePointAt(0) ?? 0).toString(16).padStart(4, '0');
    return ESCAPES.get(character) ?? (digits.length > 4 ? `\\u{${digits}}` : `\\u${digits}`);
}

/**
 * Text in which nothing hides: invisible characters become marked escapes, and right-to-left words cannot reorder
 * their neighbours.
 * @param {string} text @param {{ keepsLines?: boolean }} [options]
 */
export function visible(text, { keepsLines = false } = {}) {
    const fragment = new DocumentFragment();
    text.split(NEEDS_CARE).forEach((piece, index) => {
        if (index % 2 === 0 || (keepsLines && '\n\t'.includes(piece))) fragment.append(piece);
        else fragment.append(IS_HIDDEN.test(piece) ? el('span', { class: 'escape' }, escaped(piece)) : el('bdi', {}, piece));
    });
    fragment.normalize();
    return fragment;
}

/** A text from the server's view of a request, where every other piece is an escape or a count. @param {string} text */
export function marked(text) {
    const fragment = new DocumentFragment();
    text.split('\x1f').forEach((piece, index) => {
        fragment.append(index % 2 ? el('span', { class: 'escape' }, piece) : visible(piece, { keepsLines: true }));
    });
    return fragment;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
    return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} ms */
export function duration(ms) {
    return ms < 1 ? '<1 ms' : ms < 1000 ? `${Math.round(ms)} ms` : ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

/** The time of day, with the date unless that is today. @param {string} iso */
export function moment(iso) {
    const date = new Date(iso);
    const isToday = date.toDateString() === new Date().toDateString();
    const day = isToday ? '' : `${date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })} `;
    return el('time', { datetime: iso, title: iso }, day + date.toLocaleTimeString(undefined, { hourCycle: 'h23' }));
}

/** An error's message, which starts in lower case, as a sentence. @param {string} message */
export function sentence(message) {
    return message.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));
}

/** The time that is left, which ticks until `signal` is aborted. It then keeps its room. @param {string} iso @param {AbortSignal} signal */
export function countdown(iso, signal) {
    const element = el('span', { class: 'countdown', title: 'Until it expires' });
    const tick = () => {
        const seconds = Math.max(0, Math.floor((Date.parse(iso) - Date.now()) / 1000)), minutes = Math.floor(seconds / 60);
        element.textContent = minutes < 60 ? `${minutes}:${String(seconds % 60).padStart(2, '0')} left` : `${Math.floor(minutes / 60)} h ${minutes % 60} min left`;
    };
    const timer = setInterval(tick, 1000);
    signal.addEventListener('abort', () => {
        clearInterval(timer);
        element.textContent = '';
    });
    tick();
    return element;
}
