#include "engine/limit.h"

#include "base/name_map.h"
#include "engine/file/plan.h"
#include "engine/mask/mask.h"
#include "engine/steps.h"
#include "engine/writes.h"

typedef struct {
    Session *session;
    int64_t rows;
    NameMap passed; /* the lone targets that the driver has been asked about */
} RowLimit;

static bool limit_holds_for(RowLimit *limit, const Statement *statement) {
    Call *call = limit->session->call;
    const Driver *driver = limit->session->engine->driver();
    if (statement->verdict.class == CLASS_READ)
        return true;
    if (driver->steps && !statement_verb_in(statement, driver->steps()->counted_verbs))
        return write_cannot_be_limited(call,
                                       "only INSERT, UPDATE, DELETE and their like count their rows and can be undone");
    if (statement->verdict.has_nested_write)
        return write_cannot_be_limited(call, "the server does not count the rows that a WITH clause changes");
    const OutlineWrite *write = statement->outline->unplaced ? NULL : statement->outline->write;
    bool has_one_target = write && write->target_count == 1;
    if (!driver->can_be_limited || (has_one_target && name_map_get(&limit->passed, write->targets->text)))
        return true;
    if (has_one_target)
        name_map_put(&limit->passed, arena_copy(&call->arena, write->targets->text), 0);
    mask_lift(limit->session);
    bool holds = driver->can_be_limited(limit->session, statement, limit->rows);
    mask_lower(limit->session);
    return holds;
}

static bool limit_holds_for_file(RowLimit *limit, const Statement *file) {
    Call *call = limit->session->call;
    const char *trusted = limit->session->settings ? limit->session->settings->trusted_functions : NULL;
    if (!file_is_atomic(&call->arena, file, trusted))
        return write_cannot_be_limited(call, "the file is not one transaction");
    Script *script = script_open(&call->arena, file, trusted);
    Arena scratch = { 0 };
    for (ScriptStep step; script && call_ok(call) && script_next(script, &scratch, &step); arena_reset(&scratch))
        if (!limit_holds_for(limit, &step.statement))
            call->error.message = arena_printf(&call->arena, "line %zu: %s", step.line, call->error.message);
    call->arena.exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return call_ok(call);
}

bool limit_can_be_kept(Session *session, const Statement *statement, int64_t max_affected_rows) {
    RowLimit limit = { session, max_affected_rows, { .arena = &session->call->arena } };
    if (max_affected_rows < 0)
        return true;
    for (size_t i = 0; i < statement->part_count; i++)
        if (!limit_holds_for(&limit, &statement->parts[i]))
            return false;
    return statement->part_count || (statement->is_file ? limit_holds_for_file : limit_holds_for)(&limit, statement);
}
