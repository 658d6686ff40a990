// What the impact of a write costs, beside the write itself.
import { TITLES, familyDatabase } from './databases.mjs';
import { STATIC, compare, processRun } from './measure.mjs';
import { printRatio } from './report.mjs';

const ROUNDS = Number(process.env.AGENTDB_BENCH_ROUNDS ?? 9);

/** Each with the rows of its last change, and the highest ratio that is good enough. One row costs only the catalog. */
const WRITES = {
    'a cascading delete of 20,000 rows': ['DELETE FROM parents WHERE id > 0', 10_000, 1],
    'an update of 10,000 rows': ['UPDATE children SET total = total + 1 WHERE id > 0', 10_000, 1],
    'an upsert of 10,000 rows': [(engine) => `INSERT INTO parents SELECT id + 5000, note FROM children WHERE id > 0 ${
        engine === 'mariadb' ? "ON DUPLICATE KEY UPDATE name = 'met'" : "ON CONFLICT (id) DO UPDATE SET name = 'met'"}`, 5000, 1],
    'an update of one row': ['UPDATE children SET total = 0 WHERE id = 7', 1],
};

async function impactOfWrites(engine) {
    const db = await familyDatabase(engine, 'impact');
    for (const [work, [text, rows, target]] of Object.entries(WRITES)) {
        const running = (flag, prints) => {
            const run = processRun([STATIC, 'query', '-c', db.uri, '--envelope', flag, text.call?.(null, engine) ?? text], { prints });
            return () => db.fill(10_000, 10_000).then(run);
        };
        const { dry, real } = await compare({
            dry: running('--dry-run', new RegExp(`"rows":${rows},"basis":"counted"[^}]*}]`)),
            real: running('--write', /"affectedRows":[1-9]/),
        }, ROUNDS);
        printRatio(`${TITLES[engine]}: the impact of ${work}`, dry.ms, ['the write', real.ms], target);
    }
}

export default Object.fromEntries(['postgres', 'mariadb', 'sqlite'].map((engine) => [`impact-${engine}`, () => impactOfWrites(engine)]));
