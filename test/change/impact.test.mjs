// What a dry run says of a write on the SQL engines.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { succeed } from '../support/connections.mjs';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { changesOf, dryRunner, shop } from '../support/impact.mjs';
import { ownSession } from '../support/own-session.mjs';

eachEngine(SQL_ENGINES, 'impact', (db) => {
    const isPostgres = db.engine === 'postgres', isSqlite = db.engine === 'sqlite', isMysql = !isPostgres && !isSqlite;
    const mark = (n) => (isPostgres ? `$${n}` : '?');
    const dry = dryRunner(db);
    const changes = async (query, params) => changesOf(await dry(query, { params }));
    const warnings = async (query) => (await dry(query)).warnings.join('\n');

    test('a delete is followed through every key, and told in a sentence', async () => {
        const impact = await dry('DELETE FROM customers WHERE id = 1');
        assert.deepEqual(changesOf(impact), ['delete customers 1', 'delete orders 1500 via', 'delete items 3 via', 'update notes 2 via']);
        assert.match(impact.summary, /^Deletes 1 customer and, with it, 1,500 orders and 3 items, and updates 2 notes\. Can/);
        assert.equal(impact.changes[1].via, isPostgres ? 'orders_customer_id_fkey' : isMysql ? 'orders_ibfk_1' : 'orders(customer_id)');
        assert.deepEqual(impact.sample, [{ table: 'customers', key: { id: 1 }, before: { id: 1, name: 'ann', credit: 10 }, after: null }]);
        assert.deepEqual(impact.warnings, []);
    });

    test('a sample has the changed columns only, as they will be stored', async () => {
        const { sample } = await dry(`UPDATE customers SET name = name, credit = ${mark(1)} WHERE id = ${mark(2)}`, { params: ['12', 2] });
        assert.deepEqual(sample, [{ table: 'customers', key: { id: 2 }, before: { credit: 20 }, after: { credit: 12 } }]);
        const [inTurn] = (await dry('UPDATE orders SET total = total + 1, customer_id = total - 4 WHERE id = 5')).sample;
        assert.deepEqual(inTurn.after, isMysql ? { total: 6, customer_id: 2 } : { total: 6 });
        const random = isMysql ? 'rand()' : 'random()';
        assert.deepEqual((await dry(`UPDATE customers SET credit = ${random} WHERE id = 1`)).sample[0].after, { credit: { $expression: random } });
        assert.deepEqual((await dry("INSERT INTO customers VALUES (9, 'cy', 1 + 1)")).sample,
            [{ table: 'customers', key: { id: 9 }, before: null, after: { id: 9, name: 'cy', credit: 2 } }]);
        assert.equal((await dry('UPDATE orders SET total = 0')).sample.length, 5);
    });

    test('what may come out otherwise is never counted', async () => {
        const [volatile] = (await dry(`DELETE FROM items WHERE ${isMysql ? 'rand()' : 'random()'} < 0.5`)).changes;
        assert.equal(volatile.basis, 'estimated');
        const unproven = await dry('DELETE FROM orders WHERE id <= 7 AND is_old(id)');
        assert.deepEqual(unproven.changes[0], { table: 'orders', action: 'delete', rows: 7, basis: 'estimated', atMost: true });
        assert.deepEqual(unproven.sample, []);
        assert.deepEqual(await changes('DELETE FROM absent WHERE id = 1'), ['delete absent unknown']);
        assert.match(await warnings('DELETE FROM orders WHERE nope = 1'), /may fail too.*nope/);
        const loose = isPostgres ? 'DELETE FROM orders WHERE id IN (SELECT id FROM orders LIMIT 3)' : 'DELETE FROM orders LIMIT 3';
        assert.match((await changes(loose)).join(), isPostgres ? /^delete orders about 3,delete items about/ : /^delete orders 3,delete items about/);
    });

    test('nor is a choice by a view that varies, or by a window with ties', async () => {
        await db.exec(`CREATE VIEW lucky AS SELECT id FROM items WHERE ${isMysql ? 'rand()' : 'random()'} < 0.5;
            CREATE VIEW luckier AS SELECT l.id FROM lucky l JOIN items i ON i.id = l.id;
            CREATE VIEW plain AS SELECT id FROM items WHERE id > 1;
            CREATE VIEW steady AS SELECT b.id, count(*) AS n FROM plain b JOIN items o ON o.id = b.id GROUP BY b.id;`);
        const basis = async (query) => (await dry(query)).changes[0].basis;
        assert.match(await warnings('DELETE FROM notes WHERE id IN (SELECT id FROM luckier)'), /exactly: the view luckier may give other rows/);
        assert.equal(await basis('INSERT INTO notes (id) SELECT id + 9 FROM lucky'), 'estimated');
        assert.equal(await basis('DELETE FROM notes WHERE id IN (SELECT id FROM steady)'), 'counted');
        for (const [call, expected, more = ''] of [
            ['row_number() OVER (PARTITION BY order_id ORDER BY id DESC)', 'counted'],
            ['coalesce(lag(id) OVER (ORDER BY order_id, id), 0)', 'counted'],
            ['rank() OVER (ORDER BY order_id)', 'counted'],
            ['sum(id) OVER (ORDER BY id ROWS 1 PRECEDING)', 'counted'],
            ['sum(id) OVER (ORDER BY order_id ROWS 1 PRECEDING)', 'estimated'],
            ['row_number() OVER (ORDER BY order_id)', 'estimated'],
            ['row_number() OVER w', 'estimated', 'WINDOW w AS (PARTITION BY order_id)'],
        ]) {
            assert.equal(await basis(`DELETE FROM notes WHERE id IN (SELECT id FROM (SELECT id, ${call} AS n FROM items ${more}) s WHERE n > 1)`), expected, call);
        }
        for (const [order, expected] of isPostgres ? [['order_id', 'estimated'], ['order_id, id', 'counted']] : []) {
            assert.equal(await basis(`DELETE FROM notes WHERE id IN (SELECT DISTINCT ON (order_id) id FROM items ORDER BY ${order})`), expected);
        }
    });

    test('nor is a choice by whichever row of a group comes first', async () => {
        const list = isPostgres ? '(array_agg(id))[1]' : 'group_concat(id)';
        for (const [query, expected] of [
            [`SELECT ${list} FROM items GROUP BY order_id`, 'estimated'],
            ['SELECT min(i.id) * 1 AS least FROM items i GROUP BY i.order_id HAVING order_id > 0 AND count(*) > 1', 'counted'],
            ['SELECT id % 2 FROM items GROUP BY 1', 'counted'],
            ...isPostgres ? [] : [
                [db.engine === 'mysql' ? 'SELECT any_value(id) FROM items GROUP BY order_id' : 'SELECT id FROM items GROUP BY order_id', 'estimated'],
                ...db.engine === 'mysql' ? [] : [['SELECT id + count(*) FROM items', 'estimated']],
                ...isSqlite ? [['SELECT order_id FROM items GROUP BY order_id HAVING id > 1', 'estimated']] : [],
            ],
        ]) assert.equal((await dry(`DELETE FROM notes WHERE id IN (${query})`)).changes[0].basis, expected, query);
        if (isSqlite) {
            await db.exec('CREATE VIEW firsts AS SELECT id FROM items GROUP BY order_id');
            assert.match(await warnings('DELETE FROM notes WHERE id IN firsts'), /the view firsts may give other rows/);
            assert.deepEqual(await changes('INSERT OR IGNORE INTO notes (id) VALUES ((SELECT id FROM items LIMIT 1))'), ['insert notes about 1']);
        }
        if (isPostgres) {
            assert.deepEqual((await dry(`MERGE INTO notes n USING items i ON n.id = i.id WHEN MATCHED AND n.id IN (SELECT id FROM items LIMIT 1)
                THEN DELETE WHEN MATCHED THEN UPDATE SET body = ''`)).changes.map(({ basis }) => basis), ['estimated', 'estimated']);
        }
    });

    test('a count that takes too long is an estimate', async () => {
        const impact = await dry('DELETE FROM notes WHERE id < (SELECT max(a.id + b.id + c.id) FROM orders a, orders b, orders c)',
            isSqlite ? { timeout: 1500 } : {}); // a login may need longer than that
        assert.notEqual(impact.changes[0].basis, 'counted');
        assert.match(impact.warnings.join(), /took too long/);
    });

    test('warnings name every row, and the constraint that will refuse', async () => {
        assert.match(await warnings('UPDATE customers SET credit = 0'), /no WHERE/);
        assert.match(await warnings('UPDATE customers SET credit = 0 WHERE id > 0'), /every row of customers/);
        assert.match(await warnings('DELETE FROM customers WHERE id = 2'), /foreign key .* will refuse it: 1 row of invoices/);
        assert.match(await warnings('UPDATE customers SET name = NULL WHERE id = 1'), /NOT NULL will refuse it: 1 row .* customers\.name/);
        assert.match(await warnings("INSERT INTO customers VALUES (1, 'x', 0)"), /unique key will refuse it: 1 row/);
        assert.match(await warnings('UPDATE orders SET customer_id = 77 WHERE id < 3'), /will refuse it: 2 rows would refer to nothing in customers/);
    });

    test('a dry run names triggers, fires none, moves no sequence and takes no row lock', async (t) => {
        const body = 'INSERT INTO fired (n) VALUES (1);';
        await db.exec(`CREATE TABLE fired (id ${isPostgres ? 'serial' : isMysql ? 'INT AUTO_INCREMENT' : 'INTEGER'} PRIMARY KEY, n INT);
            ${isPostgres ? `CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN ${body} RETURN NEW; END';` : ''}
            CREATE TRIGGER on_invoice BEFORE UPDATE ON invoices FOR EACH ROW
            ${isPostgres ? 'EXECUTE FUNCTION fire();' : isMysql ? body : `BEGIN ${body} END;`}`);
        const other = ownSession(t, db);
        await other.ask(isSqlite ? 'BEGIN IMMEDIATE;' : 'BEGIN; SELECT id FROM invoices FOR UPDATE;');
        const impact = await dry('UPDATE invoices SET id = 5 WHERE id = 1');
        assert.deepEqual([changesOf(impact), impact.triggers], [['update invoices 1'], ['on_invoice']]);
        assert.deepEqual((await dry('DELETE FROM invoices WHERE id = 1')).triggers, []);
        await other.ask('ROLLBACK;');
        assert.deepEqual(await changes('INSERT INTO fired (n) VALUES (1), (2)'), ['insert fired 2']);
        assert.deepEqual(await db.rows('INSERT INTO fired (n) VALUES (7); SELECT * FROM fired'), [['1', '7']]);
    });

    test('names that need quotes are followed', async () => {
        const q = (name) => (isMysql ? `\`${name}\`` : `"${name}"`);
        await db.exec(`CREATE TABLE ${q('Odd {} $1')} (${q('a?b')} INT PRIMARY KEY);
            CREATE TABLE ${q('order')} (${q('x, y')} INT, FOREIGN KEY (${q('x, y')}) REFERENCES ${q('Odd {} $1')} (${q('a?b')}) ON DELETE CASCADE);
            INSERT INTO ${q('Odd {} $1')} VALUES (1); INSERT INTO ${q('order')} VALUES (1), (1);`);
        assert.deepEqual(await changes(`DELETE FROM ${q('Odd {} $1')} WHERE ${q('a?b')} = ${mark(1)} -- ?`, [1]),
            [`delete ${q('Odd {} $1')} 1`, `delete ${q('order')} 2 via`]);
    });

    test('a change to the schema says what is lost', async () => {
        const drop = await dry('DROP TABLE orders');
        assert.match(drop.summary, /^Drops the table orders \(1,501 rows\)\. Cannot be undone/);
        assert.match(drop.warnings.join('\n'), /foreign key .* of items depends on orders[^]*view big_orders depends on orders/);
        const column = await dry('ALTER TABLE notes DROP COLUMN body');
        assert.deepEqual(changesOf(column), ['alter notes 1']);
        assert.match(column.summary, /dropping its column body with 1 value/);
        assert.match(await warnings('ALTER TABLE orders DROP COLUMN total'), /view big_orders depends on orders\.total/);
        assert.match(await warnings('CREATE UNIQUE INDEX one_each ON orders (customer_id)'), /will refuse it: orders has repeats of 1 /);
        assert.deepEqual(await changes('CREATE TABLE copy AS SELECT * FROM orders WHERE id < 11'), ['create copy 10']);
        assert.match((await dry('DROP TABLE IF EXISTS absent')).summary, /which does not exist/);
        if (isSqlite) return;
        assert.deepEqual(await changes('ALTER TABLE notes ADD COLUMN more INT, DROP COLUMN body'), ['alter notes 1']);
        assert.deepEqual(await changes('TRUNCATE TABLE items'), ['truncate items 3']);
        assert.match(await warnings(`ALTER TABLE items ${isPostgres ? 'ALTER id TYPE' : 'MODIFY id'} bigint`), /rewrites the whole of items, and blocks/);
        assert.match(await warnings(`ALTER TABLE notes ${isPostgres ? 'ALTER body SET' : 'MODIFY body VARCHAR(20)'} NOT NULL`), /NULL for body in 1 of/);
        assert.ok((await changes(isPostgres ? 'DROP SCHEMA public CASCADE' : `DROP DATABASE ${db.database}`)).includes('drop orders 1501 via'));
    });

    test('in a file, what depends on an earlier statement is not counted', async () => {
        const impact = await dry(`BEGIN;
            DELETE FROM items WHERE id = 1;
            UPDATE notes SET body = 'x' WHERE id = 1;
            DELETE FROM orders WHERE id < 3;
            INSERT INTO items VALUES (8, 9), (9, 9);
            CREATE TABLE fresh (id INT);
            DELETE FROM fresh WHERE id = 1;
            COMMIT;`, { script: true });
        assert.deepEqual(impact.statements.map((each) => [each.line, each.class, ...changesOf(each)]), [
            [1, 'read'], [2, 'write', 'delete items 1'], [3, 'write', 'update notes 1'],
            [4, 'write', 'delete orders about 2', 'delete items about 3 via'], [5, 'write', 'insert items 2'],
            [6, 'destructive', 'create fresh 0'], [7, 'write', 'delete fresh unknown'], [8, 'read']]);
        assert.ok(changesOf(impact).includes('delete items about 4'));
    });

    test('nor is a statement that asks what the session did before', async () => {
        const last = { postgres: 'lastval()', sqlite: 'last_insert_rowid()' }[db.engine] ?? 'LAST_INSERT_ID()';
        const impact = await dry(`INSERT INTO items VALUES (8, 9); INSERT INTO invoices VALUES (${last}, 1);
            UPDATE notes SET body = 'x' WHERE id < ${last}`, { script: true });
        assert.deepEqual(impact.changes.map(({ basis }) => basis), ['counted', 'counted', isPostgres ? 'unknown' : 'estimated']);
        assert.deepEqual(impact.sample.map(({ table }) => table), ['items']);
    });

    test('the command line prints it for a person, and needs no gate', async () => {
        const box = sandbox({ env: { AGENTDB_WRITES: 'deny' } });
        const { status, stdout, stderr } = await box.run(['query', '-c', db.uri, '--dry-run', '--format', 'table', "UPDATE customers SET name = 'a\x1b' WHERE id = 1"]);
        assert.deepEqual([status, stderr], [0, 'notice: This was a dry run: the statement did not run.\n']);
        assert.match(stdout, /Impact +Updates 1 customer\..*\n +Changes +update customers: 1 counted\n +Sample +~ customers \(id 1\): name "ann" → "a\\u001b"\n/);
        assert.equal((await dry('SELECT 1')).summary, 'Changes nothing.');
        assert.equal((await box.run(['query', '-c', db.uri, '--dry-run', 'BEGIN'])).status, 2);
    });

    test('no figure confirms a guess at a masked value, and no warning names a hidden table', async () => {
        const box = sandbox();
        await db.exec("CREATE TABLE logins (id INT PRIMARY KEY, email VARCHAR(40) UNIQUE); INSERT INTO logins VALUES (1, 'a@b.test');");
        await succeed(box, ['add', 'shop', db.uri]);
        await succeed(box, ['set', 'shop', 'mask=logins.email', 'hide=invoices']);
        const ask = async (query) => {
            const { impact, error } = await box.call('db_query', { profile: 'shop', query, dryRun: true });
            return JSON.stringify(impact ?? error.kind);
        };
        for (const form of ['INSERT INTO logins VALUES (2, ?)', isMysql ? 'INSERT IGNORE INTO logins VALUES (2, ?)' : 'INSERT INTO logins VALUES (2, ?) ON CONFLICT DO NOTHING']) {
            assert.equal(await ask(form.replace('?', "'a@b.test'")), await ask(form.replace('?', "'c@d.test'")));
        }
        const held = await ask('DELETE FROM customers WHERE id = 2');
        assert.match(held, /A hidden table bears on it/);
        assert.doesNotMatch(held, /invoices/);
    });

    if (isPostgres) {
        test('writing CTEs, CASCADE and locks', async () => {
            assert.deepEqual(await changes(`WITH gone AS (DELETE FROM items WHERE order_id = $1 RETURNING id)
                INSERT INTO notes SELECT id + 10, NULL, $2 FROM gone`, [1, 'x']), ['delete items 2', 'insert notes 2']);
            assert.deepEqual(await changes(`WITH made AS (INSERT INTO items VALUES (7, 1) RETURNING id)
                DELETE FROM notes WHERE id IN (SELECT id FROM made)`), ['insert items 1', 'delete notes unknown']);
            assert.deepEqual(await changes('INSERT INTO items VALUES (generate_series(10, 19), 1)'), ['insert items unknown']);
            assert.deepEqual(await changes('TRUNCATE orders CASCADE'), ['truncate orders 1501', 'truncate items 3 via']);
            assert.deepEqual(await changes('DROP TABLE orders CASCADE'), ['drop orders 1501', 'drop big_orders 0 via']);
            assert.match(await warnings('CREATE INDEX ON orders (total)'), /lock on orders that blocks writes/);
            assert.equal(await warnings('CREATE INDEX CONCURRENTLY ON orders (total)'), '');
        });

        test('a type takes its columns with it', async () => {
            await db.exec(`CREATE TYPE "Mood" AS ENUM ('a'); CREATE TABLE days (mood "Mood"); INSERT INTO days VALUES ('a'), ('a'), (NULL)`);
            assert.deepEqual(await changes('DROP TYPE "Mood" CASCADE'), ['drop "Mood" 0', 'alter days 2']);
            assert.match(await warnings('DROP TYPE "Mood" CASCADE'), /Dropping days.mood loses 2 values/);
            assert.match(await warnings('DROP TYPE public."Mood"'), /days.mood has the type public."Mood", so the server will refuse/);
            assert.equal(await warnings('DROP TYPE IF EXISTS nowhere.nothing'), '');
        });

        test('an insert is not counted while its sequence lags behind the rows', async () => {
            await db.exec(`CREATE TABLE "it's" (id serial PRIMARY KEY, n int)`);
            const skipping = `INSERT INTO "it's" (n) VALUES (1), (2), (3) ON CONFLICT DO NOTHING`;
            assert.deepEqual(await changes(skipping), [`insert "it's" 3`]);
            await db.exec(`INSERT INTO "it's" VALUES (1, 0), (2, 0)`);
            assert.deepEqual(await changes(skipping), [`insert "it's" about 3`]);
            await db.exec(`SELECT setval('"it''s_id_seq"', 1)`);
            assert.deepEqual(await changes(`INSERT INTO "it's" VALUES (DEFAULT, 1) ON CONFLICT (id) DO UPDATE SET n = 5`),
                [`insert "it's" about 1`, `update "it's" unknown`]);
            await db.exec(`SELECT setval('"it''s_id_seq"', 2)`);
            assert.deepEqual(await changes(skipping), [`insert "it's" 3`]);
        });

        test('partitions, a trigger that skips rows, and row policies', async (t) => {
            const role = `${db.name}_role`;
            t.after(() => db.exec(`DROP OWNED BY ${role}; DROP ROLE ${role}`));
            await db.exec(`CREATE TABLE events (id int PRIMARY KEY) PARTITION BY RANGE (id);
                CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (3); CREATE TABLE late PARTITION OF events DEFAULT;
                CREATE TABLE marks (event int REFERENCES events ON DELETE CASCADE) PARTITION BY RANGE (event);
                CREATE TABLE all_marks PARTITION OF marks DEFAULT;
                CREATE TABLE late_marks (event int REFERENCES late ON DELETE CASCADE);
                INSERT INTO events SELECT generate_series(1, 4); INSERT INTO marks VALUES (1), (3), (3); INSERT INTO late_marks VALUES (4);
                CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
                CREATE TABLE kept AS SELECT 1 AS id; CREATE TRIGGER keep BEFORE DELETE ON kept FOR EACH ROW EXECUTE FUNCTION keep();
                CREATE TABLE own AS SELECT 1 AS id; ALTER TABLE own ENABLE ROW LEVEL SECURITY; CREATE POLICY seen ON own FOR SELECT USING (true);
                CREATE ROLE ${role} LOGIN PASSWORD '${db.password}'; GRANT ALL ON own, customers, notes TO ${role};`);
            assert.deepEqual((await changes('DELETE FROM events WHERE id > 1')).sort(), ['delete events 3', 'delete late_marks 1 via', 'delete marks 2 via']);
            assert.deepEqual(await changes('DELETE FROM early WHERE id > 0'), ['delete early 2', 'delete marks 1 via']);
            assert.deepEqual(await changes('DELETE FROM kept WHERE id = 1'), ['delete kept about 1']);
            const uri = db.uri.replace(db.user, role);
            assert.deepEqual(changesOf(await dry('DELETE FROM own WHERE id = 1', { uri })), ['delete own about 1']);
            assert.deepEqual(changesOf(await dry('DELETE FROM customers WHERE id = 1', { uri })),
                ['delete customers 1', 'delete orders unknown via', 'delete items unknown via', 'update notes 2 via']);
        });
    }

    if (isMysql) {
        test('IGNORE is counted without the rows that refer to nothing', async () => {
            assert.deepEqual(await changes('INSERT IGNORE INTO items VALUES (1, 1), (7, 9999), (7, 1), (8, NULL), (9, 9999)'), ['insert items 2']);
        });

        test('IGNORE stores the nearest number, and depends on the parents that a file adds', async () => {
            await db.exec(`CREATE TABLE small (id TINYINT PRIMARY KEY); INSERT INTO small VALUES (127), (-128);
                CREATE TABLE large (id BIGINT UNSIGNED PRIMARY KEY); INSERT INTO large VALUES (0), (18446744073709551615)`);
            assert.deepEqual(await changes('INSERT IGNORE INTO small VALUES (300), (-300), (126), (-127)'), ['insert small 2']);
            assert.deepEqual(await changes('INSERT IGNORE INTO large VALUES (-1), (99999999999999999999), (18446744073709551614)'), ['insert large 1']);
            const file = await dry('INSERT INTO orders VALUES (5000, 1, 1); INSERT IGNORE INTO items VALUES (7, 5000)', { script: true });
            assert.deepEqual(changesOf(file), ['insert orders 1', 'insert items about 0']);
        });

        test("REPLACE's cascade is counted only where the server runs it", async () => {
            const [impact, left] = [await dry('REPLACE INTO orders VALUES (1, 1, 0)'),
                await db.exec('BEGIN; REPLACE INTO orders VALUES (1, 1, 0); SELECT count(*) FROM items; ROLLBACK')];
            assert.equal(changesOf(impact).at(-1), `delete items ${left === '1' ? '' : 'about '}2 via`);
        });

        test('what a cascade changes matters only if the choice of rows can see it', async () => {
            const [unseen, seen] = await Promise.all(['n.id', 'n.customer_id'].map((column) => (
                dry(`DELETE FROM customers WHERE EXISTS (SELECT 1 FROM notes n WHERE ${column} <= customers.id)`))));
            assert.deepEqual([unseen.changes[0].basis, seen.changes[0].basis], ['counted', 'estimated']);
            assert.deepEqual((await changes('DELETE FROM customers WHERE id < (SELECT count(id) FROM big_orders)'))[0], 'delete customers about 2');
        });

        test('a write to several tables, and one that reads what its cascade deletes', async () => {
            assert.deepEqual(await changes('UPDATE customers c JOIN orders o ON o.customer_id = c.id SET credit = 0, total = 0 WHERE c.id = 1'),
                ['update customers 1', 'update orders 1500']);
            assert.deepEqual(await changes('DELETE n, i FROM notes n, items i WHERE n.id = i.order_id'), ['delete notes 2', 'delete items 3']);
            assert.deepEqual(await changes('DELETE FROM orders WHERE id IN (SELECT order_id FROM items WHERE id < 3)'), ['delete orders 1', 'delete items 2 via']);
            assert.match((await changes('DELETE FROM orders WHERE EXISTS (SELECT 1 FROM items i WHERE i.order_id < orders.id)'))[0], /about/);
        });
    }

    if (isSqlite) {
        test('an update that reads the rows it has changed is not counted', async () => {
            assert.deepEqual(await changes(`UPDATE customers SET credit = 99
                WHERE NOT EXISTS (SELECT 1 FROM customers c WHERE c.credit = 99 AND c.id < customers.id)`), ['update customers about 2']);
            assert.deepEqual(await changes('UPDATE customers SET credit = 99 WHERE credit = (SELECT min(credit) FROM customers)'), ['update customers 1']);
        });

        test("a key compares by its parent's collation", async () => {
            await db.exec(`CREATE TABLE tags (name TEXT COLLATE NOCASE PRIMARY KEY); CREATE TABLE uses (tag TEXT REFERENCES TAGS ON DELETE CASCADE);
                INSERT INTO tags VALUES ('a'); INSERT INTO uses VALUES ('a'), ('A');`);
            assert.deepEqual(await changes("DELETE FROM tags WHERE name = 'a'"), ['delete tags 1', 'delete uses 2 via']);
            assert.deepEqual(await changes("INSERT OR IGNORE INTO tags VALUES ('A'), ('b'), ('B')"), ['insert tags 1']);
        });
    }
}, shop);
