#include "engine/mask/reach.h"

#include "engine/mask/rules.h"
#include "guard/sql/names.h"

/* NOLINTBEGIN(misc-no-recursion): no deeper than REACH_MOST_DEPTH */
enum { REACH_MOST_DEPTH = 24 };

static bool reach_found(Reach *reach, const char *what, const char *name) {
    if (!reach->way)
        reach->way = arena_printf(&reach->session->call->arena, "%s \"%s\"", what, name);
    return true;
}

static bool reach_is_over(Reach *reach) {
    return reach->way || (!call_ok(reach->session->call) && reach_found(reach, "could not be followed", ""));
}

/* Whether this is the first time that a name is followed. */
static bool reach_is_new(Reach *reach, const char *kind, const char *schema, const char *name) {
    reach->followed.arena = &reach->session->call->arena;
    Str key = survey_key(reach->session, (MaskName){ schema, name, kind });
    return !name_map_get(&reach->followed, key) && name_map_put(&reach->followed, key, 0);
}

/* The text of something stored, which is NULL where the server keeps it to itself. */
static bool reach_through_body(Reach *reach, const char *name, const char *body) {
    if (!body || reach->depth == REACH_MOST_DEPTH)
        return reach_found(reach, "leads to code that cannot be read, in", name);
    const char *entry = reach->entry;
    reach->entry = entry ? entry : name;
    reach->depth++;
    reach_through_text(reach, (Tokenizer){ .engine = reach->session->target->engine, .at = body });
    reach->depth--;
    reach->entry = entry;
    return reach_is_over(reach);
}

bool reach_is_door(const Session *session, const char *schema, const char *name) {
    const MaskDialect *dialect = mask_dialect(session);
    if (!schema && dialect->surveys_one_schema)
        schema = session->target->database;
    return words_contain(dialect->doors, str_of(name)) || (words_contain(dialect->closed_schemas, str_of(schema)) &&
                                                           !words_contain(dialect->open_tables, str_of(name)));
}

static bool reach_through_routines(Reach *reach, const char *schema, const char *name) {
    Session *session = reach->session;
    Rows rows;
    rows_start(&rows, &session->call->arena, 0);
    if (reach_is_new(reach, "routine", schema, name))
        survey_ask(session, mask_dialect(session)->routines, schema, name, &rows.sink);
    for (size_t i = 0; i < rows.count && !reach_is_over(reach); i++) {
        const Value *body = rows.items[i].values;
        reach_through_body(reach, name, body->kind == VALUE_NULL ? NULL : body->text.ptr);
    }
    return reach_is_over(reach);
}

bool reach_through_function(Reach *reach, const char *schema, const char *name) {
    Session *session = reach->session;
    if (words_contain(mask_dialect(session)->doors, str_of(name)))
        return reach_found(reach, "calls function", name);
    return survey_name(session, schema, name) & NAME_IS_ROUTINE ? reach_through_routines(reach, schema, name)
                                                                : reach_is_over(reach);
}

bool reach_through_operators(Reach *reach, Str text) {
    const MaskSurvey *survey = survey_of(reach->session, NULL);
    for (size_t i = 0; survey && i < survey->operators.count && !reach->way; i++)
        if (str_contains(text, survey->operators.items[i]))
            reach_through_routines(reach, NULL, survey->operators.items[i]);
    return reach_is_over(reach);
}

static void reach_through_view(Reach *reach, const char *schema, const char *name) {
    const MaskTable *view =
        reach_is_new(reach, "view", schema, name) ? survey_describe(reach->session, schema, name) : NULL;
    if (view && view->kind != MASK_TABLE_PLAIN)
        reach_through_body(reach, name, view->kind == MASK_TABLE_OPAQUE ? NULL : view->definition);
}

/* A hidden table's name is repeated only to a caller who wrote it. */
static void reach_found_hidden(Reach *reach, const char *name) {
    if (!reach->hidden) {
        reach->hidden = reach->entry ? reach->entry : name;
        reach->is_hidden_behind = reach->entry != NULL;
    }
    reach->way = reach->way ? reach->way : "uses a hidden table";
}

void reach_forbid(Veil *veil, const Reach *reach) {
    veil_forbid(veil, reach->is_hidden_behind ? "a table behind" : "table", reach->hidden);
}

/* The qualifier may be a table's alias, so a name also counts as it would alone. */
static void reach_through_name(Reach *reach, const char *qualifier, const char *name, const MaskTable *own) {
    Session *session = reach->session;
    const char *schema = qualifier && survey_name(session, NULL, qualifier) & NAME_IS_SCHEMA ? qualifier : NULL;
    unsigned bits = survey_name(session, schema, name);
    const MaskSurvey *survey = survey_of(session, schema);
    const MaskColumn *column = own ? survey_column(own, name) : NULL;
    if (!survey || (own && !column && str_is_nocase(str_of(name), own->name)))
        return;
    for (size_t i = 0; bits & NAME_IS_GUARDED && i < survey->hidden_count; i++)
        if (str_is_nocase(str_of(name), survey->hidden[i].table))
            reach_found_hidden(reach, name);
    if (column && column->is_masked)
        reach_found(reach, "names the masked column", name);
    else if (bits & NAME_IS_GUARDED)
        reach_found(reach, "names table", name);
    else if (words_contain(mask_dialect(session)->doors, str_of(name)) ||
             (schema && reach_is_door(session, schema, name)))
        reach_found(reach, "names", name);
    if (!reach->way && bits & NAME_IS_DERIVED)
        reach_through_view(reach, schema, name);
    if (!reach->way && bits & NAME_IS_ROUTINE)
        reach_through_routines(reach, schema, name);
    if (!reach->way && reach->fires_triggers && bits & NAME_HAS_TRIGGERS &&
        reach_is_new(reach, "trigger", schema, name))
        reach_through_triggers(reach, &(MaskTable){ .schema = schema, .name = name });
}

/* own is the table whose trigger the text is, or NULL. */
static bool reach_scan(Reach *reach, Tokenizer tokenizer, const MaskTable *own) {
    Arena *arena = &reach->session->call->arena;
    const char *qualifier = NULL, *start = tokenizer.at;
    Token before = { .kind = TOKEN_END }, token, after;
    tokenizer_next(&tokenizer, &token);
    for (; token.kind != TOKEN_END && call_ok(reach->session->call); before = token, token = after) {
        tokenizer_next(&tokenizer, &after);
        /* SQLite takes a string for a name wherever only a name can stand. */
        bool is_name = token_is_name(&token) || (token.kind == TOKEN_STRING && tokenizer.engine == ENGINE_SQLITE);
        const char *name = is_name ? sql_name_of_token(arena, tokenizer.engine, &token) : NULL;
        /* In a file, what such a comment holds comes as tokens of its own. */
        bool is_unread = token.kind == TOKEN_EXECUTABLE_COMMENT && !(reach->is_scouting && tokenizer.is_in_file);
        if (token_is_flaw(&token) || is_unread || token.kind == TOKEN_ESCAPED_NAME)
            reach_found(reach, "holds text that cannot be followed, at",
                        arena_string(arena, utf8_prefix(token.text, 20)));
        else if (token_in(&token, "execute prepare") && !token_in(&after, "function procedure on"))
            reach_found(reach, "builds statements as it runs, with", name);
        else if (own && own->has_masks && token_in(&token, "new old") && !token_in(&before, "return") &&
                 (after.kind != TOKEN_DOT || *tokenizer.at == '*'))
            reach_found(reach, "uses the whole row", name);
        else if (name)
            reach_through_name(reach, before.kind == TOKEN_DOT ? qualifier : NULL, name, own);
        qualifier = name ? name : qualifier;
    }
    return reach_is_over(reach) || reach_through_operators(reach, str_of(start));
}

bool reach_through_text(Reach *reach, Tokenizer tokenizer) {
    return reach_scan(reach, tokenizer, NULL);
}

bool reach_through_triggers(Reach *reach, const MaskTable *table) {
    Session *session = reach->session;
    Rows rows;
    rows_start(&rows, &session->call->arena, 0);
    survey_ask(session, mask_dialect(session)->triggers, table->schema, table->name, &rows.sink);
    for (size_t i = 0; i < rows.count && !reach_is_over(reach); i++) {
        const Value *name = rows.items[i].values, *body = name + 1;
        if (body->kind == VALUE_NULL)
            reach_through_body(reach, name->text.ptr, NULL);
        else if (reach_scan(reach, (Tokenizer){ .engine = session->target->engine, .at = body->text.ptr }, table))
            reach->way = arena_printf(&session->call->arena, "fires \"%s\", which %s", name->text.ptr, reach->way);
    }
    return reach_is_over(reach);
}
/* NOLINTEND(misc-no-recursion) */
