// Warm Redis connections: reused when they are clean, and never otherwise.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eachEngine } from '../../support/database.mjs';
import { openDriver } from '../../support/driver.mjs';

/** read() and write() give the values, or the error's message. */
function session(t, uri) {
    const driver = openDriver(t, uri);
    const via = (path) => async (command) => {
        const { rows, error } = await driver[path](command, { maxRows: 100, maxCellChars: 100, timeout: 2000 });
        return error?.message ?? rows.map(({ value }) => value);
    };
    return { read: via('read'), write: via('write') };
}

eachEngine(['redis'], 'warm connections', (db) => {
    test('one serves many reads, errors among them', async (t) => {
        const { read } = session(t, db.uri);
        const id = await read('CLIENT ID');
        assert.match(await read('GET list'), /^WRONGTYPE/);
        assert.deepEqual(await read('GET word'), ['here']);
        assert.deepEqual(await read('CLIENT ID'), id);
    });

    test('the rest of a reply that was cut never answers the next command', async (t) => {
        const { read } = session(t, db.uri);
        for (const command of ['LRANGE list 0 -1', 'GET long', 'MGET long word']) {
            assert.ok(Array.isArray(await read(command)));
            assert.deepEqual(await read('GET word'), ['here'], command);
        }
    });

    test('no state reaches the next call, even from a command that the guard would refuse', async (t) => {
        const { read, write } = session(t, db.uri);
        for (const command of ['SELECT 5', 'MULTI', 'SUBSCRIBE news', 'MONITOR', 'CLIENT SETNAME x', 'HELLO 3', 'RESET']) {
            await write(command);
            assert.deepEqual([await read('GET word'), await read('CLIENT GETNAME')], [['here'], [null]], command);
        }
    });

    test('one that the server has closed is replaced', async (t) => {
        const { read, write } = session(t, db.uri);
        await db.exec(`CLIENT KILL ID ${await read('CLIENT ID')}`);
        assert.deepEqual(await write('INCR once'), [1]);
    });
}, (db) => db.exec(`SET word here\nSETRANGE long 99999 x\nRPUSH list ${'x '.repeat(500)}`));
