#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/watch.h"

#include <stdlib.h>

enum {
    MONGODB_GRACE_MS = 1000, /* for stopping and tidying, once the call's own time may be gone */
    MONGODB_SETTLE_MS = 100, /* for the answer to a command that the server has been told to stop */
    MONGODB_ELECTION_TRIES = 120,
    MONGODB_ELECTION_PAUSE_MS = 250,
};

/* ---- Errors */

static const char mongodb_hint_failover[] = "The server is shutting down or is no longer the primary. Try again.";

static const struct {
    int code;
    ErrorKind kind;
    const char *hint;
} mongodb_server_errors[] = {
    { 6, ERROR_CONNECTION, NULL }, /* HostUnreachable */
    { 13, ERROR_DATABASE, "The connection's user lacks this privilege, or the URI has no user. Ask the user." },
    { 50, ERROR_TIMEOUT, NULL },    /* MaxTimeMSExpired */
    { 89, ERROR_CONNECTION, NULL }, /* NetworkTimeout */
    { 91, ERROR_CONNECTION, mongodb_hint_failover },
    { 189, ERROR_CONNECTION, mongodb_hint_failover },
    { 292, ERROR_DATABASE, "Narrow the filter, or sort by a field that has an index." },
    { 9001, ERROR_CONNECTION, NULL }, /* SocketException */
    { 10107, ERROR_CONNECTION, "Name all members of the replica set in the URI, so that its primary is found." },
    { 11600, ERROR_CONNECTION, mongodb_hint_failover },
    { 11602, ERROR_CONNECTION, mongodb_hint_failover },
    { 13435, ERROR_CONNECTION, mongodb_hint_failover },
    { 13436, ERROR_CONNECTION, mongodb_hint_failover },
    { 17217, ERROR_DATABASE, "Use aggregate with a $group stage, which has no such limit." },
    { 40601, ERROR_DATABASE, "$out and $merge can only be the last stage of a pipeline that is allowed to write." },
};

static const char *mongodb_error_detail(Call *call, const bson_t *error) {
    bson_iter_t info;
    return mongodb_find(error, "errInfo", &info) ? mongodb_json_of(&call->arena, &info) : NULL;
}

bool mongodb_fail_with(MongodbTask *task, const bson_t *reply) {
    Call *call = task->call;
    int64_t code = mongodb_integer_at(reply, "code");
    Error error = { .kind = ERROR_DATABASE,
                    .message = arena_string(&call->arena, str_of(mongodb_string_at(reply, "errmsg"))),
                    .code = arena_printf(&call->arena, "%lld", (long long)code),
                    .detail = mongodb_error_detail(call, reply) };
    for (size_t i = 0; i < COUNT_OF(mongodb_server_errors); i++)
        if (mongodb_server_errors[i].code == code) {
            error.kind = mongodb_server_errors[i].kind;
            error.hint = mongodb_server_errors[i].hint;
        }
    task->conn->base.is_spent |= error.kind == ERROR_CONNECTION;
    return call_continues(call) && call_fail_with(call, error);
}

static const char *mongodb_connect_hint(Call *call, const Target *target, const MongodbLink *link) {
    Str cause = str_of(link->error.message);
    if (link->error.code == MONGOC_ERROR_CLIENT_AUTHENTICATE)
        return target_option(target, "authSource") || !target->database || str_is(str_of(target->database), "admin")
                   ? "Check the user name, the password and authSource, the database that the user is defined in."
                   : "Check the user name and password. A user who is defined in \"admin\", as a container's root "
                     "user is, needs authSource=admin in the URI.";
    if (link->leads_away)
        return "Name one member alone, or say in the URI whether to use TLS: tls=true or tls=false.";
    if (link->awaits_primary)
        return "Try again after the election, or read from a secondary with readPreference=secondaryPreferred. "
               "If the members' own addresses cannot be reached from here, name one with directConnection=true.";
    if (str_contains_nocase(cause, STR("mismatch")))
        return tls_hint(call, target, TLS_FAULT_WRONG_NAME);
    if (str_contains(cause, "issuer") || str_contains(cause, "self-signed") || str_contains(cause, "self signed"))
        return tls_hint(call, target, TLS_FAULT_UNKNOWN_CA);
    if (str_contains(cause, "certificate") || str_contains(cause, "TLS stream"))
        return tls_hint(call, target, TLS_FAULT_OTHER);
    if (str_contains(cause, "TLS handshake") && !str_contains(cause, "refused"))
        return tls_hint(call, target, TLS_FAULT_NOT_OFFERED);
    bool was_dropped = str_contains(cause, "closed") || str_contains(cause, "to receive");
    if (was_dropped && !mongoc_uri_get_tls(link->uri))
        return tls_hint(call, target, TLS_FAULT_DEMANDED);
    /* With TLS the library says no more than this of a refused connection, or of a file that it cannot load. */
    if (was_dropped || (str_contains(cause, "[connection error") && mongoc_uri_get_tls(link->uri)))
        return arena_printf(&call->arena,
                            "Check the host and port, that the server is running, and that any certificate file is "
                            "PEM. If all that is so: %s",
                            tls_hint(call, target, TLS_FAULT_NOT_OFFERED));
    if (mongoc_uri_get_replica_set(link->uri))
        return "Check the hosts and the name in replicaSet. If the members' own addresses cannot be reached from "
               "here, name one with directConnection=true.";
    return "Check the host and port, and that the server is running.";
}

/* The library's message without its preamble, which names an option that is not the user's to change. */
static const char *mongodb_connect_cause(Call *call, const MongodbLink *link) {
    if (link->leads_away)
        return "the replica set has members on other hosts, which need TLS";
    if (link->awaits_primary)
        return "the replica set has no primary that can be reached";
    if (link->error.domain != MONGOC_ERROR_SERVER_SELECTION || !strstr(link->error.message, "TryOnce"))
        return arena_string(&call->arena, str_of(link->error.message));
    const char *causes = strchr(link->error.message, '[');
    Str cause = str_of(causes ? causes : "no server is of the kind that the URI asks for");
    if (causes && strchr(causes, ']') == causes + cause.len - 1)
        cause = (Str){ causes + 1, cause.len - 2 };
    return arena_string(&call->arena, cause);
}

/* ---- Connecting */

static bool mongodb_errand(Call *call, MongodbConn *conn, void (*errand)(void *)) {
    if (watch_run_abandonable(call, errand, mongodb_link_free, conn->link))
        return true;
    conn->link = NULL;
    conn->base.is_spent = true;
    return false;
}

/* Logs in if need be, and asks the server what it is. */
static bool mongodb_greet(Call *call, MongodbConn *conn, MongodbRoute route) {
    Buffer greeting = { .arena = &call->arena };
    mongodb_begin(&greeting, NULL);
    mongodb_add_integer(&greeting, "isMaster", 1);
    mongodb_end(&greeting, 0);
    if (!conn->link || !mongodb_link_load(conn->link, "admin", buffer_text(&greeting), route))
        return call_out_of_memory(call);
    if (!mongodb_errand(call, conn, mongodb_link_run) || !conn->link->has_succeeded)
        return false;
    const bson_t *reply = conn->link->reply;
    bool is_cluster =
        mongodb_string_at(reply, "setName") || str_is(str_of(mongodb_string_at(reply, "msg")), "isdbgrid");
    conn->has_transactions = is_cluster && conn->link->session;
    conn->is_primary = mongodb_integer_at(reply, "ismaster") != 0;
    return true;
}

static bool mongodb_fail_to_connect(Call *call, MongodbConn *conn, const Target *target) {
    conn->base.is_spent = true;
    if (conn->link && call_ok(call))
        return target_fail(call, target, mongodb_connect_cause(call, conn->link),
                           mongodb_connect_hint(call, target, conn->link));
    if (call->error.kind == ERROR_TIMEOUT && call_time_left(call) == 0) {
        const char *cause = call->error.message;
        call->error = (Error){ .kind = ERROR_NONE };
        target_fail(call, target, cause, "Check the host and port, and that nothing in between drops the traffic.");
        call->error.kind = ERROR_TIMEOUT;
    }
    return false;
}

/* Long enough for the call, and no longer, since it is also how long an abandoned errand can linger. */
static int32_t mongodb_patience(const Call *call) {
    return call->deadline ? (int32_t)call->timeout_ms + 2 * MONGODB_GRACE_MS : INT32_MAX;
}

/* Each try has a new link, because the library shuns a server for seconds after it has failed. */
static bool mongodb_connect(Call *call, MongodbConn *conn, const Target *target, MongodbRoute route) {
    conn->patience_ms = mongodb_patience(call);
    for (int tries = 1;; tries++) {
        mongodb_link_free(conn->link);
        conn->link = mongodb_link_new(conn->uri, conn->stays_local, target->tunnel.name, conn->patience_ms);
        if (mongodb_greet(call, conn, route))
            return true;
        bool has_time = !call->deadline || call_time_left(call) > 2 * MONGODB_ELECTION_PAUSE_MS;
        if (!call_ok(call) || !conn->link || !conn->link->awaits_primary || !has_time ||
            tries == MONGODB_ELECTION_TRIES || !call_sleep(call, MONGODB_ELECTION_PAUSE_MS))
            return mongodb_fail_to_connect(call, conn, target);
    }
}

Conn *mongodb_open(Call *call, const Target *target, const Tls *tls) {
    MongodbConn *conn = calloc(1, sizeof *conn);
    if (!conn) {
        call_out_of_memory(call);
        return NULL;
    }
    conn->stays_local = mongodb_must_stay_local(target, tls);
    conn->uri = mongodb_uri_new(call, target, tls);
    if (conn->uri && mongodb_connect(call, conn, target, MONGODB_TO_READER))
        return &conn->base;
    conn->base.is_spent = true;
    mongodb_close(&conn->base);
    return NULL;
}

void mongodb_close(Conn *base) {
    MongodbConn *conn = (MongodbConn *)base;
    if (!conn)
        return;
    Call grace = { 0 };
    call_set_timeout(&grace, MONGODB_GRACE_MS);
    if (conn->link && !conn->base.is_spent)
        mongodb_errand(&grace, conn, mongodb_link_end_session);
    arena_free(&grace.arena);
    mongodb_link_free(conn->link);
    mongoc_uri_destroy(conn->uri);
    free(conn);
}

bool mongodb_prepare(MongodbTask *task, bool will_write) {
    Call *call = task->call;
    MongodbConn *conn = task->conn;
    const Target *target = task->run->target;
    MongodbRoute route = will_write ? MONGODB_TO_PRIMARY : MONGODB_TO_READER;
    if (!conn->link || mongodb_patience(call) > conn->patience_ms)
        return mongodb_connect(call, conn, target, route);
    if (!will_write || (mongodb_greet(call, conn, route) && conn->is_primary))
        return true;
    return call_ok(call) ? mongodb_connect(call, conn, target, route) : mongodb_fail_to_connect(call, conn, target);
}

/* ---- Commands */

MongodbCommand mongodb_command(MongodbTask *task, const char *name, const char *collection) {
    MongodbCommand command = { .bson = { .arena = &task->call->arena } };
    mongodb_begin(&command.bson, NULL);
    if (collection)
        mongodb_add_string(&command.bson, name, collection);
    else
        mongodb_add_integer(&command.bson, name, 1);
    return command;
}

static bool mongodb_load(MongodbTask *task, MongodbCommand *command) {
    MongodbLink *link = task->conn->link;
    mongodb_end(&command->bson, 0);
    const char *database = command->database ? command->database : task->database;
    if (!link || !mongodb_link_load(link, database, buffer_text(&command->bson), command->route))
        return false;
    link->has_write_concern = command->has_write_concern;
    return true;
}

/* Stops a command whose call is late or cancelled. The command is waited for under a call of its own, which
 * lasts until this gives up, so that a server which does stop can still say what it had done. */
typedef struct {
    Watch watch;
    const mongoc_uri_t *uri;
    bool stays_local;
    const char *tunnel;
    Str order; /* killSessions; empty without a session */
    Cancel give_up;
} MongodbStop;

static void mongodb_stop_command(void *subject) {
    MongodbStop *stop = subject;
    bool is_late = call_time_left(stop->watch.call) == 0;
    if (is_late && watch_wait_for_end(&stop->watch, MONGODB_SETTLE_MS))
        return; /* maxTimeMS has done it */
    Call grace = { 0 };
    call_set_timeout(&grace, MONGODB_GRACE_MS);
    MongodbLink *link = mongodb_link_new(stop->uri, stop->stays_local, stop->tunnel, 2 * MONGODB_GRACE_MS);
    if (!link || !mongodb_link_load(link, "admin", stop->order, MONGODB_TO_READER) ||
        watch_run_abandonable(&grace, mongodb_link_run_everywhere, mongodb_link_free, link))
        mongodb_link_free(link);
    if (!watch_wait_for_end(&stop->watch, BSON_MAX(call_time_left(&grace), 0)))
        cancel_request(&stop->give_up);
    arena_free(&grace.arena);
}

static Str mongodb_stop_order(Arena *arena, const MongodbLink *link) {
    if (!link->session)
        return STR("");
    const bson_t *id = mongoc_client_session_get_lsid(link->session);
    Buffer order = { .arena = arena };
    mongodb_begin(&order, NULL);
    size_t sessions = mongodb_begin_array(&order, "killSessions");
    mongodb_add_value(&order, "0", (MongodbValue){ BSON_TYPE_DOCUMENT, { (const char *)bson_get_data(id), id->len } });
    mongodb_end(&order, sessions);
    mongodb_end(&order, 0);
    return buffer_text(&order);
}

static bool mongodb_run_watched(MongodbTask *task, MongodbCommand *command) {
    Call *call = task->call;
    MongodbConn *conn = task->conn;
    MongodbStop stop = { .uri = conn->uri, .stays_local = conn->stays_local, .tunnel = task->run->target->tunnel.name };
    Call waiting = { .cancel = &stop.give_up };
    if (!cancel_open(&stop.give_up))
        return call_fail(call, ERROR_INTERNAL, NULL, "could not open a pipe");
    stop.order = mongodb_stop_order(&waiting.arena, conn->link);
    if (watch_begin(call, &stop.watch, mongodb_stop_command, &stop)) {
        bool has_ended = mongodb_errand(&waiting, conn, mongodb_link_run);
        watch_end(&stop.watch);
        command->was_sent = !has_ended || conn->link->was_sent;
        call->arena.exhausted |= waiting.arena.exhausted;
        if (!has_ended && call_continues(call))
            call_fail(call, ERROR_INTERNAL, NULL, "%s", waiting.error.message);
    }
    cancel_close(&stop.give_up);
    arena_free(&waiting.arena);
    return call_ok(call);
}

static void mongodb_fail_unanswered(MongodbTask *task) {
    Call *call = task->call;
    const Target *target = task->run->target;
    const MongodbLink *link = task->conn->link;
    task->conn->base.is_spent = true;
    if (!call_continues(call))
        return;
    if (!link->was_sent)
        mongodb_fail_to_connect(call, task->conn, target);
    else
        call_fail(call, ERROR_CONNECTION, "Check that the server is running, then try again.",
                  "lost the connection to %s: %s", target_describe(&call->arena, target), link->error.message);
}

const bson_t *mongodb_send(MongodbTask *task, MongodbCommand *command) {
    enum { SERVER_CLOCK_STEP_MS = 20 }; /* so that the server's limit is never the first to pass */
    Call *call = task->call;
    if (!call_ok(call) || !call_continues(call))
        return NULL;
    if (call->deadline && !command->is_untimed)
        mongodb_add_integer(&command->bson, "maxTimeMS", (int64_t)call_time_left(call) + SERVER_CLOCK_STEP_MS);
    if (!mongodb_load(task, command)) {
        call_out_of_memory(call);
        return NULL;
    }
    if (!mongodb_run_watched(task, command) || !task->conn->link)
        return NULL;
    const MongodbLink *link = task->conn->link;
    if (link->has_succeeded)
        return link->reply;
    if (link->was_sent && link->reply && mongodb_string_at(link->reply, "errmsg"))
        mongodb_fail_with(task, link->reply);
    else
        mongodb_fail_unanswered(task);
    return NULL;
}

void mongodb_tidy(MongodbTask *task, MongodbCommand *command) {
    MongodbConn *conn = task->conn;
    Call grace = { 0 };
    call_set_timeout(&grace, MONGODB_GRACE_MS);
    if (conn->base.is_spent || !mongodb_load(task, command) || !mongodb_errand(&grace, conn, mongodb_link_run) ||
        !conn->link->has_succeeded)
        conn->base.is_spent = true;
    arena_free(&grace.arena);
}

#endif
