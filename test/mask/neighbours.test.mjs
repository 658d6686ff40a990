// A database keeps its rules when it is reached through another connection to its server.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { listed, succeed } from '../support/connections.mjs';
import { eachEngine, freshDatabase } from '../support/database.mjs';
import { PSEUDONYM, assertNothingReal, assertRefused } from '../support/masks.mjs';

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
        assertRefused(await call({ query: `INSERT INTO users SELECT * FROM ${db.name}.users`, readOnly: false }), /masked column/);
        assertNothingReal(await call({ table: `${db.name}.users`, detail: 'values' }, 'db_schema'));

        const { undo: { id } } = await call({ query: `DELETE FROM ${db.name}.users WHERE id = 1`, readOnly: false, keepUndo: true });
        assert.match(assertNothingReal(await call({ id, dryRun: true }, 'db_undo')).impact.sample[0].after.email, PSEUDONYM);
        assert.ok((await call({ id, readOnly: false }, 'db_undo')).ok);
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
