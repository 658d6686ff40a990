// Files of SQL: running one through agentdb, and dumping a database with its engine's own tool.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call } from './agentdb.mjs';
import { clientOf } from './database.mjs';
import { recipeOf } from './server-recipes.mjs';
import { launch } from './system.mjs';

export const BOTH_GATES = { readOnly: false, allowDestructive: true };

/** The answer to a file, given as its text or as a list of lines, with both gates open. */
export function runFile(db, file, more = {}) {
    return call('db_query', { uri: db.uri, query: [file].flat().join('\n'), script: true, ...BOTH_GATES, ...more });
}

export const statusesOf = (answer) => answer.results.map(({ status }) => status).join(' ');

const mysqlDump = ({ host, port, user, database }) => ['mariadb-dump', [
    '--no-defaults', '--routines', '--triggers', '--skip-dump-date', '--skip-comments', '-h', host, `-P${port}`, '-u', user, database,
]];

const DUMPERS = {
    postgres: ({ host, port, user, database }) => [path.join(path.dirname(recipeOf('postgres').program), 'pg_dump'), ['-h', host, `-p${port}`, '-U', user, database]],
    mysql: mysqlDump,
    mariadb: mysqlDump,
    sqlite: (db) => ['sqlite3', ['-init', '/dev/null', db.path, '.dump']],
};

/** The bytes of a plain dump. */
export async function dumpOf(db, flags = []) {
    const [command, args] = DUMPERS[db.engine](db);
    const { status, stderr, bytes } = await launch(command, [...args, ...flags], { env: clientOf(db).env, input: '' }).done;
    if (status !== 0) throw new Error(`${path.basename(command)} failed: ${stderr}`);
    return bytes;
}

/** A dump without what differs between two databases that hold the same. */
export async function contentsOf(db) {
    return (await dumpOf(db)).toString('latin1').replace(/^\\(un)?restrict .*$/gm, '').replaceAll(db.name, 'NAME');
}

/** Another client, which has run the statements and keeps its session until the test `t` ends. They must print "held". */
export async function holding(t, db, statements) {
    const { command, args, env } = clientOf(db);
    const client = launch(command, args, { env });
    t.after(() => client.end() && client.done);
    client.write(`${statements}\n`);
    await client.waitFor(/held/);
    return client;
}

/**
 * The answer of attempt(ms), where the product must get somewhere within that bound. On a busy machine it may not, so
 * the bound grows until the error's message matches.
 */
export async function withinGrowingBound(ms, expected, attempt) {
    for (let bound = ms; ; bound *= 3) {
        const answer = await attempt(bound);
        if (!expected.test(answer.error?.message) && bound < 20_000) continue;
        assert.match(answer.error?.message, expected);
        return answer;
    }
}

export const sample = (name) => fs.readFileSync(new URL(`../file/samples/${name}`, import.meta.url));
