/* The roots of UPDATE, DELETE and MERGE, and what all roots share. */
#include "engine/change/root.h"

void doubt_raise(Doubt *doubt, DoubtLevel level, const char *reason) {
    if (reason && level > doubt->level) {
        doubt->level = level;
        doubt->reason = reason;
    }
}

/* ---- Reads */

static bool root_can_lock(const ChangeWalk *walk, const Root *root) {
    const char *functions = walk->tables.dialect->unlockable;
    return !functions || !derive_calls(&walk->source, root->from, functions);
}

const char *root_select(const ChangeWalk *walk, const Root *root, const char *list) {
    Buffer sql = { .arena = walk->source.arena };
    buffer_add_string(&sql, root->with);
    buffer_printf(&sql, "SELECT %s FROM %s", list, root->from);
    if (root->where)
        buffer_printf(&sql, " WHERE %s", root->where);
    buffer_add_string(&sql, root->order_and_limit);
    if (walk->locks && root->action != CHANGE_INSERT && root_can_lock(walk, root))
        buffer_add_string(&sql, walk->tables.dialect->locking);
    return buffer_text(&sql).ptr;
}

const char *root_count_of(Arena *arena, const char *query, const char *condition) {
    return arena_printf(arena, "(SELECT count(*) FROM (%s) agentdb_s%s%s)", query, condition ? " WHERE " : "",
                        condition ? condition : "");
}

const RootValue *root_value(const Root *root, const ChangeColumn *column) {
    for (size_t i = root->value_count; i--;)
        if (root->values[i].column == column)
            return &root->values[i];
    return NULL;
}

/* ---- Doubts */

void root_settle_by(ChangeWalk *walk, Root *root, const char *expression, const char *reason) {
    if (!expression)
        return;
    root->settles = root->settles ? arena_printf(walk->source.arena, "%s + %s", root->settles, expression) : expression;
    doubt_raise(&root->unsettled, DOUBT_OTHERS, reason);
}

static bool root_is_read(const ChangeWalk *walk, const Root *root) {
    ChangeWalk unlocked = *walk;
    unlocked.locks = false;
    return derive_is_read(&walk->source, root_select(&unlocked, root, "1"));
}

/* Without what cannot be proven, a condition picks the same rows and perhaps more. */
static void root_keep_to_reads(ChangeWalk *walk, Root *root) {
    static const char reason[] = "it calls something that is not proven to only read";
    if (!root->from || root_is_read(walk, root))
        return;
    root->where = derive_provable_part(&walk->source, root->where);
    root->doubt.is_arbitrary |= root->order_and_limit != NULL;
    root->is_widened = true;
    root->count = root->settles = NULL;
    doubt_raise(&root->doubt, DOUBT_FEWER, reason);
    if (root_is_read(walk, root))
        return;
    root->from = NULL;
    doubt_raise(&root->doubt, DOUBT_ALL, reason);
}

static void root_doubt_table(ChangeWalk *walk, Root *root) {
    const ChangeTable *table = root->table;
    Arena *arena = walk->source.arena;
    if (!table->exists) {
        doubt_raise(&root->doubt, DOUBT_ALL, arena_printf(arena, "there is no table %s", table->label));
    } else if (table->is_view) {
        walk->gap = arena_printf(arena, "%s is a view or a foreign table, and what lies behind it is not followed",
                                 table->label);
        doubt_raise(&root->doubt, DOUBT_OTHERS, walk->gap);
    } else if (table->resolves_conflicts && root->action != CHANGE_DELETE) {
        walk->gap = arena_printf(arena, "a constraint of %s may skip or replace rows", table->label);
        doubt_raise(&root->doubt, DOUBT_FEWER, walk->gap);
    }
    if (root->action != CHANGE_INSERT && !root->doubt.reason && !root_can_lock(walk, root))
        root->doubt = (Doubt){ .is_arbitrary = true, .reason = "rows that are joined to a function cannot be locked" };
    if (root->repeats && !table->row_id.count)
        doubt_raise(&root->doubt, DOUBT_ALL,
                    arena_printf(arena, "%s has no key to tell the rows of a join apart", table->label));
}

Root *root_add(ChangeWalk *walk, Root model) {
    Root *root = ARENA_NEW(walk->source.arena, Root);
    if (!root || !ARENA_PUSH(walk->source.arena, walk->roots, walk->root_count))
        return NULL;
    *root = model;
    walk->roots[walk->root_count - 1] = root;
    root_doubt_table(walk, root);
    if (root->doubt.level == DOUBT_ALL)
        root->from = root->settles = NULL;
    if (root->rows < 0)
        root_keep_to_reads(walk, root);
    else if (root->from && !root_is_read(walk, root))
        root->from = root->settles = NULL;
    return root;
}

/* What chooses rows may choose others the next time. */
static void root_doubt_choice(ChangeWalk *walk, Root *root) {
    const OutlineWrite *write = root->write;
    const Str choosing[] = { walk->statement->outline->with.text, write->tables, write->from, write->where };
    for (size_t i = 0; i < COUNT_OF(choosing); i++)
        doubt_raise(&root->doubt, DOUBT_OTHERS, root_why_choice_varies(walk, choosing[i]));
}

/* ---- The WITH list */

static const Root *root_inside(const ChangeWalk *walk, Str body) {
    for (size_t i = 0; i < walk->root_count; i++)
        if (outline_span_holds(body, walk->roots[i]->write->text))
            return walk->roots[i];
    return NULL;
}

static bool root_returns_old_values(const ChangeWalk *walk, const Root *root, const char *returning) {
    const ChangeTable *table = root->table;
    if (root->action == CHANGE_DELETE)
        return true;
    bool keeps_them = root->action == CHANGE_UPDATE && !table->trigger_count && !strchr(returning, '*') &&
                      !derive_mentions(&walk->source, returning, root->alias);
    for (size_t i = 0; keeps_them && i < table->column_count; i++)
        keeps_them = (!table->columns[i].is_generated && !root_value(root, &table->columns[i])) ||
                     !derive_mentions(&walk->source, returning, table->columns[i].name);
    return keeps_them;
}

/* A CTE as a read. One that writes has one if what it returns is there already. */
static const char *root_cte_as_read(const ChangeWalk *walk, const OutlineCte *cte) {
    const Source *source = &walk->source;
    const Root *root = cte->writes ? root_inside(walk, cte->body) : NULL;
    if (!cte->writes)
        return derive_piece(source, cte->text);
    const char *returning = root ? derive_piece(source, root->write->returning) : NULL;
    if (!returning || !root->from || root->repeats || root->doubt.reason || root->write->arm_count ||
        root->write->conflict.action || !root_returns_old_values(walk, root, returning) ||
        walk_skipping_trigger(root->table, root->action) || root->table->is_filtered)
        return NULL;
    Root bare = *root;
    bare.with = NULL;
    return arena_printf(source->arena, "%.*s%s)", (int)(cte->body.ptr - cte->text.ptr), cte->text.ptr,
                        root_select(walk, &bare, returning));
}

static bool root_mentions_any(const Source *source, Str span, Names names) {
    const char *piece = names.count ? derive_piece(source, span) : NULL;
    for (size_t i = 0; i < names.count; i++)
        if (derive_mentions(source, piece, names.items[i]))
            return true;
    return false;
}

/* The CTEs that the write can see, as reads. */
static void root_take_with(const ChangeWalk *walk, Root *root) {
    const Source *source = &walk->source;
    const OutlineWrite *write = root->write;
    OutlineWith with = walk->statement->outline->with;
    Names reads = { 0 }, missing = { 0 };
    bool is_past = false;
    for (size_t i = 0; i < with.count; i++) {
        const OutlineCte *cte = &with.ctes[i];
        is_past |= outline_span_holds(cte->body, write->text);
        const char *read =
            is_past || root_mentions_any(source, cte->body, missing) ? NULL : root_cte_as_read(walk, cte);
        if (read)
            names_add(source->arena, &reads, read);
        else if (!is_past || with.is_recursive)
            names_add(source->arena, &missing, cte->name);
        for (size_t j = 0; j < write->target_count; j++)
            if (!write->targets[j].schema && str_is_nocase(str_of(write->targets[j].name), cte->name))
                doubt_raise(&root->doubt, DOUBT_ALL, "a CTE has the name of its table");
    }
    if (root_mentions_any(source, write->text, missing) || (write->is_nested && write->with.count) ||
        (with.is_recursive && missing.count > 1))
        doubt_raise(&root->doubt, DOUBT_ALL, "it depends on what another write in the statement returns");
    if (reads.count)
        root->with = arena_printf(source->arena, "WITH %s%s ", with.is_recursive ? "RECURSIVE " : "",
                                  names_join(source->arena, reads, ", "));
}

/* ---- UPDATE and DELETE */

/* A LIMIT that holds all the rows picks none of them. */
static void root_take_limit(ChangeWalk *walk, Root *root) {
    const Source *source = &walk->source;
    const OutlineWrite *write = root->write;
    if (!write->limit.ptr)
        return;
    const char *all = root_count_of(source->arena, root_select(walk, root, "1 AS agentdb_one"), NULL);
    root->order_and_limit = arena_printf(source->arena, "%s%s LIMIT %s", write->order_by.ptr ? " ORDER BY " : "",
                                         write->order_by.ptr ? derive_piece(source, write->order_by) : "",
                                         derive_piece(source, write->limit));
    if (root->repeats) {
        doubt_raise(&root->doubt, DOUBT_OTHERS, "its LIMIT applies to a join");
    } else if (!root_order_is_total(walk, root->table, write->order_by)) {
        root->settles = arena_printf(source->arena, "%s - %s", all,
                                     root_count_of(source->arena, root_select(walk, root, "1 AS agentdb_one"), NULL));
        root->unsettled =
            (Doubt){ .is_arbitrary = true, .reason = "no key orders its LIMIT, so it may pick other rows" };
    }
}

static void root_take_tables(ChangeWalk *walk, Root *root, const OutlineRelation *target) {
    const Source *source = &walk->source;
    const OutlineWrite *write = root->write;
    root->from = derive_piece(source, write->tables.ptr ? write->tables : target->item);
    root->where = derive_piece(source, write->where);
    root->repeats = write->tables.ptr || write->from.ptr;
    if (write->from.ptr)
        root->from = arena_printf(source->arena, "%s, %s", root->from, derive_piece(source, write->from));
    if (derive_has_word(source, derive_piece(source, write->from), "right full"))
        doubt_raise(&root->doubt, DOUBT_OTHERS, "a RIGHT or FULL join in it may bind otherwise in a read");
    /* An outer join can give a row without the table's. */
    if (write->tables.ptr && root->table->row_id.count)
        root->where =
            derive_both(source->arena, root->where,
                        arena_printf(source->arena, "%s.%s IS NOT NULL", root->alias, root->table->row_id.items[0]));
}

static bool root_find_for_change(ChangeWalk *walk, Root root, const OutlineRelation *target) {
    const OutlineWrite *write = root.write;
    root.action = str_is(str_of(write->verb), "update") ? CHANGE_UPDATE : CHANGE_DELETE;
    root_take_tables(walk, &root, target);
    root_take_limit(walk, &root);
    root_assign(walk, &root, target, write->set, NULL);
    if (write->guesses_targets && !root.value_count)
        return true;
    if (root_sees_own_updates(walk, &root, write->where))
        doubt_raise(&root.doubt, DOUBT_OTHERS, "its condition may see the rows that it has updated so far");
    for (RootValue *value = root.values; value && value < root.values + root.value_count; value++)
        if (root_sees_own_updates(walk, &root, value->text)) {
            value->varies = true;
            value->is_exact = false;
        }
    if (write->conflict.action == CONFLICT_SKIPS)
        doubt_raise(&root.doubt, DOUBT_FEWER, "IGNORE skips the rows that a constraint refuses");
    if (write->conflict.action == CONFLICT_REPLACES) {
        walk->gap = "OR REPLACE deletes the rows that are in its way";
        doubt_raise(&root.doubt, DOUBT_FEWER, walk->gap);
    }
    return root_add(walk, root);
}

/* ---- MERGE */

static void root_take_merge_case(ChangeWalk *walk, Root *root, OutlineMergeCase when, const OutlineRelation *target) {
    const Source *source = &walk->source;
    const char *table = derive_piece(source, target->item), *others = derive_piece(source, root->write->from);
    const char *on = derive_piece(source, root->write->where);
    root->repeats = when == MERGE_MATCHED;
    root->from = root->repeats               ? arena_printf(source->arena, "%s, %s", table, others)
                 : when == MERGE_NOT_MATCHED ? others
                                             : table;
    root->where = root->repeats ? on
                                : arena_printf(source->arena, "NOT EXISTS (SELECT 1 FROM %s WHERE %s)",
                                               when == MERGE_NOT_MATCHED ? table : others, on);
}

static void root_take_merge_values(ChangeWalk *walk, Root *root, const OutlineMergeArm *arm) {
    const ChangeTable *table = root->table;
    Str list = arm->values, item;
    for (size_t i = 0; list.ptr && outline_next_item(walk->statement, &list, &item); i++) {
        const ChangeColumn *column = i < arm->columns.count ? change_column(&walk->tables, table, arm->columns.items[i])
                                     : i < table->column_count ? &table->columns[i]
                                                               : NULL;
        if (!column)
            return;
        RootValue value = root_value_of(walk, column, derive_piece(&walk->source, item));
        value.text = item;
        root_doubt_value(walk, &value, item);
        root_give(walk, root, value);
    }
}

/* Of the arms for one case, a row takes the first whose condition holds. */
static bool root_find_for_merge(ChangeWalk *walk, Root start, const OutlineRelation *target) {
    const Source *source = &walk->source;
    const char *untaken[MERGE_NOT_MATCHED_BY_SOURCE + 1] = { 0 };
    Doubt doubts[COUNT_OF(untaken)] = { 0 };
    for (const OutlineMergeArm *arm = start.write->arms; arm < start.write->arms + start.write->arm_count; arm++) {
        const char *condition = arm->condition.ptr ? derive_piece(source, arm->condition) : "true";
        Root root = start;
        root_take_merge_case(walk, &root, arm->when, target);
        root.where = derive_both(source->arena, root.where, derive_both(source->arena, untaken[arm->when], condition));
        untaken[arm->when] =
            derive_both(source->arena, untaken[arm->when], arena_printf(source->arena, "(%s) IS NOT TRUE", condition));
        doubt_raise(&doubts[arm->when], DOUBT_OTHERS, root_why_choice_varies(walk, arm->condition));
        doubt_raise(&root.doubt, DOUBT_OTHERS, doubts[arm->when].reason);
        for (root.action = CHANGE_INSERT; root.action <= CHANGE_DELETE; root.action++) {
            if (strcmp(arm->verb, change_action_name(root.action)) != 0)
                continue;
            root_assign(walk, &root, target, arm->set, NULL);
            root_take_merge_values(walk, &root, arm);
            if (!root_add(walk, root))
                return false;
        }
    }
    return true;
}

/* ---- Every write */

static bool root_find_for_target(ChangeWalk *walk, const OutlineWrite *write, const OutlineRelation *target) {
    Root root = { .write = write, .rows = -1 };
    root.table = change_table_named(&walk->tables, target->schema, target->name);
    if (!root.table)
        return false;
    root.alias = derive_piece(&walk->source, target->alias ? target->alias_text : target->text);
    if (walk->statement->outline->unplaced)
        doubt_raise(&root.doubt, DOUBT_ALL, walk->statement->outline->unplaced);
    root_take_with(walk, &root);
    root_doubt_choice(walk, &root);
    if (words_contain("insert replace", str_of(write->verb)))
        return root_find_for_insert(walk, root);
    return (write->arm_count ? root_find_for_merge : root_find_for_change)(walk, root, target);
}

bool root_find_all(ChangeWalk *walk) {
    const Outline *outline = walk->statement->outline;
    walk->gap = outline->unplaced;
    for (size_t i = 0; i < outline->write_count; i++)
        for (size_t j = 0; j < outline->writes[i].target_count; j++) {
            const OutlineRelation *target = &outline->writes[i].targets[j];
            bool is_only_read = outline->writes[i].guesses_targets && target->is_cte;
            if (!is_only_read && !root_find_for_target(walk, &outline->writes[i], target))
                return call_ok(walk->tables.session->call);
        }
    return call_ok(walk->tables.session->call);
}
