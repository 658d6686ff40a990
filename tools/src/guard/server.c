#include "guard/server.h"

#include "base/text.h"
#include "guard/words.h"

/* The first row that holds a name decides. IGNORE_SPACE only turns names of stored functions into built-in ones. */
static const struct {
    const char *names;
    unsigned in_mysql, in_mariadb;
} server_sql_modes[] = {
    { "ansi_quotes ansi db2 maxdb postgresql", MODE_ANSI_QUOTES, MODE_ANSI_QUOTES },
    { "mssql", MODE_ANSI_QUOTES, MODE_ANSI_QUOTES | MODE_BRACKET_NAMES },
    { "oracle", MODE_ANSI_QUOTES, MODE_ANSI_QUOTES | MODE_ORACLE },
    { "no_backslash_escapes", MODE_NO_BACKSLASH_ESCAPES, MODE_NO_BACKSLASH_ESCAPES },
    { "allow_invalid_dates empty_string_is_null error_for_division_by_zero high_not_precedence "
      "ignore_bad_table_options ignore_space interpret_utf8_as_utf8mb4 mysql323 mysql40 no_auto_create_user "
      "no_auto_value_on_zero no_dir_in_create no_engine_substitution no_field_options no_key_options "
      "no_table_options no_unsigned_subtraction no_zero_date no_zero_in_date only_full_group_by "
      "pad_char_to_full_length pipes_as_concat real_as_float simultaneous_assignment strict_all_tables "
      "strict_trans_tables time_round_fractional time_truncate_fractional traditional",
      0, 0 },
    { "*", MODE_UNKNOWN, MODE_UNKNOWN },
};

unsigned server_modes_of_sql_mode(Str sql_mode, bool is_mariadb) {
    unsigned modes = 0;
    for (Str name; str_next_field(&sql_mode, ',', &name);) {
        size_t row = 0;
        while (!words_contain(server_sql_modes[row].names, name))
            row++;
        if (name.len)
            modes |= is_mariadb ? server_sql_modes[row].in_mariadb : server_sql_modes[row].in_mysql;
    }
    return modes;
}
