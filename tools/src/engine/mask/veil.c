#include "engine/mask/veil.h"

#include "guard/classify.h"

bool veil_object(Veil *veil, const char *advice, const char *format, ...) {
    if (veil->objection)
        return true;
    va_list arguments;
    va_start(arguments, format);
    veil->objection = arena_vprintf(veil->arena, format, arguments);
    va_end(arguments);
    veil->advice = advice;
    return true;
}

bool veil_forbid(Veil *veil, const char *noun, const char *name) {
    if (veil->is_forbidden)
        return true;
    veil->objection = NULL;
    veil->is_forbidden = true;
    return veil_object(veil, "The user keeps it out of reach on this connection. Leave it out.", "%s \"%s\" is hidden",
                       noun, name);
}

void veil_touch(Veil *veil, const char *table, const char *column) {
    Names *touched = &veil->session->masks.touched;
    const char *name = arena_printf(veil->arena, "%s%s%s", table, column ? "." : "", column ? column : "");
    if (!names_contain(*touched, name))
        names_add(veil->arena, touched, name);
}

Statement *veil_rewrite(Veil *veil, Statement statement, Str text) {
    Call *call = veil->session->call;
    Statement *copy = ARENA_NEW(veil->arena, Statement);
    if (!call_ok(call))
        return NULL;
    *copy = statement;
    copy->text = text;
    classify(veil->arena, copy, NULL);
    if (copy->verdict.class >= CLASS_SCRIPT) {
        call_fail(call, ERROR_POLICY, "Write it more simply.", "cannot mask this statement: %s", copy->verdict.reason);
        return NULL;
    }
    /* The functions that make pseudonyms are ours, so the caller's statement decides the class. */
    copy->verdict.class = veil->statement->verdict.class;
    copy->verdict.is_plannable = veil->statement->verdict.is_plannable;
    return veil->rewritten = copy;
}

const char *veil_mask_rules(const Session *session) {
    return session->settings && !session->masks.reveals ? session->settings->mask : NULL;
}
