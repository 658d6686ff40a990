/* The impact of a change to the schema: what is lost, what depends on it, and whom it keeps waiting. */
#include "engine/change/sql.h"

enum { DDL_MOST_TABLES = 200 };

typedef struct {
    Assessment *assessment;
    Impact *impact;
    ChangeTables *tables;
    const ChangeDialect *dialect;
    Arena *arena;
    const OutlineDdl *outline;
    ChangeTable **targets; /* the tables that it names, and then those that CASCADE adds */
    size_t target_count;
} Ddl;

static ChangeTable *ddl_table(Ddl *ddl, OutlineObject object) {
    ChangeTable *table = change_table_named(ddl->tables, object.schema, object.name);
    if (table)
        assess_depends_on(ddl->assessment, table, true);
    return table;
}

static bool ddl_is_target(const Ddl *ddl, const ChangeTable *table) {
    for (size_t i = 0; i < ddl->target_count; i++)
        if (ddl->targets[i] == table)
            return true;
    return false;
}

static bool ddl_add_target(Ddl *ddl, ChangeTable *table) {
    if (!table || !ARENA_PUSH(ddl->arena, ddl->targets, ddl->target_count))
        return false;
    ddl->targets[ddl->target_count - 1] = table;
    return true;
}

/* ---- Figures and warnings */

/* A change whose rows are the table's, or those with a value in a column (quoted, or *). */
static ImpactChange ddl_counted(Ddl *ddl, const ChangeTable *table, ChangeAction action, const char *column) {
    Assessment *assessment = ddl->assessment;
    ImpactChange change = assess_change_to(table, action);
    change.rows = assess_count(assessment, arena_printf(ddl->arena, "count(%s) FROM %s", column, table->sql), false);
    change.basis = table->is_filtered || assessment->is_provisional ? BASIS_ESTIMATED : BASIS_COUNTED;
    if (table->is_filtered)
        impact_warn(ddl->impact, "It cannot be counted exactly: row policies hide rows of %s from a read.",
                    table->label);
    if (change.rows < 0) {
        change.rows = table->rows;
        change.basis = table->rows < 0 ? BASIS_UNKNOWN : BASIS_ESTIMATED;
        change.is_ceiling = *column != '*';
    }
    return change;
}

/* "about 120 values" */
static const char *ddl_amount(const Ddl *ddl, const ImpactChange *change, const char *noun) {
    if (change->basis == BASIS_UNKNOWN)
        return arena_printf(ddl->arena, "the %ss", noun);
    return arena_printf(ddl->arena, "%s%s",
                        change->basis == BASIS_COUNTED ? ""
                        : change->is_ceiling           ? "up to "
                                                       : "about ",
                        assess_so_many(ddl->arena, change->rows, noun));
}

static void ddl_add_rowless(Ddl *ddl, ImpactChange change, const char *kind, const char *via) {
    change.kind = kind;
    change.via = via;
    change.basis = BASIS_COUNTED;
    change.is_rowless = true;
    impact_add(ddl->impact, change);
}

static void ddl_warn_of_lock(Ddl *ddl, const ChangeTable *table, const char *blocked) {
    if (blocked)
        impact_warn(ddl->impact,
                    "It takes a lock on %s that blocks %s until it ends, and while it waits for that lock.",
                    table->label, blocked);
}

/* The rows that stand in the way are asked for only where they are still as the statement will find them. */
static void ddl_warn_of_rows(Ddl *ddl, const ChangeTable *table, const char *query, const char *fault) {
    int64_t rows = ddl->assessment->is_provisional || ddl->impact->skips_sample
                       ? 0
                       : assess_count(ddl->assessment, root_count_of(ddl->arena, query, NULL), true);
    if (rows > 0)
        impact_warn(ddl->impact, "The server will refuse it: %s has %s.", table->label,
                    derive_fill(ddl->arena, fault, "{}", impact_figure(ddl->arena, rows)));
}

/* ---- What depends on a table, or on a column of it */

static bool ddl_view_uses(const Ddl *ddl, const Row *view, const ChangeTable *table, const char *column) {
    const Source *source = &ddl->assessment->source;
    const char *definition = change_text(view, "definition");
    if (!definition)
        return !column || names_contain(change_list(ddl->arena, view, "column_names"), column);
    return derive_mentions(source, definition, table->name) && (!column || derive_mentions(source, definition, column));
}

static bool ddl_tell_views(Ddl *ddl, const ChangeTable *table, const char *column, bool cascades) {
    Rows views;
    const char *used = column ? arena_printf(ddl->arena, "%s.%s", table->label, column) : table->label;
    if (!change_table_ask(ddl->tables, table, ddl->dialect->dependents, &views))
        return false;
    for (const Row *row = views.items; row && row < views.items + views.count; row++) {
        const ChangeTable *view =
            ddl_view_uses(ddl, row, table, column) ? change_table_of_row(ddl->tables, row, "view") : NULL;
        const char *kind = change_text(row, "kind") ? change_text(row, "kind") : "view";
        if (!view || ddl_is_target(ddl, view))
            continue;
        if (ddl->dialect->views_hold_tables && cascades)
            ddl_add_rowless(ddl, assess_change_to(view, CHANGE_DROP), kind, "CASCADE");
        impact_warn(ddl->impact, "The %s %s depends on %s, %s.", kind, view->label, used,
                    !ddl->dialect->views_hold_tables ? "and will stop working"
                    : cascades                       ? "and is dropped with it"
                                                     : "so the server will refuse this");
    }
    return true;
}

static void ddl_tell_referrers(Ddl *ddl, const ChangeTable *table, const char *column, bool cascades) {
    for (const ChangeLink *link = table->referrers; link && link < table->referrers + table->referrer_count; link++)
        if (column ? change_names_hold(ddl->tables, link->parent_columns, column) : !ddl_is_target(ddl, link->child))
            impact_warn(ddl->impact, "The foreign key %s of %s depends on %s%s%s, %s.", link->name, link->child->label,
                        table->label, column ? "." : "", column ? column : "",
                        cascades && ddl->dialect->views_hold_tables ? "and is dropped with it; the rows stay"
                        : column || !ddl->dialect->drops_parents    ? "so the server will refuse this"
                                                                    : "and its rows will refer to nothing");
}

static void ddl_tell_own_keys(Ddl *ddl, const ChangeTable *table, const char *column) {
    for (size_t i = 0; i < table->key_count; i++)
        if (change_names_hold(ddl->tables, table->keys[i].columns, column))
            impact_warn(ddl->impact, "The %s key (%s) of %s depends on %s.",
                        table->keys[i].is_primary ? "primary" : "unique",
                        names_join(ddl->arena, table->keys[i].columns, ", "), table->label, column);
    for (size_t i = 0; i < table->reference_count; i++)
        if (change_names_hold(ddl->tables, table->references[i].child_columns, column))
            impact_warn(ddl->impact, "The foreign key %s of %s depends on %s.", table->references[i].name, table->label,
                        column);
}

/* ---- DROP and TRUNCATE */

static bool ddl_find_targets(Ddl *ddl) {
    for (size_t i = 0; i < ddl->outline->object_count; i++)
        if (!ddl_add_target(ddl, ddl_table(ddl, ddl->outline->objects[i])))
            return false;
    return true;
}

static bool ddl_is_absent(Ddl *ddl, const ChangeTable *table, ChangeAction action) {
    if (table->exists)
        return false;
    ImpactChange change = assess_change_to(table, action);
    change.note = "which does not exist";
    change.basis = ddl->assessment->is_provisional ? BASIS_UNKNOWN : BASIS_COUNTED;
    change.is_rowless = true;
    impact_add(ddl->impact, change);
    return true;
}

static bool ddl_drop_table(Ddl *ddl, const ChangeTable *table, const char *kind, const char *via) {
    if (ddl_is_absent(ddl, table, CHANGE_DROP))
        return true;
    if (table->is_view && !str_starts_with(str_of(kind), "materialized")) {
        ddl_add_rowless(ddl, assess_change_to(table, CHANGE_DROP), kind, via);
    } else {
        ImpactChange change = ddl_counted(ddl, table, CHANGE_DROP, "*");
        change.kind = kind;
        change.via = via;
        impact_add(ddl->impact, change);
    }
    ddl->impact->is_open_ended |= table->has_heirs && ddl->outline->cascades;
    ddl_tell_referrers(ddl, table, NULL, ddl->outline->cascades);
    return ddl_tell_views(ddl, table, NULL, ddl->outline->cascades);
}

static bool ddl_drop_tables(Ddl *ddl) {
    const char *kind =
        strcmp(ddl->outline->kind, "table") != 0 ? arena_string(ddl->arena, str_of(ddl->outline->kind)) : NULL;
    bool goes_on = ddl_find_targets(ddl);
    for (size_t i = 0; goes_on && i < ddl->target_count; i++)
        goes_on = ddl_drop_table(ddl, ddl->targets[i], kind, NULL);
    return goes_on;
}

static bool ddl_drop_schema(Ddl *ddl, const char *schema) {
    Rows members;
    size_t first = ddl->target_count;
    const char *kind = arena_string(ddl->arena, str_of(ddl->outline->kind));
    const char *label = assess_label(ddl->arena, ddl->impact->statement->engine, NULL, schema);
    if (!change_table_ask(ddl->tables, &(ChangeTable){ .schema = schema }, ddl->dialect->members, &members))
        return false;
    ddl_add_rowless(ddl, (ImpactChange){ label, .action = CHANGE_DROP }, kind, NULL);
    if (members.count && ddl->dialect->views_hold_tables && !ddl->outline->cascades) {
        impact_warn(ddl->impact, "The server will refuse it: %s holds %s.", label,
                    assess_so_many(ddl->arena, (int64_t)members.count, "table"));
        return true;
    }
    ddl->impact->is_open_ended |= members.count > DDL_MOST_TABLES;
    impact_warn(ddl->impact, "All else in the %s %s goes with it, such as views and functions.", kind, label);
    for (size_t i = 0; i < members.count && i < DDL_MOST_TABLES; i++)
        if (!ddl_add_target(ddl, ddl_table(ddl, (OutlineObject){ schema, row_text(&members.items[i], "name").ptr })))
            return false;
    for (size_t i = first; i < ddl->target_count; i++) {
        ImpactChange change = ddl_counted(ddl, ddl->targets[i], CHANGE_DROP, "*");
        change.via = label;
        impact_add(ddl->impact, change);
    }
    return true;
}

static bool ddl_names_only(const Ddl *ddl, const ChangeTable *table) {
    const Outline *outline = ddl->impact->statement->outline;
    for (size_t i = 0; i < outline->relation_count; i++)
        if (outline->relations[i].is_only && strcmp(outline->relations[i].name, table->name) == 0)
            return true;
    return false;
}

static bool ddl_truncate_table(Ddl *ddl, const ChangeTable *table, const char *via) {
    ChangeTable emptied = *table;
    emptied.sql = ddl_names_only(ddl, table) ? change_table_alone(ddl->tables, table) : table->sql;
    ImpactChange change = ddl_counted(ddl, &emptied, CHANGE_TRUNCATE, "*");
    change.via = via;
    impact_add(ddl->impact, change);
    assess_triggers(ddl->assessment, table, CHANGE_TRUNCATE, (Names){ 0 });
    ddl_warn_of_lock(ddl, table, ddl->dialect->altering_lock);
    return call_ok(ddl->tables->session->call);
}

static bool ddl_truncate(Ddl *ddl) {
    if (!ddl_find_targets(ddl))
        return false;
    for (size_t i = 0; i < ddl->target_count; i++)
        if (!ddl_is_absent(ddl, ddl->targets[i], CHANGE_TRUNCATE) && !ddl_truncate_table(ddl, ddl->targets[i], NULL))
            return false;
    impact_warn(ddl->impact, "It removes every row, and no DELETE trigger or foreign key's action runs.");
    for (size_t i = 0; i < ddl->target_count; i++) {
        const ChangeTable *table = ddl->targets[i];
        if (!ddl->outline->cascades || !ddl->dialect->views_hold_tables) {
            ddl_tell_referrers(ddl, table, NULL, false);
            continue;
        }
        for (const ChangeLink *link = table->referrers; link && link < table->referrers + table->referrer_count;
             link++) {
            if (ddl_is_target(ddl, link->child))
                continue;
            assess_depends_on(ddl->assessment, link->child, true);
            if (!change_table_describe(ddl->tables, link->child) || !ddl_add_target(ddl, link->child) ||
                !ddl_truncate_table(ddl, link->child, link->name))
                return false;
        }
    }
    return true;
}

/* ---- CREATE */

static bool ddl_create_from_query(Ddl *ddl) {
    const OutlineDdl *outline = ddl->outline;
    const Source *source = &ddl->assessment->source;
    ChangeTable *table = ddl_table(ddl, outline->objects[0]);
    if (!table || (outline->replaces && table->exists && !ddl_drop_table(ddl, table, NULL, NULL)))
        return false;
    ImpactChange change = assess_change_to(table, CHANGE_CREATE);
    const char *query = derive_piece(source, outline->query);
    const char *counting = query ? root_count_of(ddl->arena, query, NULL) : NULL;
    change.kind = strcmp(outline->kind, "table") != 0 ? arena_string(ddl->arena, str_of(outline->kind)) : NULL;
    change.is_rowless = !query;
    change.rows = !query ? 0
                  : derive_is_read(source, arena_printf(ddl->arena, "SELECT %s", counting))
                      ? assess_count(ddl->assessment, counting, true)
                      : -1;
    /* WITH NO DATA follows the query, and IF NOT EXISTS may leave the table as it is. */
    bool is_sure = !ddl->assessment->is_provisional && !(table->exists && !outline->replaces) &&
                   !derive_calls(source, query, ddl->dialect->volatile_functions) &&
                   !derive_has_word(source, ddl->impact->statement->text.ptr, "no ignore tablesample");
    change.basis = change.rows < 0 ? BASIS_UNKNOWN : is_sure || !query ? BASIS_COUNTED : BASIS_ESTIMATED;
    impact_add(ddl->impact, change);
    return true;
}

static bool ddl_create_index(Ddl *ddl) {
    const OutlineDdl *outline = ddl->outline;
    const Source *source = &ddl->assessment->source;
    const ChangeTable *table = ddl_table(ddl, outline->table);
    if (!table)
        return false;
    ImpactChange change = assess_change_to(table, CHANGE_CREATE);
    change.table = outline->object_count
                       ? assess_label(ddl->arena, source->statement->engine, NULL, outline->objects->name)
                       : arena_printf(ddl->arena, "on %s", table->label);
    ddl_add_rowless(ddl, change, "index", NULL);
    if (!table->exists)
        return true;
    ddl_warn_of_lock(ddl, table, outline->is_concurrent ? NULL : ddl->dialect->indexing_lock);
    const char *key = derive_piece(source, outline->key), *condition = derive_piece(source, outline->where);
    for (Str list = outline->key, part;
         outline->is_unique && list.ptr && outline_next_item(source->statement, &list, &part);)
        condition = derive_both(ddl->arena, condition, arena_printf(ddl->arena, "(%.*s) IS NOT NULL", STR_ARG(part)));
    const char *repeated =
        arena_printf(ddl->arena, "SELECT 1 AS agentdb_one FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1", table->sql,
                     condition ? condition : "", key ? key : "");
    if (outline->is_unique && key && derive_is_read(source, repeated))
        ddl_warn_of_rows(ddl, table, repeated, "repeats of {} of that key's values");
    return true;
}

/* ---- ALTER TABLE */

static bool ddl_drop_column(Ddl *ddl, const ChangeTable *table, const OutlineAlter *action,
                            const ChangeColumn *column) {
    ImpactChange change = ddl_counted(ddl, table, CHANGE_ALTER, column->sql);
    change.note =
        arena_printf(ddl->arena, "dropping its column %s with %s", column->name, ddl_amount(ddl, &change, "value"));
    impact_add(ddl->impact, change);
    if (change.rows)
        impact_warn(ddl->impact, "Dropping %s.%s loses %s.", table->label, column->name,
                    ddl_amount(ddl, &change, "value"));
    ddl_tell_own_keys(ddl, table, column->name);
    ddl_tell_referrers(ddl, table, column->name, action->cascades);
    return ddl_tell_views(ddl, table, column->name, action->cascades);
}

static void ddl_warn_of_nulls(Ddl *ddl, const ChangeTable *table, const OutlineAlter *action,
                              const ChangeColumn *column) {
    const Source *source = &ddl->assessment->source;
    const char *definition = derive_piece(source, action->definition);
    bool says_not_null = str_contains_nocase(action->definition, STR("not null"));
    if (column && (action->kind == ALTER_SET_NOT_NULL || (action->kind == ALTER_RETYPE_COLUMN && says_not_null)))
        ddl_warn_of_rows(
            ddl, table,
            arena_printf(ddl->arena, "SELECT 1 AS agentdb_one FROM %s WHERE %s IS NULL", table->sql, column->sql),
            arena_printf(ddl->arena, "NULL for %s in {} of its rows", column->name));
    else if (!column && action->kind == ALTER_ADD_COLUMN && says_not_null && !ddl->dialect->has_implicit_defaults &&
             !derive_has_word(source, definition, "default generated as serial smallserial bigserial"))
        ddl_warn_of_rows(ddl, table, arena_printf(ddl->arena, "SELECT 1 AS agentdb_one FROM %s LIMIT 1", table->sql),
                         "rows, and the new column is NOT NULL without a default");
}

static bool ddl_alter(Ddl *ddl, const ChangeTable *table, const OutlineAlter *action) {
    const Source *source = &ddl->assessment->source;
    const ChangeColumn *column = action->name ? change_column(ddl->tables, table, action->name) : NULL;
    const char *rewriting = ddl->dialect->rewriting_lock(source, action, column);
    if (action->kind != ALTER_OTHER && !derive_has_word(source, derive_piece(source, action->definition), "foreign"))
        ddl_warn_of_lock(ddl, table, ddl->dialect->altering_lock);
    else if (action->kind != ALTER_OTHER)
        ddl_warn_of_lock(ddl, table, ddl->dialect->indexing_lock);
    if (rewriting)
        impact_warn(ddl->impact, "It rewrites the whole of %s, and blocks %s meanwhile.", table->label, rewriting);
    ddl_warn_of_nulls(ddl, table, action, column);
    if (action->kind == ALTER_DROP_COLUMN && column)
        return ddl_drop_column(ddl, table, action, column);

    ImpactChange change = assess_change_to(table, CHANGE_ALTER);
    if (rewriting || action->kind == ALTER_RETYPE_COLUMN) {
        change = ddl_counted(ddl, table, CHANGE_ALTER, "*");
        change.note =
            arena_printf(ddl->arena, "%s %s", rewriting ? "rewriting" : "which has", ddl_amount(ddl, &change, "row"));
    } else if (action->kind == ALTER_DROP_PARTITION) {
        change.note = "removing the rows of a partition";
    } else if (action->kind != ALTER_OTHER && action->kind != ALTER_DROP_COLUMN) {
        change.basis = BASIS_COUNTED;
        change.is_rowless = true;
    }
    impact_add(ddl->impact, change);
    bool renames = action->kind == ALTER_RENAME_TABLE || (action->kind == ALTER_RENAME_COLUMN && column);
    bool troubles_views = ddl->dialect->views_hold_tables ? action->kind == ALTER_RETYPE_COLUMN && column
                                                          : renames && !ddl->dialect->drops_parents;
    return !troubles_views || ddl_tell_views(ddl, table, column ? column->name : NULL, false);
}

static bool ddl_alter_table(Ddl *ddl) {
    const ChangeTable *table = ddl_table(ddl, ddl->outline->objects[0]);
    if (!table || ddl_is_absent(ddl, table, CHANGE_ALTER))
        return table;
    for (size_t i = 0; i < ddl->outline->action_count; i++)
        if (!ddl_alter(ddl, table, &ddl->outline->actions[i]))
            return false;
    return true;
}

/* ---- DROP TYPE */

static bool ddl_drop_type(Ddl *ddl, OutlineObject object) {
    const char *label = assess_label(ddl->arena, ddl->impact->statement->engine, object.schema, object.name);
    Rows users;
    ddl_add_rowless(ddl, (ImpactChange){ label, .action = CHANGE_DROP },
                    arena_string(ddl->arena, str_of(ddl->outline->kind)), NULL);
    ddl->impact->is_open_ended |= ddl->outline->cascades;
    if (!change_table_ask(ddl->tables, &(ChangeTable){ .sql = label }, ddl->dialect->typed_columns, &users))
        return false;
    for (size_t i = 0; i < users.count && i < DDL_MOST_TABLES; i++) {
        ChangeTable *table = change_table_of_row(ddl->tables, &users.items[i], "table");
        if (!table || !change_table_describe(ddl->tables, table))
            return false;
        const ChangeColumn *column = change_column(ddl->tables, table, row_text(&users.items[i], "column_name").ptr);
        assess_depends_on(ddl->assessment, table, true);
        if (column && ddl->outline->cascades &&
            !ddl_drop_column(ddl, table, &(OutlineAlter){ .cascades = true }, column))
            return false;
        if (column && !ddl->outline->cascades && !ddl->assessment->is_provisional)
            impact_warn(ddl->impact, "The column %s.%s has the type %s, so the server will refuse this.", table->label,
                        column->name, label);
    }
    return true;
}

/* What it leaves without changes gets those that its text names. */
bool assess_ddl(Assessment *assessment) {
    const Statement *statement = assessment->impact->statement;
    const OutlineDdl *outline = &statement->outline->ddl;
    Ddl ddl = { .assessment = assessment,
                .impact = assessment->impact,
                .tables = assessment->tables,
                .dialect = assessment->tables->dialect,
                .arena = assessment->source.arena,
                .outline = outline };
    Str verb = str_of(statement->verdict.verb), kind = str_of(outline->kind);
    bool is_table = str_is(kind, "table"), holds_rows = is_table || str_is(kind, "materialized view");
    if (str_is(verb, "create") && str_is(kind, "index") && outline->table.name)
        return ddl_create_index(&ddl);
    if (!outline->object_count)
        return true;
    if (str_is(verb, "truncate"))
        return ddl_truncate(&ddl);
    if (str_is(verb, "alter") && is_table)
        return ddl_alter_table(&ddl);
    if (str_is(verb, "create") && holds_rows && (outline->query.ptr || outline->replaces))
        return ddl_create_from_query(&ddl);
    if (str_is(verb, "drop") && (holds_rows || str_is(kind, "view") || str_is(kind, "foreign table")))
        return ddl_drop_tables(&ddl);
    bool drops_types = str_is(verb, "drop") && words_contain("type domain", kind) && ddl.dialect->typed_columns;
    for (size_t i = 0; drops_types && i < outline->object_count; i++)
        if (!ddl_drop_type(&ddl, outline->objects[i]))
            return false;
    for (size_t i = 0;
         str_is(verb, "drop") && words_contain(ddl.dialect->schema_kinds, kind) && i < outline->object_count; i++)
        if (!ddl_drop_schema(&ddl, arena_string(ddl.arena, str_of(outline->objects[i].name))))
            return false;
    return true;
}
