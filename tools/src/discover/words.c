#include "discover/words.h"

#include "base/text.h"

static bool words_is_part(char c) {
    return char_is_letter(c) || char_is_digit(c) || c & 0x80;
}

bool words_next(Str *rest, Str *word) {
    while (rest->len && !words_is_part(*rest->ptr))
        *rest = str_skip(*rest, 1);
    *word = (Str){ rest->ptr, 0 };
    for (; word->len < rest->len && words_is_part(rest->ptr[word->len]); word->len++) {
        const char *at = rest->ptr + word->len;
        bool is_hump = word->len && at[0] != char_lower(at[0]) && at[-1] != char_upper(at[-1]);
        if (is_hump && !word_is_in(*word, "my ms sql")) /* MySql, MsSql, SqlServer */
            break;
    }
    *rest = str_skip(*rest, word->len);
    return word->len > 0;
}

static bool word_matches(Str word, Str pattern) {
    bool any_start = *pattern.ptr == '*', any_end = pattern.ptr[pattern.len - 1] == '*';
    Str core = { pattern.ptr + any_start, pattern.len - any_start - any_end };
    if (word.len < core.len || (!any_start && !any_end && word.len != core.len))
        return false;
    if (any_start && any_end)
        return str_contains_nocase(word, core);
    return str_equal_nocase((Str){ word.ptr + (any_start ? word.len - core.len : 0), core.len }, core);
}

bool word_is_in(Str word, const char *list) {
    char initial = word.len ? char_lower(*word.ptr) : 0;
    while (*list) {
        Str pattern = { list, 0 };
        while (list[pattern.len] > ' ')
            pattern.len++;
        if ((*list == '*' || char_lower(*list) == initial) && word_matches(word, pattern))
            return true;
        list += pattern.len + (list[pattern.len] == ' ');
    }
    return false;
}

EngineId word_engine(Str word) {
    static const char *const names[] = {
        [ENGINE_POSTGRES] = "postgre postgres postgresql postgresdb postgrex postgis pg pgsql psql pgx pq npgsql "
                            "psycopg* asyncpg timescale* pgvector "
                            "pgvecto cockroach*",
        [ENGINE_MYSQL] = "mysql* maria mariadb trilogy pymysql myxql percona",
        [ENGINE_SQLITE] = "sqlite* libsql spatialite",
        [ENGINE_MONGODB] = "mongo mongodb mongoose mongoid djongo",
        [ENGINE_REDIS] = "redis ioredis valkey keydb dragonfly*",
        [ENGINE_ORACLE] = "oracle oracledb oci oci8",
        [ENGINE_COUNT + 1] = "mssql* sqlserver sqlsrv tds h2 hsql* derby db2 firebird clickhouse cassandra scylla "
                             "influx* elastic* opensearch neo4j couch* dynamo* snowflake hana qdrant milvus weaviate "
                             "chroma* sentinel* exporter commander insight pgadmin ldap smtp",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && word_is_in(word, names[i]))
            return (EngineId)i;
    return ENGINE_UNKNOWN;
}

EngineId words_engine(Str text) {
    EngineId engine = ENGINE_UNKNOWN;
    for (Str word; engine != ENGINE_FOREIGN && words_next(&text, &word);) {
        EngineId named = word_engine(word);
        if (named != ENGINE_UNKNOWN)
            engine = named;
    }
    return engine;
}

bool words_stage(Str text, Stage *stage) {
    static const char *const names[] = {
        [STAGE_DEVELOPMENT] = "dev development local",
        [STAGE_TEST] = "test tests testing e2e ci cypress cucumber shadow",
        /* What is deployed and shared counts as production: nobody should reach it by default. */
        [STAGE_PRODUCTION] = "prod production prd staging stage stg preprod uat qa live",
    };
    bool found = false;
    for (Str word; words_next(&text, &word);) {
        for (size_t i = found ? *stage : 0; i < COUNT_OF(names); i++) {
            if (word_is_in(word, names[i])) {
                *stage = (Stage)i;
                found = true;
            }
        }
    }
    return found;
}
