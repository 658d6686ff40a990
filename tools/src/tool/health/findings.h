/* db_health with check. */
#ifndef AGENTDB_TOOL_HEALTH_FINDINGS_H
#define AGENTDB_TOOL_HEALTH_FINDINGS_H

#include "tool/job.h"

/* In CheckKind's order, then NULL. */
INTERNAL const char *const *findings_check_names(void);

INTERNAL bool findings_give(Job *);

#endif
