// What release 1.0.0 offered is still offered. These lists are that release's, so they never change.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { run } from '../support/agentdb.mjs';

const TOOLS = {
    db_list: {
        takes: '',
        requires: [],
        gives: 'ok error truncated hint profiles',
    },
    db_schema: {
        takes: 'profile uri timeout table collection detail search joinTo maxBytes',
        requires: [],
        gives: 'ok error truncated hint tables names join inferred',
    },
    db_query: {
        takes: `query params profile uri timeout format maxRows maxBytes maxCellChars readOnly allowDestructive
            maxAffectedRows approval collection action sort projection limit offset cursor field update document
            upsert allowWriteStages`,
        requires: ['query'],
        gives: `ok error truncated hint columns affectedRows limitReason nextCursor approval elapsedMs format
            rowCount bytes rows`,
    },
    db_explain: {
        takes: 'query params profile uri timeout collection action sort field',
        requires: ['query'],
        gives: 'ok error truncated hint fullScans plan',
    },
    db_health: {
        takes: 'profile uri timeout',
        requires: [],
        gives: 'ok error truncated hint reachable latencyMs canWrite readOnlyRole',
    },
};

const COMMANDS = {
    query: `--file --param --params -c --connection --profile --uri --timeout --format --raw --max-rows --all
        --max-bytes --max-cell-chars --write --wait --allow-destructive --max-affected-rows --collection
        --action --sort --projection --limit --offset --cursor --field --update --document --upsert
        --allow-write-stages --envelope --strict -C --project -h --help`,
    list: '--format --envelope -C --project -h --help',
    schema: `-c --connection --profile --uri --timeout --detail --search --join-to --max-bytes --envelope
        --strict -C --project -h --help`,
    tables: `-c --connection --profile --uri --timeout --search --max-bytes --envelope --strict -C --project -h
        --help`,
    describe: `-c --connection --profile --uri --timeout --search --max-bytes --envelope --strict -C --project -h
        --help`,
    preview: `-c --connection --profile --uri --timeout --limit --format --raw --max-bytes --max-cell-chars
        --envelope --strict -C --project -h --help`,
    explain: `--file --param --params -c --connection --profile --uri --timeout --collection --action --sort
        --field --envelope --strict -C --project -h --help`,
    health: '-c --connection --profile --uri --timeout --envelope --strict -C --project -h --help',
    mongo: `--file -c --connection --profile --uri --timeout --format --raw --max-rows --all --max-bytes
        --max-cell-chars --write --wait --allow-destructive --max-affected-rows --sort --projection --limit
        --offset --cursor --field --update --document --upsert --allow-write-stages --envelope --strict -C
        --project -h --help`,
    call: '--wait --strict -C --project -h --help',
    classify: '--engine --action --batch -C --project -h --help',
    add: `--global --writes --max-rows --max-bytes --timeout --max-affected-rows --sslmode --sslrootcert
        --trusted-functions --password-env --password-command --host --port --database --user -C --project
        -h --help`,
    remove: '-C --project -h --help',
    set: `--writes --max-rows --max-bytes --timeout --max-affected-rows --sslmode --sslrootcert
        --trusted-functions --password-env --password-command --host --port --database --user -C --project
        -h --help`,
    password: '--none --forget -C --project -h --help',
    approve: '-w --watch -C --project -h --help',
    ui: '-p --port -C --project -h --help',
    log: `-n --limit --since -c --connection --class --writes --failed --here --search --format -C --project
        -h --help`,
    status: '-C --project -h --help',
    mcp: '--compact --writes --no-uri --max-rows --max-bytes --wait -C --project -h --help',
    help: '-C --project -h --help',
    manual: '-C --project -h --help',
    completion: '--line -C --project -h --help',
    version: '-C --project -h --help',
};

const lacking = (list, present) => list.match(/\S+/g)?.filter((name) => !present.includes(name)) ?? [];

test('every tool keeps its arguments and fields, and requires no more', async () => {
    const input = [
        { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {} } },
        { id: 2, method: 'tools/list' },
    ].map((request) => `${JSON.stringify({ jsonrpc: '2.0', ...request })}\n`).join('');
    const { stdout } = await run(['mcp'], { input });
    const { tools } = JSON.parse(stdout.trim().split('\n').at(-1)).result;
    for (const [name, { takes, requires, gives }] of Object.entries(TOOLS)) {
        const { inputSchema, outputSchema } = tools.find((tool) => tool.name === name);
        assert.deepEqual(lacking(takes, Object.keys(inputSchema.properties)), [], name);
        assert.deepEqual(inputSchema.required ?? [], requires, name);
        assert.deepEqual(lacking(gives, Object.keys(outputSchema.properties)), [], name);
    }
});

test('every command keeps its flags', async () => {
    for (const [command, flags] of Object.entries(COMMANDS)) {
        const { stdout } = await run(['help', command]);
        const listed = [...stdout.matchAll(/^ {2,6}(?:(-\w), )?(--[\w-]+)/gm)].flat();
        assert.deepEqual(lacking(flags, listed), [], command);
    }
});
