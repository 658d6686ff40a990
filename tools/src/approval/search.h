/* Finding records in the whole audit log. Only those that may match are parsed, so a million are no obstacle. */
#ifndef AGENTDB_APPROVAL_SEARCH_H
#define AGENTDB_APPROVAL_SEARCH_H

#include "approval/audit.h"
#include "approval/outcome.h"

/* Zero finds every record. */
typedef struct {
    const char *project; /* its root. One that is nested in it is another project */
    const char *connection, *asker, *class, *approval;
    const char *not_asker;
    bool only_writes;   /* whatever is not a read */
    bool only_problems; /* whatever was refused, failed or has not ended */
    unsigned outcomes;  /* a bit for each Outcome that is wanted; 0 for any */
    Str since;          /* the start of an ISO time */
    Str words;          /* each must be in a value or in the words for the outcome, in any case */
    bool is_phrase;     /* they count as one */
    Str after;          /* a Found.next: go on from there */
    size_t limit;
    bool stops_at_limit; /* without looking whether there are more */
} Search;

typedef struct {
    Str *lines; /* newest first; each is a JSON object */
    size_t count;
    const char *next; /* NULL where there are no more */
} Found;

INTERNAL bool search_log(Call *, const char *state_folder, const Search *, Found *);

/* The connections and the askers that a project's records have (NULL: any project's), the latest first. */
INTERNAL bool search_names(Call *, const char *state_folder, const char *project, Names *connections, Names *askers);

#endif
