/* Prisma schemas: the datasource block. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/code.h"
#include "discover/formats/dotenv.h"

static Str prisma_datasource(Str text) {
    for (Str line; str_next_field(&text, '\n', &line);) {
        line = str_trim(line);
        if (str_starts_with(line, "datasource "))
            return str_of(line.ptr);
    }
    return STR("");
}

/* The variable that env("NAME") stands for, or NULL. */
static Variable *prisma_variable(Scope *scope, Str template) {
    Variable *variable = NULL;
    if (!str_take(&template, "${") || !template.len)
        return NULL;
    for (template.len--; scope && !variable; scope = scope->outer)
        variable = variables_find(&scope->variables, template);
    return variable;
}

void source_prisma(Scan *scan, const Folder *folder, const File *file) {
    Code code = { .scan = scan, .file = file, .language = LANGUAGE_JAVASCRIPT };
    Str text, head;
    if (!scan_read(scan, file->path, &text) || !str_cut(prisma_datasource(text), '{', &head, &text))
        return;
    str_cut(text, '}', &text, &head);
    code_parse(&code, text);
    const Variable *url = variables_find(&code.settings, STR("url"));
    const Variable *provider = variables_find(&code.settings, STR("provider"));
    for (Stage stage = 0; url && provider && stage <= STAGE_PRODUCTION; stage++) {
        Scope scope = { .outer = dotenv_scope(scan, folder, stage), .syntax = SYNTAX_BRACES, .is_opaque = true };
        Variable *variable = prisma_variable(scope.outer, url->template);
        /* A server's URL is found in its own file. A SQLite path starts at the schema, which only we know. */
        if (variable && words_engine(provider->template) != ENGINE_SQLITE)
            continue;
        if (variable)
            variable->is_claimed = true;
        if (stage != STAGE_DEVELOPMENT && (!variable || variable->is_inherited))
            continue;
        variables_set(scan->arena, &scope.variables,
                      (Variable){ .key = STR("datasource.url"), .template = url->template, .source = file->path });
        variables_set(
            scan->arena, &scope.variables,
            (Variable){ .key = STR("datasource.provider"), .template = provider->template, .source = file->path });
        blocks_find(scan, &scope, (BlockRules){ .folder = folder, .stage = stage ? stage : folder->stage });
    }
}
