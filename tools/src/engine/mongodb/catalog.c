/* MongoDB's catalog: collections and indexes as the server has them, and fields from a sample. */
#include "engine/catalog/values.h"
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "base/number.h"
#include "engine/catalog/source.h"
#include "engine/mongodb/slice.h"
#include "guard/words.h"

#include <stdlib.h>

enum {
    SAMPLE_MOST_COLLECTIONS = 50,
    SAMPLE_DOCUMENTS_OF_EACH = 30,
    SAMPLE_DOCUMENTS_OF_ONE = 200,
    SAMPLE_MOST_BYTES = 8 * 1024 * 1024,
    SAMPLE_MOST_FIELDS = 1000,
    SAMPLE_MOST_SUBFIELDS = 60, /* an object with more is likely a map, whose keys are data */
};

/* ---- The sample */

typedef struct {
    const char *path;
    Names types, element_types;
    size_t subfields;
    size_t documents, last_document; /* that have it; the number of the last */
} SampleField;

typedef struct {
    RowSink sink;
    Arena *arena, scratch;
    SampleField *fields;
    size_t field_count;
    NameMap places;
    Buffer path;
    size_t documents, bytes;
    bool omits_fields;
} Sample;

/* As $type spells it. Below the top, the driver's JSON no longer tells an int from a long or a double. */
static const char *sample_type_of(const Json *value) {
    static const char *const plain[] = { "null", "bool", "bool", "number", "string", "array", "object" };
    static const char *const wrapped[][2] = {
        { "$oid", "objectId" },
        { "$date", "date" },
        { "$numberLong", "long" },
        { "$numberDouble", "double" },
        { "$numberDecimal", "decimal" },
        { "$binary", "binData" },
        { "$uuid", "binData" },
        { "$timestamp", "timestamp" },
        { "$regularExpression", "regex" },
        { "$code", "javascript" },
        { "$symbol", "symbol" },
        { "$dbPointer", "dbPointer" },
        { "$minKey", "minKey" },
        { "$maxKey", "maxKey" },
        { "$undefined", "undefined" },
    };
    for (size_t i = 0; value->type == JSON_OBJECT && value->first && i < COUNT_OF(wrapped); i++)
        if (str_is(value->first->key, wrapped[i][0]))
            return wrapped[i][1];
    return plain[value->type];
}

static void sample_add_type(Sample *sample, Names *types, const char *type) {
    if (!names_contain(*types, type))
        names_add(sample->arena, types, arena_string(sample->arena, str_of(type)));
}

/* Fields are known by their number from 1, since they move. 0 is the document itself as a parent, and as a result
 * a field for which there is no room. */
static size_t sample_find_field(Sample *sample, size_t parent, Str key) {
    sample->path.len = 0;
    if (parent)
        buffer_printf(&sample->path, "%s.", sample->fields[parent - 1].path);
    buffer_add(&sample->path, key);
    const NameEntry *known = name_map_get(&sample->places, buffer_text(&sample->path));
    if (known)
        return known->value;
    if (sample->field_count == SAMPLE_MOST_FIELDS ||
        (parent && sample->fields[parent - 1].subfields++ >= SAMPLE_MOST_SUBFIELDS)) {
        sample->omits_fields = true;
        return 0;
    }
    Str path = arena_copy(sample->arena, buffer_text(&sample->path));
    SampleField *field = ARENA_PUSH(sample->arena, sample->fields, sample->field_count);
    if (!field)
        return 0;
    field->path = path.ptr;
    name_map_put(&sample->places, path, sample->field_count);
    return sample->field_count;
}

static void sample_note(Sample *sample, size_t parent, Str key, const char *type, const Json *value);

/* A path goes through an array as if it were not there. The parser's limit on depth bounds the recursion. */
static void sample_note_members(Sample *sample, size_t field, const char *type, const Json *value) {
    if (strcmp(type, "object") == 0)
        JSON_EACH (member, value)
            sample_note(sample, field, member->key, sample_type_of(member), member);
}

static void sample_note(Sample *sample, size_t parent, Str key, const char *type, const Json *value) {
    size_t number = sample_find_field(sample, parent, key);
    if (!number)
        return;
    SampleField *field = &sample->fields[number - 1];
    field->documents += field->last_document != sample->documents;
    field->last_document = sample->documents;
    sample_add_type(sample, &field->types, type);
    sample_note_members(sample, number, type, value);
    if (!json_is(value, JSON_ARRAY))
        return;
    JSON_EACH (element, value) {
        sample_add_type(sample, &sample->fields[number - 1].element_types, sample_type_of(element));
        sample_note_members(sample, number, sample_type_of(element), element);
    }
}

static bool sample_take_document(RowSink *sink, const Column *fields, const Value *values, size_t count) {
    Sample *sample = (Sample *)sink;
    sink->has_begun = true;
    sample->documents++;
    arena_reset(&sample->scratch);
    for (size_t i = 0; i < count; i++) {
        const Json *value = values[i].kind == VALUE_JSON ? json_parse(&sample->scratch, values[i].text, NULL) : NULL;
        sample_note(sample, 0, fields[i].name, fields[i].type, value);
        sample->bytes += values[i].text.len;
    }
    return sample->bytes < SAMPLE_MOST_BYTES;
}

static int sample_compare_types(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *sample_join_types(Arena *arena, Names types, const char *element_types) {
    Buffer text = { .arena = arena };
    if (types.count)
        qsort((void *)types.items, types.count, sizeof *types.items, sample_compare_types);
    for (size_t i = 0; i < types.count; i++) {
        buffer_printf(&text, "%s%s", i ? "|" : "", types.items[i]);
        if (*element_types && strcmp(types.items[i], "array") == 0)
            buffer_printf(&text, "<%s>", element_types);
    }
    return buffer_text(&text).ptr;
}

/* A sample comes in any order, so the fields are sorted, with _id first. */
static int sample_compare_fields(const void *left, const void *right) {
    const char *a = ((const SampleField *)left)->path, *b = ((const SampleField *)right)->path;
    int order = str_starts_with(str_of(b), "_id") - str_starts_with(str_of(a), "_id");
    return order ? order : strcmp(a, b);
}

static void sample_give_columns(Sample *sample, CatalogTable *table) {
    Arena *arena = sample->arena;
    if (sample->field_count)
        qsort(sample->fields, sample->field_count, sizeof *sample->fields, sample_compare_fields);
    for (size_t i = 0; i < sample->field_count; i++) {
        const SampleField *field = &sample->fields[i];
        CatalogColumn *column = ARENA_PUSH(arena, table->columns, table->column_count);
        if (!column)
            return;
        column->name = field->path;
        column->type = sample_join_types(arena, field->types, sample_join_types(arena, field->element_types, ""));
        column->is_nullable = field->documents < sample->documents || names_contain(field->types, "null");
        if (field->documents < sample->documents)
            column->comment = arena_printf(arena, "in %zu of %zu", field->documents, sample->documents);
    }
    table->sampled = sample->documents;
}

/* $sample picks at random without a scan only in a plain collection. */
static bool sample_is_random(const CatalogTable *table) {
    return strcmp(table->kind, "collection") == 0;
}

static bool sample_into(Catalog *catalog, const CatalogTable *table, int size, RowSink *sink) {
    const char *pipeline = sample_is_random(table) ? arena_printf(catalog->arena, "[{\"$sample\":{\"size\":%d}}]", size)
                                                   : arena_printf(catalog->arena, "[{\"$limit\":%d}]", size);
    Statement statement = { .text = str_of(pipeline),
                            .mongo = { .action = MONGO_AGGREGATE, .collection = table->name } };
    return session_ask_into(catalog->session, statement, &(Run){ .sink = sink });
}

/* The documents are not kept: each can be 16 MB. */
static bool sample_collection(Catalog *catalog, CatalogTable *table, int size) {
    Sample sample = { .sink = { .document = sample_take_document, .fetch_rows = (size_t)size + 1 },
                      .arena = catalog->arena,
                      .places.arena = catalog->arena,
                      .path.arena = catalog->arena };
    if (sample_into(catalog, table, size, &sample.sink))
        sample_give_columns(&sample, table);
    table->omits_columns = sample.omits_fields;
    if (sample.omits_fields)
        table->comment = "has too many different field names to list them all";
    catalog->arena->exhausted |= sample.scratch.exhausted;
    arena_free(&sample.scratch);
    return call_ok(catalog->session->call);
}

/* ---- What the server knows */

static bool catalog_mongo_ask(Catalog *catalog, MongoAction action, const CatalogTable *table, Rows *rows) {
    Statement statement = { .text = STR("{}"),
                            .mongo = { .action = action, .collection = table ? table->name : NULL } };
    return session_ask(catalog->session, statement, 0, rows);
}

static bool catalog_mongo_list(Catalog *catalog) {
    Rows rows;
    if (!catalog_mongo_ask(catalog, MONGO_LIST_COLLECTIONS, NULL, &rows))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        Str name = row_text(&rows.items[i], "name");
        CatalogTable *table = catalog_add(catalog, "", name.ptr, row_text(&rows.items[i], "type").ptr, false);
        if (table)
            table->is_hidden = str_starts_with(name, "system.");
    }
    return call_ok(catalog->session->call);
}

/* To count a view or a time series would be to run it. */
static bool catalog_mongo_count(Catalog *catalog, CatalogTable *table) {
    Rows rows;
    if (table && strcmp(table->kind, "collection") == 0 &&
        catalog_mongo_ask(catalog, MONGO_ESTIMATED_COUNT, table, &rows) && rows.count)
        number_to_integer(row_text(rows.items, "count"), &table->rows);
    return call_ok(catalog->session->call);
}

static void catalog_mongo_take_index(Arena *arena, const Row *row, CatalogIndex *index) {
    index->name = row_text(row, "name").ptr;
    index->is_primary = strcmp(index->name, "_id_") == 0;
    index->is_unique = index->is_primary || str_is(row_text(row, "unique"), "true");
    const Json *key = json_parse(arena, row_text(row, "key"), NULL);
    JSON_EACH (part, key) {
        names_add(arena, &index->parts, arena_printf(arena, "%s: %.*s", part->key.ptr, STR_ARG(part->text)));
        names_add(arena, &index->columns, part->key.ptr);
    }
    Buffer options = { .arena = arena };
    for (size_t i = 0; i < row->count; i++)
        if (words_contain(
                "sparse hidden expireafterseconds partialfilterexpression weights wildcardprojection collation",
                row->columns[i].name))
            buffer_printf(&options, "%s%s: %s", options.len ? ", " : "", row->columns[i].name.ptr,
                          row->values[i].text.ptr);
    index->detail = options.len ? buffer_text(&options).ptr : NULL;
}

static bool catalog_mongo_read_indexes(Catalog *catalog, CatalogTable *table) {
    Rows rows;
    Call *call = catalog->session->call;
    if (!catalog_mongo_ask(catalog, MONGO_LIST_INDEXES, table, &rows)) {
        if (str_is(str_of(call->error.code), "13") && call_forgive_refusal(call))
            catalog->lack = "This user lacks the listIndexes privilege, so no indexes are shown.";
        return call_ok(call);
    }
    for (size_t i = 0; i < rows.count && ARENA_PUSH(catalog->arena, table->indexes, table->index_count); i++)
        catalog_mongo_take_index(catalog->arena, &rows.items[i], &table->indexes[table->index_count - 1]);
    return call_ok(catalog->session->call);
}

/* ---- Every collection */

/* One that this user may not read must not hide the others. */
static void catalog_mongo_survey(Catalog *catalog, CatalogTable *table) {
    Error *error = &catalog->session->call->error;
    if (sample_collection(catalog, table, SAMPLE_DOCUMENTS_OF_EACH) && catalog_mongo_count(catalog, table))
        catalog_mongo_read_indexes(catalog, table);
    if (error->kind == ERROR_DATABASE) {
        table->comment =
            arena_printf(catalog->arena, "cannot be read: %.*s", STR_ARG(utf8_prefix(str_of(error->message), 60)));
        *error = (Error){ .kind = ERROR_NONE };
    }
}

/* A view is left out, since its first document can cost a pass over all that it is made from. */
static bool catalog_mongo_read_columns(Catalog *catalog) {
    size_t surveyed = 0, passed_over = 0;
    for (int is_interesting = 1; is_interesting >= 0; is_interesting--)
        for (size_t i = 0; i < catalog->count && call_ok(catalog->session->call); i++) {
            CatalogTable *table = catalog->tables[i];
            if (table->is_hidden || str_contains_nocase(str_of(table->name), catalog->interest) != is_interesting)
                continue;
            if (table->is_view || surveyed++ >= SAMPLE_MOST_COLLECTIONS)
                passed_over++;
            else
                catalog_mongo_survey(catalog, table);
        }
    if (!surveyed && !passed_over)
        return call_ok(catalog->session->call);
    catalog->caveat = arena_printf(catalog->arena, "Fields come from up to %d documents of each collection.",
                                   SAMPLE_DOCUMENTS_OF_EACH);
    if (passed_over)
        catalog->caveat = arena_printf(catalog->arena,
                                       "%s Views, and collections past the first %d, were not sampled (%zu in all): "
                                       "ask for one by name.",
                                       catalog->caveat, SAMPLE_MOST_COLLECTIONS, passed_over);
    return call_ok(catalog->session->call);
}

static bool catalog_mongo_describe(Catalog *catalog, CatalogTable *table) {
    if (!table)
        return catalog_mongo_read_columns(catalog);
    return sample_collection(catalog, table, SAMPLE_DOCUMENTS_OF_ONE) && catalog_mongo_read_indexes(catalog, table);
}

static bool catalog_mongo_read_all_indexes(Catalog *catalog, CatalogTable *only) {
    for (size_t i = 0; i < catalog->count; i++) {
        CatalogTable *table = catalog->tables[i];
        if ((only ? table == only : !table->is_hidden && !table->is_view) &&
            !catalog_mongo_read_indexes(catalog, table))
            return false;
    }
    return true;
}

static const char *catalog_mongo_sample(Catalog *catalog, CatalogTable *table, RowSink *sink) {
    enum { SIZE = CATALOG_SAMPLE_ROWS / 4 }; /* for more than a twentieth of a collection, $sample sorts all of it */
    sample_into(catalog, table, SIZE, sink);
    return !sample_is_random(table) ? "the first" : table->rows >= 0 && table->rows <= SIZE ? NULL : "at random";
}

static void catalog_mongo_list_databases(Catalog *catalog, Names *others) {
    Rows rows;
    if (!catalog_mongo_ask(catalog, MONGO_LIST_DATABASES, NULL, &rows) || !rows.count)
        return;
    const Json *databases = json_parse(catalog->arena, row_text(rows.items, "databases"), NULL);
    JSON_EACH (database, databases) {
        Str name = json_get_string(database, "name");
        if (!words_contain("admin config local", name) && !str_equal(name, str_of(catalog->session->target->database)))
            names_add(catalog->arena, others, name.ptr);
    }
}

const CatalogSource *catalog_of_mongodb(Session *session) {
    (void)session;
    static const CatalogSource source = {
        .noun = "collection",
        .list = catalog_mongo_list,
        .read_columns = catalog_mongo_read_columns,
        .read_indexes = catalog_mongo_read_all_indexes,
        .list_databases = catalog_mongo_list_databases,
        .sample = catalog_mongo_sample,
        .measure = catalog_mongo_count,
        .describe = catalog_mongo_describe,
        .add_slice = slice_add_mongodb,
    };
    return &source;
}

#endif
