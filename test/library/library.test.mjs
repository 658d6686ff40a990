// agentdb.h, as a program that vendors it sees it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { program, sandbox } from '../support/agentdb.mjs';
import { describeBuild } from '../support/builds.mjs';
import { ENGINES, eachEngine, freshDatabase } from '../support/database.mjs';
import { faultyProxy } from '../support/faults.mjs';
import { uriOf } from '../support/servers.mjs';
import { ROOT, launch, needs, output, scratchFolder, waitUntil } from '../support/system.mjs';

const [OK, DATABASE, VALIDATION, POLICY, CONNECTION, TIMEOUT] = [0, 1, 2, 3, 4, 5];
const WRITE = { readOnly: false };
const COUNT_TO_3000 = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) SELECT i FROM n';

function startHost(steps, { box = sandbox(), ...options } = {}) {
    const wordOf = (word = '-') => (typeof word === 'object' ? JSON.stringify(word) : word);
    const running = box.start(steps.flatMap(([verb, first, second]) => [verb, wordOf(first), wordOf(second)]),
        { binary: program('library'), ...options });
    running.lines = running.done.then(({ status, signal, stdout, stderr }) => {
        assert.deepEqual({ status, signal, stderr }, { status: 0, signal: null, stderr: '' });
        return stdout.split('\n').filter(Boolean).map((line) => JSON.parse(line));
    });
    return running;
}

/** What test/programs/library.c prints for these steps. Nothing else may be printed, and no signal handler changed. */
const host = (steps, options) => startHost(steps, options).lines;
const codesOf = (lines) => lines.map((line) => line?.code ?? line);

describeBuild('vendored', {}, () => {
    let cwd;
    before(async () => {
        cwd = scratchFolder({
            'agentdb.c': `${await output(path.join(ROOT, 'tools/amalgamate'), [])}\n`,
            'agentdb.h': fs.readFileSync(path.join(ROOT, 'agentdb.h')),
        });
    });

    test("the manual's example builds and runs as given", async () => {
        const manual = fs.readFileSync(path.join(ROOT, 'tools/docs/library.md'), 'utf8');
        const block = (language) => manual.match(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``))[1];
        fs.writeFileSync(path.join(cwd, 'example.c'), block('c'));
        const { status, stdout, stderr } = await launch('bash', ['-ec', block('sh')], { cwd, input: '' }).done;
        assert.deepEqual([status, stdout], [0, 'column1,column2\n1,one\n2,two\n'], stderr);
        assert.match(stderr, /^truncated \(maxRows\)/);
    });

    test('the object exports what the header declares and no more, cannot exit or print, and links with C++', needs('c++'), async () => {
        const [cflags, libs] = await Promise.all(['CFLAGS', 'LIBS'].map(async (kind) => (
            await output('make', ['-s', `print-LIBRARY_${kind}`], { cwd: ROOT })).split(/\s+/).filter(Boolean)));
        await output('cc', ['-c', '-DAGENTDB_OMIT_MAIN', 'agentdb.c', ...cflags], { cwd });
        const symbols = async (which) => (await output('nm', ['-gj', which, 'agentdb.o'], { cwd })).split('\n').sort();
        const declared = fs.readFileSync(path.join(cwd, 'agentdb.h'), 'utf8').match(/agentdb_\w+(?=\()/g).sort();
        assert.deepEqual(await symbols('--defined-only'), declared);
        const forbidden = /^(exit|abort|stdout|stderr|printf|puts|putchar|perror|signal|__sysv_signal|setlocale|setenv|chdir)$/;
        assert.deepEqual((await symbols('--undefined-only')).filter((name) => forbidden.test(name)), []);

        fs.writeFileSync(path.join(cwd, 'host.cpp'), `#include "agentdb.h"
            #include <iostream>
            int main() {
                agentdb_result *result = agentdb_classify("redis", "FLUSHALL", nullptr);
                std::cout << agentdb_result_text(result) << ' ' << agentdb_version() << ' ' << AGENTDB_VERSION_NUMBER;
            }`);
        await output('c++', ['-Wall', '-Wextra', '-Wpedantic', '-Werror', 'host.cpp', 'agentdb.o', '-o', 'host', ...libs], { cwd });
        const [verdict, version, number] = (await output(path.join(cwd, 'host'), [])).split(' ');
        assert.deepEqual([verdict, version.split('.').reduce((sum, part) => sum * 1000 + Number(part), 0)], ['destructive', Number(number)]);
    });
});

describe('a handle', () => {
    const db = {};
    const INSERT = 'INSERT INTO t VALUES (1)';
    const inserted = () => db.exec('SELECT count(*) FROM t; DELETE FROM t');
    before(async () => Object.assign(db, await freshDatabase('sqlite')).exec('CREATE TABLE t (n integer)'));

    test('calls every tool, and each failure has its code', async () => {
        const lines = await host([
            ['open', db.uri], ['call', 'db_list'], ['call', 'db_schema'], ['call', 'db_health'],
            ['call', 'db_explain', { query: 'SELECT n FROM t' }], ['call', 'db_query', { query: 'SELECT 1' }],
            ['query', 'SELECT m FROM t'], ['call', 'db_qeury'], ['call'], ['query', 'SELECT 1', '{"maxRows":'], ['query'],
            ['query', INSERT], ['query', 'SELECT 1', { uri: 'sqlite::memory:' }], ['open', 'absent.db'], ['query', 'SELECT 1'],
        ]);
        assert.deepEqual(codesOf(lines),
            [OK, OK, OK, OK, OK, DATABASE, VALIDATION, VALIDATION, VALIDATION, VALIDATION, POLICY, POLICY, CONNECTION]);
    });

    test('gives fields by their path, also once it is closed', async () => {
        const lines = await host([
            ['open', db.uri], ['query', COUNT_TO_3000], ['open'], ['field', 'limitReason'], ['field', 'rowCount'], ['field', 'error.kind'],
            ['classify', 'postgres', 'SELECT nextval(1)'], ['field', 'class'], ['classify', 'dbase', 'SELECT 1'], ['field', 'error.kind'],
        ]);
        assert.deepEqual(codesOf(lines), [OK, 'maxRows', '1000', null, OK, 'unproven', VALIDATION, 'validation']);
    });

    test('streams past the default caps, until the callback has enough', async () => {
        const all = await host([['open', db.uri], ['stream', COUNT_TO_3000, '-1']]);
        assert.deepEqual([all.length, all[2999], all[3000].answer.truncated], [3001, { i: 3000 }, false]);
        const [first, second, { answer }] = await host([['open', db.uri], ['stream', COUNT_TO_3000, '2']]);
        assert.deepEqual([first, second, answer.ok, answer.truncated], [{ i: 1 }, { i: 2 }, true, true]);
    });

    test('keeps an undo record only in a state folder, and takes the write back', async () => {
        const own = await freshDatabase('sqlite'), box = sandbox(), write = ['query', 'DELETE FROM t WHERE n = 1', { ...WRITE, keepUndo: true }];
        await own.exec('CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1)');
        const opened = [['open', own.uri], ['configure', 'state', '']];
        const [refused] = await host([opened[0], write], { box });
        assert.match(refused.answer.error.message, /no state folder/);
        const { id } = (await host([...opened, write], { box })).at(-1).answer.undo;
        await host([...opened, ['call', 'db_undo', { id, ...WRITE }]], { box });
        assert.equal(await own.exec('SELECT n FROM t'), '1');
    });

    test('touches neither the project nor the state folder until it is told to', async () => {
        const box = sandbox({ files: { '.env': `DATABASE_URL=${db.uri}\n` }, env: { DATABASE_URL: db.uri, AGENTDB_WRITES: 'deny' } });
        const [listed, written] = await host([['open', db.uri], ['call', 'db_list'], ['query', INSERT, WRITE]], { box });
        assert.deepEqual([listed.answer.profiles, written.code, await inserted(), fs.readdirSync(box.home)], [[], OK, '1', []]);

        const lines = await host([['open'], ['configure', 'project', '.'], ['configure', 'state', ''], ['query', 'SELECT n FROM t']], { box });
        assert.deepEqual(codesOf(lines), [OK, OK, OK]);
        assert.match(fs.readFileSync(path.join(box.state, 'audit.jsonl'), 'utf8'), /SELECT n FROM t/);
    });

    test('holds calls under its options, and refuses wrong ones', async () => {
        const lines = await host([
            ['open', db.uri], ['configure', 'maxRows', '2'], ['configure', 'writes', 'deny'],
            ['configure', 'maxRows', '0'], ['configure', 'writes', 'never'], ['configure', 'colour', 'red'], ['configure'],
            ['query', INSERT, WRITE], ['query', COUNT_TO_3000, { maxRows: 9 }], ['configure', 'maxRows'], ['query', COUNT_TO_3000, { maxRows: 9 }],
        ]);
        assert.deepEqual(codesOf(lines), [OK, OK, VALIDATION, VALIDATION, VALIDATION, VALIDATION, POLICY, OK, OK, OK]);
        assert.deepEqual([lines[7].answer.rowCount, lines[9].answer.rowCount], [2, 9]);
    });

    test('asks its approver, whose 1 alone lets a write run', async () => {
        const ask = (answer) => [['approve', answer], ['query', INSERT, WRITE]];
        const [, unasked, ...lines] = await host([
            ['open', db.uri], ['configure', 'writes', 'ask'], ['query', INSERT, WRITE], ...['0', '-1', '2', '1'].flatMap(ask),
        ]);
        assert.equal(unasked.code, POLICY);
        assert.deepEqual(lines.map((line) => line.query ?? line.code), [INSERT, POLICY, INSERT, POLICY, INSERT, POLICY, INSERT, OK]);
        const { changes, undoable } = lines[0].impact;
        assert.deepEqual([changes.map(({ action, rows, basis }) => [action, rows, basis]), typeof undoable], [[['insert', 1, 'counted']], 'boolean']);
        assert.equal(await inserted(), '1');
    });
});

eachEngine(['postgres'], 'in a host program', (db) => {
    test('another thread cancels, on the server too, and an idle cancel does nothing', async () => {
        const isSleeping = async () => await db.exec("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'") === '1';
        const running = startHost([
            ['open', db.uri], ['cancel'], ['query', 'SELECT 1'], ['cancelled', 'SELECT pg_sleep(600)', { ...WRITE, timeout: 600_000 }], ['query', 'SELECT 1'],
        ]);
        await waitUntil(isSleeping, 'the statement to start');
        running.end('\n');
        assert.deepEqual(codesOf(await running.lines), [OK, TIMEOUT, OK]);
        assert.equal(await isSleeping(), false);
    });
});

const sql = {
    read: ["SELECT 1.5e0 AS real_1, 0.1 AS fixed, 1e-7 * ? AS tiny, 'İı' AS title WHERE 1 IN (1) LIMIT 1", { params: [2.5] }],
    large: `SELECT '${'x'.repeat(100_000)}'`,
};
const IN_ANY_LOCALE = {
    postgres: { ...sql, read: [sql.read[0].replace('?', '$1::float8'), sql.read[1]] },
    mysql: sql,
    mariadb: sql,
    sqlite: sql,
    mongodb: {
        fill: (db) => db.mongo.collection('items').insertOne({ _id: 1, price: 1.5, at: new Date(0) }),
        read: ['{"price": {"$in": [1.5, {"$numberDouble": "2.5"}]}}', { collection: 'items' }],
    },
    redis: { fill: (db) => db.exec('ZADD ranks 1.5 I'), read: ['zrange ranks 0 -1 withscores'], large: `ECHO ${'x'.repeat(100_000)}` },
};

let locales;
/** Turkish has a decimal comma, and its I and i are not a pair. */
async function turkish() {
    locales ??= (async (folder) => {
        await output('localedef', ['-i', 'tr_TR', '-f', 'ISO-8859-9', path.join(folder, 'tr_TR')]);
        return folder;
    })(scratchFolder());
    // Given LOCPATH, glibc's newlocale leaks, and one of the client libraries calls it.
    return { LOCPATH: await locales, LC_ALL: 'tr_TR', LSAN_OPTIONS: 'detect_leaks=0' };
}

eachEngine(ENGINES, 'in a host program', (db) => {
    const { read, large } = IN_ANY_LOCALE[db.engine];

    test('the locale changes nothing', needs('localedef'), async () => {
        const rowsIn = async (env) => (await host([['open', db.uri], ['query', ...read]], { env }))[0].answer.rows;
        const rows = await rowsIn({});
        assert.match(JSON.stringify(rows), /1\.5/);
        assert.deepEqual(await rowsIn(await turkish()), rows);
    });

    if (db.engine === 'sqlite') return;
    test('a connection that breaks raises no signal', async (t) => {
        const proxy = await faultyProxy(db);
        t.after(proxy.close);
        proxy.onRequest(/xxxx|price/, proxy.cut);
        const lines = await host([['open', uriOf({ ...db, port: proxy.port })], ['query', ...(large ? [large] : read)], ['query', ...read]]);
        assert.deepEqual(codesOf(lines), [CONNECTION, OK]);
    });
}, (db) => IN_ANY_LOCALE[db.engine].fill?.(db));
