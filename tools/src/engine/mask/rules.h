/* The rules of the settings mask and hide: names with dots between them, in which * stands for any text. */
#ifndef AGENTDB_ENGINE_MASK_RULES_H
#define AGENTDB_ENGINE_MASK_RULES_H

#include "base/text.h"

#define MASK_RULES_EACH(rule, list) \
    for (Str rule##_rest = str_of(list), rule; str_next_field(&rule##_rest, ',', &(rule));)

/* Case is ignored, so that a rule errs towards covering more. */
INTERNAL bool mask_glob(Str pattern, Str name);

/* Whether a rule names all of these parts, or only the last ones: column, table.column or schema.table.column. A
 * part may hold dots itself. One whose ptr is NULL is not known, and counts as matched. */
INTERNAL bool mask_rule_matches(Str rule, const Str *parts, size_t count);

/* The same for any rule of a list, which may be NULL, and for names that may be. */
INTERNAL bool mask_rules_match_table(const char *rules, const char *schema, const char *table);
INTERNAL bool mask_rules_match_column(const char *rules, const char *schema, const char *table, const char *column);

#endif
