/* The rows of a table that an INSERT runs into, and those of its own that are left to insert. */
#include "engine/change/root_insert.h"

static bool insert_names_key(const Insert *insert, const ChangeKey *key) {
    const OutlineConflict *conflict = &insert->write->conflict;
    if (conflict->constraint)
        return strcmp(conflict->constraint, key->name) == 0;
    bool is_same = conflict->key_columns.count == key->columns.count;
    for (size_t i = 0; is_same && i < key->columns.count; i++)
        is_same = change_names_hold(&insert->walk->tables, conflict->key_columns, key->columns.items[i]);
    return is_same || !conflict->key.ptr;
}

/* Whether a row can conflict on it. Its columns that the statement leaves out are offered with their defaults. */
static bool insert_can_conflict(Insert *insert, const ChangeKey *key, bool *is_known) {
    Root *root = &insert->root;
    bool has_all = key->is_plain;
    for (size_t i = 0; key->is_plain && i < key->columns.count; i++) {
        const ChangeColumn *column = change_column(&insert->walk->tables, root->table, key->columns.items[i]);
        const RootValue *given = column ? root_value(root, column) : NULL;
        if (given || !column || column->is_generated) {
            has_all &= given && given->sql && given->is_exact;
            continue;
        }
        RootValue fallback = insert_cell(insert, column, (Str){ 0 });
        if ((fallback.varies && fallback.is_exact) || (!column->has_default && column->is_nullable))
            return false;
        has_all &= fallback.is_exact && column->has_default;
        root_give(insert->walk, root, fallback);
    }
    *is_known &= has_all;
    return true;
}

/* Whether the table may number a new row as one that it has. True also if the call has failed. */
static bool insert_may_meet_number(const Insert *insert, const ChangeKey *key) {
    const ChangeTables *tables = &insert->walk->tables;
    const ChangeTable *table = insert->root.table;
    for (size_t i = 0; tables->dialect->numbers_ahead && i < key->columns.count; i++) {
        const ChangeColumn *column = change_column(tables, table, key->columns.items[i]);
        const RootValue *given = column ? root_value(&insert->root, column) : NULL;
        if (!column || !column->is_automatic || (given && !given->varies))
            continue;
        Statement read = { .text = str_of(tables->dialect->numbers_ahead(insert->arena, table, column)) };
        Rows rows;
        if (!session_ask(tables->session, read, 1, &rows) || rows.count)
            return true;
    }
    return false;
}

/* False if no read can tell which rows conflict. */
static bool insert_find_keys(Insert *insert) {
    const ChangeTable *table = insert->root.table;
    const OutlineConflict *conflict = &insert->write->conflict;
    bool is_named = conflict->key.ptr || conflict->constraint, has_any = false;
    bool is_known = insert->root.from && !conflict->is_one_of_several && (is_named || !table->is_partitioned);
    for (size_t i = 0; i < table->trigger_count; i++)
        is_known &= !(table->triggers[i].is_before && table->triggers[i].actions & FIRES_ON_INSERT);
    for (size_t i = 0; is_known && i < table->key_count; i++) {
        if (!insert_names_key(insert, &table->keys[i]))
            continue;
        has_any = true;
        is_known = !insert_may_meet_number(insert, &table->keys[i]);
        if (insert_can_conflict(insert, &table->keys[i], &is_known) &&
            ARENA_PUSH(insert->arena, insert->keys, insert->key_count))
            insert->keys[insert->key_count - 1] = &table->keys[i];
    }
    return is_known && !insert->arena->exhausted && (has_any || !is_named) && !insert->write->overrides;
}

static const char *insert_key_value(const Insert *insert, const ChangeKey *key, size_t place) {
    return root_value(&insert->root,
                      change_column(&insert->walk->tables, insert->root.table, key->columns.items[place]))
        ->sql;
}

/* Where the offered row conflicts with that of the table called alias. */
static const char *insert_conflicts_with(const Insert *insert, const char *alias) {
    Buffer sql = { .arena = insert->arena };
    for (size_t i = 0; i < insert->key_count; i++) {
        const ChangeKey *key = insert->keys[i];
        for (size_t j = 0; j < key->columns.count; j++)
            buffer_printf(&sql, "%s%s = %s",
                          j   ? " AND "
                          : i ? " OR "
                              : "",
                          change_collated(&insert->walk->tables, alias, key->columns, key->collations, j),
                          insert_key_value(insert, key, j));
    }
    return buffer_text(&sql).ptr;
}

/* Only for a key whose values are all known, and whose parent gets no new rows meanwhile. */
static void insert_leave_out_orphans(Insert *insert, const ChangeLink *link) {
    const ChangeTables *tables = &insert->walk->tables;
    Arena *arena = insert->arena;
    Root *root = &insert->root;
    const char *matches = NULL;
    Buffer kept = { .arena = arena };
    for (size_t i = 0; i < link->child_columns.count; i++) {
        const char *value = root_value(root, change_column(tables, root->table, link->child_columns.items[i]))->sql;
        const char *parents = change_collated(tables, "agentdb_t", link->parent_columns, link->collations, i);
        buffer_printf(&kept, "%s IS NULL OR ", value);
        matches = derive_both(arena, matches, arena_printf(arena, "%s = %s", parents, value));
    }
    buffer_printf(&kept, "EXISTS (SELECT 1 FROM %s agentdb_t WHERE %s)", link->parent->sql, matches);
    root->where = derive_both(arena, root->where, buffer_text(&kept).ptr);
    root->rows = -1;
}

/* IGNORE skips a row for other faults than a conflict, and some engines store another value for a NULL. */
static bool insert_doubt_faults(Insert *insert) {
    static const char reason[] = "a row breaks a constraint, and may be skipped or altered";
    ChangeWalk *walk = insert->walk;
    Root *root = &insert->root;
    const ChangeDialect *dialect = walk->tables.dialect;
    bool ignores = insert->write->conflict.action == CONFLICT_SKIPS && !insert->write->conflict.text.ptr;
    Rows checks = { 0 };
    for (size_t i = 0; i < root->value_count; i++) {
        const RootValue *value = &root->values[i];
        if (ignores || insert_is_in_key(insert, value->column))
            root_settle_by(walk, root, root_count_nulls(walk, root, value), reason);
        if (ignores && !value->sql && !value->column->is_nullable)
            doubt_raise(&root->doubt, DOUBT_FEWER, reason);
        /* A 0 may ask for a number too, and a number that is handed out may be one that a later row names. */
        if (value->column->is_automatic && value->sql && insert->key_count)
            root_settle_by(walk, root,
                           arena_printf(insert->arena,
                                        "(SELECT CASE WHEN count(%s) = 0 THEN 0 ELSE count(*) - count(NULLIF(%s, 0)) "
                                        "END FROM %s)",
                                        value->sql, value->sql, root->from),
                           "some of its rows are numbered by the table, and others are not");
    }
    if (!ignores)
        return true;
    for (size_t i = 0; i < root->table->column_count; i++) {
        const ChangeColumn *column = &root->table->columns[i];
        if (!column->is_nullable && !column->has_default && !root_value(root, column))
            doubt_raise(&root->doubt, DOUBT_FEWER, reason);
    }
    for (size_t i = 0; dialect->ignores_orphans && i < root->table->reference_count; i++) {
        const ChangeLink *link = &root->table->references[i];
        const char *orphans = root_count_orphans(walk, root, link);
        if (orphans && link->parent != root->table)
            insert_leave_out_orphans(insert, link);
        else
            root_settle_by(walk, root, orphans, reason);
        for (size_t j = 0; !orphans && j < link->child_columns.count; j++) {
            const ChangeColumn *column = change_column(&walk->tables, root->table, link->child_columns.items[j]);
            if (!column || column->has_default || column->is_generated || root_value(root, column))
                doubt_raise(&root->doubt, DOUBT_FEWER, reason);
        }
    }
    if (dialect->checks && !change_table_ask(&walk->tables, root->table, dialect->checks, &checks))
        return false;
    if (checks.count)
        doubt_raise(&root->doubt, DOUBT_FEWER, "IGNORE skips the rows that a CHECK refuses");
    return true;
}

/* An assignment that gives a key's column the value that it has, or the one that it was found by. */
static bool insert_keeps_value(const Insert *insert, const RootValue *value) {
    const char *name = value->column->name, *piece = derive_piece(insert->source, value->text);
    Tokenizer tokenizer = derive_tokenizer(insert->source, piece);
    Token token;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END; tokenizer_next(&tokenizer, &token)) {
        Tokenizer ahead = tokenizer;
        Token next;
        tokenizer_next(&ahead, &next);
        if (token.kind != TOKEN_DOT && token.kind != TOKEN_OPEN && token.kind != TOKEN_CLOSE &&
            next.kind != TOKEN_DOT && !token_in(&token, "value values last_insert_id") &&
            !derive_token_names(&token, name))
            return false;
    }
    return true;
}

/* With several keys, or where one is set, what a row meets depends on the rows before it. */
static void insert_doubt_order(Insert *insert, const Root *met) {
    static const char reason[] = "its rows conflict with each other, or one with several, so their order decides";
    ChangeWalk *walk = insert->walk;
    Arena *arena = insert->arena;
    Root *root = &insert->root;
    bool updates = insert->write->conflict.action == CONFLICT_UPDATES;
    for (size_t i = 0; i < insert->key_count; i++) {
        if (insert->key_count > 1 || insert->write->conflict.where.ptr)
            root_settle_by(walk, root, root_count_repeats(walk, root, insert->keys[i]), reason);
        for (size_t j = 0; insert->write->row_count != 1 && j < met->value_count; j++)
            if (change_names_hold(&walk->tables, insert->keys[i]->columns, met->values[j].column->name) &&
                !insert_keeps_value(insert, &met->values[j]))
                doubt_raise(&root->doubt, DOUBT_OTHERS, "it sets a key that a later row may conflict on");
    }
    if (!updates || insert->key_count < 2)
        return;
    const char *conflict = insert_conflicts_with(insert, "agentdb_t"), *table = root->table->sql;
    root_settle_by(walk, root,
                   arena_printf(arena,
                                "(SELECT count(*) FROM %s WHERE (SELECT count(*) FROM %s agentdb_t WHERE %s) > 1)",
                                root->from, table, conflict),
                   reason);
    const char *ids = names_join(arena, root->table->row_id, ", agentdb_t.");
    if (root->table->row_id.count)
        root_settle_by(walk, root,
                       root_count_of(arena,
                                     arena_printf(arena,
                                                  "SELECT 1 AS agentdb_one FROM %s, %s agentdb_t WHERE %s GROUP BY "
                                                  "agentdb_t.%s HAVING count(*) > 1",
                                                  root->from, table, conflict, ids),
                                     NULL),
                       reason);
}

/* The rows of the table that are updated or replaced. */
static Root insert_rows_met(Insert *insert) {
    const OutlineConflict *conflict = &insert->write->conflict;
    const OutlineRelation *target = insert->write->targets;
    Root met = { insert->write, insert->root.table,
                 conflict->action == CONFLICT_UPDATES ? CHANGE_UPDATE : CHANGE_DELETE, .rows = -1, .repeats = true };
    met.alias = change_quoted(&insert->walk->tables, target->alias ? target->alias : target->name);
    root_assign(insert->walk, &met, target, conflict->set, &insert->root);
    return met;
}

static void insert_join_rows_met(Insert *insert, Root *met) {
    const Root *root = &insert->root;
    const char *condition = derive_piece(insert->source, insert->write->conflict.where);
    const char *known = root_with_incoming(insert->walk, root, condition);
    met->from = arena_printf(insert->arena, "%s, %s %s", root->from, root->table->sql, met->alias);
    met->where = derive_both(insert->arena, insert_conflicts_with(insert, met->alias), known);
    met->doubt = root->doubt;
    met->unsettled = root->unsettled;
    met->settles = root->settles;
    if (condition && (!known || root_why_choice_varies(insert->walk, insert->write->conflict.where)))
        doubt_raise(&met->doubt, known ? DOUBT_OTHERS : DOUBT_FEWER, "no read can tell where its condition holds");
}

/* Of new rows with one value of the only key, one remains. */
static void insert_leave_out_conflicts(Insert *insert) {
    Arena *arena = insert->arena;
    Root *root = &insert->root;
    root->rows = -1;
    root->where = derive_both(arena, root->where,
                              arena_printf(arena, "NOT EXISTS (SELECT 1 FROM %s agentdb_t WHERE %s)", root->table->sql,
                                           insert_conflicts_with(insert, "agentdb_t")));
    if (insert->key_count == 1)
        root->count = root_count_without_repeats(insert->walk, root, insert->keys[0]);
}

bool insert_add_with_conflicts(Insert *insert) {
    static const char reason[] = "no read can tell which of its rows conflict";
    ChangeWalk *walk = insert->walk;
    Root *root = &insert->root;
    OutlineConflictAction action = insert->write->conflict.action;
    bool is_known = insert_find_keys(insert), meets = action != CONFLICT_SKIPS;
    Root met = insert_rows_met(insert);
    if (!is_known) {
        doubt_raise(&root->doubt, DOUBT_FEWER, reason);
        doubt_raise(&met.doubt, DOUBT_ALL, reason);
        walk->gap = insert->write->conflict.is_one_of_several ? reason : walk->gap;
        return root_add(walk, *root) && (!meets || root_add(walk, met));
    }
    if (!insert_doubt_faults(insert))
        return false;
    if (!insert->key_count)
        return root_add(walk, *root);
    insert_doubt_order(insert, &met);
    insert_join_rows_met(insert, &met);
    if (action != CONFLICT_REPLACES)
        insert_leave_out_conflicts(insert);
    else if (insert->key_count == 1)
        root->count = root_count_without_repeats(walk, root, insert->keys[0]);
    root->rows = root->count ? -1 : root->rows;
    return root_add(walk, *root) && (!meets || root_add(walk, met));
}
