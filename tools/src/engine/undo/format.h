/* An undo record as bytes. tools/docs/undo.md describes the format; every later release must read it. */
#ifndef AGENTDB_ENGINE_UNDO_FORMAT_H
#define AGENTDB_ENGINE_UNDO_FORMAT_H

#include "engine/undo/record.h"

enum { UNDO_FORMAT_VERSION = 1 };
#define UNDO_FORMAT_DAMAGED "it is damaged"

/* Streams a record to fd, after a label: one line of JSON that says what it is of. False leaves the cause in errno. */
INTERNAL bool undo_format_write(Arena *, int fd, Str label, const UndoRecord *);

/* The label, from any start of the bytes that holds it. Nothing vouches for it until the rest is read. Both functions
 * return NULL, or else what is wrong, in lower case. */
INTERNAL const char *undo_format_read_label(Str bytes, Str *label);

/* Fills a record that starts as { .arena }. Its images point into the bytes. */
INTERNAL const char *undo_format_read(Str bytes, Str *label, UndoRecord *);

/* A length and then that many bytes. */
INTERNAL void undo_format_add_bytes(Buffer *, Str);
INTERNAL bool undo_format_take_bytes(Str *rest, Str *bytes);
INTERNAL size_t undo_format_bytes_size(size_t length);

#endif
