/* A target as a URI. */
#include "connection/uri.h"

#include "base/text.h"
#include "connection/host.h"
#include "connection/tls.h"

void uri_add_encoded(Buffer *out, const char *text, const char *also_plain) {
    for (; *text; text++)
        if (char_is_word(*text, "-._~") || strchr(also_plain, *text))
            buffer_add_char(out, *text);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*text);
}

static void uri_add_option(Buffer *options, const char *name, const char *value) {
    if (!value)
        return;
    buffer_printf(options, "%c%s=", options->len ? '&' : '?', name);
    uri_add_encoded(options, value, "/,");
}

static void uri_add_server(Buffer *out, Buffer *options, const Target *target) {
    /* Before the @, Redis would take a lone word for the password. */
    if (target->engine == ENGINE_REDIS) {
        uri_add_option(options, "user", target->user);
    } else if (target->user) {
        uri_add_encoded(out, target->user, "");
        buffer_add_char(out, '@');
    }
    for (size_t i = 0; i < target->host_count; i++) {
        const Host *host = &target->hosts[i];
        const char *name = host->name ? host->name : "";
        bool is_ipv6 = !host_is_socket(host) && strchr(name, ':');
        buffer_printf(out, "%s%s", i ? "," : "", is_ipv6 ? "[" : "");
        uri_add_encoded(out, name, is_ipv6 ? ":" : "");
        buffer_add_string(out, is_ipv6 ? "]" : "");
        if (host->port)
            buffer_printf(out, ":%d", host->port);
    }
    if (target->is_sid) {
        uri_add_option(options, "sid", target->database);
    } else if (target->database) {
        buffer_add_char(out, '/');
        uri_add_encoded(out, target->database, "");
    }
}

const char *uri_format(Arena *arena, const Target *target) {
    Buffer out = { .arena = arena }, options = { .arena = arena };
    buffer_printf(&out, "%s%s://", engine_name(target->engine), target->is_srv ? "+srv" : "");
    Str database = str_of(target->database);
    if (engine_in(target->engine, ON_FILES)) /* only :memory: keeps its colons, so that no file passes for it */
        uri_add_encoded(&out, database.ptr, str_is(database, ":memory:") ? ":" : "/");
    else
        uri_add_server(&out, &options, target);
    bool is_implied = target->engine == ENGINE_REDIS && target->sslmode == SSLMODE_DISABLE;
    bool is_unset = target->sslmode == SSLMODE_UNSET;
    /* redis:// alone would turn TLS off; "prefer" is what unset means. */
    uri_add_option(&options, "sslmode",
                   is_unset && target->engine == ENGINE_REDIS ? tls_mode_name(SSLMODE_PREFER)
                   : is_implied                               ? NULL
                                                              : tls_mode_name(target->sslmode));
    uri_add_option(&options, "sslrootcert", target->sslrootcert);
    uri_add_option(&options, "sslcert", target->sslcert);
    uri_add_option(&options, "sslkey", target->sslkey);
    uri_add_option(&options, "schema", target->search_path);
    uri_add_option(&options, "mode", target->may_create ? "rwc" : NULL);
    for (size_t i = 0; i < target->option_count; i++)
        uri_add_option(&options, target->options[i].name, target->options[i].value);
    buffer_add(&out, buffer_text(&options));
    return buffer_text(&out).ptr;
}
