// In a real browser: working with tables, statements and connections.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { after, test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { clientOf, freshDatabase } from '../support/database.mjs';
import { eachManner } from '../support/person.mjs';
import { needsServer } from '../support/servers.mjs';
import { launch, waitUntil } from '../support/system.mjs';

const TITLES = { postgres: 'PostgreSQL', mysql: 'MySQL', sqlite: 'SQLite', mongodb: 'MongoDB', redis: 'Redis' };
const ENGINES = Object.keys(TITLES);
const dbs = {}, names = {};
let sibling, last = 0;

const values = (count, each) => Array.from({ length: count }, (_, n) => each(n + 1));
const SHOP = `CREATE TABLE owners (id bigint PRIMARY KEY, name varchar(20));
    CREATE TABLE items (id int PRIMARY KEY, owner_id bigint, title varchar(20), FOREIGN KEY (owner_id) REFERENCES owners (id));
    INSERT INTO owners VALUES (9007199254740992, 'near'), (9007199254740993, 'Ann');
    INSERT INTO items VALUES ${values(450, (n) => `(${n}, 9007199254740993, '${n % 150 ? 'plain' : '50%_Off'}')`)};`;

/** Takes connections and says nothing. */
const silent = net.createServer((socket) => socket.on('error', () => {}).unref()).unref();
after(() => silent.close());

async function makeBox() {
    await Promise.all(ENGINES.map(async (engine) => { dbs[engine] = await freshDatabase(engine); }));
    sibling = await freshDatabase('postgres');
    await Promise.all([
        ...['postgres', 'mysql', 'sqlite'].map((engine) => dbs[engine].exec(SHOP)),
        sibling.exec('CREATE TABLE only_here (n int)'),
        dbs.mongodb.mongo.collection('items').insertMany(values(450, (_id) => ({ _id, title: _id % 150 ? 'plain' : '50%_Off' }))),
        dbs.redis.exec(`HSET user:1 name Zoë\nHSET user:2 name Zoë\nHSET user:3 name Zoë\nHSET "odd\\xff" kind binary\nRPUSH queue ${values(250, String).join(' ')}`),
        once(silent.listen(0, '127.0.0.1'), 'listening'),
    ]);
    await dbs.postgres.exec(`CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE FUNCTION same(int) RETURNS int LANGUAGE sql AS 'SELECT $1';
        CREATE TRIGGER owners_touch BEFORE UPDATE ON owners FOR EACH ROW EXECUTE FUNCTION touch();
        ALTER TABLE owners ENABLE ROW LEVEL SECURITY; CREATE POLICY named ON owners USING (name IS NOT NULL)`);
    const box = askingSandbox(dbs.sqlite, { files: { '.env': ENGINES.map((engine) => `${engine.toUpperCase()}_DATABASE_URL=${dbs[engine].uri}\n`).join('') } });
    for (const { driver, name } of (await box.call('db_list')).profiles) names[driver] = name;
    return box;
}

eachManner('browsing', { skip: ENGINES.map((engine) => needsServer(engine).skip).find(Boolean) }, makeBox, (page) => {
    const option = (engine) => `${names[engine]} · ${TITLES[engine]}`;

    async function open(t, view, engine) {
        const tab = await page.open(t, view);
        if (engine) await tab.choose('Connection', option(engine));
        tab.run = async (statement) => {
            await tab.enter('Statement', statement);
            await tab.press('Run');
        };
        tab.openTable = (label) => tab.use(tab.locator(`.table-list [value="${label}"]`));
        tab.followLink = async (title) => {
            if (tab.device === 'mouse') return tab.use(tab.locator('tbody tr').first().getByTitle(title));
            await tab.use(tab.locator('tbody tr').first());
            return tab.press(title);
        };
        return tab;
    }

    test('the connection, the database, the draft and the open table survive a reload', async (t) => {
        const tab = await open(t, 'tables', 'postgres');
        await tab.choose('Database', sibling.name);
        await tab.openTable('only_here');
        await tab.shows('.grid .aside', ['No rows.']);
        await tab.go('Query');
        await tab.enter('Statement', 'SELECT current_database()');
        await tab.reload();
        await tab.shows('.verdict .badge', ['read']);
        assert.deepEqual([await tab.chosen('Connection'), await tab.chosen('Database')], [option('postgres'), sibling.name]);
        await tab.press('Run');
        await tab.shows('tbody td', [sibling.name]);
        await tab.fitsItsWindow();
        await tab.go('Tables');
        await tab.shows('.table h2', ['only_here']);
    });

    test('every cut is said, a cell opens and is copied whole, and the download has every row', async (t) => {
        const tab = await open(t, 'query', 'postgres'), long = 'é'.repeat(10_000);
        await tab.run('SELECT n, CASE n WHEN 1 THEN repeat(\'é\', 10000) WHEN 2 THEN \'+55 11 1\' ELSE \'a,"b"\' END AS v FROM generate_series(1, 1500) n');
        await tab.shows('.result .notice p', ['Only the first 200 rows came. There are more.', '1 long cell is cut. Open a row to see it whole.']);
        await tab.use(tab.locator('tbody tr').first());
        await tab.shows('.record dd', ['1', long]);
        await tab.press('Close');
        await tab.press('Copy');
        await tab.shows('.said', ['Copied 200 rows. The result has more. A \' stands before 1 value that a spreadsheet would run as a formula.']);
        const copied = (await tab.evaluate('navigator.clipboard.readText()')).split('\n');
        assert.deepEqual(copied.slice(0, 4), ['n\tv', `1\t${long}`, '2\t\'+55 11 1', '3\t"a,""b"""']);
        const [download] = await Promise.all([tab.waitForEvent('download'), tab.press('Download CSV')]);
        const saved = fs.readFileSync(await download.path(), 'utf8').split('\n');
        assert.deepEqual([saved.length, saved[1], saved[1500]], [1502, `1,${long}`, '1500,"a,""b"""']);

        await tab.run('SELECT same(n) FROM generate_series(1, 201) n'); // a read only by the catalog's word
        await tab.shows('thead th span', ['same']);
        await tab.press('Download CSV');
        await tab.shows('.said', ['Saved 201 rows.']);
        await tab.fitsItsWindow();
    });

    for (const [engine, key] of [['postgres', 'id'], ['mysql', 'id'], ['sqlite', 'id'], ['mongodb', '_id']]) {
        test(`a table is paged, sorted and filtered, and a foreign key leads to its row (${engine})`, async (t) => {
            const tab = await open(t, 'tables', engine), firstKey = 'tbody tr:first-child td:first-of-type';
            await tab.openTable('items');
            await tab.press('Next page');
            await tab.shows(`.summary strong, ${firstKey}`, ['Rows 201 to 400', '201']);
            await tab.press(`Sort by ${key}`);
            await tab.shows('[aria-sort=ascending] span, .summary strong', ['First 200 rows', key]);
            await tab.press(`Sort by ${key}`);
            await tab.shows(firstKey, ['450']);
            await tab.choose('Column', 'title');
            await tab.choose('Test', 'contains');
            await tab.enter('Value', '%_o');
            await tab.press('Filter');
            await tab.shows('tbody td:first-of-type', ['450', '300', '150']);
            await tab.fitsItsWindow();
            if (engine === 'mongodb') return;
            await tab.followLink('Open its row in owners');
            await tab.shows('tbody td', ['9007199254740993', 'Ann']);
            await tab.press('Back');
            await tab.shows('tbody td:first-of-type', ['450', '300', '150']);
        });
    }

    test('a key opens its value, a long one is paged, and a scan that is over says so', async (t) => {
        const tab = await open(t, 'query', 'redis');
        await tab.run('SCAN 0 MATCH queue');
        await tab.shows('.result > .aside', ['The scan is complete.']);
        await tab.followLink('Open its value');
        await tab.press('Next page');
        await tab.shows('.summary strong, tbody tr:first-child td', ['Rows 201 to 250', '201']);
        if (await tab.getByRole('button', { name: 'Back' }).isVisible()) await tab.press('Back');
        await tab.openTable('user:*');
        await tab.shows('.summary strong', ['3 rows']);
        await tab.followLink('Open its value');
        await tab.shows('tbody td', ['name', 'Zoë']);
        await tab.go('Query');
        await tab.run('KEYS odd*');
        await tab.shows('tbody td', ['\\x6f6464ff']);
        await tab.followLink('Open its value');
        await tab.shows('tbody td', ['kind', 'binary']);
    });

    test('an error marks its place, the server\'s messages show, and no hint names a flag', async (t) => {
        const tab = await open(t, 'query', 'postgres'), statement = 'SELECT \'😀\'\nFROM items WHERE id = = 1';
        await tab.run(statement);
        await tab.shows('.place :is(figcaption, mark)', ['Line 2, column 23', '=']);
        assert.equal(await tab.locator('textarea').evaluate((box) => box.selectionStart), statement.lastIndexOf('='));
        await tab.run('SELECT * FROM zzzzzzzz');
        await tab.shows('.notice .more', ['Tables lists what there is.']);
        await tab.choose('Connection', option('mysql'));
        await tab.run('SELECT CAST(\'12abc\' AS SIGNED)');
        await tab.shows('.result .notice', /^Truncated incorrect INTEGER value.*The server's warning \(1292\)$/);
    });

    test('several statements run as a file with a result each, and a write has a dry run', async (t) => {
        const tab = await open(t, 'query', 'sqlite');
        await tab.run('SELECT 7 AS a;\nSELECT 8 AS b;');
        await tab.shows('.statements :is(.meta, tbody td)', ['line 1done', '7', 'line 2done', '8']);
        await tab.enter('Statement', 'DELETE FROM items WHERE id <= 30');
        await tab.press('Dry run');
        await tab.shows('.headline', /^Deletes 30 items\./);
        assert.equal(await dbs.sqlite.exec('SELECT count(*) FROM items'), '450');
    });

    test('documents are paged forward and back', async (t) => {
        const tab = await open(t, 'query', 'mongodb'), firstKey = 'tbody tr:first-child td:first-of-type';
        await tab.enter(tab.getByRole('textbox', { name: 'Collection' }), 'items');
        await tab.press('Run');
        for (const [turn, key] of [['Next page', '201'], ['Next page', '401'], ['Previous page', '201'], ['Previous page', '1']]) {
            await tab.press(turn);
            await tab.shows(firstKey, [key]);
        }
        await tab.run('show collections');
        await tab.shows(firstKey, ['items']);
    });

    test('Structure has triggers and policies, and Health draws who blocks whom', async (t) => {
        const tab = await open(t, 'tables', 'postgres');
        await tab.openTable('owners');
        await tab.press('Structure');
        await tab.shows('section:has(> h3:text-is("Triggers")) :is(.name, .type)', ['owners_touch', 'before update']);
        await tab.shows('section:has(> h3:text-is("Policies")) :is(.name, .below)', /^named\nUSING .*name IS NOT NULL/);
        await tab.fitsItsWindow();

        const { command, args, env } = clientOf(dbs.postgres), lock = (id) => `UPDATE items SET title = title WHERE id = ${id};`;
        const count = (condition) => dbs.postgres.exec(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL AND ${condition}`);
        for (const [index, statements] of [lock(1), lock(2) + lock(1), lock(3) + lock(2)].entries()) {
            const session = launch(command, args, { env });
            t.after(() => session.kill());
            session.write(`BEGIN; ${statements}\n`);
            await waitUntil(async () => await count('(wait_event_type = \'Lock\' OR state = \'idle in transaction\')') === String(index + 1), 'a session');
        }
        await tab.go('Health');
        await tab.shows('.tree > li > ul > li > ul > li .statement', /UPDATE items SET title = title WHERE id = \?/);
        assert.equal(await tab.locator('.tree li').count(), 3);
        await tab.fitsItsWindow();
    });

    test('a refused login is told from silent servers, which hold up no other check', async (t) => {
        const wrong = ['postgres', 'mysql', 'mongodb', 'redis'].map((engine) => `WRONG_${engine.toUpperCase()}_DATABASE_URL=${
            dbs[engine].uri.replace(/\/\/[^@]*@/, '//nobody:not-the-password@')}\n`);
        const mute = [1, 2].map((n) => `MUTE${n}_DATABASE_URL=postgres://u:p@127.0.0.1:${silent.address().port}/aaa${n}\n`);
        page.box.write({ 'a/.env': [...mute, ...wrong].join('') });
        t.after(() => fs.rmSync(`${page.box.cwd}/a`, { recursive: true }));
        const tab = await page.open(t, 'connections');
        await tab.shows('.connection:has-text("from a/.env"):not(:has-text("/aaa")) .lamp', Array(4).fill('Login refused'));
        await tab.shows('.connection:has-text("/aaa") .lamp', ['Checking…', 'Checking…']);
        assert.doesNotMatch(await tab.locator('#main').textContent(), /--[a-z]|db_[a-z]|agentdb (set|password)/);
        await tab.fitsItsWindow();
    });

    test('settings are edited, masks are applied in one press, real values need a press, and Remove asks first', async (t) => {
        const db = await freshDatabase('sqlite'), name = `people${++last}`;
        await db.exec('CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT); INSERT INTO users VALUES (1, \'ann@example.com\')');
        await page.box.terminal(['add', name, db.uri]).done;
        const tab = await open(t, 'connections'), card = tab.locator(`[data-name=${name}]`), shown = `[data-name=${name}] .remarks code`;
        await tab.press('Settings', card);
        await tab.enter(tab.getByLabel(/^maxRows/), '50');
        await tab.press('Save');
        await tab.shows(shown, ['maxRows=50']);
        await tab.press('Masks', card);
        await tab.shows('.suggestions code', ['users.email']);
        await tab.press('Mask these');
        await tab.shows(shown, ['maxRows=50', 'mask=users.email']);

        await tab.press('Browse', card);
        await tab.openTable('users');
        await tab.shows('tbody td', /^1\nmasked:/);
        assert.doesNotMatch(await tab.content(), /ann@/);
        await tab.press('Show real values');
        await tab.shows('tbody td', ['1', 'ann@example.com']);
        await tab.reload();
        await tab.shows('tbody td', /^1\nmasked:/);
        assert.equal((await page.box.log('-c', name, '--search', 'revealed')).length, 1);

        await tab.go('Connections');
        await tab.press('Remove', card);
        await tab.press('Cancel');
        assert.ok((await page.box.call('db_list')).profiles.some((profile) => profile.name === name));
        await tab.press('Remove', card);
        await tab.press('Remove', tab.locator('dialog'));
        await card.waitFor({ state: 'detached' });
    });

    test('"It has none" asks first', async (t) => {
        const tab = await open(t, 'connections');
        await tab.press('Enter password', tab.locator(`[data-name="${names.postgres}"]`));
        await tab.press('It has none');
        await tab.press('Cancel', tab.getByRole('dialog', { name: /without a password/ }));
        assert.equal((await page.box.call('db_query', { profile: names.postgres, query: 'SELECT 1' })).ok, true);
    });
});
