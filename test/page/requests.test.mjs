// In a real browser: a request runs when the person presses its own Execute, and in no other way.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { describe, test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { CLIENTS, connectFor } from '../support/mcp.mjs';
import { MARKUP, NEEDS_BROWSER, TRACES_OF_MARKUP, openTab, servePage } from '../support/page.mjs';
import { needsServer } from '../support/servers.mjs';
import { waitUntil } from '../support/system.mjs';

const SUITE = { ...NEEDS_BROWSER, concurrency: 3 };
const STEADY_MS = 1000; // enough for a button to come alive
const ABANDONED = 'Abandoned: its asker ended. Nothing ran.';

const insert = (n) => ({ query: `INSERT INTO t VALUES (${n})` });

async function setUp(t, engine = 'sqlite') {
    const db = await freshDatabase(engine);
    await db.exec('CREATE TABLE t (n bigint UNIQUE)');
    const box = askingSandbox(db), ui = await servePage(t, box), tab = await openTab(t, ui.url);
    await tab.shows('#status', ['Watching for requests']);
    return {
        db, box, ui, tab,
        values: async () => (await db.rows('SELECT n FROM t ORDER BY n')).flat(),
        cardOf: (n) => tab.locator('.request', { hasText: `VALUES (${n})` }),
    };
}

describe('answering on the page', SUITE, () => {
    test('a command-line write is shown in full, waits, and is executed', needsServer('postgres'), async (t) => {
        const { db, box, tab, values } = await setUp(t, 'postgres');
        await db.exec('INSERT INTO t VALUES (1), (2), (3); ANALYZE t');
        const query = 'UPDATE t\n  SET n = n + $1';
        const asker = box.start(['query', '--write', query, '--param', '9007199254740993'], { input: '' });
        await tab.shows('.request .statement', [query]);
        await tab.shows('.request dl > div', new RegExp([
            '^Parameter 1"?9007199254740993"?', 'Asked bynode.*', `Project${box.cwd}`, `Connection${db.name} \\(postgres, \\.env\\)`,
            `Targetdatabase "${db.name}" at ${db.host}:${db.port} as user "${db.user}"`, 'Classwrite: UPDATE .*', 'Counted3 rows in all$',
        ].join('\n')));
        await tab.shows('.request .notice', /no WHERE/);
        assert.deepEqual([await tab.title(), await values()], ['(1) agentdb', ['1', '2', '3']]);
        assert.ok(!(await tab.content()).includes(db.password));

        await tab.press('Execute');
        await tab.shows('.outcome', ['Done: 3 rows affected.']);
        assert.deepEqual([(await asker.done).status, await tab.title()], [0, 'agentdb']);
        assert.deepEqual(await values(), ['9007199254740994', '9007199254740995', '9007199254740996']);
    });

    test('an MCP write waits, is executed, and its repeat collects the outcome', async (t) => {
        const { box, tab, values } = await setUp(t);
        const agent = await connectFor(t, box, CLIENTS[0], { flags: ['--wait', '1'] });
        const call = () => agent.query({ ...insert(7), readOnly: false });
        assert.deepEqual([(await call()).error.kind, await values()], ['pending', []]);
        await tab.shows('.request dd', /^test-agent \(MCP\)$/m);
        await tab.press('Execute');
        await tab.shows('.outcome', ['Done: 1 row affected.']);
        assert.deepEqual([(await call()).affectedRows, await values()], [1, ['7']]);
    });

    test('a declined write changes nothing, and a failed one says why', async (t) => {
        const { db, box, tab, values, cardOf } = await setUp(t);
        await db.exec(insert(2).query);
        const [declined, failing] = [await box.ask(insert(1)), await box.ask(insert(2))];
        await waitUntil(async () => await tab.title() === '(2) agentdb', 'the count');
        await tab.press('Execute', cardOf(2));
        await tab.press('Decline', cardOf(1));
        await tab.shows('.answered .outcome', /^Failed: UNIQUE constraint failed.*\nDeclined. Nothing ran.$/);
        assert.deepEqual([(await declined.answer()).error.kind, (await failing.answer()).error.kind], ['policy', 'database']);
        assert.deepEqual(await values(), ['2']);
    });

    test('a request that was killed, has expired or was altered runs nothing', async (t) => {
        const { box, ui, tab, values, cardOf } = await setUp(t);
        const [killed, altered] = [await box.ask(insert(1)), await box.ask(insert(2))];
        await cardOf(1).waitFor();
        killed.kill('SIGKILL');
        await box.run(['query', '--write', '--wait', '2', insert(3).query]);
        await tab.shows('.outcome', [ABANDONED, 'Expired. Nothing ran.']);

        fs.writeFileSync(altered.file, fs.readFileSync(altered.file, 'utf8').replace('VALUES (2)', 'VALUES (4)'));
        await tab.goto(ui.url);
        await tab.press('Execute', cardOf(4));
        await tab.shows('.outcome', /^Failed: the request was altered/m);
        assert.deepEqual(await values(), []);
    });

    test('markup and hidden characters in a request stay text', async (t) => {
        const { box, tab } = await setUp(t);
        const asker = await box.ask({ query: `INSERT INTO t SELECT ? /* ${MARKUP} \u202e\x1f \\u202e${'\n'.repeat(50)}*/`, params: [MARKUP] });
        await tab.shows('.request .statement', [`INSERT INTO t SELECT ? /* ${MARKUP} \\u202e\\x1f \\u202e\n[49 blank lines]\n*/`]);
        await tab.shows('.request .escape', ['\\u202e', '\\x1f', '[49 blank lines]']);
        await tab.shows('.arguments dd', [JSON.stringify(MARKUP)]);
        await tab.shows('.request .notice', /shown as escapes.*\n.*white space/);
        await tab.shows('#status code', /<\/pre><img/);
        assert.equal(await tab.locator(TRACES_OF_MARKUP).count(), 0);
        asker.kill();
    });

    test('every tab follows the queue, also once the first has closed, and says when agentdb has stopped', async (t) => {
        const { box, ui, tab, values } = await setUp(t);
        const others = await Promise.all(Array.from({ length: 6 }, () => tab.context().newPage())); // more than it has connections
        for (const other of others) await other.goto(ui.url);
        const allTitled = (title) => waitUntil(async () =>
            (await Promise.all(others.map((other) => other.title()))).every((each) => each === title), title);
        await box.ask(insert(1));
        await allTitled('(1) agentdb');
        await tab.close();
        await tab.press('Execute', others[5]);
        await allTitled('agentdb');
        await waitUntil(async () => (await values()).length, 'the write');
        await ui.stop();
        await allTitled('Stopped · agentdb');
    });

    test('a request that could not be read at first gets its card all the same', async (t) => {
        const { box, tab, values } = await setUp(t);
        await tab.route('**/api/request', (route) => route.abort(), { times: 1 });
        const asker = await box.ask(insert(1));
        await tab.press('Execute');
        await asker.done;
        assert.deepEqual(await values(), ['1']);
    });

    test('a grant does not answer for the page\'s own write or undo, and History keeps the focus', async (t) => {
        const { db, box, tab, values } = await setUp(t);
        await db.exec('DROP TABLE t; CREATE TABLE t (n bigint PRIMARY KEY)'); // so that a write can be undone
        const granting = box.terminal(['allow', db.name]);
        await granting.waitFor(/Go ahead/);
        granting.write('y\n');
        await tab.shows('#status .granted', ['1 live grant']);
        await tab.getByRole('link', { name: 'Query' }).click();
        await tab.getByLabel('Statement', { exact: true }).fill(insert(1).query);
        await tab.press('Run');
        await tab.locator('.query .request').waitFor();
        assert.deepEqual(await values(), []);
        await tab.press('Execute');
        await tab.shows('.summary strong', ['1 row affected']);

        await tab.getByRole('link', { name: 'History' }).click();
        await tab.getByRole('button', { name: 'Undo' }).focus();
        await box.run(['query', 'SELECT 1 AS meanwhile']);
        await tab.shows('.log li:first-child code', ['SELECT ? AS meanwhile']);
        await tab.keyboard.press('Enter');
        await tab.shows('dialog .request .headline', /^Deletes 1 row/);
        assert.deepEqual(await values(), ['1']);
    });

    test('twenty askers, the page and a terminal: each runs exactly once', async (t) => {
        const { db, box, tab } = await setUp(t);
        await db.exec('CREATE TABLE runs (n)');
        const numbers = Array.from({ length: 20 }, (_, n) => String(n));
        const askers = numbers.map((n) => box.start(['query', '--write', `INSERT INTO runs VALUES (${n})`], { input: '' }));
        await tab.setViewportSize({ width: 500, height: 14_000 }); // Execute works only in view
        await waitUntil(async () => await tab.locator('.request [aria-disabled=false]').count() === 40, 'twenty requests');
        const screen = box.approver();
        await screen.question();
        screen.write('yes\n');
        const clickAll = (buttons) => [...buttons, ...buttons].map((button) => button.click()).length;
        await waitUntil(async () => await tab.locator('.request .primary').evaluateAll(clickAll) === 0, 'every card to be answered');
        assert.deepEqual((await Promise.all(askers.map((asker) => asker.done))).map(({ status }) => status), numbers.map(() => 0));
        assert.deepEqual((await db.rows('SELECT n FROM runs ORDER BY n')).flat(), numbers);
        screen.kill();
    });
});

describe('a click goes only where it was meant', SUITE, () => {
    /** Runs in the page, where an answer is noted in the very press that sends it. */
    function noteAnswers() {
        const { fetch } = globalThis;
        globalThis.answers = [];
        globalThis.fetch = (url, init) => {
            if (url === 'api/answer') globalThis.answers.push(JSON.parse(init.body).approves);
            return fetch(url, init);
        };
    }

    /** The page's clock stands still unless the test moves it, so nothing here depends on this machine's speed. */
    async function setUpPaused(t) {
        const page = await setUp(t), { tab, cardOf } = page;
        await tab.clock.install();
        await tab.addInitScript(noteAnswers);
        await tab.reload();
        await tab.clock.pauseAt(Date.now() + 120_000);
        return {
            ...page,
            answers: () => tab.evaluate('answers'),
            async placeOf(n) {
                const { x, y, width, height } = await cardOf(n).getByRole('button', { name: 'Execute' }).boundingBox();
                return [x + width / 2, y + height / 2];
            },
        };
    }

    test('not to a request that has just appeared, even if the press is held', async (t) => {
        const { box, tab, answers, placeOf, values } = await setUpPaused(t);
        const asker = await box.ask(insert(1));
        const place = await placeOf(1);
        await tab.mouse.click(...place);
        await tab.clock.runFor(STEADY_MS / 2);
        await tab.mouse.click(...place);
        await tab.mouse.down();
        await tab.clock.runFor(STEADY_MS);
        await tab.mouse.up();
        await tab.mouse.click(place[0] - 120, place[1]);
        await tab.shows('.outcome', ['Declined. Nothing ran.']);
        await asker.done;
        assert.deepEqual([await answers(), await values()], [[false], []]);
    });

    test('not to one that has slid into the place of another', async (t) => {
        const { box, tab, answers, placeOf, values, cardOf } = await setUpPaused(t);
        const [first, second] = [await box.ask(insert(1)), await box.ask(insert(2))];
        await cardOf(2).waitFor();
        await tab.clock.runFor(STEADY_MS);
        const place = await placeOf(1);
        first.kill();
        await tab.shows('.outcome', ['Withdrawn by its asker. Nothing ran.']);
        await tab.mouse.click(place[0] - 60, place[1]);
        await tab.press('Put away');
        assert.deepEqual(await placeOf(2), place);
        await tab.mouse.click(...place);
        await tab.clock.runFor(STEADY_MS);
        assert.deepEqual(await answers(), []);

        await tab.mouse.dblclick(...place);
        await second.done;
        assert.deepEqual([await answers(), await values()], [[true], ['2']]);
    });

    test('not to one that a dialog or another view was hiding', async (t) => {
        const { box, tab, answers, placeOf } = await setUpPaused(t);
        const asker = await box.ask(insert(1));
        const place = await placeOf(1);
        for (const [hide, reveal] of [['?', 'Escape'], ['5', '1']]) {
            await tab.keyboard.press(hide);
            await tab.locator('dialog, [aria-label=History]').waitFor();
            await tab.clock.runFor(STEADY_MS);
            await tab.keyboard.press(reveal);
            await tab.locator('dialog, [aria-label=History]').waitFor({ state: 'detached' });
            await tab.mouse.click(...place);
        }
        await tab.clock.runFor(STEADY_MS);
        await tab.press('Decline');
        await asker.done;
        assert.deepEqual(await answers(), [false]);
    });

    test('the keyboard reaches Execute, and an Enter too many reaches nothing', async (t) => {
        const { box, tab, answers, values, cardOf } = await setUpPaused(t);
        const [first, second] = [await box.ask(insert(1)), await box.ask(insert(2))];
        await cardOf(2).waitFor();
        await tab.clock.runFor(STEADY_MS);
        await tab.keyboard.press('Enter');
        while (await tab.evaluate('document.activeElement.textContent') !== 'Execute') await tab.keyboard.press('Tab');
        for (let presses = 0; presses < 3; presses++) await tab.keyboard.press('Enter');
        await first.done;
        await tab.press('Put away');
        await tab.clock.runFor(STEADY_MS);
        for (const key of ['Enter', 'Tab', 'Enter']) await tab.keyboard.press(key);
        assert.match((await second.answer()).error.message, /declined/);
        assert.deepEqual([await answers(), await values()], [[true, false], ['1']]);
    });
});

describe('a stranger gets nothing', SUITE, () => {
    test('without the secret', async (t) => {
        const { ui } = await setUp(t);
        for (const path of ['', 'app.js', `${[...ui.secret].reverse().join('')}/`]) {
            const tab = await openTab(t, `http://${ui.host}/${path}`);
            await tab.shows('body', /^Open the whole address that "agentdb ui" printed[^\n]*$/);
            tab.problems = tab.problems.filter((problem) => !problem.includes('Content Security Policy')); // the browser's own styles
        }
    });

    test('from another origin, even with the secret', async (t) => {
        const { box, ui, values } = await setUp(t);
        const site = http.createServer((_, response) => response.setHeader('Content-Type', 'text/html').end('<body>')).listen(0, '127.0.0.1');
        await once(site, 'listening');
        t.after(() => site.close().closeAllConnections());
        const asker = await box.ask(insert(1));
        const [{ id, digest }] = await box.inner('waiting');
        const tab = await openTab(t, `http://127.0.0.1:${site.address().port}/`);

        const post = (route, mode, body) => tab.evaluate(([url, init]) => fetch(url, init).then((response) => response.text(), () => ''),
            [`${ui.url}api/${route}`, { method: 'POST', mode, body: JSON.stringify(body) }]);
        for (const mode of ['cors', 'no-cors']) {
            assert.deepEqual([await post('request', mode, { id }), await post('answer', mode, { id, digest, approves: true })], ['', '']);
        }
        await assert.rejects(tab.addScriptTag({ url: `${ui.url}dom.js` }));
        await tab.setContent(`<iframe src="${ui.url}"></iframe>`);
        assert.match(tab.frames()[1].url(), /^chrome-error:/);
        assert.deepEqual([(await box.inner('waiting')).length, await values()], [1, []]);
        tab.problems = []; // being refused was the point
        asker.kill();
    });
});
