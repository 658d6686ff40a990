#include "engine/mongodb/link.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "connection/host.h"
#include "connection/uri.h"

#include <stdlib.h>
#include <sys/un.h>

static void mongodb_uri_add_escaped(Buffer *uri, const char *before, const char *text) {
    buffer_add_string(uri, before);
    uri_add_encoded(uri, text, "");
}

static void mongodb_uri_add_authority(Buffer *uri, const Target *target) {
    if (target->user) {
        mongodb_uri_add_escaped(uri, "", target->user);
        if (target->password)
            mongodb_uri_add_escaped(uri, ":", target->password);
        buffer_add_char(uri, '@');
    }
    for (size_t i = 0; i < target->host_count; i++) {
        const Host *host = &target->hosts[i];
        bool is_socket = host_is_socket(host);
        if (!is_socket && strchr(host->name, ':'))
            buffer_printf(uri, "%s[%s]", i ? "," : "", host->name);
        else
            mongodb_uri_add_escaped(uri, i ? "," : "", host->name);
        if (!is_socket && !target->is_srv && host->port)
            buffer_printf(uri, ":%d", host->port);
    }
}

static void mongodb_uri_add_tls(Buffer *uri, const Target *target, const Tls *tls) {
    buffer_add_string(uri, tls->level == TLS_OFF ? "&tls=false" : "&tls=true");
    if (tls->level == TLS_UNVERIFIED)
        buffer_add(uri, STR("&tlsInsecure=true"));
    if (tls->level == TLS_AUTHORITY)
        buffer_add(uri, STR("&tlsAllowInvalidHostnames=true"));
    if (tls_checks_authority(tls) && tls->roots_file)
        mongodb_uri_add_escaped(uri, "&tlsCAFile=", tls->roots_file);
    if (tls->level != TLS_OFF && target->sslcert)
        mongodb_uri_add_escaped(uri, "&tlsCertificateKeyFile=", target->sslcert);
}

bool mongodb_must_stay_local(const Target *target, const Tls *tls) {
    return tls->level == TLS_OFF && target->sslmode != SSLMODE_DISABLE;
}

/* One host is spoken to directly, unless its replica set is named and may be followed. */
static bool mongodb_is_direct(const Target *target, const Tls *tls) {
    return target->host_count == 1 && !target->is_srv && !target_option(target, "directConnection") &&
           !target_option(target, "loadBalanced") &&
           (!target_option(target, "replicaSet") || mongodb_must_stay_local(target, tls));
}

static bool mongodb_check_login(Call *call, const Target *target, const Tls *tls) {
    bool needs_password = !str_is(str_of(target_option(target, "authMechanism")), "MONGODB-X509");
    /* libmongoc 1.23 crashes when it has to log in without one. */
    if (target->user && needs_password && !str_of(target->password).len)
        return target_fail(call, target, "the user has no password",
                           "Give the password, or leave the user out if the server asks for no login.");
    if (tls->level != TLS_OFF && target->sslkey && !str_is(str_of(target->sslcert), target->sslkey))
        return target_fail(call, target, "MongoDB cannot take a client key apart from its certificate",
                           "Put both in one PEM file, and name it with tlsCertificateKeyFile.");
    return true;
}

mongoc_uri_t *mongodb_uri_new(Call *call, const Target *target, const Tls *tls) {
    if (!mongodb_check_login(call, target, tls))
        return NULL;
    Buffer text = { .arena = &call->arena };
    buffer_add_string(&text, target->is_srv ? "mongodb+srv://" : "mongodb://");
    mongodb_uri_add_authority(&text, target);
    mongodb_uri_add_escaped(&text, "/", str_of(target->login_database ? target->login_database : target->database).ptr);
    /* Trying once is what makes a refused connection fail at once. */
    buffer_add(&text, STR("?retryReads=false&retryWrites=false&serverSelectionTryOnce=true"));
    mongodb_uri_add_tls(&text, target, tls);
    if (mongodb_is_direct(target, tls))
        buffer_add(&text, STR("&directConnection=true"));
    for (size_t i = 0; i < target->option_count; i++) {
        mongodb_uri_add_escaped(&text, "&", target->options[i].name);
        mongodb_uri_add_escaped(&text, "=", target->options[i].value);
    }
    if (!call_ok(call))
        return NULL;

    mongoc_log_set_handler(NULL, NULL); /* its own writes to standard output */
    mongoc_init();
    bson_error_t error = { 0 };
    mongoc_uri_t *uri = mongoc_uri_new_with_error(buffer_text(&text).ptr, &error);
    if (!uri)
        target_fail(call, target, error.message, "Correct the connection's URI.");
    else if (!mongoc_uri_get_appname(uri))
        mongoc_uri_set_appname(uri, "agentdb");
    if (uri && target->ssh && !target_option(target, "loadBalanced")) /* the other members are out of reach */
        mongoc_uri_set_option_as_bool(uri, MONGOC_URI_DIRECTCONNECTION, true);
    return uri;
}

MongodbLink *mongodb_link_new(const mongoc_uri_t *uri, bool stays_local, const char *tunnel, int32_t patience_ms) {
    enum { MEMBER_MAX_MS = 5000, SERVER_MAX_MS = 120000 };
    MongodbLink *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    /* The library hears from every member before it chooses one, so a silent one must not use up the time. */
    const mongoc_host_list_t *hosts = mongoc_uri_get_hosts(uri);
    bool has_members = !hosts || hosts->next || mongoc_uri_get_replica_set(uri);
    int32_t connect_ms = has_members ? BSON_MIN(patience_ms / 4, MEMBER_MAX_MS) : BSON_MIN(patience_ms, SERVER_MAX_MS);
    link->stays_local = stays_local;
    link->tunnel = bson_strdup(tunnel);
    link->uri = mongoc_uri_copy(uri);
    mongoc_uri_set_option_as_int32(link->uri, MONGOC_URI_CONNECTTIMEOUTMS, connect_ms);
    mongoc_uri_set_option_as_int32(link->uri, MONGOC_URI_SOCKETTIMEOUTMS, patience_ms);
    return link;
}

bool mongodb_link_load(MongodbLink *link, const char *database, Str command, MongodbRoute route) {
    bson_free(link->database);
    bson_destroy(link->command);
    bson_destroy(link->reply);
    link->database = bson_strdup(database);
    link->command = command.len ? bson_new_from_data((const uint8_t *)command.ptr, command.len) : NULL;
    link->reply = NULL;
    link->route = route;
    link->has_write_concern = link->was_sent = link->has_succeeded = link->awaits_primary = false;
    link->error = (bson_error_t){ 0 };
    return link->command != NULL;
}

static void mongodb_link_note_sending(const mongoc_apm_command_started_t *event) {
    MongodbLink *link = mongoc_apm_command_started_get_context(event);
    link->was_sent = true;
    link->server_id = mongoc_apm_command_started_get_server_id(event);
}

static const mongoc_read_prefs_t *mongodb_link_preference(const MongodbLink *link) {
    return link->route == MONGODB_TO_READER ? mongoc_client_get_read_prefs(link->client) : NULL;
}

/* Notes what the servers that the library has heard of mean for a first command. */
static void mongodb_link_survey(MongodbLink *link, bool has_chosen) {
    size_t count = 0;
    mongoc_server_description_t **servers = mongoc_client_get_server_descriptions(link->client, &count);
    for (size_t i = 0; i < count; i++) {
        const Host *host = &(Host){ .name = mongoc_server_description_host(servers[i])->host };
        link->awaits_primary |=
            !has_chosen && str_starts_with(str_of(mongoc_server_description_type(servers[i])), "RS");
        link->leads_away |= link->stays_local && !host_is_loopback(host) && !host_is_socket(host);
    }
    link->awaits_primary &= !link->leads_away;
    mongoc_server_descriptions_destroy_all(servers, count);
}

static mongoc_stream_t *mongodb_link_encrypt(const mongoc_uri_t *uri, const char *host, mongoc_stream_t *plain,
                                             bson_error_t *error) {
    bool is_insecure = mongoc_uri_get_option_as_bool(uri, MONGOC_URI_TLSINSECURE, false);
    mongoc_ssl_opt_t options = {
        .ca_file = mongoc_uri_get_option_as_utf8(uri, MONGOC_URI_TLSCAFILE, NULL),
        .pem_file = mongoc_uri_get_option_as_utf8(uri, MONGOC_URI_TLSCERTIFICATEKEYFILE, NULL),
        .weak_cert_validation = is_insecure,
        .allow_invalid_hostname = mongoc_uri_get_option_as_bool(uri, MONGOC_URI_TLSALLOWINVALIDHOSTNAMES, is_insecure),
    };
    int32_t patience_ms = mongoc_uri_get_option_as_int32(uri, MONGOC_URI_CONNECTTIMEOUTMS, 0);
    mongoc_stream_t *stream = mongoc_stream_tls_new_with_hostname(plain, host, &options, true);
    if (stream && mongoc_stream_tls_handshake_block(stream, host, patience_ms, error))
        return stream;
    if (!stream)
        bson_set_error(error, MONGOC_ERROR_STREAM, MONGOC_ERROR_STREAM_SOCKET, "could not set up a TLS stream");
    mongoc_stream_destroy(stream ? stream : plain);
    return NULL;
}

/* In place of the library's own way to a host, which would take the tunnel's address for the name to verify. */
static mongoc_stream_t *mongodb_link_enter_tunnel(const mongoc_uri_t *uri, const mongoc_host_list_t *host,
                                                  void *subject, bson_error_t *error) {
    const MongodbLink *link = subject;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    bson_strncpy(address.sun_path, link->tunnel, sizeof address.sun_path);
    mongoc_socket_t *socket = mongoc_socket_new(AF_UNIX, SOCK_STREAM, 0);
    if (!socket || mongoc_socket_connect(socket, (struct sockaddr *)&address, sizeof address, -1) != 0) {
        bson_set_error(error, MONGOC_ERROR_STREAM, MONGOC_ERROR_STREAM_CONNECT, "the tunnel has ended");
        mongoc_socket_destroy(socket);
        return NULL;
    }
    mongoc_stream_t *plain = mongoc_stream_socket_new(socket);
    return mongoc_uri_get_tls(uri) ? mongodb_link_encrypt(uri, host->host, plain, error) : plain;
}

/* Looks up names, SRV records among them, and finds a server. Logging in is left to the first command. */
static bool mongodb_link_start(MongodbLink *link) {
    link->client = mongoc_client_new_from_uri_with_error(link->uri, &link->error);
    if (!link->client)
        return false;
    if (link->tunnel)
        mongoc_client_set_stream_initiator(link->client, mongodb_link_enter_tunnel, link);
    mongoc_client_set_error_api(link->client, MONGOC_ERROR_API_VERSION_2);
    mongoc_apm_callbacks_t *callbacks = mongoc_apm_callbacks_new();
    mongoc_apm_set_command_started_cb(callbacks, mongodb_link_note_sending);
    mongoc_client_set_apm_callbacks(link->client, callbacks, link);
    mongoc_apm_callbacks_destroy(callbacks);

    mongoc_server_description_t *server =
        mongoc_client_select_server(link->client, false, mongodb_link_preference(link), &link->error);
    bool has_chosen = server != NULL;
    mongoc_server_description_destroy(server);
    mongodb_link_survey(link, has_chosen);
    if (!has_chosen || link->leads_away)
        return false;
    mongoc_session_opt_t *options = mongoc_session_opts_new();
    mongoc_session_opts_set_causal_consistency(options, false);
    link->session = mongoc_client_start_session(link->client, options, NULL);
    mongoc_session_opts_destroy(options);
    return true;
}

static void mongodb_link_add_write_concern(MongodbLink *link, bson_t *options) {
    mongoc_write_concern_t *concern = mongoc_write_concern_copy(mongoc_client_get_write_concern(link->client));
    if (!mongoc_write_concern_is_default(concern) && mongoc_write_concern_is_acknowledged(concern))
        mongoc_write_concern_append(concern, options);
    mongoc_write_concern_destroy(concern);
}

static void mongodb_link_add_read_concern(MongodbLink *link, bson_t *options) {
    static const char *const readers[] = { "find", "aggregate", "count", "distinct" };
    const char *level = mongoc_read_concern_get_level(mongoc_client_get_read_concern(link->client));
    for (size_t i = 0; level && i < COUNT_OF(readers); i++)
        if (bson_has_field(link->command, readers[i]))
            BCON_APPEND(options, "readConcern", "{", "level", BCON_UTF8(level), "}");
}

void mongodb_link_run(void *subject) {
    MongodbLink *link = subject;
    if (!link->client && !mongodb_link_start(link))
        return;
    bson_t *options = bson_new(), reply;
    if (link->session)
        mongoc_client_session_append(link->session, options, NULL);
    if (link->route == MONGODB_TO_SAME_SERVER)
        BSON_APPEND_INT32(options, "serverId", (int32_t)link->server_id);
    if (link->has_write_concern)
        mongodb_link_add_write_concern(link, options);
    else
        mongodb_link_add_read_concern(link, options);
    link->has_succeeded = mongoc_client_command_with_opts(link->client, link->database, link->command,
                                                          mongodb_link_preference(link), options, &reply, &link->error);
    bson_destroy(link->reply);
    link->reply = bson_copy(&reply);
    bson_destroy(&reply);
    bson_destroy(options);
}

void mongodb_link_run_everywhere(void *subject) {
    MongodbLink *link = subject;
    mongodb_link_run(link);
    if (!link->was_sent)
        return;
    size_t count = 0;
    uint32_t first = link->server_id;
    mongoc_server_description_t **servers = mongoc_client_get_server_descriptions(link->client, &count);
    link->route = MONGODB_TO_SAME_SERVER;
    for (size_t i = 0; i < count; i++) {
        link->server_id = mongoc_server_description_id(servers[i]);
        if (link->server_id != first && strcmp(mongoc_server_description_type(servers[i]), "Unknown") != 0)
            mongodb_link_run(link);
    }
    mongoc_server_descriptions_destroy_all(servers, count);
    mongodb_link_end_session(link);
}

void mongodb_link_end_session(void *subject) {
    MongodbLink *link = subject;
    mongoc_client_session_destroy(link->session);
    mongoc_client_destroy(link->client);
    link->session = NULL;
    link->client = NULL;
}

void mongodb_link_free(void *subject) {
    MongodbLink *link = subject;
    if (!link)
        return;
    if (link->client)
        mongoc_client_reset(link->client); /* it forgets the session, and so has nothing to tell the server */
    mongodb_link_end_session(link);
    mongoc_uri_destroy(link->uri);
    bson_free(link->tunnel);
    bson_free(link->database);
    bson_destroy(link->command);
    bson_destroy(link->reply);
    free(link);
}

#endif
