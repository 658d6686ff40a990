/* POSIX's matcher follows the locale, lacks \d and \b, and can take for ever. This one compiles a pattern to a small
 * program, and follows all its paths at once, so that its time is the text's length times the program's. */
#include "engine/sqlite/regexp.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/text.h"

#include <stdlib.h>

enum { REGEXP_MOST_STEPS = 5000, REGEXP_MOST_DEPTH = 100, REGEXP_END = 0x110000 /* the character outside the text */ };

typedef enum {
    REGEXP_RANGE,    /* takes a character from a to b */
    REGEXP_CLASS,    /* takes one that is \d, \w or \s by a, or with b one that is not */
    REGEXP_SET,      /* takes one that any of the next a steps would take, or with b one that none would */
    REGEXP_FORK,     /* goes on both to the next step and by a */
    REGEXP_JUMP,     /* goes on by a */
    REGEXP_BOUNDARY, /* goes on at ^, $ or \b, by a */
    REGEXP_ACCEPT,
} RegexpAction;

typedef struct {
    RegexpAction action;
    int a, b;
} RegexpStep;

typedef struct {
    Str rest; /* of the pattern */
    const char *fault;
    int count;
    RegexpStep steps[REGEXP_MOST_STEPS];

    /* For matching. */
    uint64_t turn, reached_at[2][REGEXP_MOST_STEPS];
    int lists[2][REGEXP_MOST_STEPS];
} Regexp;

static int regexp_take_character(Str *text) {
    uint32_t character = 0;
    size_t len = utf8_decode(*text, &character);
    *text = str_skip(*text, len ? len : 1);
    return len ? (int)character : 0xFFFD;
}

/* ---- Compiling. Steps go by distances, so a run of them can be moved and copied. */

static bool regexp_has_room(Regexp *regexp, int more) {
    if (!regexp->fault && regexp->count + more > REGEXP_MOST_STEPS)
        regexp->fault = "the pattern is too long";
    return !regexp->fault;
}

static void regexp_insert(Regexp *regexp, int at, RegexpStep step) {
    if (!regexp_has_room(regexp, 1))
        return;
    memmove(&regexp->steps[at + 1], &regexp->steps[at], (size_t)(regexp->count++ - at) * sizeof step);
    regexp->steps[at] = step;
}

static void regexp_add(Regexp *regexp, RegexpAction action, int a, int b) {
    regexp_insert(regexp, regexp->count, (RegexpStep){ action, a, b });
}

/* After a backslash. */
static int regexp_take_escape(Regexp *regexp) {
    static const char letters[] = "afnrtv", meanings[] = "\a\f\n\r\t\v";
    int sign = regexp->rest.len ? regexp_take_character(&regexp->rest) : 0, value = 0;
    int digits = sign == 'u' ? 4 : sign == 'x' ? 2 : 0;
    if (sign > 0 && sign < 128 && strchr(letters, sign))
        return meanings[strchr(letters, sign) - letters];
    if (sign > 0 && sign < 128 && !char_is_letter((char)sign) && !char_is_digit((char)sign))
        return sign;
    for (; digits && regexp->rest.len && char_hex_value(*regexp->rest.ptr) >= 0;
         regexp->rest = str_skip(regexp->rest, 1)) {
        value = value * 16 + char_hex_value(*regexp->rest.ptr);
        if (!--digits) {
            regexp->rest = str_skip(regexp->rest, 1);
            return value;
        }
    }
    regexp->fault = "unknown \\ escape";
    return 0;
}

static int regexp_take_literal(Regexp *regexp) {
    return str_take(&regexp->rest, "\\") ? regexp_take_escape(regexp) : regexp_take_character(&regexp->rest);
}

static bool regexp_take_class(Regexp *regexp) {
    Str rest = regexp->rest;
    if (!str_take(&rest, "\\") || !rest.len || !*rest.ptr || !strchr("dws", char_lower(*rest.ptr)))
        return false;
    regexp_add(regexp, REGEXP_CLASS, char_lower(*rest.ptr), *rest.ptr != char_lower(*rest.ptr));
    regexp->rest = str_skip(rest, 1);
    return true;
}

static void regexp_compile_set(Regexp *regexp) {
    int start = regexp->count;
    bool is_negated = str_take(&regexp->rest, "^");
    do {
        if (!regexp->rest.len || str_starts_with(regexp->rest, "[:")) {
            regexp->fault = regexp->rest.len ? "POSIX character classes are not supported" : "unclosed '['";
        } else if (!regexp_take_class(regexp)) {
            int first = regexp_take_literal(regexp);
            bool is_range = regexp->rest.len > 1 && regexp->rest.ptr[1] != ']' && str_take(&regexp->rest, "-");
            regexp_add(regexp, REGEXP_RANGE, first, is_range ? regexp_take_literal(regexp) : first);
        }
    } while (!regexp->fault && !str_take(&regexp->rest, "]"));
    regexp_insert(regexp, start, (RegexpStep){ REGEXP_SET, regexp->count - start, is_negated });
}

/* Makes the steps from start on match from least to most times; a negative most has no bound. */
static void regexp_repeat(Regexp *regexp, int start, int least, int most) {
    int len = regexp->count - start, copies = most >= 0 ? most : least ? least : 1;
    if (!regexp_has_room(regexp, copies * (len + 1) + 1 - len))
        return;
    for (int i = 1; i < copies; i++)
        memcpy(&regexp->steps[start + i * len], &regexp->steps[start], (size_t)len * sizeof(RegexpStep));
    regexp->count = start + copies * len;
    if (most < 0)
        regexp_add(regexp, REGEXP_FORK, -len, 0);
    for (int i = copies; i-- > least;)
        regexp_insert(regexp, start + i * len, (RegexpStep){ REGEXP_FORK, regexp->count - (start + i * len) + 1, 0 });
}

static int regexp_take_number(Regexp *regexp, int absent) {
    int number = -1;
    for (; regexp->rest.len && char_is_digit(*regexp->rest.ptr); regexp->rest = str_skip(regexp->rest, 1))
        number = number > REGEXP_MOST_STEPS ? number : (number < 0 ? 0 : number) * 10 + (*regexp->rest.ptr - '0');
    return number < 0 ? absent : number;
}

static bool regexp_take_repetition(Regexp *regexp, int start) {
    int least = str_starts_with(regexp->rest, "+"), most = str_starts_with(regexp->rest, "?") ? 1 : -1;
    if (str_take(&regexp->rest, "{")) {
        least = regexp_take_number(regexp, 0);
        most = str_take(&regexp->rest, ",") ? regexp_take_number(regexp, -1) : least;
        if (!str_take(&regexp->rest, "}") || (most >= 0 && most < least))
            regexp->fault = "malformed '{m,n}'";
    } else if (!str_take(&regexp->rest, "*") && !str_take(&regexp->rest, "+") && !str_take(&regexp->rest, "?")) {
        return false;
    }
    regexp_repeat(regexp, start, least, most);
    return !regexp->fault;
}

static void regexp_compile_choice(Regexp *, int depth);

static void regexp_compile_atom(Regexp *regexp, int depth) { /* NOLINT(misc-no-recursion): bounded by depth */
    char sign = *regexp->rest.ptr;
    if (str_take(&regexp->rest, "(")) {
        regexp_compile_choice(regexp, depth + 1);
        if (!regexp->fault && !str_take(&regexp->rest, ")"))
            regexp->fault = "unmatched '('";
    } else if (str_take(&regexp->rest, "[")) {
        regexp_compile_set(regexp);
    } else if (str_take(&regexp->rest, ".")) {
        regexp_add(regexp, REGEXP_RANGE, 0, REGEXP_END - 1);
    } else if (str_take(&regexp->rest, "^") || str_take(&regexp->rest, "$") || str_take(&regexp->rest, "\\b")) {
        regexp_add(regexp, REGEXP_BOUNDARY, sign, 0);
    } else if (sign && strchr("*+?{", sign)) {
        regexp->fault = "a repetition follows nothing";
    } else if (!regexp_take_class(regexp)) {
        int character = regexp_take_literal(regexp);
        regexp_add(regexp, REGEXP_RANGE, character, character);
    }
}

static void regexp_compile_choice(Regexp *regexp, int depth) { /* NOLINT(misc-no-recursion): bounded by depth */
    int first = regexp->count, jump = -1;
    if (depth > REGEXP_MOST_DEPTH)
        regexp->fault = "the pattern is nested too deeply";
    for (bool has_more = true; has_more && !regexp->fault;) {
        while (!regexp->fault && regexp->rest.len && *regexp->rest.ptr != '|' && *regexp->rest.ptr != ')') {
            int start = regexp->count;
            regexp_compile_atom(regexp, depth);
            while (regexp_take_repetition(regexp, start)) {
            }
        }
        if (jump >= 0 && !regexp->fault)
            regexp->steps[jump].a = regexp->count - jump;
        if ((has_more = str_take(&regexp->rest, "|"))) {
            regexp_insert(regexp, first, (RegexpStep){ REGEXP_FORK, regexp->count - first + 2, 0 });
            jump = regexp->count;
            regexp_add(regexp, REGEXP_JUMP, 0, 0);
        }
    }
}

/* ---- Matching */

static bool regexp_is_in_class(int class, int character) {
    char c = character < 128 ? (char)character : '\0';
    return class == 's' ? char_is_space(c) : char_is_digit(c) || (class == 'w' && (char_is_letter(c) || c == '_'));
}

static bool regexp_member_takes(const RegexpStep *step, int character) {
    return step->action == REGEXP_RANGE ? character >= step->a && character <= step->b
                                        : regexp_is_in_class(step->a, character) != step->b;
}

static bool regexp_takes(const RegexpStep *step, int character) {
    if (step->action != REGEXP_SET)
        return regexp_member_takes(step, character);
    for (int i = 1; i <= step->a; i++)
        if (regexp_member_takes(step + i, character))
            return !step->b;
    return step->b;
}

static bool regexp_is_at_boundary(int sign, int before, int after) {
    return sign == '^'   ? before == REGEXP_END
           : sign == '$' ? after == REGEXP_END
                         : regexp_is_in_class('w', before) != regexp_is_in_class('w', after);
}

static void regexp_reach(Regexp *regexp, int *list, int *count, int at, uint64_t turn) {
    uint64_t *reached_at = &regexp->reached_at[turn & 1][at];
    if (*reached_at != turn)
        list[(*count)++] = at;
    *reached_at = turn;
}

/* One turn for each character: the steps that were reached either lead to more at once, or take it. */
static bool regexp_finds(Regexp *regexp, Str text) {
    int count = 0;
    regexp->turn += 2;
    for (int before = REGEXP_END, next_count = 0;; count = next_count, next_count = 0) {
        uint64_t turn = regexp->turn++;
        int *now = regexp->lists[turn & 1], *next = regexp->lists[!(turn & 1)];
        int character = text.len ? regexp_take_character(&text) : REGEXP_END;
        regexp_reach(regexp, now, &count, 0, turn);
        for (int i = 0; i < count; i++) {
            int at = now[i];
            const RegexpStep *step = &regexp->steps[at];
            if (step->action == REGEXP_ACCEPT)
                return true;
            if (step->action == REGEXP_FORK || step->action == REGEXP_JUMP)
                regexp_reach(regexp, now, &count, at + step->a, turn);
            if (step->action == REGEXP_FORK ||
                (step->action == REGEXP_BOUNDARY && regexp_is_at_boundary(step->a, before, character)))
                regexp_reach(regexp, now, &count, at + 1, turn);
            if (step->action <= REGEXP_SET && regexp_takes(step, character))
                regexp_reach(regexp, next, &next_count, at + 1 + (step->action == REGEXP_SET ? step->a : 0), turn + 1);
        }
        if ((before = character) == REGEXP_END)
            return false;
    }
}

/* ---- For SQLite, which turns text REGEXP pattern into regexp(pattern, text) */

static Str regexp_argument(sqlite3_value *value) {
    const char *text = (const char *)sqlite3_value_text(value);
    return (Str){ text, (size_t)sqlite3_value_bytes(value) };
}

static void regexp_call(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    if (sqlite3_value_type(values[0]) == SQLITE_NULL || sqlite3_value_type(values[1]) == SQLITE_NULL)
        return;
    Str pattern = regexp_argument(values[0]), text = regexp_argument(values[1]);
    Regexp *kept = sqlite3_get_auxdata(context, 0), *regexp = kept ? kept : calloc(1, sizeof *regexp);
    if (regexp && !kept && pattern.ptr) {
        regexp->rest = pattern;
        regexp_compile_choice(regexp, 0);
        regexp->fault = regexp->rest.len && !regexp->fault ? "unmatched ')'" : regexp->fault;
        regexp_add(regexp, REGEXP_ACCEPT, 0, 0);
    }
    if (!regexp || !pattern.ptr || !text.ptr)
        sqlite3_result_error_nomem(context);
    else if (regexp->fault)
        sqlite3_result_error(context, regexp->fault, -1);
    else
        sqlite3_result_int(context, regexp_finds(regexp, text));
    if (regexp && !kept)
        sqlite3_set_auxdata(context, 0, regexp, free);
}

bool lite_add_regexp(sqlite3 *db) {
    return sqlite3_create_function(db, "regexp", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                   regexp_call, NULL, NULL) == SQLITE_OK;
}

#endif
