/* The server's notices and warnings, kept for an answer. */
#ifndef AGENTDB_RENDER_MESSAGES_H
#define AGENTDB_RENDER_MESSAGES_H

#include "base/buffer.h"
#include "render/sink.h"

enum { MESSAGES_MOST = 100, MESSAGE_MOST_CHARS = 2000 };

typedef struct {
    const char *level, *text;
    const char *code, *detail; /* either may be NULL */
    size_t line;               /* of a file's statement, or 0 */
} KeptMessage;

/* Zero is none. */
typedef struct {
    KeptMessage *items;
    size_t count;
    size_t left_out;
    bool tells_of_cut;
} Messages;

INTERNAL void messages_add(Arena *, Messages *, const ServerMessage *, size_t line);

/* The member "serverMessages", if there are any; and a line for each. */
INTERNAL void messages_add_json(Buffer *, const Messages *);
INTERNAL void messages_add_lines(Buffer *, const Messages *);

#endif
