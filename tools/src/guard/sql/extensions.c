#include "guard/sql/extensions.h"

#include "base/text.h"
#include "guard/words.h"

/* `but` takes names out of a pattern again: those write, run SQL that they are given, or read other tables. */
static const struct {
    const char *name, *pure, *but;
} extensions[] = {
    { "citext",
      "citext citext_* max min regexp_match regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table "
      "replace split_part strpos translate texticlike texticnlike texticregexeq texticregexne",
      "" },
    { "fuzzystrmatch",
      "daitch_mokotoff difference dmetaphone dmetaphone_alt levenshtein levenshtein_less_equal metaphone soundex "
      "text_soundex",
      "" },
    { "hstore",
      "akeys avals defined delete each exist exists_all exists_any fetchval hs_concat hs_contained hs_contains hstore "
      "hstore_to_* isdefined isexists populate_record skeys slice slice_array svals tconvert",
      "" },
    { "intarray",
      "boolop icount idx intarray_del_elem intarray_push_array intarray_push_elem intset intset_subtract "
      "intset_union_elem querytree rboolop sort sort_asc sort_desc subarray uniq",
      "" },
    { "ltree", "index lca ltree2text nlevel subltree subpath text2ltree", "" },
    { "pg_trgm",
      "show_limit show_trgm similarity similarity_dist similarity_op strict_word_similarity* word_similarity*", "" },
    { "pgcrypto", "digest gen_random_bytes gen_random_uuid hmac", "" },
    { "postgis",
      "st_* _st_* box box2d box3d bytea equals geography geometry geometrytype geomfromewkb geomfromewkt json jsonb "
      "path point polygon text postgis_version postgis_full_version postgis_lib_version postgis_geos_version "
      "postgis_proj_version",
      "st_estimatedextent st_estimated_extent st_findextent st_find_extent st_createoverview st_retile st_mapalgebra* "
      "_st_mapalgebra* st_asgdalraster st_fromgdalraster st_setbandpath st_addband st_approx* st_count* _st_count* "
      "st_histogram _st_histogram st_quantile _st_quantile st_summarystats* _st_summarystats* st_value* _st_value*" },
    { "timescaledb", "first histogram interpolate last locf time_bucket time_bucket_gapfill", "" },
    { "unaccent", "unaccent", "" },
    { "uuid-ossp",
      "uuid_generate_v1 uuid_generate_v1mc uuid_generate_v3 uuid_generate_v4 uuid_generate_v5 uuid_nil uuid_ns_dns "
      "uuid_ns_oid uuid_ns_url uuid_ns_x500",
      "" },
    { "vector",
      "array_to_halfvec array_to_sparsevec array_to_vector avg binary_quantize cosine_distance halfvec halfvec_to_* "
      "hamming_distance inner_product jaccard_distance l1_distance l2_distance l2_norm l2_normalize sparsevec "
      "sparsevec_to_* subvector sum vector vector_dims vector_norm vector_to_*",
      "" },
};

static size_t extension_index(Str extension) {
    size_t i = 0;
    while (i < COUNT_OF(extensions) && !str_is(extension, extensions[i].name))
        i++;
    return i;
}

bool extension_is_known(Str extension) {
    return extension_index(extension) < COUNT_OF(extensions);
}

bool extension_function_is_pure(Str extension, Str function) {
    size_t i = extension_index(extension);
    return i < COUNT_OF(extensions) && words_contain(extensions[i].pure, function) &&
           !words_contain(extensions[i].but, function);
}
