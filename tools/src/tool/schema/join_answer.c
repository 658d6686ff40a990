#include "tool/schema/join_answer.h"

#include "render/terminal.h"
#include "tool/schema/joins.h"

/* A comment that ends, since the caller's WHERE may follow on the same line. */
static const char *schema_join_clause(Arena *arena, const JoinStep *step) {
    Buffer clause = { .arena = arena };
    buffer_printf(&clause, "%s %s", step->condition ? "JOIN" : "FROM", step->table->label);
    if (step->alias)
        buffer_printf(&clause, " %s", step->alias);
    if (step->condition)
        buffer_printf(&clause, " ON %s%s", step->condition, step->is_inferred ? " /* inferred */" : "");
    return buffer_text(&clause).ptr;
}

static const char *schema_warn_of_step(Arena *arena, const JoinStep *step) {
    const char *before = step[-1].table->label, *table = step->table->label;
    if (step->follows_shared_parent)
        return arena_printf(arena, "%s meets every row of %s that shares its row of %s, related or not",
                            step[-2].table->label, table, before);
    return arena_printf(arena, "a row of %s may meet many of %s", before, table);
}

static void schema_give_cardinality(Job *job, const JoinPath *path) {
    Buffer *fields = &job->answer.fields;
    Names warnings = { 0 };
    json_open_array(fields, "steps");
    for (const JoinStep *step = path->steps + 1; step < path->steps + path->count; step++) {
        json_open_object(fields, NULL);
        json_add_string_member(fields, "table", step->table->label);
        json_add_string_member(fields, "cardinality", step->is_to_many ? "many" : "one");
        buffer_add_char(fields, '}');
        if (step->is_to_many)
            names_add(fields->arena, &warnings, schema_warn_of_step(fields->arena, step));
    }
    buffer_add_char(fields, ']');
    json_add_boolean_member(fields, "multiplies", warnings.count > 0);
    job_add_notice(job,
                   !warnings.count
                       ? "Every step is to one row, so the join repeats no row of the first table."
                       : arena_printf(fields->arena,
                                      "This join multiplies rows: %s. Any other step is to one row. A sum or count "
                                      "over a repeated table is too high, so aggregate before you join.",
                                      names_join(fields->arena, warnings, "; ")));
}

bool schema_give_join(Job *job, Catalog *catalog, const char *start, const char *goal, size_t max_bytes) {
    CatalogTable *from = catalog_find(catalog, start), *to = from ? catalog_find(catalog, goal) : NULL;
    JoinPath path;
    if (!to || !joins_find(catalog, from, to, &path))
        return false;
    Names clauses = { 0 }, tables = { 0 };
    bool is_inferred = false;
    for (const JoinStep *step = path.steps; step < path.steps + path.count; step++) {
        names_add(catalog->arena, &clauses, schema_join_clause(catalog->arena, step));
        names_add(catalog->arena, &tables, step->table->label);
        is_inferred |= step->is_inferred;
    }
    job->answer.text = names_as_lines(catalog->arena, clauses);
    if (job->answer.text.len > max_bytes)
        return call_fail(&job->call, ERROR_VALIDATION, "Part of a path would be of no use. Allow more bytes.",
                         "the join path needs %zu bytes, more than \"%s\"", job->answer.text.len,
                         call_argument_name(&job->call, "maxBytes"));
    json_add_string_member(&job->answer.fields, "join", names_join(catalog->arena, clauses, "\n"));
    names_add_json(&job->answer.fields, "path", tables);
    json_add_boolean_member(&job->answer.fields, "inferred", is_inferred);
    if (is_inferred)
        job->answer.hint = "No foreign key declares the joins that are marked as inferred: they are guessed from "
                           "column names. Check them against the data.";
    if (path.alternatives.count)
        job_add_notice(job, arena_printf(catalog->arena, "Other keys join the same tables: %s.",
                                         names_join(catalog->arena, path.alternatives, "; ")));
    schema_give_cardinality(job, &path);
    return call_ok(&job->call);
}
