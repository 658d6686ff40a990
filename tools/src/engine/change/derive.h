/* Reads that are put together from the pieces of a caller's statement.
 *
 * A piece is SQL text in which a mark stands for each placeholder, so pieces can be repeated, reordered and left out.
 * The marks become the engine's placeholders, each with its value, only when the read is made. */
#ifndef AGENTDB_ENGINE_CHANGE_DERIVE_H
#define AGENTDB_ENGINE_CHANGE_DERIVE_H

#include "engine/session.h"
#include "guard/sql/tokenizer.h"

#define DERIVE_LOCKING " FOR UPDATE"

typedef struct {
    Session *session;
    Arena *arena;
    const Statement *statement;
} Source;

/* The piece for a span of the statement; NULL for one that it lacks. */
INTERNAL const char *derive_piece(const Source *, Str span);

/* The mark for the statement's parameter at that index. */
INTERNAL const char *derive_mark(Arena *, size_t index);

/* The pattern with each occurrence of a slot, such as {}, filled. */
INTERNAL const char *derive_fill(Arena *, const char *pattern, const char *slot, const char *filling);

/* Both conditions, either of which may be NULL. */
INTERNAL const char *derive_both(Arena *, const char *first, const char *second);

/* The statement for a whole piece. It is not classified. */
INTERNAL Statement derive_statement(const Source *, const char *sql);

/* Whether the guard takes it for a read. */
INTERNAL bool derive_is_read(const Source *, const char *sql);

/* Runs it on the read path if it is one, and otherwise fails the call (policy). Inside the write's own
 * transaction it may also lock. limit is as for session_ask. */
INTERNAL bool derive_ask(const Source *, const char *sql, size_t limit, Rows *);

/* ---- Looking into a piece */

INTERNAL Tokenizer derive_tokenizer(const Source *, const char *piece);

/* All of its tokens, with TOKEN_END four times after them. NULL when memory runs out. */
INTERNAL const Token *derive_tokens(const Source *, const char *piece, size_t *count);

/* Whether the token is that name, in any case. */
INTERNAL bool derive_token_names(const Token *, const char *name);

/* Whether any token is. A piece of NULL has none. */
INTERNAL bool derive_mentions(const Source *, const char *piece, const char *name);

/* Whether it has one of these bare words (see words_contain). */
INTERNAL bool derive_has_word(const Source *, const char *piece, const char *words);

/* Whether it calls one of these functions. */
INTERNAL bool derive_calls(const Source *, const char *piece, const char *functions);

/* Those of a condition's parts between its outermost ANDs that are proven to read; NULL if there are none. */
INTERNAL const char *derive_provable_part(const Source *, const char *condition);

#endif
