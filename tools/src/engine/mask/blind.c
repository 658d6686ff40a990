/* A write runs exactly as it was shown, so it cannot be given pseudonyms. It passes only if it is blind: it may put
 * given values into masked columns, and return those columns as they are, but read them in no other way. */
#include "engine/mask/reach.h"
#include "engine/mask/source.h"
#include "guard/sql/names.h"

#include <stdlib.h>

#define BLIND_ADVICE \
    "Choose the rows by columns that are not masked, such as their ids, and give each masked column a plain value."

typedef struct {
    Veil *veil;
    const Statement *statement;
    Str *skipped; /* the spans that name a column without reading it */
    size_t skipped_count;
    Names returned; /* the columns that RETURNING gives as they are */
    bool returns_all;
} Blindness;

static void blind_skip(Blindness *blindness, Str span) {
    if (span.len && ARENA_PUSH(blindness->veil->arena, blindness->skipped, blindness->skipped_count))
        blindness->skipped[blindness->skipped_count - 1] = span;
}

static Str blind_between(const char *start, const char *end) {
    return (Str){ start, end > start ? (size_t)(end - start) : 0 };
}

/* Literals, placeholders and their punctuation. Anything computed could turn a table of guesses into pseudonyms. */
static bool blind_is_given(const Statement *statement, Str value) {
    Tokenizer tokenizer = sql_tokenizer_at(statement, value.ptr);
    Token before = { .kind = TOKEN_END }, token;
    for (tokenizer_next(&tokenizer, &token); outline_span_holds(value, token.text) && token.kind != TOKEN_END;
         before = token, tokenizer_next(&tokenizer, &token))
        if (token_is_name(&token) && before.kind != TOKEN_CAST &&
            !token_in(&token, "null default true false date timestamp"))
            return false;
    return true;
}

/* ---- What a write names without reading it */

static void blind_skip_targets(Blindness *blindness, const OutlineAssignments *set) {
    const char *at = set->text.ptr;
    for (const OutlineAssignment *each = set->items; each && each < set->items + set->count; each++) {
        if (!each->is_partial)
            blind_skip(blindness, blind_between(at, each->value.ptr));
        at = each->value.ptr + each->value.len;
    }
}

/* The last name of an item that is nothing but names and dots, "*" for all, or else NULL. Where the write has other
 * tables, it must be sure to be the target's. */
static const char *blind_returned_name(const Blindness *blindness, const OutlineWrite *write, Str item) {
    Arena *arena = blindness->veil->arena;
    Tokenizer tokenizer = sql_tokenizer_at(blindness->statement, arena_string(arena, item));
    Token name, next;
    for (size_t dots = 0;; dots++) {
        tokenizer_next(&tokenizer, &name);
        tokenizer_next(&tokenizer, &next);
        if (!token_is_name(&name) || next.kind != TOKEN_DOT)
            break;
        if ((write->from.ptr || write->tables.ptr) &&
            (dots || !str_is(str_of(sql_name_of_token(arena, tokenizer.engine, &name)), usage_label(write->targets))))
            return NULL;
    }
    if (next.kind != TOKEN_END || !(token_is_name(&name) || token_is_symbol(&name, '*')))
        return NULL;
    return token_is_name(&name) ? sql_name_of_token(arena, tokenizer.engine, &name) : "*";
}

/* Only the target's own columns, since any other name may be a whole row or a function of one. */
static void blind_skip_returned(Blindness *blindness, const OutlineWrite *write, const MaskTable *target) {
    for (Str rest = write->returning, item; rest.ptr && outline_next_item(blindness->statement, &rest, &item);) {
        const char *name = blind_returned_name(blindness, write, item);
        bool is_all = str_is(str_of(name), "*") && !write->from.ptr;
        if (!is_all && !(name && survey_column(target, name)))
            continue;
        blind_skip(blindness, item);
        blindness->returns_all |= is_all;
        names_add(blindness->veil->arena, &blindness->returned, name);
    }
}

/* ---- What it puts into masked columns */

static void blind_check_value(Blindness *blindness, const MaskTable *table, const MaskColumn *column, Str value) {
    blindness->veil->gives_values |= column && column->is_masked;
    if (column && column->is_masked && !(value.ptr && blind_is_given(blindness->statement, value)))
        veil_object(blindness->veil, BLIND_ADVICE, "it computes values for the masked column %s.%s", table->name,
                    column->name);
}

static void blind_check_assignments(Blindness *blindness, const MaskTable *table, const OutlineAssignments *set) {
    for (size_t i = 0; i < set->count; i++)
        blind_check_value(blindness, table, survey_column(table, set->items[i].column), set->items[i].value);
}

static const MaskColumn *blind_inserted_column(const MaskTable *table, Names columns, size_t place) {
    if (columns.count)
        return place < columns.count ? survey_column(table, columns.items[place]) : NULL;
    return place < table->column_count ? &table->columns[place] : NULL;
}

static void blind_check_inserted(Blindness *blindness, const MaskTable *table, const OutlineWrite *write) {
    const Statement *statement = blindness->statement;
    for (size_t place = 0; write->source.ptr && !write->row_count && place < table->column_count; place++)
        blind_check_value(blindness, table, blind_inserted_column(table, write->columns, place), (Str){ NULL, 0 });
    for (Str rows = write->rows, row; rows.ptr && outline_next_item(statement, &rows, &row);) {
        Str values = outline_inside(statement, row), value;
        for (size_t place = 0; outline_next_item(statement, &values, &value); place++)
            blind_check_value(blindness, table, blind_inserted_column(table, write->columns, place), value);
    }
}

static void blind_study_target(Blindness *blindness, const OutlineWrite *write, const OutlineRelation *relation) {
    Veil *veil = blindness->veil;
    unsigned bits = survey_name(veil->session, relation->schema, relation->name);
    const MaskTable *table = bits & (NAME_IS_GUARDED | NAME_IS_DERIVED | NAME_HAS_TRIGGERS)
                                 ? survey_describe(veil->session, relation->schema, relation->name)
                                 : NULL;
    Reach reach = { .session = veil->session };
    if (table && bits & NAME_HAS_TRIGGERS && reach_through_triggers(&reach, table))
        veil_object(veil, NULL, "it %s", reach.way);
    if (!table || !table->has_masks)
        return;
    blind_check_assignments(blindness, table, &write->set);
    blind_check_assignments(blindness, table, &write->conflict.set);
    blind_check_inserted(blindness, table, write);
    if (veil->gives_values && write->conflict.action > CONFLICT_STOPS)
        veil_object(veil, "Write a plain INSERT or UPDATE.",
                    "its count would tell whether \"%s\" has the masked values that it gives", table->name);
    for (size_t i = 0; i < write->arm_count; i++)
        if (!write->arms[i].columns.count && write->arms[i].values.ptr)
            veil_object(veil, "List the columns that it inserts.",
                        "it inserts into every column of masked table \"%s\"", table->name);
    if (write->columns.count && write->source.ptr)
        blind_skip(blindness, blind_between(relation->item.ptr + relation->item.len, write->source.ptr));
    if (write->target_count == 1 && !write->is_nested && !blindness->statement->outline->explained.ptr)
        blind_skip_returned(blindness, write, table);
    for (const MaskColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        bool is_returned = blindness->returns_all;
        for (size_t i = 0; i < blindness->returned.count; i++)
            is_returned |= survey_column(table, blindness->returned.items[i]) == column;
        if (column->is_masked && is_returned) {
            veil_touch(veil, table->name, column->name);
            names_add(veil->arena, &veil->veiled, column->name);
        }
        if (column->is_masked && column->is_key)
            names_add(veil->arena, &veil->veiled, "lastInsertId");
    }
}

/* ---- The whole of it */

static int blind_compare_spans(const void *left, const void *right) {
    const Str *a = left, *b = right;
    return (a->ptr > b->ptr) - (a->ptr < b->ptr);
}

/* A plain INSERT cannot see the table that it fills, whatever names its query uses. */
static bool blind_only_fills(const Outline *outline, const OutlineRelation *relation) {
    const OutlineWrite *write = outline->write;
    return write && relation->place == PLACE_TARGET && outline_span_holds(write->text, relation->text) &&
           relation->text.ptr == write->targets->text.ptr && write->source.ptr && !write->conflict.text.ptr &&
           !write->returning.ptr;
}

/* These give a table's rows another name or another home, where no rule would follow them. */
static bool blind_moves_rows(const Usage *usage, const Statement *statement) {
    static const char *const words[] = { "rename",   "inherit",   "attach", "detach",
                                         "exchange", "partition", "schema", "convert" };
    bool is_ddl = statement->outline->ddl.kind != NULL;
    for (size_t i = 0; is_ddl && i < COUNT_OF(words); i++)
        if (usage_of_name(usage, words[i]))
            return true;
    return false;
}

static void blind_check_source(Veil *veil, const MaskSources *sources, const MaskSource *source) {
    const MaskTable *table = source->table;
    if (source->view)
        veil_object(veil, "Use the view's tables instead.", "view \"%s\" reads masked columns", table->name);
    if (source->listing && sources->statement->verdict.class == CLASS_READ)
        veil_object(veil, NULL, "it would list hidden tables");
    if (!table || !table->has_masks || blind_only_fills(sources->statement->outline, source->relation))
        return;
    if (source->used.count)
        veil_object(veil, BLIND_ADVICE, "it reads the masked column %s.%s", table->name, source->used.items[0]);
    else if (blind_moves_rows(&sources->usage, sources->statement) || source->relation->is_narrowed)
        veil_object(veil, NULL, "it renames, moves or partitions masked table \"%s\"", table->name);
    else if (sources->usage.has_odd_name)
        veil_object(veil, "Spell each name plainly.", "one of its names could mean a masked column of \"%s\"",
                    table->name);
}

bool blind_judge(Veil *veil, const Statement *statement) {
    const Outline *outline = statement->outline;
    Blindness blindness = { .veil = veil, .statement = statement };
    for (const OutlineWrite *write = outline->writes; write && write < outline->writes + outline->write_count;
         write++) {
        blind_skip_targets(&blindness, &write->set);
        blind_skip_targets(&blindness, &write->conflict.set);
        for (size_t i = 0; i < write->target_count; i++)
            blind_study_target(&blindness, write, &write->targets[i]);
    }
    if (blindness.skipped_count)
        qsort(blindness.skipped, blindness.skipped_count, sizeof *blindness.skipped, blind_compare_spans);
    const MaskSources *sources = sources_of(veil, statement, blindness.skipped, blindness.skipped_count);
    for (size_t i = 0; sources && i < sources->count && !veil->is_forbidden; i++)
        blind_check_source(veil, sources, &sources->items[i]);
    /* Nobody is asked about a file of reads, so it must not tell what a read by itself cannot. */
    if (sources && sources->may_follow_masks && veil->statement->verdict.class == CLASS_READ)
        veil_object(veil, NULL, "an index could give its rows in the order of a masked column");
    return call_ok(veil->session->call);
}
