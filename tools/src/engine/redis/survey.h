/* A bounded look at the keys: by SCAN, never by KEYS. */
#ifndef AGENTDB_ENGINE_REDIS_SURVEY_H
#define AGENTDB_ENGINE_REDIS_SURVEY_H

#include "engine/session.h"

#ifndef AGENTDB_OMIT_REDIS

typedef struct {
    Str *keys; /* each once */
    size_t count;
    bool is_partial;
    const char *notice; /* the driver's, such as that it covers one node only; or NULL */
} KeySurvey;

/* The first ten thousand keys or so. */
INTERNAL bool redis_survey_keys(Session *, KeySurvey *);

#endif
#endif
