/* What an engine supplies so that masks hold on it, and its judgement of one statement. */
#ifndef AGENTDB_ENGINE_MASK_VEIL_H
#define AGENTDB_ENGINE_MASK_VEIL_H

#include "engine/mask/mask.h"

/* A stretch of the caller's text, and what stands for it in the text that is sent. */
typedef struct {
    Str old;
    const char *text;
} VeilEdit;

typedef struct Veil Veil;
struct Veil {
    Session *session;
    Arena *arena;
    const Statement *statement;
    const char *mask, *hide; /* the rules in force; either may be NULL */
    bool is_read;            /* so it may be rewritten; anything else runs exactly as it was shown, or not at all */

    const char *objection; /* why it cannot run as it is, in lower case; or NULL */
    const char *advice;    /* a way to rewrite it, in full sentences */
    bool is_forbidden;     /* it touches something hidden, so no person is asked either */

    Statement *rewritten; /* classified, to be sent in its place; or NULL */
    VeilEdit *edits;      /* SQL: in the order of the text, so that an error's position can be traced back */
    size_t edit_count;
    bool gives_values;  /* to masked columns */
    bool touches_masks; /* it names a table that has masked columns, which the server's words may quote */

    /* What becomes of its rows. */
    bool shows_plan;         /* which quotes the rewritten statement, secret and all */
    bool shows_monitor;      /* InnoDB's, whose first sections quote statements and rows */
    bool gives_only_counts;  /* it returns none of its own */
    Names veiled;            /* the columns that get pseudonyms on their way out */
    const char *all_but;     /* or all of them do, but for these words */
    bool withholds;          /* those get the bare prefix, which no guess can be compared with */
    const char *name_column; /* a row is left out where this column, or for "" the first, names something hidden */
    const char *name_schema; /* where those names are; NULL for the connection's database */
    Names trusted; /* tables with no masked column when last seen: a row that shows one now is not passed on */
};

typedef struct MaskMethods {
    /* Fills in the veil. False has failed the call. */
    bool (*judge)(Veil *);

    /* As in mask.h, but called only where there are such rules. */
    bool (*hides)(Session *, const char *schema, const char *table);
    bool (*covers)(Session *, const char *schema, const char *table, const char *column);
    bool (*check_rules)(Session *);

    /* A server's message about a write, if it can quote nothing but names, or with its values taken out; or NULL. */
    const char *(*clean_message)(Arena *, const char *code, const char *message);

    bool quotes_values;                /* see mask_without_secret */
    const char *telling_plan;          /* found in a plan of a format that shows real values elsewhere too; or NULL */
    bool hashes_otherwise;             /* its pseudonyms cannot be computed here, so rows on their way out get none */
    const struct MaskDialect *dialect; /* a SQL engine's */
} MaskMethods;

/* Only the first objection is kept, but a ban replaces it. Both return true, as the call has not failed. */
INTERNAL bool veil_object(Veil *, const char *advice, const char *format, ...) PRINTF_LIKE(3, 4);
INTERNAL bool veil_forbid(Veil *, const char *noun, const char *name);

/* Notes that the statement uses this masked column; or, without a column, this key. */
INTERNAL void veil_touch(Veil *, const char *table, const char *column);

/* Sends a copy of the statement with this text instead. Returns the copy, or NULL when the call has failed. */
INTERNAL Statement *veil_rewrite(Veil *, Statement, Str text);

/* The mask rules in force, or NULL. */
INTERNAL const char *veil_mask_rules(const Session *);

#endif
