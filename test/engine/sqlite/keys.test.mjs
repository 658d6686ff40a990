// However SQLite's foreign keys come to be off, no write commits a new orphan.
import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { eachEngine } from '../../support/database.mjs';
import { openDriver } from '../../support/driver.mjs';
import { runFile } from '../../support/files.mjs';

const rebuild = (where) => `CREATE TABLE fresh (id INTEGER PRIMARY KEY); INSERT INTO fresh SELECT id FROM parent WHERE ${where};
    DROP TABLE parent; ALTER TABLE fresh RENAME TO parent;`;

eachEngine(['sqlite'], 'foreign keys', (db) => {
    const counts = () => db.exec('SELECT (SELECT count(*) FROM parent), (SELECT count(*) FROM child)');
    beforeEach(() => db.exec(`DROP TABLE IF EXISTS parent; DROP TABLE IF EXISTS child; CREATE TABLE parent (id INTEGER PRIMARY KEY);
        CREATE TABLE child (parent_id REFERENCES parent ON DELETE CASCADE);
        INSERT INTO parent VALUES (1), (2); INSERT INTO child VALUES (1), (2), (99)`)); // the last is an orphan already

    test("a key's action runs in a script that also alters or drops", async (t) => {
        const driver = openDriver(t, db.uri);
        assert.ifError((await driver.write('ALTER TABLE parent ADD note text; DELETE FROM parent WHERE id = 1')).error);
        assert.ifError((await driver.write('DROP TABLE IF EXISTS nope; DELETE FROM parent WHERE id = 2')).error);
        assert.equal(await counts(), '0\t1');
    });

    test('a rebuild keeps the rows that refer to its table, and is rolled back if it loses one that they need', async (t) => {
        const driver = openDriver(t, db.uri);
        assert.ifError((await driver.write(rebuild('true'))).error);
        assert.match((await driver.write(rebuild('id = 1'))).error.message, /1 row of "child" would refer to no row of "parent"/);
        assert.equal(await counts(), '2\t3');
    });

    test('a file that switches them off is checked at each commit', async () => {
        const orphaning = 'DELETE FROM parent WHERE id = 1;';
        for (const file of [orphaning, `BEGIN; ${orphaning} COMMIT;`, `BEGIN; COMMIT; ${orphaning}`, `BEGIN; COMMIT; SAVEPOINT a; ${orphaning} RELEASE a;`]) {
            assert.match((await runFile(db, `PRAGMA foreign_keys = OFF; ${file}`)).error?.message, /FOREIGN KEY constraint failed/, file);
            assert.equal(await counts(), '2\t3', file);
        }
        assert.ifError((await runFile(db, 'PRAGMA foreign_keys = 0; INSERT INTO child VALUES (3); INSERT INTO parent VALUES (3)')).error);
    });
});
