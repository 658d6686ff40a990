/* What a session knows of its connection's masks. engine/mask/mask.h has the functions. */
#ifndef AGENTDB_ENGINE_MASK_STATE_H
#define AGENTDB_ENGINE_MASK_STATE_H

#include "base/name_map.h"
#include "base/names.h"

/* Starts as { .state_folder, .reveals, .are_dormant }. */
typedef struct {
    const char *state_folder; /* holds the secret behind the pseudonyms */
    bool reveals;             /* a person at the page asked for real values; what is hidden stays so */
    bool are_dormant;         /* the rules are other databases', and bind nothing before mask_wake */

    const char *exposure; /* after mask_admit: how the write could reach masked values, in lower case; or NULL */
    bool is_near_values;  /* it names a table that has masked columns, so the server may quote them */
    bool is_given_values; /* it puts values of its own into such columns */
    bool is_consented;    /* a person was told of the exposure, and approved */

    Names touched;   /* the masked columns that statements have used, as table.column */
    Names unmatched; /* the rules that match nothing, as far as the catalog has been seen */

    int lifts;
    const char *secret;
    struct MaskSurvey *survey; /* taken from the connection, which gets it back */
    Arena survey_memory;
    bool is_survey_new; /* it was made during this call */
    NameMap described;  /* the tables that were looked up during this call, by their places in tables */
    struct MaskTable **tables;
    size_t table_count;
} Masks;

#endif
