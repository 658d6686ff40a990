#include "approval/origin.h"

#include "base/file.h"
#include "base/json.h"
#include "base/number.h"
#include "discover/discover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <libproc.h>
#define st_mtim st_mtimespec
#endif

enum { ORIGIN_MAX_ANCESTORS = 12, ORIGIN_NAMED_ANCESTORS = 2 };
enum { ORIGIN_VERSION = 1, ORIGIN_MAX_FOLDERS = 40, ORIGIN_MAX_FILE_BYTES = 64 * 1024 };

/* A process's name, or NULL. Replaces pid with its parent's. */
static const char *origin_process_name(Arena *arena, int64_t *pid) {
#ifdef __APPLE__
    struct proc_bsdshortinfo process;
    if (proc_pidinfo((int)*pid, PROC_PIDT_SHORTBSDINFO, 0, &process, sizeof process) != sizeof process)
        return NULL;
    *pid = process.pbsi_ppid;
    return arena_printf(arena, "%.*s", (int)sizeof process.pbsi_comm, process.pbsi_comm);
#else
    /* "PID (NAME) STATE PARENT ...", where NAME may hold anything. */
    char line[128] = "";
    int fd = open(arena_printf(arena, "/proc/%lld/stat", (long long)*pid), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    bool is_read = read(fd, line, sizeof line - 1) > 0;
    close(fd);
    const char *start = strchr(line, '('), *end = strrchr(line, ')');
    Str parent, rest;
    if (!is_read || !start || !end || strlen(end) < sizeof ") S " ||
        !str_cut(str_of(end + strlen(") S ")), ' ', &parent, &rest) || !number_to_integer(parent, pid))
        return NULL;
    return arena_string(arena, (Str){ start + 1, (size_t)(end - start - 1) });
#endif
}

/* Whether a process only runs what another told it to, and so is not the agent. */
static bool origin_is_go_between(const char *name) {
    static const char *const names[] = { "bash",   "dash", "env",  "fish", "ksh",     "login", "nice", "nohup",
                                         "script", "sh",   "sudo", "time", "timeout", "xargs", "zsh" };
    return STR_IS_AMONG(str_of(name), names);
}

const char *origin_parent(Arena *arena) {
    int64_t pid = getppid();
    const char *names = origin_process_name(arena, &pid), *name;
    if (!names)
        return arena_printf(arena, "process %lld", (long long)pid);
    for (int seen = 0, named = 0; seen < ORIGIN_MAX_ANCESTORS && named < ORIGIN_NAMED_ANCESTORS && pid > 1 &&
                                  (name = origin_process_name(arena, &pid));
         seen++)
        if (!origin_is_go_between(name)) {
            names = arena_printf(arena, "%s, under %s", names, name);
            named++;
        }
    return names;
}

const char *origin_folder(Arena *arena, const char *folder) {
    if (folder && *folder == '/')
        return folder;
    char path[PATH_MAX];
    return arena_string(arena, str_of(folder ? realpath(folder, path) : getcwd(path, sizeof path)));
}

/* ---- Recent folders: a small file each, whose time is that of the last use */

typedef struct {
    const char *path;
    struct timespec used;
} OriginNote;

static int origin_compare_notes(const void *first, const void *second) {
    const struct timespec *a = &((const OriginNote *)first)->used, *b = &((const OriginNote *)second)->used;
    return a->tv_sec != b->tv_sec ? (a->tv_sec < b->tv_sec ? 1 : -1)
                                  : (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

/* The latest notes, newest first. Older ones are removed. */
static size_t origin_list_notes(Arena *arena, const char *state_folder, OriginNote **notes) {
    size_t count = 0;
    DIR *entries = opendir(arena_printf(arena, "%s/recent", state_folder));
    if (!entries)
        return 0;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *path = arena_printf(arena, "%s/recent/%s", state_folder, entry->d_name);
        struct stat status;
        OriginNote *note = *entry->d_name != '.' && stat(path, &status) == 0 ? ARENA_PUSH(arena, *notes, count) : NULL;
        if (note)
            *note = (OriginNote){ path, status.st_mtim };
    }
    closedir(entries);
    if (count)
        qsort(*notes, count, sizeof **notes, origin_compare_notes);
    while (count > ORIGIN_MAX_FOLDERS)
        unlink((*notes)[--count].path);
    return count;
}

void origin_note_use(Arena *arena, const char *state_folder, const char *folder) {
    const char *path = arena_printf(arena, "%s/recent/%08x.json", state_folder, (unsigned)str_hash(str_of(folder)));
    if (utimensat(AT_FDCWD, path, NULL, 0) == 0 || errno != ENOENT)
        return;
    Buffer note = { .arena = arena };
    buffer_add_char(&note, '{');
    json_add_integer_member(&note, "version", ORIGIN_VERSION);
    json_add_string_member(&note, "folder", folder);
    buffer_add(&note, STR("}\n"));
    if (!file_make_folder(arena, arena_printf(arena, "%s/recent", state_folder)) || arena->exhausted)
        return;
    /* Not file_replace: a read must not wait for the disk. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (!file_write_all(fd, buffer_text(&note)))
        unlink(path);
    close(fd);
    origin_list_notes(arena, state_folder, &(OriginNote *){ NULL });
}

/* The root of the project that a note is about, or NULL if it is gone. */
static const char *origin_root_of(Call *call, const OriginNote *note) {
    Str text;
    if (!file_read(&call->arena, note->path, ORIGIN_MAX_FILE_BYTES, &text))
        return NULL;
    const char *folder = json_string(json_get(json_parse(&call->arena, text, NULL), "folder"));
    Project project;
    if (folder && project_find(call, folder, &project))
        return project.root;
    call->error = (Error){ 0 };
    return NULL;
}

bool origin_recent_projects(Call *call, const char *state_folder, Names *roots) {
    *roots = (Names){ 0 };
    OriginNote *notes = NULL;
    size_t count = state_folder ? origin_list_notes(&call->arena, state_folder, &notes) : 0;
    for (size_t i = 0; i < count && call_ok(call); i++) {
        const char *root = origin_root_of(call, &notes[i]);
        if (root)
            names_add_once(&call->arena, roots, root);
    }
    return call_ok(call);
}
