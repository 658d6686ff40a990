// What a write will do: a sentence, then some rows before and after, then the figures. A file has those for each statement.
import { el } from './dom.js';
import { member, members } from './exact.js';
import { counted, visible } from './text.js';
import { rowOf, valueOf } from './value.js';
import { classBadge, notice } from './widgets.js';

/** @import { Change, Impact, Row, StatementImpact } from './types.js' */

/** @typedef {{ table: string, key: Row, before?: Row, after?: Row }} Sample */

const BY_DANGER = ['destructive', 'write', 'unproven', 'read'];
const STATEMENTS_AT_FIRST = 8;

/** @param {string} impactText @returns {Sample[]} */
function samplesOf(impactText) {
    return members(member(impactText, 'sample') ?? '').map(([, text]) => {
        const sample = rowOf(text);
        const [before, after] = ['before', 'after'].map((side) => sample.get(side)?.[0] === '{' ? rowOf(sample.get(side)) : undefined);
        return { table: JSON.parse(sample.get('table') ?? '""'), key: rowOf(sample.get('key')), before, after };
    });
}

/** @param {Sample} sample @param {string} column */
function sampleCell({ key, before, after }, column) {
    const was = before?.get(column), will = after?.get(column);
    if (!before || !after || was === will) {
        const json = was ?? will ?? key.get(column);
        return el('td', { title: json }, json && valueOf(json));
    }
    const shown = (/** @type {string | undefined} */ json) => json ? valueOf(json) : el('span', { class: 'absent' }, 'absent');
    return el('td', { class: 'changed' }, el('del', {}, shown(was)), el('span', { class: 'arrow' }, '→'), el('ins', {}, shown(will)));
}

/** @param {Sample[]} samples of one table @param {Change[]} changes */
function sampleTable(samples, changes) {
    const [{ table }] = samples, sides = samples.flatMap(({ key, before, after }) => [key, before, after]);
    const columns = [...new Set(sides.flatMap((side) => [...side?.keys() ?? []]))];
    const all = changes.filter((change) => change.table === table);
    const total = all.every(({ basis }) => basis === 'counted') ? all.reduce((sum, { rows }) => sum + (rows ?? 0), 0) : 0;
    const rows = samples.map((sample) => {
        const [action, sign] = !sample.before ? ['insert', '+'] : !sample.after ? ['delete', '−'] : ['update', '~'];
        return el('tr', { 'data-action': action }, el('th', { scope: 'row', title: action, 'aria-label': action }, sign),
            ...columns.map((column) => sampleCell(sample, column)));
    });
    const extent = total > samples.length ? `${samples.length} of ${total.toLocaleString('en')}` : total ? '' : 'a sample';
    return el('figure', { class: 'sample' },
        el('figcaption', {}, el('code', {}, visible(table)), extent && ` · ${extent}`,
            samples.some(({ before, after }) => before && after) && ' · before → after'),
        el('div', {}, el('table', {},
            el('thead', {}, el('tr', {}, el('td'), ...columns.map((column) => el('th', { scope: 'col' }, visible(column))))),
            el('tbody', {}, ...rows))));
}

/** @param {Change} change */
function changeLine({ table, action, rows, basis, via, kind, note, atMost }) {
    const figure = rows === null ? '' : `${atMost ? 'at most ' : basis === 'estimated' ? 'about ' : ''}${rows.toLocaleString('en')}`;
    return el('li', {},
        el('span', {}, `${action} `, kind && `${kind} `, el('code', {}, visible(table)),
            ' ', via && el('small', {}, 'via ', visible(via)), ' ', note && el('small', {}, visible(note))),
        el('strong', {}, figure), el('span', { class: 'tag', 'data-basis': basis }, basis));
}

/** All but the sentence. One counted change says no more than the sentence does. @param {Impact} impact @param {string} text */
function particulars({ changes = [], triggers = [] }, text) {
    const samples = samplesOf(text), tables = [...new Set(samples.map(({ table }) => table))];
    return [
        ...tables.map((name) => sampleTable(samples.filter(({ table }) => table === name), changes)),
        (changes.length > 1 || changes.some(({ basis }) => basis !== 'counted')) && el('ul', { class: 'changes' }, ...changes.map(changeLine)),
        triggers.length > 0 && el('p', { class: 'triggers' }, `Fires ${counted(triggers.length, 'trigger')}, whose effects are not counted: `,
            el('code', {}, visible(triggers.join(', ')))),
    ];
}

/** @param {StatementImpact} statement @param {string} text */
function statementItem(statement, text) {
    const { number, line, start = '', summary, warnings = [] } = statement;
    return el('li', { 'data-class': statement.class },
        el('p', { class: 'meta' }, classBadge(statement.class), line ? `line ${line}` : `statement ${number}`),
        el('code', {}, visible(start)),
        statement.class !== 'read' && el('p', {}, visible(summary ?? '')),
        ...particulars(statement, text), ...warnings.map((warning) => notice('warning', warning)));
}

/** The dangerous ones first. @param {Impact} impact @param {string} text */
function statementList({ statements = [], statementCount = 0 }, text) {
    const texts = members(member(text, 'statements') ?? ''), rank = (/** @type {string} */ name) => BY_DANGER.indexOf(name);
    const items = statements.map((statement, index) => ({ statement, text: texts[index][1] }))
        .sort((a, b) => rank(a.statement.class) - rank(b.statement.class)).map((each) => statementItem(each.statement, each.text));
    const later = items.splice(STATEMENTS_AT_FIRST), unlisted = statementCount - statements.length;
    return el('div', { class: 'file' }, el('ul', {}, ...items),
        later.length > 0 && el('details', {}, el('summary', {}, `${counted(later.length, 'more statement')}, none of a stricter class`), el('ul', {}, ...later)),
        unlisted > 0 && el('p', { class: 'aside' }, `Not listed: ${counted(unlisted, 'statement')}, none of a stricter class.`));
}

/** Its warnings are left to the caller, who has others to put them with. @param {string} text the impact's JSON */
export function impactPanel(text) {
    /** @type {Impact} */
    const impact = JSON.parse(text), { summary = '' } = impact;
    const at = summary.search(/(Can|Cannot) be undone/), [what, undoing] = at < 0 ? [summary, ''] : [summary.slice(0, at), summary.slice(at)];
    return el('section', { class: 'impact', 'aria-label': 'Impact' },
        el('p', { class: 'headline' }, visible(what), el('span', { class: impact.undoable ? 'good' : 'bad' }, visible(undoing))),
        ...impact.statements ? [statementList(impact, text)] : particulars(impact, text));
}

/** With its warnings, as a dry run gives it. @param {string} answerText */
export function dryRunPanel(answerText) {
    const text = member(answerText, 'impact') ?? '{}';
    /** @type {Impact} */
    const { warnings = [] } = JSON.parse(text);
    return el('div', { class: 'dry-run' }, impactPanel(text), ...warnings.map((warning) => notice('warning', warning)));
}
