/* The text form of a table: one line in a summary, or a block in full. */
#include "engine/catalog/values.h"
#include "tool/schema/forms.h"

#include "guard/sql/names.h"
#include "render/terminal.h"

typedef struct {
    Buffer *out;
    const Catalog *catalog;
    const CatalogTable *table;
} SchemaText;

/* The text comes from the database. Nothing is added where it is NULL. */
static void schema_say(const SchemaText *form, const char *lead, const char *text) {
    if (text) {
        buffer_add_string(form->out, lead);
        terminal_add_line(form->out, str_of(text));
    }
}

static void schema_say_name(const SchemaText *form, const char *lead, const char *name) {
    schema_say(form, lead, name ? sql_name(form->catalog->arena, form->catalog->engine, name) : NULL);
}

static void schema_say_list(const SchemaText *form, const char *lead, Names items,
                            void (*say)(const SchemaText *, const char *, const char *)) {
    buffer_printf(form->out, "%s(", lead);
    for (size_t i = 0; i < items.count; i++)
        say(form, i ? ", " : "", items.items[i]);
    buffer_add_char(form->out, ')');
}

static void schema_say_string(const SchemaText *form, const char *lead, const char *text) {
    schema_say(form, lead, sql_quoted(form->catalog->arena, '\'', text));
}

static void schema_say_columns_of(const SchemaText *form, const char *lead, const CatalogTable *table, Names columns) {
    schema_say(form, lead, table->label);
    if (columns.count)
        schema_say_list(form, "", columns, schema_say_name);
}

/* ---- The heading */

const char *schema_name_and_kind(const Catalog *catalog, const CatalogTable *table) {
    bool is_usual = strcmp(table->kind, catalog_noun(catalog)) == 0;
    return is_usual ? table->label : arena_printf(catalog->arena, "%s [%s]", table->label, table->kind);
}

static void schema_say_heading(const SchemaText *form) {
    const CatalogTable *table = form->table;
    schema_say(form, "", schema_name_and_kind(form->catalog, table));
    if (table->rows >= 0)
        buffer_printf(form->out, " (%s%lld %s%s)", table->has_more_rows ? "at least " : "~", (long long)table->rows,
                      form->catalog->session->engine->row_noun, table->rows == 1 ? "" : "s");
    if (table->row_security)
        buffer_printf(form->out, " [row security: %s]", table->row_security);
}

static void schema_say_column(const SchemaText *form, const char *lead, const CatalogColumn *column) {
    schema_say_name(form, lead, column->name);
    schema_say(form, *column->type ? " " : "", column->type);
}

static void schema_say_index(const SchemaText *form, const char *lead, const CatalogIndex *index, bool is_named) {
    buffer_printf(form->out, "%s%s", lead,
                  index->is_primary  ? "primary key"
                  : index->is_unique ? "unique index"
                                     : "index");
    schema_say_name(form, " ", is_named ? index->name : NULL);
    schema_say_list(form, " ", index->parts, schema_say);
    schema_say(form, " ", index->detail);
}

/* ---- The summary */

static void schema_say_summary(const SchemaText *form) {
    const CatalogTable *table = form->table;
    for (size_t i = 0; i < table->column_count; i++) {
        const CatalogColumn *column = &table->columns[i];
        schema_say_column(form, i ? ", " : ": ", column);
        if (names_contain(table->primary_key, column->name))
            buffer_add_string(form->out, " PK");
        for (const CatalogLink *link = table->links_out; link; link = link->next_out)
            if (link->from_columns.count == 1 && names_contain(link->from_columns, column->name))
                schema_say_columns_of(form, " -> ", link->to, link->to_columns);
    }
    for (const CatalogLink *link = table->links_out; link; link = link->next_out)
        if (link->from_columns.count > 1) {
            schema_say_list(form, "; ", link->from_columns, schema_say_name);
            schema_say_columns_of(form, " -> ", link->to, link->to_columns);
        }
    for (size_t i = 0; engine_in(form->catalog->engine, ON_DOCUMENTS) && i < table->index_count; i++)
        if (!table->indexes[i].is_primary)
            schema_say_index(form, "; ", &table->indexes[i], false);
    schema_say(form, " -- ", table->comment);
}

/* ---- In full */

#define SCHEMA_NEW_LINE "\n  "

int schema_permille(double share) {
    int rounded = (int)(share * 1000 + 0.5);
    return rounded == 0 && share > 0 ? 1 : rounded == 1000 && share < 1 ? 999 : rounded;
}

static void schema_say_share(const SchemaText *form, double share) {
    int permille = schema_permille(share);
    buffer_printf(form->out, " %d", permille / 10);
    if (permille % 10)
        buffer_printf(form->out, ".%d", permille % 10);
    buffer_add_char(form->out, '%');
}

static void schema_say_held(const SchemaText *form, const ColumnValues *held) {
    buffer_add_string(form->out, SCHEMA_NEW_LINE "  null");
    schema_say_share(form, held->null_share);
    buffer_add_string(form->out, held->is_masked ? "; masked" : "");
    if (held->distinct > held->common_count) {
        buffer_printf(form->out, "; %zu different", held->distinct);
        schema_say(form, ", from ", held->min);
        schema_say(form, " to ", held->max);
    }
    for (size_t i = 0; i < held->common_count; i++) {
        schema_say(form, i ? ", " : "; ", held->common[i].json);
        schema_say_share(form, held->common[i].share);
    }
    for (size_t i = 0; i < held->keys.count; i++)
        schema_say(form, i ? ", " : "; keys ", held->keys.items[i]);
    buffer_add_string(form->out, held->has_more_keys ? " and more" : "");
}

static void schema_say_described_column(const SchemaText *form, const CatalogColumn *column) {
    schema_say_column(form, SCHEMA_NEW_LINE, column);
    if (column->values.count)
        schema_say_list(form, " enum ", column->values, schema_say_string);
    if (!column->is_nullable && engine_in(form->catalog->engine, ON_SQL) && !form->table->is_view)
        buffer_add_string(form->out, " not null");
    schema_say(form, " default ", column->default_value);
    schema_say(form, " ", column->generated);
    schema_say(form, " -- ", column->comment);
    if (column->held)
        schema_say_held(form, column->held);
}

static void schema_say_indexes(const SchemaText *form) {
    const CatalogTable *table = form->table;
    bool has_primary_index = false;
    for (size_t i = 0; i < table->index_count; i++)
        if (table->indexes[i].is_primary) {
            bool has_own_name = !str_is(str_of(table->indexes[i].name), "PRIMARY");
            schema_say_index(form, SCHEMA_NEW_LINE, &table->indexes[i], has_own_name);
            has_primary_index = true;
        }
    if (table->primary_key.count && !has_primary_index)
        schema_say_list(form, SCHEMA_NEW_LINE "primary key ", table->primary_key, schema_say_name);
    for (size_t i = 0; i < table->index_count; i++)
        if (!table->indexes[i].is_primary)
            schema_say_index(form, SCHEMA_NEW_LINE, &table->indexes[i], true);
}

static void schema_say_actions(const SchemaText *form, const CatalogLink *link) {
    schema_say(form, " on delete ", link->on_delete);
    schema_say(form, " on update ", link->on_update);
    buffer_add_string(form->out, link->is_on_partitions ? " (declared on partitions)" : "");
}

static void schema_say_links(const SchemaText *form) {
    for (const CatalogLink *link = form->table->links_out; link; link = link->next_out) {
        buffer_add_string(form->out, SCHEMA_NEW_LINE "foreign key");
        schema_say_name(form, " ", link->name);
        schema_say_list(form, " ", link->from_columns, schema_say_name);
        schema_say_columns_of(form, " -> ", link->to, link->to_columns);
        schema_say_actions(form, link);
    }
    for (const CatalogLink *link = form->table->links_in; link; link = link->next_in) {
        if (link->from->root)
            continue;
        schema_say_columns_of(form, SCHEMA_NEW_LINE "referenced by ", link->from, link->from_columns);
        schema_say_list(form, " -> ", link->to_columns, schema_say_name);
        schema_say_actions(form, link);
    }
}

static void schema_say_lines(const SchemaText *form, const char *lead, const char *text) {
    for (Str rest = str_trim(str_of(text)), line; str_next_field(&rest, '\n', &line);) {
        buffer_add_string(form->out, lead);
        terminal_add_lines(form->out, line);
        lead = SCHEMA_NEW_LINE "  ";
    }
}

Names schema_trigger_events(Arena *arena, const CatalogTrigger *trigger) {
    static const char *const names[] = { "insert", "update", "delete", "truncate" };
    Names events = { 0 };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (trigger->events >> i & 1)
            names_add(arena, &events, names[i]);
    return events;
}

static void schema_say_trigger(const SchemaText *form, const CatalogTrigger *trigger) {
    Arena *arena = form->out->arena;
    schema_say_name(form, trigger->is_rule ? SCHEMA_NEW_LINE "rule " : SCHEMA_NEW_LINE "trigger ", trigger->name);
    buffer_printf(form->out, " %s %s%s", trigger->timing,
                  names_join(arena, schema_trigger_events(arena, trigger), " or "),
                  trigger->is_disabled ? " (disabled)" : "");
    schema_say_lines(form, ": ", trigger->definition);
}

static void schema_say_policy(const SchemaText *form, const CatalogPolicy *policy) {
    schema_say_name(form, policy->is_restrictive ? SCHEMA_NEW_LINE "restrictive policy " : SCHEMA_NEW_LINE "policy ",
                    policy->name);
    schema_say(form, " for ", policy->command);
    for (size_t i = 0; i < policy->roles.count; i++)
        schema_say(form, i ? ", " : " to ", policy->roles.items[i]);
    schema_say(form, " using ", policy->filter);
    schema_say(form, " with check ", policy->check);
    buffer_add_string(form->out, policy->applies ? "" : " (does not apply to this role)");
}

static void schema_say_in_full(const SchemaText *form) {
    const CatalogTable *table = form->table;
    if (table->sampled)
        buffer_printf(form->out, ", fields from a sample of %zu", table->sampled);
    schema_say(form, " -- ", table->comment);
    for (size_t i = 0; i < table->column_count; i++)
        schema_say_described_column(form, &table->columns[i]);
    schema_say_indexes(form);
    for (size_t i = 0; i < table->constraint_count; i++) {
        buffer_add_string(form->out, SCHEMA_NEW_LINE "constraint");
        schema_say_name(form, " ", table->constraints[i].name);
        schema_say(form, " ", table->constraints[i].definition);
    }
    schema_say_links(form);
    for (size_t i = 0; i < table->trigger_count; i++)
        schema_say_trigger(form, &table->triggers[i]);
    for (size_t i = 0; i < table->policy_count; i++)
        schema_say_policy(form, &table->policies[i]);
    schema_say_lines(
        form, table->is_pattern ? SCHEMA_NEW_LINE "example: " : SCHEMA_NEW_LINE "definition: ", table->definition);
    schema_say(form, SCHEMA_NEW_LINE "values from ", table->values_source);
}

void schema_add_text(Buffer *out, const Catalog *catalog, const CatalogTable *table, Detail detail) {
    const SchemaText form = { out, catalog, table };
    if (detail == DETAIL_NAMES) {
        schema_say(&form, "", schema_name_and_kind(catalog, table));
    } else {
        schema_say_heading(&form);
        (detail == DETAIL_FULL ? schema_say_in_full : schema_say_summary)(&form);
    }
    buffer_add_char(out, '\n');
}

void schema_add_routine_text(Buffer *out, const CatalogRoutine *routine, Detail detail) {
    const SchemaText form = { .out = out };
    schema_say(&form, "", routine->label);
    if (detail != DETAIL_NAMES) {
        schema_say(&form, "(", str_of(routine->arguments).ptr);
        buffer_add_char(out, ')');
        schema_say(&form, " returns ", routine->returns);
    }
    buffer_printf(out, " [%s]", routine->kind);
    schema_say_lines(&form, SCHEMA_NEW_LINE "definition: ", detail == DETAIL_FULL ? routine->definition : NULL);
    buffer_add_char(out, '\n');
}
