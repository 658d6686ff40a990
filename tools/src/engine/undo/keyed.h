/* Undo for engines whose rows stand alone, each under one key: no row refers to another, and nothing cascades.
 *
 * Where such a write cannot be rolled back, its record goes to the disk first, unfinished: it has the images from
 * before, and only keys for after. The finished record replaces it. If that never comes, whatever the keys hold when
 * the record is next used counts as the write's result, and the person is told. */
#ifndef AGENTDB_ENGINE_UNDO_KEYED_H
#define AGENTDB_ENGINE_UNDO_KEYED_H

#include "engine/undo/undo.h"

/* What all of an engine's images hold. The first value is the key, and the second is never NULL. */
typedef struct {
    const char *const *columns; /* ends in NULL */
    const char *const *types;
    bool (*is_same)(Str image, Str other); /* for two whose bytes differ; NULL if those always differ */
} KeyedForm;

typedef struct {
    const char *table;
    Value key;
    Str before, after, now; /* images; a ptr is NULL where the key holds nothing */
    const UndoTable *home;  /* in a record that was read */
} KeyedRow;

typedef struct {
    const KeyedForm *form;
    KeyedRow *items;
    size_t count;
} KeyedRows;

/* Before a write that cannot be rolled back. */
INTERNAL bool keyed_keep_unfinished(Capture *, KeyedRows);

/* After it, whatever has become of the call, which this never fails: on a clock of its own it lets take_images (if
 * not NULL) fill in what is missing, and keeps the finished record. Otherwise the unfinished one stands. */
INTERNAL void keyed_finish(Capture *, KeyedRows *, bool (*take_images)(void *subject), void *subject);

/* Before the commit of a write that can be. */
INTERNAL bool keyed_keep(Capture *, KeyedRows);

/* The rows of the record, in the order in which they were changed. */
INTERNAL bool keyed_rows_of(const Restoration *, const KeyedForm *, KeyedRows *);

/* Once each row's `now` is filled in: finds the obstacles, and finishes the record and the rows if need be. */
INTERNAL bool keyed_check(Restoration *, KeyedRows *);

#endif
