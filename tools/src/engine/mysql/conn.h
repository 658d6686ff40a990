/* A connection to MySQL or MariaDB, through either's client library. Our names start with mydb_, since mysql_
 * and my_ are the libraries'. */
#ifndef AGENTDB_ENGINE_MYSQL_CONN_H
#define AGENTDB_ENGINE_MYSQL_CONN_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_MYSQL

#include <errmsg.h>
#include <mysql.h>

#ifdef MARIADB_PACKAGE_VERSION
#define MYDB_HAS_CONNECTOR_C
typedef my_bool MydbFlag;
#else
typedef bool MydbFlag;
#endif

/* The session as the server set it up, before any setting of ours. */
typedef struct {
    bool is_mariadb;
    unsigned long release; /* 10.11.2 is 101102 */
    const char *sql_mode, *time_zone, *system_time_zone;
    const char *host_name, *port; /* tell servers behind one address apart */
    int64_t statement_limit_ms;   /* 0 for none */
    bool has_init_connect;
} MydbFacts;

typedef struct {
    Conn base;
    Arena arena;
    MYSQL *mysql;
    int socket;
    unsigned long id; /* what KILL takes */
    int64_t login_ms; /* how long connecting took */
    MydbFacts facts;

    /* The way back to the same server. */
    Target target;
    Tls tls;
} MydbConn;

/* Tries the target's hosts in turn. */
INTERNAL MydbConn *mydb_connect(Call *, const Target *, const Tls *);
INTERNAL void mydb_disconnect(MydbConn *);

/* The setting that bounds a statement's time, or NULL on a server too old to have one. */
INTERNAL const char *mydb_time_limit_name(const MydbConn *);

/* An interrupt for a Watch: ends the session, here at once and then on the server, which rolls it back. */
INTERNAL void mydb_sever(void *conn);

#endif
#endif
