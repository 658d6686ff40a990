// A wait for a lock ends at lockTimeout, and the error names who is in the way.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { holding, runFile, statusesOf, withinGrowingBound } from '../support/files.mjs';
import { waitUntil } from '../support/system.mjs';

const ROW_LOCK = {
    postgres: "BEGIN; UPDATE t SET n = 1 WHERE n = 1 RETURNING 'held';",
    mysql: "BEGIN; SELECT 'held' FROM t WHERE n = 1 FOR UPDATE;",
    sqlite: "BEGIN IMMEDIATE; SELECT 'held';",
};
const BLOCKER = {
    postgres: /blocked by session \d+ of user "agentdb" \(idle in transaction\), whose latest statement is: UPDATE t SET n = 1 WHERE/,
    mysql: /blocked by session \d+ of user "agentdb" \(idle, with its locks held\)/,
    sqlite: process.platform === 'linux' ? /blocked by process \d+ \(sqlite3\)/ : /locked/,
};

eachEngine(SQL_ENGINES, 'a lock', (db) => {
    const dialect = db.engine === 'mariadb' ? 'mysql' : db.engine;

    async function assertBlocked(file) {
        const answer = await withinGrowingBound(500, BLOCKER[dialect], (lockTimeout) => runFile(db, file, { lockTimeout, timeout: 600_000 }));
        assert.equal(answer.error.kind, 'timeout');
        assert.doesNotMatch(answer.hint, /raise/);
        return answer;
    }

    test('on a row stops a file, and a statement that waits until its timeout', async (t) => {
        await holding(t, db, ROW_LOCK[dialect]);
        const file = await assertBlocked([dialect === 'postgres' ? 'SET lock_timeout = 0;' : '', 'UPDATE t SET n = 3 WHERE n = 1;']);
        if (dialect !== 'sqlite') assert.match(statusesOf(file), /failed$/);
        const statement = await withinGrowingBound(1000, /blocked by/, (timeout) => runFile(db, 'DELETE FROM t WHERE n = 1', { script: false, timeout }));
        assert.equal(statement.error.kind, 'timeout');
    });

    test('on a table stops DDL', async (t) => {
        await holding(t, db, ROW_LOCK[dialect]);
        await assertBlocked('ALTER TABLE t ADD m int');
    });

    if (db.engine === 'postgres') {
        test('is blamed on its holder, not on another who waits for it', async (t) => {
            await holding(t, db, ROW_LOCK.postgres);
            await holding(t, db, "SELECT 'held';\nUPDATE t SET n = n WHERE n = 1;");
            await waitUntil(() => db.exec("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"), 'a waiter');
            await assertBlocked('UPDATE t SET n = 3 WHERE n = 1');
        });

        test('stops a read that asks for a bound, and a file has one of five seconds', async (t) => {
            assert.deepEqual((await runFile(db, 'SHOW lock_timeout')).rows, [{ lock_timeout: '5s' }]);
            await holding(t, db, "BEGIN; LOCK t; SELECT 'held';");
            const { error } = await withinGrowingBound(500, /blocked by session \d+/,
                (lockTimeout) => runFile(db, 'SELECT n FROM t', { script: false, lockTimeout, timeout: 600_000 }));
            assert.deepEqual([error.kind, error.code], ['timeout', '55P03']);
        });
    }
}, (db) => db.exec('CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1), (2)'));
