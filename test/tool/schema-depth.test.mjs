// db_schema beyond columns and keys: several tables, triggers, policies, routines, values and the cardinality of joins.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run, sandbox } from '../support/agentdb.mjs';
import { succeed } from '../support/connections.mjs';
import { SQL_ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { numbersTable, readerOf } from '../support/readers.mjs';
import { uriOf } from '../support/servers.mjs';

async function schemaOf({ uri }, args) {
    const answer = await call('db_schema', { uri, ...args });
    assert.ok(answer.ok, answer.error?.message);
    return answer;
}

const tableOf = async (db, table) => (await schemaOf(db, { table })).tables[0];
const textOf = async ({ uri }, ...args) => (await run(['schema', '-c', uri, ...args])).stdout;

async function valuesOf(db, table) {
    const { detail, tables: [{ columns, valuesFrom }] } = await schemaOf(db, { table, detail: 'values' });
    assert.equal(detail, 'values');
    return { valuesFrom, ...Object.fromEntries(columns.map((column) => [column.name, column])) };
}

/** Calls db_schema on a saved connection with those settings. */
async function schemaUnder(db, ...settings) {
    const box = sandbox();
    await succeed(box, ['add', 'shop', db.uri]);
    await succeed(box, ['set', 'shop', ...settings]);
    return (args) => box.call('db_schema', { profile: 'shop', ...args });
}

const commonOf = ({ common }) => common.map(({ value }) => value);
const key = (column, table) => `${column}_id integer, FOREIGN KEY (${column}_id) REFERENCES ${table} (id)`;
const table = (name, ...keys) => {
    const parts = keys.flatMap((each) => each.split(', '));
    return `CREATE TABLE ${name} (${['id integer PRIMARY KEY', ...parts.filter((_, i) => i % 2 === 0), ...parts.filter((_, i) => i % 2)].join(', ')});`;
};

const BILLING = [
    table('tenants'), table('plans', key('tenant', 'tenants')), table('accounts', key('plan', 'plans')), table('subs', key('account', 'accounts')),
    table('invoices', key('sub', 'subs'), key('tenant', 'tenants')), table('flags', key('tenant', 'tenants')),
    table('receipts', key('invoice', 'invoices')), 'CREATE UNIQUE INDEX one_each ON receipts (invoice_id);',
].join('\n');

const MYSQL_CODE = `CREATE TRIGGER stamp BEFORE UPDATE ON small FOR EACH ROW SET NEW.note = 'changed';
    CREATE FUNCTION add_tax(net integer) RETURNS integer DETERMINISTIC RETURN net * 119;
    CREATE PROCEDURE tax_report(OUT total integer) SELECT 7 INTO total;`;
const CODE = {
    postgres: `CREATE FUNCTION mark() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE TRIGGER stamp BEFORE UPDATE ON small FOR EACH ROW EXECUTE FUNCTION mark();
        CREATE FUNCTION add_tax(net integer) RETURNS integer LANGUAGE sql AS 'SELECT net * 119';
        CREATE PROCEDURE tax_report(OUT total integer) LANGUAGE sql AS 'SELECT 7'; ANALYZE;`,
    mysql: MYSQL_CODE,
    mariadb: MYSQL_CODE,
    sqlite: "CREATE TRIGGER stamp BEFORE UPDATE ON small BEGIN SELECT 'changed'; END;",
};

eachEngine(SQL_ENGINES, 'in depth', (db) => {
    test('several tables come in one call, however the list is sent', async () => {
        for (const list of [['subs', 'plans', 'subs'], '["subs","plans"]', 'subs, plans']) {
            const { tables, detail } = await schemaOf(db, { table: list });
            assert.deepEqual([detail, tables.map(({ name, columns }) => [name, columns.length])], ['full', [['subs', 2], ['plans', 2]]]);
        }
        assert.match(await textOf(db, 'subs', 'plans'), /^subs.*\nplans/s);
        assert.match((await call('db_schema', { uri: db.uri, table: ['subs', 'plns'] })).hint, /Did you mean plans/);
        assert.equal((await call('db_schema', { uri: db.uri, table: ['subs', 1] })).error.kind, 'validation');
    });

    test('a table has its triggers', async () => {
        const [{ definition, ...trigger }] = (await tableOf(db, 'small')).triggers;
        assert.deepEqual(trigger, { name: 'stamp', timing: 'before', events: ['update'] });
        assert.match(definition, /changed|mark\(\)/);
        assert.match(await textOf(db, 'small'), /\n {2}trigger stamp before update: /);
    });

    if (db.engine !== 'sqlite') {
        test('search finds routines, and a name gives the definition', async () => {
            const { routines } = await schemaOf(db, { search: 'tax' });
            assert.deepEqual(routines.map(({ name, kind, definition }) => [name, kind, definition]),
                [['add_tax', 'function', undefined], ['tax_report', 'procedure', undefined]]);
            const { routines: [routine] } = await schemaOf(db, { table: 'ADD_TAX' });
            assert.match(`${routine.arguments} -> ${routine.returns}: ${routine.definition}`, /^net int\S* -> int.*net \* 119/s);
            assert.match(await textOf(db, 'tax_report'), /^tax_report\(OUT total int.*\[procedure\]\n {2}definition: /);
        });

        test('a role with only SELECT gets the same, or is told what it lacks', async (t) => {
            const reader = await readerOf(t, db);
            const small = await schemaOf(reader, { table: 'small', detail: 'values' }), search = await schemaOf(reader, { search: 'tax' });
            assert.equal(small.tables[0].valuesFrom, 'all 4 rows');
            assert.ok(small.tables[0].triggers || /TRIGGER privilege.*small/.test(small.notices), JSON.stringify(small));
            assert.ok(search.routines || /EXECUTE privilege/.test(search.notices), JSON.stringify(search));
        });

        test("the server's other databases are named", async (t) => {
            const other = await freshDatabase(db.engine);
            t.after(other.drop);
            const { databases, databaseCount } = await schemaOf(db, { detail: 'names' });
            assert.ok((databaseCount || databases.includes(other.database)) && !databases.includes(db.database), `${databases}`);
            assert.match((await run(['tables', '-c', db.uri])).stderr, /Other databases on this server, for --database: /);
        });
    }

    test('the values of a small table are those of all its rows', async () => {
        const { valuesFrom, id, note, data } = await valuesOf(db, 'small');
        assert.equal(valuesFrom, 'all 4 rows');
        assert.deepEqual(commonOf(id), [1, 2, 3, 4]);
        assert.deepEqual([note.nullShare, note.common], [0.25, [{ value: 'paid', share: 0.5 }, { value: `${'x'.repeat(60)}…`, share: 0.25 }]]);
        assert.deepEqual(data.keys.toSorted(), ['a', 'a.b', 'list', 'list.c']);
        assert.match(await textOf(db, 'small', '--detail', 'values'), /null 25%; "paid" 50%, "x+…" 25%\n.*values from all 4 rows\n$/s);
    });

    test('the sample of a large table reaches its newest rows, and says that it is one', async () => {
        const { valuesFrom, id, state } = await valuesOf(db, 'large');
        assert.match(valuesFrom, /^a sample of 2000 rows, spread over the table/);
        assert.deepEqual([id.min, id.max, id.common, commonOf(state)], [0, 9999, undefined, ['old', 'new']]);
        assert.ok(Math.abs(state.common[1].share - 0.1) < 0.03, JSON.stringify(state));
        assert.match((await valuesOf(db, 'large_view')).valuesFrom, /^a sample of 2000 rows, the first/);
    });

    test('a masked column gives no values, and a hidden table is on no path', async () => {
        const schema = await schemaUnder(db, 'mask=large.state,small.note', 'hide=accounts');
        const answer = await schema({ table: ['large', 'small'], detail: 'values' });
        assert.deepEqual(answer.tables.map(({ columns: [id, { masked, nullShare, common }] }) => [id.distinct, masked, nullShare, common]),
            [[2000, true, 0, undefined], [4, true, 0.25, undefined]]);
        assert.doesNotMatch(JSON.stringify(answer), /paid|"old"/);
        assert.deepEqual((await schema({ table: 'invoices', joinTo: 'plans' })).path, ['invoices', 'tenants', 'plans']);
    });

    test('a join prefers steps to one row over a shorter way through a shared parent, in both directions', async () => {
        const up = await schemaOf(db, { table: 'invoices', joinTo: 'plans' }), down = await schemaOf(db, { table: 'plans', joinTo: 'invoices' });
        assert.deepEqual([up.steps, up.multiplies], [['subs', 'accounts', 'plans'].map((name) => ({ table: name, cardinality: 'one' })), false]);
        assert.deepEqual([down.path, down.multiplies], [up.path.toReversed(), true]);
        assert.match(down.notices.at(-1), /multiplies rows: a row of plans may meet many of accounts/);
    });

    test('a unique key is to one both ways, and a shared parent is called so', async () => {
        assert.deepEqual((await schemaOf(db, { table: 'invoices', joinTo: 'receipts' })).steps, [{ table: 'receipts', cardinality: 'one' }]);
        assert.match((await schemaOf(db, { table: 'plans', joinTo: 'flags' })).notices.at(-1), /every row of flags that shares its row of tenants/);
    });

    test("another client's way to list tables points to db_schema", async () => {
        for (const query of ['\\dt', '.tables', db.engine.startsWith('m') ? 'show collections' : 'show tables;']) {
            assert.match((await call('db_query', { uri: db.uri, query })).hint, /db_schema/, query);
        }
    });
}, (db) => db.exec(`${BILLING}
    CREATE TABLE small (id integer PRIMARY KEY, note varchar(99), data json);
    INSERT INTO small VALUES (1, 'paid', '{"a":{"b":1}}'), (2, 'paid', '{"list":[{"c":2}]}'), (3, '${'x'.repeat(99)}', NULL), (4, NULL, NULL);
    ${numbersTable(10_000)}
    CREATE TABLE large (id integer PRIMARY KEY, state varchar(9));
    INSERT INTO large SELECT n, CASE WHEN n < 9000 THEN 'old' ELSE 'new' END FROM numbers;
    CREATE VIEW large_view AS SELECT * FROM large;
    ${CODE[db.engine]}`));

eachEngine(['postgres'], 'PostgreSQL', (db) => {
    test('a policy is shown, with whether it filters this role', async (t) => {
        const reader = await readerOf(t, db);
        const own = await schemaOf(db, { table: 'notes' }), theirs = await schemaOf(reader, { table: ['notes', 'locked'] });
        assert.deepEqual([own.tables[0].rowSecurity, own.tables[0].policies[0].applies, own.notices], ['bypassed', false, undefined]);
        assert.deepEqual(theirs.tables[0].policies, [{ name: 'mine', command: 'select', roles: ['public'], applies: true, using: 'author = CURRENT_USER' }]);
        assert.match(theirs.notices.join('\n'), /^Row-level policies filter.*: notes\.\n.*finds 0 rows: locked\.$/);
        assert.match(await textOf(reader), /^notes \[row security: filters\]/m);
    });

    test('a key that only partitions declare is their table\'s', async () => {
        assert.deepEqual((await tableOf(db, 'pay')).foreignKeys, [{ columns: ['payer'], to: 'customers', toColumns: ['id'], onPartitions: true }]);
        assert.deepEqual((await tableOf(db, 'customers')).referencedBy.map(({ from }) => from), ['pay']);
        const { join, inferred } = await schemaOf(db, { table: 'pay', joinTo: 'customers' });
        assert.deepEqual([join, inferred], ['FROM pay\nJOIN customers ON customers.id = pay.payer', false]);
    });

    test('under guard=strict, a view that reaches unknown code is not sampled', async () => {
        await db.exec("CREATE FUNCTION odd() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'; CREATE VIEW odd AS SELECT odd()");
        const { tables } = await (await schemaUnder(db, 'guard=strict'))({ table: ['odd', 'customers'], detail: 'values' });
        assert.match(tables.map(({ valuesFrom }) => valuesFrom).join('|'), /^nothing, since .*cannot prove.*\|all 0 rows$/);
    });

    test('a range follows the order of the values, or is left out', async () => {
        await db.exec(`CREATE TABLE spans AS SELECT n::numeric::money AS price, n * interval '1 day' AS wait,
            CASE n WHEN 1 THEN '-Infinity' ELSE n::float8 END AS score FROM generate_series(1, 120) n`);
        const { price, wait, score } = await valuesOf(db, 'spans');
        assert.deepEqual([price.distinct, price.max, wait.max, score.min, score.max], [120, undefined, undefined, '-Infinity', 120]);
        assert.match(await textOf(db, 'spans', '--detail', 'values'), /price money\n +null 0%; 120 different\n/);
    });

    test('a table without an integer key is sampled by pages', async () => {
        const { valuesFrom, tags } = await valuesOf(db, 'heap');
        assert.match(valuesFrom, /from random pages/);
        assert.deepEqual(commonOf(tags), ['a', 'b']);
    });
}, (db) => db.exec(`CREATE TABLE notes (author name); CREATE TABLE locked (n int);
    ALTER TABLE notes ENABLE ROW LEVEL SECURITY; ALTER TABLE locked ENABLE ROW LEVEL SECURITY;
    CREATE POLICY mine ON notes FOR SELECT USING (author = current_user);
    CREATE TABLE customers (id int PRIMARY KEY); CREATE TABLE pay (day int, payer int) PARTITION BY RANGE (day);
    CREATE TABLE pay_1 PARTITION OF pay (FOREIGN KEY (payer) REFERENCES customers) FOR VALUES FROM (0) TO (9);
    CREATE TABLE pay_2 PARTITION OF pay (FOREIGN KEY (payer) REFERENCES customers) FOR VALUES FROM (9) TO (99);
    CREATE TABLE heap AS SELECT ARRAY['a', 'b'] AS tags FROM generate_series(1, 10000); ANALYZE heap`));

eachEngine(['mongodb'], 'in depth', (db) => {
    test('values are given by path, and a field that is absent counts as null', async () => {
        const values = await valuesOf(db, 'orders');
        assert.deepEqual([values.valuesFrom, values['ship.city'].nullShare, commonOf(values['ship.city']), commonOf(values.at)],
            ['all 2 documents', 0.5, ['Oslo'], [{ $date: '1970-01-01T00:00:00Z' }]]);
    });

    test('decimals, large integers and early dates are ranged by their value', async () => {
        const documents = Array.from({ length: 40 }, (_, i) => ({ price: { $numberDecimal: `${80 + i}.5` },
            count: { $numberLong: `${80 + i}0000000000000000` }, born: { $date: `${1950 + i}-01-01T00:00:00Z` } }));
        await call('db_query', { uri: db.uri, collection: 'spans', action: 'insert', query: documents, readOnly: false });
        const { price, count, born } = await valuesOf(db, 'spans');
        assert.deepEqual([price.min, price.max, count.min, count.max, born.min, born.max], [documents[0].price, documents[39].price,
            documents[0].count, documents[39].count, { $date: { $numberLong: `${Date.UTC(1950)}` } }, documents[39].born]);
    });

    test('a masked field gives no values', async () => {
        const answer = await (await schemaUnder(db, 'mask=orders.ship.city'))({ table: 'orders', detail: 'values' });
        assert.equal(answer.tables[0].columns.find(({ name }) => name === 'ship.city').masked, true);
        assert.doesNotMatch(JSON.stringify(answer), /Oslo/);
    });

    test('a user with only find can describe a collection', async (t) => {
        const { tables: [{ columns }], notices } = await schemaOf(await readerOf(t, db), { collection: 'orders' });
        assert.ok(columns.some(({ name }) => name === 'ship.city'));
        assert.match(notices[0], /lacks the listIndexes privilege/);
    });

    test('a URI without a database is told which there are', async () => {
        const uri = uriOf({ ...db, database: '' });
        assert.match((await call('db_query', { uri, action: 'listCollections', query: '{}' })).notices[0], /names no database.*database: \w/);
        const { databases, databaseCount } = await schemaOf({ uri });
        assert.ok(databaseCount || databases.includes(db.database));
    });
}, (db) => db.mongo.collection('orders').insertMany([{ ship: { city: 'Oslo' }, at: new Date(0) }, { at: new Date(0) }]));

eachEngine(['redis'], 'in depth', (db) => {
    test('the fields of hashes have values, and other databases are named', async () => {
        const { plan, trial } = await valuesOf(db, 'user:*');
        assert.deepEqual([plan.common, trial.nullShare], [[{ value: 'free', share: 0.75 }, { value: 'pro', share: 0.25 }], 0.75]);
        assert.deepEqual((await schemaOf(db)).databases, ['3']);
    });

    test('a masked key gives no values', async () => {
        const answer = await (await schemaUnder(db, 'mask=user:*'))({ table: 'user:*', detail: 'values' });
        assert.ok(answer.ok, answer.error?.message);
        assert.doesNotMatch(JSON.stringify(answer), /free|"pro"/);
    });
}, (db) => db.exec('HSET user:1 plan free\nHSET user:2 plan free\nHSET user:3 plan free trial 1\nHSET user:4 plan pro\nSELECT 3\nSET a 1'));
