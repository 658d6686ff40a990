/* WordPress's wp-config.php. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/code.h"

void source_wordpress(Scan *scan, const Folder *folder, const File *file) {
    Variables constants = code_read(scan, file, LANGUAGE_PHP);
    blocks_find_by_stage(
        scan, &constants,
        (BlockRules){ .folder = folder, .stage = folder->stage, .is_wordpress = true, .is_client = true });
}
