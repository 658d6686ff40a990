// agentdb query beside each engine's own client.
import { MILLION, TITLES, ordersDatabase, smallDatabase } from './databases.mjs';
import { DYNAMIC, STATIC, compare, processRun } from './measure.mjs';
import { printFigure, printRatio } from './report.mjs';

const MAX_EXPORT_MIB = 16;

const ONE_SHOTS = {
    postgres: { peer: 'psql', target: 0.5, flags: ['-c'] },
    mariadb: { peer: 'mariadb', target: 0.5, flags: ['-e'] },
    redis: { peer: 'redis-cli', target: 0.5, flags: [], statement: 'PING', prints: /PONG/ },
    sqlite: { peer: 'sqlite3', target: 0.7, flags: [] },
};

// mariadb has no CSV, so it prints tabs.
const EXPORTS = {
    postgres: { peer: 'psql --csv', target: 0.6, flags: ['--csv', '-c'] },
    sqlite: { peer: 'sqlite3 -csv', target: 0.6, flags: ['-csv', '-header'] },
    mariadb: { peer: 'mariadb --quick', target: 1, flags: ['--quick', '-e'] },
};

const ours = (db, args, expected, program = STATIC) => processRun([program, 'query', '-c', db.uri, ...args], expected);
const theirs = (db, args, expected) => processRun([...db.client, ...args], { env: db.env, ...expected });

async function oneShot(engine) {
    const { peer, target, flags, statement = 'SELECT 1', prints = /1/ } = ONE_SHOTS[engine];
    const db = await smallDatabase(engine);
    const medians = await compare({
        static: ours(db, [statement], { prints }),
        dynamic: ours(db, [statement], { prints }, DYNAMIC),
        peer: theirs(db, [...flags, statement], { prints }),
    }, 101);
    printRatio(`One-shot \`${statement}\`, ${TITLES[engine]}`, medians.static.ms, [peer, medians.peer.ms], target);
    printRatio('… with the build from `make`', medians.dynamic.ms, [peer, medians.peer.ms], 0.9);
}

async function exportRows(engine, title, statement, count, rounds) {
    const { peer, target, flags } = EXPORTS[engine];
    const db = await ordersDatabase(engine);
    const medians = await compare({
        ours: ours(db, ['--all', '--format', 'csv', statement], { lines: count + 1 }),
        peer: theirs(db, [...flags, statement], { lines: count + 1 }),
        idle: ours(db, ['SELECT 1'], { prints: /1/ }),
    }, rounds, 0);
    printRatio(`${title} rows to CSV, ${TITLES[engine]}`, medians.ours.ms, [`\`${peer}\``, medians.peer.ms], target);
    printFigure('… peak memory', medians.ours.mib, 'MiB', { atMost: MAX_EXPORT_MIB },
        `\`SELECT 1\` ${medians.idle.mib.toFixed(1)} MiB; the peer ${medians.peer.mib.toFixed(0)} MiB`);
}

async function withoutLimit(engine) {
    const db = await ordersDatabase(engine);
    const prints = /"id":500,[^{]*$/;
    const medians = await compare({
        capped: ours(db, ['SELECT * FROM orders'], { prints }),
        limited: ours(db, ['SELECT * FROM orders LIMIT 500'], { prints }),
    }, 101);
    printRatio(`A million rows without LIMIT, one-shot, ${TITLES[engine]}`, medians.capped.ms, ['with LIMIT', medians.limited.ms], 2);
}

const forEach = (table, name, run) => Object.keys(table).map((engine) => [`${name}-${engine}`, () => run(engine)]);

export default Object.fromEntries([
    ...forEach(ONE_SHOTS, 'one-shot', oneShot),
    ...forEach(EXPORTS, 'export-1m', (engine) => exportRows(engine, 'A million', 'SELECT * FROM orders', MILLION, 7)),
    ...forEach(EXPORTS, 'export-10m', (engine) => exportRows(engine, 'Ten million', 'SELECT orders.* FROM ten CROSS JOIN orders', 10 * MILLION, 1)),
    ...forEach(EXPORTS, 'no-limit-one-shot', withoutLimit),
]);
