#include "engine/health/indexes.h"

#include "engine/catalog/keys.h"
#include "guard/sql/names.h"

enum { INDEXES_TELLING_SECONDS = 7 * 86400, INDEXES_MOST_NOTED = 5 };

const char *indexes_column_list(Arena *arena, EngineId engine, Names columns) {
    Buffer list = { .arena = arena };
    for (size_t i = 0; i < columns.count; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "(", sql_name(arena, engine, columns.items[i]));
    buffer_add_char(&list, ')');
    return buffer_text(&list).ptr;
}

static const char *indexes_subject(Arena *arena, const CatalogTable *table, const CatalogIndex *index) {
    return arena_printf(arena, "%s on %s", index->name, table->label);
}

static bool indexes_has_word(const CatalogIndex *index, const char *word) {
    return str_contains_nocase(str_of(index->detail), str_of(word));
}

static bool indexes_is_invalid(const CatalogIndex *index) {
    return str_ends_with(str_of(index->detail), "INVALID");
}

/* ---- Duplicates */

static int indexes_standing(const CatalogIndex *index) {
    return 4 * index->is_primary + 2 * index->is_unique + index->is_constraint;
}

/* Only an ordinary index serves for its first parts too, and a unique one is more than a way to look up. */
static bool indexes_makes_needless(const CatalogIndex *other, const CatalogIndex *index) {
    if (other == index || other->parts.count < index->parts.count || indexes_is_invalid(other) ||
        !str_equal(str_of(other->detail), str_of(index->detail)))
        return false;
    for (size_t i = 0; i < index->parts.count; i++)
        if (strcmp(other->parts.items[i], index->parts.items[i]) != 0)
            return false;
    if (other->parts.count > index->parts.count)
        return !index->is_unique && !index->is_constraint && !index->detail;
    int order = indexes_standing(other) - indexes_standing(index);
    return order ? order > 0 : other < index;
}

static const CatalogIndex *indexes_find_better(const CatalogTable *table, const CatalogIndex *index) {
    for (size_t i = 0; i < table->index_count; i++)
        if (indexes_makes_needless(&table->indexes[i], index))
            return &table->indexes[i];
    return NULL;
}

static void indexes_judge_one(Checkup *checkup, const CatalogTable *table, const CatalogIndex *index) {
    Arena *arena = checkup->arena;
    const CatalogIndex *better = indexes_find_better(table, index);
    if (!better && !indexes_is_invalid(index))
        return;
    Finding finding = { .severity = better ? SEVERITY_MEDIUM : SEVERITY_HIGH,
                        .kind = better ? "duplicateIndex" : "invalidIndex",
                        .subject = indexes_subject(arena, table, index),
                        .evidence = "Its build failed, unless it is still running. No query can use it, yet writes may "
                                    "keep it up. Drop it, mend the cause and create it again.",
                        .fix = checkup->session->engine->checks()->drop_index(arena, table, index),
                        .weight = (double)table->rows };
    if (better)
        finding.evidence =
            arena_printf(arena, "%s (%s) serves every lookup that this one (%s) does, and each write pays for both.",
                         better->name, names_join(arena, better->parts, ", "), names_join(arena, index->parts, ", "));
    checkup_add(checkup, finding);
}

/* ---- Foreign keys */

/* A key's columns may stand in any order. An index that has only the first of them still narrows the search. */
static bool indexes_serves_link(const CatalogIndex *index, const CatalogLink *link) {
    bool is_partial = indexes_has_word(index, "where") && !indexes_has_word(index, "is not null");
    return !is_partial && !indexes_is_invalid(index) && catalog_starts_with(index, link->from_columns);
}

static void indexes_judge_link(Checkup *checkup, const CatalogLink *link) {
    Arena *arena = checkup->arena;
    const CatalogTable *table = link->from;
    if (link->is_on_partitions ||
        (table->primary_key.count == 1 && names_contain(link->from_columns, table->primary_key.items[0])))
        return;
    for (size_t i = 0; i < table->index_count; i++)
        if (indexes_serves_link(&table->indexes[i], link))
            return;
    checkup_add(
        checkup,
        (Finding){ .severity = SEVERITY_MEDIUM,
                   .kind = "unindexedForeignKey",
                   .subject = arena_printf(arena, "%s %s", table->label,
                                           indexes_column_list(arena, checkup->catalog.engine, link->from_columns)),
                   .evidence = arena_printf(
                       arena,
                       "No index starts with this key, so deleting a row of %s, or joining from one, reads all of %s.",
                       link->to->label, table->label),
                   .fix = checkup->session->engine->checks()->add_index(arena, table, link->from_columns),
                   .weight = (double)table->rows });
}

/* A partition's indexes are copies of its root's. */
bool indexes_judge(Checkup *checkup) {
    Catalog *catalog = &checkup->catalog;
    if (!catalog_read_indexes(catalog) || !catalog_read_links(catalog))
        return false;
    for (size_t i = 0; i < catalog->count; i++) {
        const CatalogTable *table = catalog->tables[i];
        for (size_t j = 0; !table->is_hidden && j < table->index_count; j++)
            indexes_judge_one(checkup, table, &table->indexes[j]);
        for (const CatalogLink *link = table->links_out; link; link = link->next_out)
            indexes_judge_link(checkup, link);
    }
    return call_ok(checkup->session->call);
}

/* ---- Unused ones */

static const CatalogIndex *indexes_find_droppable(const IdleIndex *idle) {
    const CatalogTable *table = idle->table;
    const CatalogIndex *index = NULL;
    for (size_t i = 0; !table->is_hidden && i < table->index_count; i++)
        index = strcmp(table->indexes[i].name, idle->name) == 0 ? &table->indexes[i] : index;
    if (!index || indexes_standing(index) || indexes_is_invalid(index) ||
        indexes_has_word(index, "expireAfterSeconds") || indexes_find_better(table, index))
        return NULL;
    for (size_t i = 0; i < table->index_count; i++)
        if (indexes_makes_needless(index, &table->indexes[i]))
            return NULL; /* it is to stay, in the other's place */
    for (const CatalogLink *link = table->links_out; link; link = link->next_out)
        if (indexes_serves_link(index, link))
            return NULL;
    return index;
}

void indexes_judge_idle(Checkup *checkup, const IdleIndex *items, size_t count) {
    Arena *arena = checkup->arena;
    Names young = { 0 };
    double oldest = 0;
    for (size_t i = 0; i < count; i++) {
        const IdleIndex *idle = &items[i];
        const CatalogIndex *index = indexes_find_droppable(idle);
        if (!index)
            continue;
        const char *subject = indexes_subject(arena, idle->table, index);
        if (idle->seconds < INDEXES_TELLING_SECONDS) {
            oldest = idle->seconds > oldest ? idle->seconds : oldest;
            if (young.count <= INDEXES_MOST_NOTED)
                names_add(arena, &young, young.count < INDEXES_MOST_NOTED ? subject : "and more");
            continue;
        }
        const char *size =
            idle->bytes > 0 ? arena_printf(arena, " It takes %s.", checkup_size(arena, idle->bytes)) : "";
        checkup_add(checkup,
                    (Finding){ .severity = SEVERITY_MEDIUM,
                               .kind = "unusedIndex",
                               .subject = subject,
                               .evidence = arena_printf(
                                   arena,
                                   "No query has used it, by statistics that are %s old.%s It may be newer than "
                                   "they are, and replicas count for themselves.",
                                   checkup_duration(arena, idle->seconds), size),
                               .fix = checkup->session->engine->checks()->drop_index(arena, idle->table, index),
                               .weight = idle->bytes });
    }
    if (young.count)
        CHECKUP_NOTE(checkup, "The statistics are only %s old, too young to call an index unused. Not used so far: %s.",
                     checkup_duration(arena, oldest), names_join(arena, young, ", "));
}

void indexes_judge_idle_rows(Checkup *checkup, const Rows *rows) {
    IdleIndex *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->items[i];
        const CatalogTable *table = checkup_table(checkup, row);
        if (table && ARENA_PUSH(checkup->arena, items, count))
            items[count - 1] = (IdleIndex){ table, row_text(row, "index_name").ptr, checkup_number(row, "bytes"),
                                            checkup_number(row, "seconds") };
    }
    indexes_judge_idle(checkup, items, count);
}
