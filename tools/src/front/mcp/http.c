/* Each POST is one message, and runs on the thread that the HTTP server gives it. No session is kept: all that
 * initialize tells us is written into the session's id, which so outlasts a restart. */
#include "front/mcp/http.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/file.h"
#include "front/http/server.h"
#include "front/mcp/calls.h"
#include "front/mcp/methods.h"
#include "front/mcp/output.h"

enum { MCP_SESSION_NONCE_BYTES = 16, MCP_MAX_SESSION_BYTES = 640 };

/* What a client without the header MCP-Protocol-Version speaks. */
#define MCP_OLDEST_HTTP_VERSION "2025-03-26"

typedef struct {
    McpServer *server;
    Str token;
} McpSite;

typedef struct {
    McpPeer peer;
    Call *call;
    const McpRevision *assumed; /* the peer's revision before the message; NULL if it is stateless */
    const char *assumed_name;
    bool has_begun, is_events, is_mid_line;
} McpExchange;

/* ---- Who may ask */

static HttpResponse mcp_http_refusal(HttpStatus status, const char *why) {
    return (HttpResponse){ status, "text/plain", str_of(why) };
}

static HttpResponse mcp_http_admit(void *subject, const HttpRequest *request) {
    /* Containers know this machine by the last two, which no public name server can answer for. */
    static const char *const hosts[] = { HTTP_LOOPBACK_NAMES, "host.docker.internal", "host.containers.internal",
                                         NULL };
    static const char *const origins[] = { HTTP_LOOPBACK_NAMES, NULL };
    const McpSite *site = subject;
    Str origin = request->origin, token = request->authorization;
    if (!http_host_is(request->host, hosts) ||
        (origin.ptr && !(str_take(&origin, "http://") && http_host_is(origin, origins))))
        return mcp_http_refusal(HTTP_FORBIDDEN, "The Host or the Origin is not this machine.");
    if (!str_is(request->path, "/mcp"))
        return mcp_http_refusal(HTTP_NOT_FOUND, "MCP is served at /mcp.");
    if (!token.ptr || !str_take_nocase(&token, "Bearer ") || !http_is_secret(str_trim(token), site->token))
        return mcp_http_refusal(HTTP_UNAUTHORIZED,
                                "Send the server's AGENTDB_MCP_TOKEN in the header \"Authorization: Bearer TOKEN\".");
    return request->is_post ? (HttpResponse){ .status = HTTP_OK }
                            : mcp_http_refusal(HTTP_BAD_METHOD, "Only POST is served.");
}

/* ---- Sessions: VERSION.NAME.NONCE, the last two in hex */

static const char *mcp_session_header(Call *call, const McpClient *client) {
    char nonce[MCP_SESSION_NONCE_BYTES];
    if (!file_random_bytes(nonce, sizeof nonce))
        return "";
    Buffer header = { .arena = &call->arena };
    buffer_printf(&header, "Mcp-Session-Id: %s.", client->revision->version);
    buffer_add_hex(&header, str_of(client->name));
    buffer_add_char(&header, '.');
    buffer_add_hex(&header, (Str){ nonce, sizeof nonce });
    buffer_add_string(&header, "\r\n");
    return buffer_text(&header).ptr;
}

static McpClient mcp_client_of_session(Arena *arena, const HttpRequest *request) {
    Str version = STR(MCP_OLDEST_HTTP_VERSION), hex = STR(""), rest;
    if (request->mcp_session.len && request->mcp_session.len <= MCP_MAX_SESSION_BYTES &&
        str_cut(request->mcp_session, '.', &version, &rest))
        str_cut(rest, '.', &hex, &rest);
    version = request->mcp_version.len ? request->mcp_version : version;
    Buffer name = { .arena = arena };
    for (; hex.len >= 2; hex = str_skip(hex, 2))
        buffer_add_char(&name, (char)(char_hex_value(hex.ptr[0]) * 16 + char_hex_value(hex.ptr[1])));
    Str text = buffer_text(&name);
    const McpRevision *revision = mcp_revision(version, false);
    /* With any other version it must say in the body who it is. No name passes for anything but an MCP client's. */
    return (McpClient){ .revision = str_is(version, revision->version) ? revision : NULL,
                        .name = utf8_is_valid(text) && str_ends_with(str_of(text.ptr), " (MCP)") ? text.ptr
                                                                                                 : "an MCP client" };
}

/* ---- Answering */

static HttpStatus mcp_http_status(const McpExchange *exchange) {
    switch (exchange->peer.error_code) {
    case 0:
    case MCP_INTERNAL_ERROR: return HTTP_OK;
    case MCP_UNKNOWN_METHOD: return exchange->assumed ? HTTP_OK : HTTP_NOT_FOUND;
    case MCP_INVALID_PARAMS: return exchange->assumed ? HTTP_OK : HTTP_BAD_REQUEST;
    default: return HTTP_BAD_REQUEST;
    }
}

/* A reply that comes alone is plain JSON. Where progress goes before it, each line is an event. */
static void mcp_http_write(void *subject, Str bytes) {
    McpExchange *exchange = subject;
    const McpClient *client = &exchange->peer.initialized;
    Call *call = exchange->call;
    if (!exchange->has_begun) {
        bool is_new_session = client->name != exchange->assumed_name;
        exchange->is_events = !exchange->peer.is_replying;
        http_begin_stream(call, mcp_http_status(exchange),
                          exchange->is_events ? "text/event-stream" : "application/json",
                          is_new_session ? mcp_session_header(call, client) : "");
    }
    exchange->has_begun = true;
    if (exchange->is_events && !exchange->is_mid_line)
        http_stream(call, STR("data: "));
    http_stream(call, bytes);
    exchange->is_mid_line = !str_ends_with(bytes, "\n");
    if (exchange->is_events && !exchange->is_mid_line)
        http_stream(call, STR("\n"));
}

/* To hang up is how a stateless client cancels. An initialized one says so in a message. */
static bool mcp_http_is_given_up(const McpRequest *request) {
    const McpExchange *exchange = request->message->peer->subject;
    return request->client.revision->is_stateless && atomic_load(&exchange->call->cancel->requested);
}

static void mcp_http_on_hang_up(void *subject) {
    mcp_cancel_calls_if(((McpSite *)subject)->server, mcp_http_is_given_up);
}

static void mcp_http_on_stop(void *subject) {
    mcp_stop(((McpSite *)subject)->server, 0);
}

static HttpResponse mcp_http_respond(void *subject, Call *call, const HttpRequest *request, Str body) {
    McpSite *site = subject;
    McpClient client = mcp_client_of_session(&call->arena, request);
    McpExchange exchange = { .call = call, .assumed = client.revision, .assumed_name = client.name };
    exchange.peer = (McpPeer){ mcp_http_write, &exchange, request, .initialized = client };
    call->arena.exhausted |= !mcp_open_peer(&exchange.peer);
    McpMessage *message = call_ok(call) ? mcp_receive_from(site->server, &exchange.peer, body) : NULL;
    if (message && call_must_stop(call))
        mcp_http_on_hang_up(site);
    if (message)
        mcp_run(message);
    mcp_close_peer(&exchange.peer);
    return (HttpResponse){ .status = exchange.has_begun   ? HTTP_INCOMPLETE
                                     : str_trim(body).len ? HTTP_ACCEPTED
                                                          : HTTP_BAD_REQUEST };
}

bool mcp_serve_http(Call *call, McpOptions options, int listener, const char *token) {
    McpSite site = { mcp_open(options), str_of(token) };
    if (!site.server)
        return call_out_of_memory(call);
    http_serve(call, listener,
               &(HttpSite){ &site, "Allow: POST\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n",
                            mcp_http_admit, mcp_http_respond, mcp_http_on_hang_up, mcp_http_on_stop });
    mcp_close(site.server);
    return call_ok(call);
}

#endif
