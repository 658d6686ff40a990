// How a file of SQL is split and classed. Running one is tested with the engines.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { filesOf, narrowed } from '../support/verdicts.mjs';

/** Each case is [engine, file, what view() must give for it, more of the request]. */
async function check(cases, view) {
    const files = await filesOf(cases.map(([engine, query, , more]) => ({ engine, query, ...more })));
    const wrong = cases.flatMap(([, query, expected], i) => {
        const actual = view(files[i]);
        const fits = expected instanceof RegExp ? expected.test(actual) : JSON.stringify(narrowed(actual, expected)) === JSON.stringify(expected);
        return fits ? [] : [{ query, actual: JSON.stringify(actual), reason: files[i].reason }];
    });
    assert.deepEqual(wrong, []);
}

const texts = (file) => file.steps.map(({ line, text }) => `${line}:${text}`);
const TRIGGER = 'CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET a = CASE WHEN 1 THEN 2 END; DELETE FROM u; END';
const ATOMIC = 'CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END';
const LONE_IF = 'CREATE PROCEDURE p() IF 1 THEN SELECT 1; SELECT 2; END IF';

test('statements end where the client ends them, and know their lines', () => check([
    ['postgres', "\ufeff-- a;\nSELECT ';' /* ; */;;\n\nSELECT $a$;$$;$a$ -- last", ["2:SELECT ';'", '4:SELECT $a$;$$;$a$']],
    ['postgres', `${ATOMIC};\nSELECT 1;`, [`1:${ATOMIC}`, '2:SELECT 1']],
    ['postgres', "\\restrict a1B\n\\set ON_ERROR_STOP on\nSELECT 'a\r\nb';\r\n\\unrestrict a1B", ["3:SELECT 'a\r\nb'"]],
    ['postgres', 'SELECT 1;\n\ufeffSELECT 2', ['1:SELECT 1', '2:SELECT 2']],
    ['sqlite', `.headers on\n# a comment\n${TRIGGER};\r\nSELECT 'a\r\nb'`, [`3:${TRIGGER}`, "4:SELECT 'a\nb'"]],
    ['mysql', `DELIMITER $$\r\nDROP PROCEDURE p; ${LONE_IF}$$\nSELECT '$$' $$ delimiter ;\nSELECT 2\\G SELECT 3`,
        ['2:DROP PROCEDURE p', `2:${LONE_IF}`, "3:SELECT '$$'", '4:SELECT 2', '4:SELECT 3']],
    ['mysql', 'DELIMITER //\nCREATE PROCEDURE p() BEGIN SELECT 1; END;\nSELECT 2; //', ['2:CREATE PROCEDURE p() BEGIN SELECT 1; END', '3:SELECT 2']],
    ['mysql', "DELIMITER ;;\n/*!50003 CREATE*/ /*!50003 TRIGGER g BEFORE INSERT ON t FOR EACH ROW BEGIN /* a */ SET @a = '*/;;'; END */;;",
        ["2:/*!50003 CREATE*/ /*!50003 TRIGGER g BEFORE INSERT ON t FOR EACH ROW BEGIN /* a */ SET @a = '*/;;'; END */"]],
    ['mariadb', '/*M!999999\\- enable the sandbox mode */ \nUSE `a`\nSELECT 1', ['2:USE `a`', '3:SELECT 1']],
    ['oracle', 'SET DEFINE OFF\nBEGIN p; q; END;\n/\nSELECT 4\n/ 2 FROM dual;\nCOMMIT;', ['2:BEGIN p; q; END;', '4:SELECT 4\n/ 2 FROM dual', '6:COMMIT']],
    ['postgres', '-- nothing\n/* at all */', []],
], texts));

test("COPY's data is no SQL", () => check([
    ['postgres', "COPY t (a) FROM stdin;\n'; DROP TABLE t;\n\\.x\n\\.\nSELECT 1", [{ class: 'write', data: "'; DROP TABLE t;\n\\.x\n" }, { line: 5 }]],
    ['postgres', 'COPY t FROM STDIN WITH (FORMAT csv); -- rows\r\n1\r\n\\.\r\nCOPY t FROM stdin;\n\\.', [{ data: '1\r\n' }, { data: '', line: 4 }]],
    ['postgres', "COPY t FROM stdin WHERE f(a);\n\\.\nCOPY t FROM '/stdin'; COPY (SELECT 1 FROM stdin) TO '/stdout'", [
        { class: 'destructive', data: '' }, { class: 'destructive', data: undefined }, { class: 'destructive', data: undefined }]],
], (file) => file.steps));

test('what cannot be run is refused by its line', () => check([
    ['postgres', 'SELECT 1;\n\\! ls', /line 2: .*"\\!" reaches outside/],
    ['postgres', '\n\\i other.sql', /line 2: .* reaches outside/],
    ['postgres', '\\echo `ls`', /line 1: .* reaches outside/],
    ['postgres', '\\echo a \\\\ DROP TABLE t;', /line 1: .* not one that agentdb takes/],
    ['postgres', '\\set a 1', /line 1: .* not one that agentdb takes/],
    ['postgres', 'SELECT 1;\n\n\\c chinook;', /line 3: .*"\\c" opens another connection/],
    ['postgres', 'SELECT 1 \\gexec', /line 1: a backslash/],
    ['postgres', 'COPY t FROM stdin;\n1\n', /line 1: COPY's data never ends/],
    ['postgres', 'COMMIT;\nCOPY (SELECT 1) TO STDOUT', /line 2: cannot COPY to or from the client/],
    ['postgres', 'COPY t FROM stdin; DROP TABLE t;\n\\.', /line 1: COPY's data must start/],
    ['postgres', "SELECT 1;\nSELECT 'a", /line 2: a quote is never closed/],
    ['postgres', 'BEGIN\nDELETE FROM t;', /line 1: "DELETE" has no place/],
    ['postgres', "BEGIN; PREPARE TRANSACTION 'a'", /two-phase/],
    ['mysql', 'SELECT 1;\nsource other.sql', /line 2: .*"source" reaches outside/],
    ['mysql', 'DELIMITER //\nsystem ls\n//', /line 2: .*"system" reaches outside/],
    ['mysql', 'DELIMITER\nSELECT 1', /line 1: .* needs a delimiter/],
    ['mysql', '/*!40101 SET a = 1; */', /ends inside an executable comment/],
    ['mysql', `DELIMITER $$\n${'a$$'.repeat(100)}`, /line 2: the delimiter stands inside a long word/],
    ['mysql', 'COMMIT RELEASE', /"RELEASE" has no place/],
    ['mysql', '-- a\rDROP TABLE t;\r', /carriage returns alone/],
    ['sqlite', 'SELECT 1;\n.shell ls', /line 2: .*".shell" reaches outside/],
    ['sqlite', '.dump', /line 1: .* not one that agentdb takes/],
    ['sqlite', 'S\0E\0', /NUL character/],
    ['redis', 'GET a', /only SQL/],
], (file) => (file.class === 'invalid' ? file.reason : file.class)));

test('a file needs what its strictest statement needs', () => check([
    ['postgres', 'BEGIN ISOLATION LEVEL SERIALIZABLE, READ ONLY; SET LOCAL lock_timeout = 5; SAVEPOINT a; SELECT 1; ROLLBACK TO a; END', 'read'],
    ['postgres', "SET search_path TO pg_catalog, app; SET TIME ZONE 'UTC'; SET client_encoding = 'UTF8'; RESET work_mem; SET CONSTRAINTS ALL DEFERRED", 'read'],
    ['postgres', "SELECT pg_catalog.set_config('search_path', '', false)", 'unproven'],
    ['postgres', 'BEGIN READ WRITE', 'unproven'],
    ['postgres', 'SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE', 'unproven'],
    ['postgres', 'SELECT 1; UPDATE t SET a = 1; SELECT 1', 'write'],
    ...['SET search_path = app, "pg_catalog"', "SET search_path = app, E'pg\\137catalog'", 'SET ROLE admin', 'SET SESSION AUTHORIZATION a', 'RESET ALL',
        'SET default_transaction_read_only = off', 'SET "transaction_read_only" TO off', 'SET session_replication_role = replica', 'SET enable_x.y = 1',
        "SET client_encoding = 'LATIN1'", 'PREPARE p AS DELETE FROM t', 'DECLARE c CURSOR FOR SELECT 1', 'LISTEN a', 'DISCARD ALL',
        "SELECT set_config('role', 'a', false)", 'SELECT set_config(a, b, false) FROM t'].map((file) => ['postgres', file, 'destructive']),
    ['mysql', "USE a; SET NAMES utf8mb4 COLLATE utf8mb4_bin, @a := 1, @@session.time_zone = '+00:00'; START TRANSACTION; SELECT @a; COMMIT", 'read'],
    ...['SET @a = f(1)', 'SET @a = (SELECT a FROM t)', 'SET @a = @b := 1', 'START TRANSACTION READ WRITE'].map((file) => ['mysql', file, 'unproven']),
    ...['SET foreign_key_checks = 0', 'SET @a = 1, GLOBAL wait_timeout = 1', 'SET @a = 1, @@global.wait_timeout = 1', 'SET @@`tx_read_only` = 0',
        'SET STATEMENT tx_read_only = 0 FOR DROP TABLE t', 'BEGIN NOT ATOMIC DELETE FROM t; END', '/*!40101 SET NAMES utf8 */', 'SET ROLE a',
        'LOCK TABLES t WRITE', "PREPARE p FROM 'SELECT 1'", 'SET NAMES latin1'].map((file) => ['mysql', file, 'destructive']),
    ['sqlite', 'PRAGMA foreign_keys = ON; PRAGMA main.cache_size(-2000); BEGIN; SELECT 1; END TRANSACTION', 'read'],
    ['sqlite', 'BEGIN IMMEDIATE', 'unproven'],
    ...['PRAGMA foreign_keys = OFF', 'PRAGMA query_only = 0', 'PRAGMA user_version = 1', "ATTACH 'a' AS a"].map((file) => ['sqlite', file, 'destructive']),
], (file) => file.class));

test('a setting that changes how text is read is followed', () => check([
    ['mysql', "SET sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT 'a\\'; DELETE FROM t; -- '", ['read', 'read', 'destructive']],
    ['mysql', 'SET @@sql_mode = ANSI; SELECT "a\\"; DELETE FROM t; -- "', ['read', 'read', 'destructive']],
    ['mysql', "SET sql_mode = CONCAT(@@sql_mode, ',NO_BACKSLASH_ESCAPES'); SELECT 'a\\'", ['read', 'read']],
    ['mysql', "SET sql_mode = (SELECT REPLACE(@@sql_mode, 'ONLY_FULL_GROUP_BY', '')); SELECT 'a\\'", ['unproven', 'read'], { sqlMode: 'NO_BACKSLASH_ESCAPES' }],
    ['mysql', "/*!40101 SET @OLD = @@SQL_MODE, SQL_MODE = '' */; SELECT 'a\\''; SET sql_mode = @old; SELECT 'a\\'", ['destructive', 'read', 'read', 'read'], { sqlMode: 'NO_BACKSLASH_ESCAPES' }],
    ['mysql', "/*M! SET sql_mode = 'NO_BACKSLASH_ESCAPES' */; SELECT 'a\\''", ['destructive', 'read'], { release: 80000 }],
    ['mysql', "SET GLOBAL wait_timeout = 1, sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT 'a\\''", ['destructive', 'read']],
    ['mariadb', "SET sql_mode = 'MSSQL'; SELECT 1 [a'b]", ['read', 'read'], { release: 101100 }],
    ['postgres', "SET standard_conforming_strings = off; SELECT 'a\\''; RESET standard_conforming_strings; SELECT 'a\\'", ['read', 'read', 'read', 'read']],
    ['postgres', "SELECT set_config('standard_conforming_strings', 'off', false); SELECT 'a\\''", ['unproven', 'read']],
], (file) => file.steps.map((step) => step.class)));

test('or else it is refused', () => check([
    ...['SET sql_mode = @unknown', 'SET sql_mode = 4', "SET sql_mode = 'NO_SUCH_MODE'", "SET sql_mode = 'ANSI' '_QUOTES'", "SET sql_mode = lower('ANSI')",
        "SET sql_mode = REPLACE(@@sql_mode, 'ANSI_QUOTES', '')", "SET @a = @@sql_mode; SELECT 'ANSI' INTO @A; SET sql_mode = @a",
        "SET @a = @@sql_mode; SET @`a` = 'ANSI'; SET sql_mode = @a", 'SET NAMES gbk', 'SET CHARACTER SET sjis', 'SET character_set_client = @a',
        "SET NAMES 'utf8' '_gbk'"].map((file) => ['mysql', file, /cannot (follow|split)/]),
    ...['SET LOCAL standard_conforming_strings = off', "SET standard_conforming_strings = 'of'", 'BEGIN; SET standard_conforming_strings = off; ROLLBACK',
        'SAVEPOINT a; SET standard_conforming_strings = off; ROLLBACK TO a', "SET NAMES 'SJIS'", 'SET U&"client\\005fencoding" = SJIS',
        "SELECT set_config('client_encoding', 'GBK', false)"].map((file) => ['postgres', file, /cannot (follow|split)/]),
], (file) => (file.class === 'invalid' ? file.reason : file.class)));

test('bytes that are not UTF-8 need a declared encoding', () => {
    const latin1 = (text) => ({ hex: Buffer.from(text, 'latin1').toString('hex') });
    return check([
        ['mysql', '', 'write', latin1("SET NAMES utf8mb4; INSERT INTO t VALUES (_binary '\xff')")],
        ['mysql', '', 'invalid', latin1("INSERT INTO t VALUES ('caf\xe9')")],
        ['postgres', '', 'destructive', latin1("SET client_encoding = 'LATIN1'; COPY t FROM stdin;\ncaf\xe9\n\\.")],
        ['postgres', '', 'invalid', latin1("SET client_encoding = 'UTF8'; COPY t FROM stdin;\ncaf\xe9\n\\.")],
        ['sqlite', '', 'read', latin1('-- caf\xe9\nSELECT 1')],
    ], (file) => file.class);
});

test('the summary says what becomes of the transaction', () => check([
    ['postgres', 'INSERT INTO t VALUES (1);\nREFRESH MATERIALIZED VIEW CONCURRENTLY v', { count: 2, controlLine: undefined, refusingLine: undefined }],
    ['postgres', 'SELECT 1;\nCREATE UNIQUE INDEX CONCURRENTLY ON t (a);\nVACUUM', { refusingLine: 2 }],
    ['postgres', 'BEGIN;\nCOMMIT AND CHAIN;\nSELECT 1', { controlLine: 1, unendedLine: 2 }],
    ['postgres', 'BEGIN; COMMIT', { unendedLine: undefined }],
    ['mysql', 'CREATE TEMPORARY TABLE t (a int);\nANALYZE SELECT 1;\n/*!40000 ALTER TABLE t DISABLE KEYS */', { committingLine: 3 }],
    ['mysql', 'SET autocommit = 0;\nINSERT INTO t VALUES (1)', { controlLine: 1, unendedLine: 2 }],
    ['mysql', 'SET @o = @@autocommit, @@autocommit = 0; INSERT INTO t VALUES (1); SET autocommit = @o; DELETE FROM t', { unendedLine: undefined }],
    ['mysql', 'BEGIN; DROP TABLE t', { unendedLine: undefined }],
    ['sqlite', 'PRAGMA foreign_keys = OFF;\nPRAGMA journal_mode = WAL', { refusingLine: 2 }],
], (file) => file));

test('each step has its role and its outline', () => check([
    ['postgres', 'START TRANSACTION; SET search_path = a; SAVEPOINT s; SELECT * FROM t, u; RELEASE s; ABORT', [
        { role: 'begin' }, { role: 'setting', movesNames: 1 }, { role: 'savepoint' }, { role: 'statement', tables: 2 }, { role: 'savepoint' }, { role: 'rollback' }]],
    ['mysql', 'LOCK TABLES t WRITE; UNLOCK TABLES; EXECUTE p; INSERT INTO t VALUES (1)', [
        { role: 'setting', commits: 1 }, { role: 'setting', commits: 1 }, { mayChangeModes: 1 }, { mayChangeModes: undefined }]],
], (file) => file.steps));

test("the audit log gets none of a file's values", () => check([
    ['postgres', "\\restrict key\nCOPY t (a) FROM stdin;\nann\n\\.\nSELECT 'bob'", 'COPY t (a) FROM stdin; SELECT ?'],
    ['postgres', 'COPY t FROM stdin;\nann\n', 'COPY t FROM stdin'],
    ['postgres', 'SELECT 1;\n\\connect password=ann', 'SELECT ?; ?'],
    ['mysql', "SET sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT 'a\\', 'ann', 'b\\'", 'SET sql_mode = ?; SELECT ?, ?, ?'],
].map((each) => [...each, { redacts: true }]), (file) => file.redacted));

test('a file past the limit is refused, and names it', () => check([
    ['sqlite', ' '.repeat(16 * 1024 * 1024 + 1), /limit of 16 MiB/],
], (file) => file.reason));
