#include "discover/discover.h"

#include "base/file.h"
#include "base/text.h"
#include "discover/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The path that a one-line file of git's holds after a prefix, without links; or NULL. */
static const char *project_follow(Arena *arena, const char *folder, const char *name, const char *prefix) {
    Str text;
    if (!file_read(arena, path_join(arena, folder, name), PATH_MAX, &text) || !str_take(&text, prefix))
        return NULL;
    return path_real(arena, path_join(arena, folder, arena_string(arena, str_trim(text))));
}

/* A linked worktree's .git is a file that names its folder inside the repository. That folder must name the
 * worktree in turn, or any download could pose as part of a repository that has saved passwords. */
static const char *project_identity(Arena *arena, const char *root) {
    const char *own = project_follow(arena, root, ".git", "gitdir:");
    const char *common = own ? project_follow(arena, own, "commondir", "") : NULL;
    const char *back = common ? project_follow(arena, own, "gitdir", "") : NULL;
    if (!back || strcmp(back, path_join(arena, root, ".git")) || !path_within(own, common))
        return root;
    return str_is(path_name(common), ".git") ? path_parent(arena, common) : common;
}

bool project_find(Call *call, const char *folder, Project *project) {
    Arena *arena = &call->arena;
    struct stat status;
    const char *start = path_real(arena, folder ? folder : ".");
    if (!start || stat(start, &status) != 0 || !S_ISDIR(status.st_mode))
        return call_fail(call, ERROR_VALIDATION, "Name a folder that exists.", "cannot use \"%s\" as the project: %s",
                         folder ? folder : ".", error_system_text(arena, start ? ENOTDIR : errno));
    *project = (Project){ start, start, "" };
    for (const char *at = start; *at; at = at[1] ? path_parent(arena, at) : "") {
        if (path_exists(arena, at, ".git")) {
            *project = (Project){ at, project_identity(arena, at), start + strlen(at) };
            project->here += *project->here == '/';
            break;
        }
    }
    return call_ok(call);
}
