#include "tool/resolve.h"

#include "base/clock.h"
#include "base/text.h"
#include "connection/host.h"
#include "connection/settings.h"
#include "connection/tls.h"
#include "connection/uri.h"
#include "tool/resolve_gaps.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    RESOLVE_WALK_LASTS_MS = 1000,
    RESOLVE_WALK_SHARE = 20,           /* a huge project is walked less often: at most one part in this of the time */
    RESOLVE_PASSWORD_LASTS_MS = 60000, /* a command may give a token that expires */
};

typedef struct {
    const char *id, *password;
} ResolvedPassword;

/* What resolving has found, kept between calls. A front that makes only one call gets a cache for that call. */
struct ProfileCache {
    pthread_mutex_t lock;

    Arena walked; /* holds project and found */
    Project project;
    Discovery found;
    int64_t walk_expires;

    Arena merged; /* holds saved_text and known */
    Str saved_text;
    Known known;
    bool is_merged;

    Arena fetched; /* holds passwords */
    ResolvedPassword *passwords;
    size_t password_count;
    int64_t passwords_expire;
};

ProfileCache *profile_cache_new(void) {
    ProfileCache *cache = calloc(1, sizeof *cache);
    if (cache && pthread_mutex_init(&cache->lock, NULL) != 0) {
        free(cache);
        return NULL;
    }
    return cache;
}

static void resolve_empty(Arena *arena) {
    arena_free(arena);
    *arena = (Arena){ 0 };
}

void profile_cache_free(ProfileCache *cache) {
    if (!cache)
        return;
    arena_free(&cache->walked);
    arena_free(&cache->merged);
    arena_free(&cache->fetched);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

/* Discovery allocates from a call, so it gets one of its own, whose memory the cache then keeps. */
static bool resolve_walk(Call *call, const Context *context, ProfileCache *cache) {
    Call walk = { .cancel = call->cancel,
                  .timeout_ms = call->timeout_ms,
                  .deadline = call->deadline,
                  .speaks_flags = call->speaks_flags };
    int64_t start = clock_steady_ms();
    bool is_walked = known_discover(&walk, context, &cache->project, &cache->found) && call_ok(&walk);
    int64_t end = clock_steady_ms(), pause = (end - start) * RESOLVE_WALK_SHARE;
    if (!is_walked && !call_ok(&walk))
        call_fail(call, walk.error.kind, walk.error.hint ? arena_string(&call->arena, str_of(walk.error.hint)) : NULL,
                  "%s", walk.error.message);
    arena_free(&cache->walked);
    cache->walked = walk.arena;
    cache->walk_expires = is_walked ? end + (pause > RESOLVE_WALK_LASTS_MS ? pause : RESOLVE_WALK_LASTS_MS) : 0;
    cache->is_merged = false;
    return is_walked;
}

/* The saved file is read for every call: it is small, and unlike its time stamp its text cannot hide a change. */
static bool resolve_refresh(Call *call, const Context *context, ProfileCache *cache, bool must_walk) {
    if ((must_walk || clock_steady_ms() >= cache->walk_expires) && !resolve_walk(call, context, cache))
        return false;
    const char *damage;
    Str text = saved_read_text(&call->arena, context->state_folder, &damage);
    if (!call_ok(call))
        return false;
    bool is_same =
        !damage && !cache->known.saved.damage &&
        (text.ptr && cache->saved_text.ptr ? str_equal(text, cache->saved_text) : text.ptr == cache->saved_text.ptr);
    if (is_same && cache->is_merged)
        return true;
    if (!is_same)
        cache->passwords_expire = 0;
    Arena *arena = &cache->merged;
    resolve_empty(arena);
    cache->saved_text = text.ptr ? arena_copy(arena, text) : text;
    Saved saved = damage ? saved_unread(arena, context->state_folder, damage)
                         : saved_parse(arena, context->state_folder, cache->saved_text);
    cache->known = known_merge(arena, &cache->project, &cache->found, saved);
    cache->is_merged = !arena->exhausted;
    return cache->is_merged || call_out_of_memory(call);
}

/* The context's cache or a new one, locked; NULL if the call has failed. */
static ProfileCache *resolve_open(Call *call, const Context *context) {
    ProfileCache *cache = context->profile_cache ? context->profile_cache : profile_cache_new();
    if (cache)
        pthread_mutex_lock(&cache->lock);
    else
        call_out_of_memory(call);
    return cache;
}

static bool resolve_close(Call *call, const Context *context, ProfileCache *cache) {
    if (cache)
        pthread_mutex_unlock(&cache->lock);
    if (cache != context->profile_cache)
        profile_cache_free(cache);
    return call_ok(call);
}

static const char *resolve_caveat(Arena *arena, const Saved *saved) {
    return arena_printf(arena,
                        "%s. Until the user sees to it, saved connections are absent and all writes are refused.",
                        saved->damage);
}

/* A copy for the call, with the settings in force. A damaged file may have held a deny, so it counts as one. */
static Profile resolve_in_force(Call *call, const Context *context, const Known *known, const Profile *profile,
                                Writes otherwise) {
    Profile copy = profile_copy(&call->arena, profile);
    Writes saved = copy.settings.writes, front = context->writes;
    copy.settings.writes = known->saved.damage ? WRITES_DENY : saved > front ? saved : front ? front : otherwise;
    copy.caveat = known->saved.damage ? resolve_caveat(&call->arena, &known->saved) : NULL;
    settings_apply_tls(&copy.settings, &copy.target, !copy.name);
    copy.target.ssh = engine_in(copy.target.engine, ON_FILES) ? NULL : copy.settings.ssh;
    return copy;
}

static void resolve_add_notice(Call *call, Discovery *all, const char *sentence) {
    names_add(&call->arena, &all->notices, arena_string(&call->arena, str_of(sentence)));
}

static void resolve_list(Call *call, const Context *context, const ProfileCache *cache, Discovery *all) {
    const Known *known = &cache->known;
    for (size_t i = 0; i < known->count; i++) {
        if (known->connections[i].profile.settings.hidden && !context->lists_hidden)
            continue;
        Profile *profile = ARENA_PUSH(&call->arena, all->profiles, all->count);
        if (profile)
            *profile = resolve_in_force(call, context, known, &known->connections[i].profile, WRITES_ASK);
    }
    if (known->saved.damage)
        resolve_add_notice(call, all, resolve_caveat(&call->arena, &known->saved));
    for (size_t i = 0; i < known->saved.count; i++) {
        const SavedEntry *entry = &known->saved.entries[i];
        if (entry->uri && !settings_are_empty(&entry->settings) && !entry->settings.hidden &&
            known_is_orphan(known, entry))
            resolve_add_notice(call, all,
                               arena_printf(&call->arena,
                                            "The project no longer has %s, but the restrictions saved for it (id %s) "
                                            "still hold for that server.",
                                            target_describe(&call->arena, &entry->target), entry->found_as));
    }
    for (size_t i = 0; i < cache->found.notices.count; i++)
        resolve_add_notice(call, all, cache->found.notices.items[i]);
}

bool resolve_all(Call *call, const Context *context, Discovery *all) {
    *all = (Discovery){ 0 };
    ProfileCache *cache = resolve_open(call, context);
    if (cache && resolve_refresh(call, context, cache, true))
        resolve_list(call, context, cache, all);
    return resolve_close(call, context, cache);
}

static void resolve_named(Call *call, const Context *context, const Known *known, Wish wish, Profile *profile) {
    const KnownConnection *found = wish.name ? known_find(known, wish.name) : known_default(call, context, known, wish);
    if (!found) {
        if (wish.name)
            known_fail_to_find(call, known, wish.name);
        return;
    }
    Profile chosen = found->profile;
    const char *database = wish.database ? wish.database : chosen.target.database ? NULL : chosen.findings.database;
    if (database && !known_change_database(call, known, &chosen, database))
        return;
    known_borrow_rules(&call->arena, known, wish, &chosen);
    *profile = resolve_in_force(call, context, known, &chosen, WRITES_ASK);
    gaps_choose_socket(&call->arena, profile);
}

/* A uri is never lent the user's ssh: its localhost is this machine, whatever a saved connection's is. */
static void resolve_inherit(Call *call, const Context *context, const Known *known, Profile *profile) {
    bool is_known = known_settings_at(&call->arena, known, &profile->target, NULL, &profile->settings);
    profile->settings.ssh = NULL;
    *profile = resolve_in_force(call, context, known, profile, is_known ? WRITES_ASK : WRITES_ALLOW);
}

/* Without the rules of a damaged file, even a read could show what they kept back. */
static void resolve_check_concealment(Call *call, const Known *known, const Profile *profile) {
    if (known->saved.may_conceal)
        saved_fail(call, &known->saved);
    else if (profile->settings.hidden)
        call_fail(call, ERROR_POLICY, "The user keeps it out of reach. Do not look for another way to it.",
                  "cannot use this connection: it is hidden");
}

Wish resolve_wish_of(const Json *arguments) {
    bool is_for_documents =
        json_string(json_get(arguments, "collection")) || json_string(json_get(arguments, "action"));
    return (Wish){ .name = json_string(json_get(arguments, "profile")),
                   .uri = json_string(json_get(arguments, "uri")),
                   .database = json_string(json_get(arguments, "database")),
                   .engines = is_for_documents ? ON_DOCUMENTS : ON_ALL,
                   .query = json_string(json_get(arguments, "query")),
                   .reads_otherwise = json_get(arguments, "table") || json_get(arguments, "id") ||
                                      json_get(arguments, "check") ||
                                      str_is(json_get_string(arguments, "detail"), "values") };
}

bool resolve_profile(Call *call, const Context *context, Wish wish, Profile *profile) {
    const char *uri = wish.uri;
    *profile = (Profile){ 0 };
    if (wish.name && uri)
        return call_fail(call, ERROR_VALIDATION, "Give only one of them.", "cannot take both \"%s\" and \"%s\"",
                         call_argument_name(call, "profile"), call_argument_name(call, "uri"));
    if (uri && context->refuses_uris)
        return call_fail(call, ERROR_POLICY,
                         "Give a name from db_list as profile, or ask the user to save this connection.",
                         "cannot take a \"uri\": this server uses only named connections");
    if (uri && (!uri_parse(call, str_of(uri), context->folder, &profile->target) ||
                (wish.database && !uri_change_database(call, &profile->target, wish.database))))
        return false;
    ProfileCache *cache = resolve_open(call, context);
    if (cache && resolve_refresh(call, context, cache, false)) {
        if (uri)
            resolve_inherit(call, context, &cache->known, profile);
        else
            resolve_named(call, context, &cache->known, wish, profile);
        resolve_check_concealment(call, &cache->known, profile);
    }
    return resolve_close(call, context, cache);
}

/* Looks a password up among those fetched lately or, given one, adds it. */
static const char *resolve_recall(Call *call, ProfileCache *cache, const char *id, const char *password) {
    if (!cache)
        return password;
    pthread_mutex_lock(&cache->lock);
    if (clock_steady_ms() >= cache->passwords_expire || cache->fetched.exhausted) {
        resolve_empty(&cache->fetched);
        cache->passwords = NULL;
        cache->password_count = 0;
        cache->passwords_expire = clock_steady_ms() + RESOLVE_PASSWORD_LASTS_MS;
    }
    ResolvedPassword *added = password ? ARENA_PUSH(&cache->fetched, cache->passwords, cache->password_count) : NULL;
    if (added)
        *added = (ResolvedPassword){ arena_string(&cache->fetched, str_of(id)),
                                     arena_string(&cache->fetched, str_of(password)) };
    for (size_t i = 0; !password && i < cache->password_count; i++)
        if (strcmp(cache->passwords[i].id, id) == 0)
            password = arena_string(&call->arena, str_of(cache->passwords[i].password));
    pthread_mutex_unlock(&cache->lock);
    return password;
}

bool resolve_credentials(Call *call, const Context *context, Profile *profile) {
    Target *target = &profile->target;
    if (!gaps_allow_a_try(call, profile))
        return false;
    /* The settings that cannot be read may have demanded TLS. */
    if (profile->caveat && !hosts_are_local(target) && tls_level(target) != TLS_VERIFIED)
        return call_fail(call, ERROR_POLICY, profile->caveat, "cannot connect to %s without verified TLS",
                         target_describe(&call->arena, target));
    if (!secret_is_set(&profile->secret))
        return call_ok(call);
    target->password = resolve_recall(call, context->profile_cache, profile->id, NULL);
    if (!target->password &&
        secret_fetch(call, &profile->secret, profile->id, profile->name, context->state_folder, &target->password))
        resolve_recall(call, context->profile_cache, profile->id, target->password);
    return call_ok(call);
}
