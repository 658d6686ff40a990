// Making elements. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** Replaces an element's children, leaving out the absent ones. @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
    parent.replaceChildren(...children.filter((child) => typeof child === 'string' || child instanceof Node));
}

/** @param {Element} element @param {Attributes} attributes @param {Child[]} children */
function furnish(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function') element.addEventListener(name.replace(/^on/, ''), value);
        else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : `${value}`);
    }
    fill(element, ...children);
}

/**
 * An attribute whose value is a function, such as `onclick`, becomes a listener.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    furnish(element, attributes, children);
    return element;
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
    const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
    furnish(element, attributes, children);
    return element;
}

/** One of the elements of index.html. @param {string} id */
export function part(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

const ICONS = {
    check: 'M3 8.5l3.5 3.5L13 4.5',
    cross: 'M4 4l8 8M12 4l-8 8',
    warning: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1',
    info: 'M8 2a6 6 0 100 12A6 6 0 008 2zM8 7.5V11M8 5.2v.1',
    clock: 'M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3l2 1.5',
    table: 'M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13',
    view: 'M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3z',
    theme: 'M8 2a6 6 0 100 12A6 6 0 008 2zM8 2v12M8 5h5M8 8h6M8 11h5',
    keys: 'M1.5 4h13v8h-13zM4.5 7h.1M8 7h.1M11.5 7h.1M5.5 9.5h5',
    refresh: 'M13 8a5 5 0 11-1.7-3.75M12 1.5v3.25H8.75',
    back: 'M10 3L5 8l5 5',
    follow: 'M8 4a4 4 0 100 8 4 4 0 000-8zM8 1.5V4M8 12v2.5M1.5 8H4M12 8h2.5M8 8v.1',
    inbox: 'M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14',
    plug: 'M6 2v3M10 2v3M4 5h8v3a4 4 0 01-8 0zM8 12v2.5',
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
    return svg('svg', { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' }, svg('path', { d: ICONS[name] }));
}
