/* The outline of each line {engine, query, sqlMode} as JSON. What is empty, zero or false is left out. */
#include "guard/classify.h"

#include <stdio.h>
#include <stdlib.h>

static Buffer out;
static bool needs_comma;

static void key(const char *name) {
    if (needs_comma)
        buffer_add_char(&out, ',');
    if (name)
        buffer_printf(&out, "\"%s\":", name);
    needs_comma = true;
}

static void begin(const char *name, char bracket) {
    key(name);
    buffer_add_char(&out, bracket);
    needs_comma = false;
}

static void end(char bracket) {
    buffer_add_char(&out, bracket);
    needs_comma = true;
}

static void span(const char *name, Str text) {
    if (!text.ptr)
        return;
    key(name);
    json_add_string(&out, text);
}

static void string(const char *name, const char *text) {
    if (text)
        span(name, str_of(text));
}

static void number(const char *name, size_t value) {
    if (!value)
        return;
    key(name);
    buffer_printf(&out, "%zu", value);
}

static void names(const char *name, Names list) {
    if (list.count)
        string(name, names_join(out.arena, list, "|"));
}

#define SPAN(owner, member) span(#member, (owner)->member)
#define STRING(owner, member) string(#member, (owner)->member)
#define NUMBER(owner, member) number(#member, (owner)->member)
#define OBJECT(name, print, value) (begin(name, '{'), print(value), end('}'))
#define LIST(name, print, items, count)       \
    do {                                      \
        begin(name, '[');                     \
        for (size_t i = 0; i < (count); i++)  \
            OBJECT(NULL, print, &(items)[i]); \
        end(']');                             \
    } while (0)

static void relation(const OutlineRelation *it) {
    static const char *const places[] = { "from", "table", "in", "target", "object", "mentioned" };
    STRING(it, schema), STRING(it, name), STRING(it, alias), SPAN(it, text), SPAN(it, alias_text), SPAN(it, item);
    string("place", places[it->place]), names("column_aliases", it->column_aliases);
    NUMBER(it, is_only), NUMBER(it, is_narrowed), NUMBER(it, has_hints), NUMBER(it, is_written), NUMBER(it, is_cte);
}

static void function(const OutlineFunction *it) {
    STRING(it, schema), STRING(it, name), NUMBER(it, is_builtin), NUMBER(it, is_trusted);
}

static void qualifier(const OutlineQualifier *it) {
    STRING(it, schema), STRING(it, name), SPAN(it, text);
}

static void placeholder(const OutlinePlaceholder *it) {
    SPAN(it, text), NUMBER(it, index);
}

static void cte(const OutlineCte *it) {
    STRING(it, name), SPAN(it, body), NUMBER(it, writes);
}

static void with(const OutlineWith *it) {
    SPAN(it, text), NUMBER(it, is_recursive);
    LIST("ctes", cte, it->ctes, it->count);
}

static void assignment(const OutlineAssignment *it) {
    STRING(it, table), STRING(it, column), SPAN(it, value), NUMBER(it, shares_value), NUMBER(it, is_partial);
}

static void conflict(const OutlineConflict *it) {
    static const char *const actions[] = { NULL, "stops", "skips", "replaces", "updates" };
    string("action", actions[it->action]), SPAN(it, key), SPAN(it, key_where), names("key_columns", it->key_columns);
    STRING(it, constraint), SPAN(it, where), NUMBER(it, is_one_of_several);
    LIST("set", assignment, it->set.items, it->set.count);
}

static void arm(const OutlineMergeArm *it) {
    NUMBER(it, when), SPAN(it, condition), STRING(it, verb), names("columns", it->columns), SPAN(it, values);
    LIST("set", assignment, it->set.items, it->set.count);
}

static void write_of(const OutlineWrite *it) {
    STRING(it, verb), NUMBER(it, is_nested), NUMBER(it, guesses_targets), SPAN(it, tables), SPAN(it, from);
    names("columns", it->columns), SPAN(it, source), SPAN(it, rows), NUMBER(it, row_count), STRING(it, row_alias);
    NUMBER(it, overrides), SPAN(it, where), SPAN(it, order_by), SPAN(it, limit), SPAN(it, returning);
    OBJECT("conflict", conflict, &it->conflict);
    LIST("targets", relation, it->targets, it->target_count);
    LIST("set", assignment, it->set.items, it->set.count);
    LIST("arms", arm, it->arms, it->arm_count);
}

static void query(const OutlineQuery *it) {
    NUMBER(it, is_bare), SPAN(it, order_by), SPAN(it, limit), SPAN(it, row_limit);
}

static void object(const OutlineObject *it) {
    STRING(it, schema), STRING(it, name);
}

static void action(const OutlineAlter *it) {
    static const char *const kinds[] = {
        "other",        "add column",    "drop column",    "rename column",  "retype column",
        "set not null", "drop not null", "default",        "add constraint", "drop constraint",
        "add index",    "drop index",    "drop partition", "rename table",
    };
    string("kind", kinds[it->kind]), STRING(it, name), STRING(it, new_name), SPAN(it, definition), NUMBER(it, cascades);
}

static void ddl(const OutlineDdl *it) {
    STRING(it, kind), SPAN(it, key), SPAN(it, where), SPAN(it, query), NUMBER(it, cascades), NUMBER(it, is_conditional);
    NUMBER(it, is_concurrent), NUMBER(it, is_unique), NUMBER(it, is_temporary), NUMBER(it, replaces);
    OBJECT("table", object, &it->table);
    LIST("objects", object, it->objects, it->object_count);
    LIST("actions", action, it->actions, it->action_count);
}

static void statement(const Statement *judged) {
    const Outline *it = judged->outline;
    string("class", class_name(judged->verdict.class)), NUMBER(&judged->verdict, doubts_only_functions);
    STRING(it, unplaced), SPAN(it, explained), NUMBER(it, is_executed), SPAN(it, main), NUMBER(it, value_count);
    OBJECT("with", with, &it->with), OBJECT("query", query, &it->query), OBJECT("ddl", ddl, &it->ddl);
    LIST("writes", write_of, it->writes, it->write_count);
    LIST("relations", relation, it->relations, it->relation_count);
    LIST("functions", function, it->functions, it->function_count);
    LIST("qualifiers", qualifier, it->qualifiers, it->qualifier_count);
    LIST("placeholders", placeholder, it->placeholders, it->placeholder_count);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&line, &capacity, stdin)) > 0;) {
        Arena arena = { 0 };
        const Json *request = json_parse(&arena, (Str){ line, (size_t)len }, NULL);
        Statement judged = { .text = json_get(request, "query")->text };
        judged.server.modes = server_modes_of_sql_mode(str_of(json_string(json_get(request, "sqlMode"))), true);
        if (!engine_from_name(json_get(request, "engine")->text, &judged.engine))
            return 2;
        classify(&arena, &judged, json_string(json_get(request, "trusted")));
        out = (Buffer){ .arena = &arena };
        needs_comma = false;
        OBJECT(NULL, statement, &judged);
        puts(buffer_text(&out).ptr);
        arena_free(&arena);
    }
    free(line);
    return 0;
}
