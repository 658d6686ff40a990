// What the tests of the static build, the archive and the installation share.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { describe } from 'node:test';
import { VARIANT, sandbox } from './agentdb.mjs';
import { IS_QUICK, ROOT, output } from './system.mjs';

export const STATIC_PROGRAM = path.join(ROOT, 'build/agentdb-static');

/** describe(), for tests of a build that they make themselves: a run under a sanitizer would only repeat them. */
export function describeBuild(title, options, declare) {
    if (!VARIANT.endsWith('san') && !IS_QUICK) describe(title, options, declare);
}

/** Options for describe() that skip, by name, until the static build's libraries are in the cache. */
export function needsStaticLibraries() {
    const { status } = spawnSync(path.join(ROOT, 'tools/static/libraries'), ['--cached']);
    return { skip: status !== 0 && 'the static libraries are not built: run "tools/setup static"' };
}

/** The environment of a user's shell, without what an enclosing make passes down. */
export function userEnvironment() {
    return Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(MAKE|MFLAGS$)/.test(name)));
}

/** Makes a target that needs the static build, under a lock of its own so that other tests' builds do not wait. */
export function makeStatic(target) {
    return output('flock', ['tools/make/static.mk', 'make', '-s', target], { cwd: ROOT, env: userEnvironment() });
}

/** The main job, in a new project: find its database, read from it, and refuse a write. */
export async function assertMainJobRuns(binary, db) {
    const user = sandbox({ files: { '.env': `DATABASE_URL=${db.uri}\n` } });
    await db.exec("DROP TABLE IF EXISTS orders; CREATE TABLE orders (shop text); INSERT INTO orders VALUES ('Corner Café')");

    const read = await user.run(['query', 'SELECT shop FROM orders'], { binary });
    assert.equal(read.status, 0, read.stderr);
    assert.deepEqual(JSON.parse(read.stdout), [{ shop: 'Corner Café' }]);

    const write = await user.run(['query', "UPDATE orders SET shop = 'gone'"], { binary });
    assert.equal(write.status, 3, write.stderr);
    assert.deepEqual(await db.rows('SELECT shop FROM orders'), [['Corner Café']]);
}

const WRITE = { readOnly: false, allowDestructive: true };
const SQL_ROUND_TRIP = [
    { query: 'CREATE TABLE notes (n bigint, body text)', ...WRITE },
    { query: "INSERT INTO notes VALUES (9007199254740993, 'naïve 😀')", ...WRITE },
    { query: 'SELECT body AS value FROM notes WHERE n = 9007199254740993' },
];
const ROUND_TRIPS = {
    mongodb: [
        { collection: 'notes', action: 'insert', query: { value: 'naïve 😀' }, ...WRITE },
        { collection: 'notes', query: {}, projection: { _id: 0 } },
    ],
    redis: [{ query: 'SET note "naïve 😀"', ...WRITE }, { query: 'GET note' }],
};

/** Writes a value and reads it back. `query(args)` gives db_query's answer from an empty database of that engine. */
export async function assertRoundTrip(engine, query) {
    let answer;
    for (const args of ROUND_TRIPS[engine] ?? SQL_ROUND_TRIP) {
        answer = await query(args);
        assert.equal(answer.ok, true, JSON.stringify(answer));
    }
    assert.deepEqual(answer.rows, [{ value: 'naïve 😀' }]);
}
