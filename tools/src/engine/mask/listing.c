#include "engine/mask/listing.h"

#include "engine/mask/rules.h"
#include "guard/sql/names.h"

const MaskListing *listing_of(const Veil *veil, const OutlineRelation *relation) {
    const MaskDialect *dialect = mask_dialect(veil->session);
    const char *schema = relation->schema || !dialect->surveys_one_schema ? relation->schema
                                                                          : str_of(veil->session->target->database).ptr;
    for (const MaskListing *listing = dialect->listings; veil->hide && listing->name; listing++)
        if (str_is_nocase(str_of(relation->name), listing->name) &&
            (schema ? str_is_nocase(str_of(schema), listing->schema)
                    : strcmp(listing->schema, "information_schema") != 0))
            return listing;
    return NULL;
}

/* What a backslash means depends on the server's modes, so any character may stand for it. */
static void listing_add_match(Buffer *out, const Veil *veil, const char *column, Str glob) {
    const char *lower = mask_dialect(veil->session)->lower;
    Buffer pattern = { .arena = veil->arena };
    for (const char *c = glob.ptr; c < glob.ptr + glob.len; c++) {
        buffer_add_string(&pattern, strchr("%_!", *c) ? "!" : "");
        buffer_add_char(&pattern, (char)(*c == '*' ? '%' : *c == '\\' ? '_' : *c));
    }
    buffer_printf(out, "%s(%s) LIKE %s(%s) ESCAPE '!'", lower, column, lower,
                  sql_quoted(veil->arena, '\'', buffer_text(&pattern).ptr));
}

static void listing_leave_out(Buffer *out, const Veil *veil, const MaskListing *listing, Str schema, Str table) {
    buffer_add(out, STR(" AND NOT ("));
    listing_add_match(out, veil, listing->name_column, table);
    if (schema.len) {
        buffer_add(out, STR(" AND "));
        listing_add_match(out, veil, listing->schema_column, schema);
    }
    buffer_add_char(out, ')');
}

/* The rules hold for tables that the survey has not seen, and the survey knows those that partitions lead to. */
void listing_add_query(Buffer *out, const Veil *veil, const MaskListing *listing) {
    const MaskSurvey *survey = survey_of(veil->session, NULL);
    buffer_printf(out, "SELECT * FROM %s.%s WHERE 1 = 1", listing->schema, listing->name);
    MASK_RULES_EACH(rule, veil->hide) {
        listing_leave_out(out, veil, listing, STR(""), rule);
        for (size_t dot = 1; dot < rule.len; dot++)
            if (rule.ptr[dot] == '.')
                listing_leave_out(out, veil, listing, (Str){ rule.ptr, dot }, str_skip(rule, dot + 1));
    }
    for (size_t i = 0; survey && i < survey->hidden_count; i++) {
        MaskName name = survey->hidden[i];
        if (!mask_rules_match_table(veil->hide, name.schema, name.table))
            listing_leave_out(out, veil, listing, str_of(name.schema), str_of(name.table));
    }
}
