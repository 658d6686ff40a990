/* What models really send. Many fill in every argument, and many send every value as a string. */
#include "tool/arguments.h"

/* Values that would let more happen, and so count only when they are sent as what they are. */
static const struct {
    const char *name, *text;
} arguments_never_guessed[] = {
    { "readOnly", "false" },
    { "allowDestructive", "true" },
    { "allowWriteStages", "true" },
    { "maxAffectedRows", "null" },
};

/* The value inside a string, where the argument is not text and that value is of the argument's type. */
static const Json *argument_unquoted(Arena *arena, const Argument *argument, const Json *value) {
    JsonType wanted;
    switch (argument->type) {
    case ARGUMENT_INTEGER: wanted = JSON_NUMBER; break;
    case ARGUMENT_BOOLEAN: wanted = str_contains(value->text, "true") ? JSON_TRUE : JSON_FALSE; break;
    case ARGUMENT_PARAMS: wanted = JSON_ARRAY; break;
    case ARGUMENT_NAMES:
    case ARGUMENT_JSON:
        return str_is(value->text, "{}") || str_is(value->text, "[]") ? json_parse(arena, value->text, NULL) : value;
    default: return value;
    }
    const Json *inner = json_parse(arena, value->text, NULL);
    return json_is(inner, wanted) ? inner : value;
}

static bool argument_stands_for_nothing(const Argument *argument, const Json *value) {
    int64_t integer;
    switch (value->type) {
    case JSON_STRING: return !value->text.len;
    case JSON_ARRAY: return !value->count;
    case JSON_OBJECT: return !value->count && argument->type != ARGUMENT_JSON; /* it can be a whole document */
    default:
        return argument->type == ARGUMENT_INTEGER && argument_integer(value, &integer) && !integer &&
               (argument->min > 0 || strcmp(argument->name, "offset") == 0);
    }
}

/* The JSON that a member should have held; ptr is NULL where it stands as it is. */
static Str argument_meant(Arena *arena, const Tool *tool, const Json *member) {
    const Argument *argument = argument_named(tool, member->key);
    if (!argument || argument->is_required)
        return (Str){ 0 };
    const Json *value = member->type == JSON_STRING ? argument_unquoted(arena, argument, member) : member;
    Str meant = !value || value == member ? (Str){ 0 } : value->text;
    if (value && argument_stands_for_nothing(argument, value))
        meant = STR("null");
    for (size_t i = 0; i < COUNT_OF(arguments_never_guessed); i++)
        if (str_is(member->key, arguments_never_guessed[i].name) && str_is(meant, arguments_never_guessed[i].text))
            return (Str){ 0 };
    return meant;
}

const Json *arguments_as_meant(Arena *arena, const Tool *tool, const Json *arguments) {
    const Json *odd = json_is(arguments, JSON_OBJECT) ? arguments->first : NULL;
    while (odd && !argument_meant(arena, tool, odd).ptr)
        odd = odd->next;
    if (!odd)
        return arguments;
    Buffer text = { .arena = arena };
    JSON_EACH (member, arguments) {
        Str meant = argument_meant(arena, tool, member);
        buffer_add_char(&text, text.len ? ',' : '{');
        json_add_string(&text, member->key);
        buffer_add_char(&text, ':');
        if (!meant.ptr && member->type == JSON_STRING)
            json_add_string(&text, member->text);
        else
            buffer_add(&text, meant.ptr ? meant : member->text);
    }
    buffer_add_char(&text, '}');
    const Json *rewritten = json_parse(arena, buffer_text(&text), NULL);
    return rewritten ? rewritten : arguments;
}
