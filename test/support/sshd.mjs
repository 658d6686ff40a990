// A real sshd on loopback, and an `ssh` that reads its settings from a scratch folder rather than from the user's home.
import fs from 'node:fs';
import os from 'node:os';
import { freePort, launch, output, scratchFolder, which, writeFiles } from './system.mjs';

/** `settings` are more lines for sshd. The result's `env` puts that ssh first in PATH. */
export async function startSshd(settings = []) {
    const folder = scratchFolder(), port = await freePort();
    await Promise.all(['host', 'user', 'other'].map((name) => output('ssh-keygen', ['-qt', 'ed25519', '-N', '', '-f', `${folder}/${name}`])));
    if (process.getuid() === 0) fs.mkdirSync('/run/sshd', { recursive: true }); // as root it insists on this empty folder
    const server = launch(which('sshd'), ['-De', '-f', '/dev/null', ...[
        `ListenAddress 127.0.0.1:${port}`, `HostKey ${folder}/host`, `AuthorizedKeysFile ${folder}/user.pub`, 'StrictModes no',
        'PidFile none', 'UsePAM no', ...settings,
    ].flatMap((line) => ['-o', line])]);
    await server.waitFor(/listening/);

    /** The client offers the key of that name, and takes that one for the server's; null for none. */
    function configure({ key = 'user', known = 'host' } = {}) {
        writeFiles(folder, {
            known_hosts: known ? `[127.0.0.1]:${port} ${fs.readFileSync(`${folder}/${known}.pub`)}` : '',
            config: [`IdentityFile ${folder}/${key}`, 'IdentitiesOnly yes', `UserKnownHostsFile ${folder}/known_hosts`, 'GlobalKnownHostsFile none',
                'Host bastion', 'HostName 127.0.0.1', `Port ${port}`].join('\n'),
        });
    }

    configure();
    writeFiles(folder, { 'bin/ssh': `#!/bin/sh\nexec ${which('ssh')} -F ${folder}/config "$@"\n` });
    fs.chmodSync(`${folder}/bin/ssh`, 0o755);
    return {
        configure,
        address: `${os.userInfo().username}@127.0.0.1:${port}`,
        env: { PATH: `${folder}/bin:${process.env.PATH}` },
        logins: () => server.stderr.match(/Accepted publickey/g)?.length ?? 0,
        /** The arguments of each ssh that runs with these settings. */
        clients: () => fs.readdirSync('/proc').flatMap((pid) => {
            try {
                const words = fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
                return words.includes(`${folder}/config`) ? [words] : [];
            } catch {
                return [];
            }
        }),
        stop: () => server.kill(),
    };
}
