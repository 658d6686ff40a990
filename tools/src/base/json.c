#include "base/json.h"

#include "base/json_reader.h"
#include "base/number.h"

static Json *json_new_node(Arena *arena, const JsonToken *token) {
    Json *node = ARENA_NEW(arena, Json);
    if (!node)
        return NULL;
    node->type = token->type;
    if (token->key.ptr)
        node->key = json_unquote(arena, token->key);
    if (token->type == JSON_STRING)
        node->text = json_unquote(arena, token->text);
    else
        node->text = token->type < JSON_STRING ? arena_copy(arena, token->text) : token->text;
    return arena->exhausted ? NULL : node;
}

const Json *json_parse(Arena *arena, Str source, JsonError *error) {
    JsonReader reader = { .source = source };
    Json *latest[JSON_MAX_DEPTH + 2]; /* the newest node at each depth, which is the parent of those below */
    latest[0] = NULL;
    JsonToken token;
    for (int depth = 0; json_read(&reader, &token); depth = reader.depth) {
        Json *parent = depth ? latest[depth - 1] : NULL;
        if (token.closes && parent) {
            parent->text.len = (size_t)(token.text.ptr + 1 - parent->text.ptr);
            continue;
        }
        Json *node = json_new_node(arena, &token);
        if (!node) {
            reader.error = "out of memory";
            break;
        }
        node->parent = parent;
        if (parent) {
            *(latest[depth] ? &latest[depth]->next : &parent->first) = node;
            parent->count++;
        }
        latest[depth] = node;
        latest[depth + 1] = NULL;
    }
    if (reader.error && error)
        *error = (JsonError){ reader.error, reader.at };
    return reader.error ? NULL : latest[0];
}

const Json *json_get(const Json *object, const char *key) {
    const Json *found = NULL;
    Str wanted = str_of(key);
    JSON_EACH (member, object)
        if (member->key.ptr && str_equal(member->key, wanted))
            found = member;
    return found;
}

const char *json_string(const Json *value) {
    return json_is(value, JSON_STRING) && strlen(value->text.ptr) == value->text.len ? value->text.ptr : NULL;
}

bool json_integer(const Json *value, int64_t *out) {
    return json_is(value, JSON_NUMBER) && number_to_integer(value->text, out);
}

double json_get_number(const Json *object, const char *key, double otherwise) {
    double number;
    return number_to_double(json_text(json_get(object, key)), &number) ? number : otherwise;
}

Str json_get_string(const Json *object, const char *key) {
    return str_of(json_string(json_get(object, key)));
}

const Json *json_walk(const Json *root, const Json *node) {
    if (node->first)
        return node->first;
    while (node != root && !node->next)
        node = node->parent;
    return node == root ? NULL : node->next;
}
