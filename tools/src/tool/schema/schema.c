/* db_schema: picks the tables that were asked for, and says as much about them as fits. */
#include "render/terminal.h"
#include "tool/arguments.h"
#include "tool/caps.h"
#include "tool/schema/forms.h"
#include "tool/schema/joins.h"

enum { SCHEMA_DEFAULT_BYTES = 32768 };

static const char *const *schema_details(void) {
    static const char *const names[] = {
        [DETAIL_FULL] = "full", [DETAIL_SUMMARY] = "summary", [DETAIL_NAMES] = "names", NULL
    };
    return names;
}

typedef struct {
    Job *job;
    Catalog catalog;
    const char *table, *search; /* as asked for, or NULL */
    size_t max_bytes;
    CatalogTable **chosen;
    size_t chosen_count;
} SchemaRequest;

/* ---- Choosing tables */

static bool schema_column_matches(const CatalogColumn *column, const char *search) {
    return str_contains_nocase(str_of(column->name), str_of(search));
}

static bool schema_table_matches(const CatalogTable *table, const char *search) {
    for (size_t i = 0; i < table->column_count; i++)
        if (schema_column_matches(&table->columns[i], search))
            return true;
    return str_contains_nocase(str_of(table->label), str_of(search)) ||
           str_contains_nocase(str_of(table->name), str_of(search));
}

static void schema_choose(SchemaRequest *request, CatalogTable *table) {
    if (ARENA_PUSH(request->catalog.arena, request->chosen, request->chosen_count))
        request->chosen[request->chosen_count - 1] = table;
}

static bool schema_choose_one(SchemaRequest *request) {
    CatalogTable *table = catalog_find(&request->catalog, request->table);
    if (!table || !catalog_describe(&request->catalog, table))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (!request->search || schema_column_matches(&table->columns[i], request->search))
            table->columns[kept++] = table->columns[i];
    if (kept < table->column_count)
        job_add_notice(request->job, arena_printf(request->catalog.arena, "The search matches %zu of its %zu columns.",
                                                  kept, table->column_count));
    table->column_count = kept;
    schema_choose(request, table);
    return true;
}

static bool schema_read_all(Catalog *catalog, Detail detail) {
    return detail == DETAIL_FULL ? catalog_describe(catalog, NULL)
                                 : catalog_read_columns(catalog) && catalog_read_links(catalog);
}

/* Where even the names pass the cap, nothing more is asked of the server. */
static bool schema_choose_many(SchemaRequest *request, Detail detail) {
    Catalog *catalog = &request->catalog;
    size_t name_bytes = 0;
    for (size_t i = 0; i < catalog->count; i++)
        name_bytes += catalog->tables[i]->is_hidden ? 0 : strlen(catalog->tables[i]->name);
    catalog->interest = str_of(request->search);
    if ((request->search || (detail != DETAIL_NAMES && name_bytes <= request->max_bytes)) &&
        !schema_read_all(catalog, detail))
        return false;
    for (size_t i = 0; i < catalog->count; i++) {
        CatalogTable *table = catalog->tables[i];
        if (!table->is_hidden && (!request->search || schema_table_matches(table, request->search)))
            schema_choose(request, table);
    }
    job_add_notice(request->job, catalog->caveat);
    return true;
}

/* ---- Fitting them in */

typedef struct {
    Buffer text, json;
    size_t count; /* of the tables in them */
} SchemaForms;

static SchemaForms schema_fit(const SchemaRequest *request, Detail detail) {
    const Caller *caller = &request->job->caller;
    SchemaForms forms = { .text.arena = request->catalog.arena, .json.arena = request->catalog.arena };
    buffer_add_char(&forms.json, '[');
    for (; forms.count < request->chosen_count; forms.count++) {
        size_t text_len = forms.text.len, json_len = forms.json.len;
        if (caller->wants_text)
            schema_add_text(&forms.text, &request->catalog, request->chosen[forms.count], detail);
        if (caller->wants_rows || !caller->wants_text)
            schema_add_json(&forms.json, &request->catalog, request->chosen[forms.count], detail);
        if (forms.text.len > request->max_bytes || forms.json.len >= request->max_bytes) {
            forms.text.len = text_len;
            forms.json.len = json_len;
            break;
        }
    }
    buffer_add_char(&forms.json, ']');
    return forms;
}

static const char *schema_how_to_narrow(const SchemaRequest *request) {
    Call *call = &request->job->call;
    const char *search = call_argument_name(call, "search");
    if (request->table)
        return arena_printf(&call->arena, "Pick some of its columns with %s", search);
    return arena_printf(&call->arena, "Ask for one %s by name, or narrow with %s", catalog_noun(&request->catalog),
                        search);
}

static void schema_explain_cut(const SchemaRequest *request, Detail detail, size_t shown) {
    Job *job = request->job;
    Buffer hint = { .arena = &job->call.arena };
    const char *noun = catalog_noun(&request->catalog);
    if (shown < request->chosen_count)
        buffer_printf(&hint, "Only the names of the first %zu of %zu %ss fit", shown, request->chosen_count, noun);
    else
        buffer_printf(&hint, "Only the %s of %zu %s%s %s",
                      detail == DETAIL_NAMES ? shown == 1 ? "name" : "names" : "summary", shown, noun,
                      shown == 1 ? "" : "s", detail == DETAIL_NAMES && shown > 1 ? "fit" : "fits");
    buffer_printf(&hint, " in %zu bytes. %s", request->max_bytes, schema_how_to_narrow(request));
    if ((int64_t)request->max_bytes == caps_byte_ceiling(job))
        buffer_add_string(&hint, ": this limit is a ceiling that the user set.");
    else
        buffer_printf(&hint, ", or raise %s.", call_argument_name(&job->call, "maxBytes"));
    job->answer.hint = buffer_text(&hint).ptr;
    job->answer.limit_reason = "maxBytes";
}

static const char *schema_explain_nothing(const SchemaRequest *request) {
    const Catalog *catalog = &request->catalog;
    if (!request->search)
        return arena_printf(catalog->arena, "This connection sees no %s. Check the database's name and the role.",
                            engine_in(catalog->engine, ON_KEYS) ? "key" : catalog_noun(catalog));
    Nearest nearest = { .wanted = str_of(request->search) };
    for (size_t i = 0; i < catalog->count; i++) {
        const CatalogTable *table = catalog->tables[i];
        if (table->is_hidden)
            continue;
        nearest_offer(&nearest, str_of(table->name));
        for (size_t j = 0; j < table->column_count; j++)
            nearest_offer(&nearest, str_of(table->columns[j].name));
    }
    return nearest.best.ptr
               ? arena_printf(catalog->arena, "No name holds that text. Did you mean %s?", nearest.best.ptr)
               : "No name holds that text. Search for a part of it.";
}

static bool schema_give_tables(SchemaRequest *request) {
    Job *job = request->job;
    int choice = argument_choice(schema_details(), job_argument(job, "detail"));
    Detail asked = choice >= 0 ? (Detail)choice : request->table ? DETAIL_FULL : DETAIL_SUMMARY, detail = asked;
    if (!(request->table ? schema_choose_one(request) : schema_choose_many(request, asked)))
        return false;
    SchemaForms forms = schema_fit(request, detail);
    while (forms.count < request->chosen_count && detail != DETAIL_NAMES)
        forms = schema_fit(request, ++detail);
    if (detail != asked || forms.count < request->chosen_count)
        schema_explain_cut(request, detail, forms.count);
    else if (!forms.count)
        job->answer.hint = schema_explain_nothing(request);

    Buffer *fields = &job->answer.fields;
    json_add_string_member(fields, "detail", schema_details()[detail]);
    json_add_integer_member(fields, "tableCount", (int64_t)request->chosen_count);
    json_add_key(fields, detail == DETAIL_NAMES ? "names" : "tables");
    buffer_add(fields, buffer_text(&forms.json));
    job->answer.text = buffer_text(&forms.text);
    return call_ok(&job->call);
}

/* ---- A join path */

/* A comment that ends, since the caller's WHERE may follow on the same line. */
static const char *schema_join_clause(Arena *arena, const JoinStep *step) {
    Buffer clause = { .arena = arena };
    buffer_printf(&clause, "%s %s", step->condition ? "JOIN" : "FROM", step->table->label);
    if (step->alias)
        buffer_printf(&clause, " %s", step->alias);
    if (step->condition)
        buffer_printf(&clause, " ON %s%s", step->condition, step->is_inferred ? " /* inferred */" : "");
    return buffer_text(&clause).ptr;
}

static bool schema_give_join(SchemaRequest *request, const char *goal) {
    Job *job = request->job;
    Catalog *catalog = &request->catalog;
    CatalogTable *from = catalog_find(catalog, request->table), *to = from ? catalog_find(catalog, goal) : NULL;
    JoinPath path;
    if (!to || !joins_find(catalog, from, to, &path))
        return false;
    Names clauses = { 0 }, tables = { 0 };
    bool is_inferred = false;
    for (const JoinStep *step = path.steps; step < path.steps + path.count; step++) {
        names_add(catalog->arena, &clauses, schema_join_clause(catalog->arena, step));
        names_add(catalog->arena, &tables, step->table->label);
        is_inferred |= step->is_inferred;
    }
    job->answer.text = names_as_lines(catalog->arena, clauses);
    if (job->answer.text.len > request->max_bytes)
        return call_fail(&job->call, ERROR_VALIDATION, "Part of a path would be of no use. Allow more bytes.",
                         "the join path needs %zu bytes, more than \"%s\"", job->answer.text.len,
                         call_argument_name(&job->call, "maxBytes"));
    json_add_string_member(&job->answer.fields, "join", names_join(catalog->arena, clauses, "\n"));
    names_add_json(&job->answer.fields, "path", tables);
    json_add_boolean_member(&job->answer.fields, "inferred", is_inferred);
    if (is_inferred)
        job->answer.hint = "No foreign key declares the joins that are marked as inferred: they are guessed from "
                           "column names. Check them against the data.";
    if (path.alternatives.count)
        job_add_notice(job, arena_printf(catalog->arena, "Other keys join the same tables: %s.",
                                         names_join(catalog->arena, path.alternatives, "; ")));
    return call_ok(&job->call);
}

/* ---- The tool */

static bool schema_check_arguments(Job *job) {
    static const char *const rivals[][2] = { { "table", "collection" },
                                             { "joinTo", "search" },
                                             { "joinTo", "detail" } };
    Call *call = &job->call;
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (job_argument(job, rivals[i][0]) && job_argument(job, rivals[i][1]))
            return call_fail(call, ERROR_VALIDATION, "Leave one of them out.", "cannot use both \"%s\" and \"%s\"",
                             call_argument_name(call, rivals[i][0]), call_argument_name(call, rivals[i][1]));
    if (job_argument(job, "joinTo") && !job_argument(job, "table"))
        return call_fail(call, ERROR_VALIDATION, "Name the table at which the path starts.", "\"%s\" needs a table",
                         call_argument_name(call, "joinTo"));
    return true;
}

static bool schema_run(Job *job) {
    const char *table = job_string(job, "table"), *goal = job_string(job, "joinTo");
    int64_t max_bytes = job_integer(job, "maxBytes", SCHEMA_DEFAULT_BYTES);
    SchemaRequest request = { .job = job,
                              .table = table ? table : job_string(job, "collection"),
                              .search = job_string(job, "search"),
                              .max_bytes = (size_t)job_ceiling(max_bytes, 0, caps_byte_ceiling(job)) };
    return schema_check_arguments(job) && catalog_list(&job->session, &request.catalog) &&
           (goal ? schema_give_join(&request, goal) : schema_give_tables(&request));
}

const Tool *schema_tool(void) {
    static const Argument arguments[] = {
        CONNECTION_ARGUMENTS,
        { "table", ARGUMENT_STRING, ON_ALL, .help = "One table or view, or a Redis key or pattern." },
        { "collection", ARGUMENT_STRING, ON_DOCUMENTS, .help = "MongoDB: one collection." },
        { "detail", ARGUMENT_CHOICE, ON_ALL, .help = "Default: full for one table, else summary.",
          .choices = schema_details },
        { "search", ARGUMENT_STRING, ON_ALL, .help = "Only tables whose name, or a column's, holds this text." },
        { "joinTo", ARGUMENT_STRING, ON_SQL, .help = "Give the JOIN clauses that lead from the table to this one." },
        { "maxBytes", ARGUMENT_INTEGER, ON_ALL, .help = "Past this, less detail is given (default 32768).", .min = 1,
          .max = CAPS_MAX_BYTES },
        { 0 },
    };
    static const AnswerField fields[] = {
        { "tables", "{\"type\":\"array\",\"items\":{\"type\":\"object\"}}" },
        { "names", "{\"type\":\"array\",\"items\":{\"type\":\"string\"}}" },
        { "join", "{\"type\":\"string\"}" },
        { "inferred", "{\"type\":\"boolean\"}" },
        { 0 },
    };
    static const Tool tool = {
        .name = "db_schema",
        .title = "Show the schema",
        .description = "Shows tables with columns, types and keys; one table in full; or the shortest join path "
                       "between two. For MongoDB, indexes and sampled fields; for Redis, key patterns.",
        .arguments = arguments,
        .fields = fields,
        .connects = true,
        .run = schema_run,
    };
    return &tool;
}
