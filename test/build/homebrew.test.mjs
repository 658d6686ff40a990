// The Makefile's way to Homebrew's libraries, on a system that only says it is a Mac.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { ROOT, output, scratchFolder } from '../support/system.mjs';

test("on macOS, make finds a formula that is off pkg-config's path", async () => {
    const folder = scratchFolder({
        'bin/uname': '#!/bin/sh\necho Darwin\n',
        'bin/brew': '#!/bin/sh\ndirname "$(dirname "$0")"\n',
        'opt/libpq/lib/pkgconfig/libpq.pc': 'Name: libpq\nDescription: keg-only\nVersion: 18\nLibs: -L/keg/lib -lpq\n',
    });
    for (const name of ['uname', 'brew']) fs.chmodSync(`${folder}/bin/${name}`, 0o755);
    const value = (name) => output('make', ['-s', `print-${name}`], { cwd: ROOT, env: { PATH: `${folder}/bin:${process.env.PATH}` } });
    assert.match(await value('LIBRARY_LIBS'), /-L\/keg\/lib/);
    assert.deepEqual([await value('LINK'), await value('MISSING')], ['early', '']);
});
