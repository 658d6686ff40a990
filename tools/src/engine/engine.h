/* An engine is one object in one folder. It supplies steps; what to do with them is decided once, above it. */
#ifndef AGENTDB_ENGINE_ENGINE_H
#define AGENTDB_ENGINE_ENGINE_H

#include "base/names.h"
#include "engine/driver.h"

struct CatalogSource;
struct ChangeDialect;
struct Checks;
struct Impact;
struct MaskMethods;
struct QueryPlan;
struct Role;
struct Session;
struct UndoMethods;

/* Everything that differs between engines. A part that an engine lacks is NULL. */
typedef struct {
    const char *row_noun;     /* what a table holds: "row" */
    const char *narrowing;    /* how to ask for fewer of them, as the start of a sentence */
    bool cursor_follows_rows; /* its cursor goes on after the last row that was taken, not after a whole batch */

    const Driver *(*driver)(void);

    /* After a run that succeeded: sentences about mistakes that the server takes for no error. It never fails. */
    Names (*review)(struct Session *, const Run *);

    const struct CatalogSource *(*catalog)(struct Session *); /* once connected; NULL when memory runs out */

    /* Refuses a statement that has no plan, or whose planning might run something; or else fits it to be planned. */
    bool (*admit_to_plan)(Call *, Statement *);
    bool (*plan)(struct QueryPlan *);
    int64_t (*estimate)(struct QueryPlan *); /* the rows that a write would change, by its plan; or negative */

    bool (*ping)(struct Session *); /* the least that makes a round trip */
    bool (*role)(struct Role *);
    const struct Checks *(*checks)(void);

    /* Sets *doubt to why the catalog does not vouch for the code that a statement calls (or, strictly, can reach at
     * all), in lower case; or to NULL. */
    bool (*witness)(struct Session *, const Statement *, bool is_strict, const char **doubt);

    /* Fails the call for a write that is malformed, so that nobody is asked about it. */
    bool (*check_write)(struct Session *, const Statement *);
    bool (*impact)(struct Impact *);
    const struct ChangeDialect *(*changes)(struct Session *); /* a SQL engine's, once connected */
    const struct UndoMethods *(*undo)(void);

    const struct MaskMethods *(*masks)(void); /* without them, a connection with rules runs nothing */
} Engine;

/* What the SQL engines have in common, to start their objects with. */
#define ENGINE_SQL_WORDS .row_noun = "row", .narrowing = "Narrow the statement with WHERE, or aggregate or page in it"

/* NULL, with the call failed, for an engine that this build omits. */
INTERNAL const Engine *engine_for(Call *, EngineId);

#endif
