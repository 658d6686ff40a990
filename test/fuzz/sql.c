/* The tokenizer, the SQL classifier and the outline, in the dialect that the first byte chooses. */
#include "fuzz.h"

#include "guard/classify.h"
#include "guard/words.h"

/* Drivers send the body, or a script's parts. Judged alone, that must be what it was judged to be in place. */
static void expect_same_alone(Arena *arena, const Statement *judged) {
    Statement alone = { .engine = judged->engine, .text = arena_copy(arena, judged->verdict.body) };
    classify(arena, &alone, NULL);
    EXPECT(alone.verdict.class == judged->verdict.class || alone.verdict.class == CLASS_INVALID);
}

static void expect_inside(const Statement *statement, Str span) {
    EXPECT(!span.ptr || outline_span_holds(statement->verdict.body, span));
}

/* The outline changes nothing about the verdict, and a whole one agrees with it. */
static void expect_outline_to_agree(Arena *arena, const Statement *judged) {
    const Outline *outline = judged->outline;
    const Verdict *verdict = &judged->verdict;
    Statement bare = {
        .engine = judged->engine, .text = judged->text, .server = judged->server, .wants_no_outline = true
    };
    classify(arena, &bare, NULL);
    EXPECT(bare.verdict.class == verdict->class && strcmp(bare.verdict.reason, verdict->reason) == 0);
    for (size_t i = 0; i < outline->relation_count; i++)
        expect_inside(judged, outline->relations[i].item);
    if (outline->unplaced)
        return;
    EXPECT(verdict->class != CLASS_READ || !outline->write_count);
    EXPECT(!outline->write || outline->explained.ptr || str_is(str_of(verdict->verb), outline->write->verb));
    for (size_t i = 0; i < outline->write_count; i++) {
        const OutlineWrite *write = &outline->writes[i];
        EXPECT(write->target_count > 0);
        EXPECT(write->where.ptr || !words_contain("update delete", str_of(write->verb)) || verdict->lacks_where);
        expect_inside(judged, write->where);
        for (Str rows = write->rows, row; outline_next_item(judged, &rows, &row);)
            expect_inside(judged, outline_inside(judged, row));
    }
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
    if (class != CLASS_SCRIPT) {
        expect_same_alone(&call->arena, &statement);
        expect_outline_to_agree(&call->arena, &statement);
    }
    for (size_t i = 0; i < statement.part_count; i++)
        expect_same_alone(&call->arena, &statement.parts[i]);
}
