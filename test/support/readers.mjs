// What the tests of schemas, plans and health share: a role that can only read, and rows in bulk.
import { uriOf } from './servers.mjs';

const PASSWORD = 'reads-0nly';

const mysql = (db, user) => [
    () => db.exec(`CREATE USER ${user} IDENTIFIED BY '${PASSWORD}'; GRANT SELECT ON ${db.database}.* TO ${user}`),
    () => db.exec(`DROP USER ${user}`),
];

/** How each engine makes such a role, and removes it. */
const ROLES = {
    postgres: (db, user) => [
        () => db.exec(`CREATE ROLE ${user} LOGIN PASSWORD '${PASSWORD}'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO ${user}`),
        () => db.exec(`DROP OWNED BY ${user}; DROP ROLE ${user}`),
    ],
    mysql,
    mariadb: mysql,
    mongodb(db, user) {
        const admin = db.client.db('admin'), privileges = [{ resource: { db: db.database, collection: '' }, actions: ['find'] }];
        return [
            () => admin.command({ createRole: user, privileges, roles: [] }).then(() => admin.command({ createUser: user, pwd: PASSWORD, roles: [user] })),
            () => admin.command({ dropUser: user }).then(() => admin.command({ dropRole: user })),
        ];
    },
    redis: (db, user) => [() => db.exec(`ACL SETUSER ${user} on >${PASSWORD} ~* +@read -@dangerous`), () => db.exec(`ACL DELUSER ${user}`)],
};

/** The database as a role with only SELECT (find; +@read) reaches it, for the length of one test. */
export async function readerOf(t, db) {
    const user = `${db.name}_reader`, [create, drop] = ROLES[db.engine](db, user);
    await create();
    t.after(drop);
    return { ...db, user, password: PASSWORD, uri: uriOf({ ...db, user, password: PASSWORD }) };
}

/** SQL, for any engine, that makes a table `numbers` with n from 0 to below the count, which is at most 100,000. */
export function numbersTable(count) {
    return `CREATE TABLE digits (d integer); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
        CREATE TABLE numbers AS SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d AS n
        FROM digits a, digits b, digits c, digits e, digits f WHERE f.d < ${count / 10_000};`;
}
