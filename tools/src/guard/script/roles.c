/* What each statement of a file does to its transaction and its session. */
#include "guard/script/state.h"

#include "guard/sql/dialect.h"

/* The statements that PostgreSQL and SQLite cannot run in a transaction. The first row that fits decides. */
static const struct {
    unsigned engines;
    const char *verbs;
    const char *objects; /* the words of which one must follow, or NULL */
    const char *later;   /* the words of which one must come after that, or NULL */
} script_loners[] = {
    { ON_POSTGRES | ON_SQLITE, "vacuum", NULL, NULL },
    { ON_SQLITE, "detach", NULL, NULL },
    { ON_POSTGRES, "create drop", "database tablespace subscription", NULL },
    { ON_POSTGRES, "create drop", "unique index", "concurrently" },
    { ON_POSTGRES, "reindex", NULL, "concurrently database system schema" },
    { ON_POSTGRES, "alter", "system subscription", NULL },
    { ON_POSTGRES, "alter", "database", "tablespace" },
    { ON_POSTGRES, "alter", "table", "concurrently" },
    { ON_POSTGRES, "alter", "type", "value" }, /* nothing can use the new value until it is committed */
    { ON_POSTGRES, "commit rollback", "prepared", NULL },
    { ON_POSTGRES, "discard", "all", NULL },
};

static bool script_is_loner(const ScriptReader *start) {
    for (size_t i = 0; i < COUNT_OF(script_loners); i++) {
        ScriptReader reader = *start;
        if (engine_in(start->tokenizer.engine, script_loners[i].engines) &&
            script_take(&reader, script_loners[i].verbs) &&
            (!script_loners[i].objects || script_take(&reader, script_loners[i].objects)) &&
            (!script_loners[i].later || script_find(&reader, script_loners[i].later)))
            return true;
    }
    ScriptReader reader = *start; /* CLUSTER without a table */
    return start->tokenizer.engine == ENGINE_POSTGRES && script_take(&reader, "cluster") &&
           (script_take(&reader, "verbose"), reader.token.kind == TOKEN_END);
}

static bool script_commits(const ScriptReader *start) {
    ScriptReader reader = *start;
    const char *verbs = sql_dialect(reader.tokenizer.engine)->committing_verbs;
    bool may_be_temporary = reader.tokenizer.engine == ENGINE_MYSQL && token_in(&reader.token, "create drop");
    if (!verbs || !script_take(&reader, verbs) || token_in(&reader.token, "session prepare select with format"))
        return false;
    if (script_take(&reader, "or"))
        script_take(&reader, "replace");
    return !(may_be_temporary && token_in(&reader.token, "temporary"));
}

/* ---- Transaction control, which is harmless only in the forms that are spelled out here */

static void script_expect_end(ScriptReader *reader) {
    if (reader->token.kind != TOKEN_END)
        SCRIPT_RAISE(reader, CLASS_INVALID, "Check for a missing semicolon.", "\"%.*s\" has no place in this statement",
                     STR_ARG(utf8_prefix(reader->token.text, 40)));
}

static const char *script_expect_last_name(ScriptReader *reader) {
    const char *name = sql_name_of_token(reader->arena, reader->tokenizer.engine, &reader->token);
    if (token_is_name(&reader->token) || reader->token.kind == TOKEN_STRING)
        script_advance(reader);
    script_expect_end(reader);
    return name;
}

void script_follow_characteristics(ScriptReader *reader) {
    for (const Token *token = &reader->token;; script_advance(reader)) {
        if (token_in(token, "write immediate exclusive"))
            SCRIPT_RAISE(reader, CLASS_UNPROVEN, "Leave that word out if the file only reads.",
                         "%.*s asks for a transaction that can write", STR_ARG(token->text));
        else if (token->kind != TOKEN_COMMA &&
                 !token_in(token, "work transaction deferred isolation level serializable repeatable read committed "
                                  "uncommitted only not deferrable with consistent snapshot"))
            break;
    }
    script_expect_end(reader);
}

static void script_follow_savepoint(ScriptReader *reader) {
    script_take(reader, "savepoint");
    reader->step->role = ROLE_SAVEPOINT;
    reader->step->savepoint = script_expect_last_name(reader);
}

static void script_follow_ending(ScriptReader *reader, ScriptRole role) {
    ScriptStep *step = reader->step;
    script_take(reader, "work transaction");
    if (role == ROLE_ROLLBACK && script_take(reader, "to")) {
        script_follow_savepoint(reader);
    } else {
        step->role = role;
        if (script_take(reader, "and")) {
            step->chains = !script_take(reader, "no");
            script_take(reader, "chain");
        }
        if (script_take(reader, "no"))
            script_take(reader, "release");
        script_expect_end(reader);
    }
    if (role == ROLE_ROLLBACK && reader->script->rollback_changes_modes)
        script_cannot_follow(reader, "a ROLLBACK after a change of standard_conforming_strings or client_encoding");
}

static bool script_follow_control(ScriptReader *reader) {
    ScriptStep *step = reader->step;
    if (script_take(reader, "begin start")) {
        step->role = ROLE_BEGIN;
        script_follow_characteristics(reader);
    } else if (script_take(reader, "commit end")) {
        script_follow_ending(reader, ROLE_COMMIT);
    } else if (script_take(reader, "rollback abort")) {
        script_follow_ending(reader, ROLE_ROLLBACK);
    } else if (script_take(reader, "savepoint release")) {
        script_follow_savepoint(reader);
    } else {
        return false;
    }
    return true;
}

/* ---- The rest of what controls a session */

static void script_follow_session(ScriptReader *reader) {
    ScriptStep *step = reader->step;
    EngineId engine = reader->tokenizer.engine;
    Token verb = reader->token;
    if (script_follow_control(reader))
        return;
    step->role = token_in(&verb, "declare fetch move close") ? ROLE_STATEMENT : ROLE_SETTING;
    script_advance(reader);
    if (engine == ENGINE_POSTGRES && token_in(&verb, "set reset discard")) {
        script_follow_postgres_set(reader, !token_in(&verb, "set"));
    } else if (engine == ENGINE_MYSQL && token_in(&verb, "use")) {
        step->moves_names = true;
        script_expect_last_name(reader);
    } else if (engine == ENGINE_MYSQL && token_in(&verb, "unlock") && script_take(reader, "table tables")) {
        script_expect_end(reader);
    } else if (engine == ENGINE_ORACLE && token_in(&verb, "set") && script_take(reader, "transaction")) {
        script_follow_characteristics(reader);
    } else if (token_in(&verb, "xa") || (token_in(&verb, "prepare") && token_in(&reader->token, "transaction"))) {
        SCRIPT_RAISE(reader, CLASS_INVALID, "Use BEGIN and COMMIT.", "a two-phase transaction would outlive the file");
    } else if (token_in(&verb, "use") || (engine == ENGINE_SQLITE && token_in(&verb, "set"))) {
        SCRIPT_RAISE(reader, CLASS_INVALID, "Check that the file was written for this engine.", "%s has no %.*s",
                     engine_title(engine), STR_ARG(verb.text));
    } else {
        step->moves_names = engine == ENGINE_ORACLE;
        SCRIPT_RAISE(reader, CLASS_DESTRUCTIVE, NULL,
                     "%.*s changes the session in a way that is not known to be harmless", STR_ARG(verb.text));
    }
}

/* With its data in the file, and no WHERE to call anything, it is an INSERT by another name. */
static void script_follow_copy(ScriptReader *reader) {
    Verdict *verdict = &reader->step->statement.verdict;
    ScriptReader ahead = *reader;
    if (script_find(&ahead, "to") && script_take(&ahead, "stdin stdout"))
        SCRIPT_RAISE(reader, CLASS_INVALID, COPY_REFUSAL_HINT, COPY_REFUSAL);
    if (!script_find(reader, "from") || !script_take(reader, "stdin stdout") || verdict->class == CLASS_INVALID)
        return;
    if (!script_find(reader, "where")) {
        verdict->class = CLASS_WRITE;
        verdict->reason = "COPY adds rows";
        verdict->hint = NULL;
    }
    script_take_copy_data(reader->script, reader->arena, reader->step);
}

static void script_follow_statement(ScriptReader *reader) {
    ScriptStep *step = reader->step;
    const Verdict *verdict = &step->statement.verdict;
    EngineId engine = reader->tokenizer.engine;
    ScriptReader start = *reader;
    if (engine == ENGINE_MYSQL && verdict->has_doubt)
        script_forget_assigned(start);
    if (engine == ENGINE_MYSQL && script_take(reader, "set"))
        script_follow_mysql_set(reader);
    else if (verdict->controls_session && reader->token.kind != TOKEN_END)
        script_follow_session(reader);
    else if (engine == ENGINE_SQLITE && script_take(reader, "pragma"))
        script_follow_pragma(reader);
    else if (engine == ENGINE_POSTGRES && script_take(reader, "copy"))
        script_follow_copy(reader);
    else if (engine == ENGINE_POSTGRES && verdict->has_doubt)
        script_follow_set_config(reader);
    else if (engine == ENGINE_MYSQL && token_in(&reader->token, "lock"))
        step->role = ROLE_SETTING;

    step->refuses_transaction |= script_is_loner(&start);
    step->commits_implicitly |= step->role != ROLE_BEGIN && script_commits(&start);
    /* Even a read can reach set_config, through a view. MySQL puts the modes back when a routine returns. */
    if (engine == ENGINE_POSTGRES)
        step->may_change_modes = !step->copy_data.ptr;
    else if (engine == ENGINE_MYSQL)
        step->may_change_modes |= token_in(&start.token, "execute call") || str_contains(step->span, "/*!") ||
                                  str_contains(step->span, "/*M!");
}

static void script_note_line(size_t *first, bool applies, size_t line) {
    if (applies && !*first)
        *first = line;
}

static void script_follow_transaction(Script *script, const ScriptStep *step) {
    FileSummary *summary = &script->summary;
    bool ends = step->role == ROLE_COMMIT || step->role == ROLE_ROLLBACK;
    bool begins_unasked = !script->session.values[FOLLOWS_AUTOCOMMIT] && step->role == ROLE_STATEMENT &&
                          !step->commits_implicitly && step->statement.verdict.class != CLASS_READ;
    summary->count++;
    script_note_line(&summary->control_line, ends || step->role == ROLE_BEGIN || step->sets_autocommit, step->line);
    script_note_line(&summary->refusing_line, step->refuses_transaction, step->line);
    script_note_line(&summary->committing_line, step->commits_implicitly, step->line);
    if (ends || step->commits_implicitly || (step->sets_autocommit && script->session.values[FOLLOWS_AUTOCOMMIT])) {
        summary->unended_line = 0;
        script->rollback_changes_modes = false;
    }
    script_note_line(&summary->unended_line, step->role == ROLE_BEGIN || step->chains || begins_unasked, step->line);
}

void script_follow(Script *script, Arena *arena, ScriptStep *step) {
    Verdict *verdict = &step->statement.verdict;
    bool is_plain_write = verdict->class == CLASS_WRITE && !verdict->has_doubt;
    if (!is_plain_write && verdict->class != CLASS_INVALID) {
        ScriptReader reader = script_reader(script, arena, step);
        script_follow_statement(&reader);
    }
    if (verdict->class == CLASS_READ && step->role != ROLE_STATEMENT)
        verdict->reason = step->role == ROLE_SETTING ? "it is a harmless setting" : "it only controls the transaction";
    script_follow_transaction(script, step);
}
