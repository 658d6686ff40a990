// The password stays out of messages, and keeping it out changes no other text.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { call } from '../support/agentdb.mjs';
import { eachEngine, freshDatabase } from '../support/database.mjs';
import { needsServer, startServer, uriOf } from '../support/servers.mjs';

eachEngine(['postgres', 'mariadb'], 'a password in an error', (db) => {
    /** The error of a statement, for a new user with that password. */
    async function errorOf(password, query) {
        const user = `${db.name}_${Buffer.from(password).toString('hex').slice(0, 12)}`;
        await db.exec(db.engine === 'postgres' ? `CREATE USER ${user} PASSWORD '${password}'`
            : `CREATE USER ${user} IDENTIFIED BY '${password}'; GRANT SELECT ON ${db.name}.* TO ${user}`);
        const { error } = await call('db_query', { uri: uriOf({ ...db, user, password }), query });
        await db.exec(`DROP USER ${user}`);
        assert.equal(error.kind, 'database', error.message);
        return error.message;
    }
    const quoting = (text) => `SELECT * FROM ${db.engine === 'postgres' ? `"${text}"` : `\`${text}\``}`;

    for (const [password, name] of [['app', 'app_userz'], ['app', 'app'], ['exist', 'nope'], ['s3cret', 's3cret_keys']]) {
        test(`"${password}" leaves the error about ${name} alone`, async () => {
            const message = await errorOf(password, quoting(name));
            assert.ok(message.includes(name) && message.includes('exist') && !message.includes('***'), message);
        });
    }

    for (const [password, name, shown] of [
        ['s3cret', 's3cret', '***'], ['Long-en0ugh-one', 'xLong-en0ugh-oney', 'x***y'], ['app', 'u:app@h', 'u:***@h'],
        ['app', 'password=app', 'password=***'],
    ]) {
        test(`"${password}" is masked in ${name}`, async () => {
            const message = await errorOf(password, quoting(name));
            assert.ok(message.includes(shown) && !message.includes(password), message);
        });
    }

    for (const password of ['password', 'user', 'nobody']) {
        test(`a refused login with "${password}" reads as any other`, async () => {
            const refusal = async (tried) => (await call('db_query', {
                uri: uriOf({ ...db, user: 'nobody', password: tried }), query: 'SELECT 1',
            })).error.message;
            assert.equal(await refusal(password), await refusal('Unlike-4nything'));
        });
    }
});

describe('on Redis', needsServer('redis'), () => {
    test('a server that quotes the login back does not show a plain password', async (t) => {
        const server = await startServer('redis', { args: ['--rename-command', 'AUTH', '', '--rename-command', 'HELLO', ''] });
        t.after(server.stop);
        const { error } = await call('db_query', { uri: uriOf({ ...server, password: 'tulip' }), query: 'PING' });
        assert.match(error.message, /'\*\*\*'/);
        assert.doesNotMatch(error.message, /tulip/);
    });

    test('a password that is part of a setting\'s name leaves the name alone', async () => {
        const db = await freshDatabase('redis');
        await db.exec('ACL SETUSER plain on >slowlog +@all ~*');
        const { rows } = await call('db_query', {
            uri: uriOf({ ...db, user: 'plain', password: 'slowlog' }), query: 'CONFIG GET slowlog-max-len',
        });
        assert.deepEqual(rows, [{ field: 'slowlog-max-len', value: '128' }]);
    });
});
