/* The smallest pieces of source code, for code.c. Each function that takes something leaves rest alone if it
 * is not there. */
#ifndef AGENTDB_DISCOVER_FORMATS_CODE_TEXT_H
#define AGENTDB_DISCOVER_FORMATS_CODE_TEXT_H

#include "discover/formats/code.h"

/* Steps over spaces and comments, and gives the next byte; 0 at the end. */
INTERNAL char code_peek(Code *);
INTERNAL bool code_take(Code *, const char *symbol);

/* The same for a word, and only on this line. */
INTERNAL bool code_take_word(Code *, const char *word);

/* A name or number with its members and constant subscripts, dotted: os.environ["A"] is os.environ.A. */
INTERNAL Str code_take_name(Code *);

/* The inside of a string of one line, as written; ptr is NULL without one. */
INTERNAL Str code_take_plain_string(Code *);

/* Steps over a method that leaves a value as it is, such as .to_i. */
INTERNAL bool code_take_conversion(Code *);

#endif
