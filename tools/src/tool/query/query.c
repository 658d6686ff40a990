/* db_query, the one path of a caller's statement: classify, pass the gates, ask, record, run. */
#include "approval/grants.h"
#include "base/clock.h"
#include "base/number.h"
#include "engine/change/bound.h"
#include "engine/mask/mask.h"
#include "engine/transaction.h"
#include "engine/witness.h"
#include "guard/actions.h"
#include "guard/classify.h"
#include "tool/caps.h"
#include "tool/query/again.h"
#include "tool/query/consent.h"
#include "tool/query/file.h"
#include "tool/query/journal.h"
#include "tool/query/report.h"
#include "tool/statement_arguments.h"
#include "tool/suggest.h"
#include "tool/undo/keep.h"

enum { QUERY_FILE_LOCK_TIMEOUT_MS = 5000, QUERY_MAX_LOCK_TIMEOUT_MS = 86400000 };

/* ---- Whether it may run */

static bool query_check_params(Call *call, const Statement *statement) {
    bool is_several = statement->verdict.class == CLASS_SCRIPT || statement->is_file;
    if (is_several && statement->params)
        return call_fail(call, ERROR_VALIDATION, "Send one statement a call.", "cannot bind parameters to a script");
    return !engine_in(statement->engine, ON_SQL) || is_several || classify_check_placeholders(call, statement);
}

/* A server's modes decide where its quotes end, so the verdict must be its own. That is waited for only where it could
 * change the answer: a refusal that stands either way needs no connection. */
static Passage query_pass(Job *job, Statement *statement, Gates gates, JournalEntry *entry) {
    Call *call = &job->call;
    Writes writes = job->profile.settings.writes;
    if ((classify_may_ease(statement) && !session_settle(&job->session, statement)) ||
        !witness_settle(&job->session, statement))
        return PASSAGE_REFUSED;
    Passage passage = gates_pass(call, &statement->verdict, gates, writes);
    if (passage == PASSAGE_REFUSED || (!classify_awaits_server(statement) && !query_check_params(call, statement)))
        return PASSAGE_REFUSED;
    entry->is_allowed = passage != PASSAGE_ASK; /* for the log, if the server cannot be reached */
    if (!session_settle(&job->session, statement))
        return PASSAGE_REFUSED;
    entry->is_allowed = false;
    passage = gates_pass(call, &statement->verdict, gates, writes);
    return passage != PASSAGE_REFUSED && query_check_params(call, statement) ? passage : PASSAGE_REFUSED;
}

static bool query_admit(Job *job, Statement *statement, JournalEntry *entry, Impact *shown) {
    Gates gates = { .write = !job_boolean(job, "readOnly", true),
                    .destructive = job_boolean(job, "allowDestructive", false),
                    .write_stages = job_boolean(job, "allowWriteStages", false) };
    Writes writes = job->profile.settings.writes;
    Passage passage = query_pass(job, statement, gates, entry);
    if (passage == PASSAGE_REFUSED ||
        (passage == PASSAGE_ASK && !transaction_could_run(&job->session, statement, job_max_affected_rows(job))))
        return false;
    if (passage == PASSAGE_ASK) {
        bool is_approved = consent_obtain(job, statement, shown) && (job->grant || job_resolve_again(job));
        job_start_clock(job);
        if (!is_approved ||
            gates_pass(&job->call, &statement->verdict, gates, job->profile.settings.writes) == PASSAGE_REFUSED)
            return false;
    }
    entry->is_allowed = true;
    /* Making a file is a write too, so a read does it only where writes need nobody's approval. */
    job->profile.target.may_create =
        job->asks_to_create && gates.write && gates.destructive && (passage == PASSAGE_ASK || writes == WRITES_ALLOW);
    return true;
}

/* ---- Running it */

static void query_write(Job *job, Run *run, Attempt *attempt) {
    const Impact *shown = attempt->impact.statement ? &attempt->impact : NULL;
    Bound bound = { .shown = shown, .most_rows = job->grant ? job->grant->max_rows : -1 };
    Keeping keeping = { .job = job, .statement = run->statement };
    if ((!shown || bound_watch(&bound, &job->session, run)) && keeping_begin(&keeping, run, shown))
        session_write(&job->session, run);
    keeping_end(&keeping);
    attempt->outdated = bound.outgrowth;
    if (keeping.capture.why_not && shown && !job_boolean(job, "keepUndo", false)) {
        attempt->outdated = "its undo record could not be kept";
        attempt->why_no_record = keeping.capture.is_by_chance && !attempt->repeats ? NULL : keeping.capture.why_not;
    }
}

static void query_dispatch(Job *job, Run *run, Attempt *attempt) {
    if (run->statement->verdict.class == CLASS_READ)
        session_read(&job->session, run);
    else
        query_write(job, run, attempt);
}

static void query_execute_file(Job *job, Run *run, Attempt *attempt) {
    FileAnswer answer;
    file_answer_start(&answer, job, run);
    query_dispatch(job, run, attempt);
    file_answer_finish(&answer, run);
}

static void query_execute_statement(Job *job, Run *run, Attempt *attempt) {
    ResultOptions options = caps_for(job, run->statement);
    options.messages = &job->answer.messages;
    Result result;
    result_start(&result, &job->call, options);
    run->sink = &result.sink;
    query_dispatch(job, run, attempt);
    if (result_finish(&result))
        report_result(job, run, &result);
    job->answer.row_count = result.row_count;
    suggest_after_success(job, run);
}

static void query_execute(Job *job, const Statement *statement, JournalEntry *entry, Attempt *attempt) {
    if ((statement->verdict.class != CLASS_READ && !journal_before(job, entry)) || !session_connect(&job->session) ||
        !mask_wake(&job->session, statement))
        return;
    Run run = { .statement = statement,
                .is_last = true,
                .max_affected_rows = job_max_affected_rows(job),
                .lock_timeout_ms =
                    job_integer(job, "lockTimeout", statement->is_file ? QUERY_FILE_LOCK_TIMEOUT_MS : 0) };
    (statement->is_file ? query_execute_file : query_execute_statement)(job, &run, attempt);
    report_messages(job);
    entry->affected_rows = run.affected_rows;
}

/* A dry run only reads, so it needs no gate. A statement that could never run is refused as it would be in earnest. */
static void query_run_dry(Job *job, Statement *statement, Impact *impact) {
    const Verdict *verdict = &statement->verdict;
    if ((verdict->class != CLASS_INVALID || classify_may_ease(statement)) && !session_settle(&job->session, statement))
        return;
    if (verdict->class == CLASS_UNKNOWN || verdict->class == CLASS_INVALID)
        gates_pass(&job->call, verdict, (Gates){ 0 }, WRITES_DENY);
    else if (query_check_params(&job->call, statement) && witness_settle(&job->session, statement) &&
             preview_assess(job, statement, impact))
        preview_answer(job, impact);
}

static void query_attempt(Job *job, Statement *statement, Attempt *attempt) {
    JournalEntry entry = { .statement = statement, .affected_rows = -1 };
    if (job_boolean(job, "dryRun", false))
        query_run_dry(job, statement, &attempt->impact);
    else if (query_admit(job, statement, &entry, &attempt->impact))
        query_execute(job, statement, &entry, attempt);
    job->answer.elapsed_us = clock_steady_us() - job->started_us;
    journal_after(job, &entry);
}

static bool query_run(Job *job) {
    Statement statement;
    if (!consent_lacks_id(job) || !statement_from_arguments(job, &statement))
        return false;
    Attempt attempt = { .notice_count = job->answer.notices.count };
    do
        query_attempt(job, &statement, &attempt);
    while (attempt_again(job, &attempt));
    suggest_after(job, &statement);
    return call_ok(&job->call);
}

/* ---- The tool */

static const Argument query_arguments[] = {
    { "query", ARGUMENT_STATEMENT, ON_ALL, .is_required = true,
      .help =
          "One SQL statement, Redis command or MongoDB shell call; or JSON: a filter, a pipeline or what to insert." },
    PARAMS_ARGUMENT,
    CONNECTION_ARGUMENTS,
    { "format", ARGUMENT_CHOICE, ON_ALL, .help = "Of the text form (default json).", .choices = format_names },
    { "maxRows", ARGUMENT_INTEGER, ON_ALL, .help = "Default 1000.", .min = 1, .max = CAPS_MAX_ROWS },
    { "maxBytes", ARGUMENT_INTEGER, ON_ALL, .help = "Rows past this are dropped.", .min = 1, .max = CAPS_MAX_BYTES },
    { "maxCellChars", ARGUMENT_INTEGER, ON_ALL, .help = "Default 4000; 0 for no limit.", .max = INT32_MAX },
    { "readOnly", ARGUMENT_BOOLEAN, ON_ALL, .help = "Default true. Anything but a proven read needs false." },
    { "allowDestructive", ARGUMENT_BOOLEAN, ON_ALL, .help = "Also needed for DDL, DELETE without WHERE and the like." },
    { "maxAffectedRows", ARGUMENT_INTEGER, ON_ALL, .help = "Roll back a write that changes more rows.",
      .max = NUMBER_MAX_SAFE },
    { "dryRun", ARGUMENT_BOOLEAN, ON_ALL, .help = "Only show what a write would change. Needs no gate." },
    { "keepUndo", ARGUMENT_BOOLEAN, ON_ALL, .help = "Run a write only if it can be undone." },
    { "purpose", ARGUMENT_STRING, ON_ALL, .help = "Why, for the user." },
    { "script", ARGUMENT_BOOLEAN, ON_SQL, .help = "query is a whole SQL file." },
    { "lockTimeout", ARGUMENT_INTEGER, ON_LOCK_TIMEOUTS, .help = "Ms to wait for a lock (a file: 5000).", .min = 1,
      .max = QUERY_MAX_LOCK_TIMEOUT_MS },
    { "approval", ARGUMENT_STRING, ON_ALL, .help = "The id from a pending answer, to go on waiting." },
    { "collection", ARGUMENT_STRING, ON_DOCUMENTS, .help = "MongoDB: the collection." },
    { "action", ARGUMENT_CHOICE, ON_DOCUMENTS, .help = "MongoDB: default find.", .choices = action_names },
    { "sort", ARGUMENT_JSON, ON_DOCUMENTS, .help = "MongoDB find: the order, such as {\"age\":-1}." },
    { "projection", ARGUMENT_JSON, ON_DOCUMENTS, .help = "MongoDB find: the fields to return." },
    { "limit", ARGUMENT_INTEGER, ON_DOCUMENTS, .help = "MongoDB: documents to return (default 50).", .min = 1,
      .max = CAPS_MAX_DOCUMENTS },
    { "offset", ARGUMENT_INTEGER, ON_DOCUMENTS, .help = "MongoDB: documents to skip.", .max = NUMBER_MAX_SAFE },
    { "cursor", ARGUMENT_STRING, ON_DOCUMENTS, .help = "MongoDB: the same query's nextCursor." },
    { "field", ARGUMENT_STRING, ON_DOCUMENTS, .help = "MongoDB distinct: the field." },
    { "update", ARGUMENT_JSON, ON_DOCUMENTS, .help = "MongoDB update: the change, such as {\"$set\":{}}." },
    { "document", ARGUMENT_JSON, ON_DOCUMENTS, .help = "MongoDB replace: the new document." },
    { "upsert", ARGUMENT_BOOLEAN, ON_DOCUMENTS, .help = "MongoDB: insert when nothing matches." },
    { "allowWriteStages", ARGUMENT_BOOLEAN, ON_DOCUMENTS, .help = "MongoDB: also needed for $out and $merge." },
    { 0 },
};

const Tool *query_tool(void) {
    static const AnswerField fields[] = {
        { "columns", "{\"type\":\"array\"}" }, { "affectedRows", "{\"type\":\"integer\"}" },
        { "masked", "{\"type\":\"array\"}" },  { "impact", "{\"type\":\"object\"}" },
        { "undo", "{\"type\":\"object\"}" },   { 0 },
    };
    static const Tool tool = {
        .name = "db_query",
        .title = "Run a query",
        .description = "Runs one statement on PostgreSQL, MySQL, SQLite, Oracle, MongoDB or Redis. A proven read runs "
                       "at once. Anything else needs readOnly:false, and may wait for the user's approval. Values are "
                       "exact; truncated says whether anything was left out.",
        .arguments = query_arguments,
        .fields = fields,
        .connects = true,
        .can_write = true,
        .gives_rows = true,
        .run = query_run,
    };
    return &tool;
}
