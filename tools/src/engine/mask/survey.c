#include "engine/mask/survey.h"

#include "base/clock.h"
#include "engine/mask/rules.h"
#include "guard/words.h"

enum { SURVEY_LASTS_MS = 60000 };

enum { SURVEY_KIND, SURVEY_FROM, SURVEY_TO = SURVEY_FROM + 3 };

/* One schema's rows, or all, on their way into the survey. */
typedef struct {
    RowSink sink;
    Session *session;
    MaskSurvey *survey;
    Arena *memory; /* the survey's */
    Arena row;
    MaskLink *links;
    size_t link_count;
} Surveying;

/* ---- Names */

static Str survey_key_in(Arena *arena, MaskName name) {
    const char *parts[] = { name.schema, name.table, name.column };
    Buffer key = { .arena = arena };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            buffer_add(&key, (Str){ parts[i], strlen(parts[i]) + 1 });
    for (size_t i = 0; i < key.len; i++)
        key.data[i] = char_lower(key.data[i]);
    return buffer_text(&key);
}

Str survey_key(Session *session, MaskName name) {
    return survey_key_in(&session->call->arena, name);
}

/* Returns whether any of the bits is new. */
static bool survey_set(Surveying *surveying, NameMap *map, MaskName name, unsigned bits) {
    Str key = survey_key_in(&surveying->row, name);
    NameEntry *entry = name_map_get(map, key);
    if (!entry)
        return name_map_put(map, arena_copy(surveying->memory, key), bits);
    bool is_new = (entry->value & bits) != bits;
    entry->value |= bits;
    return is_new;
}

static void survey_mark(Surveying *surveying, MaskName name, unsigned bits) {
    survey_set(surveying, &surveying->survey->names, (MaskName){ .table = name.table }, bits);
    survey_set(surveying, &surveying->survey->names, (MaskName){ name.schema, name.table, NULL }, bits);
}

static bool survey_hold(Surveying *surveying, MaskName name) {
    survey_mark(surveying, name, NAME_IS_GUARDED);
    if (!survey_set(surveying, &surveying->survey->held, name, 1))
        return false;
    Arena *memory = surveying->memory;
    MaskSurvey *survey = surveying->survey;
    if (!name.column && ARENA_PUSH(memory, survey->hidden, survey->hidden_count))
        survey->hidden[survey->hidden_count - 1] =
            (MaskName){ arena_string(memory, str_of(name.schema)), arena_string(memory, str_of(name.table)), NULL };
    return true;
}

/* ---- Taking its rows */

static MaskName survey_name_at(Arena *arena, const Value *values) {
    const char *parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = values[i].kind == VALUE_NULL ? NULL : arena_string(arena, values[i].text);
    return (MaskName){ parts[0], parts[1], parts[2] };
}

static bool survey_match(Surveying *surveying, const char *rules, const Str *parts, size_t count) {
    Names *matched = &surveying->survey->matched;
    bool is_matched = false;
    MASK_RULES_EACH(rule, rules) {
        if (!mask_rule_matches(rule, parts, count))
            continue;
        is_matched = true;
        if (!names_contain(*matched, arena_string(&surveying->row, rule)))
            names_add(surveying->memory, matched, arena_string(surveying->memory, rule));
    }
    return is_matched;
}

static void survey_take_column(Surveying *surveying, MaskName name, bool is_view) {
    Session *session = surveying->session;
    Str parts[] = { str_of(name.schema), str_of(name.table), name.column ? str_of(name.column) : (Str){ NULL, 0 } };
    survey_mark(surveying, name, is_view ? NAME_IS_DERIVED : NAME_IS_TABLE);
    if (survey_match(surveying, session->settings->hide, parts, 2))
        survey_hold(surveying, (MaskName){ name.schema, name.table, NULL });
    if (name.column && survey_match(surveying, veil_mask_rules(session), parts, 3))
        survey_hold(surveying, name);
}

static bool survey_take_row(RowSink *sink, const Value *values) {
    Surveying *surveying = (Surveying *)sink;
    Arena *arena = &surveying->session->call->arena;
    arena_reset(&surveying->row);
    Str kind = values[SURVEY_KIND].text;
    MaskName name = survey_name_at(&surveying->row, values + SURVEY_FROM);
    if (str_is(kind, "table") || str_is(kind, "view"))
        survey_take_column(surveying, name, str_is(kind, "view"));
    else if (str_is(kind, "link") && ARENA_PUSH(arena, surveying->links, surveying->link_count))
        surveying->links[surveying->link_count - 1] =
            (MaskLink){ survey_name_at(arena, values + SURVEY_FROM), survey_name_at(arena, values + SURVEY_TO) };
    else if (str_is(kind, "operator"))
        names_add(surveying->memory, &surveying->survey->operators,
                  arena_string(surveying->memory, str_of(name.table)));
    else
        survey_mark(surveying, name,
                    str_is(kind, "pure")      ? NAME_IS_PURE
                    : str_is(kind, "trigger") ? NAME_HAS_TRIGGERS
                    : str_is(kind, "schema")  ? NAME_IS_SCHEMA
                                              : NAME_IS_ROUTINE);
    return true;
}

static bool survey_take_columns(RowSink *sink, const Column *columns, size_t count) {
    (void)sink, (void)columns, (void)count;
    return true;
}

/* ---- Following keys and partitions */

static bool survey_is_held(const Session *session, Arena *scratch, MaskName name) {
    return name_map_get(&session->masks.survey->held, survey_key_in(scratch, name)) ||
           (name.column ? mask_rules_match_column(veil_mask_rules(session), name.schema, name.table, name.column)
                        : mask_rules_match_table(session->settings->hide, name.schema, name.table));
}

static bool survey_spread(Surveying *surveying, MaskName from, MaskName to) {
    arena_reset(&surveying->row);
    if (!survey_is_held(surveying->session, &surveying->row, from) || !survey_hold(surveying, to))
        return false;
    if (to.column && !mask_rules_match_column(veil_mask_rules(surveying->session), to.schema, to.table, to.column)) {
        survey_mark(surveying, from, NAME_IS_LINKED);
        survey_mark(surveying, to, NAME_IS_LINKED);
        surveying->survey->has_linked = true;
    }
    return true;
}

/* Both ends of a key hold the same values, and so do a partition and its parent. Hiding goes down to all partitions
 * first and only then up, so that a hidden partition does not take its siblings with it. */
static void survey_follow_links(Surveying *surveying) {
    for (int goes_up = 0; goes_up <= 1; goes_up++)
        for (bool has_grown = true; has_grown;) {
            has_grown = false;
            for (size_t i = 0; i < surveying->link_count; i++) {
                MaskLink link = surveying->links[i];
                if (link.from.column || goes_up)
                    has_grown |= survey_spread(surveying, link.from, link.to);
                if (link.from.column || !goes_up)
                    has_grown |= survey_spread(surveying, link.to, link.from);
            }
        }
}

/* ---- Making and keeping it */

bool survey_ask(Session *session, MaskQuery query, const char *schema, const char *name, RowSink *sink) {
    Arena *arena = &session->call->arena;
    Buffer params = { .arena = arena };
    if (!schema && mask_dialect(session)->surveys_one_schema)
        schema = str_of(session->target->database).ptr;
    buffer_add_char(&params, '[');
    for (const char *letter = query.params; *letter; letter++) {
        json_add_comma(&params);
        json_add_string_or_null(&params, *letter == 's' ? schema : name);
    }
    buffer_add_char(&params, ']');
    Statement statement = { .text = str_of(query.sql), .params = json_parse(arena, buffer_text(&params), NULL) };
    mask_lift(session);
    bool is_done = call_ok(session->call) && session_ask_into(session, statement, &(Run){ .sink = sink });
    mask_lower(session);
    return is_done;
}

static void survey_forget(Masks *masks) {
    arena_free(&masks->survey_memory);
    masks->survey_memory = (Arena){ 0 };
    masks->survey = NULL;
    masks->described = (NameMap){ 0 };
}

static bool survey_add_schema(Session *session, const char *schema) {
    Masks *masks = &session->masks;
    Arena *memory = &masks->survey_memory;
    Surveying surveying = { .sink = { .columns = survey_take_columns, .row = survey_take_row },
                            .session = session,
                            .survey = masks->survey,
                            .memory = memory };
    if (survey_ask(session, mask_dialect(session)->survey, schema, NULL, &surveying.sink))
        survey_follow_links(&surveying);
    names_add(memory, &masks->survey->schemas, arena_string(memory, str_of(schema)));
    session->call->arena.exhausted |= surveying.row.exhausted || memory->exhausted;
    arena_free(&surveying.row);
    if (!call_ok(session->call))
        masks->survey->rules = NULL; /* it is not whole */
    return call_ok(session->call);
}

/* A map knows its arena by address, and that has moved. */
static void survey_settle(Masks *masks) {
    MaskSurvey *survey = masks->survey;
    survey->names.arena = survey->held.arena = survey->places.arena = &masks->survey_memory;
}

static bool survey_start(Session *session) {
    Masks *masks = &session->masks;
    if (masks->survey && masks->survey->rules)
        return true;
    if (!session_connect(session))
        return false;
    Conn *conn = session->conn;
    survey_forget(masks);
    masks->survey = conn->survey;
    masks->survey_memory = conn->survey_memory;
    masks->is_survey_new = false;
    conn->survey = NULL;
    conn->survey_memory = (Arena){ 0 };
    const char *rules = arena_printf(&session->call->arena, "%s\n%s", str_of(veil_mask_rules(session)).ptr,
                                     str_of(session->settings->hide).ptr);
    if (!masks->survey || !str_is(str_of(masks->survey->rules), rules) ||
        clock_steady_ms() - masks->survey->made_ms > SURVEY_LASTS_MS) {
        survey_forget(masks);
        masks->survey = ARENA_NEW(&masks->survey_memory, MaskSurvey);
        if (!masks->survey)
            return call_out_of_memory(session->call);
        *masks->survey =
            (MaskSurvey){ .rules = arena_string(&masks->survey_memory, str_of(rules)), .made_ms = clock_steady_ms() };
        masks->is_survey_new = true;
    }
    survey_settle(masks);
    return true;
}

MaskSurvey *survey_kept(Session *session) {
    return call_ok(session->call) && survey_start(session) ? session->masks.survey : NULL;
}

MaskSurvey *survey_of(Session *session, const char *schema) {
    if (!survey_kept(session))
        return NULL;
    const MaskDialect *dialect = mask_dialect(session);
    if (!dialect->surveys_one_schema)
        schema = "";
    else if (!schema)
        schema = str_of(session->target->database).ptr;
    MaskSurvey *survey = session->masks.survey;
    bool is_covered = names_contain(survey->schemas, schema) ||
                      (dialect->surveys_one_schema && words_contain(dialect->closed_schemas, str_of(schema)));
    return is_covered || survey_add_schema(session, schema) ? survey : NULL;
}

bool survey_renew(Session *session) {
    Masks *masks = &session->masks;
    if (!masks->survey || masks->is_survey_new)
        return false;
    survey_forget(masks);
    return true;
}

/* ---- Asking it */

unsigned survey_name(Session *session, const char *schema, const char *name) {
    MaskSurvey *survey = survey_of(session, schema);
    const NameEntry *entry =
        survey ? name_map_get(&survey->names, survey_key(session, (MaskName){ schema, name, NULL })) : NULL;
    return entry ? (unsigned)entry->value : 0;
}

bool survey_holds(Session *session, MaskName name) {
    return !survey_of(session, name.schema) || survey_is_held(session, &session->call->arena, name);
}

/* A rule that starts with the name of a schema which has not been surveyed may well match there. */
static bool survey_is_elsewhere(Session *session, const MaskSurvey *survey, Str rule) {
    Str first, rest;
    if (!mask_dialect(session)->surveys_one_schema || !str_cut(rule, '.', &first, &rest))
        return false;
    const char *schema = arena_string(&session->call->arena, first);
    return !names_contain(survey->schemas, schema) && survey_name(session, NULL, schema) & NAME_IS_SCHEMA;
}

bool survey_check_rules(Session *session) {
    Arena *arena = &session->call->arena;
    const MaskSurvey *survey = survey_of(session, NULL);
    const char *lists[] = { veil_mask_rules(session), session->settings->hide };
    session->masks.unmatched = (Names){ 0 };
    for (size_t i = 0; survey && i < COUNT_OF(lists); i++)
        MASK_RULES_EACH(rule, lists[i]) {
            const char *text = arena_string(arena, rule);
            if (!names_contain(survey->matched, text) && !survey_is_elsewhere(session, survey, rule))
                names_add(arena, &session->masks.unmatched, text);
        }
    return call_ok(session->call);
}
