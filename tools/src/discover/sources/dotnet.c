/* .NET: appsettings.json, with appsettings.ENVIRONMENT.json laid over it key by key. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"
#include "discover/formats/dotenv.h"
#include "discover/formats/formats.h"

static void dotnet_find(Scan *scan, const Folder *folder, const Variables *base, const File *file, bool is_default) {
    Stage stage = file ? scan_stage(folder, file->name) : folder->stage;
    Scope scope = { .outer = dotenv_scope(scan, folder, stage), .syntax = SYNTAX_BRACES, .is_opaque = true };
    Variables overlay = file ? formats_first(formats_read(scan, file)) : (Variables){ 0 };
    variables_overlay(scan->arena, &scope.variables, base, !is_default);
    variables_overlay(scan->arena, &scope.variables, &overlay, false);
    blocks_find(scan, &scope, (BlockRules){ .folder = folder, .stage = stage });
}

void source_dotnet(Scan *scan, const Folder *folder, const File *first) {
    if (!scan_is_first_of_kind(folder, first))
        return;
    const File *base_file = scan_find_file(folder, "appsettings.json");
    const File *development = scan_find_file(folder, "appsettings.Development.json");
    Variables base = base_file ? formats_first(formats_read(scan, base_file)) : (Variables){ 0 };
    dotnet_find(scan, folder, &base, development, true);
    for (const File *file = first; scan_is_of_kind(folder, file, FILE_DOTNET) && scan_spend(scan, 0); file++)
        if (file != base_file && file != development)
            dotnet_find(scan, folder, &base, file, false);
}
