/* What only the connected server can tell about how it reads a text. */
#ifndef AGENTDB_GUARD_SERVER_H
#define AGENTDB_GUARD_SERVER_H

#include "base/base.h"

/* The ways in which a session can depart from its dialect's defaults. */
enum {
    MODE_ANSI_QUOTES = 1 << 0,          /* MySQL: "text" is a name */
    MODE_NO_BACKSLASH_ESCAPES = 1 << 1, /* MySQL */
    MODE_BRACKET_NAMES = 1 << 2,        /* MariaDB's MSSQL: [text] is a name */
    MODE_ORACLE = 1 << 3,               /* MariaDB's other grammar */
    MODE_BACKSLASH_ESCAPES = 1 << 4,    /* PostgreSQL with standard_conforming_strings off */
    MODE_UNKNOWN = 1 << 5,              /* one that agentdb has never heard of, under which nothing is proven */
};

/* Zero is a server with its dialect's defaults, whose release is not known. */
typedef struct {
    unsigned modes;
    bool is_mariadb;
    unsigned long release; /* of MySQL or MariaDB: 10.11.2 is 101102 */
} ServerReading;

/* The modes that a value of MySQL's sql_mode stands for. */
INTERNAL unsigned server_modes_of_sql_mode(Str sql_mode, bool is_mariadb);

#endif
