#include "discover/scan.h"

#include "base/file.h"
#include "discover/path.h"

#include <errno.h>

enum { SCAN_FILE_MIB = 4, SCAN_TOTAL_MIB = 64, SCAN_NOTICE_LIMIT = 50 };

void scan_notice(Scan *scan, const char *path, size_t line, const char *format, ...) {
    Discovery *found = scan->found;
    if (found->notices.count > SCAN_NOTICE_LIMIT)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(scan->arena, format, arguments);
    va_end(arguments);
    text = line ? arena_printf(scan->arena, "%s:%zu: %s", path, line, text)
                : arena_printf(scan->arena, "%s: %s", path, text);
    if (!names_contain(found->notices, text))
        names_add(scan->arena, &found->notices,
                  found->notices.count < SCAN_NOTICE_LIMIT ? text : "further notices are left out");
}

bool scan_spend(Scan *scan, size_t bytes) {
    const size_t limit = (size_t)SCAN_TOTAL_MIB << 20;
    if (scan->spent > limit)
        return false;
    scan->spent += bytes;
    if (scan->spent > limit)
        scan_notice(scan, scan->root, 0, "stopped after %d MiB of settings; name a smaller folder as the project",
                    SCAN_TOTAL_MIB);
    return scan->spent <= limit && !scan->arena->exhausted;
}

static Str scan_unify_line_ends(Arena *arena, Str text) {
    Buffer unified = { .arena = arena };
    for (Str line; str_cut(text, '\r', &line, &text) || unified.len;) {
        buffer_add(&unified, line);
        buffer_add_char(&unified, '\n');
        str_take(&text, "\n");
        if (!text.len)
            return buffer_text(&unified);
    }
    return STR("");
}

static void scan_report_unread(Scan *scan, const char *path, int cause) {
    if (cause == ENOMEM)
        call_out_of_memory(scan->call);
    else if (cause == EFBIG)
        scan_notice(scan, path, 0, "skipped: larger than the limit of %d MiB", SCAN_FILE_MIB);
    else
        scan_notice(scan, path, 0, "skipped: %s",
                    cause == EINVAL ? "not a regular file" : error_system_text(scan->arena, cause));
}

bool scan_read(Scan *scan, const char *path, Str *text) {
    if (!scan_spend(scan, 0))
        return false;
    if (!file_read(scan->arena, scan_absolute(scan, path), (size_t)SCAN_FILE_MIB << 20, text)) {
        scan_report_unread(scan, path, errno);
        return false;
    }
    if (memchr(text->ptr, 0, text->len)) {
        scan_notice(scan, path, 0, "skipped: it holds NUL bytes, as UTF-16 does; save it as UTF-8");
        return false;
    }
    *text = utf8_without_bom(*text);
    if (memchr(text->ptr, '\r', text->len))
        *text = scan_unify_line_ends(scan->arena, *text);
    return scan_spend(scan, text->len);
}

bool scan_read_named(Scan *scan, const char *path, Str *text) {
    const char *real = path_real(scan->arena, scan_absolute(scan, path));
    if (real && !path_within(real, scan->root))
        scan_notice(scan, path, 0, "skipped: it lies outside the project");
    return real && path_within(real, scan->root) && scan_read(scan, path, text);
}

void scan_add(Scan *scan, const Mention *mention) {
    if (scan->mention_count == SCAN_MENTION_LIMIT) {
        scan_notice(scan, scan->root, 0, "stopped after %d mentions of databases", SCAN_MENTION_LIMIT);
        scan->spent = SIZE_MAX;
        return;
    }
    Mention *copy = ARENA_PUSH(scan->arena, scan->mentions, scan->mention_count);
    if (copy) {
        *copy = *mention;
        copy->is_junior |= scan->adds_juniors;
    }
}

void service_publish(const Service *service, Mention *mention, Host *host) {
    const PublishedPort *best = NULL;
    for (size_t i = 0; i < service->port_count; i++)
        if (service->ports[i].inside == host->port && (!best || !best->outside))
            best = &service->ports[i];
    /* People often give a service's name with its published port. */
    for (size_t i = 0; !best && i < service->port_count; i++)
        if (service->ports[i].outside == host->port)
            best = &service->ports[i];
    *host = best ? (Host){ best->address, best->outside } : (Host){ service->names[0], host->port };
    mention->is_unreachable = !best || !best->outside;
    mention->missing |= best && !best->outside ? MISSING_PORT : 0;
}

const File *scan_find_file(const Folder *folder, const char *name) {
    for (size_t i = 0; i < folder->file_count; i++)
        if (str_is(folder->files[i].name, name))
            return &folder->files[i];
    return NULL;
}

const Folder *scan_nearest_folder(const Scan *scan, const char *path) {
    size_t at = scan->folder_count - 1;
    while (at && !path_within(path, scan->folders[at]->path))
        at--;
    return scan->folders[at];
}

Stage scan_stage(const Folder *folder, Str name) {
    Stage stage = STAGE_DEVELOPMENT;
    words_stage(name, &stage);
    return stage == STAGE_DEVELOPMENT ? folder->stage : stage;
}

const char *scan_application_folder(Scan *scan, const Folder *folder) {
    const char *path = folder->path;
    while (*path &&
           word_is_in(path_name(path), "config configs configuration conf etc packages src main resources db database"))
        path = path_parent(scan->arena, path);
    return path;
}

const char *scan_absolute(Scan *scan, const char *path) {
    return path_join(scan->arena, scan->root, path);
}

size_t scan_line_at(Str text, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset && i < text.len; i++)
        line += text.ptr[i] == '\n';
    return line;
}
