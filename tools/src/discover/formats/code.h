/* Reads settings out of source code without running it. It knows literals, look-ups in the environment with
 * their defaults, and names assigned earlier. Any other expression is unknown. */
#ifndef AGENTDB_DISCOVER_FORMATS_CODE_H
#define AGENTDB_DISCOVER_FORMATS_CODE_H

#include "discover/scan.h"

typedef enum { LANGUAGE_PYTHON, LANGUAGE_PHP, LANGUAGE_JAVASCRIPT, LANGUAGE_ELIXIR, LANGUAGE_RUBY } Language;

/* Starts with its first three members. */
typedef struct {
    Scan *scan;
    const File *file;
    Language language;
    Variables settings; /* every assignment, and every member of an object, under a dotted key */
    Variables objects;  /* the names that hold an object */
    const char *start;
    Str rest;
    int depth;
} Code;

INTERNAL void code_parse(Code *, Str source);

/* The template for one expression; ptr is NULL if it is an object. */
INTERNAL Str code_evaluate(Code *, Str source);

/* A whole file's settings; none if it cannot be read. */
INTERNAL Variables code_read(Scan *, const File *, Language);

#endif
