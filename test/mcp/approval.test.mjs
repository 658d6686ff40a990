// Over MCP too, nothing runs unless a person approved exactly it, and nothing runs twice.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { CLIENTS, bareServer, connectFor, stateless } from '../support/mcp.mjs';
import { needsRecentNode, waitUntil } from '../support/system.mjs';

const INSERT = { query: 'INSERT INTO t VALUES (?)', params: [7], readOnly: false };
const ENDLESS = {
    query: 'INSERT INTO t WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n',
    readOnly: false, timeout: 600_000,
};
const YES = { action: 'accept', content: { approve: true } };
const IMPATIENT = ['--wait', '1'];
const CAN_PROMPT = { elicitation: {} };

async function setUp(options) {
    const db = await freshDatabase('sqlite');
    await db.exec('CREATE TABLE t (n)');
    const box = askingSandbox(db, options);
    const waiting = (count) => waitUntil(async () => {
        const requests = await box.inner('waiting');
        return requests.length === count && requests;
    }, `${count} waiting`);
    return {
        db, box, waiting,
        values: async () => (await db.rows('SELECT n FROM t ORDER BY n')).flat(),
        /** Presses Execute as the page would, and gives the outcome. */
        async execute() {
            const [{ id, digest }] = await waiting(1);
            return box.inner('answer', id, digest);
        },
    };
}

/** A bare server, and ask() for a call's structured answer. */
async function serve(t, box, flags = IMPATIENT, capabilities = {}) {
    const server = bareServer(box, flags);
    t.after(server.close);
    await server.initialize('2025-11-25', capabilities);
    server.ask = async (...rest) => (await server.query(...rest)).result.structuredContent;
    server.prompt = () => server.find(({ method }) => method === 'elicitation/create');
    return server;
}

describe('pending', { concurrency: 4 }, () => {
    test('the server runs it on Execute, and keeps the outcome for the same call, with the id or without', async (t) => {
        const { box, values, execute, waiting } = await setUp();
        const { ask } = await serve(t, box);
        const { error, approval, hint, rows } = await ask(INSERT);
        assert.deepEqual([error.kind, rows], ['pending', null]);
        assert.match(hint, new RegExp(`Nothing has run.*agentdb approve.*agentdb ui.*${approval}`));

        const [{ id: profile }] = (await box.call('db_list')).profiles;
        const repeats = [INSERT, { ...INSERT, approval }, { profile, timeout: 5000, upsert: null, readOnly: false, params: [7], query: INSERT.query }];
        for (const answer of await Promise.all(repeats.map((args) => ask(args)))) assert.deepEqual([answer.error.kind, answer.approval], ['pending', approval]);
        assert.equal((await waiting(1))[0].id, approval);
        assert.deepEqual(await values(), []);

        assert.equal((await execute()).affectedRows, 1);
        assert.deepEqual(await values(), ['7']);
        for (const args of [INSERT, { ...INSERT, approval }, { ...INSERT, approval }]) {
            const answer = await ask(args);
            assert.deepEqual([answer.affectedRows, answer.approval], [1, approval]);
        }
        assert.deepEqual(await values(), ['7']);
        assert.deepEqual((await box.log()).map(({ decision, outcome }) => [decision, outcome]), [['approved', 'ok']]);

        const anew = await ask(INSERT);
        assert.equal(anew.error.kind, 'pending');
        assert.notEqual(anew.approval, approval);
    });

    test('twenty of the same call at once make one request, and all get its outcome', async (t) => {
        const { box, values, execute } = await setUp();
        const server = await serve(t, box);
        const first = await Promise.all(Array.from({ length: 20 }, () => server.ask(INSERT)));
        assert.equal(new Set(first.map(({ approval }) => approval)).size, 1);
        await execute();
        const second = await Promise.all(first.map(({ approval }) => server.ask({ ...INSERT, approval })));
        assert.ok(second.every(({ ok }) => ok));
        assert.deepEqual(await values(), ['7']);
    });

    test('other parameters are another request, and an id fits only its own', async (t) => {
        const { box, waiting } = await setUp();
        const other = await freshDatabase('sqlite');
        const { ask } = await serve(t, box);
        const [{ approval }] = await Promise.all([ask(INSERT), ask({ ...INSERT, params: ['7'] })]);
        for (const change of [{ params: [8] }, { query: `${INSERT.query} ` }, { uri: other.uri }, { maxAffectedRows: 5 }]) {
            assert.match((await ask({ ...INSERT, approval, ...change })).error.message, /is for another statement/);
        }
        assert.match((await ask({ ...INSERT, approval, upsret: true })).error.message, /unknown argument/);
        assert.match((await ask({ ...INSERT, approval: 'f'.repeat(20) })).error.message, /no request with that/);
        await waiting(2);
    });

    test('a call that is still waiting gets the outcome, having reported progress; reads go on meanwhile', async (t) => {
        const { box, values, execute } = await setUp();
        const server = await serve(t, box, ['--wait', '600'], CAN_PROMPT);
        const answer = server.ask(INSERT, { _meta: { progressToken: 0 } });
        const { params } = await server.find(({ method }) => method === 'notifications/progress');
        assert.equal(params.progressToken, 0);
        assert.match(params.message, /agentdb approve/);
        assert.deepEqual((await server.ask({ query: 'SELECT n FROM t' })).rows, []);
        await execute();
        assert.deepEqual([(await answer).affectedRows, (await answer).notices], [1, undefined]);

        const { id } = await server.prompt();
        await server.find((message) => message.method === 'notifications/cancelled' && message.params.requestId === id);
        server.send({ id, result: YES });
        await server.close();
        assert.deepEqual(await values(), ['7']);
    });

    test('a no on the terminal is kept too', async (t) => {
        const { box, values } = await setUp();
        const { ask } = await serve(t, box);
        const { approval } = await ask(INSERT);
        const screen = box.approver();
        await screen.reply('no');
        await screen.done;
        const answer = await waitUntil(async () => {
            const repeated = await ask(INSERT);
            return repeated.error.kind !== 'pending' && repeated;
        });
        assert.deepEqual([answer.error.kind, answer.approval, await values()], ['policy', approval, []]);
    });

    test('the request dies with the server', async (t) => {
        const { box, waiting } = await setUp();
        const server = await serve(t, box);
        await server.ask(INSERT);
        await server.close();
        await waiting(0);
        assert.deepEqual((await box.log()).map(({ decision }) => decision), ['withdrawn']);
    });

    test('where CI is set it is refused at once', async (t) => {
        const { box } = await setUp({ env: { CI: '1' } });
        const { error } = await (await serve(t, box)).ask(INSERT);
        assert.deepEqual([error.kind, /CI/.test(error.message)], ['policy', true]);
    });
});

describe('cancellation', { concurrency: 4 }, () => {
    test('withdraws the request, so that a late yes runs nothing; the same call then asks anew', async (t) => {
        const { box, values, waiting } = await setUp();
        const server = await serve(t, box, ['--wait', '600'], CAN_PROMPT);
        const call = server.query(INSERT);
        const { id } = await server.prompt();
        server.cancel(call);
        server.send({ id, result: YES });
        const again = server.query(INSERT);
        const second = await server.find((message) => message.method === 'elicitation/create' && message.id !== id);
        await waiting(1);
        server.send({ id: second.id, result: { action: 'decline' } });
        assert.equal((await again).result.structuredContent.error.kind, 'policy');
        await server.close();
        assert.deepEqual([await values(), server.messages.filter((message) => message.id === call.id)], [[], []]);
    });

    test('of one call leaves the request to another that waits for it', async (t) => {
        const { box, values } = await setUp();
        const server = await serve(t, box, ['--wait', '600'], CAN_PROMPT);
        const first = server.query(INSERT);
        const { id } = await server.prompt();
        const second = server.ask(INSERT, { _meta: { progressToken: 'second' } });
        await server.find(({ params }) => params?.progressToken === 'second');
        server.cancel(first);
        server.send({ id, result: YES });
        assert.deepEqual([(await second).ok, await values()], [true, ['7']]);
    });

    test('stops an approved statement, and a repeat learns that rather than run it again', async (t) => {
        const { box, values } = await setUp();
        const server = await serve(t, box, ['--wait', '600'], CAN_PROMPT);
        const call = server.query(ENDLESS);
        server.send({ id: (await server.prompt()).id, result: YES });
        await waitUntil(async () => (await box.log())[0]?.outcome === 'started', 'the statement to start');
        server.cancel(call);
        const { error, notices } = await server.ask(ENDLESS);
        assert.deepEqual([error.kind, await values()], ['timeout', []]);
        assert.match(notices[0], /made earlier.*nothing has run again/);
    });
});

for (const kind of CLIENTS) {
    describe(`the client's prompt (${kind.title})`, { concurrency: 4, ...needsRecentNode() }, () => {
        test('shows the request, and a yes runs it', async (t) => {
            const { box, values } = await setUp();
            const prompts = [];
            const onPrompt = ({ message }) => prompts.push(message) && YES;
            const { query } = await connectFor(t, box, kind, { onPrompt });
            assert.equal((await query({ ...INSERT, params: ['a\u202eb'] })).affectedRows, 1);
            assert.deepEqual([prompts.length, await values()], [1, ['a\u202eb']]);
            assert.match(prompts[0], /test-agent \(MCP\)[^]*write: [^]*INSERT INTO t VALUES \(\?\)[^]*"a\\u202eb"/);
        });

        test('a decline or an unticked box is a no', async (t) => {
            const { box, values, waiting } = await setUp();
            const answers = [{ action: 'decline' }, { action: 'accept', content: { approve: false } }];
            const { query } = await connectFor(t, box, kind, { onPrompt: () => answers.pop() });
            while (answers.length) assert.match((await query(INSERT)).error.message, /declined/);
            await waiting(0);
            assert.deepEqual(await values(), []);
        });

        test('a client that cancels has asked nobody', async (t) => {
            const { box, values, execute } = await setUp();
            const { query } = await connectFor(t, box, kind, { flags: ['--wait', '600'], onPrompt: () => ({ action: 'cancel' }) });
            const { error, approval, text } = await query(INSERT);
            assert.deepEqual([error.kind, text.includes(approval)], ['pending', true]);
            const repeated = query({ ...INSERT, approval });
            await execute();
            assert.deepEqual([(await repeated).ok, await values()], [true, ['7']]);
        });
    });
}

describe('answers to a prompt', { concurrency: 4 }, () => {
    test('only an explicit yes approves', async (t) => {
        const { box, values, waiting } = await setUp();
        const server = await serve(t, box, ['--wait', '600'], CAN_PROMPT);
        const responses = [
            { result: { action: 'accept' } }, { result: { action: 'accept', content: {} } },
            { result: { action: 'accept', content: { approve: 'true' } } }, { result: { action: 'cancel', content: { approve: true } } },
            { error: { code: -32601, message: 'no such method' } },
        ];
        for (const [n, response] of responses.entries()) {
            const answer = server.ask({ ...INSERT, params: [n] });
            const { id } = await server.find(({ params }) => params?.message?.includes(`Parameter 1  ${n}`));
            server.send({ id, ...response });
            assert.equal((await answer).error.kind, 'pending');
        }
        await waiting(responses.length);
        assert.deepEqual(await values(), []);
    });

    test('a yes that comes after pending still counts', async (t) => {
        const { box, values } = await setUp();
        const server = await serve(t, box, IMPATIENT, CAN_PROMPT);
        await server.ask(INSERT);
        await server.ask(INSERT);
        const prompts = server.messages.filter(({ method }) => method === 'elicitation/create');
        assert.equal(prompts.length, 1);
        server.send({ id: prompts[0].id, result: YES });
        await waitUntil(async () => (await values()).length, 'the row');
    });

    test('there is no prompt without forms, or for more than a dialog shows', async (t) => {
        const { box, waiting } = await setUp();
        const server = await serve(t, box);
        const answers = await Promise.all([
            server.ask(INSERT, stateless({ elicitation: { url: {} } })),
            server.ask({ ...INSERT, params: ['x'.repeat(10_000)] }, stateless(CAN_PROMPT)),
        ]);
        assert.deepEqual(answers.map(({ error }) => error.kind), ['pending', 'pending']);
        await waiting(2);
    });

    test('requestState is good for one answer, to its own statement', async (t) => {
        const { box, values } = await setUp();
        const server = await serve(t, box, ['--wait', '600']);
        const call = async (args, requestState, answer) => (await server.query(
            args, { ...stateless(CAN_PROMPT), requestState, inputResponses: answer && { approval: answer } })).result;
        const { requestState } = await call(INSERT);
        const [id] = requestState.split('.');
        for (const [args, state, answer] of [
            [INSERT, undefined, YES], [INSERT, id, YES], [INSERT, `${id}.${'0'.repeat(32)}`, YES],
            [INSERT, requestState, undefined], [{ ...INSERT, params: [8] }, requestState, YES],
        ]) assert.equal((await call(args, state, answer)).resultType, 'input_required');

        assert.equal((await call(INSERT, requestState, { action: 'cancel' })).structuredContent.error.kind, 'pending');
        const fresh = (await call(INSERT, requestState, YES)).requestState;
        assert.deepEqual(await values(), []);
        for (let i = 0; i < 2; i++) assert.equal((await call(INSERT, fresh, YES)).structuredContent.approval, id);
        assert.deepEqual(await values(), ['7']);
    });
});
