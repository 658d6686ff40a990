#include "connection/settings.h"

#include "base/number.h"
#include "connection/tls.h"

#define SETTING(key, member, kind, value, text, ...)                                                         \
    {                                                                                                        \
        .name = key, .offset = offsetof(Settings, member), .type = kind, .placeholder = value, .help = text, \
        .stricter = __VA_ARGS__                                                                              \
    }

/* Part of the saved file's format: a row is never renamed or removed, and a new one needs a new version. */
static const Property settings_table[] = {
    SETTING("writes", writes, PROPERTY_WORD, "allow|ask|deny", "What happens to anything but a read (default ask).",
            STRICTER_LATER, .first_strict = WRITES_ASK),
    SETTING("maxRows", ceilings.max_rows, PROPERTY_INTEGER, "N", "No call gets more rows.", STRICTER_LOWER,
            .max = 1000000),
    SETTING("maxBytes", ceilings.max_bytes, PROPERTY_INTEGER, "N", "No call gets more bytes.", STRICTER_LOWER,
            .max = 67108864),
    SETTING("timeout", ceilings.timeout_ms, PROPERTY_INTEGER, "MS", "No call runs longer.", STRICTER_LOWER,
            .max = 86400000),
    SETTING("maxAffectedRows", ceilings.max_affected_rows, PROPERTY_INTEGER, "N",
            "A write that changes more is rolled back.", STRICTER_LOWER, .max = NUMBER_MAX_SAFE),
    SETTING("sslrootcert", sslrootcert, PROPERTY_PATH, "FILE", "The authority that signs the server's certificate.",
            STRICTER_NONE),
    SETTING("sslmode", sslmode, PROPERTY_SSLMODE, "MODE",
            "verify-full, verify-ca, require, prefer, no-verify or disable.", STRICTER_NONE),
    SETTING("trustedFunctions", trusted_functions, PROPERTY_FUNCTIONS, "NAMES",
            "Functions that count as pure, as in: slugify,st_*", STRICTER_FEWER),
    SETTING("mask", mask, PROPERTY_RULES, "RULES", "Columns to show as pseudonyms, as in: users.email,*.ssn",
            STRICTER_MORE, .version = 2),
    SETTING("hide", hide, PROPERTY_RULES, "RULES", "Tables or keys to keep out of reach, as in: audit_*,vault.*",
            STRICTER_MORE, .version = 2),
    SETTING("hidden", hidden, PROPERTY_WORD, "true", "Keep the whole connection out of reach.", STRICTER_LATER,
            .first_strict = HIDDEN_TRUE, .unset_word = "false", .version = 2),
    SETTING("undo", undo, PROPERTY_WORD, "off|on",
            "Keep an undo record of no write, or of all (default: approved ones).", STRICTER_LATER,
            .first_strict = UNDO_ON, .version = 2),
    SETTING("guard", guard, PROPERTY_WORD, "strict", "Follow every read through views, policies and operators.",
            STRICTER_LATER, .first_strict = GUARD_STRICT, .version = 2),
    SETTING("ssh", ssh, PROPERTY_SSH, "HOST", "Reach the server through ssh at [user@]host[:port].", STRICTER_UNKNOWN,
            .version = 2),
    { 0 },
};

#define SETTINGS_EACH(property) for (const Property *property = settings_table; (property)->name; (property)++)

const Property *settings_properties(void) {
    return settings_table;
}

bool settings_are_empty(const Settings *settings) {
    SETTINGS_EACH(property)
    if (property_is_set(property, settings))
        return false;
    return true;
}

static const char **settings_text(const Property *property, const Settings *settings) {
    return property_slot(property, settings);
}

Settings settings_copy(Arena *arena, const Settings *settings) {
    Settings copy = *settings;
    SETTINGS_EACH(property)
    if (property->type >= PROPERTY_TEXT && property_is_set(property, settings))
        *settings_text(property, &copy) = arena_string(arena, str_of(*settings_text(property, settings)));
    return copy;
}

/* ---- TLS */

/* To name roots is to ask that they be used. */
static SslMode settings_sslmode(const Settings *settings) {
    return !settings->sslmode && settings->sslrootcert ? SSLMODE_VERIFY : settings->sslmode;
}

static bool settings_mode_is_laxer(const Target *target, SslMode mode, SslMode than) {
    Target first = *target, second = *target;
    first.sslmode = mode;
    second.sslmode = than;
    first.sslrootcert = second.sslrootcert = NULL;
    return tls_level(&first) > tls_level(&second);
}

static SslMode settings_strictest_mode(const Target *target, const Settings *a, const Settings *b) {
    SslMode first = settings_sslmode(a), second = settings_sslmode(b);
    SslMode mode = settings_mode_is_laxer(target, first, second) ? second : first;
    if (!mode && (first || second)) /* the default rule, but no longer for a uri to turn off */
        mode = settings_mode_is_laxer(target, first ? first : second, mode) ? SSLMODE_PREFER : first ? first : second;
    return mode;
}

static bool settings_tls_is_loosened(const Property *property, const Target *target, const Settings *before,
                                     const Settings *after) {
    Target was = *target, will = *target;
    settings_apply_tls(before, &was, false);
    settings_apply_tls(after, &will, false);
    if (property_is_set(property, before) && !property_is_set(property, after))
        return true;
    if (property->type == PROPERTY_SSLMODE)
        return tls_level(&will) > tls_level(&was) ||
               (after->sslmode && !before->sslmode && settings_mode_is_laxer(target, after->sslmode, SSLMODE_UNSET));
    return !str_equal(str_of(was.sslrootcert), str_of(will.sslrootcert)) &&
           (before->sslrootcert || tls_level(&was) == TLS_VERIFIED);
}

void settings_apply_tls(const Settings *settings, Target *target, bool may_tighten) {
    SslMode mode = settings_sslmode(settings);
    SslMode own = !target->sslmode && target->sslrootcert ? SSLMODE_VERIFY : target->sslmode;
    if (mode && !(may_tighten && own && settings_mode_is_laxer(target, mode, own)))
        target->sslmode = mode;
    if (settings->sslrootcert)
        target->sslrootcert = settings->sslrootcert;
}

/* ---- Comparing and combining */

/* Of a ceiling or a word: the greater, the stricter. */
static int64_t settings_rank(const Property *property, const Settings *settings) {
    const void *slot = property_slot(property, settings);
    if (property->stricter == STRICTER_LOWER)
        return property_is_set(property, settings) ? -*(const int64_t *)slot : INT64_MIN;
    return property_is_set(property, settings) ? 2 * *(const int *)slot : 2 * property->first_strict - 1;
}

Settings settings_strictest(Arena *arena, const Target *target, const Settings *a, const Settings *b) {
    Settings both = { .sslmode = settings_strictest_mode(target, a, b),
                      .sslrootcert = a->sslrootcert ? a->sslrootcert : b->sslrootcert };
    SETTINGS_EACH(property)
    if (property->stricter == STRICTER_LOWER || property->stricter == STRICTER_LATER)
        property_copy(property, &both, settings_rank(property, a) > settings_rank(property, b) ? a : b);
    else if (property->stricter == STRICTER_FEWER)
        *settings_text(property, &both) =
            property_list_filter(arena, *settings_text(property, a), *settings_text(property, b), true);
    else if (property->stricter == STRICTER_MORE)
        *settings_text(property, &both) =
            property_list_union(arena, *settings_text(property, a), *settings_text(property, b));
    return both;
}

Settings settings_restrictions(const Target *target, const Settings *settings) {
    const Settings unset = { 0 };
    Settings kept = *settings;
    SETTINGS_EACH(property)
    if (property->stricter == STRICTER_FEWER || property->stricter == STRICTER_UNKNOWN ||
        (property->stricter == STRICTER_LATER && settings_rank(property, settings) < settings_rank(property, &unset)))
        property_copy(property, &kept, &unset);
    if (kept.sslmode && settings_mode_is_laxer(target, kept.sslmode, target->sslmode))
        kept.sslmode = target->sslmode ? target->sslmode : SSLMODE_PREFER;
    return kept;
}

void settings_inherit(Arena *arena, Settings *own, const Settings *floor) {
    SETTINGS_EACH(property)
    if (property->stricter == STRICTER_MORE)
        *settings_text(property, own) =
            property_list_union(arena, *settings_text(property, floor), *settings_text(property, own));
    else if (property->stricter != STRICTER_NONE && !property_is_set(property, own))
        property_copy(property, own, floor);
}

static bool settings_is_loosened(Arena *arena, const Property *property, const Target *target, const Settings *before,
                                 const Settings *after) {
    if (property->stricter == STRICTER_NONE)
        return settings_tls_is_loosened(property, target, before, after);
    if (property->type < PROPERTY_TEXT)
        return settings_rank(property, after) < settings_rank(property, before);
    const char *was = *settings_text(property, before), *will = *settings_text(property, after);
    return property->stricter == STRICTER_FEWER  ? property_list_filter(arena, will, was, false) != NULL
           : property->stricter == STRICTER_MORE ? property_list_filter(arena, was, will, false) != NULL
                                                 : !str_equal(str_of(was), str_of(will));
}

const Property *settings_loosened(Arena *arena, const Target *target, const Settings *before, const Settings *after) {
    SETTINGS_EACH(property)
    if (settings_is_loosened(arena, property, target, before, after))
        return property;
    return NULL;
}
