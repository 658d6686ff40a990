#include "engine/postgres/connect.h"

#include "base/clock.h"
#include "base/text.h"
#include "connection/host.h"
#include "engine/watch.h"

#ifndef AGENTDB_OMIT_POSTGRES
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

/* Where libpq takes an empty path to mean a file in the home folder, it gets one that cannot exist. */
#define POSTGRES_NO_FILE "/dev/null/none"

/* One server's share of a call without a deadline, when there are others to try. */
enum { POSTGRES_ATTEMPT_MS = 10000 };

typedef struct {
    Call *call;
    const Target *target;
    const Tls *tls;
    const char *wanted_kind;         /* libpq's target_session_attrs */
    const char *cause, *hint, *code; /* of the most telling failure so far */
    bool was_answered;               /* that failure is more than an address that cannot be reached */
    bool is_refused;                 /* the credentials are wrong, so no other server is offered them */
} PostgresLogin;

/* ---- Why it failed */

static const struct {
    const char *words;
    TlsFault fault;
} postgres_tls_faults[] = {
    { "certificate verify failed", TLS_FAULT_UNKNOWN_CA },
    { "root certificate file", TLS_FAULT_UNKNOWN_CA },
    { "does not match host name", TLS_FAULT_WRONG_NAME },
    { "does not support SSL", TLS_FAULT_NOT_OFFERED },
    { "no encryption", TLS_FAULT_DEMANDED },
    { "SSL off", TLS_FAULT_DEMANDED },
    { "SSL required", TLS_FAULT_DEMANDED },
    { "SSL error", TLS_FAULT_OTHER },
    { "SSL negotiation", TLS_FAULT_OTHER },
};

static const struct {
    const char *words, *hint;
    bool is_refusal;
} postgres_login_faults[] = {
    { "28P01: ", "Check the user name and the password.", true },
    { "Peer authentication failed", "On this socket the server admits only the system's user under that same name.",
      true },
    { "authentication failed", "Check the user name and the password.", true },
    { "no password supplied", "The server wants a password. PGPASSWORD and ~/.pgpass are not read.", true },
    { "28000: ", "Check the user name, and that the server's pg_hba.conf admits it from this machine.", false },
    { "3D000: ", "Check the name of the database. Most servers have one named \"postgres\" to list the others from.",
      false },
    { "53300: ", "The server has no connection free. Try again later.", false },
    { "57P03: ", "The server is starting or stopping. Try again shortly.", false },
    { "service", "libpq insists on finding the service that PGSERVICE names. Unset that variable.", false },
};

static const char *postgres_login_hint(PostgresLogin *login, Str message) {
    for (size_t i = 0; i < COUNT_OF(postgres_tls_faults); i++)
        if (str_contains(message, postgres_tls_faults[i].words))
            return tls_hint(login->call, login->target, postgres_tls_faults[i].fault);
    for (size_t i = 0; i < COUNT_OF(postgres_login_faults); i++)
        if (str_contains(message, postgres_login_faults[i].words)) {
            login->is_refused = postgres_login_faults[i].is_refusal;
            return postgres_login_faults[i].hint;
        }
    return NULL;
}

/* libpq says: connection to server at "host", port 5432 failed: FATAL:  28P01: the cause. */
static void postgres_note_failure(PostgresLogin *login, const char *message) {
    Arena *arena = &login->call->arena;
    const char *line = postgres_first_line(arena, message), *after = strstr(line, " failed: ");
    Str cause = str_of(after && str_starts_with(str_of(line), "connection to ") ? after + strlen(" failed: ") : line);
    const char *hint = postgres_login_hint(login, cause), *code = NULL;
    if ((str_take(&cause, "FATAL:  ") || str_take(&cause, "ERROR:  ")) && cause.len > 7 && cause.ptr[5] == ':') {
        code = arena_string(arena, (Str){ cause.ptr, 5 });
        cause = str_skip(cause, 7);
    }
    if (login->was_answered && !hint && !code)
        return;
    login->was_answered = hint || code;
    login->cause = cause.ptr;
    login->code = code;
    login->hint = login->was_answered ? hint : "Check the host and the port, and that the server is running.";
}

/* ---- Settings */

static void postgres_add_setting(Buffer *settings, const char *name, const char *value) {
    buffer_printf(settings, " %s='", name);
    for (; value && *value; value++) {
        if (*value == '\'' || *value == '\\')
            buffer_add_char(settings, '\\');
        buffer_add_char(settings, *value);
    }
    buffer_add_char(settings, '\'');
}

/* libpq fills whatever is unset from the environment, so everything that has a variable is set, if only to
 * nothing. Asking libpq for the list covers the settings of versions to come. */
static void postgres_add_defaults(Buffer *settings) {
    static const TargetOption cannot_be_empty[] = {
        { "require_auth", "!sspi" }, /* any method that exists outside Windows */
        { "sslcertmode", "allow" },
        { "min_protocol_version", "3.0" },
        { "max_protocol_version", "3.0" },
    };
    PQconninfoOption *known = PQconninfoParse("", NULL);
    if (!known)
        settings->arena->exhausted = true;
    for (const PQconninfoOption *option = known; option && option->keyword; option++) {
        const char *value = option->compiled;
        for (size_t i = 0; i < COUNT_OF(cannot_be_empty); i++)
            if (str_is(str_of(option->keyword), cannot_be_empty[i].name))
                value = cannot_be_empty[i].value;
        if (option->envvar && !str_starts_with(str_of(option->keyword), "service"))
            postgres_add_setting(settings, option->keyword, value);
    }
    PQconninfoFree(known);
}

static const char *postgres_file_or_none(const char *path) {
    return path ? path : POSTGRES_NO_FILE;
}

/* Of a repeated setting the last counts. */
static const char *postgres_settings(const PostgresLogin *login, const Host *host, const char *address) {
    static const char *const modes[] = { [TLS_VERIFIED] = "verify-full",
                                         [TLS_AUTHORITY] = "verify-ca",
                                         [TLS_UNVERIFIED] = "require",
                                         [TLS_OFF] = "disable" };
    const Target *target = login->target;
    const TargetOption fixed[] = {
        { "host", host->name },
        { "hostaddr", address },
        { "port", arena_printf(&login->call->arena, "%d", host->port) },
        { "dbname", target->database },
        { "user", target->user },
        { "password", target->password },
        { "passfile", POSTGRES_NO_FILE },
        { "sslmode", modes[login->tls->level] },
        { "sslrootcert", postgres_file_or_none(tls_checks_authority(login->tls) ? login->tls->roots_file : NULL) },
        { "sslcert", postgres_file_or_none(target->sslcert) },
        { "sslkey", postgres_file_or_none(target->sslkey) },
        { "sslpassword", "none" }, /* or OpenSSL would prompt on the terminal for an encrypted key */
        { "sslcrl", POSTGRES_NO_FILE },
        { "ssl_min_protocol_version", "TLSv1.2" },
        { "gssencmode", "disable" },
        { "client_encoding", "UTF8" },
        { "connect_timeout", "10" }, /* for a cancel; a login is timed by us */
        { "keepalives_idle", "60" },
        { "target_session_attrs", login->wanted_kind },
    };
    Buffer settings = { .arena = &login->call->arena };
    postgres_add_defaults(&settings);
    postgres_add_setting(&settings, "application_name", "agentdb");
    for (size_t i = 0; i < target->option_count; i++)
        postgres_add_setting(&settings, target->options[i].name, target->options[i].value);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        postgres_add_setting(&settings, fixed[i].name, fixed[i].value);
    return buffer_text(&settings).ptr;
}

/* ---- One address */

static void postgres_ignore_notice(void *unused, const PGresult *notice) {
    (void)unused;
    (void)notice;
}

/* The limits of one attempt among so many that are left, so that a silent server leaves time for the rest. */
static Call postgres_attempt(const Call *call, size_t attempts_left) {
    Call attempt = { .cancel = call->cancel, .deadline = call->deadline };
    if (attempts_left > 1)
        attempt.deadline =
            clock_steady_ms() + (call->deadline ? call_time_left(call) / (int64_t)attempts_left : POSTGRES_ATTEMPT_MS);
    return attempt;
}

static PGconn *postgres_try_address(PostgresLogin *login, const Host *host, const char *address, size_t attempts_left) {
    const char *settings = postgres_settings(login, host, address);
    PGconn *pg = call_ok(login->call) ? PQconnectStart(settings) : NULL;
    if (!pg) {
        call_out_of_memory(login->call);
        return NULL;
    }
    PQsetNoticeReceiver(pg, postgres_ignore_notice, NULL);
    PQsetErrorVerbosity(pg, PQERRORS_VERBOSE); /* the only way to a failed login's code */

    Call attempt = postgres_attempt(login->call, attempts_left);
    PostgresPollingStatusType state = PQstatus(pg) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (state != PGRES_POLLING_OK && state != PGRES_POLLING_FAILED &&
           call_wait(&attempt, PQsocket(pg), state == PGRES_POLLING_READING ? POLLIN : POLLOUT))
        state = PQconnectPoll(pg);
    arena_free(&attempt.arena);

    if (state == PGRES_POLLING_OK && PQsetnonblocking(pg, true) == 0 && PQenterPipelineMode(pg))
        return pg;
    postgres_note_failure(login, attempt.error.kind ? "the server did not answer" : PQerrorMessage(pg));
    PQfinish(pg);
    return NULL;
}

/* ---- One host */

typedef struct {
    struct addrinfo *addresses;
    int status;
    char name[];
} PostgresLookUp;

static void postgres_resolve(PostgresLookUp *look_up, int flags) {
    struct addrinfo wanted = { .ai_socktype = SOCK_STREAM, .ai_flags = flags };
    look_up->status = getaddrinfo(look_up->name, NULL, &wanted, &look_up->addresses);
}

static void postgres_resolve_name(void *look_up) {
    postgres_resolve(look_up, 0);
}

static void postgres_look_up_free(void *subject) {
    PostgresLookUp *look_up = subject;
    if (look_up->status == 0)
        freeaddrinfo(look_up->addresses);
    free(look_up);
}

/* libpq would look the name up itself, with no limit on the time. */
static PostgresLookUp *postgres_look_up(PostgresLogin *login, const char *name, size_t hosts_left) {
    size_t size = strlen(name) + 1;
    PostgresLookUp *look_up = calloc(1, sizeof *look_up + size);
    if (!look_up) {
        call_out_of_memory(login->call);
        return NULL;
    }
    memcpy(look_up->name, name, size);
    postgres_resolve(look_up, AI_NUMERICHOST);
    Call attempt = postgres_attempt(login->call, hosts_left);
    bool has_ended =
        look_up->status == 0 || watch_run_abandonable(&attempt, postgres_resolve_name, postgres_look_up_free, look_up);
    arena_free(&attempt.arena);
    if (has_ended && look_up->status == 0)
        return look_up;
    postgres_note_failure(login, arena_printf(&login->call->arena, "could not look up \"%s\": %s", name,
                                              has_ended ? gai_strerror(look_up->status) : "no answer"));
    if (has_ended)
        postgres_look_up_free(look_up);
    return NULL;
}

static bool postgres_may_try_more(PostgresLogin *login) {
    return !login->is_refused && call_ok(login->call) && !call_must_stop(login->call);
}

static PGconn *postgres_try_host(PostgresLogin *login, const Host *host, size_t hosts_left) {
    const Host *way = host_way_to(login->target, host);
    if (host_is_socket(way))
        return postgres_try_address(login, way, NULL, hosts_left);
    if (way != host)
        return postgres_try_address(login, &(Host){ host->name, way->port }, way->name, hosts_left);
    PostgresLookUp *look_up = postgres_look_up(login, host->name, hosts_left);
    if (!look_up)
        return NULL;
    PGconn *pg = NULL;
    for (const struct addrinfo *at = look_up->addresses; at && !pg && postgres_may_try_more(login); at = at->ai_next) {
        char address[NI_MAXHOST];
        if (getnameinfo(at->ai_addr, at->ai_addrlen, address, sizeof address, NULL, 0, NI_NUMERICHOST) == 0)
            pg = postgres_try_address(login, host, address, hosts_left + (at->ai_next != NULL));
    }
    postgres_look_up_free(look_up);
    return pg;
}

static PGconn *postgres_try_hosts(PostgresLogin *login, const char *wanted_kind) {
    const Target *target = login->target;
    PGconn *pg = NULL;
    login->wanted_kind = wanted_kind;
    for (size_t i = 0; i < target->host_count && !pg && postgres_may_try_more(login); i++)
        pg = postgres_try_host(login, &target->hosts[i], target->host_count - i);
    return pg;
}

static void postgres_fail_login(const PostgresLogin *login) {
    Call *call = login->call;
    if (!call_ok(call))
        return;
    if (call_must_stop(call) && call_time_left(call) != 0) {
        call_continues(call);
        return;
    }
    bool is_late = call_time_left(call) == 0 && !login->was_answered;
    const char *cause = login->cause;
    if (is_late)
        cause = arena_printf(&call->arena, "timed out after %lld ms: %s", (long long)call->timeout_ms, cause);
    target_fail(call, login->target, cause, login->hint);
    call->error.code = login->code;
    if (is_late)
        call->error.kind = ERROR_TIMEOUT;
}

Conn *postgres_open(Call *call, const Target *target, const Tls *tls) {
    PostgresLogin login = { .call = call, .target = target, .tls = tls, .cause = "no server was tried" };
    const char *kind = target_option(target, "target_session_attrs");
    bool prefers_standby = str_is(str_of(kind), "prefer-standby");
    PGconn *pg = prefers_standby ? postgres_try_hosts(&login, "standby") : NULL;
    if (!pg)
        pg = postgres_try_hosts(&login, kind && !prefers_standby ? kind : "any");
    if (!pg) {
        postgres_fail_login(&login);
        return NULL;
    }
    PostgresConn *conn = malloc(sizeof *conn);
    if (!conn) {
        PQfinish(pg);
        call_out_of_memory(call);
        return NULL;
    }
    *conn = (PostgresConn){ .pg = pg, .tls = *tls };
    return &conn->base;
}

void postgres_close(Conn *base) {
    PostgresConn *conn = (PostgresConn *)base;
    if (!conn)
        return;
    PQfinish(conn->pg);
    arena_free(&conn->type_memory);
    free(conn);
}
#endif
