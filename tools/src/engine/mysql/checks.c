#include "engine/mysql/checks.h"

#ifndef AGENTDB_OMIT_MYSQL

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

/* ---- Tables. Names are compared in any case and any schema that is named, so a check can refuse too much, but never
 * too little. */

static void mydb_add_name(Buffer *names, const char *name) {
    if (!name)
        return;
    buffer_add_string(names, ", LOWER(_utf8mb4 X'");
    buffer_add_hex(names, str_of(name));
    buffer_add_string(names, "')");
}

static Buffer mydb_names_of(Arena *arena, const OutlineRelation *relations, size_t count) {
    Buffer names = { .arena = arena };
    for (size_t i = 0; i < count; i++) {
        mydb_add_name(&names, relations[i].schema);
        mydb_add_name(&names, relations[i].name);
    }
    return names;
}

/* The first table among the names that meets the condition, as NAME and ENGINE; a view has no engine. */
static bool mydb_find_table(MydbSession *session, Buffer *names, const char *condition, const char *found[2]) {
    Call *call = session->call;
    const char *list = buffer_text(names).ptr;
    const char *sql = arena_printf(&call->arena,
                                   "SELECT TABLE_NAME, ENGINE FROM information_schema.TABLES "
                                   "WHERE LOWER(TABLE_SCHEMA) IN (LOWER(DATABASE())%s) "
                                   "AND LOWER(TABLE_NAME) IN (NULL%s) AND %s LIMIT 1",
                                   list, list, condition);
    Statement lookup = { .engine = ENGINE_MYSQL, .text = str_of(sql) };
    MydbQuery query = { .call = call, .conn = session->conn, .statement = &lookup };
    bool has_row = call_ok(call) && mydb_query_prepare(&query) && mydb_query_execute(&query) &&
                   mydb_query_open_rows(&query, 0) && mydb_query_next_row(&query);
    for (size_t i = 0; has_row && i < 2; i++)
        found[i] = query.row.values[i].kind == VALUE_NULL ? NULL : arena_string(&call->arena, query.row.values[i].text);
    mydb_query_close(&query);
    return has_row;
}

bool mydb_check_names_no_view(MydbSession *session, const Statement *statement) {
    Buffer names =
        mydb_names_of(&session->call->arena, statement->outline->relations, statement->outline->relation_count);
    const char *found[2];
    if (!mydb_find_table(session, &names, "TABLE_TYPE = 'VIEW'", found))
        return call_ok(session->call);
    return call_fail(session->call, ERROR_POLICY, "Ask for the plan of a SELECT with the same WHERE clause.",
                     "cannot plan a write that uses view \"%s\": planning may run the view's functions", found[0]);
}

bool mydb_check_can_roll_back(MydbSession *session, const Statement *statement) {
    Call *call = session->call;
    const Outline *outline = statement->outline;
    if (outline->unplaced || !outline->write)
        return write_cannot_be_limited(call, "the tables that it changes cannot be told from its text");
    Buffer names = mydb_names_of(&call->arena, outline->write->targets, outline->write->target_count);
    const char *found[2];
    if (!mydb_find_table(session, &names,
                         "IFNULL(ENGINE, '') NOT IN "
                         "(SELECT ENGINE FROM information_schema.ENGINES WHERE TRANSACTIONS = 'YES')",
                         found))
        return call_ok(call);
    return write_cannot_be_limited(
        call, found[1] ? arena_printf(&call->arena, "table \"%s\" uses %s, which cannot roll back", found[0], found[1])
                       : arena_printf(&call->arena, "view \"%s\" may hide a table that cannot roll back", found[0]));
}

#endif
