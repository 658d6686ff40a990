#include "connection/tls.h"

#include "base/text.h"
#include "connection/host.h"
#include "connection/roots.h"

/* Each mode's first row is its name. */
static const struct {
    const char *name;
    SslMode mode;
} tls_modes[] = {
    { "disable", SSLMODE_DISABLE },     { "disabled", SSLMODE_DISABLE },
    { "false", SSLMODE_DISABLE },       { "off", SSLMODE_DISABLE },
    { "no", SSLMODE_DISABLE },          { "0", SSLMODE_DISABLE },
    { "none", SSLMODE_DISABLE },        { "no-verify", SSLMODE_NO_VERIFY },
    { "trust", SSLMODE_NO_VERIFY },     { "skip-verify", SSLMODE_NO_VERIFY },
    { "prefer", SSLMODE_PREFER },       { "preferred", SSLMODE_PREFER },
    { "allow", SSLMODE_PREFER },        { "require", SSLMODE_REQUIRE },
    { "required", SSLMODE_REQUIRE },    { "verify-full", SSLMODE_VERIFY },
    { "verify_full", SSLMODE_VERIFY },  { "verifyfull", SSLMODE_VERIFY },
    { "verify-ca", SSLMODE_VERIFY_CA }, { "verify_ca", SSLMODE_VERIFY_CA },
    { "verifyca", SSLMODE_VERIFY_CA },  { "verify_identity", SSLMODE_VERIFY },
    { "true", SSLMODE_VERIFY },         { "on", SSLMODE_VERIFY },
    { "yes", SSLMODE_VERIFY },          { "1", SSLMODE_VERIFY },
};

const char *tls_mode_name(SslMode mode) {
    for (size_t i = 0; i < COUNT_OF(tls_modes); i++)
        if (tls_modes[i].mode == mode)
            return tls_modes[i].name;
    return NULL;
}

bool tls_mode_from_name(Str name, SslMode *mode) {
    for (size_t i = 0; i < COUNT_OF(tls_modes); i++)
        if (str_is_nocase(name, tls_modes[i].name)) {
            *mode = tls_modes[i].mode;
            return true;
        }
    return false;
}

TlsLevel tls_level(const Target *target) {
    if (engine_in(target->engine, ON_FILES) || target->sslmode == SSLMODE_DISABLE)
        return TLS_OFF;
    if (target->sslmode == SSLMODE_NO_VERIFY)
        return TLS_UNVERIFIED;
    if (target->sslmode == SSLMODE_VERIFY_CA)
        return TLS_AUTHORITY;
    if (target->sslmode == SSLMODE_VERIFY || !hosts_are_local(target))
        return TLS_VERIFIED;
    if (target->sslmode == SSLMODE_REQUIRE)
        return TLS_UNVERIFIED;
    /* To name roots is to ask for TLS. */
    return target->sslrootcert || target_option(target, "wallet_location") ? TLS_VERIFIED : TLS_OFF;
}

void tls_accept_anyone(Target *target) {
    if (tls_level(target) == TLS_VERIFIED && target->sslmode != SSLMODE_VERIFY)
        target->sslmode = SSLMODE_NO_VERIFY;
}

bool tls_decide(Call *call, const Target *target, Tls *tls) {
    *tls = (Tls){ .level = tls_level(target) };
    /* Anyone can have a certificate from a public authority, so there the name is all that counts. */
    if (tls->level == TLS_AUTHORITY && !target->sslrootcert && !target_option(target, "wallet_location"))
        tls->level = TLS_VERIFIED;
    return !tls_checks_authority(tls) || roots_find(call, target, &tls->roots_file);
}

/* Services whose servers have certificates from an authority of their own, and where a customer gets its file. */
static const struct {
    const char *domain, *title, *where;
} tls_private_authorities[] = {
    { ".supabase.co", "Supabase",
      "Download prod-ca-2021.crt from the dashboard (Database Settings, SSL Configuration)" },
    { ".supabase.com", "Supabase",
      "Download prod-ca-2021.crt from the dashboard (Database Settings, SSL Configuration)" },
    { ".rds.amazonaws.com", "Amazon RDS",
      "The roots built into agentdb lack the newest regions: download this region's certificate bundle from Amazon" },
    { ".db.ondigitalocean.com", "DigitalOcean", "Download the CA certificate from the cluster's Overview page" },
    { ".aivencloud.com", "Aiven", "Download ca.pem from the service's Overview page" },
};

static const char *tls_hint_of_service(Arena *arena, const Target *target) {
    Str host = str_of(str_lower(arena, str_of(target->host_count ? target->hosts->name : NULL)));
    for (size_t i = 0; i < COUNT_OF(tls_private_authorities); i++)
        if (str_ends_with(host, tls_private_authorities[i].domain))
            return arena_printf(
                arena, "%s signs with an authority of its own. %s, and name it with sslrootcert=FILE." TLS_HINT_END,
                tls_private_authorities[i].title, tls_private_authorities[i].where);
    return NULL;
}

const char *tls_hint(Call *call, const Target *target, TlsFault fault) {
    static const char *const hints[] = {
        [TLS_FAULT_UNKNOWN_CA] = "No trusted authority signed the server's certificate. Name the authority's own "
                                 "certificate with sslrootcert=FILE; sslmode=no-verify encrypts without this check.",
        [TLS_FAULT_WRONG_NAME] = "The server's certificate is for another host. Connect by a name that it lists. If a "
                                 "private authority signed it, as with Cloud SQL, sslmode=verify-ca with "
                                 "sslrootcert=FILE checks all but the name; sslmode=no-verify checks nothing.",
        [TLS_FAULT_NOT_OFFERED] = "The server does not offer TLS. Turn it on there or, if the network is trusted, "
                                  "set sslmode=disable.",
        [TLS_FAULT_DEMANDED] = "The server accepts only TLS. Set sslmode=verify-full, with sslrootcert=FILE for a "
                               "private authority.",
        [TLS_FAULT_OTHER] = "Check that the server speaks TLS on this port. Name a private authority with "
                            "sslrootcert=FILE; for a server without TLS on a trusted network, set sslmode=disable.",
    };
    const char *particular = fault == TLS_FAULT_UNKNOWN_CA ? tls_hint_of_service(&call->arena, target) : NULL;
    bool has_scheme_for_it = target->engine == ENGINE_REDIS && fault == TLS_FAULT_DEMANDED;
    return particular ? particular
                      : arena_printf(&call->arena, "%s%s" TLS_HINT_END, hints[fault],
                                     has_scheme_for_it ? " The scheme rediss:// also turns it on." : "");
}
