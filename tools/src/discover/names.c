#include "discover/merge.h"

#include "base/sha256.h"
#include "connection/host.h"
#include "discover/path.h"

enum { NAME_PART_LIMIT = 40 };

/* Only what needs no quoting in a shell, and cannot be taken for a URI or a file. */
static const char *name_with(Arena *arena, const char *name, Str part) {
    Buffer text = { .arena = arena };
    buffer_add_string(&text, name);
    part = utf8_prefix(part, NAME_PART_LIMIT);
    bool needs_dash = true;
    for (size_t i = 0; i < part.len; i++) {
        char c = char_lower(part.ptr[i]);
        bool is_kept = char_is_letter(c) || char_is_digit(c) || c == '_' || c & 0x80;
        if (is_kept && needs_dash && text.len)
            buffer_add_char(&text, '-');
        if (is_kept)
            buffer_add_char(&text, c);
        needs_dash = !is_kept;
    }
    return buffer_text(&text).ptr;
}

/* What a profile is called while no other has the same name. It depends on nothing else in the project. */
static const char *name_plain(Arena *arena, const Profile *profile) {
    const Target *target = &profile->target;
    Str database = str_of(target->database), extension;
    const char *name = "";
    if (profile->name)
        database = str_of(profile->name);
    else if (engine_in(target->engine, ON_FILES))
        str_cut(path_name(database.ptr), '.', &database, &extension);
    if (target->engine == ENGINE_REDIS)
        name = name_with(arena, "redis", str_is(database, "0") ? STR("") : database);
    else
        name = name_with(arena, name, database);
    if (!*name)
        name = engine_name(target->engine);
    Stage named = STAGE_DEVELOPMENT;
    words_stage(str_of(name), &named);
    if (profile->stage != STAGE_DEVELOPMENT && named != profile->stage)
        name = name_with(arena, name, profile->stage == STAGE_TEST ? STR("test") : STR("prod"));
    return name;
}

typedef enum {
    TRAIT_ENGINE,
    TRAIT_FOLDER,
    TRAIT_HOST,
    TRAIT_PORT,
    TRAIT_USER,
    TRAIT_HASH,
    TRAIT_PLACE,
    TRAIT_COUNT
} NameTrait;

static Str name_trait(Arena *arena, const Profile *profile, size_t place, NameTrait trait) {
    const Target *target = &profile->target;
    Host host = target->host_count ? target->hosts[0] : (Host){ NULL, 0 };
    Str label, rest;
    switch (trait) {
    case TRAIT_ENGINE: return str_of(engine_name(target->engine));
    case TRAIT_FOLDER:
        return engine_in(target->engine, ON_FILES) ? path_name(path_parent(arena, str_of(target->database).ptr))
                                                   : STR("");
    case TRAIT_HOST:
        if (host.name && host_is_loopback(&host))
            return STR("local");
        str_cut(str_of(host.name), '.', &label, &rest);
        return label.len && !char_is_digit(*label.ptr) ? label : str_of(host.name);
    case TRAIT_PORT: return host.port ? str_of(arena_printf(arena, "%d", host.port)) : STR("");
    case TRAIT_USER: return str_of(target->user);
    case TRAIT_PLACE: return str_of(arena_printf(arena, "%zu", place + 1)); /* they differ only in what is unknown */
    default: {
        const char *all =
            arena_printf(arena, "%s\n%d\n%s\n%s\n%s\n%u", str_of(host.name).ptr, host.port,
                         str_of(target->database).ptr, str_of(target->user).ptr, profile->source, profile->missing);
        Sha256 hash = sha256_of(str_of(all));
        return arena_copy(arena, (Str){ hash.hex, 8 });
    }
    }
}

static size_t name_depth(const Profile *profile) {
    size_t depth = 0;
    for (const char *c = profile->source; *c; c++)
        depth += *c == '/';
    return depth;
}

/* Profiles that share a name each add the trait, if they differ in it. One whose file is nearer to the root than
 * all the others' keeps its name, so that a new package does not rename the project's own database. A junior
 * one never makes a senior one change. */
static void name_tell_apart(Arena *arena, Profile *profiles, size_t count, NameTrait trait) {
    Str *traits = ARENA_ARRAY(arena, Str, count);
    size_t *depths = ARENA_ARRAY(arena, size_t, count);
    bool *renames = ARENA_ARRAY(arena, bool, count);
    if (!traits || !depths || !renames)
        return;
    for (size_t i = 0; i < count; i++) {
        traits[i] = name_trait(arena, &profiles[i], i, trait);
        depths[i] = name_depth(&profiles[i]);
    }
    for (size_t i = 0; i < count; i++) {
        bool differs = false, is_nearest = true;
        for (size_t j = 0; j < count; j++) {
            int seniority = profiles[j].findings.is_junior - profiles[i].findings.is_junior;
            if (j != i && seniority <= 0 && strcmp(profiles[i].name, profiles[j].name) == 0) {
                differs = differs || !str_equal(traits[i], traits[j]);
                is_nearest &= depths[i] < depths[j] && !seniority;
            }
        }
        renames[i] = differs && !is_nearest && !str_is(traits[i], profiles[i].name);
    }
    for (size_t i = 0; i < count; i++)
        if (renames[i])
            profiles[i].name = name_with(arena, profiles[i].name, traits[i]);
}

void name_profiles(Arena *arena, Profile *profiles, size_t count) {
    for (size_t i = 0; i < count; i++)
        profiles[i].name = name_plain(arena, &profiles[i]);
    for (NameTrait trait = 0; count > 1 && trait < TRAIT_COUNT; trait++)
        name_tell_apart(arena, profiles, count, trait);
}
