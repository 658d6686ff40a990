// Where masks meet waiting requests, grants, and what the state folder keeps of them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { askingSandbox } from '../support/approval.mjs';
import { listed, succeed } from '../support/connections.mjs';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { assertNothingReal, assertRefused } from '../support/masks.mjs';

eachEngine(SQL_ENGINES, 'masks and requests', (db) => {
    async function project() {
        const box = askingSandbox(db);
        const [{ name }] = await listed(box);
        return { box, name, mask: () => succeed(box, ['set', name, 'mask=users.email']) };
    }

    test('a mask that is added while a request waits binds it', async () => {
        const { box, mask } = await project();
        const asker = await box.ask({ query: 'UPDATE users SET name = email WHERE id = 1' });
        await mask();
        const [{ id, digest }] = await box.inner('waiting');
        await box.inner('answer', id, digest);
        assertRefused(await asker.answer(), /reads the masked column/);
        assert.deepEqual(await db.rows('SELECT name FROM users WHERE id = 1'), [['Ann']]);
    });

    test('a grant covers a blind write, and none that reads a masked column', async () => {
        const { box, name, mask } = await project();
        await mask();
        const screen = box.terminal(['allow', name]);
        await screen.waitFor(/Go ahead\?/);
        screen.write('y\n');
        await screen.done;
        const write = (query) => box.call('db_query', { query, readOnly: false }, { env: { CI: 'true' } });
        assert.equal(assertNothingReal(await write("UPDATE users SET name = 'Bo' WHERE id = 2")).affectedRows, 1);
        assertRefused(await write("UPDATE users SET name = 'Z' WHERE email LIKE 'z%'"), /cannot ask a person/);
    });

    test('neither the request, its kept outcome nor the log quotes a value that the server did', async () => {
        const { box, mask } = await project();
        await mask();
        const approved = assertNothingReal(await box.approved({ query: 'UPDATE users SET code = email WHERE id < 3' }));
        assert.equal(approved.answer.error.kind, 'database');
        assert.equal(assertNothingReal(await box.log()).at(-1).outcome, 'database');
        const outcomes = path.join(box.state, 'outcomes');
        assert.equal(assertNothingReal(fs.readdirSync(outcomes).map((id) => fs.readFileSync(path.join(outcomes, id), 'utf8'))).length, 1);
    });
}, (db) => db.exec(`CREATE TABLE users (id int PRIMARY KEY, name varchar(80), email varchar(80), code varchar(80) UNIQUE);
    INSERT INTO users VALUES (1, 'Ann', 'zoe@real.test', NULL), (2, 'Ben', 'zoe@real.test', NULL)`));
