/* Configuration written in JavaScript or TypeScript: Knex, Sequelize, TypeORM, Drizzle and the like. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/code.h"

void source_javascript(Scan *scan, const Folder *folder, const File *file) {
    Variables found = code_read(scan, file, LANGUAGE_JAVASCRIPT), settings = { 0 };
    Variables chosen = blocks_chosen(scan, folder, found, "client"); /* Strapi */
    found = chosen.count ? chosen : found;
    /* What a file exports has no name, and a key needs a level above it to count as a field. */
    for (size_t i = 0; i < found.count; i++) {
        found.items[i].key = variables_key(scan->arena, STR("exports"), found.items[i].key);
        variables_set(scan->arena, &settings, found.items[i]);
    }
    const char *base = str_starts_with(file->name, "knexfile") ? folder->path : scan_application_folder(scan, folder);
    blocks_find_by_stage(scan, &settings,
                         (BlockRules){ .folder = folder,
                                       .base = base,
                                       .stage = folder->stage,
                                       .is_client = true,
                                       .is_all_database = word_is_in(file->name, "db.* database.*") });
}
