/* Expressions that count those of a root's rows which a constraint would refuse. */
#include "engine/change/root.h"
#include "engine/mask/mask.h"

const char *change_collated(const ChangeTables *tables, const char *alias, Names columns, Names collations,
                            size_t place) {
    const char *collation = collations.items[place];
    return arena_printf(&tables->session->call->arena, "%s.%s%s%s", alias, change_quoted(tables, columns.items[place]),
                        *collation ? " COLLATE " : "", collation);
}

const char *change_table_alone(const ChangeTables *tables, const ChangeTable *table) {
    return table->has_heirs ? arena_printf(&tables->session->call->arena, "ONLY %s", table->sql) : table->sql;
}

/* A query for the values that the rows will have in those columns, as agentdb_0 and so on, each row once. NULL if one
 * is not known, or the root sets none of them. */
static const char *constraints_values(const ChangeWalk *walk, const Root *root, Names columns) {
    Arena *arena = walk->source.arena;
    Names list = { 0 };
    bool sets_any = false;
    for (size_t i = 0; root->from && !root->repeats && i < columns.count; i++) {
        const ChangeColumn *column = change_column(&walk->tables, root->table, columns.items[i]);
        const RootValue *value = column ? root_value(root, column) : NULL;
        if (value ? !value->sql || !value->is_exact : !column || column->is_generated || root->action == CHANGE_INSERT)
            return NULL;
        sets_any |= value != NULL;
        names_add(arena, &list,
                  arena_printf(arena, "%s AS agentdb_%zu",
                               value ? value->sql : arena_printf(arena, "%s.%s", root->alias, column->sql), i));
    }
    return sets_any ? root_select(walk, root, names_join(arena, list, ", ")) : NULL;
}

static const char *constraints_none_is_null(Arena *arena, size_t count) {
    Buffer sql = { .arena = arena };
    for (size_t i = 0; i < count; i++)
        buffer_printf(&sql, "%sagentdb_s.agentdb_%zu IS NOT NULL", i ? " AND " : "", i);
    return buffer_text(&sql).ptr;
}

/* Where a row of the table has those values in these columns. */
static const char *constraints_exists(const ChangeWalk *walk, const ChangeTable *table, Names columns,
                                      Names collations) {
    Buffer sql = { .arena = walk->source.arena };
    buffer_printf(&sql, "EXISTS (SELECT 1 FROM %s agentdb_t WHERE ", change_table_alone(&walk->tables, table));
    for (size_t i = 0; i < columns.count; i++)
        buffer_printf(&sql, "%s%s = agentdb_s.agentdb_%zu", i ? " AND " : "",
                      change_collated(&walk->tables, "agentdb_t", columns, collations, i), i);
    buffer_add_char(&sql, ')');
    return buffer_text(&sql).ptr;
}

const char *root_count_nulls(const ChangeWalk *walk, const Root *root, const RootValue *value) {
    const ChangeColumn *column = value->column;
    if (column->is_nullable || (column->is_automatic && root->action == CHANGE_INSERT) || !value->sql || !root->from)
        return NULL;
    const char *list = arena_printf(walk->source.arena, "%s AS agentdb_0", value->sql);
    return root_count_of(walk->source.arena, root_select(walk, root, list), "agentdb_0 IS NULL");
}

static bool constraints_lead_to_mask(const ChangeWalk *walk, const ChangeLink *link) {
    for (size_t i = 0; i < link->parent_columns.count; i++)
        if (mask_covers(walk->tables.session, link->parent->schema, link->parent->name, link->parent_columns.items[i]))
            return true;
    return mask_hides(walk->tables.session, link->parent->schema, link->parent->name);
}

const char *root_count_orphans(const ChangeWalk *walk, const Root *root, const ChangeLink *link) {
    Arena *arena = walk->source.arena;
    const char *values = constraints_values(walk, root, link->child_columns);
    if (!values || constraints_lead_to_mask(walk, link))
        return NULL;
    return root_count_of(arena, values,
                         arena_printf(arena, "%s AND NOT %s",
                                      constraints_none_is_null(arena, link->child_columns.count),
                                      constraints_exists(walk, link->parent, link->parent_columns, link->collations)));
}

/* Groups the rows by their values in the key, and adds up one expression, or another where a value is NULL. */
static const char *constraints_sum_groups(const ChangeWalk *walk, const Root *root, const ChangeKey *key,
                                          const char *of_equals, const char *of_nulls) {
    Arena *arena = walk->source.arena;
    const char *values = key->is_plain ? constraints_values(walk, root, key->columns) : NULL;
    if (!values)
        return NULL;
    Buffer parts = { .arena = arena }, counts = { .arena = arena };
    for (size_t i = 0; i < key->columns.count; i++) {
        buffer_printf(&parts, "%sagentdb_%zu%s%s", i ? ", " : "", i, *key->collations.items[i] ? " COLLATE " : "",
                      key->collations.items[i]);
        buffer_printf(&counts, "%scount(agentdb_%zu) > 0", i ? " AND " : "", i);
    }
    return arena_printf(
        arena,
        "(SELECT COALESCE(sum(agentdb_n), 0) FROM (SELECT CASE WHEN %s THEN %s ELSE %s END AS agentdb_n "
        "FROM (%s) agentdb_s GROUP BY %s) agentdb_g)",
        buffer_text(&counts).ptr, of_equals, of_nulls, values, buffer_text(&parts).ptr);
}

const char *root_count_repeats(const ChangeWalk *walk, const Root *root, const ChangeKey *key) {
    return constraints_sum_groups(walk, root, key, "count(*) - 1", "0");
}

const char *root_count_without_repeats(const ChangeWalk *walk, const Root *root, const ChangeKey *key) {
    return constraints_sum_groups(walk, root, key, "1", "count(*)");
}

const char *root_count_taken(const ChangeWalk *walk, const Root *root, const ChangeKey *key) {
    const char *values =
        key->is_plain && root->action == CHANGE_INSERT ? constraints_values(walk, root, key->columns) : NULL;
    return values ? root_count_of(walk->source.arena, values,
                                  constraints_exists(walk, root->table, key->columns, key->collations))
                  : NULL;
}
