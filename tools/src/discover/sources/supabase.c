/* Supabase's config.toml. Its command line starts PostgreSQL with "postgres" as user, password and database. */
#include "discover/sources/sources.h"

#include "discover/address.h"
#include "discover/formats/dotenv.h"
#include "discover/formats/formats.h"

void source_supabase(Scan *scan, const Folder *folder, const File *file) {
    Scope scope = { formats_first(formats_read(scan, file)), dotenv_scope(scan, folder, STAGE_DEVELOPMENT),
                    SYNTAX_BRACES, .is_opaque = true };
    Str port = template_get(scan->arena, &scope, STR("db.port"));
    if (!port.len && !variables_find(&scope.variables, STR("project_id")))
        return;
    Mention mention = {
        .target.engine = ENGINE_POSTGRES, .stage = folder->stage, .folder = folder, .source = file->path
    };
    address_set(scan, &mention, FIELD_HOST, STR("127.0.0.1"));
    address_set(scan, &mention, FIELD_PORT, port.len ? port : STR("54322"));
    mention.target.database = mention.target.user = mention.target.password = "postgres";
    scan_add(scan, &mention);
}
