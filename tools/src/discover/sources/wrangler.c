/* Cloudflare's wrangler.toml and .json: the SQLite file in which "wrangler dev" keeps each D1 database. */
#include "discover/sources/sources.h"

#include "base/sha256.h"
#include "discover/address.h"
#include "discover/formats/formats.h"

#define WRANGLER_NAMESPACE "miniflare-D1DatabaseObject"

enum { WRANGLER_BLOCK = 64, WRANGLER_DIGEST = 32, WRANGLER_HALF = 16 };

static void wrangler_add_digest(Buffer *bytes, Str message, size_t count) {
    Sha256 digest = sha256_of(message);
    text_add_unhexed(bytes, (Str){ digest.hex, 2 * count });
}

/* The first half of HMAC-SHA-256 (RFC 2104), under the digest of the namespace. A build may have no OpenSSL. */
static Str wrangler_sign(Arena *arena, Str message) {
    Buffer key = { .arena = arena }, inner = { .arena = arena }, outer = { .arena = arena }, sign = { .arena = arena };
    wrangler_add_digest(&key, STR(WRANGLER_NAMESPACE), WRANGLER_DIGEST);
    buffer_add_repeated(&key, 0, WRANGLER_BLOCK - WRANGLER_DIGEST);
    for (size_t i = 0; i < key.len; i++) {
        buffer_add_char(&inner, (char)(key.data[i] ^ 0x36));
        buffer_add_char(&outer, (char)(key.data[i] ^ 0x5c));
    }
    buffer_add(&inner, message);
    wrangler_add_digest(&outer, buffer_text(&inner), WRANGLER_DIGEST);
    wrangler_add_digest(&sign, buffer_text(&outer), WRANGLER_HALF);
    return buffer_text(&sign);
}

/* Miniflare names the file after the Durable Object that the database's id stands for. */
static Str wrangler_file(Arena *arena, Str id) {
    Buffer path = { .arena = arena };
    Str signed_id = wrangler_sign(arena, id);
    buffer_add_string(&path, ".wrangler/state/v3/d1/" WRANGLER_NAMESPACE "/");
    buffer_add_hex(&path, signed_id);
    buffer_add_hex(&path, wrangler_sign(arena, signed_id));
    buffer_add_string(&path, ".sqlite");
    return buffer_text(&path);
}

/* The first of some members of a table that is set. */
static Str wrangler_member(Arena *arena, const Variables *settings, Str table, const char *members) {
    for (Str rest = str_of(members), member; str_next_field(&rest, ' ', &member);) {
        const Variable *setting = variables_find(settings, variables_key(arena, table, member));
        if (setting && setting->template.len)
            return setting->template;
    }
    return STR("");
}

void source_wrangler(Scan *scan, const Folder *folder, const File *file) {
    Arena *arena = scan->arena;
    Variables settings = formats_first(formats_read(scan, file));
    for (size_t i = 0; i < settings.count; i++) {
        Str table = settings.items[i].key;
        if (!str_starts_with(table, "d1_databases.") || !str_ends_with(table, ".binding"))
            continue;
        table.len -= strlen(".binding");
        Mention mention = { .stage = folder->stage, .folder = folder, .source = file->path };
        mention.name = arena_string(arena, wrangler_member(arena, &settings, table, "database_name binding"));
        Str id = wrangler_member(arena, &settings, table, "preview_database_id database_id binding");
        address_set_file(scan, &mention, scan_absolute(scan, folder->path), wrangler_file(arena, id));
        scan_add(scan, &mention);
    }
}
