// What comes after the classifier reads a statement as the classifier did.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call } from '../support/agentdb.mjs';
import { eachEngine } from '../support/database.mjs';

const ITEMS = 'CREATE TABLE items (id int PRIMARY KEY, n int); INSERT INTO items VALUES (1, 0), (2, 0), (3, 0)';

eachEngine(['postgres', 'mysql', 'sqlite'], 'a column that is called merge', (db) => {
    test('does not keep maxAffectedRows from bounding an UPDATE', async () => {
        const query = 'WITH s AS (SELECT 1 AS merge) UPDATE items SET n = 1 WHERE id < 3';
        const update = (maxAffectedRows) => call('db_query', { uri: db.uri, query, readOnly: false, maxAffectedRows });
        assert.match((await update(1)).error.message, /2 rows/);
        assert.equal(await db.exec('SELECT sum(n) FROM items'), '0');
        assert.equal((await update(2)).affectedRows, 2);
        assert.equal(await db.exec('SELECT sum(n) FROM items'), '2');
    });
}, (db) => db.exec(ITEMS));

eachEngine(['mariadb'], 'ANALYZE SELECT', (db) => {
    test('runs as the read that it is classed as', async () => {
        const answer = await call('db_query', { uri: db.uri, query: 'ANALYZE SELECT * FROM items' });
        assert.ifError(answer.error);
        assert.equal(Number(answer.rows[0].r_rows), 3);
    });
}, (db) => db.exec(ITEMS));
