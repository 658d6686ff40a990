/* Discovery in a project of one or two files, which lies in the current folder. */
#ifndef AGENTDB_TEST_FUZZ_PROJECT_H
#define AGENTDB_TEST_FUZZ_PROJECT_H

#include "fuzz.h"

#include "connection/uri.h"
#include "discover/discover.h"

#include <sys/stat.h>
#include <unistd.h>

/* The path may have one folder in it. */
INLINE void project_write(Arena *arena, const char *path, Str text) {
    Str folder, name;
    if (str_cut(str_of(path), '/', &folder, &name))
        mkdir(arena_string(arena, folder), 0700);
    unlink(path); /* truncating a file would make some file systems wait for the disk */
    FILE *file = fopen(path, "w");
    EXPECT(file && fwrite(text.ptr, 1, text.len, file) == text.len && fclose(file) == 0);
}

/* Whatever a file holds, discovery succeeds, and what it finds has names that tell it apart. */
INLINE void project_discover(Call *call, const char *path, Str text) {
    char root[4096];
    Discovery found;
    project_write(&call->arena, path, text);
    EXPECT(getcwd(root, sizeof root) && discover(call, &(Project){ root, root, "" }, NULL, &found));
    for (size_t i = 0; i < found.count; i++) {
        const Profile *profile = &found.profiles[i];
        EXPECT(str_of(profile->name).len && profile->source && profile->target.engine < ENGINE_COUNT);
        uri_format(&call->arena, &profile->target);
        for (size_t before = 0; before < i; before++)
            EXPECT(strcmp(found.profiles[before].name, profile->name) != 0);
    }
    unlink(path);
}

#endif
