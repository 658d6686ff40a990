#include "engine/mask/source.h"

#include "engine/mask/listing.h"
#include "engine/mask/reach.h"
#include "engine/mask/rules.h"
#include "guard/classify.h"
#include "guard/sql/names.h"

/* NOLINTBEGIN(misc-no-recursion): no deeper than SOURCE_MOST_VIEWS */
enum { SOURCE_MOST_VIEWS = 100 };

#define SOURCE_ADVICE "Read the tables themselves, whose masked columns then come as pseudonyms."

typedef struct {
    Veil *veil;
    const Statement *statement; /* the outermost */
    const char *entry;          /* the last table that it was seen to name, through which any view is reached */
    size_t view_count;
} SourceWalk;

static MaskSources *sources_walk(SourceWalk *, const Statement *, const Str *skipped, size_t skipped_count);

/* ---- Functions */

static void source_check_function(Veil *veil, const char *schema, const char *name) {
    Reach reach = { .session = veil->session };
    if (!reach_through_function(&reach, schema, name))
        return;
    if (words_contain(mask_dialect(veil->session)->doors, str_of(name)))
        veil_object(veil, "Leave it out.", "function \"%s\" can show real values", name);
    else
        veil_object(veil, "Write what it does into the statement itself, where it can be masked.", "function \"%s\" %s",
                    name, reach.way);
}

/* Where rows are values, t.f calls f. */
static void source_check_code(Veil *veil, const MaskSources *sources) {
    const Outline *outline = sources->statement->outline;
    const Usage *usage = &sources->usage;
    for (const OutlineFunction *f = outline->functions; f && f < outline->functions + outline->function_count; f++)
        if (!f->is_builtin || usage->has_whole_rows ||
            words_contain(mask_dialect(veil->session)->doors, str_of(f->name)))
            source_check_function(veil, f->schema, f->name);
    for (size_t i = 0; usage->has_whole_rows && i < usage->spellings.count; i++)
        if (usage_of_name(usage, usage->spellings.items[i]) & USED_AS_MEMBER)
            source_check_function(veil, NULL, usage->spellings.items[i]);
    Reach reach = { .session = veil->session };
    if (reach_through_operators(&reach, sources->statement->text))
        veil_object(veil, "Leave that operator out.", "one of its operators %s", reach.way);
}

/* A view's text has its stored functions in quotes. The role may have no right to see them. */
static void source_check_seen(Veil *veil, const Outline *outline) {
    for (const OutlineFunction *f = outline->functions; f && f < outline->functions + outline->function_count; f++)
        if (f->text.ptr[0] == '`' && !(survey_name(veil->session, f->schema, f->name) & NAME_IS_ROUTINE))
            veil_object(veil, SOURCE_ADVICE, "a view calls \"%s\", which the catalog does not show to this role",
                        f->name);
}

/* ---- Views */

/* The query of a view, classified; NULL if the server keeps it to itself. */
static Statement *source_query_of(Veil *veil, const MaskTable *view) {
    Statement *query = view->definition ? ARENA_NEW(veil->arena, Statement) : NULL;
    if (!query)
        return NULL;
    *query = (Statement){ .engine = veil->statement->engine,
                          .text = str_of(view->definition),
                          .server = veil->statement->server };
    classify(veil->arena, query, NULL);
    if (query->outline->ddl.query.ptr) {
        query->text = arena_copy(veil->arena, query->outline->ddl.query);
        classify(veil->arena, query, NULL);
    }
    return query;
}

/* A module's arguments are its own business, so they count wherever a table's name stands in them. */
static const char *source_table_in_module(Veil *veil, const MaskTable *table) {
    const char *at = table->definition ? strchr(table->definition, '(') : NULL;
    Reach reach = { .session = veil->session };
    return at && reach_through_text(&reach, sql_tokenizer_at(veil->statement, at)) ? reach.way : NULL;
}

static void source_follow(SourceWalk *walk, MaskSource *source) {
    Veil *veil = walk->veil;
    const MaskTable *table = source->table;
    if (table->kind == MASK_TABLE_VIRTUAL) {
        const char *way = table->has_masks ? "searches its masked columns itself" : source_table_in_module(veil, table);
        if (way)
            veil_object(veil, SOURCE_ADVICE, "virtual table \"%s\" %s", table->name, way);
        return;
    }
    const Statement *query = table->kind == MASK_TABLE_OPAQUE ? NULL : source_query_of(veil, table);
    Reach reach = { .session = veil->session };
    if (!query || ++walk->view_count > SOURCE_MOST_VIEWS) {
        veil_object(veil, SOURCE_ADVICE, "the catalog does not show where the rows of \"%s\" come from", table->name);
    } else if (query->outline->unplaced) {
        if (reach_through_text(&reach, sql_tokenizer_at(query, query->text.ptr)))
            veil_object(veil, SOURCE_ADVICE, "view \"%s\" cannot be rewritten, and %s", table->name, reach.way);
    } else {
        MaskSources *inner = sources_walk(walk, query, NULL, 0);
        source->view = inner && (inner->uses_masks || (inner->may_follow_masks && veil->is_read)) ? inner : NULL;
        if (source->view && table->kind == MASK_TABLE_STORED)
            veil_object(veil, SOURCE_ADVICE, "materialized view \"%s\" holds values made from masked columns",
                        table->name);
    }
}

/* ---- Tables */

/* A table may have gained a masked column since the survey. A statement that names one shows that by itself, and so do
 * the columns of the result; only where neither would must the server be asked. */
static bool source_may_have_changed(Veil *veil, const MaskSources *sources, const OutlineRelation *relation) {
    const Usage *usage = &sources->usage;
    if (veil->session->masks.is_survey_new ||
        !mask_rules_match_column(veil->mask, relation->schema, relation->name, NULL))
        return false;
    for (size_t i = 0; i < usage->spellings.count; i++)
        if (mask_rules_match_column(veil->mask, relation->schema, relation->name, usage->spellings.items[i]))
            return true;
    Spread spread = usage_spread(usage, relation, NULL);
    if (spread != SPREAD_SHOWN || sources->statement != veil->statement || !veil->is_read)
        return spread != SPREAD_NONE;
    names_add(veil->arena, &veil->trusted, relation->name);
    return false;
}

static bool source_is_system(const Session *session, const OutlineRelation *relation) {
    const MaskDialect *dialect = mask_dialect(session);
    const char *schema = relation->schema ? relation->schema : session->target->database;
    return words_contain(dialect->open_tables, str_of(relation->name)) &&
           (!dialect->surveys_one_schema || words_contain(dialect->closed_schemas, str_of(schema)));
}

static void source_examine(SourceWalk *walk, MaskSources *sources, MaskSource *source) {
    Veil *veil = walk->veil;
    Session *session = veil->session;
    const OutlineRelation *relation = source->relation;
    if (reach_is_door(session, relation->schema, relation->name)) {
        veil_object(veil, "db_schema describes tables, and db_health shows what the server is doing.",
                    "\"%s\" can show real values, or other sessions' statements", relation->name);
        return;
    }
    source->listing = listing_of(veil, relation);
    unsigned bits =
        source_is_system(session, relation) ? NAME_IS_TABLE : survey_name(session, relation->schema, relation->name);
    if (source->listing || ((bits & (NAME_IS_TABLE | NAME_IS_GUARDED | NAME_IS_DERIVED)) == NAME_IS_TABLE &&
                            (source_is_system(session, relation) || !source_may_have_changed(veil, sources, relation))))
        return;
    const MaskTable *table = source->table = survey_describe(session, relation->schema, relation->name);
    const char *schema = relation->schema ? relation->schema : str_of(session->target->database).ptr;
    bool is_own = sources->statement == walk->statement;
    walk->entry = is_own ? relation->name : walk->entry;
    if (table ? table->is_hidden : mask_rules_match_table(veil->hide, schema, relation->name))
        veil_forbid(veil, is_own ? "table" : "a table behind", walk->entry);
    /* A view runs with its owner's rights, so it can read what this role cannot even see. */
    if (!table && !is_own)
        veil_object(veil, SOURCE_ADVICE, "a view reads \"%s\", which the catalog does not show to this role",
                    relation->name);
    if (!table || table->is_hidden)
        return;
    if (table->kind != MASK_TABLE_PLAIN)
        source_follow(walk, source);
    if (table->has_masks)
        source->used = usage_of_masks(&sources->usage, relation, table, mask_dialect(session)->row_ids);
    veil->touches_masks |= table->has_masks;
    sources->uses_masks |= source->used.count || source->view;
    sources->may_follow_masks |= table->has_masked_index && mask_dialect(session)->indexes_hold_keys;
}

static MaskSources *sources_walk(SourceWalk *walk, const Statement *statement, const Str *skipped,
                                 size_t skipped_count) {
    Veil *veil = walk->veil;
    const Outline *outline = statement->outline;
    MaskSources *sources = ARENA_NEW(veil->arena, MaskSources);
    MaskSource *items = ARENA_ARRAY(veil->arena, MaskSource, outline->relation_count + 1);
    if (!call_ok(veil->session->call))
        return NULL;
    *sources = (MaskSources){ .statement = statement, .items = items, .count = outline->relation_count };
    if (!usage_of(veil->session, statement, skipped, skipped_count, &sources->usage))
        return NULL;
    for (size_t i = 0; i < sources->count && !veil->is_forbidden; i++) {
        items[i].relation = &outline->relations[i];
        if (!items[i].relation->is_cte)
            source_examine(walk, sources, &items[i]);
    }
    if (!veil->is_forbidden)
        source_check_code(veil, sources);
    if (statement != walk->statement && mask_dialect(veil->session)->surveys_one_schema)
        source_check_seen(veil, outline);
    return call_ok(veil->session->call) ? sources : NULL;
}

MaskSources *sources_of(Veil *veil, const Statement *statement, const Str *skipped, size_t skipped_count) {
    return sources_walk(&(SourceWalk){ .veil = veil, .statement = statement }, statement, skipped, skipped_count);
}

void sources_touch(Veil *veil, const MaskSources *sources) {
    for (const MaskSource *source = sources->items; source < sources->items + sources->count; source++) {
        for (size_t i = 0; i < source->used.count; i++)
            veil_touch(veil, source->table->name, source->used.items[i]);
        if (source->view)
            sources_touch(veil, source->view);
    }
}
/* NOLINTEND(misc-no-recursion) */
