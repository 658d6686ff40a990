// Flask, layered folders, Knex, wrangler, dbt, Quarkus, Spring's profiles, and compose by its own specification.
import assert from 'node:assert/strict';
import { createHash, createHmac } from 'node:crypto';
import { test } from 'node:test';
import { discover, finds } from '../support/discovery.mjs';

const lines = (...all) => `${all.join('\n')}\n`;
const service = (name, image, ...more) => lines(`  ${name}:`, `    image: ${image}`, ...more.map((line) => `    ${line}`));
const compose = (...services) => `services:\n${services.join('')}`;

test('Flask: a class for each environment, which completes its parent', () => finds({
    '.env': 'DB_PASSWORD=pw',
    'config.py': lines(
        'import os', 'basedir = os.path.abspath(os.path.dirname(__file__))', '',
        'class Config:', "    MAIL_SERVER = os.environ.get('MAIL_SERVER', 'smtp.invalid')", "    REDIS_URL = 'redis://localhost:6379/2'", '',
        'class DevelopmentConfig(Config):',
        "    SQLALCHEMY_DATABASE_URI = os.environ.get('DEV_URL') or \\", "        'sqlite:///' + os.path.join(basedir, 'dev.sqlite')", '',
        'class TestingConfig(Config):', "    SQLALCHEMY_DATABASE_URI = 'sqlite://'", '',
        'class ProductionConfig(Config):', "    SQLALCHEMY_DATABASE_URI = f\"postgresql://app:{os.environ['DB_PASSWORD']}@db.invalid/shop\""),
}, ['sqlite:dev.sqlite', 'redis://localhost:6379/2', 'postgres://app:pw@db.invalid:5432/shop [production]']));

test('Flask-SQLAlchemy keeps its file in instance', () => finds({
    'config.py': 'SQLALCHEMY_DATABASE_URI = "sqlite:///app.db"', 'instance/app.db': '',
}, ['sqlite:instance/app.db']));

test('Pydantic: a variable replaces a default', () => finds({
    '.env': 'POSTGRES_PASSWORD=real',
    'app/config.py': lines('class Settings(BaseSettings):', '    postgres_host: str = "localhost"', '    postgres_user: str = "app"',
        '    postgres_password: str = "changeme"', '    postgres_db: str = "shop"'),
}, ['postgres://app:real@localhost:5432/shop']));

test('a configuration folder: a base, and a file for each environment', () => finds({
    'Cargo.toml': 'sqlx = { features = ["postgres"] }',
    'configuration/base.yaml': lines('database:', '  host: "127.0.0.1"', '  port: 5432', '  username: app', '  password: pw', '  database_name: news'),
    'configuration/local.yaml': lines('database:', '  port: 5433'),
    'configuration/production.yaml': lines('database:', '  host: db.invalid'),
}, ['postgres://app:pw@127.0.0.1:5433/news', 'postgres://app:pw@db.invalid:5432/news [production]']));

test('Knex: a file under the key connection', () => finds({
    'knexfile.js': "module.exports = { development: { client: 'sqlite3', connection: './data/dev.db' } };",
}, ['sqlite:data/dev.db']));

test("wrangler: D1's local file, by Miniflare's rule, from TOML and JSONC", async () => {
    const key = createHash('sha256').update('miniflare-D1DatabaseObject').digest();
    const sign = (bytes) => createHmac('sha256', key).update(bytes).digest().subarray(0, 16);
    const file = (id) => `.wrangler/state/v3/d1/miniflare-D1DatabaseObject/${Buffer.concat([sign(id), sign(sign(id))]).toString('hex')}.sqlite`;
    const { profiles } = await finds({
        'a/wrangler.toml': lines('name = "a"', '[[d1_databases]]', 'binding = "DB"', 'database_name = "shop"', 'database_id = "1111"',
            '[[d1_databases]]', 'binding = "LOGS"', 'database_name = "logs"', 'database_id = "2222"'),
        'b/wrangler.jsonc': '{ // bindings\n "d1_databases": [{ "binding": "DB", "database_name": "blog", "database_id": "3333" },] }',
    }, [`sqlite:a/${file('1111')}`, `sqlite:a/${file('2222')}`, `sqlite:b/${file('3333')}`]);
    assert.deepEqual(profiles.map(({ name }) => name), ['shop', 'logs', 'blog']);
});

test('dbt: each output of an engine that we have', () => finds({
    '.env': 'DBT_PASSWORD=pw',
    'profiles.yml': lines('shop:', '  target: dev', '  outputs:',
        "    dev: { type: postgres, host: localhost, port: \"{{ env_var('DBT_PORT', '5440') | as_number }}\", user: dbt,",
        "           password: \"{{ env_var('DBT_PASSWORD') }}\", dbname: shop, schema: me }",
        "    prod: { type: redshift, host: wh.invalid, port: 5439, user: dbt, password: \"{{ env_var('UNSET') }}\", dbname: shop }",
        '    cloud: { type: snowflake, account: x, user: dbt, database: shop }'),
}, ['postgres://dbt:pw@localhost:5440/shop', 'postgres://dbt@wh.invalid:5439/shop [production] lacks password']));

test('Quarkus: a traced URL, and a dev service on a fixed port', () => finds({
    'a/src/main/resources/application.properties': lines('quarkus.datasource.username=a', 'quarkus.datasource.password=pw',
        '%prod.quarkus.datasource.jdbc.url=jdbc:otel:postgresql://db.invalid/a'),
    'b/src/main/resources/application.properties': lines('quarkus.datasource.db-kind=postgresql', 'quarkus.datasource.devservices.port=5441'),
}, ['postgres://a:pw@db.invalid:5432/a [production]', 'postgres://quarkus:quarkus@localhost:5441/quarkus']));

test('Spring: a traced URL counts as any other, so the database for development is not marked for production', () => finds({
    'src/main/resources/application-dev.yml': 'spring.datasource: {url: "jdbc:log4jdbc:mysql://localhost/shop", username: u, password: p}',
    'src/main/resources/application-prod.yml': 'spring.datasource: {url: "jdbc:mysql://localhost/shop", username: u, password: p}',
}, ['mysql://u:p@localhost:3306/shop']));

test('Django: a file for each environment, in a folder that is not called settings', () => finds({
    'config/django/base.py': 'DATABASES = {"default": env.db("DATABASE_URL", default="postgres://u:p@localhost/shop")}',
    'config/django/production.py': 'DATABASES = {"default": env.db("DATABASE_URL", default="postgres://u:p@far/shop")}',
}, ['postgres://u:p@localhost:5432/shop', 'postgres://u:p@far:5432/shop [production]']));

test('Python: a path that starts at the file itself', () => finds({
    'a/config.py': 'DATABASE_URL = f"sqlite:///{os.path.dirname(os.path.abspath(__file__))}/one.db"',
    'b/app/config.py': lines('TOP = Path(__file__).resolve().parent.parent', 'DATABASE_URL = "sqlite:///" + str(TOP / "two.db")'),
}, ['sqlite:a/one.db', 'sqlite:b/two.db']));

test('an address that is built piece by piece is not taken at its first piece', () => finds({
    'config.py': lines('CACHE_URL = "redis://"', 'CACHE_URL += read_host()',
        'DATABASE_URL = "postgres://u:p@h/shop"', 'if SECURE:', '    DATABASE_URL += "?sslmode=require"'),
}, ['postgres://u:p@h:5432/shop', 'redis://:6379 lacks host']));

test('Spring: several profiles in one file, groups, and relaxed binding', () => finds({
    '.env': 'SPRING_DATASOURCE_PASSWORD=pw\nAPP_DB_NAME=shop',
    'src/main/resources/application.yml': lines(
        'spring.profiles.active: mine', 'spring.profiles.group.mine: [pg]', 'spring.datasource.userName: app', '---',
        'spring.config.activate.on_profile: pg | other', 'spring.datasource.url: jdbc:postgresql://localhost/${app.db-name}', '---',
        'spring.config.activate.onProfile: [prod, staging]', 'spring.datasource.url: jdbc:postgresql://db.invalid/shop'),
}, ['postgres://app:pw@localhost:5432/shop', 'postgres://app:pw@db.invalid:5432/shop [production]']));

test('compose files below deploy and docker, but not what only looks like one', () => finds({
    'deploy/local/services.yml': compose(service('db', 'postgres', 'ports: ["5442:5432"]', 'environment: { POSTGRES_PASSWORD: pw }')),
    'docker/redis/stack.yaml': compose(service('cache', 'redis', 'ports: ["6380:6379"]')),
    'deploy/chart/values.yaml': compose(service('db', 'mysql')),
}, ['postgres://postgres:pw@127.0.0.1:5442/postgres', 'redis://127.0.0.1:6380']));

test('a folder below docker names the stage of its compose file', () => finds({
    'docker/development/compose.yml': compose(service('cache', 'redis', 'ports: ["6380:6379"]')),
    'docker/testing/compose.yml': compose(service('cache', 'redis', 'ports: ["6381:6379"]')),
}, ['redis://127.0.0.1:6380', 'redis://127.0.0.1:6381 [test]']));

test('in db.config.js, bare keys are about a database', () => finds({
    'package.json': '{ "dependencies": { "mysql2": "3" } }',
    'app/config/db.config.js': 'module.exports = { HOST: "localhost", USER: "app", PASSWORD: "pw", DB: "shop" };',
}, ['mysql://app:pw@localhost:3306/shop']));

test('compose fills in from .env and never from .env.local', () => finds({
    '.env': 'PUBLISHED=5443', '.env.local': 'PUBLISHED=9999',
    'compose.yaml': compose(service('db', 'postgres', 'ports: ["${PUBLISHED}:5432"]', 'environment: { POSTGRES_PASSWORD: pw }')),
}, ['postgres://postgres:pw@127.0.0.1:5443/postgres']));

test("compose follows include, whose own .env gives way to the project's, and ends a cycle", () => finds({
    '.env': 'SECRET=outer',
    'compose.yaml': lines('include:', '  - parts/data.yaml', '  - path: [compose.yaml]'),
    'parts/.env': 'SECRET=inner\nPUBLISHED=5444',
    'parts/data.yaml': compose(service('db', 'postgres', 'ports: ["${PUBLISHED}:5432"]', 'environment:', '  POSTGRES_PASSWORD: ${SECRET}')),
}, ['postgres://postgres:outer@127.0.0.1:5444/postgres']));

test('compose: environment beats an env_file, even that of an override', () => finds({
    'settings/db': 'POSTGRES_PASSWORD=file\nPOSTGRES_DB=shop',
    'compose.yaml': compose(service('db', 'postgres', 'ports: ["5445:5432"]', 'environment: { POSTGRES_PASSWORD: stated }')),
    'compose.override.yaml': 'services:\n  db:\n    env_file: settings/db\n',
}, ['postgres://postgres:stated@127.0.0.1:5445/shop']));

test('a lesser kind of file renames no connection', async () => {
    const env = { 'api/.env': 'DATABASE_URL=postgres://a:pw@localhost/shop' };
    const { profiles } = await discover({ ...env, 'config.py': 'DATABASE_URL = "mysql://a:pw@localhost/shop"' });
    assert.deepEqual(profiles.map(({ name }) => name), ['shop', 'shop-mysql']);
});
