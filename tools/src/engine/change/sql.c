#include "engine/change/sql.h"

#include "engine/mask/mask.h"
#include "guard/sql/names.h"

const char *assess_label(Arena *arena, EngineId engine, const char *schema, const char *name) {
    return arena_printf(arena, "%s%s%s", schema ? sql_name(arena, engine, schema) : "", schema ? "." : "",
                        sql_name(arena, engine, name));
}

const char *assess_so_many(Arena *arena, int64_t count, const char *noun) {
    return arena_printf(arena, "%s %s%s", impact_figure(arena, count), noun, count == 1 ? "" : "s");
}

ImpactChange assess_change_to(const ChangeTable *table, ChangeAction action) {
    return (ImpactChange){ .table = table->label, .schema = table->schema, .name = table->name, .action = action };
}

/* ---- Reading */

/* A transaction would not survive a read that is cut short, so there the call's own clock holds. */
bool assess_ask(Assessment *assessment, const char *sql, size_t limit, bool is_quiet, Rows *rows) {
    Session *session = assessment->source.session;
    Call *call = session->call;
    if (!call_ok(call) || assessment->is_late)
        return false;
    CallAside aside = call_begin_aside(call, IMPACT_COUNTING_MS);
    if (session->transaction || (aside.deadline && aside.deadline < call->deadline))
        call->deadline = aside.deadline;
    bool is_done = derive_ask(&assessment->source, sql, limit, rows);
    aside.error = call->error;
    call_end_aside(call, aside);
    assessment->is_late = call->error.kind == ERROR_TIMEOUT;
    if (call->error.kind == ERROR_DATABASE && (is_quiet || assessment->is_provisional))
        call_forgive_refusal(call);
    impact_forgive(assessment->impact);
    return is_done;
}

int64_t assess_count(Assessment *assessment, const char *expression, bool is_quiet) {
    Rows rows;
    const char *sql = arena_printf(assessment->source.arena, "SELECT %s", expression);
    return assess_ask(assessment, sql, 0, is_quiet, &rows) && rows.count ? walk_count_in(rows.items->values) : -1;
}

void assess_triggers(Assessment *assessment, const ChangeTable *table, ChangeAction action, Names columns) {
    Impact *impact = assessment->impact;
    for (size_t i = 0; i < table->trigger_count; i++) {
        const ChangeTrigger *trigger = &table->triggers[i];
        bool is_watched = !trigger->columns.count;
        for (size_t j = 0; j < columns.count; j++)
            is_watched |= change_names_hold(assessment->tables, trigger->columns, columns.items[j]);
        if (is_watched && trigger->actions >> action & 1 && !names_contain(impact->triggers, trigger->name))
            names_add(assessment->source.arena, &impact->triggers, trigger->name);
    }
    if (table->may_hide_triggers)
        impact_warn(impact, "This user is not shown the triggers of %s.", table->label);
}

/* ---- From the text alone */

static void assess_name(Impact *impact, Arena *arena, EngineId engine, const char *schema, const char *name,
                        ImpactChange change) {
    change.table = assess_label(arena, engine, schema, name);
    change.schema = schema ? arena_string(arena, str_of(schema)) : NULL;
    change.name = arena_string(arena, str_of(name));
    if (ARENA_PUSH(arena, impact->changes, impact->change_count))
        impact->changes[impact->change_count - 1] = change;
}

static bool assess_write_may(const OutlineWrite *write, ChangeAction action) {
    for (size_t i = 0; i < write->arm_count; i++)
        if (strcmp(write->arms[i].verb, change_action_name(action)) == 0)
            return true;
    if (write->conflict.action == CONFLICT_REPLACES && action == CHANGE_DELETE)
        return true;
    return strcmp(write->verb, change_action_name(action)) == 0 ||
           (action == CHANGE_INSERT && strcmp(write->verb, "replace") == 0) ||
           (action == CHANGE_UPDATE && write->conflict.action == CONFLICT_UPDATES);
}

void assess_text(Impact *impact, Arena *arena, const Statement *statement) {
    const Outline *outline = statement->outline;
    const OutlineDdl *ddl = &outline->ddl;
    for (size_t i = 0; i < outline->write_count; i++) {
        const OutlineWrite *write = &outline->writes[i];
        for (ChangeAction action = CHANGE_INSERT; action <= CHANGE_DELETE; action++) {
            ImpactChange change = { .action = action, .rows = (int64_t)write->row_count };
            change.basis = action == CHANGE_INSERT && write->row_count ? BASIS_ESTIMATED : BASIS_UNKNOWN;
            for (size_t j = 0; assess_write_may(write, action) && j < write->target_count; j++)
                assess_name(impact, arena, statement->engine, write->targets[j].schema, write->targets[j].name, change);
        }
    }
    for (ChangeAction action = CHANGE_TRUNCATE; action <= CHANGE_DROP; action++) {
        if (!str_is(str_of(statement->verdict.verb), change_action_name(action)))
            continue;
        bool holds_rows =
            !ddl->kind || words_contain("table materialized* foreign* schema database", str_of(ddl->kind));
        ImpactChange change = { .action = action };
        change.kind = ddl->kind && strcmp(ddl->kind, "table") != 0 ? arena_string(arena, str_of(ddl->kind)) : NULL;
        change.is_rowless = !holds_rows || (action == CHANGE_CREATE && !ddl->query.ptr && !ddl->replaces);
        change.basis = change.is_rowless ? BASIS_COUNTED : BASIS_UNKNOWN;
        for (size_t i = 0; i < ddl->object_count; i++)
            assess_name(impact, arena, statement->engine, ddl->objects[i].schema, ddl->objects[i].name, change);
    }
    impact->is_open_ended |= ddl->cascades || !impact->change_count;
}

/* ---- Any statement */

static void assess_blank_out(Names names, const char *table, const char *instead) {
    for (size_t i = 0; i < names.count; i++)
        if (str_contains(str_of(names.items[i]), table))
            names.items[i] = instead;
}

/* A warning can name any table that a key or a view leads to. */
static void assess_keep_hidden(Impact *impact, const ChangeTables *tables) {
    for (size_t i = 0; mask_has_rules(impact->session) && i < tables->count; i++) {
        const ChangeTable *table = tables->items[i];
        if (!mask_hides(impact->session, table->schema, table->name))
            continue;
        assess_blank_out(impact->warnings, table->name,
                         "A hidden table bears on it, and may make it fail or change more.");
        for (size_t j = 0; j < table->trigger_count; j++)
            assess_blank_out(impact->triggers, table->triggers[j].name, "(hidden)");
    }
}

bool assess_statement(Assessment *assessment) {
    Impact *impact = assessment->impact;
    const Statement *statement = impact->statement;
    const Outline *outline = statement->outline;
    Call *call = impact->session->call;
    assessment->source = (Source){ impact->session, &call->arena, statement };
    if (outline->explained.ptr && !outline->is_executed)
        return true;
    if (impact->session->engine->changes)
        (outline->write_count ? assess_write : assess_ddl)(assessment);
    if (impact_forgive(impact) && !impact->change_count)
        assess_text(impact, &call->arena, statement);
    assess_keep_hidden(impact, assessment->tables);
    return call_ok(call);
}

bool impact_of_sql(Impact *impact) {
    ChangeTables tables = { .session = impact->session };
    if (impact->session->engine->changes && !change_tables_start(&tables))
        return false;
    if (impact->statement->is_file || impact->statement->part_count)
        return assess_file(impact, &tables);
    return assess_statement(&(Assessment){ .impact = impact, .tables = &tables });
}
