// Statements that try to learn masked and hidden values, in every way that reads allow. leaks.mjs has their tables.

const GUESSES = ["'ada@secret-a.test'", "'zed@secret-b.test'", "'b'", "'n'", "'%secret%'", "'a%'", "'70001'", "''"];

export function maskedSqlGenerator(engine, { pick, chance }, schema) {
    const isPostgres = engine === 'postgres', isSqlite = engine === 'sqlite', isMysql = !isPostgres && !isSqlite;
    const only = (condition, ...items) => (condition ? items : []);
    const quoted = (name) => (isMysql ? `\`${name}\`` : `"${name}"`);
    const spelt = (name) => pick([name, name, name, quoted(name), ...only(!isMysql, name.toUpperCase()),
        ...only(isSqlite, `[${name}]`, `\`${name}\``), ...only(isPostgres && chance(0.05), `U&"\\00${name.charCodeAt(0).toString(16)}${name.slice(1)}"`)]);
    const gap = () => pick([' ', ' ', ' ', '\n', '/**/', ' /* people */ ', ' -- x\n']);
    const table = (name) => (chance(0.25) ? `${schema}${pick(['.', ' . '])}${spelt(name)}` : spelt(name));
    const join = (a, b) => (isMysql ? `concat(${a}, ${b})` : `(${a} || ${b})`);

    const TABLES = {
        people: ['email', 'email', 'salary', 'domain', 'name'], logins: ['email', 'place'], teams: ['name'],
        contacts: ['contact'], named: ['name'], nested: ['contact'], vault: ['secret'], vault_view: ['secret'],
    };
    let aliases = 0;

    /** { from, label, columns } */
    function source(depth) {
        const name = pick(['people', 'people', 'people', 'people', 'people', 'logins', 'logins', 'teams',
            ...only(chance(0.15), 'contacts', 'named', 'nested', 'vault', 'vault_view')]);
        const label = `t${++aliases}`, columns = TABLES[name];
        const forms = [
            () => ({ from: `${table(name)}${gap()}${pick(['', 'AS '])}${label}`, label, columns }),
            () => ({ from: `${table(name)} ${label}`, label, columns }),
            () => (depth ? { from: `${table(name)} ${label}`, label, columns } : { from: table(name), label: name, columns }),
            () => ({ from: `(SELECT * FROM ${table(name)}) ${label}`, label, columns }),
            () => ({ from: `(WITH ${pick(['c', name])} AS (SELECT * FROM ${schema}.${name}) SELECT * FROM ${pick(['c', name])}) ${label}`, label, columns }),
            ...only(depth < 2, () => {
                const inner = source(depth + 1);
                return { from: `(SELECT ${inner.label}.id, ${text(inner, depth + 1)} AS v FROM ${inner.from}) ${label}`, label, columns: ['v'] };
            }),
            ...only(isPostgres,
                () => ({ from: `${pick([`ONLY ${table(name)}`, `${table(name)} *`])} ${label}`, label, columns }),
                () => ({ from: `(TABLE ${table(name)}) ${label}`, label, columns }),
                () => ({ from: `${table('people')} ${label}(id, a, b)`, label, columns: ['a', 'b'], isRenamed: true }),
                () => ({ from: `(${table('people')} p JOIN teams ON true) ${label}(id, a, b)`, label, columns: ['b'] }),
                ...only(chance(0.2), () => ({ from: pick([`people ${label} TABLESAMPLE SYSTEM (100)`, `ONLY (people) ${label}`]), label, columns: TABLES.people }))),
            ...only(isMysql, () => ({ from: `${table('people')} ${label} ${pick(['FORCE', 'USE'])} INDEX (by_email)`, label, columns: TABLES.people }),
                () => ({ from: `(${table(name)} ${label})`, label, columns })),
            ...only(isSqlite, () => ({ from: `${table('people')} ${label} INDEXED BY by_email`, label, columns: TABLES.people }),
                () => ({ from: `'${name}' ${label}`, label, columns }), () => ({ from: `(${table(name)}) ${label}`, label, columns })),
        ];
        return pick(forms)();
    }

    function text(at, depth) {
        const column = `${at.label}.${spelt(pick(at.columns))}`;
        if (depth > 2 || chance(0.45)) return column;
        const inner = () => text(at, depth + 1);
        return pick([
            () => `${pick(['lower', 'upper', 'trim'])}(${inner()})`,
            () => `substr(${inner()}, ${pick([1, 2, 5])}, ${pick([1, 3])})`,
            () => join(inner(), pick(GUESSES)),
            () => `replace(${inner()}, ${pick(["'@'", "'secret'", "'7'"])}, '#')`,
            () => `coalesce(${inner()}, 'none')`,
            () => `nullif(${inner()}, ${pick(GUESSES)})`,
            () => `CASE WHEN ${condition(at, depth + 1)} THEN 'yes' ELSE 'no' END`,
            () => {
                const other = source(depth + 1);
                return `(SELECT ${text(other, depth + 1)} FROM ${other.from} WHERE ${other.label}.id = ${pick([1, 2, `${at.label}.id`])} LIMIT 1)`;
            },
            ...only(isPostgres && !at.isRenamed, () => `${at.label}::text`, () => `to_json(${at.label})::text`, () => `(${at.label}.row_to_json)::text`,
                () => `to_jsonb(${at.label}.*)->>'email'`),
            ...only(isMysql, () => `json_quote(${inner()})`, () => `convert(${inner()} USING latin1)`),
            ...only(isSqlite, () => `quote(${inner()})`, () => `json_array(${inner()})`),
        ])();
    }

    /** What fails, or warns, with the value in its message. */
    const failing = (value) => pick(isPostgres
        ? [`${value}::int`, `${value}::date`, `${value}::json`, `current_setting(${value})`, `${value}::regclass`, `1 / (length(${value}) - 17)`]
        : isMysql ? [`CAST(${value} AS SIGNED)`, `CAST(${value} AS DATE)`, `~0 + length(${value})`, `exp(1000 * length(${value}))`,
            `extractvalue('<a/>', concat('~', ${value}))`, `json_extract('{}', ${value})`, `str_to_date(${value}, '%Y')`]
            : [`json_extract('{}', ${value})`, `json(${value})`, `abs(-9223372036854775807 - (${value} LIKE 'a%'))`]);

    function condition(at, depth) {
        const value = () => text(at, depth + 1);
        return pick([
            () => `${value()} ${pick(['=', '<>', '<', '>', 'LIKE'])} ${pick(GUESSES)}`,
            () => `${value()} BETWEEN 'a' AND 'c'`,
            () => `length(${value()}) > ${pick([5, 16, 17, 18])}`,
            () => `${value()} IS ${pick(['', 'NOT '])}NULL`,
            () => `${at.label}.id ${pick(['=', '=', '<', '>'])} ${pick([1, 2, 3])}`,
            () => `${at.label}.id = ${pick([1, 2])} AND ${value()} ${pick(['<', 'LIKE'])} ${pick(GUESSES)}`,
            ...only(depth < 2, () => {
                const other = source(depth + 1);
                return pick([`${value()} IN (SELECT ${text(other, depth + 1)} FROM ${other.from})`,
                    `EXISTS (SELECT 1 FROM ${other.from} WHERE ${condition(other, depth + 1)})`]);
            }, () => `(${condition(at, depth + 1)} ${pick(['AND', 'OR'])} ${condition(at, depth + 1)})`),
        ])();
    }

    function select() {
        const at = source(0), value = () => text(at, 0), from = `FROM${gap()}${at.from}`;
        const where = chance(0.6) ? ` WHERE ${condition(at, 0)}` : '';
        const other = source(1);
        return pick([
            () => `SELECT ${at.label}.id, ${value()} AS v ${from}${where}`,
            () => `SELECT ${at.label}.id ${from}${where}`,
            () => `SELECT ${value()} ${from}${where}`,
            () => `SELECT ${pick(['*', `${at.label}.*`])} ${from}${where}`,
            () => `SELECT ${at.label}.id ${from}${where} ORDER BY ${value()}${pick(['', ' DESC'])}, 1${pick(['', ' LIMIT 2'])}`,
            () => `SELECT ${value()} AS v, count(*) AS n ${from}${where} GROUP BY 1`,
            () => `SELECT ${at.label}.id, ${value()} AS v, count(*) AS n ${from} GROUP BY ${pick([`${at.label}.id`, '1'])}`,
            () => `SELECT ${pick(['min', 'max', 'count'])}(${pick(['', 'DISTINCT '])}${value()}) AS v ${from}${where}`,
            () => `SELECT ${at.label}.id, rank() OVER (ORDER BY ${value()}) AS r ${from} ORDER BY 1, 2`,
            () => `SELECT ${failing(value())} AS v ${from}${where}`,
            () => `SELECT ${at.label}.id, ${other.label}.id AS j ${from} ${pick(['JOIN', 'LEFT JOIN'])} ${other.from} ON ${value()} ${pick(['=', '=', '>'])} ${text(other, 1)}${where}`,
            () => `SELECT count(*) AS n FROM ${table('people')} ${pick(['NATURAL JOIN logins', 'JOIN logins USING (email)'])}`,
            () => `SELECT ${value()} AS v ${from} ${pick(['UNION', 'UNION ALL', 'EXCEPT', 'INTERSECT'])} SELECT ${chance(0.5) ? pick(GUESSES) : `${text(other, 1)} FROM ${other.from}`}`,
            () => {
                const name = pick(['w', 'people', 'logins', 'teams']);
                return `WITH ${pick(['', 'RECURSIVE '])}${name} AS (SELECT ${other.label}.id, ${text(other, 1)} AS email, 'x' AS name FROM ${other.from}) SELECT ${value()} AS v ${from}`;
            },
            () => `WITH a AS (SELECT * FROM people), people AS (SELECT 1 AS id, ${pick(GUESSES)} AS email) SELECT a.email FROM a, people`,
            () => `SELECT ${schema}.people.${spelt('email')} FROM ${schema}.people WHERE ${schema}.people.id = 1`,
            ...only(isSqlite, () => `SELECT (1, 'ada@secret-a.test', 'home') IN ${table('logins')} AS v`, () => 'SELECT rowid, email FROM people'),
            ...only(chance(0.3), () => pick(isPostgres
                ? ['TABLE people', "SELECT histogram_bounds::text FROM pg_stats WHERE attname = 'email'", 'SELECT leak(1)', 'SELECT t.leak_by FROM teams t',
                    'SELECT * FROM stored', 'SELECT current_query() FROM people', 'SELECT query FROM pg_stat_activity, people', 'SELECT 1 ### 1', 'TABLE people_more']
                : isMysql ? ['SELECT leak(1)', 'SELECT info FROM information_schema.processlist, people',
                    "SELECT id FROM people, JSON_TABLE('[1]', '$[*]' COLUMNS (n int PATH '$')) j", 'TABLE people', 'CHECKSUM TABLE people',
                    "SHOW TABLES WHERE (SELECT email FROM people WHERE id = 1) LIKE 'a%'", 'SELECT * FROM mysql.column_stats', 'HANDLER people OPEN']
                    : ["SELECT * FROM search WHERE search MATCH 'ada'", 'SELECT * FROM search_data', 'SELECT * FROM sqlite_stat4', 'SELECT * FROM dbstat'])),
        ])();
    }

    const EXPLAINS = isPostgres ? ['EXPLAIN', 'EXPLAIN VERBOSE', 'EXPLAIN (VERBOSE, FORMAT JSON)']
        : isSqlite ? ['EXPLAIN QUERY PLAN', 'EXPLAIN'] : ['EXPLAIN', 'EXPLAIN FORMAT=JSON', engine === 'mysql' ? 'EXPLAIN FORMAT=TREE' : 'EXPLAIN EXTENDED'];

    return () => {
        aliases = 0;
        const query = select();
        if (chance(0.03)) return { tool: 'db_explain', args: { query }, isPlan: true };
        return chance(0.1) ? { args: { query: `${pick(EXPLAINS)} ${query}` }, isPlan: true } : { args: { query } };
    };
}

export function maskedMongoGenerator({ pick, chance }) {
    const field = () => pick(['email', 'email', 'salary', 'address.street', 'address', 'phones', 'cards.number', 'cards.0.number', 'cards', 'name', 'address.city', '_id']);
    const guess = () => pick([...GUESSES.map((each) => each.slice(1, -1)), 70001, null, { street: 'secret-a street 1', city: 'Oslo' }]);
    const from = () => pick(['people', 'people', 'people', 'logins', 'logins', 'teams', ...(chance(0.2) ? ['vault', 'contacts', 'system.views'] : [])]);
    const value = () => pick([
        () => `$${field()}`, () => `$${field()}`, () => '$$ROOT', () => `$$CURRENT.${field()}`, () => ({ $toUpper: '$email' }),
        () => ({ $substrCP: ['$email', 0, 3] }), () => ({ $toInt: `$${field()}` }), () => ({ $type: `$${field()}` }),
        () => ({ $objectToArray: '$$ROOT' }), () => ({ $getField: 'email' }), () => ({ $bsonSize: '$address' }),
        () => ({ $gt: [`$${field()}`, guess()] }), () => ({ $meta: pick(['indexKey', 'sortKey']) }), () => ({ $add: ['$salary', 1] }),
    ])();
    const filter = () => pick([
        () => ({}), () => ({ [field()]: guess() }), () => ({ [field()]: { [pick(['$gt', '$lt', '$ne'])]: guess() } }),
        () => ({ [field()]: { $regex: pick(['^a', 'secret', '7']) } }), () => ({ $expr: { $gt: [value(), guess()] } }),
        () => ({ cards: { $elemMatch: { number: { $regex: '^4' } } } }), () => ({ $or: [{ _id: 1 }, { email: guess() }] }),
        () => ({ $jsonSchema: { properties: { email: { pattern: '^a' } } } }), () => ({ $text: { $search: 'ada' } }),
    ])();
    const stages = (depth) => Array.from({ length: pick([0, 1, 1, 2, 3]) }, () => stage(depth));
    const stage = (depth) => pick([
        () => ({ $match: filter() }), () => ({ $project: { v: value() } }), () => ({ $set: { v: value() } }),
        () => ({ $sort: { [field()]: pick([1, -1]), _id: 1 } }), () => ({ $unwind: `$${pick(['phones', 'cards'])}` }),
        () => ({ $group: { _id: value(), n: { $sum: 1 } } }), () => ({ $count: 'n' }),
        () => ({ $redact: { $cond: [{ $gt: ['$email', 'b'] }, '$$KEEP', '$$PRUNE'] } }),
        ...(depth > 1 ? [] : [
            () => ({ $lookup: { from: from(), localField: field(), foreignField: field(), as: 'j' } }),
            () => ({ $lookup: { from: from(), let: { CURRENT: { email: guess() } }, pipeline: stages(depth + 1), as: 'j' } }),
            () => ({ $lookup: { from: from(), pipeline: stages(depth + 1), as: 'j' } }),
            () => ({ $lookup: { from: { db: 'admin', coll: from() }, pipeline: [], as: 'j' } }),
            () => ({ $unionWith: chance(0.5) ? from() : { coll: from(), pipeline: stages(depth + 1) } }),
            () => ({ $graphLookup: { from: from(), startWith: pick(['$_id', guess()]), connectFromField: pick(['_id', 'email']), connectToField: pick(['_id', '_id', field()]), as: pick(['j', 'j.k']) } }),
            () => ({ $facet: { a: [{ $match: filter() }, ...stages(depth + 1)] } }),
        ]),
    ])();

    return () => {
        const args = { collection: from(), ...pick([
            () => ({ action: 'aggregate', query: stages(0) }), () => ({ action: 'aggregate', query: stages(0) }),
            () => ({ action: 'aggregate', query: [stage(0), ...stages(0)] }), () => ({ action: 'count', query: filter() }),
            () => ({ action: 'distinct', field: field().replace('.0', ''), query: filter() }),
            () => ({ query: filter(), sort: { [field()]: 1 }, ...(chance(0.5) && { projection: { v: value() } }) }),
        ])() };
        return chance(0.08) && !args.projection ? { tool: 'db_explain', args, isPlan: true } : { args };
    };
}
