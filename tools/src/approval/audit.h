/* The audit log: JSON lines in the state folder, which any number of threads and processes append to. */
#ifndef AGENTDB_APPROVAL_AUDIT_H
#define AGENTDB_APPROVAL_AUDIT_H

#include "base/call.h"
#include "base/json.h"

/* Opens a record with its version and the time. The caller adds members with json_add_key. */
INTERNAL void audit_start_record(Buffer *);

/* The log, held open for a run of records. Zero is closed. One thread at a time. */
typedef struct {
    bool is_open;
    int fd;
    int64_t opened_at;
    int64_t whole_size; /* a size at which it is known to end in a whole line */
} AuditFile;

/* Closes the record and appends it. A durable one is on the disk when this returns. False leaves the cause in
 * errno, and no half-built record is ever written. kept may be NULL; if not, audit_close must follow. */
INTERNAL bool audit_append(AuditFile *kept, const char *state_folder, Buffer *record, bool is_durable);
INTERNAL void audit_close(AuditFile *);

/* Where a record is. That holds while the log grows and rotates. */
typedef struct {
    uint64_t file, offset;
} AuditPlace;

/* Shows visit each statement's last record, newest first, until it returns false. The line lives only until then. It
 * has not been parsed, and may be damaged. */
typedef bool AuditVisitor(void *subject, Str line, AuditPlace);
INTERNAL bool audit_read(Call *, const char *state_folder, AuditVisitor *visit, void *subject);

/* A line's string member as it is written, escapes and all; or empty. No string can hold what it is found by. */
#define AUDIT_MEMBER(line, key) audit_member(line, STR("\"" key "\":\""))
INTERNAL Str audit_member(Str line, Str opening);

/* The last 16 hexadecimal digits of an id or a place. */
INTERNAL uint64_t audit_number(Str digits);

/* A number that changes whenever the log does. */
INTERNAL uint64_t audit_stamp(Arena *, const char *state_folder);

#endif
