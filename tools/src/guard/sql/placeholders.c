/* Whether a statement's placeholders fit its engine and its params. */
#include "guard/classify.h"

#include "guard/sql/dialect.h"
#include "guard/verdict.h"

bool classify_check_placeholders(Call *call, const Statement *statement) {
    const Verdict *verdict = &statement->verdict;
    size_t given = statement->params ? statement->params->count : 0;
    if (verdict->class == CLASS_INVALID || !engine_in(statement->engine, ON_SQL))
        return true;
    if (verdict->class == CLASS_SCRIPT || statement->is_file)
        return !given || call_fail(call, ERROR_VALIDATION, "Send one statement a call, each with its own params.",
                                   "cannot bind params to several statements");
    /* In a routine's body, $1 and :new are the routine's own. */
    if (!given && words_contain("create alter", str_of(verdict->verb)))
        return true;

    const Outline *outline = statement->outline;
    size_t wanted = outline->value_count;
    const char *engine = engine_title(statement->engine), *style = sql_dialect(statement->engine)->placeholders;
    if (wanted == given && !outline->is_surely_foreign)
        return true;
    const char *hint = arena_printf(&call->arena,
                                    "%s placeholders are written %s, outside any quotes, and params holds a value "
                                    "for each, in order.",
                                    engine, style);
    if (outline->is_surely_foreign || (outline->foreign_placeholder.ptr && wanted < given))
        return call_fail(call, ERROR_VALIDATION, hint, "\"%.*s\" is not the placeholder style for %s",
                         STR_ARG(verdict_excerpt(outline->foreign_placeholder)), engine);
    return call_fail(call, ERROR_VALIDATION, hint, "the statement has %zu placeholder%s, but params has %zu value%s",
                     wanted, wanted == 1 ? "" : "s", given, given == 1 ? "" : "s");
}
