// A warm PostgreSQL session without gates, and the topologies that stand between users and a server.
import fs from 'node:fs';
import path from 'node:path';
import { openDriver } from './driver.mjs';
import { recipeOf } from './server-recipes.mjs';
import { uriOf } from './servers.mjs';
import { freePort, launch, scratchFolder, waitUntil, which } from './system.mjs';

/** openDriver() whose read() and write() give { cells }, the first cell of up to ten rows as text, or the error. */
export function warmSession(t, uri, { timeout = 30_000, env } = {}) {
    const driver = openDriver(t, uri, { env });
    const asText = (cell) => (typeof cell === 'string' ? cell : JSON.stringify(cell));
    const via = (path) => async (sql) => {
        const { rows, error } = await driver[path](sql, { maxRows: 10, timeout });
        return error ? { ...error, unknown: error.unknownTable ?? error.unknownColumn } : { cells: rows.map((row) => asText(Object.values(row)[0])) };
    };
    return { read: via('read'), write: via('write') };
}

/** How many other sessions of the database are running a statement. */
export async function busySessions(db) {
    return Number(await db.exec(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
        AND state = 'active' AND backend_type = 'client backend' AND pid <> pg_backend_pid()`));
}

export const untilBusy = (db) => waitUntil(() => busySessions(db), 'the statement to start');
export const untilIdle = (db) => waitUntil(async () => await busySessions(db) === 0, 'the statement to stop', 5000);

/** The database through PgBouncer in transaction mode, with a single server connection that all clients share. */
export async function throughPgBouncer(t, db) {
    const port = await freePort();
    const folder = scratchFolder({
        users: `"${db.user}" "${db.password}"\n`,
        'pgbouncer.ini': [
            '[databases]', `* = host=${db.host} port=${db.port}`,
            '[pgbouncer]', 'listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir =',
            'auth_type = md5', 'auth_file = users', 'pool_mode = transaction', 'default_pool_size = 1', '',
        ].join('\n'),
    });
    fs.chmodSync(folder, 0o755);
    const bouncer = launch(which('pgbouncer'), [path.join(folder, 'pgbouncer.ini')], { cwd: folder, ...recipeOf('postgres', '').owner });
    t.after(() => bouncer.kill('SIGKILL') && bouncer.done);
    await bouncer.waitFor(/process up/);
    return { ...db, port, uri: uriOf({ ...db, port }) };
}
