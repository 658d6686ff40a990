// JUDGE_COUNT and JUDGE_SEED choose the statements; "make judge" tries a million on each engine.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { ENGINES, SQL_ENGINES } from '../support/database.mjs';
import { judge, judgeOutlines, judgeSettings } from '../support/judge.mjs';
import { needsServer } from '../support/servers.mjs';
import { ROOT, output, scratchFolder } from '../support/system.mjs';
import { classesOf } from '../support/verdicts.mjs';

const count = Number(process.env.JUDGE_COUNT ?? 5000);
const seed = Number(process.env.JUDGE_SEED ?? 1);

function judged(title, engine, options) {
    test(`${title} changes nothing (${engine})`, needsServer(engine), async (t) => {
        const { generated, reads, succeeded, culprit } = await judge(engine, { seed, ...options });
        t.diagnostic(`${engine}: ${generated} generated, ${reads} classed read and run, ${succeeded} of them valid reads that the engine ran`);
        assert.equal(culprit, undefined);
        assert.ok(succeeded > generated / (options.files ? 30 : 20), 'too few were valid to prove anything');
    });
}

for (const engine of ENGINES) judged('what is classed a read', engine, { count });
for (const engine of SQL_ENGINES) judged('a file that is classed a read', engine, { count: count / 4, files: true });
for (const [engine, sqlMode] of [['mysql', 'ANSI,NO_BACKSLASH_ESCAPES'], ['mariadb', 'MSSQL'], ['mariadb', 'ORACLE']]) {
    judged(`a read under ${sqlMode}`, engine, { count: count / 4, sqlMode });
}

for (const engine of ['postgres', 'mysql', 'mariadb']) {
    test(`after a file's settings, the server reads text as the guard does (${engine})`, needsServer(engine), async (t) => {
        const { succeeded, changed, culprits } = await judgeSettings(engine, { count: count / 10, seed });
        t.diagnostic(`${engine}: ${count / 10} generated, ${succeeded} accepted and run, ${changed} of them changed how text is read`);
        assert.deepEqual(culprits.slice(0, 5), []);
        assert.ok(changed > count / 300, 'too few changed anything to prove anything');
    });
}

for (const engine of SQL_ENGINES) {
    test(`a whole outline lists every table that the server looks for (${engine})`, needsServer(engine), async (t) => {
        const { succeeded, missed, culprits } = await judgeOutlines(engine, { count: count / 2, seed });
        t.diagnostic(`${engine}: ${count / 2} generated, ${succeeded} ran, ${missed} looked for the missing table`);
        assert.deepEqual(culprits.sort((a, b) => a.length - b.length).slice(0, 5), []);
        assert.ok(Math.min(succeeded, missed) > count / 200, 'too few were valid to prove anything');
    });
}

// One rule of each engine, and a wrong version of it.
const BREAKS = {
    postgres: [' | LEX_RETURN_ENDS_COMMENT', ''],
    mysql: [' | LEX_DASHES_NEED_SPACE', ''],
    mariadb: ["*mark == 'M'", "*mark == 'N'"],
    sqlite: ['| LEX_BOM_IS_SPACE', '| LEX_BOM_IS_SPACE | LEX_NESTED_COMMENTS'],
    redis: ['"sort", 2, "store"', '"sort", 2, ""'],
    mongodb: ['"$where $function', '"$where'],
    postgresFiles: ['[FOLLOWS_MODES] = MODE_BACKSLASH_ESCAPES', '[FOLLOWS_MODES] = 0'],
    mysqlFiles: ['[FOLLOWS_MODES] = modes', '[FOLLOWS_MODES] = 0'],
};

/** test/programs/verdicts.c and steps.c on a classifier that has all of those faults. */
async function brokenClassifier() {
    const folder = scratchFolder();
    const files = ['base', 'guard'].flatMap((part) => {
        fs.cpSync(path.join(ROOT, 'tools/src', part), path.join(folder, part), { recursive: true });
        return fs.readdirSync(path.join(folder, part), { recursive: true }).filter((name) => name.endsWith('.c')).map((name) => path.join(folder, part, name));
    });
    for (const [right, wrong] of Object.values(BREAKS)) {
        const file = files.find((each) => fs.readFileSync(each, 'utf8').includes(right));
        assert.ok(file, `no source has ${right}`);
        fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(right, () => wrong));
    }
    // As one file, which is far quicker to compile.
    const whole = path.join(folder, 'whole');
    fs.writeFileSync(`${whole}.c`, files.map((file) => `#include "${file}"\n`).join(''));
    await output('cc', ['-I', folder, '-c', `${whole}.c`, '-o', `${whole}.o`]);
    return Promise.all(['verdicts', 'steps'].map(async (name) => {
        await output('cc', ['-I', folder, path.join(ROOT, `test/programs/${name}.c`), `${whole}.o`, '-o', path.join(folder, name)]);
        return path.join(folder, name);
    }));
}

describe('the judge catches a broken rule', () => {
    let binary, splitter;
    before(async () => {
        [binary, splitter] = await brokenClassifier();
    });
    for (const engine of ENGINES) {
        test(engine, needsServer(engine), async (t) => {
            const { culprit, release } = await judge(engine, { count: 20_000, seed: 1, binary });
            t.diagnostic(JSON.stringify(culprit));
            assert.ok(culprit);
            assert.notDeepEqual(await classesOf(engine, [culprit], { release }), ['read'], 'the broken rule is not the cause');
        });
    }
    for (const engine of ['postgres', 'mariadb']) {
        test(`in files on ${engine}`, needsServer(engine), async () => {
            assert.ok((await judge(engine, { count: 2000, seed: 1, files: true, binary: splitter })).culprit);
            assert.ok((await judgeSettings(engine, { count: 100, seed: 1, binary: splitter })).culprits.length > 0);
        });
    }
});
