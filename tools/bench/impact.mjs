// What the impact of a write costs, beside the write itself.
import { SERIES, TITLES, newDatabase } from './databases.mjs';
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
    const db = await newDatabase(engine, 'impact');
    await db.run(`CREATE TABLE parents (id integer PRIMARY KEY, name varchar(60));
        CREATE TABLE children (id integer PRIMARY KEY, parent integer, note varchar(60), total numeric(10, 2),
            FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE);
        CREATE INDEX children_parent ON children (parent);`);
    const fill = () => db.run(`DELETE FROM children; DELETE FROM parents;
        INSERT INTO parents SELECT n, 'a parent with a name' FROM ${SERIES[engine](10_000)};
        INSERT INTO children SELECT n, n, 'a note of the usual length', n / 100.0 FROM ${SERIES[engine](10_000)};
        ${{ postgres: 'VACUUM ANALYZE', mariadb: 'ANALYZE TABLE parents, children', sqlite: 'ANALYZE' }[engine]};`);
    for (const [work, [text, rows, target]] of Object.entries(WRITES)) {
        const running = (flag, prints) => {
            const run = processRun([STATIC, 'query', '-c', db.uri, '--envelope', flag, text.call?.(null, engine) ?? text], { prints });
            return () => fill().then(run);
        };
        const { dry, real } = await compare({
            dry: running('--dry-run', new RegExp(`"rows":${rows},"basis":"counted"[^}]*}]`)),
            real: running('--write', /"affectedRows":[1-9]/),
        }, ROUNDS);
        printRatio(`${TITLES[engine]}: the impact of ${work}`, dry.ms, ['the write', real.ms], target);
    }
}

export default Object.fromEntries(['postgres', 'mariadb', 'sqlite'].map((engine) => [`impact-${engine}`, () => impactOfWrites(engine)]));
