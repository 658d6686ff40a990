/* MySQL's SET. The server works out every value before it assigns the first, and so does this. */
#include "guard/script/state.h"

typedef struct {
    Str name;
    bool is_users; /* @name */
    bool is_global;
} ScriptAssignee;

static Followed script_followed_setting(Str name) {
    return str_is_nocase(name, "sql_mode")               ? FOLLOWS_MODES
           : str_is_nocase(name, "character_set_client") ? FOLLOWS_ENCODING
           : str_is_nocase(name, "autocommit")           ? FOLLOWS_AUTOCOMMIT
                                                         : FOLLOWS_NOTHING;
}

/* Takes @name, @@name, @@scope.name or name. A quoted name after @ comes back empty. */
static ScriptAssignee script_take_variable(ScriptReader *reader) {
    Token token = reader->token;
    script_advance(reader);
    if (token.kind != TOKEN_VARIABLE)
        return (ScriptAssignee){ .name = token_name(&token) };
    ScriptAssignee variable = { .name = str_skip(token.text, 1), .is_users = true };
    if (!variable.name.len && reader->token.kind == TOKEN_VARIABLE) {
        variable = (ScriptAssignee){ .name = str_skip(reader->token.text, 1) };
        script_advance(reader);
        variable.is_global = str_take_nocase(&variable.name, "global.") ||
                             str_take_nocase(&variable.name, "persist.") ||
                             str_take_nocase(&variable.name, "persist_only.");
        if (!str_take_nocase(&variable.name, "session."))
            str_take_nocase(&variable.name, "local.");
    }
    if (!variable.name.len && (token_is_name(&reader->token) || reader->token.kind == TOKEN_STRING)) {
        variable.name = variable.is_users ? variable.name : token_name(&reader->token);
        script_advance(reader);
    }
    return variable;
}

static bool script_value_ends(const ScriptReader *reader) {
    return reader->token.kind == TOKEN_END || reader->token.kind == TOKEN_COMMA;
}

static void script_skip_value(ScriptReader *reader) {
    for (long depth = 0; reader->token.kind != TOKEN_END && (depth > 0 || reader->token.kind != TOKEN_COMMA);
         script_advance(reader))
        depth += token_nesting(&reader->token);
}

/* Takes a variable, and tells which followed setting's value it holds, if any. */
static ScriptVariable script_take_saved(ScriptReader *reader, const ScriptSession *before) {
    ScriptAssignee variable = script_take_variable(reader);
    if (!variable.is_users) {
        Followed setting = variable.is_global ? FOLLOWS_NOTHING : script_followed_setting(variable.name);
        return (ScriptVariable){ .setting = setting, .value = before->values[setting] };
    }
    for (size_t i = 0; variable.name.len && i < COUNT_OF(before->variables); i++)
        if (str_equal_nocase(before->variables[i].name, variable.name))
            return before->variables[i];
    return (ScriptVariable){ 0 };
}

/* The value that comes next, if it is nothing but such a variable. */
static ScriptVariable script_peek_saved(const ScriptReader *reader, const ScriptSession *before) {
    ScriptReader ahead = *reader;
    ScriptVariable saved =
        ahead.token.kind == TOKEN_VARIABLE ? script_take_saved(&ahead, before) : (ScriptVariable){ 0 };
    return script_value_ends(&ahead) ? saved : (ScriptVariable){ 0 };
}

/* The value that comes next, if it is one word, number or string; otherwise a question mark. */
static Str script_peek_literal(const ScriptReader *reader) {
    ScriptReader ahead = *reader;
    script_advance(&ahead);
    bool is_literal = token_is_name(&reader->token) || token_is_literal(&reader->token);
    return is_literal && (script_value_ends(&ahead) || token_in(&ahead.token, "collate")) ? token_name(&reader->token)
                                                                                          : STR("?");
}

/* Whether the name is plain. Beyond ASCII, the server takes more spellings for one name than agentdb can tell. */
static bool script_forget(ScriptSession *session, Str name) {
    bool is_plain = name.len && utf8_count(name) == name.len;
    for (size_t i = 0; i < COUNT_OF(session->variables); i++)
        if (!is_plain || str_equal_nocase(session->variables[i].name, name))
            session->variables[i] = (ScriptVariable){ 0 };
    return is_plain;
}

void script_forget_assigned(ScriptReader reader) {
    for (bool follows_into = false; reader.token.kind != TOKEN_END;) {
        follows_into |= token_in(&reader.token, "into call execute diagnostics");
        if (reader.token.kind != TOKEN_VARIABLE) {
            script_advance(&reader);
            continue;
        }
        ScriptAssignee variable = script_take_variable(&reader);
        if (variable.is_users && (follows_into || reader.token.kind == TOKEN_ASSIGN))
            script_forget(&reader.script->session, variable.name);
    }
}

static void script_save(ScriptReader *reader, const ScriptSession *before, Str name) {
    ScriptSession *session = &reader->script->session;
    ScriptVariable saved = script_peek_saved(reader, before), *slot = session->variables;
    if (!script_forget(session, name) || !saved.setting)
        return;
    while (slot->setting && slot + 1 < session->variables + COUNT_OF(session->variables))
        slot++;
    /* The name must outlive the step's own text. */
    Str text = reader->step->statement.text;
    *slot =
        (ScriptVariable){ { reader->step->span.ptr + (name.ptr - text.ptr), name.len }, saved.setting, saved.value };
}

static unsigned script_modes_of_token(ScriptReader *reader) {
    Str list = token_name(&reader->token);
    unsigned in_mysql = server_modes_of_sql_mode(list, false), in_mariadb = server_modes_of_sql_mode(list, true);
    ServerReading server = reader->script->file.server;
    reader->step->statement.verdict.depends_on_release |= in_mysql != in_mariadb;
    script_advance(reader);
    return server.release && !server.is_mariadb ? in_mysql : in_mariadb;
}

/* One list of modes or a variable that holds one, perhaps first in CONCAT, REPLACE or IFNULL with other lists. */
static unsigned script_modes_of_value(ScriptReader reader, const ScriptSession *before) {
    long depth = 0;
    bool only_adds = true;
    for (; reader.token.kind == TOKEN_OPEN || token_in(&reader.token, "select concat replace ifnull");
         script_advance(&reader)) {
        depth += reader.token.kind == TOKEN_OPEN;
        only_adds &= !token_in(&reader.token, "replace ifnull");
    }
    unsigned modes = 0;
    if (reader.token.kind == TOKEN_VARIABLE) {
        ScriptVariable saved = script_take_saved(&reader, before);
        modes = saved.setting == FOLLOWS_MODES ? saved.value : MODE_UNKNOWN;
    } else if (script_take(&reader, "default")) {
        modes = reader.script->file.server.modes;
    } else if (str_is(reader.token.text, "0")) {
        script_advance(&reader);
    } else if (reader.token.kind == TOKEN_STRING || (!depth && token_is_name(&reader.token))) {
        modes = script_modes_of_token(&reader);
    } else {
        return MODE_UNKNOWN;
    }
    while (depth > 0 && (reader.token.kind == TOKEN_CLOSE || reader.token.kind == TOKEN_COMMA)) {
        bool closes = reader.token.kind == TOKEN_CLOSE;
        depth -= closes;
        script_advance(&reader);
        unsigned more = closes ? 0 : reader.token.kind == TOKEN_STRING ? script_modes_of_token(&reader) : MODE_UNKNOWN;
        modes |= more && !only_adds ? MODE_UNKNOWN : more;
    }
    return depth == 0 && script_value_ends(&reader) ? modes : MODE_UNKNOWN;
}

static void script_follow_sql_mode(ScriptReader *reader, const ScriptSession *before) {
    unsigned modes = script_modes_of_value(*reader, before);
    reader->step->may_change_modes = true;
    reader->script->session.values[FOLLOWS_MODES] = modes;
    if (modes & MODE_UNKNOWN)
        script_cannot_follow(reader, "this value of sql_mode");
    else if (modes & ~before->values[FOLLOWS_MODES] & MODE_ORACLE)
        SCRIPT_RAISE(reader, CLASS_DESTRUCTIVE, NULL, "sql_mode ORACLE changes to another grammar");
}

static void script_follow_client_encoding(ScriptReader *reader, const ScriptSession *before) {
    ScriptVariable saved = script_peek_saved(reader, before);
    if (saved.setting != FOLLOWS_ENCODING) {
        script_follow_encoding(reader, script_peek_literal(reader));
        return;
    }
    reader->script->session.values[FOLLOWS_ENCODING] = saved.value;
    SCRIPT_RAISE(reader, CLASS_DESTRUCTIVE, NULL, "it takes the encoding from a variable");
}

static void script_follow_autocommit(ScriptReader *reader, const ScriptSession *before) {
    ScriptVariable saved = script_peek_saved(reader, before);
    Str value = script_peek_literal(reader);
    reader->step->sets_autocommit = true;
    if (saved.setting != FOLLOWS_AUTOCOMMIT && !words_contain("0 off false 1 on true default", value))
        SCRIPT_RAISE(reader, CLASS_INVALID, "Set it to 0 or 1.", "cannot tell what autocommit is set to");
    reader->script->session.values[FOLLOWS_AUTOCOMMIT] =
        saved.setting == FOLLOWS_AUTOCOMMIT ? saved.value : !words_contain("0 off false", value);
}

static void script_follow_assignment(ScriptReader *reader, const ScriptSession *before, bool is_global) {
    ScriptAssignee assignee = script_take_variable(reader);
    bool has_sign = token_is_symbol(&reader->token, '=') || reader->token.kind == TOKEN_ASSIGN;
    Followed followed = assignee.is_users ? FOLLOWS_NOTHING : script_followed_setting(assignee.name);
    if (has_sign)
        script_advance(reader);
    if (!has_sign && !words_contain("role password default resource", assignee.name))
        script_cannot_follow(reader, "this form of SET");
    else if (assignee.is_users)
        script_save(reader, before, assignee.name);
    else if (assignee.is_global || is_global)
        SCRIPT_RAISE(reader, CLASS_DESTRUCTIVE, NULL, "SET changes the server");
    else if (followed == FOLLOWS_MODES)
        script_follow_sql_mode(reader, before);
    else if (followed == FOLLOWS_ENCODING)
        script_follow_client_encoding(reader, before);
    else if (followed == FOLLOWS_AUTOCOMMIT)
        script_follow_autocommit(reader, before);
    else if (str_is_nocase(assignee.name, "completion_type"))
        SCRIPT_RAISE(reader, CLASS_INVALID, "Leave it out.", "completion_type changes what COMMIT means");
    else if (!str_is_nocase(assignee.name, "character_set_results") ||
             !words_contain("utf8mb4", script_peek_literal(reader)))
        script_judge_setting(reader, assignee.name);
    reader->step->commits_implicitly |= !assignee.is_users && str_is_nocase(assignee.name, "password");
}

void script_follow_mysql_set(ScriptReader *reader) {
    if (token_in(&reader->token, "statement")) {
        reader->step->may_change_modes = true; /* after FOR comes a statement of any kind */
        return;
    }
    const ScriptSession before = reader->script->session;
    reader->step->role = ROLE_SETTING;
    for (bool is_global = false; reader->token.kind != TOKEN_END; script_advance(reader)) {
        /* A scope holds for the later names too. */
        is_global =
            script_take(reader, "global persist persist_only") || (!script_take(reader, "session local") && is_global);
        if (script_take(reader, "transaction")) {
            script_follow_characteristics(reader);
            return;
        }
        if (script_take(reader, "names charset") ||
            (script_take(reader, "character char") && script_take(reader, "set")))
            script_follow_encoding(reader, script_peek_literal(reader));
        else
            script_follow_assignment(reader, &before, is_global);
        script_skip_value(reader);
    }
}
