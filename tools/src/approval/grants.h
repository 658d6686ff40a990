/* A person's approval in advance, for small writes that can be undone. Each grant is a file in the state folder, so
 * every process sees it, and sees it go, at its next write. */
#ifndef AGENTDB_APPROVAL_GRANTS_H
#define AGENTDB_APPROVAL_GRANTS_H

#include "base/json.h"
#include "connection/profile.h"

enum { GRANT_USUAL_ROWS = 1000, GRANT_USUAL_MS = 15 * 60 * 1000, GRANT_LONGEST_MS = 8 * 60 * 60 * 1000 };

typedef struct Grant {
    const char *id;
    const char *scope;      /* from grant_scope */
    const char *connection; /* its name, or for a caller's own URI its address */
    const char *profile_id; /* NULL for such a URI */
    const char *project;    /* where it was given, or NULL */
    const char *asker;      /* the only one whom it serves, or NULL for anyone */
    const char *table;      /* the only one that may change, or NULL for any */
    int64_t max_rows;       /* of each write, with all that foreign keys add */
    int64_t expires_at;     /* on clock_wall_ms */
} Grant;

typedef struct {
    Grant *items; /* the first to end comes first */
    size_t count;
} Grants;

/* What ties a grant to one connection as it is now: with any other target_place, it has another scope. */
INTERNAL const char *grant_scope(Arena *, const Profile *);

/* A grant of the usual size for whoever made a request, on its connection. False, without failing the call, unless the
 * request is one that a grant would have covered. */
INTERNAL bool grant_for_request(const Json *request, Grant *);

/* Stores it, and fills in id and expires_at. The caller must have heard from a person. */
INTERNAL bool grants_add(Call *, const char *state_folder, Grant *, int64_t lasts_ms);

/* Those that are live, in every project. Others are removed. state_folder may be NULL. */
INTERNAL bool grants_list(Call *, const char *state_folder, Grants *);

/* Ends one that grants_list gave. */
INTERNAL bool grants_revoke(Call *, const char *state_folder, const Grant *);

/* What it lets through: writes by claude to table "orders" on shop that can be undone and change up to 50 rows each. */
INTERNAL const char *grant_describe(Arena *, const Grant *);

/* "15 minutes", "2 hours", rounded up. */
INTERNAL const char *grant_duration_text(Arena *, int64_t ms);

#endif
