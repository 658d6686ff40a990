#include "engine/sqlite/orphans.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/text.h"

static const char *lite_column_string(Lite *lite, sqlite3_stmt *statement, int column) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    lite->call->arena.exhausted |= !text;
    return arena_string(&lite->call->arena, str_of(text));
}

/* A table whose key names no unique index cannot be checked, and SQLite would not enforce that key either. */
static bool lite_count_orphans_of(Lite *lite, sqlite3_stmt *check, sqlite3_value *table, LiteOrphans *orphans) {
    int code = sqlite3_bind_value(check, 1, table);
    while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(check)) == SQLITE_ROW) {
        LiteOrphanCount *pair = ARENA_PUSH(&lite->call->arena, orphans->counts, orphans->pair_count);
        if (pair)
            *pair = (LiteOrphanCount){ lite_column_string(lite, check, 0), lite_column_string(lite, check, 1),
                                       sqlite3_column_int64(check, 2) };
    }
    if (code != SQLITE_DONE && code != SQLITE_ERROR)
        lite_fail(lite, NULL);
    sqlite3_reset(check);
    return call_ok(lite->call);
}

bool lite_count_orphans(Lite *lite, LiteOrphans *orphans) {
    static const char tables_sql[] = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%references%'";
    static const char check_sql[] = "SELECT ?1, parent, count(*) FROM pragma_foreign_key_check(?1) "
                                    "WHERE parent COLLATE NOCASE IN (SELECT name FROM sqlite_master) "
                                    "GROUP BY parent COLLATE NOCASE";
    sqlite3_stmt *tables = NULL, *check = NULL;
    *orphans = (LiteOrphans){ 0 };
    int code = sqlite3_prepare_v2(lite->db, tables_sql, -1, &tables, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_prepare_v2(lite->db, check_sql, -1, &check, NULL);
    while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(tables)) == SQLITE_ROW)
        if (!lite_count_orphans_of(lite, check, sqlite3_column_value(tables, 0), orphans))
            break;
    if (code != SQLITE_DONE && code != SQLITE_ROW)
        lite_fail(lite, NULL);
    sqlite3_finalize(check);
    sqlite3_finalize(tables);
    return call_ok(lite->call);
}

static int64_t lite_orphans_between(const LiteOrphans *orphans, const LiteOrphanCount *pair) {
    for (size_t i = 0; i < orphans->pair_count; i++)
        if (sqlite3_stricmp(orphans->counts[i].child, pair->child) == 0 &&
            sqlite3_stricmp(orphans->counts[i].parent, pair->parent) == 0)
            return orphans->counts[i].count;
    return 0;
}

bool lite_check_orphans(Lite *lite, LiteOrphans *before) {
    LiteOrphans now;
    if (!lite_count_orphans(lite, &now))
        return false;
    for (size_t i = 0; i < now.pair_count; i++) {
        const LiteOrphanCount *pair = &now.counts[i];
        long long added = pair->count - lite_orphans_between(before, pair);
        if (added <= 0)
            continue;
        call_fail(lite->call, ERROR_DATABASE, "Keep the rows that are referred to, or delete those that refer to them.",
                  "FOREIGN KEY constraint failed: %lld %s of \"%s\" would refer to no row of \"%s\"", added,
                  added == 1 ? "row" : "rows", pair->child, pair->parent);
        lite->call->error.code = arena_printf(&lite->call->arena, "%d", SQLITE_CONSTRAINT_FOREIGNKEY);
        return false;
    }
    *before = now;
    return true;
}

#endif
