/* An update as the stages of a pipeline, so that a read can show what it would make of a document. */
#ifndef AGENTDB_ENGINE_MONGODB_FORECAST_H
#define AGENTDB_ENGINE_MONGODB_FORECAST_H

#include "guard/statement.h"

/* Appends the stages as JSON, each after a comma. Returns NULL, or the part of the update that no stage is sure to
 * mean in the same way. */
INTERNAL const char *mongodb_add_forecast(Buffer *, const MongoRequest *);

#endif
