/* The names that each engine has built in. tools/builtins draws them from the engines themselves. */
#ifndef AGENTDB_GUARD_SQL_BUILTINS_H
#define AGENTDB_GUARD_SQL_BUILTINS_H

#include "guard/words.h"

typedef enum {
    BUILTINS_POSTGRES,              /* pure functions in pg_catalog */
    BUILTINS_POSTGRES_SYNTAX,       /* keywords that no function can be called by without quotes */
    BUILTINS_POSTGRES_STANDARD,     /* pure functions in information_schema */
    BUILTINS_POSTGRES_IMPURE_UNARY, /* impure, and callable as value.name */
    BUILTINS_MYSQL,                 /* pure functions and reserved words of every MySQL and MariaDB */
    BUILTINS_MYSQL_VARYING,         /* those of some of their releases only */
    BUILTINS_MYSQL_TOUCHING,        /* those of the two above that name a stored function unless "(" touches them */
    BUILTINS_SQLITE,                /* pure functions */
    BUILTINS_SQLITE_SYNTAX,
} BuiltinList;

INTERNAL SortedWords builtins(BuiltinList);

/* From the first up to, but without, the end. Release 10.11.2 is 101102. */
typedef struct {
    unsigned long first, end;
} Releases;

enum { BUILTINS_NO_END = 999999 };

/* The releases that have the name at that index of BUILTINS_MYSQL_VARYING. */
INTERNAL Releases builtins_varying_releases(size_t index, bool is_mariadb);

/* Pure functions, and the words of its syntax that cannot name a function. From Oracle's SQL reference. */
INTERNAL SortedWords builtins_of_oracle(void);

#endif
