// When memory runs out, a masked read gives its whole answer or a clean error, and so never a real value.
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { succeed } from '../support/connections.mjs';
import { freshDatabase } from '../support/database.mjs';
import { starve } from '../support/starve.mjs';

test('a masked read through a view, without memory', async () => {
    const db = await freshDatabase('sqlite'), box = sandbox();
    await db.exec(`CREATE TABLE users (id integer PRIMARY KEY, email text UNIQUE); INSERT INTO users VALUES (1, 'zoe@real.test');
        CREATE VIEW contacts AS SELECT upper(email) AS contact FROM users`);
    await succeed(box, ['add', 'shop', db.path, 'mask=users.email', 'hide=vault']);
    const args = { query: 'SELECT * FROM contacts, users' };
    await box.call('db_query', args); // which makes the key
    await starve(box, ['call', 'db_query', JSON.stringify(args)]);
});
