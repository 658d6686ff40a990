/* Phoenix and Ecto: config/dev.exs and its neighbours. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/code.h"
#include "discover/path.h"

/* The adapter is named in the application's repo.ex, as in "Ecto.Adapters.Postgres". */
static Str phoenix_adapter(Scan *scan, const char *application) {
    for (size_t i = 0; i < scan->folder_count; i++) {
        const File *file = scan_find_file(scan->folders[i], "repo.ex");
        Str text;
        if (!file || !path_within(file->path, application) || !scan_read(scan, file->path, &text))
            continue;
        const char *adapter = strstr(text.ptr, "Ecto.Adapters.");
        if (adapter)
            return (Str){ adapter, strcspn(adapter, ", \n)") };
    }
    return STR("");
}

void source_phoenix(Scan *scan, const Folder *folder, const File *file) {
    const char *application = scan_application_folder(scan, folder);
    Variables settings = code_read(scan, file, LANGUAGE_ELIXIR);
    for (size_t i = 0, count = settings.count; i < count; i++) {
        Str key = settings.items[i].key;
        if (!word_is_in(key, "*Repo.database *Repo.url"))
            continue;
        while (key.ptr[--key.len] != '.')
            continue;
        key = variables_key(scan->arena, key, STR("adapter"));
        if (!variables_find(&settings, key))
            variables_set(
                scan->arena, &settings,
                (Variable){ .key = key, .template = phoenix_adapter(scan, application), .source = file->path });
    }
    /* By convention these two configure a release. */
    Stage stage =
        word_is_in(file->name, "runtime.exs releases.exs") ? STAGE_PRODUCTION : scan_stage(folder, file->name);
    blocks_find_by_stage(scan, &settings,
                         (BlockRules){ .folder = folder, .base = application, .stage = stage, .is_client = true });
}
