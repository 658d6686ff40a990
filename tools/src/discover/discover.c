#include "discover/discover.h"

#include "discover/address.h"
#include "discover/merge.h"
#include "discover/path.h"
#include "discover/sources/sources.h"
#include "discover/walk.h"

#include <stdlib.h>

static void (*const discover_sources[FILE_KIND_COUNT])(Scan *, const Folder *, const File *) = {
    [FILE_PRISMA] = source_prisma,
    [FILE_DOTENV] = source_dotenv,
    [FILE_SPRING] = source_spring,
    [FILE_JPA] = source_jpa,
    [FILE_RAILS] = source_rails,
    [FILE_LARAVEL] = source_laravel,
    [FILE_WORDPRESS] = source_wordpress,
    [FILE_DOTNET] = source_dotnet,
    [FILE_DJANGO] = source_django,
    [FILE_JAVASCRIPT] = source_javascript,
    [FILE_PHOENIX] = source_phoenix,
    [FILE_SUPABASE] = source_supabase,
    [FILE_SETTINGS] = source_settings,
    [FILE_COMPOSE] = source_compose,
    [FILE_FLASK] = source_flask,
    [FILE_LAYERED] = source_layered,
    [FILE_SCRIPT] = source_javascript,
    [FILE_WRANGLER] = source_wrangler,
    [FILE_DBT] = source_dbt,
    [FILE_DEPLOYMENT] = source_deployment,
    [FILE_DJANGO_LAYER] = source_django,
};

/* It is taken as it stands: nothing in it is expanded, and its host is no service's name. */
static void discover_process_url(Scan *scan, const char *url) {
    Mention mention = { .target.engine = ENGINE_UNKNOWN, .source = DISCOVER_PROCESS_SOURCE };
    const char *problem = address_is_connection(str_of(url)) ? address_parse(scan, &mention, scan->root, str_of(url))
                                                             : "not the URL of a supported database";
    if (problem)
        scan_notice(scan, mention.source, 0, "%s", problem);
    else
        scan_add(scan, &mention);
}

bool discover_is_project(Call *call, const Project *project) {
    Scan scan = { .call = call, .arena = &call->arena, .root = project->root, .found = &(Discovery){ 0 } };
    const char *home = getenv("HOME");
    return !(home && str_is(str_of(path_real(scan.arena, home)), project->root)) && walk_project(&scan, true);
}

bool discover(Call *call, const Project *project, const char *database_url, Discovery *found) {
    Scan scan = { .call = call, .arena = &call->arena, .root = project->root, .found = found };
    *found = (Discovery){ 0 };
    walk_project(&scan, false);
    for (FileKind kind = 0; kind < FILE_KIND_COUNT; kind++) {
        scan.adds_juniors = kind > FILE_MANIFEST;
        for (size_t i = 0; discover_sources[kind] && i < scan.folder_count; i++) {
            const Folder *folder = scan.folders[i];
            for (const File *file = folder->files; file && file < folder->files + folder->file_count; file++)
                if (file->kind == kind && call_ok(call) && call_continues(call))
                    discover_sources[kind](&scan, folder, file);
        }
    }
    scan.adds_juniors = false;
    if (database_url && *database_url)
        discover_process_url(&scan, database_url);
    if (call_ok(call))
        locate_mentions(&scan);
    if (call_ok(call))
        merge_mentions(&scan);
    if (call_ok(call))
        name_profiles(scan.arena, found->profiles, found->count);
    return call_ok(call);
}
