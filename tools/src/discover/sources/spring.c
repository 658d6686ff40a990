/* Spring Boot and Quarkus: application.properties and .yml, with their profiles. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/dotenv.h"
#include "discover/formats/formats.h"

typedef struct {
    Scan *scan;
    const Folder *folder;
    Variables base;
    Variables names; /* of the profiles; each one's place is that of its settings */
    Variables *profiles;
    size_t profile_count;
    bool is_quarkus;
} Spring;

/* The base for an empty name. NULL if memory ran out. */
static Variables *spring_profile(Spring *spring, Str name) {
    Arena *arena = spring->scan->arena;
    if (!name.len)
        return &spring->base;
    const Variable *known = variables_find(&spring->names, name);
    if (known)
        return arena->exhausted ? NULL : &spring->profiles[known - spring->names.items];
    return variables_set(arena, &spring->names, (Variable){ .key = name })
               ? ARENA_PUSH(arena, spring->profiles, spring->profile_count)
               : NULL;
}

/* The profile that a document says it is for, or else the one in its file's name. "!prod" holds by default. */
static Str spring_profile_name(const File *file, const Variables *document) {
    const Variable *condition = variables_find(document, STR("spring.config.activate.on-profile"));
    condition = condition ? condition : variables_find(document, STR("spring.config.activate.on-profile.0"));
    condition = condition ? condition : variables_find(document, STR("spring.profiles"));
    Str stem, name, extension;
    if (condition && condition->template.len && *condition->template.ptr != '!')
        return condition->template;
    str_cut(file->name, '-', &stem, &name);
    str_cut(name, '.', &name, &extension);
    return str_is(name, "default") ? STR("") : name;
}

static void spring_add_document(Spring *spring, Str profile, const Variables *document) {
    for (size_t i = 0; i < document->count; i++) {
        Variable setting = document->items[i];
        Str names = profile, name;
        if (str_take(&setting.key, "%")) /* Quarkus: %dev,test.key */
            str_cut(setting.key, '.', &names, &setting.key);
        spring->is_quarkus |= str_starts_with(setting.key, "quarkus.");
        do {
            str_cut(names, ',', &name, &names);
            Variables *table = spring_profile(spring, str_trim(name));
            if (table && scan_spend(spring->scan, setting.key.len + 16))
                variables_set(spring->scan->arena, table, setting);
        } while (names.len && scan_spend(spring->scan, 0));
    }
}

static Scope spring_scope(Spring *spring, Stage stage, bool is_overlay) {
    Scope scope = { .outer = dotenv_scope(spring->scan, spring->folder, stage), .syntax = SYNTAX_BRACES };
    variables_overlay(spring->scan->arena, &scope.variables, &spring->base, is_overlay);
    return scope;
}

/* Lays the profiles in a list over the default configuration, but never one for tests or production. */
static void spring_activate(Spring *spring, Scope *scope, Str names) {
    for (Str name; str_next_field(&names, ',', &name);) {
        Variable *profile = variables_find(&spring->names, str_trim(name));
        if (profile && !profile->is_claimed && scan_stage(spring->folder, name) == spring->folder->stage) {
            variables_overlay(spring->scan->arena, &scope->variables, &spring->profiles[profile - spring->names.items],
                              false);
            profile->is_claimed = true;
        }
    }
}

static void spring_find(Spring *spring) {
    static const char *const selectors[] = { "spring.profiles.include", "spring.profiles.default",
                                             "spring.profiles.active", "spring.profiles.active.0" };
    Scan *scan = spring->scan;
    BlockRules rules = { .folder = spring->folder, .stage = spring->folder->stage };
    rules.base = scan_application_folder(scan, spring->folder);
    Scope base = spring_scope(spring, rules.stage, false), active = spring_scope(spring, rules.stage, false);
    for (size_t i = 0; i < COUNT_OF(selectors); i++)
        spring_activate(spring, &active, template_get(scan->arena, &base, str_of(selectors[i])));
    if (spring->is_quarkus)
        spring_activate(spring, &active, STR("dev"));
    blocks_find(scan, &active, rules);
    for (size_t i = 0; i < spring->profile_count && scan_spend(scan, 0); i++) {
        if (spring->names.items[i].is_claimed)
            continue;
        rules.stage = scan_stage(spring->folder, spring->names.items[i].key);
        Scope scope = spring_scope(spring, rules.stage, true);
        variables_overlay(scan->arena, &scope.variables, &spring->profiles[i], false);
        blocks_find(scan, &scope, rules);
    }
}

void source_spring(Scan *scan, const Folder *folder, const File *first) {
    Spring spring = { .scan = scan, .folder = folder };
    if (!scan_is_first_of_kind(folder, first))
        return;
    /* Properties win over YAML. */
    for (int pass = 0; pass < 2; pass++) {
        for (const File *file = first; scan_is_of_kind(folder, file, FILE_SPRING); file++) {
            Documents documents =
                str_ends_with(file->name, ".properties") == pass ? formats_read(scan, file) : (Documents){ 0 };
            for (size_t i = 0; i < documents.count; i++)
                spring_add_document(&spring, spring_profile_name(file, &documents.items[i]), &documents.items[i]);
        }
    }
    if (!scan->arena->exhausted)
        spring_find(&spring);
}
