/* One reader for each kind of file. Each adds mentions and notices to the scan. */
#ifndef AGENTDB_DISCOVER_SOURCES_SOURCES_H
#define AGENTDB_DISCOVER_SOURCES_SOURCES_H

#include "discover/scan.h"

/* Where several files make one configuration, the first of them reads them all. */
INTERNAL void source_compose(Scan *, const Folder *, const File *);
INTERNAL void source_dbt(Scan *, const Folder *, const File *);
INTERNAL void source_deployment(Scan *, const Folder *, const File *);
INTERNAL void source_django(Scan *, const Folder *, const File *);
INTERNAL void source_dotenv(Scan *, const Folder *, const File *);
INTERNAL void source_dotnet(Scan *, const Folder *, const File *);
INTERNAL void source_flask(Scan *, const Folder *, const File *);
INTERNAL void source_javascript(Scan *, const Folder *, const File *);
INTERNAL void source_jpa(Scan *, const Folder *, const File *);
INTERNAL void source_laravel(Scan *, const Folder *, const File *);
INTERNAL void source_layered(Scan *, const Folder *, const File *);
INTERNAL void source_phoenix(Scan *, const Folder *, const File *);
INTERNAL void source_prisma(Scan *, const Folder *, const File *);
INTERNAL void source_rails(Scan *, const Folder *, const File *);
INTERNAL void source_settings(Scan *, const Folder *, const File *);
INTERNAL void source_spring(Scan *, const Folder *, const File *);
INTERNAL void source_supabase(Scan *, const Folder *, const File *);
INTERNAL void source_wordpress(Scan *, const Folder *, const File *);
INTERNAL void source_wrangler(Scan *, const Folder *, const File *);

#endif
