#include "approval/grants.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/sha256.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { GRANT_VERSION = 1, GRANT_ID_BYTES = 6, GRANT_MAX_FILE_BYTES = 64 * 1024 };

const char *grant_scope(Arena *arena, const Profile *profile) {
    Buffer text = { .arena = arena };
    buffer_add_string(&text, profile->id);
    buffer_add(&text, target_place(arena, profile->target));
    return arena_string(arena, str_of(sha256_of(buffer_text(&text)).hex));
}

bool grant_for_request(const Json *request, Grant *grant) {
    const Json *offer = json_get(request, "grantable");
    const char *name = json_string(json_get(request, "connection"));
    *grant = (Grant){ .scope = json_string(json_get(offer, "scope")),
                      .connection = name ? name : json_string(json_get(request, "target")),
                      .profile_id = json_string(json_get(offer, "profile")),
                      .project = json_string(json_get(request, "project")),
                      .asker = json_string(json_get(request, "asker")),
                      .max_rows = GRANT_USUAL_ROWS };
    return grant->scope && grant->connection && grant->asker;
}

/* ---- Words */

const char *grant_describe(Arena *arena, const Grant *grant) {
    Buffer text = { .arena = arena };
    buffer_add(&text, STR("writes"));
    if (grant->asker)
        buffer_printf(&text, " by \"%s\"", grant->asker);
    if (grant->table)
        buffer_printf(&text, " to \"%s\"", grant->table);
    buffer_printf(&text, " on %s that can be undone and change up to %lld row%s each", grant->connection,
                  (long long)grant->max_rows, grant->max_rows == 1 ? "" : "s");
    return buffer_text(&text).ptr;
}

const char *grant_duration_text(Arena *arena, int64_t ms) {
    int64_t seconds = (ms + 999) / 1000, minutes = (seconds + 59) / 60;
    int64_t count = seconds < 60 ? seconds : minutes % 60 ? minutes : minutes / 60;
    const char *unit = seconds < 60 ? "second" : minutes % 60 ? "minute" : "hour";
    return arena_printf(arena, "%lld %s%s", (long long)count, unit, count == 1 ? "" : "s");
}

/* ---- Files */

/* An object with its fields, as it is stored. */
static void grant_add_json(Buffer *out, const Grant *grant) {
    buffer_add_char(out, '{');
    json_add_integer_member(out, "version", GRANT_VERSION);
    json_add_string_member(out, "id", grant->id);
    json_add_string_member(out, "scope", grant->scope);
    json_add_string_member(out, "connection", grant->connection);
    json_add_string_member(out, "profile", grant->profile_id);
    json_add_string_member(out, "project", grant->project);
    json_add_string_member(out, "asker", grant->asker);
    json_add_string_member(out, "table", grant->table);
    json_add_integer_member(out, "maxAffectedRows", grant->max_rows);
    json_add_integer_member(out, "expiresAt", grant->expires_at);
    buffer_add_char(out, '}');
}

static bool grant_from_json(const Json *json, Grant *grant) {
    int64_t version;
    *grant = (Grant){ .id = json_string(json_get(json, "id")),
                      .scope = json_string(json_get(json, "scope")),
                      .connection = json_string(json_get(json, "connection")),
                      .profile_id = json_string(json_get(json, "profile")),
                      .project = json_string(json_get(json, "project")),
                      .asker = json_string(json_get(json, "asker")),
                      .table = json_string(json_get(json, "table")) };
    return json_integer(json_get(json, "version"), &version) && version == GRANT_VERSION && grant->id && grant->scope &&
           grant->connection && json_integer(json_get(json, "maxAffectedRows"), &grant->max_rows) &&
           json_integer(json_get(json, "expiresAt"), &grant->expires_at);
}

static const char *grant_path(Arena *arena, const char *state_folder, const char *id) {
    return arena_printf(arena, "%s/grants/%s.json", state_folder, id);
}

static bool grants_fail(Call *call, const char *verb, const char *state_folder) {
    return call_fail(call, ERROR_INTERNAL, NULL, "could not %s the grant in \"%s\": %s", verb, state_folder,
                     error_system_text(&call->arena, errno));
}

bool grants_add(Call *call, const char *state_folder, Grant *grant, int64_t lasts_ms) {
    Arena *arena = &call->arena;
    Buffer text = { .arena = arena };
    grant->id = file_random_hex(arena, GRANT_ID_BYTES);
    if (!grant->id)
        return grants_fail(call, "store", state_folder);
    grant->expires_at = clock_wall_ms() + lasts_ms;
    grant_add_json(&text, grant);
    buffer_add_char(&text, '\n');
    const char *folder = arena_printf(arena, "%s/grants", state_folder),
               *path = grant_path(arena, state_folder, grant->id);
    return call_ok(call) && ((file_make_folder(arena, folder) && file_replace(arena, path, buffer_text(&text))) ||
                             grants_fail(call, "store", state_folder));
}

/* One that would outlast the longest was given before the clock was set back, and has ended too. */
static bool grant_read(Arena *arena, const char *state_folder, const char *name, Grant *grant) {
    const char *path = arena_printf(arena, "%s/grants/%s", state_folder, name);
    Str text;
    if (!file_read(arena, path, GRANT_MAX_FILE_BYTES, &text) ||
        !grant_from_json(json_parse(arena, text, NULL), grant) ||
        strcmp(path, grant_path(arena, state_folder, grant->id)) != 0)
        return false;
    int64_t now = clock_wall_ms();
    bool is_live = grant->expires_at > now && grant->expires_at <= now + GRANT_LONGEST_MS;
    if (!is_live)
        unlink(path);
    return is_live;
}

static int grants_compare(const void *first, const void *second) {
    const Grant *a = first, *b = second;
    return (a->expires_at > b->expires_at) - (a->expires_at < b->expires_at);
}

bool grants_list(Call *call, const char *state_folder, Grants *grants) {
    Arena *arena = &call->arena;
    *grants = (Grants){ 0 };
    DIR *entries = state_folder ? opendir(arena_printf(arena, "%s/grants", state_folder)) : NULL;
    if (!entries)
        return call_ok(call);
    Grant grant;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (grant_read(arena, state_folder, entry->d_name, &grant) && ARENA_PUSH(arena, grants->items, grants->count))
            grants->items[grants->count - 1] = grant;
    closedir(entries);
    if (grants->count)
        qsort(grants->items, grants->count, sizeof *grants->items, grants_compare);
    return call_ok(call);
}

bool grants_revoke(Call *call, const char *state_folder, const Grant *grant) {
    const char *path = grant_path(&call->arena, state_folder, grant->id);
    return call_ok(call) && (unlink(path) == 0 || errno == ENOENT || grants_fail(call, "remove", state_folder));
}
