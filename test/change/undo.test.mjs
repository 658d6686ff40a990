// What can be undone on the SQL engines, what cannot, and what stands in the way later.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { SQL_ENGINES, clientOf, eachEngine, freshDatabase } from '../support/database.mjs';
import { needsServer, uriOf } from '../support/servers.mjs';
import { launch, waitUntil } from '../support/system.mjs';
import { WRITE, dump, undoer } from '../support/undo.mjs';

const isMysql = (db) => db.engine === 'mysql' || db.engine === 'mariadb';
const SERIAL = { postgres: 'int GENERATED ALWAYS AS IDENTITY', sqlite: 'INTEGER' };

const shop = (db) => `
    CREATE TABLE customers (id int PRIMARY KEY, email varchar(40) NOT NULL UNIQUE, boss int, note text,
        FOREIGN KEY (boss) REFERENCES customers (id) ON DELETE CASCADE);
    CREATE TABLE orders (id ${SERIAL[db.engine] ?? 'int AUTO_INCREMENT'} PRIMARY KEY, customer int NOT NULL, cents int,
        doubled int GENERATED ALWAYS AS (cents * 2) STORED,
        FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE tags (customer int, tag varchar(9), PRIMARY KEY (customer, tag),
        FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE visits (id int PRIMARY KEY, customer int,
        FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE SET NULL ON UPDATE SET NULL);
    CREATE TABLE keyless (customer int, FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE);
    INSERT INTO customers VALUES (1, 'a', NULL, 'first'), (2, 'b', 1, NULL), (3, 'c', 2, NULL), (4, 'd', NULL, NULL), (5, 'e', NULL, NULL), (9, 'z', NULL, NULL);
    INSERT INTO orders (customer, cents) VALUES (1, 10), (3, 20), (4, 30), (5, 40);
    INSERT INTO tags VALUES (1, 'x'), (4, 'x'), (5, 'x'), (5, 'y');
    INSERT INTO visits VALUES (1, 1), (2, 3), (3, 4), (4, NULL);
    INSERT INTO keyless VALUES (9)`;

eachEngine(SQL_ENGINES, 'undo', (db) => {
    const mark = (n) => (db.engine === 'postgres' ? `$${n}` : '?');
    const upsert = () => (isMysql(db) ? 'ON DUPLICATE KEY UPDATE' : 'ON CONFLICT (email) DO UPDATE SET');
    const WRITES = {
        'a delete that cascades, and sets NULL': () => 'DELETE FROM customers WHERE id = 1',
        'an update, with parameters': () => ({ query: `UPDATE orders SET cents = cents + ${mark(1)} WHERE customer > ${mark(2)}`, params: [5, 1] }),
        'a changed key that cascades into other keys': () => "UPDATE customers SET id = 7, note = 'moved' WHERE id = 4",
        'an insert with new numbers': () => 'INSERT INTO orders (customer, cents) SELECT id, 1 FROM customers',
        'an insert with given keys': () => ({ query: `INSERT INTO customers VALUES (${mark(1)}, 'n', NULL, NULL), (-8, 'm', -7, NULL)`, params: [-7] }),
        'a choice by chance': () => `DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id FROM orders ORDER BY ${isMysql(db) ? 'rand' : 'random'}() LIMIT 2) chosen)`,
        'an upsert': () => `INSERT INTO customers VALUES (11, 'a', NULL, NULL), (12, 'new', NULL, NULL) ${upsert()} note = 'met'`,
        'a file, as one record': () => ({ script: true, query: `BEGIN;
            INSERT INTO customers VALUES (20, 'twenty', NULL, NULL);
            UPDATE orders SET customer = 20 WHERE customer = 4;
            SELECT 1;
            DELETE FROM customers WHERE id = 4;
            UPDATE customers SET email = 'd' WHERE id = 20;
            UPDATE orders SET cents = 0 WHERE customer = 20;
            DELETE FROM visits WHERE id = 1;
            INSERT INTO visits VALUES (1, 20);
            COMMIT;` }),
    };
    for (const [title, write] of Object.entries(WRITES)) test(`takes back ${title}`, () => undoer(db).roundTrip(write()));

    test('is not promised for a table without a key, or a changed schema', async () => {
        const { refused } = undoer(db);
        await refused('UPDATE keyless SET customer = NULL', /keyless has no primary key/);
        await refused('DELETE FROM customers WHERE id = 9', /keyless has no primary key/);
        await refused('DROP TABLE keyless', /changes the schema/);
        await refused({ script: true, query: 'DELETE FROM visits; CREATE TABLE more (a int)' }, /changes the schema|one transaction/);
    });

    test('is kept where it can be under undo=on, and otherwise leaves the write alone', async () => {
        const box = askingSandbox(db, { env: { AGENTDB_WRITES: 'allow' } }), before = await dump(db);
        await box.run(['set', (await box.call('db_list')).profiles[0].name, 'undo=on']);
        const write = (query) => box.call('db_query', { query, ...WRITE });
        assert.equal((await write('UPDATE keyless SET customer = 9')).affectedRows, 1);
        assert.equal((await write('UPDATE orders SET cents = 0 WHERE missing = 1')).error.kind, 'database');
        const { undo } = await write(WRITES['an upsert']());
        assert.ok((await box.call('db_undo', { id: undo.id, readOnly: false })).ok);
        assert.deepEqual(await dump(db), before);
    });

    test('names the rows that a second session has changed, deleted or put in the way', async () => {
        const { keep, blocked, undo } = undoer(db);
        const before = await dump(db);
        const id = await keep("UPDATE customers SET email = 'moved', note = 'n' WHERE id = 3");
        await db.exec("UPDATE customers SET note = 'N' WHERE id = 3");
        await blocked(id, /customers \{"id":3\} has changed since/);
        await db.exec("UPDATE customers SET note = 'n' WHERE id = 3; INSERT INTO customers VALUES (30, 'c', NULL, NULL)");
        await blocked(id, /customers \{"id":30\} now has a key that the undo needs/);
        await db.exec('DELETE FROM customers WHERE id = 30');
        assert.equal((await undo(id)).affectedRows, 1);
        assert.deepEqual(await dump(db), before);
        await blocked(id, /was used already/);

        const inserted = await keep("INSERT INTO customers VALUES (31, 'later', NULL, NULL)");
        await db.exec("INSERT INTO tags VALUES (31, 'x')");
        await blocked(inserted, /tags \{"customer":31,"tag":"x"\} came later/);
        const deleted = await keep('DELETE FROM tags WHERE customer = 31');
        await db.exec('DELETE FROM customers WHERE id = 31');
        await blocked(deleted, /tags \{"customer":31,"tag":"x"\} would refer to a row that is gone/);
        await blocked(inserted, /customers \{"id":31\} has been deleted since/);
    });

    test('refuses once the table has been altered', async () => {
        const { keep, blocked } = undoer(db);
        await db.exec('CREATE TABLE altered (id int PRIMARY KEY); INSERT INTO altered VALUES (1)');
        const id = await keep('DELETE FROM altered');
        await db.exec('ALTER TABLE altered ADD more int');
        await blocked(id, /altered has been altered since/);
    });

    test('takes back keys that pass from row to row', async () => {
        await db.exec(`CREATE TABLE ranks (id int PRIMARY KEY, name char(1) UNIQUE); INSERT INTO ranks VALUES (2, 'a'), (3, 'b'), (4, 'c');
            CREATE TABLE badges (id int PRIMARY KEY, n int, FOREIGN KEY (id) REFERENCES ranks (id) ON UPDATE CASCADE);
            INSERT INTO badges VALUES (2, 0), (3, 0), (4, 1)`);
        await undoer(db).roundTrip('UPDATE ranks SET id = id - 1');
    });

    if (db.engine !== 'sqlite') {
        test("goes back to the database that the write's argument named", async () => {
            const { call, keep, undo } = undoer(db), uri = db.uri.replace(db.name, isMysql(db) ? 'mysql' : 'postgres');
            const before = await dump(db);
            const id = await keep({ uri, database: db.name, query: 'DELETE FROM visits WHERE id = 1' });
            assert.match((await call('db_undo', { id, uri, database: 'other', dryRun: true })).error.message, /another database/);
            assert.ok((await undo(id, { uri })).ok);
            assert.deepEqual(await dump(db), before);
        });
    }

    test('quotes names', async () => {
        const name = isMysql(db) ? '`a``b "c`' : '"a`b ""c"';
        await db.exec(`CREATE TABLE ${name} (${name} int PRIMARY KEY, b int); INSERT INTO ${name} VALUES (1, 1), (2, 2)`);
        await undoer(db).roundTrip(`UPDATE ${name} SET ${name} = ${name} + 10, b = 3`);
    });

    test('takes back more rows than one statement holds', async () => {
        const digits = '(SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6)';
        await db.exec(`CREATE TABLE many (id int PRIMARY KEY, n int);
            INSERT INTO many SELECT a.d * 343 + b.d * 49 + c.d * 7 + e.d, e.d FROM ${digits} a, ${digits} b, ${digits} c, ${digits} e`);
        await undoer(db).roundTrip({ script: true, query: 'UPDATE many SET n = id WHERE id < 250; DELETE FROM many WHERE id >= 250' });
        await db.exec('DROP TABLE many');
    });

    if (db.engine === 'sqlite') return;
    test('waits for a session that holds the row, and keeps what that one wrote', async () => {
        const { keep, undo } = undoer(db);
        const { command, args, env } = clientOf(db);
        const other = launch(command, args, { env });
        other.write("BEGIN; UPDATE customers SET note = 'theirs' WHERE id = 5; SELECT 'held';\n");
        await other.waitFor(/held/);
        const kept = keep("UPDATE customers SET note = 'ours' WHERE id = 5");
        const waiters = isMysql(db)
            ? "SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE '%FOR UPDATE%' AND ID <> CONNECTION_ID()"
            : "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        await waitUntil(() => db.exec(waiters), 'the write to wait');
        other.end('COMMIT;\n');
        assert.ok((await undo(await kept)).ok);
        assert.equal(await db.exec('SELECT note FROM customers WHERE id = 5'), 'theirs');
    });
}, (db) => db.exec(shop(db)));

async function user(engine, schema) {
    const db = await freshDatabase(engine);
    await db.exec(schema);
    return { db, ...undoer(db) };
}

describe('undo on PostgreSQL', needsServer('postgres'), () => {
    const trigger = (name, when, table, body) => `
        CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; RETURN NEW; END $$;
        CREATE TRIGGER ${name} ${when} ON ${table} FOR EACH ROW EXECUTE FUNCTION ${name}();`;

    test('puts back what a trigger stamped, and is not promised where one writes elsewhere', async () => {
        const { db, roundTrip, refused } = await user('postgres', `
            CREATE TABLE notes (id int PRIMARY KEY, text text, at timestamptz); INSERT INTO notes VALUES (1, 'a', NULL), (2, 'b', now());
            CREATE TABLE logged (id int PRIMARY KEY); CREATE TABLE log (id serial PRIMARY KEY);
            ${trigger('stamp', 'BEFORE INSERT OR UPDATE', 'notes', 'NEW.at := clock_timestamp()')}
            ${trigger('keep_log', 'AFTER DELETE', 'logged', 'INSERT INTO log DEFAULT VALUES')}
            ALTER TABLE notes ENABLE ALWAYS TRIGGER stamp`);
        await roundTrip("UPDATE notes SET text = 'c'");
        await roundTrip('DELETE FROM notes');
        assert.equal(await db.exec("SELECT tgenabled FROM pg_trigger WHERE tgname = 'stamp'"), 'A');
        await refused('INSERT INTO logged VALUES (1)', /the trigger keep_log on logged/);
    });

    test('sees a write that hides in a default, rolls back, and asks again without the promise', async () => {
        const { db, attempt } = await user('postgres', `CREATE TABLE log (id serial PRIMARY KEY);
            CREATE FUNCTION logged() RETURNS int LANGUAGE sql AS 'INSERT INTO log DEFAULT VALUES RETURNING id';
            CREATE TABLE notes (id int PRIMARY KEY, n int DEFAULT logged())`);
        assert.match((await attempt('INSERT INTO notes VALUES (1)')).error.message, /changed a table that neither/);
        assert.deepEqual(await dump(db), ['']);

        const box = askingSandbox(db), asker = await box.ask({ query: 'INSERT INTO notes VALUES (1)' });
        for (const promise of [/Can be undone/, /Cannot be undone: it changed a table that neither/]) {
            const shown = await waitUntil(async () => (await box.inner('waiting'))[0], 'a request');
            assert.match(JSON.stringify(shown), promise);
            await box.inner('answer', shown.id, shown.digest);
        }
        const { affectedRows, undo } = await asker.answer();
        assert.deepEqual([affectedRows, undo], [1, undefined]);
    });

    test('takes back cycles, partitions, MERGE, writing CTEs and random keys', async () => {
        const { roundTrip } = await user('postgres', `
            CREATE TABLE ring (id int PRIMARY KEY, next int NOT NULL REFERENCES ring ON DELETE CASCADE ON UPDATE CASCADE);
            INSERT INTO ring VALUES (1, 2), (2, 3), (3, 1), (4, 1);
            CREATE TABLE parts (id int, side int, n int, PRIMARY KEY (id, side)) PARTITION BY LIST (side);
            CREATE TABLE parts_1 PARTITION OF parts FOR VALUES IN (1); CREATE TABLE parts_2 PARTITION OF parts FOR VALUES IN (2);
            INSERT INTO parts VALUES (1, 1, 0), (2, 2, 0), (3, 1, 0);
            CREATE TABLE random (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n int); INSERT INTO random (n) VALUES (0)`);
        for (const write of [
            'DELETE FROM ring WHERE id = 1',
            'UPDATE ring SET id = id + 100',
            'UPDATE parts SET side = 2, n = 1 WHERE id < 3',
            'DELETE FROM parts WHERE id = 1',
            'MERGE INTO parts p USING ring r ON p.id = r.id WHEN MATCHED AND r.id = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET n = 5 WHEN NOT MATCHED THEN INSERT VALUES (r.id, 1, 0)',
            'WITH gone AS (DELETE FROM parts RETURNING id) INSERT INTO random (n) SELECT id FROM gone',
        ]) await roundTrip(write);
    });

    test('finds an order for rows that clash on a partial index or an exclusion, and for a partition', async () => {
        const { roundTrip } = await user('postgres', `
            CREATE TABLE cards (id int PRIMARY KEY, owner int, is_main bool); CREATE UNIQUE INDEX ON cards (owner) WHERE is_main;
            INSERT INTO cards VALUES (1, 1, true), (2, 1, false);
            CREATE TABLE stays (id int PRIMARY KEY, days int4range, EXCLUDE USING gist (days WITH &&));
            INSERT INTO stays SELECT n, int4range(4 * n, 4 * n + 4) FROM generate_series(1, 5) n;
            CREATE TABLE uses (id int PRIMARY KEY, card int REFERENCES cards) PARTITION BY RANGE (id);
            CREATE TABLE all_uses PARTITION OF uses DEFAULT; INSERT INTO uses VALUES (1, 2)`);
        for (const query of [
            'UPDATE cards SET is_main = false WHERE id = 1; UPDATE cards SET is_main = true WHERE id = 2',
            'UPDATE stays SET days = int4range(lower(days) - 1, upper(days) - 1)',
            'DELETE FROM all_uses WHERE id = 1; DELETE FROM cards WHERE id = 2',
        ]) await roundTrip({ query, script: true });
    });

    test('is not promised for rows that a NOT VALID constraint may not let back in', async () => {
        const { roundTrip, refused } = await user('postgres', `
            CREATE TABLE prices (id int PRIMARY KEY, cents int, note text); INSERT INTO prices VALUES (1, -1), (2, 2);
            ALTER TABLE prices ADD CONSTRAINT positive CHECK (cents > 0) NOT VALID`);
        for (const write of ['UPDATE prices SET cents = 1 WHERE cents < 0', 'DELETE FROM prices WHERE cents < 0'])
            await refused(write, /positive of prices is NOT VALID/);
        await roundTrip("UPDATE prices SET note = 'x' WHERE id = 2");
    });

    test('takes back a file that locks and analyzes, but no row of an append-only table', async () => {
        const { roundTrip, refused, foresee } = await user('postgres', `
            CREATE TABLE fixed (id int PRIMARY KEY); INSERT INTO fixed VALUES (1); CREATE TABLE ledger (id int PRIMARY KEY);
            CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'append only'; END $$;
            CREATE TRIGGER guard BEFORE DELETE ON ledger EXECUTE FUNCTION refuse()`);
        const fix = { script: true, query: 'BEGIN; LOCK TABLE fixed; DELETE FROM fixed WHERE id = 1; ANALYZE fixed; COMMIT' };
        assert.equal((await foresee(fix)).summary, 'Deletes 1 row of fixed. Can be undone.');
        await roundTrip(fix);
        await refused('INSERT INTO ledger VALUES (1)', /guard on ledger would refuse the undo/);
    });

    test('keeps no record of a swap of unique values, unless the key is deferrable', async () => {
        const { roundTrip, attempt } = await user('postgres', `
            CREATE TABLE firm (id int PRIMARY KEY, n int UNIQUE); CREATE TABLE lax (id int PRIMARY KEY, n int UNIQUE DEFERRABLE);
            INSERT INTO firm VALUES (1, 1), (2, 2); INSERT INTO lax TABLE firm`);
        const swap = (table) => ({ script: true, query: [[9, 1], [1, 2], [2, 1]].map(([n, id]) => `UPDATE ${table} SET n = ${n} WHERE id = ${id};`).join('') });
        await roundTrip(swap('lax'));
        const { error } = await attempt(swap('firm'));
        assert.equal(error.kind, 'policy');
        assert.match(error.message, /rows of firm swap the values of a unique key/);
    });

    test('takes no list of columns for a call, and an upsert whose sequence lags', async () => {
        const { roundTrip } = await user('postgres', 'CREATE TABLE t (id serial PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, 1, 1), (2, 2, 2)');
        for (const write of [
            'INSERT INTO t (a) VALUES (7), (8), (9) ON CONFLICT (id) DO UPDATE SET a = excluded.a',
            'UPDATE t SET (a, b) = (v.a, 6) FROM (VALUES (1, 5)) v(id, a) WHERE t.id = v.id',
            'DELETE FROM t USING (VALUES (1)) v(id) WHERE t.id = v.id',
            'MERGE INTO t USING (VALUES (7, 9)) s(id, a) ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, a) VALUES (s.id, s.a)',
        ]) await roundTrip(write);
    });

    test('does not mind that the time zone has changed since', async () => {
        const { db, keep, undo } = await user('postgres', "CREATE TABLE times (at timestamptz PRIMARY KEY, n int); INSERT INTO times VALUES (now(), 1)");
        const before = await dump(db);
        const id = await keep('UPDATE times SET n = 2');
        await db.exec(`ALTER DATABASE ${db.database} SET TimeZone = 'Asia/Kathmandu'`);
        assert.ok((await undo(id, { dryRun: true })).ok && (await undo(id)).ok);
        assert.deepEqual(await dump(db), before);
    });

    test('is not promised past the limit, or to a role that could not undo', async () => {
        const { db, foresee, attempt } = await user('postgres', `CREATE TABLE big (id int PRIMARY KEY, text text);
            INSERT INTO big SELECT i, repeat('x', 1024 * 1024) FROM generate_series(1, 65) i`);
        assert.match((await foresee('DELETE FROM big')).whyNot, /larger than 64 MiB/);
        assert.match((await attempt('DELETE FROM big')).error.message, /larger than 64 MiB/);
        await db.exec(`CREATE ROLE ${db.name} LOGIN PASSWORD 'x'; GRANT SELECT, DELETE ON big TO ${db.name}`);
        const deleter = undoer({ ...db, uri: uriOf({ ...db, user: db.name, password: 'x' }) });
        assert.match((await deleter.foresee('DELETE FROM big WHERE id = 1')).whyNot, /takes the privileges SELECT, INSERT/);
        assert.equal(await db.exec(`DROP OWNED BY ${db.name}; DROP ROLE ${db.name}; SELECT count(*) FROM big`), '65');
    });
});

for (const engine of ['mysql', 'mariadb']) {
    describe(`undo on ${engine}`, needsServer(engine), () => {
        test('takes back REPLACE, joins, stamps, a key of 0 and a change of case', async () => {
            const { roundTrip } = await user(engine, `SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
                CREATE TABLE a (id int AUTO_INCREMENT PRIMARY KEY, name varchar(9) UNIQUE, n int, hidden int INVISIBLE,
                    at timestamp(6) NOT NULL DEFAULT '2001-02-03' ON UPDATE CURRENT_TIMESTAMP(6));
                CREATE TABLE b (name varchar(9) PRIMARY KEY, n int);
                INSERT INTO a (id, name, n, hidden) VALUES (0, 'x', 1, 7), (5, 'y', 2, 8); INSERT INTO b VALUES ('x', 1), ('y', 2)`);
            for (const write of [
                "REPLACE INTO a (id, name) VALUES (5, 'x'), (NULL, 'z')",
                'UPDATE a JOIN b USING (name) SET a.n = 9, b.n = 8',
                'DELETE a, b FROM a JOIN b USING (name)',
                ...engine === 'mysql' ? [
                    "UPDATE b JOIN JSON_TABLE('[1]', '$[*]' COLUMNS (i int PATH '$')) j ON n = i SET n = 7",
                    'UPDATE b JOIN (VALUES ROW(1, 5)) v(i, j) ON n = i SET n = j',
                ] : [],
                'UPDATE b SET name = UPPER(name)',
                "INSERT INTO b VALUES ('v', 1), ('v', 2) ON DUPLICATE KEY UPDATE n = 3",
                "INSERT IGNORE INTO b VALUES ('X', 0), ('w', 0)",
            ]) await roundTrip(write);
        });

        test('finds rows by a key that holds an invalid date', async () => {
            const { roundTrip } = await user(engine, `SET sql_mode = 'ALLOW_INVALID_DATES';
                CREATE TABLE days (day date PRIMARY KEY, n int); CREATE TABLE times (n int, at datetime, PRIMARY KEY (n, at));
                INSERT INTO days VALUES ('2020-02-30', 1), ('0000-00-00', 2); INSERT INTO times VALUES (1, '2020-00-10 10:00:00')`);
            for (const write of ['UPDATE days SET n = 5 WHERE n = 1', 'DELETE FROM days WHERE n = 2', 'DELETE FROM times WHERE n = 1']) await roundTrip(write);
        });

        test('is not promised on MyISAM, or past a trigger', async () => {
            const { refused } = await user(engine, `CREATE TABLE old (id int PRIMARY KEY) ENGINE = MyISAM;
                CREATE TABLE stamped (id int PRIMARY KEY, n int); INSERT INTO stamped VALUES (1, 1);
                CREATE TRIGGER stamp BEFORE INSERT ON stamped FOR EACH ROW SET NEW.n = 0`);
            await refused('INSERT INTO old VALUES (1)', /old is a MyISAM table/);
            await refused('DELETE FROM stamped', /the trigger stamp on stamped/);
            await refused({ script: true, query: 'UPDATE stamped SET n = 2; SELECT row_count()' }, /ROW_COUNT\(\)/);
        });
    });
}

describe('undo on SQLite', () => {
    test('takes back what triggers, OR REPLACE and a random choice did, with rowids and added columns', async () => {
        const { roundTrip } = await user('sqlite', `
            CREATE TABLE notes (name text PRIMARY KEY, virtual AS (n + 1), n int UNIQUE);
            INSERT INTO notes VALUES ('c', 1), ('a', 2), ('b', 3); ALTER TABLE notes ADD added DEFAULT 'default';
            CREATE TABLE log (id INTEGER PRIMARY KEY, name); CREATE TABLE totals (k real, s text, n, PRIMARY KEY (s, k)) WITHOUT ROWID;
            INSERT INTO totals VALUES (1, 'a', 0);
            CREATE TRIGGER keep_log AFTER UPDATE ON notes BEGIN
                INSERT INTO log (name) VALUES (old.name); UPDATE OR IGNORE totals SET n = n + 1, k = k + 1;
            END`);
        for (const write of [
            'UPDATE notes SET n = n + 10',
            "UPDATE OR REPLACE notes SET n = 1 WHERE name = 'b'",
            "REPLACE INTO notes (name, n) VALUES ('c', 1)",
            'DELETE FROM notes WHERE name IN (SELECT name FROM notes ORDER BY random() LIMIT 2)',
            'DELETE FROM notes',
        ]) await roundTrip(write);
    });

    test('gives a row another rowid where a later one has taken its own', async () => {
        const { db, keep, undo } = await user('sqlite', "CREATE TABLE t (k text PRIMARY KEY); INSERT INTO t VALUES ('a'), ('b')");
        const id = await keep('DELETE FROM t');
        await db.exec("INSERT INTO t VALUES ('c')");
        assert.ok((await undo(id)).ok);
        assert.equal(await db.exec('SELECT rowid, k FROM t ORDER BY 1'), '1\tc\n2\tb\n3\ta');
    });

    test('is not promised past the limit, whatever lengths the columns declare', async () => {
        const { foresee } = await user('sqlite', `CREATE TABLE big (id INTEGER PRIMARY KEY, text varchar(10));
            INSERT INTO big SELECT value, hex(zeroblob(512 * 1024)) FROM generate_series(1, 65)`);
        assert.match((await foresee('DELETE FROM big')).whyNot, /larger than 64 MiB/);
        assert.equal((await foresee('DELETE FROM big WHERE id < 3')).undoable, true);
    });

    test('is not promised for a row with NULL in its key', async () => {
        const { refused, roundTrip } = await user('sqlite', "CREATE TABLE t (k text PRIMARY KEY, n); INSERT INTO t VALUES (NULL, 1), ('a', 2)");
        for (const write of [{ query: 'DELETE FROM t WHERE n = ?', params: [1] }, 'UPDATE t SET n = 0', 'INSERT INTO t (n) VALUES (3)']) {
            await refused(write, /a row of t has NULL in its key/);
        }
        await roundTrip('DELETE FROM t WHERE n = 2');
        await roundTrip("INSERT INTO t VALUES ('b', 3)");
    });

    test('brings back orphans that were deleted', async () => {
        const { roundTrip } = await user('sqlite', `CREATE TABLE parents (id INTEGER PRIMARY KEY);
            CREATE TABLE children (id INTEGER PRIMARY KEY, parent REFERENCES parents); INSERT INTO children VALUES (1, 7)`);
        await roundTrip('DELETE FROM children WHERE parent NOT IN (SELECT id FROM parents)');
        await roundTrip('INSERT INTO parents VALUES (7)');
    });

    test('is not promised where a trigger feeds a full-text index', async () => {
        const { refused } = await user('sqlite', `CREATE TABLE notes (id INTEGER PRIMARY KEY, text); CREATE VIRTUAL TABLE search USING fts5 (text);
            CREATE TRIGGER feed AFTER INSERT ON notes BEGIN INSERT INTO search VALUES (new.text); END`);
        await refused("INSERT INTO notes VALUES (1, 'a')", /leads to search, which is a view or a virtual table/);
    });
});
