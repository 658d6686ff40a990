// Where the targets that play a server start.

const bulk = (text) => `$${text.length}\r\n${text}\r\n`;
const list = (...items) => `*${items.length}\r\n${items.map((item) => Array.isArray(item) ? list(...item) : bulk(item)).join('')}`;
const entry = ['1-1', ['field', 'value']];

const int32 = (number) => Buffer.from(Int32Array.of(number).buffer).toString('latin1');
const counted = (text) => `${int32(text.length + 1)}${text}\0`;
const nested = (elements) => `${int32(elements.length + 5)}${elements}\0`;
const ELEMENTS = [
    [1, '\0\0\0\0\0\0\xf8\x3f'], [2, counted('text')], [3, nested(`\x10$n\0${int32(1)}`)], [4, nested('\x0a0\0\x081\0\x01')],
    [5, `${int32(16)}\x04${'u'.repeat(16)}`], [6, ''], [7, 'twelve bytes'], [9, '\0\0\0\0\x80\x01\0\0'], [11, '^a\0i\0'],
    [12, `${counted('c')}twelve bytes`], [13, counted('f')], [14, counted('s')], [15, `${int32(15)}${counted('f')}${nested('')}`],
    [17, int32(1) + int32(2)], [18, '\x01\0\0\0\0\0\x20\0'], [19, `\x01${'\0'.repeat(13)}\x40\x30`], [127, ''], [255, ''],
].map(([type, bytes]) => `${String.fromCharCode(type)}key\0${bytes}`);

const SCAN = { 'Node Type': 'Seq Scan', 'Relation Name': 'orders', Schema: 'public', Alias: 'o', Filter: '((o.total > 5) AND (o.state = 1))',
    'Plan Rows': 1, 'Actual Rows': 900, 'Actual Loops': 2, 'Actual Total Time': 4.5, 'Rows Removed by Filter': 90000 };
const POSTGRES_PLAN = JSON.stringify([{ Plan: { 'Node Type': 'Limit', 'Actual Total Time': 9.5, Plans: [SCAN] }, 'Execution Time': 10 }]);
const CATALOG = 'public\torders\ttable\t100000\f'.repeat(4);

export const REPLY_SEEDS = {
    postgres_values: ['001{a,"b \\"c\\"",NULL}', '021[0:1]={{1,2},{3,4}}', '032{"{1e+20,NaN}"}', '050\\x00ff', '550a\\\\\\001', '061{"{\\"a\\": 1}"}',
        '0700044-03-15 12:00:00+01 BC', '68012:00:00+05', '0901 year -2 mons +3 days -04:05:06.7', '001{"[1,5)",empty,"{[1,2),[3,4)}"}'],
    redis_replies: [['GET k', bulk('secret')], ['HGETALL k', list('a', 'b')], ['ZRANGE k 0 1 WITHSCORES', list('a', '1.5', 'b', 'inf')],
        ['SCAN 0', list('7', ['a', 'b'])], ['XREAD STREAMS k 0', list(['k', [entry]])], ['XINFO STREAM k', list('first', entry)],
        ['INFO', bulk('# Server\r\na:1\r\n')], ['CONFIG GET *', list('requirepass', 'x')], ['INCR k', ':1\r\n'], ['GEOPOS k a', '*1\r\n*-1\r\n'],
        ['SLOWLOG GET', list(['1', '2', '3', ['GET', 'k']])], ['PING', '-ERR no\r\n']].map(([command, reply], i) => `${i % 10}${command}\n${reply}`),
    bson: [...ELEMENTS, ELEMENTS.join(''), `\x03all\0${nested(ELEMENTS.join(''))}`].map((elements) => Buffer.from(`0${elements}`, 'latin1')),
    plans: [`00Seq Scan on orders o  (cost=0.00..1.00 rows=1 width=4)\f${POSTGRES_PLAN}\f${CATALOG}`, `01${POSTGRES_PLAN}\f${CATALOG}`,
        `101\tSIMPLE\to\tALL\t\t\t\t\t9000\tUsing where\f${CATALOG}`, `202\t0\t0\tSCAN o\n3\t2\t0\tSEARCH c USING INDEX i (a=?)\f${CATALOG}`,
        `11-> Filter: (o.total > 5)  (cost=1 rows=3) (actual time=0.1..9.2 rows=7 loops=1)\f${CATALOG}`],
};
