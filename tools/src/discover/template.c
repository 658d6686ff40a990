#include "discover/template.h"

#include "discover/words.h"

enum { TEMPLATE_DEPTH_LIMIT = 200 };

typedef struct {
    Scope *scope;
    Str rest;
    Buffer out;
    int depth;
    bool uses_overlay;
} Expansion;

static void template_run(Expansion *, char closer);

static Str template_expand_at(Arena *arena, Scope *scope, Str template, int depth, bool *uses_overlay) {
    if (template.len > VARIABLE_VALUE_LIMIT)
        return STR(TEXT_UNKNOWN);
    Expansion expansion = { scope, template, { .arena = arena }, depth, false };
    template_run(&expansion, 0);
    *uses_overlay = expansion.uses_overlay;
    return expansion.out.len > VARIABLE_VALUE_LIMIT ? STR(TEXT_UNKNOWN) : buffer_text(&expansion.out);
}

/* Each variable is resolved once, however many others refer to it. */
static Str template_resolve(Arena *arena, Scope *scope, Variable *variable, int depth) {
    if (variable->state == VARIABLE_UNRESOLVED) {
        variable->state = VARIABLE_RESOLVING;
        variable->value = template_expand_at(arena, scope, variable->template, depth, &variable->uses_overlay);
        variable->uses_overlay |= !variable->is_inherited;
        variable->state = VARIABLE_RESOLVED;
    }
    return variable->value;
}

/* A variable that is being resolved is passed over, so A=${A:-x} works and a cycle is an unset name. */
static bool template_add_exactly(Expansion *e, Str name) {
    for (Scope *scope = e->scope; scope; scope = scope->outer) {
        Variable *variable = scope->is_opaque ? NULL : variables_find(&scope->variables, name);
        if (variable && variable->state != VARIABLE_RESOLVING) {
            Str value = template_resolve(e->out.arena, scope, variable, e->depth);
            buffer_add(&e->out, value);
            e->uses_overlay |= scope == e->scope && variable->uses_overlay;
            return true;
        }
    }
    return false;
}

Str template_relaxed_key(Arena *arena, Str key) {
    Buffer kebab = { .arena = arena };
    bool has_small = false;
    for (size_t i = 0; i < key.len; i++) {
        char c = key.ptr[i];
        has_small |= c != char_upper(c);
        if (i && c != char_lower(c) && key.ptr[i - 1] != char_upper(key.ptr[i - 1]))
            buffer_add_char(&kebab, '-');
        buffer_add_char(&kebab, c == '_' ? '-' : char_lower(c));
    }
    return has_small ? buffer_text(&kebab) : key;
}

static Str template_variable_name(Arena *arena, Str key, const char *for_dash) {
    Buffer name = { .arena = arena };
    for (size_t i = 0; i < key.len; i++) {
        if (key.ptr[i] == '-')
            buffer_add_string(&name, for_dash);
        else
            buffer_add_char(&name, key.ptr[i] == '.' ? '_' : char_upper(key.ptr[i]));
    }
    return buffer_text(&name);
}

static bool template_add_variable(Expansion *e, Str name) {
    Arena *arena = e->out.arena;
    if (template_add_exactly(e, name))
        return true;
    if (e->scope->is_relaxed) {
        Str key = template_relaxed_key(arena, name);
        if (template_add_exactly(e, key) || template_add_exactly(e, template_variable_name(arena, key, "_")) ||
            template_add_exactly(e, template_variable_name(arena, key, "")))
            return true;
    }
    /* Parallel test runners set these to tell their databases apart. Otherwise they are empty. */
    return word_is_in(name, "TEST_ENV_NUMBER MIX_TEST_PARTITION MIX_DEV_PARTITION TEST_TOKEN");
}

static void template_add_reference(Expansion *e, Str name) {
    if (!template_add_variable(e, name))
        buffer_add_char(&e->out, MARK_UNKNOWN);
}

/* "db-host" is one name to Spring, while ${HOST-db} has a default. */
static Str template_take_name(Expansion *e, bool may_be_dotted) {
    Str name = { e->rest.ptr, 0 };
    for (bool has_small = false; name.len < e->rest.len; name.len++) {
        char c = name.ptr[name.len];
        has_small |= c != char_upper(c);
        if (!char_is_letter(c) && !char_is_digit(c) && c != '_' &&
            !(may_be_dotted && (c == '.' || (c == '-' && has_small))))
            break;
    }
    e->rest = str_skip(e->rest, name.len);
    return name;
}

/* The text from start to middle is one candidate, and what follows is the other. */
static void template_choose(Expansion *e, size_t start, size_t middle, bool first) {
    if (!first && !e->out.failed && middle > start)
        memmove(e->out.data + start, e->out.data + middle, e->out.len - middle);
    if (!e->out.failed)
        e->out.len = first ? middle : e->out.len - (middle - start);
}

static void template_braces(Expansion *e) {
    size_t start = e->out.len;
    bool is_set = template_add_variable(e, template_take_name(e, e->scope->syntax == SYNTAX_BRACES));
    size_t middle = e->out.len;
    bool has_colon = str_take(&e->rest, ":");
    bool is_required = str_take(&e->rest, "?");
    bool is_alternative = !is_required && str_take(&e->rest, "+");
    bool has_sign = is_required || is_alternative || str_take(&e->rest, "-") || str_take(&e->rest, "=");
    bool is_closed = str_starts_with(e->rest, "}");
    if (has_colon && has_sign && middle == start)
        is_set = false;
    template_run(e, '}');
    if (is_alternative) {
        template_choose(e, start, middle, !is_set);
    } else if (!has_colon && !has_sign && !is_closed) { /* some shell's operator */
        buffer_add_char(&e->out, MARK_UNKNOWN);
    } else {
        bool has_default = (has_colon || has_sign) && !is_required;
        template_choose(e, start, middle, is_set || !has_default);
        if (!is_set && !has_default)
            buffer_add_char(&e->out, MARK_UNKNOWN);
    }
}

static void template_either(Expansion *e) {
    size_t start = e->out.len;
    template_run(e, MARK_OR);
    size_t middle = e->out.len;
    bool is_usable = middle > start && template_is_known((Str){ e->out.data + start, middle - start });
    template_run(e, MARK_END);
    template_choose(e, start, middle, is_usable);
}

/* What stands before closer, without quotes and without Symfony's processors, as in "resolve:NAME". */
static Str template_take_argument(Expansion *e, char closer) {
    Str argument, before, after;
    str_cut(e->rest, closer, &argument, &e->rest);
    while (str_cut(argument, ':', &before, &after))
        argument = after;
    argument = str_trim(argument);
    bool is_quoted = argument.len >= 2 && (*argument.ptr == '"' || *argument.ptr == '\'');
    return is_quoted ? (Str){ argument.ptr + 1, argument.len - 2 } : argument;
}

/* Expands the reference that starts here, if one does. */
static bool template_reference(Expansion *e) {
    Syntax syntax = e->scope->syntax;
    Str rest = e->rest;
    if (str_take(&e->rest, "${")) {
        template_braces(e);
    } else if (str_take(&e->rest, "$$")) {
        buffer_add_string(&e->out, syntax == SYNTAX_COMPOSE ? "$" : "$$");
    } else if (str_take(&e->rest, "$(")) { /* a command is never run */
        template_take_argument(e, ')');
        buffer_add_char(&e->out, MARK_UNKNOWN);
    } else if (str_take(&e->rest, "$<")) {
        template_add_reference(e, template_take_argument(e, '>'));
    } else if (str_take(&e->rest, "%env(") || str_take(&e->rest, "env(")) {
        template_add_reference(e, template_take_argument(e, ')'));
        if (*rest.ptr == '%')
            str_take(&e->rest, "%");
    } else if (*rest.ptr == '$' && syntax != SYNTAX_BRACES && rest.len > 1 &&
               (char_is_letter(rest.ptr[1]) || rest.ptr[1] == '_')) {
        e->rest = str_skip(rest, 1);
        template_add_reference(e, template_take_name(e, false));
    }
    return e->rest.len < rest.len;
}

/* Expands up to closer, or to the end if that is 0. */
static void template_run(Expansion *e, char closer) {
    bool is_closed = false;
    e->depth++;
    while (e->rest.len && !is_closed && e->depth <= TEMPLATE_DEPTH_LIMIT && e->out.len <= VARIABLE_VALUE_LIMIT) {
        char c = *e->rest.ptr;
        if ((c == '$' || c == '%' || c == 'e') && template_reference(e))
            continue;
        e->rest = str_skip(e->rest, 1);
        if (c == closer) {
            is_closed = true;
        } else if (c == MARK_EITHER) {
            template_either(e);
        } else if (c == MARK_LITERAL && e->rest.len) {
            buffer_add_char(&e->out, *e->rest.ptr);
            e->rest = str_skip(e->rest, 1);
        } else {
            buffer_add_char(&e->out, (unsigned char)c <= MARK_END ? (char)MARK_UNKNOWN : c);
        }
    }
    e->depth--;
    if (!is_closed && (closer || e->rest.len)) {
        e->rest.len = 0;
        buffer_add_char(&e->out, MARK_UNKNOWN);
    }
}

Str template_expand(Arena *arena, Scope *scope, Str template) {
    bool uses_overlay;
    return template_expand_at(arena, scope, template, 0, &uses_overlay);
}

Str template_value(Arena *arena, Scope *scope, Variable *variable) {
    return template_resolve(arena, scope, variable, 0);
}

Str template_get(Arena *arena, Scope *scope, Str key) {
    Variable *variable = variables_find(&scope->variables, key);
    return variable ? template_value(arena, scope, variable) : (Str){ NULL, 0 };
}

void template_add_literal(Buffer *template, Str text) {
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '$' || c == '}' || c == '(')
            buffer_add_char(template, MARK_LITERAL);
        buffer_add_char(template, c);
    }
}
