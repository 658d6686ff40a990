#include "engine/undo/undo.h"

bool capture_give_up(Capture *capture, const char *format, ...) {
    Call *call = capture->call;
    if (!capture->why_not && call_ok(call)) {
        va_list arguments;
        va_start(arguments, format);
        capture->why_not = arena_vprintf(&call->arena, format, arguments);
        va_end(arguments);
    }
    if (!capture->is_promised)
        return call_ok(call);
    return call_fail(call, ERROR_POLICY,
                     "Nothing was changed. Narrow the write, or ask the user whether it may run without a way back.",
                     "cannot keep an undo record: %s", capture->why_not ? capture->why_not : "");
}

bool capture_add_row(Capture *capture, UndoTable *table, UndoRow row) {
    return undo_record_add_row(&capture->record, table, row) || capture_give_up(capture, UNDO_TOO_LARGE);
}

void obstacles_add(Obstacles *obstacles, ObstacleKind kind, const UndoTable *table, Str image) {
    if (obstacles->count < OBSTACLES_NAMED) {
        obstacles->first[obstacles->count].kind = kind;
        obstacles->first[obstacles->count].table = table;
        obstacles->first[obstacles->count].image = image;
    }
    obstacles->count++;
}
