/* A plan that was run: where its time went, and where the planner was wrong. */
#ifndef AGENTDB_ENGINE_PLAN_TIMING_H
#define AGENTDB_ENGINE_PLAN_TIMING_H

#include "base/names.h"

typedef struct {
    const char *text;
    size_t depth;                /* greater than that of the step which it feeds */
    double estimated_rows, rows; /* of one loop; the first is negative where the engine has none */
    double loops, ms;            /* the time is of all loops, and includes the steps below */
    double own_ms;
    bool is_misjudged;
} PlanStep;

/* Steps stand in the order of the plan's lines. */
typedef struct {
    PlanStep *steps;
    size_t count;
    double ms;                 /* of the whole statement */
    const PlanStep *costliest; /* or NULL */
} PlanTiming;

INTERNAL void timing_add_step(Arena *, PlanTiming *, PlanStep);

/* Adds the steps among lines such as "-> Scan on t (cost=… rows=5) (actual time=0.1..0.2 rows=7 loops=1)". */
INTERNAL void timing_read_lines(Arena *, PlanTiming *, Names lines);

/* Fills in what follows from the steps. */
INTERNAL void timing_judge(Arena *, PlanTiming *);

#endif
