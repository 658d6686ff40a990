/* Which settings are harmless, and which encodings can be followed. SQLite's pragmas. */
#include "guard/script/state.h"

/* None of these lets a read write, changes how text is read or values are sent, or turns a check on the data off. */
static const char *const script_harmless_settings[ENGINE_COUNT] = {
    [ENGINE_POSTGRES] =
        "lock_timeout statement_timeout transaction_timeout idle_in_transaction_session_timeout idle_session_timeout "
        "application_name client_min_messages escape_string_warning timezone xmloption row_security constraints "
        "check_function_bodies default_tablespace default_table_access_method default_toast_compression "
        "default_with_oids default_statistics_target default_text_search_config default_transaction_isolation "
        "transaction_isolation synchronous_commit work_mem maintenance_work_mem temp_buffers jit enable_* "
        "max_parallel_workers_per_gather max_parallel_maintenance_workers random_page_cost seq_page_cost "
        "effective_cache_size join_collapse_limit from_collapse_limit plan_cache_mode",
    [ENGINE_MYSQL] =
        "lock_wait_timeout innodb_lock_wait_timeout max_execution_time max_statement_time wait_timeout "
        "net_read_timeout net_write_timeout time_zone lc_time_names sql_notes note_verbosity sql_warnings "
        "sql_safe_updates sql_big_selects collation_connection character_set_connection default_storage_engine "
        "transaction_isolation tx_isolation group_concat_max_len cte_max_recursion_depth optimizer_switch "
        "sort_buffer_size join_buffer_size tmp_table_size",
    [ENGINE_SQLITE] = "busy_timeout cache_size temp_store defer_foreign_keys automatic_index analysis_limit",
};

/* In these, no byte of a longer character can be taken for a quote or a backslash, as it can in GBK and SJIS. */
static const char script_utf8_names[] = "utf8 utf-8 utf8mb3 utf8mb4 unicode";
static const char script_single_byte_encodings[] =
    "ascii sql_ascii binary latin* iso_8859_* iso-8859-* win125* cp125* cp850 cp852 cp866 win866 koi8* greek hebrew "
    "macroman macce";

void script_judge_setting(ScriptReader *reader, Str name) {
    if (!words_contain(script_harmless_settings[reader->tokenizer.engine], name) || memchr(name.ptr, '.', name.len))
        SCRIPT_RAISE(reader, CLASS_DESTRUCTIVE, NULL, "the setting \"%.*s\" is not known to be harmless",
                     STR_ARG(verdict_excerpt(name)));
}

void script_cannot_follow(ScriptReader *reader, const char *setting) {
    SCRIPT_RAISE(reader, CLASS_INVALID, "Give the setting a plain value near the top of the file, or leave it out.",
                 "agentdb cannot follow %s, which changes how later statements are read", setting);
}

void script_follow_encoding(ScriptReader *reader, Str encoding) {
    bool is_utf8 = words_contain(script_utf8_names, encoding);
    if (!is_utf8 &&
        (!words_contain(script_single_byte_encodings, encoding) || memchr(encoding.ptr, '\\', encoding.len)))
        SCRIPT_RAISE(reader, CLASS_INVALID, "Convert the file to UTF-8, and declare that.",
                     "agentdb cannot split text in the encoding \"%.*s\"", STR_ARG(verdict_excerpt(encoding)));
    else if (!is_utf8)
        SCRIPT_RAISE(reader, CLASS_DESTRUCTIVE, "Convert the file to UTF-8, and declare that.",
                     "in the encoding \"%.*s\", the server may see other words than agentdb does", STR_ARG(encoding));
    /* MySQL's dumps declare UTF-8 and then write the bytes of a BLOB as they are. */
    reader->script->session.values[FOLLOWS_ENCODING] = !is_utf8 || reader->tokenizer.engine == ENGINE_MYSQL;
}

void script_follow_pragma(ScriptReader *reader) {
    ScriptStep *step = reader->step;
    Verdict *verdict = &step->statement.verdict;
    if (verdict->class == CLASS_READ)
        return;
    Str name = token_name(&reader->token);
    script_advance(reader);
    if (reader->token.kind == TOKEN_DOT) {
        script_advance(reader);
        name = token_name(&reader->token);
        script_advance(reader);
    }
    step->refuses_transaction = words_contain("journal_mode synchronous wal_checkpoint", name);
    if (words_contain("application_id auto_vacuum incremental_vacuum journal_mode optimize page_size schema_version "
                      "user_version wal_checkpoint",
                      name))
        return; /* these change the file */
    step->role = ROLE_SETTING;

    bool is_call = reader->token.kind == TOKEN_OPEN;
    bool has_value = is_call || token_is_symbol(&reader->token, '=');
    script_advance(reader);
    bool is_negative = token_is_symbol(&reader->token, '-');
    if (is_negative)
        script_advance(reader);
    bool is_on = !is_negative && words_contain("on 1 true yes", token_name(&reader->token));
    script_advance(reader);
    if (is_call && reader->token.kind == TOKEN_CLOSE)
        script_advance(reader);
    if (has_value && reader->token.kind == TOKEN_END &&
        (words_contain(script_harmless_settings[ENGINE_SQLITE], name) ||
         (is_on && str_is_nocase(name, "foreign_keys")))) {
        verdict->class = CLASS_READ;
        verdict->hint = NULL;
    }
}
