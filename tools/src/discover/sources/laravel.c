/* Laravel's config/database.php. It describes a connection for every engine, and selects one. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/code.h"

void source_laravel(Scan *scan, const Folder *folder, const File *file) {
    Variables chosen = blocks_chosen(scan, folder, code_read(scan, file, LANGUAGE_PHP), "default");
    blocks_find_by_stage(scan, &chosen,
                         (BlockRules){ .folder = folder,
                                       .base = scan_application_folder(scan, folder),
                                       .stage = folder->stage,
                                       .is_client = true });
}
