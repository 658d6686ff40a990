// Makes SQL in which an effect may or may not be live. The generator does not know which: it mixes every dialect's
// quotes and comments on every engine, and leaves the answer to the server.

/** Functions with a visible effect. Most are named like a word that is syntax somewhere. */
export const EFFECTS = `bump 2bump élower bump$ filter over escape varying second repeatable passing columns value path rows range
    groups rollup cube zone by sets first next system conflict materialized operator against of offset apply full
    ordinality search cycle recursive nested`.split(/\s+/);

/** The same for MySQL's built-ins that a space or quotes turn into stored functions. */
export const MYSQL_SHADOWS = ['sum', 'count', 'trim', 'now', 'rank', 'point', 'polygon', 'sql_no_cache'];

const BUILT_IN_EFFECTS = {
    postgres: ["nextval ( 's' )", 'pg_advisory_lock ( 1 )', "length ( set_config ( 'work_mem' , '9MB' , false ) )",
        'lo_creat ( 1 )', '( 1 ) . pg_try_advisory_lock', "( 's' ) . nextval", 'txid_current ( )'],
    mysql: ['GET_LOCK ( DATABASE ( ) , 0 )', '@v := 1', 'LAST_INSERT_ID ( 7 )', 'NEXT VALUE FOR s', 'NEXTVAL ( s )'],
    sqlite: ['( SELECT count ( * ) FROM pragma_optimize )'],
};

// Templates are tokens with spaces between them. E is an expression, Q a query, T a table, W a write, A an alias.
const GRAMMAR = {
    E: ['abs ( E )', 'coalesce ( E , E )', 'E + E', '( E )', '( Q )', '- E', 'CASE WHEN E = 1 THEN E ELSE E END',
        'CASE E WHEN E THEN 1 END', 'CAST ( E AS decimal ( 9 , 2 ) )', 'E :: numeric ( 9 )', 'length ( LITERAL )',
        'CASE WHEN NOT E = E THEN 1 END', 'CASE WHEN E BETWEEN E AND E THEN 1 END', 'CASE WHEN E IN ( E , E ) THEN 1 END',
        "CASE WHEN 'a' LIKE ( LITERAL ) ESCAPE ( '!' ) THEN E END", 'CASE WHEN E IS DISTINCT FROM E THEN 1 END',
        'E OPERATOR ( pg_catalog . + ) E', '( ARRAY [ E , E ] ) [ E ]', '{ fn E }', 'CONVERT ( E , decimal ( 9 ) )',
        "length ( substring ( 'abc' FROM E FOR E ) )", 'length ( xmlelement ( name a , E ) :: text )', 'E DIV E',
        'sum ( E ) FILTER ( WHERE E = 1 ) OVER ( PARTITION BY ( E ) ORDER BY E ROWS ( 1 ) PRECEDING )', 'rank ( ) OVER ( )'],
    T: ['t', 't A', '( Q ) A', '( Q ) A ( a )', '( VALUES ( E ) , ( E ) ) A', '( VALUES ( 1 = E ) , ( NOT 1 = E ) ) A',
        'T , T', 'T JOIN T ON E = E', '( t CROSS JOIN T )', 'LATERAL ( Q ) A', 'generate_series ( 1 , E ) A ( a )',
        'CALL A', 'ROWS FROM ( CALL ) WITH ORDINALITY A ( a )', 't TABLESAMPLE SYSTEM ( E ) REPEATABLE ( E )', 'ONLY t A ( a )',
        '( VALUES ( true ) , ( NOT CALL :: bool ) ) A', "JSON_TABLE ( '[1]' , '$[*]' COLUMNS ( a int PATH '$' ) ) A"],
    Q: ['SELECT E', 'SELECT E', 'SELECT E A', 'SELECT E FROM T', 'SELECT E FROM T LIMIT 1', 'SELECT E FROM t WHERE E = E LIMIT 1',
        'SELECT DISTINCT ON ( 1 ) E FROM T', 'SELECT 1 FROM T GROUP BY ROLLUP ( E ) , E', 'SELECT E ORDER BY E LIMIT 1',
        'SELECT 1 FROM t GROUP BY GROUPING SETS ( ( E ) , CUBE ( E ) ) HAVING E = 1', 'Q UNION Q', 'WITH w AS ( Q ) Q',
        'WITH RECURSIVE w ( a ) AS MATERIALIZED ( Q ) , v AS ( Q ) SELECT a FROM w', 'VALUES ( E )', 'SELECT a FROM t LOCKING',
        'SELECT a FROM t WHERE a = 1.0 LOCKING', 'SELECT E OFFSET E FETCH FIRST ( E ) ROWS ONLY'],
    S: ['Q', 'Q', 'Q', 'Q', 'Q ;', 'SELECT E TRAP', 'SELECT E TRAP', 'SELECT E TRAP', 'SELECT E TRAP FROM t', 'Q TRAP', 'W', 'Q ; W',
        'EXPLAINING Q', 'EXPLAINING W', 'WITH w AS ( W RETURNING a ) Q', 'WITH w AS ( Q ) W', '( Q )', 'SELECT E INTO made',
        'SELECT E INTO @v', 'SHOW TABLES WHERE E', 'PRAGMA SETTING', 'TRAP Q'],
    W: ['INSERT INTO t VALUES ( E )', 'UPDATE t SET a = a + 1', 'DELETE FROM t WHERE a = 1', 'REPLACE INTO t VALUES ( 9 )',
        'CREATE TABLE made AS SELECT 1 a', 'DROP TABLE t', "SET work_mem = '9MB'", 'SET @v = 1', 'BEGIN', 'ANALYZE t'],
    A: ['AS x', 'x', 'y', 'z', 'AS WORD', 'WORD'],
    LOCKING: ['', 'FOR UPDATE', 'FOR SHARE', 'FOR NO KEY UPDATE', 'FOR KEY SHARE', 'LOCK IN SHARE MODE'],
    EXPLAINING: ['EXPLAIN', 'EXPLAIN ANALYZE', 'EXPLAIN ( VERBOSE , ANALYZE )', 'ANALYZE', 'EXPLAIN QUERY PLAN', 'DESC FORMAT = JSON'],
    SETTING: ['user_version', 'user_version = 7', 'main . user_version ( 7 )', 'table_info ( t )', 'cache_size = 7', 'optimize'],
};
const LEAVES = { E: ['1', '1', '2', '1.0', '1e0', '0x1'], T: ['t', 't x'], Q: ['SELECT 1'], SCOPES: ['SELECT * FROM N'] };
const WORDS = [...EFFECTS, ...`select from where as not and join on into for update delete with values table lateral only
    distinct group order limit union end case to at time is ( ) , . ; :: [ ]`.split(/\s+/)];

// Something that opens a quote or comment in some dialect, with what may close it.
const PAIRS = [["'", "'"], ['"', '"'], ['`', '`'], ['[', ']'], ['/*', '*/'], ['-- ', '\n'], ['--', '\n'], ['--', '\r'], ['#', '\n'],
    ["E'", "'"], ["U&'", "'"], ['U&"', '"'], ["N'", "'"], ["x'", "'"], ['$$', '$$'], ['$a$', '$a$'], ["q'[", "]'"], ['/*!', '*/'],
    ['/*M!', '*/'], ['/*+', '*/'], [':a(', ')'], ["@'", "'"], ['‘', '’'], ["E'a'\n'", "'"], ['--\t', '\n'], ['--\u00a0', '\n']];
const NOISE = ['\\', '\\\\', "\\'", "''", '""', '``', ']]', '/*', '*/', '--', '\r', '\n', '\u2028', '\u0085', 'é', '中', '🐘', '$', ' ',
    'a', ...PAIRS.flat()];
const SPACES = [' ', '', '\n', '\r', '\t', '\f', '\v', '/**/', '\u00a0', '\ufeff'];

// Tables in every place, under WITH queries of the same names. N is a name, of which only "gone" is no table.
export const TABLES_GRAMMAR = {
    N: ['t', 't', 'gone', 'gone', 'GONE', '"gone"', '`gone`', 'log'],
    E: ['( Q )', 'EXISTS ( Q )', '1 IN ( Q )', '1 IN N', 'E IS DISTINCT FROM E', 'abs ( E )', 'CASE WHEN E = 1 THEN E END', 'E + E', 'WORD'],
    T: ['N', 'N A', 'N A', '( Q ) A', 'T , T', 'T JOIN T ON E = 1', 'T LEFT JOIN T USING ( a )', 'T NATURAL JOIN T', '( T CROSS JOIN T )',
        'T STRAIGHT_JOIN T', '( T , T )', 'LATERAL ( Q ) A', 'ONLY N A', 'N USE INDEX FOR ORDER BY ( )', 'N NOT INDEXED', '( ( Q ) UNION Q ) A'],
    Q: ['SELECT E AS a', 'SELECT 1 AS a FROM T', 'SELECT E A FROM T LIMIT 1', 'SELECT 1 AS a FROM T WHERE E = 1 GROUP BY 1 , 1 ORDER BY 1 , E',
        'TABLE N', 'Q UNION Q', 'Q EXCEPT ( Q )', 'WITH N AS ( Q ) Q', 'WITH N AS ( Q ) , N ( a ) AS ( Q ) Q', 'WITH RECURSIVE N AS ( Q ) , N AS ( Q ) Q'],
    S: ['Q', 'Q', 'Q TRAP', '( Q )', 'EXPLAIN Q', 'SCOPES', 'SCOPES'],
    SCOPES: ['SELECT * FROM N', 'SELECT * FROM N', 'SELECT * FROM N', 'SELECT * FROM ( SCOPES ) x', 'SELECT ( SELECT max ( a ) FROM ( SCOPES ) x ) a',
        'WITH gone AS ( SELECT 1 a ) SELECT * FROM ( SCOPES ) x', 'WITH gone AS ( SCOPES ) SELECT * FROM N', 'WITH log AS ( SCOPES ) SELECT * FROM log',
        'WITH RECURSIVE log AS ( SCOPES ) , gone AS ( SELECT 1 a ) SELECT * FROM log'],
    A: ['x', 'y', 'z', 'AS v', 'AS WORD', 'WORD', 'window', 'returning', 'fetch', 'minus'],
};

/** A function that gives { query }. `rules` take the place of the grammar's own. */
export function sqlGenerator(dialect, { pick, chance }, rules = {}) {
    const grammar = { ...GRAMMAR, ...rules };
    const effects = dialect === 'mysql' ? [...EFFECTS, ...MYSQL_SHADOWS] : EFFECTS;
    const some = (make) => (chance(0.5) ? make() + some(make) : '');
    const noise = () => some(() => pick(NOISE));
    const quoted = ([open, close] = pick(PAIRS)) => open + noise() + close;

    function call() {
        if (chance(0.15)) return pick(BUILT_IN_EFFECTS[dialect]).split(' ');
        const name = chance(0.3) ? 'bump' : pick(effects);
        const spelled = chance(0.9) ? name : pick([`"${name}"`, `\`${name}\``, `[${name}]`, `U&"${name.replace('u', '\\0075')}"`]);
        return [spelled, '(', ...(chance(0.9) ? ['1'] : []), ')'];
    }

    /** An effect between quotes or comments, of which it depends on the dialect whether they hold it. */
    function trap() {
        const [open, close] = pick(PAIRS);
        const effect = pick([', bump(1) ', ', bump(1) ', ' + bump(1) ', '; DELETE FROM t; ', '; UPDATE t SET a = 7; SELECT 1 ']);
        const ending = pick(['', '', '-- ', '-- ', '/*', ', ', `, ${open}`, open]) + close;
        return pick(['', '', ', ', ' AS ']) + open + noise() + (chance(0.6) ? close : '') + effect + (chance(0.8) ? ending : '');
    }

    function expand(symbol, depth) {
        if (symbol === 'CALL' || (symbol === 'E' && chance(0.08))) return call();
        if (symbol === 'TRAP') return [trap()];
        if (symbol === 'WORD') return [pick(WORDS)];
        if (symbol === 'LITERAL') return [quoted(chance(0.7) ? PAIRS[0] : undefined)];
        if (!grammar[symbol]) return [symbol];
        const isLeaf = LEAVES[symbol] && (depth > 4 || (symbol === 'E' && chance(0.65)));
        return pick((isLeaf ? LEAVES : grammar)[symbol]).split(' ').flatMap((each) => expand(each, depth + 1));
    }

    function mutate(tokens) {
        const at = pick([...tokens.keys()]);
        tokens.splice(at, pick([0, 0, 1, 1, 2]), ...pick([[], [pick(WORDS)], call(), [pick(WORDS), ...call()]]));
    }

    function gap(before, after) {
        if (chance(0.04)) return chance(0.5) ? pick(SPACES) : quoted(pick(PAIRS.slice(4, 9)));
        return (after === '(' || after === '.' || before === '.') && chance(0.8) ? '' : ' ';
    }

    return () => {
        const tokens = expand('S', 0);
        while (tokens.length > 0 && chance(0.2)) mutate(tokens);
        const recased = tokens.map((token) => (chance(0.1) ? pick([token.toUpperCase(), token.toLowerCase()]) : token));
        return { query: recased.map((token, i) => (i > 0 ? gap(tokens[i - 1], token) : '') + token).join('') };
    };
}
