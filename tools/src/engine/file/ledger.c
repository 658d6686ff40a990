#include "engine/file/ledger.h"

#include "base/text.h"

bool ledger_open(Ledger *ledger, Call *call, FileReport *report, size_t statement_count) {
    *ledger = (Ledger){ .call = call, .report = report, .capacity = statement_count };
    report->results = ARENA_ARRAY(&call->arena, FileResult, statement_count + 1);
    report->count = 0;
    return call_ok(call);
}

/* The one past the capacity is spare, so that a miscount could never write out of bounds. */
static FileResult *ledger_add(Ledger *ledger, const ScriptStep *step) {
    FileReport *report = ledger->report;
    FileResult *result = &report->results[report->count];
    *result = (FileResult){ .affected_rows = -1,
                            .line = (uint32_t)step->line,
                            .writes = step->statement.verdict.class != CLASS_READ && step->role == ROLE_STATEMENT };
    report->count += report->count < ledger->capacity;
    return result;
}

void ledger_skip(Ledger *ledger, const ScriptStep *step) {
    ledger_add(ledger, step);
}

static void ledger_take_back(Ledger *ledger, size_t from, StatementStatus status) {
    for (FileResult *at = ledger->report->results + from; at < ledger->report->results + ledger->report->count; at++)
        if (at->writes && at->status == STATUS_DONE)
            at->status = (uint8_t)status;
}

static void ledger_take_back_pending(Ledger *ledger, bool is_unsure) {
    size_t sure = is_unsure                           ? ledger->report->count
                  : ledger->exposed > ledger->settled ? ledger->exposed
                                                      : ledger->settled;
    ledger_take_back(ledger, sure, STATUS_ROLLED_BACK);
    ledger_take_back(ledger, ledger->settled, STATUS_UNKNOWN);
}

/* ---- Savepoints */

static void ledger_set_savepoint(Ledger *ledger, Str name) {
    Arena *arena = &ledger->call->arena;
    if (ledger->savepoint_count == ledger->savepoint_room &&
        !ARENA_PUSH(arena, ledger->savepoints, ledger->savepoint_room))
        return;
    ledger->savepoints[ledger->savepoint_count++] =
        (LedgerSavepoint){ arena_string(arena, name), ledger->report->count - 1 };
}

static void ledger_follow_savepoint(Ledger *ledger, const ScriptStep *step) {
    const Statement *statement = &step->statement;
    Str name = str_of(step->savepoint);
    if (statement_verb_in(statement, "savepoint")) {
        ledger_set_savepoint(ledger, name);
        return;
    }
    size_t found = ledger->savepoint_count;
    while (found && !str_is_nocase(name, ledger->savepoints[found - 1].name))
        found--;
    if (!found)
        return;
    bool is_release = statement_verb_in(statement, "release");
    ledger->savepoint_count = found - is_release;
    LedgerSavepoint *savepoint = &ledger->savepoints[found - 1];
    if (!is_release) {
        ledger_take_back(ledger, savepoint->index, STATUS_ROLLED_BACK);
        savepoint->index = ledger->report->count - 1;
    }
}

/* ---- Entries */

void ledger_enter(Ledger *ledger, const Transaction *transaction, const Execution *execution, bool is_done) {
    const ScriptStep *step = execution->step;
    FileResult *result = ledger_add(ledger, step);
    result->status = is_done ? STATUS_DONE : transaction->is_in_doubt ? STATUS_UNKNOWN : STATUS_FAILED;
    result->affected_rows = is_done ? execution->affected_rows : -1;
    bool takes_back = is_done && step->role == ROLE_ROLLBACK;
    ledger->fails_halfway = !is_done && (execution->may_have_committed || execution->stays_in_part);
    if (execution->may_have_committed)
        ledger->exposed = ledger->report->count;
    if (takes_back)
        ledger_take_back_pending(ledger, execution->commits);
    else if (!is_done && execution->may_have_committed && statement_verb_in(&step->statement, "call"))
        ledger_take_back_pending(ledger, true); /* its handler may have rolled back as well as committed */
    if (takes_back || execution->commits) {
        ledger->settled = ledger->report->count;
        ledger->savepoint_count = 0;
    } else if (is_done && step->role == ROLE_SAVEPOINT) {
        ledger_follow_savepoint(ledger, step);
    }
}

size_t ledger_pending_line(const Ledger *ledger) {
    for (size_t i = ledger->settled; i < ledger->report->count; i++)
        if (ledger->report->results[i].writes && ledger->report->results[i].status == STATUS_DONE)
            return ledger->report->results[i].line;
    return 0;
}

/* ---- The end */

typedef struct {
    size_t count, first_line, last_line;
} LedgerTally;

static void ledger_add_tally(Buffer *out, LedgerTally tally, const char *of_one, const char *of_several) {
    if (tally.count == 1)
        buffer_printf(out, "The write at line %zu %s. ", tally.first_line, of_one);
    else if (tally.count && tally.first_line == tally.last_line)
        buffer_printf(out, "%zu writes at line %zu %s. ", tally.count, tally.first_line, of_several);
    else if (tally.count)
        buffer_printf(out, "%zu writes from line %zu to line %zu %s. ", tally.count, tally.first_line, tally.last_line,
                      of_several);
}

static void ledger_explain(Ledger *ledger, const LedgerTally *tallies, Ending ending) {
    Call *call = ledger->call;
    Buffer out = { .arena = &call->arena };
    ledger_add_tally(&out, tallies[STATUS_DONE], "stays applied", "stay applied");
    ledger_add_tally(&out, tallies[STATUS_UNKNOWN], "may stay applied", "may stay applied");
    ledger_add_tally(&out, tallies[STATUS_ROLLED_BACK], "was rolled back", "were rolled back");
    if (ending == ENDING_ROLLED_BACK)
        buffer_add_string(&out, "Nothing was changed. ");
    else if (ledger->fails_halfway ||
             (ending != ENDING_COMMITTED && !tallies[STATUS_DONE].count && !tallies[STATUS_UNKNOWN].count))
        buffer_add_string(&out, "The statement that failed may have left part of its work. ");
    ledger->report->aftermath = arena_string(&call->arena, str_trim(buffer_text(&out)));
}

void ledger_close(Ledger *ledger, Transaction *transaction, Ending ending) {
    const FileReport *report = ledger->report;
    if (ending != ENDING_COMMITTED)
        ledger_take_back_pending(ledger, transaction->is_in_doubt || transaction->is_half_undone);
    LedgerTally tallies[STATUS_UNKNOWN + 1] = { 0 };
    int64_t rows = -1;
    for (const FileResult *at = report->results; at < report->results + report->count; at++) {
        LedgerTally *tally = &tallies[at->status];
        if (at->writes)
            *tally = (LedgerTally){ tally->count + 1, tally->count ? tally->first_line : at->line, at->line };
        if (at->affected_rows >= 0)
            rows = (rows < 0 ? 0 : rows) + (at->status == STATUS_DONE ? at->affected_rows : 0);
    }
    transaction->run->affected_rows = ending == ENDING_COMMITTED ? rows : -1;
    if (!transaction->is_read_only && (ending != ENDING_COMMITTED || tallies[STATUS_ROLLED_BACK].count))
        ledger_explain(ledger, tallies, ending);
}
