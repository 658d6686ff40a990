/* db_schema: picks the tables that were asked for, and says as much about them as fits. */
#include "engine/catalog/values.h"
#include "engine/mask/mask.h"
#include "tool/arguments.h"
#include "tool/caps.h"
#include "tool/schema/forms.h"
#include "tool/schema/join_answer.h"

enum { SCHEMA_DEFAULT_BYTES = 32768, SCHEMA_MOST_NAMED = 100, SCHEMA_MOST_SAMPLED = 20, SCHEMA_MOST_DATABASES = 30 };

static const char *const *schema_details(void) {
    static const char *const names[] = {
        [DETAIL_FULL] = "full", [DETAIL_SUMMARY] = "summary", [DETAIL_NAMES] = "names", [DETAIL_VALUES] = "values", NULL
    };
    return names;
}

typedef struct {
    Job *job;
    Catalog catalog;
    Names named;
    const char *search; /* or NULL */
    size_t max_bytes;
    CatalogTable **chosen;
    size_t chosen_count;
    CatalogRoutines routines;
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

static bool schema_choose_table(SchemaRequest *request, CatalogTable *table) {
    for (size_t i = 0; i < request->chosen_count; i++)
        if (request->chosen[i] == table)
            return true;
    if (!catalog_describe(&request->catalog, table))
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

static bool schema_choose_by_name(SchemaRequest *request, const char *name) {
    Catalog *catalog = &request->catalog;
    CatalogRoutines *routines = &request->routines;
    CatalogTable *table = catalog_try_to_find(catalog, name);
    size_t known = routines->count;
    if (table)
        return schema_choose_table(request, table);
    if (!catalog_find_routines(catalog, name, routines))
        return false;
    if (routines->count > known && !routines->items[known].definition)
        job_add_notice(request->job, arena_printf(catalog->arena,
                                                  "The server does not show this role the definition of "
                                                  "%s: that takes its owner, or a privilege such as SHOW_ROUTINE.",
                                                  routines->items[known].label));
    return routines->count > known || catalog_find(catalog, name);
}

/* One text with commas is a list too, unless a table has that very name. */
static bool schema_choose_named(SchemaRequest *request) {
    Catalog *catalog = &request->catalog;
    const char *first = request->named.items[0];
    if (request->named.count == 1 && strchr(first, ',') && !catalog_try_to_find(catalog, first)) {
        request->named = (Names){ 0 };
        for (Str rest = str_of(first), name; str_next_field(&rest, ',', &name);)
            names_add(catalog->arena, &request->named, arena_string(catalog->arena, str_trim(name)));
    }
    if (request->named.count > SCHEMA_MOST_NAMED)
        return call_fail(&request->job->call, ERROR_VALIDATION, "Leave the names out to get every table.",
                         "cannot take more than %d names at once", SCHEMA_MOST_NAMED);
    for (size_t i = 0; i < request->named.count && schema_choose_by_name(request, request->named.items[i]); i++)
        continue;
    return call_ok(&request->job->call);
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
    return !request->search || catalog_search_routines(catalog, request->search, &request->routines);
}

/* ---- What is behind a surprising result */

static bool schema_may_read_some(const CatalogTable *table) {
    for (const CatalogPolicy *policy = table->policies; policy && policy < table->policies + table->policy_count;
         policy++)
        if (policy->applies && (strstr(policy->command, "all") || strstr(policy->command, "select")) &&
            (!policy->is_restrictive || !policy->roles.count))
            return true;
    return false;
}

static void schema_warn_of_the_unseen(const SchemaRequest *request) {
    enum { MOST_NAMED = 10 };
    enum { SOME_ROWS, ALL_ROWS, TRIGGERS };
    static const char *const warnings[] = {
        [SOME_ROWS] =
            "Row-level policies filter what this role reads, so a query can miss rows that exist, and no error says so",
        [ALL_ROWS] = "Row security is on and no policy lets this role read, so every query finds 0 rows",
        [TRIGGERS] = "This role lacks the TRIGGER privilege, so the server does not show it whether there are triggers",
    };
    Arena *arena = request->catalog.arena;
    Names tables[COUNT_OF(warnings)] = { 0 };
    for (size_t i = 0; i < request->chosen_count; i++) {
        const CatalogTable *table = request->chosen[i];
        bool is_filtered = str_is(str_of(table->row_security), "filters");
        Names *names = &tables[!is_filtered ? TRIGGERS : schema_may_read_some(table) ? SOME_ROWS : ALL_ROWS];
        if ((is_filtered || table->may_hide_triggers) && names->count <= MOST_NAMED)
            names_add(arena, names, names->count < MOST_NAMED ? table->label : "and more");
    }
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (tables[i].count)
            job_add_notice(request->job,
                           arena_printf(arena, "%s: %s.", warnings[i], names_join(arena, tables[i], ", ")));
}

static void schema_withhold(const SchemaRequest *request, const char **definition) {
    if (mask_hides_any_in(&request->job->session, *definition))
        *definition = "(withheld, since it names a hidden table)";
}

static void schema_withhold_definitions(const SchemaRequest *request) {
    for (size_t t = 0; t < request->chosen_count; t++) {
        CatalogTable *table = request->chosen[t];
        schema_withhold(request, &table->definition);
        for (size_t i = 0; i < table->trigger_count; i++)
            schema_withhold(request, &table->triggers[i].definition);
        for (size_t i = 0; i < table->policy_count; i++) {
            schema_withhold(request, &table->policies[i].filter);
            schema_withhold(request, &table->policies[i].check);
        }
    }
    for (size_t i = 0; i < request->routines.count; i++)
        schema_withhold(request, &request->routines.items[i].definition);
}

static bool schema_read_the_rest(SchemaRequest *request, Detail asked) {
    Catalog *catalog = &request->catalog;
    Call *call = &request->job->call;
    if (asked == DETAIL_VALUES && request->chosen_count > SCHEMA_MOST_SAMPLED)
        return call_fail(call, ERROR_VALIDATION, "Name those that you need.",
                         "cannot sample more than %d %ss at once, and there are %zu", SCHEMA_MOST_SAMPLED,
                         catalog_noun(catalog), request->chosen_count);
    bool is_full = asked == DETAIL_FULL || asked == DETAIL_VALUES;
    if (request->chosen_count && asked != DETAIL_NAMES && catalog_read_policies(catalog) && is_full)
        catalog_read_triggers(catalog);
    for (size_t i = 0; asked == DETAIL_VALUES && i < request->chosen_count && call_ok(call); i++)
        catalog_read_values(catalog, request->chosen[i]);
    if (is_full)
        schema_withhold_definitions(request);
    schema_warn_of_the_unseen(request);
    return call_ok(call);
}

static void schema_give_databases(SchemaRequest *request) {
    Call *call = &request->job->call;
    Names others = catalog_other_databases(&request->catalog);
    size_t count = others.count;
    others.count = count < SCHEMA_MOST_DATABASES ? count : SCHEMA_MOST_DATABASES;
    names_add_json(&request->job->answer.fields, "databases", others);
    if (count > others.count)
        json_add_integer_member(&request->job->answer.fields, "databaseCount", (int64_t)count);
    if (count && request->job->caller.wants_text)
        job_add_notice(request->job,
                       arena_printf(&call->arena, "Other databases on this server, for %s: %s%s.",
                                    call_argument_name(call, "database"), names_join(&call->arena, others, ", "),
                                    count > others.count ? " and more" : ""));
}

/* ---- Fitting them in */

typedef struct {
    Buffer text, tables, routines;
    size_t count; /* of the tables and routines in them */
} SchemaForms;

static size_t schema_count(const SchemaRequest *request) {
    return request->chosen_count + request->routines.count;
}

static void schema_add_forms(const SchemaRequest *request, SchemaForms *forms, Detail detail) {
    const Caller *caller = &request->job->caller;
    bool wants_json = caller->wants_rows || !caller->wants_text;
    if (forms->count < request->chosen_count) {
        if (caller->wants_text)
            schema_add_text(&forms->text, &request->catalog, request->chosen[forms->count], detail);
        if (wants_json)
            schema_add_json(&forms->tables, &request->catalog, request->chosen[forms->count], detail);
        return;
    }
    const CatalogRoutine *routine = &request->routines.items[forms->count - request->chosen_count];
    if (caller->wants_text)
        schema_add_routine_text(&forms->text, routine, detail);
    if (wants_json)
        schema_add_routine_json(&forms->routines, routine, detail);
}

static SchemaForms schema_fit(const SchemaRequest *request, Detail detail) {
    Arena *arena = request->catalog.arena;
    SchemaForms forms = { .text.arena = arena, .tables.arena = arena, .routines.arena = arena };
    buffer_add_char(&forms.tables, '[');
    for (; forms.count < schema_count(request); forms.count++) {
        SchemaForms before = forms;
        schema_add_forms(request, &forms, detail);
        if (forms.text.len > request->max_bytes || forms.tables.len + forms.routines.len >= request->max_bytes) {
            forms.text.len = before.text.len;
            forms.tables.len = before.tables.len;
            forms.routines.len = before.routines.len;
            break;
        }
    }
    buffer_add_char(&forms.tables, ']');
    return forms;
}

static const char *schema_how_to_narrow(const SchemaRequest *request) {
    Call *call = &request->job->call;
    const char *search = call_argument_name(call, "search");
    if (request->named.count == 1 && request->chosen_count)
        return arena_printf(&call->arena, "Pick some of its columns with %s", search);
    return arena_printf(&call->arena, "Ask for one %s by name, or narrow with %s", catalog_noun(&request->catalog),
                        search);
}

static void schema_explain_cut(const SchemaRequest *request, Detail detail, size_t shown) {
    Job *job = request->job;
    Buffer hint = { .arena = &job->call.arena };
    const char *noun = request->chosen_count ? catalog_noun(&request->catalog) : "routine";
    if (shown < schema_count(request))
        buffer_printf(&hint, "Only the names of the first %zu of %zu %ss fit", shown, schema_count(request), noun);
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
    Detail asked = choice >= 0 ? (Detail)choice : request->named.count ? DETAIL_FULL : DETAIL_SUMMARY;
    Detail wanted = asked == DETAIL_VALUES ? DETAIL_FULL : asked, detail = wanted;
    bool is_chosen = request->named.count ? schema_choose_named(request) : schema_choose_many(request, wanted);
    job_add_notice(job, request->routines.caveat);
    job_add_notice(job, request->catalog.lack);
    if (!is_chosen || !schema_read_the_rest(request, asked))
        return false;
    SchemaForms forms = schema_fit(request, detail);
    while (forms.count < schema_count(request) && detail != DETAIL_NAMES)
        forms = schema_fit(request, ++detail);
    if (detail != wanted || forms.count < schema_count(request))
        schema_explain_cut(request, detail, forms.count);
    else if (!forms.count)
        job->answer.hint = schema_explain_nothing(request);

    Buffer *fields = &job->answer.fields;
    json_add_string_member(fields, "detail", schema_details()[detail == wanted ? asked : detail]);
    json_add_integer_member(fields, "tableCount", (int64_t)request->chosen_count);
    if (!request->named.count && !request->search && wanted != DETAIL_FULL)
        schema_give_databases(request);
    json_add_key(fields, detail == DETAIL_NAMES ? "names" : "tables");
    buffer_add(fields, buffer_text(&forms.tables));
    if (forms.routines.len) {
        json_add_key(fields, "routines");
        buffer_printf(fields, "[%s]", buffer_text(&forms.routines).ptr);
    }
    job->answer.text = buffer_text(&forms.text);
    return call_ok(&job->call);
}

/* ---- The tool */

/* A list may come as its JSON text. */
static Names schema_named_tables(Job *job) {
    Arena *arena = &job->call.arena;
    const Json *given = job_argument(job, job_argument(job, "table") ? "table" : "collection");
    const Json *list = json_is(given, JSON_STRING) ? json_parse(arena, given->text, NULL) : given;
    Names names = { 0 };
    if (argument_is_list_of_names(list))
        JSON_EACH (name, list)
            names_add(arena, &names, name->text.ptr);
    else if (given)
        names_add(arena, &names, given->text.ptr);
    return names;
}

static bool schema_check_arguments(Job *job, Names named) {
    static const char *const rivals[][2] = { { "table", "collection" },
                                             { "joinTo", "search" },
                                             { "joinTo", "detail" } };
    Call *call = &job->call;
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (job_argument(job, rivals[i][0]) && job_argument(job, rivals[i][1]))
            return call_fail(call, ERROR_VALIDATION, "Leave one of them out.", "cannot use both \"%s\" and \"%s\"",
                             call_argument_name(call, rivals[i][0]), call_argument_name(call, rivals[i][1]));
    if (job_argument(job, "joinTo") && named.count != 1)
        return call_fail(call, ERROR_VALIDATION, "Name the one table at which the path starts.", "\"%s\" needs a table",
                         call_argument_name(call, "joinTo"));
    return true;
}

static bool schema_run(Job *job) {
    const char *goal = job_string(job, "joinTo");
    int64_t max_bytes = job_integer(job, "maxBytes", SCHEMA_DEFAULT_BYTES);
    SchemaRequest request = { .job = job,
                              .named = schema_named_tables(job),
                              .search = job_string(job, "search"),
                              .max_bytes = (size_t)job_ceiling(max_bytes, 0, caps_byte_ceiling(job)) };
    return schema_check_arguments(job, request.named) && catalog_list(&job->session, &request.catalog) &&
           (goal ? schema_give_join(job, &request.catalog, request.named.items[0], goal, request.max_bytes)
                 : schema_give_tables(&request));
}

const Tool *schema_tool(void) {
    static const Argument arguments[] = {
        CONNECTION_ARGUMENTS,
        { "table", ARGUMENT_NAMES, ON_ALL, .help = "A table, routine or key pattern; or several, with commas." },
        { "collection", ARGUMENT_NAMES, ON_DOCUMENTS, .help = "MongoDB: as table." },
        { "detail", ARGUMENT_CHOICE, ON_ALL, .help = "Default summary; with table, full.", .choices = schema_details },
        { "search", ARGUMENT_STRING, ON_ALL, .help = "Part of a table's, column's or routine's name." },
        { "joinTo", ARGUMENT_STRING, ON_SQL, .help = "Give the JOINs from table to this one." },
        { "maxBytes", ARGUMENT_INTEGER, ON_ALL, .help = "Past this, less detail (default 32768).", .min = 1,
          .max = CAPS_MAX_BYTES },
        { 0 },
    };
    static const AnswerField fields[] = {
        { "tables", "{\"type\":\"array\"}" },
        { "names", "{\"type\":\"array\"}" },
        { "join", "{\"type\":\"string\"}" },
        { "inferred", "{\"type\":\"boolean\"}" },
        { 0 },
    };
    static const Tool tool = {
        .name = "db_schema",
        .title = "Show the schema",
        .description =
            "Shows tables, columns and keys; named ones in full, with triggers and policies; what columns hold "
            "(detail: values); or a join path.",
        .arguments = arguments,
        .fields = fields,
        .connects = true,
        .run = schema_run,
    };
    return &tool;
}
