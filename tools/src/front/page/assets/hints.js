// Hints are written for an agent or a command line. Here they speak of what the page has.

/** The first pattern that a sentence matches says what stands in its place. @type {[RegExp, string][]} */
const REWORDINGS = [
    [/agentdb password\b/, 'Enter its password under Connections.'],
    [/agentdb set\b/, 'Its address and settings are under Connections.'],
    [/agentdb add\b/, 'Add one under Connections.'],
    [/\braise timeout\b/, 'Narrow the statement, or choose a longer time limit under Query.'],
    [/\bdb_schema\b/, 'Tables lists what there is.'],
    [/\bdb_(query|list|explain|health|undo)\b|(^|\s)--[a-z]|\b(ask|tell) the user\b|^Do not retry/i, ''],
    [/\b(max(Rows|Bytes|CellChars)|nextCursor|readOnly|allow(Destructive|WriteStages)|dryRun|keepUndo|lockTimeout|script: ?true)\b/, ''],
];

/** @param {string | undefined} hint */
export function hintForPage(hint = '') {
    const sentences = hint.split(/(?<=[.?!]) +(?=[A-Z"-])/).map((text) => REWORDINGS.find(([pattern]) => pattern.test(text))?.[1] ?? text);
    return [...new Set(sentences)].filter(Boolean).join(' ');
}
