// In a real browser: what a person sees of a request before deciding, and is told afterwards.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { MARKUP, TRACES_OF_MARKUP, servePage } from '../support/page.mjs';
import { eachManner } from '../support/person.mjs';
import { needsServer } from '../support/servers.mjs';
import { waitUntil, writeFiles } from '../support/system.mjs';

const ENGINES = ['sqlite', 'mariadb', 'mysql', 'postgres', 'mongodb'];
const LONGER_THAN_ANY_PAUSE_MS = 4000; // the page's clock is moved on by this much
const dbs = {};
let last = 100;

async function makeBox() {
    await Promise.all(ENGINES.map(async (engine) => {
        const db = dbs[engine] = await freshDatabase(engine);
        if (engine === 'mongodb') return;
        await db.exec(`CREATE TABLE t (n bigint PRIMARY KEY);
            CREATE TABLE customers (id bigint PRIMARY KEY, name varchar(99), city varchar(99));
            CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint, FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE)`);
    }));
    return askingSandbox(dbs.sqlite, { files: { '.env': ENGINES.map((engine) => `${engine.toUpperCase()}_DATABASE_URL=${dbs[engine].uri}\n`).join('') } });
}

eachManner('deciding', { skip: ENGINES.map((engine) => needsServer(engine).skip).find(Boolean) }, makeBox, (page) => {
    /** The tests share a queue, so none may begin before the askers of the last are gone. */
    function endingWith(t, asker) {
        t.after(() => {
            asker.kill('SIGKILL');
            return asker.done;
        });
        return asker;
    }
    const ask = async (t, query, { engine = 'sqlite', ...more } = {}) => endingWith(t, await page.box.ask({ query, profile: dbs[engine].name, ...more }));
    const cardOf = (tab, text) => tab.locator('.request', { hasText: text });
    const has = async (n) => await dbs.sqlite.exec(`SELECT count(*) FROM t WHERE n = ${n}`) === '1';
    const outcomeOf = (text) => `:is(.request, .answered li):has-text("${text}") .outcome`;

    test('what is being decided never moves, and Execute is dead while its statement is out of view', async (t) => {
        const numbers = [++last, ++last, ++last, ++last, ++last], [first, second] = numbers, askers = [];
        for (const n of numbers) askers.push(await ask(t, `INSERT INTO t VALUES (${n})${n === second ? '; SELECT 1; SELECT 2' : ''}`));
        const tab = await page.open(t);
        await tab.clock.install();
        await tab.reload();
        await cardOf(tab, `(${last})`).waitFor();
        const places = () => tab.locator('.request').evaluateAll((cards) => cards.map((card) => card.offsetTop));
        const before = await places();
        await tab.press('Execute', cardOf(tab, `(${first})`));
        askers[2].kill('SIGKILL');
        await tab.shows('.request .outcome', ['Done: 1 row affected.', 'Abandoned: its asker ended. Nothing ran.']);
        await tab.clock.fastForward(LONGER_THAN_ANY_PAUSE_MS);
        assert.deepEqual(await places(), before);

        const script = cardOf(tab, `(${second})`), execute = script.getByRole('button', { name: 'Execute' });
        await execute.focus();
        await script.locator('.subject').evaluate((subject) => subject.closest('main').scrollBy(0, subject.getBoundingClientRect().bottom));
        await tab.clock.fastForward(LONGER_THAN_ANY_PAUSE_MS);
        await tab.shows(`.request:has-text("(${second})") .why`, ['The statement is out of view.']);
        await tab.keyboard.press('Enter');
        await tab.press('Decline', script);
        assert.match((await askers[1].answer()).error.message, /declined/);
        assert.deepEqual([await has(first), await has(second)], [true, false]);
        await tab.fitsItsWindow();
    });

    test('a request that is decided elsewhere shows its true outcome, also after a reload', async (t) => {
        const [ran, declined, expired] = [++last, ++last, ++last], tab = await page.open(t);
        for (const values of [`(${ran})`, `(${ran}) -- again`, `(${declined})`]) await ask(t, `INSERT INTO t VALUES ${values}`);
        await cardOf(tab, `(${declined})`).waitFor();
        const screen = page.box.approver();
        for (const reply of ['yes', 'yes', 'no']) await screen.reply(reply);
        await screen.done;
        await page.box.run(['query', '-c', dbs.sqlite.name, '--write', '--wait', 1, `INSERT INTO t VALUES (${expired})`]);
        for (const isReloaded of [false, true]) {
            if (isReloaded) await tab.reload();
            await tab.shows(outcomeOf(`(${ran})`), /^(?=[^]*^Done: 1 row affected\.$)(?=[^]*^Failed: UNIQUE constraint failed)/m);
            await tab.shows(outcomeOf(`(${declined})`), ['Declined. Nothing ran.']);
            await tab.shows(outcomeOf(`(${expired})`), ['Expired. Nothing ran.']);
        }
    });

    test('a running request survives a reload', async (t) => {
        const n = ++last, asker = await ask(t, `INSERT INTO t VALUES (${n})`), tab = await page.open(t);
        await cardOf(tab, `(${n})`).waitFor();
        asker.kill('SIGSTOP');
        await tab.press('Execute');
        await tab.shows('.request .outcome', ['Approved. Running…']);
        await tab.reload();
        await tab.shows('.request :is(.statement, .outcome)', [`INSERT INTO t VALUES (${n})`, 'Approved. Running…']);
        asker.kill('SIGCONT');
        await tab.shows(outcomeOf(`(${n})`), ['Done: 1 row affected.']);
    });

    test('the countdown heeds --wait, and a page whose agentdb is suspended or gone says so', async (t) => {
        const ui = await servePage(t, page.box), tab = await page.open(t, 'requests', ui.url);
        endingWith(t, page.box.start(['query', '-c', dbs.sqlite.name, '--write', '--wait', 599, `INSERT INTO t VALUES (${++last})`], { input: '' }));
        await tab.shows('.request .countdown', /^\d:\d\d left$/);
        await tab.locator('.request .primary[aria-disabled=false]').waitFor();

        // A terminal stops with its child, so both are woken.
        const { pid } = ui.screen.child, server = Number(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
        process.kill(server, 'SIGSTOP');
        try {
            await tab.shows('#status', /^Not answering/);
            await tab.locator('.request.stale .primary[aria-disabled=true]').waitFor();
        } finally {
            for (const each of [server, pid]) process.kill(each, 'SIGCONT');
        }
        await tab.locator('.request:not(.stale) .primary[aria-disabled=false]').waitFor();
        await ui.stop();
        await servePage(t, page.box, ['--port', ui.port]);
        await tab.shows('.request.stale .why', ['Stopped: this may be out of date.']);
        await tab.shows('.request footer [aria-disabled=true]', ['Decline', 'Execute']); // each notices in its own time
    });

    test('a card leads with its action and collection, and tells projects of one name apart', async (t) => {
        await ask(t, { n: 1 }, { engine: 'mongodb', collection: 'people', action: 'updateOne', update: { $set: { n: 2 } } });
        for (const owner of ['acme', 'globex']) {
            const cwd = path.join(page.box.home, owner, 'code/api');
            writeFiles(cwd, { '.env': `DATABASE_URL=${dbs.sqlite.uri}\n` });
            const asker = endingWith(t, page.box.start(['query', '--write', `DELETE FROM t WHERE n = 0 -- ${owner}`], { cwd, input: '' }));
            await asker.waitFor(/agentdb approve/);
        }
        const tab = await page.open(t);
        await tab.shows('.subject .action code', ['updateOne', 'people']);
        await tab.shows('.request .project', ['in project', 'in api (acme)', 'in api (globex)']);
        await tab.shows('#projects option', /^api \(globex\)\napi \(acme\)$/m);
    });

    for (const engine of ['sqlite', 'mysql', 'postgres']) {
        test(`the impact comes first, with changed cells marked, and the write is approved (${engine})`, async (t) => {
            const db = dbs[engine], id = ++last;
            await db.exec(`INSERT INTO customers VALUES (${id}, 'Ann', 'Oslo'); INSERT INTO orders VALUES (${id}01, ${id}), (${id}02, ${id})`);
            const update = await ask(t, `UPDATE customers SET city = '${MARKUP}' WHERE id = ${id}`, { engine, purpose: `She moved. ${MARKUP}` });
            const deletion = await ask(t, `DELETE FROM customers WHERE id = ${id}`, { engine }), tab = await page.open(t);
            await tab.shows('.request header + .impact > .headline', ['Updates 1 customer. Can be undone.', 'Deletes 1 customer and, with it, 2 orders. Can be undone.']);
            await tab.shows('.sample .changed :is(del, ins)', ['Oslo', MARKUP]);
            await tab.shows('.purpose > *', ['In the asker\'s own words', `She moved. ${MARKUP}`]);
            await tab.shows('.changes strong', ['1', '2']);
            assert.equal(await tab.locator(TRACES_OF_MARKUP).count(), 0);
            await tab.fitsItsWindow();
            await tab.press('Execute', cardOf(tab, 'UPDATE'));
            await tab.press('Decline', cardOf(tab, 'DELETE'));
            assert.deepEqual([(await update.answer()).affectedRows, (await deletion.answer()).error.kind], [1, 'policy']);
            assert.equal(await db.exec(`SELECT city FROM customers WHERE id = ${id}`), MARKUP);
        });
    }

    test('a grant is given beside Execute, lets the next write through, and is ended', async (t) => {
        const insert = () => `INSERT INTO t VALUES (${++last})`, asker = await ask(t, insert()), tab = await page.open(t);
        await tab.choose('What to allow', 'This and others for 15 minutes');
        await tab.shows('.grant-choice small', /^Execute also allows writes by "node.* up to 1,?000 rows each\.$/);
        await tab.press('Execute');
        await asker.done;
        await tab.shows('.grants .countdown', /^1[0-5]:\d\d left$/);
        await tab.shows('#status .granted', ['1 live grant']);
        assert.equal((await page.box.call('db_query', { query: insert(), profile: dbs.sqlite.name, readOnly: false })).affectedRows, 1);
        await tab.locator('.request').waitFor({ state: 'detached' });
        await tab.press('End');
        await tab.locator('.grants').waitFor({ state: 'hidden' });
        await ask(t, insert());
        assert.equal(await has(last), false);
    });

    test('a file shows its dangerous statements first, and one that is partly applied says so', async (t) => {
        const n = ++last, file = `SELECT 1;\nINSERT INTO t VALUES (${n});\nCREATE TABLE made${n} (n int);\nINSERT INTO t VALUES (${n});\n`;
        const asker = await ask(t, file, { engine: 'mariadb', script: true }), tab = await page.open(t);
        await tab.shows('.file .meta', ['destructiveline 3', 'writeline 2', 'writeline 4', 'readline 1']);
        await tab.fitsItsWindow();
        await tab.press('Execute');
        await asker.done;
        await tab.shows('.outcome', new RegExp(`^Partly applied: .*Duplicate entry '${n}'`, 'm'));
        await waitUntil(async () => await dbs.mariadb.exec(`SELECT count(*) FROM t WHERE n = ${n}`) === '1', 'the first insert');
    });
});
