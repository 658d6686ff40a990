// JUDGE_COUNT and JUDGE_SEED choose the statements; "make judge" tries a million on each engine.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { ENGINES } from '../support/database.mjs';
import { judge } from '../support/judge.mjs';
import { needsServer } from '../support/servers.mjs';
import { ROOT, output, scratchFolder } from '../support/system.mjs';
import { classesOf } from '../support/verdicts.mjs';

const count = Number(process.env.JUDGE_COUNT ?? 5000);
const seed = Number(process.env.JUDGE_SEED ?? 1);

for (const engine of ENGINES) {
    test(`what is classed a read changes nothing (${engine})`, needsServer(engine), async (t) => {
        const { generated, reads, succeeded, culprit } = await judge(engine, { count, seed });
        t.diagnostic(`${engine}: ${generated} generated, ${reads} classed read and run, ${succeeded} of them without an error`);
        assert.equal(culprit, undefined);
        assert.ok(succeeded > count / 20, 'too few statements were valid to prove anything');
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
};

/** test/programs/verdicts.c on a classifier that has all of those faults. */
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
    const binary = path.join(folder, 'verdicts');
    await output('cc', ['-I', folder, path.join(ROOT, 'test/programs/verdicts.c'), ...files, '-o', binary]);
    return binary;
}

describe('the judge catches a broken rule', () => {
    let binary;
    before(async () => {
        binary = await brokenClassifier();
    });
    for (const engine of ENGINES) {
        test(engine, needsServer(engine), async (t) => {
            const { culprit, release } = await judge(engine, { count: 20_000, seed: 1, binary });
            t.diagnostic(JSON.stringify(culprit));
            assert.ok(culprit);
            assert.notDeepEqual(await classesOf(engine, [culprit], { release }), ['read'], 'the broken rule is not the cause');
        });
    }
});
