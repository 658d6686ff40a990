#include "tool/query/consent.h"

#include "approval/queue.h"
#include "discover/discover.h"
#include "engine/change/walk.h"
#include "guard/classify.h"
#include "tool/query/journal.h"
#include "tool/query/permit.h"

/* ---- The request */

static void consent_add_origin(Buffer *out, Job *job) {
    json_add_text_member(out, "asker", journal_asker(out->arena, job));
    json_add_string_member(out, "purpose", job_string(job, "purpose"));
    Project project;
    if (job->context->discovers && project_find(&job->call, job->context->folder, &project))
        json_add_string_member(out, "project", project.root);
}

static void consent_add_connection(Buffer *out, const Profile *profile) {
    json_add_string_member(out, "connection", profile->name);
    json_add_string_member(out, "source", profile->source);
    json_add_string_member(out, "driver", engine_name(profile->target.engine));
    json_add_string_member(out, "target", target_describe(out->arena, &profile->target));
    json_add_string_member(out, "searchPath", profile->target.search_path);
}

static void consent_add_classified(Buffer *out, const Statement *statement) {
    json_add_string_member(out, "class", class_name(statement->verdict.class));
    json_add_string_member(out, "reason", statement->verdict.reason);
    json_add_text_member(out, "query", statement->text);
}

static void consent_add_parts(Buffer *out, const Statement *script) {
    json_open_array(out, "statements");
    for (size_t i = 0; i < script->part_count; i++) {
        json_open_object(out, NULL);
        consent_add_classified(out, &script->parts[i]);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

/* An argument is hidden if it does not change what the statement does, or if the request has it in another form. Any
 * other is shown, so one that is added to the tool cannot be forgotten here. */
static bool consent_shows(const char *argument) {
    static const char *const hidden[] = {
        "query",        "profile",  "uri",     "timeout",         "format",   "maxRows",          "maxBytes",
        "maxCellChars", "approval", "purpose", "maxAffectedRows", "readOnly", "allowDestructive", "allowWriteStages",
        "dryRun",       "keepUndo", "id"
    };
    return !STR_IS_AMONG(str_of(argument), hidden);
}

static void consent_add_arguments(Buffer *out, const Job *job) {
    json_open_object(out, "arguments");
    for (const Argument *argument = job->tool->arguments; argument->name; argument++) {
        const Json *value = job_argument(job, argument->name);
        if (!value || !consent_shows(argument->name))
            continue;
        const Json *parsed = argument->type == ARGUMENT_JSON && value->type == JSON_STRING
                                 ? json_parse(out->arena, value->text, NULL)
                                 : NULL;
        json_add_value_member(out, argument->name, parsed ? parsed : value);
    }
    int64_t limit = job_max_affected_rows(job);
    if (limit >= 0)
        json_add_integer_member(out, "maxAffectedRows", limit);
    buffer_add_char(out, '}');
}

static void consent_warn(Buffer *out, const char *sentence) {
    json_add_comma(out);
    json_add_string(out, str_of(sentence));
}

static void consent_add_warnings(Buffer *out, const Job *job, const Statement *statement) {
    const Profile *profile = &job->profile;
    json_open_array(out, "warnings");
    if (profile->stage == STAGE_PRODUCTION)
        consent_warn(out, "This connection is marked for production.");
    if (job->session.masks.exposure)
        consent_warn(out, arena_printf(out->arena,
                                       "This runs on the real values behind the masks: %s. The asker gets its count of "
                                       "rows, and can read whatever it copies elsewhere.",
                                       job->session.masks.exposure));
    if (statement->verdict.lacks_where && !statement->part_count)
        consent_warn(out, "There is no WHERE: it affects every row of the table.");
    bool may_hold_ddl = false;
    for (size_t i = 0; i < statement->part_count; i++) {
        const Verdict *verdict = &statement->parts[i].verdict;
        may_hold_ddl |= verdict->class == CLASS_DESTRUCTIVE && !str_is(str_of(verdict->verb), "delete");
        if (verdict->lacks_where)
            consent_warn(out, arena_printf(out->arena, "Statement %zu has no WHERE: it affects every row.", i + 1));
    }
    if (may_hold_ddl && engine_in(statement->engine, ON_DDL_COMMITS))
        consent_warn(out, arena_printf(out->arena,
                                       "%s cannot roll DDL back: it commits itself and all before it, even if a "
                                       "later statement fails.",
                                       engine_title(statement->engine)));
    buffer_add_char(out, ']');
}

static Str consent_describe(Job *job, const Impact *impact) {
    const Statement *statement = impact->statement;
    Buffer out = { .arena = &job->call.arena };
    buffer_add_char(&out, '{');
    consent_add_origin(&out, job);
    consent_add_connection(&out, &job->profile);
    consent_add_classified(&out, statement);
    if (statement->part_count)
        consent_add_parts(&out, statement);
    consent_add_arguments(&out, job);
    preview_add_to_request(&out, impact);
    permit_add_offer(&out, job, impact);
    consent_add_warnings(&out, job, statement);
    buffer_add_char(&out, '}');
    return buffer_text(&out);
}

/* ---- Asking */

static bool consent_can_be_asked(Job *job) {
    if (job->caller.approver.decide)
        return true;
    if (job->context->is_ci)
        return call_fail(&job->call, ERROR_POLICY,
                         "Nothing ran. Whoever sets up this runner can decide with AGENTDB_WRITES=allow or "
                         "AGENTDB_WRITES=deny.",
                         "cannot ask a person for approval where CI is set, and AGENTDB_WRITES does not allow writes");
    return job->context->state_folder ||
           call_fail(&job->call, ERROR_POLICY, "Nothing ran. Ask the user to run the statement.",
                     "cannot ask a person for approval: there is no state folder (AGENTDB_HOME) for the request");
}

static bool consent_wait_in_queue(Job *job, const Statement *statement, Str description) {
    const Approver *approver = &job->caller.approver;
    Ticket *ticket = job->ticket;
    Asking asking = { description, journal_describe(job, statement), approver->wait_ms };
    if (!queue_enter(&job->call, job->context->state_folder, asking, ticket)) {
        job->ticket = NULL;
        return false;
    }
    job->answer.approval = ticket->id.text;
    if (approver->on_queued)
        approver->on_queued(job, ticket->id.text, ticket->request);
    if (call_ok(&job->call))
        queue_wait(&job->call, ticket);
    return call_ok(&job->call);
}

static bool consent_heed(Call *call, TicketState state) {
    static const struct {
        const char *message, *hint;
    } refusals[] = {
        [TICKET_WITHDRAWN] = { "the request for approval was withdrawn", "Nothing ran." },
        [TICKET_DECLINED] = { "the user declined the request",
                              "Nothing ran. Do not retry it or work around it; ask the user what they want instead." },
        [TICKET_EXPIRED] = { "the request expired before it was approved",
                             "Nothing ran. Do not retry it or work around it; ask the user whether they want it." },
        [TICKET_ALTERED] = { "the request was altered or removed while it waited",
                             "Nothing ran. Do not retry it or work around it; tell the user what happened." },
    };
    return state == TICKET_APPROVED ||
           call_fail(call, ERROR_POLICY, refusals[state].hint, "%s", refusals[state].message);
}

bool consent_lacks_id(Job *job) {
    return !job_argument(job, "approval") ||
           call_fail(&job->call, ERROR_VALIDATION,
                     "An id lasts only as long as the MCP server that gave it. Check whether the statement ran "
                     "before you send it again without the id.",
                     "no request with that \"approval\" id is waiting here");
}

/* The count of a lone SQL write is the very one that the limit is held to. One behind a mask is not the asker's to
 * know. */
static bool consent_is_within_limit(Job *job, const Impact *impact) {
    const Statement *statement = impact->statement;
    const ImpactChange *change = impact->changes;
    int64_t limit = job_max_affected_rows(job);
    if (limit < 0 || !impact->walk || statement->is_file || statement->part_count || impact->triggers.count ||
        job->session.masks.exposure || !impact->change_count || statement->outline->write_count != 1 || change->via ||
        change->basis != BASIS_COUNTED || change->rows <= limit || statement->outline->writes->conflict.action)
        return true;
    for (size_t i = 0; i < impact->walk->step_count; i++)
        if (impact->walk->steps[i].is_named && impact->walk->steps[i].via.count) /* cascaded rows are not counted */
            return true;
    return call_fail(&job->call, ERROR_POLICY, "Nothing ran. Narrow the statement, or ask the user about the limit.",
                     "the write would change %lld rows, and %s is %lld", (long long)change->rows,
                     call_argument_name(&job->call, "maxAffectedRows"), (long long)limit);
}

bool consent_obtain(Job *job, const Statement *statement, Impact *shown) {
    Call *call = &job->call;
    if (!permit_find(job, statement, shown) || job->grant)
        return call_ok(call);
    if (!consent_can_be_asked(job))
        return false;
    if (job->caller.approver.defers)
        return call_fail(call, ERROR_PENDING, NULL, "the statement needs a person's approval");
    if ((!shown->statement && !preview_assess(job, statement, shown)) || !consent_is_within_limit(job, shown))
        return false;
    Str description = consent_describe(job, shown);
    session_end(&job->session);
    call->deadline = 0; /* waiting for a person does not count */
    Ticket *ticket = call_ok(call) && call_continues(call) ? ARENA_NEW(&call->arena, Ticket) : NULL;
    if (!ticket)
        return call_ok(call);

    job->ticket = ticket;
    if (job->caller.approver.decide)
        ticket->state = job->caller.approver.decide(job, description) ? TICKET_APPROVED : TICKET_DECLINED;
    else if (!consent_wait_in_queue(job, statement, description))
        return false;
    job->session.masks.is_consented = job->session.masks.exposure && ticket->state == TICKET_APPROVED;
    return consent_heed(call, ticket->state) && call_ok(call) && call_continues(call);
}
