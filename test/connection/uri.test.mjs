// How URIs are read. Nothing here connects.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { resolveAll } from '../support/connections.mjs';

const box = sandbox();
const here = fs.realpathSync(box.cwd);
const parse = (uris) => resolveAll(box, uris.map((uri) => ({ uri })));

const postgres = { engine: 'postgres', hosts: 'db.invalid 5432', database: 'shop', tls: 'verified' };
const mysql = { engine: 'mysql', hosts: 'db.invalid 3306', database: 'shop', tls: 'verified' };
const mongodb = { engine: 'mongodb', hosts: 'db.invalid 27017', database: 'shop', tls: 'verified' };
const redis = { engine: 'redis', hosts: 'db.invalid 6379', tls: 'off' };
const oracle = { engine: 'oracle', hosts: 'db.invalid 1521', database: 'XE', tls: 'verified' };
const login = { user: 'app', password: 'pw' };
const file = (database, more) => ({ engine: 'sqlite', database, tls: 'off', ...more });

const FORMS = [
    ['postgres://app:pw@db.invalid/shop', { ...postgres, ...login }],
    [' POSTGRESQL://db.invalid:/shop/ \n', postgres],
    ['postgis://db.invalid/shop', postgres],
    ['postgresql+asyncpg://db.invalid/shop', postgres],
    ['r2dbc:pool:postgresql://app:pw@db.invalid/shop', { ...postgres, ...login }],
    ['jdbc:postgresql://db.invalid/shop?user=app&amp;password=pw&currentSchema=a,b', { ...postgres, ...login, searchPath: 'a,b' }],
    ['jdbc:postgresql:shop', { ...postgres, hosts: 'localhost 5432', tls: 'off' }],
    ['postgres://db.invalid/shop?schema=sales&pgbouncer=true&connection_limit=1', { ...postgres, searchPath: 'sales' }],
    ['postgres://db.invalid/shop?options=-c%20search_path%3Dsales', { ...postgres, searchPath: 'sales' }],
    ['postgres://db.invalid/shop?user=app@server', { ...postgres, user: 'app@server' }],
    ['postgres://app@server:pw@db.invalid/shop', { ...postgres, ...login, user: 'app@server' }],
    ['postgres://app:@db.invalid/shop', { ...postgres, ...login, password: '' }],
    ['postgres://[::1]:5433/shop', { ...postgres, hosts: '::1 5433', tls: 'off' }],
    ['postgres://a.invalid:1,b.invalid/shop?target_session_attrs=any', { ...postgres, hosts: 'a.invalid 1,b.invalid 5432', target_session_attrs: 'any' }],
    ['postgres://%2Frun%2Fpg:5433/shop', { ...postgres, hosts: '/run/pg 5433', tls: 'off' }],
    ['postgres://app:pw@/shop?host=/cloudsql/a:b:c', { ...postgres, ...login, hosts: '/cloudsql/a:b:c 5432', tls: 'off' }],
    ['postgres://db.invalid/caf%C3%A9%20bar', { ...postgres, database: 'café bar' }],
    ['mysql2://app:pw@db.invalid/shop', { ...mysql, ...login }],
    ['jdbc:mariadb://db.invalid/shop;user=app;password=pw', { ...mysql, ...login }],
    ['jdbc:p6spy:mysql:replication://db.invalid/shop?serverTimezone=GMT%2B8', mysql],
    ['mysql://app:pw@tcp(db.invalid:3306)/shop', { ...mysql, ...login }],
    ['mysql://app:pw@unix(/run/my.sock)/shop', { ...mysql, ...login, hosts: '/run/my.sock 3306', tls: 'off' }],
    ['mysql://localhost/shop?socket=/run/my.sock', { ...mysql, hosts: '/run/my.sock 3306', tls: 'off' }],
    ['mongodb://db.invalid/shop?authsource=admin&retryWrites=true', { ...mongodb, authSource: 'admin' }],
    ['mongodb+srv://c.db.invalid/shop', { ...mongodb, hosts: 'c.db.invalid 0', flag: 'srv' }],
    ['redis://db.invalid', redis],
    ['redis://:pw@db.invalid/2', { ...redis, password: 'pw', database: '2' }],
    ['redis://pw@db.invalid?db=2', { ...redis, password: 'pw', database: '2' }],
    ['rediss://app:pw@db.invalid', { ...redis, ...login, tls: 'verified' }],
    ['redis+unix:///run/redis.sock', { ...redis, hosts: '/run/redis.sock 6379' }],
    ['oracle+oracledb://app:pw@db.invalid/?service_name=XE', { ...oracle, ...login }],
    ['jdbc:oracle:thin:@//db.invalid:1521/XE', oracle],
    ['jdbc:oracle:thin:@db.invalid/XE?user=app&password=pw', { ...oracle, ...login }],
    ['jdbc:oracle:thin:app/"p@w"@db.invalid:1521:XE', { ...oracle, ...login, password: 'p@w', flag: 'sid' }],
    ['jdbc:oracle:thin:@tcps://localhost:2484/XE:pooled', { ...oracle, hosts: 'localhost 2484' }],
    ['jdbc:oracle:thin:@(DESCRIPTION = (ADDRESS=(PROTOCOL=TCP)(PORT=1522)(HOST = db.invalid))(CONNECT_DATA=(SID=XE)))', { ...oracle, hosts: 'db.invalid 1522', flag: 'sid' }],
    ['sqlite:///abs/app.db', file('/abs/app.db')],
    ['sqlite:////abs/a%20b.db', file('/abs/a b.db')],
    ['sqlite:rel.db?mode=rwc', file(`${here}/rel.db`, { flag: 'create' })],
    ['sqlite+aiosqlite:///./rel.db', file(`${here}/rel.db`)],
    ['file:../dev.db?connection_limit=1', file(`${here.replace(/\/[^/]+$/, '')}/dev.db`)],
    ['jdbc:sqlite:rel.db', file(`${here}/rel.db`)],
    ['data/100%25?.db', file(`${here}/data/100%25?.db`)],
    ['sqlite::memory:', file(':memory:')],
];

test('URIs are read as people and frameworks write them', async () => {
    const answers = await parse(FORMS.map(([uri]) => uri));
    FORMS.forEach(([uri, target], i) => assert.deepEqual(answers[i].target ?? answers[i], target, uri));
});

test('a formatted URI reads back the same, without its password', async () => {
    const again = await parse((await parse(FORMS.map(([uri]) => uri))).map((answer) => answer.formatted));
    FORMS.forEach(([uri, target], i) => {
        const expected = { ...target };
        delete expected.password;
        assert.deepEqual(again[i].target ?? again[i], expected, uri);
    });
});

test('a password works raw and percent-encoded', async () => {
    const passwords = ['p@ss', 'p#ss', 'p/ss', 'p?ss', 'p:s;s', 'p@s/s#1?x', '12/34', 'a?b=c', '100%', '50%zz', 'pä ß', '[x]', 'a+b,c', '@'];
    const cases = passwords.flatMap((password) => [password, encodeURIComponent(password)].map((text) => [text, password]));
    const answers = await parse(cases.map(([text]) => `postgres://app:${text}@db.invalid/shop?schema=s`));
    cases.forEach(([text, password], i) => {
        assert.deepEqual(answers[i].target ?? answers[i], { ...postgres, user: 'app', password, searchPath: 's' }, text);
    });
});

test('TLS follows the host that will really be reached', async () => {
    const cases = [
        ['postgres://localhost/x', 'off'],
        ['postgres://127.0.0.1/x?sslmode=prefer', 'off'],
        ['postgres://localhost/x?sslmode=require', 'unverified'],
        ['postgres://localhost/x?sslrootcert=ca.pem', 'verified'],
        ['postgres://localhost/x?sslmode=verify-ca&sslrootcert=ca.pem', 'authority'],
        ['mysql://db.invalid/x?ssl={"rejectUnauthorized":false}', 'unverified'],
        ['mysql://localhost/x?ssl={"rejectUnauthorized":false}', 'unverified'],
        ['mysql://db.invalid/x?ssl={"rejectUnauthorized":true}', 'verified'],
        ['postgres://db.invalid/x?sslmode=require&sslaccept=accept_invalid_certs', 'unverified'],
        ['postgres://db.invalid/x?sslmode=verify-full&sslaccept=accept_invalid_certs', 'verified'],
        ['postgres://localhost/x?host=db.invalid', 'verified'],
        ['postgres://localhost/x?%68ost=db.invalid', 'verified'],
        ['postgres://localhost/x?hostaddr=192.0.2.1', 'verified'],
        ['postgres://localhost,db.invalid/x', 'verified'],
        ['postgres://localhost.db.invalid/x', 'verified'],
        ['postgres://localhost:1@db.invalid/x', 'verified'],
        ['postgres://db.invalid/x?sslmode=prefer', 'verified'],
        ['postgres://db.invalid/x?sslmode=require', 'verified'],
        ['postgres://db.invalid/x?sslmode=no-verify&ssl=true', 'unverified'],
        ['postgres://db.invalid/x?sslmode=disable', 'off'],
        ['jdbc:mysql://db.invalid/x?useSSL=false', 'off'],
        ['jdbc:mysql://localhost/x?useSSL=true', 'unverified'],
        ['mysql://localhost/x?ssl-mode=VERIFY_IDENTITY', 'verified'],
        ['mongodb://db.invalid/x?tls=false', 'off'],
        ['mongodb://db.invalid/x?tls=true&tlsInsecure=true&tlsAllowInvalidHostnames=true', 'verified'],
        ['mongodb+srv://localhost/x', 'verified'],
        ['rediss://localhost', 'verified'],
    ];
    const answers = await parse(cases.map(([uri]) => uri));
    cases.forEach(([uri, tls], i) => assert.equal(answers[i].target?.tls, tls, uri));
});

test('a refusal names its cause and quotes nothing that may be a password', async () => {
    const cases = [
        ['postgres://app:canary/shop', /port is malformed/],
        ['postgres://app:canary@db.invalid:70000/shop', /port is malformed/],
        ['postgres://app:canary@[::1/shop', /malformed/],
        ['postgres://app:canary@a%20b/shop', /malformed/],
        ['postgres://app:canary@db.invalid/my@db', /unclear where the password ends/],
        ['postgres://app:canary%00@db.invalid', /NUL/],
        ['postgres://db.invalid?sslmode=canary', /"sslmode" has an unknown value/],
        ['postgres://localhost?host=%2Ftmp%252Cdb.invalid', /malformed/],
        ['postgres://localhost?service=canary', /service files/],
        ['postgres:app:canary@db.invalid', /two slashes/],
        ['postgress://app:canary@db.invalid', /no known scheme/],
        ['host=db.invalid password=canary', /no known scheme/],
        ['sqlite://app:canary@db.invalid/x', /no user or host/],
        ['redis://db.invalid/canary', /is a number/],
        ['postgres://db.invalid/shop?options=-c&options=-cwork_mem%3D1MB', /without a setting/],
        ['mongodb://db.invalid/?authMechanism=MONGODB-AWS', /"authMechanism"/],
        ['mongodb+srv://app:canary@db.invalid:1', /no port/],
        ['oracle://localhost/XE)(HOST=canary', /service name/],
        ['jdbc:oracle:thin:app/canary@alias', /tnsnames/],
        ['jdbc:oracle:thin:app/canary@(DESCRIPTION=(ADDRESS=(HOST=db.invalid))(ADDRESS=(PORT=1)))', /names no host/],
        [`postgres://app:canary${'@'.repeat(20000)}`, /longer than/],
        ['', /empty/],
    ];
    const answers = await parse(cases.map(([uri]) => uri));
    cases.forEach(([uri, cause], i) => {
        assert.match(answers[i].error ?? JSON.stringify(answers[i]), cause, uri);
        assert.doesNotMatch(JSON.stringify(answers[i]), /canary/, uri);
    });
});

test('every prefix of a URI is read or refused', async () => {
    const prefixes = FORMS.flatMap(([uri]) => [...uri].map((_, length) => uri.slice(0, length)));
    for (const answer of await parse(prefixes)) assert.ok(Boolean(answer.target) !== Boolean(answer.error));
});
