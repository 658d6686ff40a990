#include "connection/uri.h"

#include "base/number.h"
#include "connection/host.h"
#include "connection/uri_parts.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { URI_MAX_BYTES = 16384, URI_MAX_HOSTS = 64 };

typedef struct {
    const char *name;
    EngineId engine;
    SslMode sslmode;
} UriScheme;

static const UriScheme uri_schemes[] = {
    { "postgres", ENGINE_POSTGRES, SSLMODE_UNSET }, { "postgresql", ENGINE_POSTGRES, SSLMODE_UNSET },
    { "postgis", ENGINE_POSTGRES, SSLMODE_UNSET },  { "pgsql", ENGINE_POSTGRES, SSLMODE_UNSET },
    { "psql", ENGINE_POSTGRES, SSLMODE_UNSET },     { "mysql", ENGINE_MYSQL, SSLMODE_UNSET },
    { "mysql2", ENGINE_MYSQL, SSLMODE_UNSET },      { "mariadb", ENGINE_MYSQL, SSLMODE_UNSET },
    { "trilogy", ENGINE_MYSQL, SSLMODE_UNSET },     { "sqlite", ENGINE_SQLITE, SSLMODE_UNSET },
    { "sqlite3", ENGINE_SQLITE, SSLMODE_UNSET },    { "file", ENGINE_SQLITE, SSLMODE_UNSET },
    { "mongodb", ENGINE_MONGODB, SSLMODE_UNSET },   { "redis", ENGINE_REDIS, SSLMODE_DISABLE },
    { "rediss", ENGINE_REDIS, SSLMODE_VERIFY },     { "valkey", ENGINE_REDIS, SSLMODE_DISABLE },
    { "valkeys", ENGINE_REDIS, SSLMODE_VERIFY },    { "oracle", ENGINE_ORACLE, SSLMODE_UNSET },
};

/* What Java's drivers and their wrappers put before the scheme, and after it. */
static const char *const uri_prefixes[] = { "jdbc:",  "r2dbc:", "r2dbcs:", "vertx-reactive:", "pool:",
                                            "proxy:", "otel:",  "p6spy:",  "log4jdbc:",       "aws-wrapper:" };
static const char *const uri_modes[] = { "loadbalance:", "replication:", "sequential:", "failover:", "aurora:" };

typedef struct {
    const UriScheme *scheme; /* NULL if it is not one of ours */
    Str driver;              /* after a plus */
    Str rest;                /* after the colon */
} UriStart;

static UriStart uri_start(Str text) {
    UriStart start = { 0 };
    for (size_t i = 0; i < COUNT_OF(uri_prefixes); i++)
        str_take_nocase(&text, uri_prefixes[i]);
    Str name;
    if (!str_cut(text, ':', &name, &start.rest))
        return start;
    str_cut(name, '+', &name, &start.driver);
    for (size_t i = 0; i < COUNT_OF(uri_schemes); i++)
        if (str_is_nocase(name, uri_schemes[i].name))
            start.scheme = &uri_schemes[i];
    for (size_t i = 0; start.scheme && start.scheme->engine == ENGINE_MYSQL && i < COUNT_OF(uri_modes); i++)
        str_take_nocase(&start.rest, uri_modes[i]);
    return start;
}

/* The bytes before the first of the stops. */
static Str uri_until(Str text, const char *stops) {
    size_t length = 0;
    while (length < text.len && !strchr(stops, text.ptr[length]))
        length++;
    return (Str){ text.ptr, length };
}

static bool uri_has_sqlite_suffix(Str text) {
    Str path = uri_until(text, "?");
    return str_ends_with(path, ".db") || str_ends_with(path, ".sqlite") || str_ends_with(path, ".sqlite3") ||
           str_ends_with(path, ".db3");
}

bool uri_has_known_scheme(Str text) {
    text = str_trim(text);
    UriStart start = uri_start(text);
    if (!start.scheme)
        return false;
    if (strcmp(start.scheme->name, "file") == 0)
        return uri_has_sqlite_suffix(start.rest);
    /* "redis:6379" and "postgres:16" are an address and an image. */
    return engine_in(start.scheme->engine, ON_FILES) || str_starts_with(start.rest, "//") ||
           str_take_nocase(&text, "jdbc:");
}

bool uri_is_meant(Str text) {
    return str_contains(text, "://") || str_starts_with(text, "/") || str_starts_with(text, "./") ||
           str_starts_with(text, "../") || str_is(text, ":memory:") || uri_has_sqlite_suffix(text) ||
           uri_has_known_scheme(text) || str_starts_with(text, "file:") || str_starts_with(text, "jdbc:");
}

bool uri_refuse(UriReader *reader, const char *problem, const char *hint) {
    return call_fail(reader->call, ERROR_VALIDATION,
                     hint ? hint
                          : "Write it as SCHEME://USER:PASSWORD@HOST:PORT/DATABASE, with the password's special "
                            "characters percent-encoded (%40 for @, %2F for /, %3F for ?).",
                     "cannot read the URI: %s", problem);
}

const char *uri_decode(UriReader *reader, Str text) {
    Buffer decoded = { .arena = &reader->call->arena };
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '%') {
            if (i + 2 >= text.len || char_hex_value(text.ptr[i + 1]) < 0 || char_hex_value(text.ptr[i + 2]) < 0)
                return arena_string(decoded.arena, text);
            c = char_from_hex(text.ptr + i + 1);
            i += 2;
        }
        buffer_add_char(&decoded, c);
    }
    Str result = buffer_text(&decoded);
    if (strlen(result.ptr) != result.len)
        uri_refuse(reader, "it holds an encoded NUL", "Remove the %00, or write a literal percent sign as %25.");
    return result.ptr;
}

const char *uri_file_path(Call *call, Str uri) {
    bool is_file =
        (str_take_nocase(&uri, "file://localhost") || str_take_nocase(&uri, "file://")) && str_starts_with(uri, "/");
    return is_file ? uri_decode(&(UriReader){ .call = call }, uri) : NULL;
}

int uri_port(Str digits) {
    int64_t port;
    return number_to_integer(digits, &port) && port >= 1 && port <= 65535 ? (int)port : 0;
}

const char *uri_absolute_path(Call *call, const char *folder, Str path) {
    Buffer whole = { .arena = &call->arena };
    if (!str_starts_with(path, "/")) {
        char real[PATH_MAX];
        if (!realpath(folder ? folder : ".", real)) {
            call_fail(call, ERROR_VALIDATION, "Give an absolute path.", "could not find the folder \"%s\": %s",
                      folder ? folder : ".", error_system_text(&call->arena, errno));
            return "";
        }
        /* The folder holds no links, so steps up from it can be taken in the text. */
        for (bool is_up; (is_up = str_take(&path, "../")) || str_take(&path, "./");)
            if (is_up && real[0])
                *strrchr(real, '/') = '\0';
        buffer_add_string(&whole, strcmp(real, "/") == 0 ? "" : real);
    }
    for (Str step; str_next_field(&path, '/', &step);)
        if (step.len && !str_is(step, ".") && (whole.len || !str_is(step, "..")))
            buffer_printf(&whole, "/%.*s", STR_ARG(step));
    return whole.len ? buffer_text(&whole).ptr : "/";
}

/* name, name:port, [address], [address]:port or a socket's path. An empty name is allowed. */
static bool uri_split_host(Str text, Str *name, int *port) {
    Str digits = STR("");
    *name = text;
    if (str_take(&text, "[")) {
        if (!str_cut(text, ']', name, &digits) || (digits.len && !str_take(&digits, ":")))
            return false;
    } else if (!str_starts_with(text, "/") && !host_name_is_valid(text)) {
        str_cut(text, ':', name, &digits);
    }
    *port = uri_port(digits);
    return (*port || !digits.len) && (!name->len || host_name_is_valid(*name));
}

bool uri_read_hosts(UriReader *reader, Str hosts) {
    Target *target = reader->target;
    for (Str text, name; str_next_field(&hosts, ',', &text);) {
        int port;
        Str digits = STR("");
        /* An encoded socket ends at its first bare colon: %2Frun%2Fpostgresql:5433. */
        if (str_starts_with(text, "%"))
            str_cut(text, ':', &text, &digits);
        if (!uri_split_host(str_of(uri_decode(reader, text)), &name, &port) || (digits.len && !uri_port(digits)) ||
            target->host_count == URI_MAX_HOSTS)
            return false;
        Host *host = ARENA_PUSH(&reader->call->arena, target->hosts, target->host_count);
        if (host)
            *host =
                (Host){ name.len ? arena_string(&reader->call->arena, name) : NULL, port ? port : uri_port(digits) };
    }
    return true;
}

/* What follows the user and password. */
typedef struct {
    Str hosts, path, options; /* the path without its slash, the options with their ? or ; */
} UriAddress;

static UriAddress uri_split_address(Str text) {
    UriAddress address;
    Str inner = text;
    /* Go's drivers write tcp(host:port) and unix(/path). */
    if (!(str_take(&inner, "tcp(") || str_take(&inner, "unix(")) || !str_cut(inner, ')', &address.hosts, &inner)) {
        address.hosts = uri_until(text, "/?;");
        inner = str_skip(text, address.hosts.len);
    }
    str_take(&inner, "/");
    address.path = uri_until(inner, "?;");
    address.options = str_skip(inner, address.path.len);
    return address;
}

static bool uri_hosts_are_valid(UriReader *reader, Str hosts) {
    Call call = { 0 };
    Target target = { 0 };
    bool are_valid = uri_read_hosts(&(UriReader){ .call = &call, .target = &target }, hosts);
    reader->call->arena.exhausted |= call.arena.exhausted;
    arena_free(&call.arena);
    return are_valid;
}

/* Whether an address leaves no @ that could end a password instead: one may stand only in an option's value. */
static bool uri_address_is_whole(UriReader *reader, const UriAddress *address) {
    if (str_contains(address->hosts, "@") || str_contains(address->path, "@"))
        return false;
    Str options = address->options, option, name, value;
    char separator = str_take(&options, "?") ? '&' : ';';
    while (str_next_field(&options, separator, &option)) {
        str_cut(option, '=', &name, &value);
        if (str_contains(name, "@") ||
            (str_contains(value, "@") && !address->path.len && !uri_option_is_known(reader->target->engine, name)))
            return false;
    }
    return uri_hosts_are_valid(reader, address->hosts);
}

/* Finds the @ that ends the login. Passwords are often pasted raw, so it is the first one, if any is needed,
 * after which a whole address stands. */
static bool uri_split_login(UriReader *reader, Str text, Str *login, UriAddress *address) {
    bool path_may_hold_it = false;
    for (Str rest = text, skipped;;) {
        *login = (Str){ text.ptr, rest.len == text.len ? 0 : text.len - rest.len - 1 };
        *address = uri_split_address(rest);
        if (uri_address_is_whole(reader, address))
            break;
        path_may_hold_it |= str_contains(address->path, "@") && uri_hosts_are_valid(reader, address->hosts);
        if (!str_cut(rest, '@', &skipped, &rest))
            return uri_refuse(reader, "a host or a port is malformed", NULL);
    }
    Str user = uri_until(*login, ":");
    if (uri_until(user, "/?").len < user.len ||
        (path_may_hold_it && !address->path.len && !str_contains(address->hosts, ":")))
        return uri_refuse(reader, "it is unclear where the password ends", NULL);
    return true;
}

static bool uri_read_server(UriReader *reader, Str text) {
    Target *target = reader->target;
    Str login, user, password;
    UriAddress address;
    if (!uri_split_login(reader, text, &login, &address))
        return false;
    bool has_password = str_cut(login, ':', &user, &password);
    target->user = user.len ? uri_decode(reader, user) : NULL;
    target->password = has_password ? uri_decode(reader, password) : NULL;
    if (target->engine == ENGINE_REDIS && !has_password) { /* as redis-cli reads a lone word */
        target->password = target->user;
        target->user = NULL;
    }
    address.path.len -= str_ends_with(address.path, "/");
    target->database = address.path.len ? uri_decode(reader, address.path) : NULL;
    if (target->engine == ENGINE_REDIS && !address.hosts.len && target->database && !char_is_digit(*target->database)) {
        address.hosts = str_of(arena_printf(&reader->call->arena, "/%.*s", STR_ARG(address.path)));
        target->database = NULL;
    }
    return (uri_read_hosts(reader, address.hosts) || uri_refuse(reader, "a host is malformed", NULL)) &&
           uri_read_options(reader, address.options);
}

static bool uri_read_sqlite(UriReader *reader, Str text) {
    Str path = uri_until(text, "?"), options = str_skip(text, path.len);
    bool has_slashes = str_take(&path, "//");
    if (!has_slashes && !path.len)
        return uri_refuse(reader, "it names no file", "Write sqlite:app.db, sqlite:///abs/app.db or sqlite::memory:.");
    if (has_slashes && str_contains(uri_until(path, "/"), "@"))
        return uri_refuse(reader, "SQLite has no user or host", "Write sqlite:app.db or sqlite:///abs/app.db.");
    if (str_starts_with(path, "/./") || str_starts_with(path, "/../") || str_is(path, "/:memory:"))
        path = str_skip(path, 1); /* SQLAlchemy's relative form */
    reader->target->database = !path.len || str_is(path, ":memory:")
                                   ? ":memory:"
                                   : uri_absolute_path(reader->call, reader->folder, str_of(uri_decode(reader, path)));
    return uri_read_options(reader, options);
}

/* Text without a scheme is a SQLite file, unless it looks like something that could hold a password: the
 * path will be quoted in messages. */
static bool uri_read_bare_path(UriReader *reader, Str path) {
    Target *target = reader->target;
    target->engine = ENGINE_SQLITE;
    target->database = str_is(path, ":memory:") ? ":memory:" : uri_absolute_path(reader->call, reader->folder, path);
    if (target->database[0] == ':' || uri_until(path, ":=@").len == path.len || access(target->database, F_OK) == 0)
        return call_ok(reader->call);
    return uri_refuse(reader, "it has no known scheme, and no file has that name",
                      "Start it with postgres://, mysql://, mariadb://, mongodb://, mongodb+srv://, redis://, "
                      "rediss://, oracle:// or sqlite:.");
}

/* What is wrong with the name of the database, or NULL. */
static const char *uri_fault_in_database(const Target *target) {
    if (target->engine == ENGINE_REDIS && target->database && target->database[strspn(target->database, "0123456789")])
        return "a Redis database is a number";
    if (target->engine == ENGINE_ORACLE && !str_is_word(str_of(target->database), "_.$#-:"))
        return "the Oracle service name is malformed";
    return NULL;
}

bool uri_change_database(Call *call, Target *target, const char *database) {
    if (engine_in(target->engine, ON_FILES))
        return true;
    if (target->engine == ENGINE_MONGODB && !target->login_database)
        target->login_database = str_of(target->database).ptr;
    while (target->engine == ENGINE_REDIS && database[0] == '0' && database[1])
        database++;
    target->database = database;
    /* PostgreSQL cuts a name to 63 bytes, and would so reach a database whose settings were not looked up. */
    const char *fault = !*database ? "the name is empty"
                        : target->engine == ENGINE_POSTGRES && strlen(database) > 63
                            ? "the name is longer than 63 bytes"
                            : uri_fault_in_database(target);
    return !fault || call_fail(call, ERROR_VALIDATION, "Give the name alone, as db_schema lists it.",
                               "cannot use that \"%s\": %s", call_argument_name(call, "database"), fault);
}

/* Fills in the defaults, and checks what only the whole can show. */
static bool uri_finish_server(UriReader *reader) {
    Target *target = reader->target;
    if (!target->host_count && !ARENA_PUSH(&reader->call->arena, target->hosts, target->host_count))
        return call_ok(reader->call);
    if (target->host_count > URI_MAX_HOSTS)
        return uri_refuse(reader, "it names more than 64 hosts", "Leave some out.");
    if (target->is_srv && (target->host_count > 1 || target->hosts->port || !target->hosts->name))
        return uri_refuse(reader, "mongodb+srv takes one host and no port", "Remove the rest, or use mongodb://.");
    for (size_t i = 0; i < target->host_count && !target->is_srv; i++) {
        Host *host = &target->hosts[i];
        host->port = reader->port ? reader->port : host->port ? host->port : engine_default_port(target->engine);
        if (!host->name && !(host->name = host_usual_socket(&reader->call->arena, target->engine, host->port)))
            host->name = "localhost";
    }
    if (uri_fault_in_database(target))
        return uri_refuse(reader, uri_fault_in_database(target), NULL);
    target->is_sid &= target->database != NULL;
    uri_settle_tls(reader);
    return call_ok(reader->call);
}

bool uri_parse(Call *call, Str uri, const char *folder, Target *target) {
    UriReader reader = { .call = call, .folder = folder, .target = target };
    *target = (Target){ 0 };
    uri = str_trim(uri);
    if (uri.len > URI_MAX_BYTES)
        return uri_refuse(&reader, "it is longer than 16384 bytes", NULL);
    if (!uri.len || memchr(uri.ptr, '\0', uri.len))
        return uri_refuse(&reader, uri.len ? "it holds a NUL" : "it is empty", NULL);
    UriStart start = uri_start(uri);
    if (!start.scheme)
        return uri_read_bare_path(&reader, uri);
    target->engine = start.scheme->engine;
    if (engine_in(target->engine, ON_FILES))
        return uri_read_sqlite(&reader, start.rest);
    if (str_is_nocase(start.driver, "sentinel") || (target->engine != ENGINE_MONGODB && str_is(start.driver, "srv")))
        return uri_refuse(&reader, "this way of finding the server is not supported", "Name the server itself.");
    target->is_srv = str_is_nocase(start.driver, "srv");
    reader.switched = str_starts_with(uri, "r2dbcs:") ? SSLMODE_VERIFY : start.scheme->sslmode;

    bool is_read;
    if (str_take(&start.rest, "//"))
        is_read = uri_read_server(&reader, start.rest);
    else if (target->engine == ENGINE_ORACLE)
        is_read = uri_read_oracle(&reader, start.rest);
    else if (target->engine == ENGINE_POSTGRES && str_starts_with(uri, "jdbc:")) /* jdbc:postgresql:shop */
        is_read = uri_read_server(&reader, str_of(arena_printf(&call->arena, "localhost/%.*s", STR_ARG(start.rest))));
    else
        is_read = uri_refuse(&reader, "two slashes must follow the scheme", NULL);
    return is_read && uri_finish_server(&reader);
}
