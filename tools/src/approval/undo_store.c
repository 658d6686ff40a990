#include "approval/undo_store.h"

#include "base/clock.h"
#include "base/file.h"
#include "engine/undo/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    UNDO_STORE_TIME_DIGITS = 11,
    UNDO_STORE_LABEL_BYTES = 64 * 1024,
    UNDO_STORE_FILE_BYTES = UNDO_MAX_BYTES + UNDO_MAX_BYTES / 4, /* with room for the descriptions of tables */
};

static const char *const undo_store_endings[] = {
    [RECORD_UNSURE] = "unsure", [RECORD_READY] = "record", [RECORD_USED] = "used"
};

/* ---- Names */

bool undo_id_from(Str text, UndoId *id) {
    *id = (UndoId){ 0 };
    for (size_t i = 0; i < text.len; i++)
        if (i == UNDO_ID_LENGTH || char_hex_value(text.ptr[i]) < 0)
            return false;
        else
            id->text[i] = char_lower(text.ptr[i]);
    return text.len == UNDO_ID_LENGTH;
}

int64_t undo_id_time(const UndoId *id) {
    int64_t time = 0;
    for (size_t i = 0; i < UNDO_STORE_TIME_DIGITS; i++)
        time = time * 16 + char_hex_value(id->text[i]);
    return time;
}

static bool undo_store_new_id(UndoId *id) {
    uint32_t random;
    return file_random_bytes(&random, sizeof random) &&
           snprintf(id->text, sizeof id->text, "%011" PRIx64 "%05" PRIx32, (uint64_t)clock_wall_ms() & 0xFFFFFFFFFFF,
                    random & 0xFFFFF) > 0;
}

static bool undo_store_has_expired(const UndoId *id) {
    return undo_id_time(id) + UNDO_LIFETIME_MS <= clock_wall_ms();
}

typedef struct {
    char text[PATH_MAX];
} UndoPath;

/* One that is too long is empty, and so names nothing. */
static UndoPath undo_store_path(const char *state_folder, const UndoId *id, const char *ending) {
    UndoPath path;
    if (snprintf(path.text, sizeof path.text, "%s/undo/%s.%s", state_folder, id->text, ending) >= PATH_MAX)
        path.text[0] = '\0';
    return path;
}

static UndoPath undo_store_path_in(const char *state_folder, const UndoId *id, RecordState state) {
    return undo_store_path(state_folder, id, undo_store_endings[state]);
}

/* ---- The folder */

static int undo_store_newest_first(const void *a, const void *b) {
    return strcmp(((const UndoId *)b)->text, ((const UndoId *)a)->text);
}

/* Removes what has expired, and adds the usable rest to ids, unless that is NULL. */
static void undo_store_sweep(Arena *arena, DIR *folder, UndoIds *ids) {
    for (const struct dirent *entry; (entry = readdir(folder));) {
        Str name, ending;
        UndoId id, *slot;
        if (!str_cut(str_of(entry->d_name), '.', &name, &ending) || !undo_id_from(name, &id))
            continue;
        if (undo_store_has_expired(&id))
            unlinkat(dirfd(folder), entry->d_name, 0);
        else if (ids &&
                 (str_is(ending, undo_store_endings[RECORD_READY]) ||
                  str_is(ending, undo_store_endings[RECORD_UNSURE])) &&
                 (slot = ARENA_PUSH(arena, ids->ids, ids->count)))
            *slot = id;
    }
}

bool undo_store_list(Call *call, const char *state_folder, UndoIds *ids) {
    *ids = (UndoIds){ 0 };
    DIR *folder = opendir(arena_printf(&call->arena, "%s/undo", state_folder));
    if (!folder && errno != ENOENT)
        return call_fail(call, ERROR_INTERNAL, NULL, "could not list the undo records in \"%s\": %s", state_folder,
                         error_system_text(&call->arena, errno));
    if (folder) {
        undo_store_sweep(&call->arena, folder, ids);
        closedir(folder);
    }
    if (ids->count)
        qsort(ids->ids, ids->count, sizeof *ids->ids, undo_store_newest_first);
    return call_ok(call);
}

/* ---- Keeping */

static bool undo_store_write(Arena *arena, const char *state_folder, const UndoId *id, Str label,
                             const UndoRecord *record) {
    UndoPath draft = undo_store_path(state_folder, id, "draft");
    UndoPath path = undo_store_path_in(state_folder, id, RECORD_UNSURE);
    int fd = open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool is_written =
        undo_format_write(arena, fd, label, record) && fsync(fd) == 0 && rename(draft.text, path.text) == 0;
    int cause = errno;
    close(fd);
    if (!is_written)
        unlink(draft.text);
    errno = cause;
    return is_written;
}

bool undo_store_put(Call *call, const char *state_folder, UndoId *id, Str label, const UndoRecord *record) {
    Arena *arena = &call->arena;
    const char *path = arena_printf(arena, "%s/undo", state_folder);
    if (!call_ok(call))
        return false;
    DIR *folder = file_make_folder(arena, path) ? opendir(path) : NULL;
    if (folder)
        undo_store_sweep(arena, folder, NULL);
    bool is_kept = folder && (id->text[0] || undo_store_new_id(id)) &&
                   undo_store_write(arena, state_folder, id, label, record) && fsync(dirfd(folder)) == 0;
    int cause = errno;
    if (folder)
        closedir(folder);
    return is_kept || call_fail(call, ERROR_POLICY,
                                "Nothing was changed. Ask the user to make room there, or to make it writable.",
                                "could not keep the undo record in \"%s\": %s", path, error_system_text(arena, cause));
}

void undo_store_settle(const char *state_folder, const UndoId *id, bool is_committed) {
    UndoPath unsure = undo_store_path_in(state_folder, id, RECORD_UNSURE);
    UndoPath ready = undo_store_path_in(state_folder, id, RECORD_READY);
    (void)(is_committed ? rename(unsure.text, ready.text) : unlink(unsure.text));
}

/* ---- Using */

/* A record only moves on through the states, so one that is renamed meanwhile is still found. */
static int undo_store_open(StoredUndo *stored, int mode) {
    for (stored->state = RECORD_UNSURE; stored->state < RECORD_MISSING; stored->state++) {
        UndoPath path = undo_store_path_in(stored->state_folder, &stored->id, stored->state);
        int fd = open(path.text, mode | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 || errno != ENOENT)
            return fd;
    }
    return -1;
}

static bool undo_store_take(Arena *arena, StoredUndo *stored, bool is_whole) {
    char start[UNDO_STORE_LABEL_BYTES];
    Str bytes = { start, 0 }, label;
    int fd = undo_store_open(stored, O_RDONLY);
    if (stored->state == RECORD_MISSING || undo_store_has_expired(&stored->id)) {
        stored->state = RECORD_MISSING;
        if (fd >= 0)
            close(fd);
        return false;
    }
    is_whole &= stored->state != RECORD_USED;
    ssize_t got = fd < 0 ? -1 : !is_whole ? read(fd, start, sizeof start) : 0;
    bytes.len = got > 0 ? (size_t)got : 0;
    if (got < 0 || (is_whole && !file_read_all(arena, fd, UNDO_STORE_FILE_BYTES, &bytes)))
        stored->fault = error_system_text(arena, errno);
    if (fd >= 0)
        close(fd);

    stored->record = (UndoRecord){ .arena = arena };
    if (!stored->fault)
        stored->fault =
            is_whole ? undo_format_read(bytes, &label, &stored->record) : undo_format_read_label(bytes, &label);
    if (!stored->fault && !json_is(stored->label = json_parse(arena, arena_copy(arena, label), NULL), JSON_OBJECT))
        stored->fault = UNDO_FORMAT_DAMAGED;
    return !stored->fault;
}

bool undo_store_read_label(Arena *arena, StoredUndo *stored) {
    return undo_store_take(arena, stored, false);
}

bool undo_store_read(Arena *arena, StoredUndo *stored) {
    return undo_store_take(arena, stored, true);
}

bool undo_store_hold(StoredUndo *stored) {
    stored->lock = undo_store_open(stored, O_RDWR);
    if (stored->lock < 0)
        return false;
    UndoPath used = undo_store_path_in(stored->state_folder, &stored->id, RECORD_USED);
    stored->is_held = flock(stored->lock, LOCK_EX | LOCK_NB) == 0 && access(used.text, F_OK) != 0;
    if (!stored->is_held)
        close(stored->lock);
    return stored->is_held;
}

/* The undo's own record holds the same rows, so they need not stay here too. */
static bool undo_store_drop_rows(int fd) {
    char start[UNDO_STORE_LABEL_BYTES];
    Str label;
    ssize_t got = pread(fd, start, sizeof start, 0);
    return got > 0 && !undo_format_read_label((Str){ start, (size_t)got }, &label) &&
           ftruncate(fd, (off_t)(label.ptr + label.len + 1 - start)) == 0;
}

void undo_store_release(StoredUndo *stored, bool is_used) {
    if (!stored->is_held)
        return;
    UndoPath used = undo_store_path_in(stored->state_folder, &stored->id, RECORD_USED);
    for (RecordState state = RECORD_UNSURE; is_used && state < RECORD_USED; state++) {
        UndoPath path = undo_store_path_in(stored->state_folder, &stored->id, state);
        if (rename(path.text, used.text) == 0)
            undo_store_drop_rows(stored->lock);
    }
    close(stored->lock);
    stored->is_held = false;
}
