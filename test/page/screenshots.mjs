// Pictures of every view, narrow and wide, light and dark, in build/screenshots. `make screenshots` runs it.
// manual-page-light.png is the one for tools/docs/page.png.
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
const WINDOWS = { narrow: { width: 380, height: 700 }, wide: { width: 1400, height: 860 } };
const SCHEMES = (process.env.SCHEMES ?? 'light,dark').split(',');

const SHOP = `
    CREATE TYPE order_state AS ENUM ('open', 'paid', 'shipped', 'void');
    CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, email text UNIQUE, referrer_id int REFERENCES customers);
    CREATE TABLE coupons (code text PRIMARY KEY, percent int NOT NULL);
    CREATE TABLE products (id serial PRIMARY KEY, title text NOT NULL, price numeric(10, 2));
    CREATE TABLE orders (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, customer_id int NOT NULL REFERENCES customers ON DELETE CASCADE,
        state order_state NOT NULL DEFAULT 'open', total numeric(10, 2) CHECK (total >= 0), coupon text REFERENCES coupons,
        shipping jsonb, placed_at timestamptz NOT NULL DEFAULT now());
    CREATE TABLE order_items (order_id bigint REFERENCES orders ON DELETE CASCADE, product_id int REFERENCES products, quantity int,
        PRIMARY KEY (order_id, product_id));
    CREATE TABLE payments (id serial PRIMARY KEY, order_id bigint REFERENCES orders ON DELETE CASCADE, amount numeric(10, 2));
    CREATE INDEX ON orders (customer_id, placed_at DESC) WHERE state <> 'void';
    CREATE VIEW revenue AS SELECT placed_at::date AS day, sum(total) FROM orders GROUP BY 1;
    COMMENT ON COLUMN orders.total IS 'With tax';
    INSERT INTO coupons VALUES ('SPRING', 10);
    INSERT INTO customers (name, email) SELECT 'Customer ' || i, 'c' || i || '@example.com' FROM generate_series(1, 340) i;
    INSERT INTO orders (customer_id, state, total, coupon, shipping, placed_at)
        SELECT i * 37 % 340 + 1, (enum_range(NULL::order_state))[i * i % 7 % 4 + 1], i * 7919 % 20000 / 100.0 * sign(i % 90),
            CASE WHEN i % 5 = 0 THEN 'SPRING' END, jsonb_build_object('zone', i % 3 + 1), '2025-03-01Z'::timestamptz + i * interval '47 min'
        FROM generate_series(1, 1280) i;
    INSERT INTO payments (order_id, amount) SELECT id, total FROM orders WHERE state = 'paid';
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    CREATE TRIGGER products_touch BEFORE UPDATE ON products FOR EACH ROW EXECUTE FUNCTION touch();
    ALTER TABLE products ENABLE ROW LEVEL SECURITY;
    CREATE POLICY on_sale ON products FOR SELECT USING (price > 0);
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
    return { ...box, shop, start: (args) => box.start(args, { cwd }), terminal: (args) => box.terminal(args, { cwd }), cwd };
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

    async function shoot(name, sign, windows = WINDOWS) {
        await tab.locator(sign).first().waitFor({ state: 'attached' });
        for (const [size, viewport] of Object.entries(windows)) {
            await tab.setViewportSize(viewport);
            await tab.waitForTimeout(1000); // for the buttons to come alive
            for (const colorScheme of SCHEMES) {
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
    const purpose = 'The import of 12 March left orders without items, which the report counts as sales.';
    ask('UPDATE orders\nSET state = \'void\', coupon = NULL\nWHERE total = 0 AND placed_at < $1', { params: ['2025-06-01'], readOnly: false, purpose });
    await shoot('request', '.request');
    await shoot('manual', '.request', { page: { width: 1000, height: 760 } });
    await tab.getByLabel('What to allow').selectOption('15');
    await tab.press('Execute');
    await tab.locator('.answered li').waitFor();
    ask('DELETE FROM customers WHERE id < 9', { readOnly: false, maxAffectedRows: 10, profile: idOf('postgres') });
    await shoot('grant', '.grants li');
    await tab.press('End');
    await tab.locator('.grants').waitFor({ state: 'hidden' });
    for (const [name, query, more] of [
        ['cascade', 'DELETE FROM customers WHERE id = 38'],
        ['file', 'BEGIN;\nUPDATE coupons SET percent = 15 WHERE code = \'SPRING\';\nALTER TABLE orders DROP shipping;\nCOMMIT;', { script: true }],
        ['documents', '{"path":"/cart"}', { profile: idOf('mongodb'), collection: 'clicks', action: 'update', update: { $set: { path: '/basket' } } }],
    ]) {
        ask(query, { readOnly: false, allowDestructive: true, ...more });
        await shoot(name, '.request:not([data-stage])');
        await tab.press('Decline');
        await tab.locator('.request').waitFor({ state: 'detached' });
    }

    await press('Connections', 'link');
    await tab.locator('.health summary').first().click();
    await shoot('connections', '.connection:last-child .lamp:not(.idle)');
    await press('Add');
    await shoot('add', 'dialog');
    await press('Cancel');
    for (const [name, sign] of [['Settings', '.settings'], ['Masks', '.suggestions']]) {
        await tab.press(name, tab.locator('.connection', { hasText: 'PostgreSQL' }));
        await shoot(name.toLowerCase(), sign);
        await press('Cancel');
    }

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
    await press(/^products/);
    await shoot('policies', '.members .below');
    await press(/^orders/);
    await press('Relations');
    await shoot('relations', '.arrows path');

    await press('Query', 'link');
    await tab.getByLabel('Statement', { exact: true }).fill('SELECT state, count(*), sum(total)\nFROM orders -- all of them\nWHERE coupon = \'SPRING\' AND total > 10\nGROUP BY state');
    await press('Run');
    await shoot('query', '.grid');
    await tab.getByLabel('Statement', { exact: true }).fill('SELECT state\nFROM orders WERE total > 10');
    await press('Run');
    await shoot('error', '.place');
    await tab.getByLabel('Connection').selectOption(idOf('mongodb'));
    await tab.getByRole('textbox', { name: 'Collection' }).fill('clicks');
    await press('Run');
    await shoot('mongodb', '.grid');

    await press('History', 'link');
    await shoot('history', '.log');
    await press('Undo');
    await shoot('undo', 'dialog .request');
    await press('Close');

    const lock = (id) => `UPDATE customers SET name = name WHERE id = ${id};`;
    for (const statements of [lock(40), lock(41) + lock(40), lock(41)]) {
        execOn(box.shop, `BEGIN; ${statements} SELECT pg_sleep(60); COMMIT`).catch(() => {}); // the server stops first
        await tab.waitForTimeout(500);
    }
    await press('Health', 'link');
    await tab.getByLabel('Connection').selectOption(idOf('postgres'));
    await shoot('locks', '.tree');
    await press('Indexes');
    await shoot('indexes', '.fix');
});
