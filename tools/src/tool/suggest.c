#include "tool/suggest.h"

#include "engine/catalog/catalog.h"
#include "guard/sql/names.h"

enum { SUGGEST_MOST_LISTED = 40 };

/* The last part of a name with dots, and the part before it. */
typedef struct {
    Str qualifier, name;
} SuggestName;

static SuggestName suggest_split(EngineId engine, const char *text) {
    SuggestName split = { STR(""), str_of(text) };
    for (Str before, after; engine_in(engine, ON_SQL) && str_cut(split.name, '.', &before, &after);)
        split = (SuggestName){ before, after };
    return split;
}

static const char *suggest_table(Catalog *catalog, const char *unknown) {
    SuggestName wanted = suggest_split(catalog->engine, unknown);
    const char *schema = wanted.qualifier.len ? arena_string(catalog->arena, wanted.qualifier) : NULL;
    /* An error about a collection says already where the names are listed. */
    bool is_advised = engine_in(catalog->engine, ON_DOCUMENTS);
    return (is_advised ? catalog_suggest : catalog_advise)(catalog, schema, wanted.name.ptr);
}

/* ---- Columns */

/* The nearest column so far, and the table of the statement that has it. */
typedef struct {
    Nearest nearest;
    const OutlineRelation *owner;
} SuggestColumn;

static void suggest_offer_columns(const Catalog *catalog, const OutlineRelation *named, SuggestColumn *found) {
    const CatalogTable *table = named ? catalog_match(catalog, named->schema, named->name) : NULL;
    const char *before = found->nearest.best.ptr;
    for (size_t i = 0; table && i < table->column_count; i++)
        nearest_offer(&found->nearest, str_of(table->columns[i].name));
    if (found->nearest.best.ptr != before)
        found->owner = named;
}

static const char *suggest_spell_column(const Catalog *catalog, const SuggestColumn *found, bool is_qualified) {
    const char *owner = found->owner->alias ? found->owner->alias : found->owner->name;
    return arena_printf(catalog->arena, "Did you mean %s%s%s?",
                        is_qualified ? sql_name(catalog->arena, catalog->engine, owner) : "", is_qualified ? "." : "",
                        sql_name(catalog->arena, catalog->engine, found->nearest.best.ptr));
}

static const char *suggest_list_columns(const Catalog *catalog, const OutlineRelation *named) {
    const CatalogTable *table = named ? catalog_match(catalog, named->schema, named->name) : NULL;
    if (!table || !table->column_count || table->column_count > SUGGEST_MOST_LISTED)
        return NULL;
    Names names = { 0 };
    for (size_t i = 0; i < table->column_count; i++)
        names_add(catalog->arena, &names, sql_name(catalog->arena, catalog->engine, table->columns[i].name));
    return arena_printf(catalog->arena, "The columns of %s are %s.", table->label,
                        names_join(catalog->arena, names, ", "));
}

/* The table that was meant is offered first, so that it wins a tie. A column that is there as it was written is out
 * of reach for another reason, such as a subquery around its table. */
static const char *suggest_column(Catalog *catalog, const Statement *statement, const char *unknown) {
    SuggestName wanted = suggest_split(catalog->engine, unknown);
    const Outline *outline = statement->outline;
    if (!outline->relation_count || !catalog_read_columns(catalog))
        return NULL;
    const OutlineRelation *meant = wanted.qualifier.len           ? outline_relation_called(outline, wanted.qualifier)
                                   : outline->relation_count == 1 ? outline->relations
                                                                  : NULL;
    SuggestColumn found = { .nearest.wanted = wanted.name };
    if (meant)
        suggest_offer_columns(catalog, meant, &found);
    for (size_t i = 0; i < outline->relation_count; i++)
        suggest_offer_columns(catalog, &outline->relations[i], &found);
    if (!found.owner)
        return suggest_list_columns(catalog, meant);
    if (str_equal(found.nearest.best, wanted.name) && (found.owner == meant || !wanted.qualifier.len))
        return NULL;
    return suggest_spell_column(catalog, &found, wanted.qualifier.len || outline->relation_count > 1);
}

/* What people and models type to look at a schema, from whichever client they know. */
static bool suggest_asks_for_schema(const Statement *statement) {
    Str rest = str_trim(statement->text), first, second;
    rest.len -= str_ends_with(rest, ";");
    str_cut(rest, ' ', &first, &rest);
    str_cut(str_trim(rest), ' ', &second, &rest);
    if (str_is_nocase(first, "show"))
        return words_contain("tables databases dbs schemas collections columns index* keys create full triggers",
                             second);
    return words_contain("\\d* \\l* .tables .schema .indexes .databases describe desc", first) ||
           (str_is_nocase(first, "pragma") && str_take_nocase(&second, "table_") &&
            !engine_in(statement->engine, ON_FILES));
}

static void suggest_schema_tool(Call *call, const Statement *statement) {
    const char *tool = call->speaks_flags ? "\"agentdb schema\"" : "db_schema";
    if (call->error.kind <= ERROR_POLICY && !call->error.unknown && suggest_asks_for_schema(statement) &&
        !str_contains(str_of(call->error.hint), tool))
        call->error.hint = arena_printf(
            &call->arena, "On every engine, %s shows the tables, their columns and the other databases.", tool);
}

void suggest_after(Job *job, const Statement *statement) {
    Call *call = &job->call;
    if (call->error.kind)
        suggest_schema_tool(call, statement);
    Error error = call->error;
    if (!error.unknown || !error.unknown_name)
        return;
    CallAside aside = call_begin_aside(&job->call, CATALOG_ASIDE_MS);
    Catalog catalog;
    const char *suggestion = !catalog_list(&job->session, &catalog) ? NULL
                             : error.unknown == UNKNOWN_TABLE       ? suggest_table(&catalog, error.unknown_name)
                                                              : suggest_column(&catalog, statement, error.unknown_name);
    call_end_aside(&job->call, aside);
    bool keeps_hint = error.hint && !str_starts_with(str_of(error.hint), "Perhaps you meant"); /* PostgreSQL's own */
    if (suggestion)
        call->error.hint = keeps_hint ? arena_printf(&call->arena, "%s %s", suggestion, error.hint) : suggestion;
}

void suggest_after_success(Job *job, const Run *run) {
    const Engine *engine = job->session.engine;
    Names notices = engine->review && call_ok(&job->call) ? engine->review(&job->session, run) : (Names){ 0 };
    for (size_t i = 0; i < notices.count; i++)
        job_add_notice(job, notices.items[i]);
}
