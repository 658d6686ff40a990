/* A name that is not UTF-8 is printed as \x and hex, and may come back that way. */
#ifndef AGENTDB_GUARD_REDIS_PRINTED_H
#define AGENTDB_GUARD_REDIS_PRINTED_H

#include "base/base.h"

/* For the last of a command's words so far, which was written without quotes and lies in bytes: if it names a key, a
 * field or a member in that form, decodes it in place. Hex that spells UTF-8 is never printed, and stays text. */
INTERNAL void printed_decode_name(Str *words, size_t count, char *bytes);

#endif
