// Writes that cannot be rolled back: nobody is asked about a limit on one, and a failure says what stays.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { eachEngine } from '../support/database.mjs';
import { WRITE } from '../support/undo.mjs';

const HAS_MYISAM = ['mysql', 'mariadb'];
const WRITES = {
    mysql: { query: 'DELETE FROM old WHERE id = 1' },
    mariadb: { query: 'SELECT 1; DELETE FROM old WHERE id = 1', script: true },
    mongodb: { action: 'delete', collection: 'old', query: '{"id":1}' },
    redis: { query: 'DEL old' },
};

eachEngine(Object.keys(WRITES), 'without a rollback', (db) => {
    test('a limit on rows is refused before anyone is asked', async () => {
        const box = askingSandbox(db), { error } = await box.call('db_query', { ...WRITES[db.engine], ...WRITE, maxAffectedRows: 5 });
        assert.match(error.message, /cannot promise maxAffectedRows: .*roll/);
        assert.deepEqual(await box.inner('waiting'), []);
    });

    if (!HAS_MYISAM.includes(db.engine)) return;
    test('a statement that fails half way is partial, and one that fails at once is not', async () => {
        const insert = (values, script) => call('db_query', { uri: db.uri, query: `INSERT INTO old VALUES ${values}`, script, ...WRITE });
        for (const [values, script, outcome] of [['(2), (1)', false, 'partial'], ['(3), (1)', true, 'partial'], ['(1), (4)', false, undefined]]) {
            const { error, hint = '' } = await insert(values, script);
            assert.deepEqual([error.code, error.outcome, /could not be rolled back/.test(hint)], ['1062', outcome, Boolean(outcome)]);
        }
        assert.equal(await db.exec('SELECT group_concat(id ORDER BY id) FROM old'), '1,2,3');
    });
}, (db) => (HAS_MYISAM.includes(db.engine) ? db.exec('CREATE TABLE old (id int PRIMARY KEY) ENGINE = MyISAM; INSERT INTO old VALUES (1)') : null));
