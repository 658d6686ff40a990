// The shape of the repository, the generator, and the ways in which agentdb.c promises to compile.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { program, run } from '../support/agentdb.mjs';
import { describeBuild } from '../support/builds.mjs';
import { ROOT, launch, needs, output, scratchFolder } from '../support/system.mjs';

const FOLDERS = ['base', 'render', 'guard', 'connection', 'net', 'engine', 'discover', 'approval', 'tool', 'front'];
const PARTS = ['SQLITE', 'POSTGRES', 'MYSQL', 'MONGODB', 'REDIS', 'ORACLE', 'YAML', 'MAIN'];
const STRICT = ['-std=c11', '-Wall', '-Wextra', '-Wpedantic', '-Werror'];
const SOURCE = path.join(ROOT, 'tools/src');

const sources = fs.readdirSync(SOURCE, { recursive: true }).filter((file) => /\.[ch]$/.test(file));
const words = (text) => text.split(/\s+/).filter(Boolean);
const makeValue = async (name) => words(await output('make', ['-s', `print-${name}`], { cwd: ROOT }));

describe('the layout', () => {
    test('the top level holds nothing else', async () => {
        const allowed = /^(\.|(agentdb\.[ch]|Makefile|README\.md)$|tools\/|test\/)/;
        const committed = (await output('git', ['ls-files', '-z'], { cwd: ROOT })).split('\0').filter(Boolean);
        assert.deepEqual(committed.filter((file) => !allowed.test(file)), []);
    });

    test('a folder includes only from itself and the folders below it', () => {
        const rank = (file) => FOLDERS.indexOf(file.split('/')[0]);
        assert.deepEqual(sources.filter((file) => rank(file) < 0), [], 'these are in no known folder');
        const upward = sources.flatMap((file) => {
            const includes = fs.readFileSync(path.join(SOURCE, file), 'utf8').matchAll(/^\s*#\s*include\s*"(.*?)"/gm);
            return [...includes].map((match) => match[1])
                .filter((header) => header !== 'agentdb.h' && !(sources.includes(header) && rank(header) <= rank(file)))
                .map((header) => `${file} includes ${header}`);
        });
        assert.deepEqual(upward, []);
    });
});

describeBuild('the modules', {}, () => {
    test('each module and header compiles alone', async () => {
        program('agentdb', 'debug'); // which is built from one object for each module
        const files = sources.filter((file) => file.endsWith('.h')).map((file) => path.join(SOURCE, file));
        await output('cc', [...await makeValue('MODULE_CFLAGS'), '-Werror', '-fsyntax-only', ...files], { cwd: ROOT });
    });
});

describe('the generator', () => {
    function generate(files) {
        const cwd = scratchFolder({
            'tools/amalgamate': fs.readFileSync(path.join(ROOT, 'tools/amalgamate')),
            'tools/src/base/base.h': '#include <stdio.h>\n',
            ...files,
        });
        return output('sh', ['-ec', `sh tools/amalgamate >all.c; cc ${STRICT.join(' ')} all.c; ./a.out`], { cwd });
    }
    const printer = `static const char *const lines[] = {
        /* embed: front/text */
        NULL };
        int main(void) { for (int i = 0; lines[i]; i++) fputs(lines[i], stdout); printf("line %d", __LINE__); }\n`;

    test('embeds a file byte for byte, and keeps line numbers', async () => {
        const text = `"quoted" \\ ???/ é1\t😀\r\n\n${'long ??= é'.repeat(900)}\n`;
        assert.equal(await generate({ 'tools/src/front/cli/main.c': printer, 'tools/src/front/text': text }), `${text}line 4`);
    });

    test('fails on a file that is not there', () => {
        return assert.rejects(generate({ 'tools/src/front/cli/main.c': printer }), /cannot read "tools\/src\/front\/text"/);
    });

    test('keeps a header that an omitted part includes first', async () => {
        assert.equal(await generate({
            'tools/src/base/word.h': 'static const char word[] = "once";\n',
            'tools/src/engine/omitted.c': '#if 0\n#include "base/word.h"\n#endif\n',
            'tools/src/front/cli/main.c': '#include "base/word.h"\nint main(void) { puts(word); }\n',
        }), 'once');
    });
});

test('make names the packages that are missing', async () => {
    const env = { PATH: process.env.PATH, PKG_CONFIG_LIBDIR: scratchFolder() };
    const { status, stderr } = await launch('make', ['libraries', 'OMIT=REDIS'], { cwd: ROOT, env, input: '' }).done;
    assert.notEqual(status, 0);
    assert.match(stderr, /missing.*libpq-dev.*libsqlite3-dev/);
    assert.doesNotMatch(stderr, /hiredis/);
});

describeBuild('agentdb.c alone in a folder', {}, () => {
    let cwd, cflags, libs;
    before(async () => {
        cwd = scratchFolder({ 'agentdb.c': `${await output(path.join(ROOT, 'tools/amalgamate'), [])}\n` });
        const libraries = await makeValue('LIBRARIES');
        cflags = words(await output('pkg-config', ['--cflags', ...libraries]));
        libs = words(await output('pkg-config', ['--libs', ...libraries]));
    });
    const compile = (compiler, flags) => output(compiler, [...STRICT, 'agentdb.c', ...flags], { cwd });
    const query = (binary, uri) => run(['query', '-c', uri, 'SELECT 6 * 7 AS n'], { binary: path.join(cwd, binary) });

    for (const compiler of ['gcc', 'clang']) {
        test(`builds without a warning under ${compiler}`, needs(compiler), async () => {
            await compile(compiler, ['-o', compiler, ...cflags, ...libs]);
            assert.deepEqual(JSON.parse((await query(compiler, 'sqlite::memory:')).stdout), [{ n: 42 }]);
        });
    }

    // Unlike gcc, clang finds unused functions without generating code.
    for (const part of PARTS) {
        test(`has no warning with AGENTDB_OMIT_${part}`, needs('clang'), async () => {
            await compile('clang', ['-fsyntax-only', `-DAGENTDB_OMIT_${part}`, ...cflags]);
        });
    }

    test('needs only -lsqlite3 when all else is omitted, and names an omitted part', async () => {
        const omitted = PARTS.filter((part) => part !== 'SQLITE' && part !== 'MAIN').map((part) => `-DAGENTDB_OMIT_${part}`);
        await compile('cc', ['-o', 'small', '-MD', '-MF', 'headers', ...omitted, '-lsqlite3']);
        assert.doesNotMatch(fs.readFileSync(path.join(cwd, 'headers'), 'utf8'), /openssl|libpq|mysql|mongoc|hiredis|yaml/);
        assert.deepEqual(JSON.parse((await query('small', 'sqlite::memory:')).stdout), [{ n: 42 }]);

        const { status, stderr } = await query('small', 'postgres://127.0.0.1:1/shop');
        assert.notEqual(status, 0);
        assert.match(stderr, /AGENTDB_OMIT_POSTGRES/);
    });
});

test('the demo shows a read running, a write refused, a dry run, a write and its undo', async () => {
    const { status, stdout, stderr } = await run([], { binary: path.join(ROOT, 'tools/demo'), env: { AGENTDB: program() } });
    assert.equal(status, 0, stderr);
    assert.match(stdout, /Corner Café.*19550[^]*exit status 0[^]*UPDATE[^]*exit status 3/);
    const [, dry, written, undone] = stdout.split(/A dry run|The write runs|Its undo/);
    assert.match(dry, /Deletes 1 customer and, with it, 2 orders. Can be undone/);
    assert.deepEqual([written, undone].map((text) => text.includes('Night Bakery')), [false, true]);
});
