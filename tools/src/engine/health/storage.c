#include "engine/health/storage.h"

#include "base/clock.h"
#include "engine/catalog/keys.h"
#include "engine/mask/mask.h"
#include "guard/sql/names.h"

#include <stdlib.h>

enum {
    STORAGE_MOST_LARGEST = 5,
    STORAGE_LEAST_DEAD_ROWS = 1000,
    STORAGE_LEAST_FREE_BYTES = 8 * 1000 * 1000,
    STORAGE_WARNING_PERCENT = 70,
    STORAGE_ALARM_PERCENT = 85,
};

/* ---- Sizes */

/* A third is well past what a server leaves lying between two clean-ups. */
void storage_judge_waste(Checkup *checkup, const StoredSize *size) {
    Arena *arena = checkup->arena;
    Finding finding = { .severity = SEVERITY_MEDIUM,
                        .kind = "bloat",
                        .subject = size->subject,
                        .fix = size->reclaim,
                        .weight = size->bytes };
    if (size->dead_rows >= STORAGE_LEAST_DEAD_ROWS && 2 * size->dead_rows >= size->rows)
        finding.evidence = arena_printf(arena,
                                        "It holds about %lld dead rows beside %lld live ones, and scans read both. "
                                        "An old open transaction can keep them from being removed.",
                                        (long long)size->dead_rows, (long long)size->rows);
    else if (size->free_bytes >= STORAGE_LEAST_FREE_BYTES && 3 * size->free_bytes >= size->bytes)
        finding.evidence =
            arena_printf(arena, "%s of its %s hold nothing. New data will reuse them; giving them back rewrites it.",
                         checkup_size(arena, size->free_bytes), checkup_size(arena, size->bytes));
    if (finding.evidence)
        checkup_add(checkup, finding);
}

static int storage_compare_sizes(const void *left, const void *right) {
    const StoredSize *a = left, *b = right;
    return a->bytes < b->bytes ? 1 : a->bytes > b->bytes ? -1 : strcmp(a->subject, b->subject);
}

void storage_judge_sizes(Checkup *checkup, StoredSize *sizes, size_t count) {
    Arena *arena = checkup->arena;
    if (count)
        qsort(sizes, count, sizeof *sizes, storage_compare_sizes);
    for (size_t i = 0; i < count; i++) {
        const StoredSize *size = &sizes[i];
        storage_judge_waste(checkup, size);
        if (i >= STORAGE_MOST_LARGEST)
            continue;
        Buffer evidence = { .arena = arena };
        buffer_printf(&evidence, "It takes %s", checkup_size(arena, size->bytes));
        if (size->index_bytes > 0)
            buffer_printf(&evidence, ", %s of that for indexes", checkup_size(arena, size->index_bytes));
        if (size->rows > 1)
            buffer_printf(&evidence, ", and has about %lld %ss", (long long)size->rows,
                          checkup->session->engine->row_noun);
        buffer_add_char(&evidence, '.');
        checkup_add(checkup, (Finding){ .kind = "largest",
                                        .subject = size->subject,
                                        .evidence = buffer_text(&evidence).ptr,
                                        .weight = size->bytes });
    }
}

void storage_judge_size_rows(Checkup *checkup, const Rows *rows, const char *reclaim) {
    StoredSize *sizes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->items[i];
        const CatalogTable *table = checkup_table(checkup, row);
        if (table && ARENA_PUSH(checkup->arena, sizes, count))
            sizes[count - 1] =
                (StoredSize){ table->label,
                              checkup_number(row, "bytes"),
                              checkup_number(row, "index_bytes"),
                              checkup_number(row, "live_rows"),
                              checkup_number(row, "dead_rows"),
                              checkup_number(row, "free_bytes"),
                              reclaim ? arena_printf(checkup->arena, "%s %s;", reclaim, table->label) : NULL };
    }
    storage_judge_sizes(checkup, sizes, count);
}

/* ---- Keys */

typedef struct {
    const CatalogTable *table; /* NULL for a sequence that no column owns */
    const CatalogColumn *column;
    const char *sequence;
    double value, ceiling;
} StorageKey;

/* 0 for any type but an integer of less than 64 bits. */
static double storage_ceiling_of(const CatalogColumn *column) {
    static const struct {
        const char *name;
        int bits;
    } types[] = { { "tinyint", 8 }, { "smallint", 16 }, { "mediumint", 24 }, { "int", 32 }, { "integer", 32 } };
    Str name = { column->type, strcspn(column->type, "( ") };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i].name))
            return (double)((INT64_C(1) << (types[i].bits - !strstr(column->type, "unsigned"))) - 1);
    return 0;
}

/* A fix may have to repeat more of the column than is read for all tables at once. */
static const CatalogColumn *storage_describe_column(Checkup *checkup, StorageKey key) {
    Catalog catalog;
    CatalogTable *table = key.column && catalog_open(checkup->session, &catalog)
                              ? catalog_look_up(&catalog, key.table->home, key.table->name)
                              : NULL;
    const CatalogColumn *column =
        table && catalog_describe(&catalog, table) ? catalog_column(table, key.column->name) : NULL;
    return column ? column : key.column;
}

static bool storage_judge_key(Checkup *checkup, StorageKey key, StorageWidener *widen) {
    Arena *arena = checkup->arena;
    double of_type = key.column ? storage_ceiling_of(key.column) : 0;
    double ceiling = of_type > 0 && (key.ceiling <= 0 || of_type < key.ceiling) ? of_type : key.ceiling;
    double percent = ceiling > 0 ? 100 * key.value / ceiling : 0;
    if (percent < STORAGE_WARNING_PERCENT)
        return false;
    bool is_masked = key.column && mask_covers(checkup->session, key.table->home, key.table->name, key.column->name);
    if (is_masked)
        return false;
    checkup_add(
        checkup,
        (Finding){ .severity = percent >= STORAGE_ALARM_PERCENT ? SEVERITY_HIGH : SEVERITY_MEDIUM,
                   .kind = "keyNearEnd",
                   .subject = key.column ? arena_printf(arena, "%s.%s", key.table->label,
                                                        sql_name(arena, checkup->catalog.engine, key.column->name))
                                         : key.sequence,
                   .evidence = arena_printf(
                       arena,
                       "It has reached %.0f, which is %.0f%% of the %.0f that it can hold. Past that, inserts fail. "
                       "Columns that refer to it need as much room.",
                       key.value, percent, ceiling),
                   .fix = widen(arena, key.table, storage_describe_column(checkup, key), key.sequence),
                   .weight = percent });
    return true;
}

static void storage_look_up_key(Checkup *checkup, const CatalogTable *table, StorageWidener *widen) {
    const CatalogColumn *column =
        table->primary_key.count == 1 ? catalog_column(table, table->primary_key.items[0]) : NULL;
    Rows rows;
    if (!column || storage_ceiling_of(column) <= 0 || table->is_hidden)
        return;
    const char *sql = arena_printf(checkup->arena, "SELECT max(%s) AS value FROM %s",
                                   sql_name(checkup->arena, checkup->catalog.engine, column->name), table->label);
    if (checkup_ask_text(checkup, sql, NULL, &rows) && rows.count)
        storage_judge_key(checkup, (StorageKey){ table, column, .value = checkup_number(rows.items, "value") }, widen);
}

bool storage_judge_keys(Checkup *checkup, const Rows *counters, StorageWidener *widen) {
    Catalog *catalog = &checkup->catalog;
    bool *is_reported = catalog_read_columns(catalog) ? ARENA_ARRAY(checkup->arena, bool, catalog->count + 1) : NULL;
    if (!is_reported)
        return false;
    for (size_t i = 0; i < counters->count; i++) {
        const Row *row = &counters->items[i];
        Str sequence = row_text(row, "sequence_name");
        StorageKey key = { checkup_table(checkup, row), NULL, sequence.len ? sequence.ptr : NULL,
                           checkup_number(row, "value"), checkup_number(row, "ceiling") };
        key.column = key.table ? catalog_column(key.table, row_text(row, "column_name").ptr) : NULL;
        if ((key.column || !row_text(row, "name").len) && storage_judge_key(checkup, key, widen) && key.table)
            is_reported[key.table->place] = true;
    }
    int64_t end = clock_steady_ms() + STORAGE_SURVEY_MS;
    size_t done = 0;
    for (; done < catalog->count && clock_steady_ms() < end && call_ok(checkup->session->call); done++)
        if (!is_reported[done])
            storage_look_up_key(checkup, catalog->tables[done], widen);
    if (done < catalog->count)
        CHECKUP_NOTE(checkup, "There was time to look up the highest key in only %zu of %zu tables.", done,
                     catalog->count);
    return call_ok(checkup->session->call);
}
