/* A write that has outgrown what was shown, or cannot be undone as was promised, goes back to the person. */
#ifndef AGENTDB_TOOL_QUERY_AGAIN_H
#define AGENTDB_TOOL_QUERY_AGAIN_H

#include "engine/change/impact.h"
#include "tool/job.h"

/* Starts as { .notice_count }, that of the job's answer before the first attempt. */
typedef struct {
    size_t notice_count;
    Impact impact; /* what was shown, if anything has been */

    /* Set by an attempt that was rolled back for it, in lower case: why the impact no longer holds. */
    const char *outdated;
    const char *why_no_record; /* why the record that was promised could not be kept, if that was the reason */
    int repeats;
} Attempt;

/* Once an attempt has been recorded: whether there is to be another. If so, the job has forgotten the first, and has a
 * fresh impact that says why it is asked again; failing to get that fails the call. */
INTERNAL bool attempt_again(Job *, Attempt *);

#endif
