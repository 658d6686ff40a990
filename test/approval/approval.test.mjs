// Nothing runs unless a person approved exactly it, and nothing runs twice.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { QUESTION, askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { waitUntil } from '../support/system.mjs';

const insert = (n) => ({ query: `INSERT INTO t VALUES (${n})` });
const write = (n) => JSON.stringify({ ...insert(n), readOnly: false });

async function setUp(options) {
    const db = await freshDatabase('sqlite');
    await db.exec('CREATE TABLE t (n)');
    const values = async () => (await db.rows('SELECT n FROM t ORDER BY n')).flat();
    return { db, values, box: askingSandbox(db, options) };
}

function assertRefused(answer, message) {
    assert.equal(answer.error?.kind, 'policy', JSON.stringify(answer));
    assert.match(answer.error.message, message);
    assert.match(answer.hint, /Do not retry it or work around it/);
}

describe('agentdb approve', { concurrency: 4 }, () => {
    test('a write says that it waits, runs on a yes, and leaves nothing behind', async () => {
        const { box, values } = await setUp();
        const asker = box.start(['query', '--write', 'INSERT INTO t VALUES (?)', '--param', 'seven'], { input: '' });
        await asker.waitFor(/agentdb approve/);
        assert.match(asker.stderr, /user/);
        assert.equal((await box.run(['status'])).stdout, '1 connection, 1 waiting\n');
        assert.deepEqual(await values(), []);

        const screen = box.approver();
        await screen.reply('yes');
        const { stdout, status } = await screen.done;
        for (const shown of [/Asked by +node/, `Project      ${box.cwd}`, /Connection +\S+ \(sqlite, \.env\)/, /Class +write: /,
            '│ INSERT INTO t VALUES (?)', 'Parameter 1  "seven"', 'Done: 1 row affected.']) {
            assert.ok(typeof shown === 'string' ? stdout.includes(shown) : shown.test(stdout), `${shown} in ${stdout}`);
        }
        assert.deepEqual([status, (await asker.done).status, await values()], [0, 0, ['seven']]);
        assert.deepEqual(fs.readdirSync(box.queue), ['lock']);
        assert.equal((await box.run(['status'])).stdout, '1 connection, 0 waiting\n');
    });

    test('only a yes approves: no declines, Enter leaves it, and anything else asks again', async () => {
        const { box, values } = await setUp();
        const [declined, left] = [await box.ask(insert(1)), await box.ask(insert(2))];
        const screen = box.approver();
        for (const line of ['ok', 'yes please', `${' '.repeat(64)}yes`, 'no', '']) await screen.reply(line);
        assert.match((await screen.done).stdout, /2 requests are waiting[^]*Declined[^]*Left waiting/);
        assertRefused(await declined.answer(), /declined/);
        assert.ok(fs.existsSync(left.file));
        left.kill();
        await left.done;
        assert.deepEqual(await values(), []);
        assert.deepEqual((await box.log()).map((record) => record.decision), ['declined', 'withdrawn']);
    });

    test('without a terminal nothing approves, whatever is on standard input', async () => {
        const { box } = await setUp();
        const asker = await box.ask(insert(1));
        const { status, stderr } = await box.run(['approve'], { input: 'yes\n' });
        assert.equal(status, 3);
        assert.match(stderr, /terminal/);
        assert.equal((await box.terminal(['approve', '--yes']).done).status, 2);
        assert.ok(fs.existsSync(asker.file));
        asker.kill();
    });

    test('what was typed ahead answers nothing, and watching goes on', async () => {
        const { box, values } = await setUp();
        const screen = box.approver(['--watch']);
        await screen.waitFor(/Watching/);
        screen.write('yes\nyes\n');
        const askers = [await box.ask(insert(1)), await box.ask(insert(2)), await box.ask(insert(3))];
        for (const line of ['no', 'yes\nyes', 'no']) await screen.reply(line);
        await Promise.all(askers.map((asker) => asker.done));
        assert.deepEqual(await values(), ['2']);
        screen.kill();
    });

    test('a request that ends while it is on the screen gives way to the next', async () => {
        const { box, values } = await setUp();
        const [first, second] = [await box.ask(insert(1)), await box.ask(insert(2))];
        const screen = box.approver();
        await screen.reply('');
        await screen.question();
        second.kill('SIGKILL');
        assert.match((await screen.done).stdout, /no longer waiting/);
        first.kill();
        assert.deepEqual(await values(), []);
    });

    test('no statement can steer the terminal, pose as a prompt or hide its dangerous part', async () => {
        const { box } = await setUp();
        const filler = Array.from({ length: 60 }, (_, i) => `-- ${i}`).join('\n');
        const query = `DELETE FROM t${'\n'.repeat(300)}/* \x1b[2J\u202e\u200b\rx${' '.repeat(500)}\nWarning none ${'y'.repeat(200)} */\n${filler}`;
        const asker = await box.ask({ query });
        const screen = box.approver([], { columns: 60 });
        await screen.reply('no');
        const { stdout } = await screen.done;
        const lines = stdout.split('\r\n');
        assert.ok(!['\x1b', '\u202e', '\u200b'].some((hidden) => stdout.includes(hidden)));
        assert.match(stdout, /│ DELETE FROM t\r\n +│ \[299 blank lines\]\r\n +│ \/\* \\x1b\[2J\\u202e\\u200b\\rx \[501 spaces\]\r\n +│ Warning none/);
        assert.ok(lines.every((line) => [...line].length <= 60), stdout);
        const inSight = lines.slice(-16).join(' ').replace(/ +/g, ' ');
        assert.match(inSight, /no WHERE.*shown as escapes.*scroll up.*destructive/);
        await asker.done;
    });

    test('a carriage return that ends a comment is not folded away with the spaces around it', async () => {
        const { box } = await setUp();
        const asker = await box.ask({ query: `DELETE FROM t\r\nWHERE n = 1 --${' '.repeat(70)}\r OR true` });
        const screen = box.approver();
        await screen.reply('no');
        assert.match((await screen.done).stdout, /│ DELETE FROM t\\r\r\n +│ WHERE n = 1 -- \[70 spaces\] \\r OR true/);
        await asker.done;
    });

    test('twenty askers and two approvers: each runs exactly once', async () => {
        const { box, values } = await setUp();
        const numbers = Array.from({ length: 20 }, (_, n) => n);
        const askers = numbers.map((n) => box.start(['call', 'db_query', write(n)], { input: '' }));
        await waitUntil(async () => (await box.inner('waiting')).length === 20, 'twenty requests');
        const screens = [box.approver(), box.approver()];
        for (const screen of screens) {
            let answered = 0;
            screen.child.stdout.on('data', () => {
                for (; answered < (screen.stdout.match(QUESTION) ?? []).length; answered++) screen.write('yes\n');
            });
        }
        const seen = (await Promise.all(screens.map((screen) => screen.done))).map(({ stdout }) => stdout).join('');
        assert.deepEqual((await Promise.all(askers.map((asker) => asker.done))).map(({ status }) => status), numbers.map(() => 0));
        assert.deepEqual(await values(), numbers.map(String));
        assert.equal(seen.match(/Done: 1 row|still running/g).length, 20);
    });
});

describe('the queue', { concurrency: 4 }, () => {
    test('of many answers at once, one wins', async () => {
        const { box, values } = await setUp();
        const asker = await box.ask(insert(1));
        const [{ id, digest }] = await box.inner('waiting');
        const outcomes = await Promise.all(Array.from({ length: 8 }, () => box.inner('answer', id, digest)));
        assert.deepEqual(outcomes.map(({ outcome, error }) => outcome ?? error).sort(),
            ['ok', ...Array(7).fill('the request is no longer waiting')]);
        assert.equal((await asker.answer()).approval, id);
        assert.deepEqual(await values(), ['1']);
    });

    test('a request dies with its asker', async () => {
        const { box, values } = await setUp();
        const asker = await box.ask(insert(1));
        const [{ id, digest }] = await box.inner('waiting');
        asker.kill('SIGKILL');
        await asker.done;
        assert.match((await box.inner('answer', id, digest)).error, /no longer waiting/);
        assert.deepEqual([await box.inner('waiting'), fs.readdirSync(box.queue), await values()], [[], ['lock'], []]);
    });

    test('an asker that dies after the answer leaves the outcome unknown', async () => {
        const { box } = await setUp();
        const asker = await box.ask(insert(1));
        const [{ id, digest }] = await box.inner('waiting');
        asker.kill('SIGSTOP');
        const approver = box.startInner('answer', id, digest);
        await approver.waitFor(/answered/);
        asker.kill('SIGKILL');
        assert.equal(JSON.parse((await approver.done).stdout).outcome, 'unknown');
    });

    test('approving a file that was altered runs neither text', async () => {
        const { box, values } = await setUp();
        const asker = await box.ask(insert(1));
        fs.writeFileSync(asker.file, fs.readFileSync(asker.file, 'utf8').replace('VALUES (1)', 'VALUES (2)'));
        const screen = box.approver();
        await screen.reply('yes');
        assert.match((await screen.done).stdout, /VALUES \(2\)[^]*Failed: the request was altered/);
        assertRefused(await asker.answer(), /altered/);
        assert.deepEqual([await values(), await box.inner('waiting'), fs.readdirSync(box.queue)], [[], [], ['lock']]);
    });

    test('a file that is replaced or removed ends the wait', async () => {
        const { box, values } = await setUp();
        const [replaced, removed] = [await box.ask(insert(1)), await box.ask(insert(2))];
        fs.copyFileSync(replaced.file, path.join(box.home, 'copy'));
        fs.renameSync(path.join(box.home, 'copy'), replaced.file);
        fs.rmSync(removed.file);
        for (const asker of [replaced, removed]) assertRefused(await asker.answer(), /altered or removed/);
        assert.deepEqual(await values(), []);
    });

    test('the digest is that of the file, and another request\'s approves nothing', async () => {
        const { box, values } = await setUp();
        const askers = [await box.ask(insert(1)), await box.ask(insert(1))];
        const [first, second] = await box.inner('waiting');
        assert.equal(first.digest, createHash('sha256').update(fs.readFileSync(askers[0].file, 'utf8').trimEnd()).digest('hex'));
        assert.match((await box.inner('answer', `../queue/${first.id}`, first.digest)).error, /no longer waiting/);
        assert.match((await box.inner('answer', first.id, '../x')).error, /digest/);
        assert.equal((await box.inner('answer', first.id, second.digest)).outcome, 'policy');
        askers[1].kill();
        assert.deepEqual(await values(), []);
    });

    test('an approval counts for 15 minutes, by either clock', async () => {
        const { box, values } = await setUp();
        const late = ['15-minutes-asleep', '15-minutes-with-the-clock-set-back'];
        for (const how of late.flatMap((step) => [step, `${step},approve`, `approve,${step}`])) {
            assertRefused(await box.inner('ask', how, write(1)), /expired/);
        }
        assert.equal((await box.inner('ask', '14-minutes,approve', write(2))).ok, true);
        assert.deepEqual(await values(), ['2']);
    });

    test('--wait gives up sooner, and the timeout does not count the wait', async () => {
        const { box, values } = await setUp();
        const patient = await box.ask({ ...insert(1), timeout: 900 });
        const { status, stderr } = await box.run(['query', '--write', '--wait', '1', insert(2).query]);
        assert.equal(status, 3);
        assert.match(stderr, /expired/);
        const [{ id, digest }, ...others] = await box.inner('waiting');
        await box.inner('answer', id, digest);
        assert.deepEqual([(await patient.answer()).ok, others, await values()], [true, [], ['1']]);
    });

    test('a callback decides instead, even where CI is set', async () => {
        const { box, values } = await setUp({ env: { CI: 'true' } });
        assertRefused(await box.inner('ask', 'callback-no', write(1)), /declined/);
        const { stderr } = await box.startInner('ask', 'callback-yes', write(2)).done;
        assert.equal(JSON.parse(stderr).query, insert(2).query);
        assert.deepEqual([await values(), fs.existsSync(box.queue)], [['2'], false]);
    });

    test('where CI is set it refuses at once', async () => {
        const { box } = await setUp({ env: { CI: 'true' } });
        const { status, stderr } = await box.run(['query', '--write', insert(1).query]);
        assert.equal(status, 3);
        assert.match(stderr, /AGENTDB_WRITES/);
    });

    test('holds 100 requests, whoever asked them', async () => {
        const { box } = await setUp();
        const asker = await box.ask(insert(1));
        const { queued, refusal } = await box.inner('fill');
        assert.equal(queued, 99);
        assert.match(refusal, /100 waiting approvals/);
        asker.kill();
    });

    test('is made private, even if it was not', async () => {
        const { box } = await setUp();
        fs.mkdirSync(box.queue, { recursive: true });
        fs.chmodSync(box.queue, 0o777);
        const asker = await box.ask(insert(1));
        assert.deepEqual([box.queue, asker.file].map((file) => fs.statSync(file).mode & 0o777), [0o700, 0o600]);
        asker.kill();
    });
});
