#include "discover/formats/code_text.h"

static bool code_is_name_part(char c) {
    return char_is_letter(c) || char_is_digit(c) || c == '_' || c == '$';
}

char code_peek(Code *code) {
    bool has_slashes = code->language == LANGUAGE_JAVASCRIPT || code->language == LANGUAGE_PHP;
    Str *rest = &code->rest, comment;
    while (rest->len) {
        char c = *rest->ptr;
        if (char_is_space(c) || (c == '\\' && str_starts_with(*rest, "\\\n"))) {
            *rest = str_skip(*rest, 1);
        } else if (c == '#' ? code->language != LANGUAGE_JAVASCRIPT : c == '/' && has_slashes && str_take(rest, "//")) {
            str_cut(*rest, '\n', &comment, rest);
        } else if (c == '/' && has_slashes && str_take(rest, "/*")) {
            while (str_cut(*rest, '*', &comment, rest) && !str_take(rest, "/"))
                continue;
        } else {
            return c;
        }
    }
    return 0;
}

bool code_take(Code *code, const char *symbol) {
    return code_peek(code) == *symbol && str_take(&code->rest, symbol);
}

bool code_take_word(Code *code, const char *word) {
    Str rest = code->rest;
    while (str_take(&rest, " "))
        continue;
    if (!str_take(&rest, word) || (rest.len && code_is_name_part(*rest.ptr)))
        return false;
    /* The spaces before the word may have been stepped over already. */
    const char *before = rest.ptr - strlen(word);
    while (before > code->start && before[-1] == ' ')
        before--;
    if (before > code->start && before[-1] == '\n')
        return false;
    code->rest = rest;
    return true;
}

Str code_take_plain_string(Code *code) {
    Str rest = code->rest;
    if (!rest.len || (*rest.ptr != '"' && *rest.ptr != '\''))
        return (Str){ NULL, 0 };
    for (size_t len = 1; len < rest.len && len < VARIABLE_KEY_LIMIT && !strchr("\\\n", rest.ptr[len]); len++) {
        if (rest.ptr[len] == *rest.ptr) {
            code->rest = str_skip(rest, len + 1);
            return (Str){ rest.ptr + 1, len - 1 };
        }
    }
    return (Str){ NULL, 0 };
}

static Str code_take_identifier(Code *code) {
    Str word = { code->rest.ptr, 0 };
    while (word.len < code->rest.len && code_is_name_part(word.ptr[word.len]))
        word.len++;
    code->rest = str_skip(code->rest, word.len);
    if (word.len && (code->language == LANGUAGE_ELIXIR || code->language == LANGUAGE_RUBY) &&
        !str_take(&code->rest, "!"))
        str_take(&code->rest, "?");
    return word;
}

bool code_take_conversion(Code *code) {
    Str saved = code->rest;
    if ((str_take(&code->rest, ".") || str_take(&code->rest, "?.") || str_take(&code->rest, "&.")) &&
        word_is_in(code_take_identifier(code),
                   "to_json to_i to_s presence present inspect trim strip toString as_posix")) {
        str_take(&code->rest, "()");
        return true;
    }
    code->rest = saved;
    return false;
}

static Str code_take_member(Code *code) {
    Str *rest = &code->rest;
    if (code_take_conversion(code))
        return STR("");
    if (str_take(rest, "[")) {
        Str member = code_take_plain_string(code);
        return str_take(rest, "]") ? member : STR("");
    }
    bool is_member = code->language == LANGUAGE_PHP
                         ? str_take(rest, "::") || str_take(rest, "->") || str_take(rest, "\\")
                         : str_take(rest, ".") || str_take(rest, "?.");
    return is_member ? code_take_identifier(code) : STR("");
}

Str code_take_name(Code *code) {
    Str name = code_take_identifier(code);
    while (name.len && name.len <= VARIABLE_KEY_LIMIT) {
        Str saved = code->rest, member = code_take_member(code);
        if (!member.len) {
            code->rest = saved;
            break;
        }
        name = variables_key(code->scan->arena, name, member);
    }
    return name;
}
