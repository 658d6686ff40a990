#include "engine/sqlite/collation.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/names.h"
#include "base/text.h"
#include "engine/sqlite/query.h"

/* Only the same bytes are equal, and the order is near a dictionary's. */
static int lite_compare_plainly(void *unused, int a_len, const void *a, int b_len, const void *b) {
    (void)unused;
    int shared = a_len < b_len ? a_len : b_len, order = shared ? sqlite3_strnicmp(a, b, shared) : 0;
    return order ? order : a_len != b_len ? a_len - b_len : shared ? memcmp(a, b, (size_t)shared) : 0;
}

/* An index is in the order of the real collation, so searching it by a stand-in would miss rows. SQLite retires an
 * index for good once it has tried to open it without its collation. */
static void lite_retire_indexes(Lite *lite) {
    static const char sql[] =
        "SELECT printf('SELECT 1 FROM \"%w\" INDEXED BY \"%w\"', m.tbl_name, m.name) FROM sqlite_master m"
        " WHERE m.type = 'index' AND EXISTS (SELECT 1 FROM pragma_index_xinfo(m.name)"
        " WHERE upper(coll) NOT IN ('BINARY', 'NOCASE', 'RTRIM'))";
    sqlite3_stmt *list = NULL, *use = NULL;
    sqlite3_prepare_v2(lite->db, sql, -1, &list, NULL);
    while (list && sqlite3_step(list) == SQLITE_ROW && sqlite3_column_text(list, 0)) {
        sqlite3_prepare_v2(lite->db, (const char *)sqlite3_column_text(list, 0), -1, &use, NULL);
        sqlite3_finalize(use);
    }
    sqlite3_finalize(list);
}

/* The compiled program is the proof: it lists the collations of each stored tree that it opens. */
static bool lite_check_opens_no_index(Lite *lite, sqlite3_stmt *statement, Names collations) {
    enum { OPCODE = 1, KEY = 5 };
    Call *call = lite->call;
    sqlite3_stmt *program = NULL;
    if (sqlite3_stmt_isexplain(statement))
        return true;
    int code = sqlite3_prepare_v2(lite->db, arena_printf(&call->arena, "EXPLAIN %s", sqlite3_sql(statement)), -1,
                                  &program, NULL);
    while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(program)) == SQLITE_ROW) {
        Str opcode = str_of((const char *)sqlite3_column_text(program, OPCODE));
        Str key = str_of((const char *)sqlite3_column_text(program, KEY));
        for (size_t i = 0; i < collations.count && (str_is(opcode, "OpenRead") || str_is(opcode, "ReopenIdx")); i++)
            if (str_contains_nocase(key, str_of(collations.items[i])))
                call_fail(call, ERROR_DATABASE,
                          "Write NOT INDEXED after the table's name, or read it with its own program.",
                          "no such collation sequence: %s, and the statement uses an index in that order",
                          collations.items[i]);
    }
    if (code != SQLITE_DONE)
        lite_fail(lite, NULL);
    sqlite3_finalize(program);
    return call_ok(call);
}

bool lite_prepare_with_stand_ins(Lite *lite, const Statement *source, sqlite3_stmt **statement, const char **notice) {
    Call *call = lite->call;
    Names missing = { 0 };
    while (!lite_prepare(lite, source, statement)) {
        Str name = str_of(call->error.message);
        if (*statement || !str_take(&name, "no such collation sequence: ") || names_contain(missing, name.ptr))
            return false;
        call->error = (Error){ .kind = ERROR_NONE };
        if (!missing.count)
            lite_retire_indexes(lite);
        names_add(&call->arena, &missing, name.ptr);
        *notice =
            arena_printf(&call->arena,
                         "The collation %s belongs to the program that made the file. Here text was sorted by its "
                         "letters and compared exactly, so the order, and what counts as equal, may differ.",
                         names_join(&call->arena, missing, " and "));
        if (sqlite3_create_collation(lite->db, name.ptr, SQLITE_UTF8, NULL, lite_compare_plainly) != SQLITE_OK)
            return lite_fail(lite, NULL);
    }
    return !missing.count || lite_check_opens_no_index(lite, *statement, missing);
}

#endif
