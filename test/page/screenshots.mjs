// Pictures of every view, narrow and wide, light and dark, in build/screenshots. `make screenshots` runs it.
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { execOn, freshDatabase } from '../support/database.mjs';
import { bareServer } from '../support/mcp.mjs';
import { openTab, servePage } from '../support/page.mjs';
import { startServer, uriOf } from '../support/servers.mjs';
import { ROOT, freePort, writeFiles } from '../support/system.mjs';

const FOLDER = path.join(ROOT, 'build/screenshots');
const WINDOWS = { narrow: { width: 400, height: 780 }, wide: { width: 1200, height: 780 } };

const SHOP = `
    CREATE TYPE order_state AS ENUM ('open', 'paid', 'shipped', 'void');
    CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, email text UNIQUE, referrer_id int REFERENCES customers);
    CREATE TABLE coupons (code text PRIMARY KEY, percent int NOT NULL);
    CREATE TABLE products (id serial PRIMARY KEY, title text NOT NULL, price numeric(10, 2));
    CREATE TABLE orders (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, customer_id int NOT NULL REFERENCES customers,
        state order_state NOT NULL DEFAULT 'open', total numeric(10, 2) CHECK (total >= 0), coupon text REFERENCES coupons,
        shipping jsonb, placed_at timestamptz NOT NULL DEFAULT now());
    CREATE TABLE order_items (order_id bigint REFERENCES orders ON DELETE CASCADE, product_id int REFERENCES products, quantity int);
    CREATE TABLE payments (id serial PRIMARY KEY, order_id bigint REFERENCES orders, amount numeric(10, 2));
    CREATE INDEX ON orders (customer_id, placed_at DESC) WHERE state <> 'void';
    CREATE VIEW revenue AS SELECT placed_at::date AS day, sum(total) FROM orders GROUP BY 1;
    COMMENT ON COLUMN orders.total IS 'With tax';
    INSERT INTO coupons VALUES ('SPRING', 10);
    INSERT INTO customers (name, email) SELECT 'Customer ' || i, 'c' || i || '@example.com' FROM generate_series(1, 340) i;
    INSERT INTO orders (customer_id, state, total, coupon, shipping, placed_at)
        SELECT i * 37 % 340 + 1, (enum_range(NULL::order_state))[i * i % 7 % 4 + 1], i * 7919 % 20000 / 100.0 * sign(i % 90),
            CASE WHEN i % 5 = 0 THEN 'SPRING' END, jsonb_build_object('zone', i % 3 + 1), '2025-03-01Z'::timestamptz + i * interval '47 min'
        FROM generate_series(1, 1280) i;
    ANALYZE`;

async function shopProject(t) {
    const [events, cache] = await Promise.all(['mongodb', 'redis'].map((engine) => freshDatabase(engine)));
    const server = await startServer('postgres'), shop = { ...server, database: 'shop' }; // its own, for the sake of the name
    t.after(() => server.stop());
    await execOn(server, 'CREATE DATABASE shop');
    await execOn(shop, SHOP);
    await events.mongo.collection('clicks').insertMany([{ path: '/cart', tags: ['a', 'b'], at: new Date(0) }, { path: '/', user: { id: 7 } }]);
    await cache.exec('HSET session:1 user 7\nHSET session:2 user 9\nSET motd hello');
    const box = sandbox(), cwd = path.join(box.home, 'code/shop');
    writeFiles(cwd, {
        '.env': `DATABASE_URL=${uriOf(shop)}\nMONGODB_URI=${events.uri}\nREDIS_URL=${cache.uri}\n`,
        'billing/.env': `DATABASE_URL=mysql://billing@127.0.0.1:${await freePort()}/billing\n`,
    });
    return { ...box, start: (args) => box.start(args, { cwd }), terminal: (args) => box.terminal(args, { cwd }), cwd };
}

test('screenshots', async (t) => {
    const box = await shopProject(t);
    const tab = await openTab(t, (await servePage(t, box)).url);
    const agent = bareServer(box);
    t.after(agent.close);
    await agent.request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'coding-agent', version: '1' } });
    const { profiles } = (await agent.request('tools/call', { name: 'db_list' })).result.structuredContent;
    const idOf = (engine) => profiles.find(({ driver }) => driver === engine).id;
    const ask = (query, more) => agent.query({ profile: idOf('postgres'), query, ...more });
    const press = (name, role = 'button') => tab.getByRole(role, { name }).first().click();

    async function shoot(name, sign) {
        await tab.locator(sign).first().waitFor({ state: 'attached' });
        for (const [size, viewport] of Object.entries(WINDOWS)) {
            await tab.setViewportSize(viewport);
            await tab.waitForTimeout(200); // for the buttons to notice that they have moved
            await tab.locator('.request [aria-disabled=true]').first().waitFor({ state: 'detached' });
            for (const colorScheme of ['light', 'dark']) {
                await tab.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
                await tab.screenshot({ path: path.join(FOLDER, `${name}-${size}-${colorScheme}.png`) });
            }
        }
    }

    fs.rmSync(FOLDER, { recursive: true, force: true });
    await shoot('idle', '.empty');
    await ask('SELECT state, count(*) FROM orders GROUP BY state');
    await ask('DROP TABLE coupons');
    await ask('SELECT id, placed_at FROM orders WHERE total = 0');
    ask('UPDATE orders\nSET state = \'void\'\nWHERE total = 0 AND placed_at < $1', { params: ['2025-06-01'], readOnly: false });
    await shoot('request', '.request');
    ask('DELETE FROM payments; ALTER TABLE orders ADD "n\u202eote" text', { readOnly: false, allowDestructive: true });
    await tab.locator('.request').nth(1).waitFor();
    await press('Execute');
    await shoot('script', '.answered li');
    await press('Decline');

    await press('Connections', 'link');
    await tab.locator('.health summary').first().click();
    await shoot('connections', '.connection:last-child .lamp:not(.idle)');
    await press('Add');
    await shoot('add', 'dialog');
    await press('Cancel');

    await press('Tables', 'link');
    await tab.getByLabel('Connection').selectOption(idOf('postgres'));
    await shoot('tables', '.table-list [value=orders]');
    await press(/^orders/);
    await shoot('rows', '.grid');
    await tab.locator('tbody tr').first().click();
    await shoot('row', 'dialog');
    await press('Close');
    await press('Structure');
    await shoot('structure', '.members');
    await press('Relations');
    await shoot('relations', '.arrows path');

    await press('Query', 'link');
    await tab.getByLabel('Statement', { exact: true }).fill('SELECT state, count(*), sum(total)\nFROM orders -- all of them\nWHERE coupon = \'SPRING\' AND total > 10\nGROUP BY state');
    await press('Run');
    await shoot('query', '.grid');
    await tab.getByLabel('Connection').selectOption(idOf('mongodb'));
    await tab.getByRole('textbox', { name: 'Collection' }).fill('clicks');
    await press('Run');
    await shoot('mongodb', '.grid');

    await press('History', 'link');
    await shoot('history', '.log');
});
