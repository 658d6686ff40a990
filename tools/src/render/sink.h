/* Values, and the interface through which a driver hands rows to whoever wants them. */
#ifndef AGENTDB_RENDER_SINK_H
#define AGENTDB_RENDER_SINK_H

#include "base/base.h"

/* A driver says what a value is; how it is shown is decided in render/ alone. */
typedef enum {
    VALUE_NULL,
    VALUE_BOOLEAN, /* "true" or "false" */
    VALUE_INTEGER, /* an optional minus and digits without leading zeros, of any size */
    VALUE_FLOAT,   /* the shortest exact form as a JSON number, or "NaN", "Infinity", "-Infinity" */
    VALUE_DECIMAL, /* a number that must keep its digits: a string in JSON, a number in a spreadsheet */
    VALUE_TEXT,    /* dates and the like too; shown as bytes if it is not UTF-8 */
    VALUE_BYTES,   /* the raw bytes */
    VALUE_JSON,    /* JSON text, nested in the answer; shown as text if it does not parse */
} ValueKind;

typedef struct {
    ValueKind kind;
    Str text;
    bool is_partial; /* text or bytes that the driver stopped reading past RowSink.cell_bytes */
} Value;

typedef struct {
    Str name;
    const char *type; /* the engine's name for it, or NULL */
} Column;

/* A notice or a warning, in the server's words. Any part may be empty. */
typedef struct {
    Str level, code, text, detail;
    bool is_cut;         /* it says that a value, or the result, is incomplete */
    size_t unseen_count; /* instead of all that: so many more that the server did not keep */
} ServerMessage;

/* A sink copies what it keeps, so a driver may reuse its memory after each call. A method returns false when
 * the sink wants no more, because it is full or has failed: a read then stops fetching, a write carries on. */
typedef struct RowSink RowSink;
struct RowSink {
    /* Once, before any row, and for zero rows too. Documents come without it. */
    bool (*columns)(RowSink *, const Column *, size_t count);
    /* One value a column. False also means that this row was left out. */
    bool (*row)(RowSink *, const Value *);
    /* A row that brings its own field names. False also means that it was left out. */
    bool (*document)(RowSink *, const Column *fields, const Value *, size_t count);

    /* Bounds that a driver may pass on to its server; 0 for none. */
    size_t fetch_rows; /* the sink will have refused a row by this many: its cap and one more */
    size_t cell_bytes; /* more of a text or bytes value than this is never shown */

    bool has_begun; /* the sink has been given something, so the read cannot start again */

    /* At any time. NULL where messages are not wanted, so that a driver need not fetch them. */
    void (*message)(RowSink *, const ServerMessage *);
};

INLINE void sink_tell(RowSink *sink, ServerMessage message) {
    if (sink && sink->message)
        sink->message(sink, &message);
}

#endif
