#include "front/http/request.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/number.h"
#include "base/text.h"

static bool http_is_token(Str text) {
    return text.len && str_is_word(text, "!#$%&'*+-.^_`|~");
}

/* Takes a line that ends in CR LF and holds no other control character but tabs. */
static HttpStatus http_take_line(Str *rest, Str *line) {
    if (!str_cut(*rest, '\n', line, rest))
        return HTTP_INCOMPLETE;
    if (!str_ends_with(*line, "\r"))
        return HTTP_BAD_REQUEST;
    line->len--;
    for (size_t i = 0; i < line->len; i++)
        if ((unsigned char)line->ptr[i] < ' ' && line->ptr[i] != '\t')
            return HTTP_BAD_REQUEST;
    return HTTP_OK;
}

static HttpStatus http_parse_request_line(Str line, HttpRequest *request) {
    Str method, target, version, query;
    if (!str_cut(line, ' ', &method, &line) || !str_cut(line, ' ', &target, &version) ||
        !str_starts_with(target, "/") || !(str_is(version, "HTTP/1.1") || str_is(version, "HTTP/1.0")))
        return HTTP_BAD_REQUEST;
    str_cut(target, '?', &request->path, &query);
    request->is_post = str_is(method, "POST");
    return request->is_post || str_is(method, "GET") ? HTTP_OK : HTTP_BAD_METHOD;
}

/* A header that decides anything may stand only once, so that no two readers can take it differently. */
static HttpStatus http_parse_header(Str line, HttpRequest *request, Str *length) {
    Str name, value;
    if (!str_cut(line, ':', &name, &value) || !http_is_token(name))
        return HTTP_BAD_REQUEST;
    if (str_is_nocase(name, "transfer-encoding"))
        return HTTP_LENGTH_REQUIRED;
    const struct {
        const char *name;
        Str *value;
    } known[] = { { "host", &request->host },
                  { "origin", &request->origin },
                  { "content-length", length },
                  { "authorization", &request->authorization },
                  { "mcp-protocol-version", &request->mcp_version },
                  { "mcp-session-id", &request->mcp_session },
                  { "mcp-method", &request->mcp_method },
                  { "mcp-name", &request->mcp_name } };
    Str *kept = NULL;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        kept = str_is_nocase(name, known[i].name) ? known[i].value : kept;
    if (kept && kept->ptr)
        return HTTP_BAD_REQUEST;
    if (kept)
        *kept = str_trim(value);
    return HTTP_OK;
}

static HttpStatus http_parse_length(Str digits, HttpRequest *request) {
    for (size_t i = 0; i < digits.len; i++)
        if (!char_is_digit(digits.ptr[i]))
            return HTTP_BAD_REQUEST;
    int64_t size;
    if (!number_to_integer(digits, &size) || size > HTTP_MAX_BODY_BYTES)
        return digits.len ? HTTP_BODY_TOO_LARGE : HTTP_BAD_REQUEST;
    request->body_size = (size_t)size;
    return HTTP_OK;
}

HttpStatus http_parse_head(Str bytes, HttpRequest *request) {
    *request = (HttpRequest){ 0 };
    if (!bytes.len)
        return HTTP_INCOMPLETE;
    bool is_full = bytes.len >= HTTP_MAX_HEAD_BYTES;
    Str rest = { bytes.ptr, is_full ? HTTP_MAX_HEAD_BYTES : bytes.len }, line, length = { 0 };
    size_t offered = rest.len;

    HttpStatus status = http_take_line(&rest, &line);
    if (status == HTTP_OK)
        status = http_parse_request_line(line, request);
    while (status == HTTP_OK && (status = http_take_line(&rest, &line)) == HTTP_OK && line.len)
        status = http_parse_header(line, request, &length);
    if (status != HTTP_OK)
        return status == HTTP_INCOMPLETE && is_full ? HTTP_HEAD_TOO_LARGE : status;

    request->head_size = offered - rest.len;
    return !request->host.ptr ? HTTP_BAD_REQUEST : length.ptr ? http_parse_length(length, request) : HTTP_OK;
}

bool http_host_is(Str host, const char *const *names) {
    while (*names && !str_take_nocase(&host, *names))
        names++;
    if (!*names || (host.len && !str_take(&host, ":")))
        return false;
    while (host.len && char_is_digit(*host.ptr))
        host = str_skip(host, 1);
    return !host.len;
}

bool http_is_secret(Str given, Str secret) {
    unsigned difference = given.len != secret.len;
    for (size_t i = 0; i < given.len && secret.len; i++)
        difference |= (unsigned char)(given.ptr[i] ^ secret.ptr[i % secret.len]);
    return !difference;
}

#endif
