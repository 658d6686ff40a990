#include "engine/mask/secret.h"

#include "base/file.h"
#include "base/sha256.h"
#include "connection/saved.h"
#include "engine/mask/mask.h"
#include "engine/mask/survey.h"

#include <errno.h>
#include <unistd.h>

#define SECRET_MARK "agentdb_key_"
#define SECRET_FILE "mask-key"
#define SECRET_FILE_START "agentdb mask key, version 1\n"

enum { SECRET_KEY_BYTES = 32, SECRET_DIGITS = 32, SECRET_FILE_MAX_BYTES = 4096 };

/* Under the lock of the saved connections, so that two processes do not each make one. */
static bool mask_make_key(Call *call, const char *folder, const char *path, Str *text) {
    int lock = saved_lock(call, folder);
    if (lock < 0)
        return false;
    char key[SECRET_KEY_BYTES];
    bool has_key = file_read(&call->arena, path, SECRET_FILE_MAX_BYTES, text);
    if (!has_key && errno == ENOENT && file_random_bytes(key, sizeof key)) {
        Buffer file = { .arena = &call->arena };
        buffer_add(&file, STR(SECRET_FILE_START));
        buffer_add_hex(&file, (Str){ key, sizeof key });
        buffer_add_char(&file, '\n');
        *text = buffer_text(&file);
        has_key = call_ok(call) && file_replace(&call->arena, path, *text);
    }
    int cause = errno;
    close(lock);
    return has_key || call_fail(call, ERROR_INTERNAL, "Masks need a state folder that can be written.",
                                "could not keep the key of the pseudonyms in %s: %s", path,
                                error_system_text(&call->arena, cause));
}

static bool mask_read_key(Call *call, const char *folder, Str *key) {
    if (!folder)
        return call_fail(call, ERROR_INTERNAL, NULL, "cannot make pseudonyms without a state folder");
    const char *path = arena_printf(&call->arena, "%s/" SECRET_FILE, folder);
    if (!file_read(&call->arena, path, SECRET_FILE_MAX_BYTES, key) && !mask_make_key(call, folder, path, key))
        return false;
    bool is_known = str_take(key, SECRET_FILE_START);
    *key = str_trim(*key);
    return (is_known && key->len == (size_t)SECRET_KEY_BYTES * 2) ||
           call_fail(call, ERROR_INTERNAL, "Ask the user to remove it. A new one gives new pseudonyms.",
                     "%s is damaged, or is from a newer agentdb", path);
}

const char *mask_secret(Session *session) {
    Masks *masks = &session->masks;
    Arena *arena = &session->call->arena;
    Str key = STR("");
    if (!masks->secret && masks->survey && masks->survey->secret)
        masks->secret = arena_string(arena, str_of(masks->survey->secret));
    if (!masks->secret && mask_read_key(session->call, masks->state_folder, &key)) {
        const char *place =
            profile_id(arena, NULL, NULL, session->plain_target ? session->plain_target : session->target, NULL);
        Sha256 derived = sha256_of(str_of(arena_printf(arena, "%.*s %s", STR_ARG(key), place)));
        masks->secret = arena_printf(arena, SECRET_MARK "%.*s", SECRET_DIGITS, derived.hex);
        if (masks->survey && !arena->exhausted)
            masks->survey->secret = arena_string(&masks->survey_memory, str_of(masks->secret));
        if (masks->survey && masks->survey_memory.exhausted)
            masks->survey->secret = NULL;
    }
    return masks->secret ? masks->secret : SECRET_MARK;
}

Str mask_without_secret(Arena *arena, Str text, bool quotes_values) {
    if (!str_contains(text, SECRET_MARK))
        return text;
    Buffer kept = { .arena = arena };
    while (text.len) {
        Str secret = text;
        if (!str_take(&text, SECRET_MARK)) {
            buffer_add_char(&kept, *text.ptr);
            text = str_skip(text, 1);
            continue;
        }
        buffer_add(&kept, STR("secret"));
        while (text.len && char_hex_value(*text.ptr) >= 0)
            text = str_skip(text, 1);
        secret.len -= text.len;
        if (!quotes_values || str_take(&text, MASK_SECRET_END))
            continue;
        const char *end = arena_printf(arena, "%.*s" MASK_SECRET_END, STR_ARG(secret));
        while (text.len && !str_take(&text, end))
            text = str_skip(text, 1);
    }
    return buffer_text(&kept);
}

Str mask_digest(Buffer *scratch, Str secret, Str value) {
    scratch->len = 0;
    buffer_add(scratch, secret);
    buffer_add(scratch, value);
    Sha256 digest = sha256_of(buffer_text(scratch));
    scratch->len = 0;
    buffer_add(scratch, STR(MASK_PREFIX));
    buffer_add(scratch, (Str){ digest.hex, MASK_DIGITS });
    return buffer_text(scratch);
}
