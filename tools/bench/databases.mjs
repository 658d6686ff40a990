// The databases under test, each started and filled on first use, and each engine's own client.
import fs from 'node:fs';
import path from 'node:path';
import { postgresProgram } from '../../test/support/server-recipes.mjs';
import { startServer, uriOf } from '../../test/support/servers.mjs';
import { output, scratchFolder } from '../../test/support/system.mjs';

export const MILLION = 1_000_000;
export const TITLES = { postgres: 'PostgreSQL', mariadb: 'MariaDB', sqlite: 'SQLite', redis: 'Redis' };

// Room for the whole table, so that no contender waits for the disk.
const SERVER_ARGUMENTS = { postgres: ['--shared_buffers=512MB'], mariadb: ['--innodb-buffer-pool-size=512M'] };

/** Each as [command, environment]. None reads a start-up file or tries TLS, and psql is the program, not Debian's wrapper. */
const CLIENTS = {
    postgres: ({ host, port, user, password, database }) => [
        [postgresProgram('psql'), '-Xq', '-v', 'ON_ERROR_STOP=1', '-h', host, '-p', port, '-U', user, '-d', database],
        { PGPASSWORD: password, PGSSLMODE: 'disable', PGGSSENCMODE: 'disable' },
    ],
    mariadb: ({ host, port, user, password, database }) => [
        ['mariadb', '--no-defaults', '--skip-ssl', '-h', host, '-P', port, '-u', user, `--database=${database}`],
        { MYSQL_PWD: password },
    ],
    sqlite: ({ file }) => [['sqlite3', '-bail', file], {}],
    redis: ({ host, port, password }) => [['redis-cli', '-h', host, '-p', port], { REDISCLI_AUTH: password }],
};

function connectionTo(place) {
    const [client, env] = CLIENTS[place.engine](place);
    const run = (input) => output(client[0], client.slice(1).map(String), { env: { PATH: process.env.PATH, ...env }, input });
    return { ...place, uri: place.file ? `sqlite://${place.file}` : uriOf(place), client, env, run };
}

function once(make) {
    const made = new Map();
    return (key) => made.get(key) ?? made.set(key, make(key)).get(key);
}

const serverOf = once((engine) => startServer(engine, { args: SERVER_ARGUMENTS[engine] }));

export async function newDatabase(engine, database) {
    if (engine === 'sqlite') {
        const file = path.join(scratchFolder(), `${database}.db`);
        fs.writeFileSync(file, '');
        return connectionTo({ engine, file });
    }
    const server = connectionTo(await serverOf(engine));
    if (engine === 'redis') return server;
    await server.run(`CREATE DATABASE ${database}`);
    return connectionTo({ ...server, database });
}

export const SERIES = {
    postgres: (count) => `generate_series(1, ${count}) AS series(n)`,
    mariadb: (count) => `(SELECT seq AS n FROM seq_1_to_${count}) AS series`,
    sqlite: (count) => `(SELECT value AS n FROM generate_series(1, ${count}))`,
};
const FILLING = {
    postgres: ["'Customer number ' || n", "timestamp '2024-01-01' + n * interval '7 seconds'", 'VACUUM (FREEZE, ANALYZE); CHECKPOINT'],
    mariadb: ["concat('Customer number ', n)", "timestamp '2024-01-01 00:00:00' + INTERVAL n * 7 SECOND", 'ANALYZE TABLE orders'],
    sqlite: ["'Customer number ' || n", "datetime(1704067200 + n * 7, 'unixepoch')", 'ANALYZE'],
};

/** Empty `parents`, and `children` that go with them. fill(parents, children) gives both so many rows instead. */
export async function familyDatabase(engine, name) {
    const db = await newDatabase(engine, name);
    await db.run(`CREATE TABLE parents (id integer PRIMARY KEY, name varchar(60));
        CREATE TABLE children (id integer PRIMARY KEY, parent integer, note varchar(60), total numeric(10, 2),
            FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE);
        CREATE INDEX children_parent ON children (parent);`);
    const fill = (parents, children) => db.run(`DELETE FROM children; DELETE FROM parents;
        INSERT INTO parents SELECT n, 'a parent with a name' FROM ${SERIES[engine](parents)};
        INSERT INTO children SELECT n, 1 + (n - 1) % ${parents}, 'a note of the usual length', n / 100.0 FROM ${SERIES[engine](children)};
        ${{ postgres: 'VACUUM ANALYZE', mariadb: 'ANALYZE TABLE parents, children', sqlite: 'ANALYZE' }[engine]};`);
    return { ...db, fill };
}

/** A database for statements that read no table. */
export const smallDatabase = once(async (engine) => {
    const db = await newDatabase(engine, 'small');
    if (engine !== 'redis') await db.run('CREATE TABLE notes (body text)');
    return db;
});

/** `orders` has a million rows of six mixed columns, and `ten` has ten rows to multiply them by. */
export const ordersDatabase = once(async (engine) => {
    const db = await newDatabase(engine, 'shop');
    const [customer, placed, tidy] = FILLING[engine];
    await db.run(`
        CREATE TABLE orders (id integer PRIMARY KEY, customer varchar(60), total numeric(10, 2), weight double precision,
            placed ${engine === 'mariadb' ? 'datetime' : 'timestamp'}, paid boolean);
        INSERT INTO orders SELECT n, ${customer}, n % 100000 / 100.0, n % 9973 / 8.0, ${placed}, n % 3 = 0 FROM ${SERIES[engine](MILLION)};
        CREATE TABLE ten AS SELECT n FROM ${SERIES[engine](10)};
        ${tidy};`);
    return db;
});

/** On PostgreSQL, so many tables of eight columns, each with a key, an index and a reference to the one before. */
export const tablesDatabase = once(async (count) => {
    const db = await newDatabase('postgres', `tables${count}`);
    const tables = Array.from({ length: count }, (_, i) => `
        CREATE TABLE table_${i} (id bigint PRIMARY KEY, parent_id bigint REFERENCES table_${Math.max(i - 1, 0)},
            name varchar(80) NOT NULL, code varchar(20), total numeric(10, 2), quantity integer DEFAULT 0, created timestamptz, paid boolean);
        CREATE INDEX ON table_${i} (name);`);
    await db.run(`${tables.join('')} VACUUM ANALYZE; CHECKPOINT;`);
    return db;
});

/** `tickets_N` for each N of the sizes: so many rows, whose newest have a state that the others lack. */
export async function ticketsDatabase(engine, sizes) {
    const db = await newDatabase(engine, 'tickets');
    const [customer, placed] = FILLING[engine];
    for (const size of sizes) {
        await db.run(`
            CREATE TABLE tickets_${size} (id integer PRIMARY KEY, state varchar(9), customer varchar(60), placed ${engine === 'mariadb' ? 'datetime' : 'timestamp'});
            INSERT INTO tickets_${size} SELECT n, CASE WHEN n > ${size * 0.99} THEN 'open' ELSE 'closed' END, ${customer}, ${placed} FROM ${SERIES[engine](size)};
            ${{ postgres: 'VACUUM (FREEZE, ANALYZE)', mariadb: 'ANALYZE TABLE', sqlite: 'ANALYZE' }[engine]} tickets_${size};`);
    }
    return db;
}
