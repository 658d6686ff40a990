// node with-servers.mjs COMMAND…: runs a command with AGENTDB_TEST_SERVERS describing a set of servers, then stops them.
import { once } from 'node:events';
import path from 'node:path';
import { needsServer, startSharedServer } from './servers.mjs';
import { scratchFolder, spawnOwned } from './system.mjs';

const engines = ['postgres', 'mariadb', 'mysql', 'mongodb'].filter((engine) => !needsServer(engine).skip);
const servers = await Promise.all(engines.map((engine) => startSharedServer(engine)));
const description = JSON.stringify(Object.fromEntries(servers.map((server) => [server.engine, server])), null, 2);

const [command, ...args] = process.argv.slice(2);
const [status] = await once(spawnOwned(command, args, {
    detached: false,
    stdio: 'inherit',
    killSignal: 'SIGTERM',
    env: { ...process.env, AGENTDB_TEST_SERVERS: path.join(scratchFolder({ 'servers.json': description }), 'servers.json') },
}), 'exit');

await Promise.all(servers.map((server) => server.stop()));
process.exit(status ?? 1);
