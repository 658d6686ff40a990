#include "tool/resolve_known.h"

#include "base/text.h"
#include "connection/host.h"
#include "connection/settings.h"
#include "connection/uri.h"
#include "discover/words.h"

enum { KNOWN_MAX_LISTED = 30 };

bool known_discover(Call *call, const Context *context, Project *project, Discovery *found) {
    *project = (Project){ 0 };
    *found = (Discovery){ 0 };
    return !context->discovers ||
           (project_find(call, context->folder, project) && discover(call, project, context->database_url, found));
}

static bool known_is_here(const Known *known, const SavedEntry *entry) {
    return !entry->project || str_is(str_of(known->project.identity), entry->project);
}

/* Without a host an address says too little, so the name stands in for it. */
static const char *known_id(Arena *arena, const Project *project, const Profile *profile) {
    bool is_vague = profile->missing & (engine_in(profile->target.engine, ON_FILES) ? MISSING_DATABASE : MISSING_HOST);
    return profile_id(arena, project->identity, project->root, &profile->target, is_vague ? profile->name : NULL);
}

Profile known_overlay(Arena *arena, const Project *project, const Profile *origin, const SavedEntry *entry) {
    Profile profile = origin ? *origin : (Profile){ .name = entry->name, .source = "saved", .target = entry->target };
    if (!origin)
        words_stage(str_of(entry->name), &profile.stage);
    Target *target = &profile.target;
    Host *host = entry->host || entry->port ? ARENA_NEW(arena, Host) : NULL;
    if (host) {
        Host first = target->host_count ? target->hosts[0] : (Host){ 0 };
        *host = (Host){ entry->host ? entry->host : first.name, entry->port ? (int)entry->port : first.port };
        if (!host->port && !target->is_srv && !(profile.missing & MISSING_PORT))
            host->port = engine_default_port(target->engine);
        target->hosts = host;
        target->host_count = 1;
    }
    target->database = entry->database ? entry->database : target->database;
    target->user = entry->user ? entry->user : target->user;
    profile.missing &= ~(unsigned)((entry->host ? MISSING_HOST : 0) | (entry->port ? MISSING_PORT : 0) |
                                   (entry->database ? MISSING_DATABASE : 0) | (entry->user ? MISSING_USER : 0) |
                                   (secret_is_set(&entry->secret) ? MISSING_PASSWORD : 0));
    profile.findings.is_unpublished &= !host;
    profile.findings.has_no_host &= !entry->host;
    profile.settings = entry->settings;
    profile.secret = entry->secret;
    /* A hand-made connection's name is part of its id, so a second name never gets the first one's password. */
    profile.id =
        origin ? known_id(arena, project, &profile) : profile_id(arena, entry->project, NULL, target, entry->name);
    return profile;
}

const KnownConnection *known_find(const Known *known, const char *name) {
    for (const KnownConnection *each = known->connections; each && each < known->connections + known->count; each++)
        if (strcmp(each->profile.name, name) == 0 || strcmp(each->profile.id, name) == 0)
            return each;
    return NULL;
}

bool known_is_orphan(const Known *known, const SavedEntry *entry) {
    for (size_t i = 0; known->connections && i < known->count; i++)
        if (known->connections[i].entry == entry)
            return false;
    return entry->found_as && known_is_here(known, entry);
}

static bool known_name_is_saved(const Known *known, const char *name) {
    for (size_t i = 0; i < known->saved.count; i++) {
        const SavedEntry *entry = &known->saved.entries[i];
        if (!entry->found_as && known_is_here(known, entry) && strcmp(entry->name, name) == 0)
            return true;
    }
    return false;
}

/* A name that a person chose is never taken over by one from the project's files. */
static void known_add(Arena *arena, Known *known, KnownConnection connection) {
    const char *name = connection.profile.name;
    bool is_taken = connection.origin ? known_name_is_saved(known, name) : known_find(known, name) != NULL;
    for (int number = 2; is_taken && !arena->exhausted; number++) {
        connection.profile.name = arena_printf(arena, "%s-%d", name, number);
        is_taken = known_name_is_saved(known, connection.profile.name) || known_find(known, connection.profile.name);
    }
    KnownConnection *added = ARENA_PUSH(arena, known->connections, known->count);
    if (added)
        *added = connection;
}

static void known_add_discovered(Arena *arena, Known *known, const Profile *origin) {
    KnownConnection connection = { .profile = *origin, .origin = origin };
    connection.profile.id = connection.found_as = known_id(arena, &known->project, origin);
    for (size_t i = 0; i < known->saved.count && !connection.entry; i++)
        if (str_is(str_of(known->saved.entries[i].found_as), connection.found_as))
            connection.entry = &known->saved.entries[i];
    if (connection.entry)
        connection.profile = known_overlay(arena, &known->project, origin, connection.entry);
    known_add(arena, known, connection);
}

/* Whoever can edit the project's files can respell an address, which makes a new id. So a connection without an
 * entry keeps the restrictions that were saved for its database, or for one on its server that has since gone. */
static void known_inherit(Arena *arena, const Known *known, Profile *profile) {
    const Target *target = &profile->target;
    for (size_t i = 0; i < known->saved.count; i++) {
        const SavedEntry *entry = &known->saved.entries[i];
        if (!entry->uri || !hosts_overlap(target, &entry->target))
            continue;
        if (engine_in(target->engine, ON_FILES) ||
            str_equal(str_of(target->database), str_of(entry->target.database)) || known_is_orphan(known, entry)) {
            Settings strictest = settings_strictest(arena, target, &profile->settings, &entry->settings);
            profile->settings = settings_restrictions(target, &strictest);
        }
    }
}

Known known_merge(Arena *arena, const Project *project, const Discovery *found, Saved saved) {
    Known known = { .project = *project, .saved = saved };
    for (size_t i = 0; i < found->count; i++)
        known_add_discovered(arena, &known, &found->profiles[i]);
    for (size_t i = 0; i < saved.count; i++) {
        SavedEntry *entry = &saved.entries[i];
        if (!entry->found_as && known_is_here(&known, entry))
            known_add(arena, &known, (KnownConnection){ known_overlay(arena, project, NULL, entry), .entry = entry });
    }
    for (size_t i = 0; i < known.count; i++)
        if (!known.connections[i].entry)
            known_inherit(arena, &known, &known.connections[i].profile);
    return known;
}

bool known_settings_at(Arena *arena, const Known *known, const Target *target, const SavedEntry *but,
                       Settings *strictest) {
    bool is_known = false;
    *strictest = (Settings){ 0 };
    for (size_t i = 0; i < known->saved.count + known->count; i++) {
        const KnownConnection *connection = i < known->saved.count ? NULL : &known->connections[i - known->saved.count];
        const SavedEntry *entry = connection ? connection->entry : &known->saved.entries[i];
        const Settings *settings = connection ? &connection->profile.settings : &entry->settings;
        if ((!but || entry != but) &&
            hosts_overlap(target, connection ? &connection->profile.target : &entry->target)) {
            *strictest = is_known ? settings_strictest(arena, target, strictest, settings) : *settings;
            is_known = true;
        }
    }
    return is_known;
}

/* Without a name, Redis takes 0 and PostgreSQL the user's. */
static Str known_database_of(const Target *target) {
    return str_of(target->database                      ? target->database
                  : engine_in(target->engine, ON_KEYS)  ? "0"
                  : engine_in(target->engine, ON_HOMES) ? target->user
                                                        : NULL);
}

/* Case is ignored, since some servers ignore it, and a false match only adds restrictions. */
static bool known_is_same_database(const Target *a, const Target *b) {
    return hosts_overlap(a, b) && str_equal_nocase(known_database_of(a), known_database_of(b));
}

bool known_change_database(Call *call, const Known *known, Profile *profile, const char *database) {
    Target *target = &profile->target, before = *target;
    if (!uri_change_database(call, target, database))
        return false;
    profile->missing &= ~(unsigned)MISSING_DATABASE;
    if (str_equal(str_of(before.database), str_of(target->database)))
        return true;
    const char *ssh = profile->settings.ssh;
    for (size_t i = 0; i < known->saved.count + known->count; i++) {
        const Profile *other = i < known->saved.count ? NULL : &known->connections[i - known->saved.count].profile;
        const SavedEntry *entry = other ? NULL : &known->saved.entries[i];
        if (!known_is_same_database(target, other ? &other->target : &entry->target) &&
            (other || !known_is_orphan(known, entry) || !hosts_overlap(target, &entry->target)))
            continue;
        profile->settings =
            settings_strictest(&call->arena, target, &profile->settings, other ? &other->settings : &entry->settings);
        profile->stage = other && other->stage == STAGE_PRODUCTION ? other->stage : profile->stage;
    }
    profile->settings.ssh = ssh;
    return true;
}

/* Each rule gets the parts that it leaves out, so that it holds in that database alone. */
static const char *known_add_qualified(Arena *arena, Profile *profile, const char *list, const char *database,
                                       const char *rules, size_t whole_dots) {
    for (Str rest = str_of(rules), rule; str_next_field(&rest, ',', &rule);) {
        size_t dots = 0;
        for (size_t i = 0; i < rule.len; i++)
            dots += rule.ptr[i] == '.';
        const char *start =
            dots >= whole_dots ? "" : arena_printf(arena, "%s.%s", database, dots + 1 < whole_dots ? "*." : "");
        const char *qualified = arena_printf(arena, "%s%.*s", start, STR_ARG(rule));
        names_add(arena, &profile->borrowed_rules, qualified);
        list = property_list_union(arena, list, qualified);
    }
    return list;
}

/* Rules cost a connection some freedom, so those of databases that a query does not spell start out dormant. */
void known_borrow_rules(Arena *arena, const Known *known, Wish wish, Profile *profile) {
    Settings *own = &profile->settings;
    if (!engine_in(profile->target.engine, ON_NEIGHBOURS) || !(wish.query || wish.reads_otherwise))
        return;
    bool are_needed = own->mask || own->hide || wish.reads_otherwise;
    for (size_t i = 0; i < known->saved.count; i++) {
        const Target *other = &known->saved.entries[i].target;
        const Settings *theirs = &known->saved.entries[i].settings;
        const char *hide = theirs->hidden ? "*" : theirs->hide;
        if (!(theirs->mask || hide) || !other->database || !hosts_overlap(&profile->target, other) ||
            known_is_same_database(&profile->target, other))
            continue;
        own->mask = known_add_qualified(arena, profile, own->mask, other->database, theirs->mask, 2);
        own->hide = known_add_qualified(arena, profile, own->hide, other->database, hide, 1);
        are_needed |= str_contains_nocase(str_of(wish.query), str_of(other->database));
    }
    profile->rules_are_dormant = profile->borrowed_rules.count && !are_needed;
}

const char *known_names(Arena *arena, const Known *known) {
    Buffer names = { .arena = arena };
    size_t count = 0;
    for (size_t i = 0; i < known->count; i++)
        if (!known->connections[i].profile.settings.hidden && count++ < KNOWN_MAX_LISTED)
            buffer_printf(&names, "%s%s", names.len ? ", " : "", known->connections[i].profile.name);
    if (count > KNOWN_MAX_LISTED)
        buffer_printf(&names, " and %zu more", count - KNOWN_MAX_LISTED);
    return buffer_text(&names).ptr;
}

bool known_fail_to_find(Call *call, const Known *known, const char *name) {
    if (known->saved.damage)
        return saved_fail(call, &known->saved);
    Nearest nearest = { .wanted = str_of(name) };
    Buffer hint = { .arena = &call->arena };
    for (size_t i = 0; i < known->count; i++)
        if (!known->connections[i].profile.settings.hidden)
            nearest_offer(&nearest, str_of(known->connections[i].profile.name));
    if (nearest.best.ptr)
        buffer_printf(&hint, "Did you mean \"%.*s\"? ", STR_ARG(nearest.best));
    for (size_t i = 0; i < known->saved.count; i++) {
        const SavedEntry *entry = &known->saved.entries[i];
        if (!entry->found_as && entry->project && strcmp(entry->name, name) == 0)
            buffer_printf(&hint, "One of that name belongs to the project in %s. ", entry->project);
    }
    if (*known_names(&call->arena, known))
        buffer_printf(&hint, "The connections here are: %s.", known_names(&call->arena, known));
    else
        buffer_add_string(&hint, "This project has no connections; \"agentdb add\" saves one.");
    /* A connection string in the wrong place may hold a password. */
    if (strpbrk(name, ":=@"))
        return call_fail(call, ERROR_VALIDATION, buffer_text(&hint).ptr, "%s",
                         uri_is_meant(str_of(name)) ? "a URI stands where a connection's name belongs"
                                                    : "no connection has that name");
    return call_fail(call, ERROR_VALIDATION, buffer_text(&hint).ptr, "no connection is named \"%.*s\"",
                     STR_ARG(utf8_prefix(str_of(name), 100)));
}
