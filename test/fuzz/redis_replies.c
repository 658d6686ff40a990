/* A Redis server's bytes. After the character that chooses the format comes a command, a line feed, and its reply. */
#include "replies.h"

#include "engine/redis/rows.h"
#include "guard/classify.h"

static void fuzz(Call *call, Str input) {
    Result result;
    replies_start(&result, call, &input);
    Statement statement = { .engine = ENGINE_REDIS };
    RedisWire wire = { .link.fd = -1, .owed = 1 }; /* so that reading past the reply is a lost connection */
    str_cut(input, '\n', &statement.text, &wire.link.received);
    statement.text = arena_copy(&call->arena, statement.text);
    classify(&call->arena, &statement, NULL);
    Run run = { .target = &(Target){ .password = "secret" }, .statement = &statement, .sink = &result.sink };
    const char *refusal = NULL;
    if (statement.verdict.class != CLASS_INVALID)
        EXPECT(redis_deliver(call, &wire, &run, &refusal) == call_ok(call) && wire.owed >= 0);
    replies_finish(&result, true);
}
