#include "engine/witness.h"
#include "engine/mask/mask.h"

enum { WITNESS_PATIENCE_MS = 10000 };

static bool witness_is_strict(const Session *session) {
    return session->engine && session->engine->witness && session->settings && session->settings->guard == GUARD_STRICT;
}

static bool witness_hear(Session *session, const Statement *statement, const char **doubt) {
    mask_lift(session);
    bool is_heard = session->engine->witness(session, statement, witness_is_strict(session), doubt);
    mask_lower(session);
    if (is_heard && mask_hides_any_in(session, *doubt))
        *doubt = "it reaches code that belongs to a hidden table";
    return is_heard;
}

static bool witness_may_vouch(const Statement *statement) {
    return statement->verdict.class == CLASS_UNPROVEN && statement->verdict.doubts_only_functions &&
           !statement->is_file;
}

static void witness_vouch(Session *session, Statement *statement) {
    Call *call = session->call;
    Verdict *verdict = &statement->verdict;
    const char *doubt = NULL;
    CallAside aside = call_begin_aside(call, WITNESS_PATIENCE_MS);
    if (!session_settle(session, statement) || !witness_hear(session, statement, &doubt))
        doubt = arena_printf(&call->arena, "it could not be asked (%s)", str_of(call->error.message).ptr);
    call_end_aside(call, aside);
    if (!witness_may_vouch(statement))
        return; /* the server reads its text otherwise */
    if (doubt) {
        verdict->hint =
            arena_printf(&call->arena, "The catalog does not vouch for it: %s. %s", doubt, str_of(verdict->hint).ptr);
    } else if (call_ok(call)) {
        verdict->class = CLASS_READ;
        verdict->reason = "the catalog shows that its functions only read";
        verdict->hint = NULL;
        verdict->has_doubt = verdict->doubts_only_functions = false;
        verdict->is_plannable = verdict->is_query;
    }
}

bool witness_settle(Session *session, Statement *statement) {
    Verdict *verdict = &statement->verdict;
    const char *doubt = NULL;
    if (session->engine->witness && witness_may_vouch(statement))
        witness_vouch(session, statement);
    else if (verdict->class == CLASS_READ && witness_is_strict(session) && session_settle(session, statement) &&
             verdict->class == CLASS_READ)
        witness_hear(session, statement, &doubt);
    if (doubt) {
        verdict->class = CLASS_UNPROVEN;
        verdict->reason = doubt;
        verdict->hint = "This connection follows every read through the code that it can reach (guard is strict). If "
                        "that code is pure, the user can list its functions in the connection's trustedFunctions.";
        verdict->has_doubt = true;
        verdict->is_plannable = false;
    }
    return call_ok(session->call);
}

static bool witness_names_users_table(const Outline *outline) {
    for (size_t i = 0; i < outline->relation_count; i++) {
        const OutlineRelation *relation = &outline->relations[i];
        Str home = str_of(relation->schema ? relation->schema : relation->name);
        if (!relation->is_cte && !str_starts_with(home, "pg_") && !str_is(home, "information_schema"))
            return true;
    }
    return false;
}

bool witness_admit_own(Session *session, const Statement *statement) {
    const char *doubt = NULL;
    if (witness_is_strict(session) && !session->transaction && witness_names_users_table(statement->outline) &&
        witness_hear(session, statement, &doubt) && doubt)
        call_fail(session->call, ERROR_POLICY, "On this connection guard is strict. Ask the user about that code.",
                  "cannot prove that reading it changes nothing: %s", doubt);
    return call_ok(session->call);
}
