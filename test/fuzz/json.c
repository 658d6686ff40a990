/* JSON, and what is made of it for MongoDB: a verdict, and BSON. */
#include "fuzz.h"

#include "engine/mongodb/json.h"
#include "guard/classify.h"

static Str compact(Arena *arena, const Json *value) {
    Buffer text = { .arena = arena };
    json_add_value(&text, value);
    return buffer_text(&text);
}

static StatementClass class_of(Arena *arena, MongoAction action, Str text) {
    Statement statement = { .engine = ENGINE_MONGODB, .text = text, .mongo.action = action };
    classify(arena, &statement, NULL);
    classify_add_redacted(&(Buffer){ .arena = arena }, &statement);
    return statement.verdict.class;
}

static void expect_valid_bson(Call *call, const Json *value) {
    Buffer bytes = { .arena = &call->arena };
    bson_t document;
    size_t start = mongodb_begin(&bytes, NULL);
    if (!mongodb_add_json(call, &bytes, "value", value))
        return;
    mongodb_end(&bytes, start);
    EXPECT(mongodb_view(buffer_text(&bytes), &document) && bson_count_keys(&document) == 1);
}

static void fuzz(Call *call, Str input) {
    Arena *arena = &call->arena;
    MongoAction action = (MongoAction)fuzz_choice(&input, MONGO_DELETE_ONE + 1);
    StatementClass class = class_of(arena, action, input);
    const Json *value = json_parse(arena, input, NULL);
    Buffer exact = { .arena = arena };
    EXPECT(json_add_exact(&exact, input) == (value != NULL));
    if (!value)
        return;
    EXPECT(json_parse(arena, buffer_text(&exact), NULL));
    Str written = compact(arena, value);
    const Json *again = json_parse(arena, written, NULL);
    EXPECT(again && str_equal(compact(arena, again), written) && class_of(arena, action, written) == class);
    if (class != CLASS_INVALID)
        expect_valid_bson(call, value);
}
