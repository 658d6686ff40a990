#include "engine/mysql/limit.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "base/number.h"

Statement *mydb_with_limit(Arena *arena, const Statement *query, size_t rows) {
    const Outline *outline = query->outline;
    Str body = query->verdict.body, own = outline->query.row_limit;
    bool has_limit = outline->query.limit.ptr != NULL;
    int64_t count;
    /* A LIMIT after "(SELECT … LIMIT 2)" can replace the inner one. */
    if (outline->unplaced || !outline->query.is_bare ||
        (has_limit && (!own.ptr || !number_to_integer(own, &count) || (uint64_t)count <= rows)))
        return NULL;
    const char *end = body.ptr + body.len;
    Str cut = has_limit ? own : (Str){ end, 0 };
    const char *rest = cut.ptr + cut.len;
    Statement *limited = ARENA_NEW(arena, Statement);
    if (!limited)
        return NULL;
    *limited = *query;
    limited->text = str_of(arena_printf(arena, "%.*s%s%zu%.*s", (int)(cut.ptr - query->text.ptr), query->text.ptr,
                                        has_limit ? "" : " LIMIT ", rows, (int)(end - rest), rest));
    return arena->exhausted ? NULL : limited;
}

#endif
