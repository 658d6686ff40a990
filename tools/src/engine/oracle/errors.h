/* Oracle's errors as ours. Those that fail the call return false. */
#ifndef AGENTDB_ENGINE_ORACLE_ERRORS_H
#define AGENTDB_ENGINE_ORACLE_ERRORS_H

#include "engine/oracle/conn.h"

#ifndef AGENTDB_OMIT_ORACLE

enum {
    ORA_INVALID_IDENTIFIER = 904,
    ORA_NO_SUCH_TABLE = 942,
    ORA_CANCELLED = 1013,
    ORA_DEFINITION_CHANGED = 1466,
    ORA_SPLIT_CHARACTER = 22831,
    ORA_COMPILED_WITH_ERRORS = 24344,
};

typedef struct {
    int32_t code; /* 0 if the library gave none */
    char text[OCI_ERROR_MAXMSG_SIZE2];
} OracleFault;

/* What the last function had to say along with that status. It needs no call, so any thread may ask. */
INTERNAL void oracle_read_fault(const OracleConn *, int status, OracleFault *);

INTERNAL bool oracle_fail_login(Call *, const Target *, const Tls *, const OracleFault *);

/* Whether a function's status is success. If not, the call fails with the reason. */
INTERNAL bool oracle_ok(OracleLink *, int status);

#endif
#endif
