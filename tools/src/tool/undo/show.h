/* A record as a caller or a person sees it. Only here do its values become output. */
#ifndef AGENTDB_TOOL_UNDO_SHOW_H
#define AGENTDB_TOOL_UNDO_SHOW_H

#include "engine/change/impact.h"
#include "engine/undo/undo.h"
#include "tool/job.h"

/* Fills in what taking the record back would do. */
INTERNAL void undo_show_impact(Job *, const Restoration *, Impact *);

/* Fails the call (policy) and names the rows that are in the way, in place of any error that it has. */
INTERNAL bool undo_show_obstacles(Job *, const Obstacles *, const char *id, const char *hint);

/* Answers with a row for each record that can be used: those of job->profile, or else of the project. */
INTERNAL bool undo_show_list(Job *);

#endif
