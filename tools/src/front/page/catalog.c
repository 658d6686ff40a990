/* A database's tables as JSON, for the page to lay out. Each route is a small tool, so it takes the usual path. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "engine/catalog/source.h"
#include "tool/schema/forms.h"

static void ui_add_heading(Buffer *out, const CatalogTable *table) {
    json_add_string_member(out, "label", table->label);
    json_add_string_member(out, "kind", table->kind);
    json_add_boolean_member(out, "isView", table->is_view);
    if (table->rows >= 0)
        json_add_integer_member(out, "rowEstimate", table->rows);
}

static void ui_add_columns(Buffer *out, const CatalogTable *table) {
    json_open_array(out, "columns");
    for (size_t i = 0; i < table->column_count; i++) {
        const CatalogColumn *column = &table->columns[i];
        json_open_object(out, NULL);
        json_add_string_member(out, "name", column->name);
        json_add_string_member(out, "type", column->type);
        json_add_boolean_member(out, "isNullable", column->is_nullable);
        json_add_string_member(out, "default", column->default_value);
        json_add_string_member(out, "generated", column->generated);
        json_add_string_member(out, "comment", column->comment);
        names_add_json_always(out, "values", column->values);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

static void ui_add_indexes(Buffer *out, const CatalogTable *table) {
    json_open_array(out, "indexes");
    for (size_t i = 0; i < table->index_count; i++) {
        const CatalogIndex *index = &table->indexes[i];
        json_open_object(out, NULL);
        json_add_string_member(out, "name", index->name);
        names_add_json_always(out, "parts", index->parts);
        json_add_string_member(out, "role", index->is_primary ? "primary" : index->is_unique ? "unique" : NULL);
        json_add_string_member(out, "detail", index->detail);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

static void ui_add_constraints(Buffer *out, const CatalogTable *table) {
    json_open_array(out, "constraints");
    for (size_t i = 0; i < table->constraint_count; i++) {
        json_open_object(out, NULL);
        json_add_string_member(out, "name", table->constraints[i].name);
        json_add_string_member(out, "definition", table->constraints[i].definition);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

/* Each as seen from this table: its own columns, the other table, and that one's. */
void ui_add_links(Buffer *out, const CatalogTable *table, bool is_outward) {
    json_open_array(out, is_outward ? "references" : "referencedBy");
    for (const CatalogLink *link = is_outward ? table->links_out : table->links_in; link;
         link = is_outward ? link->next_out : link->next_in) {
        json_open_object(out, NULL);
        names_add_json_always(out, "columns", is_outward ? link->from_columns : link->to_columns);
        json_add_string_member(out, "table", (is_outward ? link->to : link->from)->label);
        names_add_json_always(out, "otherColumns", is_outward ? link->to_columns : link->from_columns);
        json_add_string_member(out, "onDelete", link->on_delete);
        json_add_string_member(out, "onUpdate", link->on_update);
        json_add_boolean_member(out, "isInferred", link->is_inferred);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

static bool ui_list_tables(Job *job) {
    Catalog catalog;
    if (!catalog_list(&job->session, &catalog))
        return false;
    Buffer *out = &job->answer.fields;
    json_add_string_member(out, "caveat", catalog.caveat);
    json_open_array(out, "tables");
    for (size_t i = 0; i < catalog.count; i++)
        if (!catalog.tables[i]->is_hidden) {
            json_open_object(out, NULL);
            ui_add_heading(out, catalog.tables[i]);
            buffer_add_char(out, '}');
        }
    buffer_add_char(out, ']');
    return call_ok(&job->call);
}

const CatalogTable *ui_find_table(Job *job, Catalog *catalog) {
    CatalogTable *table = catalog_list(&job->session, catalog) ? catalog_find(catalog, job_string(job, "table")) : NULL;
    return table && catalog_describe(catalog, table) ? table : NULL;
}

static bool ui_describe_table(Job *job) {
    Catalog catalog;
    const CatalogTable *table = ui_find_table(job, &catalog);
    if (!table || !catalog_read_triggers(&catalog) || !catalog_read_policies(&catalog))
        return false;
    Buffer *out = &job->answer.fields;
    ui_add_heading(out, table);
    json_add_string_member(out, "comment", table->comment);
    json_add_string_member(out, "definition", table->definition);
    json_add_integer_member(out, "sampled", (int64_t)table->sampled);
    names_add_json_always(out, "primaryKey", table->primary_key);
    ui_add_columns(out, table);
    ui_add_indexes(out, table);
    ui_add_constraints(out, table);
    schema_add_triggers(out, table);
    schema_add_policies(out, table);
    json_add_string_member(out, "rowSecurity", table->row_security);
    ui_add_links(out, table, true);
    ui_add_links(out, table, false);
    return call_ok(&job->call);
}

static bool ui_list_databases(Job *job) {
    Catalog catalog;
    Names others = { 0 };
    if (catalog_open(&job->session, &catalog) && catalog.source->list_databases)
        catalog.source->list_databases(&catalog, &others);
    names_add_json_always(&job->answer.fields, "databases", others);
    return call_ok(&job->call);
}

bool ui_run_on_catalog(UiExchange *exchange, bool (*run)(Job *), bool needs_table) {
    const Argument arguments[] = {
        CONNECTION_ARGUMENTS,
        { "table", ARGUMENT_STRING, ON_ALL, .help = "A table's label.", .is_required = needs_table },
        { 0 },
    };
    const AnswerField fields[] = { { 0 } };
    const Tool tool = { .name = "catalog", .arguments = arguments, .fields = fields, .connects = true, .run = run };
    return ui_run_tool(exchange, &tool);
}

bool ui_databases(UiExchange *exchange) {
    return ui_run_on_catalog(exchange, ui_list_databases, false);
}

bool ui_tables(UiExchange *exchange) {
    return ui_run_on_catalog(exchange, ui_list_tables, false);
}

bool ui_table(UiExchange *exchange) {
    return ui_run_on_catalog(exchange, ui_describe_table, true);
}

#endif
