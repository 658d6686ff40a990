/* Who may ask for what. The secret is the first part of every path, so no cookie carries it to other local servers. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

static const char ui_headers[] =
    "Allow: GET, POST\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "X-Frame-Options: DENY\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\n";

/* Each is a POST of a JSON object to api/NAME. */
static const struct UiRoute {
    const char *name;
    bool (*run)(UiExchange *);
    bool takes_project;
} ui_routes[] = {
    { "watch", ui_watch, false },        { "request", ui_request, false },
    { "answer", ui_answer, false },      { "fate", ui_fate, false },
    { "revoke", ui_revoke, false },      { "call", ui_call, true },
    { "classify", ui_classify, true },   { "connections", ui_connections, true },
    { "change", ui_change, true },       { "suggest", ui_suggest_masks, true },
    { "history", ui_history, true },     { "names", ui_history_names, true },
    { "databases", ui_databases, true }, { "tables", ui_tables, true },
    { "table", ui_table, true },         { "preview", ui_preview, true },
};

/* Browsers name the origin of every POST. */
static bool ui_is_same_origin(const HttpRequest *request) {
    Str origin = request->origin;
    return origin.ptr ? str_take(&origin, "http://") && str_equal(origin, request->host) : !request->is_post;
}

static HttpResponse ui_admit(void *subject, const HttpRequest *request) {
    static const char *const names[] = { HTTP_LOOPBACK_NAMES, NULL };
    const Ui *ui = subject;
    Str secret, rest;
    bool is_welcome = http_host_is(request->host, names) && ui_is_same_origin(request) &&
                      str_cut(str_skip(request->path, 1), '/', &secret, &rest) &&
                      http_is_secret(secret, str_of(ui->secret));
    return (HttpResponse){ .status = is_welcome ? HTTP_OK : HTTP_FORBIDDEN };
}

const char *ui_required(UiExchange *exchange, const char *key) {
    const char *value = json_string(json_get(exchange->body, key));
    if (!value)
        call_fail(exchange->call, ERROR_VALIDATION, NULL, "the request needs \"%s\" as a string", key);
    return value;
}

bool ui_is_set(const UiExchange *exchange, const char *key) {
    return json_is(json_get(exchange->body, key), JSON_TRUE);
}

static void ui_add_failure(Buffer *out, const Error *error) {
    json_open_object(out, "error");
    json_add_string_member(out, "kind", error_kind_name(error->kind));
    json_add_string_member(out, "message", error->message);
    buffer_add_char(out, '}');
    json_add_string_member(out, "hint", error->hint);
}

static Str ui_run_route(Ui *ui, Call *call, const struct UiRoute *route, Str body) {
    UiExchange exchange = { ui, call, json_parse(&call->arena, body, NULL), .out.arena = &call->arena };
    buffer_add_char(&exchange.out, '{');
    if (!json_is(exchange.body, JSON_OBJECT))
        call_fail(call, ERROR_VALIDATION, NULL, "the request is not a JSON object in UTF-8, nested at most %d deep",
                  JSON_MAX_DEPTH);
    else if (!route->takes_project || ui_enter_project(&exchange))
        route->run(&exchange);
    if (!call_ok(call)) {
        exchange.out.len = strlen("{");
        ui_add_failure(&exchange.out, &call->error);
    }
    buffer_add_char(&exchange.out, '}');
    return buffer_text(&exchange.out);
}

static HttpResponse ui_respond(void *subject, Call *call, const HttpRequest *request, Str body) {
    Ui *ui = subject;
    Str name = str_skip(request->path, strlen(ui->secret) + strlen("//"));
    if (!request->is_post)
        return ui_asset(&call->arena, name.len ? name : STR("index.html"));
    if (str_take(&name, "api/"))
        for (size_t i = 0; i < COUNT_OF(ui_routes); i++)
            if (str_is(name, ui_routes[i].name))
                return (HttpResponse){ HTTP_OK, "application/json", ui_run_route(ui, call, &ui_routes[i], body) };
    return (HttpResponse){ .status = HTTP_NOT_FOUND };
}

HttpSite ui_site(Ui *ui) {
    return (HttpSite){ .subject = ui, .headers = ui_headers, .admit = ui_admit, .respond = ui_respond };
}

#endif
