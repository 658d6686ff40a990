// .env files, references, placeholders, merging and names.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { discover, discoverIn, finds } from '../support/discovery.mjs';

const env = (...lines) => ({ '.env': lines.join('\n') });

describe('a value', () => {
    const UNKNOWN = undefined;
    for (const [written, password] of [
        ['${A}', 'a'], ['$A', 'a'], ['$<A>', 'a'], ['env("A")', 'a'], ['%env(resolve:A)%', 'a'], ['x${A}y$A', 'xaya'],
        ['${NO:d}', 'd'], ['${NO:-d}', 'd'], ['${NO-d}', 'd'], ['${A:-d}', 'a'], ['${EMPTY:-d}', 'd'], ['${EMPTY-d}', ''],
        ['${NO:-${ALSO_NO:-${A}}}', 'a'], ['${A:?set it}', 'a'], ['${A:+b}', 'b'], ['${NO:d:e}', 'd:e'],
        ["'${A} #x'", '${A} #x'], ['"${A} #x"', 'a #x'], ['\\$A', '$A'], ['a#b # comment', 'a#b'], ['"a\\"b" # c', 'a"b'],
        ['"two\nlines"', 'two\nlines'], ['pa$$1', 'pa$$1'], ['é', 'é'], ['', ''], ['null', ''], ['a<b>c', 'a<b>c'],
        ['${NO}', UNKNOWN], ['x$NO', UNKNOWN], ['${NO:?set it}', UNKNOWN], ['${LOOP}', UNKNOWN], ['${A', UNKNOWN],
        ['${DB_PASSWORD}', UNKNOWN], ['$(touch ran)', UNKNOWN], ['${HOME}', UNKNOWN], ['${A%%x}', UNKNOWN],
        ['<password>', UNKNOWN], ['[YOUR-PASSWORD]', UNKNOWN], ['***', UNKNOWN], ['{{ secret }}', UNKNOWN],
        ['your_password', UNKNOWN],
    ]) {
        test(`${JSON.stringify(written)} is ${JSON.stringify(password) ?? 'missing'}`, async () => {
            const box = sandbox({
                files: env('export A=a', 'EMPTY=', 'LOOP=$POOL', 'POOL=$LOOP', 'DB_HOST=localhost', 'DB_PORT=5432',
                    'DB_NAME=shop', 'DB_USER=app', `DB_PASSWORD=${written}`, 'LAST=1'),
            });
            const { profiles: [profile] } = await discoverIn(box);
            assert.deepEqual([profile.password, profile.missing], [password, password === UNKNOWN ? ['password'] : []]);
            assert.deepEqual(fs.readdirSync(box.cwd), ['.env']);
        });
    }
});

describe('a connection under any key', () => {
    for (const [value, ...lines] of [
        ['postgres://u:p@h/d', 'postgres://u:p@h:5432/d'],
        ['postgres://u@h/d', 'postgres://u@h:5432/d lacks password'],
        ['postgres://u:${NO}@h:${NO}/d?sslmode=${NO}', 'postgres://u@h/d lacks port,password'],
        ['postgresql://USER:PASSWORD@HOST:PORT/DATABASE', 'postgres:// lacks host,port,database,user,password'],
        ['mongodb+srv://<user>:<password>@c.example/d', 'mongodb://c.example/d lacks user,password'],
        ['postgres://u:p@[::1]:5433/d', 'postgres://u:p@::1:5433/d'],
        ['redis://localhost/events', 'redis://localhost:6379'],
        ['u:p@ss@tcp(h:3307)/d?parseTime=true', 'mysql://u:p@ss@h:3307/d'],
        ['u:p@/d', 'mysql://u:p@localhost:3306/d'],
        ["host=h user=u password='a b' dbname=d port=5433", 'postgres://u:a b@h:5433/d'],
        ['jdbc:oracle:thin:u/p@//h:1522/svc', 'oracle://u:p@h:1522/svc'],
        ['sqlite:///./data/a.db', 'sqlite:data/a.db'],
        ['sqlite:///%kernel.project_dir%/var/a.db', 'sqlite:var/a.db'],
        ['sqlite::memory:'], ['postgres:16'], ['https://u:p@h/d'], ['file://db/migrations'], ['jdbc:h2:mem:d'],
    ]) test(value, () => finds(env(`ANYTHING="${value}"`), lines));
});

test('split families', () => finds(env(
    'PGHOST=a', 'PGUSER=u', 'PGPASSWORD=', 'PGDATABASE=one',
    'MYSQL_HOST=b', 'MYSQL_ROOT_PASSWORD=r', 'MYSQL_DATABASE=two',
    'MONGO_HOST=c', 'MONGODB_PORT=27018', 'MONGO_DB_NAME=three',
    'REDIS_HOST=d', 'REDIS_PASSWORD=p', 'REDIS_DB=4',
    'DATABASE_TYPE=mariadb', 'DATABASE_HOST=e:3307', 'DATABASE_USERNAME=u', 'DATABASE_NAME=five',
    'TEST_DB_HOST=f', 'TEST_DB_PORT=5432', 'TEST_DB_NAME=six', 'TEST_DB_USER=u', 'TEST_DB_PASS=p',
    'SMTP_HOST=g', 'SMTP_USER=u', 'CACHE_DRIVER=redis', 'INFLUX_DB_HOST=h', 'INFLUX_DB_NAME=seven',
), [
    'postgres://u:@a:5432/one', 'mysql://root:r@b:3306/two', 'mongodb://c:27018/three', 'redis://:p@d:6379/4',
    'mysql://u@e:3307/five lacks password', 'postgres://u:p@f:5432/six [test]',
]));

test('dependencies tell the engine, and a notice says when nothing does', async () => {
    const files = env('DB_HOST=h', 'DB_NAME=d', 'DB_USER=u', 'DB_PASSWORD=p');
    await finds({ ...files, 'package.json': '{"dependencies":{"mysql2":"3"}}' }, ['mysql://u:p@h:3306/d']);
    assert.match((await discover(files)).notices[0], /^\.env: .* which engine/);
});

describe('layers', () => {
    const url = 'URL=postgres://u:p@h/${NAME}\n';
    test('the later wins, and the nearest folder', () => finds({
        '.env': `${url}NAME=base\nPORT=1`, '.env.development': 'NAME=development', '.env.local': 'NAME=mine\nPORT=2',
        'api/.env': 'NAME=inner\nURL=mysql://u:p@h:${PORT}/${NAME}', '.env.example': 'URL=mysql://u:p@sample/d',
    }, ['postgres://u:p@h:5432/mine', 'mysql://u:p@h:2/inner']));

    test('Symfony has its own order', () => finds({
        '.env': url, '.env.local': 'NAME=mine', '.env.dev': 'NAME=dev', 'symfony.lock': '{}',
    }, ['postgres://u:p@h:5432/dev']));

    test('test and production never feed development', () => finds({
        '.env': 'URL=postgres://u:${SECRET}@h/${NAME:-shop}',
        '.env.production': 'SECRET=live', '.env.test': 'NAME=shop_test\nSECRET=t', '.env.staging': 'URL=redis://far',
    }, ['postgres://u@h:5432/shop lacks password', 'postgres://u:t@h:5432/shop_test [test]', 'redis://far:6379 [production]']));
});

test("the process's DATABASE_URL is a connection, taken as it stands", async () => {
    const { lines, profiles } = await discover(env('A=a'), { env: { DATABASE_URL: 'mysql://u:$A@h/d' } });
    assert.deepEqual([lines, profiles[0].source], [['mysql://u:$A@h:3306/d'], '$DATABASE_URL']);
});

test('a password stays with its server', () => finds({
    '.env': 'A=postgres://u@far/d\nB=postgres://u@localhost/e', 'api/.env': 'C=postgres://u:p@127.0.0.1/d',
}, ['postgres://u@far:5432/d lacks password', 'postgres://u:p@localhost:5432/e', 'postgres://u:p@127.0.0.1:5432/d']));

test('names are short and unique, and outlast new files', async () => {
    const box = sandbox({
        files: env('A=postgres://u:p@h/Shop', 'B=redis://h', 'C=redis://h/2', 'TEST_URL=postgres://u:p@t/shop',
            'D=mysql://u:p@h/logs', 'E=mongodb://h/logs', 'F=sqlite:var/my notes.db'),
    });
    const names = async () => (await discoverIn(box)).profiles.map(({ name }) => name).sort();
    const first = ['logs-mongodb', 'logs-mysql', 'my-notes', 'redis', 'redis-2', 'shop', 'shop-test'];
    assert.deepEqual(await names(), first);
    box.write({ 'a/.env': 'A=postgres://u:p@other.example/shop\nB=mysql://u:p@h/blog' });
    assert.deepEqual(await names(), [...first, 'blog', 'shop-other'].sort());
});

test('the project is the enclosing work tree, and worktrees share an identity', async () => {
    const box = sandbox({
        files: {
            'main/.git/worktrees/w/commondir': '../..\n', 'main/.git/worktrees/w/gitdir': '../../../../linked/.git\n',
            'linked/.git': 'gitdir: ../main/.git/worktrees/w\n', 'linked/.env': 'A=redis://h', 'linked/src/a': '',
            'stranger/.git': 'gitdir: ../main/.git/worktrees/w\n',
        },
    });
    const at = (folder) => path.join(box.cwd, folder);
    const found = await discoverIn(box, { cwd: at('linked/src') });
    assert.deepEqual([found.root, found.identity, found.lines], [at('linked'), at('main'), ['redis://h:6379']]);
    assert.equal((await discoverIn(box, { cwd: at('stranger') })).identity, at('stranger'));
});
