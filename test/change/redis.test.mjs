// Impact and undo on Redis: what is shown, what cannot be undone, and other clients and kills at the worst moments.
import assert from 'node:assert/strict';
import { before, beforeEach, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { eachEngine } from '../support/database.mjs';
import { faultyProxy } from '../support/faults.mjs';
import { uriOf } from '../support/servers.mjs';

eachEngine(['redis'], 'changes', (db) => {
    let box, proxy, uri;
    const write = (query, args) => box.call('db_query', { uri, query, readOnly: false, allowDestructive: true, keepUndo: true, ...args });
    const impactOf = async (query, args) => (await box.call('db_query', { uri, query, dryRun: true, ...args })).impact;
    const undo = (id, args) => box.call('db_undo', { uri, id, readOnly: false, ...args });

    before(async () => {
        proxy = await faultyProxy(db);
        uri = uriOf({ ...db, port: proxy.port });
    });
    beforeEach(() => {
        box = sandbox();
        return db.exec('FLUSHDB\nSET n 1 PXAT 99999999999999\nHSET h a 1 b 2');
    });

    test('the impact shows values, lost expiries and refusals', async () => {
        const setting = await impactOf('SET n 2');
        assert.deepEqual([setting.summary, setting.sample, setting.warnings], ['Updates the key n. Can be undone.',
            [{ table: 'n', key: { key: 'n' }, before: { value: '1' }, after: { value: '2' } }], ['The key n has an expiry, which this removes.']]);
        assert.deepEqual((await impactOf('DEL h missing')).sample.map(({ before }) => before), [{ type: 'hash', length: 2 }]);
        assert.match((await impactOf('LPUSH h x')).warnings[0], /holds a hash, not a list/);
        assert.deepEqual((await impactOf('FLUSHDB')).changes.map(({ action, rows }) => [action, rows]), [['truncate', 2]]);
    });

    test('the impact tells a key that goes from one that shrinks or is left alone', async () => {
        await db.exec('RPUSH l a b c\nZADD z 1 a 2 b');
        for (const [query, summary, warnings = []] of [
            ['LTRIM l 1 0', 'Deletes the key l'], ['LTRIM l -1 -1', 'Updates the key l', ['It takes 2 of the 3 items of l.']],
            ['ZREMRANGEBYSCORE z -inf +inf', 'Deletes the key z'], ['EXPIREAT h 1', 'Deletes the key h'], ['PEXPIREAT h 99999999999999', 'Updates the key h'],
            ['LREM gone 0 a', 'Updates nothing at the key gone'], ['LREM l 0 a', 'Updates the key l (perhaps)'],
            ['SET n 2 XX', 'Updates the key n', ['The key n has an expiry, which this removes.']],
            ['RENAME gone n', 'Deletes nothing at the key gone, and updates nothing at the key n', ['There is no key gone, so the server will refuse.']],
            ['LMOVE l h LEFT LEFT', 'Updates nothing at the key l and nothing at the key h', ['The key h holds a hash, not a list, so the server will refuse.']],
        ]) {
            const impact = await impactOf(query);
            assert.deepEqual([impact.summary, impact.warnings], [`${summary}. Can be undone.`, warnings]);
        }
    });

    test('nobody is asked about a command that lacks an argument', async () => {
        const { stderr } = await askingSandbox(db).run(['query', '--write', '--wait', 1, 'SET n']);
        assert.match(stderr, /^error.*wrong number of arguments for SET/);
    });

    test('what cannot be undone says why, and does not run where a record is demanded', async () => {
        await db.exec('ACL SETUSER limited on >pass ~* +@all -restore\nSETRANGE huge 40000000 x');
        for (const [query, why, args] of [
            ["EVAL \"return redis.call('DEL', 'n')\" 0", /not known/], ['BLPOP q 1', /waits/], ['MOVE n 1', /another database/], ['DEL n huge', /64 MiB/],
            ['DEL n', /refuses RESTORE/, { uri: uriOf({ ...db, user: 'limited', password: 'pass' }) }],
        ]) {
            assert.match((await impactOf(query, args)).whyNot, why);
            assert.equal((await write(query, args)).error.kind, 'policy');
        }
        assert.equal(await db.exec('GET n'), '1');
    });

    test('the undo of a write that changed nothing changes nothing', async () => {
        const answer = await undo((await write('SET n 2 NX')).undo.id);
        assert.deepEqual([answer.error, answer.affectedRows, await db.exec('GET n')], [undefined, 0, '1']);
    });

    test('a key that has changed since, or only its expiry, stops the whole undo', async () => {
        for (const change of ['SET a 9', 'EXPIRE a 5000']) {
            const { undo: { id } } = await write('MSET a 1 n 2');
            await db.exec(change);
            const { error } = await undo(id);
            assert.deepEqual([error.kind, await db.exec('GET n')], ['policy', '2']);
            assert.match(error.message, /\ba\b/);
        }
    });

    test('a change in the last moment of an undo stops it too', async () => {
        const { undo: { id } } = await write('INCR n');
        proxy.onRequest(/EXEC/, () => db.exec('INCR n'));
        assert.deepEqual([(await undo(id)).error.kind, await db.exec('GET n')], ['policy', '3']);
    });

    test("another client's change just before the write is kept", async () => {
        proxy.onRequest(/EXEC/, () => db.exec('INCRBY n 10'));
        const answer = await write('INCR n');
        assert.deepEqual(answer.rows, [{ value: 12 }]);
        assert.ok((await undo(answer.undo.id)).ok);
        assert.equal(await db.exec('GET n\nPEXPIRETIME n'), '11\n99999999999999');
    });

    test('a large hash that is stored anew has not changed', async () => {
        const fields = [...Array(900).keys()].map((i) => `f${i} ${i}`);
        await db.exec(`HSET big ${fields.join(' ')}`);
        const { undo: { id } } = await write('HSET big extra 1');
        await db.exec(`DEL big\nHSET big ${fields.map((field) => `x${field}`).join(' ')} ${fields.reverse().join(' ')} extra 1
            HDEL big ${fields.map((field) => `x${field.split(' ')[0]}`).join(' ')}`);
        assert.ok((await undo(id)).ok);
        assert.equal(await db.exec('HLEN big'), '900');
    });

    test('a reply that a cap cuts leaves the record whole', async () => {
        await db.exec('RPUSH q a b c d');
        const answer = await write('LPOP q 3', { maxRows: 1 });
        assert.deepEqual([answer.truncated, (await undo(answer.undo.id, { dryRun: true })).impact.warnings], [true, []]);
        assert.ok((await undo(answer.undo.id)).ok);
        assert.equal(await db.exec('LLEN q'), '4');
    });

    test('a write whose process is killed as it takes effect has its record', async () => {
        const writer = box.start(['call', 'db_query', JSON.stringify({ uri, query: 'DEL h', readOnly: false, keepUndo: true })], { input: '' });
        proxy.onRequest(/EXEC/, () => proxy.afterReplyBytes(1, () => {
            writer.child.kill('SIGKILL');
            return writer.done;
        }));
        await writer.done;
        assert.equal(await db.exec('EXISTS h'), '0');
        const [{ id }] = (await box.call('db_undo', {})).rows;
        assert.match((await undo(id, { dryRun: true })).impact.warnings.join(), /interrupted/);
        assert.ok((await undo(id)).ok);
        assert.equal(await db.exec('HGET h b'), '2');
    });
});
