#include "render/messages.h"

#include "base/json.h"
#include "base/text.h"

static const char *messages_keep(Arena *arena, Str text) {
    Str kept = utf8_prefix(text, MESSAGE_MOST_CHARS);
    return text.len ? arena_printf(arena, "%.*s%s", STR_ARG(kept), kept.len < text.len ? "…[truncated]" : "") : NULL;
}

/* The first that tells of a cut is kept however many came before it. */
void messages_add(Arena *arena, Messages *messages, const ServerMessage *message, size_t line) {
    bool is_kept =
        !message->unseen_count && (messages->count < MESSAGES_MOST || (message->is_cut && !messages->tells_of_cut));
    messages->tells_of_cut |= message->is_cut;
    messages->left_out += is_kept ? 0 : message->unseen_count ? message->unseen_count : 1;
    KeptMessage *kept = is_kept ? ARENA_PUSH(arena, messages->items, messages->count) : NULL;
    if (kept)
        *kept = (KeptMessage){ .level = str_lower(arena, message->level),
                               .text = message->text.len ? messages_keep(arena, message->text) : "",
                               .code = messages_keep(arena, message->code),
                               .detail = messages_keep(arena, message->detail),
                               .line = line };
}

void messages_add_json(Buffer *out, const Messages *messages) {
    if (!messages->count)
        return;
    json_open_array(out, "serverMessages");
    for (const KeptMessage *at = messages->items; at < messages->items + messages->count; at++) {
        json_open_object(out, NULL);
        json_add_string_member(out, "level", at->level);
        json_add_string_member(out, "code", at->code);
        json_add_string_member(out, "message", at->text);
        json_add_string_member(out, "detail", at->detail);
        if (at->line)
            json_add_integer_member(out, "line", (int64_t)at->line);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
    if (messages->left_out)
        json_add_integer_member(out, "serverMessagesLeftOut", (int64_t)messages->left_out);
}

void messages_add_lines(Buffer *out, const Messages *messages) {
    for (size_t i = 0; i < messages->count; i++) {
        const KeptMessage *message = &messages->items[i];
        buffer_printf(out, "server (%s%s%s): ", message->level, message->code ? " " : "",
                      message->code ? message->code : "");
        if (message->line)
            buffer_printf(out, "line %zu: ", message->line);
        buffer_printf(out, "%s\n", message->text);
        if (message->detail)
            buffer_printf(out, "detail: %s\n", message->detail);
    }
    if (messages->count && messages->left_out)
        buffer_printf(out, "server: %zu more messages are left out\n", messages->left_out);
}
