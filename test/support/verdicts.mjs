// The classifier by itself, through test/programs/verdicts.c.
import { program, run } from './agentdb.mjs';

export const jsonLines = (values) => values.map((each) => `${JSON.stringify(each)}\n`).join('');

/** A MySQL or MariaDB server's release, as the classifier takes it. */
export async function releaseOf(db) {
    return (await db.exec('SELECT version()')).match(/\d+/g).slice(0, 3).reduce((sum, part) => sum * 100 + Number(part), 0);
}

/** The class of each { query, action }. */
export async function classesOf(engine, cases, { release = 0, trusted = '', binary = program('verdicts') } = {}) {
    const { stdout, stderr } = await run([engine, release, trusted], { input: jsonLines(cases), binary });
    const classes = stdout.split('\n').slice(0, -1);
    if (classes.length !== cases.length) throw new Error(`the classifier gave ${classes.length} of ${cases.length} answers: ${stderr}`);
    return classes;
}

const isEmpty = (value) => typeof value === 'object' && Object.keys(value).length === 0;

/** The outline of each { engine, query, sqlMode, trusted }, without its empty parts. */
export async function outlinesOf(cases) {
    const { stdout, stderr } = await run([], { input: jsonLines(cases), binary: program('outlines') });
    const lines = stdout.split('\n').slice(0, -1);
    if (lines.length !== cases.length) throw new Error(`there are ${lines.length} of ${cases.length} outlines: ${stderr}`);
    return lines.map((line) => JSON.parse(line, (key, value) => (isEmpty(value) && !/^\d/.test(key) ? undefined : value)));
}
