#include "discover/walk.h"

#include "discover/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The walk is breadth first, so what a limit cuts off is the deepest. A folder that shows no sign of being
 * a project, such as a home folder, gets a short look. */
enum { WALK_DEPTH = 8, WALK_FOLDERS = 30000, WALK_FOLDERS_ELSEWHERE = 2000, WALK_ENTRIES_PER_FOLDER = 25 };

static const char walk_skipped_folders[] =
    "node_modules bower_components jspm_packages vendor third_party deps Pods venv site-packages __pycache__ "
    "target build _build dist out bin obj coverage tmp cache fixtures __fixtures__ testdata docs {{*";
static const char walk_hidden_folders[] = ".devcontainer .docker .config .dbt";
static const char walk_deployment_folders[] =
    "deploy deployment deployments docker .docker compose docker-compose infra infrastructure ops devops";
static const char walk_test_folders[] =
    "test tests __tests__ e2e spec *.test *.tests *UnitTests *IntegrationTests *FunctionalTests *-e2e *-tests";
static const char walk_sample_words[] = "example examples sample template tpl tmpl dist bak backup old orig swp "
                                        "vault enc encrypted gpg schema";

/* Stands for the name of any folder in or below one of walk_deployment_folders. */
#define WALK_DEPLOYMENT "/deployment"
#define WALK_SETTINGS "yml yaml json toml ini"
#define WALK_SCRIPTS "js cjs mjs ts cts mts"

/* The first row that matches decides. The columns are lists for word_is_in; NULL takes anything. */
static const struct {
    const char *extensions, *stems, *folders;
    FileKind kind;
} walk_rules[] = {
    { "env", NULL, NULL, FILE_DOTENV },
    { "prisma", NULL, NULL, FILE_PRISMA },
    { "properties yml yaml", "application application-* bootstrap bootstrap-*", "resources config", FILE_SPRING },
    { "properties yml yaml", "application application-*", NULL, FILE_SPRING },
    { "xml", "persistence hibernate.cfg", NULL, FILE_JPA },
    { "yml yaml", "database mongoid", NULL, FILE_RAILS },
    { "yml yaml", "docker-compose* compose compose.* compose-* *.compose *-compose", NULL, FILE_COMPOSE },
    { "yml yaml", NULL, "docker .docker compose", FILE_COMPOSE },
    { "json", "appsettings*", NULL, FILE_DOTNET },
    { "json", "package composer", NULL, FILE_MANIFEST },
    { "toml", "pyproject Cargo", NULL, FILE_MANIFEST },
    { "toml", "config", "supabase", FILE_SUPABASE },
    { "php", "database", "config", FILE_LARAVEL },
    { "php", "wp-config wp-config-local", NULL, FILE_WORDPRESS },
    { "py", "settings settings_* *_settings", NULL, FILE_DJANGO },
    { "py", NULL, "settings", FILE_DJANGO },
    { "exs", NULL, "config", FILE_PHOENIX },
    { "ex exs", "repo mix", NULL, FILE_MANIFEST },
    { WALK_SCRIPTS, "knexfile ormconfig data-source datasource drizzle.config mikro-orm.config", NULL,
      FILE_JAVASCRIPT },
    { WALK_SCRIPTS, "config database db sequelize database.config db.config", "config db database", FILE_JAVASCRIPT },
    { "yml yaml", "doctrine", "packages", FILE_SETTINGS },
    { WALK_SETTINGS " properties", "config config.* config-* config_* alembic ormconfig database db jdbc settings",
      NULL, FILE_SETTINGS },
    { WALK_SETTINGS, NULL, "config configs conf etc", FILE_SETTINGS },
    { "txt", "requirements", NULL, FILE_MANIFEST },
    { "mod", "go", NULL, FILE_MANIFEST },
    { "csproj", NULL, NULL, FILE_MANIFEST },
    { "py", "config configuration config_* *_config", NULL, FILE_FLASK },
    { "py", NULL, "config configuration", FILE_FLASK },
    { WALK_SETTINGS, NULL, "configuration configurations settings", FILE_LAYERED },
    { WALK_SETTINGS " properties", "configuration Rocket", NULL, FILE_LAYERED },
    { WALK_SCRIPTS, "configuration typeorm.config prisma.config knex", NULL, FILE_SCRIPT },
    { WALK_SCRIPTS, "config database db default", "configuration configs config", FILE_SCRIPT },
    { "toml json jsonc", "wrangler", NULL, FILE_WRANGLER },
    { "yml yaml", "profiles", NULL, FILE_DBT },
    { "yml yaml", NULL, WALK_DEPLOYMENT, FILE_DEPLOYMENT },
    { "py", "base common local dev development test testing staging prod production", "django environments",
      FILE_DJANGO_LAYER },
};

typedef struct {
    const char *path;
    Folder *outer;
    int depth;
    Stage stage;
    bool is_deployment;
} WalkStop;

typedef struct {
    Scan *scan;
    int root;
    WalkStop *stops;
    size_t stop_count, entry_count, folder_limit;
    /* The rules that an extension may match, by a hash of it: most files are dismissed with one look-up. */
    uint64_t rules_by_extension[1024];
} Walk;

static uint64_t *walk_rules_for(Walk *walk, Str extension) {
    return &walk->rules_by_extension[str_hash(extension) % COUNT_OF(walk->rules_by_extension)];
}

static void walk_index_rules(Walk *walk) {
    _Static_assert(COUNT_OF(walk_rules) <= 64, "a rule is one bit");
    for (size_t i = 0; i < COUNT_OF(walk_rules); i++)
        for (Str rest = str_of(walk_rules[i].extensions), extension; str_next_field(&rest, ' ', &extension);)
            *walk_rules_for(walk, extension) |= UINT64_C(1) << i;
}

/* The rules that hold in a folder of this name. */
static uint64_t walk_rules_in(Str folder) {
    uint64_t rules = 0;
    for (size_t i = 0; i < COUNT_OF(walk_rules); i++)
        rules |= (uint64_t)(!walk_rules[i].folders || word_is_in(folder, walk_rules[i].folders)) << i;
    return rules;
}

static bool walk_is_sample(Str name) {
    for (Str word, rest = name; words_next(&rest, &word);)
        if (word_is_in(word, walk_sample_words))
            return true;
    return str_ends_with(name, "~");
}

static bool walk_classify(Walk *walk, uint64_t rules, const char *name, FileKind *kind) {
    const char *dot = strrchr(name, '.');
    if (!dot)
        return false;
    Str stem = { name, (size_t)(dot - name) }, extension = str_of(dot + 1);
    if (*name == '.' && word_is_in(str_of(name), ".env.* .env-* .env_* .flaskenv .dev.vars")) {
        *kind = FILE_DOTENV;
        return !word_is_in(extension, WALK_SCRIPTS " " WALK_SETTINGS " php md") && !walk_is_sample(str_of(name));
    }
    rules &= *walk_rules_for(walk, extension);
    for (size_t i = 0; rules; i++, rules >>= 1) {
        if (rules & 1 && (!walk_rules[i].stems || word_is_in(stem, walk_rules[i].stems)) &&
            word_is_in(extension, walk_rules[i].extensions)) {
            *kind = walk_rules[i].kind;
            return *kind == FILE_PRISMA || *kind == FILE_MANIFEST || !walk_is_sample(stem);
        }
    }
    return false;
}

static bool walk_enters(const Walk *walk, const WalkStop *stop, Str name) {
    if (*name.ptr == '.')
        return name.len > 2 && word_is_in(name, walk_hidden_folders);
    if (!stop->depth && str_is(str_of(walk->scan->root), "/") && word_is_in(name, "proc sys dev"))
        return false;
    return !word_is_in(name, walk_skipped_folders);
}

static bool walk_is_folder(DIR *listing, const struct dirent *entry) {
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static const char *walk_path(Arena *arena, const char *folder, Str name) {
    size_t len = strlen(folder);
    char *path = arena_alloc(arena, len + name.len + 2);
    if (!path)
        return "";
    memcpy(path, folder, len + 1);
    if (len)
        path[len++] = '/';
    memcpy(path + len, name.ptr, name.len);
    return path;
}

static void walk_list(Walk *walk, const WalkStop *stop, DIR *listing, Folder *folder) {
    Arena *arena = walk->scan->arena;
    uint64_t rules = walk_rules_in(path_name(stop->depth ? stop->path : walk->scan->root));
    rules |= stop->is_deployment ? walk_rules_in(STR(WALK_DEPLOYMENT)) : 0;
    for (const struct dirent *entry;
         walk->entry_count++ < walk->folder_limit * WALK_ENTRIES_PER_FOLDER && (entry = readdir(listing));) {
        FileKind kind;
        if (walk_is_folder(listing, entry)) {
            Str name = str_of(entry->d_name);
            if (stop->depth == WALK_DEPTH || !walk_enters(walk, stop, name))
                continue;
            WalkStop *next = ARENA_PUSH(arena, walk->stops, walk->stop_count);
            if (next)
                *next = (WalkStop){ walk_path(arena, stop->path, name), stop->outer, stop->depth + 1,
                                    word_is_in(name, walk_test_folders) ? STAGE_TEST : stop->stage,
                                    stop->is_deployment || word_is_in(name, walk_deployment_folders) };
        } else if (walk_classify(walk, rules, entry->d_name, &kind)) {
            const char *path = walk_path(arena, stop->path, str_of(entry->d_name));
            File *file = ARENA_PUSH(arena, folder->files, folder->file_count);
            if (file)
                *file = (File){ kind, path, path_name(path) };
        }
    }
}

static int walk_compare_files(const void *left, const void *right) {
    const File *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->path, b->path);
}

static int walk_compare_stops(const void *left, const void *right) {
    return strcmp(((const WalkStop *)left)->path, ((const WalkStop *)right)->path);
}

static void walk_visit(Walk *walk, WalkStop stop) {
    Scan *scan = walk->scan;
    Folder folder = { .path = stop.path, .outer = stop.outer, .stage = stop.stage };
    size_t first_inner = walk->stop_count;
    int fd = openat(walk->root, stop.depth ? stop.path : ".", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (listing) {
        walk_list(walk, &stop, listing, &folder);
        closedir(listing);
    } else if (fd >= 0) {
        close(fd);
        call_out_of_memory(scan->call);
    } else if (errno != EACCES && errno != ENOENT) { /* containers' data folders belong to other users */
        scan_notice(scan, stop.path, 0, "skipped: %s", error_system_text(scan->arena, errno));
    }
    if (walk->stop_count > first_inner + 1)
        qsort(walk->stops + first_inner, walk->stop_count - first_inner, sizeof stop, walk_compare_stops);
    if (!folder.file_count && stop.depth)
        return;
    if (folder.file_count)
        qsort(folder.files, folder.file_count, sizeof(File), walk_compare_files);
    Folder *kept = ARENA_NEW(scan->arena, Folder);
    Scope **environments = ARENA_ARRAY(scan->arena, Scope *, ENVIRONMENT_COUNT);
    Folder **place = kept && environments ? ARENA_PUSH(scan->arena, scan->folders, scan->folder_count) : NULL;
    if (!place)
        return;
    *kept = folder;
    kept->environments = environments;
    *place = kept;
    for (size_t i = first_inner; i < walk->stop_count; i++)
        walk->stops[i].outer = kept;
}

static bool walk_is_project(const Walk *walk) {
    const Scan *scan = walk->scan;
    return faccessat(walk->root, ".git", F_OK, 0) == 0 || (scan->folder_count && scan->folders[0]->file_count);
}

bool walk_project(Scan *scan, bool only_the_root) {
    Walk walk = { .scan = scan, .folder_limit = WALK_FOLDERS };
    walk.root = open(scan->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (walk.root < 0) {
        scan_notice(scan, scan->root, 0, "skipped: %s", error_system_text(scan->arena, errno));
        return false;
    }
    walk_index_rules(&walk);
    walk_visit(&walk, (WalkStop){ .path = "" });
    bool is_project = walk_is_project(&walk);
    if (only_the_root)
        walk.stop_count = 0;
    if (!is_project)
        walk.folder_limit = WALK_FOLDERS_ELSEWHERE;
    size_t done = 0, entry_limit = walk.folder_limit * WALK_ENTRIES_PER_FOLDER;
    while (done < walk.stop_count && done < walk.folder_limit && walk.entry_count < entry_limit &&
           call_ok(scan->call) && call_continues(scan->call))
        walk_visit(&walk, walk.stops[done++]);
    if (done < walk.stop_count || walk.entry_count > entry_limit)
        scan_notice(scan, scan->root, 0,
                    "searched only the %zu nearest folders; to search further, name a smaller folder as the project",
                    done + 1);
    close(walk.root);
    return is_project;
}
