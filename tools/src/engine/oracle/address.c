#include "engine/oracle/address.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "base/text.h"
#include "connection/host.h"

static bool oracle_is_quotable(Str text, const char *reserved) {
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.ptr[i] < ' ' || strchr(reserved, text.ptr[i]))
            return false;
    return text.len > 0;
}

/* Oracle Net counts whole seconds, for each address. */
static void oracle_add_timeouts(Buffer *out, const Call *call, size_t host_count) {
    if (!call->deadline || !host_count)
        return;
    size_t seconds = (size_t)call_time_left(call) / host_count / 1000 + 1;
    buffer_printf(out, "(CONNECT_TIMEOUT=%zu)(TRANSPORT_CONNECT_TIMEOUT=%zu)", seconds, seconds);
}

static bool oracle_add_addresses(Buffer *out, Call *call, const Target *target, const Tls *tls) {
    buffer_add_string(out, "(ADDRESS_LIST=(FAILOVER=ON)(LOAD_BALANCE=OFF)");
    for (size_t i = 0; i < target->host_count; i++) {
        const Host *host = host_way_to(target, &target->hosts[i]);
        if (host_is_socket(host) || !host_name_is_valid(str_of(host->name)))
            return target_fail(call, target, "a host is neither a name nor an IP address",
                               "Write it as oracle://USER:PASSWORD@HOST:PORT/SERVICE.");
        buffer_printf(out, "(ADDRESS=(PROTOCOL=%s)(HOST=%s)(PORT=%d))", tls->level == TLS_OFF ? "TCP" : "TCPS",
                      host->name, host->port ? host->port : engine_default_port(ENGINE_ORACLE));
    }
    buffer_add_char(out, ')');
    return true;
}

static bool oracle_add_service(Buffer *out, Call *call, const Target *target) {
    Str service, server_kind; /* as in SHOP:pooled; a pooled server would pass its session on */
    str_cut(str_of(target->database), ':', &service, &server_kind);
    if (!service.len || !str_is_word(service, "_.$#-"))
        return target_fail(call, target, service.len ? "the service name is malformed" : "no service is named",
                           "Put the service after the port, as in oracle://HOST:1521/FREEPDB1.");
    buffer_printf(out, "(CONNECT_DATA=(%s=%.*s))", target->is_sid ? "SID" : "SERVICE_NAME", STR_ARG(service));
    return true;
}

static bool oracle_add_security(Buffer *out, Call *call, const Target *target, const Tls *tls) {
    const char *wallet = target_option(target, "wallet_location");
    if (tls->level == TLS_OFF)
        return true;
    if (target->sslrootcert || target->sslcert || target->sslkey)
        return target_fail(call, target, "Oracle's client does not take sslrootcert, sslcert or sslkey",
                           "Put the certificates in an auto-login wallet, and name its folder with "
                           "wallet_location=FOLDER instead.");
    if (wallet && !(wallet[0] == '/' && oracle_is_quotable(str_of(wallet), "()=\\\"'#")))
        return target_fail(call, target, "wallet_location is not a plain absolute path",
                           "Give the wallet's folder as an absolute path without any of ( ) = \\ \" ' #.");
    if (target->ssh && tls->level == TLS_VERIFIED)
        return target_fail(call, target, "Oracle's client cannot check the server's name through a tunnel",
                           "With wallet_location=FOLDER, sslmode=verify-ca checks all but the name.");
    buffer_printf(out, "(SECURITY=(SSL_SERVER_DN_MATCH=%s)", tls->level == TLS_VERIFIED ? "YES" : "NO");
    if (wallet)
        buffer_printf(out, "(MY_WALLET_DIRECTORY=\"%s\")", wallet);
    buffer_add_char(out, ')');
    return true;
}

const char *oracle_descriptor(Call *call, const Target *target, const Tls *tls) {
    Buffer out = { .arena = &call->arena };
    buffer_add_string(&out, "(DESCRIPTION=(RETRY_COUNT=0)");
    oracle_add_timeouts(&out, call, target->host_count);
    if (!oracle_add_addresses(&out, call, target, tls) || !oracle_add_service(&out, call, target) ||
        !oracle_add_security(&out, call, target, tls))
        return NULL;
    buffer_add_char(&out, ')');
    const char *descriptor = buffer_text(&out).ptr;
    return call_ok(call) ? descriptor : NULL;
}

const char *oracle_schema_name(Call *call, const Target *target) {
    Str name = str_trim(str_of(target->search_path));
    bool is_quoted = name.len > 1 && str_ends_with(name, "\"") && str_take(&name, "\"");
    name.len -= is_quoted;
    if (!oracle_is_quotable(name, is_quoted ? "\"" : "\",")) {
        target_fail(call, target, "schema is not one name", "Oracle has no search path: name a single schema.");
        return NULL;
    }
    Buffer out = { .arena = &call->arena };
    buffer_add_char(&out, '"');
    for (size_t i = 0; i < name.len; i++)
        buffer_add_char(&out, (char)(is_quoted ? name.ptr[i] : char_upper(name.ptr[i])));
    buffer_add_char(&out, '"');
    return buffer_text(&out).ptr;
}

#endif
