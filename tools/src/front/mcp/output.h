/* Writing JSON-RPC messages. Each goes out whole, in pieces of bounded size, and needs no new memory. */
#ifndef AGENTDB_FRONT_MCP_OUTPUT_H
#define AGENTDB_FRONT_MCP_OUTPUT_H

#include "agentdb.h"
#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

#define MCP_META "io.modelcontextprotocol/"
#define MCP_SERVER_INFO "{\"name\":\"agentdb\",\"version\":\"" AGENTDB_VERSION "\"}"

typedef enum {
    MCP_PARSE_ERROR = -32700,
    MCP_INVALID_REQUEST = -32600,
    MCP_UNKNOWN_METHOD = -32601,
    MCP_INVALID_PARAMS = -32602,
    MCP_INTERNAL_ERROR = -32603,
    MCP_HEADER_MISMATCH = -32020,
    MCP_UNSUPPORTED_VERSION = -32022,
} McpErrorCode;

/* A part of a message: JSON as it is, or text to be escaped for the inside of a string. */
typedef struct {
    Str bytes;
    bool is_text;
} McpPiece;

/* Nothing is sent for a cancelled request, and an error in place of whatever was built in an exhausted arena. */

/* The pieces are the result's members, without the braces. type is its resultType, where the revision has that. */
INTERNAL void mcp_reply_in_pieces(const McpRequest *, const char *type, const McpPiece *, size_t count);
INTERNAL void mcp_reply(const McpRequest *, Str members);

/* data is JSON, or NULL. */
INTERNAL void mcp_reply_error(const McpRequest *, McpErrorCode, const char *message, const char *data);

/* A request of the server's own, or with a NULL id a notification. Empty params (a failed buffer) sends nothing. */
INTERNAL void mcp_send(McpPeer *, const char *id, const char *method, Str params);

/* Sends the replies that a batch has gathered, and frees the message. */
INTERNAL void mcp_end_message(McpMessage *);

#endif
#endif
