// What masks add to a lookup by primary key on a warm connection.
import assert from 'node:assert/strict';
import { output, scratchFolder } from '../../test/support/system.mjs';
import { SERIES, TITLES, newDatabase } from './databases.mjs';
import { STATIC, compare, mcpSession } from './measure.mjs';
import { printRatio } from './report.mjs';

const ROUNDS = Number(process.env.AGENTDB_BENCH_ROUNDS ?? 3000);
const ROWS = 100_000;
const USES_INDEX = { postgres: /Index Scan using people_pkey/, mariadb: /type: const.*key: PRIMARY/, sqlite: /SEARCH people USING INTEGER PRIMARY KEY/ };

async function serverWith(db, rules) {
    const cwd = scratchFolder({ '.env': `DATABASE_URL=${db.uri}\n` }), env = { AGENTDB_HOME: scratchFolder() };
    const [{ name }] = JSON.parse(await output(STATIC, ['list'], { cwd, env }));
    if (rules) await output(STATIC, ['set', name, `mask=${rules}`], { cwd, env });
    return mcpSession({ command: [STATIC, 'mcp'], cwd, env });
}

async function lookup(engine) {
    const db = await newDatabase(engine, 'masked_lookup');
    const text = (start) => (engine === 'mariadb' ? `concat('${start}', n)` : `'${start}' || n`);
    await db.run(`CREATE TABLE people (id integer PRIMARY KEY, name varchar(40), email varchar(80) UNIQUE, phone varchar(20), city varchar(40), age integer);
        INSERT INTO people SELECT n, ${text('Person ')}, ${text('mail@example.')}, ${text('+47 ')}, 'Oslo', n % 90 FROM ${SERIES[engine](ROWS)};
        ${engine === 'mariadb' ? 'ANALYZE TABLE people' : 'ANALYZE'};`);
    const servers = { plain: await serverWith(db), masked: await serverWith(db, 'people.email,people.phone') };
    const query = `SELECT * FROM people WHERE id = ${engine === 'postgres' ? '$1' : '?'}`;
    assert.match((await servers.masked.call('db_explain', { query, params: [7] })).structured.plan, USES_INDEX[engine]);
    let id = 0;
    const looking = (server, shown) => async () => {
        const result = await server.call('db_query', { query, params: [1 + (id += 7919) % ROWS] });
        assert.match(result.structured.rows[0].email, shown);
        return result;
    };
    const { plain, masked } = await compare({ plain: looking(servers.plain, /^mail@/), masked: looking(servers.masked, /^masked:/) }, ROUNDS);
    printRatio(`${TITLES[engine]}: a lookup by primary key with two masked columns`, masked.ms, ['without masks', plain.ms], 1.5);
    await Promise.all(Object.values(servers).map((server) => server.close()));
}

export default Object.fromEntries(['postgres', 'mariadb', 'sqlite'].map((engine) => [`masks-${engine}`, () => lookup(engine)]));
