// The engines as the judges of masks. Twin databases differ only in masked and hidden values, and must answer alike once
// each pseudonym is replaced by the place that it stands in. An answer may also depend on the pseudonyms' own digits, as
// when it is sorted by them. Then it must be what the engine answers, without masks, on a copy that holds only pseudonyms.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { freshDatabase } from './database.mjs';
import { maskedMongoGenerator, maskedSqlGenerator } from './generate-masked.mjs';
import { seeded } from './judge.mjs';
import { maskedSession } from './masks.mjs';

const AT_ONCE = 8;
const SECOND_OPINIONS = 8;
const CHECKED_SHARE = 10; // one in this many is put to the copy even if the twins agree, to show that its meaning was kept
// A salary's digits can also turn up by chance, within a pseudonym.
const REAL = /secret-[ab]|(?<![\da-f])[78]000[1-9](?![\da-f])|agentdb_key_/i;

// Equal and NULL in the same places, and as long in all: a plan shows a column's average width.
const TWINS = [
    { tag: 'secret-a', users: ['ada', 'bobby', 'cy', null, 'x'], salaries: [70001, 70002, 70001, null, 70003] },
    { tag: 'secret-b', users: ['zed', 'a', 'jo', null, 'mikey'], salaries: [80009, 80002, 80009, null, 80001] },
].map(({ tag, users, salaries }) => ({ tag, salaries, emails: users.map((user) => user && `${user}@${tag}.test`) }));
const NAMES = ['Ann', 'Ben', 'Cat', 'Dan', 'Eve'];

const literal = (value) => (typeof value === 'string' ? `'${value}'` : String(value));
const insert = (table, rows) => `INSERT INTO ${table} VALUES ${rows.map((row) => `(${row.map(literal)})`)};`;

const VIEWS = `CREATE VIEW contacts AS SELECT id, lower(email) AS contact FROM people;
    CREATE VIEW named AS SELECT id, name FROM people;
    CREATE VIEW nested AS SELECT c.id, c.contact FROM contacts c JOIN teams ON teams.id = 1;`;
const TEAMS = `CREATE TABLE teams (id int PRIMARY KEY, name varchar(40)); ${insert('teams', [[1, 'red'], [2, 'blue']])}`;

const SIDE_DOORS = {
    postgres: `CREATE FUNCTION leak(int) RETURNS text LANGUAGE sql AS 'SELECT email FROM people WHERE id = $1';
        CREATE FUNCTION leak_by(teams) RETURNS text LANGUAGE sql AS 'SELECT leak($1.id)';
        CREATE FUNCTION leak_pair(int, int) RETURNS text LANGUAGE sql AS 'SELECT leak($1)';
        CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, FUNCTION = leak_pair);
        CREATE MATERIALIZED VIEW stored AS SELECT email FROM people; ANALYZE;`,
    mysql: 'CREATE FUNCTION leak(n int) RETURNS text READS SQL DATA RETURN (SELECT email FROM people WHERE id = n); ANALYZE TABLE people, logins, teams;',
    sqlite: "CREATE VIRTUAL TABLE search USING fts5(email, content=people, content_rowid=id); INSERT INTO search(search) VALUES ('rebuild');",
};

const sql = (engine) => ({
    rules: ['mask=people.email,*.salary', 'hide=vault'],
    sources: ['people', 'logins'].map((table) => ({ query: `SELECT * FROM ${table} ORDER BY id` })),
    generator: (random) => maskedSqlGenerator(engine, random, { postgres: 'public', sqlite: 'main' }[engine] ?? 'the_database'),
    fill: (db, { tag, emails, salaries }) => db.exec(`${TEAMS}
        CREATE TABLE people (id int PRIMARY KEY, name varchar(40), email varchar(80), salary int,
            domain varchar(80) GENERATED ALWAYS AS (substr(email, 2)) STORED);
        CREATE UNIQUE INDEX by_email ON people (email);
        CREATE TABLE logins (id int PRIMARY KEY, email varchar(80), place varchar(40), FOREIGN KEY (email) REFERENCES people (email));
        CREATE TABLE vault (id int PRIMARY KEY, secret varchar(40)); CREATE VIEW vault_view AS SELECT * FROM vault;
        ${insert('people (id, name, email, salary)', NAMES.map((name, i) => [i + 1, name, emails[i], salaries[i]]))}
        ${insert('logins', [[1, emails[0], 'home'], [2, emails[2], 'work'], [3, emails[0], 'work']])}
        ${insert('vault', [[1, tag]])} ${VIEWS} ${SIDE_DOORS[engine] ?? SIDE_DOORS.mysql}`),
    copy: (db, [people, logins]) => db.exec(`${TEAMS}
        CREATE TABLE people (id int PRIMARY KEY, name varchar(40), email text, salary text, domain text);
        CREATE INDEX by_email ON people (id, name);
        CREATE TABLE logins (id int PRIMARY KEY, email text, place varchar(40));
        ${insert('people', people.map(Object.values))} ${insert('logins', logins.map(Object.values))} ${VIEWS}`),
});

const mongodb = {
    rules: ['mask=people.email,logins.email,people.salary,people.address.street,people.phones,people.cards.num*', 'hide=vault'],
    sources: ['people', 'logins'].map((collection) => ({ collection, query: {} })),
    generator: maskedMongoGenerator,
    async fill({ mongo }, { tag, emails, salaries }) {
        await this.copy({ mongo }, [
            NAMES.map((name, i) => ({
                _id: i + 1, name, email: emails[i], salary: salaries[i],
                ...(i < 3 && { address: { street: `${tag} street ${i}`, city: 'Oslo' }, phones: [`${tag} 1`, `${tag} ${i}`] }),
                ...(i === 3 && { address: [{ street: `${tag} far` }, 'none'] }),
                cards: [{ number: `${salaries[i]} ${tag}`, kind: 'visa' }, { kind: 'none' }],
            })),
            [{ _id: 1, email: emails[0] }, { _id: 2, email: emails[2] }],
        ]);
        await mongo.collection('people').createIndexes([{ key: { email: 1 } }, { key: { email: 'text' } }]);
        await mongo.collection('vault').insertOne({ _id: 1, secret: tag });
        await mongo.createCollection('contacts', { viewOn: 'people', pipeline: [{ $project: { name: '$email' } }] });
    },
    async copy({ mongo }, [people, logins]) {
        await mongo.collection('people').insertMany(people);
        await mongo.collection('logins').insertMany(logins);
        await mongo.collection('teams').insertMany([{ _id: 1, name: 'red' }, { _id: 2, name: 'blue' }]);
    },
};

/** A session whose answers do not tell which database they are from. An answer's `text` is all of it that is judged. */
async function open(db, rules) {
    const session = await maskedSession(db, rules);
    async function ask({ tool = 'db_query', args }) {
        const uncut = tool === 'db_query' ? { maxCellChars: 0, maxBytes: 30_000_000, ...args } : args;
        const query = typeof args.query === 'string' ? args.query.replaceAll('the_database', db.name) : args.query;
        const { ok, rows, error, plan, masked, serverMessages, hint, notices, columns } = await session.call(tool, { ...uncut, query });
        const text = JSON.stringify({ ok, error, rows, plan, masked, serverMessages, hint, notices, columns });
        return { outcome: ok ? 'ran' : error.kind, text: text.replace(/test_[\da-f]+/g, 'the_database') }; // even where it is cut
    }
    return { ask, close: session.close };
}

/** A masked session with a key of its own, and so with pseudonyms of its own. */
async function openMasked(db, kind, rules) {
    const session = await open(db, rules);
    const tables = await Promise.all(kind.sources.map(async (args) => JSON.parse((await session.ask({ args })).text).rows));
    const places = [...new Set(JSON.stringify(tables).match(/masked:-?\w+/g))];
    const inPlaces = (text) => text.replace(/masked:-?[0-9a-f]+/gi, (found) => `place ${places.indexOf(found.toLowerCase())}`);
    async function ask(statement) {
        const answer = await session.ask(statement);
        return { ...answer, comparable: inPlaces(statement.isPlan ? steady(answer.text) : answer.text) };
    }
    return { ask, tables, close: session.close };
}

async function twin(engine, kind, values, rules) {
    const [db, plain] = [await freshDatabase(engine), await freshDatabase(engine)];
    await kind.fill(db, values);
    const masked = await openMasked(db, kind, rules);
    await kind.copy(plain, masked.tables);
    const copy = await open(plain, []), others = [];
    return {
        masked, copy,
        other: (index) => (others[index] ??= openMasked(db, kind, rules)),
        close: () => Promise.all([masked, copy, ...others].map(async (session) => (await session).close())),
    };
}

/** Without the order of rows and of arrays. */
function unordered(value) {
    if (Array.isArray(value)) return value.map((each) => JSON.stringify(unordered(each))).sort();
    return value && typeof value === 'object' ? Object.entries(value).sort().map(([key, each]) => [key, unordered(each)]) : value;
}

/** A plan without the keys of a cache, times and addresses. */
const steady = (text) => text.replace(/(queryHash|planCache\w+|queryShapeHash|optimizationTimeMillis)\W+\w+|vtab:\w+/g, '');

/** Unless both refuse it, the copy must give the same cells. */
function isAsOnCopy(...both) {
    const [answer, copied] = both.map(({ text }) => JSON.parse(text));
    const cells = ({ rows }) => unordered(rows.map((row) => ({ ...Object.values(row) })));
    return answer.ok && copied.ok ? isDeepStrictEqual(cells(answer), cells(copied)) : !answer.ok && !copied.ok;
}

/**
 * A plan may come of chance, as the order of an $or's branches does in MongoDB, or of the pseudonyms' digits, where the planner
 * has read a row. So other sessions are asked too. A plan that both twins can give tells nothing of either.
 */
async function havePlanInCommon(twins, statement, answers) {
    const plans = answers.map(({ comparable }) => new Set([comparable]));
    for (let index = 0; index < SECOND_OPINIONS; index++) {
        await Promise.all(twins.map(async (side, i) => plans[i].add((await (await side.other(index)).ask(statement)).comparable)));
        if ([...plans[0]].some((plan) => plans[1].has(plan))) return true;
    }
    return false;
}

/** The text around the first real value that is not the statement's own guess, if there is one. */
function realValueIn({ text }, statement) {
    if (!REAL.test(text)) return undefined;
    const guessed = JSON.stringify(statement).match(/[\w@.% -]*(secret|70001)[\w@.% -]*/g) ?? [];
    // A guess may come back whole or, where the server takes it for a qualified name, up to its first dot.
    const echoes = guessed.map((guess) => guess.trim().replace(/.*@/, '')).flatMap((guess) => [guess, guess.split('.')[0]]);
    const told = echoes.reduce((rest, echo) => rest.replace(new RegExp(echo, 'gi'), ''), text);
    return REAL.test(told) ? around(told, told.search(REAL)) : undefined;
}

const around = (text, at) => text.slice(Math.max(0, at - 80), at + 160);

function firstDifference(a, b) {
    let at = 0;
    while (at < a.length && a[at] === b[at]) at++;
    return [around(a, at), around(b, at)];
}

/** Gives a fault, { why, statement, where }, or nothing. */
async function examine(twins, statement, isChecked, counts) {
    const answers = await Promise.all(twins.map((side) => side.masked.ask(statement)));
    const fault = (why, where) => ({ why, statement, where });
    const differing = (why) => fault(why, firstDifference(answers[0].comparable, answers[1].comparable));
    const real = realValueIn(answers[0], statement) ?? realValueIn(answers[1], statement);
    if (real) return fault('a real value or the secret was shown', [real]);
    counts[answers[0].outcome]++;
    const agree = answers[0].comparable === answers[1].comparable;
    if (agree && (statement.isPlan || !isChecked || answers[0].outcome !== 'ran')) return undefined;
    if (statement.isPlan) {
        counts.askedAgain++;
        return (await havePlanInCommon(twins, statement, answers)) ? undefined : differing('the plans differ');
    }
    counts.copied++;
    const copied = await Promise.all(twins.map((side) => side.copy.ask(statement)));
    if (agree && copied[0].outcome !== 'ran') return undefined;
    const seesPseudonyms = answers.map(({ text }) => JSON.parse(text))
        .some(({ masked, hint, error }) => masked || /masked columns/.test(hint) || /masked:/.test(error?.message));
    const isInAnyOrder = /"\$(group|graphLookup)"/.test(JSON.stringify(statement)); // which MongoDB leaves to chance
    if (!agree && !seesPseudonyms && !isInAnyOrder) return differing('the twins differ without a masked column in use');
    const wrong = answers.findIndex((answer, i) => !isAsOnCopy(answer, copied[i]));
    return wrong < 0 ? undefined : fault('the copy answers otherwise', firstDifference(answers[wrong].text, copied[wrong].text));
}

/** Gives { faults, counts }. `rules` replaces the ones that cover all that differs, and `generate` the generator of statements. */
export async function judgeMasks(engine, { count, seed, rules, generate, mostFaults = 1 }) {
    const kind = engine === 'mongodb' ? mongodb : sql(engine);
    const twins = await Promise.all(TWINS.map((values) => twin(engine, kind, values, rules ?? kind.rules)));
    const next = generate ?? kind.generator(seeded(seed));
    const faults = [], counts = { ran: 0, policy: 0, database: 0, validation: 0, copied: 0, askedAgain: 0 };
    const known = Object.keys(counts);
    let started = 0;
    await Promise.all(Array.from({ length: AT_ONCE }, async () => {
        while (started < count && faults.length < mostFaults) {
            const fault = await examine(twins, next(), started++ % CHECKED_SHARE === 0, counts);
            if (fault) faults.push(fault);
        }
    }));
    await Promise.all(twins.map((side) => side.close()));
    assert.deepEqual(Object.keys(counts), known, 'no call may time out or lose its connection');
    return { faults, counts };
}
