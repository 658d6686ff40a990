/* SQLite's health checks. It has no server, and so no sessions and no statistics of use. */
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/health/indexes.h"
#include "engine/health/storage.h"
#include "guard/sql/names.h"

static const char *health_lite_add_index(Arena *arena, const CatalogTable *table, Names columns) {
    const char *name = arena_printf(arena, "%s_%s_idx", table->name, names_join(arena, columns, "_"));
    return arena_printf(arena, "CREATE INDEX %s ON %s %s;", sql_name(arena, ENGINE_SQLITE, name), table->label,
                        indexes_column_list(arena, ENGINE_SQLITE, columns));
}

/* A constraint goes only when its table is made anew. */
static const char *health_lite_drop_index(Arena *arena, const CatalogTable *table, const CatalogIndex *index) {
    (void)table;
    return index->is_constraint ? NULL
                                : arena_printf(arena, "DROP INDEX %s;", sql_name(arena, ENGINE_SQLITE, index->name));
}

/* dbstat reads every page of the file, so it gets only a moment. */
static bool health_lite_check_storage(Checkup *checkup) {
    static const char file[] = "SELECT page_count * page_size AS bytes, freelist_count * page_size AS free_bytes "
                               "FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    static const char sizes[] = "SELECT 'main' AS home, m.tbl_name AS name, sum(s.pgsize) AS bytes, sum(s.pgsize * "
                                "(m.type = 'index')) AS index_bytes "
                                "FROM dbstat s CROSS JOIN sqlite_master m ON m.name = s.name WHERE s.aggregate = 1 AND "
                                "m.tbl_name NOT GLOB 'sqlite_*' GROUP BY 2";
    Call *call = checkup->session->call;
    Rows rows;
    if (!checkup_ask_text(checkup, file, "The file's size could not be read.", &rows) || !rows.count)
        return false;
    StoredSize whole = { "the file", checkup_number(rows.items, "bytes"),
                         .free_bytes = checkup_number(rows.items, "free_bytes"), .reclaim = "VACUUM;" };
    storage_judge_waste(checkup, &whole);
    CallAside aside = call_begin_aside(call, STORAGE_SURVEY_MS);
    checkup_ask_text(checkup, sizes, "The sizes of tables take a SQLite that is built with dbstat.", &rows);
    bool is_late = call->error.kind == ERROR_TIMEOUT;
    call_end_aside(call, aside);
    if (is_late)
        CHECKUP_NOTE(checkup, "The file takes %s. There was no time to measure its tables.",
                     checkup_size(checkup->arena, whole.bytes));
    storage_judge_size_rows(checkup, &rows, NULL);
    return true;
}

const Checks *checks_of_sqlite(void) {
    static const Checks checks = {
        .run = { [CHECK_INDEXES] = indexes_judge, [CHECK_STORAGE] = health_lite_check_storage },
        .add_index = health_lite_add_index,
        .drop_index = health_lite_drop_index,
    };
    return &checks;
}

#endif
