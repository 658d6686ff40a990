#include "guard/sql/dialect.h"

#include "guard/sql/reserved.h"
#include "guard/sql/scan.h"

// clang-format off
static const Dialect sql_dialects[ENGINE_COUNT] = {
    [ENGINE_POSTGRES] = {
        .lexing = LEX_NESTED_COMMENTS | LEX_RETURN_ENDS_COMMENT | LEX_ESCAPE_PREFIXES | LEX_DOLLAR_QUOTES | LEX_CASTS,
        .grammar = GRAMMAR_KEYWORDS_AS_LABELS,
        .modes = MODE_BACKSLASH_ESCAPES,
        .folding = FOLD_TO_LOWER,
        .quote = '"',
        .longest_name = 63,
        .reserved = sql_reserved_by_postgres,
        .placeholders = "$1, $2",
        .is_builtin = sql_is_postgres_builtin,
        .administrative =
            "dblink* pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile* pg_promote "
            "pg_switch_wal pg_backup_start pg_backup_stop pg_start_backup pg_stop_backup pg_wal_replay_* pg_log_* "
            "pg_create_* pg_drop_* pg_copy_* pg_replication_origin_* pg_replication_slot_advance "
            "pg_sync_replication_slots pg_logical_* pg_stat_reset* pg_stat_statements_reset pg_restore_* pg_clear_* "
            "pg_import_system_collations pg_file_* pg_truncate_visibility_map pg_background_* binary_upgrade_* "
            "heap_force_* lo_import lo_export lo_unlink query_to_xml* cursor_to_xml* ts_stat ts_rewrite crosstab* "
            "connectby",
        .infix_words =
            "join ilike similar escape filter over varying second repeatable passing columns value path rows range "
            "groups",
    },
    [ENGINE_MYSQL] = {
        .lexing = LEX_HASH_COMMENTS | LEX_DASHES_NEED_SPACE | LEX_EXECUTABLE_COMMENTS | LEX_HINTS |
                  LEX_BACKSLASH_ESCAPES | LEX_DOUBLE_QUOTED_STRINGS | LEX_BACKTICK_NAMES | LEX_DIGITS_START_NAMES |
                  LEX_QUESTION_PLACEHOLDERS | LEX_DOLLAR_STARTS_NAMES | LEX_VARIABLES | LEX_DROPS_BARE_EXPONENT |
                  LEX_BACKSLASH_G_ENDS,
        .grammar = GRAMMAR_JOINED_TARGETS,
        .modes = MODE_ANSI_QUOTES | MODE_NO_BACKSLASH_ESCAPES | MODE_BRACKET_NAMES | MODE_ORACLE,
        .quote = '`',
        .reserved = sql_reserved_by_mysql,
        .placeholders = "?",
        .is_builtin = sql_is_mysql_builtin,
        .administrative =
            "sys_exec sys_eval group_replication_* asynchronous_connection_failover_* keyring_key_* "
            "audit_log_filter_* version_tokens_* spider_*",
        .infix_words = "against columns escape over of datetime timestamp nchar nvarchar bit enum text blob",
        .committing_verbs =
            "create alter drop rename truncate grant revoke lock unlock analyze optimize repair check flush reset "
            "cache install uninstall change start stop",
    },
    [ENGINE_SQLITE] = {
        .lexing = LEX_BACKTICK_NAMES | LEX_BRACKET_NAMES | LEX_QUESTION_PLACEHOLDERS | LEX_BOM_IS_SPACE |
                  LEX_NAMED_PLACEHOLDERS,
        .grammar = GRAMMAR_STRINGS_AS_NAMES,
        .quote = '"',
        .reserved = sql_reserved_by_sqlite,
        .placeholders = "?",
        .is_builtin = sql_is_sqlite_builtin,
        .administrative = "load_extension fts3_tokenizer writefile edit eval sha3_query",
        .infix_words = "filter over escape match regexp offset rows range groups character precision",
    },
    [ENGINE_ORACLE] = {
        .lexing = LEX_HINTS | LEX_LINE_HINTS | LEX_HASH_IN_NAMES | LEX_COLON_PLACEHOLDERS | LEX_DELIMITED_STRINGS |
                  LEX_FLOAT_SUFFIXES | LEX_LAST_SLASH_ENDS,
        .folding = FOLD_TO_UPPER,
        .quote = '"',
        .reserved = sql_reserved_by_oracle,
        .placeholders = ":1, :2",
        .is_builtin = sql_is_oracle_builtin,
        .administrative =
            "dbms_sql dbms_xmlgen dbms_xmlquery dbms_scheduler dbms_job dbms_java* dbms_pipe dbms_system utl_file "
            "utl_http utl_tcp utl_smtp utl_mail",
        .infix_words =
            "join over keep escape columns partition subpartition sample seed pivot unpivot using passing day year "
            "second when offset rows range match_recognize measures pattern rules apply value except iterate upsert",
        .committing_verbs =
            "create alter drop rename truncate grant revoke comment analyze purge flashback audit noaudit",
    },
};
// clang-format on

const Dialect *sql_dialect(EngineId engine) {
    return &sql_dialects[engine];
}

bool sql_is_reserved(EngineId engine, Str word) {
    return sql_dialects[engine].reserved && sorted_words_contain(sql_dialects[engine].reserved(), word);
}
