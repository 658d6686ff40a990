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
        assert.equal(faults.map((fault) => JSON.stringify(fault)).join('\n'), '');
        assert.ok(counts.ran > count / 2, 'most statements run');
    });
}

test('the judge notices a column that is left unmasked', async () => {
    const { faults } = await judgeMasks('sqlite', { count: 400, seed: 1, rules: ['mask=people.email', 'hide=vault'] });
    assert.match(JSON.stringify(faults[0].statement), /salary|\*|rowid/i);
});
