// In a real browser: the audit log, taking a write back, and which project is shown.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { eachManner } from '../support/person.mjs';
import { needsServer } from '../support/servers.mjs';
import { writeFiles } from '../support/system.mjs';

const ENGINES = ['sqlite', 'postgres', 'mongodb', 'redis'];
const dbs = {};
let nested, last = 0;

/** 17 writes and then 2,000 reads, as the first release wrote them. */
function writeOldLog(box) {
    const record = (members) => `${JSON.stringify({
        version: 1, time: '2025-01-31T09:30:00Z', asker: 'zsh', folder: box.cwd, connection: 'old', driver: 'postgres', class: 'read',
        statement: 'SELECT ?', decision: 'allowed', outcome: 'ok', rows: 1, elapsedMs: 3, ...members,
    })}\n`;
    const write = (n) => record({ class: 'write', statement: `DELETE FROM old_${n}`, ...n % 4 ? { affectedRows: 1200 + n } : { decision: 'declined', outcome: 'policy', asker: 'agent' } });
    writeFiles(box.state, { 'audit.jsonl': Array.from({ length: 2017 }, (_, n) => n < 17 ? write(n) : record({ statement: `SELECT c${n}` })).join('') });
}

async function makeBox() {
    await Promise.all(ENGINES.map(async (engine) => { dbs[engine] = await freshDatabase(engine); }));
    const box = askingSandbox(dbs.sqlite, { files: { '.env': ENGINES.map((engine) => `${engine.toUpperCase()}_DATABASE_URL=${dbs[engine].uri}\n`).join('') } });
    writeFiles(nested = path.join(box.cwd, 'vendor/inner'), { '.git/HEAD': '', '.env': `DATABASE_URL=${dbs.sqlite.uri}\n` });
    fs.mkdirSync(path.join(box.cwd, '.git'));
    writeOldLog(box);
    await dbs.sqlite.exec('CREATE TABLE t (n INTEGER PRIMARY KEY, note TEXT)');
    await dbs.postgres.exec('CREATE TABLE a (n int); CREATE TABLE b AS SELECT generate_series(1, 20) n; CREATE TABLE c (n int)');
    await dbs.redis.exec('MSET x 1 y 1 z 1');

    const { profiles } = await box.call('db_list');
    const write = (engine, query, more) => box.call('db_query',
        { profile: profiles.find(({ driver }) => driver === engine).id, query, readOnly: false, allowDestructive: true, ...more }, { env: { AGENTDB_WRITES: 'allow' } });
    for (const query of ['TRUNCATE a', 'DROP TABLE c', 'DO $$ BEGIN END $$', 'WITH d AS (DELETE FROM b WHERE n > 0 RETURNING n) SELECT count(*) FROM d']) await write('postgres', query);
    for (const query of ['DEL nothing', 'DEL x y z']) await write('redis', query);
    await write('mongodb', [1, 2, 2, 3].map((_id) => ({ _id })), { collection: 'halfway', action: 'insert' });
    const killed = await box.ask({ profile: dbs.sqlite.name, query: 'UPDATE t SET note = \'unheard\' WHERE n < 0' });
    killed.kill('SIGKILL');
    await killed.done;
    return box;
}

eachManner('history', { skip: ENGINES.map((engine) => needsServer(engine).skip).find(Boolean) }, makeBox, (page) => {
    const lines = (count, pattern) => new RegExp(`^(?:${pattern}\n){${count - 1}}${pattern}$`);
    const endingOf = (text) => `.log li:has(code:text-matches("${text}")) .ending`;

    async function open(t, view) {
        await page.box.run(['list']); // the project last used
        return page.open(t, view);
    }

    test('filters and words search the whole log, a page at a time', async (t) => {
        const tab = await open(t, 'history');
        await tab.choose('Connection', 'old');
        await tab.shows('.log code', /^SELECT c2016\n[^]*\nSELECT c1917$/);
        await tab.press('Older');
        await tab.shows('.log code', /^SELECT c1916\n[^]*\nSELECT c1817$/);
        await tab.press('Newer');
        await tab.shows('.log code', /^SELECT c2016\n/);
        await tab.press('Writes');
        await tab.shows('.log code', lines(17, 'DELETE FROM old_\\d+'));
        await tab.choose('Outcome', 'Ran');
        await tab.shows('.log .ending', lines(12, '1,2\\d\\d rows affected · 3 ms'));
        await tab.enter('Search the history', '1,215 ROWS affected');
        await tab.shows('.log code', ['DELETE FROM old_15']);
        await tab.enter('Search the history', '');
        await tab.choose('Outcome', 'Any outcome');
        await tab.choose('Asker', 'agent');
        await tab.reload();
        await tab.shows('.log .ending', lines(5, 'declined'));
        await tab.fitsItsWindow();
    });

    test('a count is true or absent, and what was partly applied or abandoned says so', async (t) => {
        const tab = await open(t, 'history');
        await tab.press('Writes');
        for (const text of ['TRUNCATE a', 'DROP TABLE c', 'DO ']) await tab.shows(endingOf(text), /^done · [^·]*$/);
        await tab.shows(endingOf('WITH d'), /^(done|20 rows affected) · [^·]*$/);
        await tab.shows(endingOf('DEL '), /^(done|3 rows affected) · .*\n(done|0 rows affected) · .*$/);
        await tab.shows(endingOf('WHERE n < '), ['abandoned']);
        await tab.enter('Search the history', 'partly applied');
        await tab.shows('.log li', /^insert halfway[^\n]*partly applied$/);
    });

    test('the log names the asker as the card did, and Undo takes the write back', async (t) => {
        const n = ++last, tab = await open(t, 'requests'), present = () => dbs.sqlite.exec(`SELECT count(*) FROM t WHERE n = ${n}`);
        const asker = await page.box.ask({ profile: dbs.sqlite.name, query: `INSERT INTO t (n) VALUES (${n})` });
        const name = await tab.locator('.request .facts > div', { hasText: 'Asked by' }).locator('dd').textContent();
        await tab.press('Execute');
        await asker.done;
        await tab.go('History');
        await tab.locator('.log li:first-child .meta').getByText(name, { exact: true }).waitFor();
        await tab.press('Undo', tab.locator('.log li:first-child'));
        await tab.shows('dialog .headline', /^Deletes 1 row/);
        assert.equal(await present(), '1');
        await tab.press('Execute', tab.locator('dialog'));
        await tab.shows('dialog .notice', /^Undone\./);
        assert.equal(await present(), '0');
        await tab.press('Done');
        await tab.shows('.log li:nth-child(2) > div', ['INSERT INTO t (n) VALUES (?)']);
    });

    test('another project replaces nothing that is being read, has records of its own, and stays chosen', async (t) => {
        const tab = await open(t, 'query'), column = `inner${++last}`;
        await tab.choose('Connection', `${dbs.sqlite.name} · SQLite`);
        await tab.enter('Statement', 'SELECT 42 AS answer');
        await tab.press('Run');
        await tab.shows('tbody td', ['42']);
        await page.box.run(['query', `SELECT 1 AS ${column}`], { cwd: nested });
        await tab.shows('#projects option', ['inner', 'project']);
        await tab.shows('tbody td', ['42']);
        await tab.go('History');
        await tab.shows('.log li:first-child code', ['SELECT ? AS answer']);
        await tab.choose('Project', 'inner');
        await page.box.run(['list']);
        await tab.reload();
        await tab.shows('.log code', new RegExp(`^SELECT \\? AS ${column}(\nSELECT \\? AS inner\\d+)*$`));
    });
});
