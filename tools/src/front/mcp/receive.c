/* From a line to JSON-RPC requests, notifications and responses. */
#include "front/mcp/mcp.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/json_reader.h"
#include "front/mcp/calls.h"
#include "front/mcp/methods.h"
#include "front/mcp/output.h"
#include "front/mcp/prompt.h"
#include "front/mcp/roots.h"

enum { MCP_MAX_BATCH = 100 };

/* The value itself if it can be an id, which is a string or an integer. */
static const Json *mcp_as_id(const Json *value) {
    bool is_integer = json_is(value, JSON_NUMBER) && !strpbrk(value->text.ptr, ".eE");
    return is_integer || json_is(value, JSON_STRING) ? value : NULL;
}

/* ---- Lines that cannot be parsed. Without its id, the client would wait for the answer until it gives up. */

static const Json *mcp_id_near_start(Arena *arena, Str head) {
    JsonReader reader = { .source = head };
    JsonToken token, after;
    while (json_read(&reader, &token))
        if (reader.depth == 1 && str_is(token.key, "\"id\""))
            return json_read(&reader, &after) ? json_parse(arena, token.text, NULL) : NULL;
    return NULL;
}

/* If the members from "id" on make an object, they are those of the outermost one. */
static const Json *mcp_id_near_end(Arena *arena, Str tail) {
    for (; tail.len; tail = str_skip(tail, 1)) {
        if (!str_starts_with(tail, "\"id\""))
            continue;
        const Json *members = json_parse(arena, str_of(arena_printf(arena, "{%.*s", STR_ARG(tail))), NULL);
        if (members)
            return members->first;
    }
    return NULL;
}

static void mcp_refuse_line(McpMessage *message, Str line, McpErrorCode code, const char *why) {
    size_t len = line.len < MCP_TAIL_BYTES ? line.len : MCP_TAIL_BYTES;
    const Json *id = mcp_id_near_start(&message->arena, (Str){ line.ptr, len });
    if (!id)
        id = mcp_id_near_end(&message->arena, str_skip(line, line.len - len));
    mcp_reply_error(&(McpRequest){ .message = message, .id = mcp_as_id(id) }, code, why, NULL);
}

/* ---- JSON-RPC */

/* What is wrong with an object that is not a response, or NULL. */
static const char *mcp_fault_in_envelope(const Json *json) {
    if (json->type != JSON_OBJECT)
        return "a message must be an object";
    if (!str_is(str_of(json_string(json_get(json, "jsonrpc"))), "2.0"))
        return "jsonrpc must be \"2.0\"";
    if (!json_is(json_get(json, "method"), JSON_STRING))
        return "method must be a string";
    const Json *id = json_get(json, "id");
    return id && !mcp_as_id(id) ? "id must be a string or an integer" : NULL;
}

static void mcp_receive_one(McpMessage *message, const Json *json) {
    const Json *id = mcp_as_id(json_get(json, "id")), *method = json_get(json, "method");
    const Json *params = json_get(json, "params"), *result = json_get(json, "result");
    if (!method && (result || json_get(json, "error"))) {
        if (str_is(str_of(json_string(id)), MCP_ROOTS_ID))
            mcp_heed_roots(message->server, result);
        else
            mcp_heed_response(message->server, id, result);
        return;
    }
    const char *fault = mcp_fault_in_envelope(json);
    Str name = method ? method->text : STR("");
    if (!fault && !id) {
        if (str_is(name, "notifications/cancelled"))
            mcp_cancel_call(message, json_get(params, "requestId"));
        else if (str_is(name, "notifications/initialized") || str_is(name, "notifications/roots/list_changed"))
            mcp_ask_for_roots(message);
        return;
    }
    McpRequest header = { .message = message, .id = id, .params = params };
    McpRequest *request = ARENA_NEW(&message->arena, McpRequest);
    if (fault || !request)
        mcp_reply_error(&header, MCP_INVALID_REQUEST, fault, NULL);
    else if (params && params->type != JSON_OBJECT && params->type != JSON_NULL)
        mcp_reply_error(&header, MCP_INVALID_PARAMS, "params must be an object", NULL);
    else
        mcp_dispatch(memcpy(request, &header, sizeof header), name);
}

static void mcp_receive_batch(McpMessage *message, const Json *batch) {
    if (!batch->count || batch->count > MCP_MAX_BATCH) {
        mcp_reply_error(&(McpRequest){ .message = message }, MCP_INVALID_REQUEST,
                        "a batch must hold from 1 to 100 messages", NULL);
        return;
    }
    message->is_batch = true;
    JSON_EACH (json, batch)
        mcp_receive_one(message, json);
}

static void mcp_receive_line(McpMessage *message, Str line) {
    Arena *arena = &message->arena;
    JsonError error;
    const Json *json = json_parse(arena, arena_copy(arena, line), &error);
    const McpRevision *revision = message->peer->initialized.revision;
    if (!json)
        mcp_refuse_line(message, line, MCP_PARSE_ERROR,
                        arena_printf(arena, "not valid JSON at byte %zu: %s", error.offset + 1, error.message));
    else if (json->type == JSON_ARRAY && revision && revision->has_batches)
        mcp_receive_batch(message, json);
    else
        mcp_receive_one(message, json);
}

McpMessage *mcp_receive(McpServer *server, Str line) {
    return mcp_receive_from(server, &server->peer, line);
}

McpMessage *mcp_receive_from(McpServer *server, McpPeer *peer, Str line) {
    bool is_too_long = line.len > MCP_MAX_MESSAGE_BYTES;
    line = str_trim(utf8_without_bom(line));
    if (!line.len && !is_too_long)
        return NULL;
    Arena arena = { 0 };
    McpMessage *message = ARENA_NEW(&arena, McpMessage);
    if (!message) {
        mcp_refuse_line(&(McpMessage){ .arena = arena, .server = server, .peer = peer }, STR(""), MCP_INTERNAL_ERROR,
                        NULL);
        return NULL;
    }
    *message = (McpMessage){
        .arena = arena, .server = server, .peer = peer, .last_call = &message->calls, .batch.arena = &message->arena
    };
    if (is_too_long)
        mcp_refuse_line(message, line, MCP_INVALID_REQUEST, "the message is longer than the limit of 32 MiB");
    else
        mcp_receive_line(message, line);
    if (message->calls)
        return message;
    mcp_end_message(message);
    return NULL;
}

#endif
