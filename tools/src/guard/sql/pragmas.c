/* SQLite's pragmas. Most report a value when they stand alone, and set it when given one. */
#include "guard/sql/scan.h"

/* Their argument, if any, only says what to look at. */
static const char pragmas_that_inspect[] = "foreign_key_check foreign_key_list index_info index_list index_xinfo "
                                           "integrity_check quick_check table_info table_list table_xinfo";

static const char pragmas_that_report[] =
    "analysis_limit application_id auto_vacuum automatic_index busy_timeout cache_size cache_spill cell_size_check "
    "checkpoint_fullfsync collation_list compile_options count_changes data_version database_list "
    "default_cache_size defer_foreign_keys empty_result_callbacks encoding foreign_keys freelist_count "
    "full_column_names fullfsync function_list hard_heap_limit ignore_check_constraints journal_mode "
    "journal_size_limit legacy_alter_table locking_mode max_page_count mmap_size module_list page_count page_size "
    "pragma_list query_only read_uncommitted recursive_triggers reverse_unordered_selects schema_version "
    "secure_delete short_column_names soft_heap_limit synchronous temp_store temp_store_directory threads "
    "trusted_schema user_version wal_autocheckpoint writable_schema";

static const char pragmas_that_act[] = "incremental_vacuum optimize shrink_memory wal_checkpoint";

static bool pragma_take_name(SqlScan *scan) {
    const Token *next = sql_token(scan, 1);
    if (!token_is_name(next) && next->kind != TOKEN_STRING)
        return false;
    sql_advance(scan);
    return true;
}

void sql_judge_pragma(SqlScan *scan) {
    if (pragma_take_name(scan) && sql_token(scan, 1)->kind == TOKEN_DOT) {
        sql_advance(scan);
        pragma_take_name(scan);
    }
    Str name = verdict_excerpt(token_name(sql_token(scan, 0)));
    TokenKind next = sql_token(scan, 1)->kind;
    if (words_contain(pragmas_that_inspect, name))
        return;
    if (!words_contain(pragmas_that_report, name))
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, NULL, "PRAGMA \"%.*s\" is not one that only reads", STR_ARG(name));
    else if (next != TOKEN_END && next != TOKEN_SEMICOLON)
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, "Leave the value out to read the setting.",
                  "PRAGMA \"%.*s\" with a value changes a setting", STR_ARG(name));
}

/* A table's argument cannot set anything: it names a schema, or what to look at. */
bool sql_pragma_table_reads(Str name) {
    return str_take_nocase(&name, "pragma_") &&
           (words_contain(pragmas_that_inspect, name) || words_contain(pragmas_that_report, name));
}

bool sql_pragma_table_acts(Str name) {
    return str_take_nocase(&name, "pragma_") && words_contain(pragmas_that_act, name);
}
