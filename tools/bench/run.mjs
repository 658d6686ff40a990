// node run.mjs [NAME…]: runs the benchmarks whose names start so, or all of them. "make bench" builds what they need.
import os from 'node:os';
import classifier from './classifier.mjs';
import commandLine from './command-line.mjs';
import compiling from './compiling.mjs';
import discovery from './discovery.mjs';
import files from './files.mjs';
import masks from './masks.mjs';
import impact from './impact.mjs';
import history from './history.mjs';
import mcp from './mcp.mjs';
import { printHeader } from './report.mjs';
import values from './values.mjs';
import undo from './undo.mjs';

const BENCHMARKS = { ...commandLine, ...files, ...mcp, ...classifier, ...discovery, ...history, ...impact, ...undo, ...masks, ...values, ...compiling };

const names = Object.keys(BENCHMARKS);
const wanted = process.argv.length > 2 ? process.argv.slice(2) : [''];
const unknown = wanted.find((start) => !names.some((name) => name.startsWith(start)));
if (unknown) {
    console.error(`No benchmark's name starts with "${unknown}". There are:\n${names.join('\n')}`);
    process.exit(2);
}

const load = () => os.loadavg()[0].toFixed(1);
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model.trim()}, Node ${process.versions.node}, load average ${load()}\n`);
printHeader();
for (const name of names.filter((each) => wanted.some((start) => each.startsWith(start)))) await BENCHMARKS[name]();
console.log(`\nLoad average ${load()}`);
process.exit(0); // which stops the servers
