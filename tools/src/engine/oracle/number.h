/* Oracle's NUMBER to text and back, exactly. The client's own conversion follows the locale, and rounds. */
#ifndef AGENTDB_ENGINE_ORACLE_NUMBER_H
#define AGENTDB_ENGINE_ORACLE_NUMBER_H

#include "base/buffer.h"
#include "engine/oracle/oci.h"
#include "render/sink.h"

#ifndef AGENTDB_OMIT_ORACLE

/* A length, a byte for sign and exponent, and up to 20 digits in base 100. */
typedef struct {
    uint8_t bytes[OCI_NUMBER_SIZE];
} OracleNumber;

/* Appends it without an exponent, and says whether it is an integer, a decimal or an infinity (VALUE_FLOAT).
 * VALUE_NULL: the bytes are no number. */
INTERNAL ValueKind oracle_number_add(Buffer *, const OracleNumber *);

/* From a JSON number. False if NUMBER has too few digits or too small a range for it. */
INTERNAL bool oracle_number_parse(Str, OracleNumber *);

#endif
#endif
