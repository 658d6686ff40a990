/* db_explain: a statement's plan. It has no gates, so what planning might run is refused, and only a read is timed. */
#include "base/number.h"
#include "engine/mask/mask.h"
#include "engine/plan/plan.h"
#include "guard/actions.h"
#include "render/terminal.h"
#include "tool/caps.h"
#include "tool/query/journal.h"
#include "tool/statement_arguments.h"
#include "tool/suggest.h"

enum { EXPLAIN_STEP_CHARS = 120, EXPLAIN_MOST_MISESTIMATES = 3 };

static void explain_report_scans(Job *job, const QueryPlan *plan) {
    Buffer *fields = &job->answer.fields, sentence = { .arena = plan->arena };
    json_open_array(fields, "fullScans");
    for (size_t i = 0; i < plan->scan_count; i++) {
        const PlanScan *scan = &plan->scans[i];
        json_open_object(fields, NULL);
        json_add_string_member(fields, "table", scan->table);
        json_add_integer_member(fields, scan->has_more_rows ? "rowsAtLeast" : "estimatedRows", scan->rows);
        if (scan->partitions)
            json_add_integer_member(fields, "partitions", (int64_t)scan->partitions);
        json_add_string_member(fields, "fix", scan->fix);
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
    for (size_t i = 0; i < plan->scan_count; i++)
        if (plan->scans[i].fix)
            job_add_notice(job, arena_printf(plan->arena, "An index for its filter, which has not been made: %s",
                                             plan->scans[i].fix));
}

/* Adds it as a member, and gives its text. */
static const char *explain_add_figure(Buffer *out, const char *key, double figure) {
    NumberText digits;
    Str text = number_from_double(&digits, figure > 0 && figure < 1e15 ? (double)(int64_t)(figure * 1000 + 0.5) / 1000
                                           : figure > 0                ? figure
                                                                       : 0);
    json_add_key(out, key);
    buffer_add(out, text);
    return arena_string(out->arena, text);
}

static const char *explain_begin_step(Buffer *out, const PlanStep *step) {
    const char *text = arena_string(out->arena, utf8_prefix(str_of(step->text), EXPLAIN_STEP_CHARS));
    buffer_add_char(out, '{');
    json_add_string_member(out, "step", text);
    return text;
}

static void explain_report_timing(Job *job, const PlanTiming *timing) {
    Buffer *fields = &job->answer.fields, sentence = { .arena = fields->arena };
    buffer_printf(&sentence, "It ran in %s ms.", explain_add_figure(fields, "executionMs", timing->ms));
    if (timing->costliest) {
        json_add_key(fields, "costliest");
        buffer_printf(&sentence, " The costliest step is %s", explain_begin_step(fields, timing->costliest));
        buffer_printf(&sentence, ", with %s ms of its own.",
                      explain_add_figure(fields, "ms", timing->costliest->own_ms));
        buffer_add_char(fields, '}');
    }
    json_open_array(fields, "misestimates");
    size_t shown = 0;
    for (size_t i = 0; i < timing->count && shown < EXPLAIN_MOST_MISESTIMATES; i++) {
        const PlanStep *step = &timing->steps[i];
        if (!step->is_misjudged)
            continue;
        shown++;
        json_add_comma(fields);
        buffer_printf(&sentence, " For %s", explain_begin_step(fields, step));
        buffer_printf(&sentence, " the planner expected %s rows",
                      explain_add_figure(fields, "estimatedRows", step->estimated_rows));
        buffer_printf(&sentence, " and got %s.", explain_add_figure(fields, "actualRows", step->rows));
        buffer_add_char(fields, '}');
    }
    buffer_add_char(fields, ']');
    buffer_add_string(&sentence, shown ? " Fresh statistics (ANALYZE) may mend that." : "");
    job_add_notice(job, buffer_text(&sentence).ptr);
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
    QueryPlan plan = { .session = &job->session,
                       .arena = &job->call.arena,
                       .statement = &statement,
                       .is_timed = job_boolean(job, "analyze", false) };
    if (!statement_from_arguments(job, &statement) || !plan_admit(&job->session, &statement) ||
        !mask_wake(&job->session, &statement))
        return false;
    if (plan.is_timed && statement.verdict.class != CLASS_READ)
        return call_fail(&job->call, ERROR_POLICY, "Leave it out, for the plan alone.",
                         "cannot use \"%s\", which runs the statement, unless it is a read: %s",
                         call_argument_name(&job->call, "analyze"), statement.verdict.reason);
    bool is_planned = job->session.engine->plan(&plan);
    if (plan.is_timed)
        journal_after(job, &(JournalEntry){ .statement = &statement, .affected_rows = -1 });
    if (!is_planned) {
        suggest_after(job, &statement);
        return false;
    }
    if (!plan.lines.count)
        names_add(plan.arena, &plan.lines, "The plan searches no table.");
    job_add_notice(job, plan.caveat);
    explain_report_scans(job, &plan);
    timing_judge(plan.arena, &plan.timing);
    if (plan.is_timed)
        explain_report_timing(job, &plan.timing);
    explain_report_lines(job, &plan);
    return call_ok(&job->call);
}

const Tool *explain_tool(void) {
    static const Argument arguments[] = {
        { "query", ARGUMENT_STATEMENT, ON_ALL, .is_required = true,
          .help = "SQL without EXPLAIN, or a MongoDB query." },
        PARAMS_ARGUMENT,
        { "analyze", ARGUMENT_BOOLEAN, ON_ALL, .help = "Run a read, for real rows and times." },
        CONNECTION_ARGUMENTS,
        { "collection", ARGUMENT_STRING, ON_DOCUMENTS, .help = "MongoDB: the collection." },
        { "action", ARGUMENT_CHOICE, ON_DOCUMENTS, .help = "MongoDB: default find.", .choices = action_names },
        { "sort", ARGUMENT_JSON, ON_DOCUMENTS, .help = "MongoDB find: the order, such as {\"age\":-1}." },
        { "field", ARGUMENT_STRING, ON_DOCUMENTS, .help = "MongoDB distinct: the field." },
        { 0 },
    };
    static const AnswerField fields[] = {
        { "fullScans", "{\"type\":\"array\"}" },
        { "plan", "{\"type\":\"string\"}" },
        { 0 },
    };
    static const Tool tool = {
        .name = "db_explain",
        .title = "Show a plan",
        .description =
            "Shows a statement's plan without running it, with full scans and an index for them. Not for Redis.",
        .arguments = arguments,
        .fields = fields,
        .connects = true,
        .run = explain_run,
    };
    return &tool;
}
