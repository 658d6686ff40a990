// "Did you mean" for tables, columns, collections and fields.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../support/agentdb.mjs';
import { SQL_ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';

/** The hint of a call that the database must refuse. */
async function hintOf(db, tool, args) {
    const { error, hint = '' } = await call(tool, { uri: db.uri, ...args });
    assert.equal(error?.kind, 'database', error?.message);
    return hint;
}

const MISSPELT = [
    ['SELECT * FROM custmers', /^Did you mean customers\?/],
    ['SELECT * FROM order_item', /^Did you mean ["`]order items["`]\?/],
    ['SELECT * FROM zzzzzz', /^No table has a name like it. db_schema lists them./],
    ['SELECT emial FROM customers', /^Did you mean email\?/],
    ['SELECT c.emailAddress FROM customers c', /^Did you mean c.email\?/],
    ['SELECT totl FROM customers c JOIN invoices i ON i.buyer = c.id', /^Did you mean i.total\?/],
    ['SELECT c.total FROM customers c, invoices i', /^Did you mean i.total\?/],
    ['SELECT zzzzzz FROM customers', /^The columns of customers are id, email./],
    ['UPDATE customers SET emial = NULL WHERE id = 1', /^Did you mean email\?/],
    ['INSERT INTO customers (emial) VALUES (NULL)', /^Did you mean email\?/],
    ['DELETE FROM custmers WHERE id = 1', /^Did you mean customers\?/],
];

eachEngine(SQL_ENGINES, 'a misspelt name', (db) => {
    test('in a statement, run or planned, gets the real one', async () => {
        for (const [query, expected] of MISSPELT) {
            assert.match(await hintOf(db, 'db_query', { query, readOnly: false }), expected, query);
            assert.match(await hintOf(db, 'db_explain', { query }), expected, query);
        }
    });

    test('so it does as an argument', async () => {
        assert.equal(await hintOf(db, 'db_schema', { table: 'custmers' }), 'Did you mean customers?');
        assert.equal(await hintOf(db, 'db_schema', { table: 'customers', joinTo: 'invoice' }), 'Did you mean invoices?');
        const { status, stderr } = await run(['preview', '-c', db.uri, 'zzzzzz']);
        assert.deepEqual([status, stderr.includes('"agentdb tables" lists them')], [1, true]);
    });

    if (db.engine === 'sqlite') return;
    test('a schema that is named is searched first', async () => {
        const other = db.engine === 'postgres' ? db : await freshDatabase(db.engine);
        await other.exec(`CREATE SCHEMA IF NOT EXISTS ${other.name}; CREATE TABLE ${other.name}.customer_log (id integer)`);
        assert.equal(await hintOf(db, 'db_query', { query: `SELECT * FROM ${other.name}.customer` }), `Did you mean ${other.name}.customer_log?`);
    });
}, (db) => db.exec(`CREATE TABLE customers (id integer, email text); CREATE TABLE invoices (buyer integer, total integer);
    CREATE TABLE ${db.engine === 'postgres' ? '"order items"' : '`order items`'} (id integer)`));

eachEngine(['mongodb'], 'a misspelt name', (db) => {
    async function noticesOf(args) {
        const { ok, notices = [] } = await call('db_query', { uri: db.uri, collection: 'orders', ...args });
        assert.ok(ok);
        return notices.join(' ');
    }

    test('of a collection is an error, not an empty result', async () => {
        const actions = [{}, { action: 'count' }, { action: 'distinct', field: 'a' }, { action: 'aggregate', query: [] }, { action: 'deleteOne', readOnly: false }];
        for (const args of actions) {
            assert.match(await hintOf(db, 'db_query', { collection: 'ordrs', query: {}, ...args }), /^Did you mean orders\?/);
        }
        assert.match(await hintOf(db, 'db_explain', { collection: 'Orders', query: {} }), /^Did you mean orders\?/);
        assert.match(await hintOf(db, 'db_schema', { collection: 'order' }), /^Did you mean orders\?/);
    });

    test('of a field is pointed out when nothing matches', async () => {
        for (const args of [
            { query: { stat: 'open' } },
            { action: 'count', query: { $or: [{ state: 'x' }, { stat: 'open' }] } },
            { action: 'distinct', field: 'stat', query: {} },
            { action: 'aggregate', query: [{ $match: { stat: 'open' } }] },
            { action: 'delete', query: { stat: 'open' }, readOnly: false },
        ]) assert.equal(await noticesOf(args), 'No document in a sample of 1 has the field "stat". Did you mean state?');
        assert.match(await noticesOf({ query: { 'items.0.skew': 'a' } }), /Did you mean items.sku\?/);
    });

    test('but a field that is there, or that the pipeline makes, is not', async () => {
        assert.equal(await noticesOf({ query: { state: 'lost', 'items.0.sku': 'b' } }), '');
        assert.equal(await noticesOf({ query: { stat: null } }), '');
        assert.equal(await noticesOf({ action: 'aggregate', query: [{ $set: { stat: 1 } }, { $match: { stat: 2 } }] }), '');
    });

    test('of a collection that a pipeline joins is pointed out', async () => {
        const joining = (from) => [{ $lookup: { from, as: 'more', pipeline: [] } }, { $unionWith: from }];
        for (const [stage, right] of [0, 1].map((i) => [joining('ordrs')[i], joining('orders')[i]])) {
            assert.match(await noticesOf({ action: 'aggregate', query: [stage] }), /"ordrs", which does not exist. Did you mean orders\?/);
            assert.equal(await noticesOf({ action: 'aggregate', query: [right] }), '');
        }
    });
}, (db) => db.mongo.collection('orders').insertOne({ state: 'open', items: [{ sku: 'a' }] }));

eachEngine(['redis'], 'a misspelt name', (db) => {
    test('of a key or a pattern gets the real one', async () => {
        await db.exec('MSET scores 1 user:1 a user:2 b');
        assert.equal(await hintOf(db, 'db_schema', { table: 'Scores' }), 'Did you mean scores?');
        assert.equal(await hintOf(db, 'db_schema', { table: 'users:*' }), 'Did you mean user:*?');
    });
});
