/* The query path's part in undo: whether a write could be taken back, and keeping its record. */
#ifndef AGENTDB_TOOL_UNDO_KEEP_H
#define AGENTDB_TOOL_UNDO_KEEP_H

#include "approval/undo_store.h"
#include "engine/change/impact.h"
#include "engine/undo/undo.h"
#include "tool/job.h"

/* Sets is_undoable and why_not. Under keepUndo, a write that cannot be undone fails the call, but for a dry run. */
INTERNAL bool keeping_judge(Job *, Impact *);

/* One write's record, from before the write until it has ended. Starts as { .job, .statement }. */
typedef struct {
    Capture capture;
    Job *job;
    const Statement *statement;
    UndoId id; /* zero while there is no record */
    bool is_kept;
} Keeping;

/* Just before session_write: joins the run, if a record is wanted. shown is the impact on which a person or a grant
 * decided, or NULL. Where that says that the write can be undone, it does not stand without its record. */
INTERNAL bool keeping_begin(Keeping *, Run *, const Impact *shown);

/* For a caller that has the record ready. */
INTERNAL bool keeping_put(Keeping *, const UndoRecord *);

/* After the write, however it ended: confirms the record and puts it in the answer, or removes it. */
INTERNAL void keeping_end(Keeping *);

#endif
