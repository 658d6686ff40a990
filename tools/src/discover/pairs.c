#include "discover/pairs.h"

#include "discover/address.h"

/* Keys that only one product's client takes. */
static const struct {
    const char *keys;
    EngineId engine;
} pairs_telltales[] = {
    { "Trusted_Connection Initial* Integrated* MultipleActive* Encrypt AttachDb* AccountEndpoint", ENGINE_FOREIGN },
    { "Uid AllowUser* AllowPublicKey* CharSet Character* TreatTiny* ConvertZero*", ENGINE_MYSQL },
    { "Host dbname Search* Include*", ENGINE_POSTGRES },
};

bool pairs_are_connection(Str text) {
    Str key, rest;
    if (!str_cut(text, '=', &key, &rest))
        return false;
    key = str_trim(key);
    if (str_is_nocase(key, "data source") || word_is_in(key, "datasource filename"))
        return true;
    Field first = key_field(key);
    return first >= FIELD_HOST && first <= FIELD_PASSWORD &&
           word_is_in(text, "*host=* *server=* *source=* *dbname=*") && str_contains(rest, "=");
}

/* ADO.NET doubles a quote inside quotes, and libpq puts a backslash before it. */
static Str pairs_take_value(Arena *arena, Str *rest, char separator) {
    Str value;
    *rest = separator == ' ' ? *rest : str_trim(*rest);
    if (!str_starts_with(*rest, "\"") && !str_starts_with(*rest, "'")) {
        str_cut(*rest, separator, &value, rest);
        return str_trim(value);
    }
    Buffer text = { .arena = arena };
    size_t at = 1;
    for (; at < rest->len; at++) {
        bool is_escape =
            at + 1 < rest->len &&
            (separator == ' ' ? rest->ptr[at] == '\\' : rest->ptr[at] == *rest->ptr && rest->ptr[at + 1] == *rest->ptr);
        if (!is_escape && rest->ptr[at] == *rest->ptr)
            break;
        at += is_escape;
        buffer_add_char(&text, rest->ptr[at]);
    }
    str_cut(str_skip(*rest, at), separator, &value, rest);
    return buffer_text(&text);
}

/* Fills fields, and returns the engine that the keys point to. */
static EngineId pairs_read(Arena *arena, Str text, char separator, Str fields[FIELD_NONE]) {
    size_t strongest = COUNT_OF(pairs_telltales);
    for (Str key; str_cut(text, '=', &key, &text);) {
        key = str_trim(key);
        Str value = pairs_take_value(arena, &text, separator);
        Field field = word_is_in(key, "data*") && word_is_in(key, "*source") ? FIELD_PATH
                      : str_is_nocase(key, "defaultDatabase")                ? FIELD_DATABASE
                                                                             : key_field(key);
        if (field != FIELD_NONE)
            fields[field] = value;
        for (size_t i = 0; i < strongest; i++)
            if (word_is_in(key, pairs_telltales[i].keys))
                strongest = i;
    }
    return strongest < COUNT_OF(pairs_telltales) ? pairs_telltales[strongest].engine : ENGINE_UNKNOWN;
}

static EngineId pairs_engine(const Str fields[FIELD_NONE], EngineId hint, EngineId telltale) {
    Str host = fields[FIELD_HOST].len ? fields[FIELD_HOST] : fields[FIELD_PATH];
    if (!fields[FIELD_HOST].len && !fields[FIELD_USER].len && !fields[FIELD_DATABASE].len && telltale != ENGINE_FOREIGN)
        return ENGINE_SQLITE;
    if (hint != ENGINE_UNKNOWN)
        return hint;
    if (str_is(fields[FIELD_PORT], "5432") || str_is(fields[FIELD_USER], "postgres"))
        return ENGINE_POSTGRES;
    if (str_is(fields[FIELD_PORT], "3306"))
        return ENGINE_MYSQL;
    if (str_is_nocase(fields[FIELD_USER], "sa") || word_is_in(host, "*\\* tcp:* *,1433 . (local*"))
        return ENGINE_FOREIGN;
    if (!fields[FIELD_DATABASE].len && word_is_in(fields[FIELD_PATH], "*/* (DESCRIPTION*"))
        return ENGINE_ORACLE;
    return telltale;
}

static void pairs_set_all(Scan *scan, Mention *mention, const Str fields[FIELD_NONE]) {
    for (Field field = FIELD_HOST; field < FIELD_NONE; field++)
        address_set(scan, mention, field, fields[field]);
}

/* The path may be written for Windows. One that climbs three levels is meant to start in bin/Debug/FRAMEWORK. */
static void pairs_set_file(Scan *scan, Mention *mention, const char *base, Str source) {
    Buffer path = { .arena = scan->arena };
    for (size_t i = 0; i < source.len; i++)
        buffer_add_char(&path, source.ptr[i] == '\\' ? '/' : source.ptr[i]);
    source = buffer_text(&path);
    str_take(&source, "../../../");
    address_set_file(scan, mention, base, source);
}

void pairs_parse(Scan *scan, Mention *mention, const char *base, Str text) {
    Str fields[FIELD_NONE] = { { 0 } };
    bool is_libpq = !str_contains(text, ";") && word_is_in(text, "host=* user=* dbname=* port=* password=*");
    EngineId telltale = pairs_read(scan->arena, text, is_libpq ? ' ' : ';', fields);
    EngineId engine = is_libpq ? ENGINE_POSTGRES : pairs_engine(fields, mention->target.engine, telltale);
    Str source = fields[FIELD_PATH];
    mention->target.engine = engine;
    if (engine == ENGINE_SQLITE) {
        pairs_set_file(scan, mention, base, source);
        return;
    }
    if (engine == ENGINE_ORACLE) {
        const char *url = arena_printf(scan->arena, "jdbc:oracle:thin:@%.*s", STR_ARG(source.len ? source : STR("")));
        if (address_parse(scan, mention, base, str_of(url)))
            mention->target.engine = ENGINE_FOREIGN;
    } else if (!fields[FIELD_HOST].len) {
        fields[FIELD_HOST] = source;
    }
    pairs_set_all(scan, mention, fields);
}

void pairs_parse_redis(Scan *scan, Mention *mention, Str text) {
    Str fields[FIELD_NONE] = { { 0 } };
    str_cut(text, ',', &fields[FIELD_HOST], &text);
    pairs_read(scan->arena, text, ',', fields);
    pairs_set_all(scan, mention, fields);
}
