#include "engine/undo/format.h"

#include "base/file.h"
#include "base/number.h"
#include "base/sha256.h"

#include <errno.h>

#define UNDO_FORMAT_MAGIC "agentdb undo "

enum {
    UNDO_FORMAT_BLOCK = 64 * 1024,
    UNDO_FORMAT_SUM = 64, /* a SHA-256 in hex */
    UNDO_FORMAT_MOST_COLUMNS = 32767,
};

/* ---- Numbers go seven bits a byte, lowest first, with the top bit set on all but the last. */

static void undo_format_add_number(Buffer *out, size_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer_add_char(out, (char)(number | 0x80));
    buffer_add_char(out, (char)number);
}

static bool undo_format_take_number(Str *rest, size_t *number) {
    *number = 0;
    for (unsigned shift = 0; rest->len && shift <= 28; shift += 7) {
        unsigned char byte = (unsigned char)rest->ptr[0];
        *rest = str_skip(*rest, 1);
        *number |= (size_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

void undo_format_add_bytes(Buffer *out, Str bytes) {
    undo_format_add_number(out, bytes.len);
    buffer_add(out, bytes);
}

bool undo_format_take_bytes(Str *rest, Str *bytes) {
    size_t length;
    if (!undo_format_take_number(rest, &length) || length > rest->len)
        return false;
    *bytes = (Str){ rest->ptr, length };
    *rest = str_skip(*rest, length);
    return true;
}

size_t undo_format_bytes_size(size_t length) {
    size_t size = length + 1;
    for (; length >= 0x80; length >>= 7)
        size++;
    return size;
}

/* ---- The checksum is a chain over blocks, so that a writer needs only one block in memory. */

static Sha256 undo_format_chain(Sha256 so_far, Str block) {
    char both[2 * UNDO_FORMAT_SUM];
    Sha256 own = sha256_of(block);
    memcpy(both, so_far.hex, UNDO_FORMAT_SUM);
    memcpy(both + UNDO_FORMAT_SUM, own.hex, UNDO_FORMAT_SUM);
    return sha256_of((Str){ both, sizeof both });
}

static Sha256 undo_format_sum(Sha256 sum, Str bytes) {
    while (bytes.len) {
        Str block = { bytes.ptr, bytes.len < UNDO_FORMAT_BLOCK ? bytes.len : UNDO_FORMAT_BLOCK };
        sum = undo_format_chain(sum, block);
        bytes = str_skip(bytes, block.len);
    }
    return sum;
}

/* ---- Writing */

typedef struct {
    int fd;
    Buffer pending;
    Sha256 sum;
} UndoWriter;

/* Writes the whole blocks that are pending, or with is_last all that is. */
static bool undo_format_flush(UndoWriter *writer, bool is_last) {
    Buffer *pending = &writer->pending;
    if (pending->arena->exhausted) {
        errno = ENOMEM;
        return false;
    }
    Str ready = { pending->data, is_last ? pending->len : pending->len - pending->len % UNDO_FORMAT_BLOCK };
    if (!ready.len)
        return true;
    writer->sum = undo_format_sum(writer->sum, ready);
    if (!file_write_all(writer->fd, ready))
        return false;
    pending->len -= ready.len;
    memmove(pending->data, pending->data + ready.len, pending->len);
    return true;
}

static void undo_format_add_description(Buffer *out, const UndoTable *table) {
    undo_format_add_bytes(out, str_of(table->schema));
    undo_format_add_bytes(out, str_of(table->name));
    undo_format_add_bytes(out, str_of(table->label));
    undo_format_add_number(out, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        undo_format_add_bytes(out, str_of(table->columns.items[i]));
        undo_format_add_bytes(out, str_of(i < table->types.count ? table->types.items[i] : NULL));
    }
    undo_format_add_number(out, table->key.count);
    for (size_t i = 0; i < table->key.count; i++)
        undo_format_add_number(out, table->key.at[i]);
}

bool undo_format_write(Arena *arena, int fd, Str label, const UndoRecord *record) {
    UndoWriter writer = { .fd = fd, .pending = { .arena = arena }, .sum = sha256_of(STR("")) };
    Buffer *out = &writer.pending;
    buffer_printf(out, UNDO_FORMAT_MAGIC "%d\n%.*s\n", UNDO_FORMAT_VERSION, STR_ARG(label));
    undo_format_add_bytes(out, str_of(record->settings));
    undo_format_add_number(out, record->table_count);
    for (size_t t = 0; t < record->table_count && !arena->exhausted; t++) {
        const UndoTable *table = record->tables[t];
        undo_format_add_description(out, table);
        undo_format_add_number(out, table->row_count);
        for (size_t i = 0; i < table->row_count; i++) {
            undo_format_add_bytes(out, table->rows[i].before);
            undo_format_add_bytes(out, table->rows[i].after);
            if (!undo_format_flush(&writer, false))
                return false;
        }
    }
    return undo_format_flush(&writer, true) && file_write_all(fd, (Str){ writer.sum.hex, UNDO_FORMAT_SUM });
}

/* ---- Reading */

static bool undo_format_take_name(Arena *arena, Str *rest, const char **name) {
    Str bytes;
    if (!undo_format_take_bytes(rest, &bytes) || memchr(bytes.ptr, '\0', bytes.len))
        return false;
    *name = arena_string(arena, bytes);
    return true;
}

static bool undo_format_take_description(Arena *arena, Str *rest, UndoTable *table) {
    size_t columns, parts;
    if (!undo_format_take_name(arena, rest, &table->schema) || !undo_format_take_name(arena, rest, &table->name) ||
        !undo_format_take_name(arena, rest, &table->label) || !undo_format_take_number(rest, &columns) || !columns ||
        columns > UNDO_FORMAT_MOST_COLUMNS)
        return false;
    if (!*table->schema)
        table->schema = NULL;
    if (!*table->label)
        table->label = NULL;
    for (const char *name, *type; table->columns.count < columns && !arena->exhausted;) {
        if (!undo_format_take_name(arena, rest, &name) || !undo_format_take_name(arena, rest, &type))
            return false;
        names_add(arena, &table->columns, name);
        names_add(arena, &table->types, type);
    }
    if (!undo_format_take_number(rest, &parts) || !parts || parts > columns)
        return false;
    while (table->key.count < parts) {
        size_t *column = ARENA_PUSH(arena, table->key.at, table->key.count);
        if (!column || !undo_format_take_number(rest, column) || *column >= columns)
            return false;
    }
    return true;
}

static bool undo_format_take_image(Str *rest, size_t columns, Str *image) {
    if (!undo_format_take_bytes(rest, image))
        return false;
    if (!image->len) {
        image->ptr = NULL;
        return true;
    }
    Str values = *image;
    Value value;
    while (columns && image_next(&values, &value))
        columns--;
    return !columns && !values.len;
}

static bool undo_format_take_table(Str *rest, UndoRecord *record) {
    UndoTable description = { 0 }, *table;
    size_t rows;
    if (!undo_format_take_description(record->arena, rest, &description) || !undo_format_take_number(rest, &rows) ||
        !(table = undo_record_add_table(record, description)))
        return false;
    for (UndoRow row; rows; rows--)
        if (!undo_format_take_image(rest, table->columns.count, &row.before) ||
            !undo_format_take_image(rest, table->columns.count, &row.after) || !undo_record_add_row(record, table, row))
            return false;
    return true;
}

static const char *undo_format_take_label(Str *rest, Str *label) {
    Str digits;
    int64_t version;
    if (!str_take(rest, UNDO_FORMAT_MAGIC) || !str_cut(*rest, '\n', &digits, rest) ||
        !number_to_integer(digits, &version) || version < 1)
        return UNDO_FORMAT_DAMAGED;
    if (version > UNDO_FORMAT_VERSION)
        return "a later release of agentdb wrote it";
    return str_cut(*rest, '\n', label, rest) ? NULL : UNDO_FORMAT_DAMAGED;
}

const char *undo_format_read_label(Str bytes, Str *label) {
    return undo_format_take_label(&bytes, label);
}

const char *undo_format_read(Str bytes, Str *label, UndoRecord *record) {
    Str rest = bytes;
    const char *fault = undo_format_take_label(&rest, label);
    if (fault || rest.len < UNDO_FORMAT_SUM)
        return fault ? fault : UNDO_FORMAT_DAMAGED;
    rest.len -= UNDO_FORMAT_SUM;
    bytes.len -= UNDO_FORMAT_SUM;

    size_t tables;
    if (!undo_format_take_name(record->arena, &rest, &record->settings) || !undo_format_take_number(&rest, &tables))
        return UNDO_FORMAT_DAMAGED;
    for (; tables; tables--)
        if (!undo_format_take_table(&rest, record))
            return UNDO_FORMAT_DAMAGED;
    Sha256 sum = undo_format_sum(sha256_of(STR("")), bytes);
    return rest.len || memcmp(sum.hex, rest.ptr, UNDO_FORMAT_SUM) != 0 ? UNDO_FORMAT_DAMAGED : NULL;
}
