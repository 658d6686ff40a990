// Servers that only speak an engine's protocol. None installs here, so a real server introduces itself as each, and the
// tests check what it is then sent against what that product is known to refuse.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { test } from 'node:test';
import { call } from '../support/agentdb.mjs';
import { freshDatabase } from '../support/database.mjs';
import { needsServer } from '../support/servers.mjs';

/** Stands before the database's server, and passes what that says first through `disguise`. */
async function impersonate(t, db, disguise) {
    const heard = { text: '' };
    const relay = net.createServer((client) => {
        const server = net.connect(db.port, db.host);
        let isDisguised = false;
        client.on('data', (bytes) => { heard.text += bytes.toString('latin1'); }).pipe(server);
        server.on('data', (bytes) => {
            const changed = isDisguised ? null : disguise(bytes);
            isDisguised ||= Boolean(changed);
            client.write(changed ?? bytes);
        });
        for (const [one, other] of [[client, server], [server, client]]) one.on('error', () => {}).on('close', () => other.end());
    }).listen(0, '127.0.0.1');
    t.after(() => relay.close());
    await once(relay, 'listening');
    return { heard, uri: db.uri.replace(`:${db.port}/`, `:${relay.address().port}/`) };
}

/** Adds a ParameterStatus before the first ReadyForQuery. */
const announcing = (name) => (bytes) => {
    if (bytes.subarray(-6).toString('latin1') !== 'Z\0\0\0\x05I') return null;
    const status = Buffer.from(`S\0\0\0${String.fromCharCode(name.length + 7)}${name}\x001\0`, 'latin1');
    return Buffer.concat([bytes.subarray(0, -6), status, bytes.subarray(-6)]);
};

/** Replaces the version in the greeting. */
const greetingAs = (version) => (bytes) => {
    const packet = Buffer.concat([bytes.subarray(0, 5), Buffer.from(version), bytes.subarray(bytes.indexOf(0, 5))]);
    packet.writeUIntLE(packet.length - 4, 0, 3);
    return packet;
};

const POSTGRES_ONLY = /\[\[:<:\]\]|pg_locks|advisory|DEALLOCATE/;

for (const [title, engine, disguise, sent, neverSent, said] of [
    ['TiDB', 'mysql', greetingAs('8.0.11-TiDB-v8.5.0'), /START TRANSACTION/, /READ ONLY/, /TiDB, which has no read-only transaction/],
    ['Vitess', 'mysql', greetingAs('8.0.40-Vitess'), /START TRANSACTION READ ONLY/, /sql_select_limit/, /Vitess.*does not stop DDL/],
    ['CockroachDB', 'postgres', announcing('crdb_version'), /BEGIN READ ONLY/, POSTGRES_ONLY, /CockroachDB/],
    ['Redshift', 'postgres', announcing('padb_version'), /BEGIN READ ONLY/,
        new RegExp(`${POSTGRES_ONLY.source}|regexp_replace|IntervalStyle|standard_conforming_strings|extra_float_digits`), /Redshift/],
]) {
    test(`${title} is sent nothing that it refuses, and db_health names it`, needsServer(engine), async (t) => {
        const db = await freshDatabase(engine);
        await db.exec('CREATE TABLE t (n int); INSERT INTO t VALUES (1)');
        const { uri, heard } = await impersonate(t, db, disguise);
        const read = await call('db_query', { uri, query: 'SELECT n FROM t' });
        assert.deepEqual(read.rows, [{ n: 1 }], JSON.stringify(read));
        assert.match(heard.text, sent);
        assert.equal((await call('db_query', { uri, query: 'UPDATE t SET n = 2 WHERE n = 1', readOnly: false })).affectedRows, 1);
        assert.doesNotMatch(heard.text, neverSent);
        assert.match((await call('db_health', { uri })).notices.join(), said);
    });
}
