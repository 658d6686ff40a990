#include "engine/writes.h"

#include "base/number.h"

void write_report(Run *run, Str new_id) {
    NumberText count;
    const Column columns[] = { { STR("affectedRows"), "integer" }, { STR("lastInsertId"), "integer" } };
    const Value values[] = {
        { .kind = run->affected_rows < 0 ? VALUE_NULL : VALUE_INTEGER,
          .text = number_from_integer(&count, run->affected_rows) },
        { .kind = VALUE_INTEGER, .text = new_id },
    };
    if (run->sink->columns(run->sink, columns, new_id.len ? 2 : 1))
        run->sink->row(run->sink, values);
}

bool write_is_within_limit(Call *call, const Run *run) {
    if (run->max_affected_rows < 0 || run->affected_rows <= run->max_affected_rows)
        return true;
    return call_fail(call, ERROR_POLICY, "Nothing was changed. Narrow the statement, or ask the user about the limit.",
                     "rolled back: the write changed %lld rows, and %s is %lld", (long long)run->affected_rows,
                     call_argument_name(call, "maxAffectedRows"), (long long)run->max_affected_rows);
}

bool write_cannot_be_limited(Call *call, const char *reason) {
    return call_fail(call, ERROR_POLICY,
                     "Nothing ran. The limit needs a write that reports its count and can be rolled back. "
                     "Ask the user whether this may run without it.",
                     "cannot promise %s: %s", call_argument_name(call, "maxAffectedRows"), reason);
}

bool write_cannot_copy(Call *call) {
    return call_fail(call, ERROR_VALIDATION, COPY_REFUSAL_HINT, COPY_REFUSAL);
}

bool write_outcome_is_unknown(Call *call, const char *cause) {
    call->error = (Error){ .kind = ERROR_NONE };
    call_fail(call, call_must_stop(call) ? ERROR_TIMEOUT : ERROR_CONNECTION,
              "It may or may not have been applied, and it was not retried. Read the data before you repeat it.",
              "the outcome of the write is unknown: %s", cause);
    call->error.remains = REMAINS_UNKNOWN;
    return false;
}

void write_add_hint(Call *call, const char *sentence) {
    const char *rest = call->error.hint;
    call->error.hint = rest ? arena_printf(&call->arena, "%s %s", sentence, rest) : sentence;
}
