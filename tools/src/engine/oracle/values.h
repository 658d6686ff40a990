/* Oracle's column types: the form in which each is fetched, and how that becomes a value. */
#ifndef AGENTDB_ENGINE_ORACLE_VALUES_H
#define AGENTDB_ENGINE_ORACLE_VALUES_H

#include "base/buffer.h"
#include "engine/oracle/conn.h"

#ifndef AGENTDB_OMIT_ORACLE

typedef struct OracleType OracleType;

/* One fetched value that is not NULL, on its way to the sink. */
typedef struct {
    OracleLink *link;
    const OracleType *type;
    Str bytes;        /* as fetched */
    void *descriptor; /* instead, where the type has one */
    uint8_t form;     /* SQLCS_NCHAR for the national character set */
    int8_t scale;
    size_t cell_bytes; /* as in RowSink */
    Buffer text;       /* empty, for the value's text */
} OracleCell;

struct OracleType {
    uint16_t described_as;
    const char *name, *national_name;
    uint16_t fetched_as;
    uint32_t size;       /* in bytes; 0 where the column's size or a descriptor decides */
    uint32_t descriptor; /* its type, or 0 */
    ValueKind kind;
    bool (*convert)(OracleCell *, Value *); /* NULL where the bytes are the value */
};

/* NULL, with the call failed, for a type that cannot be fetched. */
INTERNAL const OracleType *oracle_type_for(Call *, uint16_t described_as, Str column_name);

#endif
#endif
