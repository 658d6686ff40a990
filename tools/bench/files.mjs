// agentdb run beside each engine's own client, on a file of small INSERTs as large as a file may be.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { scratchFolder } from '../../test/support/system.mjs';
import { TITLES, smallDatabase } from './databases.mjs';
import { STATIC, compare, processRun } from './measure.mjs';
import { printFigure, printRatio } from './report.mjs';

const FILE_MIB = Number(process.env.AGENTDB_BENCH_FILE_MIB ?? 16);
const MAX_MIB = 64;
const PEERS = { postgres: 'psql', mariadb: 'mariadb', sqlite: 'sqlite3' };

/** With its own transaction, or each client would commit every statement and only measure the disk. */
function writeInserts() {
    const lines = ['BEGIN;'];
    for (let bytes = 0; bytes < FILE_MIB * 2 ** 20 - 200; bytes += lines.at(-1).length + 1) {
        const id = lines.length;
        lines.push(`INSERT INTO loaded (id, name, total) VALUES (${id}, 'Customer number ${id}', ${id % 1000}.5);`);
    }
    const file = path.join(scratchFolder(), 'inserts.sql');
    fs.writeFileSync(file, `${lines.join('\n')}\nCOMMIT;\n`);
    return { file, count: lines.length - 1 };
}

async function runInserts(engine) {
    const db = await smallDatabase(engine);
    const { file, count } = writeInserts();
    const onEmptyTable = (contender) => async () => {
        await db.run('DROP TABLE IF EXISTS loaded; CREATE TABLE loaded (id integer PRIMARY KEY, name varchar(60), total numeric(10, 2))');
        const figures = await contender();
        assert.match(await db.run('SELECT count(*) FROM loaded'), new RegExp(`\\b${count}\\b`));
        return figures;
    };
    const medians = await compare({
        ours: onEmptyTable(processRun([STATIC, 'run', '-c', db.uri, '--write', '--timeout', 3_600_000, file], { prints: /affectedRows/ })),
        peer: onEmptyTable(processRun(db.client, { env: db.env, inputFile: file, lines: 0 })),
    }, 3, 0);
    printRatio(`${FILE_MIB} MiB of ${count.toLocaleString('en')} INSERTs, ${TITLES[engine]}`, medians.ours.ms, [PEERS[engine], medians.peer.ms], 1);
    printFigure('… peak memory', medians.ours.mib, 'MiB', { atMost: MAX_MIB }, `the peer ${medians.peer.mib.toFixed(0)} MiB`);
}

export default Object.fromEntries(Object.keys(PEERS).map((engine) => [`file-${engine}`, () => runInserts(engine)]));
