#include "approval/outcome.h"

#include "base/clock.h"
#include "base/file.h"
#include "render/terminal.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OUTCOME_VERSION = 1, OUTCOME_KEEP_SECONDS = 60 * 60, OUTCOME_MAX_FILE_BYTES = 1024 * 1024 };

/* A sentence that ends in a colon goes on with the error's message. */
static const struct {
    const char *name, *title, *sentence;
} outcome_words[OUTCOME_COUNT] = {
    [OUTCOME_STARTED] = { "running", "started", "Running…" },
    [OUTCOME_DONE] = { "done", "done", "Done." },
    [OUTCOME_FAILED] = { "failed", "failed", "Failed:" },
    [OUTCOME_PARTIAL] = { "partial", "partly applied", "Partly applied:" },
    [OUTCOME_UNKNOWN] = { "unknown", "outcome unknown", "Outcome unknown:" },
    [OUTCOME_DRY_RUN] = { "dryRun", "dry run", "A dry run. Nothing changed." },
    [OUTCOME_REFUSED] = { "refused", "refused", "Refused:" },
    [OUTCOME_DECLINED] = { "declined", "declined", "Declined. Nothing ran." },
    [OUTCOME_EXPIRED] = { "expired", "expired", "Expired. Nothing ran." },
    [OUTCOME_WITHDRAWN] = { "withdrawn", "withdrawn", "Withdrawn by its asker. Nothing ran." },
    [OUTCOME_ABANDONED] = { "abandoned", "abandoned", "Abandoned: its asker ended. Nothing ran." },
};

const char *outcome_name(Outcome outcome) {
    return outcome_words[outcome].name;
}

const char *outcome_title(Outcome outcome) {
    return outcome_words[outcome].title;
}

Outcome outcome_named(Str name) {
    Outcome outcome = 0;
    while (outcome < OUTCOME_COUNT && !str_is(name, outcome_name(outcome)))
        outcome++;
    return outcome;
}

Outcome outcome_from(Str decision, Str outcome, Str ending) {
    bool is_ok = str_is(outcome, "ok");
    for (Outcome decided = OUTCOME_REFUSED; !is_ok && decided < OUTCOME_COUNT; decided++)
        if (str_is(decision, outcome_name(decided)))
            return decided;
    if (str_is(decision, "dryRun"))
        return is_ok ? OUTCOME_DRY_RUN : OUTCOME_FAILED;
    if (is_ok || str_is(ending, "committed")) /* a write whose output was lost has still been made */
        return OUTCOME_DONE;
    if (str_is(outcome, "started"))
        return OUTCOME_STARTED;
    return str_is(ending, "partial") ? OUTCOME_PARTIAL : str_is(ending, "unknown") ? OUTCOME_UNKNOWN : OUTCOME_FAILED;
}

Outcome outcome_of(const Json *record) {
    return outcome_from(json_get_string(record, "decision"), json_get_string(record, "outcome"),
                        json_get_string(record, "ending"));
}

/* A write's "rows" may be the one row that reports on it, so they say nothing of what it changed. */
const Json *outcome_count(const Json *record) {
    bool has_read = str_is(json_get_string(record, "class"), "read") && outcome_of(record) == OUTCOME_DONE;
    const Json *count = json_get(record, has_read ? "rows" : "affectedRows");
    return json_is(count, JSON_NUMBER) ? count : NULL;
}

void outcome_add_sentence(Buffer *out, const Json *record) {
    Outcome outcome = outcome_of(record);
    Str sentence = str_of(outcome_words[outcome].sentence), message = json_get_string(record, "message");
    const Json *count = outcome_count(record);
    if (outcome == OUTCOME_DONE && count) {
        buffer_printf(out, "Done: %s row%s affected.", count->text.ptr, str_is(count->text, "1") ? "" : "s");
    } else if (!str_ends_with(sentence, ":")) {
        buffer_add(out, sentence);
    } else if (!message.len) {
        buffer_printf(out, "%.*s.", (int)sentence.len - 1, sentence.ptr);
    } else {
        str_take(&message, "the outcome of the write is unknown: ");
        buffer_printf(out, "%s ", sentence.ptr);
        terminal_add_line(out, message);
        buffer_add_string(out, str_ends_with(message, ".") ? "" : ".");
    }
}

/* ---- Kept outcomes: a small file each, named by the request's id */

typedef struct {
    const char *id;
    time_t ended;
} OutcomeFile;

static const char *outcome_path(Arena *arena, const char *state_folder, const char *id) {
    return arena_printf(arena, "%s/outcomes/%s", state_folder, id);
}

/* Removes those that are too old. A name with a dot is a draft, or none of ours. */
static size_t outcome_find_files(Arena *arena, const char *state_folder, OutcomeFile **files) {
    size_t count = 0;
    DIR *entries = opendir(outcome_path(arena, state_folder, ""));
    if (!entries)
        return 0;
    int64_t oldest = clock_wall_ms() / 1000 - OUTCOME_KEEP_SECONDS;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;
        if (*entry->d_name == '.' || fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (status.st_mtime < oldest) {
            unlinkat(dirfd(entries), entry->d_name, 0);
            continue;
        }
        OutcomeFile *file = strchr(entry->d_name, '.') ? NULL : ARENA_PUSH(arena, *files, count);
        if (file)
            *file = (OutcomeFile){ arena_string(arena, str_of(entry->d_name)), status.st_mtime };
    }
    closedir(entries);
    return count;
}

void outcome_keep(Arena *arena, const char *state_folder, const char *id, Str summary, const char *project,
                  Str outcome) {
    if (!str_take(&outcome, "{"))
        return;
    Buffer kept = { .arena = arena };
    buffer_add_char(&kept, '{');
    json_add_integer_member(&kept, "version", OUTCOME_VERSION);
    json_add_text_member(&kept, "summary", summary);
    json_add_string_member(&kept, "project", project);
    buffer_printf(&kept, ",%.*s\n", STR_ARG(outcome));
    const char *folder = outcome_path(arena, state_folder, ""), *path = outcome_path(arena, state_folder, id);
    if (!arena->exhausted && file_make_folder(arena, folder) && file_replace(arena, path, buffer_text(&kept)))
        outcome_find_files(arena, state_folder, &(OutcomeFile *){ NULL });
}

const Json *outcome_read(Arena *arena, const char *state_folder, const char *id) {
    Str text;
    return file_read(arena, outcome_path(arena, state_folder, id), OUTCOME_MAX_FILE_BYTES, &text)
               ? json_parse(arena, text, NULL)
               : NULL;
}

static int outcome_compare_asking(const void *a, const void *b) {
    return strcmp(((const OutcomeFile *)a)->id, ((const OutcomeFile *)b)->id);
}

static int outcome_compare_ending(const void *a, const void *b) {
    time_t first = ((const OutcomeFile *)a)->ended, second = ((const OutcomeFile *)b)->ended;
    return first != second ? (first < second ? 1 : -1) : outcome_compare_asking(b, a);
}

Names outcome_list(Arena *arena, const char *state_folder, size_t most) {
    OutcomeFile *files = NULL;
    size_t count = outcome_find_files(arena, state_folder, &files);
    Names ids = { 0 };
    if (!count)
        return ids;
    qsort(files, count, sizeof *files, outcome_compare_ending);
    count = count < most ? count : most;
    qsort(files, count, sizeof *files, outcome_compare_asking);
    for (size_t i = 0; i < count; i++)
        names_add(arena, &ids, files[i].id);
    return ids;
}
