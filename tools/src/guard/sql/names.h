/* Names as SQL spells them, in both directions. */
#ifndef AGENTDB_GUARD_SQL_NAMES_H
#define AGENTDB_GUARD_SQL_NAMES_H

#include "base/buffer.h"
#include "guard/sql/tokenizer.h"
#include "guard/statement.h"

/* Reads on from a token's start in the statement's text, as its server would. */
INLINE Tokenizer sql_tokenizer_at(const Statement *statement, const char *at) {
    return (Tokenizer){ .engine = statement->engine,
                        .modes = statement->server.modes,
                        .at = at,
                        .is_in_file = statement->is_file || statement->framing };
}

/* The text between two of that quote, with each one inside it doubled. */
INTERNAL const char *sql_quoted(Arena *, char quote, const char *text);

/* The name itself, or a quoted copy where the engine would otherwise read it as something else. */
INTERNAL const char *sql_name(Arena *, EngineId, const char *name);

/* What a name's token stands for: without its quotes, or in the case that the engine folds it to. */
INTERNAL const char *sql_name_of_token(Arena *, EngineId, const Token *);

typedef struct {
    const char *schema, *name; /* the first may be NULL */
} NamedTable;

/* Reads text that is exactly name or schema.name, each part quoted or not. */
INTERNAL bool sql_parse_table(Arena *, EngineId, const char *text, NamedTable *);

#endif
