/* CREATE, ALTER, DROP, TRUNCATE and RENAME TABLE. Of anything but a table, a view or an index, only the names. */
#include "guard/sql/outline/outliner.h"

#define OUTLINE_CONSTRAINT_WORDS "constraint primary unique foreign check"

static bool outline_kind_is(const OutlineDdl *ddl, const char *kind) {
    return str_is(str_of(ddl->kind), kind);
}

static bool outline_is_relation_kind(const OutlineDdl *ddl) {
    return outline_kind_is(ddl, "table") || outline_kind_is(ddl, "view") || outline_kind_is(ddl, "materialized view");
}

/* Modifiers come first, such as OR REPLACE, UNLOGGED and DEFINER = user. */
static void outline_take_object_kind(Outliner *outliner, OutlineDdl *ddl) {
    enum { MOST_MODIFIER_TOKENS = 16 };
    static const char kinds[] = "table view index schema database sequence function procedure routine aggregate "
                                "trigger policy rule event type domain extension role user tablespace publication "
                                "subscription server statistics collation package synonym";
    const char *prefix = "";
    for (int i = 0; i < MOST_MODIFIER_TOKENS && !outline_sees(outliner, kinds); i++) {
        ddl->replaces |= outline_sees(outliner, "replace");
        ddl->is_unique |= outline_sees(outliner, "unique");
        ddl->is_temporary |= outline_sees(outliner, "temp temporary");
        prefix = outline_sees(outliner, "materialized") ? "materialized "
                 : outline_sees(outliner, "foreign")    ? "foreign "
                 : outline_sees(outliner, "virtual")    ? "virtual "
                                                        : "";
        bool is_setting = outline_take_symbol(outliner, '=');
        if (!is_setting && outline_sees(outliner, "owned default system instance operator cast text access"))
            break;
        outline_take(outliner);
    }
    if (outline_sees(outliner, kinds))
        ddl->kind =
            arena_printf(outliner->arena, "%s%s", prefix, str_lower(outliner->arena, outline_next(outliner)->text));
    outline_expect_word(outliner, kinds);
}

static bool outline_take_condition(Outliner *outliner) {
    return outline_take_pair(outliner, "if", "exists") ||
           (outline_take_pair(outliner, "if", "not") && outline_take_word(outliner, "exists"));
}

static OutlineObject outline_whole_table(Outliner *outliner, OutlinePlace place) {
    bool is_postgres = outliner->scan->engine == ENGINE_POSTGRES;
    bool is_only = is_postgres && outline_take_word(outliner, "only");
    OutlineRelation *relation = outline_relation(outliner, place);
    relation->is_only = is_only;
    if (is_postgres)
        outline_take_symbol(outliner, '*');
    return (OutlineObject){ relation->schema, relation->name };
}

static void outline_object(Outliner *outliner, OutlineDdl *ddl) {
    OutlineObject object;
    if (outline_is_relation_kind(ddl)) {
        object = outline_whole_table(outliner, PLACE_OBJECT);
    } else {
        if (outliner->scan->engine == ENGINE_MYSQL && outline_sees(outliner, "default character collate"))
            outline_lose_way(outliner); /* ALTER DATABASE may leave the name out */
        OutlineName name = outline_expect_dotted_name(outliner);
        object = (OutlineObject){ name.schema, name.name };
    }
    if (!outliner->outline->unplaced && OUTLINE_PUSH(outliner->scan, ddl->objects, ddl->object_count))
        ddl->objects[ddl->object_count - 1] = object;
}

static bool outline_take_mention_words(Outliner *outliner) {
    bool is_postgres = outliner->scan->engine == ENGINE_POSTGRES;
    return outline_take_word(outliner, "references") || outline_take_pair(outliner, "with", "table") ||
           (is_postgres && (outline_take_pair(outliner, "partition", "of") ||
                            outline_take_pair(outliner, "attach detach", "partition")));
}

/* Takes one token of a definition, or one phrase that names a table, or one pair of parentheses. */
static void outline_definition_step(Outliner *outliner) {
    TokenKind kind = outline_next(outliner)->kind;
    if (kind == TOKEN_OPEN || kind == TOKEN_OPEN_BRACKET)
        outline_group(outliner);
    else if (outline_take_mention_words(outliner))
        outline_relation(outliner, PLACE_MENTIONED);
    else if (outline_edge(outliner, EDGE_SET_OPERATOR))
        outline_lose_way(outliner);
    else
        outline_take(outliner);
}

/* Up to the next comma. cascades may be NULL. */
static Str outline_definition(Outliner *outliner, bool *cascades) {
    const char *start = outline_here(outliner);
    while (!(outline_edge(outliner, EDGE_COMMA) & (EDGE_COMMA | EDGE_END))) {
        if (cascades && outline_sees(outliner, "cascade") && !sql_has_word(outliner->scan, 0, "delete update"))
            *cascades = true;
        outline_definition_step(outliner);
    }
    return outline_since(outliner, start);
}

/* ---- CREATE */

static void outline_table_elements(Outliner *outliner, bool are_tables) {
    if (!outline_open(outliner))
        return;
    do {
        if (are_tables || outline_take_word(outliner, "like"))
            outline_relation(outliner, PLACE_MENTIONED);
        outline_definition(outliner, NULL);
    } while (outline_take_kind(outliner, TOKEN_COMMA));
    outline_close(outliner);
}

static bool outline_sees_source(Outliner *outliner) {
    const Token *next = outline_next(outliner);
    Token after = sql_peek(outliner->scan);
    if (next->kind == TOKEN_OPEN)
        return after.keyword == KEYWORD_SELECT || after.keyword == KEYWORD_WITH || after.keyword == KEYWORD_TABLE;
    return next->keyword == KEYWORD_SELECT || next->keyword == KEYWORD_TABLE;
}

static void outline_create_relation(Outliner *outliner, OutlineDdl *ddl) {
    if (outline_take_word(outliner, "like"))
        outline_relation(outliner, PLACE_MENTIONED);
    while (outline_edge(outliner, 0) != EDGE_END) {
        if (outline_take_word(outliner, "as") || outline_sees_source(outliner)) {
            const char *start = outline_here(outliner);
            if (outline_next(outliner)->kind != TOKEN_OPEN && !outline_starts_query(outline_next(outliner)))
                outline_lose_way(outliner);
            outline_statement(outliner, EDGE_VIEW_OPTION, STANDS_INSIDE);
            ddl->query = outline_since(outliner, start);
        } else if (outline_take_word(outliner, "inherits")) {
            outline_table_elements(outliner, true);
        } else if (outline_next(outliner)->kind == TOKEN_OPEN) {
            outline_table_elements(outliner, false);
        } else {
            outline_definition_step(outliner);
        }
    }
}

static void outline_create_index(Outliner *outliner, OutlineDdl *ddl) {
    if (outline_take_word(outliner, "using"))
        outline_expect_name(outliner);
    outline_expect_word(outliner, "on");
    ddl->table = outline_whole_table(outliner, PLACE_OBJECT);
    if (outline_take_word(outliner, "using"))
        outline_expect_name(outliner);
    ddl->key = outline_group(outliner);
    outline_until(outliner, EDGE_WHERE);
    if (outline_take_word(outliner, "where"))
        ddl->where = outline_until(outliner, 0);
}

/* A trigger, policy or rule: only as far as its table. */
static void outline_find_owner(Outliner *outliner, OutlineDdl *ddl) {
    const char *word = outline_kind_is(ddl, "rule") && !outline_sees(outliner, "on") ? "to" : "on";
    while (outline_next(outliner)->kind != TOKEN_END && !outline_sees(outliner, word))
        outline_take(outliner);
    if (outline_take_word(outliner, word))
        ddl->table = outline_whole_table(outliner, PLACE_OBJECT);
}

/* ---- ALTER TABLE */

static bool outline_sees_index(Outliner *outliner) {
    return outliner->scan->engine == ENGINE_MYSQL && outline_sees(outliner, "index key fulltext spatial");
}

static const char *outline_column(Outliner *outliner) {
    outline_take_word(outliner, "column");
    outline_take_condition(outliner);
    return outline_next(outliner)->kind == TOKEN_OPEN ? NULL : outline_expect_name(outliner);
}

static void outline_alter_add(Outliner *outliner, OutlineAlter *action) {
    EngineId engine = outliner->scan->engine;
    if (outline_sees(outliner, OUTLINE_CONSTRAINT_WORDS) ||
        (engine == ENGINE_POSTGRES && outline_sees(outliner, "exclude"))) {
        action->kind = ALTER_ADD_CONSTRAINT;
        if (outline_take_word(outliner, "constraint") && !outline_sees(outliner, OUTLINE_CONSTRAINT_WORDS)) {
            outline_take_condition(outliner);
            action->name = outline_expect_name(outliner);
        }
    } else if (outline_sees_index(outliner)) {
        action->kind = ALTER_ADD_INDEX;
        while (outline_sees_index(outliner))
            outline_take(outliner);
        action->name = outline_sees(outliner, "using") ? NULL : outline_column(outliner);
    } else if (!(engine_in(engine, ON_MYSQL | ON_ORACLE) && outline_sees(outliner, "partition")) &&
               !outline_sees_pair(outliner, "system period", "versioning for")) {
        action->name = outline_column(outliner);
        action->kind = action->name ? ALTER_ADD_COLUMN : ALTER_OTHER;
    }
}

static void outline_alter_drop(Outliner *outliner, OutlineAlter *action) {
    if (outline_take_pair(outliner, "primary", "key")) {
        action->kind = ALTER_DROP_CONSTRAINT;
    } else if (outline_take_pair(outliner, "foreign", "key") || outline_take_word(outliner, "constraint check")) {
        action->kind = ALTER_DROP_CONSTRAINT;
        action->name = outline_column(outliner);
    } else if (outline_sees_index(outliner)) {
        outline_take(outliner);
        action->kind = ALTER_DROP_INDEX;
        action->name = outline_column(outliner);
    } else if (engine_in(outliner->scan->engine, ON_MYSQL | ON_ORACLE) && outline_take_word(outliner, "partition")) {
        action->kind = ALTER_DROP_PARTITION;
        action->name = outline_column(outliner);
    } else if (!outline_sees_pair(outliner, "system period", "versioning for")) {
        action->name = outline_column(outliner);
        action->kind = action->name ? ALTER_DROP_COLUMN : ALTER_OTHER;
    }
}

static void outline_alter_rename(Outliner *outliner, OutlineAlter *action) {
    bool is_other = outline_sees(outliner, "constraint") || outline_sees_index(outliner);
    if (is_other)
        outline_take(outliner);
    if (outline_take_word(outliner, "to as") ||
        (!is_other && outliner->scan->engine == ENGINE_MYSQL && !outline_sees(outliner, "column"))) {
        action->kind = ALTER_RENAME_TABLE;
        action->new_name = outline_relation(outliner, PLACE_MENTIONED)->name;
        return;
    }
    action->kind = is_other ? ALTER_OTHER : ALTER_RENAME_COLUMN;
    action->name = outline_column(outliner);
    outline_expect_word(outliner, "to");
    action->new_name = outline_expect_name(outliner);
}

static void outline_alter_column(Outliner *outliner, OutlineAlter *action) {
    if (outline_sees(outliner, "constraint check") || outline_sees_index(outliner))
        return;
    action->name = outline_column(outliner);
    outline_take_pair(outliner, "set", "data");
    if (outline_take_word(outliner, "type"))
        action->kind = ALTER_RETYPE_COLUMN;
    else if (outline_take_pair(outliner, "set drop", "default"))
        action->kind = ALTER_DEFAULT;
    else if (outline_take_pair(outliner, "set", "not"))
        action->kind = ALTER_SET_NOT_NULL;
    else if (outline_take_pair(outliner, "drop", "not"))
        action->kind = ALTER_DROP_NOT_NULL;
    if (action->kind == ALTER_SET_NOT_NULL || action->kind == ALTER_DROP_NOT_NULL)
        outline_expect_word(outliner, "null");
}

static OutlineAlter outline_alter_action(Outliner *outliner) {
    OutlineAlter action = { .kind = ALTER_OTHER };
    const char *start = outline_here(outliner);
    if (outline_take_word(outliner, "add")) {
        outline_alter_add(outliner, &action);
    } else if (outline_take_word(outliner, "drop")) {
        outline_alter_drop(outliner, &action);
    } else if (outline_take_word(outliner, "rename")) {
        outline_alter_rename(outliner, &action);
    } else if (outline_take_word(outliner, "alter")) {
        outline_alter_column(outliner, &action);
    } else if (outline_take_pair(outliner, "truncate", "partition")) {
        action.kind = ALTER_DROP_PARTITION;
        action.name = outline_column(outliner);
    } else if (outline_take_word(outliner, "modify change")) {
        bool renames = sql_has_word(outliner->scan, 0, "change");
        action.name = outline_column(outliner);
        action.new_name = renames ? outline_expect_name(outliner) : NULL;
        action.kind = action.name ? ALTER_RETYPE_COLUMN : ALTER_OTHER;
    } else if (outline_take_pair(outliner, "no", "inherit") || outline_take_word(outliner, "inherit")) {
        outline_relation(outliner, PLACE_MENTIONED);
    }
    if (!action.name && outline_next(outliner)->kind == TOKEN_OPEN && sql_has_word(outliner->scan, 0, "add column"))
        outline_table_elements(outliner, false);
    action.definition = outline_definition(outliner, &action.cascades);
    action.text = outline_since(outliner, start);
    return action;
}

static void outline_add_action(Outliner *outliner, OutlineDdl *ddl, OutlineAlter action) {
    ddl->cascades |= action.cascades;
    if (OUTLINE_PUSH(outliner->scan, ddl->actions, ddl->action_count))
        ddl->actions[ddl->action_count - 1] = action;
}

static void outline_alter_table(Outliner *outliner, OutlineDdl *ddl) {
    do {
        OutlineAlter action = outline_alter_action(outliner);
        /* DROP PARTITION a, b */
        if (action.kind == ALTER_OTHER && ddl->action_count &&
            ddl->actions[ddl->action_count - 1].kind == ALTER_DROP_PARTITION) {
            action.kind = ALTER_DROP_PARTITION;
            action.name = outline_name_of(outliner, action.text);
        }
        outline_add_action(outliner, ddl, action);
    } while (outline_take_kind(outliner, TOKEN_COMMA));
}

/* ---- The others */

static void outline_rename_tables(Outliner *outliner, OutlineDdl *ddl) {
    do {
        const char *start = outline_here(outliner);
        outline_object(outliner, ddl);
        outline_expect_word(outliner, "to");
        OutlineAlter action = { .kind = ALTER_RENAME_TABLE,
                                .name = ddl->object_count ? ddl->objects[ddl->object_count - 1].name : NULL,
                                .new_name = outline_relation(outliner, PLACE_MENTIONED)->name };
        action.text = outline_since(outliner, start);
        outline_add_action(outliner, ddl, action);
    } while (outline_take_kind(outliner, TOKEN_COMMA));
}

static void outline_drop_objects(Outliner *outliner, OutlineDdl *ddl) {
    do {
        outline_object(outliner, ddl);
        if (outline_take_word(outliner, "on"))
            ddl->table = outline_whole_table(outliner, PLACE_OBJECT);
        outline_definition(outliner, &ddl->cascades);
    } while (outline_take_kind(outliner, TOKEN_COMMA));
}

static void outline_create_or_alter(Outliner *outliner, OutlineDdl *ddl, bool creates) {
    bool is_index = outline_kind_is(ddl, "index");
    if (!(is_index && outline_sees(outliner, "on")))
        outline_object(outliner, ddl);
    if (!creates && outline_kind_is(ddl, "table"))
        outline_alter_table(outliner, ddl);
    else if (outline_is_relation_kind(ddl))
        outline_create_relation(outliner, ddl);
    else if (is_index && creates)
        outline_create_index(outliner, ddl);
    else if (is_index)
        outline_definition(outliner, NULL);
    else if (words_contain("trigger policy rule", str_of(ddl->kind)))
        outline_find_owner(outliner, ddl);
}

bool outline_ddl(Outliner *outliner) {
    Outline *outline = outliner->outline;
    OutlineDdl *ddl = &outline->ddl;
    Token verb = *outline_next(outliner);
    if (outline_take_word(outliner, "truncate") || outline_take_pair(outliner, "rename", "table tables")) {
        ddl->kind = "table";
        outline_take_word(outliner, "table");
    } else if (outline_take_word(outliner, "create alter drop")) {
        outline_take_object_kind(outliner, ddl);
    } else {
        return false;
    }
    ddl->is_concurrent = outliner->scan->engine == ENGINE_POSTGRES && outline_take_word(outliner, "concurrently");
    ddl->is_conditional = outline_take_condition(outliner);
    if (token_in(&verb, "rename"))
        outline_rename_tables(outliner, ddl);
    else if (token_in(&verb, "drop truncate"))
        outline_drop_objects(outliner, ddl);
    else
        outline_create_or_alter(outliner, ddl, token_in(&verb, "create"));
    if (ddl->kind && !outline_is_relation_kind(ddl) && !outline_kind_is(ddl, "index"))
        outline->unplaced = arena_printf(outliner->arena, "agentdb does not follow what is done to this %s", ddl->kind);
    return true;
}
