/* db_explain: the plan of a statement that is never run. It has no gates, so what planning might run is refused. */
#include "engine/plan/plan.h"
#include "guard/actions.h"
#include "render/terminal.h"
#include "tool/caps.h"
#include "tool/statement_arguments.h"
#include "tool/suggest.h"

static void explain_report_scans(Job *job, const QueryPlan *plan) {
    Buffer *fields = &job->answer.fields, sentence = { .arena = plan->arena };
    json_add_key(fields, "fullScans");
    buffer_add_char(fields, '[');
    for (size_t i = 0; i < plan->scan_count; i++) {
        const PlanScan *scan = &plan->scans[i];
        json_add_comma(fields);
        buffer_add_char(fields, '{');
        json_add_string_member(fields, "table", scan->table);
        json_add_integer_member(fields, scan->has_more_rows ? "rowsAtLeast" : "estimatedRows", scan->rows);
        buffer_add_char(fields, '}');
        buffer_printf(&sentence, "%s%s (%s%lld %ss)", i ? ", " : "", scan->table,
                      scan->has_more_rows ? "at least " : "~", (long long)scan->rows, plan->session->engine->row_noun);
    }
    buffer_add_char(fields, ']');
    if (plan->scan_count)
        job_add_notice(job, arena_printf(plan->arena,
                                         "Full scan of %s. Unless a limit ends it early, all of that is read; "
                                         "a condition that an index covers would avoid it.",
                                         buffer_text(&sentence).ptr));
}

static void explain_report_lines(Job *job, const QueryPlan *plan) {
    Answer *answer = &job->answer;
    size_t max_bytes = caps_for(job, plan->statement).max_bytes, bytes = 0;
    Names shown = { plan->lines.items, 0 };
    while (shown.count < plan->lines.count && (bytes += strlen(shown.items[shown.count]) + 1) <= max_bytes)
        shown.count++;
    if (shown.count < plan->lines.count) {
        answer->limit_reason = "maxBytes";
        answer->hint = arena_printf(plan->arena,
                                    "Only the first %zu of the plan's %zu lines fit in %zu bytes. Ask for the plans of "
                                    "the statement's parts.",
                                    shown.count, plan->lines.count, max_bytes);
    }
    json_add_string_member(&answer->fields, "plan", names_join(plan->arena, shown, "\n"));
    answer->text = names_as_lines(plan->arena, shown);
}

static bool explain_run(Job *job) {
    Statement statement;
    QueryPlan plan = { .session = &job->session, .arena = &job->call.arena, .statement = &statement };
    if (!statement_from_arguments(job, &statement) || !plan_admit(&job->session, &statement))
        return false;
    if (!job->session.engine->plan(&plan)) {
        suggest_after(job, &statement);
        return false;
    }
    if (!plan.lines.count)
        names_add(plan.arena, &plan.lines, "The plan searches no table.");
    job_add_notice(job, plan.caveat);
    explain_report_scans(job, &plan);
    explain_report_lines(job, &plan);
    return call_ok(&job->call);
}

const Tool *explain_tool(void) {
    static const Argument arguments[] = {
        { "query", ARGUMENT_STATEMENT, ON_ALL, .is_required = true,
          .help = "One SQL statement, without EXPLAIN, or a MongoDB filter or pipeline." },
        { "params", ARGUMENT_PARAMS, ON_SQL, .help = "As in db_query." },
        CONNECTION_ARGUMENTS,
        { "collection", ARGUMENT_STRING, ON_DOCUMENTS, .help = "MongoDB: the collection." },
        { "action", ARGUMENT_CHOICE, ON_DOCUMENTS, .help = "MongoDB: what to plan (default find).",
          .choices = action_names },
        { "sort", ARGUMENT_JSON, ON_DOCUMENTS, .help = "MongoDB find: the order." },
        { "field", ARGUMENT_STRING, ON_DOCUMENTS, .help = "MongoDB distinct: the field." },
        { 0 },
    };
    static const AnswerField fields[] = {
        { "fullScans", "{\"type\":\"array\",\"items\":{\"type\":\"object\"}}" },
        { "plan", "{\"type\":\"string\"}" },
        { 0 },
    };
    static const Tool tool = {
        .name = "db_explain",
        .title = "Show a plan",
        .description = "Shows the plan of a read or a write without running it, and points out full scans of large "
                       "tables. Not for Redis.",
        .arguments = arguments,
        .fields = fields,
        .connects = true,
        .run = explain_run,
    };
    return &tool;
}
