/* Django's settings.py, and the files of a settings package. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/code.h"
#include "discover/path.h"

/* BASE_DIR is the folder of manage.py, which usually lies just above the package that holds the settings. */
static const char *django_base(Scan *scan, const Folder *folder) {
    for (const char *at = folder->path;; at = path_parent(scan->arena, at)) {
        if (path_exists(scan->arena, scan_absolute(scan, at), "manage.py"))
            return at;
        if (!*at)
            break;
    }
    const char *above = path_parent(scan->arena, folder->path);
    return str_is(path_name(folder->path), "settings") ? path_parent(scan->arena, above) : above;
}

void source_django(Scan *scan, const Folder *folder, const File *file) {
    Variables settings = code_read(scan, file, LANGUAGE_PYTHON);
    blocks_find_by_stage(scan, &settings,
                         (BlockRules){ .folder = folder,
                                       .base = django_base(scan, folder),
                                       .stage = scan_stage(folder, file->name),
                                       .is_client = true });
    Str text;
    if (scan_read(scan, file->path, &text) && str_contains(text, "BaseSettings")) {
        bool added_juniors = scan->adds_juniors;
        scan->adds_juniors = true;
        source_flask(scan, folder, file);
        scan->adds_juniors = added_juniors;
    }
}
