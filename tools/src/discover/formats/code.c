#include "discover/formats/code.h"

#include "discover/formats/code_text.h"
#include "discover/path.h"

#define CODE_UNKNOWN STR(TEXT_UNKNOWN)
#define CODE_OBJECT ((Str){ NULL, 0 })

/* What stood between a pair of brackets without a key. */
typedef struct {
    Str values[4];
    size_t count;
    Str fallback; /* default=... */
} CodeArguments;

static Str code_expression(Code *, Str path);
static void code_block(Code *, Str path, char closer, CodeArguments *);

/* Templates, one after the other, up to an empty one whose ptr is NULL. */
static Str code_concatenate(Code *code, const Str *parts) {
    Buffer template = { .arena = code->scan->arena };
    for (; parts->ptr && template.len <= VARIABLE_VALUE_LIMIT / 4; parts++)
        buffer_add(&template, *parts);
    bool fits = scan_spend(code->scan, template.len) && template.len <= VARIABLE_VALUE_LIMIT / 4;
    return fits ? buffer_text(&template) : CODE_UNKNOWN;
}
#define CODE_JOIN(code, ...) code_concatenate(code, (const Str[]){ __VA_ARGS__, { NULL, 0 } })

static Str code_text(Str value) {
    return value.ptr ? value : CODE_UNKNOWN;
}

static Str code_either(Code *code, Str first, Str second) {
    static const char marks[] = { MARK_EITHER, MARK_OR, MARK_END };
    return CODE_JOIN(code, { marks, 1 }, code_text(first), { marks + 1, 1 }, code_text(second), { marks + 2, 1 });
}

static bool code_is_environment_name(Str name) {
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] != '_' && !char_is_digit(name.ptr[i]) && (name.ptr[i] < 'A' || name.ptr[i] > 'Z'))
            return false;
    return name.len > 1 && !char_is_digit(*name.ptr);
}

static Str code_last_member(Str name) {
    for (Str outer, inner; str_cut(name, '.', &outer, &inner);)
        name = inner;
    return name;
}

/* ---- Strings */

static bool code_take_interpolation(Code *code, char quote, bool is_format, Buffer *template) {
    Str *rest = &code->rest;
    bool has_hash = (code->language == LANGUAGE_ELIXIR || code->language == LANGUAGE_RUBY) && quote == '"';
    bool is_php = code->language == LANGUAGE_PHP && quote == '"';
    if (is_php && rest->len > 1 && *rest->ptr == '$' && (char_is_letter(rest->ptr[1]) || rest->ptr[1] == '_')) {
        const Variable *variable = variables_find(&code->settings, code_take_name(code));
        buffer_add(template, variable ? variable->template : CODE_UNKNOWN);
        return true;
    }
    if (!(quote == '`' ? str_take(rest, "${")
          : has_hash   ? str_take(rest, "#{")
                       : (is_format || (is_php && str_starts_with(*rest, "{$"))) && str_take(rest, "{")))
        return false;
    Str value = code_text(code_expression(code, STR(""))), unread;
    str_cut(*rest, '}', &unread, rest);
    buffer_add(template, unread.len ? CODE_UNKNOWN : value);
    return true;
}

static Str code_string(Code *code, bool is_format) {
    Str *rest = &code->rest;
    char quote = *rest->ptr, closer[] = { quote, quote, quote, 0 };
    bool is_long = str_take(rest, closer);
    if (!is_long) {
        closer[1] = 0;
        str_take(rest, closer);
    }
    /* Where only the quote and the backslash can be escaped. */
    bool is_raw = quote == '\'' && (code->language == LANGUAGE_PHP || code->language == LANGUAGE_RUBY);
    Buffer template = { .arena = code->scan->arena };
    while (!str_take(rest, closer)) {
        if (!rest->len || (*rest->ptr == '\n' && !is_long && quote != '`' && code->language != LANGUAGE_PHP))
            return CODE_UNKNOWN;
        if (template.len > VARIABLE_VALUE_LIMIT)
            template.len = VARIABLE_VALUE_LIMIT + 1;
        if (code_take_interpolation(code, quote, is_format, &template))
            continue;
        if (*rest->ptr == '\\' && rest->len > 1 &&
            (rest->ptr[1] == quote || rest->ptr[1] == '\\' || (!is_raw && strchr("$#'\"", rest->ptr[1]))))
            *rest = str_skip(*rest, 1);
        else if (*rest->ptr == '\\' && !is_raw)
            buffer_add_char(&template, MARK_UNKNOWN);
        template_add_literal(&template, (Str){ rest->ptr, 1 });
        *rest = str_skip(*rest, 1);
    }
    return scan_spend(code->scan, template.len) ? buffer_text(&template) : CODE_UNKNOWN;
}

/* ---- Names and calls */

static void code_set(Code *code, Str key, Str template) {
    variables_set(code->scan->arena, &code->settings,
                  (Variable){ .key = key, .template = template, .source = code->file->path });
}

/* Repeats the members of an object that has a name, under path. */
static bool code_copy_object(Code *code, Str name, Str path) {
    if (!variables_find(&code->objects, name))
        return false;
    for (size_t i = 0, count = code->settings.count; path.len && i < count && scan_spend(code->scan, 16); i++) {
        Variable member = code->settings.items[i];
        if (member.key.len > name.len && member.key.ptr[name.len] == '.' &&
            !memcmp(member.key.ptr, name.ptr, name.len) && scan_spend(code->scan, sizeof member + member.key.len))
            code_set(code, variables_key(code->scan->arena, path, str_skip(member.key, name.len + 1)), member.template);
    }
    return true;
}

static Str code_name_value(Code *code, Str name, Str path) {
    Arena *arena = code->scan->arena;
    if (word_is_in(name, "BASE_DIR basedir ROOT_DIR PROJECT_ROOT Rails.root"))
        return STR(".");
    if (word_is_in(name, "__dirname __DIR__ import.meta.dirname __file__")) {
        const char *file = scan_absolute(code->scan, code->file->path);
        Buffer template = { .arena = arena };
        template_add_literal(&template, str_of(str_is_nocase(name, "__file__") ? file : path_parent(arena, file)));
        return buffer_text(&template);
    }
    const Variable *variable = variables_find(&code->settings, name);
    if (variable)
        return variable->template;
    if (!str_starts_with(code->rest, "[") && code_copy_object(code, name, path))
        return CODE_OBJECT;
    if (char_is_digit(*name.ptr) || word_is_in(name, "true false Ecto.Adapters.*"))
        return name;
    if (word_is_in(name, "null None nil undefined"))
        return STR("");
    /* process.env.A, ENV["A"] and $_ENV['A'], and a bare A that was taken out of one of them. */
    Str member = code_last_member(name);
    return code_is_environment_name(member) ? CODE_JOIN(code, STR("${"), member, STR("}")) : CODE_UNKNOWN;
}

static Str code_lookup(Code *code, Str name, Str fallback) {
    if (code->language == LANGUAGE_RUBY && code_take(code, "{")) {
        fallback = code_text(code_expression(code, STR("")));
        code_take(code, "}");
    }
    return CODE_JOIN(code, STR("${"), name, fallback.ptr ? STR("-") : STR(""), fallback.ptr ? fallback : STR(""),
                     STR("}"));
}

static Str code_join_path(Code *code, const CodeArguments *arguments) {
    Str path = arguments->values[0];
    for (size_t i = 1; i < arguments->count; i++)
        path = CODE_JOIN(code, path, STR("/"), arguments->values[i]);
    return path;
}

static Str code_call(Code *code, Str name, Str path) {
    CodeArguments arguments = { .values = { CODE_UNKNOWN, CODE_UNKNOWN, CODE_UNKNOWN } };
    size_t known = code->settings.count;
    code_block(code, path, ')', &arguments);
    Str function = code_last_member(name), first = arguments.values[0];
    Str fallback = arguments.count > 1 ? arguments.values[1] : arguments.fallback;
    if (str_is(function, "define")) {
        code_set(code, first, arguments.values[1]);
    } else if (str_is(function, "Sequelize") && arguments.count > 2) {
        code_set(code, variables_key(code->scan->arena, path, STR("database")), first);
        code_set(code, variables_key(code->scan->arena, path, STR("username")), arguments.values[1]);
        code_set(code, variables_key(code->scan->arena, path, STR("password")), arguments.values[2]);
    } else if (code_is_environment_name(first) && word_is_in(name, "*env* *config* *fetch *get* *setting*")) {
        return code_lookup(code, first, fallback);
    } else if (word_is_in(name, "dj_database_url.config env.db env.db_url env.dj_db_url")) {
        return code_lookup(code, STR("DATABASE_URL"), fallback);
    } else if (word_is_in(name, "*path.join *path.resolve join resolve Rails.root.join")) {
        return code_join_path(code, &arguments);
    } else if (str_is(function, "dirname") && arguments.count == 1) {
        return CODE_JOIN(code, first, STR("/.."));
    } else if (str_is(name, "Path.expand") && arguments.count == 2) {
        return CODE_JOIN(code, arguments.values[1], STR("/"), first);
    } else if (word_is_in(name, "database_path storage_path base_path")) {
        Str folder = str_is(name, "base_path") ? STR(".") : (Str){ name.ptr, name.len - strlen("_path") };
        return CODE_JOIN(code, folder, STR("/"), first);
    } else if (word_is_in(function,
                          "Number parseInt int intval str String to_integer Path parse Sequelize abspath realpath") &&
               arguments.count) {
        return first;
    }
    return code->settings.count > known ? CODE_OBJECT : CODE_UNKNOWN;
}

/* ---- Expressions */

static Str code_operand(Code *code, Str path) {
    char c = code_peek(code);
    if (c == '"' || c == '\'' || c == '`')
        return code_string(code, false);
    if (code->language == LANGUAGE_PYTHON && word_is_in(code->rest, "f\"* f'*")) {
        code->rest = str_skip(code->rest, 1);
        return code_string(code, true);
    }
    if (code_take(code, "{") || code_take(code, "%{") || code_take(code, "[")) {
        code_block(code, path, code->rest.ptr[-1] == '[' ? ']' : '}', NULL);
        return CODE_OBJECT;
    }
    if (code_take(code, "(int)") || code_take(code, "(string)") || code_take(code, "+") || code_take_word(code, "new"))
        return code_expression(code, path);
    if (code_take(code, "(")) {
        CodeArguments inner = { .count = 0 };
        code_block(code, path, ')', &inner);
        return inner.count == 1 ? inner.values[0] : CODE_OBJECT;
    }
    bool is_atom = code->language == LANGUAGE_ELIXIR && code_take(code, ":");
    Str name = code_take_name(code);
    if (!name.len || is_atom)
        return name.len ? name : CODE_UNKNOWN;
    bool is_call = str_take(&code->rest, "(") || (code->language == LANGUAGE_PHP && code_take(code, "("));
    return is_call ? code_call(code, name, path) : code_name_value(code, name, path);
}

static Str code_term(Code *code, Str path) {
    Str value = code_operand(code, path);
    for (;;) {
        if (code_take_conversion(code) || str_take(&code->rest, ".resolve()") ||
            (!str_starts_with(code->rest, "!=") && str_take(&code->rest, "!")))
            continue;
        if (code->language == LANGUAGE_JAVASCRIPT && code_take_word(code, "as")) {
            code_peek(code);
            code_take_name(code);
        } else if (value.ptr && code_take_word(code, ".parent")) {
            value = CODE_JOIN(code, value, STR("/.."));
        } else if (code->language != LANGUAGE_PHP && !str_starts_with(code->rest, "..") && str_take(&code->rest, ".")) {
            code_operand(code, path);
            value = value.ptr ? CODE_UNKNOWN : value;
        } else {
            return value;
        }
    }
}

static Str code_sum(Code *code, Str path) {
    static const char *const joiners[] = { [LANGUAGE_PYTHON] = "+",
                                           [LANGUAGE_PHP] = ".",
                                           [LANGUAGE_JAVASCRIPT] = "+",
                                           [LANGUAGE_ELIXIR] = "<>",
                                           [LANGUAGE_RUBY] = "+" };
    Str value = code_term(code, path);
    for (;;) {
        if (code_take(code, joiners[code->language])) {
            value = CODE_JOIN(code, code_text(value), code_text(code_term(code, path)));
        } else if (code->language == LANGUAGE_PYTHON && code_take(code, "/")) {
            value = CODE_JOIN(code, code_text(value), STR("/"), code_text(code_term(code, path)));
        } else if (code_take(code, "===") || code_take(code, "!==") || code_take(code, "==") || code_take(code, "!=") ||
                   code_take(code, "&&") || code_take(code, "*") || code_take(code, "-") ||
                   (code->language == LANGUAGE_PYTHON && (code_take(code, "%") || code_take_word(code, "if")))) {
            code_term(code, path);
            value = CODE_UNKNOWN;
        } else {
            return value;
        }
    }
}

/* A ? B : C is known only where A is one look-up. */
static Str code_conditional(Code *code, Str condition, Str path) {
    Str then = code_expression(code, path);
    Str otherwise = code_take(code, ":") ? code_expression(code, path) : CODE_UNKNOWN;
    Str name = code_text(condition);
    if (!str_take(&name, "${") || !str_ends_with(name, "}") || !code_is_environment_name((Str){ name.ptr, --name.len }))
        return then.ptr && otherwise.ptr ? CODE_UNKNOWN : CODE_OBJECT;
    return code_either(code, CODE_JOIN(code, STR("${"), name, STR(":+"), code_text(then), STR("}")), otherwise);
}

/* The value's template. The members of objects in it become settings under path. */
static Str code_expression(Code *code, Str path) {
    if (code->depth == SCAN_DEPTH_LIMIT) {
        scan_notice(code->scan, code->file->path,
                    scan_line_at(str_of(code->start), (size_t)(code->rest.ptr - code->start)),
                    "skipped from here on: nested deeper than the limit of %d", SCAN_DEPTH_LIMIT);
        code->rest = str_skip(code->rest, code->rest.len);
        return CODE_UNKNOWN;
    }
    code->depth++;
    Str value = code_sum(code, path);
    while (code_take(code, "||") || code_take(code, "??") || code_take(code, "?:") || code_take_word(code, "or"))
        value = code_either(code, value, code_sum(code, path));
    if (code->language != LANGUAGE_ELIXIR && !str_starts_with(code->rest, "?>") && code_take(code, "?"))
        value = code_conditional(code, value, path);
    code->depth--;
    return value;
}

/* ---- Statements */

/* Whether an addition is made depends on code that is not run. A whole value stands without it; an address that
 * stops at a separator does not. */
static void code_note_addition(Code *code, Str key) {
    const Variable *variable = variables_find(&code->settings, key);
    if (variable && word_is_in(variable->template, "*/ *: *@") && str_contains(variable->template, "://"))
        code_set(code, key, CODE_JOIN(code, variable->template, CODE_UNKNOWN));
}

/* Takes "key:", "key =>" or "key =", and tells whether that assigns to a name of the file's. */
static Str code_take_key(Code *code, char closer, bool *is_assignment) {
    Str saved = code->rest, key = code_take_plain_string(code);
    key = key.ptr ? key : code_take_name(code);
    bool has_colons = code->language == LANGUAGE_PYTHON ? closer == '}' : code->language != LANGUAGE_PHP;
    *is_assignment = false;
    if (key.len && (code_take(code, "=>") || (has_colons && code_take(code, ":"))))
        return key;
    if (key.len && code_take(code, "=") && !str_starts_with(code->rest, "=")) {
        *is_assignment = closer != ')';
        return key;
    }
    if (key.len && (code_take(code, "+=") || code_take(code, ".=")))
        code_note_addition(code, key);
    code->rest = saved;
    return STR("");
}

static void code_assign(Code *code, Str key, bool is_assignment) {
    Arena *arena = code->scan->arena;
    /* The branches of an "if" each assign an object of their own. */
    if (is_assignment && variables_find(&code->objects, key) && code_peek(code) == '{')
        key = str_of(arena_printf(arena, "%.*s.%zu", STR_ARG(key), code->settings.count));
    Str value = code_expression(code, key);
    if (value.ptr)
        code_set(code, key, value);
    else
        variables_set(arena, &code->objects, (Variable){ .key = key });
}

/* Elixir's "config :shop, Shop.Repo," puts the keys that follow under shop.Shop.Repo. */
static Str code_take_config_path(Code *code) {
    Str path = STR("");
    bool is_assignment;
    code_take(code, "(");
    do {
        code_take(code, ":");
        Str saved = code->rest;
        bool is_key = code_take_key(code, 0, &is_assignment).len > 0;
        code->rest = saved;
        if (is_key)
            break;
        path = variables_key(code->scan->arena, path, code_take_name(code));
    } while (code_take(code, ","));
    return path;
}

static void code_item(Code *code, Str path, char closer, CodeArguments *arguments) {
    Arena *arena = code->scan->arena;
    bool is_assignment;
    Str key = code_take_key(code, closer, &is_assignment), before = code->rest;
    if (arguments && str_is(key, "default")) {
        arguments->fallback = code_text(code_expression(code, path));
    } else if (key.len) {
        code_assign(code, is_assignment ? key : variables_key(arena, path, key), is_assignment);
    } else if (code_take(code, "...") || code_take(code, "**")) {
        code_expression(code, path);
    } else {
        Str name = code->language == LANGUAGE_JAVASCRIPT && closer == '}' ? code_take_name(code) : STR("");
        bool is_shorthand = name.len && path.len && (code_peek(code) == ',' || code_peek(code) == '}');
        code->rest = before;
        if (is_shorthand) {
            code_assign(code, variables_key(arena, path, name), false);
            return;
        }
        Str value = code_expression(code, path);
        if (arguments && value.ptr && arguments->count < COUNT_OF(arguments->values))
            arguments->values[arguments->count++] = value;
    }
}

static void code_block(Code *code, Str path, char closer, CodeArguments *arguments) {
    for (char c; (c = code_peek(code)) && scan_spend(code->scan, 0);) {
        size_t left = code->rest.len;
        bool closes = strchr(")]}", c) != NULL;
        if (code->language == LANGUAGE_ELIXIR && !closer &&
            (str_starts_with(code->rest, "config :") || str_starts_with(code->rest, "config(:"))) {
            str_take(&code->rest, "config");
            path = code_take_config_path(code);
        } else if (!closes && c != ',' && c != ';') {
            code_item(code, path, closer, arguments);
        }
        if (code->rest.len == left)
            code->rest = str_skip(code->rest, 1);
        if (closes && closer)
            return;
    }
}

void code_parse(Code *code, Str source) {
    code->rest = arena_copy(code->scan->arena, source);
    code->start = code->rest.ptr;
    code_block(code, STR(""), 0, NULL);
}

Str code_evaluate(Code *code, Str source) {
    code->rest = arena_copy(code->scan->arena, source);
    code->start = code->rest.ptr;
    Str value = code_expression(code, STR(""));
    return code_peek(code) ? CODE_UNKNOWN : value;
}

Variables code_read(Scan *scan, const File *file, Language language) {
    Code code = { .scan = scan, .file = file, .language = language };
    Str source;
    if (scan_read(scan, file->path, &source))
        code_parse(&code, source);
    return code.settings;
}
