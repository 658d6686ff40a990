// Where each fuzz target starts. A first character that chooses something is explained in the target.
import fs from 'node:fs';
import { fileGenerator } from '../support/generate-files.mjs';
import { seeded } from '../support/judge.mjs';
import { STATEMENTS } from '../support/statements.mjs';
import { REPLY_SEEDS } from './reply-seeds.mjs';

const choice = (index) => String.fromCharCode(48 + index);
const statementsOf = (engine) => STATEMENTS.filter((each) => each.engine === engine);

const MONGO_ACTIONS = 'find count distinct aggregate explain listCollections insert update updateOne replace delete deleteOne'.split(' ');
const EXTENDED_JSON = [
    '{"_id":{"$oid":"65a000000000000000000001"},"at":{"$date":"2024-01-31T00:00:00.5+01:00"},"n":{"$numberLong":"9007199254740993"}}',
    '{"a":{"$numberDecimal":"1.10"},"b":{"$binary":{"base64":"3q0A/w==","subType":"00"}},"c":{"$numberDouble":"NaN"},"d":{"$minKey":1}}',
    '{"a":{"$regularExpression":{"pattern":"^a","options":"i"}},"b":{"$timestamp":{"t":1,"i":2}},"c":{"$date":{"$numberLong":"-1"}}}',
    '{"a":{"$uuid":"00112233-4455-6677-8899-aabbccddeeff"},"b":[-0.0,1e400,1.5E-3,"\\ud83d\\udc18\\n",null,true],"c":{"$code":"f","$scope":{}}}',
];

const CONFIGURATION = [
    `x-base: &base {image: "postgres:16", env_file: [.env]}
services:
  db:
    <<: *base
    environment: [POSTGRES_PASSWORD=\${SECRET:-a$$b}, POSTGRES_DB]
    ports: ["127.0.0.1:5433-5434:5432-5433/tcp", {target: 5432, published: "1"}]
  cache: {image: redis, command: redis-server --requirepass "a b", ports: [6379]}
  app: {extends: {service: db}, image: app, environment: {DATABASE_URL: "postgres://u:\${SECRET?}@db/shop"}}`,
    `spring:\n  datasource: {url: "jdbc:mysql://\${HOST:h}/shop?useSSL=false", username: u}\n  data.redis: {host: h}\n---
spring.config.activate.on-profile: prod\nspring.r2dbc.url: r2dbc:postgresql://h/shop`,
    'spring.datasource.url=jdbc:oracle:thin:@h:1521:XE\n%dev.quarkus.datasource.jdbc.url : jdbc:\\\n  postgresql://h/\\u00e9\n#---\na=${b}',
    '<!-- a --><persistence-unit name="a"><property name="jakarta.persistence.jdbc.url" value="jdbc:mysql://h/a?b=1&amp;c=&#50;"/></persistence-unit>',
    'datasource db { // a\n  provider = "postgresql"\n  url = env("NESTED")\n  directUrl = "file:./dev.db"\n}',
    `default: &default\n  adapter: postgresql\n  host: <%= ENV.fetch("HOST") { "h" } %>\n  password: <%= ENV['SECRET'] || 'x' %>
<% if true %>\ndevelopment:\n  primary: {<<: *default, database: shop}\n<% end %>`,
    `<?php return ['default' => env('DB_CONNECTION', 'mysql'), /* a */ 'connections' => ['mysql' => ['driver' => 'mysql',
'host' => env('HOST', '127.0.0.1'), 'database' => "a" . 'b'], 'sqlite' => ['driver' => 'sqlite', 'database' => database_path('a.db')]]];`,
    "<?php define( 'DB_NAME', getenv('HOST') ?: 'wp' ); define('DB_HOST', 'h:3307'); define(\"DB_USER\", 'a\\'b');",
    '{ // a\n"ConnectionStrings": {"A": "Host=h;Port=1;Database=shop;Username=u;Password=\'a;b\'", "B": "Data Source=a.db",},}',
    `DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ.get("HOST", f"a{b}"), "PORT": int(1)},
'b': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': BASE_DIR / """db.sqlite3"""}, 'c': env.db("NESTED", default="mysql://h/a")}`,
    "module.exports = { development: { client: 'pg', connection: { host: process.env.HOST ?? `a${b}`, port: Number(1), database: 'shop' } } };",
    'import Config\nconfig :shop, Shop.Repo,\n  username: "u", password: System.get_env("SECRET") || "x", hostname: "h", database: "shop#{a}"',
    'project_id = "shop"\n[db]\nport = 54_322 # a\n[db.pooler]\nport = "env(HOST)"',
    '[alembic]\n; a\nsqlalchemy.url = postgresql+psycopg://u:%(SECRET)s@h/shop',
    '{"development": {"dialect": "mysql", "host": "h", "database": "shop"}, "dsn": "u:p@tcp(h:3306)/shop", "pg": "host=h dbname=a user=\'b c\'"}',
];

const rpc = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
const tool = (name, args, more) => rpc(2, 'tools/call', { name, arguments: args, ...more });
const initialize = (protocolVersion) => rpc(1, 'initialize', { protocolVersion, capabilities: { elicitation: {} }, clientInfo: { name: 'a' } });
const STATELESS = { _meta: { 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': {} } };
const SESSIONS = [
    [initialize('2025-06-18'), rpc(undefined, 'notifications/initialized'), rpc('a', 'tools/list'), rpc(3, 'ping')],
    [initialize('2025-03-26'), [rpc(3, 'ping'), tool('db_list', {})], rpc(undefined, 'notifications/cancelled', { requestId: 2 })],
    ...['json', 'jsonl', 'csv', 'tsv', 'markdown', 'table'].map((format) => [initialize('2025-11-25'),
        tool('db_query', { query: "SELECT ? a, 1.5 a, x'00', '=é|' UNION SELECT 1, 2, 3, 4", params: [{}], format, maxRows: 1, maxCellChars: 2 })]),
    [rpc(1, 'server/discover', STATELESS), tool('db_schema', { table: 'a', detail: 'full' }, STATELESS), tool('db_health', {}, STATELESS)],
    [initialize('2024-11-05'), tool('db_explain', { query: 'SELECT a' }), tool('db_query', { query: 'DROP TABLE a', readOnly: false }),
        { jsonrpc: '2.0', id: 1, result: { action: 'accept' } }],
];

const FILES = [
    "0\\restrict a\nSET client_encoding = 'LATIN1';\nSELECT pg_catalog.set_config('search_path', '', false);\nCOPY t (a) FROM stdin;\n1\n\\.\n",
    '0CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT $a$;$a$; END; CREATE INDEX CONCURRENTLY ON t (a); COMMIT AND CHAIN',
    "1/*!40101 SET @a = @@character_set_client, autocommit = 0 */;\nUSE a\nDELIMITER ;;\n/*!50003 CREATE*/ /*!50003 TRIGGER g BEGIN SET @a = '*/'; END */;;",
    '2PRAGMA main.foreign_keys(ON);\r\n.mode csv\r\nCREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END;',
    '3SET DEFINE OFF\nBEGIN p; END;\n/\nPROMPT a\nALTER SESSION SET a = 1;\nSET TRANSACTION READ ONLY;',
    ...['postgres', 'mysql', 'sqlite'].flatMap((dialect, i) => Array.from({ length: 40 }, fileGenerator(dialect, seeded(1))).map(({ query }) => choice(i) + query)),
];
const WRITES = [
    '0WITH s AS (DELETE FROM a USING b WHERE x RETURNING *) UPDATE ONLY t x SET (a, b) = (1, 2), c[1] = 3 FROM s JOIN u ON true WHERE s.t.a = $1',
    '0INSERT INTO t (a) VALUES (1), (2) ON CONFLICT (a) WHERE p DO UPDATE SET a = 1 RETURNING a',
    '0MERGE INTO t USING s ON a WHEN MATCHED AND b THEN DELETE WHEN NOT MATCHED THEN INSERT (a) VALUES (1)',
    '0CREATE TABLE t (LIKE a, b int REFERENCES c) INHERITS (d)',
    '1DELETE a.*, b FROM a PARTITION (p) USE INDEX (i) JOIN b FOR SYSTEM_TIME AS OF 1 WHERE 1',
    '1ALTER TABLE t CHANGE a b int, ADD KEY i (a), DROP PARTITION p, q, RENAME TO u',
];

export const SEEDS = {
    ...REPLY_SEEDS,
    file: FILES,
    undo: [fs.readFileSync(new URL('../change/version-1.record', import.meta.url))],
    sql: ['postgres', 'mysql', 'sqlite', 'oracle'].flatMap((engine, i) => statementsOf(engine).map(({ query }) => choice(i) + query)).concat(WRITES),
    redis: statementsOf('redis').map(({ query }) => query),
    json: [
        ...statementsOf('mongodb').map(({ action = 'find', query }) => choice(MONGO_ACTIONS.indexOf(action)) + query),
        ...EXTENDED_JSON.map((text) => choice(0) + text),
    ],
    shell: [
        'db.users.find({age: {$gt: 30}, "a.b": /^[/]x/i}, {name: 1,}).sort({name: -1}).skip(1).limit(5).toArray(); // adults',
        "db.getCollection('a b').updateOne({_id: ObjectId('65f1a2b3c4d5e6f708192a3b')}, {$set: {at: new Date(0)}}, {upsert: true})",
        String.raw`db["a"].b.insertMany([{n: -.5e3, s: '\x41\u{1F600}\n', t: Timestamp(1, 2), r: RegExp("a", "i"), x: NaN, y: -Infinity}])`,
        'db.a.aggregate([/* all */ {$match: {at: ISODate("2024-01-31"), n: NumberLong(1)}}, {$out: "b"}]).explain()',
        String.raw`db.a.find({_id: ObjectId('"\b'), a: /\d"/})`,
        'db.a.createIndex({a: 1}, {unique: true})', 'db.a.dropIndex("a_1")', 'db.a.distinct("b", {c: null})', 'show collections', '{a: [true]}',
    ],
    uri: [
        'postgresql+psycopg://u:p%40ss@[::1]:5433,db.invalid/shop?sslmode=verify-full&schema=a,b&options=-c%20search_path%3Dc',
        'postgres:///shop?host=/run/postgresql&sslrootcert=ca.pem', 'jdbc:mysql://u:p@ss@h/shop?useSSL=false&socket=/a.sock',
        'r2dbc:pool:mariadb://h:1/a?user=u&password=p', 'mongodb+srv://u:p@a.b.invalid/shop?authSource=admin&replicaSet=r&tls=true',
        'rediss://:p@h:6380/2', 'sqlite:///a/b.db?mode=rwc', 'sqlite::memory:', './a.db', 'oracle://u:p@h/XE?wallet_location=/w',
        'jdbc:oracle:thin:@h:1521:', 'sqlite:/./../:memory:', 'jdbc:oracle:thin:u/"p@w"@h:1521:XE',
        'jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS)(HOST=h)(PORT=1))(CONNECT_DATA=(SID=XE)))',
    ],
    dotenv: [
        'export A="a\\n\nb" # c\r\nDATABASE_URL=postgres://${U:-${V-u}}:$P@$<H>/${D:?m}\nP=\'$(x)\'\fH=env("A")\nU=${U}',
        '\ufeffDB_CONNECTION=mysql\nDB_HOST = h\nDB_PORT=1\nDB_DATABASE=`a`\nDB_USERNAME=u\nDB_PASSWORD=<password>\nREDIS_HOST=h\nPGHOST=h\nMONGO_URI=mongodb://h',
    ],
    configuration: CONFIGURATION.map((text, i) => choice(i) + text),
    http: [
        'GET /secret/app.js?a=1 HTTP/1.1\r\nHost: 127.0.0.1:1\r\nCookie: a=b\r\n\r\n',
        'POST /secret/api/call HTTP/1.1\r\nhost:localhost\r\nOrigin: http://localhost\r\nContent-Length: 2\r\n\r\n{}',
        'POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n',
    ],
    mcp: SESSIONS.map((messages, i) => choice(i) + messages.map((message) => JSON.stringify(message)).join('\n')),
    cursor: ['0123456789ab0f0000001200070000000000000000', '\x12\x07\0\0\0\0\0\0\0', '\x02\x02\0\0\0a\0\x10\0\x01\0\0\0', '\x03\x05\0\0\0\0'],
};
