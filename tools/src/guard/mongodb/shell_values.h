/* The literals of MongoDB's shell, read into Extended JSON. Nothing is evaluated: what is no literal is refused. */
#ifndef AGENTDB_GUARD_MONGODB_SHELL_VALUES_H
#define AGENTDB_GUARD_MONGODB_SHELL_VALUES_H

#include "base/call.h"
#include "base/json.h"
#include "base/name_map.h"

/* Starts as { .call, .text, .at = text.ptr, .keys.arena }, where the text ends in NUL. */
typedef struct {
    Call *call;
    Str text;
    const char *at;
    int depth;
    NameMap keys; /* those seen, each after the place of its object */
} ShellReader;

/* Fails the call (validation) with what is wrong where the reader stands. */
INTERNAL bool shell_fail(ShellReader *, const char *hint, const char *problem);

/* These first pass over white space and comments. */
INTERNAL char shell_peek(ShellReader *);
INTERNAL bool shell_take(ShellReader *, char symbol);
INTERNAL bool shell_expect(ShellReader *, char symbol);
INTERNAL Str shell_take_word(ShellReader *); /* empty if none stands there */

/* Reads one literal. NULL, with the call failed, if there is none. */
INTERNAL const Json *shell_read_value(ShellReader *);

/* Reads literals in parentheses, as an array. */
INTERNAL const Json *shell_read_arguments(ShellReader *);

#endif
