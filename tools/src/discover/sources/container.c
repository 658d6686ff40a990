#include "discover/sources/container.h"

#include "connection/uri.h"
#include "discover/address.h"
#include "discover/formats/blocks.h"
#include "discover/path.h"

/* The variables of the official images, Bitnami's and gvenzl's, as lists in which the first that is set counts. */
typedef struct {
    const char *database, *user, *password;
    const char *root_user, *default_root_user, *root_password;
    const char *no_password; /* a switch that lets the administrator in without one */
    const char *port;
} ContainerImage;

static const ContainerImage container_images[ENGINE_COUNT] = {
    [ENGINE_POSTGRES] = { .database = "POSTGRES_DB POSTGRESQL_DATABASE",
                          .user = "POSTGRESQL_USERNAME POSTGRESQL_USER",
                          .password = "POSTGRESQL_PASSWORD",
                          .root_user = "POSTGRES_USER",
                          .default_root_user = "postgres",
                          .root_password = "POSTGRES_PASSWORD POSTGRESQL_POSTGRES_PASSWORD POSTGRESQL_PASSWORD",
                          .no_password = "POSTGRES_HOST_AUTH_METHOD ALLOW_EMPTY_PASSWORD",
                          .port = "PGPORT POSTGRESQL_PORT_NUMBER" },
    [ENGINE_MYSQL] = { .database = "MARIADB_DATABASE MYSQL_DATABASE",
                       .user = "MARIADB_USER MYSQL_USER",
                       .password = "MARIADB_PASSWORD MYSQL_PASSWORD",
                       .default_root_user = "root",
                       .root_password = "MARIADB_ROOT_PASSWORD MYSQL_ROOT_PASSWORD",
                       .no_password = "MYSQL_ALLOW_EMPTY_PASSWORD MARIADB_ALLOW_EMPTY_ROOT_PASSWORD "
                                      "MARIADB_ALLOW_EMPTY_PASSWORD ALLOW_EMPTY_PASSWORD",
                       .port = "MYSQL_TCP_PORT" },
    [ENGINE_MONGODB] = { .database = "MONGO_INITDB_DATABASE MONGODB_DATABASE",
                         .user = "MONGODB_USERNAME",
                         .password = "MONGODB_PASSWORD",
                         .root_user = "MONGO_INITDB_ROOT_USERNAME MONGODB_INITDB_ROOT_USERNAME MONGODB_ROOT_USER",
                         .root_password =
                             "MONGO_INITDB_ROOT_PASSWORD MONGODB_INITDB_ROOT_PASSWORD MONGODB_ROOT_PASSWORD" },
    [ENGINE_REDIS] = { .port = "REDIS_PORT_NUMBER" },
    [ENGINE_ORACLE] = { .database = "ORACLE_DATABASE ORACLE_PDB",
                        .user = "APP_USER",
                        .password = "APP_USER_PASSWORD",
                        .default_root_user = "system",
                        .root_password = "ORACLE_PASSWORD ORACLE_PWD" },
};

typedef struct {
    Scan *scan;
    Container *container;
    Scope environment;
    const Variables *secrets;
} ContainerReader;

/* "redis-stack-server" is a server, while "redis-commander" and "mongo-express" are not. */
static EngineId container_engine_in_name(Str name) {
    EngineId engine = ENGINE_UNKNOWN;
    for (Str word; words_next(&name, &word);) {
        Stage stage;
        if (word_engine(word) != ENGINE_UNKNOWN)
            engine = word_engine(word);
        else if (engine != ENGINE_FOREIGN && !char_is_digit(*word.ptr) && !words_stage(word, &stage) &&
                 !word_is_in(word, "server stack community enterprise atlas ha rs free xe alpine db database repmgr"))
            engine = ENGINE_UNKNOWN;
    }
    return engine_in(engine, ON_FILES) ? ENGINE_UNKNOWN : engine;
}

static EngineId container_engine(const Container *container) {
    Str name, tag;
    if (str_contains(container->image, "oracle.com/database/"))
        return ENGINE_ORACLE;
    if (word_is_in(container->image, "*mssql* *azure-sql* *cockroach*"))
        return ENGINE_FOREIGN;
    str_cut(container->image, '@', &name, &tag);
    for (Str registry, rest; str_cut(name, '/', &registry, &rest);)
        name = rest;
    str_cut(name, ':', &name, &tag);
    EngineId engine = container_engine_in_name(name);
    /* An image of the project's own. */
    for (size_t i = 0; engine == ENGINE_UNKNOWN && !str_contains(name, "bouncer") && i < container->service.port_count;
         i++)
        for (EngineId candidate = 0; candidate < ENGINE_COUNT; candidate++)
            if (container->service.ports[i].inside == engine_default_port(candidate))
                engine = candidate;
    if (engine == ENGINE_UNKNOWN && !(name.len && template_is_known(name)))
        engine = container_engine_in_name(str_of(container->service.names[0]));
    return engine;
}

static Str container_read_secret(ContainerReader *reader, Str path) {
    Str text;
    const Variable *secret = variables_find(reader->secrets, path_name(path.ptr));
    if (!secret || !scan_read_named(reader->scan, secret->template.ptr, &text) || !utf8_is_valid(text))
        return STR(TEXT_UNKNOWN);
    while (str_ends_with(text, "\n"))
        text.len--;
    return text;
}

/* The first variable in a list that is set, itself or as NAME_FILE; ptr is NULL without one. */
static Str container_setting(ContainerReader *reader, const char *list) {
    Arena *arena = reader->scan->arena;
    for (Str names = str_of(list), name; str_next_field(&names, ' ', &name);) {
        Str value = template_get(arena, &reader->environment, name);
        if (value.len)
            return utf8_is_valid(value) ? value : STR(TEXT_UNKNOWN);
        value = template_get(arena, &reader->environment, str_of(arena_printf(arena, "%.*s_FILE", STR_ARG(name))));
        if (value.len)
            return container_read_secret(reader, value);
    }
    return (Str){ NULL, 0 };
}

/* The value of an option on the server's command line; ptr is NULL without one. */
static Str container_option(ContainerReader *reader, const char *option) {
    Str arguments = container_setting(reader, "REDIS_ARGS"), value;
    const char *command = arena_printf(reader->scan->arena, " %s %s", str_of(reader->container->command.ptr).ptr,
                                       str_of(arguments.ptr).ptr);
    Str rest = str_of(strstr(command, option));
    if (!str_take(&rest, option) || !(str_take(&rest, " ") || str_take(&rest, "=")) || !(rest = str_trim(rest)).len)
        return (Str){ NULL, 0 };
    bool is_quoted = *rest.ptr == '"' || *rest.ptr == '\'';
    str_cut(str_skip(rest, is_quoted), is_quoted ? *rest.ptr : ' ', &value, &rest);
    /* "$$NAME" is left for a shell inside the container. */
    return str_starts_with(value, "$") ? template_expand(reader->scan->arena, &reader->environment, str_trim(value))
                                       : str_trim(value);
}

static void container_set_address(ContainerReader *reader, const ContainerImage *image, Mention *mention) {
    Service *service = &reader->container->service;
    int port = uri_port(container_option(reader, service->engine == ENGINE_POSTGRES ? " -p" : " --port"));
    port = port ? port : uri_port(container_setting(reader, image->port));
    Host host = { service->names[0], port ? port : engine_default_port(service->engine) };
    PublishedPort *own = reader->container->uses_host_network
                             ? ARENA_PUSH(reader->scan->arena, service->ports, service->port_count)
                             : NULL;
    if (own)
        *own = (PublishedPort){ host.port, host.port, "127.0.0.1" };
    service_publish(service, mention, &host);
    mention->target.hosts = ARENA_NEW(reader->scan->arena, Host);
    if (mention->target.hosts)
        mention->target.hosts[mention->target.host_count++] = host;
}

static void container_add_login(ContainerReader *reader, Mention mention, Str user, Str password) {
    address_set(reader->scan, &mention, FIELD_USER, user);
    address_set(reader->scan, &mention, FIELD_PASSWORD, password);
    scan_add(reader->scan, &mention);
}

static Str container_root_password(ContainerReader *reader, const ContainerImage *image) {
    const Container *container = reader->container;
    if (container->service.engine == ENGINE_REDIS) {
        Str password = container_option(reader, " --requirepass");
        bool reads_variable = str_contains(container->image, "bitnami");
        return !password.len && reads_variable ? container_setting(reader, "REDIS_PASSWORD") : password;
    }
    Str password = container_setting(reader, image->root_password);
    bool needs_none = word_is_in(container_setting(reader, image->no_password), "trust yes true 1");
    return needs_none && !(password.len && template_is_known(password)) ? STR("") : password;
}

static void container_add_database(ContainerReader *reader) {
    const Container *container = reader->container;
    const Service *service = &container->service;
    const ContainerImage *image = &container_images[service->engine];
    Mention mention = { .target.engine = service->engine, .stage = service->stage, .folder = service->folder };
    mention.source = container->source;
    container_set_address(reader, image, &mention);
    Str database = container_setting(reader, image->database), user = container_setting(reader, image->user);
    Str root = container_setting(reader, image->root_user), root_password = container_root_password(reader, image);
    root = root.len ? root : str_of(image->default_root_user);
    if (service->engine == ENGINE_MONGODB && !root.len && root_password.len)
        root = STR("root");
    mention.weight = database.len && template_is_known(database) ? WEIGHT_SERVICE : WEIGHT_SERVER;
    if (!database.len && service->engine == ENGINE_POSTGRES)
        database = root;
    if (!database.len && service->engine == ENGINE_ORACLE)
        database = str_of(word_is_in(container->image, "*free*")            ? "FREEPDB1"
                          : word_is_in(container->image, "*-xe* *express*") ? "XEPDB1"
                                                                            : "ORCLPDB1");
    address_set(reader->scan, &mention, FIELD_DATABASE, database);
    if (user.len && !str_equal(user, root)) {
        Str password = container_setting(reader, image->password);
        container_add_login(reader, mention, user, password.ptr || root_password.len ? password : root_password);
        mention.weight = WEIGHT_LOGIN;
    }
    if (root.len)
        address_set(reader->scan, &mention, FIELD_AUTH_SOURCE, STR("admin"));
    container_add_login(reader, mention, root, root_password);
}

void container_add(Scan *scan, Container *container, const Variables *secrets) {
    ContainerReader reader = { scan, container, { .variables = container->environment }, secrets };
    Service *service = &container->service;
    service->engine = container_engine(container);
    /* A server's image is also used for its client, to wait for the server or to fill it. */
    bool is_helper = container->has_dependencies && !service->port_count && service->engine < ENGINE_COUNT;
    bool is_tool = word_is_in(
        container->image, "*adminer* *myadmin* *pgadmin* *mongo-express* *exporter* *commander* *backup* *bouncer*");
    if (service->engine < ENGINE_COUNT && !is_helper)
        container_add_database(&reader);
    else if (service->engine == ENGINE_UNKNOWN && !is_tool)
        blocks_find(scan, &reader.environment,
                    (BlockRules){ .folder = service->folder, .stage = service->stage, .is_in_container = true });
    Service *copy =
        scan->service_count < SCAN_MENTION_LIMIT ? ARENA_PUSH(scan->arena, scan->services, scan->service_count) : NULL;
    if (copy)
        *copy = *service;
}
