#include "render/terminal.h"

#include "base/text.h"

typedef struct {
    uint32_t first, last;
} CodeRange;

/* Controls, and Unicode's spaces, separators and default-ignorable characters that show nothing or reorder
 * their neighbours. The emoji variation selectors are left alone. */
static const CodeRange terminal_hidden[] = {
    { 0x0000, 0x001F },   { 0x007F, 0x00A0 }, { 0x00AD, 0x00AD }, { 0x034F, 0x034F },   { 0x061C, 0x061C },
    { 0x115F, 0x1160 },   { 0x1680, 0x1680 }, { 0x17B4, 0x17B5 }, { 0x180B, 0x180F },   { 0x2000, 0x200F },
    { 0x2028, 0x202F },   { 0x205F, 0x206F }, { 0x2800, 0x2800 }, { 0x3164, 0x3164 },   { 0xFE00, 0xFE0D },
    { 0xFEFF, 0xFEFF },   { 0xFFA0, 0xFFA0 }, { 0xFFF0, 0xFFFB }, { 0x1BCA0, 0x1BCA3 }, { 0x1D173, 0x1D17A },
    { 0xE0000, 0xE0FFF },
};

/* The common combining marks, and the main East Asian wide and emoji blocks. A miss only misaligns a table. */
static const CodeRange terminal_combining[] = {
    { 0x0300, 0x036F }, { 0x0483, 0x0489 }, { 0x0591, 0x05BD }, { 0x064B, 0x065F }, { 0x0E31, 0x0E31 },
    { 0x0E34, 0x0E3A }, { 0x0E47, 0x0E4E }, { 0x1AB0, 0x1AFF }, { 0x1DC0, 0x1DFF }, { 0x20D0, 0x20FF },
    { 0x3099, 0x309A }, { 0xFE0E, 0xFE0F }, { 0xFE20, 0xFE2F },
};
static const CodeRange terminal_wide[] = {
    { 0x1100, 0x115F },   { 0x231A, 0x231B },   { 0x2614, 0x2615 },   { 0x26A1, 0x26A1 },   { 0x2705, 0x2705 },
    { 0x2728, 0x2728 },   { 0x274C, 0x274C },   { 0x2B50, 0x2B50 },   { 0x2E80, 0x303E },   { 0x3041, 0xA4CF },
    { 0xAC00, 0xD7A3 },   { 0xF900, 0xFAFF },   { 0xFE30, 0xFE6F },   { 0xFF01, 0xFF60 },   { 0xFFE0, 0xFFE6 },
    { 0x1F300, 0x1F64F }, { 0x1F680, 0x1F6FF }, { 0x1F7E0, 0x1F7F0 }, { 0x1F90C, 0x1F9FF }, { 0x1FA70, 0x1FAFF },
    { 0x20000, 0x3FFFD },
};

static bool terminal_is_among(uint32_t code_point, const CodeRange *ranges, size_t count) {
    for (size_t i = 0; i < count && ranges[i].first <= code_point; i++)
        if (code_point <= ranges[i].last)
            return true;
    return false;
}

static void terminal_add_escape(Buffer *out, uint32_t c) {
    if (c == '\n' || c == '\r' || c == '\t')
        buffer_add_string(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
    else if (c < 0x80)
        buffer_printf(out, "\\x%02x", (unsigned)c);
    else
        buffer_printf(out, c < 0x10000 ? "\\u%04x" : "\\U%08x", (unsigned)c);
}

static void terminal_add(Buffer *out, Str text, bool keeps_lines) {
    while (text.len) {
        uint32_t c;
        size_t len = utf8_decode(text, &c);
        if (!len)
            buffer_printf(out, "\\x%02x", (unsigned char)text.ptr[len++]);
        else if ((keeps_lines && (c == '\n' || c == '\t')) ||
                 !terminal_is_among(c, terminal_hidden, COUNT_OF(terminal_hidden)))
            buffer_add(out, (Str){ text.ptr, len });
        else
            terminal_add_escape(out, c);
        text = str_skip(text, len);
    }
}

void terminal_add_line(Buffer *out, Str text) {
    terminal_add(out, text, false);
}

void terminal_add_lines(Buffer *out, Str text) {
    terminal_add(out, text, true);
}

size_t terminal_width(Str text) {
    size_t width = 0;
    while (text.len) {
        uint32_t c = 0;
        size_t len = utf8_decode(text, &c);
        if (!terminal_is_among(c, terminal_combining, COUNT_OF(terminal_combining)))
            width += 1 + terminal_is_among(c, terminal_wide, COUNT_OF(terminal_wide));
        text = str_skip(text, len ? len : 1);
    }
    return width;
}

Str names_as_lines(Arena *arena, Names names) {
    Buffer text = { .arena = arena };
    for (size_t i = 0; i < names.count; i++) {
        terminal_add_line(&text, str_of(names.items[i]));
        buffer_add_char(&text, '\n');
    }
    return buffer_text(&text);
}
