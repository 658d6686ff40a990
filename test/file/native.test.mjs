// A file leaves the same database as it does in the engine's own client. The samples were written for these tests, in
// the style of the tools that they are named after; the dumps are made by the real tools.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { run } from '../support/agentdb.mjs';
import { SQL_ENGINES, clientOf, eachEngine, freshDatabase } from '../support/database.mjs';
import { contentsOf, dumpOf, sample } from '../support/files.mjs';
import { output } from '../support/system.mjs';

const BLOG = `CREATE TABLE users (id integer PRIMARY KEY, email varchar(120));
    CREATE TABLE posts (id integer PRIMARY KEY, user_id integer, FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE);
    INSERT INTO users VALUES (1, 'a@example.com'), (2, 'b@example.com'); INSERT INTO posts VALUES (1, 1), (2, 2);`;

const SAMPLES = fs.readdirSync(new URL('samples', import.meta.url));

/** As people run it: with --binary-mode, mariadb would take no DELIMITER from a file with carriage returns. */
function runNatively(db, input) {
    const { command, args, env } = clientOf(db);
    // MariaDB's client would give a MySQL server its own default collation.
    const more = db.engine === 'mysql' ? ['--init-command=SET NAMES utf8mb4'] : [];
    return output(command, [...args.filter((flag) => flag !== '--binary-mode'), ...more], { env, input });
}

/** Runs the bytes both ways, each on a database of its own, and gives the one that agentdb filled. */
async function assertAlike(engine, bytes, { setUp, saved = bytes } = {}) {
    const [ours, theirs] = await Promise.all([freshDatabase(engine), freshDatabase(engine)]);
    if (setUp) await Promise.all([ours.exec(setUp), theirs.exec(setUp)]);
    await runNatively(theirs, bytes);
    const { status, stderr } = await run(['run', '-c', ours.uri, '--write', '--allow-destructive', '-'], { input: saved });
    assert.equal(status, 0, stderr);
    assert.equal(await contentsOf(ours), await contentsOf(theirs));
    await theirs.drop();
    return ours;
}

eachEngine(SQL_ENGINES, 'beside the native client', ({ engine }) => {
    const dialect = engine === 'mariadb' ? 'mysql' : engine;
    const shop = sample(`${dialect}-shop.sql`);

    test('a schema with routines and triggers, and then its dump', async () => {
        const made = await assertAlike(engine, shop);
        const restored = await assertAlike(engine, await dumpOf(made));
        assert.equal(await restored.exec('SELECT count(*) FROM customers'), await made.exec('SELECT count(*) FROM customers'));
        if (engine === 'postgres') await assertAlike(engine, await dumpOf(made, ['--inserts', '--clean', '--if-exists']));
        if (engine === 'mariadb') await assertAlike(engine, await dumpOf(made, ['--skip-extended-insert', '--no-autocommit']));
    });

    if (engine === 'sqlite') {
        test('what .schema prints of a full-text index, as in Rails', async () => {
            const made = await assertAlike(engine, 'CREATE VIRTUAL TABLE search USING fts5 (body);');
            await assertAlike(engine, await made.exec('.schema --nosys'));
        });

        test('INSERTs that differ only in their values, which are compiled once', async () => {
            const values = ['1', '007', '-5', '- 0.0', '-0.0', '-1.5', '1-2.5', '0.1', '.5', '3.', '2.2250738585072014', '9007199254740993.0', '999999999999999999', '9223372036854775807',
                '-9223372036854775808', '9223372036854775808', '1e3', '0x10', "''", "'it''s'", "''''", "'12'", "'é'", 'NULL', "x'00'", '(1)', '1 - 2'];
            const rows = values.flatMap((value) => Array(3).fill(`INSERT INTO t VALUES (NULL, ${Array(4).fill(value)});`));
            await assertAlike(engine, ['CREATE TABLE t (id INTEGER PRIMARY KEY, a, b TEXT, c NUMERIC, d REAL);', 'BEGIN;', ...rows, 'COMMIT;'].join('\n'));
        });
    }

    test('as Windows saves it', async () => {
        const text = shop.toString().replaceAll('\n', '\r\n');
        await assertAlike(engine, text, { saved: `\ufeff${text}` });
    });

    for (const name of SAMPLES.filter((each) => each.startsWith(dialect) && !each.includes('shop'))) {
        test(name, async () => {
            const db = await assertAlike(engine, sample(name), { setUp: BLOG });
            assert.equal(await db.exec('SELECT count(*) FROM posts'), '2');
        });
    }
});
