// A session of the engine's own client that stays open: a second user of the database, or a quick way to dump it.
import { createInterface } from 'node:readline';
import { clientOf } from './database.mjs';
import { launch } from './system.mjs';

const END = 'agentdb-test-end';

/** ask(sql) gives the lines that it prints. The SQL must end in a semicolon. The session ends with the test. */
export function ownSession(t, db) {
    const { command, args, env } = clientOf(db);
    const client = launch(command, args, { env });
    client.child.stdout.removeAllListeners('data'); // too much to keep
    const lines = createInterface({ input: client.child.stdout })[Symbol.asyncIterator]();
    t.after(() => { client.end(); return client.done; });

    async function ask(sql) {
        client.write(`${sql}\n${db.engine === 'redis' ? `ECHO ${END}` : `SELECT '${END}';`}\n`);
        const printed = [];
        for (let line = await lines.next(); line.value !== END; line = await lines.next()) {
            if (line.done) throw new Error(`${command} ended: ${(await client.done).stderr}\n${sql}`);
            printed.push(line.value);
        }
        return printed;
    }
    return { ask };
}
