// A file is one request: the person sees all of it, and whether a failure would leave it half applied.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { eachEngine } from '../support/database.mjs';
import { statusesOf } from '../support/files.mjs';

eachEngine(['postgres', 'mariadb', 'sqlite'], 'a request for a file', (db) => {
    const CAVEAT = /not one transaction/;

    test('of a data fix is undone as one', async () => {
        const box = askingSandbox(db);
        const query = 'BEGIN;\nINSERT INTO t VALUES (2, 0);\nUPDATE t SET n = 5 WHERE id < 9;\nCOMMIT;\n';
        const { shown, answer } = await box.approved({ query, script: true });
        assert.ifError(answer.error);
        assert.ok(JSON.stringify(shown).includes(JSON.stringify(query)));
        assert.doesNotMatch(JSON.stringify(shown), CAVEAT);
        assert.deepEqual([statusesOf(answer), await db.exec('SELECT sum(n) FROM t')], ['done done done done', '10']);
        const undone = await box.call('db_undo', { id: answer.undo.id, readOnly: false }, { env: { AGENTDB_WRITES: 'allow' } });
        assert.deepEqual([undone.error, await db.rows('SELECT id, n FROM t')], [undefined, [['1', '1']]]);
    });

    test('that is not one transaction says so first, and the log says what became of it', async () => {
        const box = askingSandbox(db);
        const { shown, answer } = await box.approved({ query: 'BEGIN; INSERT INTO t VALUES (7, 0); COMMIT;\nINSERT INTO t VALUES (7, 0);', script: true });
        assert.match(JSON.stringify(shown), CAVEAT);
        assert.deepEqual([answer.error.outcome, (await box.log()).at(-1).ending], ['partial', 'partial']);
    });
}, (db) => db.exec('CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)'));
