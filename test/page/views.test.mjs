// In a real browser: tables, the query box, connections, history and the project switcher.
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { NEEDS_KEYRING, privateKeyring } from '../support/keyring.mjs';
import { MARKUP, NEEDS_BROWSER, TRACES_OF_MARKUP, openTab, servePage } from '../support/page.mjs';
import { needsServer } from '../support/servers.mjs';
import { writeFiles } from '../support/system.mjs';

const SUITE = { ...NEEDS_BROWSER, concurrency: 2 };

async function openView(t, box, view) {
    const tab = await openTab(t, `${(await servePage(t, box)).url}#${view}`);
    tab.go = (name) => tab.getByRole('link', { name }).click();
    tab.statement = tab.getByLabel('Statement', { exact: true });
    return tab;
}

async function shop() {
    const db = await freshDatabase('sqlite');
    await db.exec(`CREATE TABLE "${MARKUP}" (id INTEGER PRIMARY KEY, "<b>note" TEXT DEFAULT '${MARKUP}');
        INSERT INTO "${MARKUP}" (id) VALUES (9007199254740993);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, owner INTEGER NOT NULL REFERENCES "${MARKUP}");
        INSERT INTO orders SELECT value, 1 FROM generate_series(1, 250)`);
    return db;
}

describe('tables', SUITE, () => {
    test('a preview has 200 rows, and the structure and the diagram lead to related tables', async (t) => {
        const tab = await openView(t, askingSandbox(await shop()), 'tables');
        await tab.locator('.table-list [value=orders]').click();
        await tab.shows('.result .summary strong', ['First 200 rows']);
        assert.equal(await tab.locator('tbody tr').count(), 200);
        await tab.press('Structure');
        await tab.shows('.members .tag', ['primary key', 'not null']);
        await tab.press('Relations');
        await tab.locator('.arrows path').waitFor({ state: 'attached' });
        await tab.getByRole('group', { name: 'Refers to' }).getByRole('button').click();
        await tab.shows('[aria-label="Referred to by"] button', ['orders']);
    });

    test('markup in a name, a default and a cell stays text, and a large number keeps its digits', async (t) => {
        const tab = await openView(t, askingSandbox(await shop()), 'tables');
        const hasNoTraces = async () => assert.equal(await tab.locator(TRACES_OF_MARKUP).count(), 0);
        await tab.getByLabel('Filter the tables').fill('onerror');
        await tab.shows('.table-list span', [`"${MARKUP}"`]);
        await tab.keyboard.press('Enter');
        await tab.shows('tbody td', ['9007199254740993', MARKUP]);
        await tab.shows('thead th span', ['id', '<b>note']);
        await tab.locator('tbody tr').press('Enter');
        await tab.shows('.record dd', ['9007199254740993', MARKUP]);
        await hasNoTraces();
        await tab.keyboard.press('Escape');
        await tab.press('Structure');
        await tab.shows('.remarks code', ['rowid', `default '${MARKUP}'`]);
        await hasNoTraces();
        await tab.press('Relations');
        await tab.shows('.centre h3', [`"${MARKUP}"`]);
        await hasNoTraces();
    });
});

describe('the query box', SUITE, () => {
    test('shows the class as one types, runs a read, and sends a write through the queue', async (t) => {
        const db = await shop(), tab = await openView(t, askingSandbox(db), 'query');
        await tab.statement.fill('SELECT id, ? AS given FROM orders');
        await tab.getByLabel('Parameters').fill('[9007199254740993]');
        await tab.shows('.verdict .badge', ['read']);
        await tab.keyboard.press('Control+Enter');
        await tab.shows('tbody tr:first-child td', ['1', '9007199254740993']);
        await tab.shows('.result .notice', ['Only the first 200 rows came. There are more.']);

        await tab.getByLabel('Parameters').fill('');
        await tab.statement.fill('DELETE FROM orders WHERE id > 1');
        await tab.shows('.query-box .verdict', /^write.*waits for approval$/);
        await tab.press('Run');
        await tab.locator('.request').waitFor();
        assert.equal(await db.exec('SELECT count(*) FROM orders'), '250');
        await tab.press('Execute');
        await tab.shows('.result .summary strong', ['249 rows affected']);
        assert.equal(await db.exec('SELECT count(*) FROM orders'), '1');

        await tab.go('History');
        await tab.shows('.log code', ['DELETE FROM orders WHERE id > ?', 'SELECT id, ? AS given FROM orders']);
        await tab.press('Writes');
        await tab.shows('.log .meta', /^write.*agentdb uiapproved · 249 rows affected[^\n]*$/);
    });

    test('reads MongoDB and Redis', { skip: needsServer('mongodb').skip || needsServer('redis').skip }, async (t) => {
        const [documents, keys] = await Promise.all(['mongodb', 'redis'].map((engine) => freshDatabase(engine)));
        await documents.mongo.collection('notes').insertOne({ _id: 1, text: MARKUP });
        await keys.exec('HSET user name Zoë');
        const box = sandbox({ files: { '.env': `MONGODB_URI=${documents.uri}\nREDIS_URL=${keys.uri}\n` } });
        const { profiles } = await box.call('db_list'), tab = await openView(t, box, 'query');
        const choose = (engine) => tab.getByLabel('Connection').selectOption(profiles.find(({ driver }) => driver === engine).id);
        await choose('mongodb');
        await tab.getByRole('textbox', { name: 'Collection' }).fill('notes');
        await tab.press('Run');
        await tab.shows('tbody td', ['1', MARKUP]);
        await choose('redis');
        await tab.statement.fill('HGETALL user');
        await tab.press('Run');
        await tab.shows('tbody td', ['name', 'Zoë']);
    });
});

describe('connections', { skip: SUITE.skip || NEEDS_KEYRING.skip || needsServer('postgres').skip }, () => {
    const env = privateKeyring();

    test('a missing password is named, entered once, and then logs in', async (t) => {
        const db = await freshDatabase('postgres');
        const box = sandbox({ env, files: { '.env': `DATABASE_URL=${db.uri.replace(/:[^:]*@/, ':${SECRET}@')}\n` } });
        const tab = await openView(t, box, 'connections');
        await tab.shows('.lamp', /Missing password/);
        await tab.press('Enter password');
        await tab.getByLabel(/^Password/).last().fill(db.password);
        await tab.press('Save');
        await tab.shows('.connection .lamp', /^Reachable/);
        await tab.shows('.health summary', /PostgreSQL.*can write/);
        assert.ok(!(await tab.content()).includes(db.password));
        assert.deepEqual((await box.call('db_query', { query: 'SELECT 1 AS one' })).rows, [{ one: 1 }]);
    });

    test('one is added, and its writes setting is loosened only after a second thought', async (t) => {
        const db = await shop(), box = sandbox(), tab = await openView(t, box, 'connections');
        const writes = async () => (await box.call('db_list')).profiles.map((profile) => [profile.name, profile.writes]);
        await tab.press('Add');
        await tab.getByLabel('Name').fill('reports');
        await tab.getByLabel('URI or SQLite file').fill(db.uri);
        await tab.press('Add', tab.locator('dialog'));
        await tab.shows('.connection h2', ['reports']);
        await tab.press('allow');
        await tab.press('Cancel');
        assert.deepEqual(await writes(), [['reports', 'ask']]);
        await tab.press('allow');
        await tab.press('Go ahead');
        await tab.shows('.setting small', ['Writes run unasked.']);
        await tab.press('deny');
        await tab.shows('.setting small', ['Only reads run.']);
        assert.deepEqual(await writes(), [['reports', 'deny']]);
    });
});

describe('projects', SUITE, () => {
    test('the page follows the one last used, until one is chosen', async (t) => {
        const [first, second] = [await shop(), await shop()];
        const box = askingSandbox(first), other = path.join(box.home, 'other');
        writeFiles(other, { '.env': `DATABASE_URL=${second.uri}\n` });
        const tab = await openView(t, box, 'connections');
        await tab.shows('.connection h2', [first.name]);
        await box.run(['query', 'SELECT 1'], { cwd: other });
        await tab.shows('.connection h2', [second.name]);
        await tab.getByLabel('Project', { exact: true }).selectOption(box.cwd);
        await tab.shows('.connection h2', [first.name]);
        await tab.locator('#projects [aria-pressed=false]').waitFor();
    });
});
