/* An MCP session, a message a line. It can reach one database, in memory, and all that it says must be JSON-RPC. */
#include "fuzz.h"

#include "front/mcp/mcp.h"

static void keep(void *output, Str bytes) {
    buffer_add(output, bytes);
}

static void fuzz(Call *call, Str input) {
    const Context context = {
        .uri = "sqlite::memory:", .refuses_uris = true, .writes = WRITES_DENY, .ceilings.timeout_ms = 100
    };
    Buffer output = { .arena = &call->arena };
    bool is_compact = fuzz_choice(&input, 2);
    McpServer *server =
        mcp_open((McpOptions){ .context = &context, .is_compact = is_compact, .write = keep, .subject = &output });
    EXPECT(server);
    for (Str line; str_next_field(&input, '\n', &line);) {
        McpMessage *message = mcp_receive(server, line);
        if (message)
            mcp_run(message);
    }
    mcp_stop(server, 0);
    mcp_close(server);

    Str said = buffer_text(&output);
    EXPECT(!said.len || str_ends_with(said, "\n"));
    for (Str line; str_next_field(&said, '\n', &line);) {
        const Json *reply = json_parse(&call->arena, line, NULL);
        EXPECT(json_get(json_is(reply, JSON_ARRAY) ? reply->first : reply, "jsonrpc"));
    }
}
