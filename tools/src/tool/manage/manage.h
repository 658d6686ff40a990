/* Changing saved connections, for the command line and the page alike. */
#ifndef AGENTDB_TOOL_MANAGE_MANAGE_H
#define AGENTDB_TOOL_MANAGE_MANAGE_H

#include "tool/context.h"

typedef enum {
    CHANGE_ADD,
    CHANGE_REMOVE,
    CHANGE_SET,
    CHANGE_STORE_PASSWORD,
    CHANGE_NO_PASSWORD, /* it logs in without one */
    CHANGE_FORGET_PASSWORD,
} ChangeKind;

/* A field or setting, as saved_assign takes it. An empty value unsets it. */
typedef struct {
    Str key, value;
} Assignment;

typedef struct {
    ChangeKind kind;
    const char *name;              /* or, but for CHANGE_ADD, an id */
    Str uri;                       /* CHANGE_ADD; a password in it goes to the system's store */
    bool is_global;                /* CHANGE_ADD: for every project */
    const Assignment *assignments; /* CHANGE_ADD, CHANGE_SET */
    size_t assignment_count;
    Str password; /* CHANGE_STORE_PASSWORD */

    /* Asked before a change that loosens something, with a sentence that says what. No lock is held meanwhile. It
     * returns false with the call failed. NULL: the front has a person before it already, who has confirmed. */
    bool (*confirm)(void *front, const char *consequence);
    void *front;
} Change;

/* Makes the whole change or none of it. *report is sentences that say what was done, one a line. */
INTERNAL bool manage_apply(Call *, const Context *, const Change *, const char **report);

/* Whether a connection has that name or id, so that nobody types a password in vain. */
INTERNAL bool manage_check_name(Call *, const Context *, const char *name);

#endif
