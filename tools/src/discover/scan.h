/* What one discovery has seen so far. Sources add mentions to it, and merge.h makes profiles of them. */
#ifndef AGENTDB_DISCOVER_SCAN_H
#define AGENTDB_DISCOVER_SCAN_H

#include "base/names.h"
#include "discover/discover.h"
#include "discover/template.h"
#include "discover/words.h"

/* In the order in which they are read: of two that describe one database, the earlier is its source. */
typedef enum {
    FILE_PRISMA,
    FILE_DOTENV,
    FILE_SPRING,
    FILE_JPA,
    FILE_RAILS,
    FILE_LARAVEL,
    FILE_WORDPRESS,
    FILE_DOTNET,
    FILE_DJANGO,
    FILE_JAVASCRIPT,
    FILE_PHOENIX,
    FILE_SUPABASE,
    FILE_SETTINGS,
    FILE_COMPOSE,
    FILE_MANIFEST,
    /* From here on, what a file mentions is junior (see Findings). A new kind of file goes last. */
    FILE_FLASK,
    FILE_LAYERED,
    FILE_SCRIPT,
    FILE_WRANGLER,
    FILE_DBT,
    FILE_DEPLOYMENT,
    FILE_DJANGO_LAYER,
    FILE_KIND_COUNT
} FileKind;

typedef struct {
    FileKind kind;
    const char *path; /* from the project's root */
    Str name;
} File;

/* A folder that holds files of interest. */
typedef struct Folder {
    const char *path;
    struct Folder *outer; /* the nearest such folder above; the root always counts */
    File *files;          /* by kind, then by name */
    size_t file_count;
    Stage stage;          /* test, below a folder of tests */
    Scope **environments; /* dotenv.h fills them when they are first needed */
} Folder;

/* A folder has an environment for each stage, and one more that compose files see. */
enum { ENVIRONMENT_OF_COMPOSE = STAGE_PRODUCTION + 1, ENVIRONMENT_COUNT };

/* How much a mention says, most first. */
typedef enum {
    WEIGHT_CLIENT,  /* what an application connects to */
    WEIGHT_SERVICE, /* a database that a container is told to create */
    WEIGHT_SERVER,  /* a container that has only its default database */
    WEIGHT_PARTIAL, /* some fields without a host, often meant for another file */
    WEIGHT_LOGIN,   /* a container's administrator: no entry, but a password for those who name that user */
} Weight;

typedef struct {
    Target target; /* the engine may be ENGINE_UNKNOWN, and a port 0 for the default */
    unsigned missing;
    Stage stage;
    Weight weight;
    const Folder *folder;
    const char *source;
    const char *name;             /* what to call it, where the database's own name says nothing; or NULL */
    const char *implied_database; /* named apart from a URL that has none; or NULL */
    bool is_unreachable;          /* a container without a fixed published port */
    bool accepts_anyone;          /* rejectUnauthorized: false */
    bool is_junior, has_no_host;  /* as in Findings */
} Mention;

typedef struct {
    int inside, outside; /* outside is 0 where Docker picks it */
    const char *address;
} PublishedPort;

/* A compose service, for mentions that use its name as their host. */
typedef struct {
    const char **names;
    size_t name_count;
    PublishedPort *ports;
    size_t port_count;
    EngineId engine;
    Stage stage;
    const Folder *folder;
    bool is_junior;
} Service;

typedef struct {
    Call *call;
    Arena *arena;
    const char *root;
    Discovery *found;
    Folder **folders; /* shallow ones first */
    size_t folder_count;
    Mention *mentions;
    size_t mention_count;
    Service *services;
    size_t service_count;
    Names included;    /* compose files that were read as part of another */
    bool adds_juniors; /* what is being read makes junior mentions */
    size_t spent;      /* bytes of settings, read or copied */
} Scan;

/* Merging compares each mention with each other one. */
enum { SCAN_MENTION_LIMIT = 2000, SCAN_DEPTH_LIMIT = 200 };

/* Records "path:line: text", once. line may be 0. The text must quote no value. */
INTERNAL void scan_notice(Scan *, const char *path, size_t line, const char *format, ...) PRINTF_LIKE(4, 5);

/* Counts work against what one discovery may do. False, with a notice, once that is used up. */
INTERNAL bool scan_spend(Scan *, size_t bytes);

/* A file's text, with LF line ends and no byte-order mark. False, with a notice, if it cannot be read. */
INTERNAL bool scan_read(Scan *, const char *path, Str *text);

/* The same for a file that another one names. It may be absent, and must lie inside the project. */
INTERNAL bool scan_read_named(Scan *, const char *path, Str *text);

INTERNAL void scan_add(Scan *, const Mention *);

/* Turns a service's own address into the one at which this machine reaches it, if there is one. */
INTERNAL void service_publish(const Service *, Mention *, Host *);

INTERNAL const File *scan_find_file(const Folder *, const char *name);

/* The folder at that path from the project's root, or else the nearest one above it. */
INTERNAL const Folder *scan_nearest_folder(const Scan *, const char *path);

INLINE bool scan_is_first_of_kind(const Folder *folder, const File *file) {
    return file == folder->files || file[-1].kind != file->kind;
}

/* file may be just past the folder's last. */
INLINE bool scan_is_of_kind(const Folder *folder, const File *file, FileKind kind) {
    return file < folder->files + folder->file_count && file->kind == kind;
}

/* The folder's stage, unless the words in name say test or production. */
INTERNAL Stage scan_stage(const Folder *, Str name);

/* Where the application runs whose configuration lies in this folder: above config or src. */
INTERNAL const char *scan_application_folder(Scan *, const Folder *);

INTERNAL const char *scan_absolute(Scan *, const char *path);

/* The line, from 1, on which the byte at offset stands. */
INTERNAL size_t scan_line_at(Str text, size_t offset);

#endif
