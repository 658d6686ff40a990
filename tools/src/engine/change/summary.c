/* An impact in a sentence. */
#include "base/number.h"
#include "engine/change/impact.h"

enum { SUMMARY_MOST_CHANGES = 6 };

const char *impact_figure(Arena *arena, int64_t number) {
    NumberText room;
    Str digits = number_from_integer(&room, number);
    Buffer out = { .arena = arena };
    for (size_t i = 0; i < digits.len; i++) {
        if (i && (digits.len - i) % 3 == 0 && char_is_digit(digits.ptr[i - 1]))
            buffer_add_char(&out, ',');
        buffer_add_char(&out, digits.ptr[i]);
    }
    return buffer_text(&out).ptr;
}

/* What one row of a table is called, where its name is an English plural beyond doubt; otherwise nothing. */
static Str summary_singular(Str table) {
    static const struct {
        const char *ending;
        size_t dropped;
    } endings[] = {
        { "sses", 2 }, { "xes", 2 }, { "ces", 1 }, { "des", 1 }, { "ges", 1 }, { "les", 1 }, { "mes", 1 }, { "nes", 1 },
        { "pes", 1 },  { "res", 1 }, { "tes", 1 }, { "bs", 1 },  { "ds", 1 },  { "gs", 1 },  { "ks", 1 },  { "ls", 1 },
        { "ms", 1 },   { "ns", 1 },  { "ps", 1 },  { "rs", 1 },  { "ts", 1 },  { "ys", 1 },
    };
    for (size_t i = 0; i < table.len; i++)
        if (!char_is_letter(table.ptr[i]) && table.ptr[i] != '_')
            return STR("");
    for (size_t i = 0; table.len > 3 && i < COUNT_OF(endings); i++)
        if (str_ends_with(table, endings[i].ending))
            return (Str){ table.ptr, table.len - endings[i].dropped };
    return STR("");
}

static const char *summary_amount(Arena *arena, const ImpactChange *change) {
    if (change->basis == BASIS_UNKNOWN)
        return "an unknown number of";
    const char *hedge = change->basis == BASIS_COUNTED ? "" : change->is_ceiling ? "up to " : "about ";
    return change->rows || *hedge ? arena_printf(arena, "%s%s", hedge, impact_figure(arena, change->rows)) : "no";
}

static bool summary_is_one(const ImpactChange *change) {
    return change->basis != BASIS_UNKNOWN && change->rows == 1;
}

/* "5,000 orders", "3 rows of stock" */
static void summary_add_rows(Buffer *out, const ImpactChange *change, const char *unit) {
    const char *amount = summary_amount(out->arena, change);
    Str table = str_of(change->table), singular = summary_singular(table);
    if (str_is(str_of(unit), "key") && summary_is_one(change))
        buffer_printf(out, "the key %s%s", change->table, change->basis == BASIS_COUNTED ? "" : " (perhaps)");
    else if (str_is(str_of(unit), "key") && change->name && change->basis == BASIS_COUNTED && !change->rows)
        buffer_printf(out, "nothing at the key %s", change->table);
    else if (singular.len && !str_is(str_of(unit), "key"))
        buffer_printf(out, "%s %.*s", amount, STR_ARG(summary_is_one(change) ? singular : table));
    else
        buffer_printf(out, "%s %s%s %s %s", amount, unit, summary_is_one(change) ? "" : "s",
                      change->action == CHANGE_INSERT ? "into" : "of", change->table);
}

/* "the table orders with its 5,000 rows" */
static void summary_add_object(Buffer *out, const ImpactChange *change, const char *unit) {
    buffer_printf(out, "the %s %s", change->kind ? change->kind : "table", change->table);
    if (change->note)
        buffer_printf(out, ", %s", change->note);
    else if (!change->is_rowless && (change->action != CHANGE_ALTER || change->basis != BASIS_UNKNOWN))
        buffer_printf(out, " (%s %s%s)", summary_amount(out->arena, change), unit, summary_is_one(change) ? "" : "s");
}

/* What stands between the previous change, if there is one, and the words for this one's rows. */
static void summary_add_lead(Buffer *out, const ImpactChange *previous, const ImpactChange *change,
                             const ImpactChange *next) {
    static const char *const verbs[] = {
        [CHANGE_INSERT] = "inserts",   [CHANGE_UPDATE] = "updates", [CHANGE_DELETE] = "deletes",
        [CHANGE_TRUNCATE] = "empties", [CHANGE_CREATE] = "creates", [CHANGE_ALTER] = "alters",
        [CHANGE_DROP] = "drops",
    };
    const char *verb = verbs[change->action];
    if (!previous)
        buffer_printf(out, "%c%s ", char_upper(*verb), verb + 1);
    else if (previous->action != change->action)
        buffer_printf(out, ", %s%s ", next ? "" : "and ", verb);
    else if (change->via && !previous->via)
        buffer_printf(out, " and, with %s, ",
                      summary_is_one(previous) || change->action > CHANGE_DELETE ? "it" : "them");
    else
        buffer_add_string(out, next && next->action == change->action ? ", " : " and ");
}

static bool summary_only_reads(const Impact *impact) {
    return impact->statement && impact->statement->verdict.class == CLASS_READ;
}

const char *impact_changes_in_words(Arena *arena, const Impact *impact) {
    const ImpactChange *shown[SUMMARY_MOST_CHANGES + 1] = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < impact->change_count; i++)
        if (impact_shows(&impact->changes[i]) && count++ <= SUMMARY_MOST_CHANGES)
            shown[count - 1] = &impact->changes[i];
    size_t said = count < SUMMARY_MOST_CHANGES ? count : SUMMARY_MOST_CHANGES;
    if (!count)
        return impact->is_open_ended ? "What it changes cannot be told beforehand." : "Changes nothing.";

    Buffer out = { .arena = arena };
    for (size_t i = 0; i < said; i++) {
        summary_add_lead(&out, i ? shown[i - 1] : NULL, shown[i], shown[i + 1]);
        (shown[i]->action <= CHANGE_DELETE ? summary_add_rows
                                           : summary_add_object)(&out, shown[i], impact->unit ? impact->unit : "row");
    }
    if (said < count)
        buffer_printf(&out, ", and makes %zu more change%s", count - said, count - said == 1 ? "" : "s");
    buffer_add_string(&out, impact->is_open_ended ? ". It may change more." : ".");
    return buffer_text(&out).ptr;
}

const char *impact_why_not(const Impact *impact) {
    if (summary_only_reads(impact))
        return "it changes nothing";
    return impact->why_not ? impact->why_not : "no record of it can be kept";
}

const char *impact_summary(Arena *arena, const Impact *impact) {
    const char *changes = impact_changes_in_words(arena, impact);
    if (summary_only_reads(impact))
        return changes;
    return impact->is_undoable ? arena_printf(arena, "%s Can be undone.", changes)
                               : arena_printf(arena, "%s Cannot be undone: %s.", changes, impact_why_not(impact));
}
