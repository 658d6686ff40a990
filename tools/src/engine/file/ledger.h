/* What has become of each statement of a file, through its commits, rollbacks and savepoints. */
#ifndef AGENTDB_ENGINE_FILE_LEDGER_H
#define AGENTDB_ENGINE_FILE_LEDGER_H

#include "engine/file/run.h"
#include "engine/steps.h"

typedef struct {
    const char *name;
    size_t index; /* of the statement that set it */
} LedgerSavepoint;

typedef struct {
    Call *call;
    FileReport *report;
    size_t capacity;
    size_t settled; /* the statements before this one are past any rollback */
    LedgerSavepoint *savepoints;
    size_t savepoint_count, savepoint_room;
    size_t exposed;     /* stored code may have committed the results before this one */
    bool fails_halfway; /* the statement that failed may have left part of its work */
} Ledger;

INTERNAL bool ledger_open(Ledger *, Call *, FileReport *, size_t statement_count);

/* Each statement gets one of these, in the file's order. */
INTERNAL void ledger_enter(Ledger *, const Transaction *, const Execution *, bool is_done);
INTERNAL void ledger_skip(Ledger *, const ScriptStep *);

/* The line of the first write that is not yet committed, or 0. */
INTERNAL size_t ledger_pending_line(const Ledger *);

/* After the transaction's end: settles the rest, corrects the run's count, and writes the aftermath. */
INTERNAL void ledger_close(Ledger *, Transaction *, Ending);

#endif
