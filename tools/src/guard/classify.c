#include "guard/classify.h"

#include "guard/mongodb/documents.h"
#include "guard/redis/commands.h"
#include "guard/script/script.h"
#include "guard/sql/dialect.h"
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

static Verdict classify_fence(Str text) {
    text = str_trim(text);
    if (str_starts_with(text, "`") || str_starts_with(text, "~~~") || str_ends_with(text, "\n```"))
        return classify_invalid("the statement is wrapped in a Markdown fence",
                                "Send the statement alone, without the Markdown fence or backticks around it.");
    return (Verdict){ .class = CLASS_UNKNOWN };
}

/* What is wrong with the text in any language; CLASS_UNKNOWN if nothing is. */
static Verdict classify_text(EngineId engine, Str text) {
    if (text.len > STATEMENT_MAX_BYTES)
        return classify_invalid("the statement is longer than the limit of 16 MiB", "Split it into smaller ones.");
    if (memchr(text.ptr, '\0', text.len))
        return classify_invalid("the statement holds a NUL character", "Remove it. If the text is UTF-16, send UTF-8.");
    if (!engine_in(engine, ON_KEYS) && !utf8_is_valid(text))
        return classify_invalid("the statement is not valid UTF-8", "Send the text as UTF-8, and bytes in hex.");
    if (!(sql_dialect(engine)->lexing & LEX_BOM_IS_SPACE) && utf8_without_bom(text).len != text.len)
        return classify_invalid("the statement starts with a byte order mark",
                                "Remove that invisible first character.");
    return classify_fence(text);
}

/* A file may start with a byte order mark, and may declare another encoding. */
static Verdict classify_file_text(EngineId engine, Str text) {
    if (!engine_in(engine, ON_SQL))
        return classify_invalid("only SQL can be run as a file", "Send one command a call.");
    if (text.len > STATEMENT_MAX_BYTES)
        return classify_invalid("the file is longer than the limit of 16 MiB", "Split it into smaller ones.");
    if (memchr(text.ptr, '\0', text.len))
        return classify_invalid("the file holds a NUL character",
                                "If it is UTF-16, save it as UTF-8. If it is an archive, unpack it into plain SQL.");
    if (!(sql_dialect(engine)->lexing & LEX_RETURN_ENDS_COMMENT) && !memchr(text.ptr, '\n', text.len) &&
        memchr(text.ptr, '\r', text.len) && (str_contains(text, "--") || str_contains(text, "#")))
        return classify_invalid("the file's lines end in carriage returns alone, which end no comment",
                                "Save it with LF or CRLF line ends.");
    return classify_fence(utf8_without_bom(text));
}

static void classify_for_its_server(Arena *arena, Statement *statement, const char *trusted_functions) {
    statement->outline = outline_of_nothing();
    statement->file = (FileSummary){ 0 };
    statement->redis = (RedisCommand){ 0 };
    statement->parts = NULL;
    statement->part_count = 0;
    statement->verdict = (statement->is_file ? classify_file_text : classify_text)(statement->engine, statement->text);
    if (statement->verdict.class == CLASS_INVALID)
        return;
    if (engine_in(statement->engine, ON_DOCUMENTS))
        documents_classify(arena, statement);
    else if (engine_in(statement->engine, ON_KEYS))
        key_commands_classify(arena, statement);
    else if (statement->is_file)
        script_classify(arena, statement, trusted_functions);
    else
        sql_classify(arena, statement, trusted_functions);
    if (arena->exhausted)
        statement->verdict = classify_invalid("out of memory", NULL);
}

/* Whether one mode more would make a statement's class more lenient, as NO_BACKSLASH_ESCAPES does for 'C:\'. */
static bool classify_eases_in_some_mode(const Statement *statement, const char *trusted_functions) {
    unsigned modes = statement->verdict.depends_on & ~statement->server.modes;
    bool eases = false;
    for (unsigned mode = 1; mode <= modes && !eases; mode <<= 1) {
        if (!(modes & mode))
            continue;
        Arena scratch = { 0 };
        Statement other = *statement;
        other.server.modes |= mode;
        other.wants_no_outline = true;
        classify_for_its_server(&scratch, &other, trusted_functions);
        eases = other.verdict.class < statement->verdict.class;
        arena_free(&scratch);
    }
    return eases;
}

void classify(Arena *arena, Statement *statement, const char *trusted_functions) {
    classify_for_its_server(arena, statement, trusted_functions);
    Verdict *verdict = &statement->verdict;
    /* Only a backslash before a quote can move the end of anything that the defaults cannot read. */
    bool is_worth_it = statement->is_file ? verdict->class == CLASS_INVALID
                                          : verdict->class > CLASS_READ && !statement->wants_no_outline;
    if (is_worth_it && verdict->depends_on && !statement->is_settled &&
        (str_contains(statement->text, "\\'") || str_contains(statement->text, "\\\"") ||
         (verdict->depends_on & MODE_BRACKET_NAMES)))
        verdict->may_ease = classify_eases_in_some_mode(statement, trusted_functions);
}

bool classify_awaits_server(const Statement *statement) {
    return !statement->is_settled && (statement->verdict.depends_on || statement->verdict.depends_on_release);
}

bool classify_may_ease(const Statement *statement) {
    return !statement->is_settled && statement->verdict.may_ease;
}

void classify_settle(Arena *arena, Statement *statement, ServerReading server, const char *trusted_functions) {
    const Verdict *verdict = &statement->verdict;
    ServerReading before = statement->server;
    bool is_other_release = before.release != server.release || before.is_mariadb != server.is_mariadb;
    bool reads_otherwise = (before.modes ^ server.modes) & (verdict->depends_on | MODE_ORACLE | MODE_UNKNOWN);
    statement->server = server;
    statement->is_settled = true;
    for (size_t i = 0; i < statement->part_count; i++)
        statement->parts[i].server = server;
    if (reads_otherwise || (is_other_release && verdict->depends_on_release))
        classify(arena, statement, trusted_functions);
}
