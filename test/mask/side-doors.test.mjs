// Where masks meet impacts, undo, DDL and the schema.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { PSEUDONYM, assertNothingReal, assertRefused, maskedSession } from '../support/masks.mjs';

const TABLES = `
    CREATE TABLE users (id int PRIMARY KEY, name varchar(40), email varchar(80));
    CREATE UNIQUE INDEX by_email ON users (email);
    CREATE TABLE people (id int PRIMARY KEY, name varchar(40));
    CREATE TABLE invites (id int PRIMARY KEY, sent_to varchar(80), CONSTRAINT sent FOREIGN KEY (sent_to) REFERENCES users (email));
    CREATE TABLE notes (id int PRIMARY KEY);
    CREATE TABLE audit_log (id int PRIMARY KEY);
    CREATE VIEW recent AS SELECT id FROM audit_log;
    CREATE VIEW numbers AS SELECT id FROM notes;
    INSERT INTO users VALUES (1, 'Ann', 'zoe@real.test');
    INSERT INTO people VALUES (1, 'real-one'), (2, 'real-two');
    INSERT INTO invites VALUES (1, 'zoe@real.test');
    INSERT INTO notes VALUES (1);`;

eachEngine(SQL_ENGINES, 'side doors', (db) => {
    const isPostgres = db.engine === 'postgres', isSqlite = db.engine === 'sqlite';
    const sampleOf = async (query, more) => assertNothingReal(await db.agent.write(query, { dryRun: true, ...more })).impact.sample[0];
    after(() => db.agent?.close());

    if (isPostgres) test("RETURNING cannot pass another table's masked column off as the target's", async () => {
        assertRefused(await db.agent.write('UPDATE users SET id = 1 FROM people p RETURNING p.name'), /people\.name/);
        assertRefused(await db.agent.write('DELETE FROM users USING people RETURNING public.people.name'), /people\.name/);
        const { rows } = await db.agent.write('UPDATE users u SET id = 1 FROM notes RETURNING u.email');
        assert.match(rows[0].email, PSEUDONYM);
    });

    test('a dry run masks a column that is newer than the warm connection', async () => {
        await db.agent.query('SELECT id FROM notes');
        await db.exec("ALTER TABLE notes ADD COLUMN ssn varchar(20); UPDATE notes SET ssn = 'real-7'");
        assert.match((await sampleOf('DELETE FROM notes WHERE id = 1')).before.ssn, PSEUDONYM);
    });

    test("a file's sample has the pseudonyms that a read gives", async () => {
        const { rows: [{ name }] } = await db.agent.query('SELECT name FROM people WHERE id = 2');
        assert.equal((await sampleOf('DELETE FROM people WHERE id = 2; DELETE FROM notes', { script: true })).before.name, name);
    });

    if (!isSqlite) test('an undo that the server refuses quotes no row', async () => {
        const { undo } = await db.agent.write('DELETE FROM people WHERE id = 1', { keepUndo: true });
        await db.exec(`CREATE UNIQUE INDEX alike ON people (${isPostgres ? 'left(name, 6)' : 'name(6)'}); INSERT INTO people VALUES (7, 'real-other')`);
        const { error } = assertNothingReal(await db.agent.call('db_undo', { id: undo.id, readOnly: false }));
        assert.match(error.message, /alike/);
    });

    test('DDL that would take a mask away needs a person', async () => {
        const unlinking = isPostgres ? ['ALTER TABLE invites DROP CONSTRAINT sent', 'DROP INDEX by_email CASCADE', 'DROP SCHEMA public CASCADE']
            : isSqlite ? [] : ['ALTER TABLE invites DROP FOREIGN KEY sent'];
        for (const query of [...unlinking, `DROP TABLE users${isPostgres ? ' CASCADE' : ''}`])
            assertRefused(await db.agent.write(query), /through which a column is masked/, query);
        for (const table of isPostgres ? ['people', 'audit_log'] : []) assertRefused(await db.agent.write(`ALTER INDEX ${table} RENAME TO freed`), /rename/);
        assert.ok((await db.agent.write('ALTER TABLE invites ADD COLUMN seen int')).ok);
        assert.match((await db.agent.query('SELECT sent_to FROM invites')).rows[0].sent_to, PSEUDONYM);
    });

    test('a refusal does not name the hidden table behind a view or a function', async () => {
        if (!isSqlite) await db.exec(isPostgres ? "CREATE FUNCTION logged() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM audit_log'"
            : 'CREATE FUNCTION logged() RETURNS int READS SQL DATA RETURN (SELECT count(*) FROM audit_log)');
        for (const query of ['SELECT * FROM recent', ...(isSqlite ? [] : ['SELECT logged()']), ...(isPostgres ? ['DO $$ BEGIN PERFORM FROM recent; END $$; SELECT * FROM recent'] : [])]) {
            const answer = await db.agent.write(query, { script: query.includes(';') });
            assertRefused(answer, /hidden/, query);
            assert.doesNotMatch(JSON.stringify(answer), /audit_log/);
        }
    });

    test('a file lists no hidden table, and gives no rows in the order of a masked column', async () => {
        const fileOf = (query) => db.agent.query(`SELECT 1; ${query}`, { script: true });
        assertRefused(await fileOf(`SELECT * FROM ${isSqlite ? 'sqlite_master' : 'information_schema.tables'}`), /line 1 it would list hidden/);
        assertRefused(await fileOf('SELECT email FROM users'), /reads the masked column/);
        if (!isPostgres) assertRefused(await fileOf('SELECT id FROM users'), /order of a masked column/);
        assert.ok((await fileOf('SELECT id FROM notes')).ok);
    });

    if (!isPostgres && !isSqlite) test('a statement that keeps its tables does not follow a masked index', async () => {
        await db.exec(`CREATE TABLE staff (id int PRIMARY KEY, ssn varchar(20) UNIQUE, bio text, FULLTEXT (bio));
            INSERT INTO staff VALUES (1, 'real-9', 'plays chess'), (2, 'real-1', 'sings'), (3, 'real-5', 'runs')`);
        const idsOf = async (query) => (await db.agent.query(query)).rows.map(({ id }) => id);
        const joined = await idsOf("SELECT id FROM staff, JSON_TABLE('[1]', '$[*]' COLUMNS (n int PATH '$')) j");
        assert.match(joined.join(''), /^(123|321)$/); // MySQL's hash join turns them round
        assert.deepEqual(await idsOf("SELECT s.id FROM staff s WHERE MATCH (bio) AGAINST ('chess' IN BOOLEAN MODE)"), [1]);
    });

    if (!isPostgres && !isSqlite) test('JSON_TABLE runs beside a masked column', async () => {
        await db.exec(`CREATE TABLE crews (ssn varchar(20), ranks json); INSERT INTO crews VALUES ('real-1', '[4, 5]')`);
        const { rows } = await db.agent.query("SELECT ssn, n FROM crews, JSON_TABLE(ranks, '$[*]' COLUMNS (n int PATH '$')) j ORDER BY n");
        assert.deepEqual(rows.map(({ ssn, n }) => [PSEUDONYM.test(ssn), n]), [[true, 4], [true, 5]]);
    });

    if (!isPostgres && !isSqlite) test("InnoDB's monitor comes with its counters, and without its statements and rows", async () => {
        await assert.rejects(db.exec("INSERT INTO invites (id, sent_to) VALUES (9, 'nobody@real.test')"), /foreign key/);
        const { rows: [{ Status }] } = assertNothingReal(await db.agent.query('SHOW ENGINE INNODB STATUS', { maxCellChars: 0 }));
        assert.match(Status, /^\(The sections .* withheld\.\)\n-+\nFILE I\/O\n[^]*Buffer pool size/);
        assert.doesNotMatch(Status, /TRANSACTION|FOREIGN KEY/);
    });

    if (!isPostgres && !isSqlite) test('no format of plan shows a row that the planner has read', async () => {
        await db.exec('CREATE TABLE colours (id int PRIMARY KEY)');
        const explain = (format, from) => db.agent.query(`EXPLAIN ${format} SELECT a.id FROM ${from} WHERE a.id = 1`);
        for (const format of ['', 'FORMAT=TRADITIONAL', 'FORMAT=JSON']) {
            const answer = assertNothingReal(await explain(format, 'users a JOIN users b ON a.email = b.email'));
            if (db.engine === 'mysql' && format === 'FORMAT=JSON') assertRefused(answer, /plan is withheld/);
            else assert.ok(answer.ok, format);
            assert.ok((await explain(format, 'colours a')).ok, format);
        }
    });

    if (!isPostgres && !isSqlite) test('a value cannot pass for the end of the expression that it stands in', async () => {
        await db.exec(`INSERT INTO users (id, email) VALUES (77, "'),256),16),'') zoe@real.test")`);
        const query = 'SELECT a.email FROM users a JOIN users b ON concat(a.email, b.id) > b.email WHERE a.id = 77';
        for (const format of db.engine === 'mysql' ? ['FORMAT=TRADITIONAL', 'FORMAT=TREE', 'ANALYZE'] : ['EXTENDED', 'FORMAT=JSON'])
            assert.match(JSON.stringify(assertNothingReal(await db.agent.query(`EXPLAIN ${format} ${query}`))), /'secret', ?''\),16/, format);
        assert.ok(assertNothingReal(await db.agent.call('db_explain', { query, analyze: true })).ok);
        assert.match(assertNothingReal(await db.agent.query('SELECT ~0 + length(email) FROM users WHERE id = 77')).error.message, /out of range/);
    });

    if (isSqlite) test('a row id is labelled as it would be without masks', async (t) => {
        await db.exec("CREATE TABLE staff (no INTEGER PRIMARY KEY, ssn); INSERT INTO staff VALUES (4, 'real-4')");
        const plain = await maskedSession(db, []);
        t.after(plain.close);
        for (const query of ['SELECT rowid, ssn FROM staff', 'SELECT DISTINCT OID FROM staff ORDER BY rowid, ssn', 'SELECT s._rowid_, u.oid FROM staff s, users u',
            'SELECT rowid AS r, 1 + rowid, 2 rowid FROM staff', 'SELECT 1 AS a, rowid FROM staff UNION SELECT 2, rowid FROM users']) {
            const [masked, real] = await Promise.all([db.agent, plain].map(async (each) => Object.keys((await each.query(query)).rows[0])));
            assert.deepEqual(masked, real, query);
        }
    });

    if (!isPostgres && !isSqlite) test('the process list comes without its statements', async () => {
        const { rows } = await db.agent.query('SHOW FULL PROCESSLIST');
        assert.ok(rows.some(({ Info, db: home }) => Info === 'masked:' && home === db.name));
        assert.deepEqual(rows.filter(({ Info }) => Info !== null && Info !== 'masked:'), []);
    });

    test('the schema withholds a definition that names a hidden table', async () => {
        const log = 'INSERT INTO audit_log VALUES (NEW.id)';
        await db.exec(isPostgres ? `CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN ${log}; RETURN NEW; END';
            ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY logged ON notes USING (id IN (SELECT id FROM audit_log))`
            : `CREATE TRIGGER log AFTER INSERT ON notes FOR EACH ROW ${isSqlite ? `BEGIN ${log}; END` : log}`);
        const shown = JSON.stringify(await db.agent.call('db_schema', { table: `recent,numbers,notes${isPostgres ? ',log' : ''}` }));
        assert.doesNotMatch(shown, /audit_log/);
        assert.equal(shown.match(/withheld/g).length, isPostgres ? 3 : 2);
    });
}, async (db) => {
    await db.exec(TABLES);
    db.agent = await maskedSession(db, ['mask=users.email,people.name,*.ssn', 'hide=audit_*']);
});

eachEngine(['mongodb'], 'side doors', (db) => {
    const write = async (query, more) => assertNothingReal(await db.agent.write(query, more));
    after(() => db.agent?.close());

    test('a subdocument is masked before a sample cuts it short', async () => {
        for (const query of ['db.users.deleteOne({_id: 1})', 'db.users.updateOne({_id: 1}, {$set: {"address.city": "Bergen"}})'])
            assert.match((await write(query, { dryRun: true })).impact.sample[0].before.address, /^\{"street":"masked:"/);
    });

    test('a refusal does not name the hidden collection behind a view', async () => {
        await db.mongo.createCollection('recent', { viewOn: 'vault', pipeline: [] });
        assertRefused(await db.agent.query('db.recent.find()'), /a collection behind "recent" is hidden/);
    });

    test('a dry run does not confirm a guess at a masked _id', async () => {
        const impactOf = async (id) => (await write(`db.tokens.insertOne({_id: "${id}"})`, { dryRun: true })).impact;
        assert.deepEqual(await impactOf('real-token'), await impactOf('wrong'));
    });

    test('an undo shows its plain _id, and quotes no duplicate key', async () => {
        const { undo: { id } } = await write('db.users.deleteOne({_id: 1})', { keepUndo: true });
        assert.deepEqual(assertNothingReal(await db.agent.call('db_undo', { id, dryRun: true })).impact.sample[0].key, { _id: 1 });
        await db.mongo.collection('users').insertOne({ _id: 2, email: 'zoe@real.test' });
        assert.match(assertNothingReal(await db.agent.call('db_undo', { id, readOnly: false })).error.message, /E11000/);
    });
}, async (db) => {
    await db.mongo.collection('users').insertOne({ _id: 1, email: 'zoe@real.test', address: { street: 'real-street', directions: 'left '.repeat(100) } });
    await db.mongo.collection('users').createIndex({ email: 1 }, { unique: true });
    await db.mongo.collection('tokens').insertOne({ _id: 'real-token' });
    db.agent = await maskedSession(db, ['mask=users.email,users.address.street,tokens._id', 'hide=vault']);
});

eachEngine(['redis'], 'side doors', (db) => {
    after(() => db.agent?.close());

    test('a key that is not text is masked in an impact and an undo', async () => {
        const query = 'DEL "session:\\xff"';
        assert.match((await db.agent.write(query, { dryRun: true })).impact.sample[0].before.value, PSEUDONYM);
        const { undo } = await db.agent.write(query, { keepUndo: true });
        assert.match((await db.agent.call('db_undo', { id: undo.id, dryRun: true })).impact.sample[0].after.value, PSEUDONYM);
    });
}, async (db) => {
    await db.exec('SET "session:\\xff" real-token');
    db.agent = await maskedSession(db, ['mask=session:*']);
});
