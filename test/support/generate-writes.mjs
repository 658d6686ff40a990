// Random schemas with foreign keys, and random writes to them. Every row has a `tag` that no write changes, so two
// dumps tell which rows were inserted, updated and deleted. Every update adds to `v`, so none leaves a row as it was.
import { seeded } from './judge.mjs';

const ACTIONS = ['CASCADE', 'CASCADE', 'CASCADE', 'CASCADE', 'SET NULL', 'SET NULL', 'SET NULL', 'NO ACTION'];
const ROWS = 12;

/** The kinds of primary key, with the values of a table's nth row. */
const KEYS = {
    number: { columns: { id: 'INT' }, of: (n) => [n], moved: 'id + 100' },
    text: { columns: { id: 'VARCHAR(20)' }, of: (n) => [`'k${n}'`] },
    pair: { columns: { id: 'INT', sub: 'INT' }, of: (n) => [n, n % 2], moved: 'id + 100' },
};

export function randomWrites(engine, seed) {
    const { pick, chance } = seeded(seed);
    const between = (low, high) => pick(Array.from({ length: high - low + 1 }, (_, i) => low + i));
    const isMysql = engine === 'mysql' || engine === 'mariadb';
    let tables = [], lastTag = 0, params = [];

    // ---- Schemas

    /** Most keys lead to an earlier table, which makes chains and diamonds; some to their own or a later one. */
    function addLinks(table, place) {
        for (let count = place ? between(1, 2) : between(0, 1); count--;) {
            const parent = pick((place && chance(0.75) ? tables.slice(0, place) : tables).filter((each) => each.hasKey || each === tables[0]));
            const name = `f${table.links.length}`;
            const columns = Object.entries(parent.key.columns).map(([column, type]) => [`${name}_${column}`, type]);
            table.links.push({ parent, columns, name: `${table.name}_${name}`, onDelete: pick(ACTIONS), onUpdate: pick(ACTIONS) });
        }
    }

    const keyColumns = (table) => Object.keys(table.key.columns);
    const linkColumns = (table) => table.links.flatMap((link) => link.columns);
    const columnsOf = (table) => ['tag', ...keyColumns(table), 'u', 'g', 'v', ...linkColumns(table).map(([name]) => name)];
    const linkValues = (link) => (chance(0.15) ? link.columns.map(() => 'NULL') : link.parent.key.of(between(1, ROWS)));

    function rowOf(table, n, u = n) {
        return [++lastTag, ...table.key.of(n), chance(0.1) ? 'NULL' : u, between(0, 4), between(0, 9), ...table.links.flatMap(linkValues)];
    }

    function constraintOf({ name, columns, parent, onDelete, onUpdate }) {
        return `CONSTRAINT ${name} FOREIGN KEY (${columns.map(([column]) => column)}) REFERENCES ${parent.name} (${keyColumns(parent)})
            ON DELETE ${onDelete} ON UPDATE ${onUpdate}`;
    }

    function creationOf(table) {
        const parts = ['tag INT NOT NULL', ...Object.entries(table.key.columns).map((column) => `${column.join(' ')} NOT NULL`),
            'u INT', 'g INT', 'v INT NOT NULL', ...linkColumns(table).map((column) => column.join(' ')),
            ...(table.hasKey ? [`PRIMARY KEY (${keyColumns(table)})`] : []), ...(table.hasUnique ? ['UNIQUE (u)'] : []),
            ...(engine === 'postgres' ? [] : table.links.map(constraintOf))];
        const rows = Array.from({ length: ROWS }, (_, i) => `(${rowOf(table, i + 1)})`);
        return `CREATE TABLE ${table.name} (${parts})${engine === 'sqlite' && table.hasKey && chance(0.3) ? ' WITHOUT ROWID' : ''};
            INSERT INTO ${table.name} VALUES ${rows};`;
    }

    /** SQL for the engine's own client that replaces the tables with new ones. */
    function schema() {
        const drops = tables.map(({ name }) => `DROP TABLE ${name}${engine === 'postgres' ? ' CASCADE' : ''};`);
        tables = Array.from({ length: between(2, 6) }, (_, i) => (
            { name: `t${i}`, key: pick(Object.values(KEYS)), hasKey: !i || chance(0.98), links: [] }));
        for (const table of tables) table.hasUnique = table.hasKey && chance(0.3);
        tables.forEach(addLinks);
        const added = tables.flatMap((table) => table.links.map((link) => `ALTER TABLE ${table.name} ADD ${constraintOf(link)};`));
        return [isMysql ? 'SET foreign_key_checks = 0;' : '', 'BEGIN;', ...drops, ...tables.map(creationOf),
            ...(engine === 'postgres' ? added : []), 'COMMIT;'].join('\n');
    }

    // ---- Writes. Each is put together from left to right, since placeholders take their values in that order.

    function number(low, high) {
        const value = between(low, high);
        if (!chance(0.3)) return value;
        params.push(value);
        return engine === 'postgres' ? `$${params.length}` : '?';
    }

    /** MySQL refuses a subquery on the table that is written. */
    function condition(table, alias = table.name) {
        const other = pick(tables.filter((each) => !isMysql || each !== table));
        return pick([
            () => `${alias}.g = ${number(0, 4)}`,
            () => `${alias}.v < ${number(0, 5)}`,
            () => `${alias}.u BETWEEN ${number(1, 5)} AND ${number(4, 8)}`,
            () => `(${alias}.g = ${number(0, 4)} OR ${alias}.u IS NULL) AND ${alias}.v <> ${number(0, 9)}`,
            () => `${alias}.id = ${table.key.of(between(1, ROWS))[0]}`,
            () => `${alias}.id IN (${table.key.of(between(1, ROWS))[0]}, ${table.key.of(between(1, ROWS))[0]})`,
            () => `${alias}.tag % ${between(2, 5)} = 0`,
            () => (chance(0.5) ? `${alias}.v IN (SELECT g FROM ${other.name} WHERE v > ${number(5, 9)})`
                : `EXISTS (SELECT 1 FROM ${other.name} o WHERE o.u = ${alias}.v AND o.g = ${number(0, 4)})`),
        ])();
    }

    function assignments(table, alias) {
        const own = (column) => (alias ? `${alias}.${column}` : column), target = (column) => (isMysql ? own(column) : column);
        const moved = table.key.moved?.replace('id', own('id')) ?? (isMysql ? `CONCAT(${own('id')}, 'x')` : `${own('id')} || 'x'`);
        const link = table.links.length && pick(table.links);
        return `${target('v')} = ${own('v')} + ${number(1, 3)}${pick([
            () => '', () => '',
            () => `, ${target('g')} = ${own('v')} * 2`,
            () => `, ${target('id')} = ${moved}`,
            () => `, ${target('id')} = CASE WHEN ${own('tag')} % 2 = 0 THEN ${moved} ELSE ${own('id')} END`,
            () => (link ? linkValues(link).map((value, i) => `, ${target(link.columns[i][0])} = ${value}`).join('') : ''),
        ])()}`;
    }

    const limit = (table) => ` ORDER BY g DESC, ${keyColumns(table)} LIMIT ${number(1, 4)}`;
    const joined = (table) => `a.g = b.g AND b.v < ${number(1, 6)} AND ${condition(table, 'a')}`;

    function rows(table, lowest) {
        const made = Array.from({ length: between(1, 4) }, () => rowOf(table, between(lowest, ROWS * (lowest > 1 ? 9 : 2)), between(lowest, 60)));
        return `${table.name} (${columnsOf(table)}) VALUES ${made.map((row) => `(${row})`)}`;
    }

    /** New tags are far apart, so that those which a query makes of them are new too. */
    function selection(table, other, shift) {
        const id = table.key === KEYS.text ? (isMysql ? `CONCAT('k', s.v + ${shift})` : `'k' || (s.v + ${shift})`) : `s.v + ${shift}`;
        const list = [`${(lastTag += 1000) - 1000} + MIN(s.v) + 1`, id, ...(table.key === KEYS.pair ? [`(s.v + ${shift}) % 2`] : []), 'MAX(s.g)', '0'];
        return `${table.name} (tag, ${keyColumns(table)}, g, v) SELECT ${list} FROM ${other.name} s WHERE s.g <> ${number(0, 4)} GROUP BY s.v`;
    }

    function upsert(table, source) {
        const skipping = { postgres: () => `INSERT INTO ${source()} ON CONFLICT DO NOTHING`, sqlite: () => `INSERT OR IGNORE INTO ${source()}` };
        if (chance(0.3) || !table.hasKey) return skipping[engine]?.() ?? `INSERT IGNORE INTO ${source()}`;
        if (engine !== 'postgres' && chance(0.3)) return `REPLACE INTO ${source()}`;
        if (isMysql) return `INSERT INTO ${source()} ON DUPLICATE KEY UPDATE v = ${table.name}.v + VALUES(g) + 1`;
        return `INSERT INTO ${source()} ON CONFLICT (${keyColumns(table)}) DO UPDATE SET v = ${table.name}.v + excluded.g + 1${
            chance(0.3) ? ` WHERE ${table.name}.g <= excluded.g` : ''}`;
    }

    const EVERYWHERE = [
        (table) => `DELETE FROM ${table.name} WHERE ${condition(table)}`,
        (table) => `DELETE FROM ${table.name} WHERE ${condition(table)}`,
        (table) => `UPDATE ${table.name} SET ${assignments(table)} WHERE ${condition(table)}`,
        (table) => `UPDATE ${table.name} AS a SET ${assignments(table, 'a')} WHERE ${condition(table, 'a')}`,
        (table) => (chance(0.7) ? `INSERT INTO ${rows(table, ROWS + 1)}` : `UPDATE ${table.name} SET ${assignments(table)}`),
        (table, other) => `INSERT INTO ${selection(table, other, 200)}`,
        (table) => upsert(table, () => rows(table, 1)),
        (table, other) => upsert(table, () => selection(table, other, 6)),
    ];
    const LIMITED = [
        (table) => `DELETE FROM ${table.name} WHERE ${condition(table)}${limit(table)}`,
        (table) => `UPDATE ${table.name} SET ${assignments(table)} WHERE ${condition(table)}${limit(table)}`,
    ];
    const updateFrom = (table, other) => `UPDATE ${table.name} AS a SET v = a.v + 1 FROM ${other.name} b WHERE ${joined(table)}`;
    const withList = (table, other) => `WITH w AS (SELECT v FROM ${other.name} WHERE g = ${number(0, 4)})
        UPDATE ${table.name} SET v = v + 1 WHERE g IN (SELECT v FROM w)`;
    const MYSQL = [...LIMITED,
        (table, other) => `UPDATE ${other.name} b JOIN ${table.name} a ON ${joined(table)} SET a.v = a.v + 1`,
        (table, other) => `DELETE a FROM ${table.name} a LEFT JOIN ${other.name} b ON a.u = b.v WHERE b.tag IS NULL AND ${condition(table, 'a')}`];
    const OWN = {
        postgres: [updateFrom, withList,
            (table, other) => `DELETE FROM ${table.name} a USING ${other.name} b WHERE ${joined(table)}`,
            (table) => `DELETE FROM ${table.name} WHERE tag IN (SELECT tag FROM ${table.name} WHERE ${condition(table)}${limit(table)})`,
            (table) => `WITH gone AS (DELETE FROM ${table.name} WHERE ${condition(table)} RETURNING g) SELECT count(*) FROM gone`,
            (table, other) => `MERGE INTO ${table.name} a USING (SELECT DISTINCT v FROM ${other.name}) s ON a.u = s.v
                WHEN MATCHED AND a.g < ${number(0, 3)} THEN DELETE WHEN MATCHED AND a.g < 4 THEN UPDATE SET v = a.v + 1
                WHEN NOT MATCHED AND s.v < 5 THEN INSERT (tag, ${keyColumns(table)}, v)
                VALUES (${(lastTag += 1000) - 999} + s.v, ${keyColumns(table).map(() => 's.v + 300')}, 0)`],
        sqlite: [updateFrom, withList, ...LIMITED],
        mysql: [withList, ...MYSQL],
        mariadb: MYSQL,
    };

    function next() {
        params = [];
        const table = pick(tables);
        const query = pick([...EVERYWHERE, ...OWN[engine]])(table, pick(tables.filter((each) => !isMysql || each !== table)));
        return { query, params };
    }

    return { schema, next, tables: () => tables.map((table) => ({ name: table.name, columns: columnsOf(table) })) };
}
