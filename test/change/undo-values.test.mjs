// Every value comes back exactly, from a delete, from an update and as a key.
import { test } from 'node:test';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { undoer } from '../support/undo.mjs';

/** Each as [type, …values]. Those marked with a * also serve as a key. */
const mysql = [
    ['*bigint unsigned', '18446744073709551615', '0'],
    ['*decimal(65, 30)', `${'9'.repeat(35)}.${'0'.repeat(29)}1`, '-0.1'],
    ['*float', '3.402823466e38', '7.038531e-26', '0.1'],
    ['*double', '1.7976931348623157e308', '5e-324', '0.1e0 + 0.2e0'],
    ['*bit(64)', '0xFFFFFFFFFFFFFFFF', '0x3132'],
    ['*varbinary(9)', "x'00ff5c27'", "''"],
    ['*varchar(20)', "'it''s \\\\ \\0 😀 '", "''"],
    ['*char(5)', "' a'", "''"],
    ['*varchar(9) CHARACTER SET latin1', "_latin1 x'80819de9'", "'b'"],
    ['*varchar(9) CHARACTER SET cp932', "_cp932 x'ed40'", "_cp932 x'8790'"],
    ['*datetime(6)', "'9999-12-31 23:59:59.999999'", "'1000-01-01'"],
    ['date', "'0000-00-00'", "'2024-00-31'"],
    ['*timestamp(3) NOT NULL DEFAULT 0', "'2038-01-19 03:14:07.5'", '0', "'2024-10-27 00:30:00'"],
    ['*time(2)', "'-838:59:59'", "'00:00:00.01'"],
    ['*year', '0', '2155'],
    ["*enum('2', '1', 'it''s')", "'1'", "'it''s'", "'wrong'"],
    ["set('a', 'b')", "'a,b'", "''"],
    ['json', `'{"b": 12345678901234567890, "a": [0.1, "\\\\u0000é"]}'`, "'null'"],
    ['geometry', "ST_GeomFromText('POINT(0.1 2)')", "ST_GeomFromText('LINESTRING(0 0, 1 1)', 3857)"],
    ['longblob', "REPEAT(x'ff00', 200000)", "''"],
    ['int(5) zerofill', '7', '0'],
];
const KINDS = {
    postgres: [
        ['*bigint', '9223372036854775807', '-9223372036854775807'],
        ['*numeric', `1${'0'.repeat(400)}.10`, "'NaN'", '0.000'],
        ['*float8', "'-0'", '5e-324', "'-Infinity'"],
        ['*real', '7.038531e-26', "'NaN'"],
        ['*bytea', "'\\x00ff5c27'", "''"],
        ['*text', "E'it''s \\\\ \\n 😀 '", "''"],
        ['*bpchar', "'a  '", "''"],
        ['*timestamptz', "'2024-10-27 00:30:00.000001Z'", "'0044-03-15 12:00 BC'", "'infinity'"],
        ['*timetz', "'24:00-15:59'", "'01:02:03.5+05:30'"],
        ['*interval', "'-1 year 2 mons -3 days 04:05:06.7'", "'24 hours'"],
        ['*int[]', "'[0:1][2:2]={{1},{NULL}}'", "'{}'"],
        ['*text[]', `ARRAY['NULL', NULL, '"{,}\\', '']`, "'{}'"],
        ['*inet', "'10.0.0.1'", "'::1/64'"],
        ['*pair', 'ROW(NULL, NULL)', `ROW(1, 'a,"b')`],
        ['*mood', "'it''s'", "'ok'"],
        ['*bit(3)', "B'101'", "B'000'"],
        ['*tstzrange', "'[2024-01-01 00:00Z,)'", "'empty'"],
        ['*boolean', 'true', 'false'],
        ['*money', "'-92233720368547758.08'", '1'],
        ['json', `'{"b": 1,  "a": 1e400, "b": 2}'`, "'null'"],
        ['jsonb', `'{"n": 12345678901234567890.10}'`, "'null'"],
        ['point', "'(0.1,1e-300)'", "'(0,0)'"],
        ['tsvector', "'a:1A b''s:2'", "''"],
    ],
    mysql,
    mariadb: [...mysql, ['*uuid', "'123e4567-e89b-12d3-a456-426655440000'", "'00000000-0000-0000-0000-000000000000'"], ['*inet6', "'::1'", "'::ffff:1.2.3.4'"]],
    sqlite: [
        ['*', '1', '2.0', "'1'"],
        ['*int', '-9223372036854775808', "'text'", '1.5'],
        ['*real', '5e-324', '1.7976931348623157e308', '9e999'],
        ['*real', '0.1 + 0.2', '1e23', '2.2250738585072011e-308'],
        ['*blob', "x'00ff'", "x''", '-0.0'],
        ['*text', "'it''s \\ 😀'", "CAST(x'ff61' AS text)", "''"],
        ['json', `'{"b": 1,  "b": 2}'`, "'null'"],
    ],
};
const PREAMBLES = {
    postgres: "CREATE TYPE pair AS (a int, b text); CREATE TYPE mood AS ENUM ('ok', 'it''s');",
    mysql: "SET sql_mode = 'ALLOW_INVALID_DATES';",
    mariadb: "SET sql_mode = 'ALLOW_INVALID_DATES';",
    sqlite: '',
};

async function fill(db) {
    const kinds = KINDS[db.engine];
    const types = kinds.map(([type]) => type.replace('*', ''));
    const rows = [1, 2, 3, 4].map((id) => `(${id}, ${kinds.map((kind) => kind[id] ?? (kind[0].includes('NOT NULL') ? kind[1] : 'NULL')).join(', ')})`);
    const keyed = kinds.flatMap(([type, ...values], i) => (type.startsWith('*') ? [`
        CREATE TABLE keyed_${i} (k ${types[i]}, owner int, PRIMARY KEY (k), FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE SET NULL);
        INSERT INTO keyed_${i} VALUES ${values.map((value) => `(${value}, 1)`).join(', ')};`] : []));
    await db.exec(`${PREAMBLES[db.engine]}
        CREATE TABLE kinds (id int PRIMARY KEY, ${types.map((type, i) => `c${i} ${type}`).join(', ')});
        INSERT INTO kinds VALUES ${rows.join(', ')};
        CREATE TABLE owners (id int PRIMARY KEY); INSERT INTO owners VALUES (1); ${keyed.join('')}`);
}

eachEngine(SQL_ENGINES, 'values', (db) => {
    test('come back from a delete', () => undoer(db).roundTrip('DELETE FROM kinds'));

    test('come back from an update', () => {
        const cleared = KINDS[db.engine].map(([type], i) => `c${i} = ${type.includes('NOT NULL') ? 'now()' : 'NULL'}`);
        return undoer(db).roundTrip(`UPDATE kinds SET ${cleared.join(', ')}`);
    });

    test('find their rows as keys', () => undoer(db).roundTrip('DELETE FROM owners'));
}, fill);
