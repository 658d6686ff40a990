// The classifier by itself, through test/programs/verdicts.c.
import { program, run } from './agentdb.mjs';

export const jsonLines = (values) => values.map((each) => `${JSON.stringify(each)}\n`).join('');

/** A MySQL or MariaDB server's release, as the classifier takes it. */
export async function releaseOf(db) {
    return (await db.exec('SELECT version()')).match(/\d+/g).slice(0, 3).reduce((sum, part) => sum * 100 + Number(part), 0);
}

async function linesFrom(binary, args, cases) {
    const { stdout, stderr } = await run(args, { input: jsonLines(cases), binary });
    const lines = stdout.split('\n').slice(0, -1);
    if (lines.length !== cases.length) throw new Error(`the classifier gave ${lines.length} of ${cases.length} answers: ${stderr}`);
    return lines;
}

/** The class of each { query, action }. */
export function classesOf(engine, cases, { release = 0, trusted = '', sqlMode = '', binary = program('verdicts') } = {}) {
    return linesFrom(binary, [engine, release, trusted, sqlMode], cases);
}

/** The verdict and the steps of each file { engine, query, sqlMode, release }: see test/programs/steps.c. */
export async function filesOf(cases, binary = program('steps')) {
    return (await linesFrom(binary, [], cases)).map((line) => JSON.parse(line));
}

const isEmpty = (value) => typeof value === 'object' && Object.keys(value).length === 0;

/** The outline of each { engine, query, sqlMode, trusted }, without its empty parts. */
export async function outlinesOf(cases) {
    const lines = await linesFrom(program('outlines'), [], cases);
    return lines.map((line) => JSON.parse(line, (key, value) => (isEmpty(value) && !/^\d/.test(key) ? undefined : value)));
}

/** Of actual, only what expected names. */
export function narrowed(actual, expected) {
    if (typeof expected !== 'object' || typeof actual !== 'object') return actual;
    if (Array.isArray(expected)) return actual.map((each, i) => narrowed(each, expected[i]));
    return Object.fromEntries(Object.keys(expected).map((key) => [key, narrowed(actual[key], expected[key])]));
}
