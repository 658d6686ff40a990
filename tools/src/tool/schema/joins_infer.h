/* Foreign keys that nothing declares, guessed from names: customer_id and CustomerId lead to customers. */
#ifndef AGENTDB_TOOL_SCHEMA_JOINS_INFER_H
#define AGENTDB_TOOL_SCHEMA_JOINS_INFER_H

#include "engine/catalog/catalog.h"

/* Adds them to a catalog whose declared ones have been read. */
INTERNAL bool joins_infer_links(Catalog *);

#endif
