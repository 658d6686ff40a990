// The settings that version 2 of the saved file brought: which changes need a terminal, and what is written.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { sandbox } from '../support/agentdb.mjs';
import { confirm, savedFile, succeed } from '../support/connections.mjs';

const SHOP = 'postgres://app@db.invalid/shop';
const saved = (box) => JSON.parse(fs.readFileSync(savedFile(box), 'utf8'));

test('they tighten anywhere, but loosen only at a terminal', async () => {
    const box = sandbox();
    await succeed(box, ['add', 'shop', SHOP, 'mask=users.email', '--hide', 'audit_*']);
    await succeed(box, ['set', 'shop', 'mask+=*.ssn, users.email', 'hide=vault.*,audit_*', 'undo=on', 'guard=strict', 'hidden=true']);
    const { mask, hide, undo, guard, hidden } = saved(box).connections[0];
    assert.deepEqual([mask, hide, undo, guard, hidden], ['users.email,*.ssn', 'vault.*,audit_*', 'on', 'strict', 'true']);
    for (const word of ['mask=*.ssn', 'mask-=*.ssn', 'hide=', 'hidden=false', 'undo=', 'undo=off', 'guard=', 'ssh=jump.invalid']) {
        const { status, stderr } = await box.run(['set', 'shop', word]);
        assert.equal(status, 3, `${word}: ${stderr}`);
    }
    assert.match(await confirm(box, ['set', 'shop', 'mask-=*.ssn']), /loosens "mask"/);
    assert.equal(saved(box).connections[0].mask, 'users.email');
});

test('a wrong value is refused with what it should have been', async () => {
    const box = sandbox();
    await succeed(box, ['add', 'shop', SHOP]);
    for (const [word, cause] of [
        ['undo=yes', /off or on/], ['mask="Users".email', /without quotes/], ['ssh=-oProxyCommand=x', /\[user@\]host/], ['undo+=on', /not a list/],
    ]) {
        const { status, stderr } = await box.run(['set', 'shop', word]);
        assert.equal(status, 2, word);
        assert.match(stderr, cause);
    }
});

test('a second name for a server starts from the strictest of each', async () => {
    const box = sandbox();
    await confirm(box, ['add', 'a', SHOP, 'mask=users.email', 'undo=off', 'ssh=jump.invalid']);
    await succeed(box, ['set', 'a', 'guard=strict']);
    await succeed(box, ['add', 'b', SHOP, 'mask=*.ssn']);
    const { mask, guard, undo, ssh } = saved(box).connections[1];
    assert.deepEqual([mask, guard, undo, ssh], ['users.email,*.ssn', 'strict', undefined, undefined]);
});

// Release 1.0.0 refuses any version but 1, as one that only a newer agentdb reads.
test('the file has version 2 only while it uses one of them', async () => {
    const box = sandbox();
    await succeed(box, ['add', 'shop', SHOP, 'writes=deny']);
    assert.equal(saved(box).version, 1);
    await succeed(box, ['set', 'shop', 'mask=users.email']);
    assert.equal(saved(box).version, 2);
    await confirm(box, ['set', 'shop', 'mask=']);
    assert.deepEqual([saved(box).version, saved(box).connections[0].writes], [1, 'deny']);
});

test('a file of version 2 opens whole', async () => {
    const box = sandbox();
    const shop = {
        name: 'shop', uri: 'postgres://app@db.invalid:5432/shop', mask: 'users.email,*.ssn', hide: 'audit_*', hidden: 'true',
        undo: 'off', guard: 'strict', ssh: 'me@jump.invalid:2222',
    };
    fs.mkdirSync(box.state);
    fs.writeFileSync(savedFile(box), JSON.stringify({ version: 2, connections: [shop] }));
    await succeed(box, ['set', 'shop', 'maxRows=5']);
    assert.deepEqual(saved(box), { version: 2, connections: [{ ...shop, maxRows: 5 }] });
});
