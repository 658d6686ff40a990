#include "discover/formats/dotenv.h"

#include "discover/formats/blocks.h"
#include "discover/path.h"
#include "discover/sources/sources.h"

/* The later wins. Test and production get nothing from the files that are a developer's own. */
static const char *const dotenv_layers[ENVIRONMENT_COUNT] = {
    [STAGE_DEVELOPMENT] = ".env .env.development .env.local .env.development.local",
    [STAGE_TEST] = ".env .env.testing .env.test .env.test.local",
    [STAGE_PRODUCTION] = ".env .env.prod .env.production .env.prod.local .env.production.local",
    [ENVIRONMENT_OF_COMPOSE] = ".env",
};
static const char dotenv_symfony_layers[] = ".env .env.local .env.dev .env.dev.local";

/* The length of a quoted value up to its closing quote, which may be lines away; 0 if there is none. */
static size_t dotenv_quoted_length(Str text) {
    for (size_t at = 1; at < text.len; at++) {
        if (text.ptr[at] == *text.ptr)
            return at + 1;
        at += text.ptr[at] == '\\' && *text.ptr == '"';
    }
    return 0;
}

static Str dotenv_template(Arena *arena, Str text, char quote) {
    Buffer template = { .arena = arena };
    if (quote == '\'' || quote == '`') {
        template_add_literal(&template, text);
        return buffer_text(&template);
    }
    if (!str_contains(text, "\\"))
        return text;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at], next = at + 1 < text.len ? text.ptr[at + 1] : '\0';
        if (c == '\\' && (next == '$' || (quote && (next == '"' || next == '\\' || next == 'n')))) {
            buffer_add_char(&template, MARK_LITERAL);
            c = next == 'n' ? '\n' : next;
            at++;
        }
        buffer_add_char(&template, c);
    }
    return buffer_text(&template);
}

static Str dotenv_without_comment(Str value) {
    for (size_t at = 1; at < value.len; at++)
        if (value.ptr[at] == '#' && char_is_space(value.ptr[at - 1]))
            value.len = at;
    return str_trim(value);
}

static bool dotenv_is_key(Str key) {
    for (size_t i = 0; i < key.len; i++)
        if (!char_is_letter(key.ptr[i]) && !char_is_digit(key.ptr[i]) && !strchr("_.-:", key.ptr[i]) &&
            !(key.ptr[i] & 0x80))
            return false;
    return key.len > 0;
}

void dotenv_parse(Scan *scan, const char *path, Str text, Variables *into) {
    const char *end = text.ptr + text.len;
    size_t number = 0;
    for (Str line; str_next_field(&text, '\n', &line);) {
        Variable variable = { .source = path, .line = ++number };
        Str key, value;
        line = str_trim(line);
        if (!line.len || *line.ptr == '#')
            continue;
        if (str_take(&line, "export ") || str_take(&line, "export\t"))
            line = str_trim(line);
        if (!(str_cut(line, '=', &key, &value) && dotenv_is_key(str_trim(key))))
            str_cut(line, ':', &key, &value);
        variable.key = str_trim(key);
        if (!dotenv_is_key(variable.key))
            scan_notice(scan, path, number, "expected NAME=value");
        if (!dotenv_is_key(variable.key) || key.len == line.len)
            continue;
        Str quoted = str_trim(value);
        if (!quoted.len || !strchr("\"'`", *quoted.ptr)) {
            variable.template = dotenv_template(scan->arena, dotenv_without_comment(value), 0);
        } else {
            Str rest = { quoted.ptr, (size_t)(end - quoted.ptr) }, after, next;
            quoted.len = dotenv_quoted_length(rest);
            str_cut(str_skip(rest, quoted.len), '\n', &after, &next);
            after = str_trim(after);
            /* Text after the closing quote shows that it opens another value, and this one was left open. */
            if (!quoted.len || (after.len && !strchr("#;,", *after.ptr))) {
                scan_notice(scan, path, number, "the quotes around the value of \"%.*s\" do not match",
                            STR_ARG(variable.key));
                variable.template = STR(TEXT_UNKNOWN);
            } else {
                variable.template = dotenv_template(scan->arena, (Str){ quoted.ptr + 1, quoted.len - 2 }, *quoted.ptr);
                number += scan_line_at(quoted, quoted.len) - 1;
                text = next;
            }
        }
        variables_set(scan->arena, into, variable);
    }
}

static bool dotenv_is_symfony(Scan *scan, const Folder *folder) {
    Str text;
    const File *manifest = scan_find_file(folder, "composer.json");
    if (manifest && scan_read(scan, manifest->path, &text) && str_contains(text, "symfony/dotenv"))
        return true;
    const char *path = scan_absolute(scan, folder->path);
    return path_exists(scan->arena, path, "symfony.lock") || path_exists(scan->arena, path, "config/packages");
}

static const char *dotenv_layers_in(Scan *scan, const Folder *folder, size_t environment) {
    bool differs = scan_find_file(folder, ".env.dev") || scan_find_file(folder, ".env.dev.local");
    return environment == STAGE_DEVELOPMENT && differs && dotenv_is_symfony(scan, folder) ? dotenv_symfony_layers
                                                                                          : dotenv_layers[environment];
}

static void dotenv_add_layer(Scan *scan, const File *file, Variables *into) {
    Str text;
    if (file && scan_read(scan, file->path, &text))
        dotenv_parse(scan, file->path, text, into);
}

static Scope *dotenv_environment(Scan *scan, const Folder *folder, size_t which) {
    if (!folder || folder->environments[which])
        return folder ? folder->environments[which] : NULL;
    Scope scope = { .outer = dotenv_environment(scan, folder->outer, which), .syntax = SYNTAX_DOTENV };
    for (Str names = str_of(dotenv_layers_in(scan, folder, which)), name; str_next_field(&names, ' ', &name);) {
        dotenv_add_layer(scan, scan_find_file(folder, arena_string(scan->arena, name)), &scope.variables);
        for (size_t i = 0; which != STAGE_DEVELOPMENT && str_is(name, ".env") && i < scope.variables.count; i++)
            scope.variables.items[i].is_inherited = true;
    }
    folder->environments[which] = ARENA_NEW(scan->arena, Scope);
    if (folder->environments[which])
        *folder->environments[which] = scope;
    return folder->environments[which];
}

Scope *dotenv_scope(Scan *scan, const Folder *folder, Stage stage) {
    return dotenv_environment(scan, folder, stage);
}

Scope *dotenv_scope_of_compose(Scan *scan, const Folder *folder, Stage stage) {
    return dotenv_environment(scan, folder, stage == STAGE_DEVELOPMENT ? ENVIRONMENT_OF_COMPOSE : (size_t)stage);
}

/* A file that is no layer, such as app.env or .env.staging, stands alone but may refer to the layers. */
void source_dotenv(Scan *scan, const Folder *folder, const File *file) {
    Stage stage = STAGE_DEVELOPMENT;
    words_stage(file->name, &stage);
    BlockRules rules = { .folder = folder, .stage = stage ? stage : folder->stage };
    const char *layers = dotenv_layers_in(scan, folder, stage);
    Scope *layered = dotenv_scope(scan, folder, stage), alone = { .outer = layered, .syntax = SYNTAX_DOTENV };
    if (!word_is_in(file->name, layers)) {
        dotenv_add_layer(scan, file, &alone.variables);
        blocks_find(scan, &alone, rules);
        return;
    }
    for (const File *earlier = folder->files; earlier < file; earlier++)
        if (word_is_in(earlier->name, layers) && (stage == STAGE_DEVELOPMENT || !str_is(earlier->name, ".env")))
            return;
    if (!layered)
        return;
    const Variables *variables = &layered->variables;
    rules.is_wordpress = variables_find(variables, STR("WP_HOME")) || variables_find(variables, STR("WP_ENV"));
    blocks_find(scan, layered, rules);
}
