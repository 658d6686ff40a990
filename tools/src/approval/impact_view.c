#include "approval/impact_view.h"

#include "engine/change/impact.h"
#include "render/terminal.h"

/* A prompt has little room, and the page and the JSON have all of it. */
enum { IMPACT_VIEW_VALUE_CHARS = 48, IMPACT_VIEW_COLUMNS = 6, IMPACT_VIEW_STATEMENTS = 40 };

static void impact_view_add_member(Buffer *out, const char *before, const Json *object, const char *key) {
    const Json *member = json_get(object, key);
    if (json_is(member, JSON_STRING) || json_is(member, JSON_NUMBER)) {
        buffer_add_string(out, before);
        terminal_add_line(out, member->text);
    }
}

/* ---- Changes */

static void impact_view_add_change(Buffer *out, const Json *change) {
    int64_t rows;
    impact_view_add_member(out, "", change, "action");
    impact_view_add_member(out, " ", change, "kind");
    impact_view_add_member(out, " ", change, "table");
    buffer_add(out, STR(": "));
    if (json_integer(json_get(change, "rows"), &rows))
        buffer_printf(out, "%s%s ", json_get(change, "atMost") ? "at most " : "", impact_figure(out->arena, rows));
    impact_view_add_member(out, "", change, "basis");
    impact_view_add_member(out, ", via ", change, "via");
}

/* ---- The sample */

/* As JSON, so that "1", 1, "null" and null all differ. */
static void impact_view_add_value(Buffer *out, const Json *value) {
    terminal_add_line(out,
                      value ? str_of(text_excerpt(out->arena, json_compact(out->arena, value), IMPACT_VIEW_VALUE_CHARS))
                            : STR("(none)"));
}

static void impact_view_add_cell(Buffer *out, size_t place, const Json *cell) {
    buffer_add_string(out, place ? ", " : "");
    terminal_add_line(out, cell->key);
    buffer_add_char(out, ' ');
}

/* Those that the key has shown already are left out. */
static void impact_view_add_cells(Buffer *out, const Json *cells, const Json *key) {
    size_t place = 0;
    JSON_EACH (cell, cells) {
        if (json_get(key, cell->key.ptr))
            continue;
        if (place == IMPACT_VIEW_COLUMNS) {
            buffer_add(out, STR(", …"));
            return;
        }
        buffer_add_string(out, place || !key ? "" : ": ");
        impact_view_add_cell(out, place++, cell);
        impact_view_add_value(out, cell);
    }
}

static void impact_view_add_differences(Buffer *out, const Json *before, const Json *after) {
    size_t place = 0;
    buffer_add_string(out, before->count || after->count ? ": " : ": no value changes");
    JSON_EACH (cell, before) {
        impact_view_add_cell(out, place++, cell);
        impact_view_add_value(out, cell);
        buffer_add(out, STR(" → "));
        impact_view_add_value(out, json_get(after, cell->key.ptr));
    }
    JSON_EACH (cell, after)
        if (!json_get(before, cell->key.ptr)) {
            impact_view_add_cell(out, place++, cell);
            buffer_add(out, STR("(none) → "));
            impact_view_add_value(out, cell);
        }
}

static void impact_view_add_sample(Buffer *out, const Json *sample) {
    const Json *key = json_get(sample, "key"), *before = json_get(sample, "before"), *after = json_get(sample, "after");
    bool had_row = json_is(before, JSON_OBJECT), has_row = json_is(after, JSON_OBJECT);
    impact_view_add_member(out, !had_row ? "+ " : !has_row ? "- " : "~ ", sample, "table");
    if (json_is(key, JSON_OBJECT) && key->count) {
        buffer_add(out, STR(" ("));
        impact_view_add_cells(out, key, NULL);
        buffer_add_char(out, ')');
    }
    if (had_row && has_row)
        impact_view_add_differences(out, before, after);
    else
        impact_view_add_cells(out, had_row ? before : after, key ? key : &(Json){ 0 });
}

/* ---- A file's statements */

static void impact_view_add_statement(Buffer *out, const Json *statement) {
    bool has_line = json_get(statement, "line") != NULL;
    impact_view_add_member(out, has_line ? "line " : "statement ", statement, has_line ? "line" : "number");
    impact_view_add_member(out, ", ", statement, "class");
    impact_view_add_member(out, ": ", statement, "summary");
    JSON_EACH (warning, json_get(statement, "warnings")) {
        buffer_add(out, STR("\n  "));
        terminal_add_line(out, warning->text);
    }
    buffer_add_char(out, '\n');
}

/* The dangerous ones first. */
static Str impact_view_statements(Arena *arena, const Json *impact) {
    static const char *const classes[] = { "destructive", "write", "unproven", "read" };
    Buffer out = { .arena = arena };
    int64_t count = 0, shown = 0;
    json_integer(json_get(impact, "statementCount"), &count);
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        JSON_EACH (statement, json_get(impact, "statements"))
            if (shown < IMPACT_VIEW_STATEMENTS && str_is(json_get_string(statement, "class"), classes[i])) {
                impact_view_add_statement(&out, statement);
                shown++;
            }
    if (shown < count)
        buffer_printf(&out, "and %s more", impact_figure(arena, count - shown));
    return buffer_text(&out);
}

/* ---- All of it */

static void impact_view_add_name(Buffer *out, const Json *name) {
    terminal_add_line(out, name->text);
}

static Str impact_view_list(Arena *arena, const Json *list, void (*add)(Buffer *, const Json *), const char *between) {
    Buffer out = { .arena = arena };
    JSON_EACH (item, list) {
        add(&out, item);
        buffer_add_string(&out, item->next ? between : "");
    }
    return buffer_text(&out);
}

void impact_view_each(Arena *arena, const Json *impact, void (*take)(void *owner, const char *label, Str text),
                      void *owner) {
    Buffer summary = { .arena = arena };
    impact_view_add_member(&summary, "", impact, "summary");
    take(owner, "Impact", buffer_text(&summary));
    take(owner, "Changes", impact_view_list(arena, json_get(impact, "changes"), impact_view_add_change, "\n"));
    take(owner, "Sample", impact_view_list(arena, json_get(impact, "sample"), impact_view_add_sample, "\n"));
    take(owner, "Triggers", impact_view_list(arena, json_get(impact, "triggers"), impact_view_add_name, ", "));
    take(owner, "Statements", impact_view_statements(arena, impact));
}
