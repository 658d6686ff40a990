/* Redis's catalog: the patterns among the keys of a bounded SCAN, with the types of a few keys of each. */
#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

#include "engine/catalog/source.h"
#include "engine/redis/key_patterns.h"
#include "engine/redis/slice.h"
#include "engine/redis/survey.h"

#include <stdlib.h>

enum {
    CATALOG_REDIS_MOST_PATTERNS = 200, /* and the most keys whose type is asked */
    CATALOG_REDIS_TYPES_A_PATTERN = 5,
    CATALOG_REDIS_MOST_FIELDS = 100,
    CATALOG_REDIS_EXAMPLES = 50,
};

static bool catalog_redis_ask(Catalog *catalog, const char *command, Rows *rows) {
    return session_ask(catalog->session, (Statement){ .text = str_of(command) }, 0, rows);
}

/* NULL for a key that is not there, or that this user may not touch. */
static const char *catalog_redis_type(Catalog *catalog, const char *word) {
    Error *error = &catalog->session->call->error;
    Rows rows;
    if (catalog_redis_ask(catalog, arena_printf(catalog->arena, "TYPE %s", word), &rows))
        return rows.count && !str_is(rows.items[0].values[0].text, "none") ? rows.items[0].values[0].text.ptr : NULL;
    if (str_is(str_of(error->code), "NOPERM"))
        *error = (Error){ .kind = ERROR_NONE };
    return NULL;
}

static void catalog_redis_add_pattern(Catalog *catalog, const KeyPattern *pattern, size_t most_asked, bool is_partial) {
    size_t asked = pattern->key_count < most_asked ? pattern->key_count : most_asked;
    Names types = { 0 };
    for (size_t i = 0; i < asked && call_ok(catalog->session->call); i++) {
        const char *type =
            catalog_redis_type(catalog, key_word(catalog->arena, pattern->keys[i * pattern->key_count / asked]));
        if (type)
            names_add_once(catalog->arena, &types, type);
    }
    CatalogTable *table = catalog_add(catalog, "", pattern->is_literal ? pattern->keys[0].ptr : pattern->glob,
                                      types.count ? names_join(catalog->arena, types, "|") : "unknown", false);
    if (!table || pattern->is_literal)
        return;
    table->is_pattern = true;
    table->rows = (int64_t)pattern->key_count;
    table->has_more_rows = is_partial;
    table->definition = key_word(catalog->arena, pattern->keys[0]);
    size_t count = pattern->key_count < CATALOG_REDIS_EXAMPLES ? pattern->key_count : CATALOG_REDIS_EXAMPLES;
    for (size_t i = 0; i < count; i++)
        names_add(catalog->arena, &table->examples,
                  key_word(catalog->arena, pattern->keys[i * pattern->key_count / count]));
}

static void catalog_redis_add_caveat(Catalog *catalog, const char *sentence) {
    catalog->caveat = catalog->caveat ? arena_printf(catalog->arena, "%s %s", catalog->caveat, sentence) : sentence;
}

static bool catalog_redis_list(Catalog *catalog) {
    Arena *arena = catalog->arena;
    KeySurvey scan;
    if (!redis_survey_keys(catalog->session, &scan))
        return false;
    catalog->caveat = scan.notice;
    if (scan.is_partial)
        catalog_redis_add_caveat(
            catalog, arena_printf(arena, "These patterns come from the first %zu keys of a scan; there are more keys.",
                                  scan.count));
    KeyPatterns patterns = key_patterns_of(arena, scan.keys, scan.count);
    if (patterns.count > CATALOG_REDIS_MOST_PATTERNS) {
        catalog_redis_add_caveat(catalog, arena_printf(arena, "Only the %d commonest of %zu patterns are shown.",
                                                       CATALOG_REDIS_MOST_PATTERNS, patterns.count));
        patterns.count = CATALOG_REDIS_MOST_PATTERNS;
    }
    for (size_t i = 0; i < patterns.count; i++) {
        size_t share = CATALOG_REDIS_MOST_PATTERNS / patterns.count;
        catalog_redis_add_pattern(catalog, &patterns.items[i],
                                  share < CATALOG_REDIS_TYPES_A_PATTERN ? share : CATALOG_REDIS_TYPES_A_PATTERN,
                                  scan.is_partial);
    }
    return call_ok(catalog->session->call);
}

static bool catalog_redis_look_up(Catalog *catalog, const char *home, const char *name) {
    const char *type = catalog_redis_type(catalog, key_word_of_shown(catalog->arena, name));
    CatalogTable *table = type ? catalog_add(catalog, home, name, type, false) : NULL;
    if (table)
        table->is_hidden = true;
    return call_ok(catalog->session->call);
}

static int catalog_redis_compare_fields(const void *a, const void *b) {
    return strcmp(((const CatalogColumn *)a)->name, ((const CatalogColumn *)b)->name);
}

/* The fields of one hash stand for the pattern's. A server before 6.2 has no bounded way to ask for them. */
static bool catalog_redis_describe(Catalog *catalog, CatalogTable *table) {
    Call *call = catalog->session->call;
    if (!table || strcmp(table->kind, "hash") != 0)
        return true;
    const char *key = table->is_pattern ? table->definition : key_word_of_shown(catalog->arena, table->name);
    Rows rows;
    if (!catalog_redis_ask(catalog, arena_printf(catalog->arena, "HRANDFIELD %s %d", key, CATALOG_REDIS_MOST_FIELDS),
                           &rows)) {
        if (call->error.code)
            call->error = (Error){ .kind = ERROR_NONE };
        return call_ok(call);
    }
    for (size_t i = 0; i < rows.count && ARENA_PUSH(catalog->arena, table->columns, table->column_count); i++)
        table->columns[i] = (CatalogColumn){ rows.items[i].values[0].text.ptr, "string", .is_nullable = true };
    if (table->column_count)
        qsort(table->columns, table->column_count, sizeof *table->columns, catalog_redis_compare_fields);
    if (table->column_count == CATALOG_REDIS_MOST_FIELDS)
        table->comment = "may have more fields than these";
    return call_ok(call);
}

/* A key is one document: a hash's fields, or else its text or one of its elements, as "value". */
static bool catalog_redis_sample_key(Catalog *catalog, const char *type, const char *key, RowSink *sink) {
    static const struct {
        const char *type, *command, *words;
    } samplers[] = {
        { "hash", "HRANDFIELD", " 100 WITHVALUES" },
        { "string", "GETRANGE", " 0 4095" },
        { "list", "LINDEX", " 0" },
        { "set", "SRANDMEMBER", "" },
        { "zset", "ZRANGE", " 0 0" },
    };
    size_t i = 0;
    while (i < COUNT_OF(samplers) && strcmp(type, samplers[i].type) != 0)
        i++;
    if (i == COUNT_OF(samplers))
        return call_fail(catalog->session->call, ERROR_DATABASE, NULL, "keys of type %s are not sampled", type);
    Rows rows;
    if (!catalog_redis_ask(catalog,
                           arena_printf(catalog->arena, "%s %s%s", samplers[i].command, key, samplers[i].words), &rows))
        return str_is(str_of(catalog->session->call->error.code), "WRONGTYPE") &&
               call_forgive_refusal(catalog->session->call);
    Column *fields = ARENA_ARRAY(catalog->arena, Column, rows.count + 1);
    Value *values = ARENA_ARRAY(catalog->arena, Value, rows.count + 1);
    for (i = 0; fields && values && i < rows.count; i++) {
        const Row *row = &rows.items[i];
        fields[i].name = row->count > 1 ? row->values[0].text : STR("value");
        values[i] = row->values[row->count - 1];
    }
    return fields && values && sink->document(sink, fields, values, rows.count);
}

static const char *catalog_redis_sample(Catalog *catalog, CatalogTable *table, RowSink *sink) {
    Names keys = table->examples;
    if (!table->is_pattern)
        names_add(catalog->arena, &keys, key_word_of_shown(catalog->arena, table->name));
    for (size_t i = 0; i < keys.count && catalog_redis_sample_key(catalog, table->kind, keys.items[i], sink); i++)
        continue;
    return "from a scan, with the fields of a hash and one element of any other collection";
}

/* INFO has a line such as db3:keys=1,expires=0 for each that is not empty. */
static void catalog_redis_list_databases(Catalog *catalog, Names *others) {
    const char *own = str_of(catalog->session->target->database).len ? catalog->session->target->database : "0";
    Rows rows;
    if (!catalog_redis_ask(catalog, "INFO keyspace", &rows))
        return;
    for (size_t i = 0; i < rows.count; i++) {
        Str name = row_text(&rows.items[i], "field");
        if (str_take(&name, "db") && !str_is(name, own))
            names_add(catalog->arena, others, name.ptr);
    }
}

const CatalogSource *catalog_of_redis(Session *session) {
    (void)session;
    static const CatalogSource source = {
        .noun = "key pattern",
        .name_case = CATALOG_CASE_DECIDES,
        .lists_samples = true,
        .list = catalog_redis_list,
        .look_up = catalog_redis_look_up,
        .list_databases = catalog_redis_list_databases,
        .sample = catalog_redis_sample,
        .describe = catalog_redis_describe,
        .add_slice = slice_add_redis,
    };
    return &source;
}

#endif
