// When memory runs out, a write keeps its whole record or does not happen, and an undo is whole or does not happen.
import { test } from 'node:test';
import { eachEngine } from '../support/database.mjs';
import { starve } from '../support/starve.mjs';
import { WRITE, undoer } from '../support/undo.mjs';

const UPDATE = "UPDATE notes SET id = 2, text = 'b' WHERE id = 1";

eachEngine(process.env.STARVE_ENGINES?.split(' ') ?? ['sqlite'], 'without memory', (db) => {
    const callOf = (tool, args) => ['call', tool, JSON.stringify({ uri: db.uri, ...args })];
    const resetTo = (values) => () => db.exec(`SELECT * FROM notes; DELETE FROM notes; INSERT INTO notes VALUES (${values})`);

    test('a write with its record', () => starve(undoer(db).box, callOf('db_query', { query: UPDATE, keepUndo: true, ...WRITE }), { takeEffect: resetTo("1, 'a'") }));

    test('the list, and an undo', async () => {
        const { box, keep } = undoer(db), id = await keep(UPDATE);
        await starve(box, ['undo']);
        await starve(box, callOf('db_undo', { id, readOnly: false }), { takeEffect: resetTo("2, 'b'") });
    });
}, (db) => db.exec("CREATE TABLE notes (id int PRIMARY KEY, text text); INSERT INTO notes VALUES (1, 'a')"));
