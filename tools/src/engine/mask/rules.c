#include "engine/mask/rules.h"

/* Only the latest * is ever given more, which is enough and keeps the work quadratic at worst. */
bool mask_glob(Str pattern, Str name) {
    size_t p = 0, n = 0, after_star = 0, resume = 0;
    while (n < name.len) {
        if (p < pattern.len && pattern.ptr[p] == '*') {
            after_star = ++p;
            resume = n;
        } else if (p < pattern.len && char_lower(pattern.ptr[p]) == char_lower(name.ptr[n])) {
            p++;
            n++;
        } else if (after_star) {
            p = after_star;
            n = ++resume;
        } else {
            return false;
        }
    }
    while (p < pattern.len && pattern.ptr[p] == '*')
        p++;
    return p == pattern.len;
}

/* An unknown part stands for one name of the rule, never for several. */
static bool mask_part_matches(Str pattern, Str part) {
    return part.ptr ? mask_glob(pattern, part) : !memchr(pattern.ptr, '.', pattern.len);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are parts */
bool mask_rule_matches(Str rule, const Str *parts, size_t count) {
    if (mask_part_matches(rule, parts[count - 1]))
        return true;
    for (size_t dot = 0; count > 1 && dot < rule.len; dot++)
        if (rule.ptr[dot] == '.' && mask_part_matches(str_skip(rule, dot + 1), parts[count - 1]) &&
            mask_rule_matches((Str){ rule.ptr, dot }, parts, count - 1))
            return true;
    return false;
}

static bool mask_rules_match(const char *rules, const char *const *names, size_t count) {
    Str parts[3];
    for (size_t i = 0; i < count; i++)
        parts[i] = (Str){ names[i], names[i] ? strlen(names[i]) : 0 };
    MASK_RULES_EACH(rule, rules)
    if (mask_rule_matches(rule, parts, count))
        return true;
    return false;
}

bool mask_rules_match_table(const char *rules, const char *schema, const char *table) {
    return mask_rules_match(rules, (const char *const[]){ schema, table }, 2);
}

bool mask_rules_match_column(const char *rules, const char *schema, const char *table, const char *column) {
    return mask_rules_match(rules, (const char *const[]){ schema, table, column }, 3);
}
