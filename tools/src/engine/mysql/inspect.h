/* Connector/C checks either all of a certificate or nothing, and only against the address that it dials. Where that
 * will not do, we check the certificate on a connection of our own, and the library then accepts that very one alone.
 */
#ifndef AGENTDB_ENGINE_MYSQL_INSPECT_H
#define AGENTDB_ENGINE_MYSQL_INSPECT_H

#include "engine/mysql/conn.h"

#ifndef AGENTDB_OMIT_MYSQL

INTERNAL bool mydb_must_inspect(const Target *, const Tls *);

/* Before the login, on its thread. A failure records only the cause and the hint. */
INTERNAL bool mydb_inspect(Call *, MydbConn *, const Host *way, unsigned seconds);

#endif
#endif
