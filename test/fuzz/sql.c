/* The tokenizer and the SQL classifier, in the dialect that the first byte chooses. */
#include "fuzz.h"

#include "guard/classify.h"

/* Drivers send the body, or a script's parts. Judged alone, that must be what it was judged to be in place. */
static void expect_same_alone(Arena *arena, const Statement *judged) {
    Statement alone = { .engine = judged->engine, .text = arena_copy(arena, judged->verdict.body) };
    classify(arena, &alone, NULL);
    EXPECT(alone.verdict.class == judged->verdict.class || alone.verdict.class == CLASS_INVALID);
}

static void fuzz(Call *call, Str input) {
    static const EngineId engines[] = { ENGINE_POSTGRES, ENGINE_MYSQL, ENGINE_SQLITE, ENGINE_ORACLE };
    Statement statement = { .engine = engines[fuzz_choice(&input, COUNT_OF(engines))] };
    statement.text = input;
    classify(&call->arena, &statement, NULL);
    StatementClass class = statement.verdict.class;
    EXPECT(class != CLASS_UNKNOWN && utf8_is_valid(str_of(statement.verdict.reason)));
    classify_add_redacted(&(Buffer){ .arena = &call->arena }, &statement);
    if (class == CLASS_INVALID)
        return;
    classify_check_placeholders(call, &statement);
    EXPECT((class == CLASS_SCRIPT) == (statement.part_count > 1));
    if (class != CLASS_SCRIPT)
        expect_same_alone(&call->arena, &statement);
    for (size_t i = 0; i < statement.part_count; i++)
        expect_same_alone(&call->arena, &statement.parts[i]);
}
