#include "engine/change/impact.h"

#include "engine/mask/mask.h"
#include "guard/classify.h"

const char *change_action_name(ChangeAction action) {
    static const char *const names[] = {
        [CHANGE_INSERT] = "insert",     [CHANGE_UPDATE] = "update", [CHANGE_DELETE] = "delete",
        [CHANGE_TRUNCATE] = "truncate", [CHANGE_CREATE] = "create", [CHANGE_ALTER] = "alter",
        [CHANGE_DROP] = "drop",
    };
    return names[action];
}

/* ---- Filling it in */

static Arena *impact_arena(const Impact *impact) {
    return &impact->session->call->arena;
}

/* A note is about its own rows, so it takes on no others. */
static bool impact_is_same_change(const ImpactChange *a, const ImpactChange *b) {
    bool can_add = a->note ? !b->note && b->is_rowless : !b->note || a->is_rowless;
    return a->action == b->action && can_add && strcmp(a->table, b->table) == 0 &&
           str_equal(str_of(a->kind), str_of(b->kind));
}

void impact_add(Impact *impact, ImpactChange change) {
    if (change.via && mask_hides(impact->session, change.schema, change.name ? change.name : change.table)) {
        impact_warn(impact, "Through a foreign key it also changes a hidden table, which is not listed here.");
        impact->is_open_ended = true;
        return;
    }
    for (size_t i = impact->change_count; i--;) {
        ImpactChange *same = &impact->changes[i];
        if (!impact_is_same_change(same, &change))
            continue;
        same->rows += change.rows;
        same->basis = change.basis < same->basis ? change.basis : same->basis;
        same->via = change.via ? same->via : NULL;
        same->note = same->note ? same->note : change.note;
        same->is_ceiling |= change.is_ceiling;
        same->is_rowless &= change.is_rowless;
        return;
    }
    ImpactChange *added = ARENA_PUSH(impact_arena(impact), impact->changes, impact->change_count);
    if (added)
        *added = change;
}

void impact_warn(Impact *impact, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *sentence = arena_vprintf(impact_arena(impact), format, arguments);
    va_end(arguments);
    if (!names_contain(impact->warnings, sentence))
        names_add(impact_arena(impact), &impact->warnings, sentence);
}

void impact_add_sample(Impact *impact, ImpactSample sample) {
    Session *session = impact->session;
    const char *name = sample.name ? sample.name : sample.table;
    /* Which columns a write would change tells whether a value that it gives is the real one. */
    if (impact->sample_count == IMPACT_SAMPLE_ROWS || session->masks.is_given_values ||
        mask_hides(session, sample.schema, name))
        return;
    sample.key = mask_json(session, sample.schema, name, sample.key);
    sample.before = mask_json(session, sample.schema, name, sample.before);
    sample.after = mask_json(session, sample.schema, name, sample.after);
    impact->samples[impact->sample_count++] = sample;
}

bool impact_forgive(Impact *impact) {
    Call *call = impact->session->call;
    if (call_ok(call))
        return true;
    Error error = call->error;
    bool is_cancelled = call->cancel && atomic_load(&call->cancel->requested);
    if (is_cancelled || error.kind == ERROR_CONNECTION || error.kind == ERROR_INTERNAL)
        return false;
    call->error = (Error){ .kind = ERROR_NONE };
    if (error.kind == ERROR_TIMEOUT)
        impact_warn(impact, "Counting took too long, and was given up.");
    else if (impact->session->masks.is_near_values && !error.unknown)
        impact_warn(impact, "A read that works out the impact failed, so the statement may fail too.");
    else
        impact_warn(impact, "A read that works out the impact failed, so the statement may fail too: %s.",
                    target_mask_password(&call->arena, impact->session->target, error.message));
    return call_ok(call);
}

bool impact_assess(Impact *impact) {
    Session *session = impact->session;
    const Verdict *verdict = &impact->statement->verdict;
    if (verdict->class == CLASS_READ)
        return call_ok(session->call);
    if (!session_connect(session))
        return false;
    if (session->engine->impact && !session->engine->impact(impact))
        impact_forgive(impact);
    impact->is_open_ended |= !impact->change_count && !impact->statement_count;
    return call_ok(session->call);
}

int64_t impact_total_rows(const Impact *impact, Basis *basis) {
    int64_t rows = 0;
    *basis = impact->change_count ? BASIS_COUNTED : BASIS_UNKNOWN;
    for (size_t i = 0; i < impact->change_count; i++) {
        rows += impact->changes[i].rows;
        *basis = impact->changes[i].basis < *basis ? impact->changes[i].basis : *basis;
    }
    return *basis == BASIS_UNKNOWN ? -1 : rows;
}

/* ---- As JSON */

static void impact_add_change_json(Buffer *out, const ImpactChange *change) {
    static const char *const bases[] = {
        [BASIS_UNKNOWN] = "unknown", [BASIS_ESTIMATED] = "estimated", [BASIS_COUNTED] = "counted"
    };
    json_add_comma(out);
    buffer_add_char(out, '{');
    json_add_string_member(out, "table", change->table);
    json_add_string_member(out, "action", change_action_name(change->action));
    json_add_key(out, "rows");
    if (change->basis == BASIS_UNKNOWN)
        buffer_add(out, STR("null"));
    else
        buffer_add_integer(out, change->rows);
    json_add_string_member(out, "basis", bases[change->basis]);
    if (change->is_ceiling && change->basis == BASIS_ESTIMATED)
        json_add_boolean_member(out, "atMost", true);
    json_add_string_member(out, "via", change->via);
    json_add_string_member(out, "kind", change->kind);
    json_add_string_member(out, "note", change->note);
    buffer_add_char(out, '}');
}

static void impact_add_sample_json(Buffer *out, const ImpactSample *sample) {
    const struct {
        const char *key;
        Str object;
    } members[] = { { "key", sample->key }, { "before", sample->before }, { "after", sample->after } };
    json_add_comma(out);
    buffer_add_char(out, '{');
    json_add_string_member(out, "table", sample->table);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        json_add_key(out, members[i].key);
        buffer_add(out, members[i].object.ptr ? members[i].object : STR("null"));
    }
    buffer_add_char(out, '}');
}

static void impact_add_list_json(Buffer *out, const char *key, Names list) {
    names_add_json(out, key, list);
    if (!list.count) {
        json_add_key(out, key);
        buffer_add(out, STR("[]"));
    }
}

/* What a whole impact has in common with that of one statement in a file. */
static void impact_add_effects_json(Buffer *out, const Impact *impact) {
    json_add_key(out, "changes");
    buffer_add_char(out, '[');
    for (size_t i = 0; i < impact->change_count; i++)
        if (impact_shows(&impact->changes[i]))
            impact_add_change_json(out, &impact->changes[i]);
    buffer_add_char(out, ']');
    json_add_key(out, "sample");
    buffer_add_char(out, '[');
    for (size_t i = 0; i < impact->sample_count; i++)
        impact_add_sample_json(out, &impact->samples[i]);
    buffer_add_char(out, ']');
    impact_add_list_json(out, "triggers", impact->triggers);
    impact_add_list_json(out, "warnings", impact->warnings);
}

static void impact_add_part_json(Buffer *out, const ImpactPart *part) {
    const Statement *statement = part->impact->statement;
    json_add_comma(out);
    buffer_add_char(out, '{');
    json_add_integer_member(out, "number", (int64_t)part->number);
    if (part->line)
        json_add_integer_member(out, "line", (int64_t)part->line);
    json_add_string_member(out, "class", class_name(statement->verdict.class));
    json_add_string_member(out, "reason", statement->verdict.reason);
    json_add_key(out, "start");
    json_add_string(out, statement->text);
    json_add_string_member(out, "summary", impact_changes_in_words(out->arena, part->impact));
    impact_add_effects_json(out, part->impact);
    buffer_add_char(out, '}');
}

void impact_add_json(Buffer *out, const Impact *impact) {
    buffer_add_char(out, '{');
    json_add_string_member(out, "summary", impact_summary(out->arena, impact));
    json_add_boolean_member(out, "undoable", impact->is_undoable);
    json_add_string_member(out, "whyNot", impact->is_undoable ? NULL : impact_why_not(impact));
    impact_add_effects_json(out, impact);
    if (impact->statement_count) {
        json_add_integer_member(out, "statementCount", (int64_t)impact->statement_count);
        json_add_key(out, "statements");
        buffer_add_char(out, '[');
        for (size_t i = 0; i < impact->part_count; i++)
            impact_add_part_json(out, &impact->parts[i]);
        buffer_add_char(out, ']');
    }
    buffer_add_char(out, '}');
}
