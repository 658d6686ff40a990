// A database keeps its rules when it is reached through another connection to its server.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { listed, succeed } from '../support/connections.mjs';
import { eachEngine, freshDatabase } from '../support/database.mjs';
import { PSEUDONYM, assertNothingReal, assertRefused, maskedSession } from '../support/masks.mjs';

const USERS = 'CREATE TABLE users (id int PRIMARY KEY, email varchar(80), ssn varchar(20)); CREATE TABLE audit_log (id int)';

/** A project with two databases, of which only db has these settings. call() goes through the other one. */
async function throughNeighbour(db, ...settings) {
    const box = sandbox({ files: { '.env': `DATABASE_URL=${db.uri}\nTEST_DATABASE_URL=${db.neighbour.uri}\n` }, env: { AGENTDB_WRITES: 'allow' } });
    const profiles = await listed(box), nameOf = ({ name }) => profiles.find(({ database }) => database === name).name;
    await succeed(box, ['set', nameOf(db), ...settings]);
    return (args, tool = 'db_query') => box.call(tool, { profile: nameOf(db.neighbour), ...args });
}

eachEngine(['postgres', 'mysql', 'mariadb'], 'a neighbour', (db) => {
    test('takes the rules of the database that the call chooses', async () => {
        const call = await throughNeighbour(db, 'mask=users.email');
        assert.match((await call({ database: db.name, query: 'SELECT email FROM users' })).rows[0].email, PSEUDONYM);
        assert.deepEqual((await call({ query: 'SELECT email FROM users' })).rows, [{ email: 'own@test' }]);
    });

    if (db.engine === 'postgres') {
        test("knows that a connection without a database means its user's", async () => {
            const box = sandbox({ files: { '.env': `DATABASE_URL=${db.uri}\n` } });
            await succeed(box, ['add', 'legacy', `postgres://${db.neighbour.name}@${db.host}:${db.port}`, 'hidden=true']);
            assertRefused(await box.call('db_query', { database: db.neighbour.name, query: 'SELECT email FROM users' }), /hidden/);
        });
        return;
    }

    test('takes them for the tables that it names there, and not for its own', async () => {
        const call = await throughNeighbour(db, 'mask=users.email,ssn', 'hide=audit_*');
        const { rows: [row], notices } = assertNothingReal(await call({ query: `SELECT a.*, b.email AS own FROM ${db.name}.users a, users b` }));
        assert.match(row.email, PSEUDONYM);
        assert.equal(row.own, 'own@test');
        assert.doesNotMatch(notices.join(), /match nothing/);
        assertRefused(await call({ query: `SELECT * FROM \`${db.name}\`.audit_log` }), /hidden/);
        for (const use of [`USE ${db.name};`, `use \`${db.name}\`\n`, `/*!40101 USE ${db.name} */;`])
            for (const script of [true, false])
                assert.ok(!assertNothingReal(await call({ query: `${use} SELECT email FROM users;`, script, readOnly: false, allowDestructive: true })).ok, use);
        assertRefused(await call({ query: 'USE mysql; SELECT 1;', script: true }), /moves to another database/);
        assertRefused(await call({ query: `INSERT INTO users SELECT * FROM ${db.name}.users`, readOnly: false }), /masked column/);
        assertNothingReal(await call({ table: `${db.name}.users`, detail: 'values' }, 'db_schema'));

        const { undo: { id } } = await call({ query: `DELETE FROM ${db.name}.users WHERE id = 1`, readOnly: false, keepUndo: true });
        assert.match(assertNothingReal(await call({ id, dryRun: true }, 'db_undo')).impact.sample[0].after.email, PSEUDONYM);
        assert.ok((await call({ id, readOnly: false }, 'db_undo')).ok);
    });

    test('takes them where a view, a routine or a trigger of its own leads there', async () => {
        await db.exec("REPLACE INTO users VALUES (1, 'zoe@real.test', 'real-1')");
        await db.neighbour.exec(`CREATE VIEW contacts AS SELECT id, email FROM ${db.name}.users; CREATE VIEW outer_contacts AS SELECT * FROM contacts;
            CREATE VIEW logged AS SELECT * FROM ${db.name}.audit_log; CREATE TABLE copies (email text);
            CREATE FUNCTION first_email() RETURNS text READS SQL DATA RETURN (SELECT min(email) FROM ${db.name}.users);
            CREATE PROCEDURE emails() SELECT email FROM ${db.name}.users;
            CREATE TRIGGER fill BEFORE INSERT ON copies FOR EACH ROW SET NEW.email = first_email()`);
        const call = await throughNeighbour(db, 'mask=users.email', 'hide=audit_*'), gates = { readOnly: false, allowDestructive: true };
        assert.match((await call({ query: 'SELECT email FROM outer_contacts' })).rows[0].email, PSEUDONYM);
        assertRefused(await call({ query: 'SELECT * FROM logged' }), /a table behind "logged" is hidden/);
        for (const query of ['SELECT first_email()', 'CALL emails()', "INSERT INTO copies VALUES ('')", 'UPDATE users SET ssn = (SELECT min(email) FROM contacts)',
            'SELECT * FROM information_schema.processlist'])
            assertRefused(await call({ query, ...gates }), /masks/, query);
        assertRefused(await call({ query: 'SELECT 1;\nDELIMITER $$\nSELECT email FROM contacts$$', script: true }), /masks/);
        assertRefused(await call({ query: 'UPDATE users SET ssn = (SELECT min(email) FROM contacts)', dryRun: true }), /masks/);
        assert.ok(assertNothingReal(await call({ query: 'SELECT u.id FROM contacts c JOIN users u ON concat(u.email, c.email) > u.ssn WHERE c.id = 1', analyze: true }, 'db_explain')).masked);
        assert.ok(assertNothingReal(await call({ detail: 'values' }, 'db_schema')).ok);
    });

    test('keeps its freedom in statements that do not lead there', async () => {
        const call = await throughNeighbour(db, 'mask=users.email', 'hide=audit_*');
        for (const args of [{ query: 'CREATE PROCEDURE own_emails() SELECT email FROM users' }, { query: 'CALL own_emails()' },
            { query: `/*!40101 SET NAMES utf8mb4 */; USE ${db.neighbour.name}; CREATE TABLE a (id int); RENAME TABLE a TO b;`, script: true }]) {
            const answer = await call({ ...args, readOnly: false, allowDestructive: true });
            assert.ok(answer.ok, JSON.stringify(answer));
        }
    });

    test('pays no query for them on plain tables, once it is warm', async (t) => {
        const agent = await maskedSession(db.neighbour, []);
        t.after(agent.close);
        const ask = (query) => agent.query(query, { profile: agent.name });
        const asked = async () => Number((await ask("SHOW SESSION STATUS LIKE 'Questions'")).rows[0].Value);
        const cost = async () => {
            await ask('SELECT * FROM users');
            const before = await asked();
            await ask('SELECT * FROM users');
            return await asked() - before;
        };
        const alone = await cost();
        await succeed(agent.box, ['add', 'shop', `${db.engine}://${db.user}@${db.host}:${db.port}/${db.name}`, 'mask=users.email']);
        assert.match((await ask('SELECT email FROM contacts')).rows[0].email, PSEUDONYM);
        assert.equal(await cost(), alone);
    });

    test("cannot name a hidden connection's tables", async () => {
        const call = await throughNeighbour(db, 'hidden=true');
        assertRefused(await call({ query: `SELECT email FROM ${db.name}.users` }), /hidden/);
        assert.deepEqual((await call({ query: `SHOW TABLES FROM ${db.name}` })).rows, []);
    });
}, async (db) => {
    db.neighbour = await freshDatabase(db.engine);
    await db.exec(`${USERS}; INSERT INTO users VALUES (1, 'zoe@real.test', 'real-1')`);
    await db.neighbour.exec(`${USERS}; INSERT INTO users VALUES (1, 'own@test', NULL)`);
});
