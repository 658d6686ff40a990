/* A sample of a table that takes as long whatever its size. The first rows are the oldest, and would hide a status
 * that came later, so it is spread over the table wherever an index or the engine allows. */
#include "engine/catalog/keys.h"
#include "engine/catalog/sql.h"

#include "base/number.h"
#include "engine/catalog/values.h"
#include "engine/witness.h"
#include "guard/sql/names.h"

enum { SPREAD_SLICES = 40, SPREAD_LEAST_ROWS = CATALOG_SAMPLE_ROWS / 4 };

/* The integers of the first row. Whatever stands in their way is forgotten, since there are other ways to sample. */
static bool spread_ask(Catalog *catalog, const char *sql, int64_t *integers, size_t count) {
    Call *call = catalog->session->call;
    Rows rows;
    bool has_them = session_ask_sql(catalog->session, sql, NULL, &rows) && rows.count;
    for (size_t i = 0; has_them && i < count; i++)
        has_them = number_to_integer(rows.items->values[i].text, &integers[i]);
    if (call->error.kind == ERROR_DATABASE || call->error.kind == ERROR_POLICY)
        call->error = (Error){ .kind = ERROR_NONE };
    return has_them;
}

static int64_t spread_count(Catalog *catalog, const char *query) {
    int64_t count;
    return spread_ask(catalog, arena_printf(catalog->arena, "SELECT count(*) FROM (%s) s", query), &count, 1) ? count
                                                                                                              : -1;
}

static const char *spread_key(const Catalog *catalog, const CatalogTable *table) {
    const char *row_key = catalog->source->queries->row_key;
    if (table->is_view || row_key)
        return table->is_view ? NULL : row_key;
    const CatalogColumn *key =
        table->primary_key.count == 1 ? catalog_column(table, table->primary_key.items[0]) : NULL;
    return key && str_contains_nocase(str_of(key->type), STR("int"))
               ? sql_name(catalog->arena, catalog->engine, key->name)
               : NULL;
}

/* A query for a few keys from each of many even slices of their range, the newest among them; or NULL. */
static const char *spread_keys(Catalog *catalog, const CatalogTable *table, const char *key) {
    const char *from = table->label;
    int64_t range[2];
    if (!spread_ask(
            catalog,
            arena_printf(catalog->arena, "SELECT min(%s), (SELECT max(%s) FROM %s) FROM %s", key, key, from, from),
            range, 2))
        return NULL;
    Buffer sql = { .arena = catalog->arena };
    int64_t width = (int64_t)(((uint64_t)range[1] - (uint64_t)range[0]) / SPREAD_SLICES), start = range[0];
    for (int i = 1; i <= SPREAD_SLICES; i++, start += width)
        buffer_printf(
            &sql,
            "%sSELECT * FROM (SELECT %s AS sampled_key FROM %s WHERE %s BETWEEN %lld AND %lld ORDER BY %s%s %s) s",
            i > 1 ? " UNION ALL " : "", key, from, key, (long long)start,
            (long long)(i < SPREAD_SLICES ? start + width - 1 : range[1]), key, i < SPREAD_SLICES ? "" : " DESC",
            catalog_sql_limit(catalog, CATALOG_SAMPLE_ROWS / SPREAD_SLICES));
    return width && spread_count(catalog, buffer_text(&sql).ptr) >= SPREAD_LEAST_ROWS ? buffer_text(&sql).ptr : NULL;
}

/* What follows "FROM table t" so that it gives random pages; or NULL. */
static const char *spread_pages(Catalog *catalog, const CatalogTable *table) {
    const char *method = catalog->source->queries->page_sample;
    if (!method || table->is_view || table->rows <= CATALOG_SAMPLE_ROWS)
        return NULL;
    const char *clause =
        arena_printf(catalog->arena, "%s (100.0 * %d / %lld) REPEATABLE (1) %s", method, CATALOG_SAMPLE_ROWS,
                     (long long)table->rows, catalog_sql_limit(catalog, CATALOG_SAMPLE_ROWS * 3 / 2));
    const char *query = arena_printf(catalog->arena, "SELECT 1 AS n FROM %s t %s", table->label, clause);
    return spread_count(catalog, query) >= SPREAD_LEAST_ROWS ? clause : NULL;
}

/* What follows "FROM table t", and how that chooses rows. */
static const char *spread_clause(Catalog *catalog, const CatalogTable *table, const char **choice) {
    Arena *arena = catalog->arena;
    const char *first = catalog_sql_limit(catalog, CATALOG_SAMPLE_ROWS);
    int64_t count = spread_count(catalog, arena_printf(arena, "SELECT 1 AS n FROM %s %s", table->label,
                                                       catalog_sql_limit(catalog, CATALOG_SAMPLE_ROWS + 1)));
    *choice = count >= 0 && count <= CATALOG_SAMPLE_ROWS ? NULL : "the first";
    if (count <= CATALOG_SAMPLE_ROWS)
        return first;
    const char *key = spread_key(catalog, table), *keys = key ? spread_keys(catalog, table, key) : NULL;
    const char *pages = keys ? NULL : spread_pages(catalog, table);
    *choice = keys ? "spread over the table" : pages ? "from random pages" : *choice;
    return keys ? arena_printf(arena, "JOIN (%s) s ON t.%s = s.sampled_key", keys, key) : pages ? pages : first;
}

const char *catalog_sql_sample(Catalog *catalog, CatalogTable *table, RowSink *sink) {
    Statement whole = { .text = str_of(arena_printf(catalog->arena, "SELECT * FROM %s", table->label)) };
    if (!session_classify(catalog->session, &whole) || !witness_admit_own(catalog->session, &whole))
        return NULL;
    const char *choice, *clause = spread_clause(catalog, table, &choice);
    Buffer sql = { .arena = catalog->arena };
    for (size_t i = 0; i < table->column_count; i++)
        buffer_printf(&sql, "%st.%s", i ? ", " : "SELECT ",
                      sql_name(catalog->arena, catalog->engine, table->columns[i].name));
    buffer_printf(&sql, "%s FROM %s t %s", sql.len ? "" : "SELECT 1 AS n", table->label, clause);
    session_ask_into(catalog->session, (Statement){ .text = buffer_text(&sql) }, &(Run){ .sink = sink });
    return choice;
}
