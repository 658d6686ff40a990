#include "engine/postgres/undo_triggers.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "guard/sql/builtins.h"
#include "guard/sql/tokenizer.h"

static bool pg_triggers_calls_other_code(const Token *name) {
    return token_is_name(name) && !token_in(name, "if elsif elseif while return then else loop by") &&
           !sorted_words_contain(builtins(BUILTINS_POSTGRES), name->text) &&
           !sorted_words_contain(builtins(BUILTINS_POSTGRES_SYNTAX), name->text);
}

/* This only foresees. What the function really did shows in the server's counts. */
static bool pg_triggers_keeps_to_its_row(const Row *trigger) {
    Str source = row_text(trigger, "source");
    if (!str_is(row_text(trigger, "language"), "plpgsql"))
        return words_contain("moddatetime insert_username tsvector_update_trigger_*", source);
    Tokenizer tokenizer = { .engine = ENGINE_POSTGRES, .at = source.ptr };
    Token token, previous = { .kind = TOKEN_END };
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END;
         previous = token, tokenizer_next(&tokenizer, &token))
        if (token_is_flaw(&token) || (token.kind == TOKEN_OPEN && pg_triggers_calls_other_code(&previous)) ||
            token_in(&token,
                     "insert update delete merge truncate execute call perform create alter drop refresh copy notify"))
            return false;
    return true;
}

/* As the guard of an append-only table does. */
static bool pg_triggers_always_refuses(const Row *trigger) {
    Tokenizer tokenizer = { .engine = ENGINE_POSTGRES, .at = row_text(trigger, "source").ptr };
    Token token, previous = { .kind = TOKEN_END };
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END && !token_in(&token, "if case loop");
         previous = token, tokenizer_next(&tokenizer, &token))
        if (token_in(&previous, "raise") && !token_in(&token, "debug log info notice warning"))
            return true;
    return false;
}

static const Row *pg_triggers_named(const PostgresUndoNotes *notes, const char *name) {
    for (size_t i = 0; i < notes->triggers.count; i++)
        if (str_is(row_text(&notes->triggers.items[i], "name"), name))
            return &notes->triggers.items[i];
    return NULL;
}

static const char *pg_triggers_flaw(Layout *layout, const ChangeTrigger *trigger) {
    Arena *arena = layout->logbook->arena;
    PostgresUndoNotes *notes = layout->notes;
    const ChangeTable *table = layout->table;
    const Row *own = trigger->is_rule ? NULL : pg_triggers_named(notes, trigger->name);
    if (!own || trigger->may_skip || !pg_triggers_keeps_to_its_row(own))
        return arena_printf(arena, "what the %s %s on %s does is not watched", trigger->is_rule ? "rule" : "trigger",
                            trigger->name, table->label);
    if (pg_triggers_always_refuses(own))
        return arena_printf(arena, "the trigger %s on %s would refuse the undo", trigger->name, table->label);
    if (!trigger->is_before || trigger->actions == FIRES_ON_DELETE)
        return NULL;
    if (!notes->is_owner || table->is_partitioned)
        return arena_printf(
            arena, "the trigger %s may alter the rows that are put back, and this role cannot switch it off for that",
            trigger->name);
    if (!names_contain(notes->altering, trigger->name))
        names_add(arena, &notes->altering, trigger->name);
    return NULL;
}

bool pg_triggers_find_flaw(Layout *layout, unsigned actions, const char **why_not) {
    Logbook *logbook = layout->logbook;
    PostgresUndoNotes *notes = layout->notes;
    const ChangeTable *table = layout->table;
    if (table->trigger_count && !notes->has_triggers_read) {
        const char *sql = arena_printf(logbook->arena,
                                       "SELECT tgname AS name, lanname AS language, prosrc AS source, CASE tgenabled "
                                       "WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END AS mode FROM pg_trigger "
                                       "JOIN pg_proc p ON p.oid = tgfoid JOIN pg_language l ON l.oid = prolang "
                                       "WHERE tgrelid = %s",
                                       table->id);
        if (!(notes->has_triggers_read = logbook_ask_rows(logbook, sql, &notes->triggers)))
            return false;
    }
    if (table->is_partitioned && actions & FIRES_ON_UPDATE) /* a row may move to another partition */
        actions = logbook_actions(NULL);
    for (size_t i = 0; i < table->trigger_count && !*why_not; i++)
        if (table->triggers[i].actions & actions)
            *why_not = pg_triggers_flaw(layout, &table->triggers[i]);
    return true;
}

bool pg_triggers_switch(Logbook *logbook, bool is_on) {
    for (size_t t = 0; t < logbook->layout_count; t++) {
        const PostgresUndoNotes *notes = logbook->layouts[t]->notes;
        for (size_t i = 0; notes && i < notes->altering.count; i++) {
            const char *name = notes->altering.items[i];
            const char *sql = arena_printf(logbook->arena, "ALTER TABLE %s %s %s TRIGGER %s",
                                           logbook->layouts[t]->table->sql, is_on ? "ENABLE" : "DISABLE",
                                           is_on ? row_text(pg_triggers_named(notes, name), "mode").ptr : "",
                                           change_quoted(logbook->tables, name));
            if (!logbook_ask(logbook, (Statement){ .text = str_of(sql) }, NULL))
                return false;
        }
    }
    return true;
}

#endif
