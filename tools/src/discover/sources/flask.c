/* Python's config.py: settings at the top level, or in a class for each environment, as Flask and Pydantic have them.
 */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/code.h"
#include "discover/formats/dotenv.h"
#include "discover/path.h"

enum { FLASK_CLASS_LIMIT = 64 };

typedef struct FlaskClass {
    Str name;
    Variables settings; /* with those of the module and of its parent */
    const struct FlaskClass *parent;
    bool reads_environment; /* Pydantic: a variable of a setting's name replaces it */
} FlaskClass;

typedef struct {
    Code module;
    const Folder *folder;
    FlaskClass classes[FLASK_CLASS_LIMIT];
    size_t class_count;
} Flask;

/* "NAME: type = value" as "NAME = value". */
static void flask_add_line(Buffer *source, Str line) {
    Str left, value, name, type;
    bool is_annotated = str_cut(line, '=', &left, &value) && str_cut(left, ':', &name, &type) &&
                        !word_is_in(str_trim(name), "*\"* *'* *(* *#*") && !str_contains(str_trim(name), " ");
    if (is_annotated)
        buffer_printf(source, "%.*s =%.*s\n", STR_ARG(name), STR_ARG(value));
    else
        buffer_printf(source, "%.*s\n", STR_ARG(line));
}

/* Takes lines off text up to the next class, or else up to the end of the class that they are in. */
static Str flask_take_part(Arena *arena, Str *text, bool is_class) {
    Buffer source = { .arena = arena };
    for (Str line; text->len && !str_starts_with(*text, "class ");) {
        if (is_class && (char_is_letter(*text->ptr) || *text->ptr == '_'))
            break;
        str_next_field(text, '\n', &line);
        flask_add_line(&source, line);
    }
    return buffer_text(&source);
}

static void flask_let_environment_win(Arena *arena, Variable *setting) {
    Buffer template = { .arena = arena };
    buffer_printf(&template, "%c${", MARK_EITHER);
    for (size_t i = 0; i < setting->key.len; i++)
        buffer_add_char(&template, char_upper(setting->key.ptr[i]));
    buffer_printf(&template, "}%c%.*s%c", MARK_OR, STR_ARG(setting->template), MARK_END);
    setting->template = buffer_text(&template);
}

/* head is what follows the word "class". */
static void flask_add_class(Flask *flask, Str head, Str body) {
    Scan *scan = flask->module.scan;
    FlaskClass *class = &flask->classes[flask->class_count];
    Str parents, parent;
    str_cut(head, ':', &head, &parents);
    str_cut(head, '(', &class->name, &parents);
    str_cut(parents, ')', &parent, &parents);
    for (size_t i = 0; i < flask->class_count; i++)
        class->parent = str_equal(flask->classes[i].name, str_trim(parent)) ? &flask->classes[i] : class->parent;
    class->reads_environment =
        str_contains(parent, "BaseSettings") || (class->parent && class->parent->reads_environment);
    Code code = { .scan = scan, .file = flask->module.file, .language = LANGUAGE_PYTHON };
    const Variables *inherited = class->parent ? &class->parent->settings : &flask->module.settings;
    if (!scan_spend(scan, inherited->count * sizeof(Variable)))
        return;
    variables_overlay(scan->arena, &code.settings, inherited, true);
    code_parse(&code, body);
    for (size_t i = 0; class->reads_environment && i < code.settings.count; i++)
        if (!code.settings.items[i].is_inherited && !str_contains(code.settings.items[i].key, "."))
            flask_let_environment_win(scan->arena, &code.settings.items[i]);
    class->settings = code.settings;
    flask->class_count++;
}

/* Flask-SQLAlchemy keeps a file that is named without a folder in "instance". */
static void flask_move_to_instance(Scan *scan, const char *base, Target *target) {
    if (!engine_in(target->engine, ON_FILES) || !target->database || path_real(scan->arena, target->database))
        return;
    const char *moved =
        path_join(scan->arena, path_join(scan->arena, base, "instance"), path_name(target->database).ptr);
    target->database = path_real(scan->arena, moved) ? moved : target->database;
}

static void flask_find(const Flask *flask, Variables settings, Stage stage) {
    Scan *scan = flask->module.scan;
    const char *base = scan_application_folder(scan, flask->folder);
    Scope scope = { .variables = settings,
                    .outer = dotenv_scope(scan, flask->folder, stage),
                    .syntax = SYNTAX_BRACES,
                    .is_opaque = true };
    size_t first = scan->mention_count;
    blocks_find(scan, &scope, (BlockRules){ .folder = flask->folder, .base = base, .stage = stage });
    for (size_t i = first; i < scan->mention_count; i++)
        flask_move_to_instance(scan, scan_absolute(scan, base), &scan->mentions[i].target);
}

static bool flask_is_for_development(const FlaskClass *class) {
    Stage stage;
    return words_stage(class->name, &stage) && stage == STAGE_DEVELOPMENT;
}

/* The class for development completes its parent, which is then no connection by itself. */
static void flask_find_in_class(Flask *flask, FlaskClass *class, Stage otherwise) {
    Stage stage = otherwise;
    for (size_t i = 0; i < flask->class_count; i++)
        if (flask->classes[i].parent == class && flask_is_for_development(&flask->classes[i]))
            return;
    for (size_t i = 0; flask_is_for_development(class) && i < class->settings.count; i++)
        class->settings.items[i].is_inherited = false;
    words_stage(class->name, &stage);
    /* A class such as HerokuConfig(ProductionConfig) is for its parent's stage. */
    for (const FlaskClass *parent = class->parent; parent && stage == STAGE_DEVELOPMENT; parent = parent->parent)
        words_stage(parent->name, &stage);
    flask_find(flask, class->settings, stage ? stage : otherwise);
}

void source_flask(Scan *scan, const Folder *folder, const File *file) {
    Flask flask = { .module = { .scan = scan, .file = file, .language = LANGUAGE_PYTHON }, .folder = folder };
    Str text, head;
    if (!scan_read(scan, file->path, &text))
        return;
    while (text.len && scan_spend(scan, 0)) {
        code_parse(&flask.module, flask_take_part(scan->arena, &text, false));
        if (!str_take(&text, "class ") || !str_next_field(&text, '\n', &head))
            continue;
        Str body = flask_take_part(scan->arena, &text, true);
        if (flask.class_count < FLASK_CLASS_LIMIT)
            flask_add_class(&flask, head, body);
    }
    Stage stage = scan_stage(folder, file->name);
    flask_find(&flask, flask.module.settings, stage);
    for (size_t i = 0; i < flask.class_count; i++)
        flask_find_in_class(&flask, &flask.classes[i], stage);
}
