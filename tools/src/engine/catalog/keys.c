#include "engine/catalog/keys.h"

static bool catalog_holds_all(Names names, Names wanted) {
    for (size_t i = 0; i < wanted.count; i++)
        if (!names_contain(names, wanted.items[i]))
            return false;
    return wanted.count > 0;
}

const CatalogColumn *catalog_column(const CatalogTable *table, const char *name) {
    const CatalogColumn *alike = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        if (strcmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
        alike = str_is_nocase(str_of(name), table->columns[i].name) ? &table->columns[i] : alike;
    }
    return alike;
}

bool catalog_starts_with(const CatalogIndex *index, Names columns) {
    size_t count = index->columns.count < columns.count ? index->columns.count : columns.count;
    return catalog_holds_all(columns, (Names){ index->columns.items, count });
}

bool catalog_is_unique(const CatalogTable *table, Names columns) {
    for (size_t i = 0; i < table->index_count; i++) {
        const CatalogIndex *index = &table->indexes[i];
        bool is_partial = str_contains_nocase(str_of(index->detail), STR("where"));
        if (index->is_unique && !is_partial && catalog_holds_all(columns, index->columns))
            return true;
    }
    return catalog_holds_all(columns, table->primary_key);
}
