// Searches that read all of a log of a million records, beside grep(1).
import fs from 'node:fs';
import path from 'node:path';
import { scratchFolder } from '../../test/support/system.mjs';
import { STATIC, compare, processRun } from './measure.mjs';
import { printRatio } from './report.mjs';

const RECORDS = 1_000_000, FILES = 10, WRITES = 17;

/** The writes are the oldest records, so that finding them takes the whole log. */
function makeLog(folder, project) {
    const record = (n) => JSON.stringify({
        version: 1, time: new Date(1.7e12 + n * 1000).toISOString(), asker: 'bash, under claude', folder: project, connection: 'shop',
        driver: 'postgres', target: 'database "shop" at localhost:5432 as user "app"', class: n < WRITES ? 'write' : 'read',
        statement: n < WRITES ? 'UPDATE Invoices SET state = ? WHERE id = ?' : `SELECT id, total FROM orders_${n % 100} WHERE customer_id = ?`,
        decision: 'allowed', outcome: 'ok', rows: 1, elapsedMs: 2,
    });
    const each = RECORDS / FILES;
    return Array.from({ length: FILES }, (_, age) => {
        const file = path.join(folder, age ? `audit.${age}.jsonl` : 'audit.jsonl'), first = (FILES - 1 - age) * each;
        fs.writeFileSync(file, `${Array.from({ length: each }, (_, n) => record(first + n)).join('\n')}\n`);
        return file;
    });
}

async function history() {
    const [AGENTDB_HOME, cwd] = [scratchFolder(), scratchFolder()], files = makeLog(AGENTDB_HOME, cwd);
    const run = (...command) => processRun(command, { cwd, env: { AGENTDB_HOME }, lines: WRITES });
    const { word, filter, grep } = await compare({
        word: run(STATIC, 'log', '--here', '--search', 'invoices'),
        filter: run(STATIC, 'log', '--here', '--writes', '--outcome', 'done'),
        grep: run('grep', '-hiF', 'invoices', ...files),
    }, 7);
    printRatio('A word in a log of a million records', word.ms, ['`grep -i`', grep.ms], 2);
    printRatio('The writes that ran, in the same log', filter.ms, ['`grep -i`', grep.ms], 2);
}

export default { history };
