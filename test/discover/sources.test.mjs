// One project for each kind of configuration that discovery reads.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { discover, finds } from '../support/discovery.mjs';

describe('compose', () => {
    for (const [ports, address] of [
        ['["7000:6379"]', '127.0.0.1:7000'], ['["127.0.0.2:7000:6379/tcp"]', '127.0.0.2:7000'],
        ['["[::1]:7000:6379"]', '::1:7000'], ['["7000-7002:6378-6380"]', '127.0.0.1:7001'],
        ['["${PORT:-7000}:6379"]', '127.0.0.1:7000'], ['[{target: 6379, published: "7000"}]', '127.0.0.1:7000'],
        ['[6379]', '127.0.0.1 lacks port'], ['["${NO}:6379"]', '127.0.0.1 lacks port'], ['["7000:6379/udp"]', 'cache:6379'],
        ['[]', 'cache:6379'],
    ]) {
        test(`ports: ${ports}`, () => finds({
            'compose.yml': `services:\n  cache: {image: "redis:7", ports: ${ports}}`, '.env': 'URL=redis://cache',
        }, [`redis://${address}`]));
    }

    test("each image's variables and defaults", async () => {
        const { profiles } = await finds({
            '.env': 'POSTGRES_USER=owner', 'secret.txt': 'kept\n', 'deploy/maria.vars': 'MARIADB_USER=app\nMARIADB_PASSWORD=p',
            'compose.yaml': `
secrets: {pg: {file: secret.txt}}
services:
  pg: {image: postgres, ports: ["1:5432"], environment: [POSTGRES_USER, POSTGRES_PASSWORD_FILE=/run/secrets/pg]}
  wait: {image: postgres, depends_on: [pg]}
  maria: {image: mariadb, ports: ["2:3306"], env_file: deploy/maria.vars, environment: {MARIADB_ROOT_PASSWORD: r, MARIADB_DATABASE: d}}
  mongo: {image: mongo, ports: ["3:27017"], environment: {MONGO_INITDB_ROOT_USERNAME: u, MONGO_INITDB_ROOT_PASSWORD: a$$b}}
  viewer: {image: mongo-express, environment: {ME_CONFIG_MONGODB_SERVER: elsewhere}}
  redis: {image: valkey/valkey, ports: ["4:7000"], command: [valkey-server, --port, "7000", --requirepass, s]}
  oracle: {image: gvenzl/oracle-xe, ports: ["5:1521"], environment: {ORACLE_PASSWORD: o}}
  mysql-test: {image: mysql, network_mode: host, environment: {MYSQL_ALLOW_EMPTY_PASSWORD: "yes"}}`,
        }, [
            'postgres://owner:kept@127.0.0.1:1/owner', 'mysql://app:p@127.0.0.1:2/d', 'mongodb://u:a$b@127.0.0.1:3',
            'redis://:s@127.0.0.1:4', 'oracle://system:o@127.0.0.1:5/XEPDB1', 'mysql://root:@127.0.0.1:3306 [test]',
        ]);
        assert.equal(profiles.find(({ driver }) => driver === 'mongodb').authSource, 'admin');
    });

    test('one database in four files is one entry', async () => {
        const { profiles } = await finds({
            '.env': 'DB_HOST=store\nDB_NAME=shop\nDB_USER=app',
            'common.yml': 'services: {base: {image: "postgres:17", environment: {POSTGRES_USER: app, POSTGRES_PASSWORD: p}}}',
            'docker-compose.yml': `services:
  db: {extends: {file: common.yml, service: base}, container_name: store, ports: ["5432:5432"]}
  web: {build: ., environment: ["DATABASE_URL=postgres://app:p@db/shop"]}`,
            'docker-compose.override.yml': 'services: {db: {ports: !override ["6000:5432"]}}',
        }, ['postgres://app:p@127.0.0.1:6000/shop']);
        assert.deepEqual([profiles[0].name, profiles[0].source], ['shop', '.env']);
    });

    test('a secret outside the project is not read', async () => {
        const { lines, notices } = await discover({
            '../home/key': 'private',
            'compose.yml': `secrets: {s: {file: ../home/key}}
services: {db: {image: postgres, environment: {POSTGRES_PASSWORD_FILE: /run/secrets/s}}}`,
        });
        assert.deepEqual(lines, ['postgres://postgres@db:5432/postgres lacks password']);
        assert.match(notices[0], /outside the project/);
    });
});

test('Spring: profiles, documents, references and Maven tags', () => finds({
    'src/main/resources/application.yml': `
name: shop
version: @project.version@
spring:
  profiles.active: mine
  datasource: {url: "jdbc:postgresql://overridden/x", username: app, password: "pa$word"}
  data.redis: {port: 6380}
---
spring.config.activate.on-profile: prod
spring.datasource: {url: "jdbc:postgresql://far/\${name}", password: "\${SECRET}"}`,
    'src/main/resources/application-mine.properties':
        'spring.datasource.url : jdbc\\:mysql://${HOST:localhost}/\\\n  ${name}\nspring.datasource.username=\\u00e9',
    'src/test/resources/application.properties': 'spring.r2dbc.url=r2dbc:postgresql://u:p@h/t\nspring.datasource.url=jdbc:h2:mem:t',
}, [
    'mysql://é:pa$word@localhost:3306/shop', 'redis://localhost:6380',
    'postgres://app@far:5432/shop [production] lacks password', 'postgres://u:p@h:5432/t [test]',
]));

test('Quarkus', () => finds({
    'src/main/resources/application.properties': `
quarkus.datasource.db-kind=postgresql
quarkus.datasource.username=u
%dev.quarkus.datasource.password=p
%dev.quarkus.datasource.jdbc.url=jdbc:postgresql:shop
%prod.quarkus.datasource.reactive.url=vertx-reactive:postgresql://far/shop
quarkus.mongodb.connection-string=mongodb://m
quarkus.mongodb.database=notes`,
}, ['postgres://u:p@localhost:5432/shop', 'postgres://u@far:5432/shop [production] lacks password', 'mongodb://m:27017/notes']));

test('persistence.xml', () => finds({
    'src/main/resources/META-INF/persistence.xml': `<persistence>
<persistence-unit name="a"><properties>
  <property name="jakarta.persistence.jdbc.url" value="jdbc:mysql://h/a"/>
  <property value='u' name='jakarta.persistence.jdbc.user' />
  <property name="jakarta.persistence.jdbc.password" value="a&amp;b"/>
  <!-- <property name="jakarta.persistence.jdbc.url" value="jdbc:mysql://old/a"/> -->
</properties></persistence-unit>
<persistence-unit name="b"><property name="hibernate.connection.url" value="jdbc:oracle:thin:@h:1521:XE"/></persistence-unit>
</persistence>`,
}, ['mysql://u:a&b@h:3306/a', 'oracle://h:1521/XE lacks user,password']));

test('Prisma: a SQLite path starts at the schema', async () => {
    const schema = (provider) => `// datasource old {}\ndatasource db {\n  provider = "${provider}"\n  url = env("URL")\n}`;
    await finds({ '.env': 'URL="file:./dev.db?x=1"', 'prisma/schema.prisma': schema('sqlite') }, ['sqlite:prisma/dev.db']);
    await finds({ 'prisma/schema.prisma': schema('mysql') }, ['mysql://:3306 lacks host,database,user,password']);
});

test('Rails: anchors, ERB and several databases', () => finds({
    '.env': 'DB_USER=me', '.env.production': 'DB_PASSWORD=live',
    'config/database.yml': `
<% prefix = ENV["PREFIX"] || "shop" %>
common: &common
  adapter: postgresql
  host: <%= ENV.fetch("DB_HOST") { "localhost" } %>
  port: <%= ENV["DB_PORT"] %>
  username: <%= ENV['DB_USER'].presence || 'nobody' %>
  password: <%= ENV["DB_PASSWORD"] %>
development:
  primary: {<<: *common, database: "<%= prefix %>_development"}
  cache: {adapter: sqlite3, database: storage/cache.sqlite3}
test:
  database: shop_test<%= ENV["TEST_ENV_NUMBER"] %>
  password: <%= Rails.application.credentials.dig(:db) %>
  <<: *common
production:
  <<: *common
  database: shop_production`,
    'config/mongoid.yml': 'development:\n  clients:\n    default: {database: notes, hosts: ["m:27018"], options: {user: u, password: p}}',
}, [
    'postgres://me@localhost:5432/shop_development lacks password', 'sqlite:storage/cache.sqlite3', 'mongodb://u:p@m:27018/notes',
    'postgres://me@localhost:5432/shop_test [test] lacks password', 'postgres://me:live@localhost:5432/shop_production [production]',
]));

test('Laravel: only the selected connection', async () => {
    await finds({ '.env': 'DB_CONNECTION=sqlite' }, ['sqlite:database/database.sqlite']);
    await finds({
        '.env': 'DB_CONNECTION=pgsql\nDB_DATABASE=shop',
        'config/database.php': `<?php return ['default' => env('DB_CONNECTION', 'sqlite'), 'connections' => [
    'sqlite' => ['driver' => 'sqlite', 'database' => database_path('a.sqlite')], # unused
    'pgsql' => ['driver' => 'pgsql', 'url' => env('DB_URL'), 'host' => env('DB_HOST', 'h'), 'port' => (int) env('DB_PORT', 5433),
        'database' => env('DB_DATABASE'), 'username' => getenv('DB_USER') ?: 'u', 'password' => env('DB_PASSWORD', '')]]];`,
    }, ['postgres://u:@h:5433/shop']);
});

test('Symfony', () => finds({
    '.env': 'SECRET=p',
    'config/packages/doctrine.yaml': `doctrine:
    dbal: {driver: pdo_mysql, host: h, dbname: 'shop_%kernel.environment%', user: '%database_user%', password: '%env(SECRET)%'}`,
}, ['mysql://:p@h:3306/shop_dev lacks user']));

test('WordPress', () => finds({
    'wp-config.php': `<?php /* define('DB_NAME', 'old'); */ $host = 'h';
define('DB_NAME', 'blog'); define( "DB_USER", 'username_here' ); define('DB_PASSWORD', 'a\\'$b}'); define('DB_HOST', "$host:" . 3307);
define('FTP_HOST', 'f'); define('FTP_USER', 'u');`,
}, ["mysql://:a'$b}@h:3307/blog lacks user"]));

test('.NET: environments, comments and the many dialects of a connection string', () => finds({
    'Api/appsettings.json': `{ // shared
  "ConnectionStrings": {
    "Main": "Host=base;Database=shop;Username=u", /* replaced */
    "Legacy": "server=m;Uid=u;Pwd='a;''b';database=old",
    "Reports": "Data Source=o:1522/svc;User Id=u;Password=p",
    "Notes": "Data Source=data\\\\notes.db",
    "Redis": "r:6380,password=p,defaultDatabase=2",
    "Other": "Server=s;Database=d;Trusted_Connection=True",
  },
  "MongoDb": { "ConnectionString": "mongodb://g", "DatabaseName": "books" },
}`,
    'Api/appsettings.Development.json': '{"ConnectionStrings": {"Main": "Host=h;Database=shop;Username=u;Password=p"}}',
    'Api/appsettings.Production.json': '{"ConnectionStrings": {"Main": "Host=far;Database=shop;Username=u;Password=#{Secret}"}}',
}, [
    'postgres://u:p@h:5432/shop', "mysql://u:a;'b@m:3306/old", 'oracle://u:p@o:1522/svc', 'sqlite:Api/data/notes.db',
    'redis://:p@r:6380/2', 'mongodb://g:27017/books', 'postgres://u@far:5432/shop [production] lacks password',
]));

test('Django and Alembic', () => finds({
    '.env': 'SQL_USER=me', 'manage.py': '',
    'alembic.ini': '[alembic]\nsqlalchemy.url = sqlite:///var/a.db',
    'site/settings/local.py': `"""It's a docstring: DATABASES = {}"""
NAME = "shop"
if DEBUG:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE_DIR / "db.sqlite3"}}
else:
    DATABASES = {"default": {
        "ENGINE": "django.contrib.gis.db.backends.postgis", "NAME": f"{NAME}_dev", "HOST": "",
        "USER": os.environ["SQL_USER"], "PASSWORD": read_secret("db"), "PORT": int(os.getenv("SQL_PORT", 5433)),
    }}`,
    'site/settings/production.py': 'DATABASES = {"default": env.db("DATABASE_URL", default="mysql://u:p@far/shop")}',
}, [
    'sqlite:var/a.db', 'sqlite:db.sqlite3', 'postgres://me@localhost:5433/shop_dev lacks password',
    'mysql://u:p@far:3306/shop [production]',
]));

test('Knex and Sequelize', () => finds({
    '.env': 'SECRET=p\nPORT=5433',
    'knexfile.ts': `const { SECRET } = process.env; const user = 'u'; // it's shared
const login = { user, password: SECRET, port: process.env.PORT ? parseInt(process.env.PORT, 10) : 5432 };
export default {
  development: { client: 'pg', connection: { ...login, host: process.env.HOST ?? 'h', database: \`\${user}_dev\` } },
  test: { client: 'sqlite3', connection: { filename: path.join(__dirname, 't.db') } },
};`,
    'old/config/config.json': '{"development": {"dialect": "mysql", "host": "m", "database": "d", "username": "root", "password": null}}',
}, ['postgres://u:p@h:5433/u_dev', 'sqlite:t.db [test]', 'mysql://root:@m:3306/d']));

test('Phoenix', () => finds({
    'lib/shop/repo.ex': 'use Ecto.Repo, otp_app: :shop, adapter: Ecto.Adapters.MyXQL',
    'config/dev.exs': `config :shop, ShopWeb.Endpoint, url: [host: "web"], patterns: [~r"a/(b|c)$"]
config :shop, Shop.Repo,
  username: System.get_env("USER", "u"),
  password: "p",
  database: "shop_" <> "dev"`,
    'config/test.exs': 'config :shop, Shop.Repo, adapter: Ecto.Adapters.Postgres, database: "t#{System.get_env("MIX_TEST_PARTITION")}"',
}, ['mysql://u:p@localhost:3306/shop_dev', 'postgres://localhost:5432/t [test] lacks user,password']));

test('Supabase', () => finds({
    'supabase/config.toml': 'project_id = "a"\n[api]\nport = 1\n[db]\nport = 54400 # ours\n[db.pooler]\nport = 2',
}, ['postgres://postgres:postgres@127.0.0.1:54400/postgres']));

test("a Go service's own files", () => finds({
    'configs/app.yaml': 'server: {addr: "0.0.0.0:80"}\ndata: {source: "u:p@tcp(h)/d", redis: {addr: "r:6380"}}',
    'config.toml': '[database]\ndriver = "postgres"\nhost = "p"\nname = "e"\nuser = "u"\npassword = "a#b"',
    'config/locale.yml': 'broken: [ and of no interest',
}, ['mysql://u:p@h:3306/d', 'redis://r:6380', 'postgres://u:a#b@p:5432/e']));
