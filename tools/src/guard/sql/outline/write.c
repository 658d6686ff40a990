/* INSERT, REPLACE, UPDATE, DELETE and MERGE. */
#include "guard/sql/outline/outliner.h"

#include "guard/sql/names.h"

enum { OUTLINE_EDGES_OF_WRITE = EDGE_WHERE | EDGE_ORDER | EDGE_LIMIT | EDGE_RETURNING };

bool outline_sees_write(Outliner *outliner) {
    Keyword keyword = outline_next(outliner)->keyword;
    return keyword == KEYWORD_INSERT || keyword == KEYWORD_UPDATE || keyword == KEYWORD_DELETE ||
           keyword == KEYWORD_MERGE || keyword == KEYWORD_REPLACE;
}

static void outline_take_modifiers(Outliner *outliner, OutlineWrite *write) {
    if (outliner->scan->engine == ENGINE_SQLITE && outline_take_word(outliner, "or")) {
        write->conflict.action = outline_sees(outliner, "replace")  ? CONFLICT_REPLACES
                                 : outline_sees(outliner, "ignore") ? CONFLICT_SKIPS
                                 : outline_sees(outliner, "fail")   ? CONFLICT_STOPS
                                                                    : CONFLICT_FAILS;
        outline_take(outliner);
    }
    const char *modifiers =
        *write->verb == 'd' ? "low_priority quick ignore" : "low_priority high_priority delayed ignore";
    while (outliner->scan->engine == ENGINE_MYSQL && outline_take_word(outliner, modifiers))
        if (sql_has_word(outliner->scan, 0, "ignore"))
            write->conflict.action = CONFLICT_SKIPS;
}

/* ---- SET */

static void outline_add_assignment(Outliner *outliner, OutlineAssignments *set, OutlineAssignment assignment) {
    if (OUTLINE_PUSH(outliner->scan, set->items, set->count))
        set->items[set->count - 1] = assignment;
}

static Str outline_assigned_value(Outliner *outliner, unsigned edges) {
    if (!outline_take_kind(outliner, TOKEN_ASSIGN) && !outline_take_symbol(outliner, '='))
        outline_lose_way(outliner);
    outline_take_symbol(outliner, '='); /* SQLite's == */
    Str value = outline_until(outliner, edges | EDGE_COMMA);
    if (!value.ptr)
        outline_lose_way(outliner);
    return value;
}

/* What [ROW] (a, b) holds, if the value is just that, and has so many items; otherwise NULL. */
static Str outline_row_items(const Statement *statement, Str value, size_t count) {
    Tokenizer tokenizer = sql_tokenizer_at(statement, value.ptr);
    Token first, second;
    tokenizer_next(&tokenizer, &first);
    if (token_in(&first, "row"))
        tokenizer_next(&tokenizer, &first);
    tokenizer_next(&tokenizer, &second);
    if (first.kind != TOKEN_OPEN || outline_starts_query(&second) || value.ptr[value.len - 1] != ')')
        return (Str){ 0 };
    Str items = outline_inside(statement, value), rest = items, item;
    while (count && outline_next_item(statement, &rest, &item))
        count--;
    return count || rest.len ? (Str){ 0 } : items;
}

static void outline_row_assignment(Outliner *outliner, unsigned edges, OutlineAssignments *set) {
    const Statement *statement = outliner->scan->statement;
    Names columns = outline_expect_columns(outliner);
    Str value = outline_assigned_value(outliner, edges);
    if (outliner->outline->unplaced)
        return;
    Str items = outline_row_items(statement, value, columns.count);
    bool is_shared = !items.ptr;
    for (size_t i = 0; i < columns.count; i++) {
        if (!is_shared)
            outline_next_item(statement, &items, &value);
        outline_add_assignment(
            outliner, set,
            (OutlineAssignment){ .column = columns.items[i], .value = value, .shares_value = is_shared });
    }
}

static void outline_column_assignment(Outliner *outliner, unsigned edges, OutlineAssignments *set) {
    OutlineAssignment assignment = { 0 };
    if (outliner->scan->engine == ENGINE_POSTGRES) {
        assignment.column = outline_expect_name(outliner);
        for (;; assignment.is_partial = true) {
            if (outline_take_kind(outliner, TOKEN_DOT))
                outline_expect_name(outliner);
            else if (outline_next(outliner)->kind == TOKEN_OPEN_BRACKET)
                outline_group(outliner);
            else
                break;
        }
    } else {
        OutlineName name = outline_expect_dotted_name(outliner);
        assignment.table = name.schema;
        assignment.column = name.name;
    }
    assignment.value = outline_assigned_value(outliner, edges);
    outline_add_assignment(outliner, set, assignment);
}

static OutlineAssignments outline_assignments(Outliner *outliner, unsigned edges) {
    OutlineAssignments set = { 0 };
    const char *start = outline_here(outliner);
    do {
        if (outline_next(outliner)->kind == TOKEN_OPEN)
            outline_row_assignment(outliner, edges, &set);
        else
            outline_column_assignment(outliner, edges, &set);
    } while (outline_take_kind(outliner, TOKEN_COMMA));
    set.text = outline_since(outliner, start);
    return set;
}

/* ---- INSERT */

static Names outline_key_columns(Outliner *outliner, Str key) {
    const Statement *statement = outliner->scan->statement;
    Names columns = { 0 };
    for (Str item; outline_next_item(statement, &key, &item);) {
        const char *name = outline_name_of(outliner, item);
        if (!name)
            return (Names){ 0 };
        names_add(outliner->arena, &columns, name);
    }
    return columns;
}

static OutlineConflict outline_conflict(Outliner *outliner) {
    enum { EDGES = EDGE_CONFLICT | EDGE_RETURNING };
    OutlineConflict conflict = { .action = CONFLICT_UPDATES };
    const char *start = outline_here(outliner);
    if (outline_take_pair(outliner, "on", "duplicate")) {
        outline_expect_word(outliner, "key");
        outline_expect_word(outliner, "update");
    } else {
        outline_take_pair(outliner, "on", "conflict");
        if (outline_take_pair(outliner, "on", "constraint"))
            conflict.constraint = outline_expect_name(outliner);
        else if (outline_next(outliner)->kind == TOKEN_OPEN)
            conflict.key = outline_group(outliner);
        conflict.key_columns = outline_key_columns(outliner, conflict.key);
        if (outline_take_word(outliner, "where"))
            conflict.key_where = outline_until(outliner, EDGE_DO);
        outline_expect_word(outliner, "do");
        if (!outline_take_pair(outliner, "update", "set")) {
            outline_expect_word(outliner, "nothing");
            conflict.action = CONFLICT_SKIPS;
        }
    }
    if (conflict.action == CONFLICT_UPDATES)
        conflict.set = outline_assignments(outliner, EDGES | EDGE_WHERE);
    if (outline_take_word(outliner, "where"))
        conflict.where = outline_until(outliner, EDGES);
    conflict.text = outline_since(outliner, start);
    return conflict;
}

static bool outline_sees_columns(Outliner *outliner) {
    if (outline_next(outliner)->kind != TOKEN_OPEN)
        return false;
    Tokenizer ahead = outliner->scan->tokenizer;
    Token first, second;
    tokenizer_next(&ahead, &first);
    if (!outline_starts_query(&first))
        return first.kind != TOKEN_OPEN;
    tokenizer_next(&ahead, &second);
    return second.kind == TOKEN_COMMA || second.kind == TOKEN_CLOSE;
}

static void outline_rows(Outliner *outliner, unsigned edges, OutlineWrite *write) {
    const char *start = outline_here(outliner);
    size_t count = 0;
    do {
        outline_take_word(outliner, "row");
        outline_group(outliner);
        count++;
    } while (outline_take_kind(outliner, TOKEN_COMMA));
    if (outline_edge(outliner, EDGES_AFTER_ROWS) & EDGES_AFTER_ROWS) {
        outline_rest_of_query(outliner, edges);
        return;
    }
    write->rows = outline_since(outliner, start);
    write->row_count = count;
}

static void outline_insert(Outliner *outliner, OutlineWrite *write) {
    enum { EDGES = EDGE_CONFLICT | EDGE_RETURNING };
    EngineId engine = outliner->scan->engine;
    if (!outline_take_word(outliner, "into") && engine != ENGINE_MYSQL)
        outline_lose_way(outliner);
    outliner->is_before_rows = true;
    outline_aliased_relation(outliner, PLACE_TARGET);
    outliner->is_before_rows = false;
    if (outline_sees_columns(outliner))
        write->columns = outline_expect_columns(outliner);
    write->overrides = outline_take_pair(outliner, "overriding", "system user") && outline_take_word(outliner, "value");

    const char *start = outline_here(outliner);
    if (outline_take_pair(outliner, "default", "values")) {
        write->row_count = 1;
    } else if (outline_take_word(outliner, "set")) {
        write->set = outline_assignments(outliner, EDGES | EDGE_AS);
        write->row_count = 1;
    } else {
        if (outline_take_word(outliner, "values value"))
            outline_rows(outliner, EDGES, write);
        else if (outline_next(outliner)->kind == TOKEN_OPEN || outline_starts_query(outline_next(outliner)))
            outline_statement(outliner, EDGES, STANDS_INSIDE);
        else
            outline_lose_way(outliner);
        write->source = outline_since(outliner, start);
    }
    if (outline_take_word(outliner, "as")) {
        write->row_alias = outline_expect_name(outliner);
        if (outline_next(outliner)->kind == TOKEN_OPEN)
            outline_expect_columns(outliner);
    }
    while (outline_edge(outliner, EDGE_CONFLICT) == EDGE_CONFLICT) {
        bool has_other = write->conflict.action != CONFLICT_FAILS;
        write->conflict = outline_conflict(outliner);
        write->conflict.is_one_of_several = has_other;
    }
}

/* ---- UPDATE and DELETE */

/* Marks the members that go by that name as written. */
static void outline_mark_target(Outliner *outliner, const OutlineMembers *members, OutlineName name) {
    bool is_found = false;
    for (size_t i = 0; i < members->count; i++) {
        OutlineRelation *member = &outliner->outline->relations[members->indexes[i]];
        if (!str_is_nocase(str_of(member->alias ? member->alias : member->name), name.name) ||
            (name.schema && member->schema && !str_is_nocase(str_of(member->schema), name.schema)))
            continue;
        member->is_written = true;
        is_found = true;
    }
    if (!is_found && !outliner->outline->unplaced)
        outliner->outline->unplaced = arena_printf(outliner->arena, "\"%s\" is none of its tables", name.name);
}

static void outline_mysql_update(Outliner *outliner, OutlineWrite *write) {
    OutlineMembers members = { 0 };
    Str tables = outline_tables(outliner, EDGE_SET, &members);
    outline_expect_word(outliner, "set");
    write->set = outline_assignments(outliner, OUTLINE_EDGES_OF_WRITE);
    OutlineRelation *relations = outliner->outline->relations;
    if (members.item_count == 1 && members.count == 1) {
        relations[members.indexes[0]].place = PLACE_TARGET;
        relations[members.indexes[0]].is_written = true;
        return;
    }
    write->tables = tables;
    bool has_bare_column = false;
    for (size_t i = 0; i < write->set.count; i++)
        if (write->set.items[i].table)
            outline_mark_target(outliner, &members, (OutlineName){ .name = write->set.items[i].table });
        else
            has_bare_column = true;
    for (size_t i = 0; has_bare_column && i < members.count; i++)
        relations[members.indexes[i]].is_written = true;
    write->guesses_targets = has_bare_column && members.count > 1;
}

static void outline_update(Outliner *outliner, OutlineWrite *write) {
    outline_aliased_relation(outliner, PLACE_TARGET);
    outline_expect_word(outliner, "set");
    write->set = outline_assignments(outliner, OUTLINE_EDGES_OF_WRITE | EDGE_FROM);
    if (outline_take_word(outliner, "from"))
        write->from = outline_tables(outliner, OUTLINE_EDGES_OF_WRITE, NULL);
}

/* After MySQL's DELETE FROM: whether a list of targets and USING follow. */
static bool outline_sees_target_list(Outliner *outliner) {
    Token token = outline_token_after_name(outliner);
    return token.kind == TOKEN_COMMA || token_in(&token, "using");
}

static void outline_mysql_delete_of_several(Outliner *outliner, OutlineWrite *write) {
    OutlineName *names = NULL;
    size_t count = 0;
    do {
        OutlineName name = outline_expect_dotted_name(outliner);
        if (outline_take_kind(outliner, TOKEN_DOT))
            outline_take_symbol(outliner, '*');
        if (OUTLINE_PUSH(outliner->scan, names, count))
            names[count - 1] = name;
    } while (outline_take_kind(outliner, TOKEN_COMMA));
    outline_expect_word(outliner, "from using");
    OutlineMembers members = { 0 };
    write->tables = outline_tables(outliner, OUTLINE_EDGES_OF_WRITE, &members);
    for (size_t i = 0; i < count; i++)
        outline_mark_target(outliner, &members, names[i]);
}

static void outline_delete(Outliner *outliner, OutlineWrite *write) {
    bool has_from = outline_take_word(outliner, "from");
    if (sql_grammar_has(outliner->scan->engine, GRAMMAR_JOINED_TARGETS) &&
        (!has_from || outline_sees_target_list(outliner))) {
        outline_mysql_delete_of_several(outliner, write);
        return;
    }
    outline_aliased_relation(outliner, PLACE_TARGET);
    if (!sql_grammar_has(outliner->scan->engine, GRAMMAR_JOINED_TARGETS) && outline_take_word(outliner, "using"))
        write->from = outline_tables(outliner, OUTLINE_EDGES_OF_WRITE, NULL);
}

/* ---- MERGE */

static OutlineMergeArm outline_merge_arm(Outliner *outliner) {
    enum { EDGES = EDGE_WHEN | EDGE_RETURNING | EDGE_WHERE };
    OutlineMergeArm arm = { .when = outline_take_word(outliner, "not") ? MERGE_NOT_MATCHED : MERGE_MATCHED };
    outline_expect_word(outliner, "matched");
    if (outline_take_pair(outliner, "by", "source"))
        arm.when = MERGE_NOT_MATCHED_BY_SOURCE;
    outline_take_pair(outliner, "by", "target");
    if (outline_take_word(outliner, "and"))
        arm.condition = outline_until(outliner, EDGE_WHEN);
    outline_expect_word(outliner, "then");
    if (outline_take_pair(outliner, "update", "set")) {
        arm.verb = "update";
        arm.set = outline_assignments(outliner, EDGES);
    } else if (outline_take_word(outliner, "delete")) {
        arm.verb = "delete";
    } else if (outline_take_pair(outliner, "do", "nothing")) {
        arm.verb = "nothing";
    } else {
        arm.verb = "insert";
        outline_expect_word(outliner, "insert");
        if (outline_next(outliner)->kind == TOKEN_OPEN)
            arm.columns = outline_expect_columns(outliner);
        if (outline_take_pair(outliner, "overriding", "system user"))
            outline_expect_word(outliner, "value");
        if (!outline_take_pair(outliner, "default", "values") && outline_take_word(outliner, "values"))
            arm.values = outline_group(outliner);
    }
    if (outline_sees(outliner, "where"))
        outline_lose_way(outliner); /* Oracle's, which can go on to DELETE */
    return arm;
}

static void outline_merge(Outliner *outliner, OutlineWrite *write) {
    outline_expect_word(outliner, "into");
    outline_aliased_relation(outliner, PLACE_TARGET);
    outline_expect_word(outliner, "using");
    write->from = outline_tables(outliner, EDGE_ON | EDGE_WHEN, NULL);
    outline_expect_word(outliner, "on");
    write->where = outline_until(outliner, EDGE_WHEN);
    while (outline_take_word(outliner, "when")) {
        OutlineMergeArm arm = outline_merge_arm(outliner);
        if (OUTLINE_PUSH(outliner->scan, write->arms, write->arm_count))
            write->arms[write->arm_count - 1] = arm;
    }
}

/* ---- All of them */

/* SQLite has RETURNING before ORDER BY, and MariaDB after LIMIT. */
static void outline_last_clauses(Outliner *outliner, OutlineWrite *write) {
    if (outline_take_word(outliner, "where")) {
        if (outline_sees_pair(outliner, "current", "of"))
            outline_lose_way(outliner);
        write->where = outline_until(outliner, OUTLINE_EDGES_OF_WRITE | EDGE_COMMA);
    }
    if (outline_take_word(outliner, "returning"))
        write->returning = outline_until(outliner, OUTLINE_EDGES_OF_WRITE);
    if (outline_take_pair(outliner, "order", "by"))
        write->order_by = outline_until(outliner, OUTLINE_EDGES_OF_WRITE);
    if (outline_take_word(outliner, "limit"))
        write->limit = outline_until(outliner, OUTLINE_EDGES_OF_WRITE);
    if (!write->returning.ptr && outline_take_word(outliner, "returning"))
        write->returning = outline_until(outliner, 0);
}

void outline_write(Outliner *outliner, OutlineWith with, bool is_nested) {
    Outline *outline = outliner->outline;
    const char *start = outline_here(outliner);
    Keyword verb = outline_next(outliner)->keyword;
    OutlineWrite write = { .verb = sql_verb_of(verb), .with = with, .is_nested = is_nested };
    write.conflict.action = verb == KEYWORD_REPLACE ? CONFLICT_REPLACES : CONFLICT_FAILS;
    outline_take(outliner);
    outline_take_modifiers(outliner, &write);
    if (verb == KEYWORD_UPDATE && sql_grammar_has(outliner->scan->engine, GRAMMAR_JOINED_TARGETS))
        outline_mysql_update(outliner, &write);
    else if (verb == KEYWORD_UPDATE)
        outline_update(outliner, &write);
    else if (verb == KEYWORD_DELETE)
        outline_delete(outliner, &write);
    else if (verb == KEYWORD_MERGE)
        outline_merge(outliner, &write);
    else
        outline_insert(outliner, &write);
    outline_last_clauses(outliner, &write);
    write.text = outline_since(outliner, start);
    if (OUTLINE_PUSH(outliner->scan, outline->writes, outline->write_count))
        outline->writes[outline->write_count - 1] = write;
}

void outline_list_targets(Outliner *outliner, size_t first_relation) {
    Outline *outline = outliner->outline;
    if (!outline->write_count)
        return;
    OutlineWrite *write = &outline->writes[outline->write_count - 1];
    for (size_t i = first_relation; i < outline->relation_count; i++)
        if (outline->relations[i].is_written && ARENA_PUSH(outliner->arena, write->targets, write->target_count))
            write->targets[write->target_count - 1] = outline->relations[i];
    if (!write->target_count && !outline->unplaced)
        outline->unplaced = "it names no table to write to";
}
