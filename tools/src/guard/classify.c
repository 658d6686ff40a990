#include "guard/classify.h"

#include "guard/mongodb/documents.h"
#include "guard/redis/commands.h"
#include "guard/sql/builtins.h"
#include "guard/sql/scan.h"

const char *class_name(StatementClass class) {
    static const char *const names[] = {
        [CLASS_UNKNOWN] = "unknown",         [CLASS_READ] = "read",
        [CLASS_UNPROVEN] = "unproven",       [CLASS_WRITE] = "write",
        [CLASS_SCRIPT] = "script",           [CLASS_INVALID] = "invalid",
        [CLASS_DESTRUCTIVE] = "destructive",
    };
    return names[class];
}

static Verdict classify_invalid(const char *reason, const char *hint) {
    return (Verdict){ .class = CLASS_INVALID, .reason = reason, .hint = hint };
}

/* What is wrong with the text in any language; CLASS_UNKNOWN if nothing is. */
static Verdict classify_text(EngineId engine, Str text) {
    if (text.len > STATEMENT_MAX_BYTES)
        return classify_invalid("the statement is longer than the limit of 16 MiB", "Split it into smaller ones.");
    if (memchr(text.ptr, '\0', text.len))
        return classify_invalid("the statement holds a NUL character", "Remove it. If the text is UTF-16, send UTF-8.");
    if (engine != ENGINE_REDIS && !utf8_is_valid(text))
        return classify_invalid("the statement is not valid UTF-8", "Send the text as UTF-8, and bytes in hex.");
    if (engine != ENGINE_SQLITE && utf8_without_bom(text).len != text.len)
        return classify_invalid("the statement starts with a byte order mark",
                                "Remove that invisible first character.");

    text = str_trim(text);
    if (str_starts_with(text, "`") || str_starts_with(text, "~~~") || str_ends_with(text, "\n```"))
        return classify_invalid("the statement is wrapped in a Markdown fence",
                                "Send the statement alone, without the Markdown fence or backticks around it.");
    return (Verdict){ .class = CLASS_UNKNOWN };
}

void classify(Arena *arena, Statement *statement, const char *trusted_functions) {
    statement->redis = (RedisCommand){ 0 };
    statement->parts = NULL;
    statement->part_count = 0;
    statement->verdict = classify_text(statement->engine, statement->text);
    if (statement->verdict.class == CLASS_INVALID)
        return;
    if (statement->engine == ENGINE_MONGODB)
        documents_classify(arena, statement);
    else if (statement->engine == ENGINE_REDIS)
        key_commands_classify(arena, statement);
    else
        sql_classify(arena, statement, trusted_functions);
    if (arena->exhausted)
        statement->verdict = classify_invalid("out of memory", NULL);
}

bool classify_fits_release(Arena *arena, Verdict *verdict, bool is_mariadb, unsigned long release) {
    for (size_t i = 0; i < verdict->varying_count; i++) {
        const char *name = verdict->varying_functions[i];
        size_t index = sorted_words_find(builtins(BUILTINS_MYSQL_VARYING), str_of(name));
        Releases releases = builtins_varying_releases(index, is_mariadb);
        if (release >= releases.first && release < releases.end)
            continue;
        verdict->is_plannable = false;
        verdict_raise(arena, verdict, CLASS_UNPROVEN, "Use this server's own built-in functions.",
                      "function \"%s\" is not built into %s %lu.%lu", name, is_mariadb ? "MariaDB" : "MySQL",
                      release / 10000, release / 100 % 100);
        return false;
    }
    return true;
}
