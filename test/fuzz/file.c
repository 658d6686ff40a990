/* A file of SQL, in the dialect that the first byte chooses. */
#include "fuzz.h"

#include "guard/classify.h"
#include "guard/script/script.h"

/* What the server is sent must be one statement, and a query among reads must be a read when it stands alone. */
static void expect_same_alone(Arena *arena, const ScriptStep *step) {
    const Statement *judged = &step->statement;
    if (judged->verdict.class > CLASS_WRITE || step->copy_data.ptr)
        return;
    Statement alone = { .engine = judged->engine, .text = judged->text, .server = judged->server };
    classify(arena, &alone, NULL);
    EXPECT(alone.part_count == 0);
    EXPECT(step->role != ROLE_STATEMENT || alone.verdict.class <= judged->verdict.class ||
           alone.verdict.class == CLASS_INVALID);
}

static void fuzz(Call *call, Str input) {
    static const EngineId engines[] = { ENGINE_POSTGRES, ENGINE_MYSQL, ENGINE_SQLITE, ENGINE_ORACLE };
    Statement file = { .engine = engines[fuzz_choice(&input, COUNT_OF(engines))], .is_file = true };
    file.text = input;
    classify(&call->arena, &file, NULL);
    EXPECT(file.verdict.class != CLASS_UNKNOWN && file.verdict.class != CLASS_SCRIPT);
    EXPECT(!utf8_is_valid(input) || utf8_is_valid(str_of(file.verdict.reason)));
    classify_add_redacted(&(Buffer){ .arena = &call->arena }, &file);
    if (file.verdict.class == CLASS_INVALID)
        return;

    Script *script = script_open(&call->arena, &file, NULL);
    Arena scratch = { 0 };
    StatementClass strictest = CLASS_READ;
    const char *at = input.ptr;
    size_t count = 0, line = 1;
    for (ScriptStep step; script_next(script, &scratch, &step); arena_reset(&scratch), count++) {
        const Statement *statement = &step.statement;
        EXPECT(step.span.len && step.span.ptr >= at && outline_span_holds(input, step.span));
        EXPECT(!step.copy_data.ptr || outline_span_holds(step.span, step.copy_data));
        EXPECT(statement->text.len && strlen(statement->text.ptr) == statement->text.len);
        for (; at < step.span.ptr; at++)
            line += *at == '\n';
        EXPECT(step.line == line);
        strictest = statement->verdict.class > strictest ? statement->verdict.class : strictest;
        expect_same_alone(&scratch, &step);
    }
    EXPECT(strictest == file.verdict.class && count == file.file.count);
    arena_free(&scratch);
}
