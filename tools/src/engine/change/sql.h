/* The impact of SQL, and the parts that work it out. */
#ifndef AGENTDB_ENGINE_CHANGE_SQL_H
#define AGENTDB_ENGINE_CHANGE_SQL_H

#include "engine/change/graph.h"

/* Engine.impact for every SQL engine. One without a ChangeDialect gets only what the text tells. */
INTERNAL bool impact_of_sql(Impact *);

/* One statement's impact in the making. */
typedef struct {
    Impact *impact;
    ChangeTables *tables;
    Source source;
    const struct Earlier *earlier; /* what the statements before it in a file have done, or NULL */

    bool is_provisional; /* it depends on one of those, so what is read now may not hold by then */
    bool is_late;        /* a read has taken too long */
} Assessment;

/* Each returns false only if the call has failed. */
INTERNAL bool assess_statement(Assessment *);
INTERNAL bool assess_write(Assessment *);
INTERNAL bool assess_ddl(Assessment *);
INTERNAL bool assess_file(Impact *, ChangeTables *);

/* Lists the changes that the text names, without reading anything. What it adds is copied into arena. */
INTERNAL void assess_text(Impact *, Arena *, const Statement *);

/* Makes it provisional if an earlier statement has changed that table: its rows, or only if its definition. */
INTERNAL void assess_depends_on(Assessment *, const ChangeTable *, bool needs_rows);

/* A derived read on the clock for counting. If it fails, is_late may be set, and unless is_quiet there is a warning;
 * the call is then well again unless it cannot go on. */
INTERNAL bool assess_ask(Assessment *, const char *sql, size_t limit, bool is_quiet, Rows *);

/* The one number that an expression gives, or negative. */
INTERNAL int64_t assess_count(Assessment *, const char *expression, bool is_quiet);

/* A change to a table, without its figures. */
INTERNAL ImpactChange assess_change_to(const ChangeTable *, ChangeAction);

/* Names the triggers that the action fires, where it sets those columns. */
INTERNAL void assess_triggers(Assessment *, const ChangeTable *, ChangeAction, Names columns);

/* Adds the root's first rows to the sample. Returns how many it has if those were all, and otherwise a negative. */
INTERNAL int64_t assess_sample(Assessment *, const ChangeWalk *, const Root *);

/* A name as a statement would write it, copied. schema may be NULL. */
INTERNAL const char *assess_label(Arena *, EngineId, const char *schema, const char *name);

/* "1 row", "5,000 rows" */
INTERNAL const char *assess_so_many(Arena *, int64_t count, const char *noun);

#endif
