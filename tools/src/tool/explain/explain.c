/* db_explain: the plan of a statement that is never run. It has no gates, so what planning might run is refused. */
#include "engine/plan/plan.h"
#include "guard/classify.h"
#include "guard/words.h"
#include "render/terminal.h"
#include "tool/caps.h"
#include "tool/statement_arguments.h"
#include "tool/suggest.h"

#define EXPLAIN_VERBS "select values table insert update delete merge replace"

/* ---- What may be planned */

static bool explain_refuse_doubt(Call *call, const Verdict *verdict) {
    bool knows_why = verdict->class == CLASS_UNPROVEN || verdict->has_write_stage;
    return call_fail(call, ERROR_POLICY,
                     "A server can run parts of a statement while it plans them. Leave that part out, or put a value "
                     "in its place.",
                     "cannot prove that planning this runs nothing: %s",
                     knows_why ? verdict->reason : "it has a call, lock, hint or clause that is not known to be pure");
}

static bool explain_admit_sql(Call *call, const Statement *statement) {
    const Verdict *verdict = &statement->verdict;
    if (verdict->class == CLASS_SCRIPT)
        return call_fail(call, ERROR_VALIDATION, "Send one statement a call.", "cannot plan several statements");
    if (!words_contain(EXPLAIN_VERBS, str_of(verdict->verb)))
        return call_fail(call, ERROR_VALIDATION,
                         "Give a query, INSERT, UPDATE, DELETE or MERGE by itself, without EXPLAIN before it.",
                         "cannot plan this kind of statement");
    return verdict->is_plannable ? classify_check_placeholders(call, statement) : explain_refuse_doubt(call, verdict);
}

/* The filter is judged as a read's would be. It alone decides a write's plan, so any change will do. */
static bool explain_admit_mongo(Job *job, Statement *statement) {
    Arena *arena = &job->call.arena;
    MongoRequest *request = &statement->mongo;
    Statement filter = { .engine = ENGINE_MONGODB, .text = statement->text, .mongo = *request };
    if (request->action == MONGO_INSERT || request->action == MONGO_LIST_COLLECTIONS)
        return call_fail(&job->call, ERROR_VALIDATION, "Only an action that has a filter or a pipeline has one.",
                         "MongoDB has no plan for \"%s\"", mongo_action_names()[request->action]);
    filter.mongo.action = MONGO_EXPLAIN;
    classify(arena, &filter, NULL);
    request->plan_only = true;
    if (request->action == MONGO_UPDATE || request->action == MONGO_UPDATE_ONE)
        request->update = json_parse(arena, STR("{\"$set\":{}}"), NULL);
    if (request->action == MONGO_REPLACE)
        request->document = json_parse(arena, STR("{}"), NULL);
    return filter.verdict.class == CLASS_READ ? call_ok(&job->call) : explain_refuse_doubt(&job->call, &filter.verdict);
}

static bool explain_admit(Job *job, Statement *statement) {
    const Verdict *verdict = &statement->verdict;
    if (verdict->class == CLASS_INVALID)
        return call_fail(&job->call, ERROR_VALIDATION, verdict->hint, "%s", verdict->reason);
    return statement->engine == ENGINE_MONGODB ? explain_admit_mongo(job, statement)
                                               : explain_admit_sql(&job->call, statement);
}

/* ---- The answer */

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
        buffer_printf(&sentence, "%s%s (%s%lld %s)", i ? ", " : "", scan->table,
                      scan->has_more_rows ? "at least " : "~", (long long)scan->rows,
                      plan->statement->engine == ENGINE_MONGODB ? "documents" : "rows");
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
    EngineId engine = job->profile.target.engine;
    Statement statement;
    QueryPlan plan = { .session = &job->session, .arena = &job->call.arena, .statement = &statement };
    if (!job->session.engine->plan)
        return call_fail(&job->call, ERROR_VALIDATION, "COMMAND DOCS, with a command's name, gives its complexity.",
                         "%s has no plans", engine_title(engine));
    if (!statement_from_arguments(job, &statement) || !explain_admit(job, &statement))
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
        { "collection", ARGUMENT_STRING, ON_MONGODB, .help = "MongoDB: the collection." },
        { "action", ARGUMENT_CHOICE, ON_MONGODB, .help = "MongoDB: what to plan (default find).",
          .choices = mongo_action_names },
        { "sort", ARGUMENT_JSON, ON_MONGODB, .help = "MongoDB find: the order." },
        { "field", ARGUMENT_STRING, ON_MONGODB, .help = "MongoDB distinct: the field." },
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
