/* How a statement ended, in one vocabulary for the log, the terminal and the page; and the outcomes of recent
 * requests, which are kept for an hour so that every approver can tell them, whoever decided. */
#ifndef AGENTDB_APPROVAL_OUTCOME_H
#define AGENTDB_APPROVAL_OUTCOME_H

#include "base/json.h"
#include "base/names.h"

typedef enum {
    OUTCOME_STARTED, /* it may still be running */
    OUTCOME_DONE,
    OUTCOME_FAILED,
    OUTCOME_PARTIAL,
    OUTCOME_UNKNOWN,
    OUTCOME_DRY_RUN,
    OUTCOME_REFUSED,
    OUTCOME_DECLINED,
    OUTCOME_EXPIRED,
    OUTCOME_WITHDRAWN,
    OUTCOME_ABANDONED, /* its asker died while it waited */
    OUTCOME_COUNT
} Outcome;

/* From the members of those names, which log records and kept outcomes have alike. An absent one is empty. */
INTERNAL Outcome outcome_from(Str decision, Str outcome, Str ending);
INTERNAL Outcome outcome_of(const Json *record);

INTERNAL const char *outcome_name(Outcome);  /* for programs: "partial" */
INTERNAL const char *outcome_title(Outcome); /* for people: "partly applied" */
INTERNAL Outcome outcome_named(Str name);    /* OUTCOME_COUNT for none */

/* The rows that a read returned or a write changed, if the record truly has that; else NULL. */
INTERNAL const Json *outcome_count(const Json *record);

/* "Done: 3 rows affected." Nothing in it can steer a terminal. */
INTERNAL void outcome_add_sentence(Buffer *, const Json *record);

/* ---- Kept outcomes. Without one a person must look in the log, so no failure here fails a call. */

/* Keeps a JSON object for a request, with its summary and project (or NULL); and removes those that are too old. */
INTERNAL void outcome_keep(Arena *, const char *state_folder, const char *id, Str summary, const char *project,
                           Str outcome);
INTERNAL const Json *outcome_read(Arena *, const char *state_folder, const char *id);

/* The ids of the requests that ended last, at most that many, in the order of their asking. */
INTERNAL Names outcome_list(Arena *, const char *state_folder, size_t most);

#endif
