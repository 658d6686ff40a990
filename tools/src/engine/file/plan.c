#include "engine/file/plan.h"

#include "base/text.h"
#include "guard/script/script.h"

bool file_is_atomic(Arena *arena, const Statement *file, const char *trusted_functions) {
    const FileSummary *summary = &file->file;
    if (summary->refusing_line || summary->committing_line || summary->unended_line)
        return false;
    Statement plain = *file;
    plain.wants_no_outline = true;
    Script *script = script_open(arena, &plain, trusted_functions);
    Arena scratch = { 0 };
    enum { BEFORE, INSIDE, AFTER } place = file_is_wrapped(file) ? INSIDE : BEFORE;
    bool is_atomic = script != NULL;
    for (ScriptStep step; is_atomic && script_next(script, &scratch, &step); arena_reset(&scratch)) {
        bool takes_back = str_is(str_of(step.statement.verdict.verb), "rollback") || step.role == ROLE_ROLLBACK;
        if (place == BEFORE && step.role == ROLE_BEGIN)
            place = INSIDE;
        else if (place == INSIDE && step.role == ROLE_COMMIT && !step.chains)
            place = AFTER;
        else if (place == INSIDE)
            is_atomic = !takes_back && step.role != ROLE_BEGIN && step.role != ROLE_COMMIT;
        else
            is_atomic = step.statement.verdict.class == CLASS_READ &&
                        (step.role == ROLE_STATEMENT || step.role == ROLE_SETTING);
    }
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return is_atomic && !arena->exhausted;
}

const char *file_caveat(Arena *arena, const Statement *file, const char *trusted_functions) {
    const FileSummary *summary = &file->file;
    if (file->verdict.class == CLASS_READ)
        return NULL;
    if (summary->unended_line)
        return arena_printf(arena,
                            "The transaction that line %zu begins is never committed, so it will be rolled back.",
                            summary->unended_line);
    const char *cause = NULL;
    if (summary->committing_line)
        cause = arena_printf(arena, "%s commits at line %zu", engine_title(file->engine), summary->committing_line);
    else if (summary->refusing_line)
        cause = arena_printf(arena, "line %zu cannot run inside one", summary->refusing_line);
    else if (summary->control_line && !file_is_atomic(arena, file, trusted_functions))
        cause = arena_printf(arena, "it has its own, from line %zu", summary->control_line);
    if (!cause || summary->count == 1)
        return NULL;
    return arena_printf(
        arena, "The file is not one transaction, because %s. If a statement fails, earlier ones may stay applied.",
        cause);
}
