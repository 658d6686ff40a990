/* The reader of undo records. Whatever it has taken in, even of a damaged file, must survive being written again. */
#include "fuzz.h"

#include "base/file.h"
#include "engine/undo/format.h"

#include <sys/mman.h>
#include <unistd.h>

static Str written(Arena *arena, const UndoRecord *record) {
    Str bytes;
    int fd = memfd_create("record", 0);
    EXPECT(fd >= 0 && undo_format_write(arena, fd, STR("{}"), record) && lseek(fd, 0, SEEK_SET) == 0 &&
           file_read_all(arena, fd, SIZE_MAX, &bytes));
    close(fd);
    return bytes;
}

static void expect_whole(Arena *arena, const UndoTable *table, Str image) {
    Buffer key = { .arena = arena };
    size_t count = 0;
    Value value;
    image_add_part(&key, image, table->key);
    for (Str rest = image; image_next(&rest, &value);)
        count++;
    EXPECT(count == (image.ptr ? table->columns.count : 0));
}

static void fuzz(Call *call, Str input) {
    Arena *arena = &call->arena;
    UndoRecord record = { .arena = arena }, again = { .arena = arena }, damaged = { .arena = arena };
    Str label;
    const char *fault = undo_format_read(input, &label, &record);
    EXPECT(fault || !undo_format_read_label(input, &label));
    for (size_t t = 0; t < record.table_count; t++)
        for (size_t i = 0; i < record.tables[t]->row_count; i++) {
            expect_whole(arena, record.tables[t], record.tables[t]->rows[i].before);
            expect_whole(arena, record.tables[t], record.tables[t]->rows[i].after);
        }

    Str bytes = written(arena, &record);
    EXPECT(!undo_format_read(bytes, &label, &again));
    UndoRecord inverse = undo_record_inverse(&again), back = undo_record_inverse(&inverse);
    EXPECT(str_equal(written(arena, &back), bytes));
    char *flipped = (char *)arena_copy(arena, bytes).ptr;
    flipped[str_hash(input) % bytes.len] ^= 1;
    EXPECT(undo_format_read((Str){ flipped, bytes.len }, &label, &damaged));
}
