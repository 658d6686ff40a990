// Runs one command many times, with each of its allocations failing in turn, and judges every outcome.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { program } from './agentdb.mjs';

/** ALLOCATIONS=all fails each one, alone and with all that follow it. Otherwise, each place in the code fails once. */
const FAILS_ALL = process.env.ALLOCATIONS === 'all';
const FRAMES_OF_A_PLACE = 7, HARNESS_FRAMES = 3;
const placesTried = new Set();
export const tally = { calls: 0, allocations: 0, runs: 0 };

const OUT_OF_MEMORY = /out of memory|Cannot allocate memory/;
const MAY_HAVE_RUN = /was committed|the write ran|may or may not have been applied|stay changed|change was saved/;
const CLOCKS_AND_IDS = /(?<=(elapsed|latency)Ms\\?": ?)[\d.]+|\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z|\b(\d+-)?[0-9a-f]{16,}\b/g;

const textOf = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
const linesOf = (text) => text.split('\n').filter(Boolean);

function sourceLines(stack) {
    const lines = execFileSync('addr2line', ['-spfe', program('starved'), ...stack.slice(HARNESS_FRAMES)], { encoding: 'utf8' });
    return linesOf(lines).slice(0, 9).map((line) => line.replace(/ \(disc.*/, '')).join(' < ');
}

/** Lines of JSON, each of which is the right one or reports the failure. */
function hasOnlyTrueAnswers(stdout, whole) {
    return linesOf(stdout).every((line) => linesOf(whole).includes(line)
        || (/"ok":false|"isError":true|"code":-32603/.test(line) && OUT_OF_MEMORY.test(line) && JSON.parse(line)));
}

/** What is wrong with an outcome, given the one with enough memory and the effect of doing nothing. */
function faultIn(outcome, whole, noEffect, isServer) {
    const { status, stdout, stderr, effect, logged } = outcome;
    if (!logged.every((record) => whole.logged.includes(record))) return 'the audit log has a wrong record';
    if (effect !== noEffect && effect !== whole.effect) return 'the effect is wrong';
    if (effect !== noEffect && whole.logged.length > 0 && logged.length === 0) return 'a write is not in the audit log';
    if (['status', 'stdout', 'stderr', 'effect'].every((part) => outcome[part] === whole[part])) return undefined;
    if (status !== 6 && !(isServer && status === whole.status)) return 'the answer differs, and the status is not 6';
    if (!OUT_OF_MEMORY.test(stdout + stderr)) return 'the cause is not named';
    if (!whole.stdout.startsWith(stdout) && !hasOnlyTrueAnswers(stdout, whole.stdout)) return 'the output is wrong';
    if (effect !== noEffect && !MAY_HAVE_RUN.test(stdout + stderr)) return 'it took effect, and does not say so';
    if (effect === noEffect && /was committed|change was saved/.test(stdout + stderr)) return 'it claims an effect that it lacks';
    return undefined;
}

/**
 * Each run starts from the sandbox's state folder as it is now. It must give what it gives with enough memory, or
 * fail cleanly. `takeEffect()` describes what a run has changed, and undoes that. `during(running, runner)` acts meanwhile.
 * `varies` matches the output that differs from run to run.
 */
export async function starve(box, args, { input = '', status = 0, takeEffect = () => '', during, varies = CLOCKS_AND_IDS } = {}) {
    const atHome = (name) => path.join(box.home, name);
    fs.writeFileSync(atHome('in'), input);
    fs.mkdirSync(box.state, { recursive: true, mode: 0o700 });
    fs.cpSync(box.state, atHome('state'), { recursive: true });
    const logFile = path.join(box.state, 'audit.jsonl'), loggedBefore = textOf(logFile).length;
    const runner = box.start(args, { binary: program('starved') });
    const statuses = readline.createInterface(runner.child.stdout)[Symbol.asyncIterator]();

    async function run(first, last) {
        runner.write(`${first} ${last}\n`);
        const running = statuses.next();
        await during?.(running, runner);
        const waitStatus = Number((await running).value);
        const outcome = {
            status: Object.keys(os.constants.signals).find((name) => os.constants.signals[name] === (waitStatus & 127)) ?? waitStatus >> 8,
            stdout: textOf(atHome('out')).replace(varies, '0'),
            stderr: textOf(atHome('err')).replace(varies, '0'),
            logged: linesOf(textOf(logFile).slice(loggedBefore)).map((line) => {
                const record = JSON.parse(line);
                return JSON.stringify(['statement', 'class', 'driver', 'profile', 'project', 'collection'].map((key) => record[key]));
            }),
            effect: await takeEffect(),
        };
        fs.rmSync(box.state, { recursive: true });
        fs.cpSync(atHome('state'), box.state, { recursive: true });
        return outcome;
    }

    const faults = new Map();
    try {
        const noEffect = await takeEffect();
        const whole = await run(0, 0);
        assert.equal(whole.status, status, whole.stdout + whole.stderr);
        const stacks = linesOf(textOf(atHome('trace'))).map((line) => line.trim().split(' '));
        assert.ok(stacks.length > 0);
        tally.calls++;
        tally.allocations += stacks.length;
        for (const [index, stack] of stacks.entries()) {
            const place = stack.slice(0, HARNESS_FRAMES + FRAMES_OF_A_PLACE).join();
            if (!FAILS_ALL && placesTried.has(place)) continue;
            placesTried.add(place);
            for (const last of FAILS_ALL ? [index + 1, 1e9] : [index + 1]) {
                tally.runs++;
                const outcome = await run(index + 1, last);
                const fault = faultIn(outcome, whole, noEffect, args[0] === 'mcp');
                if (fault && !faults.has(place)) {
                    const shown = JSON.stringify(outcome, (_, value) => (typeof value === 'string' ? value.slice(0, 700) : value));
                    faults.set(place, `${fault} (allocations ${index + 1} to ${last}): ${sourceLines(stack)}\n    ${shown}`);
                }
            }
        }
    } finally {
        runner.end();
        await runner.done;
    }
    assert.ok(faults.size === 0, `${faults.size} places fail:\n${[...faults.values()].join('\n')}`);
}
