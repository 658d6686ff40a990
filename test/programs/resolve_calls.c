/* Resolves one JSON request a line, { profile, uri }, as a warm server would, and prints all that came of it.
 * With a state folder as its argument it also discovers, and reads the saved connections. */
#include "base/json.h"
#include "connection/tls.h"
#include "connection/uri.h"
#include "tool/resolve.h"

#include <stdio.h>
#include <stdlib.h>

static void add_target(Buffer *out, const Target *target) {
    static const char *const levels[] = {
        [TLS_VERIFIED] = "verified", [TLS_AUTHORITY] = "authority", [TLS_UNVERIFIED] = "unverified", [TLS_OFF] = "off"
    };
    json_add_string_member(out, "engine", engine_name(target->engine));
    Buffer hosts = { .arena = out->arena };
    for (size_t i = 0; i < target->host_count; i++)
        buffer_printf(&hosts, "%s%s %d", i ? "," : "", target->hosts[i].name, target->hosts[i].port);
    json_add_string_member(out, "hosts", hosts.len ? buffer_text(&hosts).ptr : NULL);
    json_add_string_member(out, "database", target->database);
    json_add_string_member(out, "user", target->user);
    json_add_string_member(out, "password", target->password);
    json_add_string_member(out, "searchPath", target->search_path);
    json_add_string_member(out, "tls", levels[tls_level(target)]);
    json_add_string_member(out, "sslrootcert", target->sslrootcert);
    json_add_string_member(out, "flag",
                           target->is_sid       ? "sid"
                           : target->is_srv     ? "srv"
                           : target->may_create ? "create"
                                                : NULL);
    for (size_t i = 0; i < target->option_count; i++)
        json_add_string_member(out, target->options[i].name, target->options[i].value);
}

static void add_profile(Buffer *out, Call *call, const Profile *profile) {
    json_add_key(out, "target");
    buffer_add_char(out, '{');
    add_target(out, &profile->target);
    buffer_add_char(out, '}');
    json_add_string_member(out, "name", profile->name);
    json_add_string_member(out, "writes", writes_name(profile->settings.writes));
    json_add_integer_member(out, "maxRows", profile->settings.ceilings.max_rows);
    json_add_string_member(out, "trustedFunctions", profile->settings.trusted_functions);
    json_add_string_member(out, "formatted", uri_format(&call->arena, &profile->target));
}

int main(int count, char **arguments) {
    Context context = { .discovers = count > 1, .state_folder = arguments[1], .profile_cache = profile_cache_new() };
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        Call call = { 0 };
        Buffer out = { .arena = &call.arena };
        Profile profile;
        const Json *request = json_parse(&call.arena, str_of(line), NULL);
        buffer_add_char(&out, '{');
        if (resolve_profile(&call, &context, resolve_wish_of(request), &profile) &&
            resolve_credentials(&call, &context, &profile))
            add_profile(&out, &call, &profile);
        json_add_string_member(&out, "error", call.error.message);
        json_add_string_member(&out, "hint", call.error.hint);
        printf("%s}\n", buffer_text(&out).ptr);
        (void)fflush(stdout);
        arena_free(&call.arena);
    }
    free(line);
    profile_cache_free(context.profile_cache);
    return 0;
}
