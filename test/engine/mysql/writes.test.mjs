// MySQL and MariaDB: writes, their limit, and what is said when one goes wrong.
import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { eachEngine } from '../../support/database.mjs';
import { openDriver } from '../../support/driver.mjs';
import { faultyProxy } from '../../support/faults.mjs';
import { uriOf } from '../../support/servers.mjs';

const FIXTURE = `
    CREATE TABLE t (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, v INT);
    CREATE TABLE plain (v INT) ENGINE = MyISAM;
    CREATE VIEW over_plain AS SELECT v FROM plain;
    CREATE TABLE logged (v INT);
    CREATE TRIGGER log_it AFTER INSERT ON logged FOR EACH ROW INSERT INTO plain VALUES (NEW.v);
    DELIMITER //
    CREATE PROCEDURE report() BEGIN SELECT id FROM t ORDER BY id; SELECT 'done' note; UPDATE t SET v = 7; END//
    CREATE PROCEDURE fail_late() BEGIN SELECT 1; UPDATE t SET v = 7; SELECT * FROM missing; END//`;

eachEngine(['mysql', 'mariadb'], 'writes', (db) => {
    const sum = () => db.exec('SELECT SUM(v) FROM t');
    beforeEach(() => db.exec('TRUNCATE t; TRUNCATE plain; INSERT INTO t (v) VALUES (1), (1), (1)'));

    test('a write gives its count and new id', async (t) => {
        const driver = openDriver(t, db.uri);
        assert.deepEqual((await driver.write('INSERT INTO t (v) VALUES (?), (?)', { params: [2, 3] })).rows,
            [{ affectedRows: 2, lastInsertId: 4 }]);
        assert.deepEqual((await driver.write('UPDATE t SET v = 1 WHERE id < 5')).rows, [{ affectedRows: 4 }]);
        assert.equal((await driver.write('INSERT INTO t VALUES (18446744073709551000, 0)')).rows[0].lastInsertId, '18446744073709551000');
        assert.equal((await driver.write('INSERT INTO t VALUES (9, 9), (1, 9)')).error.code, '1062');
        assert.equal(await sum(), '7');
    });

    test('statements that cannot be prepared run too', async (t) => {
        const driver = openDriver(t, db.uri);
        assert.deepEqual((await driver.write('CREATE PROCEDURE two() BEGIN SELECT 1; SELECT 2; END')).rows, [{ affectedRows: null }]);
        assert.equal((await driver.write('CHECK TABLE t')).rows[0].Msg_text, 'OK');
    });

    test('maxAffectedRows rolls back, or is refused where it cannot be promised', async (t) => {
        const driver = openDriver(t, db.uri);
        const limit = { maxAffectedRows: 2 };
        assert.match((await driver.write('UPDATE t SET v = 5', limit)).error.message, /rolled back.* 3 rows/);
        for (const query of [
            'INSERT INTO plain VALUES (1)', `INSERT \`${db.database}\`.\`plain\` (v) SELECT 1`, 'UPDATE over_plain SET v = 1',
            'UPDATE t JOIN (SELECT 1 WHERE 1) d JOIN plain SET plain.v = 1', 'DELETE p FROM t, plain p WHERE 1',
            'INSERT INTO /*! plain */ VALUES (1)', 'TRUNCATE t', 'CALL report()',
        ]) assert.match((await driver.write(query, limit)).error?.message, /^cannot promise/, query);
        assert.equal(await sum(), '3');
        assert.equal((await driver.write('INSERT INTO t (v) SELECT v FROM plain', limit)).affectedRows, 0);
        assert.equal((await driver.write('DELETE FROM t WHERE id < 3 AND v NOT IN (SELECT v FROM plain)', limit)).affectedRows, 2);
        assert.match((await driver.write('INSERT INTO logged VALUES (1), (2), (3)', limit)).error.hint, /could not be rolled back/);
    });

    if (db.engine === 'mariadb') {
        test('a cap cuts the output of RETURNING, never the write', async (t) => {
            const driver = openDriver(t, db.uri);
            const query = 'DELETE FROM t WHERE v = 1 RETURNING id';
            assert.equal((await driver.write(query, { maxRows: 1, maxAffectedRows: 2 })).error.kind, 'policy');
            const { rows, truncated, affectedRows } = await driver.write(query, { maxRows: 1 });
            assert.deepEqual([rows, truncated, affectedRows, await sum()], [[{ id: 1 }], true, 3, 'NULL']);
            assert.deepEqual((await driver.write(query)).types, { id: 'bigint unsigned' });
        });
    }

    test('CALL gives every result, and fails as a whole', async (t) => {
        const driver = openDriver(t, db.uri);
        assert.equal((await driver.write('CALL fail_late()')).error.code, '1146');
        assert.equal(await sum(), '3');
        assert.equal((await driver.write('CALL report()', { maxRows: 1 })).truncated, true);
        assert.equal(await sum(), '21');
        assert.deepEqual((await driver.write('CALL report()')).rows, [{ id: 1 }, { id: 2 }, { id: 3 }, { note: 'done' }]);
    });

    test('a script is one transaction, and says so when it cannot be', async (t) => {
        const driver = openDriver(t, db.uri);
        const failure = async (script) => (await driver.write(`${script}; INSERT INTO t VALUES (1, 1)`)).error.message;
        assert.match(await failure('UPDATE t SET v = 2'), /^statement 2 of 2 failed, and the script was rolled back/);
        assert.match(await failure('INSERT INTO plain VALUES (1)'), /may stay applied/);
        assert.match(await failure('CREATE TABLE made (v INT); UPDATE t SET v = 2'), /may stay applied/);
        assert.equal(await sum(), '3');
        const { rows, affectedRows } = await driver.write('UPDATE t SET v = 2; DELETE FROM t WHERE id = 1; SELECT SUM(v) s FROM t');
        assert.deepEqual([rows, affectedRows, await sum()], [[{ s: '4' }], 4, '4']);
    });

    test('a write that times out is rolled back', async (t) => {
        const { error } = await openDriver(t, db.uri).write('UPDATE t SET v = 9 + SLEEP(100 * (id = 3))', { timeout: 500 });
        assert.equal(error.kind, 'timeout');
        assert.match(error.hint, /No commit was sent/);
        assert.equal(await db.exec('SET innodb_lock_wait_timeout = 15; SELECT SUM(v) FROM t FOR UPDATE'), '3');
    });

    test('a commit or DDL without an answer has an unknown outcome, and is not repeated', async (t) => {
        const proxy = await faultyProxy(db);
        const driver = openDriver(t, uriOf({ ...db, port: proxy.port }));
        proxy.onRequest(/COMMIT/, proxy.cut);
        assert.match((await driver.write('UPDATE t SET v = v + 10')).error.message, /^the outcome of the write is unknown/);
        proxy.onRequest(/COMMIT/, proxy.stall);
        assert.match((await driver.write('UPDATE t SET v = v + 1', { timeout: 1500 })).error.message, /outcome .* unknown/);
        proxy.resume();
        assert.equal(await sum(), '6');
        assert.match((await driver.write('CREATE TABLE slow SELECT SLEEP(100) s', { timeout: 500 })).error.message, /outcome .* unknown/);
    });
}, (db) => db.exec(FIXTURE));
