#include "tool/manage/manage.h"

#include "base/text.h"
#include "connection/host.h"
#include "connection/settings.h"
#include "connection/uri.h"
#include "tool/resolve_known.h"

#include <unistd.h>

enum { MANAGE_MAX_NAME = 64 };

/* A change worked out against the file as it is now. */
typedef struct {
    Call *call;
    const Context *context;
    const Change *change;
    Known known;
    KnownConnection old; /* zero for a new one */
    SavedEntry entry;    /* as it will be */
    Profile profile;     /* as it will be */
    Str password;        /* to store */
    Buffer consequence;  /* what a person must confirm */
    Buffer report;
} Plan;

static void manage_warn(Plan *plan, const char *consequence) {
    buffer_printf(&plan->consequence, "%s%s", plan->consequence.len ? ", and " : "", consequence);
}

static bool manage_name_is_valid(Str name) {
    return name.len && name.len <= MANAGE_MAX_NAME && char_is_word(*name.ptr, "") && str_is_word(name, "._-") &&
           !uri_is_meant(name);
}

/* A new name starts with the restrictions that its server already has, and with the TLS that its URI demands. */
static bool manage_plan_new(Plan *plan) {
    Call *call = plan->call;
    const Change *change = plan->change;
    if (!manage_name_is_valid(str_of(change->name)))
        return call_fail(call, ERROR_VALIDATION,
                         "Use up to 64 letters, digits, dots, dashes and underscores, and put the name before the URI.",
                         "cannot use that as a connection's name");
    if (known_find(&plan->known, change->name))
        return call_fail(call, ERROR_VALIDATION, "Choose another name, or change that one with \"agentdb set\".",
                         "a connection is named \"%s\" already", change->name);
    SavedEntry *entry = &plan->entry;
    *entry = (SavedEntry){ .name = change->name, .project = change->is_global ? NULL : plan->known.project.identity };
    Target *target = &entry->target;
    if (!uri_parse(call, change->uri, plan->context->folder, target))
        return false;
    if (engine_in(target->engine, ON_FILES) && target->database[0] == '/' && !target->may_create &&
        access(target->database, F_OK) != 0)
        return call_fail(call, ERROR_VALIDATION, "Check the path, or write sqlite:PATH?mode=rwc for a new file.",
                         "there is no file \"%s\"", target->database);
    plan->password = str_of(target->password);
    target->password = NULL;
    entry->settings.sslrootcert = target->sslrootcert;
    entry->settings.sslmode =
        target->sslmode >= SSLMODE_REQUIRE || target->sslrootcert ? target->sslmode : SSLMODE_UNSET;
    return true;
}

/* Only once the assignments are in is it known where a new connection leads. What they left unset is inherited;
 * what they set is compared with the result, which is returned. */
static Settings manage_inherit(Plan *plan, const Settings *from_uri) {
    Arena *arena = &plan->call->arena;
    const Target *target = &plan->profile.target;
    Settings known, *own = &plan->entry.settings;
    known_settings_at(arena, &plan->known, target, NULL, &known);
    known = settings_restrictions(target, &known);
    if (settings_are_empty(&known))
        return *from_uri;
    Settings floor = settings_strictest(arena, target, &known, from_uri);
    settings_inherit(arena, own, &floor);
    own->sslmode = own->sslmode == from_uri->sslmode ? floor.sslmode : own->sslmode;
    own->sslrootcert = own->sslrootcert == from_uri->sslrootcert ? floor.sslrootcert : own->sslrootcert;
    buffer_add_string(&plan->report, "It starts from the restrictions that are saved for its server.\n");
    return floor;
}

static bool manage_plan_existing(Plan *plan) {
    const char *name = plan->change->name;
    const Known *known = &plan->known;
    const KnownConnection *found = known_find(known, name);
    bool removes = plan->change->kind == CHANGE_REMOVE;
    for (size_t i = 0; removes && !(found && found->entry) && i < known->saved.count; i++) {
        SavedEntry *entry = &known->saved.entries[i];
        if (known_is_orphan(known, entry) && (strcmp(entry->name, name) == 0 || strcmp(entry->found_as, name) == 0)) {
            plan->old = (KnownConnection){ .profile = { .name = entry->name,
                                                        .id = entry->found_as,
                                                        .target = entry->target,
                                                        .secret = entry->secret },
                                           .entry = entry };
            return true;
        }
    }
    if (!found)
        return known_fail_to_find(plan->call, known, name);
    if (removes && !found->entry)
        return call_fail(
            plan->call, ERROR_VALIDATION, "Nothing is saved for it. It goes when that file no longer has it.",
            "cannot remove connection \"%s\": it comes from %s", found->profile.name, found->profile.source);
    plan->old = *found;
    plan->entry = found->entry ? *found->entry
                               : (SavedEntry){ .name = found->profile.name,
                                               .project = known->project.identity,
                                               .found_as = found->found_as,
                                               .settings = found->profile.settings };
    return true;
}

/* Once an entry is gone, a uri for its server gets what the other connections there have, or else runs freely. */
static void manage_plan_removal(Plan *plan, const SavedEntry *entry) {
    Arena *arena = &plan->call->arena;
    const Target *target = &plan->old.profile.target;
    Settings rest;
    if (!settings_are_empty(&entry->settings))
        manage_warn(plan, arena_printf(arena, "removes the settings of connection \"%s\"", entry->name));
    else if ((!plan->old.origin || entry->host || entry->port || entry->database) &&
             !known_settings_at(arena, &plan->known, target, entry, &rest) && hosts_overlap(target, target))
        manage_warn(plan, arena_printf(arena, "removes connection \"%s\", which guards %s", entry->name,
                                       target_describe(arena, target)));
    buffer_printf(&plan->report, plan->old.origin ? "Removed what was saved for \"%s\".\n" : "Removed \"%s\".\n",
                  entry->name);
}

static bool manage_assign(Plan *plan) {
    Call *call = plan->call;
    SavedEntry *entry = &plan->entry;
    Secret before = entry->secret, *secret = &entry->secret;
    const char *database = entry->database;
    for (size_t i = 0; i < plan->change->assignment_count; i++) {
        const Assignment *each = &plan->change->assignments[i];
        if (!saved_assign(call, entry, each->key, each->value, plan->context->folder))
            return false;
    }
    bool names_variable = secret->variable && secret->variable != before.variable;
    bool names_command = secret->command && secret->command != before.command;
    if (names_variable + names_command + (plan->password.len > 0) > 1)
        return call_fail(call, ERROR_VALIDATION, "Give one of a password, passwordEnv and passwordCommand.",
                         "cannot take a password from two places");
    if (names_variable || names_command)
        *secret = names_variable ? (Secret){ .variable = secret->variable } : (Secret){ .command = secret->command };
    if (names_command)
        manage_warn(plan, arena_printf(&call->arena, "lets agentdb run the command: %s", secret->command));

    EngineId engine = plan->old.origin ? plan->old.origin->target.engine : entry->target.engine;
    if (!engine_in(engine, ON_FILES))
        return true;
    if (entry->database && entry->database != database)
        entry->database = uri_absolute_path(call, plan->context->folder, str_of(entry->database));
    return !(entry->host || entry->port || entry->user || secret_is_set(secret) || plan->password.ptr) ||
           call_fail(call, ERROR_VALIDATION, NULL, "a SQLite connection has no host, port, user or password");
}

static bool manage_has_address(const Profile *profile) {
    return !(profile->missing &
             (engine_in(profile->target.engine, ON_FILES) ? MISSING_DATABASE : MISSING_HOST | MISSING_PORT));
}

/* Brings the entry's uri up to date. A hand-made connection's fields live there alone. */
static bool manage_settle_address(Plan *plan) {
    Arena *arena = &plan->call->arena;
    SavedEntry *entry = &plan->entry;
    plan->profile = known_overlay(arena, &plan->known.project, plan->old.origin, entry);
    entry->uri = manage_has_address(&plan->profile) ? uri_format(arena, &plan->profile.target) : NULL;
    if (!entry->found_as) {
        entry->host = entry->database = entry->user = NULL;
        entry->port = 0;
    }
    return !entry->uri || uri_parse(plan->call, str_of(entry->uri), "/", &entry->target);
}

static void manage_weigh_move(Plan *plan) {
    Arena *arena = &plan->call->arena;
    const Profile *old = &plan->old.profile, *next = &plan->profile;
    Target from = old->target, to = next->target;
    from.user = to.user = NULL;
    if (!engine_in(from.engine, ON_FILES))
        from.database = to.database = NULL;
    bool moves = strcmp(profile_id(arena, NULL, NULL, &from, NULL), profile_id(arena, NULL, NULL, &to, NULL)) != 0;
    /* Filling in a gap takes nothing from a server, but it may lead a variable's or a command's password to one. */
    if (moves && (manage_has_address(old) || old->secret.variable || old->secret.command))
        manage_warn(plan, arena_printf(arena, "points connection \"%s\" at %s", old->name,
                                       target_describe(arena, &next->target)));
    if (strcmp(old->id, next->id) != 0 && plan->entry.secret.stored_at) {
        plan->entry.secret = (Secret){ 0 };
        buffer_printf(&plan->report,
                      "The stored password was for the old address. Store one with: agentdb password %s\n", old->name);
    }
}

static bool manage_plan(Plan *plan) {
    const Change *change = plan->change;
    bool is_new = change->kind == CHANGE_ADD;
    if (!(is_new ? manage_plan_new(plan) : manage_plan_existing(plan)))
        return false;
    if (change->kind == CHANGE_REMOVE && plan->old.entry) {
        manage_plan_removal(plan, plan->old.entry);
        return call_ok(plan->call);
    }
    if (change->kind == CHANGE_STORE_PASSWORD)
        plan->password = change->password.ptr ? change->password : STR("");
    else if (!plan->password.len)
        plan->password.ptr = NULL;
    if (change->kind == CHANGE_NO_PASSWORD || change->kind == CHANGE_FORGET_PASSWORD)
        plan->entry.secret = (Secret){ .store = change->kind == CHANGE_NO_PASSWORD ? SECRET_NONE : NULL };

    Settings before = plan->entry.settings;
    if (!manage_assign(plan) || !manage_settle_address(plan))
        return false;
    const Profile *profile = &plan->profile;
    const char *name = is_new ? profile->name : plan->old.profile.name;
    if (plan->password.ptr && (profile->missing & ~(unsigned)MISSING_PASSWORD))
        return call_fail(plan->call, ERROR_VALIDATION,
                         "A password belongs to an address. Fill in what \"agentdb list\" shows as missing with "
                         "\"agentdb set\" first.",
                         "cannot store a password for connection \"%s\" while other fields are missing", name);
    buffer_printf(&plan->report, "%s \"%s\": %s.\n", is_new ? "Added" : "Saved", name,
                  target_describe(&plan->call->arena, &profile->target));
    if (is_new)
        before = manage_inherit(plan, &before);
    else
        manage_weigh_move(plan);
    Arena *arena = &plan->call->arena;
    const Property *loosened = settings_loosened(arena, &profile->target, &before, &plan->entry.settings);
    if (loosened)
        manage_warn(plan,
                    arena_printf(arena, "%s \"%s\" on connection \"%s\"",
                                 loosened->stricter == STRICTER_UNKNOWN ? "changes" : "loosens", loosened->name, name));
    if (plan->entry.settings.ssh && !str_is(str_of(before.ssh), plan->entry.settings.ssh))
        manage_warn(plan,
                    arena_printf(arena, "lets agentdb log in to %s with your ssh keys", plan->entry.settings.ssh));
    return call_ok(plan->call);
}

/* A new connection is worth saving even where its password cannot be kept. */
static bool manage_store_password(Plan *plan) {
    const char *place, *name = plan->entry.name;
    if (!secret_store(plan->call, plan->profile.id, name, plan->password, &plan->entry.secret, &place))
        return false;
    const char *advice = arena_printf(&plan->call->arena,
                                      "Install secret-tool and unlock a keyring, or name a variable that holds the "
                                      "password: agentdb set %s passwordEnv=VARIABLE",
                                      name);
    if (place)
        buffer_printf(&plan->report, "Its password is in %s.\n", place);
    else if (plan->change->kind == CHANGE_ADD)
        buffer_printf(&plan->report, "Its password was NOT kept: no credential store could be reached. %s\n", advice);
    else
        return call_fail(plan->call, ERROR_INTERNAL, advice, "could not reach a credential store");
    return true;
}

static bool manage_commit(Plan *plan) {
    Saved *saved = &plan->known.saved;
    SavedEntry *slot = plan->old.entry;
    if (plan->password.ptr && !manage_store_password(plan))
        return false;
    if (plan->change->kind == CHANGE_REMOVE) {
        saved->count--;
        memmove(slot, slot + 1, (size_t)(saved->entries + saved->count - slot) * sizeof *slot);
    } else {
        slot = slot ? slot : ARENA_PUSH(&plan->call->arena, saved->entries, saved->count);
        if (slot)
            *slot = plan->entry;
    }
    bool is_saved = call_ok(plan->call) && saved_write(plan->call, plan->context->state_folder, saved);
    /* Whichever stored password the file does not point to has no more use. */
    const Profile *old = &plan->old.profile;
    if (!str_equal(str_of(old->secret.store), str_of(plan->entry.secret.store)))
        secret_forget(is_saved ? &old->secret : &plan->entry.secret, is_saved ? old->id : plan->profile.id);
    return is_saved;
}

static Known manage_read(Arena *arena, const Context *context, const Project *project, const Discovery *found) {
    Saved unread = { 0 };
    Str text = saved_read_text(arena, context->state_folder, &unread.damage);
    return known_merge(arena, project, found, unread.damage ? unread : saved_parse(arena, context->state_folder, text));
}

bool manage_check_name(Call *call, const Context *context, const char *name) {
    Project project;
    Discovery found;
    if (!known_discover(call, context, &project, &found))
        return false;
    Known known = manage_read(&call->arena, context, &project, &found);
    return known_find(&known, name) ? call_ok(call) : known_fail_to_find(call, &known, name);
}

bool manage_apply(Call *call, const Context *context, const Change *change, const char **report) {
    Project project;
    Discovery found;
    if (!context->state_folder)
        return call_fail(call, ERROR_VALIDATION, "Set HOME or AGENTDB_HOME.",
                         "there is no folder to save connections in");
    if (!known_discover(call, context, &project, &found))
        return false;
    /* The file may change while a person reads the question, so an answer holds only for the same question. */
    for (const char *confirmed = "";;) {
        int lock = saved_lock(call, context->state_folder);
        if (lock < 0)
            return false;
        Arena *arena = &call->arena;
        Plan plan = { call,
                      context,
                      change,
                      manage_read(arena, context, &project, &found),
                      .consequence.arena = arena,
                      .report.arena = arena };
        bool is_planned =
            plan.known.saved.damage ? saved_fail(call, &plan.known.saved) : call_ok(call) && manage_plan(&plan);
        const char *consequence = buffer_text(&plan.consequence).ptr;
        bool must_ask = change->confirm && *consequence && strcmp(consequence, confirmed) != 0;
        bool is_done = is_planned && !must_ask && call_ok(call) && manage_commit(&plan);
        close(lock);
        if (is_done)
            call->effect = EFFECT_SAVED;
        *report = buffer_text(&plan.report).ptr;
        if (!is_planned || !must_ask)
            return is_done;
        if (!change->confirm(change->front, consequence))
            return false;
        confirmed = consequence;
    }
}
