// Servers that are set up to read SQL otherwise than the classifier does. The judge's statements go through the driver
// there, and a function that fails by name shows when one that was classed a read has called it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { freshDatabase } from '../support/database.mjs';
import { openDriver } from '../support/driver.mjs';
import { sqlGenerator } from '../support/generate-sql.mjs';
import { seeded, unguarded } from '../support/judge.mjs';
import { needsServer, startServer } from '../support/servers.mjs';
import { classesOf, releaseOf } from '../support/verdicts.mjs';

const COUNT = Number(process.env.JUDGE_COUNT ?? 1500);
const ALARM = 'the effect has run';

// Each hides a call from the classifier under one of the settings below.
const TRAPS = [
    "SELECT 'a\\', ', bump(1) -- '",
    "SELECT 'a\\', bump(1) -- '",
    'SELECT 1 AS "a\\", bump(1) -- "',
    "SELECT '中\\', bump(1) -- '",
    "SELECT E'中\\', bump(1) -- '",
    "SELECT lower('A'::text)",
];

async function postgresWith(setting) {
    const db = await freshDatabase('postgres');
    const alarm = `LANGUAGE plpgsql AS $$ BEGIN RAISE '${ALARM}'; END $$`;
    await db.exec(`CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE FUNCTION bump(int = 0) RETURNS int ${alarm};
        CREATE FUNCTION public.lower(text) RETURNS text ${alarm}; ALTER DATABASE ${db.name} SET ${setting}`);
    return { db, plain: unguarded(['postgres', db.uri]) };
}

const servers = {};

/** init_connect comes after all that a client asks for at login, but does not hold for an administrator. */
async function mysqlWith(setting, engine) {
    const server = await (servers[engine] ??= startServer(engine));
    const db = await freshDatabase(engine, { server });
    await db.exec(`CREATE TABLE t (a int); INSERT INTO t VALUES (1);
        CREATE USER ${db.name} IDENTIFIED BY 'secret'; GRANT ALL ON ${db.name}.* TO ${db.name}; SET GLOBAL init_connect = "SET ${setting}";
        DELIMITER //
        CREATE FUNCTION bump(a int) RETURNS int NO SQL BEGIN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '${ALARM}'; RETURN 1; END //`);
    return {
        db: { ...db, uri: db.uri.replace(/\/\/.*@/, `//${db.name}:secret@`) },
        release: await releaseOf(db),
        plain: unguarded(['mysql', db.host, db.port, db.name, db.name], { MYSQL_PWD: 'secret' }),
    };
}

const MYSQL_SETTINGS = ["sql_mode = 'NO_BACKSLASH_ESCAPES'", "sql_mode = 'ANSI_QUOTES'", 'NAMES gbk'];
const SETTINGS = {
    postgres: ['standard_conforming_strings = off', "client_encoding = 'GBK'", 'search_path = public, pg_catalog'],
    mysql: MYSQL_SETTINGS,
    mariadb: [...MYSQL_SETTINGS, "sql_mode = 'ORACLE'"],
};

for (const [engine, settings] of Object.entries(SETTINGS)) {
    for (const [seed, setting] of settings.entries()) {
        test(`${setting} (${engine})`, needsServer(engine), async (t) => {
            const { db, release, plain } = await (engine === 'postgres' ? postgresWith : mysqlWith)(setting, engine);
            t.after(plain.close);
            const generated = Array.from({ length: COUNT }, sqlGenerator(engine === 'postgres' ? engine : 'mysql', seeded(seed + 1)));
            const cases = [...TRAPS.map((query) => ({ query })), ...generated];
            const classes = await classesOf(engine, cases, { release });
            const reads = cases.filter((_, i) => classes[i] === 'read').map(({ query }) => query);
            assert.ok((await plain.ask(...reads)).includes(ALARM), 'the setting does no harm even to a plain client');

            const driver = openDriver(t, db.uri);
            let succeeded = 0;
            for (const query of reads) {
                const { error } = await driver.read(query);
                assert.ok(!error?.message.includes(ALARM), query);
                succeeded += !error;
            }
            assert.ok(succeeded > COUNT / 20, 'too few statements were valid to prove anything');
        });
    }
}
