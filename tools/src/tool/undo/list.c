/* db_undo without an id. */
#include "approval/origin.h"
#include "base/clock.h"
#include "tool/caps.h"
#include "tool/resolve.h"
#include "tool/undo/label.h"
#include "tool/undo/show.h"

/* Which tables a rule hides only the server can tell, so where there is such a rule, none is named. */
typedef enum { LISTED_NOT, LISTED_WITHOUT_NAMES, LISTED_WHOLE } UndoListed;

typedef struct {
    Job *job;
    const char *root; /* of the project */
    NameMap verdicts; /* an UndoListed for each connection's arguments */
    Arena scratch;    /* for one record */
} UndoListing;

static UndoListed undo_list_judge(UndoListing *listing, const Json *label, const Profile *profile) {
    return !label_fits(&listing->scratch, label, profile) ? LISTED_NOT
           : profile->settings.hide                       ? LISTED_WITHOUT_NAMES
                                                          : LISTED_WHOLE;
}

static UndoListed undo_list_resolve(UndoListing *listing, Str arguments, const Json *label) {
    Call *call = &listing->job->call;
    Profile profile;
    CallAside aside = call_begin_aside(call, 0);
    bool is_found = resolve_profile(call, listing->job->context,
                                    resolve_wish_of(json_parse(&call->arena, arguments, NULL)), &profile);
    Error error = call->error;
    call_end_aside(call, aside);
    if (error.kind == ERROR_INTERNAL) /* which says nothing of the connection */
        call_fail_with(call, error);
    return is_found ? undo_list_judge(listing, label, &profile) : LISTED_NOT;
}

static bool undo_list_is_from(const Json *label, const char *root) {
    Str folder = str_of(json_string(json_get(label, "folder")));
    return str_take(&folder, root) && (!folder.len || folder.ptr[0] == '/' || str_ends_with(str_of(root), "/"));
}

/* A named connection is known only in its own project, or everywhere. A uri belongs to where it was used. */
static UndoListed undo_list_includes(UndoListing *listing, const Json *label) {
    Job *job = listing->job;
    if (job->is_resolved)
        return undo_list_judge(listing, label, &job->profile);
    if (json_get(label, "uri") && !undo_list_is_from(label, listing->root))
        return LISTED_NOT;
    Buffer text = { .arena = &listing->scratch };
    buffer_add_char(&text, '{');
    label_add_connection(&text, label);
    json_add_string_member(&text, "place", json_string(json_get(label, "place")));
    buffer_add_char(&text, '}');
    const NameEntry *known = name_map_get(&listing->verdicts, buffer_text(&text));
    if (known)
        return (UndoListed)known->value;
    Str arguments = arena_copy(&job->call.arena, buffer_text(&text));
    UndoListed listed = undo_list_resolve(listing, arguments, label);
    return name_map_put(&listing->verdicts, arguments, listed) ? listed : LISTED_NOT;
}

/* "customers: 1 deleted; orders: 5,000 deleted" */
static Str undo_list_changes(Arena *arena, const Json *label, bool has_names) {
    static const char *const actions[] = { "inserted", "updated", "deleted" };
    Buffer text = { .arena = arena };
    int64_t rest = 0, rows;
    json_integer(json_get(label, "rows"), &rest);
    JSON_EACH (table, has_names ? json_get(label, "tables") : NULL) {
        buffer_printf(&text, "%s%s:", text.len ? "; " : "", str_of(json_string(json_get(table, "table"))).ptr);
        size_t start = text.len;
        for (size_t i = 0; i < COUNT_OF(actions); i++)
            if (json_integer(json_get(table, actions[i]), &rows) && rows > 0 && rows <= rest) {
                buffer_printf(&text, "%s %s %s", text.len > start ? "," : "", impact_figure(arena, rows), actions[i]);
                rest -= rows;
            }
    }
    if (rest > 0)
        buffer_printf(&text, text.len ? "; %s more elsewhere" : "%s changed", impact_figure(arena, rest));
    return text.len ? buffer_text(&text) : STR("nothing");
}

static Str undo_list_time(Arena *arena, int64_t wall_ms) {
    Buffer text = { .arena = arena };
    clock_add_iso(&text, wall_ms);
    return buffer_text(&text);
}

static bool undo_list_add_row(UndoListing *listing, RowSink *sink, const StoredUndo *stored) {
    Arena *arena = &listing->scratch;
    const Json *label = stored->label, *connection = json_get(label, "connection");
    UndoListed listed = undo_list_includes(listing, label);
    if (listed == LISTED_NOT)
        return true;
    int64_t time = undo_id_time(&stored->id);
    const Str texts[] = {
        str_of(stored->id.text),
        undo_list_time(arena, time),
        undo_list_time(arena, time + UNDO_LIFETIME_MS),
        str_of(json_string(connection ? connection : json_get(label, "uri"))),
        undo_list_changes(arena, label, listed == LISTED_WHOLE),
        str_of(listed == LISTED_WHOLE ? json_string(json_get(label, "statement")) : NULL),
        stored->state == RECORD_READY ? STR("committed") : STR("unconfirmed"),
    };
    Value values[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        values[i] = (Value){ .kind = VALUE_TEXT, .text = texts[i] };
    return !arena->exhausted && sink->row(sink, values);
}

static void undo_list_fill(UndoListing *listing, RowSink *sink, UndoIds ids) {
    static const char *const names[] = { "id", "time", "expires", "connection", "changes", "statement", "state" };
    Job *job = listing->job;
    Column columns[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        columns[i] = (Column){ str_of(names[i]), "text" };
    bool wants_more = sink->columns(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; wants_more && i < ids.count && call_continues(&job->call); i++) {
        StoredUndo stored = { .state_folder = job->context->state_folder, .id = ids.ids[i] };
        arena_reset(&listing->scratch);
        if (undo_store_read_label(&listing->scratch, &stored) && stored.state != RECORD_USED)
            wants_more = undo_list_add_row(listing, sink, &stored);
    }
}

bool undo_show_list(Job *job) {
    Call *call = &job->call;
    const Context *context = job->context;
    UndoListing listing = { .job = job,
                            .root = origin_folder(&call->arena, context->folder),
                            .verdicts = { .arena = &call->arena } };
    UndoIds ids = { 0 };
    Project project;
    if (context->discovers && project_find(call, context->folder, &project))
        listing.root = project.root;
    if (context->state_folder && !undo_store_list(call, context->state_folder, &ids))
        return false;

    Result result;
    result_start(&result, call, caps_for(job, &(Statement){ 0 }));
    undo_list_fill(&listing, &result.sink, ids);
    call->arena.exhausted |= listing.scratch.exhausted;
    arena_free(&listing.scratch);
    if (!result_finish(&result))
        return false;
    job->answer.text = result.text;
    job->answer.rows = result.rows;
    job->answer.bytes = result.bytes;
    job->answer.row_count = result.row_count;
    job->answer.limit_reason = result.cut == CUT_MAX_ROWS ? "maxRows" : result.cut ? "maxBytes" : NULL;
    job->answer.hint = result.cut ? "Only the newest records are listed." : NULL;
    return true;
}
