#include "connection/profile.h"

#include "base/sha256.h"
#include "base/text.h"
#include "connection/host.h"
#include "connection/settings.h"

enum { PROFILE_ID_DIGITS = 16 };

const char *profile_field_name(unsigned bit) {
    static const char *const names[] = { "host", "port", "database", "user", "password" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bit == 1U << i)
            return names[i];
    return NULL;
}

const char *profile_id(Arena *arena, const char *project, const char *root, const Target *target, const char *name) {
    Buffer hosts = { .arena = arena }, whole = { .arena = arena };
    for (size_t i = 0; i < target->host_count; i++) {
        const Host *host = &target->hosts[i];
        buffer_printf(&hosts, "%s%s:%d", i ? "," : "",
                      host_is_loopback(host) ? "localhost"
                      : host_is_socket(host) ? host->name
                                             : str_lower(arena, str_of(host->name)),
                      host->port);
    }
    Str inside = str_of(target->database);
    bool is_inside = engine_in(target->engine, ON_FILES) && root && str_take(&inside, root) && str_take(&inside, "/");
    const char *parts[] = { project,
                            engine_name(target->engine),
                            buffer_text(&hosts).ptr,
                            is_inside ? inside.ptr : target->database,
                            target->user,
                            name };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buffer_add_string(&whole, parts[i]);
        buffer_add_char(&whole, '\0');
    }
    Sha256 digest = sha256_of(buffer_text(&whole));
    return arena_string(arena, (Str){ digest.hex, PROFILE_ID_DIGITS });
}

Profile profile_copy(Arena *arena, const Profile *profile) {
    Profile copy = *profile;
    copy.target = target_copy(arena, &profile->target);
    copy.settings = settings_copy(arena, &profile->settings);
    const char **texts[] = { &copy.name,
                             &copy.id,
                             &copy.source,
                             &copy.caveat,
                             &copy.findings.database,
                             &copy.secret.variable,
                             &copy.secret.command,
                             &copy.secret.store };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] ? arena_string(arena, str_of(*texts[i])) : NULL;
    copy.findings.packages = (Names){ 0 };
    for (size_t i = 0; i < profile->findings.packages.count; i++)
        names_add(arena, &copy.findings.packages, arena_string(arena, str_of(profile->findings.packages.items[i])));
    return copy;
}
