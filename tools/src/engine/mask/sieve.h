/* A sink in front of the caller's, which does to rows what a veil says. */
#ifndef AGENTDB_ENGINE_MASK_SIEVE_H
#define AGENTDB_ENGINE_MASK_SIEVE_H

#include "engine/mask/veil.h"

typedef struct {
    RowSink sink;
    RowSink *inner;
    const Veil *veil;
    const char *secret;
    bool is_stale; /* a trusted table has gained a masked column, so nothing was passed on */

    const Column *columns; /* the result's */
    size_t count;
    Arena scratch; /* for one row */
} Sieve;

/* Returns the sink to run with: inner itself, if the veil asks for nothing. Neither may move until sieve_end. */
INTERNAL RowSink *sieve_start(Sieve *, const Veil *, RowSink *inner);
INTERNAL void sieve_end(Sieve *);

#endif
