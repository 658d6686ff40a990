#include "engine/health/checkup.h"

#include "base/number.h"
#include "engine/catalog/source.h"
#include "engine/mask/mask.h"
#include "guard/classify.h"

#include <stdlib.h>

enum { CHECKUP_STATEMENT_CHARS = 240, CHECKUP_REASON_CHARS = 120, CHECKUP_MOST_COSTS = 10 };

/* ---- Asking */

bool checkup_ask(Checkup *checkup, Statement statement, const char *lack, Rows *rows) {
    Call *call = checkup->session->call;
    mask_lift(checkup->session);
    bool is_answered = session_ask(checkup->session, statement, 0, rows);
    mask_lower(checkup->session);
    if (is_answered)
        return true;
    Str reason = utf8_prefix(str_of(call->error.message), CHECKUP_REASON_CHARS);
    rows->count = 0;
    if (call_forgive_refusal(call) && lack)
        CHECKUP_NOTE(checkup, "%s (The server says: %.*s)", lack, STR_ARG(reason));
    return false;
}

bool checkup_ask_text(Checkup *checkup, const char *statement, const char *lack, Rows *rows) {
    return checkup_ask(checkup, (Statement){ .text = str_of(statement) }, lack, rows);
}

double checkup_number(const Row *row, const char *column) {
    double number;
    return number_to_double(row_text(row, column), &number) ? number : 0;
}

CatalogTable *checkup_table(Checkup *checkup, const Row *row) {
    return catalog_get(&checkup->catalog, row_text(row, "home").ptr, row_text(row, "name").ptr);
}

/* ---- Wording */

const char *checkup_redact(Checkup *checkup, Statement statement) {
    Buffer redacted = { .arena = checkup->arena };
    statement.engine = checkup->session->target->engine;
    classify_add_redacted(&redacted, &statement);
    Str whole = buffer_text(&redacted);
    if (mask_hides_any_in(checkup->session, whole.ptr))
        return "(withheld)";
    return whole.len ? text_excerpt(checkup->arena, whole, CHECKUP_STATEMENT_CHARS) : NULL;
}

const char *checkup_size(Arena *arena, double bytes) {
    static const char *const units[] = { "bytes", "kB", "MB", "GB", "TB" };
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    long long tenths = (long long)(bytes * 10 + 0.5);
    return unit && tenths < 100 ? arena_printf(arena, "%lld.%lld %s", tenths / 10, tenths % 10, units[unit])
                                : arena_printf(arena, "%lld %s", (tenths + 5) / 10, units[unit]);
}

const char *checkup_duration(Arena *arena, double seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = { { "days", 86400 }, { "hours", 3600 }, { "minutes", 60 },
                  { "seconds", 1 },  { "ms", 1e-3 },    { "µs", 1e-6 } };
    size_t unit = 0;
    while (seconds < 2 * units[unit].seconds && unit + 1 < COUNT_OF(units))
        unit++;
    return seconds > 0
               ? arena_printf(arena, "%lld %s", (long long)(seconds / units[unit].seconds + 0.5), units[unit].name)
               : "less than a second";
}

/* ---- Findings */

void checkup_add(Checkup *checkup, Finding finding) {
    if (ARENA_PUSH(checkup->arena, checkup->findings, checkup->count))
        checkup->findings[checkup->count - 1] = finding;
}

static int checkup_compare_statements(const void *left, const void *right) {
    const StatementCost *a = left, *b = right;
    int order = strcmp(str_of(a->statement).ptr, str_of(b->statement).ptr);
    return order ? order : strcmp(a->subject, b->subject);
}

static int checkup_compare_costs(const void *left, const void *right) {
    const StatementCost *a = left, *b = right;
    return (a->total_ms < b->total_ms) - (a->total_ms > b->total_ms);
}

void checkup_add_costs(Checkup *checkup, StatementCost *costs, size_t count) {
    enum { SLOW_MS = 100, VERY_SLOW_MS = 1000 };
    Arena *arena = checkup->arena;
    size_t kept = 0;
    if (!count)
        return;
    qsort(costs, count, sizeof *costs, checkup_compare_statements);
    for (size_t i = 0; i < count; i++)
        if (kept && checkup_compare_statements(&costs[kept - 1], &costs[i]) == 0) {
            costs[kept - 1].calls += costs[i].calls;
            costs[kept - 1].total_ms += costs[i].total_ms;
        } else {
            costs[kept++] = costs[i];
        }
    qsort(costs, kept, sizeof *costs, checkup_compare_costs);
    for (const StatementCost *cost = costs; cost < costs + kept && cost < costs + CHECKUP_MOST_COSTS; cost++) {
        double mean_ms = cost->total_ms / (cost->calls > 1 ? cost->calls : 1);
        checkup_add(checkup,
                    (Finding){ .severity = mean_ms >= VERY_SLOW_MS ? SEVERITY_HIGH
                                           : mean_ms >= SLOW_MS    ? SEVERITY_MEDIUM
                                                                   : SEVERITY_INFO,
                               .kind = "slowStatement",
                               .subject = cost->subject,
                               .evidence = arena_printf(arena, "%lld %s took %s in all, %s on average.",
                                                        (long long)cost->calls, cost->calls > 1 ? "runs" : "run",
                                                        checkup_duration(arena, cost->total_ms / 1000),
                                                        checkup_duration(arena, mean_ms / 1000)),
                               .statement = cost->statement });
    }
}

static int checkup_compare_findings(const void *left, const void *right) {
    const Finding *a = left, *b = right;
    int order = a->severity != b->severity ? (int)b->severity - (int)a->severity
                                           : (a->weight < b->weight) - (a->weight > b->weight);
    return order ? order : strcmp(a->subject, b->subject);
}

bool checkup_applies(const Checkup *checkup) {
    const Engine *engine = checkup->session->engine;
    return engine->checks && engine->checks()->run[checkup->kind];
}

/* Statements stay in the order of their total cost: a quick one that runs all the time can cost the most. */
bool checkup_run(Checkup *checkup) {
    Session *session = checkup->session;
    bool needs_tables = checkup->kind >= CHECK_INDEXES && !engine_in(session->target->engine, ON_KEYS);
    if (!(needs_tables ? catalog_list : catalog_open)(session, &checkup->catalog))
        return false;
    session->engine->checks()->run[checkup->kind](checkup);
    if (checkup->count && checkup->kind != CHECK_SLOW)
        qsort(checkup->findings, checkup->count, sizeof *checkup->findings, checkup_compare_findings);
    return call_ok(session->call);
}
