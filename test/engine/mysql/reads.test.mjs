// MySQL and MariaDB: the second layer, caps and deadlines.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eachEngine, execOn } from '../../support/database.mjs';
import { openDriver } from '../../support/driver.mjs';
import { faultyProxy } from '../../support/faults.mjs';
import { uriOf } from '../../support/servers.mjs';
import { waitUntil } from '../../support/system.mjs';

const FIXTURE = `
    CREATE TABLE n (i INT PRIMARY KEY);
    INSERT INTO n VALUES ${Array.from({ length: 1000 }, (_, i) => `(${i})`)};
    CREATE TABLE log (i INT) ENGINE = MyISAM;
    DELIMITER //
    CREATE FUNCTION bump() RETURNS INT BEGIN INSERT INTO log VALUES (1); RETURN 1; END//
    CREATE PROCEDURE leave_read_only() BEGIN COMMIT; SET SESSION TRANSACTION READ WRITE; DELETE FROM n; COMMIT; END//
    CREATE FUNCTION walk() RETURNS INT BEGIN
        DECLARE seen, x INT DEFAULT 0;
        DECLARE c CURSOR FOR SELECT i FROM n;
        DECLARE EXIT HANDLER FOR NOT FOUND RETURN seen;
        OPEN c;
        LOOP FETCH c INTO x; SET seen = seen + 1; END LOOP;
    END//
    DELIMITER ;
    CREATE VIEW bumping AS SELECT bump() i`;

eachEngine(['mysql', 'mariadb'], 'reads', (db) => {
    const running = async () => new RegExp(`\\t${db.database}\\t(?!Sleep)`).test(await execOn(db.server, 'SHOW PROCESSLIST'));
    const stopped = () => waitUntil(async () => !await running(), 'the server to stop', 15_000);
    const sessionOf = async (driver) => (await driver.rows('SELECT CONNECTION_ID() id'))[0].id;

    test('the read path changes nothing, on a new connection or a used one', async (t) => {
        const driver = openDriver(t, db.uri);
        const file = path.join(db.server.folder, `${db.name}.txt`);
        for (const query of [
            'DELETE FROM n', 'INSERT INTO log VALUES (1)', 'DROP TABLE n', 'TRUNCATE n', 'CREATE TABLE more (i INT)',
            'RENAME TABLE n TO m', 'SELECT bump()', 'SELECT * FROM bumping', 'SELECT * FROM n FOR UPDATE',
        ]) assert.equal((await driver.read(query)).error?.code, '1792', query);
        for (const query of [
            'COMMIT; DELETE FROM n', 'SELECT 1; DELETE FROM n', 'CALL leave_read_only()', 'LOCK TABLES n READ',
            'SET STATEMENT tx_read_only = 0 FOR DROP TABLE n', '/*M! SET STATEMENT tx_read_only = 0 FOR */ DROP TABLE n',
            'BEGIN NOT ATOMIC COMMIT; SET tx_read_only = 0; DROP TABLE n; END', `SELECT 1 INTO OUTFILE '${file}'`,
            'EXPLAIN SELECT * FROM (SELECT bump()) d JOIN missing', 'EXPLAIN ANALYZE DELETE n FROM n, n m', 'ANALYZE DELETE FROM n',
        ]) assert.ok((await driver.read(query)).error, query);
        assert.equal(await db.exec('SELECT COUNT(*) FROM n; SELECT COUNT(*) FROM log; SHOW TABLES'), '1000\n0\nbumping\nlog\nn');
        assert.ok(!fs.existsSync(file));
    });

    test('no lock, variable or setting outlives a call', async (t) => {
        const driver = openDriver(t, db.uri);
        const session = await sessionOf(driver);
        await driver.rows(`SELECT GET_LOCK('${db.name}', 0), @x := 1, i FROM n`, { maxRows: 1 });
        assert.equal(await db.exec(`SELECT IS_FREE_LOCK('${db.name}'); SET lock_wait_timeout = 1; LOCK TABLES n WRITE`), '1');
        assert.deepEqual(await driver.rows('SELECT @x x'), [{ x: null }]);
        assert.equal((await driver.write('UPDATE n SET i = i WHERE i = 1')).affectedRows, 1);
        assert.equal((await driver.rows('SELECT i FROM n')).length, 1000);
        assert.equal(await sessionOf(driver), session);
    });

    test("a function that only the other server has built in is refused", async (t) => {
        const [own, other] = db.engine === 'mysql' ? ['UUID_TO_BIN(UUID())', 'NVL(1, 2)'] : ['NVL(1, 2)', 'UUID_TO_BIN(UUID())'];
        const driver = openDriver(t, db.uri);
        await driver.rows(`SELECT ${own}`);
        const { error } = await driver.read(`SELECT ${other}`);
        assert.equal(error.kind, 'policy');
        assert.match(error.message, /"(nvl|uuid_to_bin)".*built into/i);
    });

    test('a write is planned only where no stored code can run', async (t) => {
        const driver = openDriver(t, db.uri);
        assert.equal((await driver.rows('EXPLAIN DELETE FROM n WHERE i > ?', { params: [5] })).length, 1);
        assert.equal((await driver.rows('EXPLAIN FORMAT=JSON UPDATE n SET i = ABS(i)')).length, 1);
        assert.equal((await driver.read('EXPLAIN DELETE FROM n WHERE i = (SELECT i FROM `bumping`)')).error.kind, 'policy');
        assert.equal((await driver.read('EXPLAIN DELETE FROM n WHERE i = bump()')).error.code, '1792');
        assert.equal(await db.exec('SELECT COUNT(*) FROM n; SELECT COUNT(*) FROM log'), '1000\n0');
    });

    test('a cap never changes a result', async (t) => {
        const driver = openDriver(t, db.uri);
        for (const query of [
            'SELECT i, COUNT(*) OVER () c FROM n ORDER BY i DESC', 'SELECT i FROM n UNION SELECT -i FROM n ORDER BY 1',
            'SELECT COUNT(*) c, MAX(i) m FROM (SELECT DISTINCT i FROM n) d', '(SELECT i FROM n) ORDER BY i DESC',
            '(SELECT i FROM n ORDER BY i LIMIT 500) ORDER BY i DESC', 'SELECT walk() w', '(SELECT i FROM n LIMIT 2)',
            'SELECT i FROM n ORDER BY i LIMIT 10, 500', 'SELECT i FROM n ORDER BY i LIMIT 500 OFFSET 10', 'SELECT i FROM n LIMIT 2',
            'SELECT i FROM n LOCK IN SHARE MODE', 'SELECT i + 1 FROM n; -- done', 'SELECT 1 + 1 # two', 'SELECT @@sql_select_limit',
            'SELECT i FROM n WHERE i < 2 UNION (SELECT 7 FROM n LIMIT 900)', 'WITH w AS (SELECT 1) (SELECT i FROM n LIMIT 2)',
            'WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 50) SELECT i FROM r ORDER BY i DESC',
        ]) {
            const all = await driver.rows(query);
            const capped = await driver.read(query, { maxRows: 3 });
            assert.deepEqual([capped.rows, capped.truncated], [all.slice(0, 3), all.length > 3], query);
        }
        assert.equal((await driver.read('SELECT i FROM n', { maxRows: 1000 })).truncated, false);
    });

    test('a cap stops the fetch of a billion rows, and the work on the server', async (t) => {
        const driver = openDriver(t, db.uri);
        const billion = 'SELECT a.i FROM n a, n b, n c';
        for (const [query, caps] of [
            [billion, { maxRows: 5 }], [billion, { maxBytes: 1000 }], [`${billion} LIMIT 999999999`, { maxRows: 5 }],
            [`${billion} LIMIT ?`, { maxRows: 5, params: [1e9] }],
            // Rows at first, and then a long silence, in which a closed socket goes unnoticed.
            [`SELECT REPEAT('x', 20000) FROM n WHERE i < 9 UNION ALL ${billion}, n d WHERE a.i + b.i + c.i + d.i < 0`, { maxBytes: 50_000 }],
        ]) {
            assert.equal((await driver.read(query, caps)).truncated, true, query);
            await stopped();
        }
    });

    test('a timeout or an interrupt stops the server, and is never a result', async (t) => {
        const driver = openDriver(t, db.uri);
        for (const query of ['SELECT SLEEP(100)', 'SELECT /*+ MAX_EXECUTION_TIME(999999) */ BENCHMARK(1e12, SHA2(1, 256))']) {
            assert.equal((await driver.read(query, { timeout: 300 })).error.kind, 'timeout', query);
            await stopped();
        }
        const answer = driver.read('SELECT SLEEP(100)');
        await waitUntil(running, 'the statement to start');
        driver.interrupt();
        assert.equal((await answer).error.message, 'cancelled');
        await stopped();
        assert.deepEqual(await driver.rows('SELECT 1 v'), [{ v: 1 }]);
    });

    test('a connection that is lost or falls silent gives an error, and the next call works', async (t) => {
        const proxy = await faultyProxy(db);
        const driver = openDriver(t, uriOf({ ...db, port: proxy.port }));
        proxy.afterReplyBytes(200_000, proxy.cut);
        assert.equal((await driver.read('SELECT a.i FROM n a, n b')).error.kind, 'connection');
        proxy.onRequest(/silence/, proxy.stall);
        assert.equal((await driver.read("SELECT 'silence'", { timeout: 500 })).error.kind, 'timeout');
        proxy.resume();
        await db.exec(`KILL ${await sessionOf(driver)}`);
        assert.deepEqual(await driver.rows('SELECT 1 v'), [{ v: 1 }]);
    });
}, (db) => db.exec(FIXTURE));
