// db_health: its facts, its judgement of a role, and the statements that it gives for a read-only one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, run } from '../support/agentdb.mjs';
import { ENGINES, eachEngine } from '../support/database.mjs';
import { uriOf } from '../support/servers.mjs';
import { freePort } from '../support/system.mjs';

const PASSWORD = 'reads-0nly';
const OPEN_GATES = { readOnly: false, allowDestructive: true };

const sql = {
    setUp: (db) => db.exec(`CREATE TABLE a (id integer PRIMARY KEY); INSERT INTO a VALUES (1);
        CREATE TABLE b (up integer, FOREIGN KEY (up) REFERENCES a (id))`),
    administer: (db, statement) => db.exec(statement),
    read: { query: 'SELECT * FROM a' },
    writes: ['INSERT INTO a VALUES (2)', 'UPDATE a SET id = 3', 'DELETE FROM a', 'CREATE TABLE c (id integer)', 'DROP TABLE b'].map((query) => ({ query })),
};
const mysql = {
    ...sql,
    refusal: /^1142$/,
    grants: [['GRANT UPDATE (id) ON a TO NAME', 'REVOKE UPDATE (id) ON a FROM NAME'], ['GRANT EXECUTE ON * TO NAME', 'REVOKE EXECUTE ON * FROM NAME']],
    drop: 'DROP USER IF EXISTS NAME',
};

/** For each engine: calls, the code with which it refuses a write, and grants that let a role write, with their undoing. */
const ENGINE = {
    postgres: {
        ...sql,
        version: /^PostgreSQL \d+\.\d+$/,
        refusal: /^42501$/,
        grants: [
            ['GRANT UPDATE (id) ON a TO NAME', 'REVOKE UPDATE (id) ON a FROM NAME'],
            ['GRANT DELETE ON a TO PUBLIC', 'REVOKE DELETE ON a FROM PUBLIC'],
            ['GRANT CREATE ON SCHEMA public TO NAME', 'REVOKE CREATE ON SCHEMA public FROM NAME'],
            ['ALTER ROLE NAME NOINHERIT; GRANT pg_write_all_data TO NAME', 'REVOKE pg_write_all_data FROM NAME'],
        ],
        drop: 'DROP OWNED BY NAME; DROP ROLE NAME',
    },
    mysql: { ...mysql, version: /^MySQL \d+\.\d+\.\d+$/ },
    mariadb: { ...mysql, version: /^MariaDB \d+\.\d+\.\d+$/ },
    sqlite: { ...sql, version: /^SQLite 3\.\d+\.\d+$/ },
    mongodb: {
        version: /^MongoDB \d+\.\d+\.\d+/,
        setUp: (db) => db.mongo.collection('a').insertOne({ id: 1 }),
        /** Takes a command as JSON, or mongosh's createUser, which is that command under other names. */
        administer(db, statement) {
            const [, name, spec] = statement.match(/^db\.getSiblingDB\((".*")\)\.createUser\((.*)\)$/) ?? [];
            if (!spec) return db.mongo.command(JSON.parse(statement));
            const { user, ...rest } = JSON.parse(spec);
            return db.client.db(JSON.parse(name)).command({ createUser: user, ...rest });
        },
        read: { collection: 'a', query: {} },
        writes: ['insert', 'delete'].map((action) => ({ collection: 'a', action, query: { id: 1 } })),
        refusal: /^13$/,
        grants: [['{"grantRolesToUser":"NAME","roles":["readWrite"]}', '{"revokeRolesFromUser":"NAME","roles":["readWrite"]}']],
        drop: '{"dropUser":"NAME"}',
    },
    redis: {
        version: /^(Redis|Valkey) \d+\.\d+\.\d+$/,
        setUp: (db) => db.exec('SET a 1'),
        administer: async (db, command) => assert.equal(await db.exec(command), 'OK'),
        read: { query: 'GET a' },
        writes: ['SET a 2', 'DEL a', 'FLUSHALL', 'EVAL "return 1" 0', 'CONFIG SET maxmemory 1'].map((query) => ({ query })),
        refusal: /^NOPERM$/,
        grants: ['zadd', 'xgroup|create', 'flushall'].map((command) => [`ACL SETUSER NAME +${command}`, `ACL SETUSER NAME -${command}`]),
    },
};

eachEngine(ENGINES, 'health', (db) => {
    const { version, administer, read, writes, refusal, grants, drop } = ENGINE[db.engine];
    const health = (uri) => call('db_health', { uri });

    test('it gives the facts, and no password', async () => {
        const answer = await health(db.uri);
        assert.deepEqual([answer.reachable, answer.canWrite, answer.writes, answer.tls], [true, true, 'allow', db.path ? null : 'off']);
        assert.equal(answer.role?.split('@')[0], db.user);
        assert.match(answer.version, version);
        assert.ok(answer.latencyMs > 0 && answer.latencyMs <= answer.elapsedMs + 1);
        const { stdout } = await run(['health', '-c', db.uri]);
        assert.ok(stdout.includes(`version: ${answer.version}\n`) && stdout.includes('can write: yes'), stdout);
        if (db.password) assert.ok(!(stdout + JSON.stringify(answer)).includes(db.password));
    });

    if (db.engine === 'sqlite') return;

    const asReader = () => uriOf({ ...db, user: db.name, password: PASSWORD }).replace('authSource=admin', `authSource=${db.name}`);
    const apply = (statement) => administer(db, statement.replaceAll(/NAME|agent_reader/g, db.name).replace('CHOOSE_A_PASSWORD', PASSWORD));

    test('its statements make a role that reads, sees the schema, and cannot write', async (t) => {
        for (const statement of (await health(db.uri)).readOnlyRole) await apply(statement);
        t.after(() => drop && apply(drop));
        const uri = asReader();
        const { canWrite, readOnlyRole, reason } = await health(uri);
        assert.deepEqual([canWrite, readOnlyRole], [false, undefined], reason);
        assert.equal((await call('db_query', { uri, ...read })).rowCount, 1);
        assert.deepEqual((await call('db_schema', { uri })).tables, (await call('db_schema', { uri: db.uri })).tables);
        for (const write of writes) assert.match((await call('db_query', { uri, ...write, ...OPEN_GATES })).error.code, refusal, write.query);

        for (const [grant, revoke] of grants) {
            await apply(grant);
            assert.equal((await health(uri)).canWrite, true, grant);
            await apply(revoke);
            assert.equal((await health(uri)).canWrite, false, revoke);
        }
    });

    test('a server that is not there is not reachable', async () => {
        const { status, stdout } = await run(['health', '--envelope', '--timeout', 2000, '-c', uriOf({ ...db, port: await freePort() })]);
        assert.deepEqual([status, JSON.parse(stdout).reachable], [4, false]);
    });
}, (db) => ENGINE[db.engine].setUp(db));

/** Ways to write that no privilege of the role itself shows. */
const DETOURS = {
    postgres: ['CREATE ROLE NAME LOGIN PASSWORD \'reads-0nly\'; CREATE FUNCTION f() RETURNS int SECURITY DEFINER LANGUAGE sql AS \'SELECT 1\'',
        'DROP ROLE NAME', /may call f, which runs with its owner's/],
    mysql: ['CREATE USER NAME IDENTIFIED BY \'reads-0nly\'; GRANT SELECT ON * TO NAME; CREATE ROLE NAME_r; GRANT INSERT ON * TO NAME_r; GRANT NAME_r TO NAME',
        'DROP USER NAME; DROP ROLE NAME_r', /may switch to role/],
};

eachEngine(['postgres', 'mysql', 'mariadb'], 'a detour', (db) => {
    test('a role that may have one is not called read-only', async (t) => {
        const [setUp, tearDown, expected] = DETOURS[db.engine] ?? DETOURS.mysql;
        await db.exec(setUp.replaceAll('NAME', db.name));
        t.after(() => db.exec(tearDown.replaceAll('NAME', db.name)));
        const { canWrite, reason } = await call('db_health', { uri: uriOf({ ...db, user: db.name, password: PASSWORD }) });
        assert.equal(canWrite, null);
        assert.match(reason, expected);
    });
});
