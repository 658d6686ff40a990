/* A table as text and as JSON. Each form says all that the other does. */
#ifndef AGENTDB_TOOL_SCHEMA_FORMS_H
#define AGENTDB_TOOL_SCHEMA_FORMS_H

#include "engine/catalog/catalog.h"

/* From the longest to the shortest. DETAIL_VALUES is shown as DETAIL_FULL, once the values have been read. */
typedef enum { DETAIL_FULL, DETAIL_SUMMARY, DETAIL_NAMES, DETAIL_VALUES } Detail;

/* Whole lines, in which nothing can steer a terminal. */
INTERNAL void schema_add_text(Buffer *, const Catalog *, const CatalogTable *, Detail);

/* One element of an array: an object or, at DETAIL_NAMES, the same string as in the text. */
INTERNAL void schema_add_json(Buffer *, const Catalog *, const CatalogTable *, Detail);

/* Two of its members, each left out where it would be empty. */
INTERNAL void schema_add_triggers(Buffer *, const CatalogTable *);
INTERNAL void schema_add_policies(Buffer *, const CatalogTable *);

/* The same for a routine, whose definition is given only in full. */
INTERNAL void schema_add_routine_text(Buffer *, const CatalogRoutine *, Detail);
INTERNAL void schema_add_routine_json(Buffer *, const CatalogRoutine *, Detail);

INTERNAL Names schema_trigger_events(Arena *, const CatalogTrigger *);

/* In thousandths. Only none gives 0, and only all gives 1000. */
INTERNAL int schema_permille(double share);

/* A table's label, with its kind unless that goes without saying. */
INTERNAL const char *schema_name_and_kind(const Catalog *, const CatalogTable *);

#endif
