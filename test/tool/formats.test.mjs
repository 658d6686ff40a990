// The six formats and the three caps, which are the same for every engine.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { call, run } from '../support/agentdb.mjs';

const FORMATS = ['json', 'jsonl', 'csv', 'tsv', 'markdown', 'table'];
const counting = (count, more = '') => `WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT ${count}) SELECT n${more} FROM c`;
const query = (...words) => run(['query', '-c', 'sqlite::memory:', ...words]);
const ask = (statement, more) => call('db_query', { uri: 'sqlite::memory:', query: statement, ...more });

/** How one value is shown, without the header and the line's end. */
async function shown(format, value, ...flags) {
    const { stdout, stderr, status } = await query('--format', format, '--params', JSON.stringify([value]), 'SELECT ? AS v', ...flags);
    assert.equal(status, 0, stderr);
    return stdout.split('\n').slice(['markdown', 'table'].includes(format) ? 2 : 1, -1).join('\n');
}

describe('formats', () => {
    const TWO_ROWS = "SELECT 1 AS id, 'a' AS name UNION ALL SELECT 22, NULL";
    for (const [format, text, empty] of [
        ['json', '[{"id":1,"name":"a"},{"id":22,"name":null}]\n', '[]\n'],
        ['jsonl', '{"id":1,"name":"a"}\n{"id":22,"name":null}\n', ''],
        ['csv', 'id,name\n1,a\n22,\n', 'id\n'],
        ['tsv', 'id\tname\n1\ta\n22\t\n', 'id\n'],
        ['markdown', '| id | name |\n| --- | --- |\n| 1 | a |\n| 22 | NULL |\n', '| id |\n| --- |\n'],
        ['table', 'id | name\n---+-----\n 1 | a\n22 | NULL\n', 'id\n--\n'],
    ]) {
        test(`${format}, kept or streamed`, async () => {
            assert.equal((await query('--format', format, TWO_ROWS)).stdout, text);
            assert.equal((await query('--format', format, '--all', TWO_ROWS)).stdout, text);
            assert.equal((await query('--format', format, 'SELECT 1 AS id WHERE 0')).stdout, empty);
        });
    }

    for (const [format, value, text, ...flags] of [
        ['csv', '', '""'],
        ['csv', 'a,b', '"a,b"'],
        ['csv', 'say "hi"\r\nbye', '"say ""hi""\r\nbye"'],
        ['csv', '=1+1', "'=1+1"],
        ['csv', '@cmd', "'@cmd"],
        ['csv', '-2+3', "'-2+3"],
        ['csv', '=1+1', '=1+1', '--raw'],
        ['csv', -5, '-5'],
        ['tsv', 'a\tb\nc\\', 'a\\tb\\nc\\\\'],
        ['tsv', '', '""'],
        ['tsv', '+x', "'+x"],
        ['markdown', 'a|b *c* <i> [d]', '| a\\|b \\*c\\* \\<i\\> \\[d\\] |'],
        ['markdown', 'NULL', '| "NULL" |'],
        ['table', '\x1b[2J\n\u202e', '\\x1b[2J\\n\\u202e'],
        ['table', 'NULL', '"NULL"'],
    ]) {
        test(`${format} shows ${JSON.stringify(value)} as ${JSON.stringify(text)}`, async () => {
            assert.equal(await shown(format, value, ...flags), text);
        });
    }

    test("a column's name is text too", async () => {
        assert.equal((await query('--format', 'csv', 'SELECT 1 AS "=x", 2 AS "a,b"')).stdout, '\'=x,"a,b"\n1,2\n');
    });

    test('wide characters line up', async () => {
        assert.equal((await query('--format', 'table', "SELECT '数据' AS a, 1 AS b")).stdout, 'a    | b\n-----+--\n数据 | 1\n');
    });

    test('a table too large for memory is the same table', async () => {
        const { stdout } = await query('--format', 'table', '--all', counting(200_000, ", 'padding of some length' AS p"));
        const lines = stdout.split('\n');
        assert.deepEqual([lines.length, lines[2], lines.at(-2)],
            [200_003, '     1 | padding of some length', '200000 | padding of some length']);
    });
});

describe('numbers', () => {
    test('the edge of what JSON readers keep', async () => {
        const { stdout } = await query('SELECT 9007199254740991 a, 9007199254740992 b, -9007199254740992 c, 1e999 d, -1e999 e');
        assert.equal(stdout, '[{"a":9007199254740991,"b":"9007199254740992","c":"-9007199254740992","d":"Infinity","e":"-Infinity"}]\n');
    });

    test('a float has the digits that JavaScript gives it', async () => {
        const bits = new BigUint64Array(3000).map((_, i) => BigInt(i + 1) * 0x9e3779b97f4a7c15n);
        const cents = Array.from({ length: 1000 }, (_, i) => (i * 7919 + 0.5) / 100);
        const values = [0.1, 0.1 + 0.2, 5e-324, Number.MAX_VALUE, 1e21, 1e23, 1e-7, 2 ** -44, ...cents, ...new Float64Array(bits.buffer)]
            .filter((value) => Number.isFinite(value) && /[.e]/.test(String(value)));
        const { stdout } = await query('--all', '--format', 'csv', '--params', JSON.stringify(values), `VALUES ${values.map(() => '(?)')}`);
        assert.deepEqual(stdout.split('\n').slice(1, -1), values.map(String));
    });
});

describe('caps', () => {
    test('the defaults are 1000 rows for a tool and 500 for the command line, which --all lifts', async () => {
        assert.equal((await ask(counting(2000))).rowCount, 1000);
        const { stdout, stderr, status } = await query(counting(2000));
        assert.deepEqual([JSON.parse(stdout).length, status], [500, 0]);
        assert.match(stderr, /truncated \(maxRows\)[^]*500 rows[^]*--max-rows[^]*--all/);
        assert.equal(JSON.parse((await query('--all', counting(100_000))).stdout).length, 100_000);
        assert.equal(JSON.parse((await query('--all', '--max-rows', 3, counting(2000))).stdout).length, 3);
    });

    test('a cap stops an endless query', async () => {
        assert.equal((await ask(counting(-1), { maxRows: 5 })).rowCount, 5);
        assert.equal((await ask(counting(-1), { maxRows: 1_000_000, maxBytes: 100 })).limitReason, 'maxBytes');
    });

    for (const format of FORMATS) {
        test(`maxBytes drops whole rows of ${format}, and no more than it must`, async () => {
            const statement = (count) => counting(count, ", 'é|x' AS t");
            const whole = await query('--format', format, statement(20));
            const size = whole.bytes.length - (format === 'json' ? 1 : 0); // the command line ends the line
            const [fits, cut] = await Promise.all([size, size - 1].map((bytes) => query('--format', format, '--strict', '--max-bytes', bytes, statement(20))));
            assert.deepEqual([fits.status, fits.stdout], [0, whole.stdout]);
            assert.deepEqual([cut.status, cut.stdout], [7, (await query('--format', format, statement(19))).stdout]);
        });
    }

    test('maxBytes holds for the rows as well as for their text', async () => {
        const answer = await ask(counting(100, ' AS a_long_column_name'), { format: 'csv', maxBytes: 200 });
        assert.ok(answer.rowCount > 0 && JSON.stringify(answer.rows).length <= 200);
    });

    test('when not one row fits, rows is null', async () => {
        const answer = await ask("SELECT 'too long for it' AS t", { maxBytes: 10 });
        assert.deepEqual([answer.ok, answer.rows, answer.rowCount, answer.limitReason], [true, null, 0, 'maxBytes']);
        assert.match(answer.hint, /Not one row fits/);
    });

    test('a cell is cut between characters, and shows it', async () => {
        const answer = await ask("SELECT '😀😀😀😀😀' a, '😀😀😀' b, 123456789 c", { maxCellChars: 3 });
        assert.deepEqual(answer.rows, [{ a: '😀😀😀…[truncated, 2 more chars]', b: '😀😀😀', c: 123456789 }]);
        assert.deepEqual([answer.truncated, answer.limitReason], [true, 'maxCellChars']);
    });

    test('maxCellChars is 4000 unless it is lifted', async () => {
        const long = "SELECT printf('%.5000c', 'x') AS t";
        assert.match((await ask(long)).rows[0].t, /^x{4000}…/);
        assert.equal((await ask(long, { maxCellChars: 0 })).rows[0].t.length, 5000);
    });
});
