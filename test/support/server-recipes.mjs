// How each database server is found, initialised and started: small, without fsync, and behind a password.
import fs from 'node:fs';
import path from 'node:path';
import { CACHE, output, which } from './system.mjs';

export const USER = 'agentdb';
export const PASSWORD = 'Tr0ub4dor-s3cret';

const AS_ROOT = process.getuid() === 0;
const NOBODY = 65534;

/** Debian keeps PostgreSQL's real programs out of PATH, in a folder for each version. */
export function postgresProgram(name) {
    const base = '/usr/lib/postgresql';
    const versions = fs.existsSync(base) ? fs.readdirSync(base).sort((a, b) => b - a) : [];
    return which(name, versions.map((version) => path.join(base, version, 'bin'))) ?? which(name);
}

function condaProgram(prefix, name) {
    return which(name, [path.join(CACHE, prefix, 'bin')]);
}

function writeIn(folder, name, content) {
    const file = path.join(folder, name);
    fs.writeFileSync(file, content, { mode: 0o600 });
    return file;
}

const postgres = {
    program: postgresProgram('postgres'),
    scheme: 'postgres',
    database: 'postgres',
    owner: AS_ROOT ? { uid: NOBODY, gid: NOBODY } : undefined, // it refuses to run as root
    ready: /ready to accept (read-only )?connections/,
    stopSignal: 'SIGINT',
    killSignal: 'SIGQUIT', // SIGKILL would leave its backends running
    socket: ({ folder }) => folder,
    initialise({ folder, data }) {
        const passwordFile = path.join(folder, 'password');
        fs.writeFileSync(passwordFile, PASSWORD);
        const [command, ...words] = [...this.wrapper ?? [], path.join(path.dirname(this.program), 'initdb')];
        return output(command, [...words,
            '-D', data, '-U', USER, `--pwfile=${passwordFile}`, '--auth=scram-sha-256', '--encoding=UTF8',
            '--locale=C.UTF-8', '--no-sync', '--wal-segsize=1',
        ], { cwd: folder, ...this.owner });
    },
    args: ({ data, host, port, socket, tls }) => [
        '-D', data, '-h', host, '-p', port, '-k', socket, '--fsync=off', '--full_page_writes=off',
        '--shared_buffers=32MB', '--max_wal_size=512MB', '--max_connections=200', '--timezone=UTC',
        ...(tls ? ['--ssl=on', `--ssl_cert_file=${tls.cert}`, `--ssl_key_file=${tls.key}`, `--ssl_ca_file=${tls.ca}`] : []),
    ],
};

const mysqlCommon = (data) => [
    '--no-defaults', `--datadir=${data}`, '--innodb-buffer-pool-size=32M', '--innodb-stats-auto-recalc=0', ...(AS_ROOT ? ['--user=root'] : []),
];

const mysqlFamily = {
    database: '',
    ready: /ready for connections/,
    socket: ({ folder }) => path.join(folder, 'mysql.sock'),
    args({ folder, data, host, port, socket, tls }) {
        const account = writeIn(folder, 'account.sql', [
            `CREATE USER IF NOT EXISTS ${USER} IDENTIFIED BY '${PASSWORD}';`,
            `GRANT ALL ON *.* TO ${USER} WITH GRANT OPTION;`,
            `ALTER USER root@localhost IDENTIFIED BY '${PASSWORD}';`,
        ].join('\n'));
        return [
            ...mysqlCommon(data), ...this.settings, `--bind-address=${host}`, `--port=${port}`, `--socket=${socket}`,
            `--init-file=${account}`, `--tmpdir=${folder}`, '--skip-name-resolve', '--skip-log-bin',
            '--innodb-flush-log-at-trx-commit=2', '--innodb-flush-method=nosync', '--innodb-doublewrite=0',
            '--character-set-server=utf8mb4', '--max-connections=200', '--max-allowed-packet=64M',
            ...(tls ? [`--ssl-cert=${tls.cert}`, `--ssl-key=${tls.key}`, `--ssl-ca=${tls.ca}`] : []),
        ];
    },
};

const mariadb = {
    ...mysqlFamily,
    program: which('mariadbd'),
    scheme: 'mariadb',
    settings: ['--innodb-log-file-size=8M', '--debug-no-sync'],
    initialise({ data }) {
        return output('mariadb-install-db', [...mysqlCommon(data), ...this.settings, '--skip-test-db']);
    },
};

const mysql = {
    ...mysqlFamily,
    program: condaProgram('mysql', 'mysqld'),
    scheme: 'mysql',
    settings: ['--innodb-redo-log-capacity=16M', '--mysqlx=OFF'],
    initialise({ data }) {
        return output(this.program, [...mysqlCommon(data), ...this.settings, '--initialize-insecure']);
    },
};

const mongodb = {
    program: condaProgram('mongodb', 'mongod') ?? which('mongod'),
    scheme: 'mongodb',
    database: 'admin',
    query: '?authSource=admin',
    ready: /Waiting for connections/,
    socket: ({ folder, port }) => path.join(folder, `mongodb-${port}.sock`),
    /** The first user can be made only on a running server, from loopback. */
    async initialise(server) {
        fs.mkdirSync(server.data);
        await server.restart();
        const client = await mongoClient({ host: server.host, port: server.port });
        await client.db('admin').command({ createUser: USER, pwd: PASSWORD, roles: ['root'] });
        await client.close();
        await server.shutDown();
    },
    args({ folder, data, host, port, tls, replicaSet }) {
        const pem = () => writeIn(folder, 'server.pem', fs.readFileSync(tls.key, 'utf8') + fs.readFileSync(tls.cert, 'utf8'));
        return [
            '--dbpath', data, '--bind_ip', host, '--port', port, '--unixSocketPrefix', folder, '--auth',
            '--wiredTigerCacheSizeGB', '0.25', '--wiredTigerEngineConfigString', 'log=(prealloc=false,file_max=4MB)',
            '--setParameter', 'diagnosticDataCollectionEnabled=false', '--setParameter', 'enableTestCommands=1',
            '--setParameter', 'scramSHA256IterationCount=5000', // the fewest that it takes: a login costs more than most tests
            ...(replicaSet ? ['--replSet', 'test', '--keyFile', writeIn(folder, 'members.key', 'testmembers')] : []),
            ...(tls ? ['--tlsMode', 'requireTLS', '--tlsCertificateKeyFile', pem(), '--tlsCAFile', tls.ca,
                '--tlsAllowConnectionsWithoutCertificates'] : []),
        ];
    },
};

const redis = {
    program: which('redis-server'),
    scheme: 'redis',
    user: 'default',
    database: '0',
    ready: /Ready to accept connections/,
    socket: ({ folder }) => path.join(folder, 'redis.sock'),
    args: ({ folder, host, port, socket, tls }) => [
        '--dir', folder, '--bind', host, '--unixsocket', socket, '--requirepass', PASSWORD, '--save', '',
        ...(tls ? ['--port', 0, '--tls-port', port, '--tls-cert-file', tls.cert, '--tls-key-file', tls.key,
            '--tls-ca-cert-file', tls.ca, '--tls-auth-clients', 'no'] : ['--port', port]),
    ],
};

const SYSTEM_RECIPES = { postgres, mariadb, mysql, mongodb, redis };

/** For PostgreSQL and Redis, `prefix` may name a folder in the cache that has another build: newest, extensions, valkey. */
export function recipeOf(engine, prefix = process.env[`AGENTDB_TEST_${engine.toUpperCase()}`]) {
    if (!prefix) return SYSTEM_RECIPES[engine];
    if (engine === 'redis') return { ...redis, program: condaProgram(prefix, 'valkey-server') ?? condaProgram(prefix, 'redis-server') };
    // No other user can enter root's cache folder, so root goes by another id.
    return { ...postgres, program: condaProgram(prefix, 'postgres'), owner: undefined, wrapper: AS_ROOT ? ['unshare', '--map-user=1000'] : [] };
}

export const RECIPES = Object.fromEntries(Object.keys(SYSTEM_RECIPES).map((engine) => [engine, recipeOf(engine)]));

/** The npm driver, connected to a test server. The caller closes it. */
export async function mongoClient({ host, port, user, password, tls }) {
    const { MongoClient } = await import('mongodb');
    return MongoClient.connect(`mongodb://${host}:${port}`, {
        directConnection: true,
        ...(user && { auth: { username: user, password }, authSource: 'admin' }),
        ...(tls && { tls: true, tlsInsecure: true }),
    });
}
