// Completion and the manual page: what the program offers, and what the real shells make of it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { program, run, sandbox } from '../support/agentdb.mjs';
import { launch, needs, output, scratchFolder, waitUntil } from '../support/system.mjs';

/** A project with a saved connection, and another inside it, which is also in the home folder. */
async function project() {
    const user = sandbox({ files: { 'report.sql': '', 'my notes.sql': '', 'ledger.db': '', 'other/.git/HEAD': '', 'other/stock.db': '' } });
    fs.symlinkSync(path.join(user.cwd, 'other'), path.join(user.home, 'linked'));
    for (const args of [['shop', 'postgres://ana@127.0.0.1:1/shop'], ['warehouse', 'sqlite:stock.db', '-C', 'other']]) {
        const { status, stderr } = await user.run(['add', ...args]);
        assert.equal(status, 0, stderr);
    }
    return user;
}

async function offers(user, line) {
    const { status, stdout, stderr } = await user.run(['completion', '--line'], { input: line });
    assert.equal(status, 0, stderr);
    const [paths, ...words] = stdout.trimEnd().split('\n').map((row) => row.split('\t')[0]);
    return { paths, words };
}

describe('what is offered', () => {
    let user;
    before(async () => { user = await project(); });

    for (const [line, words, paths = 'none'] of [
        ['agentdb qu', ['query']],
        ['agentdb help app', ['approve']],
        ['agentdb completion ', ['bash', 'zsh', 'fish']],
        ['agentdb completion bash ', []],
        ['agentdb call db_q', ['db_query']],
        ['agentdb mongo agg', ['aggregate']],
        ['agentdb query --max-r', ['--max-rows']],
        ['agentdb query --format js', ['json', 'jsonl']],
        ['agentdb query --format=c', ['--format=csv']],
        ['agentdb query "SELECT --format " --format \'m', ['markdown']],
        ['agentdb query --max-rows ', []],
        ['agentdb query --file ', [], 'files'],
        ['agentdb query -C ', [], 'folders'],
        ['agentdb query -c ', ['shop'], 'files'],
        ['agentdb query -C other -c ', ['warehouse'], 'files'],
        ['agentdb query -C ~/linked -c ', ['warehouse'], 'files'],
        ['agentdb -C other query -c ', ['warehouse'], 'files'],
        ['agentdb query ', []],
        ['agentdb query -C missing -c ', [], 'files'],
        ['agentdb log --format ', ['table', 'jsonl']],
        ['agentdb classify --engine m', ['mysql', 'mongodb']],
        ['agentdb set --writes deny ', ['shop']],
        ['agentdb set shop timeout=5 wr', ['writes=']],
        ['agentdb set shop writes=a', ['writes=allow', 'writes=ask']],
        ['agentdb set shop --database ', []],
        ['agentdb set shop --password-command ', []],
        ['agentdb nonsense --', []],
        ['agentdb query \\', []],
        ['', []],
    ]) {
        test(`after ${JSON.stringify(line)}`, async () => assert.deepEqual(await offers(user, line), { paths, words }));
    }

    test('a name that a shell would act on is offered by its id', async () => {
        const odd = sandbox({ files: { 'config/database.yml': '"$(date) `x`":\n  adapter: postgresql\n  database: shop\n' } });
        const [{ name, id }] = (await odd.call('db_list')).profiles;
        const { words } = await offers(odd, 'agentdb remove ');
        assert.deepEqual(words, [/^[\w.-]+$/.test(name) ? name : id]);
        assert.match(words[0], /^[\w.-]+$/);
    });

    test('another shell, none, or an endless line is refused', async () => {
        for (const [args, input, cause] of [[['tcsh'], '', /tcsh[^]*bash, zsh or fish/], [[], '', /bash, zsh or fish/], [['--line'], 'x'.repeat(70_000), /64 KiB/]]) {
            const { status, stderr } = await run(['completion', ...args], { input });
            assert.equal(status, 2);
            assert.match(stderr, cause);
        }
    });
});

// In each, Ctrl-T appends the line being edited to the file $LINES_FILE, and clears it.
const BASH_KEY = `bind -x '"\\C-t": printf "%s\\n" "$READLINE_LINE" >>"$LINES_FILE"; READLINE_LINE='`;
const ZSH_KEY = 'note() { print -r -- $BUFFER >>$LINES_FILE; BUFFER= }; zle -N note; bindkey -e; bindkey "^T" note';
const FISH_KEY = 'bind \\ct \'commandline >>$LINES_FILE; commandline ""\'';
const SHELLS = [
    ['bash', 'bash', ['--norc'], `eval "$(agentdb completion bash)"; ${BASH_KEY}`],
    ['zsh', 'zsh', ['-f'], `autoload compinit; compinit -uD; eval "$(agentdb completion zsh)"; ${ZSH_KEY}`],
    ['zsh, from $fpath', 'zsh', ['-f'], `agentdb completion zsh >~/_agentdb; fpath+=~; autoload compinit; compinit -uD; ${ZSH_KEY}`],
    ['fish', 'fish', ['--no-config'], `agentdb completion fish | source; ${FISH_KEY}`],
];

const TYPED = [
    ['agentdb qu\t', 'agentdb query '],
    ['agentdb query --max-r\t', 'agentdb query --max-rows '],
    ['agentdb query --format mark\t', 'agentdb query --format markdown '],
    ['agentdb query --format=mark\t', 'agentdb query --format=markdown '],
    ['agentdb query "SELECT 1" -c sh\t', 'agentdb query "SELECT 1" -c shop '],
    ['agentdb query -c led\t', 'agentdb query -c ledger.db '],
    ['agentdb query -C ot\t', 'agentdb query -C other/'],
    ['agentdb query -C ~/linked -c wa\t', 'agentdb query -C ~/linked -c warehouse '],
    ['agentdb query --file my\t', 'agentdb query --file my\\ notes.sql '],
    ['agentdb query --file=rep\t', 'agentdb query --file=report.sql '],
    ['agentdb set shop wr\td\t', 'agentdb set shop writes=deny '],
    ['true; agentdb remove s\t', 'true; agentdb remove shop '],
    ['agentdb remove rep\t', 'agentdb remove rep'],
];

for (const [title, shell, args, setUp] of SHELLS) {
    test(`Tab completes in ${title}`, needs(shell, 'script'), async () => {
        const user = await project();
        const file = path.join(user.home, 'lines');
        const lines = () => fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
        const env = { PATH: `${path.dirname(program())}:${process.env.PATH}`, LINES_FILE: file };
        const session = user.terminal(args, { binary: shell, env });

        session.write(`${setUp}; printf 'set %s\\n' up\n`);
        await session.waitFor(/set up/);
        for (const [index, [keys]] of TYPED.entries()) {
            session.write(`${keys}\x14`);
            await waitUntil(() => lines().length > index, () => `${keys} in:\n${session.stdout}`);
        }
        session.write('exit\n');
        await session.done;
        assert.deepEqual(lines(), TYPED.map(([, line]) => line));
    });
}

describe('the manual page', needs('mandoc'), () => {
    let file;
    before(async () => {
        file = path.join(scratchFolder({ 'agentdb.1': (await run(['manual'])).stdout }), 'agentdb.1');
    });

    test('is sound roff', async () => {
        const { status, stdout, stderr } = await launch('mandoc', ['-Tlint', '-Wwarning', file], { input: '' }).done;
        const faults = stdout.split('\n').filter(Boolean);
        assert.deepEqual([faults.filter((fault) => !fault.includes('missing date')), stderr], [[], '']);
        assert.equal(status, faults.length ? 2 : 0);
    });

    test('has every command with the flags and examples of its help, as they are typed', async () => {
        const user = sandbox();
        const page = (await output('mandoc', ['-Tutf8', '-Owidth=1000', file])).replace(/.[\b]/gu, '');
        const [common, ...sections] = page.split(/^ {3}agentdb /m);
        const { words: commands } = await offers(user, 'agentdb ');
        assert.deepEqual(sections.map((section) => section.match(/^\S+/)[0]), commands);
        assert.ok(commands.includes('query'));

        for (const [index, command] of commands.entries()) {
            const help = (await user.run(['help', command])).stdout;
            const flags = [...help.matchAll(/^ +(?:-\w, )?(--[\w-]+)/gm)].map((match) => match[1]);
            const examples = help.match(/(?<=^ +)agentdb .*/gm) ?? [];
            for (const text of [...flags, ...examples]) assert.ok((common + sections[index]).includes(text), `${command}: ${text}`);
            assert.deepEqual((await offers(user, `agentdb ${command} --`)).words.filter((flag) => !help.includes(flag)), []);
        }
    });
});
