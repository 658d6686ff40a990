// A table between those that refer to it and those that it refers to. CSS places the boxes; the arrows follow them.
import { el, fill, svg } from './dom.js';
import { visible } from './text.js';
import { emptyState } from './widgets.js';

/** @import { Link, Table } from './types.js' */

/** @typedef {{ from: Element, to: Element, isInferred: boolean, side: 1 | -1 }} Arrow */

const HEAD = 6;
const LANE = 6;
const LANES = 3;

/** @param {string} name @param {string} [remark] */
function boxRow(name, remark = '') {
    return el('li', {}, el('code', {}, visible(name)), el('small', {}, visible(remark)));
}

/** @param {Link} link */
function remarkOn({ isInferred, onDelete }) {
    return isInferred ? 'guessed' : onDelete && `on delete ${onDelete.toLowerCase()}`;
}

/** @param {Arrow} arrow @param {number} index @param {DOMRect} frame */
function arrowPath({ from, to, isInferred, side }, index, frame) {
    const [a, b] = [from, to].map((row) => {
        const { left, right, top, height } = row.getBoundingClientRect();
        return { left: left - frame.left, right: right - frame.left, y: top + height / 2 - frame.top };
    });
    /** @param {number} x @param {number} direction */
    const head = (x, direction) => `M${x - direction * HEAD} ${b.y - HEAD / 1.5}L${x} ${b.y}l${-direction * HEAD} ${HEAD / 1.5}`;
    let d;
    if (a.right < b.left) {
        const middle = (a.right + b.left) / 2;
        d = `M${a.right} ${a.y}C${middle} ${a.y} ${middle} ${b.y} ${b.left - HEAD} ${b.y}h${HEAD}${head(b.left, 1)}`;
    } else { // the boxes are stacked, so it runs down a margin
        const [start, end] = side > 0 ? [a.right, b.right] : [a.left, b.left];
        d = `M${start} ${a.y}h${side * LANE * (2 + index % LANES)}V${b.y}H${end}${head(end, -side)}`;
    }
    return svg('path', { d, class: isInferred && 'inferred' });
}

/** @param {Table} table @param {(label: string) => void} openTable */
export function diagramPanel(table, openTable) {
    const inward = table.referencedBy.filter((link) => link.table !== table.label); // its own are among the outward
    if (!inward.length && !table.references.length) {
        return emptyState('table', 'No relations', 'No foreign key leads to this table or from it.');
    }
    const rows = new Map(table.columns.map(({ name, type }) => [name, boxRow(name, type)]));
    const centre = el('div', { class: 'card box centre' }, el('h3', {}, visible(table.label)), el('ul', {}, ...rows.values()));
    /** @type {Arrow[]} */
    const arrows = [];

    /** @param {string} title @param {Link[]} links @param {boolean} isOutward */
    function neighbours(title, links, isOutward) {
        const order = [...rows.keys()];
        const inColumnOrder = [...links].sort((a, b) => order.indexOf(a.columns[0]) - order.indexOf(b.columns[0]));
        const boxes = [...new Set(inColumnOrder.map((link) => link.table))].map((label) => {
            const lines = inColumnOrder.filter((link) => link.table === label).map((link) => {
                const line = boxRow(link.otherColumns.join(', '), remarkOn(link));
                const own = link.columns.map((name) => rows.get(name) ?? centre);
                own.forEach((row) => row.classList.add('linked'));
                const [from, to] = isOutward ? [own[0], line] : [line, own[0]];
                arrows.push({ from, to, isInferred: link.isInferred, side: isOutward ? 1 : -1 });
                return line;
            });
            return el('div', { class: 'card box' },
                el('button', { type: 'button', onclick: () => openTable(label) }, visible(label)), el('ul', {}, ...lines));
        });
        return boxes.length > 0 && el('div', { class: 'neighbours', role: 'group', 'aria-label': title }, el('h3', {}, title), ...boxes);
    }

    const lines = svg('svg', { class: 'arrows', 'aria-hidden': 'true' });
    const element = el('div', { class: 'diagram' },
        neighbours('Referred to by', inward, false), centre, neighbours('Refers to', table.references, true), lines);
    new ResizeObserver(() => {
        const frame = element.getBoundingClientRect();
        fill(lines, ...arrows.map((arrow, index) => arrowPath(arrow, index, frame)));
    }).observe(element);
    return element;
}
