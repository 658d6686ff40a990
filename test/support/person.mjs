// A person at the page: in a narrow or a wide window, with a mouse or with the keyboard alone.
import assert from 'node:assert/strict';
import { after, before, describe } from 'node:test';
import { NEEDS_BROWSER, openTab, servePage, untilAlive, untilTaken } from './page.mjs';

const WINDOWS = { narrow: { width: 380, height: 700 }, wide: { width: 1400, height: 860 } };
const MOST_LOOKS = 40;

/** Two cover each width and each device; `make page-in-full` names all four. */
const MANNERS = (process.env.PAGE_MANNERS ?? 'narrow-keyboard wide-mouse').split(' ').map((manner) => manner.split('-'));

/** The key that leads to an element, and about how often it is needed. Within a list that is one stop for Tab, the arrows do. */
function wayTo(target) {
    const document = target.ownerDocument, active = document.activeElement;
    if (active === target || !target.isConnected) return [];
    const precedes = (a, b) => Boolean(a.compareDocumentPosition(b) & a.DOCUMENT_POSITION_FOLLOWING), isBehind = precedes(target, active);
    if (target.tabIndex < 0 && active.parentElement === target.parentElement) return [isBehind ? 'ArrowUp' : 'ArrowDown', 1];
    const [from, to] = isBehind ? [target, active] : [active, target];
    const between = [...(document.querySelector('dialog[open]:last-of-type') ?? document).querySelectorAll('a, button, input, select, textarea')]
        .filter((stop) => stop.tabIndex >= 0 && !stop.disabled && stop.offsetWidth && precedes(from, stop) && precedes(stop, to));
    return [isBehind ? 'Shift+Tab' : 'Tab', active === document.body ? 1 : Math.max(1, between.length)];
}

/** `target` is a locator, or the handle of an element. */
async function reach(tab, target) {
    for (let looks = 0; looks < MOST_LOOKS; looks++) {
        const [key, times] = await target.evaluate(wayTo);
        if (!key) return;
        for (let pressed = 0; pressed < times; pressed++) await tab.keyboard.press(key);
    }
    assert.fail(`the keyboard cannot reach ${target}`);
}

const DEVICES = {
    mouse: (tab) => ({
        async use(element) {
            if (await element.textContent() === 'Execute') await element.hover({ force: true });
            await untilAlive(element, async () =>
                tab.mouse.wheel(0, await element.evaluate((button) => button.closest('.request').querySelector('.subject').getBoundingClientRect().top - 200)));
            await element.click();
        },
        type: (locator, text) => locator.fill(text),
        choose: (locator, label) => locator.selectOption({ label }),
    }),
    keyboard: (tab) => ({
        async use(element) {
            await element.waitForElementState('visible');
            await reach(tab, element);
            await untilAlive(element, () => tab.keyboard.press('Shift+Tab').then(() => tab.keyboard.press('Tab')));
            if (await element.evaluate((each) => each === each.ownerDocument.activeElement)) await tab.keyboard.press('Enter');
        },
        async type(locator, text) {
            await locator.waitFor();
            await reach(tab, locator);
            await tab.keyboard.press('Control+A');
            await (text ? tab.keyboard.insertText(text) : tab.keyboard.press('Delete'));
        },
        async choose(locator, label) {
            await locator.getByRole('option', { name: label, exact: true }).waitFor({ state: 'attached' });
            await locator.waitFor();
            await reach(tab, locator);
            const stepsLeft = () => locator.evaluate((select, wanted) => [...select.options].findIndex(({ text }) => text === wanted) - select.selectedIndex, label);
            for (let steps; (steps = await stepsLeft());) await tab.keyboard.press(steps > 0 ? 'ArrowDown' : 'ArrowUp');
        },
    }),
};

async function sitDown(t, url, viewport, device) {
    const tab = await openTab(t, url, { viewport, permissions: ['clipboard-read', 'clipboard-write'] });
    const { type, choose, ...hand } = DEVICES[device](tab), use = (locator) => untilTaken(locator, hand.use);
    const labelled = (label) => tab.getByLabel(label, { exact: true }).and(tab.locator('input, select, textarea'));
    return Object.assign(tab, {
        device, use,
        press: (name, scope = tab) => use(scope.getByRole('button', { name, exact: true })),
        go: (name) => use(tab.locator('#views').getByRole('link', { name })),
        enter: (label, text) => type(typeof label === 'string' ? labelled(label) : label, text),
        choose: (label, option) => choose(labelled(label), option),
        chosen: (label) => labelled(label).locator('option:checked').textContent(),
        async fitsItsWindow() {
            assert.equal(await tab.locator('#main').evaluate((main) => main.scrollWidth - main.clientWidth), 0);
        },
    });
}

/**
 * Declares a suite for each manner. They share one `agentdb ui`, in the sandbox that `makeBox` gives, and so run one at a time.
 * `declare` gets { open(t, view), box, ui }, of which the last two are there once the tests run.
 */
export function eachManner(title, { skip }, makeBox, declare) {
    describe(title, { skip: NEEDS_BROWSER.skip || skip }, () => {
        const shared = {}, endings = [];
        before(async () => {
            shared.box = await makeBox();
            shared.ui = await servePage({ after: (ending) => endings.push(ending) }, shared.box);
        });
        after(() => Promise.all(endings.map((ending) => ending())));
        for (const [size, device] of MANNERS) {
            const viewport = WINDOWS[size];
            const open = (t, view = 'requests', url = shared.ui.url) => sitDown(t, `${url}#${view}`, viewport, device);
            describe(`at ${viewport.width} pixels, by ${device}`, () => declare(Object.assign(Object.create(shared), { open })));
        }
    });
}
