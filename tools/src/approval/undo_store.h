/* Undo records, as owner-only files in the state folder. A file's name is its id and its state, so a rename changes
 * the state at once. Every function is safe between threads as between processes. */
#ifndef AGENTDB_APPROVAL_UNDO_STORE_H
#define AGENTDB_APPROVAL_UNDO_STORE_H

#include "base/call.h"
#include "engine/undo/record.h"

enum { UNDO_ID_LENGTH = 16, UNDO_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000 };

/* Hexadecimal: the time of the write, then random digits. So ids sort from oldest to newest. Zero is none. */
typedef struct {
    char text[UNDO_ID_LENGTH + 1];
} UndoId;

INTERNAL bool undo_id_from(Str text, UndoId *);
INTERNAL int64_t undo_id_time(const UndoId *);

typedef enum {
    RECORD_UNSURE, /* its write was about to commit, and nothing later is known */
    RECORD_READY,
    RECORD_USED, /* only its label is left */
    RECORD_MISSING,
} RecordState;

/* ---- Keeping */

/* When this returns, the record is on the disk, as an unsure one. An id of zero is filled in; otherwise that record
 * is replaced. It also clears away those that have expired. */
INTERNAL bool undo_store_put(Call *, const char *state_folder, UndoId *, Str label, const UndoRecord *);

/* Once the write's ending is known: the record becomes ready, or is removed. Needs no memory. */
INTERNAL void undo_store_settle(const char *state_folder, const UndoId *, bool is_committed);

/* ---- Using */

typedef struct {
    UndoId *ids; /* newest first */
    size_t count;
} UndoIds;

/* Those that are neither used nor expired. */
INTERNAL bool undo_store_list(Call *, const char *state_folder, UndoIds *);

/* Starts as { .state_folder, .id }. */
typedef struct {
    const char *state_folder;
    UndoId id;
    RecordState state;
    const Json *label;
    const char *fault; /* in lower case, why a file that is there cannot be read */
    UndoRecord record;
    bool is_held;
    int lock;
} StoredUndo;

/* The state and the label, or the whole record. False if it is missing or has a fault. */
INTERNAL bool undo_store_read_label(Arena *, StoredUndo *);
INTERNAL bool undo_store_read(Arena *, StoredUndo *);

/* Takes the sole right to use it, unless it is in use or used. After a success, undo_store_release must follow. */
INTERNAL bool undo_store_hold(StoredUndo *);
INTERNAL void undo_store_release(StoredUndo *, bool is_used);

#endif
