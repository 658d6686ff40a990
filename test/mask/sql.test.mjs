// Masks on the SQL engines, tool by tool. leaks.test.mjs tries statements in bulk.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { succeed } from '../support/connections.mjs';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { faultyProxy } from '../support/faults.mjs';
import { PSEUDONYM, assertNothingReal, assertRefused, maskedSession } from '../support/masks.mjs';

const RULES = ['mask=users.email,*.ssn', 'hide=audit_*'];

const TABLES = `
    CREATE TABLE users (id int PRIMARY KEY, name varchar(40) NOT NULL, email varchar(80) DEFAULT 'nobody@real.test', ssn varchar(20));
    CREATE UNIQUE INDEX by_email ON users (email);
    CREATE TABLE orders (id int PRIMARY KEY, user_id int, total int, FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE);
    CREATE TABLE invites (id int PRIMARY KEY, sent_to varchar(80), FOREIGN KEY (sent_to) REFERENCES users (email) ON DELETE CASCADE);
    CREATE TABLE notes (id int PRIMARY KEY, body varchar(80));
    CREATE TABLE audit_log (id int PRIMARY KEY, what varchar(80));
    CREATE VIEW contacts AS SELECT id, upper(email) AS contact, email FROM users;
    INSERT INTO users VALUES (1, 'Ann', 'zoe@real.test', 'real-1'), (2, 'Ben', 'abe@real.test', 'real-1'), (3, 'Cy', NULL, NULL), (4, 'Di', 'mo@real.test', 'real-4');
    INSERT INTO orders VALUES (1, 1, 10), (2, 1, 5), (3, 2, 7), (4, 4, 1);
    INSERT INTO invites VALUES (1, 'abe@real.test');
    INSERT INTO audit_log VALUES (1, 'real-log');`;

eachEngine(SQL_ENGINES, 'masks', (db) => {
    const isPostgres = db.engine === 'postgres', isSqlite = db.engine === 'sqlite';
    const rowsOf = async (query, more) => {
        const answer = assertNothingReal(await db.agent.query(query, more));
        assert.ok(answer.ok, JSON.stringify(answer));
        return answer.rows;
    };
    after(() => db.agent?.close());

    test('equal values give equal pseudonyms, NULL stays, and the answer says what was masked', async () => {
        const { rows, masked, notices } = await db.agent.query('SELECT * FROM users ORDER BY id');
        assert.match(rows[0].email, PSEUDONYM);
        assert.deepEqual([rows[0].name, rows[0].ssn, rows[2].email], ['Ann', rows[1].ssn, null]);
        assert.notEqual(rows[0].email, rows[1].email);
        assert.deepEqual(masked, ['users.email', 'users.ssn']);
        assert.match(notices.join(), /filters and sorting saw only those/);
        assert.equal((await db.agent.query('SELECT name FROM users')).masked, undefined);
        assert.deepEqual(await rowsOf(`SELECT id FROM users WHERE email = ${isPostgres ? '$1' : '?'}`, { params: [rows[1].email] }), [{ id: 2 }]);
        assert.deepEqual(await rowsOf("SELECT id FROM users WHERE email LIKE '%@%'"), []);
        assert.deepEqual(await rowsOf('SELECT email FROM contacts WHERE id = 1'), [{ email: rows[0].email }]);
    });

    test('an analyst can count, group by a key, and join through a foreign key that is masked with it', async () => {
        assert.deepEqual(await rowsOf('SELECT count(DISTINCT ssn) AS n FROM users'), [{ n: 2 }]);
        assert.deepEqual(await rowsOf('SELECT u.name FROM users u JOIN invites i ON i.sent_to = u.email'), [{ name: 'Ben' }]);
        const [top] = await rowsOf('SELECT u.id, u.name, u.email, count(*) AS n FROM users u JOIN orders o ON o.user_id = u.id GROUP BY u.id ORDER BY n DESC');
        assert.deepEqual([top.name, top.n], ['Ann', 2]);
    });

    test('rows do not come in the order of an index on real values', async () => {
        assert.deepEqual((await rowsOf('SELECT id, email FROM users')).map(({ id }) => id), [1, 2, 3, 4]);
    });

    test('an error points into the statement as it was written', async () => {
        const query = `SELECT id, nope FROM ${isPostgres ? 'public.' : ''}users`;
        const { error } = assertNothingReal(await db.agent.query(query));
        assert.deepEqual((await db.agent.query('SELECT email, nope FROM users')).masked, ['users.email']);
        assert.match(error.message, /nope/);
        if (isPostgres || isSqlite) assert.equal(error.position, query.indexOf('nope') + 1);
    });

    test('a hidden table is not listed, read or written', async () => {
        assertRefused(await db.agent.query('SELECT count(*) FROM audit_log'), /"audit_log" is hidden/);
        for (const query of ['DELETE FROM audit_log', 'DROP TABLE audit_log', 'INSERT INTO notes SELECT * FROM audit_log'])
            assertRefused(await db.agent.write(query), /is hidden/);
        const listings = isSqlite ? ['SELECT name FROM sqlite_master', 'PRAGMA table_list']
            : [`SELECT table_name FROM information_schema.tables WHERE table_schema = '${isPostgres ? 'public' : db.name}'`, isPostgres ? 'TABLE pg_tables' : 'SHOW TABLES'];
        for (const answer of [await db.agent.call('db_schema', { detail: 'full' }), ...await Promise.all(listings.map((query) => db.agent.query(query)))]) {
            assert.match(JSON.stringify(answer), /orders/);
            assert.doesNotMatch(JSON.stringify(answer), /audit_log/);
        }
        assert.equal((await db.agent.call('db_schema', { table: 'audit_log' })).ok, false);
    });

    test('the schema, its values, plans and health checks show nothing real', async () => {
        const calls = [
            ...['users', 'invites', 'contacts'].map((table) => ['db_schema', { table, detail: 'values' }]),
            ...[false, true].map((analyze) => ['db_explain', { query: "SELECT * FROM users u JOIN invites i ON i.sent_to > u.email WHERE u.id = 1", analyze }]),
            ...[undefined, 'activity', 'locks', 'slow', 'indexes', 'storage'].map((check) => ['db_health', { check }]),
        ];
        for (const [tool, args] of calls) {
            const answer = assertNothingReal(await db.agent.call(tool, args));
            assert.notEqual(answer.error?.kind, 'policy', JSON.stringify([args, answer]));
            assert.doesNotMatch(JSON.stringify(answer), /audit_log/);
        }
    });

    test('a lookup by primary key still uses its index', async () => {
        const { plan } = await db.agent.call('db_explain', { query: 'SELECT * FROM users WHERE id = 1' });
        if (!isPostgres) assert.match(plan, isSqlite ? /SEARCH users USING INDEX/ : /const/);
        else assert.match(plan, /\(id = 1\)/); // so small a table is scanned; the benchmark has a large one
    });

    test('a write that reads a masked column is refused, with a way to rewrite it', async () => {
        for (const query of [
            "UPDATE users SET name = 'x' WHERE email LIKE 'a%'", 'UPDATE users SET name = email WHERE id = 1', "UPDATE users SET ssn = name WHERE id = 1",
            'INSERT INTO notes SELECT id, email FROM users', 'INSERT INTO notes SELECT id, contact FROM contacts', 'CREATE TABLE copied AS SELECT * FROM users',
            'CREATE VIEW shown AS SELECT u.* FROM users u', 'ALTER TABLE users RENAME TO others', 'ALTER TABLE users RENAME COLUMN email TO mail',
            'DELETE FROM orders WHERE user_id IN (SELECT id FROM users NATURAL JOIN contacts)', "UPDATE users SET email = 'masked:0123' WHERE id = 1",
            ...(isPostgres ? ['UPDATE users u SET name = u::text WHERE id = 1', 'UPDATE users u SET name = name WHERE id = 1 RETURNING u.to_json', 'COPY users TO STDOUT',
                "DO $$ BEGIN RAISE NOTICE '%', (SELECT max(email) FROM users); END $$", 'WITH gone AS (DELETE FROM users WHERE id = 1 RETURNING *) TABLE gone'] : []),
            ...(isSqlite ? ["UPDATE users SET name = users.'email' WHERE id = 1", "VACUUM INTO 'copy.db'"] : []),
        ]) {
            assertRefused(await db.agent.write(query), /masks/, query);
            assertRefused(await db.agent.query(query, { dryRun: true }), /masks/, query);
        }
        assert.match((await db.agent.write('UPDATE users SET name = email WHERE id = 1')).hint, /columns that are not masked/);
    });

    test('a blind write runs, and neither its rows nor its errors show a real value', async () => {
        const [{ email }] = await rowsOf('SELECT email FROM users WHERE id = 1');
        assert.equal((await db.agent.write("INSERT INTO users (id, name, email) VALUES (9, 'New', 'new@given.test')")).affectedRows, 1);
        assert.equal((await db.agent.write("UPDATE users SET email = 'other@given.test', name = 'Newer' WHERE id = 9")).affectedRows, 1);
        assert.equal((await db.agent.write('DELETE FROM orders WHERE user_id IN (SELECT id FROM users WHERE id = 9)')).ok, true);
        assert.equal((await db.agent.write('DELETE FROM users WHERE id = 9')).affectedRows, 1);
        assert.equal(assertNothingReal(await db.agent.write('UPDATE users SET name = NULL WHERE id = 1')).error.kind, 'database');
        assert.equal(assertNothingReal(await db.agent.write("UPDATE users SET email = 'zoe@real.test' WHERE id = 4")).error.kind, 'database');
        if (!isPostgres && !isSqlite) return;
        const returned = assertNothingReal(await db.agent.write('UPDATE users SET name = name WHERE id = 1 RETURNING *'));
        assert.deepEqual([returned.rows[0].name, returned.rows[0].email, returned.masked], ['Ann', email, ['users.email', 'users.ssn']]);
    });

    test('an impact and an undo show pseudonyms, and the undo restores the real values', async () => {
        const { impact } = assertNothingReal(await db.agent.query('DELETE FROM users WHERE id = 2', { dryRun: true }));
        assert.match(impact.sample.find(({ table }) => table === 'users').before.email, PSEUDONYM);
        const guess = (email) => db.agent.query(`UPDATE users SET email = '${email}' WHERE id = 4`, { dryRun: true });
        const impacts = [await guess('mo@real.test'), await guess('zoe@real.test'), await guess('no@given.test')].map((answer) => answer.impact);
        assert.deepEqual(impacts.slice(1), [impacts[0], impacts[0]], 'a dry run does not tell a right guess from a wrong one');
        const { undo, error } = assertNothingReal(await db.agent.write('DELETE FROM users WHERE id = 2', { keepUndo: true }));
        assert.ifError(error);
        assertNothingReal(await db.agent.call('db_undo'));
        assert.ok(assertNothingReal(await db.agent.call('db_undo', { id: undo.id, dryRun: true })).impact.sample.length);
        assert.equal(assertNothingReal(await db.agent.call('db_undo', { id: undo.id, readOnly: false })).ok, true);
        assert.deepEqual(await db.rows('SELECT email, sent_to FROM users, invites WHERE users.id = 2'), [['abe@real.test', 'abe@real.test']]);
    });

    test('a file is judged statement by statement, before any of it runs', async () => {
        const run = (query) => db.agent.write(query, { script: true });
        assertRefused(await run("INSERT INTO notes VALUES (1, 'a');\nSELECT email FROM users;"), /line 2 .*users\.email/);
        assertRefused(await run('SELECT 1;\nSELECT * FROM audit_log;'), /hidden/);
        assert.deepEqual(await db.rows('SELECT count(*) FROM notes'), [['0']]);
        assert.equal(assertNothingReal(await run("UPDATE users SET name = 'Cy' WHERE id = 3; SELECT name FROM users;")).ok, true);
    });

    test('a person can approve a write that reads them, is told so, and the asker gets no value', async () => {
        const box = askingSandbox(db);
        await succeed(box, ['set', db.agent.name, ...RULES]);
        const returning = isPostgres || isSqlite ? " RETURNING substr(email, 1, 1) AS e, 'z' AS guess" : '';
        const { shown, answer } = await box.approved({ query: `UPDATE users SET name = name WHERE email LIKE 'zoe%'${returning}` });
        assert.match(JSON.stringify(assertNothingReal(shown)), /real values behind the masks: it reads the masked column users\.email/);
        assert.equal(assertNothingReal(answer).ok, true);
        if (returning) assert.deepEqual(answer.rows, [{ e: 'masked:', guess: 'masked:' }]);
    });

    test('a warm connection notices a new masked column, a new view and a changed one', async () => {
        await db.exec("CREATE TABLE staff (id int); INSERT INTO staff VALUES (1); CREATE VIEW plain AS SELECT id, name FROM users");
        await rowsOf('SELECT * FROM staff, plain');
        await db.exec(`ALTER TABLE staff ADD COLUMN ssn varchar(20); UPDATE staff SET ssn = 'real-9';
            DROP VIEW plain; CREATE VIEW plain AS SELECT id, email AS name FROM users; CREATE VIEW later AS SELECT ssn AS x FROM users`);
        for (const query of ['SELECT name FROM plain', 'SELECT upper(ssn) FROM staff', 'SELECT * FROM staff', 'SELECT * FROM later'])
            assert.match(JSON.stringify(await rowsOf(query)), /masked:/i, query);
    });

    test('a trigger that copies a masked column sends the write to a person', async () => {
        const copy = "INSERT INTO notes SELECT id, email FROM users";
        await db.exec(`CREATE TABLE pings (id int); ${isPostgres
            ? `CREATE FUNCTION spill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${copy}; RETURN NEW; END $$; CREATE TRIGGER spill AFTER INSERT ON pings FOR EACH ROW EXECUTE FUNCTION spill()`
            : `CREATE TRIGGER spill AFTER INSERT ON pings FOR EACH ROW ${isSqlite ? `BEGIN ${copy}; END` : copy}`}`);
        assertRefused(await db.agent.write('INSERT INTO pings VALUES (1)'), /fires "spill", which names table "users"/);
    });

    if (isPostgres) test('a plain sample takes the same rows as without masks', async () => {
        const query = 'SELECT u.id, email FROM users u TABLESAMPLE BERNOULLI (60) REPEATABLE (3) ORDER BY 1';
        const real = await db.rows(query);
        assert.ok(real.length > 0 && real.length < 4);
        assert.deepEqual((await rowsOf(query)).map(({ id }) => String(id)), real.map(([id]) => id));
        assert.deepEqual(await rowsOf('SELECT count(*) AS n FROM users TABLESAMPLE SYSTEM (0), users AS whole'), [{ n: 0 }]);
        assertRefused(await db.agent.query('SELECT id FROM users TABLESAMPLE SYSTEM ((SELECT max(length(email)) FROM users))'), /takes a sample/);
    });

    if (isPostgres) test('partitions are masked with their parent, and a stored function only runs if it names no masked table', async (t) => {
        await db.exec(`CREATE TABLE cards (id int, pan text) PARTITION BY RANGE (id); CREATE TABLE cards_low PARTITION OF cards DEFAULT;
            INSERT INTO cards VALUES (1, 'real-pan'); CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql AS 'SELECT $1 * 2';
            CREATE FUNCTION pan_of() RETURNS text LANGUAGE sql AS 'SELECT pan FROM cards_low'`);
        const agent = await maskedSession(db, ['mask=cards.pan']);
        t.after(agent.close);
        assert.match((await agent.query('TABLE cards_low')).rows[0].pan, PSEUDONYM);
        const twice = await agent.query('SELECT twice(id) FROM cards');
        assert.deepEqual(twice.rows, [{ twice: 2 }], twice.hint);
        assertRefused(await agent.query('SELECT pan_of()'), /function "pan_of" names table "cards_low"/);
    });

    if (!isSqlite) test('a statement on other tables costs no more round trips than without masks', async (t) => {
        const trips = [];
        for (const rules of [[], RULES]) {
            const proxy = await faultyProxy(db);
            const agent = await maskedSession(db, rules, { uri: db.uri.replace(`:${db.port}/`, `:${proxy.port}/`) });
            t.after(agent.close);
            await agent.query('SELECT 1');
            // Requests that are sent together count as two where a reply overtakes the second, so the least of many counts.
            let least = 0;
            for (const query of ['SELECT * FROM orders', 'SELECT count(*), max(body) FROM notes n JOIN orders o ON o.id = n.id']) {
                const counts = [];
                for (let round = 0; round < 30; round++) {
                    const before = proxy.roundTrips;
                    assert.ok((await agent.query(query)).ok);
                    counts.push(proxy.roundTrips - before);
                }
                least += Math.min(...counts);
            }
            trips.push(least);
        }
        assert.equal(trips[1], trips[0]);
    });
}, async (db) => {
    await db.exec(TABLES);
    db.agent = await maskedSession(db, RULES);
});
