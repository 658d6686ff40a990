/* db_health: whether a connection works, and whether the database itself would stop it from writing; or a check. */
#include "base/clock.h"
#include "engine/health/role.h"
#include "engine/mask/mask.h"
#include "render/terminal.h"
#include "tool/caps.h"
#include "tool/health/findings.h"
#include "tool/job.h"

/* In milliseconds, without the time to connect. NULL if the call has failed. */
static const char *health_measure_latency(Job *job) {
    if (!session_connect(&job->session))
        return NULL;
    int64_t start = clock_steady_us();
    if (!job->session.engine->ping(&job->session))
        return NULL;
    int64_t elapsed = clock_steady_us() - start;
    return arena_printf(&job->call.arena, "%lld.%02d", (long long)(elapsed / 1000), (int)(elapsed % 1000 / 10));
}

typedef struct {
    Arena *arena;
    Job *job;
    Buffer *fields;
    Names lines;
} HealthReport;

static void health_add_line(HealthReport *report, const char *label, const char *text) {
    if (text)
        names_add(report->arena, &report->lines, arena_printf(report->arena, "%s: %s", label, text));
}

static void health_add_fact(HealthReport *report, const char *key, const char *text) {
    json_add_key(report->fields, key);
    json_add_string_or_null(report->fields, text);
    health_add_line(report, key, text);
}

static void health_add_power(HealthReport *report, const Role *role) {
    static const char *const words[][2] = { [ROLE_UNKNOWN] = { "null", "unknown" },
                                            [ROLE_ONLY_READS] = { "false", "no" },
                                            [ROLE_CAN_WRITE] = { "true", "yes" } };
    json_add_key(report->fields, "canWrite");
    buffer_add_string(report->fields, words[role->power][0]);
    json_add_string_member(report->fields, "reason", role->reason);
    health_add_line(report, "can write", arena_printf(report->arena, "%s: %s", words[role->power][1], role->reason));
    health_add_fact(report, "writes", writes_name(report->job->profile.settings.writes));
    if (role->needs_strict_guard && report->job->profile.settings.guard != GUARD_STRICT)
        job_add_notice(report->job,
                       "With this role, a read of a view could reach a function that writes. A read-only role "
                       "closes that, and so does the setting guard=strict (agentdb set NAME guard=strict).");
    if (role->power == ROLE_ONLY_READS || !role->remedy.count)
        return;
    report->job->answer.hint = "Only a role without the privilege is sure not to write. The user can make one with the "
                               "statements given here, as an administrator and with a password of their own.";
    names_add_json(report->fields, "readOnlyRole", role->remedy);
    names_add(report->arena, &report->lines, "to make a read-only role:");
    for (size_t i = 0; i < role->remedy.count; i++)
        names_add(report->arena, &report->lines, arena_printf(report->arena, "  %s", role->remedy.items[i]));
}

static bool health_give_facts(Job *job) {
    static const char *const tls_levels[] = { [TLS_VERIFIED] = "verified",
                                              [TLS_AUTHORITY] = "verified but for the name",
                                              [TLS_UNVERIFIED] = "unverified",
                                              [TLS_OFF] = "off" };
    Arena *arena = &job->call.arena;
    EngineId engine = job->profile.target.engine;
    HealthReport report = { .arena = arena, .job = job, .fields = &job->answer.fields };
    Role role = { .session = &job->session, .arena = arena };
    mask_lift(&job->session); /* neither of these reads a table */
    const char *latency = health_measure_latency(job);
    const char *relative = latency ? relative_describe(job->session.conn->relative) : NULL;
    bool has_role = latency && job->session.engine->role(&role);
    if (!has_role && relative && call_forgive_refusal(&job->call))
        has_role = role_conclude(&role, ROLE_UNKNOWN, "this server does not list privileges in the usual way");
    job_add_notice(job, relative);
    mask_lower(&job->session);
    json_add_boolean_member(report.fields, "reachable", latency != NULL);
    if (!has_role || !mask_check_rules(&job->session))
        return false;
    if (mask_hides_any_in(&job->session, role.reason))
        role.reason = "it has a privilege on a hidden table";
    health_add_line(&report, "reachable", target_describe(arena, &job->profile.target));
    health_add_fact(&report, "version", role.version);
    json_add_key(report.fields, "latencyMs");
    buffer_add_string(report.fields, latency);
    health_add_line(&report, "latency", arena_printf(arena, "%s ms", latency));
    health_add_fact(&report, "tls", engine_in(engine, ON_FILES) ? NULL : tls_levels[job->session.tls.level]);
    health_add_fact(&report, "role", role.name);
    health_add_power(&report, &role);
    job->answer.text = names_as_lines(arena, report.lines);
    return call_ok(&job->call);
}

static bool health_run(Job *job) {
    return job_argument(job, "check") ? findings_give(job) : health_give_facts(job);
}

const Tool *health_tool(void) {
    static const Argument arguments[] = {
        CONNECTION_ARGUMENTS,
        { "check", ARGUMENT_CHOICE, ON_ALL, .help = "What to look into.", .choices = findings_check_names },
        { "maxBytes", ARGUMENT_INTEGER, ON_ALL, .help = "Of findings (default 3500).", .min = 1,
          .max = CAPS_MAX_BYTES },
        { 0 },
    };
    static const AnswerField fields[] = {
        { "reachable", "{\"type\":\"boolean\"}" },
        { "latencyMs", "{\"type\":\"number\"}" },
        { "canWrite", "{\"anyOf\":[{\"type\":\"boolean\"},{\"type\":\"null\"}]}" },
        { "readOnlyRole", "{\"type\":\"array\"}" },
        { 0 },
    };
    static const Tool tool = {
        .name = "db_health",
        .title = "Check a connection",
        .description = "Checks a connection and its role. With check, finds what is slow, blocked or running out.",
        .arguments = arguments,
        .fields = fields,
        .connects = true,
        .run = health_run,
    };
    return &tool;
}
