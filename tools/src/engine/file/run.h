/* A file of SQL, statement by statement, with the truth about each. */
#ifndef AGENTDB_ENGINE_FILE_RUN_H
#define AGENTDB_ENGINE_FILE_RUN_H

#include "engine/transaction.h"

typedef enum { STATUS_NOT_RUN, STATUS_DONE, STATUS_FAILED, STATUS_ROLLED_BACK, STATUS_UNKNOWN } StatementStatus;

/* A file can hold half a million of these. */
typedef struct {
    int64_t affected_rows; /* negative where there is no count */
    uint32_t line;
    uint8_t status; /* a StatementStatus */
    bool writes;    /* a rollback leaves one that does not as done */
} FileResult;

/* A run of a file has one. Its sink gets one statement's rows after another, each with columns of their own. */
struct FileReport {
    /* Once a statement has succeeded and is the last of results. It may yet be rolled back. False has failed the call.
     */
    bool (*after_statement)(FileReport *);

    FileResult *results; /* one for each statement, unless the file never started */
    size_t count;
    size_t line;           /* of the one that is running, or 0 */
    const char *aftermath; /* after a failure or a rollback: sentences on what stays applied, and what does not */
};

/* For engine/transaction.c, with the driver attached. It stops at the first failure, and ends the transaction. */
INTERNAL Ending file_run(Transaction *);

INTERNAL const char *statement_status_name(StatementStatus);

#endif
