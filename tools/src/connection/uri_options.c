/* A URI's options. None reaches a client library unread: each becomes a field of the target, where the rules
 * for TLS and settings see it, or is on the list of harmless ones, or is ignored. */
#include "base/file.h"
#include "base/json.h"
#include "connection/startup.h"
#include "connection/uri_parts.h"

#include "connection/tls.h"
#include "connection/uri.h"

#include <unistd.h>

typedef enum {
    URI_KEEP, /* in Target.options */
    URI_HOST,
    URI_PORT,
    URI_DATABASE,
    URI_SID,
    URI_USER,
    URI_PASSWORD,
    URI_SEARCH_PATH,
    URI_STARTUP,   /* PostgreSQL's options=-c name=value */
    URI_SETTING,   /* one of those, given by its own name */
    URI_VARIABLES, /* MySQL's sessionVariables= */
    URI_VARIABLE,
    URI_STATEMENT, /* for a client to run when it connects */
    URI_IMMUTABLE,
    URI_SSLMODE,
    URI_SSL_SWITCH,
    URI_SSL_LEGACY, /* Connector/J's switches, which never verified */
    URI_SSL_ACCEPT,
    URI_SSLROOTCERT,
    URI_SSLCERT,
    URI_SSLKEY,
    URI_MECHANISM,
    URI_FILE_MODE,
    URI_ELSEWHERE, /* the address is in some other file */
} UriMeaning;

typedef struct {
    const char *name; /* matched without regard to case, dashes and underscores */
    unsigned engines;
    UriMeaning meaning;
} UriOption;

enum { URI_ON_SERVERS = ON_ALL & ~ON_SQLITE, URI_MAX_CERTIFICATE_BYTES = 1024 * 1024 };

static const UriOption uri_options[] = {
    { "host", ON_POSTGRES | ON_MYSQL, URI_HOST },
    { "hostaddr", ON_POSTGRES, URI_HOST },
    { "socket", ON_POSTGRES | ON_MYSQL | ON_REDIS, URI_HOST },
    { "unix_socket", ON_MYSQL, URI_HOST },
    { "socketPath", ON_MYSQL, URI_HOST },
    { "localSocket", ON_MYSQL, URI_HOST },
    { "port", ON_POSTGRES | ON_MYSQL, URI_PORT },
    { "dbname", ON_POSTGRES | ON_MYSQL, URI_DATABASE },
    { "database", ON_POSTGRES | ON_MYSQL | ON_REDIS, URI_DATABASE },
    { "databaseName", ON_POSTGRES | ON_MYSQL, URI_DATABASE },
    { "db", ON_REDIS, URI_DATABASE },
    { "service_name", ON_ORACLE, URI_DATABASE },
    { "sid", ON_ORACLE, URI_SID },
    { "user", URI_ON_SERVERS, URI_USER },
    { "username", URI_ON_SERVERS, URI_USER },
    { "password", URI_ON_SERVERS, URI_PASSWORD },
    { "schema", ON_POSTGRES | ON_ORACLE, URI_SEARCH_PATH },
    { "currentSchema", ON_POSTGRES | ON_ORACLE, URI_SEARCH_PATH },
    { "search_path", ON_POSTGRES, URI_SEARCH_PATH },
    { "options", ON_POSTGRES, URI_STARTUP },
    { "role", ON_POSTGRES, URI_SETTING },
    { "timezone", ON_POSTGRES, URI_SETTING },
    { "default_transaction_read_only", ON_POSTGRES, URI_SETTING },
    { "statement_timeout", ON_POSTGRES, URI_SETTING },
    { "lock_timeout", ON_POSTGRES, URI_SETTING },
    { "sessionVariables", ON_MYSQL, URI_VARIABLES },
    { "sql_mode", ON_MYSQL, URI_VARIABLE },
    { "init_command", ON_MYSQL, URI_STATEMENT },
    { "initSql", ON_MYSQL, URI_STATEMENT },
    { "immutable", ON_SQLITE, URI_IMMUTABLE },
    { "service", ON_POSTGRES, URI_ELSEWHERE },
    { "mode", ON_SQLITE, URI_FILE_MODE },

    { "sslmode", URI_ON_SERVERS, URI_SSLMODE },
    { "ssl", URI_ON_SERVERS, URI_SSL_SWITCH },
    { "tls", URI_ON_SERVERS, URI_SSL_SWITCH },
    { "useSSL", URI_ON_SERVERS, URI_SSL_LEGACY },
    { "sslaccept", ON_POSTGRES | ON_MYSQL, URI_SSL_ACCEPT },
    { "sslrootcert", URI_ON_SERVERS, URI_SSLROOTCERT },
    { "ssl_ca", URI_ON_SERVERS, URI_SSLROOTCERT },
    { "ssl_ca_certs", ON_MONGODB | ON_REDIS, URI_SSLROOTCERT },
    { "serverSslCert", ON_MYSQL, URI_SSLROOTCERT },
    { "tlsCAFile", ON_MONGODB, URI_SSLROOTCERT },
    { "sslcert", URI_ON_SERVERS, URI_SSLCERT },
    { "ssl_certfile", ON_REDIS, URI_SSLCERT },
    { "tlsCertificateKeyFile", ON_MONGODB, URI_SSLCERT },
    { "sslkey", URI_ON_SERVERS, URI_SSLKEY },
    { "ssl_keyfile", ON_REDIS, URI_SSLKEY },

    { "application_name", ON_POSTGRES, URI_KEEP },
    { "channel_binding", ON_POSTGRES, URI_KEEP },
    { "target_session_attrs", ON_POSTGRES, URI_KEEP },
    { "appName", ON_MONGODB, URI_KEEP },
    { "authMechanism", ON_MONGODB, URI_MECHANISM },
    { "authSource", ON_MONGODB, URI_KEEP },
    { "directConnection", ON_MONGODB, URI_KEEP },
    { "loadBalanced", ON_MONGODB, URI_KEEP },
    { "maxStalenessSeconds", ON_MONGODB, URI_KEEP },
    { "readConcernLevel", ON_MONGODB, URI_KEEP },
    { "readPreference", ON_MONGODB, URI_KEEP },
    { "readPreferenceTags", ON_MONGODB, URI_KEEP },
    { "replicaSet", ON_MONGODB, URI_KEEP },
    { "w", ON_MONGODB, URI_KEEP },
    { "wallet_location", ON_ORACLE, URI_KEEP },
};

static bool uri_option_is_called(Str given, const char *name) {
    for (size_t i = 0; i < given.len; i++) {
        if (given.ptr[i] == '-' || given.ptr[i] == '_')
            continue;
        name += *name == '_';
        if (!*name || char_lower(given.ptr[i]) != char_lower(*name++))
            return false;
    }
    return !*name;
}

static const UriOption *uri_option_named(EngineId engine, Str name) {
    for (size_t i = 0; i < COUNT_OF(uri_options); i++)
        if (engine_in(engine, uri_options[i].engines) && uri_option_is_called(name, uri_options[i].name))
            return &uri_options[i];
    return NULL;
}

bool uri_option_is_known(EngineId engine, Str name) {
    return uri_option_named(engine, name) != NULL;
}

static bool uri_option_refuse(UriReader *reader, const UriOption *option, const char *hint) {
    return uri_refuse(reader, arena_printf(&reader->call->arena, "option \"%s\" has an unknown value", option->name),
                      hint);
}

static bool uri_option_keep(UriReader *reader, const UriOption *option, const char *value) {
    TargetOption *kept = ARENA_PUSH(&reader->call->arena, reader->target->options, reader->target->option_count);
    if (kept)
        *kept = (TargetOption){ option->name, value };
    return true;
}

/* The other mechanisms fetch credentials from the environment or from a cloud's metadata service. */
static bool uri_option_set_mechanism(UriReader *reader, const UriOption *option, Str value) {
    static const char *const mechanisms[] = { "SCRAM-SHA-256", "SCRAM-SHA-1", "MONGODB-X509", "PLAIN" };
    for (size_t i = 0; i < COUNT_OF(mechanisms); i++)
        if (str_is_nocase(value, mechanisms[i]))
            return uri_option_keep(reader, option, mechanisms[i]);
    return str_is_nocase(value, "DEFAULT") ||
           uri_option_refuse(reader, option, "Use SCRAM-SHA-256, SCRAM-SHA-1, MONGODB-X509 or PLAIN.");
}

static bool uri_option_set_hosts(UriReader *reader, Str value) {
    Target *target = reader->target;
    int port = target->host_count ? target->hosts->port : 0;
    if (!reader->names_hosts) { /* repeated, the option lists several */
        target->hosts = NULL;
        target->host_count = 0;
    }
    reader->names_hosts = true;
    if (!uri_read_hosts(reader, value))
        return uri_refuse(reader, "the host in an option is malformed", NULL);
    for (size_t i = 0; i < target->host_count; i++)
        target->hosts[i].port = target->hosts[i].port ? target->hosts[i].port : port;
    return true;
}

static bool uri_option_set_tls(UriReader *reader, const UriOption *option, Str value) {
    SslMode mode = SSLMODE_VERIFY;
    /* Node's drivers take ssl={"rejectUnauthorized":true} and ssl=Amazon RDS. */
    bool is_profile = option->meaning == URI_SSL_SWITCH && (str_starts_with(value, "{") || str_is(value, "Amazon RDS"));
    if (!is_profile && !tls_mode_from_name(value, &mode))
        return uri_option_refuse(reader, option,
                                 "Use sslmode=verify-full, verify-ca, require, prefer, no-verify or disable.");
    if (is_profile &&
        json_is(json_get(json_parse(&reader->call->arena, value, NULL), "rejectUnauthorized"), JSON_FALSE))
        mode = SSLMODE_NO_VERIFY;
    reader->accepts_anyone |= mode == SSLMODE_NO_VERIFY && is_profile;
    if (option->meaning == URI_SSLMODE)
        reader->target->sslmode = mode;
    else
        reader->switched = option->meaning == URI_SSL_LEGACY && mode == SSLMODE_VERIFY ? SSLMODE_REQUIRE : mode;
    return true;
}

/* The option that the target has under this name, to add to and hand back. */
static Buffer uri_option_so_far(UriReader *reader, const char *name) {
    Buffer text = { .arena = &reader->call->arena };
    buffer_add_string(&text, target_option(reader->target, name));
    return text;
}

static bool uri_option_replace(UriReader *reader, const char *name, Buffer *text) {
    Target *target = reader->target;
    for (size_t i = 0; i < target->option_count; i++)
        if (strcmp(target->options[i].name, name) == 0) {
            target->options[i].value = buffer_text(text).ptr;
            return true;
        }
    return !text->len || uri_option_keep(reader, &(UriOption){ .name = name }, buffer_text(text).ptr);
}

static bool uri_option_add_setting(UriReader *reader, TargetOption setting) {
    if (str_is_nocase(str_of(setting.name), "search_path")) {
        reader->target->search_path = setting.value;
        return true;
    }
    if (str_is_nocase(str_of(setting.name), "transaction_read_only"))
        return uri_refuse(reader, "the option \"transaction_read_only\" is not for a session",
                          "Use default_transaction_read_only.");
    if (!setting.name && str_is(str_of(setting.value), "--"))
        return uri_refuse(reader, "its options end in a -c without a setting", "Write each as -c name=value.");
    Buffer options = uri_option_so_far(reader, "options");
    startup_add_option(&options, setting);
    return uri_option_replace(reader, "options", &options);
}

static bool uri_option_set_startup(UriReader *reader, Str value) {
    for (TargetOption setting; startup_next_option(&reader->call->arena, &value, &setting);)
        if (!uri_option_add_setting(reader, setting))
            return false;
    return true;
}

static bool uri_option_set_variables(UriReader *reader, Str list) {
    Buffer variables = uri_option_so_far(reader, "sessionVariables");
    const char *refused = startup_add_variables(&variables, list);
    if (!refused)
        return uri_option_replace(reader, "sessionVariables", &variables);
    return uri_refuse(reader, arena_printf(variables.arena, "cannot set \"%s\" through sessionVariables", refused),
                      "Give session variables only, each with a number, a word or a plain string.");
}

/* Prisma's paths start in its own folder. */
static const char *uri_option_certificate_path(UriReader *reader, Str value) {
    Call *call = reader->call;
    const char *path = uri_absolute_path(call, reader->folder, value);
    if (str_starts_with(value, "/") || access(path, F_OK) == 0)
        return path;
    const char *other =
        uri_absolute_path(call, reader->folder, str_of(arena_printf(&call->arena, "prisma/%.*s", STR_ARG(value))));
    return access(other, F_OK) == 0 ? other : path;
}

void uri_settle_tls(UriReader *reader) {
    Target *target = reader->target;
    if (!target->sslmode)
        target->sslmode = reader->switched;
    if (reader->accepts_anyone)
        tls_accept_anyone(target);
    /* To Prisma sslcert is the authority. A client's own certificate is of no use without its key. */
    Str text;
    if (engine_in(target->engine, ON_POSTGRES | ON_MYSQL) && target->sslcert && !target->sslkey &&
        !target->sslrootcert &&
        !(file_read(&reader->call->arena, target->sslcert, URI_MAX_CERTIFICATE_BYTES, &text) &&
          str_contains(text, "PRIVATE KEY-----"))) {
        target->sslrootcert = target->sslcert;
        target->sslcert = NULL;
    }
}

static bool uri_option_apply(UriReader *reader, const UriOption *option, const char *text) {
    Target *target = reader->target;
    Str value = str_of(text);
    if (!value.len && option->meaning != URI_PASSWORD)
        return true;
    switch (option->meaning) {
    case URI_KEEP: return uri_option_keep(reader, option, text);
    case URI_MECHANISM: return uri_option_set_mechanism(reader, option, value);
    case URI_HOST: return uri_option_set_hosts(reader, value);
    case URI_SSLMODE:
    case URI_SSL_SWITCH:
    case URI_SSL_LEGACY: return uri_option_set_tls(reader, option, value);
    case URI_ELSEWHERE: return uri_refuse(reader, "service files are not read", "Name the host in the URI itself.");
    case URI_PORT:
        reader->port = uri_port(value);
        return reader->port || uri_option_refuse(reader, option, "Give one port, from 1 to 65535.");
    case URI_SID:
    case URI_DATABASE:
        target->database = text;
        target->is_sid = option->meaning == URI_SID;
        break;
    case URI_SSLROOTCERT:
        if (str_is(value, "system")) /* libpq's word for the system's roots */
            reader->switched = SSLMODE_VERIFY;
        else
            target->sslrootcert = uri_absolute_path(reader->call, reader->folder, value);
        break;
    case URI_FILE_MODE:
        target->may_create = str_is(value, "rwc");
        target->database = str_is(value, "memory") ? ":memory:" : target->database;
        break;
    case URI_SSL_ACCEPT:
        reader->switched = str_is(value, "strict") ? SSLMODE_VERIFY : reader->switched;
        reader->accepts_anyone |= str_is(value, "accept_invalid_certs");
        break;
    case URI_SSLCERT: target->sslcert = uri_option_certificate_path(reader, value); break;
    case URI_SSLKEY: target->sslkey = uri_absolute_path(reader->call, reader->folder, value); break;
    case URI_USER: target->user = text; break;
    case URI_PASSWORD: target->password = text; break;
    case URI_SEARCH_PATH: target->search_path = text; break;
    case URI_STARTUP: return uri_option_set_startup(reader, value);
    case URI_SETTING: return uri_option_add_setting(reader, (TargetOption){ option->name, text });
    case URI_VARIABLES: return uri_option_set_variables(reader, value);
    case URI_VARIABLE:
        return uri_option_set_variables(
            reader,
            str_of(arena_printf(&reader->call->arena, strchr("'\"", *text) ? "%s=%s" : "%s='%s'", option->name, text)));
    case URI_STATEMENT:
        return uri_refuse(
            reader, arena_printf(&reader->call->arena, "option \"%s\" would run a statement unchecked", option->name),
            "Give the settings as sessionVariables=name=value instead.");
    case URI_IMMUTABLE:
        return str_is(value, "0") || str_is_nocase(value, "false") || uri_option_keep(reader, option, "1");
    }
    return true;
}

bool uri_read_options(UriReader *reader, Str options) {
    char separator = str_take(&options, "?") ? '&' : ';';
    for (Str field, name, value; str_next_field(&options, separator, &field);) {
        str_take(&field, "amp;"); /* copied out of XML */
        str_cut(field, '=', &name, &value);
        const UriOption *option = uri_option_named(reader->target->engine, str_of(uri_decode(reader, str_trim(name))));
        if (option && !uri_option_apply(reader, option, uri_decode(reader, value)))
            return false;
    }
    return call_ok(reader->call);
}

bool uri_apply_option(Call *call, Str name, Str value, Target *target) {
    UriReader reader = { .call = call, .target = target };
    const UriOption *option = uri_option_named(target->engine, name);
    if (option && !uri_option_apply(&reader, option, arena_string(&call->arena, value)))
        return false;
    for (size_t i = 0; reader.port && i < target->host_count; i++)
        target->hosts[i].port = reader.port;
    target->sslmode = reader.switched ? reader.switched : target->sslmode;
    return call_ok(call);
}
