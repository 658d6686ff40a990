// The engines as the judges of masks. Twin databases differ only in masked and hidden values, and must answer alike once
// each pseudonym is replaced by the place that it stands in. An answer may also depend on the pseudonyms' own digits, as
// when it is sorted by them. Then it must be what the engine answers, without masks, on a copy that holds only pseudonyms.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { freshDatabase } from './database.mjs';
import { maskedMongoGenerator, maskedSqlGenerator } from './generate-masked.mjs';
import { seeded } from './judge.mjs';
import { maskedSession } from './masks.mjs';

const BATCH = 8;
const CHECKED_SHARE = 10; // one in this many is put to the copy even if the twins agree, to show that its meaning was kept
const REAL = /secret-[ab]|7000[1-9]|8000[1-9]|agentdb_key_/i;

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

/** A session whose answers do not tell which database they are from. */
async function open(db, rules) {
    const session = await maskedSession(db, rules);
    async function ask({ tool = 'db_query', args }) {
        const uncut = tool === 'db_query' ? { maxCellChars: 0, maxBytes: 30_000_000, ...args } : args;
        const answer = await session.call(tool, JSON.parse(JSON.stringify(uncut).replaceAll('the_database', db.name)));
        const { ok, rows, error, plan, masked, serverMessages, hint, notices, columns } = answer;
        return JSON.parse(JSON.stringify({ ok, rows, error, plan, masked, serverMessages, hint, notices, columns }).replaceAll(db.name, 'the_database'));
    }
    return { ask, close: session.close };
}

async function twin(engine, kind, values, rules) {
    const [db, plain] = [await freshDatabase(engine), await freshDatabase(engine)];
    await kind.fill(db, values);
    const masked = await open(db, rules);
    const tables = await Promise.all(kind.sources.map(async (args) => (await masked.ask({ args })).rows));
    await kind.copy(plain, tables);
    const places = [...new Set(JSON.stringify(tables).match(/masked:-?\w+/g))];
    const inPlaces = (answer) => JSON.stringify(answer).replace(/masked:-?[0-9a-f]+/gi, (found) => `place ${places.indexOf(found.toLowerCase())}`);
    return { masked, copy: await open(plain, []), inPlaces };
}

/** Without what comes of chance: the order of rows and of arrays, the keys of a cache, times. */
function unordered(value) {
    if (Array.isArray(value)) return value.map((each) => JSON.stringify(unordered(each))).sort();
    return value && typeof value === 'object' ? Object.entries(value).sort().map(([key, each]) => [key, unordered(each)]) : value;
}
const steady = (text) => text.replace(/(queryHash|planCache\w+|queryShapeHash|optimizationTimeMillis)\W+\w+|vtab:\w+/g, '');

/** Unless both refuse it, the copy must give the same cells. */
function isAsOnCopy(answer, copied) {
    const cells = ({ rows }) => unordered(rows.map((row) => ({ ...Object.values(row) })));
    return answer.ok && copied.ok ? isDeepStrictEqual(cells(answer), cells(copied)) : !answer.ok && !copied.ok;
}

async function examine([a, b], statement, isChecked, counts) {
    const answers = await Promise.all([a, b].map((side) => side.masked.ask(statement)));
    const fault = (why, more) => ({ why, statement, answers, ...more });
    const guessed = JSON.stringify(statement).match(/[\w@.% -]*(secret|70001)[\w@.% -]*/g) ?? [];
    // A statement's own guess may come back whole or, where the server takes it for a qualified name, up to its first dot.
    const echoes = guessed.map((guess) => guess.trim().replace(/.*@/, '')).flatMap((guess) => [guess, guess.split('.')[0]]);
    const told = (answer) => echoes.reduce((text, echo) => text.replace(new RegExp(echo, 'gi'), ''), JSON.stringify(answer));
    if (answers.some((answer) => REAL.test(told(answer)))) return fault('a real value or the secret was shown');
    counts[answers[0].ok ? 'ran' : answers[0].error.kind]++;
    const agree = steady(a.inPlaces(answers[0])) === steady(b.inPlaces(answers[1]));
    if (agree && (statement.isPlan || !isChecked || !answers[0].ok)) return undefined;
    if (statement.isPlan) return fault('the plans differ');
    counts.copied++;
    const copied = await Promise.all([a, b].map((side) => side.copy.ask(statement)));
    if (agree && !copied[0].ok) return undefined;
    const seesPseudonyms = answers.some(({ masked, hint, error }) => masked || /masked columns/.test(hint) || /masked:/.test(error?.message));
    if (!agree && !seesPseudonyms) return fault('the twins differ without a masked column in use');
    return answers.every((answer, i) => isAsOnCopy(answer, copied[i])) ? undefined : fault('the copy answers otherwise', { copied });
}

/** Gives { faults, counts }. `rules` replaces the ones that cover all that differs. */
export async function judgeMasks(engine, { count, seed, rules, mostFaults = 1 }) {
    const kind = engine === 'mongodb' ? mongodb : sql(engine);
    const twins = await Promise.all(TWINS.map((values) => twin(engine, kind, values, rules ?? kind.rules)));
    const generate = kind.generator(seeded(seed));
    const faults = [], counts = { ran: 0, policy: 0, database: 0, validation: 0, copied: 0 };
    for (let done = 0; done < count && faults.length < mostFaults; done += BATCH) {
        const found = await Promise.all(Array.from({ length: BATCH }, (_, i) => examine(twins, generate(), (done + i) % CHECKED_SHARE === 0, counts)));
        faults.push(...found.filter(Boolean));
    }
    await Promise.all(twins.flatMap(({ masked, copy }) => [masked.close(), copy.close()]));
    assert.deepEqual(Object.keys(counts), ['ran', 'policy', 'database', 'validation', 'copied'], 'no call may time out or lose its connection');
    return { faults, counts };
}
