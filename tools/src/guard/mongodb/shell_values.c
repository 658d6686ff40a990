#include "guard/mongodb/shell_values.h"

#define SHELL_HINT_LITERALS                                                                                       \
    "Shell syntax is read as data and never run. Write each value out: a string, a number, an object, an array, " \
    "/a regular expression/, ObjectId(\"…\") or ISODate(\"…\")."

/* ---- Symbols and words */

bool shell_fail(ShellReader *reader, const char *hint, const char *problem) {
    bool is_curly = str_starts_with(str_skip(reader->text, (size_t)(reader->at - reader->text.ptr)), "\xe2\x80");
    return call_fail(reader->call, ERROR_VALIDATION,
                     is_curly ? "Replace curly quotes with straight ones."
                     : hint   ? hint
                              : SHELL_HINT_LITERALS,
                     "the query is not valid JSON or shell syntax: %s at byte %zu", problem,
                     (size_t)(reader->at - reader->text.ptr) + 1);
}

/* A comment that never ends is left standing, and is then refused as any stray symbol is. */
char shell_peek(ShellReader *reader) {
    for (const char *end;;) {
        if (char_is_space(reader->at[0]))
            reader->at++;
        else if (reader->at[0] == '/' && reader->at[1] == '/')
            reader->at += strcspn(reader->at, "\r\n");
        else if (reader->at[0] == '/' && reader->at[1] == '*' && (end = strstr(reader->at + 2, "*/")))
            reader->at = end + 2;
        else
            return reader->at[0];
    }
}

bool shell_take(ShellReader *reader, char symbol) {
    bool is_there = shell_peek(reader) == symbol;
    reader->at += is_there;
    return is_there;
}

bool shell_expect(ShellReader *reader, char symbol) {
    return shell_take(reader, symbol) ||
           shell_fail(reader, NULL, arena_printf(&reader->call->arena, "expected \"%c\"", symbol));
}

/* Of what is not ASCII, only the block of typographic quotes and spaces is no letter. */
static bool shell_is_in_word(const char *at) {
    return char_is_letter(*at) || char_is_digit(*at) || *at == '_' || *at == '$' ||
           ((unsigned char)*at >= 0x80 && !(at[0] == '\xe2' && at[1] == '\x80'));
}

Str shell_take_word(ShellReader *reader) {
    shell_peek(reader);
    const char *start = reader->at;
    while (shell_is_in_word(reader->at))
        reader->at++;
    return (Str){ start, (size_t)(reader->at - start) };
}

/* ---- Strings */

static bool shell_take_hex(ShellReader *reader, size_t least, size_t most, uint32_t *value) {
    size_t count = 0;
    for (*value = 0; count < most && char_hex_value(*reader->at) >= 0; count++)
        *value = *value * 16 + (uint32_t)char_hex_value(*reader->at++);
    return count >= least;
}

/* A character is written in one way, however it was spelled. A surrogate is left for the JSON parser to pair. */
static void shell_add_character(uint32_t value, Buffer *out) {
    enum { FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff };
    if (value < 0x80)
        json_add_escaped(out, (Str){ &(char){ (char)value }, 1 });
    else if (value < FIRST_SURROGATE || value > LAST_SURROGATE)
        buffer_add_utf8(out, value);
    else
        buffer_printf(out, "\\u%04x", (unsigned)value);
}

static bool shell_add_numbered_escape(ShellReader *reader, char letter, Buffer *out) {
    enum { LAST_CODE_POINT = 0x10ffff };
    bool is_braced = letter == 'u' && *reader->at == '{';
    size_t digits = letter == 'x' ? 2 : 4;
    uint32_t value;
    reader->at += is_braced;
    if (!shell_take_hex(reader, is_braced ? 1 : digits, is_braced ? 6 : digits, &value) || value > LAST_CODE_POINT ||
        (is_braced && *reader->at != '}'))
        return shell_fail(reader, NULL, "a malformed escape");
    reader->at += is_braced;
    shell_add_character(value, out);
    return true;
}

/* After the backslash. As in JavaScript, one that means nothing is dropped. */
static bool shell_add_escape(ShellReader *reader, Buffer *out) {
    char letter = *reader->at;
    if (!letter || (char_is_digit(letter) && (letter != '0' || char_is_digit(reader->at[1]))))
        return shell_fail(reader, NULL, "a malformed escape");
    if ((unsigned char)letter >= 0x80)
        return true;
    reader->at += letter == '\r' && reader->at[1] == '\n' ? 2 : 1;
    if (letter == 'x' || letter == 'u')
        return shell_add_numbered_escape(reader, letter, out);
    static const char letters[] = "0bfnrtv", meanings[] = "\0\b\f\n\r\t\v";
    const char *known = strchr(letters, letter);
    if (letter != '\n' && letter != '\r')
        shell_add_character((uint32_t)(known ? meanings[known - letters] : letter), out);
    return true;
}

static bool shell_add_string(ShellReader *reader, Buffer *out) {
    char quote = *reader->at++;
    buffer_add_char(out, '"');
    for (;;) {
        size_t plain = strcspn(reader->at, quote == '"' ? "\"\\\r\n" : "'\\\r\n");
        json_add_escaped(out, (Str){ reader->at, plain });
        reader->at += plain;
        if (*reader->at != '\\')
            break;
        reader->at++;
        if (!shell_add_escape(reader, out))
            return false;
    }
    if (*reader->at != quote)
        return shell_fail(reader, "Close it on the same line.", "a string that is never closed");
    reader->at++;
    buffer_add_char(out, '"');
    return true;
}

static bool shell_add_regex(ShellReader *reader, Buffer *out) {
    const char *start = ++reader->at;
    if (*start == '*')
        return shell_fail(reader, "Close it.", "a comment that is never closed");
    for (bool is_in_class = false; is_in_class || *reader->at != '/'; reader->at++) {
        is_in_class = *reader->at == '[' || (is_in_class && *reader->at != ']');
        reader->at += *reader->at == '\\';
        if (strchr("\r\n", *reader->at))
            return shell_fail(reader, "Close it on the same line.", "a regular expression that is never closed");
    }
    Str pattern = { start, (size_t)(reader->at++ - start) }, flags = { reader->at, strspn(reader->at, "imsux") };
    reader->at += flags.len;
    if (shell_is_in_word(reader->at))
        return shell_fail(reader, "The server knows the flags i, m, s, u and x.", "an unknown flag");
    buffer_add_string(out, "{\"$regularExpression\":{\"pattern\":");
    json_add_string(out, pattern);
    buffer_printf(out, ",\"options\":\"%.*s\"}}", STR_ARG(flags));
    return true;
}

/* ---- Numbers. The digits are kept as written, so none is rounded. */

static Str shell_take_digits(ShellReader *reader) {
    Str digits = { reader->at, strspn(reader->at, "0123456789") };
    reader->at += digits.len;
    return digits;
}

static bool shell_add_number(ShellReader *reader, Buffer *out) {
    const char *sign = *reader->at == '-' ? "-" : "";
    reader->at += *reader->at == '-' || *reader->at == '+';
    if (strncmp(reader->at, "Infinity", strlen("Infinity")) == 0) {
        reader->at += strlen("Infinity");
        buffer_printf(out, "{\"$numberDouble\":\"%sInfinity\"}", sign);
        return true;
    }
    Str whole = shell_take_digits(reader), fraction = STR("");
    if (*reader->at == '.') {
        reader->at++;
        fraction = shell_take_digits(reader);
    }
    const char *exponent = reader->at;
    bool is_sound = whole.len + fraction.len > 0 && (whole.len < 2 || whole.ptr[0] != '0');
    if (char_lower(*reader->at) == 'e') {
        reader->at += reader->at[1] == '-' || reader->at[1] == '+' ? 2 : 1;
        is_sound &= shell_take_digits(reader).len > 0;
    }
    if (!is_sound || shell_is_in_word(reader->at))
        return shell_fail(reader, "Write it in decimal digits, without a zero in front.", "a malformed number");
    buffer_printf(out, "%s%s%.*s%s%.*s%.*s", sign, whole.len ? "" : "0", STR_ARG(whole), fraction.len ? "." : "",
                  STR_ARG(fraction), (int)(reader->at - exponent), exponent);
    return true;
}

/* ---- Constructors */

/* Each ? in the form is an argument as a string, and each # one as it is. The driver judges what they hold. */
static const struct {
    const char *names, *form, *example;
} shell_constructors[] = {
    { " ObjectId ObjectID ", "{\"$oid\":?}", "ObjectId(\"65f1a2b3c4d5e6f708192a3b\")" },
    { " ISODate Date ", "{\"$date\":?}", "ISODate(\"2024-01-31T09:30:00Z\")" },
    { " NumberLong Long ", "{\"$numberLong\":?}", "NumberLong(\"42\")" },
    { " NumberInt Int32 ", "{\"$numberInt\":?}", "NumberInt(42)" },
    { " NumberDecimal Decimal128 ", "{\"$numberDecimal\":?}", "NumberDecimal(\"19.90\")" },
    { " Double ", "{\"$numberDouble\":?}", "Double(1)" },
    { " UUID ", "{\"$uuid\":?}", "UUID(\"123e4567-e89b-12d3-a456-426614174000\")" },
    { " Timestamp ", "{\"$timestamp\":{\"t\":#,\"i\":#}}", "Timestamp(1706693400, 1)" },
    { " RegExp ", "{\"$regularExpression\":{\"pattern\":?,\"options\":?}}", "RegExp(\"^a\", \"i\")" },
    { " RegExp ", "{\"$regularExpression\":{\"pattern\":?,\"options\":\"\"}}", "RegExp(\"^a\", \"i\")" },
    { " MinKey ", "{\"$minKey\":1}", "MinKey()" },
    { " MaxKey ", "{\"$maxKey\":1}", "MaxKey()" },
};

static bool shell_fill_form(Buffer *out, const char *form, const Json *argument) {
    size_t start = out->len;
    for (; *form; form++) {
        if (*form != '?' && *form != '#') {
            buffer_add_char(out, *form);
            continue;
        }
        if (!json_is(argument, JSON_NUMBER) && !(*form == '?' && json_is(argument, JSON_STRING)))
            break;
        (*form == '?' ? json_add_string : buffer_add)(out, argument->text);
        argument = argument->next;
    }
    if (*form || argument)
        out->len = start;
    return !*form && !argument;
}

/* JavaScript takes a time without an offset for the local one, and makes text of Date() without new. */
static bool shell_check_date(ShellReader *reader, bool has_new, const Json *argument) {
    const char *time = json_string(argument) ? strpbrk(argument->text.ptr, "T ") : NULL;
    return (has_new && (!time || strpbrk(time, "Z+-"))) ||
           shell_fail(reader, "Write it as in ISODate(\"2024-01-31T09:30:00Z\").",
                      "a date that would depend on the shell's time zone");
}

static bool shell_add_constructed(ShellReader *reader, Str name, Buffer *out) {
    Arena *arena = &reader->call->arena;
    bool has_new = str_is(name, "new");
    name = has_new ? shell_take_word(reader) : name;
    const char *spaced = arena_printf(arena, " %.*s ", STR_ARG(name)), *example = NULL;
    for (size_t i = 0; i < COUNT_OF(shell_constructors) && !example; i++)
        example = strstr(shell_constructors[i].names, spaced) ? shell_constructors[i].example : NULL;
    if (!example || shell_peek(reader) != '(') {
        reader->at = name.ptr;
        return shell_fail(reader, NULL, "expected a value");
    }
    const Json *arguments = shell_read_arguments(reader);
    if (!arguments || (str_is(name, "Date") && !shell_check_date(reader, has_new, arguments->first)))
        return false;
    if (str_ends_with(name, "Date") && json_is(arguments->first, JSON_NUMBER) &&
        shell_fill_form(out, "{\"$date\":{\"$numberLong\":?}}", arguments->first))
        return true;
    for (size_t i = 0; i < COUNT_OF(shell_constructors); i++)
        if (strstr(shell_constructors[i].names, spaced) &&
            shell_fill_form(out, shell_constructors[i].form, arguments->first))
            return true;
    reader->at = name.ptr;
    return shell_fail(reader, arena_printf(arena, "Nothing is computed, so write the value out, as in %s.", example),
                      arena_printf(arena, "the wrong arguments for %.*s", STR_ARG(name)));
}

/* ---- Values. These recurse, no deeper than JSON_MAX_DEPTH. */

static bool shell_add_value(ShellReader *, Buffer *out);

/* JavaScript would keep the last of two equal keys, and the server would get both. */
static bool shell_add_key(ShellReader *reader, const char *object, Buffer *out) {
    Arena *arena = &reader->call->arena;
    Buffer key = { .arena = arena };
    char first = shell_peek(reader);
    if (first != '"' && first != '\'' && !shell_is_in_word(reader->at))
        return shell_fail(reader, NULL, "expected a key");
    if (first != '"' && first != '\'')
        json_add_string(&key, shell_take_word(reader));
    else if (!shell_add_string(reader, &key))
        return false;
    Str placed = str_of(arena_printf(arena, "%td%s", object - reader->text.ptr, buffer_text(&key).ptr));
    if (name_map_get(&reader->keys, placed))
        return shell_fail(reader, "Give each key once, as in {age: {$gt: 1, $lt: 9}}.", "a repeated key");
    name_map_put(&reader->keys, placed, 0);
    buffer_printf(out, "%s:", buffer_text(&key).ptr);
    if (shell_peek(reader) == '.')
        return shell_fail(reader, "Put a path in quotes, as in {\"address.city\": 1}.", "a dot in a key");
    return shell_expect(reader, ':');
}

/* From the bracket that opens an object, an array or arguments. */
static bool shell_add_list(ShellReader *reader, char closer, Buffer *out) {
    const char *start = reader->at++;
    if (++reader->depth > JSON_MAX_DEPTH)
        return shell_fail(reader, "Nest it less deeply.", "more than 200 levels of nesting");
    buffer_add_char(out, closer == '}' ? '{' : '[');
    for (bool is_first = true; !shell_take(reader, closer); is_first = false) {
        buffer_add_string(out, is_first ? "" : ",");
        if ((closer == '}' && !shell_add_key(reader, start, out)) || !shell_add_value(reader, out))
            return false;
        if (!shell_take(reader, ',') && shell_peek(reader) != closer)
            return shell_expect(reader, closer);
    }
    buffer_add_char(out, closer == '}' ? '}' : ']');
    reader->depth--;
    return true;
}

static bool shell_add_value(ShellReader *reader, Buffer *out) {
    char first = shell_peek(reader);
    if (first == '{' || first == '[')
        return shell_add_list(reader, first == '{' ? '}' : ']', out);
    if (first == '"' || first == '\'')
        return shell_add_string(reader, out);
    if (first == '/')
        return shell_add_regex(reader, out);
    if (char_is_digit(first) || first == '-' || first == '+' || first == '.')
        return shell_add_number(reader, out);
    Str word = shell_take_word(reader);
    if (str_is(word, "true") || str_is(word, "false") || str_is(word, "null"))
        buffer_add(out, word);
    else if (str_is(word, "NaN") || str_is(word, "Infinity"))
        buffer_printf(out, "{\"$numberDouble\":\"%.*s\"}", STR_ARG(word));
    else
        return shell_add_constructed(reader, word, out);
    return true;
}

static const Json *shell_parse_written(ShellReader *reader, Buffer *written) {
    JsonError error = { "out of memory", 0 };
    const Json *value = json_parse(written->arena, buffer_text(written), &error);
    if (!value)
        shell_fail(reader, NULL, error.message);
    return value;
}

const Json *shell_read_value(ShellReader *reader) {
    Buffer out = { .arena = &reader->call->arena };
    return shell_add_value(reader, &out) ? shell_parse_written(reader, &out) : NULL;
}

const Json *shell_read_arguments(ShellReader *reader) {
    Buffer out = { .arena = &reader->call->arena };
    bool is_read = shell_peek(reader) == '(' ? shell_add_list(reader, ')', &out) : shell_expect(reader, '(');
    return is_read ? shell_parse_written(reader, &out) : NULL;
}
