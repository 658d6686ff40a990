/* Masks and hidden tables. Every statement of a session passes through here, so whoever does nothing is bound:
 * a read sees pseudonyms or is refused, a write is judged first, and what comes back is sifted. */
#ifndef AGENTDB_ENGINE_MASK_MASK_H
#define AGENTDB_ENGINE_MASK_MASK_H

#include "engine/session.h"

#define MASK_PREFIX "masked:"

/* Whether the connection has any mask or hide rule in force. */
INTERNAL bool mask_has_rules(const Session *);

/* Whether they also bind what is asked now: they are neither dormant nor lifted, and no write is under way. */
INTERNAL bool mask_binds(const Session *);

/* ---- For the session, which gives the function that runs a statement as it stands */

typedef bool MaskRunner(Session *, Run *);
INTERNAL bool mask_read(Session *, Run *, MaskRunner *);
INTERNAL bool mask_write(Session *, Run *, MaskRunner *);

/* Hands what was learnt of the catalog back to the connection, before that is put away or closed. */
INTERNAL void mask_leave_connection(Session *);

/* ---- Before anyone is asked */

/* Makes dormant rules bind if the caller's statement could reach their tables, as through a view or a routine. */
INTERNAL bool mask_wake(Session *, const Statement *);

/* Judges what is no read, as mask_write will again. It refuses what touches something hidden and, unless a person
 * can be asked, what could reach masked values; otherwise masks.exposure says how it could. */
INTERNAL bool mask_admit(Session *, const Statement *, bool can_ask);

/* ---- For code that needs real values, and then answers for all that it shows */

/* Statements between these two run as they stand. Pairs may nest. */
INTERNAL void mask_lift(Session *);
INTERNAL void mask_lower(Session *);

/* A table is also a collection or a Redis key, and a column a path; schema may be NULL, and for a key column is.
 * These may ask the server. Where that fails, so does the call, and they say yes. */
INTERNAL bool mask_hides(Session *, const char *schema, const char *table);
INTERNAL bool mask_covers(Session *, const char *schema, const char *table, const char *column);

/* One of a table's rows as a JSON object, with pseudonyms for its masked members. A NULL ptr stays so. */
INTERNAL Str mask_json(Session *, const char *schema, const char *table, Str object);

/* The same for JSON at a path within a document; a NULL path is the whole of it. Do this before any of it is cut off.
 */
INTERNAL Str mask_json_at(Session *, const char *table, const char *path, Str value);

/* Whether SQL text, which may be NULL, names a hidden table, also within its quoted strings. */
INTERNAL bool mask_hides_any_in(Session *, const char *text);

/* Takes out of the call's error what the server may have quoted of real values. */
INTERNAL void mask_reword_error(Session *);

/* The pseudonym that the engine would give this text. */
INTERNAL Str mask_pseudonym(Session *, Str text);

/* Fills in masks.unmatched, where no statement has. */
INTERNAL bool mask_check_rules(Session *);

#endif
