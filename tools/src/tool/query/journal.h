/* What the query path writes to the audit log. Without a state folder, nothing. */
#ifndef AGENTDB_TOOL_QUERY_JOURNAL_H
#define AGENTDB_TOOL_QUERY_JOURNAL_H

#include "tool/job.h"

/* For Context.journal_cache: spares a front that makes many calls most system calls. Safe from any thread. */
INTERNAL JournalCache *journal_cache_new(void);
INTERNAL void journal_cache_free(JournalCache *);

/* Starts as { .statement, .affected_rows = -1 }. */
typedef struct {
    const Statement *statement;
    bool is_allowed; /* it passed the gates */
    int64_t affected_rows;
    const char *id; /* set by journal_before, to tie the two records together */
} JournalEntry;

/* Who is calling, as the person and the log are told. */
INTERNAL Str journal_asker(Arena *, const Job *);

/* What every record says of a statement, as a JSON object. */
INTERNAL Str journal_describe(Job *, const Statement *);

/* Before anything but a read runs. If it cannot be recorded the call fails, and it must not run. */
INTERNAL bool journal_before(Job *, JournalEntry *);

/* After every statement, refused ones too; it also tells an approver the outcome. Never fails the call. */
INTERNAL void journal_after(Job *, const JournalEntry *);

/* Once a call, for every tool: lets the page follow the project in which agentdb was last used. */
INTERNAL void journal_note_project(Job *);

#endif
