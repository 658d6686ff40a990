// db_schema and its commands on the SQL engines.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { call, run } from '../support/agentdb.mjs';
import { SQL_ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { faultyProxy } from '../support/faults.mjs';
import { needsServer, uriOf } from '../support/servers.mjs';

const isMysql = ({ engine }) => engine === 'mysql' || engine === 'mariadb';
const quoted = (db, name) => (isMysql(db) ? `\`${name.replaceAll('`', '``')}\`` : `"${name.replaceAll('"', '""')}"`);

async function schemaOf(db, args) {
    const answer = await call('db_schema', { uri: db.uri, ...args });
    assert.ok(answer.ok, answer.error?.message);
    return answer;
}

async function textOf(db, ...args) {
    const { status, stdout, stderr } = await run([...args, '-c', db.uri]);
    assert.equal(status, 0, stderr);
    return stdout;
}

const tableOf = async (db, table) => (await schemaOf(db, { table })).tables[0];
const namesOf = ({ tables }) => tables.map(({ name }) => name);

const SHOP = `
    CREATE TABLE addresses (id integer PRIMARY KEY, city varchar(30));
    CREATE TABLE customers (id integer PRIMARY KEY, email varchar(50) NOT NULL, boss integer,
        FOREIGN KEY (boss) REFERENCES customers (id));
    CREATE TABLE orders (id integer PRIMARY KEY, buyer integer NOT NULL, bill_to integer, ship_to integer,
        state varchar(9) NOT NULL DEFAULT 'open', total integer, CONSTRAINT positive CHECK (total > 0),
        CONSTRAINT a FOREIGN KEY (buyer) REFERENCES customers (id) ON DELETE CASCADE,
        CONSTRAINT b FOREIGN KEY (bill_to) REFERENCES addresses (id), CONSTRAINT c FOREIGN KEY (ship_to) REFERENCES addresses (id));
    CREATE UNIQUE INDEX by_state ON orders (state, total DESC);
    CREATE TABLE products (maker integer, code integer, PRIMARY KEY (code, maker));
    CREATE TABLE items (sale integer, m integer, c integer,
        FOREIGN KEY (sale) REFERENCES orders (id), FOREIGN KEY (c, m) REFERENCES products (code, maker));
    CREATE TABLE categories (id integer PRIMARY KEY);
    CREATE TABLE notes (id integer PRIMARY KEY, main_category_id integer, customer_id integer);
    CREATE TABLE island (id integer PRIMARY KEY, customer_id varchar(9));
    CREATE VIEW open_orders AS SELECT id FROM orders WHERE state = 'open';
    INSERT INTO customers VALUES (1, 'ann@example.test', NULL), (2, 'bo@example.test', 1);
    INSERT INTO orders (id, buyer, total) VALUES (10, 1, 5), (11, 2, 6), (12, 2, 7);
    INSERT INTO products VALUES (1, 2), (2, 1);
    INSERT INTO items VALUES (11, 1, 2);
    INSERT INTO categories VALUES (4);
    INSERT INTO notes VALUES (1, 4, 1);`;
const SHOP_TABLES = ['addresses', 'categories', 'customers', 'island', 'items', 'notes', 'open_orders', 'orders', 'products'];

eachEngine(SQL_ENGINES, 'a schema', (db) => {
    const integer = { postgres: 'integer', mysql: 'int', mariadb: 'int(11)', sqlite: 'INTEGER' }[db.engine];

    test('the summary has tables and views with columns, types and keys', async () => {
        const answer = await schemaOf(db);
        assert.deepEqual([answer.detail, answer.truncated, namesOf(answer)], ['summary', false, SHOP_TABLES]);
        const { columns, primaryKey, foreignKeys } = answer.tables.find(({ name }) => name === 'customers');
        assert.deepEqual({ columns, primaryKey, foreignKeys }, {
            columns: { id: integer, email: 'varchar(50)', boss: integer },
            primaryKey: ['id'],
            foreignKeys: [{ columns: ['boss'], to: 'customers', toColumns: ['id'] }],
        });
        assert.deepEqual(answer.tables.at(-1).primaryKey, ['code', 'maker']);

        const lines = (await textOf(db, 'schema')).replaceAll(integer, 'int').replaceAll(/ \(~\d+ rows?\)/g, '').split('\n');
        assert.equal(lines[2], 'customers: id int PK, email varchar(50), boss int -> customers(id)');
        assert.equal(lines[4], 'items: sale int -> orders(id), m int, c int; (c, m) -> products(code, maker)');
        assert.equal(lines[6], 'open_orders [view]: id int');
    });

    test('past maxBytes it falls back to names, says so, and says how to narrow', async () => {
        const names = await schemaOf(db, { maxBytes: 300 });
        assert.deepEqual([names.detail, names.truncated, names.limitReason, names.tables], ['names', true, 'maxBytes', undefined]);
        assert.deepEqual(names.names, SHOP_TABLES.with(6, 'open_orders [view]'));
        assert.match(names.hint, /names of 9 tables.* search.* maxBytes/);

        const few = await schemaOf(db, { maxBytes: 30 });
        assert.deepEqual([few.names, few.tableCount], [SHOP_TABLES.slice(0, 2), 9]);
        assert.match(few.hint, /first 2 of 9/);

        const { status, stdout, stderr } = await run(['schema', '-c', db.uri, '--max-bytes', 300, '--strict']);
        assert.deepEqual([status, stdout], [7, await textOf(db, 'tables')]);
        assert.match(stderr, /truncated \(maxBytes\).*--search.*--max-bytes/s);
    });

    test('maxBytes holds to the byte', async () => {
        const { tables } = await schemaOf(db);
        const maxBytes = JSON.stringify(tables).length;
        assert.deepEqual((await schemaOf(db, { maxBytes })).tables, tables);
        assert.equal((await schemaOf(db, { maxBytes: maxBytes - 1 })).detail, 'names');
        assert.equal((await schemaOf(db, { maxBytes: maxBytes + 300, detail: 'full' })).detail, 'summary');
    });

    test('search matches the names of tables and columns, as plain text in any case', async () => {
        assert.deepEqual(namesOf(await schemaOf(db, { search: 'CATEG' })), ['categories', 'notes']);
        assert.deepEqual(namesOf(await schemaOf(db, { search: '%' })), []);
        assert.match((await schemaOf(db, { search: 'emial' })).hint, /Did you mean email\?/);
        const { tables: [{ columns }], notices } = await schemaOf(db, { table: 'orders', search: '_to' });
        assert.deepEqual([columns.map(({ name }) => name), notices], [['bill_to', 'ship_to'], ['The search matches 2 of its 6 columns.']]);
    });

    test('one table comes in full', async () => {
        const orders = await tableOf(db, 'orders');
        assert.deepEqual(orders.columns.filter(({ nullable }) => !nullable).map(({ name }) => name), ['id', 'buyer', 'state']);
        assert.deepEqual(orders.columns.flatMap((column) => column.default?.split('::')[0] ?? []), ["'open'"]);
        assert.deepEqual(orders.indexes.find(({ name }) => name === 'by_state'), { name: 'by_state', on: ['state', 'total DESC'], unique: true });
        assert.deepEqual(orders.constraints.map(({ name, definition }) => [name, definition.replaceAll(/[`()]/g, '')]), [['positive', 'CHECK total > 0']]);
        assert.deepEqual(orders.foreignKeys.map(({ columns, to, onDelete }) => [...columns, to, onDelete]),
            [['buyer', 'customers', 'cascade'], ['bill_to', 'addresses', undefined], ['ship_to', 'addresses', undefined]]);
        assert.deepEqual(orders.referencedBy, [{ from: 'items', columns: ['sale'], toColumns: ['id'] }]);
        assert.equal(orders.estimatedRows, 3);
        assert.deepEqual((await schemaOf(db, { detail: 'full', search: 'ship_to' })).tables[0].indexes, orders.indexes);

        const text = await textOf(db, 'describe', 'ORDERS');
        for (const line of ['orders (~3 rows)', 'unique index by_state (state, total DESC)', '-> customers(id) on delete cascade', 'referenced by items(sale) -> (id)']) {
            assert.ok(text.includes(`${line}\n`), text);
        }
        assert.match((await tableOf(db, 'open_orders')).definition, /'open'/);
    });

    test('a declared join path is the shortest, and runs as given', async () => {
        const { join, path, inferred } = await schemaOf(db, { table: 'products', joinTo: 'customers' });
        assert.deepEqual([path, inferred], [['products', 'items', 'orders', 'customers'], false]);
        assert.deepEqual(await db.rows(`SELECT email, products.code ${join}`), [['bo@example.test', '2']]);
        assert.equal(await textOf(db, 'schema', 'products', '--join-to', 'customers'), `${join}\n`);
    });

    test('a table joins itself under an alias, and a second key between two tables is named', async () => {
        const self = await schemaOf(db, { table: 'customers', joinTo: 'customers' });
        assert.deepEqual(await db.rows(`SELECT customers.id, customers_2.id ${self.join}`), [['2', '1']]);
        const { join, notices } = await schemaOf(db, { table: 'orders', joinTo: 'addresses' });
        assert.match(`${join} ${notices}`, /orders.bill_to Other keys .*addresses.id = orders.ship_to/);
    });

    test('without keys a path is inferred from names and types, and marked', async () => {
        const { join, path, inferred, hint } = await schemaOf(db, { table: 'categories', joinTo: 'orders' });
        assert.deepEqual([path, inferred], [['categories', 'notes', 'customers', 'orders'], true]);
        assert.deepEqual(join.split('\n').map((clause) => clause.includes('inferred')), [false, true, true, false]);
        assert.match(hint, /guessed/);
        assert.deepEqual(await db.rows(`SELECT orders.id ${join} WHERE total > 0`), [['10']]);
        const { error } = await call('db_schema', { uri: db.uri, table: 'island', joinTo: 'customers' });
        assert.equal(error.message, 'cannot find a join path from island to customers');
    });

    test('preview gives the first rows', async () => {
        assert.equal(await textOf(db, 'preview', 'customers', '--limit', 1, '--format', 'csv'), 'id,email,boss\n1,ann@example.test,\n');
    });
}, (db) => db.exec(SHOP + (isMysql(db) ? 'ANALYZE TABLE orders' : 'ANALYZE')));

const ODD_NAMES = ['order items', 'MixedCase', 'select', 'a"b`c', "it's; DROP TABLE x --", 'dot.ted', 'größe', '100%_', '{names}?$1', 'new\nline\u001b[2J'];

eachEngine(SQL_ENGINES, 'odd names', (db) => {
    test('each is found as it is and as it is listed, and can be previewed', async () => {
        const { tables } = await schemaOf(db);
        assert.deepEqual(namesOf({ tables }).sort(), ODD_NAMES.toSorted());
        for (const { name, sql = name, columns } of tables) {
            assert.deepEqual(Object.keys(columns), [name, 'up']);
            for (const spelling of new Set([name, sql])) assert.deepEqual((await tableOf(db, spelling)).primaryKey, [name]);
            assert.deepEqual(JSON.parse(await textOf(db, 'preview', name)), [{ [name]: 1, up: 1 }]);
        }
    });

    test('a join path through them all runs', async () => {
        const { join, path } = await schemaOf(db, { table: ODD_NAMES[0], joinTo: ODD_NAMES.at(-1) });
        assert.equal(path.length, ODD_NAMES.length);
        assert.deepEqual((await call('db_query', { uri: db.uri, query: `SELECT count(*) AS n ${join}` })).rows, [{ n: 1 }]);
    });

    test('a table takes one line of text, and cannot steer a terminal', async () => {
        const text = await textOf(db, 'schema');
        assert.equal(text.trimEnd().split('\n').length, ODD_NAMES.length);
        assert.ok(!text.includes('\u001b'));
    });
}, (db) => db.exec(ODD_NAMES.map((_, i) => {
    const [name, above] = [i, Math.max(i - 1, 0)].map((at) => quoted(db, ODD_NAMES[at]));
    return `CREATE TABLE ${name} (${name} integer PRIMARY KEY, up integer, FOREIGN KEY (up) REFERENCES ${above} (${above}));
        INSERT INTO ${name} VALUES (1, 1);`;
}).join('\n')));

eachEngine(['postgres', 'mysql', 'mariadb'], 'the cost', (db) => {
    const addTables = (from, to) => db.exec(Array.from({ length: to - from }, (_, i) => from + i).map((n) =>
        `CREATE TABLE t${n} (id integer PRIMARY KEY, up integer, FOREIGN KEY (up) REFERENCES t0 (id)); CREATE VIEW v${n} AS SELECT id FROM t${n};`).join(''));

    /** For each kind of call, the statements about the catalog that pass a proxy. */
    async function countQueries() {
        const proxy = await faultyProxy(db);
        const counts = [];
        const watch = () => proxy.onRequest(/pg_class|information_schema|count\(/i, () => {
            counts[counts.length - 1]++;
            watch();
        });
        watch();
        for (const args of [{}, { detail: 'full', maxBytes: 1e6 }, { table: 't0' }, { search: 'up' }, { table: 't1', joinTo: 't2' }]) {
            counts.push(0);
            assert.equal((await schemaOf({ uri: uriOf({ ...db, port: proxy.port }) }, args)).truncated, false);
        }
        proxy.close();
        return counts;
    }

    test('the number of queries does not grow with the tables', async () => {
        await addTables(0, 3);
        const few = await countQueries();
        assert.ok(few.every((count) => count > 1 && count <= 7), `${few}`);
        await addTables(3, 25);
        assert.deepEqual(await countQueries(), few);
    });
});

describe('PostgreSQL', needsServer('postgres'), () => {
    test('every schema, enums, comments, generated columns, partitions and partial indexes', async () => {
        const db = await freshDatabase('postgres');
        await db.exec(`CREATE TYPE mood AS ENUM ('sad', 'it''s ok'); CREATE SCHEMA "Sales Dept";
            CREATE TABLE people (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mood mood, twice int GENERATED ALWAYS AS (id * 2) STORED);
            COMMENT ON TABLE people IS 'who buys'; COMMENT ON COLUMN people.mood IS 'today';
            CREATE INDEX later ON people ((id + 1)) INCLUDE (mood) WHERE id > 5;
            CREATE TABLE "Sales Dept".people (id int REFERENCES public.people);
            CREATE TABLE events (day int) PARTITION BY RANGE (day); CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (9);
            INSERT INTO events VALUES (1), (2); ANALYZE early`);
        assert.equal(await textOf(db, 'tables'), 'events [partitioned table]\npeople\n"Sales Dept".people\n');
        const people = await tableOf(db, 'people');
        assert.deepEqual([people.comment, people.columns], ['who buys', [
            { name: 'id', type: 'integer', nullable: false, generated: 'generated always as identity' },
            { name: 'mood', type: 'mood', nullable: true, values: ['sad', "it's ok"], comment: 'today' },
            { name: 'twice', type: 'integer', nullable: true, generated: 'generated as (id * 2)' },
        ]]);
        assert.deepEqual(people.indexes[0], { name: 'later', on: ['(id + 1)'], detail: 'INCLUDE (mood) WHERE id > 5' });
        assert.equal((await tableOf(db, 'events')).estimatedRows, 2);
        const { join } = await schemaOf(db, { table: 'people', joinTo: 'Sales Dept.people' });
        assert.equal(await db.exec(`SELECT count(*) ${join}`), '0');
    });
});

eachEngine(['mysql', 'mariadb'], 'MySQL', (db) => {
    test('enums, comments and expressions are as they were written', async () => {
        await db.exec(`CREATE TABLE people (id int AUTO_INCREMENT PRIMARY KEY, mood enum('sad', 'ok') COMMENT 'today', größe varchar(9) DEFAULT 'é',
            loud varchar(20) AS (concat(größe, '€')), CONSTRAINT named CHECK (größe <> 'ü')) COMMENT 'who buys'`);
        const { comment, columns: [id, mood, size, loud], constraints } = await tableOf(db, 'people');
        assert.deepEqual([comment, id.generated, mood.type, mood.comment, size.default], ['who buys', 'auto_increment', "enum('sad','ok')", 'today', "'é'"]);
        assert.match(loud.generated, /^generated as \(concat\(`größe`,(_utf8mb4)?'€'\)\)$/);
        assert.match(constraints[0].definition, /`größe` <> (_utf8mb4)?'ü'\)/);
    });

    test('without a database in the URI, names have theirs', async () => {
        const { names } = await schemaOf({ uri: uriOf({ ...db, database: '' }) }, { detail: 'names', maxBytes: 1e7 });
        assert.ok(names.includes(`${db.database}.people`) && !names.some((name) => name.startsWith('mysql.')));
    });
});

test('SQLite: what only its CREATE statements say, and what is broken', async () => {
    const db = await freshDatabase('sqlite');
    await db.exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, next AS (id + 1), lost REFERENCES gone);
        CREATE INDEX odd ON t (max(lost, 1) DESC, id) WHERE id > 0;
        CREATE VIRTUAL TABLE texts USING fts5(body); CREATE VIEW broken AS SELECT * FROM gone;
        CREATE TABLE big AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100002) SELECT i FROM n`);
    assert.equal(await textOf(db, 'schema'), 'big: i\nbroken [view] -- cannot be read: no such table: main.gone\n' +
        't: id INTEGER PK, next, lost -> gone\ntexts [virtual table]: body\n');
    const { columns, indexes } = await tableOf(db, 't');
    assert.equal(columns[1].generated, 'generated as (id + 1)');
    assert.deepEqual(indexes, [{ name: 'odd', on: ['max(lost, 1) DESC', 'id'], detail: 'WHERE id > 0' }]);
    assert.equal((await call('db_schema', { uri: db.uri, table: 't', joinTo: 'gone' })).ok, false);
    assert.equal((await tableOf(db, 'big')).rowsAtLeast, 100000);
    await db.exec('ANALYZE');
    assert.equal((await tableOf(db, 'big')).estimatedRows, 100002);
});

test('arguments that do not go together are refused', async () => {
    for (const args of [{ joinTo: 'a' }, { table: 'a', joinTo: 'b', search: 'c' }, { collection: 'a' }, { detail: 'all' }, { maxBytes: -1 }]) {
        assert.equal((await call('db_schema', { uri: 'sqlite::memory:', ...args })).error.kind, 'validation', JSON.stringify(args));
    }
});
