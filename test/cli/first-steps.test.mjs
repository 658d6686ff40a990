// The manual's first walk, typed as it stands. Each line that it shows must be printed, in that order; … is any text.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { program, sandbox } from '../support/agentdb.mjs';
import { QUESTION } from '../support/approval.mjs';
import { ROOT, needs } from '../support/system.mjs';

const ID = /\b[0-9a-f]{16}\b/g; // of a pseudonym or an undo record, which differ from run to run

function stepsOf(page) {
    const blocks = [...page.matchAll(/^```console\n([^]*?)^```/gm)].map((match) => match[1]).join('');
    return blocks.split(/^\$ /m).slice(1).map((step) => step.trimEnd().split('\n')).map(([command, ...lines]) => ({ command, lines }));
}

function patternOf(lines) {
    const escaped = lines.map((line) => line.replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replace(ID, '[0-9a-f]{16}').replaceAll('…', '.*'));
    return new RegExp(escaped.map((line) => `^${line} *\\r?$`).join('[^]*?'), 'm');
}

test('first steps', needs('script', 'sqlite3'), async () => {
    const box = sandbox({ env: { PATH: `${path.dirname(program())}:${process.env.PATH}` } });
    const steps = stepsOf(fs.readFileSync(path.join(ROOT, 'tools/docs/first-steps.md'), 'utf8'));
    let waiting, undoId;
    assert.ok(steps.length > 15);
    for (const { command, lines } of steps) {
        const screen = box.terminal(['-c', command.replace(ID, undoId)], { binary: 'sh', columns: 200 });
        if (lines[0]?.startsWith('waiting')) {
            await screen.waitFor(patternOf(lines));
            waiting = screen;
            continue;
        }
        if (waiting) await screen.waitFor(QUESTION).then(() => screen.write('yes\n'));
        const { status, stdout } = await screen.done;
        assert.match(stdout, patternOf(lines), command);
        assert.equal(status, lines[0]?.startsWith('error') ? 3 : 0, `${command}\n${stdout}`);
        if (waiting) assert.equal((await waiting.done).status, 0, waiting.stdout);
        waiting = undefined;
        if (command === 'agentdb undo') [undoId] = stdout.match(ID);
    }
});
