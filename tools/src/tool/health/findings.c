#include "tool/health/findings.h"

#include "engine/health/checkup.h"
#include "render/terminal.h"
#include "tool/arguments.h"
#include "tool/caps.h"

/* With the notices, the hint and the other fields, the answer then stays under 4 kB. */
enum { FINDINGS_DEFAULT_BYTES = 3500 };

static const char *const findings_severities[] = {
    [SEVERITY_INFO] = "info", [SEVERITY_MEDIUM] = "medium", [SEVERITY_HIGH] = "high"
};

const char *const *findings_check_names(void) {
    static const char *const names[CHECK_COUNT + 1] = { [CHECK_ACTIVITY] = "activity",
                                                        [CHECK_LOCKS] = "locks",
                                                        [CHECK_SLOW] = "slow",
                                                        [CHECK_INDEXES] = "indexes",
                                                        [CHECK_STORAGE] = "storage" };
    return names;
}

static void findings_add_json(Buffer *out, const Finding *finding) {
    json_open_object(out, NULL);
    json_add_string_member(out, "severity", findings_severities[finding->severity]);
    json_add_string_member(out, "kind", finding->kind);
    json_add_string_member(out, "subject", finding->subject);
    json_add_string_member(out, "evidence", finding->evidence);
    json_add_string_member(out, "session", finding->session);
    names_add_json(out, "blockedBy", finding->blocked_by);
    json_add_string_member(out, "user", finding->user);
    if (finding->session)
        json_add_integer_member(out, "seconds", (int64_t)finding->seconds);
    json_add_string_member(out, "statement", finding->statement);
    json_add_string_member(out, "fix", finding->fix);
    buffer_add_char(out, '}');
}

static void findings_add_text(Buffer *out, const Finding *finding) {
    const char *const parts[][2] = {
        { ": ", finding->subject },    { ", user ", finding->user },
        { "\n  ", finding->evidence }, { "\n  statement: ", finding->statement },
        { "\n  fix: ", finding->fix },
    };
    buffer_printf(out, "[%s] %s", findings_severities[finding->severity], finding->kind);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i][1]) {
            buffer_add_string(out, parts[i][0]);
            terminal_add_line(out, str_of(parts[i][1]));
        }
    buffer_add_char(out, '\n');
}

static size_t findings_room(Job *job) {
    size_t room = FINDINGS_DEFAULT_BYTES;
    for (size_t i = 0; i < job->answer.notices.count; i++)
        room -= room > 2 * strlen(job->answer.notices.items[i]) ? strlen(job->answer.notices.items[i]) : 0;
    return (size_t)job_ceiling(job_integer(job, "maxBytes", (int64_t)room), 0, caps_byte_ceiling(job));
}

static void findings_report(Job *job, const Checkup *checkup) {
    Answer *answer = &job->answer;
    Buffer rows = { .arena = checkup->arena }, text = { .arena = checkup->arena };
    size_t room = findings_room(job), shown = 0;
    buffer_add_char(&rows, '[');
    for (; shown < checkup->count; shown++) {
        size_t rows_len = rows.len, text_len = text.len;
        findings_add_json(&rows, &checkup->findings[shown]);
        findings_add_text(&text, &checkup->findings[shown]);
        if (rows.len >= room || text.len > room) {
            rows.len = rows_len;
            text.len = text_len;
            break;
        }
    }
    if (shown < checkup->count) {
        answer->limit_reason = "maxBytes";
        answer->hint = arena_printf(
            checkup->arena, "These are the first %zu of %zu findings, the gravest first. Raise %s for the rest.", shown,
            checkup->count, call_argument_name(&job->call, "maxBytes"));
    }
    if (!checkup->count && !answer->hint)
        buffer_add_string(&text, checkup->notes.count ? "Nothing found in what could be seen.\n" : "Nothing found.\n");
    json_add_string_member(&answer->fields, "check", findings_check_names()[checkup->kind]);
    json_add_integer_member(&answer->fields, "rowCount", (int64_t)shown);
    json_add_key(&answer->fields, "rows");
    buffer_printf(&answer->fields, "%s]", buffer_text(&rows).ptr);
    answer->text = buffer_text(&text);
}

bool findings_give(Job *job) {
    Checkup checkup = { .session = &job->session,
                        .arena = &job->call.arena,
                        .kind = (CheckKind)argument_choice(findings_check_names(), job_argument(job, "check")) };
    if (!checkup_applies(&checkup))
        job->answer.hint = arena_printf(checkup.arena, "There is no check \"%s\" for %s, so nothing was looked at.",
                                        findings_check_names()[checkup.kind], engine_title(job->profile.target.engine));
    else if (!checkup_run(&checkup))
        return false;
    for (size_t i = 0; i < checkup.notes.count; i++)
        job_add_notice(job, checkup.notes.items[i]);
    findings_report(job, &checkup);
    return call_ok(&job->call);
}
