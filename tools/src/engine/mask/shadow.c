/* A read's masked tables are shadowed by CTEs that select their columns, the masked ones as pseudonyms. The statement
 * then cannot name a real value at all. A view over masked columns becomes a CTE too, over those. */
#include "engine/mask/listing.h"
#include "engine/mask/secret.h"
#include "engine/mask/source.h"
#include "guard/sql/names.h"

#include <stdlib.h>

/* NOLINTBEGIN(misc-no-recursion): as deep as the views that source.c has followed */

typedef struct {
    Veil *veil;
    Arena *arena;
    const MaskDialect *dialect;
    const char *secret, *inlining;
    Buffer ctes; /* each after those that it reads */
    size_t count;
    NameMap made; /* the CTEs that go by their tables' own names */
} Shadowing;

static const char *shadow_quote(const Shadowing *shadowing, const char *name) {
    return sql_quoted(shadowing->arena, shadowing->veil->statement->engine == ENGINE_MYSQL ? '`' : '"', name);
}

/* With its schema, no CTE can pass for it. */
static const char *shadow_full_name(const Shadowing *shadowing, const char *schema, const char *name) {
    Buffer full = { .arena = shadowing->arena };
    BUFFER_JOIN(&full, shadow_quote(shadowing, schema), ".", shadow_quote(shadowing, name));
    return buffer_text(&full).ptr;
}

static const char *shadow_new_name(Shadowing *shadowing) {
    return arena_printf(shadowing->arena, "agentdb_masked_%zu", ++shadowing->count);
}

static Buffer *shadow_open_cte(Shadowing *shadowing, const char *name, const char *columns) {
    BUFFER_JOIN(&shadowing->ctes, shadowing->ctes.len ? ", " : "", name, columns, " AS ", shadowing->inlining, "(");
    return &shadowing->ctes;
}

/* ---- One table */

/* A view's column may be a pseudonym already, and must then stay equal to its table's. */
static void shadow_add_column(Shadowing *shadowing, const MaskSource *source, const MaskColumn *column) {
    Buffer *out = &shadowing->ctes;
    const char *value = shadow_full_name(shadowing, source->table->name, column->name);
    if (!column->is_masked) {
        buffer_add_string(out, value);
    } else if (source->view) {
        const char *text = arena_printf(shadowing->arena, "CAST(%s AS %s)", value, shadowing->dialect->text_type);
        buffer_printf(out, "CASE WHEN %s LIKE '" MASK_PREFIX "%%' THEN %s ELSE ", text, text);
        shadowing->dialect->add_pseudonym(out, shadowing->secret, value, column->type);
        buffer_add(out, STR(" END"));
    } else {
        shadowing->dialect->add_pseudonym(out, shadowing->secret, value, column->type);
    }
    BUFFER_JOIN(out, " AS ", shadow_quote(shadowing, column->name), ", ");
}

/* A column that * leaves out is there only if the statement names it, and then it must have no *. */
static void shadow_add_unlisted(Shadowing *shadowing, const Usage *usage, const MaskSource *source, MaskColumn column) {
    if (!usage_of_name(usage, column.name))
        return;
    if (usage_spread(usage, source->relation, NULL))
        veil_object(shadowing->veil, "List the columns instead of *.",
                    "it takes both \"%s\" and * from masked table \"%s\"", column.name, source->table->name);
    shadow_add_column(shadowing, source, &column);
}

static void shadow_add_columns(Shadowing *shadowing, const Usage *usage, const MaskSource *source) {
    const MaskTable *table = source->table;
    bool has_masked_key = false, echoes = shadowing->dialect->echoes_spelling;
    const Outline *outline = usage->statement->outline;
    for (const OutlineRelation *each = outline->relations;
         echoes && each < outline->relations + outline->relation_count; each++)
        echoes = strcmp(each->name, source->relation->name) != 0 || !usage_spread(usage, each, NULL);
    buffer_add(&shadowing->ctes, STR("SELECT "));
    for (const MaskColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        has_masked_key |= column->is_masked && column->is_key;
        MaskColumn spelt = *column;
        for (size_t i = 0; echoes && i < usage->spellings.count; i++)
            spelt.name =
                str_is_nocase(str_of(column->name), usage->spellings.items[i]) ? usage->spellings.items[i] : spelt.name;
        if (column->is_invisible)
            shadow_add_unlisted(shadowing, usage, source, spelt);
        else
            shadow_add_column(shadowing, source, &spelt);
    }
    for (Str rest = str_of(shadowing->dialect->row_ids), word;
         table->kind == MASK_TABLE_PLAIN && str_next_field(&rest, ' ', &word);) {
        const char *name = arena_string(shadowing->arena, word);
        if (!survey_column(table, name))
            shadow_add_unlisted(shadowing, usage, source, (MaskColumn){ name, "", .is_masked = has_masked_key });
    }
    shadowing->ctes.len -= shadowing->ctes.failed ? 0 : strlen(", ");
}

static Str shadow_apply(Arena *arena, Str text, const VeilEdit *edits, size_t count) {
    Buffer out = { .arena = arena };
    const char *at = text.ptr;
    for (size_t i = 0; i < count; i++) {
        buffer_add(&out, (Str){ at, (size_t)(edits[i].old.ptr - at) });
        buffer_add_string(&out, edits[i].text);
        at = edits[i].old.ptr + edits[i].old.len;
    }
    buffer_add(&out, (Str){ at, (size_t)(text.ptr + text.len - at) });
    return buffer_text(&out);
}

static size_t shadow_edit_sources(Shadowing *, const MaskSources *, VeilEdit **edits);

static void shadow_add_view(Shadowing *shadowing, const MaskSource *source, const char *name) {
    VeilEdit *edits = NULL;
    size_t count = shadow_edit_sources(shadowing, source->view, &edits);
    Names columns = { 0 };
    for (size_t i = 0; i < source->table->column_count; i++)
        names_add(shadowing->arena, &columns, shadow_quote(shadowing, source->table->columns[i].name));
    const char *list = arena_printf(shadowing->arena, " (%s)", names_join(shadowing->arena, columns, ", "));
    Str query = shadow_apply(shadowing->arena, source->view->statement->verdict.body, edits, count);
    buffer_printf(shadow_open_cte(shadowing, name, list), "%.*s)", STR_ARG(query));
}

/* The table's TABLESAMPLE where it can move into the CTE, or else nothing. A plain one chooses rows by their places
 * alone, which are no secret unless they follow a masked key. */
static Str shadow_sample_of(const Statement *statement, const MaskSource *source) {
    const OutlineRelation *relation = source->relation;
    const MaskTable *table = source->table;
    Str item = relation->item, sample = STR("");
    if (!relation->is_narrowed || relation->column_aliases.count || !table || table->kind != MASK_TABLE_PLAIN)
        return STR("");
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].is_masked && table->columns[i].is_key)
            return STR("");
    Tokenizer tokenizer = sql_tokenizer_at(statement, relation->text.ptr + relation->text.len);
    Token token;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END && outline_span_holds(item, token.text);
         tokenizer_next(&tokenizer, &token))
        if (!sample.len && token_in(&token, "tablesample"))
            sample = str_skip(item, (size_t)(token.text.ptr - item.ptr));
        else if (sample.len && token_is_name(&token) && !token_in(&token, "system bernoulli repeatable"))
            return STR("");
    return statement->engine == ENGINE_POSTGRES ? sample : STR("");
}

static void shadow_add_cte(Shadowing *shadowing, const Usage *usage, const MaskSource *source, const char *name) {
    const MaskTable *table = source->table;
    if (source->listing) {
        Buffer *out = shadow_open_cte(shadowing, name, "");
        listing_add_query(out, shadowing->veil, source->listing);
        buffer_add_char(out, ')');
        return;
    }
    const char *from = !source->view      ? shadow_full_name(shadowing, table->schema, table->name)
                       : table->has_masks ? shadow_new_name(shadowing)
                                          : name;
    if (source->view)
        shadow_add_view(shadowing, source, from);
    if (!table->has_masks)
        return;
    Buffer *out = shadow_open_cte(shadowing, name, "");
    const char *alias = shadow_quote(shadowing, table->name);
    shadow_add_columns(shadowing, usage, source);
    BUFFER_JOIN(out, " FROM ", source->relation->is_only && !source->view ? "ONLY " : "", from, " ", alias);
    if (source->relation->is_narrowed)
        buffer_printf(out, " %.*s", STR_ARG(shadow_sample_of(usage->statement, source)));
    if (table->has_masked_index)
        shadowing->dialect->add_index_guard(out, table, alias);
    if (shadowing->dialect->fence)
        buffer_add_string(out, shadowing->dialect->fence(shadowing->veil->session, usage));
    buffer_add_char(out, ')');
}

/* ---- The statement's own text */

static bool shadow_is_needed(const MaskSource *source) {
    return source->listing || source->view || (source->table && source->table->has_masks);
}

/* Under the table's own name the statement needs no change, so its columns and its errors read as they would have. */
static bool shadow_may_keep_name(const Shadowing *shadowing, const MaskSources *sources,
                                 const OutlineRelation *relation) {
    const Outline *outline = sources->statement->outline;
    if (sources->statement != shadowing->veil->statement || relation->schema || relation->is_only ||
        relation->has_hints || relation->is_narrowed)
        return false;
    for (size_t i = 0; i < outline->with.count; i++)
        if (str_is_nocase(str_of(relation->name), outline->with.ctes[i].name))
            return false;
    for (const OutlineRelation *other = outline->relations; other < outline->relations + outline->relation_count;
         other++)
        if (str_is_nocase(str_of(relation->name), other->name) &&
            (other->schema || strcmp(relation->name, other->name) != 0))
            return false;
    return true;
}

static void shadow_push_edit(Arena *arena, VeilEdit **edits, size_t *count, Str old, const char *text) {
    VeilEdit *edit = ARENA_PUSH(arena, *edits, *count);
    if (edit)
        *edit = (VeilEdit){ old, text };
}

/* Hints go, since one could choose an index that is in the order of the real values. */
static VeilEdit shadow_renaming(const Shadowing *shadowing, const OutlineRelation *relation, const char *name) {
    Str old = relation->item;
    if (relation->place != PLACE_FROM)
        return (VeilEdit){ old, name };
    if (relation->alias_text.ptr && !relation->has_hints && !relation->is_narrowed) {
        old.len = (size_t)(relation->alias_text.ptr - old.ptr);
        return (VeilEdit){ old, arena_printf(shadowing->arena, "%s AS ", name) };
    }
    return (VeilEdit){ old, arena_printf(shadowing->arena, "%s AS %s", name,
                                         shadow_quote(shadowing, usage_label(relation))) };
}

/* In a view's query even a plain table gets its schema, or one of the statement's CTEs could take its place. */
static void shadow_qualify(Shadowing *shadowing, const OutlineRelation *relation, VeilEdit **edits, size_t *count) {
    const MaskTable *table = relation->schema ? NULL : survey_describe(shadowing->veil->session, NULL, relation->name);
    if (table)
        shadow_push_edit(shadowing->arena, edits, count, relation->text,
                         shadow_full_name(shadowing, table->schema, table->name));
}

static void shadow_edit_source(Shadowing *shadowing, const MaskSources *sources, const MaskSource *source,
                               VeilEdit **edits, size_t *count) {
    const OutlineRelation *relation = source->relation;
    if (relation->is_narrowed && !shadow_sample_of(sources->statement, source).len)
        veil_object(shadowing->veil, "Leave that out, and choose the rows with WHERE.",
                    "it takes a sample, a partition or a past state of masked table \"%s\"", relation->name);
    if (name_map_get(&shadowing->made, str_of(relation->name)) && shadow_may_keep_name(shadowing, sources, relation))
        return;
    if (shadow_may_keep_name(shadowing, sources, relation)) {
        name_map_put(&shadowing->made, str_of(relation->name), 0);
        shadow_add_cte(shadowing, &sources->usage, source, shadow_quote(shadowing, relation->name));
        return;
    }
    const char *name = shadow_new_name(shadowing);
    shadow_add_cte(shadowing, &sources->usage, source, name);
    VeilEdit edit = shadow_renaming(shadowing, relation, name);
    shadow_push_edit(shadowing->arena, edits, count, edit.old, edit.text);
}

/* A CTE has no schema, so schema.table.column loses its first part. */
static void shadow_edit_qualifiers(Shadowing *shadowing, const MaskSources *sources, VeilEdit **edits, size_t *count) {
    const Outline *outline = sources->statement->outline;
    for (const OutlineQualifier *each = outline->qualifiers;
         each && each < outline->qualifiers + outline->qualifier_count; each++)
        for (const MaskSource *source = sources->items; source < sources->items + sources->count; source++)
            if (shadow_is_needed(source) && str_is_nocase(str_of(each->name), usage_label(source->relation)) &&
                str_is_nocase(str_of(each->schema),
                              source->listing ? source->listing->schema : source->table->schema)) {
                shadow_push_edit(shadowing->arena, edits, count, each->text, shadow_quote(shadowing, each->name));
                break;
            }
}

/* SQLite labels a row id in a result with the name of the INTEGER PRIMARY KEY that it stands for. */
static const char *shadow_row_id_label(const MaskTable *table) {
    const char *label = "rowid";
    size_t key_count = 0;
    for (const MaskColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        key_count += column->is_key;
        label = column->is_key && str_is_nocase(str_of(column->type), "integer") ? column->name : label;
    }
    return key_count == 1 ? label : "rowid";
}

/* Labels each row id that is a whole item of the outermost SELECT, where that reads the source. */
static void shadow_label_row_ids(Shadowing *shadowing, const MaskSources *sources, const MaskSource *source,
                                 VeilEdit **edits, size_t *count) {
    const Statement *statement = sources->statement;
    Tokenizer tokenizer = sql_tokenizer_at(statement, statement->outline->main.ptr);
    Token last[5] = { 0 }; /* the latest first */
    size_t before = *count;
    bool is_first = source == sources->items || source[-1].relation->text.ptr < tokenizer.at;
    int depth = 0, selects = 0;
    do {
        memmove(last + 1, last, sizeof last - sizeof *last);
        tokenizer_next(&tokenizer, last);
        depth += (last->kind == TOKEN_OPEN) - (last->kind == TOKEN_CLOSE);
        selects += !depth && last->keyword == KEYWORD_SELECT;
        if (depth || !(last->kind == TOKEN_COMMA || token_in(last, "from")) ||
            !token_in(last + 1, shadowing->dialect->row_ids))
            continue;
        bool is_qualified = last[2].kind == TOKEN_DOT;
        const Token *start = last + (is_qualified ? 4 : 2);
        if ((start->kind == TOKEN_COMMA || token_in(start, "select distinct all")) &&
            (is_qualified ? str_is_nocase(last[3].text, usage_label(source->relation)) : is_first) &&
            !survey_column(source->table, arena_string(shadowing->arena, last[1].text)))
            shadow_push_edit(
                shadowing->arena, edits, count, (Str){ last[1].text.ptr + last[1].text.len, 0 },
                arena_printf(shadowing->arena, " AS %s", shadow_quote(shadowing, shadow_row_id_label(source->table))));
    } while (last->kind != TOKEN_END && last->text.ptr < source->relation->text.ptr);
    if (depth || selects != 1 || last->kind == TOKEN_END)
        *count = before;
}

static int shadow_compare_edits(const void *left, const void *right) {
    const VeilEdit *a = left, *b = right;
    return a->old.ptr != b->old.ptr ? (a->old.ptr > b->old.ptr) - (a->old.ptr < b->old.ptr)
                                    : (a->old.len > b->old.len) - (a->old.len < b->old.len);
}

/* Adds the CTEs that a statement needs, and returns the count of the edits to its text. */
static size_t shadow_edit_sources(Shadowing *shadowing, const MaskSources *sources, VeilEdit **edits) {
    size_t count = 0;
    bool is_own = sources->statement == shadowing->veil->statement;
    for (const MaskSource *source = sources->items; source < sources->items + sources->count; source++)
        if (shadow_is_needed(source))
            shadow_edit_source(shadowing, sources, source, edits, &count);
        else if (!is_own && !source->relation->is_cte)
            shadow_qualify(shadowing, source->relation, edits, &count);
    shadow_edit_qualifiers(shadowing, sources, edits, &count);
    for (const MaskSource *source = sources->items; source < sources->items + sources->count; source++)
        if (is_own && shadowing->dialect->relabels_row_ids && shadow_is_needed(source) && !source->listing &&
            !source->view)
            shadow_label_row_ids(shadowing, sources, source, edits, &count);
    if (shadowing->dialect->loses_keys)
        grouping_mend(shadowing->veil, sources, edits, &count);
    if (is_own) {
        const Outline *outline = sources->statement->outline;
        Buffer list = { .arena = shadowing->arena };
        BUFFER_JOIN(&list, outline->with.count ? "" : "WITH ", buffer_text(&shadowing->ctes).ptr,
                    outline->with.count ? ", " : " ");
        shadow_push_edit(shadowing->arena, edits, &count,
                         (Str){ outline->with.count ? outline->with.ctes->text.ptr : outline->main.ptr, 0 },
                         buffer_text(&list).ptr);
    }
    if (count)
        qsort(*edits, count, sizeof **edits, shadow_compare_edits);
    return count;
}

/* What no CTE can serve keeps its tables if, like a blind write, it names no masked column. */
static bool shadow_is_unwanted(const Veil *veil, const MaskSources *sources) {
    const Usage *usage = &sources->usage;
    bool needs_tables = false;
    for (Str rest = str_of(mask_dialect(veil->session)->needs_tables), word; str_next_field(&rest, ' ', &word);)
        needs_tables |= name_map_get(&usage->names, word) != NULL;
    for (const MaskSource *source = sources->items; source < sources->items + sources->count; source++)
        needs_tables &= !source->relation->has_hints && !source->relation->is_narrowed && !source->listing;
    return needs_tables && !sources->uses_masks && !usage->has_odd_name;
}

/* Those tables must still be kept from an index that is in the order of real values. */
static size_t shadow_edit_index_guards(Shadowing *shadowing, const MaskSources *sources, VeilEdit **edits) {
    size_t count = 0;
    for (const MaskSource *source = sources->items; source < sources->items + sources->count; source++) {
        Buffer guard = { .arena = shadowing->arena };
        Str item = source->relation->item;
        if (!source->table || !source->table->has_masked_index)
            continue;
        shadowing->dialect->add_index_guard(&guard, source->table, NULL);
        buffer_add_char(&guard, ' ');
        shadow_push_edit(shadowing->arena, edits, &count, (Str){ item.ptr + item.len, 0 }, buffer_text(&guard).ptr);
    }
    return count;
}

/* All edits lie within the statement's body, and none changes its kind, so it need not be classified again. */
static bool shadow_send(Veil *veil, Str text) {
    const Statement *original = veil->statement;
    Statement *copy = veil->rewritten = ARENA_NEW(veil->arena, Statement);
    if (!call_ok(veil->session->call))
        return false;
    *copy = *original;
    copy->text = text;
    copy->outline = NULL;
    copy->verdict.body = (Str){ text.ptr + (original->verdict.body.ptr - original->text.ptr),
                                original->verdict.body.len + text.len - original->text.len };
    return true;
}

bool shadow_statement(Veil *veil, const MaskSources *sources) {
    Session *session = veil->session;
    const Outline *outline = veil->statement->outline;
    bool is_needed = false;
    for (size_t i = 0; i < sources->count; i++)
        is_needed |= shadow_is_needed(&sources->items[i]);
    bool is_unwanted = is_needed && shadow_is_unwanted(veil, sources);
    if (!is_needed || (is_unwanted && !sources->may_follow_masks))
        return true;
    Shadowing shadowing = { .veil = veil,
                            .arena = veil->arena,
                            .dialect = mask_dialect(session),
                            .inlining = mask_dialect(session)->inlining(session),
                            .ctes.arena = veil->arena,
                            .made.arena = veil->arena };
    if (!shadowing.inlining)
        return veil_object(veil, "Masks need MySQL 8.0 or MariaDB 10.2.",
                           "this server has no WITH, through which masked tables are read");
    shadowing.secret = veil->touches_masks ? mask_secret(session) : NULL;
    veil->shows_plan = outline->explained.ptr != NULL;
    veil->edit_count =
        (is_unwanted ? shadow_edit_index_guards : shadow_edit_sources)(&shadowing, sources, &veil->edits);
    if (!call_ok(session->call) || veil->objection)
        return call_ok(session->call);
    Str text = shadow_apply(veil->arena, veil->statement->text, veil->edits, veil->edit_count);
    return shadowing.dialect->needs_outline ? veil_rewrite(veil, *veil->statement, text) != NULL
                                            : shadow_send(veil, text);
}
/* NOLINTEND(misc-no-recursion) */
