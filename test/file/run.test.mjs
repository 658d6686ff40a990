// script: true and agentdb run: gates, results, and the truth about a failure.
import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { call, run, sandbox } from '../support/agentdb.mjs';
import { SQL_ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { faultyProxy } from '../support/faults.mjs';
import { runFile, statusesOf, withinGrowingBound } from '../support/files.mjs';
import { uriOf } from '../support/servers.mjs';

const add = (n) => `INSERT INTO t VALUES (${n});`;
const NO_GATE = { readOnly: true, allowDestructive: false };

eachEngine(SQL_ENGINES, 'a file', (db) => {
    const isMysql = ['mysql', 'mariadb'].includes(db.engine);
    const kept = async () => (await db.exec('SELECT n FROM t ORDER BY n')).replaceAll('\n', ' ');
    beforeEach(() => db.exec('DROP TABLE IF EXISTS made; DELETE FROM t'));

    test('needs what its strictest statement needs, and several statements without script: true stay refused', async () => {
        const query = `${add(1)}\n${add(2)}`;
        assert.equal((await runFile(db, query, NO_GATE)).error.kind, 'policy');
        assert.equal((await runFile(db, query, { script: false })).error.kind, 'policy');
        assert.match((await runFile(db, [query, 'DROP TABLE t;'], { allowDestructive: false })).error.message, /line 3/);
        assert.equal(await kept(), '');
        const answer = await runFile(db, query, { allowDestructive: false });
        assert.deepEqual([answer.affectedRows, answer.rows, await kept()], [2, [{ affectedRows: 2 }], '1 2']);
        assert.deepEqual(answer.results, [1, 2].map((line) => ({ line, status: 'done', affectedRows: 1 })));
    });

    test('of reads needs no gate, and gives the rows of each', async () => {
        await db.exec(add(1) + add(2));
        const answer = await runFile(db, ['BEGIN;', 'SELECT 1 AS a;', 'COMMIT;', '', 'SELECT n FROM t ORDER BY n;', 'SELECT n FROM t WHERE n < 0'], NO_GATE);
        assert.deepEqual(answer.results.map(({ line, rows }) => [line, rows]),
            [[1, undefined], [2, [{ a: 1 }]], [3, undefined], [5, [{ n: 1 }, { n: 2 }]], [6, []]]);
        assert.deepEqual((await runFile(db, '-- nothing\n/* at all */', NO_GATE)).results, []);
    });

    test('holds each result to maxRows and all of them to maxBytes', async () => {
        const endless = 'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 900) SELECT a.n FROM r a, r b, r c, r d;';
        const capped = await runFile(db, [endless, 'SELECT 1 AS a'], { ...NO_GATE, maxRows: 2 });
        assert.deepEqual([capped.limitReason, capped.results.map(({ rows, truncated }) => [rows.length, truncated])],
            ['maxRows', [[2, true], [1, undefined]]]);
        const wide = await runFile(db, Array(3).fill(`SELECT '${'x'.repeat(40)}' AS a;`), { maxBytes: 120 });
        assert.deepEqual([wide.limitReason, wide.results.map(({ rows }) => rows?.length)], ['maxBytes', [1, 1, undefined]]);
    });

    test('without transaction control is one transaction, and stops at the first failure', async () => {
        const answer = await runFile(db, [add(1), 'SELECT n FROM t;', '-- why', add(2), add(1), add(3)]);
        assert.equal(statusesOf(answer), 'rolledBack done rolledBack failed notRun');
        assert.deepEqual([answer.error.kind, answer.error.outcome, answer.results[1].rows, await kept()], ['database', undefined, [{ n: 1 }], '']);
        assert.match(answer.error.message, /^line 5: .*(duplicate|unique)/i);
        assert.match(answer.hint, /2 writes from line 1 to line 4 were rolled back. Nothing was changed/);
    });

    test('with its own transactions says which statements stay applied', async () => {
        const answer = await runFile(db, [add(1), 'BEGIN;', add(2), 'COMMIT;', 'BEGIN;', add(3), 'ROLLBACK;', 'BEGIN;', add(4), add(1), 'COMMIT;']);
        assert.equal(statusesOf(answer), 'done done done done done rolledBack done done rolledBack failed notRun');
        assert.deepEqual([answer.error.outcome, await kept()], ['partial', '1 2']);
        assert.match(answer.hint, /2 writes from line 1 to line 3 stay applied/);
    });

    test('follows savepoints', async () => {
        const answer = await runFile(db, ['BEGIN;', add(1), 'SAVEPOINT a;', add(2), 'SAVEPOINT b;', add(3), 'ROLLBACK TO SAVEPOINT A;',
            add(4), 'RELEASE SAVEPOINT a;', 'COMMIT;']);
        assert.deepEqual([answer.results.filter(({ status }) => status !== 'done').map(({ line }) => line), answer.affectedRows, await kept()],
            [[4, 6], 2, '1 4']);
    });

    test('that never commits is rolled back, and says so', async () => {
        const answer = await runFile(db, [add(1), 'BEGIN;', add(2)]);
        assert.deepEqual([statusesOf(answer), await kept()], ['done done rolledBack', '1']);
        assert.match(answer.error.message, /never commits the transaction that begins at line 2, so that was rolled back/);
    });

    test('with DDL is taken back where the engine can', async () => {
        const answer = await runFile(db, [add(1), 'CREATE TABLE made (n int);', add(2), add(2)]);
        assert.deepEqual([statusesOf(answer), answer.error.outcome, await kept()],
            isMysql ? ['done done rolledBack failed', 'partial', '1'] : ['rolledBack rolledBack rolledBack failed', undefined, '']);
    });

    test('is held to maxAffectedRows as a whole, or refused where that cannot be promised', async () => {
        const limit = { maxAffectedRows: 2 };
        assert.match((await runFile(db, [add(1), add(2), add(3)], limit)).error.message, /^line 3: rolled back/);
        assert.match((await runFile(db, [add(1), 'BEGIN;', add(2), 'COMMIT;'], limit)).error.message, /cannot promise/);
        assert.match((await runFile(db, [add(1), 'DROP TABLE t;'], limit)).error.message, /cannot promise/);
        assert.equal(await kept(), '');
        assert.equal((await runFile(db, ['BEGIN;', add(1), add(2), 'COMMIT;'], limit)).affectedRows, 2);
    });

    test('finds the line of a failure among hundreds', async () => {
        const answer = await runFile(db, Array.from({ length: 400 }, (_, i) => add(i === 300 ? 7 : i)));
        assert.match(statusesOf(answer), /^(rolledBack ){300}failed( notRun){99}$/);
        assert.match(answer.error.message, /^line 301: /);
    });

    if (db.engine !== 'sqlite') {
        test('whose commit gets no answer has an unknown outcome', async () => {
            const proxy = await faultyProxy(db);
            proxy.onRequest(/COMMIT/, proxy.cut);
            const answer = await runFile({ uri: uriOf({ ...db, port: proxy.port }) }, ['BEGIN;', add(1), 'COMMIT;', add(2)]);
            assert.deepEqual([statusesOf(answer), answer.error.outcome], ['done unknown unknown notRun', 'unknown']);
        });

        test('of reads cannot write through a view, whatever it commits or sets', async () => {
            await db.exec(isMysql
                ? 'DELIMITER //\nCREATE FUNCTION bump() RETURNS int BEGIN INSERT INTO t VALUES (9); RETURN 1; END//\nCREATE VIEW bumping AS SELECT bump() n//'
                : "CREATE FUNCTION bump() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (9) RETURNING 1'; CREATE VIEW bumping AS SELECT bump() n");
            for (const opening of ['', 'COMMIT;', 'BEGIN;', 'BEGIN; COMMIT;', 'BEGIN; COMMIT AND CHAIN;', 'BEGIN; SAVEPOINT a; ROLLBACK TO a;']) {
                const { error } = await runFile(db, [opening, 'SELECT n FROM bumping;', 'COMMIT;'], NO_GATE);
                assert.equal(error?.code, isMysql ? '1792' : '25006', opening);
            }
            assert.equal(await kept(), '');
        });
    }

    if (isMysql) {
        test('knows whether DDL that failed has committed what came before it', async () => {
            assert.deepEqual([statusesOf(await runFile(db, [add(1), 'CREATE TABLE made (n nonsense);'])), await kept()], ['rolledBack failed', '']);
            assert.deepEqual([statusesOf(await runFile(db, [add(1), 'CREATE TABLE t (n int);'])), await kept()], ['done failed', '1']);
        });

        test('does not claim to have rolled back a table without transactions', async () => {
            await db.exec('CREATE TABLE made (n int) ENGINE = MyISAM');
            const answer = await runFile(db, [add(1), 'INSERT INTO made VALUES (1);', add(1)]);
            assert.deepEqual([statusesOf(answer), answer.error.outcome], ['unknown unknown failed', 'partial']);
        });

        test('does not claim to know what a procedure has committed or rolled back', async () => {
            await db.exec(`DELIMITER //
                CREATE PROCEDURE commits() BEGIN COMMIT; ${add(2)} END//
                CREATE PROCEDURE gives_up() BEGIN ROLLBACK; SIGNAL SQLSTATE '45000'; END//`);
            const answer = await runFile(db, [add(1), 'CALL commits();', add(3), add(1)]);
            assert.deepEqual([statusesOf(answer), answer.error.outcome, await kept()], ['unknown unknown rolledBack failed', 'partial', '1']);
            assert.deepEqual([statusesOf(await runFile(db, [add(4), 'CALL gives_up();'])), await kept()], ['unknown failed', '1']);
        });

        test('stops when sql_mode changes unseen', async () => {
            const answer = await runFile(db, ["PREPARE s FROM 'SET sql_mode = NO_BACKSLASH_ESCAPES';", 'EXECUTE s;', "SELECT 'a\\', 1 -- '"]);
            assert.match(answer.error.message, /^line 3: an earlier statement has changed how the server reads text/);
        });
    }

    if (db.engine === 'sqlite') {
        test('says that OR FAIL has left some of its rows', async () => {
            const halfway = await runFile(db, ['BEGIN;', add(1), 'COMMIT;', 'INSERT OR FAIL INTO t VALUES (2), (1);']);
            assert.deepEqual([/may have left part of its work/.test(halfway.hint), await kept()], [true, '1 2']);
            const whole = await runFile(db, ['BEGIN;', add(3), 'COMMIT;', 'INSERT INTO t VALUES (4), (1);']);
            assert.deepEqual([whole.hint, await kept()], ['The write at line 2 stays applied.', '1 2 3']);
        });
    }

    if (db.engine === 'postgres') {
        test('whose code commits says how to run it, and what a failure leaves', async () => {
            const batches = `DO $$ BEGIN ${add(2)} COMMIT; ${add(1)} END $$;`;
            assert.match((await runFile(db, [add(1), batches])).hint, /start the file with "BEGIN; COMMIT;"/);
            const { hint } = await runFile(db, ['BEGIN; COMMIT;', add(1), batches]);
            assert.deepEqual([hint, await kept()], ['The write at line 2 stays applied. The statement that failed may have left part of its work.', '1 2']);
        });

        test('stops when standard_conforming_strings changes unseen', async () => {
            const answer = await runFile(db, ["DO $$ BEGIN SET standard_conforming_strings = off; END $$;", "SELECT 'a\\', 1 -- '"]);
            assert.match(answer.error.message, /^line 2: an earlier statement has changed how the server reads text/);
        });

        test('of reads cannot put a function of its own before a built-in one', async () => {
            await db.exec("CREATE FUNCTION public.lower(text) RETURNS text RETURN 'mine'");
            const lowered = (path) => runFile(db, [`SET search_path = ${path};`, "SELECT lower('A'::text) AS l"], NO_GATE);
            assert.equal((await lowered('public, pg_catalog')).error.kind, 'policy');
            assert.deepEqual((await lowered('public')).rows, [{ l: 'a' }]);
        });

        test('has its settings for as long as psql would, and goes back to those of the URI', async () => {
            const path = 'SELECT current_setting(\'search_path\') AS path;';
            const paths = async (uri, file) => (await runFile({ uri }, file)).results.flatMap(({ rows = [] }) => rows.map((row) => row.path));
            const local = await runFile(db, ['BEGIN;', 'SET LOCAL search_path = other, public;', add(1), 'COMMIT;', path], { allowDestructive: false });
            assert.deepEqual(local.rows, [{ path: '"$user", public' }]);
            assert.deepEqual(await paths(`${db.uri}?schema=app`, ['SET search_path = other;', 'RESET work_mem;', path, 'RESET search_path;', path]), ['other', '"app"']);
            const german = await runFile(db, ["SET DateStyle = 'German';", "SELECT timestamp '2024-01-02 03:04' AS at, date '2024-01-02'::text AS day"]);
            assert.deepEqual(german.rows, [{ at: '02.01.2024 03:04:00', day: '02.01.2024' }]);
        });

        test('names the line of bad COPY data, and of a statement that runs out of time', async () => {
            const copy = await runFile(db, [add(1), 'COPY t FROM stdin;', '2', 'three', '\\.', add(4)]);
            assert.deepEqual([statusesOf(copy), await kept()], ['rolledBack failed notRun', '']);
            assert.match(copy.error.detail, /^COPY t, line 2/);
            const file = [add(1), add(2), 'INSERT INTO t SELECT count(*) FROM generate_series(1, 99999) a, generate_series(1, 99999) b;', add(4)];
            const slow = await withinGrowingBound(500, /^line 3: timed out after \d+ ms$/, (timeout) => runFile(db, file, { timeout }));
            assert.equal(statusesOf(slow), 'rolledBack rolledBack failed notRun');
        });

        test('says so when its commit is refused', async () => {
            const answer = await runFile(db, ['CREATE TABLE made (n int UNIQUE DEFERRABLE INITIALLY DEFERRED);', 'INSERT INTO made VALUES (1), (1);']);
            assert.deepEqual([statusesOf(answer), answer.error.code], ['rolledBack rolledBack', '23505']);
            assert.match(answer.error.message, /^at the file's end: duplicate key/);
        });

        test('gives the rows of a refcursor, as the notice about one says', async () => {
            await db.exec("CREATE FUNCTION opened() RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE c refcursor := 'c'; BEGIN OPEN c FOR SELECT 7 n; RETURN c; END $$");
            assert.match((await runFile(db, 'SELECT opened()', { script: false })).notices.join(), /refcursor.*FETCH ALL FROM.*script: true/);
            assert.deepEqual((await runFile(db, 'SELECT opened(); FETCH ALL FROM "c"')).rows, [{ n: 7 }]);
        });
    }
}, (db) => db.exec('CREATE TABLE t (n int PRIMARY KEY)'));

test('agentdb run prints each result, and tells of a failure on standard error', async () => {
    const { uri } = await freshDatabase('sqlite');
    const box = sandbox({ files: { 'two.sql': 'SELECT 1 AS a;\nSELECT 2 AS b', 'bad.sql': 'CREATE TABLE t (n);\n\nSELECT nope FROM t;' } });
    for (const more of [[], ['--all']]) {
        assert.equal((await box.run(['run', '-c', uri, 'two.sql', ...more])).stdout, '[{"a":1}]\n[{"b":2}]\n');
        assert.equal((await box.run(['run', '-c', uri, 'two.sql', '--format', 'csv', ...more])).stdout, 'a\n1\n\nb\n2\n');
    }
    const { status, stderr } = await box.run(['run', '-c', uri, '--write', '--allow-destructive', 'bad.sql']);
    assert.equal(status, 1);
    assert.match(stderr, /line 3: no such column: nope[^]*The write at line 1 was rolled back/);
});

test('a file past 16 MiB, one in UTF-16 and one with parameters are refused by their cause', async () => {
    const refusal = async (input) => (await run(['run', '-c', 'sqlite::memory:', '-'], { input })).stderr;
    assert.match(await refusal('SELECT 1;\n'.repeat(1_700_000)), /limit of 16 MiB/);
    assert.match(await refusal(Buffer.from('\ufeffSELECT 1;', 'utf16le')), /UTF-16/);
    assert.match(await refusal(Buffer.from("SELECT 1;\nSELECT 'é';", 'latin1')), /line 2.*UTF-8/);
    const { error } = await call('db_query', { uri: 'sqlite::memory:', query: 'SELECT ?', params: [1], script: true });
    assert.match(error.message, /cannot bind parameters/);
});

test('a long file shows its progress on a terminal, and Ctrl-C takes it back', async () => {
    const db = await freshDatabase('sqlite');
    await db.exec('CREATE TABLE t (n)');
    const slow = 'INSERT INTO t WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 99999) SELECT count(*) FROM r;\n';
    const running = sandbox({ files: { 'long.sql': slow.repeat(5000) } }).terminal(['run', '-c', db.uri, '--write', 'long.sql']);
    await running.waitFor(/\r\d+ of 5000 statements/);
    running.write('\x03');
    assert.match((await running.done).stdout, /cancelled[^]*Nothing was changed/);
    assert.equal(await db.exec('SELECT count(*) FROM t'), '0');
});
