// A statement means what it means in the server's own client, whatever sql_mode or the URI say, and is classed so.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call } from '../../support/agentdb.mjs';
import { eachEngine, freshDatabase } from '../../support/database.mjs';
import { BOTH_GATES, runFile } from '../../support/files.mjs';
import { needsServer, startServer } from '../../support/servers.mjs';

const PEOPLE = "CREATE TABLE people (name varchar(9) PRIMARY KEY, flag int); INSERT INTO people VALUES ('ann', 0), ('bob', 0)";
const ask = (uri, query, more) => call('db_query', { uri, query, ...more });

test("the server's global ANSI_QUOTES holds", needsServer('mariadb'), async (t) => {
    const server = await startServer('mariadb', { args: ['--sql-mode=ANSI_QUOTES'] });
    t.after(() => server.stop());
    const db = await freshDatabase('mariadb', { server });
    await db.exec(PEOPLE);
    const update = 'UPDATE people SET flag = flag + 1 WHERE "name" <> \'ann\'';
    assert.equal((await ask(db.uri, update, BOTH_GATES)).affectedRows, 1);
    assert.equal((await runFile(db, update)).affectedRows, 1);
    assert.equal((await ask(db.uri, update, { dryRun: true })).impact.changes[0].rows, 1);
    assert.equal(await db.exec('SELECT flag FROM people ORDER BY name'), '0\n2');
    assert.ifError((await call('db_schema', { uri: db.uri, table: 'people' })).error);
});

eachEngine(['mysql', 'mariadb'], 'sessionVariables', (db) => {
    const setting = (variables) => `${db.uri}?sessionVariables=${encodeURIComponent(variables)}`;

    test('hold, and a mode among them decides what the text means and how it is classed', async () => {
        const uri = setting("sql_mode='ANSI,NO_BACKSLASH_ESCAPES', time_zone='+09:00';@tenant=7");
        const answer = await ask(uri, `SELECT "name" || 'C:\\' AS a, @tenant AS b FROM people ORDER BY 1 LIMIT 1`);
        assert.deepEqual([answer.rows, answer.timezone], [[{ a: 'annC:\\', b: 7 }], '+09:00']);
        for (const query of ["SELECT 'a\\', SLEEP(0) -- '", 'SELECT "sleep"(0)']) assert.equal((await ask(uri, query)).error?.kind, 'policy', query);
    });

    test('cannot lift the second layer or reach past the session', async () => {
        const name = db.engine === 'mysql' ? 'transaction_read_only' : 'tx_read_only';
        assert.equal((await ask(setting(`${name}=0,autocommit=1`), 'SELECT * FROM flagging')).error.code, '1792');
        assert.equal((await ask(setting(`${name}=1`), 'UPDATE people SET flag = 1 WHERE flag = 0', BOTH_GATES)).error.code, '1792');
        for (const [variables, named] of [['GLOBAL max_connections=1', 'GLOBAL'], ['@@global.max_connections=1', 'global'], ['@a=flag()', '@a'], ['no_such=1', 'no_such']]) {
            assert.match((await ask(setting(variables), 'SELECT 1')).error.message, new RegExp(named), variables);
        }
        assert.match((await ask(`${db.uri}?init_command=DO%201`, 'SELECT 1')).error.message, /"init_command"/);
    });
}, (db) => db.exec(`${PEOPLE};\nDELIMITER //
    CREATE FUNCTION flag() RETURNS int BEGIN UPDATE people SET flag = 1; RETURN 1; END// CREATE VIEW flagging AS SELECT flag() f//`));
