#include "tool/schema/joins_infer.h"

typedef struct {
    Catalog *catalog;
    NameMap tables; /* places, by infer_key */
    Buffer key;
} Inference;

/* A schema, then a name without case and without what parts its words. Valid until the next. */
static Str infer_key(Inference *inference, const char *schema, Str name, const char *ending) {
    Buffer *key = &inference->key;
    key->len = 0;
    buffer_printf(key, "%s%c", schema ? schema : "", '\1');
    for (size_t i = 0; i < name.len; i++)
        if (!strchr("_- ", name.ptr[i]))
            buffer_add_char(key, char_lower(name.ptr[i]));
    buffer_add_string(key, ending);
    return buffer_text(key);
}

/* Every table under its own name, and then under each singular that it could have, where that is still free. */
static void infer_index_tables(Inference *inference) {
    static const char *const plurals[][2] = {
        { "", "" }, { "s", "" }, { "es", "" }, { "ies", "y" }, { "people", "person" }, { "children", "child" },
    };
    Catalog *catalog = inference->catalog;
    for (size_t form = 0; form < COUNT_OF(plurals); form++)
        for (size_t i = 0; i < catalog->count; i++) {
            const CatalogTable *table = catalog->tables[i];
            Str name = str_of(table->name);
            size_t cut = strlen(plurals[form][0]);
            if (table->is_hidden || name.len < cut || !str_is_nocase(str_skip(name, name.len - cut), plurals[form][0]))
                continue;
            Str key = infer_key(inference, table->schema, (Str){ name.ptr, name.len - cut }, plurals[form][1]);
            if (!name_map_get(&inference->tables, key))
                name_map_put(&inference->tables, arena_copy(catalog->arena, key), i);
        }
}

/* The customer of customer_id, customerId or customerid; empty for any other name. */
static Str infer_stem(const char *column) {
    Str name = str_of(column);
    bool ends_in_id = name.len > 2 && str_is_nocase(str_skip(name, name.len - 2), "id");
    return (Str){ name.ptr, ends_in_id ? name.len - 2 : 0 };
}

static bool infer_starts_word(Str name, size_t at) {
    return at == 0 || strchr("_- ", name.ptr[at - 1]) ||
           (name.ptr[at] != char_lower(name.ptr[at]) && name.ptr[at - 1] != char_upper(name.ptr[at - 1]));
}

/* In the column's own schema first. Words are dropped from the front, so billing_address_id finds addresses. */
static CatalogTable *infer_target(Inference *inference, const CatalogTable *table, Str stem) {
    for (size_t at = 0; at < stem.len; at++) {
        if (!infer_starts_word(stem, at))
            continue;
        const NameEntry *entry =
            name_map_get(&inference->tables, infer_key(inference, table->schema, str_skip(stem, at), ""));
        if (!entry && table->schema)
            entry = name_map_get(&inference->tables, infer_key(inference, NULL, str_skip(stem, at), ""));
        if (entry)
            return inference->catalog->tables[entry->value];
    }
    return NULL;
}

/* Its primary key, or without one a column that is named id or like the one that points to it. */
static const CatalogColumn *infer_target_column(const CatalogTable *target, const char *pointer) {
    for (size_t i = 0; i < target->column_count; i++) {
        Str name = str_of(target->columns[i].name);
        if (target->primary_key.count == 1 ? str_is(name, target->primary_key.items[0])
                                           : str_is_nocase(name, "id") || str_is_nocase(name, pointer))
            return &target->columns[i];
    }
    return NULL;
}

/* Types of one family can be compared without a cast. */
static int infer_type_family(const char *type) {
    static const struct {
        const char *part;
        int family;
    } families[] = { { "int", 1 },  { "num", 1 },  { "dec", 1 }, { "char", 2 },
                     { "text", 2 }, { "uuid", 3 }, { "bool", 4 } };
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (str_contains_nocase(str_of(type), str_of(families[i].part)))
            return families[i].family;
    return 0;
}

static bool infer_is_declared(const CatalogTable *table, const char *column) {
    for (const CatalogLink *link = table->links_out; link; link = link->next_out)
        if (names_contain(link->from_columns, column))
            return true;
    return false;
}

static void infer_link(Inference *inference, CatalogTable *table, const CatalogColumn *column) {
    Arena *arena = inference->catalog->arena;
    CatalogTable *target = infer_target(inference, table, infer_stem(column->name));
    const CatalogColumn *key = target ? infer_target_column(target, column->name) : NULL;
    if (!key || key == column || infer_is_declared(table, column->name))
        return;
    if (*column->type && *key->type && infer_type_family(column->type) != infer_type_family(key->type))
        return;
    CatalogLink *link = ARENA_NEW(arena, CatalogLink);
    if (!link)
        return;
    *link = (CatalogLink){
        .from = table, .to = target, .is_inferred = true, .next_out = table->links_out, .next_in = target->links_in
    };
    names_add(arena, &link->from_columns, column->name);
    names_add(arena, &link->to_columns, key->name);
    table->links_out = target->links_in = link;
}

bool joins_infer_links(Catalog *catalog) {
    Inference inference = { catalog, { .arena = catalog->arena }, { .arena = catalog->arena } };
    if (!catalog_read_columns(catalog))
        return false;
    infer_index_tables(&inference);
    /* From the last, since each goes to the front of its lists. */
    for (size_t i = catalog->count; i-- > 0;)
        for (size_t j = catalog->tables[i]->column_count; j-- > 0;)
            infer_link(&inference, catalog->tables[i], &catalog->tables[i]->columns[j]);
    return call_ok(catalog->session->call);
}
