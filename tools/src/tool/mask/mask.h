/* A connection's masks, and the columns that look as if they needed one. */
#ifndef AGENTDB_TOOL_MASK_MASK_H
#define AGENTDB_TOOL_MASK_MASK_H

#include "tool/job.h"

/* For the command line and the page. It answers with the lists mask, hide and unmatched, and with suggestions, each a
 * rule and why. No value is ever part of it. With the argument apply, the suggested rules are saved. */
INTERNAL const Tool *mask_tool(void);

#endif
