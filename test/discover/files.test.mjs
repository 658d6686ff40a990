// Discovery on files as people save them, on broken and hostile ones, and at its limits.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { discover, discoverIn, finds } from '../support/discovery.mjs';

const MIB = 1 << 20;
const NEIGHBOUR = { 'other/.env': 'URL=redis://neighbour' };

/** Asserts that the files give one notice, and hide no other connection. */
async function notices(files, pattern) {
    const found = await discover({ ...NEIGHBOUR, ...files });
    assert.equal(found.notices.length, 1, found.notices.join('\n'));
    assert.match(found.notices[0], pattern);
    assert.doesNotMatch(found.notices[0], /canary/);
    assert.ok(found.lines.includes('redis://neighbour:6379'));
    return found;
}

for (const [name, text] of Object.entries({
    '.env': '# é\nDB_TYPE=mysql\nDB_HOST=h\nDB_NAME="café"\nDB_USER=u\nDB_PASSWORD=p\n',
    'config.yml': '# é\ndb:\n  driver: mysql\n  host: h\n  name: café\n  user: u\n  password: p\n',
    'appsettings.json': '{ // é\n"ConnectionStrings": {\n"A": "Server=h;Database=café;Uid=u;Pwd=p"\n}\n}\n',
    'application.properties': '# é\nspring.datasource.url=jdbc:mysql://h/\\\n café?user=u\nspring.datasource.password=p\n',
})) {
    describe(name, () => {
        for (const [how, saved] of Object.entries({
            'CRLF': text.replaceAll('\n', '\r\n'),
            'CR': text.replaceAll('\n', '\r'),
            'a byte-order mark': `\ufeff${text}`,
            'stray spaces': text.replaceAll('\n', '  \n'),
            'no final line end': text.trimEnd(),
        })) test(`with ${how}`, () => finds({ [name]: saved }, ['mysql://u:p@h:3306/café']));

        test('in UTF-16', () => notices({ [name]: Buffer.from(`\ufeff${text}`, 'utf16le') }, /UTF-16.*save it as UTF-8/));
        test('in Latin-1', async () => {
            const { lines } = await notices({ [name]: Buffer.from(text, 'latin1') }, /UTF-8/);
            assert.doesNotMatch(lines.join(), /caf/);
        });
    });
}

describe('a broken file is named with its line', () => {
    for (const [name, text, pattern] of [
        ['.env', 'A=1\nB="canary\nURL="redis://h"', /^\.env:2: the quotes/],
        ['.env', 'A=1\n\nthe canary sings', /^\.env:3: expected NAME=value/],
        ['.env', '\nURL=postgres://u:canary@h:99999/d', /^\.env:2: "URL": cannot read/],
        ['compose.yml', 'services:\n  db: canary: x', /^compose\.yml:2: .*not valid YAML/],
        ['compose.yml', 'services:\n\tdb: canary', /^compose\.yml:2: .*tab/],
        ['config/database.yml', 'a: 1\nb: *canary', /^config\/database\.yml:2: .*no anchor/],
        ['appsettings.json', '{\n"a": "canary"\n"b": 1}', /^appsettings\.json:3: .*not valid JSON/],
        ['application.properties', 'db.url="jdbc:mysql://u:canary@h/d"', /^application\.properties:1: .*quotes/],
    ]) test(pattern.source, () => notices({ [name]: text }, pattern));
});

describe('limits', () => {
    const padded = (size) => 'URL=redis://big\n'.padEnd(size, '#');
    test('4 MiB is read', () => finds({ '.env': padded(4 * MIB) }, ['redis://big:6379']));
    test('a byte more is not', () => notices({ '.env': padded(4 * MIB + 1) }, /^\.env: .*4 MiB/));

    const nested = (depth) => `{"url": "redis://deep", "a": ${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;
    for (const name of ['application.yml', 'appsettings.json']) {
        test(`${name} 200 deep is read`, () => finds({ [name]: nested(200) }, ['redis://deep:6379']));
        test(`${name} 201 deep is not`, () => notices({ [name]: nested(201) }, /:1: .*200/));
        test(`${name} a million deep is not`, () => notices({ [name]: '['.repeat(MIB) }, /:1: .*200/));
    }
    test('nor is code', () => notices({ 'knexfile.js': '(['.repeat(MIB) }, /:1: .*200/));

    const levels = (count, line) => Array.from({ length: count }, (_, i) => line(i + 1, i)).join('\n');
    test('an alias bomb', () => notices({
        'compose.yml': `a0: &a0 [x]\n${levels(60, (i, below) => `a${i}: &a${i} [*a${below}, *a${below}]`)}`,
    }, /aliases expand to too much/));

    for (const [kind, count, line] of [
        ['a reference bomb', 60, (i, below) => `A${i}=$A${below}$A${below}`],
        ['a chain of references', 20000, (i, below) => `A${i}=$A${below}`],
    ]) {
        test(kind, () => finds({ '.env': `URL=redis://:\${A${count}}@h\nA0=x\n${levels(count, line)}` },
            ['redis://h:6379 lacks password']));
    }

    test('a bomb in code', () => finds({
        'settings.py': `a0 = "x"\n${levels(60, (i, below) => `a${i} = a${below} + a${below}`)}\nURL = f"redis://:{a60}@h"`,
    }, ['redis://h:6379 lacks password']));

    test('more databases than any project has', async () => {
        const { profiles, notices } = await discover({ '.env': levels(2500, (i) => `U${i}=redis://h:${i}`) });
        assert.equal(new Set(profiles.map(({ name }) => name)).size, 2000);
        assert.match(notices[0], /stopped after 2000/);
    });
});

describe('the walk', () => {
    test('skips dependencies, build output and what is too deep', () => finds({
        'node_modules/a/.env': 'A=redis://no', 'target/application.properties': 'a=redis://no', '.cache/.env': 'A=redis://no',
        '1/2/3/4/5/6/7/8/.env': 'A=redis://yes', '1/2/3/4/5/6/7/8/9/.env': 'A=redis://no',
    }, ['redis://yes:6379']));

    test('is not held up by FIFOs and loops of links', async () => {
        const box = sandbox({ files: { 'shared/values': 'A=redis://linked' } });
        execFileSync('mkfifo', [path.join(box.cwd, 'compose.yml')]);
        for (const [name, target] of [['loop', '.'], ['.env.local', '.env.local'], ['.env', 'shared/values']])
            fs.symlinkSync(target, path.join(box.cwd, name));
        const { lines, notices } = await discoverIn(box);
        assert.deepEqual(lines, ['redis://linked:6379']);
        assert.match(notices.join('\n'), /^\.env\.local: skipped: .*links\ncompose\.yml: skipped: not a regular file$/);
    });

    test('gives a folder that is no project a short look, and says so', async () => {
        const box = sandbox({ files: { 'a/.env': 'A=redis://near', 'z/z/.env': 'A=redis://far' } });
        for (let i = 0; i < 2100; i++) fs.mkdirSync(path.join(box.cwd, `f${i}`));
        const found = await discoverIn(box);
        assert.deepEqual(found.lines, ['redis://near:6379']);
        assert.match(found.notices[0], /searched only the \d+ nearest folders/);
        fs.mkdirSync(path.join(box.cwd, '.git'));
        assert.deepEqual((await discoverIn(box)).lines, ['redis://far:6379', 'redis://near:6379']);
    });
});
