// Impact and undo on MongoDB: what is shown, what cannot be undone, and other clients and kills at the worst moments.
import assert from 'node:assert/strict';
import { before, beforeEach, describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { freshDatabase } from '../support/database.mjs';
import { faultyProxy } from '../support/faults.mjs';
import { numbered } from '../support/mongodb.mjs';
import { needsServer, startServer, uriOf } from '../support/servers.mjs';

const RAISE = { action: 'update', query: { n: { $gte: 0 } }, update: { $inc: { n: 10 } } };

for (const replicaSet of [false, true]) {
    describe(`changes ${replicaSet ? 'on a replica set' : 'on a server alone'} (mongodb)`, needsServer('mongodb'), () => {
        let db, items, box, proxy, uri;
        const ask = (args) => box.call('db_query', { uri, collection: 'items', ...args });
        const write = (args) => ask({ readOnly: false, keepUndo: true, ...args });
        const impactOf = async (args) => (await ask({ dryRun: true, ...args })).impact;
        const undo = (id, args) => box.call('db_undo', { uri, id, readOnly: false, ...args });
        const numbers = async () => (await items.find().sort({ _id: 1 }).toArray()).map(({ n }) => n);

        before(async () => {
            db = await freshDatabase('mongodb', replicaSet ? { server: await startServer('mongodb', { replicaSet }) } : {});
            proxy = await faultyProxy(db);
            uri = `${uriOf({ ...db, port: proxy.port })}&directConnection=true`;
            items = db.mongo.collection('items');
        });
        beforeEach(async () => {
            box = sandbox();
            await items.drop();
            await items.insertMany(numbered(3, (n) => ({ n })));
        });

        test('nobody is asked about a malformed write', async () => {
            for (const [args, why] of [[{ ...RAISE, update: { n: 1 } }, /where an operator belongs/], [{ action: 'insert', query: { a: { $oid: 'x' } } }, /\$oid/]]) {
                const { error } = await askingSandbox(db).call('db_query', { collection: 'items', readOnly: false, ...args });
                assert.equal(error.kind, 'validation');
                assert.match(error.message, why);
            }
        });

        test('the impact sees a repeated _id, and foretells no failure for $near', async () => {
            const { summary, warnings } = await impactOf({ action: 'insert', query: [{ _id: 7 }, { _id: 7 }] });
            assert.equal(summary, 'Inserts up to 2 items. Can be undone.');
            assert.match(warnings[0], /the same _id/);
            await items.updateOne({ _id: 1 }, { $set: { at: [1, 1] } });
            await items.createIndex({ at: '2d' });
            const nearest = await impactOf({ action: 'deleteOne', query: { at: { $near: [0, 0] } } });
            assert.deepEqual(nearest.warnings, ['There is no sample, since only the write itself can work out this $near.']);
        });

        test('a document that has changed since stops the whole undo', async () => {
            const { undo: { id } } = await write(RAISE);
            await items.updateOne({ _id: 1 }, { $set: { n: 50 } });
            const { error } = await undo(id);
            assert.equal(error.kind, 'policy');
            assert.match(error.message, /items.*1/);
            assert.deepEqual(await numbers(), [10, 50, 12]);
        });

        test("another client's change between the images and the write is kept", async () => {
            proxy.onRequest(/updates/, () => items.updateOne({ _id: 1 }, { $set: { n: 50 } }));
            const answer = await write(RAISE);
            assert.deepEqual([answer.affectedRows, await numbers()], [3, [10, 60, 12]]);
            assert.ok((await undo(answer.undo.id)).ok);
            assert.deepEqual(await numbers(), [0, 50, 2]);
        });

        test('an undo that a unique index stops half way changes nothing, and can be tried again', async () => {
            await items.createIndex({ n: 1 }, { unique: true });
            const { undo: { id } } = await write(RAISE);
            await items.insertOne({ _id: 3, n: 0 });
            assert.match((await undo(id)).error.message, /nothing was changed.*duplicate key/);
            assert.deepEqual(await numbers(), [10, 11, 12, 0]);
            await items.deleteOne({ _id: 3 });
            assert.ok((await undo(id)).ok);
            assert.deepEqual(await numbers(), [0, 1, 2]);
        });

        test('of an insert that stops, the part that stays can be undone', async () => {
            const answer = await write({ action: 'insert', query: [{ _id: 7, n: 7 }, { _id: 1, n: 1 }, { _id: 8, n: 8 }] });
            assert.deepEqual([answer.error.outcome, await numbers()], ['partial', [0, 1, 2, 7]]);
            assert.ok((await undo(answer.undo.id)).ok);
            assert.deepEqual(await numbers(), [0, 1, 2]);
        });

        test('a write whose process is killed as it takes effect has its record', async () => {
            const args = JSON.stringify({ uri, collection: 'items', readOnly: false, keepUndo: true, ...RAISE });
            const writer = box.start(['call', 'db_query', args], { input: '' });
            proxy.onRequest(replicaSet ? /commitTransaction/ : /updates/, () => proxy.afterReplyBytes(1, () => {
                writer.child.kill('SIGKILL');
                return writer.done;
            }));
            await writer.done;
            assert.deepEqual(await numbers(), [10, 11, 12]);
            const [{ id }] = (await box.call('db_undo', {})).rows;
            if (!replicaSet) assert.match((await undo(id, { dryRun: true })).impact.warnings.join(), /interrupted/);
            assert.ok((await undo(id)).ok);
            assert.deepEqual(await numbers(), [0, 1, 2]);
        });

        if (replicaSet) return;

        test('an update shows the fields that change', async () => {
            const impact = await impactOf({ action: 'update', query: { n: { $lt: 2 } }, update: { $inc: { n: 5 }, $set: { seen: true } } });
            assert.equal(impact.summary, 'Updates 2 items. Can be undone.');
            assert.deepEqual(impact.sample[1], { table: 'items', key: { _id: 1 }, before: { n: 1 }, after: { n: 6, seen: true } });
        });

        test('what reads cannot settle is never counted', async () => {
            for (const query of [{ $where: 'this.n > 0' }, { $sampleRate: 0.5 }]) {
                assert.equal((await impactOf({ action: 'delete', query })).changes[0].basis, 'estimated');
            }
        });

        test('$out says what it replaces, and that it is for good', async () => {
            await db.mongo.collection('copy').insertMany(numbered(5));
            const impact = await impactOf({ action: 'aggregate', query: [{ $match: { n: 1 } }, { $out: 'copy' }] });
            assert.deepEqual(impact.changes.map(({ table, action, rows }) => [table, action, rows]), [['copy', 'truncate', 5], ['copy', 'insert', 1]]);
            assert.equal(impact.undoable, false);
        });

        test('a document that its validator would not let back in is told beforehand', async () => {
            await db.mongo.command({ collMod: 'items', validator: { n: { $gt: 0 } } });
            const mend = { action: 'update', query: { n: 0 }, update: { $set: { n: 5 } } };
            assert.match((await impactOf(mend)).whyNot, /validator/);
            assert.deepEqual([(await write(mend)).error.kind, await numbers()], ['policy', [0, 1, 2]]);
            assert.equal((await impactOf({ ...mend, query: { n: 1 } })).undoable, true);
        });

        test('a capped collection and a record past its limit are told beforehand', async () => {
            await db.mongo.createCollection('ring', { capped: true, size: 4096 });
            assert.match((await impactOf({ collection: 'ring', action: 'insert', query: {} })).whyNot, /capped/);
            await items.updateMany({}, { $set: { filler: 'x'.repeat(12 << 20) } });
            assert.match((await impactOf(RAISE)).whyNot, /64 MiB/);
            assert.deepEqual([(await write(RAISE)).error.kind, await items.countDocuments({ n: { $gt: 2 } })], ['policy', 0]);
        });
    });
}
