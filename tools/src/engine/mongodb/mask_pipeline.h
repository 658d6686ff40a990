/* A pipeline as it must be sent under masks: every collection that it reads has its masked fields replaced first. */
#ifndef AGENTDB_ENGINE_MONGODB_MASK_PIPELINE_H
#define AGENTDB_ENGINE_MONGODB_MASK_PIPELINE_H

#include "engine/mask/veil.h"

/* Starts as { .veil, .out.arena }. */
typedef struct {
    Veil *veil;
    Buffer out;
    const char *masked; /* the first collection with masked fields that it reads, or NULL */
    const char *view;   /* the outermost one that it is the definition of, or NULL */
    size_t view_depth;
} MaskedPipeline;

/* A collection's masked paths. The veil objects if it is hidden, or is a view that leads to either. */
INTERNAL Names masked_pipeline_open(MaskedPipeline *, const char *collection);

/* Adds to an open array the stages that mask those paths, and then the caller's own, which may be NULL. */
INTERNAL void masked_pipeline_add(MaskedPipeline *, Names paths, const Json *stages);

/* The names of the database's collections, as the keys of a map; NULL when the call has failed. */
INTERNAL const NameMap *masked_collections(Session *);

INTERNAL bool masked_collection_is_hidden(Session *, const char *schema, const char *collection);

#endif
