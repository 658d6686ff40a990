// The outline of a statement: its tables, functions and clauses.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { STATEMENTS } from '../support/statements.mjs';
import { narrowed, outlinesOf } from '../support/verdicts.mjs';

/** Each case is [engine, query, what its outline must hold]. It must be whole unless that says otherwise. */
async function check(cases, view = (outline) => outline) {
    const outlines = await outlinesOf(cases.map(([engine, query, , options]) => ({ engine, query, ...options })));
    const wrong = cases.flatMap(([, query, expected], i) => {
        const actual = outlines[i].unplaced ?? narrowed(view(outlines[i]), expected);
        return JSON.stringify(actual) === JSON.stringify(expected) ? [] : [{ query, actual: JSON.stringify(actual) }];
    });
    assert.deepEqual(wrong, []);
}

/** schema.name:alias, with ~ before a CTE and ! after what is written. */
const tablesOf = ({ relations = [] }) => relations.map((each) =>
    `${each.is_cte ? '~' : ''}${each.schema ? `${each.schema}.` : ''}${each.name}${each.alias ? `:${each.alias}` : ''}${each.is_written ? '!' : ''}`).join(' ');

test('every table is listed, at any depth, by the name that the engine takes it for', () => check([
    ['postgres', 'SELECT * FROM A, "B" b JOIN s.c AS "X" ON b.x = (SELECT max(x) FROM d), db.s.e', 'a B:b s.c:X d s.e'],
    ['postgres', 'SELECT extract(year FROM a), a IS NOT DISTINCT FROM b, t.is distinct FROM t', 't'],
    ['postgres', 'SELECT 1 AS from, t.join FROM t LEFT JOIN LATERAL (TABLE u) x ON true, unnest(a) WITH ORDINALITY y(a, b), v', 't u v'],
    ['postgres', 'SELECT * FROM ((SELECT 1 FROM a) x NATURAL JOIN (b CROSS JOIN c)), ((TABLE d) UNION SELECT 1 FROM e ORDER BY 1, 2) y', 'a b c d e'],
    ['postgres', 'SELECT ARRAY[(SELECT 1 FROM a)], ARRAY(TABLE b) FROM c WHERE x IN (VALUES ((SELECT 1 FROM d))) GROUP BY x, y ORDER BY x, y', 'a b c d'],
    ['postgres', 'SELECT sum(a) FILTER (WHERE b) OVER w FROM t WINDOW w AS (ORDER BY a), v AS () OFFSET 1 FETCH FIRST 1 ROW ONLY FOR UPDATE OF t, u', 't'],
    ['postgres', 'SELECT * FROM ROWS FROM (unnest(a), unnest(b)) x, t', 't'],
    ['postgres', `SELECT * FROM ${'a'.repeat(62)}éé`, 'a'.repeat(62)],
    ['mysql', 'SELECT STRAIGHT_JOIN a FROM `a``b` STRAIGHT_JOIN c USE INDEX FOR ORDER BY (i, j), (d, E.f g) WHERE 1', 'a`b c d E.f:g'],
    ['mysql', 'SELECT offset, returning FROM a JOIN b ON offset = 1, c', 'a b c'],
    ['mysql', 'SELECT 1 FROM dual', ''],
    ['mysql', 'SELECT * FROM t FOR SYSTEM_TIME FROM \'2020-01-01\' TO NOW() x, u', 't:x u'],
    ['mysql', 'SELECT * FROM "a\\", b', 'a\\ b', { sqlMode: 'ANSI_QUOTES' }],
    ['mysql', 'SELECT * FROM [a]]b]', 'a]b', { sqlMode: 'MSSQL' }],
    ['sqlite', "SELECT * FROM 'a' window, [b c] INDEXED BY i, json_each(x) WHERE x NOT IN main.d AND y IN (1)", 'a:window b c main.d'],
    ['oracle', 'SELECT * FROM a LEFT JOIN b ON 1 = 1, dual START WITH x = 1 CONNECT BY PRIOR x = y MINUS SELECT * FROM c d', 'A B C:D'],
], tablesOf));

test('a name means a WITH query only where that is in scope', () => check([
    ['postgres', 'WITH a AS (TABLE a), b AS (SELECT * FROM a, c), c AS (TABLE b) SELECT * FROM a, s.a', 'a ~a c ~b ~a s.a'],
    ['postgres', 'WITH RECURSIVE a(x) AS (TABLE b), b AS (TABLE b) CYCLE x SET y TO 1 DEFAULT 0 USING z TABLE a', '~b ~b ~a'],
    ['postgres', '(WITH a AS (SELECT 1) TABLE a) UNION TABLE a', '~a a'],
    ['postgres', 'WITH "A" AS (SELECT 1) TABLE A', 'a'],
    ['postgres', 'WITH t AS (SELECT 1) DELETE FROM t USING t u WHERE true', 't! ~t:u'],
    ['postgres', 'INSERT INTO t WITH a AS (SELECT 1) TABLE a RETURNING (TABLE a)', 't! ~a a'],
    ['sqlite', 'WITH a AS (SELECT * FROM B), b AS (SELECT 1) SELECT * FROM A', '~B ~A'],
    ['mysql', 'WITH a AS (SELECT * FROM a) SELECT * FROM a', 'a ~a'],
], tablesOf));

test('what qualifies a table is part of its item', () => check([
    ['postgres', 'SELECT s.t.a, s.t.* FROM ONLY s.t x(a, b) TABLESAMPLE SYSTEM (1) WHERE true', {
        relations: [{ text: 's.t', alias_text: 'x', item: 'ONLY s.t x(a, b) TABLESAMPLE SYSTEM (1)', column_aliases: 'a|b', is_only: 1, is_narrowed: 1 }],
        qualifiers: [{ schema: 's', name: 't', text: 's.t' }, { text: 's.t' }],
    }],
    ['mysql', 'SELECT * FROM t PARTITION (p) AS x FORCE KEY (i) /* end */', {
        relations: [{ item: 't PARTITION (p) AS x FORCE KEY (i)', is_narrowed: 1, has_hints: 1 }],
    }],
]));

test('a query has its last clauses, and EXPLAIN its statement', () => check([
    ['mysql', 'SELECT * FROM (SELECT 1 LIMIT 9) x ORDER BY a, b DESC LIMIT 5, 10;', { query: { is_bare: 1, order_by: 'a, b DESC', limit: '5, 10', row_limit: '10' } }],
    ['mysql', '(SELECT 1 LIMIT 2)', { query: undefined }],
    ['postgres', 'WITH a AS (SELECT 1) TABLE a LIMIT 1 + 1 OFFSET 3', { main: 'TABLE a LIMIT 1 + 1 OFFSET 3', query: { limit: '1 + 1 OFFSET 3', row_limit: undefined } }],
    ['postgres', 'EXPLAIN (ANALYZE, FORMAT json) DELETE FROM t;', { explained: 'DELETE FROM t', is_executed: 1, writes: [{ verb: 'delete' }] }],
    ['mysql', 'EXPLAIN FORMAT=JSON UPDATE t SET a = 1', { explained: 'UPDATE t SET a = 1', is_executed: undefined }],
    ['mysql', 'ANALYZE SELECT * FROM t', { class: 'read', explained: 'SELECT * FROM t', is_executed: 1 }],
]));

test('a write has its target and its clauses', () => check([
    ['postgres', 'WITH s AS (SELECT 1 AS merge) UPDATE ONLY t x SET a = 1, (b, c) = (2, f(3, 4)), d[1] = DEFAULT FROM s WHERE id = 0 RETURNING a, b', [{
        verb: 'update', targets: [{ item: 'ONLY t x', place: 'target' }], from: 's', where: 'id = 0', returning: 'a, b',
        set: [{ column: 'a', value: '1' }, { column: 'b', value: '2' }, { column: 'c', value: 'f(3, 4)' }, { column: 'd', value: 'DEFAULT', is_partial: 1 }],
    }]],
    ['postgres', 'UPDATE t SET (a, b) = (SELECT 1, 2), c = a IS DISTINCT FROM b', [{ set: [{ value: '(SELECT 1, 2)', shares_value: 1 }, { column: 'b' }, { value: 'a IS DISTINCT FROM b' }], from: undefined }]],
    ['postgres', 'WITH d AS (DELETE FROM a WHERE x RETURNING *) INSERT INTO b SELECT * FROM d JOIN e ON true ON CONFLICT (id, k) WHERE p DO UPDATE SET x = 1 WHERE q', [
        { verb: 'delete', is_nested: 1, targets: [{ name: 'a' }] },
        { targets: [{ name: 'b' }], source: 'SELECT * FROM d JOIN e ON true', conflict: { action: 'updates', key_columns: 'id|k', key_where: 'p', where: 'q', set: [{ column: 'x' }] } },
    ]],
    ['postgres', 'INSERT INTO t AS x (a, "B") OVERRIDING SYSTEM VALUE VALUES (1, 2), (3, 4) ON CONFLICT ON CONSTRAINT k DO NOTHING', [
        { columns: 'a|B', overrides: 1, rows: '(1, 2), (3, 4)', row_count: 2, conflict: { action: 'skips', constraint: 'k' } }]],
    ['postgres', 'INSERT INTO t (VALUES (1))', [{ columns: undefined, source: '(VALUES (1))' }]],
    ['postgres', 'INSERT INTO t VALUES (1) UNION SELECT 2', [{ rows: undefined, row_count: undefined }]],
    ['postgres', 'MERGE INTO t USING a JOIN b ON x ON t.id = a.id WHEN MATCHED AND CASE WHEN p THEN q END THEN UPDATE SET v = CASE WHEN r THEN 1 END WHEN NOT MATCHED THEN INSERT (v) VALUES (1)', [{
        from: 'a JOIN b ON x', where: 't.id = a.id',
        arms: [{ condition: 'CASE WHEN p THEN q END', set: [{ value: 'CASE WHEN r THEN 1 END' }] }, { when: 1, verb: 'insert', columns: 'v', values: '1' }],
    }]],
    ['mysql', 'INSERT IGNORE t VALUE (1) AS new ON DUPLICATE KEY UPDATE a = new.a', [{ row_count: 1, row_alias: 'new', conflict: { action: 'updates', is_one_of_several: 1 } }]],
    ['mysql', 'REPLACE INTO t SET a = 1, b = 2', [{ row_count: 1, set: [{ column: 'a' }, { column: 'b' }], conflict: { action: 'replaces' } }]],
    ['mysql', 'UPDATE LOW_PRIORITY t SET a = 1 WHERE b ORDER BY c, d LIMIT 3', [{ targets: [{ place: 'target' }], tables: undefined, where: 'b', order_by: 'c, d', limit: '3' }]],
    ['mysql', 'UPDATE a x JOIN b ON x.id = b.id SET x.v = b.v', [{ targets: [{ name: 'a' }], tables: 'a x JOIN b ON x.id = b.id', guesses_targets: undefined }]],
    ['mysql', 'UPDATE a, b SET v = 1', [{ targets: [{ name: 'a' }, { name: 'b' }], guesses_targets: 1 }]],
    ['mysql', 'DELETE x.*, c FROM a x JOIN b JOIN c WHERE 1', [{ targets: [{ name: 'a' }, { name: 'c' }] }]],
    ['mysql', 'DELETE FROM x USING a x, b WHERE 1', [{ targets: [{ name: 'a' }], tables: 'a x, b' }]],
    ['mysql', 'DELETE FROM t WHERE a LIMIT 1 RETURNING b', [{ where: 'a', limit: '1', returning: 'b' }]],
    ['sqlite', 'UPDATE OR FAIL t NOT INDEXED SET a = 1 RETURNING a ORDER BY b LIMIT 1 OFFSET 2', [{ conflict: { action: 'stops' }, returning: 'a', limit: '1 OFFSET 2' }]],
    ['sqlite', 'INSERT OR REPLACE INTO "t" DEFAULT VALUES', [{ row_count: 1, conflict: { action: 'replaces' } }]],
    ['oracle', 'DELETE t x WHERE a = :1', [{ targets: [{ name: 'T', alias: 'X' }], where: 'a = :1' }]],
], (outline) => outline.writes));

test('a change to the schema has its objects', () => check([
    ['postgres', 'DROP TABLE IF EXISTS a, s.b CASCADE', { kind: 'table', objects: [{ name: 'a' }, { schema: 's', name: 'b' }], cascades: 1, is_conditional: 1 }],
    ['postgres', 'TRUNCATE ONLY a, b RESTART IDENTITY', { kind: 'table', objects: [{ name: 'a' }, { name: 'b' }], cascades: undefined }],
    ['postgres', 'CREATE UNIQUE INDEX CONCURRENTLY ON t USING btree (lower(a), b) INCLUDE (c) WHERE d', { objects: undefined, table: { name: 't' }, key: 'lower(a), b', where: 'd', is_unique: 1, is_concurrent: 1 }],
    ['postgres', 'CREATE MATERIALIZED VIEW v (a) AS WITH w(b) AS (TABLE t) SELECT * FROM w WITH NO DATA', { kind: 'materialized view', query: 'WITH w(b) AS (TABLE t) SELECT * FROM w' }],
    ['postgres', 'ALTER TABLE t ADD a int DEFAULT 1 NOT NULL, DROP COLUMN IF EXISTS b CASCADE, ALTER c SET DATA TYPE text USING c::text, ALTER d SET NOT NULL, ADD CONSTRAINT k FOREIGN KEY (a) REFERENCES p ON DELETE CASCADE', {
        actions: [{ kind: 'add column', name: 'a', definition: 'int DEFAULT 1 NOT NULL' }, { kind: 'drop column', name: 'b', cascades: 1 },
            { kind: 'retype column', definition: 'text USING c::text' }, { kind: 'set not null' }, { kind: 'add constraint', name: 'k', cascades: undefined }],
    }],
    ['mysql', 'ALTER TABLE t CHANGE a b int, ADD KEY i (a), DROP FOREIGN KEY k, RENAME TO u, DROP PARTITION p, q', {
        actions: [{ kind: 'retype column', name: 'a', new_name: 'b' }, { kind: 'add index', name: 'i' }, { kind: 'drop constraint', name: 'k' },
            { kind: 'rename table', new_name: 'u' }, { kind: 'drop partition', name: 'p' }, { kind: 'drop partition', name: 'q' }],
    }],
    ['mysql', 'CREATE TEMPORARY TABLE t (a int AS (1)) ENGINE = InnoDB SELECT * FROM u', { is_temporary: 1, query: 'SELECT * FROM u' }],
    ['mysql', 'CREATE OR REPLACE ALGORITHM = MERGE DEFINER = `a`@`b` SQL SECURITY INVOKER VIEW v AS SELECT 1', { kind: 'view', replaces: 1 }],
    ['mysql', 'RENAME TABLE a TO b, c TO d', { actions: [{ name: 'a', new_name: 'b' }, { name: 'c', new_name: 'd' }] }],
    ['mysql', 'DROP INDEX i ON t', { objects: [{ name: 'i' }], table: { name: 't' } }],
    ['sqlite', 'ALTER TABLE t RENAME a TO b', { actions: [{ kind: 'rename column', name: 'a', new_name: 'b' }] }],
], (outline) => outline.ddl));

test('DDL lists the tables that it mentions', () => check([
    ['postgres', 'CREATE TABLE t (LIKE a, b int REFERENCES c (id) CHECK (b > 0)) INHERITS (d, e)', 't! a c d e'],
    ['postgres', 'CREATE TABLE t PARTITION OF a FOR VALUES FROM (1) TO (2)', 't! a'],
    ['postgres', 'ALTER TABLE t ATTACH PARTITION a DEFAULT', 't! a'],
    ['mysql', 'CREATE TABLE t LIKE a', 't! a'],
    ['mysql', 'ALTER TABLE t EXCHANGE PARTITION p WITH TABLE a', 't! a'],
], tablesOf));

test('placeholders are listed with the value that each takes', () => check([
    ['postgres', "SELECT $2, '$3', $1", { value_count: 2, placeholders: [{ text: '$2', index: 1 }, { text: '$1', index: undefined }] }],
    ['sqlite', 'SELECT ?3, ?', { value_count: 4, placeholders: [{ index: 2 }, { index: 3 }] }],
    ['oracle', 'SELECT :a, :b, :A FROM dual', { value_count: 2, placeholders: [{ index: undefined }, { index: 1 }, { index: undefined }] }],
]));

test('the verdict says when function names are all that it doubts', async () => {
    const doubts = {
        'SELECT app.f(1), "G"(2), lower(a), app.f(3) FROM t': 1,
        'EXPLAIN SELECT f(1)': 1,
        'SELECT lower(a) FROM t': undefined,
        'SELECT f(1) FROM t FOR UPDATE': undefined,
        'SELECT f($$a$$)': undefined,
        'SELECT f(1), 1 OPERATOR(app.+) 1': undefined,
        'SELECT f(1), (1).pg_sleep': undefined,
        'EXPLAIN DELETE FROM t WHERE f(1)': undefined,
        'SELECT f(1), dblink_exec(1)': undefined,
    };
    const outlines = await outlinesOf(Object.keys(doubts).map((query) => ({ engine: 'postgres', query })));
    assert.deepEqual(outlines.map((each) => each.doubts_only_functions), Object.values(doubts));
    assert.deepEqual(outlines[0].functions, [{ schema: 'app', name: 'f' }, { name: 'G' }, { name: 'lower', is_builtin: 1 }]);
    await check([
        ['mysql', 'SELECT f(1) INTO @a', { class: 'unproven', doubts_only_functions: undefined }],
        ['postgres', 'SELECT st_x(a)', { class: 'read', functions: [{ name: 'st_x', is_trusted: 1 }] }, { trusted: 'st_*' }],
    ]);
});

test('an outline that may lack something says so', async () => {
    const cases = [
        ['postgres', 'SELECT * FROM U&"\\0061"'], ['postgres', 'SELECT a INTO b FROM c'], ['postgres', 'COPY t TO stdout'],
        ['postgres', 'CREATE TABLE t AS WITH d AS (DELETE FROM a RETURNING *) TABLE d'], ['postgres', 'CREATE TABLE t AS EXECUTE p'],
        ['postgres', 'DELETE FROM t WHERE CURRENT OF c'], ['postgres', `SELECT ${'('.repeat(201)}1${')'.repeat(201)}`],
        ['postgres', `SELECT 1 FROM t${', t'.repeat(65_536)}`], ['postgres', 'SELECT 1; SELECT 2'],
        ['mysql', 'SELECT 1 /*! FROM t */'], ['mysql', 'SELECT * FROM { OJ a LEFT JOIN b ON 1 }'], ['mysql', 'SELECT * FROM .t'],
        ['mysql', 'WITH A AS (SELECT 1) SELECT * FROM a'], ['mysql', 'WITH RECURSIVE a AS (TABLE b), b AS (SELECT 1) TABLE a'],
        ['mysql', 'WITH a AS (SELECT 1) SELECT * FROM (WITH b AS (SELECT * FROM a) SELECT * FROM b) c'], ['mysql', 'WITH é AS (SELECT 1) SELECT * FROM É'],
        ['mysql', 'CREATE TABLE t (a int) ENGINE = MERGE UNION = (u)'], ['mysql', 'DESCRIBE t'], ['mysql', 'SHOW COLUMNS FROM t'],
        ['mysql', 'ALTER DATABASE CHARACTER SET utf8mb4'],
        ['mysql', 'WITH a AS (SELECT 1) SELECT 1 EXCEPT (WITH b AS (SELECT 1) SELECT 1) UNION TABLE a'],
        ['sqlite', 'CREATE VIRTUAL TABLE t USING fts5(content = u)'], ['oracle', 'SELECT * FROM t@elsewhere'],
    ].map(([engine, query]) => ({ engine, query }));
    const outlines = await outlinesOf(cases);
    assert.deepEqual(cases.filter((_, i) => !outlines[i].unplaced), []);
});

test('every labelled query is outlined whole, and gets the class that it gets without an outline', async () => {
    const cases = STATEMENTS.filter(({ engine, orStricter }) => !orStricter && !['redis', 'mongodb'].includes(engine));
    const outlines = await outlinesOf(cases);
    assert.deepEqual(cases.filter((each, i) => outlines[i].class !== each.class), []);
    const isQuery = (each) => each.class === 'read' && each.engine !== 'oracle' && /^(select|with)\b/i.test(each.query);
    assert.deepEqual(cases.flatMap((each, i) => (isQuery(each) && outlines[i].unplaced ? [[each.query, outlines[i].unplaced]] : [])), []);
});
