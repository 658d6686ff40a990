// Random writes on MongoDB and Redis, judged by dumps that another client takes: a dry run changes nothing, what it
// counted is what changes, and an undo brings the first dump back. CHANGE_COUNT and CHANGE_SEED set the size of a run.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { freshDatabase } from '../support/database.mjs';
import { documentWrites, keyWrites } from '../support/generate-keyed.mjs';
import { CLIENTS, connectFor } from '../support/mcp.mjs';
import { ownSession } from '../support/own-session.mjs';
import { needsServer, startServer } from '../support/servers.mjs';

const COUNT = Number(process.env.CHANGE_COUNT ?? 80);
const SEED = Number(process.env.CHANGE_SEED ?? 1);
const WRITE = { readOnly: false, allowDestructive: true };

/** What differs between two dumps, as a Map from each key to insert, update or delete. */
function difference(before, after) {
    const keys = [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));
    return new Map(keys.map((key) => [key, !before.has(key) ? 'insert' : !after.has(key) ? 'delete' : 'update']));
}

async function roundTrips(t, db, writes) {
    const agent = await connectFor(t, sandbox(), CLIENTS[0]);
    const call = (tool, args) => agent.call(tool, { uri: db.uri, ...args });
    const tally = { writes: 0, counted: 0, undoable: 0, undone: 0 };
    for (let round = 0; round < COUNT; round++) {
        if (round % 20 === 0) await writes.refill();
        const write = writes.next();
        const context = (answer) => `seed ${SEED}, round ${round}: ${JSON.stringify(write)}\n${JSON.stringify(answer)}`;
        const before = await writes.dump();
        const { impact, ...dry } = await call('db_query', { ...write, dryRun: true });
        assert.ok(dry.ok, context(dry));
        assert.deepEqual(await writes.dump(), before, context(impact));

        const answer = await call('db_query', { ...write, ...WRITE, keepUndo: impact.undoable });
        assert.ok(answer.ok || answer.error.kind === 'database', context(answer));
        const after = await writes.dump();
        const changed = difference(before, after);
        if (answer.ok) {
            tally.writes++;
            tally.counted += impact.changes.every((change) => change.basis === 'counted');
            tally.undoable += impact.undoable;
            await writes.checkImpact({ impact, answer, changed, call, context: context({ impact, answer }) });
        }
        if (!impact.undoable || !changed.size) continue;

        const undone = await call('db_undo', { id: answer.undo?.id, readOnly: false });
        assert.ok(answer.undo && undone.ok, context({ answer, undone }));
        assert.deepEqual(await writes.dump(), before, context(undone));
        tally.undone++;
        if (round % 2) continue;
        const redone = await call('db_undo', { id: undone.undo.id, readOnly: false });
        assert.ok(redone.ok, context(redone));
        assert.deepEqual(await writes.dump(), after, context(redone));
    }
    t.diagnostic(JSON.stringify(tally));
    assert.ok(tally.undone > COUNT / 3 && tally.undoable >= 0.95 * tally.writes, JSON.stringify(tally));
}

describe('random writes (mongodb)', needsServer('mongodb'), () => {
    test('on a server that stands alone', async (t) => {
        const db = await freshDatabase('mongodb');
        await roundTrips(t, db, documentWrites(db, SEED));
    });

    test('on a replica set', async (t) => {
        const server = await startServer('mongodb', { replicaSet: true });
        const db = await freshDatabase('mongodb', { server });
        t.after(() => db.drop().then(server.stop));
        await roundTrips(t, db, documentWrites(db, SEED + 1));
    });
});

test('random writes (redis)', needsServer('redis'), async (t) => {
    const db = await freshDatabase('redis');
    await roundTrips(t, db, keyWrites(ownSession(t, db), SEED));
});
