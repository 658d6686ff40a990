// Folders, programs and child processes for tests. What is made here is gone when the test process ends.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url)).replace(/\/$/, '');
export const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'agentdb');

const children = new Map(); // each running child, and the signal that ends it at once
const folders = [];

process.on('exit', () => {
    for (const [child, signal] of children) child.kill(signal);
    for (const folder of folders) removeFolder(folder);
});
for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM']) {
    process.on(signal, () => process.exit(128 + os.constants.signals[signal]));
}

export function removeFolder(folder) {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

/** Writes { 'relative/path': content } under a folder. */
export function writeFiles(folder, files) {
    for (const [name, content] of Object.entries(files)) {
        const file = path.join(folder, name);
        fs.mkdirSync(path.dirname(file), { recursive: true });
        fs.writeFileSync(file, content);
    }
}

/** A new temporary folder holding the given files. */
export function scratchFolder(files = {}) {
    const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'agentdb-')));
    folders.push(folder);
    writeFiles(folder, files);
    return folder;
}

/** A program's path, or undefined. */
export function which(name, places = [...process.env.PATH.split(':'), '/usr/sbin']) {
    return places.map((place) => path.join(place, name)).find((file) => fs.existsSync(file));
}

/** "make check" leaves out whatever needs a server, a browser or a compiler. */
export const IS_QUICK = Boolean(process.env.QUICK);
export const LEFT_TO_FULL_RUN = { skip: 'left to "make test"' };
const SLOW_PROGRAMS = ['chromium', 'chromium-headless-shell', 'clang', 'gcc', 'gnome-keyring-daemon', 'pgbouncer', 'sshd'];

/** Options for test() or describe() that skip, by name, when one of these programs is missing. */
export function needs(...programs) {
    if (IS_QUICK && programs.some((name) => SLOW_PROGRAMS.includes(name))) return LEFT_TO_FULL_RUN;
    const missing = programs.filter((name) => !which(name));
    return { skip: missing.length > 0 && `${missing.join(', ')} is not installed` };
}

/** The same, for tests whose npm packages (the MCP clients, Playwright, the MongoDB driver) do not run on Node 18. */
export function needsRecentNode(...programs) {
    return process.features.require_module ? needs(...programs) : { skip: `Node ${process.version} is older than 20.19` };
}

export function freePort(host = '127.0.0.1') {
    return new Promise((resolve, reject) => {
        const listener = net.createServer().on('error', reject).listen(0, host, () => {
            const { port } = listener.address();
            listener.close(() => resolve(port));
        });
    });
}

/** Calls `check` until it gives something truthy, and returns that. `what` may be a function. */
export async function waitUntil(check, what = 'a condition', timeout = 60_000) {
    const deadline = Date.now() + timeout;
    for (let pause = 5; Date.now() < deadline; pause = Math.min(pause * 2, 100)) {
        const value = await check();
        if (value) return value;
        await sleep(pause);
    }
    throw new Error(`gave up waiting for ${typeof what === 'function' ? what() : what}`);
}

/** spawn() in a new session, so without a controlling terminal. The child does not outlive this process. */
export function spawnOwned(command, args, { killSignal = 'SIGKILL', ...options } = {}) {
    const child = spawn(command, args, { detached: true, killSignal, ...options });
    children.set(child, killSignal);
    return child.on('exit', () => children.delete(child));
}

/**
 * Starts a program and collects its output. Standard input stays open unless `input` is given.
 * `done` resolves to { status, signal, stdout, stderr, bytes }, where `bytes` is standard output undecoded.
 */
export function launch(command, args, { input, ...options } = {}) {
    const child = spawnOwned(command, args, options);
    const chunks = { stdout: [], stderr: [] };
    const text = (stream) => Buffer.concat(chunks[stream]).toString();
    const transcript = () => text('stdout') + text('stderr');
    let closed = false;

    for (const stream of ['stdout', 'stderr']) child[stream]?.on('data', (chunk) => chunks[stream].push(chunk));
    child.stdin?.on('error', () => {}); // a program may exit without reading its input
    if (input !== undefined) child.stdin?.end(input);

    return {
        child,
        get stdout() { return text('stdout'); },
        get stderr() { return text('stderr'); },
        write: (data) => child.stdin.write(data),
        end: (data) => child.stdin.end(data),
        kill: (signal = 'SIGTERM') => child.kill(signal),
        /** Resolves to the match once standard output or standard error shows the pattern. */
        waitFor: (pattern, timeout) => waitUntil(() => {
            const match = text('stdout').match(pattern) ?? text('stderr').match(pattern);
            if (!match && closed) throw new Error(`${command} ended without printing ${pattern}:\n${transcript()}`);
            return match;
        }, () => `${pattern} in:\n${transcript()}`, timeout),
        done: new Promise((resolve, reject) => {
            child.on('error', reject).on('close', (status, signal) => {
                closed = true;
                const bytes = Buffer.concat(chunks.stdout);
                resolve({ status, signal, stdout: bytes.toString(), stderr: text('stderr'), bytes });
            });
        }),
    };
}

/** Runs a program that must succeed, and gives its standard output without the last newline. */
export async function output(command, args, options = {}) {
    const { status, signal, stdout, stderr } = await launch(command, args, { input: '', ...options }).done;
    if (status !== 0) throw new Error(`${path.basename(command)} failed (${signal ?? status}): ${stderr}${stdout}`);
    return stdout.replace(/\n$/, '');
}
