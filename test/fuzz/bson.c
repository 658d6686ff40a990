/* MongoDB's documents as JSON. After the character that chooses the format come a document's elements. */
#include "replies.h"

#include "engine/mongodb/values.h"

static void fuzz(Call *call, Str input) {
    Result result;
    replies_start(&result, call, &input);
    Buffer bytes = { .arena = &call->arena };
    mongodb_begin(&bytes, NULL);
    buffer_add(&bytes, input);
    mongodb_end(&bytes, 0);
    MongodbOutput output = { .call = call, .sink = &result.sink };
    bson_t document;
    EXPECT(mongodb_view(arena_copy(&call->arena, buffer_text(&bytes)), &document));
    mongodb_give(&output, &document, NULL);
    arena_free(&output.scratch);
    replies_finish(&result, true);
}
