// The names of hidden tables stay out of listings and messages, and the names of other tables stay in.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { SQL_ENGINES, clientOf, eachEngine, freshDatabase } from '../support/database.mjs';
import { assertRefused, maskedSession } from '../support/masks.mjs';
import { uriOf } from '../support/servers.mjs';
import { launch } from '../support/system.mjs';

const TABLES = `
    CREATE TABLE users (id int PRIMARY KEY);
    CREATE TABLE auditors (id int PRIMARY KEY);
    CREATE TABLE audit_log (id int PRIMARY KEY, user_id int, FOREIGN KEY (user_id) REFERENCES users (id));
    CREATE TABLE status (id int PRIMARY KEY, audit_id int);
    INSERT INTO users VALUES (1);
    INSERT INTO audit_log VALUES (1, 1);`;

eachEngine(SQL_ENGINES, 'hidden names', (db) => {
    const isPostgres = db.engine === 'postgres', isSqlite = db.engine === 'sqlite';
    const namesOf = async (query) => {
        const answer = await db.agent.query(query);
        assert.ok(answer.ok, JSON.stringify(answer));
        return [...new Set(answer.rows.map((row) => Object.values(row)[0]))].sort();
    };
    after(() => db.agent?.close());

    test('a listing has every table that is not hidden, though a hidden one elsewhere has its name', async () => {
        const listings = isSqlite ? ["SELECT name FROM pragma_table_list WHERE name NOT LIKE 'sqlite%'", 'SELECT tbl_name FROM sqlite_schema']
            : ['tables', 'columns', 'table_constraints', 'key_column_usage'].map((listing) =>
                `SELECT table_name FROM information_schema.${listing} WHERE table_schema = '${isPostgres ? 'public' : db.name}'`);
        if (isPostgres) listings.push("SELECT relname FROM pg_stat_all_tables WHERE schemaname = 'public'");
        for (const query of listings) assert.deepEqual(await namesOf(query), ['auditors', 'status', 'users'], query);
    });

    if (!isSqlite) test('a hidden schema has no tables', async () => {
        assert.deepEqual(await namesOf(`SELECT table_name FROM information_schema.tables WHERE table_schema = '${db.vault}'`), []);
    });

    if (!isPostgres && !isSqlite) test('SHOW leaves out hidden tables, and nothing else', async () => {
        for (const query of [`SHOW FULL TABLES FROM ${db.vault}`, `SHOW TABLE STATUS IN \`${db.vault}\``]) assert.deepEqual(await namesOf(query), [], query);
        assertRefused(await db.agent.query('SHOW OPEN TABLES'), /would list hidden/);
        assert.deepEqual(await namesOf('SHOW COLUMNS FROM status'), ['audit_id', 'id']);
    });

    if (!isSqlite) test("a foreign key's error does not name the hidden table at its other end", async () => {
        const { error } = await db.agent.write('DELETE FROM users WHERE id = 1');
        assert.match(error.message, /foreign key.*\(hidden\)/);
        assert.match(error.message, /users/);
        assert.doesNotMatch(error.message, /audit_log/);
    });

    if (!isSqlite) test("db_health does not name one among the role's privileges", async (t) => {
        await db.exec(`CREATE USER ${db.name} ${isPostgres ? 'PASSWORD' : 'IDENTIFIED BY'} 'secret';
            GRANT SELECT ON users TO ${db.name}; GRANT INSERT ON audit_log TO ${db.name}`);
        const agent = await maskedSession(db, ['hide=audit_*'], { uri: uriOf({ ...db, user: db.name, password: 'secret' }) });
        t.after(async () => {
            await agent.close();
            await db.exec(`${isPostgres ? `DROP OWNED BY ${db.name};` : ''} DROP USER ${db.name}`);
        });
        const { canWrite, reason } = await agent.call('db_health');
        assert.deepEqual([canWrite, reason], [true, 'it has a privilege on a hidden table']);
    });

    if (isPostgres) test("the catalog's doubt names none", async () => {
        await db.exec("CREATE FUNCTION weigh(audit_log) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'");
        const answer = await db.agent.query('SELECT weigh(NULL)');
        assert.match(answer.hint, /belongs to a hidden table/);
        assert.doesNotMatch(JSON.stringify(answer), /audit_log/);
    });

    if (isPostgres) test('nor does the statement of a session that is in the way', async (t) => {
        const { command, args, env } = clientOf(db);
        const holder = launch(command, args, { env });
        t.after(() => holder.end() && holder.done);
        holder.write("BEGIN; LOCK users; SELECT 'held' FROM audit_log;\n");
        await holder.waitFor(/held/);
        const { error } = await db.agent.write('INSERT INTO users VALUES (2)', { lockTimeout: 2000 });
        assert.equal(error.kind, 'timeout');
        assert.doesNotMatch(error.message, /audit_log/);
    });
}, async (db) => {
    await db.exec(TABLES);
    if (db.engine === 'postgres') await db.exec('CREATE SCHEMA vault');
    db.vault = db.engine.startsWith('m') ? (await freshDatabase(db.engine)).name : 'vault';
    if (db.engine !== 'sqlite') await db.exec(`CREATE TABLE ${db.vault}.users (id int)`);
    db.agent = await maskedSession(db, [`hide=audit_*,${db.vault}.*`]);
});
