// The tools and the fronts know no engine: they ask its object, or test a trait. Sentences for people may name one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support/system.mjs';

const SOURCES = path.join(ROOT, 'tools/src');
const NAMES = fs.readdirSync(path.join(SOURCES, 'engine')).filter((name) => fs.existsSync(path.join(SOURCES, 'engine', name, 'engine.h')));
const ANY = [...NAMES, 'mariadb', 'mongo'].join('|');

const WAYS = [
    new RegExp(`\\b(ENGINE|ON|AGENTDB_OMIT)_(${ANY.toUpperCase()})\\b|\\bMONGO_`),
    new RegExp(`#include "(engine|guard)/(${ANY})/`),
    new RegExp(`(\\.|->)(is_)?(${ANY})\\b|\\b(Mongo|Redis)[A-Z][a-z]`),
    new RegExp(`(["'])(${NAMES.join('|')})\\1`),
];

const namesAnEngine = (line) => WAYS.some((way) => way.test(line));

test('each way to name an engine is seen', () => {
    assert.equal(NAMES.length, 6);
    for (const line of ['x == ENGINE_REDIS', 'ON_MYSQL | ON_ORACLE', '#include "engine/redis/node.h"', 'statement->mongo.action', "driver === 'sqlite'"]) {
        assert.ok(namesAnEngine(line), line);
    }
});

test('tool/ and front/ name no engine', () => {
    const files = ['tool', 'front'].flatMap((folder) => fs.readdirSync(path.join(SOURCES, folder), { recursive: true })
        .filter((name) => /\.(c|h|js)$/.test(name)).map((name) => path.join(folder, name)));
    const found = files.flatMap((file) => fs.readFileSync(path.join(SOURCES, file), 'utf8').split('\n')
        .flatMap((line, i) => (namesAnEngine(line) ? [`${file}:${i + 1}: ${line.trim()}`] : [])));
    assert.deepEqual(found, []);
});
