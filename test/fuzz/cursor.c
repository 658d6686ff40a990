/* MongoDB's cursors. Anyone can compute a seal, so the input is tried as it is, and then sealed as a value. */
#include "fuzz.h"

#include "engine/mongodb/cursor.h"

static void read_every_way(MongodbTask *task) {
    MongodbValue values[3];
    int64_t position;
    for (size_t count = 1; count <= COUNT_OF(values); count++) {
        task->call->error = (Error){ 0 };
        EXPECT(mongodb_cursor_read(task, values, count) || task->call->error.kind == ERROR_VALIDATION);
    }
    task->call->error = (Error){ 0 };
    EXPECT(!mongodb_cursor_read_position(task, &position) || position >= 0);
}

static void fuzz(Call *call, Str input) {
    Run run = { 0 };
    MongoRequest request = { .collection = "orders", .cursor = input.ptr };
    MongodbTask task = { .call = call, .run = &run, .request = &request, .database = "shop" };
    read_every_way(&task);
    if (input.len && mongodb_cursor_issue(&task, &(MongodbValue){ (uint8_t)input.ptr[0], str_skip(input, 1) }, 1)) {
        request.cursor = run.next_cursor;
        read_every_way(&task);
    }
}
