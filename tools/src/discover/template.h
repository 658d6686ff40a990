/* The reference resolver. A template is a value as it was written, with references still in it. */
#ifndef AGENTDB_DISCOVER_TEMPLATE_H
#define AGENTDB_DISCOVER_TEMPLATE_H

#include "discover/variables.h"

/* Bytes that no text file holds, by which readers say what their format's quotes and operators meant. */
enum {
    MARK_UNKNOWN = 1, /* stands for what could not be resolved; the only one left in a resolved value */
    MARK_LITERAL,     /* the next byte is no syntax */
    MARK_EITHER,      /* EITHER a OR b END gives a, unless that is empty or unknown */
    MARK_OR,
    MARK_END,
};
#define TEXT_UNKNOWN "\1"

typedef enum {
    SYNTAX_DOTENV,  /* $VAR is a reference too */
    SYNTAX_COMPOSE, /* and $$ is a dollar */
    SYNTAX_BRACES,  /* a bare dollar is text, and names may hold dots and dashes */
} Syntax;

/* Where names are looked up: in this table, and then outwards. */
typedef struct Scope {
    Variables variables;
    struct Scope *outer;
    Syntax syntax;
    bool is_opaque;  /* its own keys are no names: references go straight outwards */
    bool is_relaxed; /* its keys are in kebab case, and a.b-c is also the variable A_B_C or A_BC */
} Scope;

/* Both give text that ends in NUL. Cycles and values past the limit are unknown. */
INTERNAL Str template_expand(Arena *, Scope *, Str template);
INTERNAL Str template_value(Arena *, Scope *, Variable *);

/* The value of a key in this scope's own table; ptr is NULL without one. */
INTERNAL Str template_get(Arena *, Scope *, Str key);

/* db.userName and db.user_name as db.user-name. A name in capitals, which is a variable's, stays as it is. */
INTERNAL Str template_relaxed_key(Arena *, Str key);

/* Adds text in such a way that it expands to itself. */
INTERNAL void template_add_literal(Buffer *, Str);

INLINE bool template_is_known(Str value) {
    return !value.len || !memchr(value.ptr, MARK_UNKNOWN, value.len);
}

#endif
