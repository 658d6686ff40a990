// `agentdb ui` for tests: reached by HTTP, by bare sockets, or in Chromium.
import assert from 'node:assert/strict';
import net from 'node:net';
import { after } from 'node:test';
import { inspect, isDeepStrictEqual } from 'node:util';
import { needsRecentNode, waitUntil, which } from './system.mjs';

/** Without the windows around its pages, Chromium takes half the time. */
const BROWSER = which('chromium-headless-shell') ? 'chromium-headless-shell' : 'chromium';
export const NEEDS_BROWSER = needsRecentNode(BROWSER, 'script');

/** Taken for markup, it would show less than itself and leave an element behind. */
export const MARKUP = '</pre><img src=x onerror=alert(1)><b>&amp;';
export const TRACES_OF_MARKUP = 'img[src=x], b';

const PATIENCE_MS = Number(process.env.PAGE_PATIENCE_MS ?? 60_000);
const MOST_PRESSES = 5;

function parseResponse(text) {
    const end = text.indexOf('\r\n\r\n');
    const [statusLine, ...lines] = text.slice(0, end).split('\r\n');
    const headers = Object.fromEntries(lines.map((line) => /^(.*?): (.*)$/.exec(line)).map(([, name, value]) => [name.toLowerCase(), value]));
    return { status: Number(statusLine.split(' ')[1]), headers, body: text.slice(end + 4) };
}

/** Starts the page on a terminal, for the length of a test. stop() presses Ctrl-C and checks that it said no more. */
export async function servePage(t, box, flags = [], options = {}) {
    const screen = box.terminal(['ui', ...flags], options);
    const [url, host, port, secret] = await screen.waitFor(/http:\/\/(127\.0\.0\.1:(\d+))\/(\w+)\//);

    /** A connection that has been sent `bytes`. `response()` reads until the server is done with it. */
    function connect(bytes = '') {
        const socket = net.connect(Number(port), '127.0.0.1').on('error', () => {});
        socket.write(bytes);
        t.after(() => socket.destroy());
        socket.response = async () => parseResponse(Buffer.concat(await socket.toArray()).toString());
        return socket;
    }

    /** A request as the page's own script would send it. A header that is undefined is left out. */
    function format(name, { body, headers, prefix = `/${secret}/` } = {}) {
        const posted = body !== undefined && { Origin: `http://${host}`, 'Content-Length': Buffer.byteLength(body) };
        const lines = Object.entries({ Host: host, ...posted, ...headers }).filter(([, value]) => value !== undefined);
        return `${posted ? 'POST' : 'GET'} ${prefix}${name} HTTP/1.1\r\n${lines.map((line) => `${line.join(': ')}\r\n`).join('')}\r\n${body ?? ''}`;
    }

    const send = (name, request) => connect(format(name, request)).response();

    async function api(route, body = {}) {
        const response = await send(`api/${route}`, { body: JSON.stringify({ project: box.cwd, ...body }) });
        assert.equal(response.status, 200, response.body);
        return JSON.parse(response.body);
    }

    /** Follows the long poll until `check` gives something truthy. */
    async function watch(check) {
        for (let version; ;) {
            const watched = await api('watch', { version });
            const found = check(watched);
            if (found) return found;
            ({ version } = watched);
        }
    }

    async function stop() {
        screen.write('\x03');
        const { status, stdout } = await screen.done;
        assert.deepEqual([status, stdout.split('stops the page.')[1].trim()], [130, '^C']);
    }

    t.after(stop);
    return { url, host, port, secret, screen, connect, format, send, api, watch, stop };
}

/** `expected` is the text of each match, or a pattern for all of them, a line each. */
async function untilItReads(locator, expected) {
    let texts;
    await waitUntil(async () => {
        texts = await locator.allTextContents();
        return expected instanceof RegExp ? expected.test(texts.join('\n')) : isDeepStrictEqual(texts, expected);
    }, () => `${locator} to read ${inspect(expected)}, not ${inspect(texts)}`, PATIENCE_MS);
}

/** Runs in the page. Of a card's buttons, a press that is taken makes the footer inert at once. */
function notePresses(element) {
    const decides = element.matches('.request footer [aria-disabled]');
    element.wasTaken = false;
    element.addEventListener('click', () => { element.wasTaken = !decides || Boolean(element.closest('[inert]')); });
    if (element.matches('tr')) element.addEventListener('keydown', ({ key }) => { element.wasTaken ||= key === 'Enter'; });
}

/**
 * The page lives on between a look and a press: an answer arrives, and an element moves, is replaced or loses the focus.
 * The press then misses, or is rightly refused, and a person presses again. `press` is given the element's handle.
 */
export async function untilTaken(locator, press) {
    for (let presses = 0; presses < MOST_PRESSES; presses++) {
        const element = await locator.elementHandle();
        await element.evaluate(notePresses);
        try {
            await press(element);
        } catch (error) {
            if (await element.evaluate(({ isConnected }) => isConnected)) throw error;
        }
        if (await element.evaluate(({ wasTaken }) => wasTaken)) return;
    }
    assert.fail(`${locator} takes no press`);
}

/** Until a button takes presses, or is gone. `reveal` is called whenever it says that its statement is out of view. */
export function untilAlive(element, reveal) {
    return waitUntil(async () => {
        const { isDead, isOutOfView } = await element.evaluate((button) => ({
            isDead: button.isConnected && button.ariaDisabled === 'true',
            isOutOfView: button.textContent === 'Execute' && button.parentElement?.textContent.includes('out of view'),
        }));
        if (isDead && isOutOfView) await reveal();
        return !isDead;
    }, 'a button to come alive', PATIENCE_MS);
}

let launching;
after(async () => (await launching)?.close());

/**
 * A tab of the test file's one Chromium. The test fails if its script throws, is blocked, opens an alert, or asks for
 * anything outside `url`. press() clicks a button, and shows() waits until what a selector finds reads as expected.
 */
export async function openTab(t, url, options = {}) {
    launching ??= import('playwright-core').then(({ chromium }) => chromium.launch({ executablePath: which(BROWSER) }));
    const context = await (await launching).newContext({ viewport: { width: 1100, height: 800 }, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const tab = await context.newPage();
    tab.problems = [];
    tab.on('pageerror', (error) => tab.problems.push(error.stack));
    tab.on('dialog', (dialog) => tab.problems.push(`a dialog: ${dialog.message()}`));
    tab.on('console', (message) => /Content Security Policy|Trusted/.test(message.text()) && tab.problems.push(message.text()));
    tab.on('request', (request) => request.url().startsWith(url.split('#')[0]) || tab.problems.push(`asked for ${request.url()}`));
    tab.press = (name, scope = tab) => untilTaken(scope.getByRole('button', { name, exact: true }), async (element) => {
        await untilAlive(element, () => element.evaluate((button) => button.closest('.request').querySelector('.subject').scrollIntoView()));
        await element.click();
    });
    tab.shows = (selector, expected) => untilItReads(tab.locator(selector), expected);
    t.after(async () => {
        await context.close();
        assert.deepEqual(tab.problems, []);
    });
    await tab.goto(url);
    return tab;
}
