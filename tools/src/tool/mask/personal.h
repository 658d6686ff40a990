/* Whether a column looks as if it held personal data or secrets. Each answer is a noun such as "email address". */
#ifndef AGENTDB_TOOL_MASK_PERSONAL_H
#define AGENTDB_TOOL_MASK_PERSONAL_H

#include "base/text.h"

/* By the last words of a name in any style: billingEmail, phone_number. NULL if it does not. */
INTERNAL const char *personal_by_name(Arena *, Str name);

/* By one value. NULL if it does not. */
INTERNAL const char *personal_by_shape(Str value);

#endif
