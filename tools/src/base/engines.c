#include "base/engines.h"

#include "base/text.h"

static const struct {
    const char *name, *alias, *title;
    int port;
} engine_facts[ENGINE_COUNT] = {
    [ENGINE_POSTGRES] = { "postgres", "postgresql", "PostgreSQL", 5432 },
    [ENGINE_MYSQL] = { "mysql", "mariadb", "MySQL", 3306 },
    [ENGINE_SQLITE] = { "sqlite", "sqlite3", "SQLite", 0 },
    [ENGINE_MONGODB] = { "mongodb", "mongo", "MongoDB", 27017 },
    [ENGINE_REDIS] = { "redis", "valkey", "Redis", 6379 },
    [ENGINE_ORACLE] = { "oracle", "oracledb", "Oracle", 1521 },
};

const char *engine_name(EngineId engine) {
    return engine_facts[engine].name;
}

const char *engine_title(EngineId engine) {
    return engine_facts[engine].title;
}

int engine_default_port(EngineId engine) {
    return engine_facts[engine].port;
}

bool engine_from_name(Str name, EngineId *engine) {
    for (EngineId each = 0; each < ENGINE_COUNT; each++)
        if (str_is_nocase(name, engine_facts[each].name) || str_is_nocase(name, engine_facts[each].alias)) {
            *engine = each;
            return true;
        }
    return false;
}
