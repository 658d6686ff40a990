#include "engine/mysql/checks.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/change/dialect.h"
#include "engine/mysql/query.h"
#include "engine/writes.h"
#include "guard/words.h"

/* ---- Reads */

static MydbReading mydb_check_explain(const Statement *statement) {
    const Outline *outline = statement->outline;
    bool plans_write = outline->write && !outline->unplaced && !outline->is_executed && !statement->verdict.has_doubt;
    return plans_write ? MYDB_PLAN_OF_WRITE : MYDB_REPORT;
}

MydbReading mydb_check_reading(Call *call, const Statement *statement) {
    const Verdict *verdict = &statement->verdict;
    Str verb = str_of(verdict->verb);
    bool hides_verb = str_starts_with(verdict->body, "/*");
    if (verdict->is_query && !hides_verb)
        return MYDB_QUERY;
    if (words_contain("explain describe desc", verb) && !hides_verb)
        return mydb_check_explain(statement);
    /* MariaDB's ANALYZE runs what follows it, and read-only mode holds for that. Writes and DDL are left to the
     * server, which refuses them all in that mode, and says so itself. */
    if (!hides_verb && (words_contain("show insert update delete replace create alter drop truncate rename", verb) ||
                        (str_is(verb, "analyze") && statement->outline->explained.ptr)))
        return MYDB_REPORT;
    call_fail(call, ERROR_POLICY, NULL, "cannot run this as a read: %s", verdict->reason);
    return MYDB_NO_READ;
}

/* ---- Tables */

static void mydb_add_name(Buffer *names, const char *name) {
    if (!name)
        return;
    buffer_add_string(names, ", LOWER(_utf8mb4 X'");
    buffer_add_hex(names, str_of(name));
    buffer_add_string(names, "')");
}

/* Names are compared in any case and any schema that is named, so it can refuse too much, but never too little. */
bool mydb_check_names_no_view(MydbSession *session, const Statement *statement) {
    Call *call = session->call;
    Buffer names = { .arena = &call->arena };
    for (size_t i = 0; i < statement->outline->relation_count; i++) {
        mydb_add_name(&names, statement->outline->relations[i].schema);
        mydb_add_name(&names, statement->outline->relations[i].name);
    }
    const char *list = buffer_text(&names).ptr;
    const char *sql = arena_printf(&call->arena,
                                   "SELECT TABLE_NAME FROM information_schema.TABLES "
                                   "WHERE LOWER(TABLE_SCHEMA) IN (LOWER(DATABASE())%s) "
                                   "AND LOWER(TABLE_NAME) IN (NULL%s) AND TABLE_TYPE = 'VIEW' LIMIT 1",
                                   list, list);
    Statement lookup = { .engine = ENGINE_MYSQL, .text = str_of(sql) };
    MydbQuery query = { .call = call, .conn = session->conn, .statement = &lookup };
    if (call_ok(call) && mydb_query_prepare(&query) && mydb_query_execute(&query) && mydb_query_open_rows(&query, 0) &&
        mydb_query_next_row(&query))
        call_fail(call, ERROR_POLICY, "Ask for the plan of a SELECT with the same WHERE clause.",
                  "cannot plan a write that uses view \"%.*s\": planning may run the view's functions",
                  STR_ARG(query.row.values->text));
    mydb_query_close(&query);
    return call_ok(call);
}

bool mydb_check_can_roll_back(Session *session, const Statement *statement, int64_t max_affected_rows) {
    Call *call = session->call;
    const OutlineWrite *write = statement->outline->write;
    ChangeTables tables = { .session = session };
    (void)max_affected_rows;
    if (statement->outline->unplaced || !write)
        return write_cannot_be_limited(call, "the tables that it changes cannot be told from its text");
    for (size_t i = 0; i < write->target_count; i++) {
        ChangeTable named = { .schema = write->targets[i].schema, .name = write->targets[i].name };
        Rows rows;
        if (!change_tables_start(&tables) || !change_table_ask(&tables, &named, tables.dialect->table, &rows))
            return false;
        if (!rows.count || str_is(row_text(rows.items, "can_roll_back"), "1"))
            continue;
        const char *storage = change_text(rows.items, "storage");
        return write_cannot_be_limited(
            call, storage
                      ? arena_printf(&call->arena, "table \"%s\" uses %s, which cannot roll back", named.name, storage)
                      : arena_printf(&call->arena, "view \"%s\" may hide a table that cannot roll back", named.name));
    }
    return true;
}

#endif
