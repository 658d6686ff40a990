#include "approval/view.h"

#include "approval/impact_view.h"
#include "render/terminal.h"

#include <stdlib.h>

enum {
    VIEW_MAX_LINE_FEEDS = 3,
    VIEW_MAX_SPACE = 64,
    VIEW_EXCERPT_CHARS = 60,
    VIEW_LABEL_COLUMNS = 12,
    VIEW_PURPOSE_CHARS = 500
};

typedef struct {
    const char *label;
    Str text;
} ViewItem;

typedef struct {
    ViewItem *items;
    size_t count;
} ViewList;

typedef struct {
    Arena *arena;
    const char *mark; /* goes before and after whatever stands for something else */
    Buffer character; /* the one at hand, as it is shown */
    ViewList impact, facts, statements, arguments, warnings;
    bool has_escapes, has_folds;
} View;

/* ---- Text made visible */

static Str view_line(Arena *arena, Str text) {
    Buffer line = { .arena = arena };
    terminal_add_line(&line, text);
    return buffer_text(&line);
}

static const char *view_member(Arena *arena, const Json *object, const char *key) {
    return view_line(arena, json_text(json_get(object, key))).ptr;
}

/* Without a line feed after it, a carriage return is no white space: it can end a comment where none seems to end. */
static bool view_starts_with_space(Str text) {
    return text.len && (*text.ptr == ' ' || *text.ptr == '\t' || *text.ptr == '\n' || str_starts_with(text, "\r\n"));
}

static Str view_leading_space(Str text) {
    Str space = { text.ptr, 0 };
    while (view_starts_with_space(str_skip(text, space.len)))
        space.len++;
    return space;
}

/* True if it took an escape. */
static bool view_add_character(View *view, Buffer *out, Str character) {
    view->character.len = 0;
    terminal_add_lines(&view->character, character);
    Str shown = buffer_text(&view->character);
    bool is_escaped = shown.len != character.len;
    if (is_escaped)
        buffer_printf(out, "%s%s%s", view->mark, shown.ptr, view->mark);
    else
        buffer_add(out, character);
    return is_escaped;
}

static void view_add_space(View *view, Buffer *out, Str space) {
    size_t line_feeds = 0;
    for (size_t i = 0; i < space.len; i++)
        line_feeds += space.ptr[i] == '\n';
    view->has_folds |= line_feeds > VIEW_MAX_LINE_FEEDS || space.len > VIEW_MAX_SPACE;
    if (line_feeds > VIEW_MAX_LINE_FEEDS)
        buffer_printf(out, "\n%s[%zu blank lines]%s\n", view->mark, line_feeds - 1, view->mark);
    else if (space.len > VIEW_MAX_SPACE)
        buffer_printf(out, " %s[%zu spaces]%s%c", view->mark, space.len, view->mark, line_feeds ? '\n' : ' ');
    else
        for (size_t i = 0; i < space.len; i++)
            view_add_character(view, out, (Str){ space.ptr + i, 1 });
}

static Str view_block(View *view, Str text) {
    Buffer out = { .arena = view->arena };
    while (text.len) {
        Str space = view_leading_space(text), piece = space.len ? space : utf8_prefix(text, 1);
        if (space.len)
            view_add_space(view, &out, space);
        else if (view_add_character(view, &out, piece))
            view->has_escapes = true;
        text = str_skip(text, piece.len);
    }
    return buffer_text(&out);
}

/* ---- From a request to its view */

static void view_push(View *view, ViewList *list, const char *label, Str text) {
    ViewItem *item = text.len ? ARENA_PUSH(view->arena, list->items, list->count) : NULL;
    if (item)
        *item = (ViewItem){ label, text };
}

static const char *view_class(Arena *arena, const Json *classified) {
    return arena_printf(arena, "%s: %s", view_member(arena, classified, "class"),
                        view_member(arena, classified, "reason"));
}

static const char *view_connection(Arena *arena, const Json *request) {
    return view_member(arena, request, json_get(request, "connection") ? "connection" : "target");
}

static const char *view_connection_in_full(Arena *arena, const Json *request) {
    const char *driver = view_member(arena, request, "driver"), *source = view_member(arena, request, "source");
    if (!json_get(request, "connection"))
        return arena_printf(arena, "the caller's own URI (%s)", driver);
    return arena_printf(arena, "%s (%s%s%s)", view_connection(arena, request), driver, *source ? ", " : "", source);
}

static void view_push_member(View *view, const char *label, const Json *request, const char *key) {
    view_push(view, &view->facts, label, str_of(view_member(view->arena, request, key)));
}

/* With ~ for the home folder, which leaves room for the part that tells projects apart. */
static Str view_project(Arena *arena, const Json *request) {
    Str path = str_of(view_member(arena, request, "project")), rest = path;
    const char *home = getenv("HOME");
    bool is_at_home = home && *home && str_take(&rest, home) && str_starts_with(rest, "/");
    return is_at_home ? str_of(arena_printf(arena, "~%s", rest.ptr)) : path;
}

/* The asker's own words, on one line. They prove nothing, so a long text may be cut. */
static const char *view_purpose(Arena *arena, const Json *request) {
    Str whole = json_text(json_get(request, "purpose")), kept = utf8_prefix(whole, VIEW_PURPOSE_CHARS);
    return whole.len ? arena_printf(arena, "%s%s", view_line(arena, kept).ptr, kept.len < whole.len ? "…" : "") : NULL;
}

static void view_gather_facts(View *view, const Json *request) {
    Arena *arena = view->arena;
    view_push_member(view, "Asked by", request, "asker");
    view_push(view, &view->facts, "Project", view_project(arena, request));
    view_push(view, &view->facts, "Connection", str_of(view_connection_in_full(arena, request)));
    view_push_member(view, "Target", request, "target");
    view_push_member(view, "Search path", request, "searchPath");
    view_push(view, &view->facts, "Class", str_of(view_class(arena, request)));
}

/* For a reader of the facts that knows nothing of impacts. */
static void view_gather_estimate(View *view, const Json *request) {
    int64_t rows;
    const Json *changes = json_get(json_get(request, "impact"), "changes");
    bool is_counted = changes != NULL;
    JSON_EACH (change, changes)
        is_counted &= str_is(json_get_string(change, "basis"), "counted");
    if (json_integer(json_get(request, "estimatedRows"), &rows))
        view_push(view, &view->facts, is_counted ? "Counted" : "Estimate",
                  str_of(arena_printf(view->arena, "%s%lld row%s in all", is_counted ? "" : "about ", (long long)rows,
                                      rows == 1 ? "" : "s")));
}

static void view_take_impact(void *owner, const char *label, Str text) {
    View *view = owner;
    view_push(view, &view->impact, label, text);
}

/* One that is there already is dropped. */
static void view_gather_warnings(View *view, const Json *warnings) {
    JSON_EACH (warning, warnings) {
        Str text = view_line(view->arena, warning->text);
        size_t place = 0;
        while (place < view->warnings.count && !str_equal(view->warnings.items[place].text, text))
            place++;
        if (place == view->warnings.count)
            view_push(view, &view->warnings, "Warning", text);
    }
}

static void view_gather_statements(View *view, const Json *request) {
    const Json *parts = json_get(request, "statements");
    if (!parts)
        view_push(view, &view->statements, "Statement", view_block(view, json_text(json_get(request, "query"))));
    size_t number = 0;
    JSON_EACH (part, parts) {
        const char *label = arena_printf(view->arena, "Statement %zu of %zu (%s)", ++number, (size_t)parts->count,
                                         view_class(view->arena, part));
        view_push(view, &view->statements, label, view_block(view, json_text(json_get(part, "query"))));
    }
}

/* As JSON, so that "1", 1, "null" and null all differ. */
static void view_push_argument(View *view, const char *label, const Json *value) {
    view_push(view, &view->arguments, label, view_block(view, json_compact(view->arena, value)));
}

static void view_gather_arguments(View *view, const Json *request) {
    const Json *arguments = json_get(request, "arguments");
    JSON_EACH (argument, arguments) {
        if (!str_is(argument->key, "params")) {
            view_push_argument(view, view_line(view->arena, argument->key).ptr, argument);
            continue;
        }
        size_t number = 0;
        JSON_EACH (value, argument)
            view_push_argument(view, arena_printf(view->arena, "Parameter %zu", ++number), value);
    }
}

static View view_of(Arena *arena, const Json *request, const char *mark) {
    View view = { .arena = arena, .mark = mark, .character.arena = arena };
    view_gather_facts(&view, request);
    view_gather_statements(&view, request);
    view_gather_arguments(&view, request);
    view_gather_warnings(&view, json_get(request, "warnings"));
    view_gather_warnings(&view, json_get(json_get(request, "impact"), "warnings"));
    if (view.has_escapes)
        view_push(&view, &view.warnings, "Warning",
                  STR("It holds control, invisible or direction characters, which are shown as escapes."));
    if (view.has_folds)
        view_push(&view, &view.warnings, "Warning",
                  STR("It holds long stretches of white space, which are shown as counts in brackets."));
    return view;
}

/* The start of a statement on one line, with a space for each stretch of white space. */
static void view_add_excerpt(Buffer *out, Str text) {
    for (int count = 0; text.len && count < VIEW_EXCERPT_CHARS; count++) {
        Str space = view_leading_space(text), piece = space.len ? space : utf8_prefix(text, 1);
        terminal_add_line(out, space.len ? STR(" ") : piece);
        text = str_skip(text, piece.len);
    }
    buffer_add_string(out, text.len ? "…" : "");
}

void view_add_summary(Buffer *out, const Json *request) {
    Arena *arena = out->arena;
    const Json *arguments = json_get(request, "arguments");
    buffer_printf(out, "%s on %s: ", view_member(arena, request, "class"), view_connection(arena, request));
    if (json_get(arguments, "action"))
        buffer_printf(out, "%s %s ", view_member(arena, arguments, "action"),
                      view_member(arena, arguments, "collection"));
    view_add_excerpt(out, str_trim(json_text(json_get(request, "query"))));
}

/* ---- As text */

typedef struct {
    Buffer *out;
    size_t columns, rows_used;
} ViewPage;

/* The start of line that fits in width, ending after a space where one is near. Never empty. */
static Str view_fitting(Str line, size_t width) {
    size_t end = 0, after_space = 0;
    for (size_t used = 0; end < line.len;) {
        Str character = utf8_prefix(str_skip(line, end), 1);
        used += *character.ptr == '\t' ? 8 : terminal_width(character);
        if (used > width && end)
            return (Str){ line.ptr, after_space > end / 2 ? after_space : end };
        end += character.len;
        after_space = *character.ptr == ' ' ? end : after_space;
    }
    return line;
}

/* Every row starts with a margin of ours, so nothing in a request can pass for a fact, a warning or a prompt. */
static void view_write(ViewPage *page, const char *margin, const char *next_margin, Str text) {
    for (Str line; str_next_field(&text, '\n', &line);)
        do {
            size_t taken = terminal_width(str_of(margin));
            Str row = page->columns ? view_fitting(line, page->columns > taken ? page->columns - taken : 1) : line;
            buffer_printf(page->out, "%s%.*s\n", margin, STR_ARG(row));
            page->rows_used++;
            line = str_skip(line, row.len);
            margin = next_margin;
        } while (line.len);
}

static void view_write_labelled(ViewPage *page, const ViewList *list) {
    Arena *arena = page->out->arena;
    const char *indent = arena_printf(arena, "  %*s ", VIEW_LABEL_COLUMNS, "");
    for (const ViewItem *item = list->items; item && item < list->items + list->count; item++)
        view_write(page, arena_printf(arena, "  %-*s ", VIEW_LABEL_COLUMNS, item->label), indent, item->text);
}

void view_add_text(Buffer *out, const Json *request, size_t columns, size_t rows) {
    Arena *arena = out->arena;
    View view = view_of(arena, request, "");
    ViewPage page = { out, columns, 0 };
    if (view_purpose(arena, request))
        view_push(&view, &view.facts, "Purpose",
                  str_of(arena_printf(arena, "in the asker's own words, \"%s\"", view_purpose(arena, request))));
    view_write_labelled(&page, &view.facts);
    for (size_t i = 0; i < view.statements.count; i++) {
        view_write(&page, "  ", "  ", str_of(view.statements.items[i].label));
        view_write(&page, "    │ ", "    │ ", view.statements.items[i].text);
    }
    view_write_labelled(&page, &view.arguments);
    impact_view_each(arena, json_get(request, "impact"), view_take_impact, &view);
    view_write_labelled(&page, &view.impact);
    view_write_labelled(&page, &view.warnings);
    if (!rows || page.rows_used <= rows)
        return;
    const char *notice = arena_printf(arena,
                                      "This request takes %zu lines, more than the screen shows: scroll up and "
                                      "read all of it. It is for %s, and its class is %s.",
                                      page.rows_used, view_connection(arena, request), view_class(arena, request));
    view_write_labelled(&page, &(ViewList){ &(ViewItem){ "Warning", str_of(notice) }, 1 });
}

void view_add_impact(Buffer *out, const Json *impact) {
    View view = { .arena = out->arena };
    ViewPage page = { out, 0, 0 };
    impact_view_each(out->arena, impact, view_take_impact, &view);
    view_gather_warnings(&view, json_get(impact, "warnings"));
    view_write_labelled(&page, &view.impact);
    view_write_labelled(&page, &view.warnings);
}

/* ---- As JSON */

static void view_add_list(Buffer *out, const char *key, const ViewList *list, bool has_labels) {
    json_open_array(out, key);
    for (size_t i = 0; i < list->count; i++) {
        json_add_comma(out);
        if (has_labels) {
            buffer_add_char(out, '{');
            json_add_string_member(out, "label", list->items[i].label);
            json_add_key(out, "text");
        }
        json_add_string(out, list->items[i].text);
        buffer_add_string(out, has_labels ? "}" : "");
    }
    buffer_add_char(out, ']');
}

void view_add_json(Buffer *out, const Request *request) {
    static const char *const copied[] = { "askedAt", "expiresAt", "class" };
    View view = view_of(out->arena, request->json, VIEW_MARK);
    view_gather_estimate(&view, request->json);
    Buffer summary = { .arena = out->arena };
    view_add_summary(&summary, request->json);
    buffer_add_char(out, '{');
    json_add_string_member(out, "id", request->id.text);
    json_add_string_member(out, "digest", request->digest.hex);
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        json_add_string_member(out, copied[i], view_member(out->arena, request->json, copied[i]));
    json_add_string_member(out, "connection", view_connection(out->arena, request->json));
    json_add_string_member(out, "project", view_member(out->arena, request->json, "project"));
    json_add_string_member(out, "summary", buffer_text(&summary).ptr);
    json_add_string_member(out, "purpose", view_purpose(out->arena, request->json));
    json_add_boolean_member(out, "grantable", json_get(request->json, "grantable") != NULL);
    view_add_list(out, "facts", &view.facts, true);
    view_add_list(out, "statements", &view.statements, true);
    view_add_list(out, "arguments", &view.arguments, true);
    view_add_list(out, "warnings", &view.warnings, false);
    if (json_get(request->json, "impact"))
        json_add_value_member(out, "impact", json_get(request->json, "impact"));
    buffer_add_char(out, '}');
}
