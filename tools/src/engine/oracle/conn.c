#include "engine/oracle/conn.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/oracle/address.h"
#include "engine/oracle/errors.h"

#include <stdlib.h>

enum {
    ORACLE_GRACE_MS = 1000, /* for a break to take effect, and for each step of cleaning up */
    ORACLE_BREAK_ATTEMPTS = 4,
};

static int oracle_limit_round_trips(OracleConn *conn, uint32_t ms) {
    return conn->oci.AttrSet(conn->service, OCI_HTYPE_SVCCTX, &ms, 0, OCI_ATTR_CALL_TIMEOUT, conn->error);
}

static bool oracle_may_clean_up(OracleConn *conn) {
    return !conn->is_lost && oci_succeeded(oracle_limit_round_trips(conn, ORACLE_GRACE_MS));
}

static void oracle_free_handle(const Oci *oci, void *handle, uint32_t type) {
    if (handle)
        oci->HandleFree(handle, type);
}

void oracle_disconnect(OracleConn *conn) {
    const Oci *oci = &conn->oci;
    /* Logging off commits. Merely hanging up makes the server roll back. */
    if (conn->is_logged_in && !conn->has_transaction && oracle_may_clean_up(conn))
        oci->SessionEnd(conn->service, conn->error, conn->session, OCI_DEFAULT);
    if (conn->is_attached)
        oci->ServerDetach(conn->server, conn->error, OCI_DEFAULT);
    oracle_free_handle(oci, conn->session, OCI_HTYPE_SESSION);
    oracle_free_handle(oci, conn->service, OCI_HTYPE_SVCCTX);
    oracle_free_handle(oci, conn->server, OCI_HTYPE_SERVER);
    oracle_free_handle(oci, conn->break_error, OCI_HTYPE_ERROR);
    oracle_free_handle(oci, conn->error, OCI_HTYPE_ERROR);
    oracle_free_handle(oci, conn->env, OCI_HTYPE_ENV);
    free(conn);
}

/* ---- Logging in, on a thread that may be left behind */

typedef struct {
    Arena arena;
    const char *descriptor, *user, *password;
    OracleConn *conn;
    OracleFault fault;
} OracleLogin;

static bool oracle_allocate_handles(OracleConn *conn) {
    const Oci *oci = &conn->oci;
    return oci_succeeded(oci->EnvNlsCreate(&conn->env, OCI_THREADED, NULL, NULL, NULL, NULL, 0, NULL, OCI_AL32UTF8,
                                           OCI_AL32UTF8)) &&
           oci_succeeded(oci->HandleAlloc(conn->env, &conn->error, OCI_HTYPE_ERROR, 0, NULL)) &&
           oci_succeeded(oci->HandleAlloc(conn->env, &conn->break_error, OCI_HTYPE_ERROR, 0, NULL)) &&
           oci_succeeded(oci->HandleAlloc(conn->env, &conn->server, OCI_HTYPE_SERVER, 0, NULL)) &&
           oci_succeeded(oci->HandleAlloc(conn->env, &conn->service, OCI_HTYPE_SVCCTX, 0, NULL)) &&
           oci_succeeded(oci->HandleAlloc(conn->env, &conn->session, OCI_HTYPE_SESSION, 0, NULL));
}

static bool oracle_login_step(OracleLogin *login, int status) {
    if (!oci_succeeded(status))
        oracle_read_fault(login->conn, status, &login->fault);
    return oci_succeeded(status);
}

static bool oracle_set_credential(OracleLogin *login, uint32_t attribute, const char *text) {
    OracleConn *conn = login->conn;
    return oracle_login_step(login, conn->oci.AttrSet(conn->session, OCI_HTYPE_SESSION, (char *)text,
                                                      (uint32_t)strlen(text), attribute, conn->error));
}

static bool oracle_join_service(OracleLogin *login, uint32_t attribute, void *handle) {
    OracleConn *conn = login->conn;
    return oracle_login_step(login,
                             conn->oci.AttrSet(conn->service, OCI_HTYPE_SVCCTX, handle, 0, attribute, conn->error));
}

static void oracle_log_in(void *subject) {
    OracleLogin *login = subject;
    OracleConn *conn = login->conn;
    const Oci *oci = &conn->oci;
    if (!oracle_allocate_handles(conn)) {
        login->fault = (OracleFault){ .text = "Oracle's client library could not start" };
        return;
    }
    conn->is_attached = oracle_login_step(login, oci->ServerAttach(conn->server, conn->error, login->descriptor,
                                                                   (int32_t)strlen(login->descriptor), OCI_DEFAULT));
    conn->is_logged_in = conn->is_attached && oracle_join_service(login, OCI_ATTR_SERVER, conn->server) &&
                         oracle_set_credential(login, OCI_ATTR_USERNAME, login->user) &&
                         oracle_set_credential(login, OCI_ATTR_PASSWORD, login->password) &&
                         oracle_join_service(login, OCI_ATTR_SESSION, conn->session) &&
                         oracle_login_step(login, oci->SessionBegin(conn->service, conn->error, conn->session,
                                                                    OCI_CRED_RDBMS, OCI_DEFAULT));
}

static void oracle_discard_login(void *subject) {
    OracleLogin *login = subject;
    if (login->conn)
        oracle_disconnect(login->conn);
    arena_free(&login->arena);
    free(login);
}

static OracleLogin *oracle_new_login(const Oci *oci, const Target *target, const char *descriptor) {
    OracleLogin *login = calloc(1, sizeof *login);
    if (!login)
        return NULL;
    login->descriptor = arena_string(&login->arena, str_of(descriptor));
    login->user = arena_string(&login->arena, str_of(target->user));
    login->password = arena_string(&login->arena, str_of(target->password));
    login->conn = login->arena.exhausted ? NULL : malloc(sizeof *login->conn);
    if (!login->conn) {
        oracle_discard_login(login);
        return NULL;
    }
    *login->conn = (OracleConn){ .base.serves_one_call = true, .oci = *oci };
    return login;
}

static bool oracle_has_credentials(Call *call, const Target *target) {
    bool has_user = str_of(target->user).len > 0;
    return (has_user && str_of(target->password).len) ||
           target_fail(call, target, has_user ? "no password was given" : "no user was given",
                       "Oracle needs a user and a password. Logins by wallet or by the system's account are not used.");
}

OracleConn *oracle_connect(Call *call, const Target *target, const Tls *tls) {
    Oci oci = { 0 };
    const char *descriptor = oci_load(call, &oci) ? oracle_descriptor(call, target, tls) : NULL;
    if (!descriptor || !oracle_has_credentials(call, target))
        return NULL;
    OracleLogin *login = oracle_new_login(&oci, target, descriptor);
    if (!login) {
        call_out_of_memory(call);
        return NULL;
    }
    if (!watch_run_abandonable(call, oracle_log_in, oracle_discard_login, login)) {
        call->error.message = arena_printf(&call->arena, "could not connect to %s: %s",
                                           target_describe(&call->arena, target), call->error.message);
        return NULL;
    }
    OracleConn *conn = login->conn->is_logged_in ? login->conn : NULL;
    if (conn)
        login->conn = NULL;
    else
        oracle_fail_login(call, target, tls, &login->fault);
    oracle_discard_login(login);
    return conn;
}

/* ---- A call's use of the session */

/* A break that comes just before a round trip interrupts nothing, so it is repeated. */
static void oracle_interrupt(void *subject) {
    OracleLink *link = subject;
    OracleConn *conn = link->conn;
    for (int i = 0; i < ORACLE_BREAK_ATTEMPTS; i++) {
        conn->oci.Break(conn->service, conn->break_error);
        if (watch_wait_for_end(&link->watch, ORACLE_GRACE_MS / ORACLE_BREAK_ATTEMPTS))
            break;
    }
}

bool oracle_link_begin(OracleLink *link, Call *call, const Target *target, OracleConn *conn) {
    *link = (OracleLink){ .call = call, .target = target, .conn = conn };
    return watch_begin(call, &link->watch, oracle_interrupt, link);
}

void oracle_link_end(OracleLink *link) {
    OracleConn *conn = link->conn;
    bool was_interrupted = watch_end(&link->watch); /* a break may still be on its way */
    if (conn->has_transaction && oracle_may_clean_up(conn))
        conn->has_transaction = !oci_succeeded(conn->oci.TransRollback(conn->service, conn->error, OCI_DEFAULT));
    conn->base.is_spent |= was_interrupted || conn->is_lost || conn->has_transaction;
}

/* The client's own timeout comes after the break, for a server that does not heed it. */
bool oracle_may_send(OracleLink *link) {
    if (!call_ok(link->call) || !call_continues(link->call))
        return false;
    int left = call_time_left(link->call);
    return oracle_ok(link, oracle_limit_round_trips(link->conn, left < 0 ? 0 : (uint32_t)left + ORACLE_GRACE_MS));
}

bool oracle_get(OracleLink *link, const void *handle, uint32_t type, uint32_t attribute, void *value) {
    return oracle_ok(link, link->conn->oci.AttrGet(handle, type, value, NULL, attribute, link->conn->error));
}

#endif
