// Random writes to random schemas, judged by dumps that the engine's own client takes: a dry run changes nothing, what
// it counted is what changes, and an undo brings the first dump back. CHANGE_COUNT and CHANGE_SEED set the size of a run.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { SQL_ENGINES, eachEngine } from '../support/database.mjs';
import { randomWrites } from '../support/generate-writes.mjs';
import { CLIENTS, connectFor } from '../support/mcp.mjs';
import { ownSession } from '../support/own-session.mjs';

const COUNT = Number(process.env.CHANGE_COUNT ?? 45);
const SEED = Number(process.env.CHANGE_SEED ?? 1);
const WRITES_PER_SCHEMA = 15;
const WRITE = { readOnly: false, allowDestructive: true };

/** A Map from "table tag" to the row, whose values are text or null. */
async function dump(client, tables) {
    const lines = await client.ask(tables.map(({ name, columns }) => `SELECT '${name}', ${columns} FROM ${name};`).join(''));
    return new Map(lines.map((line) => {
        const [table, ...values] = line.split('\t');
        const { columns } = tables.find(({ name }) => name === table);
        const row = Object.fromEntries(columns.map((column, i) => [column, ['', 'NULL'].includes(values[i]) ? null : values[i]]));
        return [`${table} ${row.tag}`, row];
    }));
}

/** How many rows differ between two dumps, by "table action". */
function difference(before, after) {
    const counts = {};
    for (const key of new Set([...before.keys(), ...after.keys()])) {
        if (JSON.stringify(before.get(key)) === JSON.stringify(after.get(key))) continue;
        const change = `${key.split(' ')[0]} ${!before.has(key) ? 'insert' : !after.has(key) ? 'delete' : 'update'}`;
        counts[change] = (counts[change] ?? 0) + 1;
    }
    return counts;
}

function checkCounts(impact, real, context) {
    const listed = new Map(impact.changes.map((change) => [`${change.table} ${change.action}`, change]));
    for (const [name, { rows, basis, atMost }] of listed) {
        if (basis === 'counted') assert.equal(real[name] ?? 0, rows, `${name}: ${context}`);
        if (atMost) assert.ok((real[name] ?? 0) <= rows, `${name}: ${context}`);
    }
    if (!/may change more/.test(impact.summary)) assert.deepEqual(Object.keys(real).filter((name) => !listed.has(name)), [], context);
    assert.doesNotMatch(impact.warnings.join(), /will refuse|may fail too/, context);
}

/** Where a row was found by a join, a key's action or another row may have changed it too, so those are left out. */
function checkSample(impact, before, after, context) {
    const holds = (row, values) => Object.entries(values).every(([column, value]) => row[column] === (value === null ? null : String(value)));
    for (const sample of impact.sample.filter((each) => each.before && Object.keys(each.key).length)) {
        const [key] = [...before].find(([name, row]) => name.startsWith(`${sample.table} `) && holds(row, { ...sample.key, ...sample.before })) ?? [];
        assert.ok(key, context);
        if (!sample.after) assert.ok(!after.has(key), context);
        else if (impact.changes.length === 1 && !/INSERT/.test(context)) assert.ok(holds(after.get(key), sample.after), context);
    }
}

eachEngine(SQL_ENGINES, 'random writes', (db) => {
    test(`are counted and undone (${db.engine})`, async (t) => {
        const agent = await connectFor(t, sandbox(), CLIENTS[0]), client = ownSession(t, db);
        const call = (tool, args) => agent.call(tool, { uri: db.uri, ...args });
        const writes = randomWrites(db.engine, SEED);
        const tally = { writes: 0, counted: 0, undoable: 0, refused: 0, foreseen: 0 }, reasons = {};
        const note = (reason) => { reasons[reason.replace(/t\d/g, 'T')] = (reasons[reason.replace(/t\d/g, 'T')] ?? 0) + 1; };
        let schema, before;
        for (let round = 0; round < COUNT; round++) {
            if (round % WRITES_PER_SCHEMA === 0) {
                await client.ask(schema = writes.schema());
                before = await dump(client, writes.tables());
            }
            const write = writes.next();
            const context = (found) => `seed ${SEED}, round ${round}: ${JSON.stringify(write)}\n${JSON.stringify(found)}\n${schema}`;
            const { impact, ...dry } = await call('db_query', { ...write, dryRun: true });
            assert.ok(dry.ok, context(dry));
            assert.deepEqual(await dump(client, writes.tables()), before, context(impact));

            const answer = await call('db_query', { ...write, ...WRITE, keepUndo: impact.undoable });
            assert.ok(answer.ok || answer.error.kind === 'database', context(answer));
            if (!answer.ok) {
                tally.refused++;
                tally.foreseen += /refuse/.test(impact.warnings.join());
                continue;
            }
            const after = await dump(client, writes.tables()), real = difference(before, after);
            const isCounted = impact.changes.every((change) => change.basis === 'counted');
            tally.writes++;
            tally.counted += isCounted;
            tally.undoable += impact.undoable;
            if (!isCounted) note(impact.warnings.find((warning) => /counted/.test(warning)) ?? impact.warnings.join());
            if (!impact.undoable) note(`Cannot be undone: ${impact.whyNot}.`);
            checkCounts(impact, real, context({ impact, real }));
            if (isCounted) checkSample(impact, before, after, context({ impact, real }));
            if (!impact.undoable || !Object.keys(real).length) {
                before = after;
                continue;
            }
            const undone = await call('db_undo', { id: answer.undo?.id, readOnly: false });
            assert.ok(answer.undo && undone.ok, context({ answer, undone }));
            assert.deepEqual(await dump(client, writes.tables()), before, context(undone));
        }
        const share = (count) => `${(100 * count / tally.writes).toFixed(1)}%`;
        t.diagnostic(`${tally.writes} writes: ${share(tally.counted)} counted, ${share(tally.undoable)} undoable; `
            + `${tally.foreseen} of ${tally.refused} refusals foreseen`);
        for (const [reason, count] of Object.entries(reasons)) t.diagnostic(`${count} × ${reason}`);
        assert.ok(tally.writes > COUNT / 3 && tally.counted >= 0.8 * tally.writes, JSON.stringify(tally));
    });
});
