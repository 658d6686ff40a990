/* What the plans of the SQL engines share. */
#ifndef AGENTDB_ENGINE_PLAN_SQL_H
#define AGENTDB_ENGINE_PLAN_SQL_H

#include "engine/plan/plan.h"
#include "guard/sql/names.h"

INTERNAL bool plan_sql_admit(Call *, Statement *);

/* Runs the statement with explain before it. An error's position is given back in the caller's own text. */
INTERNAL bool plan_ask(QueryPlan *, const char *explain, Rows *);

/* The same, where each row is a line of the plan. */
INTERNAL bool plan_ask_for_lines(QueryPlan *, const char *explain);

/* A plan may call a table by its alias. The catalog has been listed. */
INTERNAL CatalogTable *plan_find_table(const QueryPlan *, Str name);

/* Proposes an index from what the statement's own text asks of the table that the plan calls so. scan may be NULL. */
INTERNAL void plan_propose_from_text(QueryPlan *, PlanScan *scan, Str name);

#endif
