/* Redis's catalog: the patterns among the keys of a bounded SCAN, with the types of a few keys of each. */
#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

#include "engine/catalog/source.h"
#include "engine/redis/key_patterns.h"
#include "engine/redis/slice.h"

#include <stdlib.h>

enum {
    CATALOG_REDIS_MOST_SCANS = 10,
    CATALOG_REDIS_KEYS_A_SCAN = 1000,
    CATALOG_REDIS_MOST_PATTERNS = 200, /* and the most keys whose type is asked */
    CATALOG_REDIS_TYPES_A_PATTERN = 5,
    CATALOG_REDIS_MOST_FIELDS = 100,
};

static bool catalog_redis_ask(Catalog *catalog, const char *command, Rows *rows) {
    return session_ask(catalog->session, (Statement){ .text = str_of(command) }, 0, rows);
}

typedef struct {
    Str *keys;
    size_t count;
    NameMap seen; /* a scan may give a key twice */
    const char *cursor;
} CatalogScan;

static bool catalog_redis_scan_once(Catalog *catalog, CatalogScan *scan) {
    Statement statement = { .text = str_of(arena_printf(catalog->arena, "SCAN %s COUNT %d", scan->cursor,
                                                        CATALOG_REDIS_KEYS_A_SCAN)) };
    Rows rows;
    rows_start(&rows, catalog->arena, 0);
    Run run = { .sink = &rows.sink };
    if (!session_ask_into(catalog->session, statement, &run))
        return false;
    scan->cursor = run.next_cursor ? run.next_cursor : "0";
    catalog->caveat = run.notice;
    for (size_t i = 0; i < rows.count; i++) {
        Str key = rows.items[i].values[0].text;
        if (!name_map_get(&scan->seen, key) && name_map_put(&scan->seen, key, 0) &&
            ARENA_PUSH(catalog->arena, scan->keys, scan->count))
            scan->keys[scan->count - 1] = key;
    }
    return call_ok(catalog->session->call);
}

/* NULL for a key that is not there, or that this user may not touch. */
static const char *catalog_redis_type(Catalog *catalog, Str key) {
    Error *error = &catalog->session->call->error;
    Rows rows;
    if (catalog_redis_ask(catalog, arena_printf(catalog->arena, "TYPE %s", key_word(catalog->arena, key)), &rows))
        return rows.count && !str_is(rows.items[0].values[0].text, "none") ? rows.items[0].values[0].text.ptr : NULL;
    if (str_is(str_of(error->code), "NOPERM"))
        *error = (Error){ .kind = ERROR_NONE };
    return NULL;
}

static void catalog_redis_add_pattern(Catalog *catalog, const KeyPattern *pattern, size_t most_asked, bool is_partial) {
    size_t asked = pattern->key_count < most_asked ? pattern->key_count : most_asked;
    Names types = { 0 };
    for (size_t i = 0; i < asked && call_ok(catalog->session->call); i++) {
        const char *type = catalog_redis_type(catalog, pattern->keys[i * pattern->key_count / asked]);
        if (type && !names_contain(types, type))
            names_add(catalog->arena, &types, type);
    }
    CatalogTable *table = catalog_add(catalog, "", pattern->is_literal ? pattern->keys[0].ptr : pattern->glob,
                                      types.count ? names_join(catalog->arena, types, "|") : "unknown", false);
    if (!table || pattern->is_literal)
        return;
    table->is_pattern = true;
    table->rows = (int64_t)pattern->key_count;
    table->has_more_rows = is_partial;
    table->definition = key_word(catalog->arena, pattern->keys[0]);
}

static void catalog_redis_add_caveat(Catalog *catalog, const char *sentence) {
    catalog->caveat = catalog->caveat ? arena_printf(catalog->arena, "%s %s", catalog->caveat, sentence) : sentence;
}

static bool catalog_redis_list(Catalog *catalog) {
    Arena *arena = catalog->arena;
    CatalogScan scan = { .seen.arena = arena, .cursor = "0" };
    bool is_partial = true;
    for (int i = 0; is_partial && i < CATALOG_REDIS_MOST_SCANS; i++) {
        if (!catalog_redis_scan_once(catalog, &scan))
            return false;
        is_partial = strcmp(scan.cursor, "0") != 0;
    }
    if (is_partial)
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
                                  is_partial);
    }
    return call_ok(catalog->session->call);
}

static bool catalog_redis_look_up(Catalog *catalog, const char *home, const char *name) {
    const char *type = catalog_redis_type(catalog, str_of(name));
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
    const char *key = table->is_pattern ? table->definition : key_word(catalog->arena, str_of(table->name));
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

const CatalogSource *catalog_of_redis(Session *session) {
    (void)session;
    static const CatalogSource source = {
        .noun = "key pattern",
        .name_case = CATALOG_CASE_DECIDES,
        .lists_samples = true,
        .list = catalog_redis_list,
        .look_up = catalog_redis_look_up,
        .describe = catalog_redis_describe,
        .add_slice = slice_add_redis,
    };
    return &source;
}

#endif
