// A driver by itself, without the gates in front of it: see test/programs/driver_calls.c.
import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { keepingDeadline, program, start } from './agentdb.mjs';

/**
 * One process, whose connections stay warm until the test `t` ends. read() and write() take a statement and more
 * arguments, and give the answer; rows() reads, and must succeed. send() takes a request as JSON text.
 */
export function openDriver(t, uri, options = {}) {
    const running = start([uri], { binary: program('driver_calls'), ...options });
    const lines = createInterface({ input: running.child.stdout })[Symbol.asyncIterator]();
    t.after(async () => {
        running.end();
        assert.equal((await running.done).status, 0, running.stderr);
    });

    const send = (request) => keepingDeadline(request.match(/"timeout":(\d+)/)?.[1], async () => {
        running.write(`${request}\n`);
        const { value } = await lines.next();
        assert.ok(value, `no answer:\n${running.stderr}`);
        return JSON.parse(value);
    });
    const read = (query, more) => send(JSON.stringify({ query, ...more }));
    return {
        send,
        read,
        write: (query, more) => read(query, { write: true, ...more }),
        interrupt: () => running.kill('SIGINT'),
        async rows(query, more) {
            const answer = await read(query, more);
            assert.equal(answer.error, undefined);
            return answer.rows;
        },
    };
}
