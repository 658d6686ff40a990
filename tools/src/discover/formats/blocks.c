#include "discover/formats/blocks.h"

#include "discover/address.h"
#include "discover/formats/dotenv.h"
#include "discover/pairs.h"
#include "discover/path.h"

/* The keys that belong together, such as DB_HOST and DB_USER. */
typedef struct {
    Variable *fields[FIELD_NONE];
    Variable *first;
    EngineId engine;
    bool is_about_database, has_whole, is_junior, accepts_anyone;
} Block;

typedef struct {
    Variable *variable;
    size_t block;
} WholeConnection;

typedef struct {
    Scan *scan;
    Scope *scope;
    BlockRules rules;
    const char *base;
    Variables groups; /* each one's place is that of its block */
    Block *blocks;
    size_t block_count;
    WholeConnection *wholes;
    size_t whole_count;
} BlockSearch;

static const char blocks_file_names[] = "*.db *.sqlite *.sqlite3 *.db?* *.sqlite?* *.sqlite3?*";

/* Symfony and Alembic have names for the folder that paths start at. */
static Str blocks_substitute(BlockSearch *search, Str value) {
    Buffer text = { .arena = search->scan->arena };
    while (value.len) {
        if (str_take(&value, "%kernel.project_dir%") || str_take(&value, "%(here)s")) {
            buffer_add_string(&text, search->base);
        } else if (str_take(&value, "%kernel.environment%")) {
            Stage stage = search->rules.stage;
            buffer_add_string(&text, stage == STAGE_TEST ? "test" : stage == STAGE_PRODUCTION ? "prod" : "dev");
        } else {
            buffer_add_char(&text, *value.ptr);
            value = str_skip(value, 1);
        }
    }
    return buffer_text(&text);
}

/* ptr is NULL without the variable. */
static Str blocks_value(BlockSearch *search, Variable *variable) {
    if (!variable)
        return (Str){ NULL, 0 };
    Scan *scan = search->scan;
    Str value = template_value(scan->arena, search->scope, variable);
    if (!utf8_is_valid(value)) {
        scan_notice(scan, variable->source, variable->line, "a value is not valid UTF-8; save the file as UTF-8");
        return STR(TEXT_UNKNOWN);
    }
    if (str_is(value, "null") || str_is(value, "(null)")) /* Laravel's way to write none */
        return STR("");
    return address_mark_placeholders(scan->arena, str_contains(value, "%") ? blocks_substitute(search, value) : value);
}

static Block *blocks_group(BlockSearch *search, const KeyMeaning *meaning, Variable *variable) {
    Arena *arena = search->scan->arena;
    const Variable *group = variables_find(&search->groups, str_of(meaning->group));
    if (!group) {
        group = variables_set(arena, &search->groups, (Variable){ .key = arena_copy(arena, str_of(meaning->group)) });
        Block *block = group ? ARENA_PUSH(arena, search->blocks, search->block_count) : NULL;
        if (!block)
            return NULL;
        *block = (Block){ .first = variable, .engine = meaning->engine };
    }
    Block *block = &search->blocks[group - search->groups.items];
    block->is_about_database |= meaning->is_about_database;
    return block;
}

/* Node's ssl: { rejectUnauthorized: false } lies a level or two below the fields of its connection. */
static void blocks_note_laxness(BlockSearch *search, Variable *variable) {
    static const char *const endings[] = { ".rejectUnauthorized", ".ssl", ".dialectOptions", ".extra" };
    Str level = variable->key;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        level.len -= str_ends_with(level, endings[i]) ? strlen(endings[i]) : 0;
    KeyMeaning meaning;
    key_interpret(variables_key(search->scan->arena, level, STR("ssl")), &meaning);
    Block *block = blocks_group(search, &meaning, variable);
    if (block)
        block->accepts_anyone = true;
}

static void blocks_sort_variable(BlockSearch *search, Variable *variable) {
    Arena *arena = search->scan->arena;
    Str value = template_value(arena, search->scope, variable);
    if (str_is(value, "false") && str_ends_with(variable->key, ".ssl.rejectUnauthorized") &&
        variable->key.len < VARIABLE_KEY_LIMIT)
        blocks_note_laxness(search, variable);
    Field field = key_field_at_end(variable->key);
    bool is_whole = field != FIELD_PASSWORD && address_is_connection(value);
    if (field == FIELD_URL && word_is_in(value, "\"* '*") && address_is_connection(str_skip(value, 1)))
        scan_notice(search->scan, variable->source, variable->line,
                    "\"%.*s\": in this format, quotes are part of the value; remove them", STR_ARG(variable->key));
    bool is_redis_address = word_is_in(variable->key, "*strings.redis *redis.configuration *redisconnection");
    if (!scan_spend(search->scan, value.len) || (field == FIELD_NONE && !is_whole && !is_redis_address))
        return;
    KeyMeaning meaning;
    key_interpret(variable->key, &meaning);
    meaning.field = is_redis_address ? FIELD_URL : meaning.field;
    Block *block = blocks_group(search, &meaning, variable);
    if (block && is_whole) {
        WholeConnection *whole = ARENA_PUSH(arena, search->wholes, search->whole_count);
        if (whole)
            *whole = (WholeConnection){ variable, (size_t)(block - search->blocks) };
        block->has_whole = true;
    } else if (block && word_is_in(variable->key, "*.connection") && word_is_in(value, blocks_file_names)) {
        block->fields[FIELD_PATH] = variable; /* Knex's short form */
        block->is_junior = true;
    } else if (block && (meaning.field != FIELD_DRIVER || words_engine(value) != ENGINE_UNKNOWN)) {
        block->fields[meaning.field] = variable;
    }
}

static EngineId blocks_engine(BlockSearch *search, const Block *block) {
    if (block->fields[FIELD_DRIVER] && block->engine != ENGINE_FOREIGN)
        return words_engine(blocks_value(search, block->fields[FIELD_DRIVER]));
    bool is_implied = search->rules.is_wordpress && block->engine == ENGINE_UNKNOWN && block->is_about_database;
    return is_implied ? ENGINE_MYSQL : block->engine;
}

/* Starts the mention that a block makes, unless it is switched off or belongs to another search. */
static bool blocks_start(BlockSearch *search, const Block *block, const Variable *lead, Mention *mention) {
    const Variable *newest = lead->uses_overlay ? lead : NULL;
    for (Field field = 0; field < FIELD_NONE && !newest; field++)
        if (block->fields[field] && block->fields[field]->uses_overlay)
            newest = block->fields[field];
    Stage stage = search->rules.stage, named = STAGE_DEVELOPMENT;
    if (words_stage(lead->key, &named) && named != STAGE_DEVELOPMENT)
        stage = named;
    if (!newest || lead->is_claimed || str_is(blocks_value(search, block->fields[FIELD_ENABLED]), "false"))
        return false;
    *mention = (Mention){ .target.engine = blocks_engine(search, block), .stage = stage };
    mention->folder = search->rules.folder;
    mention->source = newest->source;
    mention->is_junior = block->is_junior;
    mention->accepts_anyone = block->accepts_anyone;
    return true;
}

static Str blocks_either(BlockSearch *search, const Block *block, Field field, Field fallback) {
    Str value = blocks_value(search, block->fields[field]);
    return value.len || !block->fields[fallback] ? value : blocks_value(search, block->fields[fallback]);
}

/* Takes from the block what the mention does not say itself, and adds it. */
static void blocks_finish(BlockSearch *search, const Block *block, Mention *mention) {
    Scan *scan = search->scan;
    Target *target = &mention->target;
    if (target->engine == ENGINE_FOREIGN || (engine_in(target->engine, ON_FILES) && search->rules.is_in_container))
        return;
    if (!engine_in(target->engine, ON_FILES)) {
        bool is_root = !block->fields[FIELD_USER] && !block->fields[FIELD_PASSWORD];
        if (!target->user)
            address_set(scan, mention, FIELD_USER, blocks_either(search, block, FIELD_USER, FIELD_ROOT_USER));
        if (!target->user && is_root && block->fields[FIELD_ROOT_PASSWORD])
            address_set(scan, mention, FIELD_USER, STR("root"));
        is_root |= !block->fields[FIELD_PASSWORD] && str_is(str_of(target->user), "root");
        Str password = blocks_value(search, block->fields[is_root ? FIELD_ROOT_PASSWORD : FIELD_PASSWORD]);
        if (!target->password && (password.len || !(mention->missing & MISSING_PASSWORD)))
            address_set(scan, mention, FIELD_PASSWORD, password);
        if (!target->database)
            address_set(scan, mention, FIELD_DATABASE, blocks_value(search, block->fields[FIELD_DATABASE]));
        if (!target->search_path)
            address_set(scan, mention, FIELD_SCHEMA, blocks_value(search, block->fields[FIELD_SCHEMA]));
        if (!target->sslmode)
            address_set(scan, mention, FIELD_SSLMODE, blocks_value(search, block->fields[FIELD_SSLMODE]));
        if (!target->sslrootcert)
            address_set(scan, mention, FIELD_SSLROOTCERT, blocks_value(search, block->fields[FIELD_SSLROOTCERT]));
        if (target->sslrootcert && strcmp(target->sslrootcert, "system") != 0)
            target->sslrootcert = path_join(scan->arena, search->base, target->sslrootcert);
        address_set(scan, mention, FIELD_AUTH_SOURCE, blocks_value(search, block->fields[FIELD_AUTH_SOURCE]));
    }
    scan_add(scan, mention);
}

/* MongoDB's clients take the database apart from the URL, so it stands in a key of its own: the block's NAME, or else
 * that of a block which says nothing else, as DB_NAME does beside MONGO_URL. */
static const char *blocks_implied_database(BlockSearch *search, const Block *block) {
    Str name = blocks_value(search, block->fields[FIELD_NAME]);
    for (size_t i = 0; i < search->block_count && !name.len && scan_spend(search->scan, 16); i++) {
        const Block *other = &search->blocks[i];
        Variable *variable = other->fields[FIELD_DATABASE] ? other->fields[FIELD_DATABASE] : other->fields[FIELD_NAME];
        bool is_alone = variable && other->engine == ENGINE_UNKNOWN && !other->has_whole;
        for (Field field = 0; field < FIELD_NONE && is_alone; field++)
            is_alone = !other->fields[field] || other->fields[field] == variable;
        if (is_alone && word_is_in(variable->key, "DB_NAME DATABASE_NAME *.DB_NAME *.dbName *.databaseName"))
            name = blocks_value(search, variable);
    }
    return name.len && template_is_known(name) ? name.ptr : NULL;
}

static void blocks_add_whole(BlockSearch *search, const WholeConnection *whole) {
    const Block *block = &search->blocks[whole->block];
    Variable *variable = whole->variable;
    Mention mention;
    if (!blocks_start(search, block, variable, &mention))
        return;
    const char *problem = address_parse(search->scan, &mention, search->base, blocks_value(search, variable));
    if (mention.target.engine == ENGINE_MONGODB && !mention.target.database && !block->fields[FIELD_DATABASE] &&
        !(mention.missing & MISSING_DATABASE))
        mention.implied_database = blocks_implied_database(search, block);
    if (problem)
        scan_notice(search->scan, variable->source, variable->line, "\"%.*s\": %s", STR_ARG(variable->key), problem);
    else
        blocks_finish(search, block, &mention);
}

/* The file that a block names, if it is a SQLite database; otherwise ptr is NULL. */
static Str blocks_file(BlockSearch *search, const Block *block, EngineId engine) {
    static const Field fields[] = { FIELD_URL, FIELD_PATH, FIELD_DATABASE, FIELD_NAME };
    bool may_be = engine_in(engine, ON_FILES) || (engine == ENGINE_UNKNOWN && block->is_about_database);
    for (size_t i = 0; may_be && i < COUNT_OF(fields); i++) {
        Variable *variable = block->fields[fields[i]];
        Str value = blocks_value(search, variable);
        bool is_file = word_is_in(value, blocks_file_names);
        if (variable && !variable->is_claimed && !str_contains(value, "://") &&
            (is_file || (block->fields[FIELD_DRIVER] && engine_in(engine, ON_FILES) && value.len &&
                         (fields[i] != FIELD_URL || template_is_known(value)))))
            return value;
    }
    const Variable *driver = block->fields[FIELD_DRIVER];
    bool is_laravel = engine_in(engine, ON_FILES) && driver && str_is(driver->key, "DB_CONNECTION");
    return is_laravel ? STR("database/database.sqlite") : (Str){ NULL, 0 };
}

static void blocks_set_server(BlockSearch *search, const Block *block, Mention *mention, Str host) {
    Str port = blocks_value(search, block->fields[FIELD_PORT]);
    mention->has_no_host = !host.len;
    if (mention->target.engine == ENGINE_REDIS && str_contains(host, "="))
        pairs_parse_redis(search->scan, mention, host);
    else
        address_set(search->scan, mention, FIELD_HOST, host.len ? host : STR("localhost"));
    if (template_is_known(port) || !search->rules.is_client)
        address_set(search->scan, mention, FIELD_PORT, port);
}

static void blocks_add_split(BlockSearch *search, const Block *block) {
    Mention mention;
    if (block->has_whole || !blocks_start(search, block, block->first, &mention))
        return;
    EngineId engine = mention.target.engine;
    Str file = blocks_file(search, block, engine);
    if (file.ptr) {
        address_set_file(search->scan, &mention, search->base, file);
        blocks_finish(search, block, &mention);
    }
    Str url = blocks_value(search, block->fields[FIELD_URL]);
    Str host = blocks_either(search, block, FIELD_HOST, FIELD_SOCKET);
    Str database = blocks_either(search, block, FIELD_DATABASE, FIELD_NAME);
    if (!host.len && engine == ENGINE_REDIS && word_is_in(url, "*:* *.* localhost") && !str_contains(url, "//"))
        host = url;
    else if (!host.len && engine != ENGINE_REDIS && block->fields[FIELD_PORT])
        host = blocks_value(search, block->fields[FIELD_PATH]); /* gin-vue-admin and its many copies */
    /* The URL of a product that we have no driver for. */
    if (file.ptr || engine_in(engine, ON_FILES) || word_is_in(url, "jdbc:* r2dbc:* *://*") || str_contains(host, "://"))
        return;
    bool has_login = block->fields[FIELD_USER] || block->fields[FIELD_PASSWORD] || block->fields[FIELD_ROOT_PASSWORD];
    bool has_more = has_login || block->fields[FIELD_PORT];
    bool is_named = block->is_about_database || block->fields[FIELD_DRIVER];
    if (!is_named && search->rules.is_all_database && host.len && database.len && has_login)
        is_named = mention.is_junior = true;
    bool is_hostless = !host.len && !template_is_known(url) && !database.len; /* all in one unknown URL */
    bool is_enough = engine == ENGINE_REDIS     ? host.len || block->fields[FIELD_PORT]
                     : engine == ENGINE_MONGODB ? host.len || database.len
                     : database.len             ? host.len || has_more || block->fields[FIELD_DRIVER]
                                                : host.len && has_login;
    if (!is_named || !(is_enough || (is_hostless && engine != ENGINE_UNKNOWN)))
        return;
    if (!host.len && !(search->rules.is_client && database.len))
        mention.weight = WEIGHT_PARTIAL;
    blocks_set_server(search, block, &mention, is_hostless ? STR(TEXT_UNKNOWN) : host);
    if (engine != ENGINE_REDIS || block->fields[FIELD_DATABASE])
        address_set(search->scan, &mention, FIELD_DATABASE, is_hostless ? STR(TEXT_UNKNOWN) : database);
    blocks_finish(search, block, &mention);
}

void blocks_find(Scan *scan, Scope *scope, BlockRules rules) {
    BlockSearch search = { .scan = scan, .scope = scope, .rules = rules };
    search.base = scan_absolute(scan, rules.base ? rules.base : rules.folder->path);
    for (size_t i = 0; i < scope->variables.count && scan_spend(scan, scope->variables.items[i].key.len + 16); i++)
        blocks_sort_variable(&search, &scope->variables.items[i]);
    for (size_t i = 0; i < search.whole_count && scan_spend(scan, 0); i++)
        blocks_add_whole(&search, &search.wholes[i]);
    for (size_t i = 0; i < search.block_count && scan_spend(scan, 0); i++)
        blocks_add_split(&search, &search.blocks[i]);
}

Variables blocks_chosen(Scan *scan, const Folder *folder, Variables settings, const char *selector) {
    Scope scope = { settings, dotenv_scope(scan, folder, folder->stage), SYNTAX_BRACES, .is_opaque = true };
    Str choice = template_get(scan->arena, &scope, str_of(selector));
    const char *level = arena_printf(scan->arena, "connections.%s.", choice.len ? choice.ptr : "");
    Variables chosen = { 0 };
    for (size_t i = 0; choice.len && i < settings.count; i++)
        if (str_contains(settings.items[i].key, level))
            variables_set(scan->arena, &chosen, settings.items[i]);
    return chosen;
}

void blocks_find_by_stage(Scan *scan, const Variables *settings, BlockRules rules) {
    Scope scopes[STAGE_PRODUCTION + 1] = { { .outer = NULL } };
    for (size_t i = 0; i < settings->count; i++) {
        Stage stage = STAGE_DEVELOPMENT;
        words_stage(settings->items[i].key, &stage);
        variables_set(scan->arena, &scopes[stage ? stage : rules.stage].variables, settings->items[i]);
    }
    for (rules.stage = 0; rules.stage <= STAGE_PRODUCTION; rules.stage++) {
        Scope *scope = &scopes[rules.stage];
        if (!scope->variables.count)
            continue;
        *scope = (Scope){ scope->variables, dotenv_scope(scan, rules.folder, rules.stage), SYNTAX_BRACES,
                          .is_opaque = true };
        blocks_find(scan, scope, rules);
    }
}
