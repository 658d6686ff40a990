#include "front/mcp/output.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/number.h"

enum {
    MCP_FLUSH_BYTES = 56 * 1024, /* so that a write mostly fits a pipe, and the client reads while we go on */
    MCP_SLICE_BYTES = 4 * 1024,
};

typedef struct {
    McpPeer *peer;
    Buffer *buffer; /* the peer's, or a batch's */
} McpWriter;

bool mcp_open_peer(McpPeer *peer) {
    pthread_mutex_init(&peer->output_lock, NULL);
    peer->output = (Buffer){ .arena = &peer->output_arena };
    return buffer_reserve(&peer->output, MCP_FLUSH_BYTES + MCP_SLICE_BYTES * JSON_LONGEST_ESCAPE) != NULL;
}

void mcp_close_peer(McpPeer *peer) {
    arena_free(&peer->initialized_arena);
    arena_free(&peer->output_arena);
    pthread_mutex_destroy(&peer->output_lock);
}

/* ---- Pieces */

static bool mcp_is_direct(const McpWriter *writer) {
    return writer->buffer == &writer->peer->output;
}

static void mcp_flush(McpPeer *peer) {
    peer->write(peer->subject, buffer_text(&peer->output));
    peer->output.len = 0;
}

static void mcp_flush_if_full(const McpWriter *writer) {
    if (mcp_is_direct(writer) && writer->buffer->len >= MCP_FLUSH_BYTES)
        mcp_flush(writer->peer);
}

static void mcp_put(const McpWriter *writer, Str json) {
    if (mcp_is_direct(writer) && json.len > MCP_SLICE_BYTES * JSON_LONGEST_ESCAPE) {
        mcp_flush(writer->peer);
        writer->peer->write(writer->peer->subject, json);
        return;
    }
    buffer_add(writer->buffer, json);
    mcp_flush_if_full(writer);
}

/* The start of a text, cut between characters. */
static Str mcp_slice(Str text) {
    if (text.len <= MCP_SLICE_BYTES)
        return text;
    size_t len = MCP_SLICE_BYTES;
    while (len > MCP_SLICE_BYTES - 3 && (text.ptr[len] & 0xC0) == 0x80)
        len--;
    return (Str){ text.ptr, len };
}

static void mcp_put_escaped(const McpWriter *writer, Str text) {
    while (text.len) {
        Str slice = mcp_slice(text);
        json_add_escaped(writer->buffer, slice);
        mcp_flush_if_full(writer);
        text = str_skip(text, slice.len);
    }
}

static void mcp_put_string(const McpWriter *writer, Str text) {
    mcp_put(writer, STR("\""));
    mcp_put_escaped(writer, text);
    mcp_put(writer, STR("\""));
}

/* ---- Messages */

static McpWriter mcp_begin_line(McpPeer *peer, bool is_reply, int error_code) {
    pthread_mutex_lock(&peer->output_lock);
    peer->is_replying = is_reply;
    peer->error_code = error_code;
    return (McpWriter){ peer, &peer->output };
}

static void mcp_end_line(const McpWriter *writer) {
    buffer_add_char(writer->buffer, '\n');
    mcp_flush(writer->peer);
    pthread_mutex_unlock(&writer->peer->output_lock);
}

static McpWriter mcp_begin_reply(const McpRequest *request, int error_code) {
    McpMessage *message = request->message;
    McpWriter writer = message->is_batch ? (McpWriter){ message->peer, &message->batch }
                                         : mcp_begin_line(message->peer, true, error_code);
    if (message->is_batch)
        mcp_put(&writer, message->batch.len ? STR(",") : STR("["));
    mcp_put(&writer, request->id ? STR("{\"jsonrpc\":\"2.0\",\"id\":") : STR("{\"jsonrpc\":\"2.0\""));
    if (json_is(request->id, JSON_STRING))
        mcp_put_string(&writer, request->id->text);
    else if (request->id)
        mcp_put(&writer, request->id->text);
    return writer;
}

static void mcp_end_reply(const McpWriter *writer) {
    mcp_put(writer, STR("}}"));
    if (mcp_is_direct(writer))
        mcp_end_line(writer);
}

void mcp_reply_error(const McpRequest *request, McpErrorCode code, const char *message, const char *data) {
    if (request->is_cancelled)
        return;
    bool is_exhausted = request->message->arena.exhausted;
    NumberText digits;
    McpWriter writer = mcp_begin_reply(request, code);
    mcp_put(&writer, STR(",\"error\":{\"code\":"));
    mcp_put(&writer, number_from_integer(&digits, is_exhausted ? MCP_INTERNAL_ERROR : code));
    mcp_put(&writer, STR(",\"message\":"));
    mcp_put_string(&writer, is_exhausted ? STR("out of memory") : str_of(message));
    if (data && !is_exhausted) {
        mcp_put(&writer, STR(",\"data\":"));
        mcp_put(&writer, str_of(data));
    }
    mcp_end_reply(&writer);
}

void mcp_reply_in_pieces(const McpRequest *request, const char *type, const McpPiece *pieces, size_t count) {
    if (request->is_cancelled || request->message->arena.exhausted) {
        mcp_reply_error(request, MCP_INTERNAL_ERROR, NULL, NULL);
        return;
    }
    McpWriter writer = mcp_begin_reply(request, 0);
    mcp_put(&writer, STR(",\"result\":{"));
    if (request->client.revision && request->client.revision->is_stateless) {
        mcp_put(&writer, STR("\"resultType\":"));
        mcp_put_string(&writer, str_of(type));
        mcp_put(&writer, STR(",\"_meta\":{\"" MCP_META "serverInfo\":" MCP_SERVER_INFO "}"));
        mcp_put(&writer, pieces[0].bytes.len ? STR(",") : STR(""));
    }
    for (const McpPiece *piece = pieces; piece < pieces + count; piece++)
        (piece->is_text ? mcp_put_escaped : mcp_put)(&writer, piece->bytes);
    mcp_end_reply(&writer);
}

void mcp_reply(const McpRequest *request, Str members) {
    mcp_reply_in_pieces(request, "complete", &(McpPiece){ .bytes = members }, 1);
}

void mcp_send(McpPeer *peer, const char *id, const char *method, Str params) {
    if (!params.len)
        return;
    McpWriter writer = mcp_begin_line(peer, false, 0);
    mcp_put(&writer, STR("{\"jsonrpc\":\"2.0\""));
    if (id) {
        mcp_put(&writer, STR(",\"id\":"));
        mcp_put_string(&writer, str_of(id));
    }
    mcp_put(&writer, STR(",\"method\":"));
    mcp_put_string(&writer, str_of(method));
    mcp_put(&writer, STR(",\"params\":"));
    mcp_put(&writer, params);
    mcp_put(&writer, STR("}"));
    mcp_end_line(&writer);
}

void mcp_end_message(McpMessage *message) {
    if (message->batch.failed) {
        message->is_batch = false;
        mcp_reply_error(&(McpRequest){ .message = message }, MCP_INTERNAL_ERROR, NULL, NULL);
    } else if (message->batch.len) {
        McpWriter writer = mcp_begin_line(message->peer, true, 0);
        mcp_put(&writer, buffer_text(&message->batch));
        mcp_put(&writer, STR("]"));
        mcp_end_line(&writer);
    }
    Arena arena = message->arena;
    arena_free(&arena);
}

#endif
