/* dbt's profiles.yml: PROFILE.outputs.TARGET is one connection. */
#include "discover/sources/sources.h"

#include "discover/address.h"
#include "discover/formats/dotenv.h"
#include "discover/formats/yaml_tree.h"

static Str dbt_unquote(Str text) {
    text = str_trim(text);
    return text.len >= 2 && strchr("'\"", *text.ptr) ? (Str){ text.ptr + 1, text.len - 2 } : text;
}

/* What stands between {{ and }}: env_var('NAME', 'default'), perhaps with filters. Anything else is unknown. */
static void dbt_add_expression(Buffer *template, Str expression) {
    Str name, fallback, filters;
    expression = str_trim(expression);
    if (!str_take(&expression, "env_var(") || !str_cut(expression, ')', &expression, &filters)) {
        buffer_add_char(template, MARK_UNKNOWN);
        return;
    }
    bool has_fallback = str_cut(expression, ',', &name, &fallback);
    name = dbt_unquote(name);
    buffer_printf(template, "${%.*s%s", STR_ARG(name), has_fallback ? ":-" : "");
    template_add_literal(template, dbt_unquote(fallback));
    buffer_add_char(template, '}');
}

static Str dbt_value(Arena *arena, Scope *scope, Str text) {
    Buffer template = { .arena = arena };
    while (text.len) {
        Str expression;
        if (str_take(&text, "{{")) {
            str_cut(text, '}', &expression, &text);
            str_take(&text, "}");
            dbt_add_expression(&template, expression);
        } else {
            template_add_literal(&template, (Str){ text.ptr, 1 });
            text = str_skip(text, 1);
        }
    }
    Str value = template_expand(arena, scope, buffer_text(&template));
    return utf8_is_valid(value) ? address_mark_placeholders(arena, value) : STR(TEXT_UNKNOWN);
}

static void dbt_add_output(Scan *scan, const Folder *folder, const File *file, const YamlEntry *output) {
    static const struct {
        Field field;
        const char *keys;
    } settings[] = { { FIELD_HOST, "host server" },
                     { FIELD_PORT, "port" },
                     { FIELD_DATABASE, "dbname database service" },
                     { FIELD_USER, "user username" },
                     { FIELD_PASSWORD, "password pass" },
                     { FIELD_SSLMODE, "sslmode" } };
    Str type = yaml_tree_text(output->value, STR("type"));
    Mention mention = { .stage = scan_stage(folder, output->key), .folder = folder, .source = file->path };
    mention.target.engine = str_is(type, "redshift") ? ENGINE_POSTGRES : word_engine(type);
    if (!engine_in(mention.target.engine, ON_POSTGRES | ON_MYSQL | ON_ORACLE))
        return;
    Scope scope = { .outer = dotenv_scope(scan, folder, mention.stage), .syntax = SYNTAX_BRACES };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        YAML_EACH (entry, output->value)
            if (word_is_in(entry->key, settings[i].keys))
                address_set(scan, &mention, settings[i].field, dbt_value(scan->arena, &scope, entry->value->text));
    }
    if (mention.target.engine == ENGINE_MYSQL && !mention.target.database)
        address_set(scan, &mention, FIELD_DATABASE,
                    dbt_value(scan->arena, &scope, yaml_tree_text(output->value, STR("schema"))));
    scan_add(scan, &mention);
}

void source_dbt(Scan *scan, const Folder *folder, const File *file) {
    Str text;
    if (!scan_read(scan, file->path, &text) || !str_contains(text, "outputs:"))
        return;
    const YamlNode *documents = yaml_tree_read(scan, file->path, text);
    const YamlNode *profiles = documents && documents->count ? documents->entries->value : NULL;
    YAML_EACH (profile, profiles) {
        const YamlNode *outputs = yaml_tree_get(profile->value, STR("outputs"));
        YAML_EACH (output, outputs)
            if (scan_spend(scan, sizeof(Mention)))
                dbt_add_output(scan, folder, file, output);
    }
}
