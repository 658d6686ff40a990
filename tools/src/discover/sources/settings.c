/* Configuration files of no particular framework: Go's config.yaml, Sequelize's config.json, alembic.ini,
 * Symfony's doctrine.yaml. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/formats.h"

/* Most such files are about something else, and may not even be what their extension says. */
static bool settings_may_name_database(Str text) {
    static const char *const signs[] = { "sql",    "postgres", "mongo",  "redis", "maria",
                                         "oracle", "database", "dbname", "@tcp(" };
    if (str_contains(text, "{{-") || str_contains(text, "{%") || str_contains(text, "\n{{"))
        return false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (str_contains_nocase(text, str_of(signs[i])))
            return true;
    return false;
}

static void settings_find(Scan *scan, const Folder *folder, const File *file, const Variables *settings) {
    blocks_find_by_stage(scan, settings,
                         (BlockRules){ .folder = folder,
                                       .base = scan_application_folder(scan, folder),
                                       .stage = scan_stage(folder, file->name) });
}

void source_settings(Scan *scan, const Folder *folder, const File *file) {
    Str text;
    if (!scan_read(scan, file->path, &text) || !settings_may_name_database(text))
        return;
    Variables settings = formats_first(formats_parse(scan, file, text));
    settings_find(scan, folder, file, &settings);
}

static Variables settings_read(Scan *scan, const File *file) {
    Str text;
    /* An overlay may change one host and name no database. */
    bool is_read = scan_read(scan, file->path, &text) && !str_contains(text, "{%") && !str_contains(text, "{{-");
    return is_read ? formats_first(formats_parse(scan, file, text)) : (Variables){ 0 };
}

/* A folder with base.yaml or default.toml and a file for each environment, as config-rs and Dynaconf read it. The
 * developer's own environment completes the base, which is then no connection by itself. */
void source_layered(Scan *scan, const Folder *folder, const File *first) {
    const File *base_file = NULL;
    bool is_completed = false;
    if (!scan_is_first_of_kind(folder, first))
        return;
    for (const File *file = first; scan_is_of_kind(folder, file, FILE_LAYERED); file++) {
        base_file = word_is_in(file->name, "base.* default.* common.*") ? file : base_file;
        is_completed |= word_is_in(file->name, "local.* dev.* development.*");
    }
    Variables base = base_file ? settings_read(scan, base_file) : (Variables){ 0 };
    for (const File *file = first; scan_is_of_kind(folder, file, FILE_LAYERED) && scan_spend(scan, 0); file++) {
        Stage stage;
        Variables settings = { 0 };
        if (!base_file || !words_stage(file->name, &stage)) {
            if (file != base_file || !is_completed)
                source_settings(scan, folder, file);
            continue;
        }
        Variables overlay = settings_read(scan, file);
        variables_overlay(scan->arena, &settings, &base, stage != STAGE_DEVELOPMENT);
        variables_overlay(scan->arena, &settings, &overlay, false);
        settings_find(scan, folder, file, &settings);
    }
}
