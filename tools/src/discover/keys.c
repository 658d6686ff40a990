#include "discover/keys.h"

static const char *const key_field_names[FIELD_NONE] = {
    [FIELD_URL] = "url uri dsn source link connectionstring connectionurl connectionuri connstr jdbcurl",
    [FIELD_DRIVER] = "driver* adapter dialect client engine type kind dbkind dbtype provider connection",
    [FIELD_HOST] = "host hostname hosts server servername addr address addrs dbhost endpoint",
    [FIELD_SOCKET] = "socket unixsocket socketdir socketpath",
    [FIELD_PORT] = "port portnumber dbport",
    [FIELD_DATABASE] = "database db dbname databasename",
    [FIELD_NAME] = "name servicename",
    [FIELD_PATH] = "path file filename storage",
    [FIELD_USER] = "user username userid uid dbuser",
    [FIELD_PASSWORD] = "password pass passwd pwd dbpassword dbpass",
    [FIELD_ROOT_USER] = "rootuser rootusername",
    [FIELD_ROOT_PASSWORD] = "rootpassword",
    [FIELD_SCHEMA] = "schema searchpath schemasearchpath",
    [FIELD_SSLMODE] = "sslmode ssl tls usessl sslenabled",
    [FIELD_SSLROOTCERT] = "sslrootcert sslca rootcertificate",
    [FIELD_AUTH_SOURCE] = "authsource authenticationdatabase",
    [FIELD_ENABLED] = "enabled",
};

static const char key_database_words[] = "db database databases datasource dbal jdbc r2dbc sql sqlalchemy typeorm repo";
/* Levels of nesting that lie between a connection's fields. */
static const char key_filler_words[] = "connection credentials options hikari druid reactive initdb";

Field key_field(Str name) {
    char letters[32];
    Str plain = { letters, 0 };
    for (size_t i = 0; i < name.len; i++) {
        if (plain.len == sizeof letters)
            return FIELD_NONE;
        if (char_is_letter(name.ptr[i]) || char_is_digit(name.ptr[i]))
            letters[plain.len++] = name.ptr[i];
    }
    Field field = 0;
    while (field < FIELD_NONE && !word_is_in(plain, key_field_names[field]))
        field++;
    return field;
}

/* Finds the field among the last words of a key, and gives the text before and after it. */
static Field key_split(Str key, Str *before, Str *after) {
    const char *end = key.ptr + key.len;
    if (str_ends_with(key, ".0")) /* the first of a list of hosts */
        end -= 2;
    const char *level = end;
    while (level > key.ptr && level[-1] != '.')
        level--;
    *before = (Str){ key.ptr, (size_t)(level - key.ptr) };
    *after = STR("");
    Str rest = { level, (size_t)(end - level) };
    bool has_family = !before->len || str_starts_with(rest, "DB_") || str_starts_with(rest, "DATABASE_");
    Field field = has_family ? FIELD_NONE : key_field(rest);
    if (field != FIELD_NONE)
        return field;
    if (str_take(&rest, "PG") && rest.len && char_is_letter(*rest.ptr) && (field = key_field(rest)) != FIELD_NONE) {
        before->len += 2;
        return field;
    }
    /* DB_NAME is the name in the family DB, so the first word is never part of the field. */
    Str word;
    Stage stage;
    rest = (Str){ level, (size_t)(end - level) };
    for (words_next(&rest, &word); words_next(&rest, &word);) {
        if (!rest.len && field != FIELD_NONE && (char_is_digit(*word.ptr) || words_stage(word, &stage))) {
            *after = word; /* DB_NAME_TEST */
            return field;
        }
        Str head = { key.ptr, (size_t)(word.ptr - key.ptr) }, tail = { word.ptr, (size_t)(end - word.ptr) };
        field = key_field(tail);
        *before = head;
        if (field != FIELD_NONE && rest.len && word_is_in(word, "db database"))
            before->len += word.len; /* TEST_DB_NAME is of the family TEST_DB */
        if (field != FIELD_NONE)
            return field;
        field = key_field(word);
    }
    *before = key;
    return FIELD_NONE;
}

static void key_add_word(KeyMeaning *meaning, Str word) {
    size_t len = strlen(meaning->group);
    for (size_t i = 0; i < word.len; i++)
        meaning->group[len++] = char_lower(word.ptr[i]);
    memcpy(meaning->group + len, " ", 2);
}

Field key_field_at_end(Str key) {
    Str before, after;
    return key_split(key, &before, &after);
}

void key_interpret(Str key, KeyMeaning *meaning) {
    Str words, suffix, family = STR("");
    meaning->field = key_split(key, &words, &suffix);
    meaning->engine = ENGINE_UNKNOWN;
    meaning->group[0] = 0;
    /* MONGO_HOST goes with MONGODB_PORT and MONGO_DB_NAME, so one word stands for the whole family. */
    for (Str word; words_next(&words, &word) || words_next(&suffix, &word);) {
        EngineId engine = word_engine(word);
        if (engine != ENGINE_UNKNOWN && meaning->engine != ENGINE_FOREIGN) {
            meaning->engine = engine;
            family = engine == ENGINE_FOREIGN || word.len == 2 ? word : str_of(engine_name(engine));
            if (word.len > 2 && !word_is_in(word, "postgres postgresql mysql mongo mongodb redis sqlite oracle"))
                key_add_word(meaning, word);
        } else if (word_is_in(word, key_database_words)) {
            family = family.len ? family : word;
        } else if (!word_is_in(word, key_filler_words)) {
            key_add_word(meaning, word);
        }
    }
    meaning->is_about_database = family.len || word_is_in(key, "*.dbhost *.db_host *.db-host");
    key_add_word(meaning, family);
}
