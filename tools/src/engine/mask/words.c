#include "engine/mask/words.h"

#include "engine/mask/secret.h"

/* From a character of the rewritten text to the caller's; both count from 1. */
static size_t mask_trace_position(const Veil *veil, size_t position) {
    size_t old = 0, sent = 0;
    const char *at = veil->statement->text.ptr;
    for (const VeilEdit *edit = veil->edits; edit && edit < veil->edits + veil->edit_count; edit++) {
        size_t kept = utf8_count((Str){ at, (size_t)(edit->old.ptr - at) }), added = utf8_count(str_of(edit->text));
        if (position <= sent + kept)
            break;
        if (position <= sent + kept + added)
            return old + kept + 1;
        old += kept + utf8_count(edit->old);
        sent += kept + added;
        at = edit->old.ptr + edit->old.len;
    }
    return position - sent + old;
}

static void mask_drop_secret(const Veil *veil, const char **text) {
    if (*text)
        *text = mask_without_secret(veil->arena, str_of(*text), veil->session->engine->masks()->secret_end).ptr;
}

void mask_reword_read(const Veil *veil) {
    Error *error = &veil->session->call->error;
    const Names *touched = &veil->session->masks.touched;
    if (!veil->rewritten || !error->kind)
        return;
    mask_drop_secret(veil, &error->message);
    mask_drop_secret(veil, &error->detail);
    mask_drop_secret(veil, &error->hint);
    error->position = error->position ? mask_trace_position(veil, error->position) : 0;
    if (error->kind == ERROR_DATABASE && touched->count && !error->unknown)
        error->hint =
            arena_printf(veil->arena, "%s%sMind that masked columns (%s) are text, whatever their own types.",
                         str_of(error->hint).ptr, error->hint ? " " : "", names_join(veil->arena, *touched, ", "));
}

/* Keys and triggers can carry any write into a masked table, so no detail is ever passed on. */
void mask_reword_write(const Veil *veil) {
    Error *error = &veil->session->call->error;
    const MaskMethods *methods = veil->session->engine->masks();
    if (!error->code || error->kind == ERROR_POLICY || error->kind == ERROR_INTERNAL)
        return;
    error->detail = NULL;
    if (!veil->touches_masks && !veil->objection)
        return;
    const char *clean = methods->clean_message(veil->arena, error->code, error->message);
    if (clean) {
        error->message = clean;
        return;
    }
    error->message = "the server refused the statement; its words are withheld, since they may quote masked values";
    error->hint = "The code says what kind of error it was.";
}
