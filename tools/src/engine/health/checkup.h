/* A look at what makes a database slow or will stop it. An engine gathers the facts; what they mean is decided here,
 * once. Nothing is changed: a fix is only text. */
#ifndef AGENTDB_ENGINE_HEALTH_CHECKUP_H
#define AGENTDB_ENGINE_HEALTH_CHECKUP_H

#include "engine/catalog/catalog.h"

typedef enum { CHECK_ACTIVITY, CHECK_LOCKS, CHECK_SLOW, CHECK_INDEXES, CHECK_STORAGE, CHECK_COUNT } CheckKind;

typedef enum { SEVERITY_INFO, SEVERITY_MEDIUM, SEVERITY_HIGH } Severity;

/* Text that does not apply is NULL. */
typedef struct {
    Severity severity;
    const char *kind, *subject;
    const char *evidence; /* whole sentences */
    const char *fix;
    double weight; /* ranks those of one severity */
    const char *session, *user;
    Names blocked_by;
    double seconds;        /* of a session */
    const char *statement; /* without its literals */
} Finding;

/* Starts as { .session, .arena, .kind }. */
typedef struct Checkup {
    Session *session;
    Arena *arena;
    CheckKind kind;
    Catalog catalog; /* listed, for indexes and storage */
    Finding *findings;
    size_t count;
    Names notes; /* sentences: what could not be looked at and why, and what the figures cover */
} Checkup;

/* What an engine supplies. A check that has no meaning on it is NULL. */
typedef struct Checks {
    bool (*run[CHECK_COUNT])(Checkup *);
    /* Statements, for fixes. */
    const char *(*add_index)(Arena *, const CatalogTable *, Names columns);
    const char *(*drop_index)(Arena *, const CatalogTable *, const CatalogIndex *);
} Checks;

/* Whether the engine has this check. */
INTERNAL bool checkup_applies(const Checkup *);

/* Leaves the findings ranked, the gravest first. */
INTERNAL bool checkup_run(Checkup *);

/* ---- For engines */

#define CHECKUP_NOTE(checkup, ...) \
    names_add((checkup)->arena, &(checkup)->notes, arena_printf((checkup)->arena, __VA_ARGS__))

INTERNAL void checkup_add(Checkup *, Finding);

/* Reads past the masks, so the caller answers for what it shows. If the server refuses, there are no rows, the result
 * is false, and the call goes on; `lack`, unless it is NULL, is then noted with the server's reason. */
INTERNAL bool checkup_ask(Checkup *, Statement, const char *lack, Rows *);
INTERNAL bool checkup_ask_text(Checkup *, const char *statement, const char *lack, Rows *);

/* 0 for NULL and for a column that is not there. */
INTERNAL double checkup_number(const Row *, const char *column);

/* The table that a row's "home" and "name" speak of; NULL if it is hidden or none of the user's. */
INTERNAL CatalogTable *checkup_table(Checkup *, const Row *);

/* Someone else's statement as it may be shown: short, and without literals, as in the audit log. */
INTERNAL const char *checkup_redact(Checkup *, Statement);

/* For people: "3.2 MB", "5 minutes". */
INTERNAL const char *checkup_size(Arena *, double bytes);
INTERNAL const char *checkup_duration(Arena *, double seconds);

/* Runs of one statement, which has been redacted. Those with the same subject and text are added up. */
typedef struct {
    const char *subject, *statement;
    double calls, total_ms;
} StatementCost;

INTERNAL void checkup_add_costs(Checkup *, StatementCost *, size_t count);

#endif
