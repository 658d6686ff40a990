/* A file of data is one INSERT over and over, and compiling each takes longer than running it. So an INSERT that
 * differs from the one before only in its values is compiled once, with placeholders. */
#ifndef AGENTDB_ENGINE_SQLITE_REPEAT_H
#define AGENTDB_ENGINE_SQLITE_REPEAT_H

#include "engine/sqlite/handle.h"
#include "guard/sql/tokenizer.h"

#ifndef AGENTDB_OMIT_SQLITE
enum { LITE_REPEAT_MOST_VALUES = 256 };

/* Starts as zero. */
typedef struct {
    Buffer shape, next_shape; /* the text with its placeholders */
    sqlite3_stmt *compiled;   /* of shape, once that has come twice */
    Token values[LITE_REPEAT_MOST_VALUES];
    int value_count;
} LiteRepeat;

/* The statement, compiled and bound, for the caller to step and reset; or NULL if it must be compiled as it stands. */
INTERNAL sqlite3_stmt *lite_repeat(Lite *, LiteRepeat *, const Statement *);

/* Before the handle is closed. */
INTERNAL void lite_repeat_end(LiteRepeat *);
#endif

#endif
