#include "tool/undo/label.h"

#include "approval/origin.h"
#include "connection/host.h"
#include "connection/uri.h"
#include "tool/query/journal.h"

#include <limits.h>
#include <stdlib.h>

enum { LABEL_MOST_TABLES = 10, LABEL_MOST_CHARS = 200, LABEL_MOST_STATEMENT_CHARS = 1000 };

/* Records hang on this text, so it must never change. Who logs in is no part of it. */
static const char *label_place(Arena *arena, const Profile *profile) {
    const Target *target = &profile->target;
    char real[PATH_MAX];
    Buffer place = { .arena = arena };
    buffer_add_string(&place, engine_name(target->engine));
    if (profile->settings.ssh)
        buffer_printf(&place, " ssh=%s", profile->settings.ssh);
    for (size_t i = 0; i < target->host_count; i++) {
        const Host *host = &target->hosts[i];
        buffer_printf(&place, " %s:%d", host_is_loopback(host) ? "localhost" : str_of(host->name).ptr, host->port);
    }
    bool is_file = engine_in(target->engine, ON_FILES) && realpath(target->database, real);
    buffer_printf(&place, " %s", is_file ? real : str_of(target->database).ptr);
    return buffer_text(&place).ptr;
}

bool label_fits(Arena *arena, const Json *label, const Profile *profile) {
    return str_is(str_of(json_string(json_get(label, "place"))), label_place(arena, profile));
}

const char *label_table_name(Arena *arena, const UndoTable *table) {
    return table->label    ? table->label
           : table->schema ? arena_printf(arena, "%s.%s", table->schema, table->name)
                           : table->name;
}

static void label_add_text(Buffer *out, const char *key, Str text, size_t most_chars) {
    if (text.len) {
        json_add_key(out, key);
        json_add_string(out, utf8_prefix(text, most_chars));
    }
}

static void label_add_tables(Buffer *out, const UndoRecord *record) {
    int64_t rows = 0, tables = 0;
    json_open_array(out, "tables");
    for (size_t i = 0; i < record->table_count; i++) {
        const UndoTable *table = record->tables[i];
        rows += (int64_t)table->row_count;
        if (!table->row_count || ++tables > LABEL_MOST_TABLES)
            continue;
        UndoCounts counts = undo_table_counts(table);
        json_add_comma(out);
        buffer_add_char(out, '{');
        label_add_text(out, "table", str_of(label_table_name(out->arena, table)), LABEL_MOST_CHARS);
        label_add_text(out, "schema", str_of(table->schema), LABEL_MOST_CHARS);
        label_add_text(out, "name", str_of(table->name), LABEL_MOST_CHARS);
        json_add_integer_member(out, "inserted", counts.inserted);
        json_add_integer_member(out, "updated", counts.updated);
        json_add_integer_member(out, "deleted", counts.deleted);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
    json_add_integer_member(out, "rows", rows);
}

Str label_write(Job *job, Str statement, const UndoRecord *record) {
    Arena *arena = &job->call.arena;
    const Profile *profile = &job->profile;
    Buffer out = { .arena = arena };
    buffer_add_char(&out, '{');
    json_add_string_member(&out, "place", label_place(arena, profile));
    json_add_string_member(&out, "driver", engine_name(profile->target.engine));
    json_add_string_member(&out, "target", target_describe(arena, &profile->target));
    json_add_string_member(&out, "connection", profile->name);
    json_add_string_member(&out, "profile", profile->name ? profile->id : NULL);
    json_add_string_member(&out, "database", job_string(job, "database"));
    json_add_string_member(&out, "uri", profile->name ? NULL : uri_format(arena, &profile->target));
    json_add_boolean_member(&out, "needsPassword", !profile->name && profile->target.password);
    json_add_string_member(&out, "folder", origin_folder(arena, job->context->folder));
    label_add_text(&out, "asker", journal_asker(arena, job), LABEL_MOST_CHARS);
    label_add_text(&out, "statement", statement, LABEL_MOST_STATEMENT_CHARS);
    label_add_tables(&out, record);
    buffer_add_char(&out, '}');
    return buffer_text(&out);
}

bool label_add_connection(Buffer *arguments, const Json *label) {
    static const char *const names[] = { "profile", "uri", "database" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_add_string_member(arguments, names[i], json_string(json_get(label, names[i])));
    return !json_is(json_get(label, "needsPassword"), JSON_TRUE);
}
