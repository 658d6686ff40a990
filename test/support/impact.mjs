// A small shop to write to, and impacts in a form that is short to compare.
import assert from 'node:assert/strict';
import { sandbox } from './agentdb.mjs';

/** Customer 1 has 1,500 orders with 3 items, and 2 notes. Customer 2 has an order, and an invoice that holds them. */
export function shop(db) {
    const key = (column, parent, action) => `FOREIGN KEY (${column}) REFERENCES ${parent} (id) ON DELETE ${action}`;
    return db.exec(`CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, credit INT);
        CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, total INT, ${key('customer_id', 'customers', 'CASCADE')});
        CREATE TABLE items (id INT PRIMARY KEY, order_id INT, ${key('order_id', 'orders', 'CASCADE')});
        CREATE TABLE notes (id INT PRIMARY KEY, customer_id INT, body VARCHAR(20), ${key('customer_id', 'customers', 'SET NULL')});
        CREATE TABLE invoices (id INT PRIMARY KEY, customer_id INT, ${key('customer_id', 'customers', 'RESTRICT')});
        CREATE VIEW big_orders AS SELECT id FROM orders WHERE total > 100;
        INSERT INTO customers VALUES (1, 'ann', 10), (2, 'bob', 20);
        INSERT INTO orders VALUES ${Array.from({ length: 1501 }, (_, i) => `(${i + 1}, ${i < 1500 ? 1 : 2}, ${i + 1})`)};
        INSERT INTO items VALUES (1, 1), (2, 1), (3, 2);
        INSERT INTO notes VALUES (1, 1, 'call'), (2, 1, NULL);
        INSERT INTO invoices VALUES (1, 2);`);
}

/** Each as "delete orders 1500", with "about 1500" or "unknown" for another basis, and " via" where a key leads there. */
export function changesOf(impact) {
    return impact.changes.map(({ action, table, rows, basis, via }) => (
        `${action} ${table} ${{ counted: rows, estimated: `about ${rows}`, unknown: rows ?? 'unknown' }[basis]}${via ? ' via' : ''}`));
}

/** Gives a function that answers with a statement's impact. */
export function dryRunner(db) {
    return async (query, more) => {
        const answer = await sandbox().call('db_query', { uri: db.uri, query, dryRun: true, ...more });
        assert.ok(answer.ok, JSON.stringify(answer));
        return answer.impact;
    };
}
