#include "tool/mask/mask.h"

#include "engine/catalog/slice.h"
#include "engine/mask/mask.h"
#include "engine/mask/rules.h"
#include "guard/actions.h"
#include "guard/words.h"
#include "render/terminal.h"
#include "tool/manage/manage.h"
#include "tool/mask/personal.h"

enum {
    SUGGESTION_ROWS = 200,
    SUGGESTION_SAMPLE_MS = 2000,
    SUGGESTION_MOST_COLUMNS = 2000,
    SUGGESTION_CELL_BYTES = 8192
};

/* What the sample says of one column, or of one path within documents. */
typedef struct {
    const char *name;
    const char *shape; /* the first that a value had */
    size_t count, alike;
    bool is_flag; /* its type cannot hold what its name suggests, as with a boolean called email */
} Evidence;

/* One table's. It is a sink, so that no value is kept. */
typedef struct {
    RowSink sink;
    Arena *arena, scratch;
    bool has_paths; /* what lies within a JSON value can be masked by itself */
    NameMap places;
    Evidence *items;
    size_t count, row_count;
    Column *columns;
    size_t column_count;
} Testimony;

typedef struct {
    Job *job;
    Catalog catalog;
    Names rules, reasons;
    Names unsampled;
} Suggestions;

/* ---- Sampling */

static Evidence *evidence_of(Testimony *testimony, Str name) {
    const NameEntry *entry = name_map_get(&testimony->places, name);
    if (entry)
        return &testimony->items[entry->value];
    Evidence *evidence = testimony->count < SUGGESTION_MOST_COLUMNS
                             ? ARENA_PUSH(testimony->arena, testimony->items, testimony->count)
                             : NULL;
    if (evidence) {
        evidence->name = arena_string(testimony->arena, name);
        name_map_put(&testimony->places, str_of(evidence->name), testimony->count - 1);
    }
    return evidence;
}

static void evidence_add_text(Testimony *testimony, Str name, Str text, bool is_flag) {
    Evidence *evidence = text.len ? evidence_of(testimony, name) : NULL;
    if (!evidence)
        return;
    const char *shape = personal_by_shape(text);
    evidence->is_flag |= is_flag;
    evidence->shape = evidence->shape ? evidence->shape : shape;
    evidence->alike += shape != NULL;
    evidence->count++;
}

/* NOLINTNEXTLINE(misc-no-recursion): JSON_MAX_DEPTH */
static void evidence_add_json(Testimony *testimony, Str name, const Json *value) {
    if (value->type == JSON_STRING || value->type == JSON_NUMBER)
        evidence_add_text(testimony, name, value->text, false);
    JSON_EACH (member, value) {
        bool is_field = member->key.ptr && member->key.ptr[0] != '$';
        evidence_add_json(
            testimony,
            is_field ? str_of(arena_printf(&testimony->scratch, "%.*s.%s", STR_ARG(name), member->key.ptr)) : name,
            member);
    }
}

/* A JSON column is masked whole, so one personal value within it speaks for all of it. */
static Str evidence_telling_part(const Json *root) {
    for (const Json *node = root; node; node = json_walk(root, node))
        if (node->type == JSON_STRING && personal_by_shape(node->text))
            return node->text;
    return root->text;
}

static bool evidence_take_document(RowSink *sink, const Column *fields, const Value *values, size_t count) {
    Testimony *testimony = (Testimony *)sink;
    arena_reset(&testimony->scratch);
    for (size_t i = 0; i < count; i++) {
        const Json *json = values[i].kind == VALUE_JSON ? json_parse(&testimony->scratch, values[i].text, NULL) : NULL;
        if (json && testimony->has_paths)
            evidence_add_json(testimony, fields[i].name, json);
        else if (values[i].kind != VALUE_NULL)
            evidence_add_text(testimony, fields[i].name, json ? evidence_telling_part(json) : values[i].text,
                              values[i].kind == VALUE_BOOLEAN);
    }
    return ++testimony->row_count < SUGGESTION_ROWS;
}

static bool evidence_take_columns(RowSink *sink, const Column *columns, size_t count) {
    Testimony *testimony = (Testimony *)sink;
    testimony->columns = ARENA_ARRAY(testimony->arena, Column, count + 1);
    for (; testimony->columns && testimony->column_count < count; testimony->column_count++)
        testimony->columns[testimony->column_count].name =
            arena_copy(testimony->arena, columns[testimony->column_count].name);
    return testimony->columns;
}

static bool evidence_take_row(RowSink *sink, const Value *values) {
    const Testimony *testimony = (Testimony *)sink;
    return evidence_take_document(sink, testimony->columns, values, testimony->column_count);
}

/* A pattern of keys is sampled by one of them. A table that cannot be read is still judged by its names. */
static void suggestions_sample(Suggestions *all, const CatalogTable *listed, Testimony *testimony) {
    Call *call = &all->job->call;
    CatalogTable table = *listed;
    if (table.is_pattern) /* its definition is that key, in quotes */
        table.name = arena_string(&call->arena, (Str){ table.definition + 1, strlen(table.definition) - 2 });
    table.is_pattern = false;
    Buffer text = { .arena = &call->arena };
    buffer_add_char(&text, '{');
    slice_add_arguments(&all->catalog, &table, &(Slice){ .rows = SUGGESTION_ROWS }, &text);
    buffer_add_char(&text, '}');
    const Json *arguments = json_parse(&call->arena, buffer_text(&text), NULL);
    Statement statement = { .text = str_of(json_string(json_get(arguments, "query"))) };
    action_take_arguments(call, &statement, arguments);
    CallAside aside = call_begin_aside(call, SUGGESTION_SAMPLE_MS);
    mask_lift(&all->job->session);
    bool is_sampled = session_ask_into(&all->job->session, statement, &(Run){ .sink = &testimony->sink });
    mask_lower(&all->job->session);
    call_end_aside(call, aside);
    if (!is_sampled)
        names_add(&call->arena, &all->unsampled, listed->label);
}

/* ---- Suggesting */

/* What a rule cannot hold becomes *, which covers it. */
static const char *suggestion_rule(Arena *arena, const CatalogTable *table, const char *column) {
    const char *text = arena_printf(arena, "%s%s%s%s%s", table->schema ? table->schema : "", table->schema ? "." : "",
                                    table->name, column ? "." : "", column ? column : "");
    Buffer rule = { .arena = arena };
    for (; *text; text++)
        buffer_add_char(&rule, (char)((unsigned char)*text < ' ' || strchr(",\"`\\", *text) ? '*' : *text));
    return buffer_text(&rule).ptr;
}

static const char *suggestion_reason(Arena *arena, const Evidence *evidence) {
    if (evidence->alike && evidence->alike * 2 >= evidence->count)
        return arena_printf(arena, "%s, by %zu of %zu sampled values", evidence->shape, evidence->alike,
                            evidence->count);
    const char *noun = evidence->is_flag ? NULL : personal_by_name(arena, str_of(evidence->name));
    return noun ? arena_printf(arena, "%s, by its name", noun) : NULL;
}

static void suggestions_add(Suggestions *all, const CatalogTable *table, const char *column, const char *reason) {
    Arena *arena = &all->job->call.arena;
    const char *rule = reason ? suggestion_rule(arena, table, column) : NULL;
    if (!rule || names_contain(all->rules, rule) ||
        mask_covers(&all->job->session, *table->home ? table->home : NULL, table->name, column))
        return;
    names_add(arena, &all->rules, rule);
    names_add(arena, &all->reasons, reason);
}

/* A key is masked whole, so any part of its name, and any field or value, speaks for it. */
static void suggestions_add_key(Suggestions *all, const CatalogTable *table, const Testimony *testimony) {
    Arena *arena = &all->job->call.arena;
    for (const Evidence *each = testimony->items; each && each < testimony->items + testimony->count; each++)
        if (each->alike)
            suggestions_add(all, table, NULL, arena_printf(arena, "%s, by a sampled value", each->shape));
    for (Str rest = str_of(table->name), part; str_next_field(&rest, ':', &part);)
        suggestions_add(all, table, NULL, suggestion_reason(arena, &(Evidence){ .name = arena_string(arena, part) }));
}

static void suggestions_study(Suggestions *all, const CatalogTable *table) {
    Arena *arena = &all->job->call.arena;
    EngineId engine = all->catalog.engine;
    Testimony testimony = { .sink = { .columns = evidence_take_columns,
                                      .row = evidence_take_row,
                                      .document = evidence_take_document,
                                      .fetch_rows = SUGGESTION_ROWS,
                                      .cell_bytes = SUGGESTION_CELL_BYTES },
                            .arena = arena,
                            .has_paths = engine_in(engine, ON_DOCUMENTS),
                            .places.arena = arena };
    for (size_t i = 0; i < table->column_count; i++) {
        Evidence *evidence = evidence_of(&testimony, str_of(table->columns[i].name));
        if (evidence)
            evidence->is_flag = words_contain("bool* bit* tinyint*", str_of(table->columns[i].type));
    }
    suggestions_sample(all, table, &testimony);
    arena->exhausted |= testimony.scratch.exhausted;
    arena_free(&testimony.scratch);
    if (engine_in(engine, ON_KEYS))
        suggestions_add_key(all, table, &testimony);
    for (size_t i = 0; !engine_in(engine, ON_KEYS) && i < testimony.count; i++)
        suggestions_add(all, table, testimony.items[i].name, suggestion_reason(arena, &testimony.items[i]));
}

/* Views are left out: masking their tables masks them. */
static bool suggestions_find(Suggestions *all) {
    Job *job = all->job;
    Catalog *catalog = &all->catalog;
    if (!catalog_list(&job->session, catalog) || (engine_in(catalog->engine, ON_SQL) && !catalog_read_columns(catalog)))
        return false;
    job_add_notice(job, catalog->caveat);
    for (size_t i = 0; i < catalog->count && call_ok(&job->call) && call_continues(&job->call); i++)
        if (!catalog->tables[i]->is_view && !catalog->tables[i]->is_hidden)
            suggestions_study(all, catalog->tables[i]);
    if (all->unsampled.count)
        job_add_notice(job, arena_printf(&job->call.arena,
                                         "Only the names of these were looked at, since they could not be read: %s.",
                                         names_join(&job->call.arena, all->unsampled, ", ")));
    return call_ok(&job->call);
}

/* ---- The answer */

static void masking_report_rules(Job *job, Names *lines, const char *setting, const char *rules) {
    Arena *arena = &job->call.arena;
    Buffer *fields = &job->answer.fields;
    json_open_array(fields, setting);
    MASK_RULES_EACH(rule, rules) {
        bool is_idle = names_contain(job->session.masks.unmatched, arena_string(arena, rule));
        names_add(arena, lines,
                  arena_printf(arena, "%-9s %.*s%s", setting, STR_ARG(rule), is_idle ? "  (matches nothing)" : ""));
        json_add_comma(fields);
        json_add_string(fields, rule);
    }
    buffer_add_char(fields, ']');
}

static void masking_report(Job *job, const Suggestions *all, bool is_applied) {
    Arena *arena = &job->call.arena;
    Buffer *fields = &job->answer.fields;
    Names lines = { 0 };
    size_t width = 0;
    masking_report_rules(job, &lines, "mask", job->profile.settings.mask);
    masking_report_rules(job, &lines, "hide", job->profile.settings.hide);
    names_add_json(fields, "unmatched", job->session.masks.unmatched);
    json_add_boolean_member(fields, "applied", is_applied);
    for (size_t i = 0; i < all->rules.count; i++)
        width = strlen(all->rules.items[i]) > width ? strlen(all->rules.items[i]) : width;
    json_open_array(fields, "suggestions");
    for (size_t i = 0; i < all->rules.count; i++) {
        json_add_comma(fields);
        buffer_add_char(fields, '{');
        json_add_string_member(fields, "rule", all->rules.items[i]);
        json_add_string_member(fields, "why", all->reasons.items[i]);
        buffer_add_char(fields, '}');
        names_add(arena, &lines,
                  arena_printf(arena, "%-9s %-*s  %s", is_applied ? "added" : "suggested", (int)width,
                               all->rules.items[i], all->reasons.items[i]));
    }
    buffer_add_char(fields, ']');
    job->answer.text = names_as_lines(arena, lines);
}

/* Adding rules only tightens, so nobody is asked to confirm it. */
static bool masking_apply(Job *job, Names rules) {
    const char *report;
    Assignment added = { STR("mask+"), str_of(names_join(&job->call.arena, rules, ",")) };
    Change change = { .kind = CHANGE_SET, .name = job->profile.id, .assignments = &added, .assignment_count = 1 };
    return call_ok(&job->call) && manage_apply(&job->call, job->context, &change, &report);
}

static bool masking_run(Job *job) {
    Suggestions all = { .job = job };
    const char *name = job->profile.name;
    bool applies = job_boolean(job, "apply", false);
    if (applies && !name)
        return call_fail(&job->call, ERROR_VALIDATION, "Save it first, with: agentdb add NAME URI",
                         "cannot keep masks for a connection without a name");
    if (!suggestions_find(&all) || !mask_check_rules(&job->session) || !call_ok(&job->call) ||
        (applies && all.rules.count && !masking_apply(job, all.rules)))
        return false;
    masking_report(job, &all, applies && all.rules.count);
    if (!job->session.engine->masks)
        job_add_notice(job, "On this engine masks cannot be held yet, so a connection that has one runs no statement.");
    if (!all.rules.count)
        job->answer.hint =
            "No other column looks personal by its name or its first values. Free text is never suggested.";
    else if (!applies && name)
        job->answer.hint = arena_printf(
            &job->call.arena,
            "Nothing was changed. \"agentdb mask %s --apply\" masks them all, and \"agentdb set %s mask+=RULE\" one.",
            name, name);
    return call_ok(&job->call);
}

const Tool *mask_tool(void) {
    static const Argument arguments[] = {
        CONNECTION_ARGUMENTS,
        { "apply", ARGUMENT_BOOLEAN, ON_ALL, .help = "Mask all that is suggested." },
        { 0 },
    };
    static const Tool tool = { .name = "mask", .arguments = arguments, .connects = true, .run = masking_run };
    return &tool;
}
