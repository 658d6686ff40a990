/* Extended JSON, in any of its forms, to BSON. What cannot be sent exactly fails the call. */
#ifndef AGENTDB_ENGINE_MONGODB_JSON_H
#define AGENTDB_ENGINE_MONGODB_JSON_H

#include "engine/mongodb/bson.h"

#ifndef AGENTDB_OMIT_MONGODB

/* A whole argument: an array, or a document, which is never taken for a wrapper. NULL is the empty document. */
INTERNAL bool mongodb_add_json(Call *, Buffer *, const char *key, const Json *);

/* One member of an object, under its own key. */
INTERNAL bool mongodb_add_member(Call *, Buffer *, const Json *member);

#endif
#endif
