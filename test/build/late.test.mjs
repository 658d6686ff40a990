// The build from make loads a library only when it is first needed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { program, sandbox } from '../support/agentdb.mjs';
import { ROOT, scratchFolder } from '../support/system.mjs';

program();
const libraries = [...fs.readFileSync(path.join(ROOT, 'build/late.h'), 'utf8').matchAll(/"(\w+)", "(.*?)"/g)];

describe('where no library but SQLite\'s can be loaded', { skip: !libraries.length && 'this system cannot load late' }, () => {
    const broken = scratchFolder(Object.fromEntries(libraries.filter(([, part]) => part !== 'sqlite').map(([, , file]) => [file, ''])));
    const user = (files) => sandbox({ files, env: { LD_LIBRARY_PATH: broken } });

    test('SQLite works', async () => {
        assert.deepEqual((await user().call('db_query', { uri: 'sqlite::memory:', query: 'SELECT 6 * 7 AS n' })).rows, [{ n: 42 }]);
    });

    for (const [engine, library] of [['postgres', /libpq/], ['mysql', /libmariadb|libmysqlclient/], ['mongodb', /lib(mongoc|bson)/], ['redis', /libhiredis/]]) {
        test(`${engine} names its own`, async () => {
            const { error } = await user().call('db_schema', { uri: `${engine}://127.0.0.1:1/0` });
            assert.match(error.message, library);
        });
    }

    test('a project with YAML is not listed in part', async () => {
        const { error } = await user({ 'compose.yaml': 'services: {}\n' }).call('db_list');
        assert.match(error.message, /libyaml/);
    });
});
