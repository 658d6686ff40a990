// agentdb classify, and the tables of built-ins behind it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { before, describe, test } from 'node:test';
import { run, runProgram } from '../support/agentdb.mjs';
import { NEWEST, mysqlReadings, newestPostgresCatalog, postgresCatalog, sqliteCatalog } from '../support/catalogs.mjs';
import { freshDatabase } from '../support/database.mjs';
import { needsServer } from '../support/servers.mjs';
import { STATEMENTS } from '../support/statements.mjs';
import { classesOf, jsonLines, releaseOf } from '../support/verdicts.mjs';

const CLASSES = ['read', 'unproven', 'write', 'destructive', 'script', 'invalid'];

async function verdictsOn(cases) {
    const input = jsonLines(cases.map(({ engine, query, action }) => ({ engine, query, action })));
    const { stdout } = await run(['classify', '--batch'], { input });
    return stdout.trimEnd().split('\n').map((line) => JSON.parse(line));
}

for (const engine of new Set(STATEMENTS.map((each) => each.engine))) {
    test(`every labelled statement gets its class, with a cause (${engine})`, async () => {
        const cases = STATEMENTS.filter((each) => each.engine === engine), verdicts = await verdictsOn(cases);
        const isRight = (each, { class: given, reason }) => reason &&
            (given === each.class || (each.orStricter && CLASSES.indexOf(given) > CLASSES.indexOf(each.class)));
        const wrong = cases.flatMap((each, i) => (isRight(each, verdicts[i]) ? [] : [[each.query, each.class, verdicts[i]]]));
        assert.deepEqual(wrong, []);
    });
}

test('a verdict quotes its cause, and a hint says how to mend a slip', async () => {
    const cases = [
        ['postgres', 'SELECT lower(a), app.audit(a) FROM t', /function "app.audit"/, /trustedFunctions/],
        ['postgres', 'DELETE FROM t', /DELETE without WHERE/, /Add a WHERE/],
        ['postgres', 'SELEKT 1', /"SELEKT" is not a known verb/, /Did you mean SELECT/],
        ['postgres', '```sql\nSELECT 1\n```', /Markdown fence/, /alone/],
        ['postgres', 'SELECT ‘a’', /curly quote/, /straight/],
        ['mysql', 'SELECT count (*) FROM t', /function "count"/, /directly after the name/],
        ['mysql', "SELECT 'C:\\'", /never closed/, /backslash/],
        ['sqlite', '.tables', /own shell/, /ask for the schema/],
        ['oracle', 'SELECT * FROM t FOR UPDATE', /locks rows/, /Leave the locking clause out/],
        ['mongodb', 'db.users.find({a: b})', /not valid JSON/, /Shell syntax is read as data/],
        ['redis', 'redis-cli GET a', /not a known command/, /command alone/],
    ];
    const verdicts = await verdictsOn(cases.map(([engine, query]) => ({ engine, query })));
    cases.forEach(([, , reason, hint], i) => {
        assert.match(verdicts[i].reason, reason);
        assert.match(verdicts[i].hint, hint);
    });
});

test('a line that cannot be understood is invalid, and the answers stay in step', async () => {
    const input = `\ufeff{"query":"SELECT 1"}\r\n\nnonsense\n{"engine":"dbase","query":"x"}\n{"engine":"redis","query":"DEL a"}`;
    const { status, stdout } = await run(['classify', '--batch', '--engine', 'sqlite'], { input });
    assert.deepEqual([status, stdout.match(/(?<="class":")\w+/g)], [0, ['read', 'invalid', 'invalid', 'write']]);
});

test('a trusted function counts as pure under that very name, unless it is administrative', async () => {
    const calls = { 'st_area(a)': 'read', 'app.slug(a)': 'read', 'slug(a)': 'unproven', 'st_x.y(a)': 'unproven', 'dblink(a)': 'destructive' };
    const cases = Object.keys(calls).map((call) => ({ query: `SELECT ${call} FROM t` }));
    assert.deepEqual(await classesOf('postgres', cases, { trusted: 'st_*, app.slug, dblink' }), Object.values(calls));
});

describe('every name that counts as a built-in is one', () => {
    const needsNewest = { skip: !fs.existsSync(NEWEST) && 'the newest PostgreSQL and SQLite are not installed' };
    const outside = (names, known) => names.filter((name) => !known.includes(name));
    let tables;
    before(async () => {
        tables = JSON.parse((await runProgram('verdicts')).stdout);
    });

    test('and the tables are in the order that their search needs', () => {
        for (const [table, names] of Object.entries(tables)) assert.deepEqual(names, [...new Set(names)].sort(), table);
    });

    test('postgres', { skip: needsNewest.skip || needsServer('postgres').skip }, async () => {
        const catalogs = [await newestPostgresCatalog(), await postgresCatalog(await freshDatabase('postgres'))];
        const functions = catalogs.flatMap((catalog) => catalog.functions);
        const namesIn = (schema) => functions.filter((each) => each.schema === schema).map(({ name }) => name);
        assert.deepEqual(outside(tables.postgres, namesIn('pg_catalog')), []);
        assert.deepEqual(outside(tables.postgresStandard, namesIn('information_schema')), []);
        assert.deepEqual(outside(tables.postgresSyntax, catalogs[0].syntax), []);
    });

    test('sqlite', needsNewest, async () => {
        const { core, others, syntax } = await sqliteCatalog();
        assert.deepEqual(outside(tables.sqlite, [...core, ...others]), []);
        assert.deepEqual(outside(tables.sqliteSyntax, syntax), []);
    });

    for (const engine of ['mysql', 'mariadb']) {
        test(`${engine}, where no call of one may look for a stored function`, needsServer(engine), async () => {
            const db = await freshDatabase(engine), release = await releaseOf(db);
            const names = [...tables.mysql, ...tables.mysqlVarying];
            const readings = await mysqlReadings(db, names);
            const readAs = async (call) => {
                const classes = await classesOf(engine, names.map((name) => ({ query: `SELECT 1 + ${call(name)}` })), { release });
                return names.filter((_, i) => classes[i] === 'read');
            };
            // MariaDB has its geometry constructors only for some numbers of arguments, which the judge's tests try.
            const isGeometry = (name) => /^(multi)?(point|linestring|polygon)$|^geometrycollection$/.test(name);
            const [touching, apart] = [await readAs((name) => `${name}(1)`), await readAs((name) => `${name} (1)`)];
            assert.ok(touching.length > 500);
            assert.deepEqual(touching.filter((name) => readings.get(name).isStored && !isGeometry(name)), []);
            assert.deepEqual(apart.filter((name) => readings.get(name).isStoredApart && !isGeometry(name)), []);
        });
    }
});
