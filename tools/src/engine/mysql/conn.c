#include "engine/mysql/conn.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "base/clock.h"
#include "base/number.h"
#include "connection/host.h"
#include "engine/mysql/errors.h"
#include "engine/mysql/inspect.h"
#include "engine/watch.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    MYDB_LOGIN_SECONDS = 30, /* for a call without a deadline */
    MYDB_KILL_MS = 1000,     /* to connect again and send a KILL */
};

/* A login runs on a thread that may be left behind, so the connection owns all that it reads. */
typedef struct {
    MydbConn conn;
    unsigned seconds;
    bool is_in, lacks_tls;
    Call inspection; /* of the certificate, where that is done beforehand */
} MydbLogin;

/* Both libraries start by ignoring SIGPIPE, which is the host program's to decide. */
static void mydb_start_library(void) {
    struct sigaction hosts;
    sigaction(SIGPIPE, NULL, &hosts);
    mysql_library_init(0, NULL, NULL);
    sigaction(SIGPIPE, &hosts, NULL);
}

static MYSQL *mydb_new_handle(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, mydb_start_library);
    return mysql_init(NULL);
}

/* ---- What the two libraries do differently */

#ifdef MYDB_HAS_CONNECTOR_C

static int mydb_socket_of(MYSQL *mysql) {
    return mysql_get_socket(mysql);
}

static bool mydb_set_security(MYSQL *mysql, TlsLevel level) {
    /* Not mysql_clear_password or dialog, which hand the password to whoever asks. */
    const char *plugins = "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec";
    my_bool encrypts = (my_bool)(level != TLS_OFF), verifies = (my_bool)(level == TLS_VERIFIED);
    return !mysql_options(mysql, MARIADB_OPT_RESTRICTED_AUTH, plugins) &&
           !mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &encrypts) &&
           !mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
}

#else

static int mydb_socket_of(MYSQL *mysql) {
    return mysql->net.fd;
}

static bool mydb_set_security(MYSQL *mysql, TlsLevel level) {
    static const unsigned modes[] = { [TLS_VERIFIED] = SSL_MODE_VERIFY_IDENTITY,
                                      [TLS_AUTHORITY] = SSL_MODE_VERIFY_CA,
                                      [TLS_UNVERIFIED] = SSL_MODE_REQUIRED,
                                      [TLS_OFF] = SSL_MODE_DISABLED };
    bool yes = true, no = false;
    return !mysql_options(mysql, MYSQL_ENABLE_CLEARTEXT_PLUGIN, &no) &&
           !mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &yes) &&
           !mysql_options(mysql, MYSQL_OPT_SSL_MODE, &modes[level]);
}

#endif

/* ---- Logging in */

static bool mydb_set_file(MYSQL *mysql, enum mysql_option option, const char *path) {
    return !path || !mysql_options(mysql, option, path);
}

static const Host *mydb_way_in(const MydbConn *conn) {
    return host_way_to(&conn->target, conn->target.hosts);
}

static bool mydb_set_options(const MydbLogin *login, MYSQL *mysql, TlsLevel level) {
    const MydbConn *conn = &login->conn;
    unsigned protocol = host_is_socket(mydb_way_in(conn)) ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP, off = 0;
    if (level != TLS_OFF &&
        !(mydb_set_file(mysql, MYSQL_OPT_SSL_CA, level <= TLS_AUTHORITY ? conn->tls.roots_file : NULL) &&
          mydb_set_file(mysql, MYSQL_OPT_SSL_CERT, conn->target.sslcert) &&
          mydb_set_file(mysql, MYSQL_OPT_SSL_KEY, conn->target.sslkey)))
        return false;
    return mydb_set_security(mysql, level) && !mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol) &&
           !mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &login->seconds) &&
           !mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &off) &&
           !mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4") &&
           !mysql_options4(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "agentdb");
}

/* A NULL password would come from MYSQL_PWD. With FOUND_ROWS, an UPDATE counts rows as other engines do. */
static bool mydb_dial(const MydbLogin *login, MYSQL *mysql) {
    const Target *target = &login->conn.target;
    const Host *way = mydb_way_in(&login->conn);
    bool is_socket = host_is_socket(way);
    return mysql_real_connect(mysql, is_socket ? "localhost" : way->name, target->user,
                              target->password ? target->password : "", target->database, (unsigned)way->port,
                              is_socket ? way->name : NULL,
                              CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS | CLIENT_PS_MULTI_RESULTS) != NULL;
}

/* Unless it verifies, Connector/C logs in to a server without TLS as if it had it, password and all. So read
 * the server's greeting first, on a handle that may use no login plugin and therefore sends nothing. */
static bool mydb_would_fall_back(const MydbLogin *login) {
    bool would = false;
#ifdef MYDB_HAS_CONNECTOR_C
    if (login->conn.tls.level != TLS_UNVERIFIED)
        return false;
    MYSQL *probe = mydb_new_handle();
    would = !probe || !mydb_set_options(login, probe, TLS_OFF) ||
            mysql_options(probe, MARIADB_OPT_RESTRICTED_AUTH, "none") || mydb_dial(login, probe) ||
            (probe->server_capabilities && !(probe->server_capabilities & CLIENT_SSL));
    mysql_close(probe);
#endif
    (void)login;
    return would;
}

static void mydb_log_in(void *subject) {
    MydbLogin *login = subject;
    MydbConn *conn = &login->conn;
    if (mydb_must_inspect(&conn->target, &conn->tls) &&
        !mydb_inspect(&login->inspection, conn, mydb_way_in(conn), login->seconds))
        return;
    login->lacks_tls = mydb_would_fall_back(login);
    login->is_in = !login->lacks_tls && mydb_dial(login, conn->mysql);
    if (login->is_in && conn->tls.level != TLS_OFF && !mysql_get_ssl_cipher(conn->mysql)) {
        login->lacks_tls = true;
        login->is_in = false;
    }
}

void mydb_disconnect(MydbConn *conn) {
    if (conn->mysql)
        mysql_close(conn->mysql);
    arena_free(&conn->arena);
    free(conn);
}

static void mydb_discard_login(void *login) {
    arena_free(&((MydbLogin *)login)->inspection.arena);
    mydb_disconnect(login);
}

static const char *mydb_keep(MydbConn *conn, const char *text) {
    return text ? arena_string(&conn->arena, str_of(text)) : NULL;
}

static MydbLogin *mydb_plan_login(Call *call, const Target *target, const Tls *tls, const char *address) {
    MydbLogin *login = calloc(1, sizeof *login);
    if (!login) {
        call_out_of_memory(call);
        return NULL;
    }
    MydbConn *conn = &login->conn;
    login->seconds = (unsigned)call_time_left(call) / 1000 + 2; /* ends a login that was left behind */
    conn->tls = (Tls){ .level = tls->level, .roots_file = mydb_keep(conn, tls->roots_file) };
    conn->target = target_copy(&conn->arena, target);
    if (!conn->arena.exhausted) {
        conn->target.hosts->name = mydb_keep(conn, address);
        conn->mysql = mydb_new_handle();
    }
    if (conn->mysql && !conn->arena.exhausted &&
        mydb_set_options(login, conn->mysql, mydb_must_inspect(target, tls) ? TLS_UNVERIFIED : tls->level))
        return login;
    mydb_disconnect(conn);
    call_out_of_memory(call);
    return NULL;
}

/* ---- The session's facts */

const char *mydb_time_limit_name(const MydbConn *conn) {
    if (conn->facts.is_mariadb)
        return "max_statement_time";
    return mysql_get_server_version(conn->mysql) >= 50708 ? "max_execution_time" : NULL;
}

static void mydb_hang_up(void *subject) {
    const MydbConn *conn = subject;
    shutdown(conn->socket, SHUT_RDWR);
}

/* Nothing is pinned yet, so the statement reads alike in every sql_mode, and its answer in every character set. */
static bool mydb_ask_facts(MydbConn *conn) {
    const char *limit = mydb_time_limit_name(conn);
    const char *question = arena_printf(
        &conn->arena,
        "SELECT CAST(@@sql_mode AS BINARY), CAST(@@time_zone AS BINARY), CAST(@@system_time_zone AS BINARY), "
        "CAST(@@hostname AS BINARY), CAST(@@port AS BINARY), CAST(CEIL(%s%s * %d) AS BINARY), "
        "CAST(LENGTH(@@init_connect) AS BINARY) LIMIT 1",
        limit ? "@@" : "0", limit ? limit : "", conn->facts.is_mariadb ? 1000 : 1);
    MYSQL_RES *result = mysql_query(conn->mysql, question) ? NULL : mysql_store_result(conn->mysql);
    MYSQL_ROW row = result && mysql_num_fields(result) == 7 ? mysql_fetch_row(result) : NULL;
    if (row) {
        MydbFacts *facts = &conn->facts;
        const char **texts[] = { &facts->sql_mode, &facts->time_zone, &facts->system_time_zone, &facts->host_name,
                                 &facts->port };
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = arena_string(&conn->arena, str_of(row[i]));
        if (!number_to_integer(str_of(row[5]), &facts->statement_limit_ms))
            facts->statement_limit_ms = 0;
        facts->has_init_connect = row[6] && strcmp(row[6], "0") != 0;
    }
    mysql_free_result(result);
    return row != NULL;
}

static bool mydb_greet(Call *call, MydbConn *conn) {
    conn->socket = mydb_socket_of(conn->mysql);
    conn->id = mysql_thread_id(conn->mysql);
    conn->facts.is_mariadb = str_contains(str_of(mysql_get_server_info(conn->mysql)), "MariaDB");
    conn->base.relative = relative_of_version(str_of(mysql_get_server_info(conn->mysql)));
    conn->facts.release = mysql_get_server_version(conn->mysql);
    Watch watch;
    if (!watch_begin(call, &watch, mydb_hang_up, conn))
        return false;
    const char *variables = target_option(&conn->target, "sessionVariables");
    bool knows_facts = (!variables || !mysql_query(conn->mysql, arena_printf(&conn->arena, "SET %s", variables))) &&
                       mydb_ask_facts(conn);
    watch_end(&watch);
    return conn->arena.exhausted ? call_out_of_memory(call) : call_continues(call) && knows_facts;
}

/* ---- Hosts */

/* Connects to the target's only host, at the given address. */
static MydbConn *mydb_connect_at(Call *call, const Target *target, const Tls *tls, const char *address) {
    int64_t start = clock_steady_ms();
    MydbLogin *login = mydb_plan_login(call, target, tls, address);
    if (!login || !watch_run_abandonable(call, mydb_log_in, mydb_discard_login, login))
        return NULL;
    MydbConn *conn = &login->conn;
    if (!call_ok(&login->inspection)) {
        const Error *error = &login->inspection.error;
        target_fail(call, target, error->message, error->hint ? arena_string(&call->arena, str_of(error->hint)) : NULL);
    }
    arena_free(&login->inspection.arena);
    if (login->is_in && mydb_greet(call, conn)) {
        conn->login_ms = clock_steady_ms() - start;
        return conn;
    }
    if (login->lacks_tls)
        target_fail(call, target, "the server does not offer TLS", tls_hint(call, target, TLS_FAULT_NOT_OFFERED));
    else if (call_ok(call))
        mydb_fail_login(call, target, mydb_last_error(conn->mysql));
    mydb_disconnect(conn);
    return NULL;
}

/* A static build may be unable to look localhost up. The name is needed only to verify a certificate. */
static MydbConn *mydb_connect_host(Call *call, const Target *target, const Tls *tls) {
    if (tls->level == TLS_VERIFIED || target->ssh || !str_is_nocase(str_of(target->hosts->name), "localhost"))
        return mydb_connect_at(call, target, tls, target->hosts->name);
    MydbConn *conn = mydb_connect_at(call, target, tls, "127.0.0.1");
    if (conn || !mydb_nobody_listened(&call->error))
        return conn;
    Error first = call->error;
    call->error = (Error){ .kind = ERROR_NONE };
    conn = mydb_connect_at(call, target, tls, "::1");
    if (mydb_nobody_listened(&call->error))
        call->error = first;
    return conn;
}

/* Each host gets an equal share of the time that is left, so that a silent one cannot use up the others'. */
static MydbConn *mydb_connect_in_turn(Call *call, const Target *target, const Tls *tls, size_t index) {
    Target single = *target;
    single.hosts += index;
    single.host_count = 1;
    int64_t deadline = call->deadline;
    int64_t share = deadline ? call_time_left(call) / (int64_t)(target->host_count - index) : MYDB_LOGIN_SECONDS * 1000;
    call->deadline = clock_steady_ms() + share;
    MydbConn *conn = mydb_connect_host(call, &single, tls);
    bool is_late = call_time_left(call) == 0;
    call->deadline = deadline;
    if (call->error.kind == ERROR_TIMEOUT && is_late) {
        call->error = (Error){ .kind = ERROR_NONE };
        target_fail(call, &single, "timed out without an answer",
                    "Check the host and port, and that the server is up and can be reached from here.");
        if (call_must_stop(call) && call->error.kind == ERROR_CONNECTION)
            call->error.kind = ERROR_TIMEOUT;
    }
    return conn;
}

MydbConn *mydb_connect(Call *call, const Target *target, const Tls *tls) {
    const char *earlier = NULL;
    for (size_t i = 0; i < target->host_count; i++) {
        call->error = (Error){ .kind = ERROR_NONE };
        MydbConn *conn = mydb_connect_in_turn(call, target, tls, i);
        if (conn)
            return conn;
        if (earlier)
            call->error.message = arena_printf(&call->arena, "%s; %s", earlier, call->error.message);
        earlier = call->error.message;
        if (call->error.kind != ERROR_CONNECTION)
            break;
    }
    if (!earlier)
        target_fail(call, target, "no host is given", "Name a host or a socket.");
    return NULL;
}

/* ---- Stopping */

/* Closing the socket alone would leave the statement running. KILL QUERY would be lost between two statements. */
static void mydb_kill(const MydbConn *victim) {
    Call call = { .cancel = NULL };
    call_set_timeout(&call, MYDB_KILL_MS);
    Target target = victim->target;
    target.database = NULL; /* which may be gone, or locked */
    MydbConn *killer = mydb_connect(&call, &target, &victim->tls);
    /* Behind a load balancer, this may be another server, where the id is someone else's. */
    bool is_same_server = killer && strcmp(killer->facts.host_name, victim->facts.host_name) == 0 &&
                          strcmp(killer->facts.port, victim->facts.port) == 0;
    Watch watch;
    if (is_same_server && watch_begin(&call, &watch, mydb_hang_up, killer)) {
        mysql_query(killer->mysql, arena_printf(&call.arena, "KILL %lu", victim->id));
        watch_end(&watch);
    }
    if (killer)
        mydb_disconnect(killer);
    arena_free(&call.arena);
}

void mydb_sever(void *conn) {
    mydb_hang_up(conn);
    /* Vitess's ids are each gateway's own, and nothing tells its gateways apart. */
    if (((const MydbConn *)conn)->base.relative != RELATIVE_VITESS)
        mydb_kill(conn);
}

#endif
