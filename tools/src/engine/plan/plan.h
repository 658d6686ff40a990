/* A statement's plan on any engine: lines to read, and the large tables that it scans. */
#ifndef AGENTDB_ENGINE_PLAN_PLAN_H
#define AGENTDB_ENGINE_PLAN_PLAN_H

#include "engine/catalog/catalog.h"

typedef struct {
    const char *table; /* as a statement would name it */
    int64_t rows;
    bool has_more_rows; /* rows is where counting stopped */
} PlanScan;

/* Starts as { .session, .arena, .statement }. */
typedef struct QueryPlan {
    Session *session;
    Arena *arena;
    const Statement *statement; /* classified, and fit to be planned */
    Names lines;
    PlanScan *scans;
    size_t scan_count;
    Catalog catalog; /* for the sizes of tables */
    Names measured;
    const char *caveat; /* a sentence that says what the plan leaves out, or NULL */
} QueryPlan;

/* The plan reads the whole of a table. Small ones and repeats are dropped. */
INTERNAL void plan_add_scan(QueryPlan *, PlanScan);

/* The same for a table whose size must be asked for. It may be NULL. Failing to learn the size is no failure. */
INTERNAL void plan_measure_scan(QueryPlan *, CatalogTable *);

#endif
