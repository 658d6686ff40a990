/* Text as a person will see it. */
#ifndef AGENTDB_RENDER_TERMINAL_H
#define AGENTDB_RENDER_TERMINAL_H

#include "base/names.h"

/* Appends text with control, invisible and direction characters, and bytes that are not UTF-8, as escapes
 * (\n, \x1b, \u202e), so that it can neither steer a terminal nor hide from a reader. */
INTERNAL void terminal_add_line(Buffer *, Str text);

/* The same, but line feeds and tabs stay. */
INTERNAL void terminal_add_lines(Buffer *, Str text);

/* The terminal columns that such text takes. */
INTERNAL size_t terminal_width(Str text);

/* A line each, in which nothing can steer a terminal. */
INTERNAL Str names_as_lines(Arena *, Names);

#endif
