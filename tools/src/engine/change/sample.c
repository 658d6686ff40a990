/* The first rows that a write changes, as they are and as they will be. */
#include "engine/change/sql.h"

#include "render/cell.h"

enum { SAMPLE_MOST_COLUMNS = 100, SAMPLE_CELL_CHARS = 200 };

typedef enum { SIDE_KEY, SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT } SampleSide;

/* A column of the sample. On each side it has a place in the read's rows, or 0. */
typedef struct {
    const ChangeColumn *column;
    const RootValue *value; /* or NULL */
    size_t places[SIDE_COUNT];
} SampleColumn;

typedef struct {
    Arena *arena;
    const Root *root;
    SampleColumn *columns;
    size_t count;
    Names list; /* of the read */
} SampleRead;

static size_t sample_select(SampleRead *sample, const char *expression) {
    names_add(sample->arena, &sample->list,
              arena_printf(sample->arena, "%s AS agentdb_%zu", expression, sample->list.count));
    return sample->list.count - 1;
}

static void sample_choose_column(SampleRead *sample, const ChangeColumn *column, bool is_key) {
    const Root *root = sample->root;
    SampleColumn chosen = { .column = column, .value = root_value(root, column) };
    bool has_before =
        root->action == CHANGE_DELETE ? !column->is_invisible : root->action == CHANGE_UPDATE && chosen.value;
    if (!is_key && ((!has_before && !chosen.value) || sample->count >= SAMPLE_MOST_COLUMNS))
        return;
    if (chosen.value && chosen.value->sql && !chosen.value->varies)
        chosen.places[SIDE_AFTER] = sample_select(sample, chosen.value->sql);
    size_t old = root->action == CHANGE_INSERT
                     ? 0
                     : sample_select(sample, arena_printf(sample->arena, "%s.%s", root->alias, column->sql));
    chosen.places[SIDE_BEFORE] = has_before ? old : 0;
    chosen.places[SIDE_KEY] = !is_key ? 0 : old ? old : chosen.places[SIDE_AFTER];
    if (ARENA_PUSH(sample->arena, sample->columns, sample->count))
        sample->columns[sample->count - 1] = chosen;
}

static bool sample_stays(const SampleColumn *column, const Row *row) {
    const Value *before = &row->values[column->places[SIDE_BEFORE]], *after = &row->values[column->places[SIDE_AFTER]];
    return column->places[SIDE_BEFORE] && column->places[SIDE_AFTER] && !before->is_partial &&
           (before->kind == VALUE_NULL) == (after->kind == VALUE_NULL) && str_equal(before->text, after->text);
}

/* What only the write itself will work out is shown as the statement's own words for it. */
static void sample_add_cell(Buffer *object, const SampleColumn *column, SampleSide side, const Row *row) {
    Cell cell;
    if (column->places[side]) {
        json_add_key(object, column->column->name);
        cell_set(&cell, object->arena, &row->values[column->places[side]], SAMPLE_CELL_CHARS);
        cell_add_json(object, &cell);
    } else if (side == SIDE_AFTER && column->value && column->value->text.ptr) {
        json_add_key(object, column->column->name);
        buffer_add(object, STR("{\"$expression\":"));
        cell_set(&cell, object->arena, &(Value){ .kind = VALUE_TEXT, .text = column->value->text }, SAMPLE_CELL_CHARS);
        cell_add_json(object, &cell);
        buffer_add_char(object, '}');
    }
}

static Str sample_object(const SampleRead *sample, SampleSide side, const Row *row) {
    ChangeAction action = sample->root->action;
    if (side == (action == CHANGE_INSERT ? SIDE_BEFORE : SIDE_AFTER) && action != CHANGE_UPDATE)
        return (Str){ 0 };
    Buffer object = { .arena = sample->arena };
    buffer_add_char(&object, '{');
    for (size_t i = 0; i < sample->count; i++)
        if (side == SIDE_KEY || !sample_stays(&sample->columns[i], row))
            sample_add_cell(&object, &sample->columns[i], side, row);
    buffer_add_char(&object, '}');
    return buffer_text(&object);
}

/* A join, or two arms of a MERGE, can give a row again. */
static bool sample_is_there(const Impact *impact, const ImpactSample *row) {
    for (size_t i = 0; row->before.ptr && row->key.len > 2 && i < impact->sample_count; i++)
        if (impact->samples[i].table == row->table && str_equal(impact->samples[i].key, row->key))
            return true;
    return false;
}

int64_t assess_sample(Assessment *assessment, const ChangeWalk *walk, const Root *root) {
    Impact *impact = assessment->impact;
    const ChangeTable *table = root->table;
    SampleRead sample = { .arena = assessment->source.arena, .root = root };
    if (!root->from || root->doubt.level == DOUBT_ALL || root->is_widened || impact->sample_count == IMPACT_SAMPLE_ROWS)
        return -1;
    sample_select(&sample, "1");
    for (size_t i = 0; i < table->column_count; i++)
        sample_choose_column(&sample, &table->columns[i],
                             change_names_hold(assessment->tables, table->key, table->columns[i].name));

    /* What an insert may leave out or refer to, a read cannot always follow, so that failure tells nothing. */
    Rows rows;
    if (!assess_ask(assessment, root_select(walk, root, names_join(sample.arena, sample.list, ", ")),
                    IMPACT_SAMPLE_ROWS, words_contain("insert replace", str_of(root->write->verb)), &rows))
        return -1;
    for (size_t i = 0; sample.list.count > 1 && i < rows.count; i++) {
        const Row *row = &rows.items[i];
        ImpactSample shown = { table->label,
                               sample_object(&sample, SIDE_KEY, row),
                               sample_object(&sample, SIDE_BEFORE, row),
                               sample_object(&sample, SIDE_AFTER, row),
                               table->schema,
                               table->name };
        if (!sample_is_there(impact, &shown))
            impact_add_sample(impact, shown);
    }
    return rows.has_more || (rows.count > 1 && (root->repeats || root->count)) ? -1 : (int64_t)rows.count;
}
