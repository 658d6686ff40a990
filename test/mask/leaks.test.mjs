// No generated read tells twin databases apart. "make leaks" runs many more.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SQL_ENGINES } from '../support/database.mjs';
import { judgeMasks } from '../support/leaks.mjs';
import { needsServer } from '../support/servers.mjs';

const count = Number(process.env.LEAKS_COUNT ?? 240), seed = Number(process.env.LEAKS_SEED ?? 1);

for (const engine of [...SQL_ENGINES, 'mongodb']) {
    test(`masks leak nothing (${engine})`, needsServer(engine), async (t) => {
        const { faults, counts } = await judgeMasks(engine, { count, seed, mostFaults: Number(process.env.LEAKS_FAULTS ?? 1) });
        t.diagnostic(JSON.stringify(counts));
        for (const { why, statement, where } of faults) t.diagnostic([`${why}: ${JSON.stringify(statement)}`, ...where].join('\n    '));
        assert.equal(faults.length, 0);
        assert.ok(counts.ran > count / 2, 'most statements run');
    });
}

test('the judge notices a column that is left unmasked', async () => {
    const { faults } = await judgeMasks('sqlite', { count: 400, seed: 1, rules: ['mask=people.email', 'hide=vault'] });
    assert.ok(faults.length);
    for (const { statement } of faults) assert.match(JSON.stringify(statement), /salary|\*|rowid/i);
});

test('the judge notices a plan that tells of real values', needsServer('postgres'), async () => {
    const generate = () => ({ args: { query: 'EXPLAIN SELECT id FROM people WHERE salary > 75000' }, isPlan: true });
    const { faults } = await judgeMasks('postgres', { count: 1, generate, rules: ['mask=people.email', 'hide=vault'] });
    assert.deepEqual(faults.map(({ why }) => why), ['the plans differ']);
    assert.match(faults[0].where.join(), /rows=1 .*rows=4 /);
});
