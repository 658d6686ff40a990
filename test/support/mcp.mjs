// MCP clients for tests: the official ones, and one that sends lines exactly as given.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { keepingDeadline, program } from './agentdb.mjs';
import { waitUntil } from './system.mjs';

export const STATELESS = '2026-07-28';
export const META = 'io.modelcontextprotocol/';

const SDK_1 = ['@modelcontextprotocol/sdk/client/index.js', '@modelcontextprotocol/sdk/client/stdio.js'];
const CLIENT_2 = ['@modelcontextprotocol/client', '@modelcontextprotocol/client/stdio'];

/** The official clients, each in the eras that it speaks. */
export const CLIENTS = [
    { title: 'sdk 1', modules: SDK_1, isStateless: false },
    { title: 'client 2, initialize', modules: CLIENT_2, isStateless: false },
    { title: 'client 2, stateless', modules: CLIENT_2, isStateless: true },
];

async function handlePrompts(client, kind, onPrompt) {
    const { ElicitRequestSchema } = await import('@modelcontextprotocol/sdk/types.js');
    client.setRequestHandler(kind.modules === SDK_1 ? ElicitRequestSchema : 'elicitation/create', ({ params }) => onPrompt(params));
}

async function handleRoots(client, kind, roots) {
    const { ListRootsRequestSchema } = await import('@modelcontextprotocol/sdk/types.js');
    client.setRequestHandler(kind.modules === SDK_1 ? ListRootsRequestSchema : 'roots/list',
        () => ({ roots: roots().map((folder) => ({ uri: pathToFileURL(folder).href })) }));
}

async function httpTransport(kind, { url, headers }) {
    const { StreamableHTTPClientTransport } = await import(kind.modules === SDK_1 ? '@modelcontextprotocol/sdk/client/streamableHttp.js' : CLIENT_2[0]);
    return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
}

/** `agentdb mcp --http` for the length of one test, at whose end it must stop in good order: { url, headers }. */
export async function serveHttp(t, box, flags = []) {
    const server = box.start(['mcp', '--http', '0', ...flags], { env: { AGENTDB_MCP_TOKEN: 'test-token' } });
    t.after(async () => {
        server.kill();
        assert.match((await server.done).stderr, /^Serving MCP at \S+\n$/);
    });
    const [url] = await server.waitFor(/http:\S+/);
    return { url, headers: { Authorization: 'Bearer test-token' } };
}

/**
 * Starts `agentdb mcp` in a sandbox with an official client. With `onPrompt` the client declares elicitation, and with `roots`, a
 * function that gives folders, it declares those. With `http`, one of serveHttp(), it connects there instead.
 *
 * call() gives the structured answer with the text block as `text`, having checked it against the tool's output schema,
 * failure or not. close() checks that the client saw nothing wrong, and that no sanitizer spoke.
 */
export async function connect(box, kind, { flags = [], onPrompt, roots, http } = {}) {
    const [{ Client }, { StdioClientTransport }] = await Promise.all(kind.modules.map((name) => import(name)));
    const { AjvJsonSchemaValidator } = await import('@modelcontextprotocol/sdk/validation/ajv');
    const client = new Client({ name: 'test-agent', version: '1' }, {
        capabilities: { ...(onPrompt && { elicitation: { form: {} } }), ...(roots && { roots: { listChanged: true } }) },
        ...(kind.isStateless && { versionNegotiation: { mode: { pin: STATELESS } } }),
    });
    if (onPrompt) await handlePrompts(client, kind, onPrompt);
    if (roots) await handleRoots(client, kind, roots);
    const transport = http ? await httpTransport(kind, http) : new StdioClientTransport({
        command: program(), args: ['mcp', ...flags], cwd: box.cwd, env: box.env, stderr: 'pipe',
    });
    let complaints = '';
    transport.stderr?.on('data', (chunk) => { complaints += chunk; });
    client.onerror = (error) => { complaints += error.message; };
    await client.connect(transport);
    const { tools } = await client.listTools();
    const ajv = new AjvJsonSchemaValidator();
    const validators = new Map(tools.map((tool) => [tool.name, tool.outputSchema && ajv.getValidator(tool.outputSchema)]));

    const call = (name, args = {}, options = {}) => keepingDeadline(args.timeout, () => callTool(name, args, options));

    async function callTool(name, args, options) {
        const params = { name, arguments: args };
        const result = await (kind.modules === SDK_1 ? client.callTool(params, undefined, options) : client.callTool(params, options));
        assert.equal(result.content.length, 1);
        const verdict = validators.get(name)?.(result.structuredContent);
        assert.ok(verdict ? verdict.valid : !result.structuredContent, verdict?.errorMessage);
        if (verdict) assert.equal(result.structuredContent.ok, !result.isError);
        return { ok: !result.isError, ...result.structuredContent, text: result.content[0].text };
    }

    async function close() {
        await client.close();
        assert.equal(complaints, '');
    }

    return { client, tools, call, close, query: (args, options) => call('db_query', args, options) };
}

/** connect(), for the length of one test. */
export async function connectFor(t, ...rest) {
    const session = await connect(...rest);
    t.after(session.close);
    return session;
}

/** `agentdb mcp` on bare pipes. `messages` is all that it has said; anything but a line of JSON there is an error. */
export function bareServer(box, flags = []) {
    const server = box.start(['mcp', ...flags]);
    const messages = [];
    let unfinished = '', lastId = 0;
    server.child.stdout.on('data', (chunk) => {
        const lines = (unfinished + chunk.toString('latin1')).split('\n');
        unfinished = lines.pop();
        messages.push(...lines.map((line) => JSON.parse(Buffer.from(line, 'latin1').toString())));
    });

    const send = (message) => server.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const find = (test) => waitUntil(() => messages.find(test), () => `a message in:\n${server.stdout.slice(-2000)}${server.stderr}`);

    /** Sends a request. The promise of its reply has `id`; the reply is not looked for until it is awaited. */
    function request(method, params) {
        const id = ++lastId;
        send({ id, method, params });
        return { id, then: (...handlers) => find((message) => message.id === id).then(...handlers) };
    }

    return Object.assign(server, {
        messages, send, find, request,
        query: (args, more) => request('tools/call', { name: 'db_query', arguments: args, ...more }),
        cancel: ({ id }) => send({ method: 'notifications/cancelled', params: { requestId: id } }),
        initialize: (protocolVersion = '2025-11-25', capabilities = {}) => request('initialize', { protocolVersion, capabilities }),
        /** Sends bytes, and gives the next message. */
        async exchange(bytes) {
            const count = messages.length;
            server.write(bytes);
            return find((_, index) => index === count);
        },
        async close() {
            server.end();
            const { status, stderr } = await server.done;
            assert.deepEqual({ status, stderr, unfinished }, { status: 0, stderr: '', unfinished: '' });
        },
    });
}

/** The `_meta` of a stateless request. */
export function stateless(capabilities = {}) {
    return { _meta: { [`${META}protocolVersion`]: STATELESS, [`${META}clientCapabilities`]: capabilities } };
}
