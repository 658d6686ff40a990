#include "engine/mongodb/mask_stages.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mask/rules.h"
#include "engine/mask/veil.h"

/* NOLINTBEGIN(misc-no-recursion): as deep as a rule has parts */

/* ---- Paths */

Str mask_path_of_rule(const Session *session, Str rule, const char *collection) {
    const Str parts[] = { str_of(session->target->database ? session->target->database : "test"), str_of(collection) };
    if (!memchr(rule.ptr, '.', rule.len))
        return rule;
    for (size_t dot = 0; dot + 1 < rule.len; dot++)
        if (rule.ptr[dot] == '.' && mask_rule_matches((Str){ rule.ptr, dot }, parts, COUNT_OF(parts)))
            return str_skip(rule, dot + 1);
    return (Str){ NULL, 0 };
}

Names mask_paths_of(Session *session, const char *collection) {
    Arena *arena = &session->call->arena;
    Names paths = { 0 };
    MASK_RULES_EACH(rule, veil_mask_rules(session)) {
        Str path = mask_path_of_rule(session, rule, collection);
        if (path.ptr && !names_contain(paths, arena_string(arena, path)))
            names_add(arena, &paths, arena_string(arena, path));
    }
    return paths;
}

static bool mask_is_place(Str part) {
    return part.len && (part.ptr[0] == '$' || strspn(part.ptr, "0123456789") >= part.len);
}

bool mask_path_meets(Str masked, Str field, bool above) {
    Str wanted, rest, part;
    if (!masked.len || !str_next_field(&field, '.', &part))
        return !masked.len || above;
    str_cut(masked, '.', &wanted, &rest);
    return mask_glob(wanted, part) ? mask_path_meets(rest, field, above)
                                   : mask_is_place(part) && mask_path_meets(masked, field, above);
}

/* ---- Expressions. A value is the text of a JSON string without its quotes, such as $$ROOT.email. */

typedef struct {
    Buffer *out;
    const char *secret;
    bool may_meet_pseudonyms; /* an earlier rule's */
} MaskStage;

static const char *mask_member(const MaskStage *stage, const char *value, Str name) {
    Buffer member = { .arena = stage->out->arena };
    buffer_printf(&member, "%s.", value);
    json_add_escaped(&member, name);
    return buffer_text(&member).ptr;
}

#define MASK_IS_NULL "{\"$eq\":[\"$$plain\",null]}"
#define MASK_IS_NULL_OR_PSEUDONYM                                                         \
    "{\"$or\":[" MASK_IS_NULL ",{\"$and\":[{\"$gte\":[\"$$plain\",\"" MASK_PREFIX "\"]}," \
    "{\"$lt\":[\"$$plain\",\"masked;\"]},{\"$eq\":[{\"$substrCP\":[\"$$plain\",0,7]},\"" MASK_PREFIX "\"]}]}]}"

/* Hashing would cut a number's fraction off, so it goes by its text. What another rule has masked stays as it is. */
static void mask_add_pseudonym(const MaskStage *stage, const char *value) {
    buffer_printf(
        stage->out,
        "{\"$let\":{\"vars\":{\"plain\":{\"$convert\":{\"input\":\"%s\",\"to\":\"string\",\"onError\":\"%s\"}}},"
        "\"in\":{\"$cond\":[%s,\"%s\",{\"$concat\":[\"" MASK_PREFIX "\","
        "{\"$toString\":{\"$toHashedIndexKey\":{\"k\":\"%s\",\"v\":\"$$plain\"}}}]}]}}}",
        value, value, stage->may_meet_pseudonyms ? MASK_IS_NULL_OR_PSEUDONYM : MASK_IS_NULL, value, stage->secret);
}

static void mask_add_value(const MaskStage *, const char *value, Str path);

static void mask_add_matching_fields(const MaskStage *stage, const char *object, Str pattern, Str rest) {
    Buffer *out = stage->out;
    buffer_printf(out,
                  "{\"$arrayToObject\":{\"$map\":{\"input\":{\"$objectToArray\":\"%s\"},\"as\":\"field\",\"in\":{\"k\":"
                  "\"$$field.k\","
                  "\"v\":{\"$cond\":[{\"$regexMatch\":{\"input\":\"$$field.k\",\"options\":\"is\",\"regex\":\"^",
                  object);
    for (size_t i = 0; i < pattern.len; i++) {
        char c = pattern.ptr[i];
        if (c == '*')
            buffer_add(out, STR(".*"));
        else
            buffer_printf(out, (unsigned char)c < 128 && !char_is_letter(c) ? "\\\\x%02x" : "%c", c);
    }
    buffer_add(out, STR("$\"}},"));
    mask_add_value(stage, "$$field.v", rest);
    buffer_add(out, STR(",\"$$field.v\"]}}}}}"));
}

static void mask_add_field(const MaskStage *stage, const char *object, Str name, Str rest) {
    buffer_add_char(stage->out, '{');
    json_add_string(stage->out, name);
    buffer_add_char(stage->out, ':');
    mask_add_value(stage, mask_member(stage, object, name), rest);
    buffer_add_char(stage->out, '}');
}

/* No path leads into an array within an array, so one is masked whole. */
static void mask_add_element(const MaskStage *stage, const char *value, Str path) {
    Buffer *out = stage->out;
    Str name, rest;
    if (!path.len) {
        mask_add_pseudonym(stage, value);
        return;
    }
    str_cut(path, '.', &name, &rest);
    buffer_printf(out, "{\"$cond\":[{\"$eq\":[{\"$type\":\"%s\"},\"object\"]},", value);
    if (memchr(name.ptr, '*', name.len)) {
        mask_add_matching_fields(stage, value, name, rest);
    } else {
        buffer_printf(out, "{\"$mergeObjects\":[\"%s\",", value);
        mask_add_field(stage, value, name, rest);
        buffer_add(out, STR("]}"));
    }
    buffer_printf(out, ",{\"$cond\":[{\"$isArray\":[\"%s\"]},\"" MASK_PREFIX "\",\"%s\"]}]}", value, value);
}

/* A lone value goes through as an array of one, so that the expression does not double with each part of a path. */
static void mask_add_value(const MaskStage *stage, const char *value, Str path) {
    buffer_printf(
        stage->out,
        "{\"$let\":{\"vars\":{\"all\":{\"$map\":{\"input\":{\"$cond\":[{\"$isArray\":[\"%s\"]},\"%s\",[\"%s\"]]},"
        "\"as\":\"element\",\"in\":",
        value, value, value);
    mask_add_element(stage, "$$element", path);
    buffer_printf(stage->out,
                  "}}},\"in\":{\"$cond\":[{\"$isArray\":[\"%s\"]},\"$$all\","
                  "{\"$cond\":[{\"$eq\":[{\"$type\":\"%s\"},\"missing\"]},\"$$REMOVE\",{\"$first\":\"$$all\"}]}]}}}",
                  value, value);
}

/* Whether two paths may lead into the same field. */
static bool mask_paths_may_cross(const char *a, const char *b) {
    size_t a_len = strcspn(a, "."), b_len = strcspn(b, ".");
    return memchr(a, '*', a_len) || memchr(b, '*', b_len) || (a_len == b_len && memcmp(a, b, a_len) == 0);
}

/* $set names what it changes, so the server still moves a $match on other fields before it, and uses their indexes.
 * $$ROOT is used since a $lookup can give $$CURRENT another meaning. */
void mask_add_stages(Buffer *out, const char *secret, const char *under, Names paths) {
    for (size_t i = 0; i < paths.count; i++) {
        MaskStage stage = { .out = out, .secret = secret };
        for (size_t j = 0; j < i; j++)
            stage.may_meet_pseudonyms |= mask_paths_may_cross(paths.items[i], paths.items[j]);
        Str name, rest;
        str_cut(str_of(under ? arena_printf(out->arena, "%s.%s", under, paths.items[i]) : paths.items[i]), '.', &name,
                &rest);
        bool is_pattern = memchr(name.ptr, '*', name.len);
        json_add_comma(out);
        buffer_add_string(out, is_pattern ? "{\"$replaceWith\":" : "{\"$set\":");
        (is_pattern ? mask_add_matching_fields : mask_add_field)(&stage, "$$ROOT", name, rest);
        buffer_add_char(out, '}');
    }
}
/* NOLINTEND(misc-no-recursion) */

#endif
