#include "tool/resolve_gaps.h"

#include "base/text.h"
#include "connection/host.h"
#include "connection/tls.h"

enum { GAPS_OF_LOGIN = MISSING_USER | MISSING_PASSWORD };

void gaps_choose_socket(Arena *arena, Profile *profile) {
    Target *target = &profile->target;
    if (!profile->findings.has_no_host || !(profile->missing & MISSING_PASSWORD) || target->host_count != 1 ||
        target->ssh || target->sslmode > SSLMODE_DISABLE)
        return;
    const char *socket = host_usual_socket(arena, target->engine, target->hosts->port);
    if (socket)
        target->hosts->name = socket;
}

/* As in "host, user and password". */
static const char *gaps_names(Arena *arena, unsigned missing) {
    Buffer names = { .arena = arena };
    for (unsigned bit = 1; profile_field_name(bit); bit <<= 1)
        if (missing & bit)
            buffer_printf(&names, "%s%s",
                          !names.len           ? ""
                          : missing < bit << 1 ? " and "
                                               : ", ",
                          profile_field_name(bit));
    return buffer_text(&names).ptr;
}

static const char *gaps_hint(Arena *arena, const Profile *profile) {
    Buffer hint = { .arena = arena };
    bool lacks_address = profile->missing != MISSING_PASSWORD;
    if (profile->findings.is_unpublished && profile->missing & MISSING_PORT)
        buffer_add_string(&hint, "Docker picks this service's port at each start: \"docker compose ps\" shows it, and "
                                 "HOST:CONTAINER under \"ports:\" fixes it. ");
    buffer_add_string(&hint, "The project's files leave that open. To fill it in once, the user can run:");
    if (lacks_address)
        buffer_printf(&hint, " agentdb set %s", profile->name);
    for (unsigned bit = 1; bit < MISSING_PASSWORD; bit <<= 1)
        if (profile->missing & bit)
            buffer_printf(&hint, " %s=VALUE", profile_field_name(bit));
    if (profile->missing & MISSING_PASSWORD)
        buffer_printf(&hint, "%s agentdb password %s", lacks_address ? " &&" : "", profile->name);
    return buffer_text(&hint).ptr;
}

bool gaps_allow_a_try(Call *call, const Profile *profile) {
    return !(profile->missing & ~(profile->findings.unwritten & GAPS_OF_LOGIN)) ||
           call_fail(call, ERROR_CONNECTION, gaps_hint(&call->arena, profile), "connection \"%s\" is missing its %s",
                     profile->name, gaps_names(&call->arena, profile->missing));
}

static void gaps_explain_unpublished(Call *call, const Profile *profile) {
    const Host *host = profile->target.hosts;
    call->error.hint = arena_printf(
        &call->arena,
        "\"%s\" is a compose service that publishes no port, so it exists only inside the compose network. Ask the "
        "user to add ports: [\"127.0.0.1:%d:%d\"] to it and run \"docker compose up -d\". Or run agentdb in a "
        "container on that network, after: agentdb set %s sslmode=disable",
        host->name, host->port, host->port, profile->name);
}

void gaps_explain_failure(Call *call, const Profile *profile) {
    Error *error = &call->error;
    if (error->kind != ERROR_CONNECTION && error->kind != ERROR_TIMEOUT)
        return;
    if (profile->missing && target_refused_login(error)) {
        error->message = arena_printf(&call->arena, "connection \"%s\" is missing its %s: %s", profile->name,
                                      gaps_names(&call->arena, profile->missing), error->message);
        error->hint = gaps_hint(&call->arena, profile);
    } else if (profile->findings.is_unpublished && !profile->target.ssh && target_was_not_reached(error)) {
        gaps_explain_unpublished(call, profile);
    } else if (profile->name && str_ends_with(str_of(error->hint), TLS_HINT_END)) {
        error->hint = arena_printf(&call->arena, "%.*s The user can save that with: agentdb set %s %s",
                                   (int)(strlen(error->hint) - strlen(TLS_HINT_END)), error->hint, profile->name,
                                   strstr(error->hint, "sslmode=") ? "SETTING=VALUE" : "sslrootcert=FILE");
    }
}
