#include "tool/job.h"

#include "base/clock.h"
#include "tool/arguments.h"
#include "tool/query/journal.h"
#include "tool/resolve.h"
#include "tool/resolve_gaps.h"

enum { JOB_DEFAULT_TIMEOUT_MS = 30000 };

/* ---- Arguments and limits */

const Json *job_argument(const Job *job, const char *name) {
    const Json *value = json_get(job->arguments, name);
    return json_is(value, JSON_NULL) ? NULL : value;
}

const char *job_string(const Job *job, const char *name) {
    return json_string(job_argument(job, name));
}

int64_t job_integer(const Job *job, const char *name, int64_t absent) {
    int64_t integer;
    return argument_integer(job_argument(job, name), &integer) ? integer : absent;
}

bool job_boolean(const Job *job, const char *name, bool absent) {
    const Json *value = job_argument(job, name);
    return value ? value->type == JSON_TRUE : absent;
}

static int64_t job_tighter(int64_t a, int64_t b) {
    return !a || (b && b < a) ? b : a;
}

int64_t job_ceiling(int64_t value, int64_t connection_ceiling, int64_t front_ceiling) {
    return job_tighter(value, job_tighter(connection_ceiling, front_ceiling));
}

int64_t job_max_affected_rows(const Job *job) {
    int64_t asked = job_integer(job, "maxAffectedRows", -1);
    int64_t ceiling =
        job_tighter(job->profile.settings.ceilings.max_affected_rows, job->context->ceilings.max_affected_rows);
    return ceiling && (asked < 0 || ceiling < asked) ? ceiling : asked;
}

void job_start_clock(Job *job) {
    int64_t asked = job_integer(job, "timeout", job->caller.lifts_caps ? 0 : JOB_DEFAULT_TIMEOUT_MS);
    call_set_timeout(&job->call,
                     job_ceiling(asked, job->profile.settings.ceilings.timeout_ms, job->context->ceilings.timeout_ms));
    job->started_us = clock_steady_us();
}

void job_add_notice(Job *job, const char *sentence) {
    if (sentence)
        names_add(&job->call.arena, &job->answer.notices, sentence);
}

/* ---- Running */

static bool job_find_credentials(void *subject) {
    Job *job = subject;
    return resolve_credentials(&job->call, job->context, &job->profile);
}

static bool job_find_profile(Job *job, Profile *profile) {
    Wish wish = resolve_wish_of(job->arguments);
    if (job->context->uri && wish.uri)
        return call_fail(&job->call, ERROR_POLICY, "Leave it out.",
                         "cannot take a \"uri\": the database is chosen already");
    wish.uri = wish.name || wish.uri ? wish.uri : job->context->uri;
    return resolve_profile(&job->call, job->context, wish, profile);
}

bool job_resolve_again(Job *job) {
    Profile now = { 0 };
    session_end(&job->session);
    if (!job_find_profile(job, &now))
        return false;
    if (!str_equal(target_place(&job->call.arena, now.target), target_place(&job->call.arena, job->profile.target)))
        return call_fail(&job->call, ERROR_POLICY, "Nothing ran. Send it again if it is still wanted.",
                         "the connection was changed while the request waited");
    now.target.may_create = false;
    job->profile = now;
    job->session.masks.are_dormant &= now.rules_are_dormant;
    return call_ok(&job->call);
}

static bool job_resolve(Job *job) {
    Call *call = &job->call;
    Target *target = &job->profile.target;
    if (!job_find_profile(job, &job->profile))
        return false;
    job->is_resolved = true;
    job->asks_to_create = target->may_create;
    target->may_create = false;
    job->session = (Session){ .call = call,
                              .target = target,
                              .pool = job->context->pool,
                              .settings = &job->profile.settings,
                              .find_credentials = job_find_credentials,
                              .owner = job,
                              .masks = { .state_folder = job->context->state_folder,
                                         .reveals = job->caller.reveals,
                                         .are_dormant = job->profile.rules_are_dormant } };
    job_add_notice(job, job->profile.caveat);
    job_start_clock(job);
    return arguments_check_engine(call, job->tool, job->arguments, target->engine) &&
           (job->session.engine = engine_for(call, target->engine));
}

/* A server may quote what it was sent, and that may hold the password. Drivers see to connection errors. */
static void job_mask_password(Job *job) {
    Error *error = &job->call.error;
    const char **texts[] = { &error->message, &error->detail };
    for (size_t i = 0; error->kind == ERROR_DATABASE && i < COUNT_OF(texts); i++)
        *texts[i] = target_mask_password(&job->call.arena, &job->profile.target, *texts[i]);
}

/* A uri inherits the rules of every database on its server, so most of them match nothing. Only a named connection's
 * own rules are reported for that. */
static void job_report_masks(Job *job) {
    const Masks *masks = &job->session.masks;
    Arena *arena = &job->call.arena;
    if (job->call.error.kind != ERROR_POLICY)
        names_add_json(&job->answer.fields, "masked", masks->touched);
    if (masks->touched.count && call_ok(&job->call))
        job_add_notice(job, arena_printf(arena,
                                         "Masked: %s. Their values are pseudonyms, equal where the values are, and "
                                         "filters and sorting saw only those.",
                                         names_join(arena, masks->touched, ", ")));
    Names unmatched = { 0 };
    for (size_t i = 0; i < masks->unmatched.count; i++)
        if (!names_contain(job->profile.borrowed_rules, masks->unmatched.items[i]))
            names_add(arena, &unmatched, masks->unmatched.items[i]);
    if (unmatched.count && job->profile.name && !job_argument(job, "database"))
        job_add_notice(
            job,
            arena_printf(arena, "These mask or hide rules match nothing, so they protect nothing: %s. Tell the user.",
                         names_join(arena, unmatched, ", ")));
}

bool job_run(Job *job) {
    Call *call = &job->call;
    job->started_us = clock_steady_us();
    job->answer.fields.arena = &call->arena;
    if (call_ok(call) && !call->speaks_flags) /* an empty flag is more likely an unset variable */
        job->arguments = arguments_as_meant(&call->arena, job->tool, job->arguments);
    if (call_ok(call) && arguments_check(call, job->tool, job->arguments)) {
        journal_note_project(job);
        bool connects = job->tool->connects && (!job->tool->needs_connection || job->tool->needs_connection(job));
        bool is_ready = (!connects || job_resolve(job)) && (!job->caller.await_turn || job->caller.await_turn(job));
        if (is_ready && !job->tool->run(job))
            call_fail(call, ERROR_INTERNAL, NULL, "%s failed without a reason", job->tool->name);
    }
    job->answer.elapsed_us = clock_steady_us() - job->started_us;
    session_end(&job->session);
    job_report_masks(job);
    job_mask_password(job);
    gaps_explain_failure(call, &job->profile);
    if (call->effect == EFFECT_COMMITTED && !call_ok(call))
        call->error.hint = CALL_HINT_COMMITTED;
    return call_ok(call);
}

void job_end(Job *job) {
    arena_free(&job->call.arena);
}
