// What an undo record adds to a write, and what taking it back costs.
import { TITLES, familyDatabase } from './databases.mjs';
import { STATIC, compare, processRun } from './measure.mjs';
import { printFigure, printRatio } from './report.mjs';

const ROUNDS = Number(process.env.AGENTDB_BENCH_ROUNDS ?? 9);

/** Both delete 20,000 rows. */
const SHAPES = { '10,000 parents': [10_000, 10_000], 'one parent': [1, 19_999] };

async function cascadingDelete(engine) {
    const db = await familyDatabase(engine, 'cascade_delete');
    for (const [shape, [parents, children]] of Object.entries(SHAPES)) {
        const deleting = (...flags) => {
            const run = processRun([STATIC, 'query', '-c', db.uri, '--write', '--envelope', ...flags, 'DELETE FROM parents WHERE id > 0'],
                { prints: new RegExp(`${flags.length ? '"undo":.*' : ''}"affectedRows":${parents}\\b`) });
            return () => db.fill(parents, children).then(run);
        };
        const { plain, kept } = await compare({ plain: deleting(), kept: deleting('--keep-undo') }, ROUNDS);
        const work = `${TITLES[engine]}: a cascading delete of 20,000 rows from ${shape}, with its record`;
        printRatio(work, kept.ms, ['without', plain.ms], 3);
        printFigure(`${work}, peak memory`, kept.mib, 'MiB', { atMost: 32 });
    }
}

export default Object.fromEntries(['postgres', 'mariadb', 'sqlite'].map((engine) => [`undo-${engine}`, () => cascadingDelete(engine)]));
