/* The page's files, which the amalgamation puts here. A new one needs a row. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

/* Each file's name, then its text in pieces, then NULL. A second NULL ends them all. */
// clang-format off
static const char *const ui_files[] = {
    "api.js",
    /* embed: front/page/assets/api.js */
    NULL, "app.js",
    /* embed: front/page/assets/app.js */
    NULL, "base.css",
    /* embed: front/page/assets/base.css */
    NULL, "connection_forms.js",
    /* embed: front/page/assets/connection_forms.js */
    NULL, "connections.js",
    /* embed: front/page/assets/connections.js */
    NULL, "diagram.js",
    /* embed: front/page/assets/diagram.js */
    NULL, "dialog.js",
    /* embed: front/page/assets/dialog.js */
    NULL, "dom.js",
    /* embed: front/page/assets/dom.js */
    NULL, "editor.js",
    /* embed: front/page/assets/editor.js */
    NULL, "exact.js",
    /* embed: front/page/assets/exact.js */
    NULL, "grants.js",
    /* embed: front/page/assets/grants.js */
    NULL, "grid.js",
    /* embed: front/page/assets/grid.js */
    NULL, "health.js",
    /* embed: front/page/assets/health.js */
    NULL, "hints.js",
    /* embed: front/page/assets/hints.js */
    NULL, "history.js",
    /* embed: front/page/assets/history.js */
    NULL, "icon.svg",
    /* embed: front/page/assets/icon.svg */
    NULL, "impact.js",
    /* embed: front/page/assets/impact.js */
    NULL, "index.html",
    /* embed: front/page/assets/index.html */
    NULL, "live.js",
    /* embed: front/page/assets/live.js */
    NULL, "masks.js",
    /* embed: front/page/assets/masks.js */
    NULL, "memory.js",
    /* embed: front/page/assets/memory.js */
    NULL, "pickers.js",
    /* embed: front/page/assets/pickers.js */
    NULL, "projects.js",
    /* embed: front/page/assets/projects.js */
    NULL, "query.js",
    /* embed: front/page/assets/query.js */
    NULL, "request_card.js",
    /* embed: front/page/assets/request_card.js */
    NULL, "requests.css",
    /* embed: front/page/assets/requests.css */
    NULL, "requests.js",
    /* embed: front/page/assets/requests.js */
    NULL, "result.js",
    /* embed: front/page/assets/result.js */
    NULL, "rows.css",
    /* embed: front/page/assets/rows.css */
    NULL, "spreadsheet.js",
    /* embed: front/page/assets/spreadsheet.js */
    NULL, "status.js",
    /* embed: front/page/assets/status.js */
    NULL, "steady.js",
    /* embed: front/page/assets/steady.js */
    NULL, "store.js",
    /* embed: front/page/assets/store.js */
    NULL, "structure.js",
    /* embed: front/page/assets/structure.js */
    NULL, "table.js",
    /* embed: front/page/assets/table.js */
    NULL, "table_filter.js",
    /* embed: front/page/assets/table_filter.js */
    NULL, "table_rows.js",
    /* embed: front/page/assets/table_rows.js */
    NULL, "tables.js",
    /* embed: front/page/assets/tables.js */
    NULL, "text.js",
    /* embed: front/page/assets/text.js */
    NULL, "undo.js",
    /* embed: front/page/assets/undo.js */
    NULL, "value.js",
    /* embed: front/page/assets/value.js */
    NULL, "views.css",
    /* embed: front/page/assets/views.css */
    NULL, "waiting.svg",
    /* embed: front/page/assets/waiting.svg */
    NULL, "widgets.js",
    /* embed: front/page/assets/widgets.js */
    NULL, NULL,
};
// clang-format on

static const char *ui_type_of(Str name) {
    return str_ends_with(name, ".js")    ? "text/javascript"
           : str_ends_with(name, ".css") ? "text/css"
           : str_ends_with(name, ".svg") ? "image/svg+xml"
                                         : "text/html";
}

HttpResponse ui_asset(Arena *arena, Str name) {
    for (const char *const *piece = ui_files; *piece; piece++) {
        bool is_wanted = str_is(name, *piece);
        Buffer text = { .arena = arena };
        while (*++piece)
            if (is_wanted)
                buffer_add_string(&text, *piece);
        if (is_wanted)
            return (HttpResponse){ HTTP_OK, ui_type_of(name), buffer_text(&text) };
    }
    return (HttpResponse){ .status = HTTP_NOT_FOUND };
}

#endif
