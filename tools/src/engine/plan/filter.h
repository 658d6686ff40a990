/* The columns by which an index could find the rows that a condition asks for. */
#ifndef AGENTDB_ENGINE_PLAN_FILTER_H
#define AGENTDB_ENGINE_PLAN_FILTER_H

#include "engine/plan/plan.h"
#include "guard/sql/tokenizer.h"

/* Reads a statement, or given is_condition a condition alone, for the table's columns that are compared with a value,
 * and that no OR, NOT or function keeps from an index. alias is what the text calls the table. Good enough for a
 * proposal, and no ground for a decision. */
INTERNAL PlanFilter filter_of_sql(Arena *, Tokenizer, bool is_condition, const CatalogTable *, Str alias);

#endif
