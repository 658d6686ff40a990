// Undo records as files, db_undo as a write, and what a kill or a full disk leaves.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { program, sandbox } from '../support/agentdb.mjs';
import { askingSandbox } from '../support/approval.mjs';
import { savedFile } from '../support/connections.mjs';
import { freshDatabase } from '../support/database.mjs';
import { faultyProxy } from '../support/faults.mjs';
import { CLIENTS, connectFor } from '../support/mcp.mjs';
import { needsServer, uriOf } from '../support/servers.mjs';
import { waitUntil } from '../support/system.mjs';
import { WRITE, checksumOf, dump, idAged, undoer } from '../support/undo.mjs';

const DAY = 24 * 60 * 60 * 1000;
const UPDATE = "UPDATE notes SET text = 'written-value' WHERE id = 1";

async function notes(engine = 'sqlite') {
    const db = await freshDatabase(engine);
    await db.exec("CREATE TABLE notes (id int PRIMARY KEY, text text); INSERT INTO notes VALUES (1, 'earlier-value'), (2, NULL)");
    return db;
}

describe('a record', () => {
    test('is owner-only, lasts 7 days, and is the only file with row data', async () => {
        const { box, folder, files, attempt, undo } = undoer(await notes());
        const { id, expires } = (await attempt(UPDATE)).undo;
        assert.ok(Math.abs(Date.parse(expires) - Date.now() - 7 * DAY) < 60_000);
        assert.deepEqual(files(), [`${id}.record`]);
        const file = path.join(folder, files()[0]);
        assert.deepEqual([folder, file].map((each) => fs.statSync(each).mode & 0o777), [0o700, 0o600]);

        const [young, old] = [7 * DAY - 3_600_000, 7 * DAY].map(idAged);
        for (const aged of [young, old]) fs.copyFileSync(file, path.join(folder, `${aged}.record`));
        assert.match((await undo(old)).error.message, /there is no undo record/);
        const back = await undo(young);
        assert.deepEqual(files(), [`${young}.used`, `${id}.record`, `${back.undo.id}.record`]);

        const log = fs.readFileSync(path.join(box.state, 'audit.jsonl'), 'utf8');
        const last = JSON.parse(log.trim().split('\n').at(-1));
        assert.deepEqual([last.statement, last.undoes, last.undo, last.outcome], [`undo ${young}`, young, back.undo.id, 'ok']);
        assert.doesNotMatch(log + fs.readFileSync(path.join(folder, `${young}.used`)), /earlier-value|written-value/);
    });

    test('that is damaged, or of a later release, is refused', async () => {
        const { folder, keep, blocked } = undoer(await notes());
        const id = await keep(UPDATE), file = path.join(folder, `${id}.record`), text = fs.readFileSync(file, 'latin1');
        for (const [changed, why] of [
            [text.replace('earlier', 'Earlier'), /damaged/], [text.slice(0, -70), /damaged/], ['', /damaged/],
            [text.replace('undo 1', 'undo 2'), /a later release/],
        ]) {
            fs.writeFileSync(file, changed, 'latin1');
            await blocked(id, why);
        }
    });

    test('of version 1 still works', async () => {
        const db = await freshDatabase('sqlite');
        await db.exec(`CREATE TABLE kinds (name text PRIMARY KEY, value); INSERT INTO kinds VALUES ('updated', NULL), ('inserted', 0)`);
        const stored = fs.readFileSync(new URL('version-1.record', import.meta.url));
        assert.deepEqual(stored.subarray(-64), checksumOf(stored.subarray(0, -64)));
        // Only the database's path differs from the one that it was written for.
        const moved = Buffer.from(stored.subarray(0, -64).toString('latin1').replace(/"place":"[^"]*"/, `"place":"sqlite ${fs.realpathSync(db.path)}"`), 'latin1');
        const { folder, undo } = undoer(db), id = idAged(0);
        fs.mkdirSync(folder, { recursive: true });
        fs.writeFileSync(path.join(folder, `${id}.record`), Buffer.concat([moved, checksumOf(moved)]));
        assert.equal((await undo(id)).affectedRows, 5);
        assert.deepEqual(await db.rows('SELECT name, quote(value) FROM kinds ORDER BY 1'),
            [['bytes', "X'00FF'"], ['float', '0.5'], ['integer', '9007199254740993'], ['updated', "'é'"]]);
    });

    test('serves only its own database', async () => {
        const box = sandbox(), mine = undoer(await notes(), box), other = undoer(await notes(), box);
        const id = await mine.keep('DELETE FROM notes WHERE id = 1');
        assert.match((await other.undo(id)).error.message, /is of another database/);
        assert.deepEqual((await other.call('db_undo')).rows, []);
        assert.match((await mine.undo('../audit.jsonl')).error.message, /there is no undo record/);
    });

    test('is used once, however many try at the same time', async () => {
        const { keep, undo } = undoer(await notes());
        const id = await keep(UPDATE);
        const answers = await Promise.all([1, 2, 3].map(() => undo(id)));
        assert.deepEqual(answers.map(({ error }) => error?.kind ?? 'ok').sort(), ['ok', 'policy', 'policy']);
    });
});

describe('who keeps one', () => {
    test('an approved write does, and its undo waits for a person too', async () => {
        const db = await notes(), box = askingSandbox(db), before = await dump(db);
        const { shown, answer } = await box.approved({ query: UPDATE });
        assert.match(JSON.stringify(shown), /Can be undone/);
        const { id } = answer.undo;
        assert.match((await box.call('db_undo', { id })).hint, /readOnly:false/);

        const asker = box.start(['undo', id, '--write', '--purpose', 'wrong row'], { input: '' });
        const [request] = await waitUntil(async () => (await box.inner('waiting')).length && box.inner('waiting'), 'a request');
        assert.match(JSON.stringify(request), /wrong row/);
        assert.match(JSON.stringify(request), /earlier-value/);
        await box.inner('answer', request.id, request.digest);
        assert.equal((await asker.done).status, 0);
        assert.deepEqual(await dump(db), before);
    });

    test('nobody is asked about a write or an undo that could not run', async () => {
        const db = await notes(), box = askingSandbox(db);
        const { id } = (await box.approved({ query: UPDATE })).answer.undo;
        await db.exec('DELETE FROM notes');
        assert.match((await box.call('db_undo', { id, readOnly: false })).error.message, /has been deleted since/);
        assert.match((await box.call('db_query', { query: 'DROP TABLE notes', keepUndo: true, ...WRITE })).error.message, /changes the schema/);
    });

    test('the setting adds all writes, or leaves only those that demand it', async () => {
        const db = await notes(), box = askingSandbox(db), allowed = { env: { AGENTDB_WRITES: 'allow' } };
        const [{ name }] = (await box.call('db_list')).profiles;
        const write = (more) => box.call('db_query', { query: 'UPDATE notes SET text = random() WHERE id = 1', ...WRITE, ...more }, allowed);
        assert.equal((await write()).undo, undefined);
        await box.run(['set', name, 'undo=on']);
        assert.ok((await write()).undo);
        assert.match((await write({ query: 'CREATE TABLE more (a)' })).notices[0], /cannot be undone: it changes the schema/);

        fs.writeFileSync(savedFile(box), fs.readFileSync(savedFile(box), 'utf8').replace('"on"', '"off"'));
        const { shown, answer } = await box.approved({ query: UPDATE });
        assert.deepEqual([answer.ok, answer.undo], [true, undefined]);
        assert.match(JSON.stringify(shown), /undo setting is off/);
        assert.ok((await write({ keepUndo: true })).undo);
    });
});

describe('db_undo', () => {
    test('shows nothing past a mask, and does not reach what is hidden', async () => {
        const db = await freshDatabase('sqlite'), box = askingSandbox(db, { env: { AGENTDB_WRITES: 'allow' } });
        await db.exec("CREATE TABLE people (email text PRIMARY KEY, n int); INSERT INTO people VALUES ('private-value', 1)");
        const [{ name }] = (await box.call('db_list')).profiles;
        const { id } = (await box.call('db_query', { query: 'DELETE FROM people', keepUndo: true, ...WRITE })).undo;
        await box.run(['set', name, 'mask=people.email']);
        const shown = JSON.stringify(await box.call('db_undo', { id, dryRun: true }));
        await db.exec("INSERT INTO people VALUES ('private-value', 2)");
        const refusal = JSON.stringify(await box.call('db_undo', { id, readOnly: false }));
        for (const text of [shown, refusal]) assert.ok(text.includes('masked:') && !text.includes('private-value'), text);

        await box.run(['set', name, 'hide=people']);
        assert.match((await box.call('db_undo', { id, readOnly: false })).error.message, /is hidden now/);
        assert.deepEqual((await box.call('db_undo')).rows.map(({ changes, statement }) => [changes, statement]), [['1 changed', '']]);
    });

    test('on the command line, lists, shows and takes back without being told the connection', async () => {
        const db = await notes(), box = sandbox(), before = await dump(db);
        const written = await box.run(['query', '-c', db.path, '--write', '--keep-undo', UPDATE]);
        const [, id] = written.stderr.match(/agentdb undo (\w+) --write/);
        const [row, ...more] = JSON.parse((await box.run(['undo'])).stdout);
        assert.deepEqual([row.id, row.changes, row.statement, row.state, more],
            [id, 'notes: 1 updated', 'UPDATE notes SET text = ? WHERE id = ?', 'committed', []]);
        assert.equal((await box.run(['undo', '-C', path.dirname(db.path)])).stdout, '[]\n');

        const { changes, sample } = JSON.parse((await box.run(['undo', id, '--dry-run'])).stdout);
        assert.deepEqual(changes, [{ table: 'notes', action: 'update', rows: 1, basis: 'counted' }]);
        assert.deepEqual(sample, [{ table: 'notes', key: { id: 1 }, before: { text: 'written-value' }, after: { text: 'earlier-value' } }]);
        assert.equal((await box.run(['undo', id])).status, 3);
        assert.equal((await box.run(['undo', id, '--write'], { env: { AGENTDB_WRITES: 'deny' } })).status, 3);
        assert.equal((await box.run(['undo', id, '--write'])).status, 0);
        assert.deepEqual(await dump(db), before);
    });

    test('over MCP, answers pending and runs once it is approved', async (t) => {
        const db = await notes(), box = askingSandbox(db), before = await dump(db);
        const { id } = (await box.approved({ query: UPDATE })).answer.undo;
        const agent = await connectFor(t, box, CLIENTS[0], { flags: ['--wait', '1'] });
        const { error, approval } = await agent.call('db_undo', { id, readOnly: false });
        assert.equal(error.kind, 'pending');
        const [request] = await box.inner('waiting');
        await box.inner('answer', request.id, request.digest);
        assert.equal((await agent.call('db_undo', { id, readOnly: false, approval })).affectedRows, 1);
        assert.deepEqual(await dump(db), before);
    });
});

describe('a fault leaves no change, or the change with its record', needsServer('postgres'), () => {
    const argumentsOf = (uri, more) => JSON.stringify({ uri, readOnly: false, ...more });

    test('when the disk fills, or the process dies while it writes the record', async () => {
        const db = await notes('postgres');
        await db.exec("UPDATE notes SET text = repeat('x', 200000) WHERE id = 1");
        const { box, files, call, keep } = undoer(db);
        const within = (kib, trap, tool, args) => box.run(
            ['-c', `${trap} ulimit -f ${kib}; exec "$@"`, 'bash', program(), 'call', tool, argumentsOf(db.uri, args)], { binary: 'bash' });
        async function expectNoChange(tool, args) {
            const before = await dump(db), listed = (await call('db_undo')).rows;
            for (const kib of [16, 64, 190]) {
                const held = files();
                assert.match(JSON.parse((await within(kib, "trap '' XFSZ;", tool, args)).stdout).error.message, /could not keep the undo record/);
                assert.deepEqual(files(), held);
                assert.notEqual((await within(kib, '', tool, args)).status, 0);
            }
            assert.deepEqual([await dump(db), (await call('db_undo')).rows], [before, listed]);
        }
        await expectNoChange('db_query', { query: UPDATE, keepUndo: true });
        await expectNoChange('db_undo', { id: await keep(UPDATE) });
    });

    for (const isCommitted of [false, true]) {
        test(`when it is killed just ${isCommitted ? 'after' : 'before'} the commit`, async (t) => {
            const db = await notes('postgres'), before = await dump(db), proxy = await faultyProxy(db);
            t.after(() => proxy.close());
            const uri = uriOf({ ...db, port: proxy.port }), { box, call, undo, blocked } = undoer({ ...db, uri });
            const writer = box.start(['call', 'db_query', argumentsOf(uri, { query: UPDATE, keepUndo: true })], { input: '' });
            proxy.onRequest(/FOR UPDATE/, () => proxy.onRequest(/COMMIT/, async () => {
                if (isCommitted) return proxy.stall();
                writer.kill('SIGKILL');
                return proxy.cut();
            }));
            if (isCommitted) {
                await waitUntil(() => db.exec("SELECT 1 FROM notes WHERE text = 'written-value'"), 'the commit');
                writer.kill('SIGKILL');
            }
            await writer.done;
            proxy.resume();

            const [{ id, state }] = (await call('db_undo')).rows;
            assert.equal(state, 'unconfirmed');
            if (isCommitted) assert.ok((await undo(id)).ok);
            else await blocked(id, /has changed since/);
            assert.deepEqual(await dump(db), before);
        });
    }
});
