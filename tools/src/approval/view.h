/* A request as a person sees it. The terminal, the page and an MCP client's prompt all show this one view, in
 * which no character is invisible and no stretch of white space can push anything out of sight. */
#ifndef AGENTDB_APPROVAL_VIEW_H
#define AGENTDB_APPROVAL_VIEW_H

#include "approval/queue.h"

/* Lines of text, wrapped at columns. If they take more than rows, they end by saying so and what the request
 * is. 0 is no limit for either. */
INTERNAL void view_add_text(Buffer *, const Json *request, size_t columns, size_t rows);

/* The lines of that which tell an impact, with its warnings. */
INTERNAL void view_add_impact(Buffer *, const Json *impact);

/* One line without its end: class, connection and the start of the statement. */
INTERNAL void view_add_summary(Buffer *, const Json *request);

/* An object with id, digest, askedAt, expiresAt, class, connection, project, summary, and the view: facts, statements
 * and arguments, each an array of { label, text }, and warnings, an array of sentences. Show all four, as they are. In
 * statements and arguments, each escape or count stands between two VIEW_MARKs, which no other text can hold. It also
 * has the request's impact as it is, whose warnings are among the view's. */
#define VIEW_MARK "\x1f"
INTERNAL void view_add_json(Buffer *, const Request *);

#endif
