// A second session writes between the impact that a person sees and their Execute.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { changesOf, shop } from '../support/impact.mjs';
import { CLIENTS, connectFor } from '../support/mcp.mjs';
import { ownSession } from '../support/own-session.mjs';
import { waitUntil } from '../support/system.mjs';

eachEngine(SQL_ENGINES, 'outgrowth', (db) => {
    let lastId = 2000;
    const ordersFor = (customer, count) => `INSERT INTO orders VALUES ${Array.from({ length: count }, () => `(${++lastId}, ${customer}, 0)`)};`;
    const count = async (customer) => Number(await db.exec(`SELECT count(*) FROM orders WHERE customer_id = ${customer}`));
    const addCustomer = (id) => db.exec(`INSERT INTO customers VALUES (${id}, 'x', 0); ${ordersFor(id, 20)}`);
    const waiting = (box) => waitUntil(async () => (await box.inner('waiting'))[0], 'a request');
    const execute = (box, shown) => box.inner('answer', shown.id, shown.digest);

    test('a tenth more is let through', async () => {
        const box = askingSandbox(db);
        await addCustomer(10);
        const asker = await box.ask({ query: 'DELETE FROM customers WHERE id = 10' });
        await db.exec(ordersFor(10, 2));
        assert.equal((await execute(box, await waiting(box))).outcome, 'ok');
        assert.deepEqual([(await asker.answer()).ok, await count(10)], [true, 0]);
    });

    for (const [customer, script] of [[11, false], [12, true]]) {
        test(`more than that comes back with the new figures${script ? ', from a file' : ''}`, async () => {
            const box = askingSandbox(db);
            await addCustomer(customer);
            const asker = await box.ask({ query: `DELETE FROM customers WHERE id = ${customer}`, script });
            const first = await waiting(box);
            assert.deepEqual(changesOf(first.impact), ['delete customers 1', 'delete orders 20 via']);
            await db.exec(ordersFor(customer, 3));
            assert.match((await execute(box, first)).message, /23 rows of orders, where 20 were shown/);

            const second = await waiting(box);
            assert.deepEqual([changesOf(second.impact)[1], await count(customer)], ['delete orders 23 via', 23]);
            assert.match(second.warnings.join(), /asked again.* where 20 were shown/);
            await execute(box, second);
            assert.deepEqual([(await asker.answer()).ok, await count(customer)], [true, 0]);
        });
    }

    test('rows that are committed while the write waits for its lock are not taken unseen', async (t) => {
        const box = askingSandbox(db), other = ownSession(t, db);
        await addCustomer(13);
        const asker = await box.ask({ query: 'DELETE FROM customers WHERE id = 13' });
        await other.ask(`BEGIN; ${ordersFor(13, 10)}`);
        const outcome = execute(box, await waiting(box));
        const waiters = {
            postgres: "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()",
            sqlite: 'SELECT 1',
        }[db.engine] ?? "SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE '%FOR UPDATE%' AND ID <> CONNECTION_ID()";
        await waitUntil(() => db.exec(waiters), 'the write to wait');
        await other.ask('COMMIT;');
        assert.match((await outcome).message, /30 rows of orders, where 20 were shown/);
        assert.deepEqual([changesOf((await waiting(box)).impact)[1], await count(13)], ['delete orders 30 via', 30]);
        asker.kill();
    });

    if (db.engine !== 'sqlite') return;

    test('agentdb approve shows the impact', async () => {
        const box = askingSandbox(db);
        const asker = await box.ask({ query: 'DELETE FROM customers WHERE id = 1' });
        const screen = box.approver();
        await screen.reply('no');
        assert.match(screen.stdout, /Impact +Deletes 1 customer and, with it, 1,500 orders[^]*Sample +- customers \(id 1\): name "ann", credit 10/);
        assert.equal((await asker.answer()).error.kind, 'policy');
        screen.kill();
    });

    for (const [index, kind] of CLIENTS.entries()) {
        test(`the MCP client's prompt shows it, and comes again (${kind.title})`, async (t) => {
            const customer = 20 + index, prompts = [];
            await addCustomer(customer);
            const agent = await connectFor(t, askingSandbox(db), kind, {
                async onPrompt({ message }) {
                    if (prompts.push(message) === 1) await db.exec(ordersFor(customer, 5));
                    return { action: 'accept', content: { approve: true } };
                },
            });
            const answer = await agent.query({ query: `DELETE FROM customers WHERE id = ${customer}`, readOnly: false });
            assert.deepEqual(prompts.map((text) => text.match(/with it, (\d+) orders/)[1]), ['20', '25']);
            assert.deepEqual([answer.ok, await count(customer)], [true, 0]);
        });
    }
}, shop);
