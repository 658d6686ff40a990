// Throwaway database servers on free loopback ports.
import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { PASSWORD, RECIPES, USER, mongoClient, postgresProgram, recipeOf } from './server-recipes.mjs';
import { CACHE, IS_QUICK, LEFT_TO_FULL_RUN, freePort, needsRecentNode, output, removeFolder, scratchFolder, spawnOwned, waitUntil } from './system.mjs';

export { mongoClient };

/** Options for test() or describe() that skip, by name, when the engine's server is missing. */
export function needsServer(engine, prefix) {
    if (engine !== 'sqlite' && IS_QUICK) return LEFT_TO_FULL_RUN;
    if (engine !== 'sqlite' && !recipeOf(engine, prefix).program) return { skip: `the ${engine} server is not installed` };
    return engine === 'mongodb' ? needsRecentNode() : { skip: false };
}

/** The URI of a database on a server. Any part can be replaced, as in uriOf({ ...server, password: 'wrong' }). */
export function uriOf({ engine, user, password, host, port, tls, database }) {
    const recipe = RECIPES[engine];
    const scheme = engine === 'redis' && tls ? 'rediss' : recipe.scheme;
    const login = `${encodeURIComponent(user)}:${encodeURIComponent(password)}`;
    return `${scheme}://${login}@${host}:${port}/${database}${recipe.query ?? ''}`;
}

/** Servers insist on owning their key, so each gets a copy. */
function copyCertificate(tls, folder) {
    return Object.fromEntries(['cert', 'key', 'ca'].map((part) => {
        const copy = path.join(folder, `tls.${part}`);
        fs.writeFileSync(copy, fs.readFileSync(tls[part]), { mode: 0o600 });
        return [part, copy];
    }));
}

/** A server that has a folder and a port, but no data and no process yet. */
async function planServer(engine, { args = [], host = '127.0.0.1', tls, replicaSet, env, prefix } = {}) {
    const recipe = recipeOf(engine, prefix);
    const folder = scratchFolder();
    const logFile = path.join(folder, 'log');
    let child;

    const running = () => child !== undefined && child.exitCode === null && child.signalCode === null;
    async function end(signal) {
        if (!running()) return;
        child.ref();
        child.kill(signal);
        await once(child, 'exit');
    }

    async function start() {
        if (recipe.owner) await output('chown', ['-R', `${recipe.owner.uid}:${recipe.owner.gid}`, folder]);
        const log = fs.openSync(logFile, 'w');
        const [command, ...words] = [...recipe.wrapper ?? [], recipe.program];
        child = spawnOwned(command, [...words, ...recipe.args(server), ...args].map(String), {
            cwd: folder,
            env: { PATH: process.env.PATH, TZ: 'UTC', ...env },
            stdio: ['ignore', log, log],
            killSignal: recipe.killSignal,
            ...recipe.owner,
        });
        fs.closeSync(log);
        child.unref();
        await waitUntil(() => {
            if (!running()) throw new Error(`${engine} could not start:\n${server.log()}`);
            return recipe.ready.test(server.log());
        }, () => `${engine} to start:\n${server.log()}`, 180_000);
    }

    const server = {
        engine, host, folder, replicaSet,
        port: await freePort(host),
        user: recipe.user ?? USER,
        password: PASSWORD,
        database: recipe.database,
        data: path.join(folder, 'data'),
        tls: tls && copyCertificate(tls, folder),
        get uri() { return uriOf(server); },
        get socket() { return recipe.socket(server); },
        get pid() { return child.pid; },
        log: () => fs.readFileSync(logFile, 'utf8'),
        kill: () => end(recipe.killSignal ?? 'SIGKILL'),
        shutDown: () => end(recipe.stopSignal ?? 'SIGTERM'),
        restart: () => server.shutDown().then(start),
        stop: () => server.kill().then(() => removeFolder(folder)),
    };
    return server;
}

/** Initialising takes seconds and copying does not, so an initialised data folder is kept for each build of a server. */
async function initialisedData(engine, prefix) {
    const recipe = recipeOf(engine, prefix);
    const key = createHash('sha256')
        .update(`${recipe.program} ${fs.statSync(recipe.program).mtimeMs}`)
        .update(fs.readFileSync(new URL('server-recipes.mjs', import.meta.url)))
        .digest('hex').slice(0, 16);
    const kept = path.join(CACHE, 'data', `${engine}-${key}`);
    if (fs.existsSync(kept)) return kept;

    const server = await planServer(engine, { prefix });
    if (recipe.owner) fs.chownSync(server.folder, recipe.owner.uid, recipe.owner.gid);
    await recipe.initialise(server);
    const partial = `${kept}.${path.basename(server.folder)}`;
    fs.mkdirSync(path.dirname(kept), { recursive: true });
    await output('mv', [server.data, partial]);
    try {
        fs.renameSync(partial, kept);
    } catch (error) {
        if (error.code !== 'ENOTEMPTY') throw error; // otherwise another test got there first
        removeFolder(partial);
    }
    return kept;
}

async function electPrimary(server) {
    const client = await mongoClient(server);
    const admin = client.db('admin');
    await admin.command({ replSetInitiate: { _id: 'test', members: [{ _id: 0, host: `${server.host}:${server.port}` }] } });
    await waitUntil(async () => (await admin.command({ hello: 1 })).isWritablePrimary, 'a primary');
    await client.close();
}

/**
 * Starts a private postgres, mariadb, mysql, mongodb or redis, with a user who may do everything.
 *
 * Options: `args` and `env` for the server; `host`, another loopback address; `replicaSet` (MongoDB); `prefix`, as
 * recipeOf() takes it; and `tls`, one of
 * certificates(). With `tls`, MongoDB and Redis accept nothing else, while the SQL servers accept plain connections too.
 *
 * kill() is a crash and shutDown() an orderly end; restart() comes back after either, on the same port and data.
 * stop() ends the server for good, as the end of the test process does.
 */
export async function startServer(engine, options = {}) {
    const server = await planServer(engine, options);
    if (RECIPES[engine].initialise) await output('cp', ['-a', await initialisedData(engine, options.prefix), server.data]);
    await server.restart().catch(async (error) => {
        if (!/already in use/i.test(server.log())) throw error;
        server.port = await freePort(server.host);
        await server.restart();
    });
    if (options.replicaSet) await electPrimary(server);
    return server;
}

/** PostgreSQL's stored form of a password, with one round of SCRAM in place of 4,096. */
function quickVerifier(password) {
    const salt = randomBytes(16), salted = pbkdf2Sync(password, salt, 1, 32, 'sha256');
    const key = (name) => createHmac('sha256', salted).update(`${name} Key`).digest();
    return `SCRAM-SHA-256$1:${salt.toString('base64')}$${createHash('sha256').update(key('Client')).digest('base64')}:${key('Server').toString('base64')}`;
}

/** startServer(), for a server that takes thousands of logins. */
export async function startSharedServer(engine) {
    const server = await startServer(engine);
    if (engine === 'postgres') {
        await output(postgresProgram('psql'), ['-Xq', server.uri, '-c', `ALTER ROLE ${server.user} PASSWORD '${quickVerifier(server.password)}'`]);
    }
    return server;
}

const shared = process.env.AGENTDB_TEST_SERVERS ? JSON.parse(fs.readFileSync(process.env.AGENTDB_TEST_SERVERS)) : {};

/** The server that all tests share, which none may stop or configure. Outside test/run it is started on first use. */
export async function sharedServer(engine) {
    shared[engine] ??= startSharedServer(engine);
    return shared[engine];
}
