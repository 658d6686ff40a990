/* Whether code that cannot be rewritten could reach masked or hidden values: a function's body, a trigger's, or a
 * statement without an outline. It goes by names alone, so any mention of a guarded table counts. */
#ifndef AGENTDB_ENGINE_MASK_REACH_H
#define AGENTDB_ENGINE_MASK_REACH_H

#include "engine/mask/survey.h"
#include "guard/sql/tokenizer.h"

/* Starts as { .session }. */
typedef struct {
    Session *session;
    bool is_scouting;      /* it only asks whether the rules matter, so a dump's executable comments may pass */
    bool fires_triggers;   /* of any table that is named */
    const char *way;       /* the first that was found, as it would follow "it": names table "users"; or NULL */
    const char *hidden;    /* a hidden table that the text names, or else what it names that leads to one; or NULL */
    bool is_hidden_behind; /* it is the latter */
    const char *entry;     /* the outermost stored code that is being followed, or NULL */
    NameMap followed;
    size_t depth;
} Reach;

/* Each returns whether a way has been found, by this call or an earlier one. A failed call counts as one. */
INTERNAL bool reach_through_text(Reach *, Tokenizer);
INTERNAL bool reach_through_function(Reach *, const char *schema, const char *name);

/* Those that the catalog's owner has defined, and whose symbols the text holds. */
INTERNAL bool reach_through_operators(Reach *, Str text);

/* A table's triggers. They may name the table itself, but none of its masked columns. */
INTERNAL bool reach_through_triggers(Reach *, const MaskTable *);

/* Bans the statement for the hidden table that was found. */
INTERNAL void reach_forbid(Veil *, const Reach *);

/* Whether it is a system table or function that shows values. schema may be NULL. */
INTERNAL bool reach_is_door(const Session *, const char *schema, const char *name);

#endif
