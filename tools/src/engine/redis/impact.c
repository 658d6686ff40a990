/* What a command would do to each of its keys. */
#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/name_map.h"
#include "base/number.h"
#include "engine/change/impact.h"
#include "engine/redis/effects.h"
#include "engine/redis/shapes.h"
#include "render/cell.h"

enum { REDIS_KEYS_NAMED = 1000, REDIS_SAMPLE_CHARS = 400, REDIS_SAMPLE_FIELDS = 20 };

/* One key, and what becomes of it. */
typedef struct {
    Impact *impact;
    const RedisCommand *command;
    const KeyEffects *effects;
    Str key;
    const char *title;
    Str type;             /* empty if there is no such key */
    Buffer before, after; /* the members of its sample */
} KeyStudy;

static int64_t study_number(const KeyStudy *study, const char *read, const Str *argument, int64_t absent) {
    Str words[] = { str_of(read), study->key, argument ? *argument : STR("") };
    Rows rows;
    return redis_ask_words(study->impact->session, words, argument ? 3 : 2, &rows) ? redis_first_integer(&rows, absent)
                                                                                   : absent;
}

/* 0 for a key that is missing, and for a module's. */
static int64_t study_length(const KeyStudy *study) {
    const KeyType *type = redis_key_type(study->type);
    return type ? study_number(study, type->measure, NULL, 0) : 0;
}

static bool study_operand(const KeyStudy *study, int64_t *number) {
    return study->command->count > 2 && number_to_integer(study->command->words[2], number);
}

/* ---- Samples */

static void study_show(Buffer *side, const char *name, Value value) {
    Cell cell;
    cell_set(&cell, side->arena, &value, REDIS_SAMPLE_CHARS);
    json_add_key(side, name);
    cell_add_json(side, &cell);
}

static void study_show_text(Buffer *side, const char *name, Str text) {
    study_show(side, name, (Value){ .kind = VALUE_TEXT, .text = text });
}

static void study_show_number(Buffer *side, const char *name, int64_t number) {
    NumberText room;
    study_show(side, name, (Value){ .kind = VALUE_INTEGER, .text = number_from_integer(&room, number) });
}

/* A string's value, or the type and size of anything else. */
static void study_show_what_it_holds(KeyStudy *study) {
    enum { LONGEST_READ = 1024 * 1024 };
    Rows rows;
    int64_t length = study_length(study);
    if (str_is(study->type, "string") && length <= LONGEST_READ) {
        if (REDIS_ASK(study->impact->session, &rows, STR("GET"), study->key) && rows.count)
            study_show(&study->before, "value", rows.items[0].values[0]);
    } else if (study->type.len) {
        study_show_text(&study->before, "type", study->type);
        if (redis_key_type(study->type))
            study_show_number(&study->before, "length", length);
    }
}

static void study_show_setting(KeyStudy *study) {
    const RedisCommand *command = study->command;
    size_t step = redis_command_in(command, "MSET") ? 2 : command->count, at = command->count;
    for (size_t i = 1; i < command->count; i += step)
        at = str_equal(command->words[i], study->key) ? i - 1 + (size_t)study->effects->operand : at;
    study_show_what_it_holds(study);
    if (at < command->count)
        study_show_text(&study->after, "value", command->words[at]);
    bool says_expiry = study->effects->operand > 2 ||
                       (redis_command_in(command, "SET") && redis_mentions(command, 3, "ex px keepttl"));
    if (study->type.len && !says_expiry && study_number(study, "PTTL", NULL, -1) >= 0)
        impact_warn(study->impact, "The key %s has an expiry, which this removes.", study->title);
    if (study->type.len && !str_is(study->type, "string"))
        impact_warn(study->impact, "The key %s holds a %s, which this replaces.", study->title, study->type.ptr);
}

static void study_show_raising(KeyStudy *study) {
    int64_t by = 1, old = study->type.len ? study_number(study, "GET", NULL, INT64_MIN) : 0;
    bool is_small = old > -NUMBER_MAX_SAFE && old < NUMBER_MAX_SAFE;
    if (!is_small || (study->command->count > 2 && !study_operand(study, &by)) || by < -NUMBER_MAX_SAFE ||
        by > NUMBER_MAX_SAFE)
        return;
    NumberText room;
    study_show_text(&study->before, "value", number_from_integer(&room, old));
    study_show_text(&study->after, "value", number_from_integer(&room, old + by * study->effects->operand));
}

static void study_show_fields(KeyStudy *study) {
    const RedisCommand *command = study->command;
    for (size_t i = 2; i + 1 < command->count && i < 2 + 2 * REDIS_SAMPLE_FIELDS; i += 2) {
        const char *field = redis_key_title(study->before.arena, command->words[i]);
        Rows rows;
        if (REDIS_ASK(study->impact->session, &rows, STR("HGET"), study->key, command->words[i]) && rows.count)
            study_show(&study->before, field, rows.items[0].values[0]);
        study_show_text(&study->after, field, command->words[i + 1]);
    }
}

static void study_show_growth(KeyStudy *study, int64_t length, int64_t growth) {
    study_show_number(&study->before, "length", length);
    study_show_number(&study->after, "length", length + growth);
}

static void study_show_write(KeyStudy *study) {
    int64_t count;
    switch (study->effects->effect) {
    case KEY_IS_SET: study_show_setting(study); break;
    case KEY_IS_ADDED:
    case KEY_IS_TOUCHED:
        if (redis_command_in(study->command, "SET"))
            study_show_setting(study);
        break;
    case KEY_IS_RAISED: study_show_raising(study); break;
    case KEY_GETS_FIELDS: study_show_fields(study); break;
    case KEY_GETS_ITEMS: study_show_growth(study, study_length(study), (int64_t)study->command->count - 2); break;
    case KEY_EXPIRES:
        count = study_number(study, "PTTL", NULL, -1);
        if (count < 0)
            study_show(&study->before, "expiresInMs", (Value){ .kind = VALUE_NULL });
        else
            study_show_number(&study->before, "expiresInMs", count);
        if (study_operand(study, &count) && count < NUMBER_MAX_SAFE)
            study_show_number(&study->after, "expiresInMs", count * study->effects->operand);
        break;
    default: break;
    }
}

static void study_add_sample(KeyStudy *study, ChangeAction action) {
    Arena *arena = study->before.arena;
    study->before.len = study->after.len = 0;
    buffer_add_char(&study->before, '{');
    buffer_add_char(&study->after, '{');
    if (action == CHANGE_DELETE)
        study_show_what_it_holds(study);
    else
        study_show_write(study);
    if (action != CHANGE_DELETE && study->after.len == 1)
        return;
    Buffer key = { .arena = arena };
    buffer_add_char(&key, '{');
    study_show_text(&key, "key", study->key);
    buffer_add_char(&key, '}');
    buffer_add_char(&study->before, '}');
    buffer_add_char(&study->after, '}');
    impact_add_sample(study->impact,
                      (ImpactSample){ .table = study->title,
                                      .name = study->title,
                                      .key = buffer_text(&key),
                                      .before = action == CHANGE_INSERT ? (Str){ 0 } : buffer_text(&study->before),
                                      .after = action == CHANGE_DELETE ? (Str){ 0 } : buffer_text(&study->after) });
}

/* ---- Counting */

static int64_t study_members_named(const KeyStudy *study) {
    const KeyType *type = redis_key_type(study->type);
    NameMap seen = { .arena = study->before.arena };
    int64_t found = 0, is_there = str_is(study->type, "zset") ? 0 : 1; /* the least answer that means so */
    for (size_t i = 2; type && type->probe && i < study->command->count; i++)
        if (!name_map_get(&seen, study->command->words[i]) && name_map_put(&seen, study->command->words[i], 0))
            found += study_number(study, type->probe, &study->command->words[i], -1) >= is_there;
    return found;
}

/* Both ends are included, and a negative position counts from the end. */
static int64_t study_lost_by_position(const KeyStudy *study, int64_t length) {
    int64_t first, last;
    if (study->command->count != 4 || !study_operand(study, &first) ||
        !number_to_integer(study->command->words[3], &last))
        return 0;
    first = first >= 0 ? first : first < -length ? 0 : first + length;
    last = last < 0 ? last + length : last < length ? last : length - 1;
    int64_t within = first > last ? 0 : last - first + 1;
    return study->effects->operand < 0 ? length - within : within;
}

static int64_t study_lost_between(const KeyStudy *study) {
    const Str *words = study->command->words;
    Str read = study->effects->operand ? STR("ZLEXCOUNT") : STR("ZCOUNT");
    Rows rows;
    return study->command->count == 4 && REDIS_ASK(study->impact->session, &rows, read, study->key, words[2], words[3])
               ? redis_first_integer(&rows, 0)
               : 0;
}

static ImpactChange study_shrinking(const KeyStudy *study) {
    const KeyType *type = redis_key_type(study->type);
    int64_t lost = 1, length = study_length(study);
    if (study->effects->effect == KEY_LOSES_MEMBERS)
        lost = study_members_named(study);
    else if (study->effects->effect == KEY_LOSES_RANGE)
        lost = study_lost_by_position(study, length);
    else if (study->effects->effect == KEY_LOSES_BETWEEN)
        lost = study_lost_between(study);
    else
        study_operand(study, &lost);
    if (type && lost > 0 && lost < length)
        impact_warn(study->impact, "It takes %s of the %s %ss of %s.", impact_figure(study->before.arena, lost),
                    impact_figure(study->before.arena, length), type->element, study->title);
    return (ImpactChange){ .action = lost >= length && length ? CHANGE_DELETE : CHANGE_UPDATE,
                           .rows = lost > 0 && length,
                           .basis = BASIS_COUNTED };
}

/* Of the key that the command takes from. */
static int64_t study_source(const KeyStudy *study, const char *read) {
    KeyStudy source = *study;
    source.key = study->command->words[1];
    return study_number(&source, read, NULL, 0);
}

static bool study_has_any_source(const KeyStudy *study) {
    const RedisCommand *command = study->command;
    size_t first = study->effects->operand ? (size_t)study->effects->operand : 1;
    KeyStudy source = *study;
    for (size_t i = first; i < command->count && (i == first || study->effects->operand); i++) {
        source.key = command->words[i];
        if (study_number(&source, "EXISTS", NULL, 0))
            return true;
    }
    return false;
}

static bool study_moment_is_past(const KeyStudy *study) {
    int64_t moment;
    Rows now;
    return study_operand(study, &moment) && REDIS_ASK(study->impact->session, &now, STR("TIME")) &&
           moment <= redis_first_integer(&now, 0) * (1000 / study->effects->operand);
}

static ImpactChange study_renaming(const KeyStudy *study, bool is_first, ImpactChange change) {
    KeyStudy target = *study;
    target.key = study->command->words[study->command->count - 1];
    bool has_source = study_source(study, "EXISTS"), has_target = study_number(&target, "EXISTS", NULL, 0);
    change.rows = has_source && !(has_target && redis_command_in(study->command, "RENAMENX"));
    if (is_first)
        change.action = study->effects->key_count > 1 ? CHANGE_DELETE : CHANGE_UPDATE;
    if (is_first && !has_source)
        impact_warn(study->impact, "There is no key %s, so the server will refuse.", study->title);
    if (!is_first && has_target && change.rows)
        impact_warn(study->impact, "The key %s exists, and this replaces it.", study->title);
    return change;
}

static ImpactChange study_change(const KeyStudy *study, bool is_first) {
    bool exists = study->type.len > 0;
    int64_t number;
    ImpactChange change = { .action = exists ? CHANGE_UPDATE : CHANGE_INSERT, .rows = 1, .basis = BASIS_COUNTED };
    switch (study->effects->effect) {
    case KEY_MAY_BE_TOUCHED:
        return (ImpactChange){ .action = CHANGE_UPDATE,
                               .rows = exists,
                               .basis = exists ? BASIS_ESTIMATED : BASIS_COUNTED,
                               .is_ceiling = exists };
    case KEY_MAY_CHANGE:
        change.basis = BASIS_ESTIMATED;
        change.is_ceiling = true;
        return change;
    case KEY_IS_ADDED: return (ImpactChange){ .action = CHANGE_INSERT, .rows = !exists, .basis = BASIS_COUNTED };
    case KEY_IS_COPIED:
        change.rows = study_source(study, "EXISTS") && (!exists || redis_mentions(study->command, 3, "replace"));
        return change;
    case KEY_IS_FILLED:
        if (study_has_any_source(study))
            return change;
        change.action = CHANGE_DELETE;
        break;
    case KEY_GIVES_ITEM:
        number = study_source(study, "LLEN");
        if (is_first)
            change.action = number == 1 && study->effects->key_count > 1 ? CHANGE_DELETE : CHANGE_UPDATE;
        change.rows = number > 0;
        return change;
    case KEY_LOSES_MEMBERS:
    case KEY_LOSES_RANGE:
    case KEY_LOSES_BETWEEN:
    case KEY_LOSES_ITEMS: return study_shrinking(study);
    case KEY_IS_TOUCHED: change.action = CHANGE_UPDATE; break;
    case KEY_EXPIRES:
        change.action = study_operand(study, &number) && number <= 0 ? CHANGE_DELETE : CHANGE_UPDATE;
        break;
    case KEY_IS_REMOVED: change.action = CHANGE_DELETE; break;
    case KEY_EXPIRES_AT: change.action = study_moment_is_past(study) ? CHANGE_DELETE : CHANGE_UPDATE; break;
    case KEY_IS_RENAMED: return study_renaming(study, is_first, change);
    default: return change;
    }
    change.rows = exists;
    return change;
}

static bool redis_assess_key(Impact *impact, const KeyEffects *effects, size_t index, bool *is_refused) {
    Session *session = impact->session;
    Arena *arena = &session->call->arena;
    KeyStudy study = { .impact = impact,
                       .command = &impact->statement->redis,
                       .effects = effects,
                       .key = effects->keys[index],
                       .title = redis_key_title(arena, effects->keys[index]),
                       .before = { .arena = arena },
                       .after = { .arena = arena } };
    Rows type;
    if (!REDIS_ASK(session, &type, STR("TYPE"), study.key) || !type.count)
        return false;
    study.type = str_is(type.items[0].values[0].text, "none") ? STR("") : type.items[0].values[0].text;
    *is_refused = study.type.len && effects->type && !str_is(study.type, effects->type);
    if (*is_refused)
        impact_warn(impact, "The key %s holds a %s, not a %s, so the server will refuse.", study.title, study.type.ptr,
                    effects->type);
    ImpactChange change = *is_refused ? (ImpactChange){ .action = CHANGE_UPDATE, .basis = BASIS_COUNTED }
                                      : study_change(&study, index == 0);
    if (!call_ok(session->call))
        return false;
    change.name = index < REDIS_KEYS_NAMED ? study.title : NULL;
    change.table = change.name ? change.name : "other keys";
    impact_add(impact, change);
    if (change.rows && !impact->skips_sample && impact->sample_count < IMPACT_SAMPLE_ROWS && index < REDIS_KEYS_NAMED)
        study_add_sample(&study, change.action);
    return impact_forgive(impact);
}

static bool redis_assess_flush(Impact *impact) {
    Session *session = impact->session;
    const char *number = session->target->database;
    Rows size;
    if (!REDIS_ASK(session, &size, STR("DBSIZE")))
        return false;
    impact_add(impact, (ImpactChange){ .table = number && *number ? number : "0",
                                       .kind = "database",
                                       .action = CHANGE_TRUNCATE,
                                       .rows = redis_first_integer(&size, 0),
                                       .basis = BASIS_COUNTED });
    if (redis_command_in(&impact->statement->redis, "FLUSHALL")) {
        impact->is_open_ended = true;
        impact_warn(impact, "It empties every other database of the server too.");
    }
    return true;
}

bool impact_in_redis(Impact *impact) {
    KeyEffects effects;
    impact->unit = "key";
    if (redis_command_in(&impact->statement->redis, "FLUSHDB,FLUSHALL"))
        return redis_assess_flush(impact);
    if (!redis_effects_of(impact->session, impact->statement, &effects))
        return false;
    impact->is_open_ended = effects.why_not != NULL;
    bool is_refused = false;
    for (size_t i = 0; i < effects.key_count && !is_refused; i++)
        if (!redis_assess_key(impact, &effects, i, &is_refused)) {
            impact->is_open_ended = true;
            return false;
        }
    /* A command that the server refuses for one key changes none of the others. */
    for (size_t i = 0; is_refused && i < impact->change_count; i++)
        impact->changes[i].rows = 0;
    impact->sample_count = is_refused ? 0 : impact->sample_count;
    return true;
}

#endif
