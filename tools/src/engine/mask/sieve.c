#include "engine/mask/sieve.h"

#include "engine/mask/rules.h"
#include "engine/mask/secret.h"
#include "guard/words.h"

static bool sieve_veils(const Veil *veil, Str column) {
    for (size_t i = 0; i < veil->veiled.count; i++)
        if (str_is_nocase(column, veil->veiled.items[i]))
            return true;
    return veil->all_but && !words_contain(veil->all_but, column);
}

static bool sieve_changes_rows(const Veil *veil) {
    return veil->veiled.count || veil->all_but || veil->name_column || veil->shows_plan || veil->shows_monitor;
}

static bool sieve_is_hidden(Sieve *sieve, const Column *columns, const Value *values, size_t count) {
    const Veil *veil = sieve->veil;
    const char *database = veil->name_schema ? veil->name_schema : veil->session->target->database;
    for (size_t i = 0; veil->name_column && i < count; i++)
        if (!*veil->name_column || str_is(columns[i].name, veil->name_column)) {
            MASK_RULES_EACH(rule, veil->hide)
            if (mask_rule_matches(rule, (const Str[]){ str_of(database), values[i].text }, 2))
                return true;
            break;
        }
    return false;
}

/* From its last such heading on, the monitor has only counters. A long one may have lost that end to the server's
 * limit, and the heading could then be a quoted one. */
static Str sieve_monitor_counters(Arena *arena, Str monitor) {
    enum { SURELY_WHOLE_BYTES = 60000 };
    Str counters = STR("");
    for (Str rest = monitor; rest.len && monitor.len < SURELY_WHOLE_BYTES; rest = str_skip(rest, 1))
        counters = str_starts_with(rest, "\n--------\nFILE I/O\n") ? rest : counters;
    return str_of(
        arena_printf(arena, "(The sections that may quote masked values are withheld.)%.*s", STR_ARG(counters)));
}

/* The format is known only from the answer, since a server's settings can choose it. */
static Str sieve_plan(Sieve *sieve, Str plan) {
    const Veil *veil = sieve->veil;
    const MaskMethods *methods = veil->session->engine->masks();
    plan = mask_without_secret(&sieve->scratch, plan, methods->quotes_values);
    if (methods->telling_plan && veil->touches_masks && str_contains(plan, methods->telling_plan))
        call_fail(veil->session->call, ERROR_POLICY, "Ask for EXPLAIN FORMAT=TREE, or use db_explain.",
                  "the plan is withheld: in this format the server can show the real values of masked columns");
    return plan;
}

/* The row with its pseudonyms, until the next one. NULL when the call has failed. */
static const Value *sieve_sift(Sieve *sieve, const Column *columns, const Value *values, size_t count) {
    arena_reset(&sieve->scratch);
    Value *sifted = ARENA_ARRAY(&sieve->scratch, Value, count + 1);
    for (size_t i = 0; sifted && i < count; i++) {
        Buffer text = { .arena = &sieve->scratch };
        sifted[i] = values[i];
        if (sieve->veil->shows_plan)
            sifted[i].text = sieve_plan(sieve, values[i].text);
        if (sieve->veil->shows_monitor && i == count - 1)
            sifted[i] = (Value){ .kind = VALUE_TEXT, .text = sieve_monitor_counters(&sieve->scratch, values[i].text) };
        if (values[i].kind != VALUE_NULL && sieve_veils(sieve->veil, columns[i].name))
            sifted[i] = (Value){ .kind = VALUE_TEXT,
                                 .text = sieve->secret ? mask_digest(&text, str_of(sieve->secret), values[i].text)
                                                       : STR(MASK_PREFIX) };
    }
    sieve->veil->arena->exhausted |= sieve->scratch.exhausted;
    return call_ok(sieve->veil->session->call) ? sifted : NULL;
}

static bool sieve_take_columns(RowSink *sink, const Column *columns, size_t count) {
    Sieve *sieve = (Sieve *)sink;
    const Veil *veil = sieve->veil;
    Column *kept = ARENA_ARRAY(veil->arena, Column, count + 1);
    for (size_t i = 0; kept && i < count; i++) {
        kept[i] = (Column){ arena_copy(veil->arena, columns[i].name),
                            sieve_veils(veil, columns[i].name) ? "text" : columns[i].type };
        for (size_t t = 0; t < veil->trusted.count; t++)
            sieve->is_stale |= mask_rules_match_column(veil->mask, NULL, veil->trusted.items[t], kept[i].name.ptr);
    }
    if (!kept || sieve->is_stale)
        return false;
    sieve->columns = kept;
    sieve->count = count;
    sink->has_begun = true;
    return sieve->inner->columns(sieve->inner, kept, count);
}

static bool sieve_take_row(RowSink *sink, const Value *values) {
    Sieve *sieve = (Sieve *)sink;
    if (!sieve->columns)
        return false;
    if (sieve_is_hidden(sieve, sieve->columns, values, sieve->count))
        return true;
    if (sieve_changes_rows(sieve->veil))
        values = sieve_sift(sieve, sieve->columns, values, sieve->count);
    return values && sieve->inner->row(sieve->inner, values);
}

static bool sieve_take_document(RowSink *sink, const Column *fields, const Value *values, size_t count) {
    Sieve *sieve = (Sieve *)sink;
    sink->has_begun = true;
    if (sieve_is_hidden(sieve, fields, values, count))
        return true;
    values = sieve_sift(sieve, fields, values, count);
    return values && sieve->inner->document(sieve->inner, fields, values, count);
}

/* A read saw only pseudonyms. A write ran on real values, and keys and triggers can carry it into any table. */
static void sieve_take_message(RowSink *sink, const ServerMessage *message) {
    Sieve *sieve = (Sieve *)sink;
    const Veil *veil = sieve->veil;
    bool quotes_values = veil->session->engine->masks()->quotes_values;
    ServerMessage shown = *message;
    shown.text = veil->is_read ? mask_without_secret(veil->arena, shown.text, quotes_values)
                               : STR("(withheld, since it may quote a masked value)");
    shown.detail = veil->is_read ? mask_without_secret(veil->arena, shown.detail, quotes_values) : STR("");
    sink_tell(sieve->inner, shown);
}

RowSink *sieve_start(Sieve *sieve, const Veil *veil, RowSink *inner) {
    *sieve = (Sieve){ .inner = inner, .veil = veil };
    if (!inner || (veil->is_read && !veil->rewritten && !sieve_changes_rows(veil) && !veil->trusted.count))
        return inner;
    bool hashes = (veil->veiled.count || veil->all_but) && !veil->withholds;
    if (hashes && !veil->session->engine->masks()->hashes_otherwise)
        sieve->secret = mask_secret(veil->session);
    sieve->sink = (RowSink){ .columns = sieve_take_columns,
                             .row = sieve_take_row,
                             .document = sieve_take_document,
                             .fetch_rows = veil->name_column ? 0 : inner->fetch_rows,
                             .cell_bytes = sieve_changes_rows(veil) ? 0 : inner->cell_bytes,
                             .message = inner->message ? sieve_take_message : NULL };
    return &sieve->sink;
}

void sieve_end(Sieve *sieve) {
    arena_free(&sieve->scratch);
}
