// Oracle through the whole program, and the faults that only a stand-in can be made to have.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { sandbox } from '../../support/agentdb.mjs';
import { certificates } from '../../support/certificates.mjs';
import { openDriver } from '../../support/driver.mjs';
import { BUSY, DEAF, HANG_UP, ORACLE_URI, Ora, eachOracle, standInOracle } from '../../support/oracle.mjs';
import { waitUntil } from '../../support/system.mjs';

const ONE = 'SELECT 1 n FROM dual';
const PASSWORD = new URL(ORACLE_URI).password;
const ADDRESS = (PROTOCOL, HOST, PORT) => ({ PROTOCOL: [PROTOCOL], HOST: [HOST], PORT: [PORT] });

/** A result whose columns are NUMBER or VARCHAR2, by the first row. */
function table(...rows) {
    const columns = Object.fromEntries(rows[0].map((cell, i) => [`C${i}`, typeof cell === 'number' ? 'NUMBER' : 'VARCHAR2']));
    return { columns, rows };
}

async function setUp(t, { files, env, start = standInOracle } = {}) {
    const server = await start(t);
    server.on(ONE, { columns: { N: 'NUMBER' }, rows: [[1]] });
    const box = sandbox({ files, env: { ...server.env, ...env } });
    return { server, box, query: (query, more) => box.call('db_query', { uri: server.uri, query, ...more }) };
}

describe('the client library', () => {
    test('when it is missing or too old, the message says what to install', async (t) => {
        for (const [env, cause] of [[{ LD_LIBRARY_PATH: '' }, /could not load/], [{ STANDIN_VERSION: '12' }, /version 12\.\d+ is too old/]]) {
            const { error, hint } = await (await setUp(t, { env })).query(ONE);
            assert.match(`${error.kind} ${error.message}`, new RegExp(`^connection .*${cause.source}`));
            assert.match(hint, /Install Oracle Instant Client 19/);
        }
    });

    test('is not looked for by anyone else', async (t) => {
        const { box } = await setUp(t, { env: { LD_DEBUG: 'libs' } });
        const looksFor = async (uri) => /libclntsh/.test((await box.run(['query', '-c', uri, ONE])).stderr);
        assert.deepEqual([await looksFor('sqlite::memory:'), await looksFor(ORACLE_URI)], [false, true]);
    });

    test('may fail at any call, and no handle is left or used again', async (t) => {
        const server = await standInOracle(t);
        server.on(/^SELECT/, { columns: { N: 'NUMBER', C: 'JSON', T: 'TIMESTAMP WITH TIME ZONE' }, rows: [[1, '{}', [2024, 1, 1, 0, 0, 0, 0, 1, 0]]] });
        server.on(/^DELETE/, { count: 1 });
        for (const [method, sql] of [['read', 'SELECT * FROM t WHERE n = :1'], ['write', 'DELETE FROM t WHERE n = :1']]) {
            const driver = openDriver(t, server.uri, { env: { ...server.env, STANDIN_SWEEP: '1' } });
            const answers = [];
            while (answers.length < 120) answers.push(await driver[method](sql, { params: [1], maxRows: 1 }));
            const whole = answers.at(-1);
            assert.equal(whole.error, undefined);
            assert.ok(answers.filter(({ error }) => error).length > 25);
            for (const answer of answers) if (!answer.error) assert.deepEqual(answer, whole);
        }
        await waitUntil(() => server.openCount === 0, 'every connection to close');
    });
});

describe('connecting', () => {
    test('a read is pinned, read-only and rolled back', async (t) => {
        const { server, query } = await setUp(t);
        const answer = await query(`${ONE};`, { uri: `${ORACLE_URI}?schema=sales` });
        assert.deepEqual([answer.rows, answer.driver, server.logins], [[{ N: 1 }], 'oracle', [['app', PASSWORD]]]);
        assert.match(server.log.join('\n'), new RegExp(
            `ALTER SESSION SET TIME_ZONE.*\nALTER SESSION SET CURRENT_SCHEMA = "SALES"\nrollback\nSET TRANSACTION READ ONLY\n${ONE}\nfetch\nrollback\nlogoff$`));
    });

    // The stand-in reaches its server by a Unix socket, whatever host is named.
    test('every form of address follows the TLS rule', async (t) => {
        const { server, query } = await setUp(t);
        const cases = [
            ['oracle://u:p@localhost/SHOP', ADDRESS('TCP', 'localhost', '1521'), { SERVICE_NAME: ['SHOP'] }],
            ['jdbc:oracle:thin:u/p@localhost:1522:XE', ADDRESS('TCP', 'localhost', '1522'), { SID: ['XE'] }],
            ['jdbc:oracle:thin:u/p@//db.invalid:2484/SHOP', ADDRESS('TCPS', 'db.invalid', '2484'), { SERVICE_NAME: ['SHOP'] },
                { SSL_SERVER_DN_MATCH: ['YES'] }],
            ['oracle://u:p@db.invalid/SHOP?sslmode=no-verify&wallet_location=/my%20wallet', ADDRESS('TCPS', 'db.invalid', '1521'),
                { SERVICE_NAME: ['SHOP'] }, { SSL_SERVER_DN_MATCH: ['NO'], MY_WALLET_DIRECTORY: ['/my wallet'] }],
            ['oracle://u:p@db.invalid/SHOP?sslmode=disable', ADDRESS('TCP', 'db.invalid', '1521'), { SERVICE_NAME: ['SHOP'] }],
        ];
        for (const [uri, ...expected] of cases) {
            assert.equal((await query(ONE, { uri })).error, undefined, uri);
            const { ADDRESS_LIST, CONNECT_DATA, SECURITY } = server.descriptors.at(-1);
            assert.deepEqual([...ADDRESS_LIST[0].ADDRESS, ...CONNECT_DATA, ...SECURITY ?? []], expected, uri);
        }
        for (const option of ['wallet_location=/a)(HOST=b', `sslrootcert=${(await certificates()).ca}`]) {
            assert.match((await query(ONE, { uri: `oracle://u:p@db.invalid/SHOP?${option}` })).hint, /wallet/);
        }
        assert.equal(server.descriptors.length, cases.length);
    });

    test('a connection found in a project is used, and its writes wait', async (t) => {
        const properties = `spring.datasource.url=jdbc:oracle:thin:@localhost:1521/SHOP
            spring.datasource.username=app\nspring.datasource.password=${PASSWORD}`;
        const { server, box } = await setUp(t, { files: { 'application.properties': properties } });
        assert.deepEqual([(await box.call('db_query', { query: ONE })).rows, server.logins], [[{ N: 1 }], [['app', PASSWORD]]]);
        const { status, stderr } = await box.run(['query', '--write', '--wait', '1', 'DELETE FROM t WHERE n = 1']);
        assert.deepEqual([status, server.log.filter((entry) => entry.startsWith('DELETE'))], [3, []], stderr);
    });

    test('a refused login names its place and cause, and never the password', async (t) => {
        const { server, query } = await setUp(t);
        server.faults.login = () => { throw new Ora(1017, `invalid credential ${PASSWORD}; logon denied`); };
        const answer = await query(ONE);
        assert.deepEqual([answer.error.kind, answer.error.code], ['connection', 'ORA-01017']);
        assert.match(answer.error.message, /FREEPDB1.*localhost:1521.*"app".*logon denied/);
        assert.ok(!JSON.stringify(answer).includes(PASSWORD));
    });
});

describe('faults', () => {
    test('Ctrl-C sends a break', async (t) => {
        const { server, box } = await setUp(t);
        server.on(ONE, BUSY);
        const running = box.start(['query', '-c', server.uri, ONE], { input: '' });
        await waitUntil(() => server.log.includes(ONE), 'the statement');
        running.kill('SIGINT');
        await running.done;
        assert.deepEqual(server.log.slice(server.log.indexOf(ONE) + 1), ['break', 'rollback', 'logoff']);
    });

    test('a server that falls silent, at login or later, ends by the deadline', async (t) => {
        for (const request of ['attach', 'fetch']) {
            const { server, query } = await setUp(t, { env: { LSAN_OPTIONS: 'detect_leaks=0' } }); // a login is left behind
            server.faults[request] = () => DEAF;
            assert.match((await query(ONE, { timeout: 500 })).error.kind, /^(timeout|connection)$/, request);
        }
    });

    test('an export that loses its server fails, and a commit without an answer has an unknown outcome', async (t) => {
        const { server, box, query } = await setUp(t);
        server.on(ONE, { columns: { N: 'NUMBER' }, rows: [...Array(3000).fill([1]), HANG_UP] });
        const { status, stderr } = await box.run(['query', '-c', server.uri, '--all', '--format', 'csv', ONE]);
        assert.deepEqual([status, /lost the connection/.test(stderr)], [4, true]);

        server.on(/^DELETE/, { count: 1 });
        server.faults.commit = () => HANG_UP;
        assert.match((await query('DELETE FROM t WHERE n = 1', { readOnly: false })).error.message, /unknown/);
        assert.equal(server.log.filter((entry) => entry.startsWith('DELETE')).length, 1);
    });

    test('only as much of a LOB is fetched as can be shown', async (t) => {
        const { server, query } = await setUp(t);
        server.on(ONE, { columns: { C: 'CLOB', B: 'BLOB' }, rows: [['🐘'.repeat(5e6), Buffer.alloc(1e7)]] });
        const { rows: [row] } = await query(ONE, { maxCellChars: 3 });
        assert.equal(row.C, '🐘🐘🐘…[truncated]');
        assert.ok(server.lobUnitsSent < 1000);
    });
});

eachOracle('the other tools', (start) => {
    /** The scripts answer for two tables of these names, which a real server is given first. */
    async function setUpShop(t) {
        const { server, box, query } = await setUp(t, { start });
        const change = (sql) => query(sql, { readOnly: false, allowDestructive: true });
        const [parent, child] = ['AGENTDB_CUSTOMERS', 'AGENTDB_ORDERS'];
        server.on(/^(CREATE|DROP) TABLE/, {});
        await change(`CREATE TABLE ${parent} (id NUMBER(10) PRIMARY KEY)`);
        await change(`CREATE TABLE ${child} (buyer NUMBER(10) CONSTRAINT agentdb_buyer REFERENCES ${parent})`);
        t.after(async () => {
            for (const name of [child, parent]) await change(`DROP TABLE ${name} PURGE`);
        });
        server.on(/ all_\w+/, { columns: { NONE: 'VARCHAR2' } });
        server.on(/^SELECT t.owner, t.table_name, t.kind/, table(...[parent, child].map((name) => ['APP', name, 'table', 0, 0, 0])));
        server.on(/FROM all_tab_cols/, table(['APP', parent, 'ID', 'NUMBER(10)'], ['APP', child, 'BUYER', 'NUMBER(10)']));
        server.on(/t.constraint_type = 'P'/, table(['APP', parent, 'ID']));
        server.on(/t.constraint_type = 'R'/, table(['APP', child, 'AGENTDB_BUYER', 1, 'BUYER', 'APP', parent, 'ID', 'NO ACTION']));
        return { server, tool: (name, args) => box.call(name, { uri: server.uri, ...args }) };
    }

    test('db_schema gives columns, keys and a join, and a wrong name gets the nearest', async (t) => {
        const { server, tool } = await setUpShop(t);
        const { tables } = await tool('db_schema', { search: 'agentdb_' });
        assert.deepEqual(tables.map(({ name, columns, primaryKey, foreignKeys }) => [name, columns, primaryKey ?? foreignKeys]), [
            ['AGENTDB_CUSTOMERS', { ID: 'NUMBER(10)' }, ['ID']],
            ['AGENTDB_ORDERS', { BUYER: 'NUMBER(10)' }, [{ columns: ['BUYER'], to: 'AGENTDB_CUSTOMERS', toColumns: ['ID'] }]],
        ]);
        assert.match((await tool('db_schema', { table: 'agentdb_orders', joinTo: 'agentdb_customers' })).join,
            /JOIN AGENTDB_CUSTOMERS ON .*BUYER/);
        server.on(/FROM agentdb_ordrs/, () => { throw new Ora(942, 'table or view does not exist', 14); });
        assert.match((await tool('db_query', { query: 'SELECT 1 FROM agentdb_ordrs' })).hint, /Did you mean .*AGENTDB_ORDERS/);
    });

    test('db_explain plans a write, and db_health knows that the owner can write', async (t) => {
        const { server, tool } = await setUpShop(t);
        server.on(/^EXPLAIN PLAN/, {});
        server.on(/DBMS_XPLAN/, { columns: { PLAN_TABLE_OUTPUT: 'VARCHAR2' }, rows: [['|*  2 |   TABLE ACCESS FULL| AGENTDB_ORDERS |']] });
        assert.match((await tool('db_explain', { query: 'DELETE FROM agentdb_orders WHERE buyer = 1' })).plan, /TABLE ACCESS FULL/);

        server.on('SELECT 1 FROM dual', table([1]));
        server.on(/product_component_version/, {
            columns: { version: 'VARCHAR2', name: 'VARCHAR2', schema: 'VARCHAR2', way: 'VARCHAR2' },
            rows: [['Oracle 23.0.0.0.0', 'APP', 'APP', 'it owns AGENTDB_ORDERS']],
        });
        const health = await tool('db_health');
        assert.deepEqual([health.reachable, health.canWrite], [true, true]);
        assert.match(health.readOnlyRole.join('\n'), /GRANT READ ON/);
    });
});
