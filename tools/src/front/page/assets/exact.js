// Taking valid JSON apart as text. JSON.parse would move keys that look like numbers, and respell 1.50 as 1.5.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]|[^\s"[\]{},:]+/g;

/**
 * The members of an object or the elements of an array, each as [key, text]. An element's key is empty.
 * @param {string} json @returns {[string, string][]}
 */
export function members(json) {
    /** @type {[string, string][]} */
    const found = [];
    let depth = 0, start = 0, key = '';
    for (const { 0: token, index } of json.matchAll(TOKEN)) {
        if (depth === 1 && ':,]}'.includes(token)) {
            const text = json.slice(start, index).trim();
            if (token === ':') key = JSON.parse(text);
            else if (text) found.push([key, text]);
            start = index + 1;
        }
        if (token === ']' || token === '}') depth--;
        else if ((token === '[' || token === '{') && depth++ === 0) start = index + 1;
    }
    return found;
}

/** @param {string} json @param {string} key */
export function member(json, key) {
    return new Map(members(json)).get(key);
}

/** The same tokens, a member to a line. @param {string} json */
export function indented(json) {
    let depth = 0, previous = '';
    const newLine = () => `\n${'  '.repeat(depth)}`;
    return Array.from(json.matchAll(TOKEN), ([token]) => {
        const hasOpened = previous === '[' || previous === '{', closes = token === ']' || token === '}';
        depth += Number(hasOpened) - Number(closes);
        const gap = hasOpened !== closes || previous === ',' ? newLine() : previous === ':' ? ' ' : '';
        previous = token;
        return gap + token;
    }).join('');
}

/** JSON text that stringify() writes as it is. */
export class Verbatim {
    /** Throws unless it is JSON. @param {string} text */
    constructor(text) {
        JSON.parse(text);
        this.text = text;
    }
}

/** An object's members, each as it is written. @param {string} json */
export function verbatimMembers(json) {
    return Object.fromEntries(members(json).map(([key, text]) => [key, new Verbatim(text)]));
}

/** JSON.stringify, for objects that may hold Verbatim members. @param {unknown} value @returns {string} */
export function stringify(value) {
    if (value instanceof Verbatim) return value.text;
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return JSON.stringify(value);
    const present = Object.entries(value).filter(([, each]) => each !== undefined);
    return `{${present.map(([key, each]) => `${JSON.stringify(key)}:${stringify(each)}`).join(',')}}`;
}
