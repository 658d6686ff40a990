// Other tests prove things by what the harness sees, so its own promises are checked here.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { run, terminal } from '../support/agentdb.mjs';
import { SQL_ENGINES, eachEngine, execOn, freshDatabase } from '../support/database.mjs';
import { mongoClient, needsServer } from '../support/servers.mjs';

eachEngine(SQL_ENGINES, 'a fresh database', (db) => {
    test('gives rows and errors through the engine\'s own client', async () => {
        await db.exec("CREATE TABLE t (id INT, name VARCHAR(9)); INSERT INTO t VALUES (1, '数据😀'), (2, 'b')");
        assert.deepEqual(await db.rows('SELECT * FROM t ORDER BY id'), [['1', '数据😀'], ['2', 'b']]);
        await assert.rejects(db.exec('SELECT * FROM absent'), /absent/);
    });

    if (db.engine !== 'sqlite') {
        test('needs its password', () => assert.rejects(execOn({ ...db, password: 'wrong' }, 'SELECT 1'), /password/));
    }
});

test('MongoDB needs its password', needsServer('mongodb'), async (t) => {
    const db = await freshDatabase('mongodb');
    await db.mongo.collection('c').insertOne({ n: 1 });
    const stranger = await mongoClient({ host: db.host, port: db.port });
    t.after(() => stranger.close());
    await assert.rejects(stranger.db(db.database).collection('c').findOne(), /requires authentication/);
});

test('Redis needs its password', needsServer('redis'), async () => {
    const db = await freshDatabase('redis');
    assert.equal(await db.exec('SET k v\nGET k'), 'OK\nv');
    assert.match(await execOn({ ...db, password: 'wrong' }, 'GET k'), /NOAUTH/);
});

test('a program has a controlling terminal only when asked', async () => {
    const script = ['-c', 'echo "name?" >/dev/tty && read name </dev/tty && echo "hello $name" && exit 7'];
    assert.match((await run(script, { binary: 'sh' })).stderr, /\/dev\/tty/);

    const shell = terminal(script, { binary: 'sh' });
    await shell.waitFor(/name\?/);
    shell.write('you\n');
    const { status, stdout } = await shell.done;
    assert.match(stdout, /hello you/);
    assert.equal(status, 7);
});

test('a sanitizer report fails the test, whatever it expected', () => {
    return assert.rejects(run(['-c', 'exit "${ASAN_OPTIONS##*exitcode=}"'], { binary: 'sh' }), /a sanitizer reported/);
});
