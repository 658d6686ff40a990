/* PostgreSQL's text for a value: arrays, ranges (which stay text), dates, intervals and bytes. The first characters
 * choose the format, the type, and how deeply arrays nest. */
#include "replies.h"

#include "engine/postgres/values.h"

static void fuzz(Call *call, Str input) {
    Result result;
    replies_start(&result, call, &input);
    PostgresType type = { .form = (PostgresForm)fuzz_choice(&input, POSTGRES_INTERVAL + 1), .delimiter = ',' };
    type.nesting = (int)fuzz_choice(&input, 3);
    Value value;
    postgres_read_value(&value, &call->arena, &type, input, result.sink.cell_bytes);
    if (result.sink.columns(&result.sink, &(Column){ STR("value"), "any" }, 1))
        result.sink.row(&result.sink, &value);
    replies_finish(&result, type.nesting || type.form < POSTGRES_INTEGER || type.form > POSTGRES_DECIMAL);
}
