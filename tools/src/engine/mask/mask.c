#include "engine/mask/mask.h"

#include "engine/mask/rules.h"
#include "engine/mask/secret.h"
#include "engine/mask/sieve.h"
#include "engine/mask/survey.h"
#include "engine/mask/words.h"
#include "guard/sql/names.h"

bool mask_has_rules(const Session *session) {
    return veil_mask_rules(session) || (session->settings && session->settings->hide);
}

bool mask_binds(const Session *session) {
    return mask_has_rules(session) && !session->masks.are_dormant && !session->masks.lifts && !session->transaction;
}

void mask_lift(Session *session) {
    session->masks.lifts++;
}

void mask_lower(Session *session) {
    session->masks.lifts--;
}

void mask_leave_connection(Session *session) {
    Masks *masks = &session->masks;
    Conn *conn = session->conn;
    if (conn && masks->survey) {
        arena_free(&conn->survey_memory);
        conn->survey = masks->survey;
        conn->survey_memory = masks->survey_memory;
    } else {
        arena_free(&masks->survey_memory);
    }
    masks->survey = NULL;
    masks->survey_memory = (Arena){ 0 };
    masks->described = (NameMap){ 0 };
}

/* ---- Judging */

/* NULL, with the call failed, where masks cannot be held. */
static const MaskMethods *mask_methods(Session *session) {
    if (!session->engine)
        session->engine = engine_for(session->call, session->target->engine);
    if (session->engine && !session->engine->masks)
        call_fail(session->call, ERROR_POLICY,
                  "db_schema still shows its structure. Ask the user for a role or a view without those values.",
                  "cannot run statements on a connection with mask or hide rules: on %s agentdb cannot hold them yet",
                  engine_title(session->target->engine));
    return call_ok(session->call) && session->engine && session->engine->masks ? session->engine->masks() : NULL;
}

static bool mask_judge(Session *session, const Statement *statement, bool is_read, Veil *veil) {
    *veil = (Veil){ .session = session,
                    .arena = &session->call->arena,
                    .statement = statement,
                    .mask = veil_mask_rules(session),
                    .hide = session->settings->hide,
                    .is_read = is_read };
    const MaskMethods *methods = mask_methods(session);
    return methods && methods->judge(veil) && call_ok(session->call);
}

static bool mask_refuse(const Veil *veil, const char *otherwise) {
    const char *advice = veil->advice ? veil->advice : "";
    otherwise = veil->is_forbidden ? "" : otherwise;
    return call_fail(
        veil->session->call, ERROR_POLICY,
        arena_printf(veil->arena, "Nothing ran.%s%s%s%s", *advice ? " " : "", advice, *otherwise ? " " : "", otherwise),
        "cannot run this %s: %s", veil->is_forbidden ? "statement" : "under the connection's masks", veil->objection);
}

bool mask_wake(Session *session, const Statement *statement) {
    if (session->masks.are_dormant && mask_has_rules(session) && mask_sql_may_reach(session, statement))
        session->masks.are_dormant = false;
    return call_ok(session->call);
}

#define MASK_NEEDS_A_PERSON "As it stands it can run only where a person approves it; ask the user."

bool mask_admit(Session *session, const Statement *statement, bool can_ask) {
    Veil veil;
    if (!mask_binds(session))
        return call_ok(session->call);
    if (!mask_judge(session, statement, false, &veil))
        return false;
    session->masks.exposure = veil.objection;
    session->masks.is_near_values = veil.touches_masks || veil.objection;
    session->masks.is_given_values = veil.gives_values || veil.objection;
    return !veil.objection || (can_ask && !veil.is_forbidden) || mask_refuse(&veil, MASK_NEEDS_A_PERSON);
}

/* ---- Running */

static bool mask_run(Run *run, MaskRunner *runner, const Veil *veil, bool *is_stale) {
    Session *session = veil->session;
    const Statement *statement = run->statement;
    RowSink *sink = run->sink;
    Sieve sieve;
    run->sink = sieve_start(&sieve, veil, sink);
    run->statement = veil->rewritten ? veil->rewritten : statement;
    mask_lift(session);
    bool is_done = call_ok(session->call) && runner(session, run);
    mask_lower(session);
    run->statement = statement;
    run->sink = sink;
    *is_stale = sieve.is_stale;
    sieve_end(&sieve);
    return is_done;
}

bool mask_read(Session *session, Run *run, MaskRunner *runner) {
    if (!mask_binds(session))
        return runner(session, run);
    Call *call = session->call;
    for (;;) {
        Veil veil;
        bool is_stale;
        if (!mask_judge(session, run->statement, true, &veil))
            return false;
        if (veil.objection)
            return mask_refuse(&veil, "");
        bool is_done = mask_run(run, runner, &veil, &is_stale);
        /* A column that the server does not know may have come or gone since its table was described. */
        is_stale |= veil.rewritten && call->error.unknown == UNKNOWN_COLUMN && !run->sink->has_begun;
        if (!is_stale || !survey_renew(session)) {
            mask_reword_read(&veil);
            return is_done;
        }
        call->error = (Error){ .kind = ERROR_NONE };
    }
}

bool mask_write(Session *session, Run *run, MaskRunner *runner) {
    if (!mask_binds(session))
        return runner(session, run);
    Veil veil;
    bool is_stale;
    run->affected_rows = -1;
    if (!mask_judge(session, run->statement, false, &veil))
        return false;
    if (veil.objection && (veil.is_forbidden || !session->masks.is_consented))
        return mask_refuse(&veil, MASK_NEEDS_A_PERSON);
    /* Pseudonyms would not do: it could return a real value's letters, and the alphabet beside them. */
    if (veil.objection && !veil.gives_only_counts) {
        veil.all_but = "";
        veil.withholds = true;
    }
    bool is_done = mask_run(run, runner, &veil, &is_stale);
    mask_reword_write(&veil);
    if (run->statement->verdict.class != CLASS_WRITE) {
        session->masks.is_survey_new = false;
        survey_renew(session);
    }
    return is_done;
}

/* ---- For code that has seen real values */

bool mask_hides(Session *session, const char *schema, const char *table) {
    if (!session->settings || !session->settings->hide)
        return false;
    if (session->engine && !session->engine->masks)
        return mask_rules_match_table(session->settings->hide, schema, table);
    const MaskMethods *methods = mask_methods(session);
    return !methods || methods->hides(session, schema, table);
}

bool mask_hides_any_in(Session *session, const char *text) {
    if (!text || !session->settings || !session->settings->hide || !engine_in(session->target->engine, ON_SQL))
        return false;
    Buffer bare = { .arena = &session->call->arena };
    for (; *text; text++)
        buffer_add_char(&bare, *text == '\'' || *text == '$' ? ' ' : *text);
    Tokenizer tokenizer = { .engine = session->target->engine, .at = buffer_text(&bare).ptr };
    const char *qualifier = NULL;
    Token token;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END; tokenizer_next(&tokenizer, &token)) {
        const char *name = token_is_name(&token) ? sql_name_of_token(bare.arena, tokenizer.engine, &token) : NULL;
        if (name && mask_hides(session, qualifier, name))
            return true;
        qualifier = *tokenizer.at == '.' ? name : token.kind == TOKEN_DOT ? qualifier : NULL;
    }
    return false;
}

void mask_reword_error(Session *session) {
    if (session->call->error.kind == ERROR_DATABASE && mask_has_rules(session) && session->engine->masks)
        mask_reword_write(&(Veil){ .session = session, .arena = &session->call->arena, .touches_masks = true });
}

bool mask_covers(Session *session, const char *schema, const char *table, const char *column) {
    if (!veil_mask_rules(session))
        return false;
    if (session->engine && !session->engine->masks)
        return mask_rules_match_column(veil_mask_rules(session), schema, table, column);
    const MaskMethods *methods = mask_methods(session);
    return !methods || methods->covers(session, schema, table, column);
}

bool mask_check_rules(Session *session) {
    if (!mask_has_rules(session) || !session_connect(session) || !session->engine->masks)
        return call_ok(session->call);
    const MaskMethods *methods = session->engine->masks();
    return !methods->check_rules || methods->check_rules(session);
}

Str mask_pseudonym(Session *session, Str text) {
    const MaskMethods *methods = mask_methods(session);
    Buffer pseudonym = { .arena = &session->call->arena };
    return !methods || methods->hashes_otherwise ? STR(MASK_PREFIX)
                                                 : mask_digest(&pseudonym, str_of(mask_secret(session)), text);
}

typedef struct {
    Session *session;
    const char *schema, *table;
    Buffer out;
} MaskedJson;

/* A member's path leaves out the arrays on the way to it. NOLINTNEXTLINE(misc-no-recursion): JSON_MAX_DEPTH */
static void mask_add_json(MaskedJson *json, const Json *value, const char *path) {
    Session *session = json->session;
    bool is_open = (value->type == JSON_OBJECT || value->type == JSON_ARRAY) &&
                   (!path || engine_in(session->target->engine, ON_DOCUMENTS));
    if (path && value->type != JSON_NULL && mask_covers(session, json->schema, json->table, path)) {
        json_add_string(&json->out, mask_pseudonym(session, value->text));
        return;
    }
    if (!is_open) {
        json_add_value(&json->out, value);
        return;
    }
    buffer_add_char(&json->out, value->type == JSON_OBJECT ? '{' : '[');
    JSON_EACH (member, value) {
        const char *key = member->key.ptr;
        if (key)
            json_add_key(&json->out, key);
        else
            json_add_comma(&json->out);
        mask_add_json(json, member, !key ? path : path ? arena_printf(json->out.arena, "%s.%s", path, key) : key);
    }
    buffer_add_char(&json->out, value->type == JSON_OBJECT ? '}' : ']');
}

Str mask_json(Session *session, const char *schema, const char *table, Str object) {
    if (!object.ptr || !mask_covers(session, schema, table, NULL))
        return object;
    MaskedJson json = { session, schema, table, { .arena = &session->call->arena } };
    const Json *root = json_parse(json.out.arena, object, NULL);
    if (!json_is(root, JSON_OBJECT))
        return STR("{}");
    mask_add_json(&json, root, NULL);
    return buffer_text(&json.out);
}

Str mask_json_at(Session *session, const char *table, const char *path, Str value) {
    if (!mask_covers(session, NULL, table, NULL))
        return value;
    MaskedJson json = { session, NULL, table, { .arena = &session->call->arena } };
    const Json *root = json_parse(json.out.arena, value, NULL);
    if (!root)
        return STR("\"" MASK_PREFIX "\"");
    mask_add_json(&json, root, path);
    return buffer_text(&json.out);
}
