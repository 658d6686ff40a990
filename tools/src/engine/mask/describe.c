/* One table's columns, and which of them are masked. */
#include "base/clock.h"
#include "base/number.h"
#include "engine/mask/survey.h"
#include "guard/sql/names.h"

/* A shadow lists its columns, so an old description can miss a new column but never show one unmasked. */
enum { DESCRIPTION_LASTS_MS = 1000 };

enum {
    DESCRIBED_SCHEMA,
    DESCRIBED_NAME,
    DESCRIBED_KIND,
    DESCRIBED_DEFINITION,
    DESCRIBED_COLUMN,
    DESCRIBED_TYPE,
    DESCRIBED_GENERATION,
    DESCRIBED_IS_KEY,
    DESCRIBED_IS_INVISIBLE,
    DESCRIBED_INDEXES,
};

const MaskColumn *survey_column(const MaskTable *table, const char *name) {
    const MaskColumn *found = NULL;
    for (const MaskColumn *column = table->columns; column < table->columns + table->column_count; column++)
        if (strcmp(column->name, name) == 0 || (!found && str_is_nocase(str_of(name), column->name)))
            found = column;
    return found;
}

/* Moves past the name of a column in the list of CREATE TABLE. */
static void describe_skip_to_column(Arena *arena, Tokenizer *tokenizer, const char *name) {
    Token token = { .kind = TOKEN_WORD };
    for (int depth = 0; token.kind != TOKEN_END;) {
        bool starts_item = depth == 1 && (token.kind == TOKEN_OPEN || token.kind == TOKEN_COMMA);
        tokenizer_next(tokenizer, &token);
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
        if (starts_item && str_is_nocase(str_of(sql_name_of_token(arena, tokenizer->engine, &token)), name))
            return;
    }
}

static bool describe_is_made_from_masked(Session *session, const MaskTable *table, const char *name, Str expression) {
    Arena *arena = &session->call->arena;
    Tokenizer tokenizer = { .engine = session->target->engine, .at = expression.ptr };
    if (mask_dialect(session)->generates_in_definition)
        describe_skip_to_column(arena, &tokenizer, name);
    Token token;
    tokenizer_next(&tokenizer, &token);
    bool is_found = token.kind == TOKEN_END; /* what cannot be read counts against it */
    for (int depth = 0; !is_found && token.kind != TOKEN_END; tokenizer_next(&tokenizer, &token)) {
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
        if (depth < 0 || (!depth && token.kind == TOKEN_COMMA))
            break;
        const MaskColumn *column =
            token_is_name(&token) ? survey_column(table, sql_name_of_token(arena, tokenizer.engine, &token)) : NULL;
        is_found = token_is_flaw(&token) || (column && column->is_masked);
    }
    return is_found;
}

static void describe_mask_generated(Session *session, MaskTable *table, const Rows *rows) {
    for (bool has_grown = table->has_masks; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < table->column_count; i++) {
            MaskColumn *column = &table->columns[i];
            Str expression = rows->items[i].values[DESCRIBED_GENERATION].text;
            if (!column->is_masked && expression.len &&
                describe_is_made_from_masked(session, table, column->name, expression))
                column->is_masked = has_grown = true;
        }
    }
}

static const char *describe_text(Arena *arena, const Row *row, size_t at) {
    return row->values[at].text.len ? arena_string(arena, row->values[at].text) : NULL;
}

static MaskTable *describe_from_rows(Session *session, Arena *arena, const Rows *rows) {
    MaskTable *table = ARENA_NEW(arena, MaskTable);
    MaskColumn *columns = ARENA_ARRAY(arena, MaskColumn, rows->count);
    int64_t kind = MASK_TABLE_OPAQUE;
    if (!table || !columns)
        return NULL;
    const Value *first = rows->items->values;
    number_to_integer(first[DESCRIBED_KIND].text, &kind);
    *table = (MaskTable){ .schema = arena_string(arena, first[DESCRIBED_SCHEMA].text),
                          .name = arena_string(arena, first[DESCRIBED_NAME].text),
                          .kind = (MaskTableKind)kind,
                          .definition = describe_text(arena, rows->items, DESCRIBED_DEFINITION),
                          .columns = columns,
                          .column_count = rows->count,
                          .described_ms = clock_steady_ms() };
    table->is_hidden = survey_holds(session, (MaskName){ table->schema, table->name, NULL });
    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->items[i];
        columns[i] = (MaskColumn){ .name = arena_string(arena, row->values[DESCRIBED_COLUMN].text),
                                   .type = arena_string(arena, row->values[DESCRIBED_TYPE].text),
                                   .indexes = describe_text(arena, row, DESCRIBED_INDEXES),
                                   .is_key = str_is(row->values[DESCRIBED_IS_KEY].text, "1"),
                                   .is_invisible = str_is(row->values[DESCRIBED_IS_INVISIBLE].text, "1") };
        columns[i].is_masked = survey_holds(session, (MaskName){ table->schema, table->name, columns[i].name });
        table->has_masks |= columns[i].is_masked;
    }
    describe_mask_generated(session, table, rows);
    for (size_t i = 0; i < rows->count; i++)
        table->has_masked_index |= columns[i].is_masked && columns[i].indexes;
    return table;
}

static void describe_keep(Session *session, Str key, const Rows *rows) {
    Arena *memory = &session->masks.survey_memory;
    MaskSurvey *survey = session->masks.survey;
    MaskTable *table = describe_from_rows(session, memory, rows);
    if (table && !memory->exhausted && call_ok(session->call) &&
        ARENA_PUSH(memory, survey->tables, survey->table_count)) {
        survey->tables[survey->table_count - 1] = table;
        name_map_put(&survey->places, arena_copy(memory, key), survey->table_count - 1);
    }
    session->call->arena.exhausted |= memory->exhausted;
}

const MaskTable *survey_describe(Session *session, const char *schema, const char *name) {
    Masks *masks = &session->masks;
    Arena *arena = &session->call->arena;
    const MaskSurvey *survey = survey_of(session, schema);
    Str key = str_of(arena_printf(arena, "%s\n%s", schema ? schema : "", name));
    if (!survey)
        return NULL;
    const NameEntry *known = name_map_get(&masks->described, key), *kept = name_map_get(&survey->places, key);
    if (known)
        return masks->tables[known->value];
    if (kept && clock_steady_ms() - survey->tables[kept->value]->described_ms < DESCRIPTION_LASTS_MS)
        return survey->tables[kept->value];

    Rows rows;
    rows_start(&rows, arena, 0);
    if (!survey_ask(session, mask_dialect(session)->describe, schema, name, &rows.sink))
        return NULL;
    MaskTable *table = rows.count ? describe_from_rows(session, arena, &rows) : NULL;
    if (table && table->has_masks && table->kind == MASK_TABLE_PLAIN && call_ok(session->call))
        describe_keep(session, key, &rows);
    masks->described.arena = arena;
    if (ARENA_PUSH(arena, masks->tables, masks->table_count)) {
        masks->tables[masks->table_count - 1] = table;
        name_map_put(&masks->described, key, masks->table_count - 1);
    }
    return call_ok(session->call) ? table : NULL;
}
