/* Docker compose files: what each says about each service, laid over one another as compose does it. */
#include "discover/sources/sources.h"

#include "connection/uri.h"
#include "discover/formats/dotenv.h"
#include "discover/formats/yaml_tree.h"
#include "discover/path.h"
#include "discover/sources/container.h"

enum { COMPOSE_DEPTH_LIMIT = 8, COMPOSE_LIST_LIMIT = 64 };

static const char compose_base_names[] = "compose.yaml compose.yml docker-compose.yaml docker-compose.yml";

typedef struct {
    Scan *scan;
    const Folder *folder;
    Stage stage;
    Scope scope;
    Variables names; /* of the services; each one's place is that of its container */
    Container *containers;
    size_t container_count;
    Variables secrets;
    int include_depth;
    bool is_junior; /* of the file that is being read */
} Compose;

typedef struct {
    const char *path;
    const YamlNode *root; /* NULL if it could not be read */
} ComposeFile;

static Str compose_expand(Compose *compose, Str template) {
    Str value = template_expand(compose->scan->arena, &compose->scope, template);
    return scan_spend(compose->scan, value.len + 16) ? value : STR(TEXT_UNKNOWN);
}

static Str compose_get(Compose *compose, const YamlNode *map, Str key) {
    return compose_expand(compose, yaml_tree_text(map, key));
}

static const char *compose_path(Compose *compose, const ComposeFile *file, Str relative) {
    return path_join(compose->scan->arena, path_parent(compose->scan->arena, file->path), relative.ptr);
}

static ComposeFile compose_parse(Scan *scan, const char *path, Str text) {
    const YamlNode *documents = yaml_tree_read(scan, path, text);
    return (ComposeFile){ path, documents && documents->count ? documents->entries->value : NULL };
}

/* ---- Ports */

/* A port, or the first of a range. */
static int compose_port_number(Str text) {
    Str last;
    str_cut(text, '-', &text, &last);
    return uri_port(str_trim(text));
}

static Str compose_take_last(Str *text) {
    size_t at = text->len;
    while (at && text->ptr[at - 1] != ':')
        at--;
    Str last = str_skip(*text, at);
    text->len = at ? at - 1 : 0;
    return last;
}

/* [[ADDRESS:]OUTSIDE:]INSIDE[/PROTOCOL], or a map of the same. */
static void compose_add_port(Compose *compose, Service *service, const YamlNode *node) {
    Str address = compose_get(compose, node, STR("host_ip")), protocol = compose_get(compose, node, STR("protocol"));
    Str inside = compose_get(compose, node, STR("target")), outside = compose_get(compose, node, STR("published"));
    if (node->type == YAML_IS_SCALAR) {
        str_cut(compose_expand(compose, node->text), '/', &address, &protocol);
        inside = compose_take_last(&address);
        outside = compose_take_last(&address);
    }
    if (str_take(&address, "["))
        address.len -= str_ends_with(address, "]");
    bool is_anywhere = !address.len || !template_is_known(address) || word_is_in(address, "0.0.0.0 ::");
    int first = compose_port_number(inside), first_outside = compose_port_number(outside);
    Str start, end;
    int last = str_cut(inside, '-', &start, &end) ? uri_port(end) : first;
    for (int port = first;
         first && port <= last && !str_is(protocol, "udp") && service->port_count < COMPOSE_LIST_LIMIT; port++) {
        PublishedPort *added = ARENA_PUSH(compose->scan->arena, service->ports, service->port_count);
        if (!added)
            return;
        *added = (PublishedPort){ port, first_outside ? first_outside + port - first : 0,
                                  is_anywhere ? "127.0.0.1" : arena_string(compose->scan->arena, address) };
    }
}

/* ---- Environment */

static void compose_set(Compose *compose, Container *container, Variable variable, Str value) {
    Buffer template = { .arena = compose->scan->arena };
    template_add_literal(&template, value);
    variable.template = buffer_text(&template);
    if (scan_spend(compose->scan, value.len))
        variables_set(template.arena, &container->environment, variable);
}

static void compose_add_env_file(Compose *compose, Container *container, const ComposeFile *file,
                                 const YamlNode *node) {
    Scan *scan = compose->scan;
    Str name =
        node->type == YAML_IS_MAP ? compose_get(compose, node, STR("path")) : compose_expand(compose, node->text);
    const char *path = compose_path(compose, file, name);
    Scope scope = { .outer = &compose->scope, .syntax = SYNTAX_DOTENV };
    Stage stage = STAGE_DEVELOPMENT;
    Str text;
    if (!name.len || !scan_read_named(scan, path, &text))
        return;
    if (words_stage(name, &stage) && stage > container->service.stage)
        container->service.stage = stage;
    dotenv_parse(scan, path, text, &scope.variables);
    /* What such a file says by itself has been found already, with the layers above it. */
    bool is_layer = word_is_in(path_name(path), ".env .env.development .env.local");
    for (size_t i = 0; i < scope.variables.count; i++) {
        Variable *variable = &scope.variables.items[i];
        variable->is_inherited = is_layer;
        if (!variables_find(&container->stated, variable->key))
            compose_set(compose, container, *variable, template_value(scan->arena, &scope, variable));
    }
}

/* NAME: value, or "NAME=value" in a list. A name alone takes its value from the .env files, if they have one. */
static void compose_add_variable(Compose *compose, Container *container, const ComposeFile *file,
                                 const YamlEntry *entry) {
    Variable variable = { .key = entry->key, .source = file->path, .line = entry->value->line };
    Str template = entry->value->text;
    bool has_value =
        entry->key.len ? entry->value->type != YAML_IS_NULL : str_cut(template, '=', &variable.key, &template);
    variable.key = str_trim(variable.key);
    if (!has_value)
        template = str_of(arena_printf(compose->scan->arena, "${%.*s}", STR_ARG(variable.key)));
    Str value = compose_expand(compose, template);
    if (has_value || template_is_known(value)) {
        compose_set(compose, container, variable, value);
        variables_set(compose->scan->arena, &container->stated, variable);
    }
}

/* ---- Services */

static void compose_add_name(Compose *compose, Service *service, Str name) {
    const char **added = name.len && service->name_count < COMPOSE_LIST_LIMIT
                             ? ARENA_PUSH(compose->scan->arena, service->names, service->name_count)
                             : NULL;
    if (added)
        *added = arena_string(compose->scan->arena, name);
}

static Str compose_command(Compose *compose, const YamlNode *command) {
    Buffer line = { .arena = compose->scan->arena };
    buffer_add(&line, compose_expand(compose, command->text));
    YAML_EACH (word, command)
        buffer_printf(&line, " %s", compose_expand(compose, word->value->text).ptr);
    return buffer_text(&line);
}

static void compose_apply(Compose *, Container *, const ComposeFile *, const YamlNode *definition, int depth);

static void compose_extend(Compose *compose, Container *container, ComposeFile file, const YamlNode *extends,
                           int depth) {
    Str other = compose_get(compose, extends, STR("file")), text;
    if (other.len) {
        const char *path = compose_path(compose, &file, other);
        file =
            scan_read_named(compose->scan, path, &text) ? compose_parse(compose->scan, path, text) : (ComposeFile){ 0 };
    }
    const YamlNode *services = yaml_tree_get(file.root, STR("services"));
    Str name = extends->text.len ? extends->text : yaml_tree_text(extends, STR("service"));
    if (services && scan_spend(compose->scan, services->count))
        compose_apply(compose, container, &file, yaml_tree_get(services, name), depth + 1);
}

static void compose_apply(Compose *compose, Container *container, const ComposeFile *file, const YamlNode *definition,
                          int depth) {
    Service *service = &container->service;
    const YamlNode *node = yaml_tree_get(definition, STR("extends"));
    if (node && depth < COMPOSE_DEPTH_LIMIT)
        compose_extend(compose, container, *file, node, depth);
    if ((node = yaml_tree_get(definition, STR("image"))))
        container->image = compose_expand(compose, node->text);
    if ((node = yaml_tree_get(definition, STR("command"))))
        container->command = compose_command(compose, node);
    container->has_dependencies |= yaml_tree_get(definition, STR("depends_on")) != NULL;
    container->uses_host_network |= str_is(yaml_tree_text(definition, STR("network_mode")), "host");
    compose_add_name(compose, service, compose_get(compose, definition, STR("container_name")));
    compose_add_name(compose, service, compose_get(compose, definition, STR("hostname")));
    node = yaml_tree_get(definition, STR("networks"));
    YAML_EACH (network, node) {
        const YamlNode *aliases = yaml_tree_get(network->value, STR("aliases"));
        YAML_EACH (alias, aliases)
            compose_add_name(compose, service, compose_expand(compose, alias->value->text));
    }
    if ((node = yaml_tree_get(definition, STR("ports"))) && node->replaces) {
        service->ports = NULL;
        service->port_count = 0;
    }
    YAML_EACH (port, node)
        compose_add_port(compose, service, port->value);
    if ((node = yaml_tree_get(definition, STR("env_file"))) && node->type == YAML_IS_SCALAR)
        compose_add_env_file(compose, container, file, node);
    YAML_EACH (item, node)
        compose_add_env_file(compose, container, file, item->value);
    node = yaml_tree_get(definition, STR("environment"));
    YAML_EACH (entry, node)
        compose_add_variable(compose, container, file, entry);
}

static Container compose_new_container(Compose *compose, const ComposeFile *file, Str name) {
    Stage stage = scan_stage(compose->folder, name);
    Container container = { .source = file->path, .image = STR("") };
    container.service =
        (Service){ .folder = compose->folder, .stage = stage > compose->stage ? stage : compose->stage };
    container.service.is_junior = compose->is_junior;
    compose_add_name(compose, &container.service, name);
    return container;
}

static void compose_add_file(Compose *, const ComposeFile *, bool is_base, bool may_stand_alone);

/* ---- Files */

/* The index-th of a value that may be one path or a list of them, from the project's root; NULL past the last. */
static const char *compose_listed_path(Compose *compose, const ComposeFile *file, const YamlNode *list, size_t index) {
    bool is_list = list && list->type == YAML_IS_LIST;
    if (!list || index >= (is_list ? list->count : list->type == YAML_IS_SCALAR))
        return NULL;
    return compose_path(compose, file,
                        compose_expand(compose, is_list ? list->entries[index].value->text : list->text));
}

/* An included file's own variables are defaults: those of the including project win. */
static void compose_add_defaults(Compose *compose, const ComposeFile *file, const YamlNode *include,
                                 const char *folder) {
    Scan *scan = compose->scan;
    Scope *own = ARENA_NEW(scan->arena, Scope);
    const YamlNode *listed = yaml_tree_get(include, STR("env_file"));
    const char *path = listed ? compose_listed_path(compose, file, listed, 0) : path_join(scan->arena, folder, ".env");
    Str text;
    if (!own)
        return;
    *own = (Scope){ .outer = compose->scope.outer, .syntax = SYNTAX_DOTENV };
    for (size_t i = 1; path; path = compose_listed_path(compose, file, listed, i++))
        if (scan_read_named(scan, path, &text))
            dotenv_parse(scan, path, text, &own->variables);
    for (size_t i = 0; i < own->variables.count; i++) {
        Variable *variable = &own->variables.items[i];
        const char *outer = arena_printf(scan->arena, "${%.*s}", STR_ARG(variable->key));
        if (template_is_known(compose_expand(compose, str_of(outer))))
            variable->template = str_of(outer);
    }
    compose->scope.outer = own;
}

/* A path, or a map whose "path" may list a file and its overrides. */
static void compose_include(Compose *compose, const ComposeFile *file, const YamlNode *include, bool is_base) {
    Scan *scan = compose->scan;
    Compose outer = *compose;
    const YamlNode *paths = include->type == YAML_IS_MAP ? yaml_tree_get(include, STR("path")) : include;
    const char *path;
    compose->include_depth++;
    for (size_t i = 0; (path = compose_listed_path(compose, file, paths, i)) && scan_spend(scan, 4096); i++) {
        const char *folder = path_parent(scan->arena, path);
        Str text, named = compose_get(compose, include, STR("project_directory"));
        if (!scan_read_named(scan, path, &text))
            continue;
        if (!i)
            compose_add_defaults(compose, file, include, named.len ? compose_path(compose, file, named) : folder);
        const File *walked = scan_find_file(scan_nearest_folder(scan, folder), path_name(path).ptr);
        compose->is_junior = !walked || walked->kind != FILE_COMPOSE || strcmp(walked->path, path) != 0;
        if (scan->included.count < SCAN_MENTION_LIMIT)
            names_add(scan->arena, &scan->included, path);
        ComposeFile included = compose_parse(scan, path, text);
        compose_add_file(compose, &included, is_base, false);
    }
    compose->scope.outer = outer.scope.outer;
    compose->include_depth = outer.include_depth;
    compose->is_junior = outer.is_junior;
}

/* In a file that may be meant to stand alone, a service with an image of its own starts afresh. */
static void compose_add_file(Compose *compose, const ComposeFile *file, bool is_base, bool may_stand_alone) {
    Arena *arena = compose->scan->arena;
    const YamlNode *services = yaml_tree_get(file->root, STR("services"));
    const YamlNode *secrets = yaml_tree_get(file->root, STR("secrets"));
    const YamlNode *includes = yaml_tree_get(file->root, STR("include"));
    YAML_EACH (include, includes)
        if (compose->include_depth < COMPOSE_DEPTH_LIMIT)
            compose_include(compose, file, include->value, is_base);
    YAML_EACH (secret, secrets) {
        Str path = compose_get(compose, secret->value, STR("file"));
        if (path.len)
            variables_set(arena, &compose->secrets,
                          (Variable){ .key = secret->key, .template = str_of(compose_path(compose, file, path)) });
    }
    YAML_EACH (entry, services) {
        const Variable *known = variables_find(&compose->names, entry->key);
        Container *container = known ? &compose->containers[known - compose->names.items] : NULL;
        if (!known && entry->key.len && variables_set(arena, &compose->names, (Variable){ .key = entry->key }))
            container = ARENA_PUSH(arena, compose->containers, compose->container_count);
        if (!container || !scan_spend(compose->scan, sizeof *container))
            return;
        if (!known || (may_stand_alone && yaml_tree_get(entry->value, STR("image"))))
            *container = compose_new_container(compose, file, entry->key);
        container->is_inherited = is_base;
        compose_apply(compose, container, file, entry->value, 0);
    }
}

static ComposeFile compose_read(Scan *scan, const File *file) {
    Str text;
    if (!file || names_contain(scan->included, file->path) || !scan_read(scan, file->path, &text))
        return (ComposeFile){ 0 };
    /* Not everything in a folder called docker is a compose file. */
    bool is_compose =
        str_contains(file->name, "compose") || str_starts_with(text, "services:") || str_contains(text, "\nservices:");
    return is_compose ? compose_parse(scan, file->path, text) : (ComposeFile){ 0 };
}

static void compose_find(Scan *scan, const Folder *folder, const ComposeFile *base, const File *file,
                         bool is_override) {
    ComposeFile top = compose_read(scan, file);
    Compose compose = { .scan = scan,
                        .folder = folder,
                        .stage = file ? scan_stage(folder, file->name) : folder->stage };
    bool is_sorted_by_stage =
        scan->adds_juniors || word_is_in(path_name(path_parent(scan->arena, folder->path)), "*docker compose deploy*");
    if (is_sorted_by_stage && compose.stage == STAGE_DEVELOPMENT) /* docker/production/compose.yml */
        compose.stage = scan_stage(folder, str_of(folder->path));
    compose.is_junior = scan->adds_juniors;
    compose.scope = (Scope){ .outer = dotenv_scope_of_compose(scan, folder, compose.stage), .syntax = SYNTAX_COMPOSE };
    if (is_override || (top.root && str_contains(file->name, "compose")))
        compose_add_file(&compose, base, !is_override, false);
    compose_add_file(&compose, &top, false, !is_override);
    for (size_t i = 0; i < compose.container_count && scan_spend(scan, 0); i++) {
        scan->adds_juniors = compose.containers[i].service.is_junior;
        if (!compose.containers[i].is_inherited)
            container_add(scan, &compose.containers[i], &compose.secrets);
    }
    scan->adds_juniors = compose.is_junior;
}

void source_compose(Scan *scan, const Folder *folder, const File *first) {
    const File *base_file = NULL, *override = NULL;
    if (!scan_is_first_of_kind(folder, first))
        return;
    for (const File *file = first; scan_is_of_kind(folder, file, FILE_COMPOSE); file++) {
        if (!base_file && word_is_in(file->name, compose_base_names))
            base_file = file;
        if (!override && word_is_in(file->name, "*compose.override.yaml *compose.override.yml"))
            override = file;
    }
    ComposeFile base = compose_read(scan, base_file);
    compose_find(scan, folder, &base, override, true);
    for (const File *file = first; scan_is_of_kind(folder, file, FILE_COMPOSE); file++)
        if (file != base_file && file != override)
            compose_find(scan, folder, &base, file, false);
}

/* Any YAML file below deploy/ and the like may be a compose file, but Helm's values only look like one. */
void source_deployment(Scan *scan, const Folder *folder, const File *file) {
    if (!str_starts_with(file->name, "values"))
        compose_find(scan, folder, &(ComposeFile){ 0 }, file, false);
}
