#include "engine/mysql/limit.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "base/number.h"
#include "guard/sql/tokenizer.h"

/* What stands outside all brackets. */
typedef struct {
    bool is_unbracketed; /* a LIMIT after "(SELECT … LIMIT 2)" can replace the inner one */
    bool has_limit;
    Str count;       /* that LIMIT's number of rows, as written */
    const char *end; /* of the last token */
} MydbOutline;

/* After LIMIT, which takes "count", "count OFFSET n" or "n, count". */
static Str mydb_limit_count(Tokenizer ahead) {
    Token count, next;
    tokenizer_next(&ahead, &count);
    tokenizer_next(&ahead, &next);
    if (next.kind == TOKEN_COMMA)
        tokenizer_next(&ahead, &count);
    return count.text;
}

static bool mydb_outline(const Statement *query, MydbOutline *outline) {
    Tokenizer tokenizer = { .engine = ENGINE_MYSQL, .at = query->text.ptr };
    size_t depth = 0;
    Token token;
    for (bool follows_dot = false;; follows_dot = token.kind == TOKEN_DOT) {
        tokenizer_next(&tokenizer, &token);
        if (token.kind == TOKEN_END || token.kind == TOKEN_SEMICOLON || token.kind == TOKEN_EXECUTABLE_COMMENT)
            break;
        outline->end = token.text.ptr + token.text.len;
        depth += (size_t)((token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE));
        if (depth || follows_dot)
            continue;
        if (token_in(&token, "limit")) {
            outline->has_limit = true;
            outline->count = mydb_limit_count(tokenizer);
        } else if (token_in(&token, "select table union except intersect")) {
            if (outline->has_limit)
                return false;
            outline->is_unbracketed = true;
        }
    }
    while (token.kind == TOKEN_SEMICOLON)
        tokenizer_next(&tokenizer, &token);
    return token.kind == TOKEN_END;
}

Statement *mydb_with_limit(Arena *arena, const Statement *query, size_t rows) {
    MydbOutline outline = { .end = query->text.ptr };
    int64_t count;
    if (!mydb_outline(query, &outline) || !outline.is_unbracketed ||
        (outline.has_limit && (!number_to_integer(outline.count, &count) || (uint64_t)count <= rows)))
        return NULL;
    Str cut = outline.has_limit ? outline.count : (Str){ outline.end, 0 };
    const char *rest = cut.ptr + cut.len;
    Statement *limited = ARENA_NEW(arena, Statement);
    if (!limited)
        return NULL;
    *limited = *query;
    limited->text = str_of(arena_printf(arena, "%.*s%s%zu%.*s", (int)(cut.ptr - query->text.ptr), query->text.ptr,
                                        outline.has_limit ? "" : " LIMIT ", rows, (int)(outline.end - rest), rest));
    return arena->exhausted ? NULL : limited;
}

#endif
