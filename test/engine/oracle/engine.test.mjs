// What must hold on any Oracle server. Each statement is real SQL; the scripts are what Oracle's documentation says it gives.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { openDriver } from '../../support/driver.mjs';
import { BUSY, Ora, TYPES, eachOracle, numberBytes } from '../../support/oracle.mjs';

const NINES = '9'.repeat(38);
const money = { ...TYPES.NUMBER, scale: 2 };

// Expression, type, what the client library gets (NUMBER and DATE as DUMP() shows them), and the answer.
const VALUES = [
    ['0', 'NUMBER', [128], 0],
    ['1', 'NUMBER', [193, 2], 1],
    ['-1', 'NUMBER', [62, 100, 102], -1],
    ['100', 'NUMBER', [194, 2], 100],
    ['123456.789', 'NUMBER', [195, 13, 35, 57, 79, 91], '123456.789'],
    ['-123456.789', 'NUMBER', [60, 89, 67, 45, 23, 11, 102], '-123456.789'],
    ['0.5', 'NUMBER', [192, 51], '0.5'],
    ['-0.05', 'NUMBER', [63, 96, 102], '-0.05'],
    ['9007199254740991', 'NUMBER', '9007199254740991', 9007199254740991],
    ['9007199254740993', 'NUMBER', '9007199254740993', '9007199254740993'],
    [`-${NINES}`, 'NUMBER', `-${NINES}`, `-${NINES}`],
    ['-1/3', 'NUMBER', [63, ...Array(20).fill(68)], `-0.${'3'.repeat(40)}`],
    ['1e125', 'NUMBER', [255, 11], `1${'0'.repeat(125)}`],
    ['1e-130', 'NUMBER', [128, 2], `0.${'0'.repeat(129)}1`],
    ['CAST(12 AS NUMBER(10, 2))', 'NUMBER', '12', '12', money],
    ['0.1f', 'BINARY_FLOAT', 0.1, 0.1],
    ['0.1d + 0.2d', 'BINARY_DOUBLE', 0.1 + 0.2, 0.30000000000000004],
    ['BINARY_DOUBLE_NAN', 'BINARY_DOUBLE', NaN, 'NaN'],
    ['-BINARY_FLOAT_INFINITY', 'BINARY_FLOAT', -Infinity, '-Infinity'],
    ["CAST('ab' AS CHAR(4))", 'CHAR', 'ab  ', 'ab  '],
    ["'a' || CHR(0) || 'b '", 'VARCHAR2', 'a\0b ', 'a\0b '],
    ["UNISTR('\\00e9\\d83d\\de00')", 'NVARCHAR2', 'é😀', 'é😀'],
    ['NULL', 'VARCHAR2', null, null, { ...TYPES.VARCHAR2, size: 0 }],
    ["HEXTORAW('00ff')", 'RAW', Buffer.from([0, 255]), '\\x00ff'],
    ["CHARTOROWID('AAAAECAABAAAAgiAAA')", 'ROWID', 'AAAAECAABAAAAgiAAA', 'AAAAECAABAAAAgiAAA'],
    ["TO_DATE('1992-11-30 15:17:00', 'YYYY-MM-DD HH24:MI:SS')", 'DATE', [119, 192, 11, 30, 16, 18, 1], '1992-11-30T15:17:00'],
    ["DATE '-4712-01-01'", 'DATE', [53, 88, 1, 1, 1, 1, 1], '-4711-01-01T00:00:00'],
    ["TIMESTAMP '2024-03-31 02:30:00'", 'TIMESTAMP', [2024, 3, 31, 2, 30, 0, 0], '2024-03-31T02:30:00'],
    ["TIMESTAMP '0001-01-01 00:00:00.000000010'", 'TIMESTAMP', [1, 1, 1, 0, 0, 0, 10], '0001-01-01T00:00:00.00000001'],
    ["TIMESTAMP '2024-01-31 23:59:59.5 -03:30'", 'TIMESTAMP WITH TIME ZONE', [2024, 1, 31, 23, 59, 59, 5e8, -3, -30], '2024-01-31T23:59:59.5-03:30'],
    ["TIMESTAMP '2024-01-31 12:00:00 -00:30'", 'TIMESTAMP WITH TIME ZONE', [2024, 1, 31, 12, 0, 0, 0, 0, -30], '2024-01-31T12:00:00-00:30'],
    ["CAST(TIMESTAMP '2024-01-31 12:00:00 +05:00' AS TIMESTAMP WITH LOCAL TIME ZONE)", 'TIMESTAMP WITH LOCAL TIME ZONE', [2024, 1, 31, 7, 0, 0, 0, 0, 0], '2024-01-31T07:00:00+00:00'],
    ["INTERVAL '-1-2' YEAR TO MONTH", 'INTERVAL YEAR TO MONTH', [-1, -2], '-P1Y2M'],
    ["INTERVAL '3 04:05:06.7' DAY TO SECOND", 'INTERVAL DAY TO SECOND', [3, 4, 5, 6, 7e8], 'P3DT4H5M6.7S'],
    ["INTERVAL '-0 00:00:00.25' DAY TO SECOND", 'INTERVAL DAY TO SECOND', [0, 0, 0, 0, -25e7], '-P0DT0H0M0.25S'],
    ["TO_CLOB('text')", 'CLOB', 'text', 'text'],
    ['EMPTY_CLOB()', 'CLOB', '', ''],
    ['TO_CLOB(NULL)', 'CLOB', null, null],
    ["TO_NCLOB(UNISTR('\\00e9\\d83d\\de00'))", 'NCLOB', 'é😀', 'é😀'],
    ["TO_BLOB(HEXTORAW('00ff'))", 'BLOB', Buffer.from([0, 255]), '\\x00ff'],
];

const ENDLESS = 'SELECT COUNT(*) FROM all_objects a, all_objects b, all_objects c WHERE a.object_id + b.object_id > c.object_id';

function* countTo(last) {
    for (let n = 1; n <= last; n++) yield [n];
}

eachOracle('Oracle', (startServer) => {
    async function open(t) {
        const server = await startServer(t);
        // Neither of these may show in an answer.
        const env = { ...server.env, TZ: 'Asia/Kathmandu', NLS_LANG: 'GERMAN_GERMANY.WE8ISO8859P1' };
        return { server, db: openDriver(t, server.uri, { env }) };
    }

    /** Runs body() with a table that holds the numbers 1 to 3. */
    async function withTable(t, body) {
        const { server, db } = await open(t);
        const name = `agentdb_${randomBytes(6).toString('hex')}`;
        const change = (data, rows) => ({ count: Math.abs(data.rows.length - (data.rows = rows).length) });
        server.on(/^(CREATE|DROP) TABLE/, ({ data }) => void (data.rows = [1, 2, 3]));
        server.on(/^SELECT n FROM/, ({ data }) => ({ columns: { N: 'NUMBER' }, rows: data.rows.map((n) => [n]) }));
        server.on(/^DELETE/, ({ sql, data }) => change(data, data.rows.filter((n) => n <= sql.match(/> (\d)/)[1])));
        server.on(/^INSERT/, ({ sql, data }) => {
            if (sql.includes('1/0')) throw new Ora(1476, 'divisor is equal to zero');
            return change(data, [...data.rows, Number(sql.match(/\((\d)\)/)[1])]);
        });
        const numbers = async () => (await db.rows(`SELECT n FROM ${name} ORDER BY n`)).map((row) => row.N);
        assert.equal((await db.write(`CREATE TABLE ${name} AS SELECT LEVEL n FROM dual CONNECT BY LEVEL <= 3`)).error, undefined);
        try {
            await body({ server, db, name, numbers });
        } finally {
            await db.write(`DROP TABLE ${name} PURGE`);
        }
    }

    test('every type keeps its exact value', async (t) => {
        const { server, db } = await open(t);
        const sql = `SELECT ${VALUES.map(([expression], i) => `${expression} AS c${i}`).join(', ')} FROM dual`;
        const byColumn = (pick) => Object.fromEntries(VALUES.map((row, i) => [`C${i}`, pick(row)]));
        server.on(sql, { columns: byColumn((row) => row[4] ?? row[1]), rows: [VALUES.map((row) => row[2])] });
        const answer = await db.read(sql);
        assert.deepEqual(answer.rows ?? answer.error, [byColumn((row) => row[3])]);
        assert.deepEqual(answer.types, byColumn((row) => row[1]));
        assert.equal(answer.timezone, 'UTC');
    });

    test('numbers are bound exactly', async (t) => {
        const { server, db } = await open(t);
        server.on('SELECT :1 AS n FROM dual', ({ binds }) => ({ columns: { N: 'NUMBER' }, rows: [[binds[':1'].bytes]] }));
        const cases = [
            ['0', 0], ['-0.0', 0], ['true', 1], ['false', 0], ['7', 7], ['-1200', -1200], ['1.5E+3', 1500], ['100.001', '100.001'],
            ['0.10', '0.1'], ['-25e-4', '-0.0025'], ['9007199254740993', '9007199254740993'], [`-0.${NINES}`, `-0.${NINES}`],
            ['9.9e125', `99${'0'.repeat(124)}`], ['1e-130', `0.${'0'.repeat(129)}1`],
        ];
        for (const [written, expected] of cases) {
            const answer = await db.send(`{"query":"SELECT :1 AS n FROM dual","params":[${written}]}`);
            assert.deepEqual(answer.rows ?? answer.error, [{ N: expected }], written);
        }
    });

    test('a placeholder takes the value of its number, or of its first appearance', async (t) => {
        const { server, db } = await open(t);
        server.on(/^SELECT :/, ({ sql, binds }) => ({
            columns: { A: 'VARCHAR2', B: 'VARCHAR2', C: 'VARCHAR2' },
            rows: [sql.toUpperCase().match(/:\w+/g).slice(0, 3).map((name) => binds[name])],
        }));
        const text = "x' OR 1=1 -- ";
        assert.deepEqual(await db.rows("SELECT :2 a, :1 b, :2 c FROM dual WHERE ':3' IS NOT NULL", { params: [text, { k: [1] }] }),
            [{ A: '{"k":[1]}', B: text, C: '{"k":[1]}' }]);
        assert.deepEqual(await db.rows('SELECT :z a, :y b, :Z c FROM dual;', { params: ['z', null] }), [{ A: 'z', B: null, C: 'z' }]);
        assert.deepEqual(await db.rows('SELECT :1 a, :2 b, :3 c FROM dual', { params: ['', 'b', ' '] }), [{ A: null, B: 'b', C: ' ' }]);
    });

    test('rows come in order across batches, and a cap is reported only when it cuts', async (t) => {
        const { server, db } = await open(t);
        const upTo = (last) => `SELECT LEVEL n FROM dual CONNECT BY LEVEL <= ${last}`;
        server.on(/CONNECT BY/, ({ sql }) => ({ columns: { N: 'NUMBER' }, rows: countTo(sql.match(/\d+$/)[0]) }));
        for (const [last, maxRows, truncated] of [[2500, 0, false], [2000, 0, false], [5, 5, false], [6, 5, true], [1e6, 1500, true]]) {
            const answer = await db.read(upTo(last), { maxRows });
            assert.deepEqual(answer.rows.map((row) => [row.N]), [...countTo(maxRows || last)]);
            assert.equal(answer.truncated, truncated);
        }
        server.on(/1 = 0/, { columns: { N: 'NUMBER' } });
        const { rows, types } = await db.read('SELECT 1 n FROM dual WHERE 1 = 0');
        assert.deepEqual([rows, types], [[], { N: 'NUMBER' }]);
    });

    test('a LOB is cut at the cell cap, and says so', async (t) => {
        const { server, db } = await open(t);
        const sql = "SELECT TO_CLOB(RPAD('x', 4000, 'x')) || RPAD('y', 4000, 'y') c FROM dual";
        const whole = 'x'.repeat(4000) + 'y'.repeat(4000);
        server.on(sql, { columns: { C: 'CLOB' }, rows: [[whole]] });
        assert.deepEqual(await db.rows(sql), [{ C: whole }]);
        const { rows, truncated } = await db.read(sql, { maxCellChars: 5 });
        assert.deepEqual([rows, truncated], [[{ C: 'xxxxx…[truncated]' }], true]);
    });

    test('an error has its code, its place and the unknown name', async (t) => {
        const { server, db } = await open(t);
        server.on(/no_such_table/, () => { throw new Ora(942, 'table or view does not exist\nHelp: https://example.invalid/', 14); });
        server.on(/nope/, () => { throw new Ora(904, '"D"."NOPE": invalid identifier', 7); });
        const { error } = await db.read('/* é */ SELECT 1 FROM no_such_table');
        assert.match(error.message, /^table or view .*does not exist$/);
        assert.deepEqual([error.kind, error.code, error.position, error.unknownTable], ['database', 'ORA-00942', 23, 'no_such_table']);
        assert.equal((await db.read('SELECT d.nope FROM dual d')).error.unknownColumn, 'D.NOPE');
    });

    test('a timeout ends the statement', async (t) => {
        const { server, db } = await open(t);
        server.on(ENDLESS, BUSY);
        assert.equal((await db.read(ENDLESS, { timeout: 1000 })).error.kind, 'timeout');
    });

    test('the read path changes nothing, whatever it is given', (t) => withTable(t, async ({ db, name, numbers }) => {
        for (const sql of [`DELETE FROM ${name} WHERE n > 0`, `TRUNCATE TABLE ${name}`, `DROP TABLE ${name}`,
            `BEGIN COMMIT; DELETE FROM ${name}; COMMIT; END;`]) {
            assert.equal((await db.read(sql)).error.kind, 'policy', sql);
        }
        assert.equal((await db.read(`SELECT n FROM ${name} FOR UPDATE`)).error.code, 'ORA-01456');
        assert.equal((await db.read(`SELECT n FROM ${name}; DROP TABLE ${name}`)).error.kind, 'database');
        assert.deepEqual(await numbers(), [1, 2, 3]);
    }));

    test('a plan is read without running the statement', (t) => withTable(t, async ({ server, db, name, numbers }) => {
        server.on(/^EXPLAIN PLAN SET STATEMENT_ID = 'agentdb' FOR DELETE/, ({ data }) => void (data.plan = [['| 0 | DELETE STATEMENT |']]));
        server.on(/DBMS_XPLAN.DISPLAY\(NULL, 'agentdb'\)/, ({ data }) => ({ columns: { PLAN_TABLE_OUTPUT: 'VARCHAR2' }, rows: data.plan }));
        const lines = await db.rows(`EXPLAIN PLAN FOR DELETE FROM ${name} WHERE n > :1`);
        assert.match(lines.map((line) => line.PLAN_TABLE_OUTPUT).join('\n'), /DELETE STATEMENT/);
        assert.deepEqual(await numbers(), [1, 2, 3]);
        assert.equal(server.data?.plan, undefined);
    }));

    test('a write is counted and committed, unless it passes maxAffectedRows', (t) => withTable(t, async ({ db, name, numbers }) => {
        const sql = `DELETE FROM ${name} WHERE n > 1;`;
        assert.match((await db.write(sql, { maxAffectedRows: 1 })).error.message, /rolled back: the write changed 2 rows/);
        assert.match((await db.write(`TRUNCATE TABLE ${name}`, { maxAffectedRows: 9 })).error.message, /cannot promise/);
        assert.deepEqual(await numbers(), [1, 2, 3]);
        assert.deepEqual((await db.write(sql, { maxAffectedRows: 2 })).rows, [{ affectedRows: 2 }]);
        assert.deepEqual(await numbers(), [1]);
    }));

    test('a script is one transaction, and shows its last rows', (t) => withTable(t, async ({ db, name, numbers }) => {
        const insert = (value) => `INSERT INTO ${name} VALUES (${value});`;
        assert.match((await db.write(insert(4) + insert('1/0'))).error.message, /statement 2 of 2 failed, and the script was rolled back/);
        assert.deepEqual(await numbers(), [1, 2, 3]);
        const { affectedRows, rows } = await db.write(`${insert(4)} ${insert(5)} SELECT n FROM ${name} ORDER BY n`, { maxRows: 1 });
        assert.deepEqual([affectedRows, rows], [2, [{ N: 1 }]]);
        assert.deepEqual(await numbers(), [1, 2, 3, 4, 5]);
    }));

    test('PL/SQL keeps its semicolons, and RETURNING INTO is refused', (t) => withTable(t, async ({ server, db, name, numbers }) => {
        server.on(/^BEGIN/, ({ binds, data }) => {
            assert.deepEqual(binds, { ':1': { bytes: numberBytes(4) } });
            data.rows.push(4);
        });
        const block = await db.write(`BEGIN INSERT INTO ${name} VALUES (:1); END;`, { params: [4] });
        assert.deepEqual(block.rows ?? block.error, [{ affectedRows: null }]);
        assert.equal((await db.write(`INSERT INTO ${name} VALUES (5) RETURNING n INTO :1`, { params: [0] })).error.kind, 'validation');
        assert.deepEqual(await numbers(), [1, 2, 3, 4]);
    }));
});
