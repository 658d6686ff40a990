#include "connection/startup.h"

#include "base/text.h"

/* ---- PostgreSQL */

/* A URI that was encoded as a form has a plus for each space. Elsewhere, as in a time zone, a plus is itself. */
static bool startup_is_gap(Str rest, Str word) {
    return char_is_space(*rest.ptr) ||
           (*rest.ptr == '+' && (!word.len || str_is(word, "-c") || str_starts_with(rest, "+-")));
}

static Str startup_next_word(Arena *arena, Str *rest) {
    Buffer word = { .arena = arena };
    for (; rest->len; *rest = str_skip(*rest, 1)) {
        if (startup_is_gap(*rest, buffer_text(&word))) {
            if (word.len)
                break;
            continue;
        }
        if (*rest->ptr == '\\' && rest->len > 1)
            *rest = str_skip(*rest, 1);
        buffer_add_char(&word, *rest->ptr);
    }
    return buffer_text(&word);
}

bool startup_next_option(Arena *arena, Str *rest, TargetOption *option) {
    Str word = startup_next_word(arena, rest), setting = word, name, value;
    *option = (TargetOption){ .value = word.ptr };
    if (!str_take(&setting, "-c") && !str_take(&setting, "--"))
        return word.len > 0;
    if (!setting.len)
        setting = startup_next_word(arena, rest);
    if (!str_cut(setting, '=', &name, &value) || str_is(name, "cluster")) { /* CockroachDB's proxy routes by that */
        option->value = setting.ptr == word.ptr + 2 ? word.ptr : arena_printf(arena, "--%s", setting.ptr);
        return true;
    }
    Buffer plain = { .arena = arena };
    for (size_t i = 0; i < name.len; i++)
        buffer_add_char(&plain, name.ptr[i] == '-' ? '_' : name.ptr[i]);
    *option = (TargetOption){ buffer_text(&plain).ptr, value.ptr };
    return true;
}

void startup_add_option(Buffer *out, TargetOption option) {
    Str word = str_of(option.name ? arena_printf(out->arena, "%s=%s", option.name, option.value) : option.value);
    buffer_add_string(out, out->len ? " " : "");
    buffer_add_string(out, option.name ? "-c " : "");
    for (size_t i = 0; i < word.len; i++) {
        if (word.ptr[i] == '\\' || startup_is_gap(str_skip(word, i), (Str){ word.ptr, i }))
            buffer_add_char(out, '\\');
        buffer_add_char(out, word.ptr[i]);
    }
}

/* ---- MySQL */

static Str startup_take_run(Str *rest, const char *signs) {
    size_t len = 0;
    while (len < rest->len && char_is_word(rest->ptr[len], signs))
        len++;
    Str run = { rest->ptr, len };
    *rest = str_trim(str_skip(*rest, len));
    return run;
}

/* A string holds no quote and no backslash, so it ends at the same place in every sql_mode. */
static bool startup_add_value(Buffer *out, Str *rest) {
    char quote = rest->len && (*rest->ptr == '\'' || *rest->ptr == '"') ? *rest->ptr : 0;
    Str value;
    if (!quote) {
        bool is_negative = str_take(rest, "-");
        value = startup_take_run(rest, "_.");
        buffer_printf(out, "%s%.*s", is_negative ? "-" : "", STR_ARG(value));
        return value.len > 0;
    }
    bool is_closed = str_cut(str_skip(*rest, 1), quote, &value, rest);
    *rest = str_trim(*rest);
    buffer_printf(out, "'%.*s'", STR_ARG(value));
    return is_closed && !str_contains(value, "\\") && !str_contains(value, "'");
}

const char *startup_add_variables(Buffer *out, Str list) {
    while ((list = str_trim(list)).len) {
        Str start = list;
        (void)(str_take_nocase(&list, "@@session.") || str_take(&list, "@@") || str_take_nocase(&list, "session "));
        bool is_users = str_take(&list, "@");
        Str name = startup_take_run(&list, "_");
        buffer_printf(out, "%s%s%.*s = ", out->len ? ", " : "", is_users ? "@" : "@@SESSION.", STR_ARG(name));
        bool is_plain = name.len && str_take(&list, "=") && (list = str_trim(list), startup_add_value(out, &list)) &&
                        (!list.len || str_take(&list, ",") || str_take(&list, ";"));
        if (!is_plain) {
            str_cut(start, '=', &name, &start);
            return text_to_quote(out->arena, name);
        }
    }
    return NULL;
}
