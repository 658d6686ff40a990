// The Connections view: where each comes from, whether it answers, what it lacks, and what happens to writes.
import { answerOf, latestOnly } from './api.js';
import { addDialog, applyChange, fillInDialog, passwordDialog, removeDialog, settingsDialog } from './connection_forms.js';
import { el, fill } from './dom.js';
import { masksDialog } from './masks.js';
import { chooseConnection, isAtHand, listConnections, on, state } from './store.js';
import { duration, sentence, visible } from './text.js';
import { button, emptyState, failureNotice, loading, notice, segmented } from './widgets.js';

/** @import { Changed } from './connection_forms.js' */
/** @import { Connection, Health, View } from './types.js' */

const GLANCE_MS = 2000; // a server that needs longer is checked again after the others, with the usual time limit
const CHECKS_AT_ONCE = 3; // which leaves the browser's other connections free for approvals

/** @type {Record<string, string>} */
const OBSTACLES = { login: 'Login refused', network: 'Unreachable', other: 'Cannot connect', timeout: 'No answer' };

/** @type {Record<string, string>} */
const WRITES = { deny: 'Only reads run.', ask: 'Writes wait for you.', allow: 'Writes run unasked.' };

/** @param {Connection} connection */
function addressOf({ isFile, host, port, database, user }) {
    if (isFile) return (database ?? '?').replace(`${state.project}/`, '');
    const server = host?.includes(':') ? `[${host}]` : host ?? '?';
    return `${user ? `${user}@` : ''}${server}${port ? `:${port}` : ''}${database ? `/${database}` : ''}`;
}

/** @param {'good' | 'bad' | 'warning' | 'idle'} tone @param {string} text */
function lamp(tone, text) {
    return el('span', { class: `lamp ${tone}` }, text);
}

/** @param {Connection} connection */
function uncheckedLamp({ missing, settings }) {
    if (settings.hidden) return lamp('idle', 'Hidden');
    return missing.length ? lamp('warning', `Missing ${missing.join(', ')}`) : lamp('idle', 'Not checked');
}

/** @param {Health} health */
function healthFacts({ version, tls, role, canWrite, reason, readOnlyRole }) {
    const power = canWrite == null ? 'may be able to write' : canWrite ? 'can write' : 'cannot write';
    const facts = [version, tls && `TLS ${tls}`, role ? `role ${role} ${power}` : power];
    return el('details', { class: 'health' },
        el('summary', {}, visible(facts.filter(Boolean).join(' · '))),
        reason && el('p', {}, visible(`${sentence(reason)}.`)),
        readOnlyRole && el('p', {}, 'An administrator can make a role that only reads:'),
        readOnlyRole && el('pre', { class: 'statement' }, visible(readOnlyRole.join('\n'), { keepsLines: true })));
}

/** @param {Connection} connection @param {{ report: (change: Promise<Changed>) => void, visit: () => AbortSignal }} view */
function connectionCard(connection, { report, visit }) {
    const { id, name, title, isFile, source, missing, writes, settings, stage } = connection, { project } = state;
    const light = el('span', { 'aria-live': 'polite' }), details = el('div');
    const nextCheck = latestOnly();

    /** False if it needs more than `timeout`. @param {AbortSignal} leaving @param {number} [timeout] */
    async function check(leaving, timeout) {
        const own = nextCheck();
        fill(light, lamp('idle', 'Checking…'));
        /** @type {Health} */
        const health = await answerOf('call', { project, tool: 'db_health', arguments: { profile: id, timeout } }, AbortSignal.any([own, leaving]));
        if (own.aborted) return true;
        if (timeout && health.error?.kind === 'timeout') return false;
        if (leaving.aborted) fill(light, uncheckedLamp(connection));
        else if (!health.error) fill(light, lamp('good', `Reachable · ${duration(health.latencyMs ?? 0)}`));
        else if (missing.length && health.obstacle !== 'network') fill(light, uncheckedLamp(connection));
        else fill(light, lamp('bad', OBSTACLES[health.obstacle ?? health.error.kind] ?? 'Check failed'));
        if (!leaving.aborted) fill(details, failureNotice(health) ?? healthFacts(health));
        return true;
    }

    function browse() {
        chooseConnection(connection);
        location.hash = 'tables';
    }

    const others = Object.entries(settings).filter(([key]) => key !== 'writes');
    const lacksAddress = missing.some((key) => key !== 'password');
    const actions = [
        lacksAddress && button('Fill in', () => report(fillInDialog(connection)), { class: 'primary' }),
        !lacksAddress && !isFile
            && button('Enter password', () => report(passwordDialog(connection)), { class: missing.length ? 'primary' : 'quiet' }),
        source === 'saved' && button('Remove', () => report(removeDialog(connection)), { class: 'quiet' }),
        button('Settings', () => report(settingsDialog(connection)), { class: 'quiet' }),
        !lacksAddress && button('Masks', () => report(masksDialog(connection)), { class: 'quiet' }),
        !lacksAddress && button('Check', () => check(visit()), { class: 'quiet' }),
        !lacksAddress && button('Browse', browse),
    ];
    const setting = segmented(`Writes on ${name}`, Object.keys(WRITES), writes, (choice) =>
        choice !== writes && report(applyChange({ kind: 'set', name: id, settings: { writes: choice } })));
    fill(light, uncheckedLamp(connection));
    const element = el('article', { class: 'card connection', 'aria-label': name, tabindex: -1, 'data-name': name },
        el('header', {}, el('h2', {}, visible(name)), el('span', { class: 'tag' }, title), stage && el('span', { class: 'tag' }, stage), light),
        el('p', { class: 'address' }, el('code', {}, visible(addressOf(connection))),
            el('span', {}, visible(source === 'saved' ? 'saved by you' : `from ${source}`))),
        others.length > 0 && el('p', { class: 'remarks' }, ...others.map(([key, value]) => el('code', {}, visible(`${key}=${value}`)))),
        details,
        el('footer', {}, el('div', { class: 'setting' }, setting, el('small', {}, WRITES[writes])), el('div', { class: 'actions' }, ...actions)));
    return { element, check, isAtHand: isAtHand(connection) };
}

/** @param {ReturnType<typeof connectionCard>[]} cards @param {AbortSignal} signal */
function checkInTurn(cards, signal) {
    /** @type {{ check: (typeof cards)[0]['check'], timeout?: number }[]} */
    const queue = cards.filter((card) => card.isAtHand).map(({ check }) => ({ check, timeout: GLANCE_MS }));
    async function lane() {
        for (let turn; !signal.aborted && (turn = queue.shift());) {
            if (!await turn.check(signal, turn.timeout)) queue.push({ check: turn.check });
        }
    }
    for (let lanes = 0; lanes < CHECKS_AT_ONCE; lanes++) lane();
}

/** @returns {View} */
export function connectionsView() {
    const next = latestOnly();
    /** Checks end with the visit to this view, or they would use up the browser's connections. */
    let visit = next();
    /** @type {ReturnType<typeof connectionCard>[]} */
    let cards = [];
    let shown = '';
    const said = el('div', { role: 'status' }), list = el('div', { class: 'stack' });
    const element = el('section', { class: 'column' },
        el('div', { class: 'toolbar' }, el('p', { class: 'summary' }, 'Found in this project\'s files, or saved by you.'),
            button('Add', () => report(addDialog()))), said, list);

    /** @param {Promise<Changed>} change */
    async function report(change) {
        const owner = document.activeElement?.closest('article')?.dataset.name;
        const changed = await change;
        fill(said, failureNotice(changed), changed.report && notice(changed.report.includes('NOT') ? 'warning' : 'good', changed.report.trim()));
        if (changed.report) [...list.querySelectorAll('article')].find((card) => card.dataset.name === owner)?.focus();
        if (changed.error) said.scrollIntoView({ block: 'nearest' });
    }

    /** Cards that are as they were stay, so that a press on one is not lost. */
    function render() {
        const { listed, project } = state;
        if (shown === (shown = JSON.stringify([project, listed?.profiles, listed?.notices, listed?.error]))) return;
        cards = (listed?.profiles ?? []).map((connection) => connectionCard(connection, { report, visit: () => visit }));
        if (!listed) return fill(list, loading());
        fill(list, failureNotice(listed), ...(listed.notices ?? []).map((text) => notice('warning', text)),
            ...cards.map((card) => card.element), !listed.error && !cards.length
                && emptyState('plug', 'No connections', 'Nothing in this project\'s files names a database. Add one by its URI.'));
    }

    on('project', () => fill(said));
    on('connections', () => {
        visit = next();
        render();
        if (element.isConnected) checkInTurn(cards, visit);
    });
    addEventListener('hashchange', () => { visit = next(); });
    return { name: 'connections', title: 'Connections', element, show: listConnections, follows: true };
}
