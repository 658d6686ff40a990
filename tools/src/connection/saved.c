#include "connection/saved.h"

#include "base/file.h"
#include "base/json.h"
#include "base/number.h"
#include "connection/settings.h"
#include "connection/uri.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define SAVED_FILE "db-connections.json"
#define SAVED_SIGN_FILE "masks-in-use" /* beside it, for as long as it masks or hides anything */

enum { SAVED_VERSION = 2, SAVED_MAX_BYTES = 4 << 20, SAVED_LOCK_TRIES = 2000, SAVED_LOCK_PAUSE_MS = 5 };

#define SAVED_KEY(key, member, ...) \
    { .name = key, .offset = offsetof(SavedEntry, member), .type = __VA_ARGS__ }

/* With the settings, the file's format. Rows are never renamed or removed, and a new one needs a new version. */
static const Property saved_keys[] = {
    SAVED_KEY("name", name, PROPERTY_TEXT),
    SAVED_KEY("project", project, PROPERTY_TEXT),
    SAVED_KEY("foundAs", found_as, PROPERTY_TEXT),
    SAVED_KEY("uri", uri, PROPERTY_TEXT),
    SAVED_KEY("host", host, PROPERTY_HOST, .placeholder = "HOST", .help = "Fill in or replace the host."),
    SAVED_KEY("port", port, PROPERTY_INTEGER, .placeholder = "PORT", .help = "Fill in or replace the port.",
              .max = 65535),
    SAVED_KEY("database", database, PROPERTY_TEXT, .placeholder = "NAME", .help = "Fill in or replace the database."),
    SAVED_KEY("user", user, PROPERTY_TEXT, .placeholder = "NAME", .help = "Fill in or replace the user."),
    SAVED_KEY("passwordEnv", secret.variable, PROPERTY_TEXT, .placeholder = "VARIABLE",
              .help = "Take the password from this environment variable."),
    SAVED_KEY("passwordCommand", secret.command, PROPERTY_TEXT, .placeholder = "COMMAND",
              .help = "Take the password from the first line that this prints."),
    SAVED_KEY("passwordStore", secret.store, PROPERTY_TEXT),
    SAVED_KEY("passwordStoredAt", secret.stored_at, PROPERTY_INTEGER, .max = NUMBER_MAX_SAFE),
};

bool saved_property_at(size_t index, Property *property) {
    if (index < COUNT_OF(saved_keys)) {
        *property = saved_keys[index];
        return true;
    }
    *property = settings_properties()[index - COUNT_OF(saved_keys)];
    property->offset += offsetof(SavedEntry, settings);
    return property->name != NULL;
}

static const char *saved_path(Arena *arena, const char *state_folder) {
    return arena_printf(arena, "%s/" SAVED_FILE, state_folder);
}

static const char *saved_sign_path(Arena *arena, const char *state_folder) {
    return arena_printf(arena, "%s/" SAVED_SIGN_FILE, state_folder);
}

static bool saved_has_sign(Arena *arena, const char *state_folder) {
    return access(saved_sign_path(arena, state_folder), F_OK) == 0;
}

/* A key that ends in + or - adds to a list, or takes from it. */
static bool saved_assign_property(Call *call, SavedEntry *entry, const Property *property, Str key, Str value) {
    Arena *arena = &call->arena;
    bool adds = str_ends_with(key, "+"), takes = str_ends_with(key, "-");
    if ((adds || takes) && property->type < PROPERTY_FUNCTIONS)
        return call_fail(call, ERROR_VALIDATION, "Write KEY=VALUE.", "\"%s\" is not a list", property->name);
    const char *before = property_text(arena, property, entry), *wanted = property_parse(arena, property, entry, value);
    if (wanted)
        return call_fail(call, ERROR_VALIDATION, NULL, "\"%s\" must be %s", property->name, wanted);
    const char **list = property_slot(property, entry);
    if (adds || takes)
        *list = adds ? property_list_union(arena, before, *list) : property_list_filter(arena, before, *list, false);
    return call_ok(call);
}

bool saved_assign(Call *call, SavedEntry *entry, Str key, Str value, const char *folder) {
    Buffer squeezed = { .arena = &call->arena }, names = { .arena = &call->arena };
    for (size_t i = 0; i < key.len; i++)
        if (key.ptr[i] != '-' && key.ptr[i] != '_' && key.ptr[i] != '+')
            buffer_add_char(&squeezed, key.ptr[i]);
    Nearest nearest = { .wanted = buffer_text(&squeezed) };
    Property property;
    for (size_t i = 0; saved_property_at(i, &property); i++) {
        if (!property.help)
            continue;
        if (str_is_nocase(nearest.wanted, property.name)) {
            if (property.type == PROPERTY_PATH && value.len)
                value = str_of(uri_absolute_path(call, folder, value));
            return saved_assign_property(call, entry, &property, key, value);
        }
        nearest_offer(&nearest, str_of(property.name));
        buffer_printf(&names, "%s%s", names.len ? ", " : "", property.name);
    }
    if (str_is_nocase(key, "password"))
        return call_fail(call, ERROR_VALIDATION, "Run \"agentdb password NAME\", which keeps it in the system's store.",
                         "cannot save a password as a setting");
    if (nearest.best.ptr)
        return call_fail(call, ERROR_VALIDATION, arena_printf(&call->arena, "Did you mean \"%s\"?", nearest.best.ptr),
                         "unknown setting \"%.*s\"", STR_ARG(key));
    return call_fail(call, ERROR_VALIDATION, arena_printf(&call->arena, "There are: %s.", buffer_text(&names).ptr),
                     "unknown setting");
}

/* Each of these returns NULL, or what is wrong. Nothing is skipped, since a misspelt key may have been a deny. */
static const char *saved_parse_member(Arena *arena, const Json *member, SavedEntry *entry) {
    Property key;
    for (size_t i = 0; saved_property_at(i, &key); i++) {
        if (!str_is(member->key, key.name))
            continue;
        if (json_get(member->parent, key.name) != member)
            return arena_printf(arena, "\"%s\" is given twice", key.name);
        bool is_number = key.type == PROPERTY_INTEGER;
        const char *wanted = member->type != (is_number ? JSON_NUMBER : JSON_STRING) || !member->text.len
                                 ? (is_number ? "a number" : "a string that is not empty")
                                 : property_parse(arena, &key, entry, member->text);
        return wanted ? arena_printf(arena, "\"%s\" must be %s", key.name, wanted) : NULL;
    }
    return arena_printf(arena, "\"%.*s\" is not a known key", STR_ARG(utf8_prefix(member->key, 40)));
}

static const char *saved_parse_entry(Arena *arena, const Json *object, SavedEntry *entry) {
    if (!json_is(object, JSON_OBJECT))
        return "it is not an object";
    JSON_EACH (member, object) {
        const char *problem = saved_parse_member(arena, member, entry);
        if (problem)
            return problem;
    }
    if (!entry->name || (entry->found_as ? !entry->project : !entry->uri))
        return "it needs \"name\", and \"uri\" or else \"foundAs\" and \"project\"";
    Call parsing = { .arena = *arena };
    if (entry->uri && uri_parse(&parsing, str_of(entry->uri), "/", &entry->target) && entry->target.password)
        call_fail(&parsing, ERROR_VALIDATION, NULL, "\"uri\" must not hold a password");
    *arena = parsing.arena;
    return parsing.error.message;
}

static const char *saved_parse_all(Arena *arena, Str text, Saved *saved) {
    JsonError error = { .message = "" };
    const Json *root = json_parse(arena, text, &error), *entries = json_get(root, "connections");
    if (!root) {
        size_t line = 1;
        for (size_t i = 0; i < error.offset && i < text.len; i++)
            line += text.ptr[i] == '\n';
        return arena_printf(arena, "is damaged: line %zu: %s", line, error.message);
    }
    int64_t version = 0;
    if (json_integer(json_get(root, "version"), &version) && version > SAVED_VERSION)
        return arena_printf(arena, "has version %lld, which only a newer agentdb reads", (long long)version);
    if (version < 1 || !json_is(entries, JSON_ARRAY) || root->count != 2)
        return "is damaged: it must hold \"version\", \"connections\" and nothing else";
    JSON_EACH (object, entries) {
        SavedEntry *entry = ARENA_PUSH(arena, saved->entries, saved->count);
        const char *problem = entry ? saved_parse_entry(arena, object, entry) : "out of memory";
        if (problem)
            return arena_printf(arena, "is damaged: connection %zu: %s", saved->count, problem);
    }
    return NULL;
}

/* What is left of a file may no longer show its rules. Its version comes first. */
static bool saved_may_have_concealed(Arena *arena, const char *state_folder, Str text) {
    static const char *const signs[] = { "\"mask\"", "\"hide\"", "\"hidden\"", "\"version\":2" };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (str_contains(text, signs[i]))
            return true;
    return saved_has_sign(arena, state_folder);
}

Saved saved_unread(Arena *arena, const char *state_folder, const char *damage) {
    return (Saved){ .damage = arena_string(arena, str_of(damage)),
                    .may_conceal =
                        access(saved_path(arena, state_folder), F_OK) == 0 || saved_has_sign(arena, state_folder) };
}

Saved saved_parse(Arena *arena, const char *state_folder, Str text) {
    Saved saved = { 0 };
    const char *problem = text.ptr ? saved_parse_all(arena, utf8_without_bom(text), &saved) : NULL;
    if (!problem)
        return saved;
    return (Saved){ .damage = arena_printf(arena, "%s %s", saved_path(arena, state_folder), problem),
                    .may_conceal = saved_may_have_concealed(arena, state_folder, text) };
}

Str saved_read_text(Arena *arena, const char *state_folder, const char **damage) {
    Str text = { 0 };
    *damage = NULL;
    if (!state_folder)
        return text;
    const char *path = saved_path(arena, state_folder);
    if (file_read(arena, path, SAVED_MAX_BYTES, &text))
        return text;
    if (errno != ENOENT && errno != ENOTDIR)
        *damage = arena_printf(arena, "%s could not be read: %s", path, error_system_text(arena, errno));
    else if (saved_has_sign(arena, state_folder))
        *damage = arena_printf(arena,
                               "%s is gone, and it held mask or hide rules; the user can put it back, or give those up "
                               "by removing " SAVED_SIGN_FILE " from that folder",
                               path);
    return (Str){ 0 };
}

bool saved_fail(Call *call, const Saved *saved) {
    return call_fail(call, ERROR_VALIDATION, "The file was left as it is. Ask the user to look at it.", "%s",
                     saved->damage);
}

static bool saved_fail_to_write(Call *call, const char *state_folder) {
    const char *cause = error_system_text(&call->arena, errno);
    return call_fail(call, ERROR_INTERNAL, "Nothing was changed. Check the folder's permissions and free space.",
                     "could not write %s: %s", saved_path(&call->arena, state_folder), cause);
}

/* A writer that was killed leaves its draft, which only the holder of the lock can know to be dead. */
static void saved_remove_drafts(const char *state_folder) {
    DIR *folder = opendir(state_folder);
    if (!folder)
        return;
    for (const struct dirent *each; (each = readdir(folder));)
        if (strlen(each->d_name) == strlen(SAVED_FILE ".draft.XXXXXX") &&
            str_starts_with(str_of(each->d_name), SAVED_FILE ".draft."))
            unlinkat(dirfd(folder), each->d_name, 0);
    closedir(folder);
}

int saved_lock(Call *call, const char *state_folder) {
    const char *path = arena_printf(&call->arena, "%s/db-connections.lock", state_folder);
    int fd = file_make_folder(&call->arena, state_folder) ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    for (int tries = 1; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0; tries++)
        if (errno != EWOULDBLOCK || tries == SAVED_LOCK_TRIES || !call_sleep(call, SAVED_LOCK_PAUSE_MS)) {
            saved_fail_to_write(call, state_folder);
            close(fd);
            return -1;
        }
    if (fd < 0)
        saved_fail_to_write(call, state_folder);
    else
        saved_remove_drafts(state_folder);
    return fd;
}

/* The oldest format that holds these entries, so that an older program refuses only what it would misread. */
static int saved_version(const Saved *saved) {
    int version = 1;
    Property property;
    for (size_t k = 0; saved_property_at(k, &property); k++)
        for (size_t i = 0; property.version > version && i < saved->count; i++)
            if (property_is_set(&property, &saved->entries[i]))
                version = property.version;
    return version;
}

/* It matters only once the file is lost, so it cannot fail a change that has been made. */
static void saved_update_sign(Arena *arena, const char *state_folder, const Saved *saved) {
    const char *path = saved_sign_path(arena, state_folder);
    bool conceals = false;
    for (const SavedEntry *entry = saved->entries; entry && entry < saved->entries + saved->count; entry++)
        conceals |= entry->settings.mask || entry->settings.hide || entry->settings.hidden;
    if (conceals)
        file_replace(arena, path, STR("agentdb masks in use, version 1\n"));
    else
        unlink(path);
}

bool saved_write(Call *call, const char *state_folder, const Saved *saved) {
    Buffer out = { .arena = &call->arena };
    buffer_printf(&out, "{\"version\":%d,\"connections\":[", saved_version(saved));
    for (size_t i = 0; i < saved->count; i++) {
        buffer_add_string(&out, i ? ",\n  {" : "\n  {");
        Property property;
        for (size_t k = 0; saved_property_at(k, &property); k++)
            property_add_json(&out, &property, &saved->entries[i]);
        buffer_add_char(&out, '}');
    }
    buffer_add(&out, STR("\n]}\n"));
    Str text = buffer_text(&out);
    /* A file that could not be read back would stop every write to every database. */
    const char *problem =
        text.len > SAVED_MAX_BYTES ? "passes 4 MiB" : saved_parse_all(&call->arena, text, &(Saved){ 0 });
    if (problem)
        return call_fail(call, ERROR_VALIDATION, "Nothing was changed.", "cannot save a file that %s", problem);
    if (!call_ok(call))
        return false;
    if (!file_replace(&call->arena, saved_path(&call->arena, state_folder), text))
        return saved_fail_to_write(call, state_folder);
    saved_update_sign(&call->arena, state_folder, saved);
    return true;
}
