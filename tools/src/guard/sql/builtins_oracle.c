/* Oracle's names, from its SQL Language Reference. A built-in wins over a user's function of the same name.
 * Left out: what reaches files or the network (BFILENAME, the URI types) and what runs XQuery. */
#include "guard/sql/builtins.h"

/* clang-format off */
static const char *const builtins_oracle[] = {
    "abs", "acos", "add_months", "all", "and", "any", "any_value", "approx_count", "approx_count_distinct",
    "approx_count_distinct_agg", "approx_count_distinct_detail", "approx_median", "approx_percentile",
    "approx_percentile_agg", "approx_percentile_detail", "approx_rank", "approx_sum", "as", "ascii", "asciistr", "asin",
    "atan", "atan2", "avg", "between", "bin_to_num", "bit_and_agg", "bit_or_agg", "bit_xor_agg", "bitand",
    "bitmap_bit_position", "bitmap_bucket_number", "bitmap_construct_agg", "bitmap_count", "bitmap_or_agg",
    "boolean_and_agg", "boolean_or_agg", "by", "cardinality", "case", "cast", "ceil", "char", "chartorowid", "checksum",
    "chr", "coalesce", "collation", "collect", "compose", "con_dbid_to_id", "con_guid_to_id", "con_name_to_id",
    "con_uid_to_id", "concat", "connect", "connect_by_root", "convert", "corr", "corr_k", "corr_s", "cos", "cosh",
    "cosine_distance", "count", "covar_pop", "covar_samp", "cume_dist", "current_timestamp", "cursor", "date",
    "decimal", "decode", "decompose", "dense_rank", "distinct", "dump", "else", "empty_blob", "empty_clob", "exists",
    "existsnode", "exp", "extract", "extractvalue", "first_value", "float", "floor", "for", "from", "from_tz",
    "from_vector", "greatest", "group", "group_id", "grouping", "grouping_id", "having", "hextoraw", "in", "initcap",
    "inner_product", "insert", "instr", "instr2", "instr4", "instrb", "instrc", "intersect", "interval", "json_array",
    "json_arrayagg", "json_dataguide", "json_equal", "json_exists", "json_mergepatch", "json_object", "json_objectagg",
    "json_query", "json_scalar", "json_serialize", "json_table", "json_textcontains", "json_transform", "json_value",
    "kurtosis_pop", "kurtosis_samp", "l1_distance", "l2_distance", "lag", "last_day", "last_value", "lateral", "lead",
    "least", "length", "length2", "length4", "lengthb", "lengthc", "like", "listagg", "ln", "lnnvl", "localtimestamp",
    "log", "lower", "lpad", "ltrim", "max", "median", "min", "minus", "mod", "months_between", "multiset", "nanvl",
    "nchar", "nchr", "new_time", "next_day", "nls_charset_decl_len", "nls_charset_id", "nls_charset_name",
    "nls_collation_id", "nls_collation_name", "nls_initcap", "nls_lower", "nls_upper", "nlssort", "not", "nth_value",
    "ntile", "nullif", "number", "numeric", "numtodsinterval", "numtoyminterval", "nvarchar2", "nvl", "nvl2", "on",
    "or", "ora_dst_affected", "ora_dst_convert", "ora_dst_error", "ora_hash", "percent_rank", "percentile_cont",
    "percentile_disc", "power", "powermultiset", "prior", "rank", "ratio_to_report", "raw", "rawtohex", "rawtonhex",
    "regexp_count", "regexp_instr", "regexp_like", "regexp_replace", "regexp_substr", "regr_avgx", "regr_avgy",
    "regr_count", "regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy", "regr_syy", "remainder", "replace",
    "round", "round_ties_to_even", "row_number", "rowidtochar", "rowidtonchar", "rpad", "rtrim", "scn_to_timestamp",
    "select", "set", "sign", "sin", "sinh", "skewness_pop", "skewness_samp", "some", "soundex", "sqrt", "standard_hash",
    "stats_binomial_test", "stats_crosstab", "stats_f_test", "stats_ks_test", "stats_mode", "stats_mw_test",
    "stats_one_way_anova", "stats_t_test_indep", "stats_t_test_indepu", "stats_t_test_one", "stats_t_test_paired",
    "stats_wsr_test", "stddev", "stddev_pop", "stddev_samp", "substr", "substr2", "substr4", "substrb", "substrc",
    "sum", "sys_connect_by_path", "sys_context", "sys_extract_utc", "sys_guid", "sys_typeid", "systimestamp", "table",
    "tan", "tanh", "then", "timestamp", "timestamp_to_scn", "to_approx_count_distinct", "to_approx_percentile",
    "to_binary_double", "to_binary_float", "to_blob", "to_boolean", "to_char", "to_clob", "to_date", "to_dsinterval",
    "to_lob", "to_multi_byte", "to_nchar", "to_nclob", "to_number", "to_single_byte", "to_timestamp", "to_timestamp_tz",
    "to_utc_timestamp_tz", "to_vector", "to_yminterval", "translate", "treat", "trim", "trunc", "tz_offset", "union",
    "unique", "unistr", "update", "upper", "userenv", "validate_conversion", "values", "var_pop", "var_samp", "varchar",
    "varchar2", "variance", "vector_dimension_count", "vector_dims", "vector_distance", "vector_norm",
    "vector_serialize", "vsize", "where", "width_bucket", "with", "xmlagg", "xmlattributes", "xmlcast", "xmlcdata",
    "xmlcolattval", "xmlcomment", "xmlconcat", "xmlelement", "xmlforest", "xmlpi", "xmlserialize",
};
/* clang-format on */

SortedWords builtins_of_oracle(void) {
    return (SortedWords){ builtins_oracle, COUNT_OF(builtins_oracle) };
}
