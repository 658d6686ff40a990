// Choosing the connection, and the database on its server.
import { answerOf } from './api.js';
import { el, fill } from './dom.js';
import { chooseConnection, chooseDatabase, on, state } from './store.js';
import { emptyState, loading } from './widgets.js';

/** The other databases on each connection's server. @type {Map<string, Promise<string[]>>} */
const others = new Map();

/** @param {string} profile */
function otherDatabases(profile) {
    const { project } = state, key = `${project} ${profile}`;
    const names = others.get(key) ?? answerOf('databases', { project, arguments: { profile } }).then((answer) => {
        if (answer.error) others.delete(key);
        return /** @type {{ databases?: string[] }} */ (answer).databases ?? [];
    });
    others.set(key, names);
    return names;
}

/** `show` must be called when it comes into sight: only then does it ask the server for its databases. */
export function placePicker() {
    const profiles = () => state.listed?.profiles ?? [];
    const connections = el('select', { class: 'picker', 'aria-label': 'Connection' });
    const databases = el('select', { class: 'picker', 'aria-label': 'Database', title: 'Database', hidden: true });
    const element = el('div', { class: 'pickers' }, connections, databases);

    /** @param {string[]} names */
    function offer(names) {
        const all = [...new Set([...names, state.database])].filter(Boolean);
        databases.hidden = all.length === 0;
        fill(databases, el('option', { value: '' }, state.connection?.database ?? 'Choose a database'), ...all.map((name) => el('option', { value: name }, name)));
        databases.value = state.database;
    }

    let offeredFor = '';

    async function render() {
        const { connection } = state;
        fill(connections, !connection && el('option', { value: '' }, 'Choose a connection'),
            ...profiles().map(({ id, name, title }) => el('option', { value: id }, `${name} · ${title}`)));
        connections.value = connection?.id ?? '';
        if (offeredFor !== (offeredFor = connections.value)) offer([]);
        if (!connection || connection.isFile || !element.isConnected) return;
        const names = await otherDatabases(connection.id);
        if (connection.id === offeredFor) offer(names);
    }

    connections.onchange = () => chooseConnection(profiles().find(({ id }) => id === connections.value));
    databases.onchange = () => chooseDatabase(databases.value);
    on('connections', render);
    on('connection', render);
    return { element, show: render };
}

/** For a view that needs a connection and has none. */
export function noConnection() {
    if (!state.listed) return loading();
    return state.listed.profiles?.length
        ? emptyState('plug', 'Choose a connection', 'The page connects to another machine only when you say so.')
        : emptyState('plug', 'No connections', 'This project has none yet. ', el('a', { href: '#connections' }, 'Add one'), '.');
}
