// MySQL and MariaDB: values, parameters and errors.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eachEngine } from '../../support/database.mjs';
import { openDriver } from '../../support/driver.mjs';

/** Column type, literal, value, reported type. */
const VALUES = [
    ['TINYINT', '-128', -128, 'tinyint'],
    ['BOOLEAN', '2', 2, 'tinyint'],
    ['MEDIUMINT', '-8388608', -8388608, 'mediumint'],
    ['INT UNSIGNED', '4294967295', 4294967295, 'int unsigned'],
    ['INT(6) ZEROFILL', '42', 42, 'int unsigned'],
    ['BIGINT', '9007199254740993', '9007199254740993', 'bigint'],
    ['BIGINT', '-9223372036854775808', '-9223372036854775808', 'bigint'],
    ['BIGINT UNSIGNED', '18446744073709551615', '18446744073709551615', 'bigint unsigned'],
    ['DECIMAL(10,2)', '19.90', '19.90', 'decimal'],
    ['DECIMAL(8,2) ZEROFILL', '0.5', '0.50', 'decimal'],
    ['DECIMAL(65,30)', `-${'9'.repeat(35)}.${'1'.repeat(30)}`, `-${'9'.repeat(35)}.${'1'.repeat(30)}`, 'decimal'],
    ['FLOAT', '16777215', 16777215, 'float'],
    ['FLOAT', '0.1', 0.1, 'float'],
    ['DOUBLE', '0.1e0 + 0.2e0', 0.30000000000000004, 'double'],
    ['DOUBLE', '1.7976931348623157e308', Number.MAX_VALUE, 'double'],
    ['BIT(1)', '1', 1, 'bit'],
    ['BIT(10)', '513', 513, 'bit'],
    ['BIT(64)', '18446744073709551615', '18446744073709551615', 'bit'],
    ['YEAR', '2155', 2155, 'year'],
    ['DATE', "'2024-03-31'", '2024-03-31', 'date'],
    ['DATE', "'0000-00-00'", '0000-00-00', 'date'],
    ['DATE', "'2024-00-00'", '2024-00-00', 'date'],
    ['DATETIME', "'2024-03-31 02:30:00'", '2024-03-31T02:30:00', 'datetime'],
    ['DATETIME', "'0000-00-00 00:00:00'", '0000-00-00T00:00:00', 'datetime'],
    ['DATETIME(3)', "'2024-03-31 00:00:00'", '2024-03-31T00:00:00.000', 'datetime'],
    ['TIMESTAMP(6) NULL', "'2024-03-31 02:30:00.000120'", '2024-03-31T02:30:00.000120', 'timestamp'],
    ['TIME', "'-838:59:59'", '-838:59:59', 'time'],
    ['TIME(2)', "'-00:00:00.5'", '-00:00:00.50', 'time'],
    ['CHAR(5)', "'12345'", '12345', 'char'],
    ['VARCHAR(20)', "'数据库 🐘'", '数据库 🐘', 'varchar'],
    ['VARCHAR(20) CHARACTER SET latin1', "'Zoë'", 'Zoë', 'varchar'],
    ['VARCHAR(20) COLLATE utf8mb4_bin', "'a\\0b'", 'a\0b', 'varchar'],
    ['TEXT', "REPEAT('é', 3000)", 'é'.repeat(3000), 'text'],
    ['LONGTEXT', "''", '', 'longtext'],
    ["ENUM('a','b')", "'b'", 'b', 'enum'],
    ["SET('a','b')", "'a,b'", 'a,b', 'set'],
    ['BINARY(2)', "'a'", '\\x6100', 'binary'],
    ['VARBINARY(8)', "X'dead00ff'", '\\xdead00ff', 'varbinary'],
    ['MEDIUMBLOB', "'abc'", '\\x616263', 'mediumblob'],
    ['GEOMETRY', 'POINT(1, 2)', '\\x000000000101000000000000000000f03f0000000000000040', 'geometry'],
    ['JSON', `'{"a": [9007199254740993, 1.5, null]}'`, { a: ['9007199254740993', 1.5, null] }, 'json'],
];
const UUID = '123e4567-e89b-12d3-a456-426614174000';
const OWN_VALUES = {
    mysql: [['VECTOR(2)', "STRING_TO_VECTOR('[1,2]')", '\\x0000803f00000040', 'vector']],
    mariadb: [['UUID', `'${UUID}'`, UUID, 'uuid'], ['INET6', "'::1'", '::1', 'inet6']],
};

eachEngine(['mysql', 'mariadb'], 'values', (db) => {
    test('every type comes back exactly, whatever the zone of this process', async (t) => {
        const cases = [...VALUES, ...OWN_VALUES[db.engine]];
        await db.exec(`SET sql_mode = ''; CREATE TABLE kinds (${cases.map(([type], i) => `c${i} ${type}`)});
            INSERT INTO kinds VALUES (${cases.map(([, literal]) => literal)}), (${cases.map(() => 'NULL')})`);
        const driver = openDriver(t, db.uri, { env: { TZ: 'Europe/Berlin' } });
        const { rows, types, timezone, error } = await driver.read('SELECT * FROM kinds');
        assert.equal(error, undefined);
        assert.deepEqual(cases.map(([type], i) => [type, rows[0][`c${i}`], types[`c${i}`]]),
            cases.map(([type, , value, name]) => [type, value, name]));
        assert.deepEqual(Object.values(rows[1]), cases.map(() => null));
        assert.equal(timezone, 'UTC');
    });

    test('a computed BIT is the same number', async (t) => {
        await db.exec('CREATE TABLE bits (b BIT(10)); INSERT INTO bits VALUES (49), (49)');
        const driver = openDriver(t, db.uri);
        for (const query of [
            'SELECT MAX(b) v FROM bits', 'SELECT COALESCE(b) v FROM bits', 'SELECT b v FROM bits UNION SELECT b FROM bits',
            'SELECT (SELECT b FROM bits LIMIT 1) v', 'SELECT b v FROM bits GROUP BY b', 'SELECT IF(1, b, b) v FROM bits',
            'SELECT MIN(b) v FROM bits GROUP BY b + 0', 'SELECT v FROM (SELECT MAX(b) v FROM bits) d',
            'SELECT DISTINCT COALESCE(b) v FROM bits', 'SELECT MAX(b) OVER () v FROM bits',
        ]) assert.equal((await driver.rows(query))[0].v, 49, query);
        await db.exec('ALTER TABLE bits MODIFY b BIT(16)');
        assert.deepEqual(await driver.rows('SELECT COALESCE(b) v FROM bits LIMIT 1'), [{ v: '\\x3439' }]); // 49, or 0x3439
    });

    test('repeated names, no rows, and reports', async (t) => {
        const driver = openDriver(t, db.uri);
        assert.deepEqual(await driver.rows('SELECT 1 id, 2 id; -- both'), [{ id: 1, id_2: 2 }]);
        const none = await driver.read('SELECT id, name FROM users WHERE id < 0');
        assert.deepEqual([none.rows, none.types], [[], { id: 'int', name: 'varchar' }]);
        assert.equal((await driver.rows('DESCRIBE users'))[1].Type, 'varchar(20)');
        assert.match((await driver.rows('SHOW CREATE TABLE users'))[0]['Create Table'], /^CREATE TABLE/);
        assert.equal(typeof Object.values((await driver.rows('SHOW COUNT(*) WARNINGS'))[0])[0], 'number');
        assert.equal((await driver.rows('EXPLAIN SELECT * FROM users')).length, 1);
    });

    test('a very large cell is cut between characters, and the next row is whole', async (t) => {
        const query = "SELECT REPEAT('🐘', 5000000) v UNION ALL SELECT 'next'";
        const { rows, truncated } = await openDriver(t, db.uri).read(query, { maxCellChars: 10 });
        assert.match(rows[0].v, /^🐘{5,10}[^🐘]/u);
        assert.deepEqual([rows[1].v, truncated], ['next', true]);
    });

    test('parameters are bound exactly', async (t) => {
        const driver = openDriver(t, db.uri);
        const select = async (params) => {
            const query = `SELECT ${params.map((_, i) => `? c${i}`)}`;
            const { rows, error } = await driver.send(`{"query":"${query}","params":[${params}]}`);
            return error ?? Object.values(rows[0]);
        };
        const long = ['9007199254740993', '18446744073709551615', '-18446744073709551616', '12345678901234567890.123456789'];
        assert.deepEqual(await select(long), long);
        assert.deepEqual(await select(['1e300', 'true', 'null', '"\'; -- \\\\ 🐘"', '""', '{"a":[1]}']),
            [1e300, 1, null, "'; -- \\ 🐘", '', '{"a":[1]}']);
        assert.equal((await select(['1'.repeat(70)])).kind, 'validation');
        assert.deepEqual(await driver.rows('SELECT id FROM users WHERE name = ? LIMIT ?', { params: ['Ada', 1] }), [{ id: 1 }]);
        assert.equal((await driver.read('SELECT ?, ?', { params: [1] })).error.kind, 'validation');
    });

    test("errors keep the server's code, and say where and what", async (t) => {
        const driver = openDriver(t, db.uri);
        for (const [before, after] of [
            ["\n\n SELECT 'é' FROM users\nWHERE ", 'FROM x ;\n'],
            ['\nSELECT 1,\n 2 FROM users WHERE ', `FROM ${'abc, '.repeat(40)} 1`],
            ['SELECT id FROM users WHERE', ''],
        ]) {
            const { error } = await driver.read(before + after);
            assert.deepEqual([error.kind, error.code, error.position], ['database', '1064', before.length + 1], error.message);
        }
        assert.equal((await driver.read('SELECT * FROM usrs')).error.unknownTable, `${db.database}.usrs`);
        assert.equal((await driver.read('SELECT u.nme FROM users u')).error.unknownColumn, 'u.nme');
        const late = await driver.read('SELECT IF(id = 2, (SELECT id FROM users v WHERE v.id <= u.id), 0) FROM users u');
        assert.equal(late.error.code, '1242');
        assert.deepEqual(await driver.rows('SELECT 1 v'), [{ v: 1 }]);
    });
}, (db) => db.exec("CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20)); INSERT INTO users VALUES (1, 'Ada'), (2, 'Bo')"));
