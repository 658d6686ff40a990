/* A run's results as db_query's answer. */
#ifndef AGENTDB_TOOL_QUERY_REPORT_H
#define AGENTDB_TOOL_QUERY_REPORT_H

#include "render/result.h"
#include "tool/job.h"

/* For a run that succeeded, and a result that is finished. */
INTERNAL void report_result(Job *, const Run *, const Result *);

/* After any run: keeps the password out of the server's messages, and marks the answer as cut if they say so. */
INTERNAL void report_messages(Job *);

#endif
