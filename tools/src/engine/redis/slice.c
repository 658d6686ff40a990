#include "engine/redis/slice.h"

#ifndef AGENTDB_OMIT_REDIS

#include "engine/redis/key_patterns.h"

/* The keys that a scan looks at. One that is paged shows its whole batch, so that must be small. */
enum { SLICE_SCAN_COUNT = 10000, SLICE_PAGED_SCAN_COUNT = 1000, SLICE_SCAN_COUNT_FOR_ALL = 1000000 };

/* The command that reads a key of each type. */
static const struct SliceReader {
    const char *type, *command, *ending;
    SlicePaging paging;
    bool is_whole;
} slice_readers[] = {
    { "string", "GET", .is_whole = true },
    { "ReJSON-RL", "JSON.GET", .is_whole = true },
    { "hash", "HSCAN", .paging = SLICE_BY_CURSOR },
    { "set", "SSCAN", .paging = SLICE_BY_CURSOR },
    { "list", "LRANGE", .paging = SLICE_BY_OFFSET },
    { "zset", "ZRANGE", " WITHSCORES", .paging = SLICE_BY_OFFSET },
    { "stream", "XRANGE", .paging = SLICE_BY_FIRST_CELL },
    { NULL, "TYPE", .is_whole = true },
};

static void slice_add_range(Buffer *command, const Slice *slice) {
    Arena *arena = command->arena;
    long long rows = slice->rows ? slice->rows : SLICE_SCAN_COUNT_FOR_ALL;
    if (slice->paging == SLICE_BY_OFFSET)
        buffer_printf(command, " %lld %lld", (long long)slice->offset, slice->rows ? slice->offset + rows - 1 : -1);
    else if (slice->paging == SLICE_BY_CURSOR)
        buffer_printf(command, " %s COUNT %lld", slice->after ? key_word(arena, str_of(slice->after)) : "0", rows);
    else
        buffer_printf(command, " %s + COUNT %lld",
                      slice->after ? key_word(arena, str_of(arena_printf(arena, "(%s", slice->after))) : "-", rows);
}

void slice_add_redis(const Catalog *catalog, const CatalogTable *table, Slice *slice, Buffer *arguments) {
    Arena *arena = catalog->arena;
    const char *word = key_word_of_shown(arena, table->name);
    const struct SliceReader *reader = slice_readers;
    while (reader->type && strcmp(table->kind, reader->type) != 0)
        reader++;
    Buffer command = { .arena = arena };
    slice->paging = table->is_pattern ? SLICE_BY_CURSOR : reader->paging;
    if (table->is_pattern) {
        buffer_printf(&command, "SCAN %s MATCH %s COUNT %d", slice->after ? key_word(arena, str_of(slice->after)) : "0",
                      word,
                      !slice->rows      ? SLICE_SCAN_COUNT_FOR_ALL
                      : slice->is_paged ? SLICE_PAGED_SCAN_COUNT
                                        : SLICE_SCAN_COUNT);
    } else {
        buffer_printf(&command, "%s %s", reader->command, word);
        if (!reader->is_whole)
            slice_add_range(&command, slice);
        buffer_add_string(&command, reader->ending);
    }
    json_add_string_member(arguments, "query", buffer_text(&command).ptr);
}

#endif
