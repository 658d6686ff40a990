/* The step of the query path at which a person is asked. */
#ifndef AGENTDB_TOOL_QUERY_CONSENT_H
#define AGENTDB_TOOL_QUERY_CONSENT_H

#include "tool/query/preview.h"

/* True once a person has approved exactly this statement on job->profile, or a grant of theirs covers it; else the call
 * has failed. It holds no connection while it waits. The caller starts the call's clock again afterwards. Whatever the
 * result, journal_after must follow: it tells the approver the outcome and ends job->ticket. shown gets the impact that
 * the person saw, unless it has one already. */
INTERNAL bool consent_obtain(Job *, const Statement *, Impact *shown);

/* An "approval" id that reaches a tool is none that its front knows, and fails the call. */
INTERNAL bool consent_lacks_id(Job *);

#endif
