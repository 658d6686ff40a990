/* A statement's plan on any engine: lines to read, and the large tables that it scans. */
#ifndef AGENTDB_ENGINE_PLAN_PLAN_H
#define AGENTDB_ENGINE_PLAN_PLAN_H

#include "engine/catalog/catalog.h"
#include "engine/plan/timing.h"

typedef struct {
    const char *table; /* as a statement would name it */
    int64_t rows;
    bool has_more_rows; /* rows is where counting stopped */
    size_t partitions;  /* of the table that are read, where it has any; rows is their sum */
    const char *fix;    /* the statement that would make an index for it, or NULL */
} PlanScan;

/* The columns that a condition compares with values. */
typedef struct {
    Names equal;
    const char *range; /* or NULL */
} PlanFilter;

/* Starts as { .session, .arena, .statement, .is_timed }. */
typedef struct QueryPlan {
    Session *session;
    Arena *arena;
    const Statement *statement; /* classified, and fit to be planned */
    bool is_timed;              /* the statement, a read, is run too */
    PlanTiming timing;
    Names lines;
    PlanScan *scans;
    size_t scan_count;
    Catalog catalog; /* for the sizes of tables */
    Names measured;
    const char *caveat; /* a sentence that says what the plan leaves out, or NULL */
} QueryPlan;

/* Whether a classified statement has a plan that can be had without running anything. It may change the statement. */
INTERNAL bool plan_admit(Session *, Statement *);

/* The planner's guess at how many rows a classified write would change. Negative unless it can be had quickly and
 * without running anything. A failure to get it is not the call's. */
INTERNAL int64_t plan_estimate_affected(Session *, const Statement *);

/* ---- For engines */

/* Fails the call, since the verdict leaves doubt that planning runs nothing. */
INTERNAL bool plan_refuse_doubt(Call *, const Verdict *);

/* The plan reads the whole of a table. Small ones and repeats are dropped, and give NULL. */
INTERNAL PlanScan *plan_add_scan(QueryPlan *, PlanScan);

/* The same for a table whose size must be asked for. It may be NULL. Failing to learn the size is no failure. */
INTERNAL PlanScan *plan_measure_scan(QueryPlan *, CatalogTable *);

/* Reads a table's columns and indexes, for plan_propose_index. False, but no failure, if they cannot be had. */
INTERNAL bool plan_describe(QueryPlan *, CatalogTable *);

/* Gives the scan a fix, unless the filter is empty or an index for it exists and was passed over. */
INTERNAL void plan_propose_index(QueryPlan *, PlanScan *, const CatalogTable *, PlanFilter);

#endif
