// The page's server, without a browser: whom it admits, what it refuses, and that no client holds up another.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { program, sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { allText } from '../support/connections.mjs';
import { freshDatabase } from '../support/database.mjs';
import { servePage } from '../support/page.mjs';
import { ROOT, freePort, needs, scratchFolder, waitUntil } from '../support/system.mjs';

const PAGE_FOLDER = path.join(ROOT, 'tools/src/front/page/assets');
const COUNTING = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';
const MIB = 1024 * 1024;
const SUITE = { ...needs('script'), concurrency: 3 };

async function setUp(t) {
    const db = await freshDatabase('sqlite');
    await db.exec('CREATE TABLE t (n)');
    const box = askingSandbox(db);
    const ui = await servePage(t, box);
    const call = (args, more) => ({ project: box.cwd, tool: 'db_query', arguments: args, ...more });
    return {
        db, box, ui,
        values: async () => (await db.rows('SELECT n FROM t ORDER BY n')).flat(),
        query: async (args, more) => (await ui.api('call', call(args, more))).answer,
        startQuery: (args) => ui.connect(ui.format('api/call', { body: JSON.stringify(call(args)) })),
        shown: async () => (await ui.api('request', { id: await ui.watch(({ waiting }) => waiting[0]) })).request,
    };
}

describe('starting', SUITE, () => {
    test('without a terminal it serves nothing', async () => {
        const { status, stdout, stderr } = await sandbox().run(['ui']);
        assert.deepEqual([status, stdout], [3, '']);
        assert.match(stderr, /terminal/);
        assert.doesNotMatch(stderr, /http:/);
    });

    test('the secret is new each time, and is in no file, redirected output included', async (t) => {
        const { box, ui, query } = await setUp(t);
        await query({ query: 'SELECT 1' });
        const redirected = box.terminal(['-c', 'exec "$0" ui >out 2>&1', program()], { binary: 'sh' });
        const [, secret] = await redirected.waitFor(/:\d+\/(\w+)\//);
        redirected.write('\x03');
        await redirected.done;
        assert.match(secret, /^[0-9a-f]{48}$/);
        assert.notEqual(secret, ui.secret);
        assert.equal(fs.readFileSync(path.join(box.cwd, 'out'), 'utf8'), '');
        assert.doesNotMatch(allText(box.home) + allText(box.cwd), new RegExp(`${secret}|${ui.secret}`));
    });

    test('--port is heeded, and one in use is named', async (t) => {
        const port = await freePort(), box = sandbox();
        assert.equal((await servePage(t, box, ['--port', port])).port, String(port));
        const { status, stdout } = await box.terminal(['ui', '--port', port]).done;
        assert.equal(status, 4);
        assert.match(stdout, new RegExp(`could not listen on 127.0.0.1:${port}[^]*--port`));
    });

    test('Ctrl-C ends running statements and withdraws its own requests', async (t) => {
        const { box, ui, startQuery, shown, values } = await setUp(t);
        startQuery({ query: `${COUNTING} SELECT count(*) FROM n`, timeout: 600_000 });
        startQuery({ query: 'INSERT INTO t VALUES (1)', readOnly: false });
        await shown();
        await ui.stop();
        assert.deepEqual(await box.inner('waiting'), []);
        assert.deepEqual(await values(), []);
    });
});

describe('admission', SUITE, () => {
    test('every file of the page is served as it is in the source, and no other', async (t) => {
        const { ui } = await setUp(t);
        for (const name of fs.readdirSync(PAGE_FOLDER).filter((each) => each !== 'types.js')) { // which only tsc reads
            assert.equal((await ui.send(name)).body, fs.readFileSync(path.join(PAGE_FOLDER, name), 'utf8'), name);
        }
        for (const name of ['absent.js', '../ui.h', './app.js', 'api/watch']) assert.equal((await ui.send(name)).status, 404, name);
    });

    test('every response forbids framing, foreign sources and caching', async (t) => {
        const { ui } = await setUp(t);
        const responses = [ui.send(''), ui.send('absent'), ui.send('', { prefix: '/' }), ui.send('api/watch', { body: '{}' })];
        for (const { headers } of await Promise.all(responses)) {
            assert.match(headers['content-security-policy'], /^default-src 'none'; script-src 'self';.* frame-ancestors 'none'/);
            assert.doesNotMatch(headers['content-security-policy'], /unsafe|\*|data:/);
            assert.deepEqual([headers['x-frame-options'], headers['x-content-type-options'], headers['cache-control']], ['DENY', 'nosniff', 'no-store']);
            assert.deepEqual(Object.keys(headers).filter((name) => /^access-control|cookie/.test(name)), []);
        }
    });

    test('without the secret, the host or the origin, nothing is shown and nothing is approved', async (t) => {
        const { box, ui, shown, values } = await setUp(t);
        const asker = await box.ask({ query: 'INSERT INTO t VALUES (1)' });
        const { id, digest } = await shown();
        const body = JSON.stringify({ id, digest, approves: true });
        const flipped = (at) => `/${[...ui.secret].with(at, ui.secret.at(at) === '0' ? '1' : '0').join('')}/`;
        const strangers = [
            ...['/', '//', flipped(0), flipped(-1), `/${ui.secret.slice(0, -1)}/`, `/${ui.secret}0/`, `/?/${ui.secret}/`].map((prefix) => ({ prefix })),
            ...['null', '', 'http://other.invalid', 'http://127.0.0.1:1', `https://${ui.host}`, `http://${ui.host}0`].map((Origin) => ({ headers: { Origin } })),
            ...['other.invalid', 'localhost.other.invalid', '127.0.0.1.other.invalid', 'localhost:1@other.invalid', '']
                .map((Host) => ({ headers: { Host, Origin: `http://${Host}` } })),
        ];
        const responses = await Promise.all([
            ...strangers.flatMap((stranger) => [ui.send('', stranger), ui.send('api/answer', { ...stranger, body })]),
            ui.send('api/answer', { body, headers: { Origin: undefined } }),
        ]);
        assert.deepEqual([...new Set(responses.map((response) => `${response.status} ${response.body}`))],
            ['403 Open the whole address that "agentdb ui" printed. It is new at each start.']);
        assert.equal((await box.inner('waiting')).length, 1);
        assert.deepEqual(await values(), []);

        const tunnelled = await ui.send('api/answer', { body, headers: { Host: 'localhost:9', Origin: 'http://localhost:9' } });
        assert.equal(tunnelled.body, '{}');
        assert.equal((await asker.answer()).affectedRows, 1);
    });

    test('a malformed or oversized request is refused by name', async (t) => {
        const { ui } = await setUp(t);
        const get = ui.format('');
        const posting = (headers) => ui.format('api/watch', { body: '', headers });
        const cases = [
            [400, 'nonsense\r\n\r\n'],
            [400, get.replaceAll('\r', '')],
            [400, get.replace('HTTP/1.1', 'HTTP/2')],
            [400, get.replace('Host:', 'Host :')],
            [400, ui.format('', { headers: { Host: undefined } })],
            [400, ui.format('', { headers: { host: 'localhost' } })],
            [400, ui.format('', { headers: { Cookie: 'a\0b' } })],
            ...['-1', '1e3', '', '1, 1'].map((length) => [400, posting({ 'Content-Length': length })]),
            [405, get.replace('GET', 'OPTIONS')],
            [411, posting({ 'Transfer-Encoding': 'chunked' })],
            [413, posting({ 'Content-Length': 32 * MIB + 1 })],
            [413, posting({ 'Content-Length': '9'.repeat(30) })],
            [431, ui.format('', { headers: { Cookie: 'c'.repeat(64 * 1024) } })],
            [200, ui.format('', { headers: { Cookie: 'c'.repeat(63 * 1024) } })],
        ];
        for (const [status, bytes] of cases) assert.equal((await ui.connect(bytes).response()).status, status, bytes.slice(0, 200));
    });

    test('a body of the wrong shape is a validation error on every route', async (t) => {
        const { box, ui } = await setUp(t);
        const project = JSON.stringify(box.cwd);
        const bodies = ['', '[]', '{', '['.repeat(1000), '{}', `{"project":${project},"id":1,"tool":1,"name":1,"arguments":[]}`];
        for (const route of ['request', 'answer', 'call', 'classify', 'change', 'tables', 'table', 'preview']) {
            for (const body of bodies) {
                const reply = JSON.parse((await ui.send(`api/${route}`, { body })).body);
                assert.equal((reply.answer ?? reply).error?.kind, 'validation', `${route} ${body}`);
            }
        }
    });

    test('only projects in which agentdb was used are open to it', async (t) => {
        const { db, box, ui } = await setUp(t);
        const project = scratchFolder({ '.env': `OTHER_DATABASE_URL=${db.uri}\n` });
        assert.match((await ui.api('call', { project, tool: 'db_list' })).error.message, /has not lately been used/);
        await box.run(['list'], { cwd: project });
        assert.equal((await ui.api('call', { project, tool: 'db_list' })).answer.profiles.length, 1);
        await ui.api('call', { tool: 'db_list' });
        assert.deepEqual((await ui.api('watch')).projects, [project, box.cwd], 'the page\'s own calls are not a use');
    });
});

describe('nobody is held up', SUITE, () => {
    test('by more silent, slow or oversized clients than there are places', async (t) => {
        const { box, ui, shown } = await setUp(t);
        const whole = ui.format('api/watch', { body: '{}' });
        const admitted = ui.connect(whole.slice(0, -1));
        const asker = await box.ask({ query: 'INSERT INTO t VALUES (1)' });
        const oversized = ui.connect(ui.format('api/watch', { body: 'x'.repeat(4 * MIB), headers: { 'Content-Length': 1024 * MIB } }));
        assert.equal((await oversized.response()).status, 413);
        for (let i = 0; i < 200; i++) ui.connect(whole.slice(0, i % 60));

        const { id, digest } = await shown();
        await ui.api('answer', { id, digest, approves: true });
        assert.equal((await asker.answer()).affectedRows, 1);
        admitted.write('}');
        assert.equal((await admitted.response()).status, 200, 'strangers lose their places first');
    });

    test('by a response that is not read, or a statement that does not end', async (t) => {
        const { box, startQuery, query } = await setUp(t);
        const large = { query: `${COUNTING} SELECT hex(zeroblob(1000)) AS h FROM n LIMIT 4000`, maxRows: 4000, maxBytes: 16 * MIB };
        const unread = startQuery(large), endless = startQuery({ query: `${COUNTING} SELECT count(*) FROM n`, timeout: 600_000 });
        await waitUntil(async () => (await box.log()).length === 1, 'the large read');
        assert.deepEqual((await query({ query: 'SELECT 1 AS n' })).rows, [{ n: 1 }]);
        assert.equal(JSON.parse((await unread.response()).body).answer.rowCount, 4000);
        endless.destroy();
        await waitUntil(async () => (await box.log('--failed')).length === 1, 'the statement to end with its client');
    });

    test('by a request that comes a byte at a time', async (t) => {
        const { ui } = await setUp(t);
        const socket = ui.connect().setNoDelay();
        for (const byte of ui.format('api/watch', { body: '{}' })) {
            socket.write(byte);
            assert.equal((await ui.send('icon.svg')).status, 200);
        }
        assert.deepEqual(JSON.parse((await socket.response()).body).waiting, []);
    });
});

describe('answering', SUITE, () => {
    test('of many answers at once exactly one wins, and the outcome follows', async (t) => {
        const { box, ui, shown, values } = await setUp(t);
        await box.ask({ query: 'INSERT INTO t VALUES (1)' });
        const { id, digest } = await shown();
        const replies = await Promise.all(Array.from({ length: 12 }, () => ui.api('answer', { id, digest, approves: true })));
        assert.deepEqual(replies.map(({ error }) => error?.kind ?? 'won').sort(), [...Array(11).fill('policy'), 'won']);
        assert.equal(await ui.watch(({ notes }) => notes[0].outcome), 'Done: 1 row affected.');
        assert.deepEqual(await values(), ['1']);
    });

    test('only true approves, and only the text that was shown', async (t) => {
        const { box, ui, shown, values } = await setUp(t);
        for (const answer of [{}, { approves: 'true' }, { approves: 1 }, { approves: true, digest: '0'.repeat(64) }]) {
            const asker = await box.ask({ query: 'INSERT INTO t VALUES (1)' });
            const { id, digest } = await shown();
            await ui.api('answer', { id, digest, ...answer });
            assert.equal((await asker.answer()).error.kind, 'policy');
        }
        assert.deepEqual(await values(), []);
    });

    test('its own statements meet the same gates and queue, and die with their client', async (t) => {
        const { box, ui, query, startQuery, shown, values } = await setUp(t);
        const insert = { query: 'INSERT INTO t VALUES (1)' };
        assert.equal((await query(insert)).error.kind, 'policy');
        const abandoned = startQuery({ ...insert, readOnly: false });
        await shown();
        abandoned.destroy();
        await waitUntil(async () => (await box.log()).length === 2, 'the withdrawal');

        const answer = query({ ...insert, readOnly: false });
        const { id, digest } = await shown();
        assert.deepEqual(await values(), []);
        await ui.api('answer', { id, digest, approves: true });
        assert.equal((await answer).affectedRows, 1);
        assert.deepEqual((await box.log()).map(({ asker, decision }) => `${asker}: ${decision}`),
            ['agentdb ui: refused', 'agentdb ui: withdrawn', 'agentdb ui: approved']);
    });

    test('reads, classes, catalogs and history run side by side', async (t) => {
        const { ui, query } = await setUp(t);
        await Promise.all(Array.from({ length: 8 }, async (_, worker) => {
            for (let n = worker * 10; n < worker * 10 + 4; n++) {
                assert.deepEqual((await query({ query: 'SELECT ? AS n', params: [n] })).rows, [{ n }]);
                assert.equal((await ui.api('classify', { arguments: { query: 'DROP TABLE t' } })).answer.class, 'destructive');
                assert.equal((await ui.api('tables')).answer.tables[0].label, 't');
                assert.equal((await ui.api('history')).records[0].statement, 'SELECT ? AS n');
            }
        }));
        assert.equal((await ui.api('history')).records.length, 32);
    });
});
