// db_schema's values, which must take about as long on a large table as on a small one.
import { MILLION, TITLES, ticketsDatabase } from './databases.mjs';
import { STATIC, compare, processRun } from './measure.mjs';
import { printRatio } from './report.mjs';

const FEW = 10_000, MANY = Number(process.env.AGENTDB_BENCH_ROWS ?? 10 * MILLION);
const TARGET = 2;

async function values(engine) {
    const db = await ticketsDatabase(engine, [FEW, MANY]);
    const of = (size) => processRun([STATIC, 'schema', '-c', db.uri, `tickets_${size}`, '--detail', 'values'], { prints: /"closed" .*"open"/ });
    const { few, many } = await compare({ few: of(FEW), many: of(MANY) }, 31);
    printRatio(`The values of ${MANY.toLocaleString('en')} rows, ${TITLES[engine]}`, many.ms, [`${FEW.toLocaleString('en')} rows`, few.ms], TARGET);
}

export default Object.fromEntries(['postgres', 'mariadb', 'sqlite'].map((engine) => [`values-${engine}`, () => values(engine)]));
