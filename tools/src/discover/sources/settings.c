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

void source_settings(Scan *scan, const Folder *folder, const File *file) {
    Str text;
    if (!scan_read(scan, file->path, &text) || !settings_may_name_database(text))
        return;
    Variables settings = formats_first(formats_parse(scan, file, text));
    blocks_find_by_stage(scan, &settings,
                         (BlockRules){ .folder = folder,
                                       .base = scan_application_folder(scan, folder),
                                       .stage = scan_stage(folder, file->name) });
}
