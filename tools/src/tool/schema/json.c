/* The JSON form of a table. Names are as they are, without quotes; what is unknown or empty is left out. */
#include "tool/schema/forms.h"

#include "base/number.h"
#include "engine/catalog/values.h"

/* Ends an array that was opened when the text was `start` long, or takes it back if it has stayed empty. */
static void schema_close_array(Buffer *out, size_t start) {
    if (out->len && out->data[out->len - 1] == '[')
        out->len = start;
    else
        buffer_add_char(out, ']');
}

static void schema_add_raw(Buffer *out, const char *key, const char *json) {
    if (json) {
        json_add_key(out, key);
        buffer_add_string(out, json);
    }
}

static void schema_add_share(Buffer *out, const char *key, double share) {
    schema_add_raw(out, key, number_from_double(&(NumberText){ 0 }, schema_permille(share) / 1000.0).ptr);
}

static void schema_add_held(Buffer *out, const ColumnValues *held) {
    schema_add_share(out, "nullShare", held->null_share);
    json_add_flag_member(out, "masked", held->is_masked);
    if (held->distinct)
        json_add_integer_member(out, "distinct", (int64_t)held->distinct);
    size_t start = out->len;
    json_open_array(out, "common");
    for (size_t i = 0; i < held->common_count; i++) {
        json_open_object(out, NULL);
        schema_add_raw(out, "value", held->common[i].json);
        schema_add_share(out, "share", held->common[i].share);
        buffer_add_char(out, '}');
    }
    schema_close_array(out, start);
    schema_add_raw(out, "min", held->min);
    schema_add_raw(out, "max", held->max);
    names_add_json(out, "keys", held->keys);
    json_add_flag_member(out, "hasMoreKeys", held->has_more_keys);
}

static void schema_add_column_types(Buffer *out, const CatalogTable *table) {
    json_open_object(out, "columns");
    for (size_t i = 0; i < table->column_count; i++)
        json_add_string_member(out, table->columns[i].name, table->columns[i].type);
    buffer_add_char(out, '}');
}

static void schema_add_columns(Buffer *out, const CatalogTable *table) {
    json_open_array(out, "columns");
    for (size_t i = 0; i < table->column_count; i++) {
        const CatalogColumn *column = &table->columns[i];
        json_open_object(out, NULL);
        json_add_string_member(out, "name", column->name);
        json_add_string_member(out, "type", column->type);
        json_add_boolean_member(out, "nullable", column->is_nullable);
        json_add_string_member(out, "default", column->default_value);
        json_add_string_member(out, "generated", column->generated);
        names_add_json(out, "values", column->values);
        json_add_string_member(out, "comment", column->comment);
        if (column->held)
            schema_add_held(out, column->held);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

static void schema_add_indexes(Buffer *out, const CatalogTable *table, Detail detail) {
    size_t start = out->len;
    json_open_array(out, "indexes");
    for (size_t i = 0; i < table->index_count; i++) {
        const CatalogIndex *index = &table->indexes[i];
        if (index->is_primary && detail != DETAIL_FULL)
            continue;
        json_open_object(out, NULL);
        json_add_string_member(out, "name", detail == DETAIL_FULL ? index->name : NULL);
        names_add_json(out, "on", index->parts);
        if (index->is_unique)
            json_add_boolean_member(out, index->is_primary ? "primary" : "unique", true);
        json_add_string_member(out, "detail", index->detail);
        buffer_add_char(out, '}');
    }
    schema_close_array(out, start);
}

static void schema_add_constraints(Buffer *out, const CatalogTable *table) {
    size_t start = out->len;
    json_open_array(out, "constraints");
    for (size_t i = 0; i < table->constraint_count; i++) {
        json_open_object(out, NULL);
        json_add_string_member(out, "name", table->constraints[i].name);
        json_add_string_member(out, "definition", table->constraints[i].definition);
        buffer_add_char(out, '}');
    }
    schema_close_array(out, start);
}

void schema_add_triggers(Buffer *out, const CatalogTable *table) {
    size_t start = out->len;
    json_open_array(out, "triggers");
    for (size_t i = 0; i < table->trigger_count; i++) {
        const CatalogTrigger *trigger = &table->triggers[i];
        json_open_object(out, NULL);
        json_add_string_member(out, "name", trigger->name);
        json_add_string_member(out, "timing", trigger->timing);
        names_add_json(out, "events", schema_trigger_events(out->arena, trigger));
        json_add_flag_member(out, "rule", trigger->is_rule);
        json_add_flag_member(out, "disabled", trigger->is_disabled);
        json_add_string_member(out, "definition", trigger->definition);
        buffer_add_char(out, '}');
    }
    schema_close_array(out, start);
}

void schema_add_policies(Buffer *out, const CatalogTable *table) {
    size_t start = out->len;
    json_open_array(out, "policies");
    for (size_t i = 0; i < table->policy_count; i++) {
        const CatalogPolicy *policy = &table->policies[i];
        json_open_object(out, NULL);
        json_add_string_member(out, "name", policy->name);
        json_add_string_member(out, "command", policy->command);
        names_add_json(out, "roles", policy->roles);
        json_add_flag_member(out, "restrictive", policy->is_restrictive);
        json_add_boolean_member(out, "applies", policy->applies);
        json_add_string_member(out, "using", policy->filter);
        json_add_string_member(out, "check", policy->check);
        buffer_add_char(out, '}');
    }
    schema_close_array(out, start);
}

static void schema_add_links(Buffer *out, const CatalogTable *table, bool are_incoming, Detail detail) {
    size_t start = out->len;
    json_open_array(out, are_incoming ? "referencedBy" : "foreignKeys");
    const CatalogLink *link = are_incoming ? table->links_in : table->links_out;
    for (; link; link = are_incoming ? link->next_in : link->next_out) {
        if (are_incoming && link->from->root)
            continue;
        json_open_object(out, NULL);
        json_add_string_member(out, "from", are_incoming ? link->from->label : NULL);
        names_add_json(out, "columns", link->from_columns);
        json_add_string_member(out, "to", are_incoming ? NULL : link->to->label);
        names_add_json(out, "toColumns", link->to_columns);
        if (detail == DETAIL_FULL) {
            json_add_string_member(out, "name", are_incoming ? NULL : link->name);
            json_add_string_member(out, "onDelete", link->on_delete);
            json_add_string_member(out, "onUpdate", link->on_update);
            json_add_flag_member(out, "onPartitions", link->is_on_partitions);
        }
        buffer_add_char(out, '}');
    }
    schema_close_array(out, start);
}

static void schema_add_heading(Buffer *out, const Catalog *catalog, const CatalogTable *table) {
    json_add_string_member(out, "name", table->name);
    json_add_string_member(out, "schema", table->schema);
    if (strcmp(table->label, table->name) != 0)
        json_add_string_member(out, "sql", table->label);
    if (strcmp(table->kind, catalog_noun(catalog)) != 0)
        json_add_string_member(out, "kind", table->kind);
    if (table->rows >= 0)
        json_add_integer_member(out, table->has_more_rows ? "rowsAtLeast" : "estimatedRows", table->rows);
    json_add_string_member(out, "comment", table->comment);
    json_add_string_member(out, "rowSecurity", table->row_security);
}

void schema_add_json(Buffer *out, const Catalog *catalog, const CatalogTable *table, Detail detail) {
    json_add_comma(out);
    if (detail == DETAIL_NAMES) {
        json_add_string(out, str_of(schema_name_and_kind(catalog, table)));
        return;
    }
    buffer_add_char(out, '{');
    schema_add_heading(out, catalog, table);
    if (table->column_count)
        (detail == DETAIL_FULL ? schema_add_columns : schema_add_column_types)(out, table);
    names_add_json(out, "primaryKey", table->primary_key);
    schema_add_links(out, table, false, detail);
    if (detail == DETAIL_FULL || engine_in(catalog->engine, ON_DOCUMENTS))
        schema_add_indexes(out, table, detail);
    if (detail == DETAIL_FULL) {
        schema_add_constraints(out, table);
        schema_add_links(out, table, true, detail);
        schema_add_triggers(out, table);
        schema_add_policies(out, table);
        json_add_string_member(out, "valuesFrom", table->values_source);
        json_add_string_member(out, table->is_pattern ? "example" : "definition", table->definition);
        if (table->sampled)
            json_add_integer_member(out, "sampled", (int64_t)table->sampled);
    }
    buffer_add_char(out, '}');
}

void schema_add_routine_json(Buffer *out, const CatalogRoutine *routine, Detail detail) {
    json_open_object(out, NULL);
    json_add_string_member(out, "name", routine->name);
    json_add_string_member(out, "schema", routine->schema);
    json_add_string_member(out, "kind", routine->kind);
    if (detail != DETAIL_NAMES) {
        json_add_string_member(out, "arguments", routine->arguments);
        json_add_string_member(out, "returns", routine->returns);
        json_add_string_member(out, "language", routine->language);
    }
    json_add_string_member(out, "definition", detail == DETAIL_FULL ? routine->definition : NULL);
    buffer_add_char(out, '}');
}
