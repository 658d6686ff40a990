/* What SHOW GRANTS says of this session, its active roles included. information_schema leaves out in silence whatever
 * a user may not see, so only this tells "none" from "not shown". */
#ifndef AGENTDB_ENGINE_MYSQL_GRANTS_H
#define AGENTDB_ENGINE_MYSQL_GRANTS_H

#include "engine/session.h"

#ifndef AGENTDB_OMIT_MYSQL

typedef struct {
    Names items;                  /* privileges, without their lists of columns; or roles, in their quotes */
    Str scope;                    /* as written after ON; empty where it grants roles */
    const char *database, *table; /* NULL for all. Without a table, the database is a pattern as LIKE takes it */
} MyGrant;

typedef struct {
    MyGrant *items;
    size_t count;
} MyGrants;

INTERNAL bool my_grants_read(Session *, MyGrants *);

/* Whether the privilege is held on a table; without one on a database; without either on the whole server. */
INTERNAL bool my_grants_allow(MyGrants, const char *privilege, const char *database, const char *table);

#endif
#endif
