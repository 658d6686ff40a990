// Writes that keep a record, their undo, and dumps by each engine's own client to judge both.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { sandbox } from './agentdb.mjs';

export const WRITE = { readOnly: false, allowDestructive: true };

async function dumpMysql(db) {
    const exact = `CASE DATA_TYPE WHEN 'float' THEN CONCAT('\`', COLUMN_NAME, '\` * 1e0')
        WHEN 'timestamp' THEN CONCAT('UNIX_TIMESTAMP(\`', COLUMN_NAME, '\`)')
        ELSE CONCAT('HEX(CAST(\`', REPLACE(COLUMN_NAME, '\`', '\`\`'), '\` AS BINARY))') END`;
    return db.exec(await db.exec(`SET group_concat_max_len = 100000;
        SELECT CONCAT('SELECT ', QUOTE(TABLE_NAME), ', ', GROUP_CONCAT(${exact} ORDER BY ORDINAL_POSITION), ' FROM \`', REPLACE(TABLE_NAME, '\`', '\`\`'), '\`;')
        FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() GROUP BY TABLE_NAME`));
}

const DUMPS = {
    postgres: (db) => db.exec(`SET TimeZone = 'UTC';
        SELECT format('SELECT %L, t.*::text FROM ONLY %s t', oid::regclass, oid::regclass) FROM pg_class
        WHERE relkind = 'r' AND oid >= 16384 \\gexec`),
    mysql: dumpMysql,
    mariadb: dumpMysql,
    sqlite: (db) => db.exec('.dump --preserve-rowids --data-only --nosys'),
};

/** Every row of every table, as sorted lines. */
export const dump = async (db) => (await DUMPS[db.engine](db)).split('\n').sort();

/** A user of one database, whose writes need nobody's approval. */
export function undoer(db, box = sandbox()) {
    const call = (tool, args) => box.call(tool, { uri: db.uri, ...args });
    const argsOf = (write) => (typeof write === 'string' ? { query: write } : write);
    const foresee = async (write) => {
        const answer = await call('db_query', { ...argsOf(write), dryRun: true });
        assert.ok(answer.ok, JSON.stringify(answer));
        return answer.impact;
    };
    const attempt = (write) => call('db_query', { ...argsOf(write), ...WRITE, keepUndo: true });
    const undo = (id, more) => call('db_undo', { id, readOnly: false, ...more });

    /** Runs a write, and gives its record's id. */
    async function keep(write) {
        const answer = await attempt(write);
        assert.ok(answer.undo, `${JSON.stringify(write)}\n${JSON.stringify(answer)}`);
        return answer.undo.id;
    }

    /** The write is foreseen to be undoable and changes something. Its undo, and the undo of that, are exact. */
    async function roundTrip(write) {
        const impact = await foresee(write);
        assert.ok(impact.undoable, `${JSON.stringify(write)}: ${impact.whyNot}`);
        const before = await dump(db);
        let id = await keep(write);
        const after = await dump(db);
        assert.notDeepEqual(after, before, JSON.stringify(write));
        for (const expected of [before, after, before]) {
            const answer = await undo(id);
            assert.ok(answer.ok, `${JSON.stringify(write)}\n${JSON.stringify(answer)}`);
            assert.deepEqual(await dump(db), expected, JSON.stringify(write));
            id = answer.undo.id;
        }
    }

    /** The impact says why not, and keepUndo changes nothing. */
    async function refused(write, why) {
        const before = await dump(db);
        const { undoable, whyNot } = await foresee(write);
        assert.equal(undoable, false, JSON.stringify(write));
        assert.match(whyNot, why);
        const { error } = await attempt(write);
        assert.equal(error?.kind, 'policy', JSON.stringify(error));
        assert.match(error.message, why);
        assert.deepEqual(await dump(db), before);
    }

    /** Neither a dry run of the undo nor the undo gets past the rows, and nothing changes. */
    async function blocked(id, why) {
        const before = await dump(db);
        for (const { error } of [await undo(id, { dryRun: true }), await undo(id)]) {
            assert.equal(error?.kind, 'policy', JSON.stringify(error));
            assert.match(error.message, why);
        }
        assert.deepEqual(await dump(db), before);
    }

    const folder = path.join(box.state, 'undo');
    const files = () => (fs.existsSync(folder) ? fs.readdirSync(folder).sort() : []);
    return { box, folder, files, call, foresee, attempt, keep, undo, roundTrip, refused, blocked };
}

/** The checksum that ends a record, as the manual describes it. */
export function checksumOf(bytes) {
    const sha256 = (data) => createHash('sha256').update(data).digest('hex');
    let sum = sha256('');
    for (let at = 0; at < bytes.length; at += 65536) sum = sha256(sum + sha256(bytes.subarray(at, at + 65536)));
    return Buffer.from(sum);
}

/** The id of a record that was made so long ago. */
export const idAged = (ms) => `${(Date.now() - ms).toString(16).padStart(11, '0')}00000`;
