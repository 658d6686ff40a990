/* Spring Boot and Quarkus: application.properties and .yml, with their profiles. */
#include "discover/sources/sources.h"

#include "discover/address.h"
#include "discover/formats/blocks.h"
#include "discover/formats/dotenv.h"
#include "discover/formats/formats.h"

enum { SPRING_LIST_LIMIT = 64 };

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
    if (!name.len || str_is(name, "default"))
        return &spring->base;
    const Variable *known = variables_find(&spring->names, name);
    if (known)
        return arena->exhausted ? NULL : &spring->profiles[known - spring->names.items];
    return variables_set(arena, &spring->names, (Variable){ .key = name })
               ? ARENA_PUSH(arena, spring->profiles, spring->profile_count)
               : NULL;
}

/* A value that is written with commas or as a list, with commas. */
static Str spring_list(Arena *arena, Scope *scope, const char *key) {
    Buffer list = { .arena = arena };
    buffer_add(&list, template_get(arena, scope, str_of(key)));
    for (int i = 0; i < SPRING_LIST_LIMIT; i++) {
        Str item = template_get(arena, scope, str_of(arena_printf(arena, "%s.%d", key, i)));
        item = item.ptr ? item : template_get(arena, scope, str_of(arena_printf(arena, "%s[%d]", key, i)));
        if (!item.ptr)
            break;
        buffer_printf(&list, "%s%s", list.len ? "," : "", item.ptr);
    }
    return buffer_text(&list);
}

/* The profiles that a document says it is for, or else the one in its file's name. "!prod" holds by default, "a | b"
 * for either, and "a & b" is a profile of its own. */
static Str spring_profile_names(Arena *arena, const File *file, const Variables *document) {
    Scope scope = { .variables = *document, .syntax = SYNTAX_BRACES };
    Str condition = spring_list(arena, &scope, "spring.config.activate.on-profile"), stem, name, extension;
    condition = condition.len ? condition : spring_list(arena, &scope, "spring.profiles");
    if (condition.len && *condition.ptr != '!') {
        Buffer names = { .arena = arena };
        for (Str part; str_next_field(&condition, '|', &part);)
            buffer_printf(&names, "%s%.*s", names.len ? "," : "", STR_ARG(part));
        return buffer_text(&names);
    }
    str_cut(file->name, '-', &stem, &name);
    str_cut(name, '.', &name, &extension);
    return name;
}

/* Spring binds jdbcUrl, jdbc_url and jdbc-url alike. */
static Variables spring_relax(Arena *arena, const Variables *document) {
    Variables relaxed = { 0 };
    for (size_t i = 0; i < document->count; i++) {
        Variable setting = document->items[i];
        setting.key = template_relaxed_key(arena, setting.key);
        variables_set(arena, &relaxed, setting);
    }
    return relaxed;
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
    Scope scope = { .outer = dotenv_scope(spring->scan, spring->folder, stage),
                    .syntax = SYNTAX_BRACES,
                    .is_relaxed = true };
    variables_overlay(spring->scan->arena, &scope.variables, &spring->base, is_overlay);
    return scope;
}

/* Lays the profiles in a list over the default configuration, but never one for tests or production. With base, each
 * is followed by the members of the group of its name. */
static void spring_activate(Spring *spring, Scope *scope, Str names, Scope *base) {
    Arena *arena = spring->scan->arena;
    for (Str name; str_next_field(&names, ',', &name);) {
        name = str_trim(name);
        Variable *profile = variables_find(&spring->names, name);
        if (scan_stage(spring->folder, name) != spring->folder->stage)
            continue;
        if (profile && !profile->is_claimed) {
            variables_overlay(arena, &scope->variables, &spring->profiles[profile - spring->names.items], false);
            profile->is_claimed = true;
        }
        const char *group = arena_printf(arena, "spring.profiles.group.%.*s", STR_ARG(name));
        if (base)
            spring_activate(spring, scope, spring_list(arena, base, group), NULL);
    }
}

/* A login that the files leave out is bound from variables such as SPRING_DATASOURCE_PASSWORD. */
static void spring_bind_logins(Arena *arena, Scope *scope) {
    static const char *const keys[] = { "spring.datasource.username",  "spring.datasource.password",
                                        "spring.r2dbc.username",       "spring.r2dbc.password",
                                        "spring.data.redis.password",  "spring.data.mongodb.password",
                                        "quarkus.datasource.username", "quarkus.datasource.password" };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        Variable login = { .key = str_of(keys[i]), .is_inherited = true };
        login.template = str_of(arena_printf(arena, "${%s}", keys[i]));
        Scope outside = { .outer = scope->outer, .syntax = SYNTAX_BRACES, .is_relaxed = true };
        if (!variables_find(&scope->variables, login.key) &&
            template_is_known(template_expand(arena, &outside, login.template)))
            variables_set(arena, &scope->variables, login);
    }
}

/* Without a URL, Quarkus starts a container by itself. It can be found where its port is fixed. */
static void spring_find_dev_service(Spring *spring, Scope *scope) {
    static const struct {
        Field field;
        const char *key;
    } settings[] = { { FIELD_DATABASE, "quarkus.datasource.devservices.db-name" },
                     { FIELD_USER, "quarkus.datasource.devservices.username" },
                     { FIELD_PASSWORD, "quarkus.datasource.devservices.password" } };
    Scan *scan = spring->scan;
    Variable *port = variables_find(&scope->variables, STR("quarkus.datasource.devservices.port"));
    EngineId engine = words_engine(template_get(scan->arena, scope, STR("quarkus.datasource.db-kind")));
    if (!port || !engine_in(engine, ON_POSTGRES | ON_MYSQL) ||
        template_get(scan->arena, scope, STR("quarkus.datasource.jdbc.url")).len ||
        template_get(scan->arena, scope, STR("quarkus.datasource.reactive.url")).len ||
        str_is(template_get(scan->arena, scope, STR("quarkus.datasource.devservices.enabled")), "false"))
        return;
    Mention mention = { .target.engine = engine,
                        .stage = spring->folder->stage,
                        .folder = spring->folder,
                        .source = port->source,
                        .is_junior = true };
    address_set(scan, &mention, FIELD_PORT, template_value(scan->arena, scope, port));
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Str value = template_get(scan->arena, scope, str_of(settings[i].key));
        address_set(scan, &mention, settings[i].field, value.len ? value : STR("quarkus"));
    }
    scan_add(scan, &mention);
}

static void spring_find(Spring *spring) {
    static const char *const selectors[] = { "spring.profiles.include", "spring.profiles.default",
                                             "spring.profiles.active" };
    Scan *scan = spring->scan;
    BlockRules rules = { .folder = spring->folder, .stage = spring->folder->stage };
    rules.base = scan_application_folder(scan, spring->folder);
    Scope base = spring_scope(spring, rules.stage, false), active = spring_scope(spring, rules.stage, false);
    for (size_t i = 0; i < COUNT_OF(selectors); i++)
        spring_activate(spring, &active, spring_list(scan->arena, &base, selectors[i]), &base);
    if (spring->is_quarkus)
        spring_activate(spring, &active, STR("dev"), NULL);
    spring_bind_logins(scan->arena, &active);
    blocks_find(scan, &active, rules);
    spring_find_dev_service(spring, &active);
    for (size_t i = 0; i < spring->profile_count && scan_spend(scan, 0); i++) {
        if (spring->names.items[i].is_claimed)
            continue;
        rules.stage = scan_stage(spring->folder, spring->names.items[i].key);
        Scope scope = spring_scope(spring, rules.stage, true);
        variables_overlay(scan->arena, &scope.variables, &spring->profiles[i], false);
        spring_bind_logins(scan->arena, &scope);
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
            for (size_t i = 0; i < documents.count; i++) {
                Variables document = spring_relax(scan->arena, &documents.items[i]);
                spring_add_document(&spring, spring_profile_names(scan->arena, file, &document), &document);
            }
        }
    }
    if (!scan->arena->exhausted)
        spring_find(&spring);
}
