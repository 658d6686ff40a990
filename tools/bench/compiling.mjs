// Compiling agentdb.c, beside the best-known program in one file.
import { ROOT, output, scratchFolder } from '../../test/support/system.mjs';
import { compare, processRun } from './measure.mjs';
import { printRatio } from './report.mjs';

const TARGETS = { '-O0': 1, '-O2': 0.6 };

async function compile() {
    const headers = (await output('make', ['-s', 'print-LIBRARY_CFLAGS'], { cwd: ROOT })).trim().split(/\s+/);
    const sqlite = await output(`${ROOT}/tools/bench/sqlite-source`, []);
    for (const [level, target] of Object.entries(TARGETS)) {
        const cc = (source) => processRun(['cc', level, ...headers, '-c', source], { cwd: scratchFolder(), lines: 0 });
        const { ours, theirs } = await compare({ ours: cc(`${ROOT}/build/agentdb.c`), theirs: cc(sqlite) }, 1, 0);
        printRatio(`Compiling \`agentdb.c\` at \`${level}\``, ours.ms / 1000, ['`sqlite3.c`', theirs.ms / 1000], target, 's');
    }
}

export default { compile };
