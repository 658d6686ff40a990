// What became of a request or a write is told truly, in the terminal and in the log.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { program } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { needsServer } from '../support/servers.mjs';
import { ROOT, launch, waitUntil, writeFiles } from '../support/system.mjs';

const ALLOW = { env: { AGENTDB_WRITES: 'allow' } };
const BOTH_GATES = { readOnly: false, allowDestructive: true };
const ENDLESS = 'INSERT INTO t WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r';
const pick = (records, ...keys) => records.map((record) => keys.map((key) => record[key]).join(' ').trim());
const table = async (box, ...flags) => (await box.run(['log', '--format', 'table', ...flags])).stdout;

async function setUp(engine = 'sqlite', options = {}) {
    const db = await freshDatabase(engine);
    if (engine !== 'mongodb') await db.exec('CREATE TABLE t (n int UNIQUE); INSERT INTO t VALUES (0)');
    return { db, box: askingSandbox(db, options) };
}

describe('outcomes', { concurrency: 3 }, () => {
    test('the terminal tells how a request ended that was decided elsewhere', async () => {
        const { box } = await setUp();
        const screen = box.approver(['--watch']);
        const approve = async () => {
            const [{ id, digest }] = await box.inner('waiting');
            await box.inner('answer', id, digest);
        };
        for (const [index, [n, end, told]] of [
            [1, approve, /Approved elsewhere; done: 1 row affected\./],
            [0, approve, /Approved elsewhere; failed: UNIQUE constraint failed/],
            [2, (asker) => asker.kill(), /Withdrawn by its asker\. Nothing ran\./],
            [3, (asker) => asker.kill('SIGKILL'), /Abandoned: its asker ended\. Nothing ran\./],
        ].entries()) {
            const asker = await box.ask({ query: `INSERT INTO t VALUES (${n})` });
            await screen.waitFor(new RegExp(`(?:[^]*?Execute\\? ){${index + 1}}`));
            await end(asker);
            await screen.waitFor(told);
        }
        screen.kill();
    });

    test('a killed asker leaves one record, without values, whoever finds it', async () => {
        const { box } = await setUp();
        const waiting = await box.ask({ query: 'INSERT INTO t VALUES (8675309)' });
        waiting.kill('SIGKILL');
        await waiting.done;
        await Promise.all(Array.from({ length: 6 }, () => box.run(['status'])));

        const running = await box.ask({ query: ENDLESS });
        const [{ id, digest }] = await box.inner('waiting');
        const outcome = box.inner('answer', id, digest);
        await waitUntil(async () => (await box.log('--outcome', 'running')).length, 'the write to start');
        running.kill('SIGKILL');
        assert.equal((await outcome).ending, 'unknown');
        const records = await box.log();
        assert.deepEqual(pick(records, 'class', 'decision', 'outcome', 'ending'), ['write abandoned policy', 'write approved unknown unknown']);
        assert.deepEqual([records[0].statement, records[0].folder], ['INSERT INTO t VALUES (?)', box.cwd]);
    });

    test('an outcome is owner-only, holds no parameter, and goes after an hour', async () => {
        const { box } = await setUp();
        const folder = path.join(box.state, 'outcomes');
        const { shown: { id } } = await box.approved({ query: 'INSERT INTO t VALUES (?)', params: [8675309] });
        const kept = fs.readFileSync(path.join(folder, id), 'utf8');
        assert.deepEqual([JSON.parse(kept).version, kept.includes('8675309')], [1, false]);
        assert.deepEqual([folder, path.join(folder, id)].map((file) => fs.statSync(file).mode & 0o777), [0o700, 0o600]);
        fs.utimesSync(path.join(folder, id), 0, Date.now() / 1000 - 3601);
        const later = await box.approved({ query: 'INSERT INTO t VALUES (5)' });
        assert.deepEqual(fs.readdirSync(folder), [later.shown.id]);
    });

    test('the log names the agent above any shells, as the request does', async () => {
        const { box } = await setUp();
        const asker = box.start(['-c', 'sh -c \'sh -c "$0 query --write \\"DELETE FROM t WHERE n = 1\\"; :"; :\' "$0"; :', program()], { binary: 'bash', input: '' });
        const [{ id, digest, facts }] = await waitUntil(async () => (await box.inner('waiting')).length && box.inner('waiting'), 'the request');
        await box.inner('answer', id, digest);
        await asker.done;
        assert.match(facts[0].text, /^sh, under node/);
        assert.equal((await box.log('--asker', facts[0].text)).length, 1);
    });

    test('a script that is partly applied is no plain error', needsServer('mariadb'), async () => {
        const { box } = await setUp('mariadb');
        const asker = await box.ask({ query: 'INSERT INTO t VALUES (1); CREATE TABLE u (n int); INSERT INTO t VALUES (0)' });
        const screen = box.approver();
        await screen.reply('yes');
        await asker.done;
        assert.match((await screen.done).stdout, /Partly applied: |still running/);
        assert.deepEqual(pick(await box.log('--outcome', 'partial'), 'outcome', 'ending'), ['database partial']);
        assert.match(await table(box), /partly applied/);
    });

    test('nor is an insert of which two documents stay', needsServer('mongodb'), async () => {
        const { box } = await setUp('mongodb', ALLOW);
        const insert = (...ids) => box.call('db_query', { collection: 'c', action: 'insert', query: ids.map((_id) => ({ _id })), readOnly: false });
        await insert(1, 2, 2, 3);
        await insert(1, 4);
        assert.deepEqual(pick(await box.log(), 'outcome', 'ending'), ['database partial', 'database']);
    });

    test('a count in the table is true, or absent', needsServer('postgres'), async () => {
        const { box } = await setUp('postgres', ALLOW);
        for (const query of ['INSERT INTO t SELECT generate_series(1, 19)', 'WITH d AS (DELETE FROM t WHERE n >= 0 RETURNING n) SELECT count(*) FROM d',
            'TRUNCATE t', 'DO $$ BEGIN END $$', 'DROP TABLE t', 'SELECT generate_series(1, 3)']) await box.call('db_query', { query, ...BOTH_GATES });
        const counts = [...(await table(box)).matchAll(/ok +[│|] +(\d*) +[│|]/g)].map(([, count]) => count);
        assert.match(counts.join(), /^19,(20)?,,,,3$/);
    });
});

describe('searching the log', { concurrency: 3 }, () => {
    test('words are found in values and outcomes, never in keys, and a nested project is another', async () => {
        const { box } = await setUp();
        const nested = path.join(box.cwd, 'inner');
        for (const root of [box.cwd, nested]) writeFiles(root, { '.git/HEAD': '', 'src/x': '' });
        const record = (members) => `${JSON.stringify({ version: 1, time: '2025-01-31T09:30:00Z', folder: box.cwd, class: 'write', decision: 'allowed', outcome: 'ok', ...members })}\n`;
        writeFiles(box.state, {
            'audit.jsonl': [
                { statement: 'a "Quoted"\\Näme', folder: `${box.cwd}/src`, affectedRows: 77 },
                { statement: 'b', folder: `${nested}/src`, outcome: 'database', ending: 'partial' },
                { statement: 'c "class":"read"', folder: `${box.cwd}/gone`, rows: 77 },
                { statement: 'd', folder: `${box.cwd}-two`, decision: 'declined', outcome: 'policy' },
            ].map(record).join(''),
        });
        for (const [flags, found] of [
            [['--search', '"quoted"\\nä'], 'a'], [['--search', 'partly APPLIED'], 'b'], [['--search', 'applied partly'], ''],
            [['--search', 'decision'], ''], [['--search', '77'], 'a'],
            [['--here'], 'ac'], [['--here', '-C', nested], 'b'], [['--writes'], 'abcd'], [['--outcome', 'declined,partial'], 'bd'],
        ]) assert.equal((await box.log(...flags)).map(({ statement }) => statement[0]).join(''), found, flags.join(' '));
        assert.equal((await box.run(['log', '--outcome', 'ran'])).status, 2);
    });

    test('what release 1.0.0 stored still opens', async (t) => {
        const { box } = await setUp();
        const stored = (name) => fs.readFileSync(path.join(ROOT, 'test/approval/version-1', name), 'utf8');
        const id = Date.now().toString(16).padStart(12, '0') + stored('request').match(/"id":"\w{12}(\w{8})"/)[1];
        writeFiles(box.state, {
            'audit.jsonl': stored('audit.jsonl'),
            [`queue/${id}.waiting`]: stored('request'),
            'recent/0.json': stored('recent.json').replace('/shop', box.cwd),
        });
        const asker = launch('flock', ['-F', path.join(box.queue, `${id}.waiting`), 'sh', '-c', 'echo locked; read -r _']);
        t.after(() => asker.kill());
        await asker.waitFor(/locked/);
        assert.deepEqual((await box.inner('waiting'))[0].statements, [{ label: 'Statement', text: 'INSERT INTO t VALUES (2)' }]);
        assert.deepEqual(pick(await box.log(), 'class', 'decision', 'outcome'), ['read allowed ok', 'write allowed ok', 'destructive refused policy']);
        assert.deepEqual(await box.inner('projects'), [box.cwd]);
    });
});
