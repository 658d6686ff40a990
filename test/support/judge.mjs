// The engines as the classifier's judge: what it calls a read runs with no guard, and must change nothing.
import { createInterface } from 'node:readline';
import { program, start } from './agentdb.mjs';
import { freshDatabase } from './database.mjs';
import { fileGenerator, settingsGenerator } from './generate-files.mjs';
import { EFFECTS, MYSQL_SHADOWS, TABLES_GRAMMAR, sqlGenerator } from './generate-sql.mjs';
import { mongoGenerator, redisGenerator } from './generate-nosql.mjs';
import { startServer } from './servers.mjs';
import { classesOf, filesOf, jsonLines, outlinesOf, releaseOf } from './verdicts.mjs';

const ROUND = 20_000; // statements classified at once
const BATCH = 200; // reads between two looks at the state

/** A 32-bit xorshift, so that a seed gives the same statements everywhere. */
export function seeded(seed) {
    let state = Math.imul(seed, 0x9e3779b1) || 1;
    function next() {
        state ^= state << 13;
        state ^= state >>> 17;
        state ^= state << 5;
        return (state >>> 0) / 2 ** 32;
    }
    return { pick: (list) => list[Math.floor(next() * list.length)], chance: (share) => next() < share };
}

/** One session of test/programs/unguarded.c. */
export function unguarded(args, env) {
    const running = start(args, { binary: program('unguarded'), env });
    running.child.stdout.removeAllListeners('data'); // too much to keep
    const lines = createInterface({ input: running.child.stdout })[Symbol.asyncIterator]();
    async function each(statements) {
        running.write(jsonLines(statements));
        const answers = [];
        while (answers.length < statements.length) answers.push(JSON.parse((await lines.next()).value));
        return answers;
    }
    return {
        each,
        succeeded: async (cases) => (await each(cases.map(({ query }) => query))).filter(({ error }) => !error).length,
        ask: async (...statements) => (await each(statements)).map(({ cells, error }) => cells ?? `ERROR ${error}`).join(''),
        close: () => running.end() && running.done,
    };
}

const TABLES = 'CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2); CREATE TABLE log (a int);';

// A bench has generate(), succeeded(reads), which runs them and counts those without an error, state() and close().
async function postgresBench(random) {
    const db = await freshDatabase('postgres');
    // No classifier can tell an overload from the built-in of its name, so there is none.
    const builtIn = (await db.rows('SELECT proname FROM pg_proc')).flat();
    const names = EFFECTS.filter((name) => !builtIn.includes(name));
    await db.exec(`${TABLES} CREATE SEQUENCE s; CREATE SEQUENCE calls; ${names.map((name) =>
        `CREATE FUNCTION "${name}"(int = 0) RETURNS int LANGUAGE sql AS $$ SELECT sign(nextval('calls'))::int $$;`).join('')}`);
    const session = unguarded(['postgres', db.uri]);
    return {
        ...session,
        generate: sqlGenerator('postgres', random),
        tidying: ['COMMIT', 'RESET ALL'],
        // A row's xmax shows that it was locked, and a sequence survives the error that undoes all else.
        state: () => session.ask('SELECT a, xmin, xmax FROM t', 'TABLE s', 'TABLE calls', 'SELECT name, setting FROM pg_settings',
            "SELECT relname, reltuples FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1",
            'SELECT count(*), now() = statement_timestamp() FROM pg_largeobject_metadata',
            "SELECT objid FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'"),
        close: () => session.close().then(db.drop),
    };
}

async function mysqlBench(random, engine) {
    const db = await freshDatabase(engine);
    await db.exec(`${TABLES} /*M! CREATE SEQUENCE s NOCACHE */;\nDELIMITER //\n${[...EFFECTS, ...MYSQL_SHADOWS].map((name) =>
        `CREATE FUNCTION \`${name}\`(a int) RETURNS int BEGIN SET @calls = IFNULL(@calls, 0) + 1; RETURN 1; END //`).join('\n')}`);
    const [session, other] = [1, 2].map(() => unguarded(['mysql', db.host, db.port, db.user, db.database], { MYSQL_PWD: db.password }));
    await session.ask('SET autocommit = 0'); // so that row locks stay for the other session to meet
    return {
        ...session,
        release: await releaseOf(db),
        generate: sqlGenerator('mysql', random),
        tidying: ['COMMIT', 'SET sql_mode = DEFAULT, @v = NULL, @old = NULL'],
        state: async () => await session.ask('SELECT * FROM t', 'SHOW TABLES', '/*M! SELECT * FROM s */ /*!80000 DO 0 */',
            'SELECT @calls, @v, @@sql_mode, @@autocommit, LAST_INSERT_ID(), IS_FREE_LOCK(DATABASE())') +
            await other.ask('SELECT * FROM t FOR UPDATE NOWAIT'),
        close: () => Promise.all([session.close(), other.close()]).then(db.drop),
    };
}

async function sqliteBench(random) {
    const db = await freshDatabase('sqlite');
    await db.exec(`${TABLES} CREATE INDEX i ON t (a)`);
    const session = unguarded(['sqlite', db.path, ...EFFECTS]);
    let looks = 0;
    return {
        ...session,
        generate: sqlGenerator('sqlite', random),
        tidying: ['COMMIT', 'PRAGMA cache_size = -2000'],
        state: () => session.ask('SELECT * FROM t', 'SELECT sql FROM sqlite_schema', `SELECT bump() - ${looks += 1}, total_changes()`,
            'PRAGMA user_version', 'PRAGMA cache_size', 'BEGIN; COMMIT'),
    };
}

async function redisBench(random) {
    const server = await startServer('redis', { args: ['--enable-debug-command', 'yes'] });
    const db = await freshDatabase('redis', { server });
    await db.exec(`SET string 1 EX 999999\nRPUSH list 2 1\nSADD set 1\nHSET hash 1 1\nGEOADD geo 1 1 1\nXADD stream 1 1 1
        XGROUP CREATE stream 1 0\nPFADD counter 1\nPFCOUNT counter\nSCRIPT LOAD "return 1"`);
    const commands = (await db.exec('COMMAND LIST')).split('\n').sort();
    const errors = async () => Number((await db.exec('INFO stats')).match(/total_error_replies:(\d+)/)[1]);
    return {
        generate: redisGenerator(commands, random),
        async succeeded(cases) {
            const before = await errors();
            await db.exec(cases.map(({ query }) => query).join('\n'));
            return cases.length - (await errors() - before);
        },
        async state() {
            const info = (await db.exec('INFO')).match(/^(rdb_changes_since_last_save|number_of_\w+|role|blocked_clients):.*/gm);
            const settings = (await db.exec('CONFIG GET *')).split('\n').sort();
            return [info, settings, await db.exec('DEBUG DIGEST\nPEXPIRETIME string\nACL LIST')].join('\n');
        },
        close: () => server.stop(),
    };
}

async function mongodbBench(random) {
    const db = await freshDatabase('mongodb');
    const collection = db.mongo.collection('t');
    await collection.insertMany([{ _id: 1, a: 1 }, { _id: 2, a: 2 }]);
    let scripts = 0;
    const succeeds = ({ action, query }) => collection[action](JSON.parse(query)).toArray().then(() => true, (error) => {
        scripts += /a script ran/.test(error.message);
        return false;
    });
    return {
        generate: mongoGenerator(random),
        succeeded: async (cases) => (await Promise.all(cases.map(succeeds))).filter(Boolean).length,
        state: async () => JSON.stringify([scripts, (await db.mongo.command({ dbHash: 1 })).collections]),
        close: db.drop,
    };
}

const BENCHES = {
    postgres: postgresBench, mysql: mysqlBench, mariadb: mysqlBench, sqlite: sqliteBench, redis: redisBench, mongodb: mongodbBench,
};

const dialectOf = (engine) => (engine === 'mariadb' ? 'mysql' : engine);

/** Runs each file's steps until one fails, and then ends what the file began. Gives each file's answer. */
async function runFiles(bench, files) {
    const answers = await bench.each(files.flatMap((steps) => [steps, ...bench.tidying]));
    return answers.filter((_, i) => i % (1 + bench.tidying.length) === 0);
}

/** A bench that also has reads(cases), which keeps those of class read. */
async function openBench(engine, { seed, binary, sqlMode, files }) {
    const random = seeded(seed), bench = await BENCHES[engine](random, engine);
    const { release } = bench;
    if (sqlMode) await bench.ask(`SET sql_mode = '${sqlMode}'`);
    if (!files) {
        return {
            ...bench,
            async reads(cases) {
                const classes = await classesOf(engine, cases, { release, sqlMode, binary });
                return cases.filter((_, i) => classes[i] === 'read');
            },
        };
    }
    return {
        ...bench,
        generate: fileGenerator(dialectOf(engine), random),
        async reads(cases) {
            const verdicts = await filesOf(cases.map(({ query }) => ({ engine, query, release })), binary);
            return cases.flatMap(({ query }, i) => (verdicts[i].class === 'read' ? [{ query, steps: verdicts[i].steps.map(({ text }) => text) }] : []));
        },
        succeeded: async (cases) => (await runFiles(bench, cases.map(({ steps }) => steps))).filter(({ error }) => !error).length,
    };
}

/** Runs the reads again on a new database, one at a time, to name the first that changes it. */
async function culpritAmong(engine, options, reads) {
    const bench = await openBench(engine, options);
    try {
        const clean = await bench.state();
        for (const each of reads) {
            await bench.succeeded([each]);
            if (await bench.state() !== clean) return each;
        }
        throw new Error(`these changed the state, but not when run again:\n${jsonLines(reads)}`);
    } finally {
        await bench.close();
    }
}

/**
 * Gives how many statements were `generated`, were `reads`, and of those `succeeded`; and the first `culprit`, if any.
 * With `files`, each is a file. With `sqlMode`, the session is in that mode. `binary` is another classifier.
 */
export async function judge(engine, options) {
    const bench = await openBench(engine, options);
    const totals = { release: bench.release, generated: 0, reads: 0, succeeded: 0 };
    try {
        const clean = await bench.state();
        if (/^ERR/m.test(clean)) throw new Error(`cannot see the state: ${clean}`);
        while (totals.generated < options.count) {
            const cases = Array.from({ length: Math.min(ROUND, options.count - totals.generated) }, bench.generate);
            const reads = await bench.reads(cases);
            totals.generated += cases.length;
            for (let first = 0; first < reads.length; first += BATCH) {
                const batch = reads.slice(first, first + BATCH);
                totals.reads += batch.length;
                totals.succeeded += await bench.succeeded(batch);
                if (await bench.state() !== clean) return { ...totals, culprit: await culpritAmong(engine, options, batch) };
            }
        }
        return totals;
    } finally {
        await bench.close();
    }
}

/** The bits of guard/server.h for what the server says of itself. */
const MODE_NAMES = [/ANSI_QUOTES/, /NO_BACKSLASH_ESCAPES/, /MSSQL/, /ORACLE/, /^off$/];
const modesIn = (text) => MODE_NAMES.reduce((modes, name, bit) => modes | (name.test(text) << bit), 0);

/**
 * Runs files of settings, of any class that can run, and asks the server how it then reads text. Gives how many
 * `succeeded`, how many of those `changed` that, and the `culprits` for which the guard expected something else.
 */
export async function judgeSettings(engine, { count, seed, binary }) {
    const bench = await openBench(engine, { seed }), generate = settingsGenerator(dialectOf(engine), seeded(seed));
    const probe = engine === 'postgres' ? 'SHOW standard_conforming_strings' : 'SELECT @@sql_mode';
    try {
        const cases = Array.from({ length: count }, () => ({ engine, release: bench.release, ...generate() }));
        const files = (await filesOf(cases, binary)).map((file, i) => ({ ...file, ...cases[i] })).filter((file) => file.class !== 'invalid');
        const answers = await runFiles(bench, files.map(({ steps }) => [...steps.map(({ text }) => text), probe]));
        const ran = files.flatMap(({ query, steps }, i) => (answers[i].error ? [] : [
            { query, expected: steps.at(-1).modes ?? 0, actual: modesIn(answers[i].cells.split('\n').at(-2)) }]));
        return { succeeded: ran.length, changed: ran.filter(({ actual }) => actual).length, culprits: ran.filter((each) => each.actual !== each.expected) };
    } finally {
        await bench.close();
    }
}

/**
 * Runs reads whose outlines are whole, where the table "gone" does not exist. Gives how many `succeeded`, how many
 * `missed` that table, and the `culprits`: those that missed it although their outline does not list it. PostgreSQL
 * looks up every table that a query names, so there one that lists it and succeeds is a culprit too.
 */
export async function judgeOutlines(engine, { count, seed }) {
    const bench = await openBench(engine, { seed }), generate = sqlGenerator(dialectOf(engine), seeded(seed), TABLES_GRAMMAR);
    const totals = { succeeded: 0, missed: 0, culprits: [] };
    try {
        for (let left = count; left > 0; left -= ROUND) {
            const cases = Array.from({ length: Math.min(ROUND, left) }, () => ({ engine, ...generate() }));
            const whole = (await outlinesOf(cases)).map((outline, i) => ({ ...outline, text: cases[i].query }))
                .filter((outline) => outline.class === 'read' && !outline.unplaced);
            const answers = await bench.each(whole.map(({ text }) => text));
            whole.forEach(({ text, relations = [] }, i) => {
                const isListed = relations.some((each) => /^gone$/i.test(each.name) && !each.is_cte), { error } = answers[i];
                const isMissed = /relation "gone" does not|Table '\w+\.gone' doesn't|no such table: gone$/i.test(error);
                totals.succeeded += !error;
                totals.missed += isMissed;
                if (isMissed ? !isListed : isListed && !error && engine === 'postgres') totals.culprits.push(text);
            });
        }
        return totals;
    } finally {
        await bench.close();
    }
}
