#include "engine/mask/words.h"

#include "engine/mask/secret.h"
#include "engine/mask/survey.h"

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
        *text = mask_without_secret(veil->arena, str_of(*text), veil->session->engine->masks()->quotes_values).ptr;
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

/* The length of the longest hidden table's name that starts the text and that the caller did not write; or 0. */
static size_t mask_hidden_name_at(const Veil *veil, Str text) {
    const MaskSurvey *survey = veil->session->masks.survey;
    size_t longest = 0;
    for (size_t i = 0; survey && i < survey->hidden_count; i++) {
        Str name = str_of(survey->hidden[i].table), rest = text;
        if (name.len > longest && str_take(&rest, name.ptr) && !char_is_letter(*rest.ptr) &&
            !(veil->statement && str_contains_nocase(veil->statement->text, name)))
            longest = name.len;
    }
    return longest;
}

/* Servers quote the table at a foreign key's other end, and the key's own name mostly starts with it. */
static const char *mask_without_hidden(const Veil *veil, const char *message) {
    Buffer kept = { .arena = veil->arena };
    for (Str rest = str_of(message); rest.len;) {
        size_t hidden = strchr("\"`'", *rest.ptr) ? mask_hidden_name_at(veil, str_skip(rest, 1)) : 0;
        buffer_add_char(&kept, *rest.ptr);
        buffer_add_string(&kept, hidden ? "(hidden)" : "");
        rest = str_skip(rest, 1 + hidden);
    }
    return buffer_text(&kept).ptr;
}

/* Keys and triggers can carry any write into a masked table, so no detail is ever passed on. */
void mask_reword_write(const Veil *veil) {
    Error *error = &veil->session->call->error;
    const MaskMethods *methods = veil->session->engine->masks();
    if (!error->code || error->kind == ERROR_POLICY || error->kind == ERROR_INTERNAL)
        return;
    error->detail = NULL;
    error->message = mask_without_hidden(veil, error->message);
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
