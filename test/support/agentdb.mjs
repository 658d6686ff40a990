// Runs agentdb as a user would, but apart from this machine's home folder, environment and terminal.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT, launch, scratchFolder, writeFiles } from './system.mjs';

export const VARIANT = process.env.VARIANT || 'debug';

const SANITIZER_STATUS = 99; // their own default, 1, would pass for a database error
const DEADLINE_GRACE_MS = 20_000; // generous, for a sanitizer on a busy machine
const built = new Set();

/**
 * The path of test/programs/NAME.c, or of agentdb itself, built for the variant under test. Of the release variant only
 * agentdb is built: optimizing every module a second time would take longer than all that the programs do.
 */
export function program(name = 'agentdb', variant = VARIANT === 'release' && name !== 'agentdb' ? 'debug' : VARIANT) {
    const target = `build/${variant}/${name}`;
    if (!built.has(target) && !process.env.AGENTDB_TEST_BUILT?.split(' ').includes(target)) {
        // Test files run side by side, and two makes must not write one archive.
        execFileSync('flock', ['Makefile', 'make', '-s', '-j2', target], { cwd: ROOT, stdio: 'pipe' });
        built.add(target);
    }
    return path.join(ROOT, target);
}

/** Gives what `work` gives, and fails if that took far longer than `timeout`: a late answer would look like any other. */
export async function keepingDeadline(timeout, work) {
    const started = performance.now();
    const answer = await work();
    const elapsed = Math.round(performance.now() - started);
    if (answer.error && elapsed > Number(timeout) + DEADLINE_GRACE_MS) {
        throw new Error(`a timeout of ${timeout} ms was not kept: the answer came after ${elapsed} ms`);
    }
    return answer;
}

function shellQuote(word) {
    return `'${String(word).replaceAll("'", "'\\''")}'`;
}

function withoutSanitizerReport(result) {
    if (result.status === SANITIZER_STATUS) throw new Error(`a sanitizer reported:\n${result.stderr || result.stdout}`);
    return result;
}

/**
 * A user with an empty `home` (agentdb's `state` folder is inside it) and a project folder, `cwd`, that holds `files`.
 * Runs in one sandbox share them. Each takes launch()'s options, `env` to add to a bare environment, and `binary`.
 */
export function sandbox({ files = {}, env: extraEnv } = {}) {
    const folder = scratchFolder();
    const [home, cwd] = ['home', 'project'].map((name) => path.join(folder, name));
    const state = path.join(home, '.agentdb');
    fs.mkdirSync(home);
    fs.mkdirSync(cwd);
    writeFiles(cwd, files);

    const env = {
        PATH: process.env.PATH,
        HOME: home,
        AGENTDB_HOME: state,
        LANG: 'C.UTF-8',
        MONGOC_DISABLE_SHM: '1', // or each process that a test kills leaves a file, of which the next with its id warns
        // Undefined behaviour traps, and some tests preload a library.
        ASAN_OPTIONS: `handle_sigill=1:handle_sigtrap=1:verify_asan_link_order=0:exitcode=${SANITIZER_STATUS}`,
        TSAN_OPTIONS: `exitcode=${SANITIZER_STATUS}`,
        ...extraEnv,
    };

    /** launch(): the process stays at hand, for input, signals and waitFor(). */
    function start(args, { binary = program(), ...options } = {}) {
        const running = launch(binary, args.map(String), { cwd, ...options, env: { ...env, ...options.env } });
        running.done = running.done.then(withoutSanitizerReport);
        return running;
    }

    /** start() under a pseudo-terminal, where write() types and `stdout` is the screen, with its \r\n line ends. */
    function terminal(args, { binary = program(), columns = 120, ...options } = {}) {
        const command = `stty cols ${columns} rows 50; exec ${[binary, ...args].map(shellQuote).join(' ')}`;
        return start(['-qefc', command, '/dev/null'], {
            ...options, binary: 'script', env: { SHELL: '/bin/sh', TERM: 'xterm', ...options.env },
        });
    }

    /** Runs to the end: { status, signal, stdout, stderr, bytes }. */
    function run(args, options) {
        return start(args, { input: '', ...options }).done;
    }

    /** One tool call's answer. Give `args` as JSON text to keep numbers that JavaScript would round. */
    function call(tool, args = {}, options = {}) {
        return keepingDeadline(args.timeout, async () => {
            const result = await run(['call', tool, typeof args === 'string' ? args : JSON.stringify(args)], options);
            try {
                return JSON.parse(result.stdout);
            } catch (cause) {
                throw new Error(`no answer (${result.signal ?? result.status}):\n${result.stdout}${result.stderr}`, { cause });
            }
        });
    }

    return { home, state, cwd, env, write: (more) => writeFiles(cwd, more), start, terminal, run, call };
}

// The same, each time in a new sandbox.
export const start = (args, options) => sandbox().start(args, options);
export const terminal = (args, options) => sandbox().terminal(args, options);
export const run = (args, options) => sandbox().run(args, options);
export const call = (tool, args, options) => sandbox().call(tool, args, options);
export const runProgram = (name, args = [], options = {}) => run(args, { ...options, binary: program(name) });
