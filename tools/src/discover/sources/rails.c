/* Rails: database.yml and mongoid.yml. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/formats.h"

static bool rails_is_in_stage(const Variable *setting) {
    Str section, rest;
    Stage stage;
    return str_cut(setting->key, '.', &section, &rest) && words_stage(section, &stage);
}

void source_rails(Scan *scan, const Folder *folder, const File *file) {
    Variables all = formats_first(formats_read(scan, file)), staged = { 0 };
    /* The other sections are there to be merged into these. */
    for (size_t i = 0; i < all.count; i++) {
        Variable setting = all.items[i];
        if (!rails_is_in_stage(&setting))
            continue;
        if (str_starts_with(file->name, "mongoid"))
            setting.key = variables_key(scan->arena, STR("mongoid"), setting.key);
        variables_set(scan->arena, &staged, setting);
    }
    blocks_find_by_stage(scan, staged.count ? &staged : &all,
                         (BlockRules){ .folder = folder,
                                       .base = scan_application_folder(scan, folder),
                                       .stage = folder->stage,
                                       .is_client = true });
}
