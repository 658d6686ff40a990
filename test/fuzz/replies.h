/* For the targets that play a server: whatever it sends, the rows of an answer are JSON and its text is UTF-8. */
#ifndef AGENTDB_TEST_FUZZ_REPLIES_H
#define AGENTDB_TEST_FUZZ_REPLIES_H

#include "fuzz.h"

#include "render/result.h"

/* Takes a byte of the input, which chooses the format and whether the caps are tight. */
INLINE void replies_start(Result *result, Call *call, Str *input) {
    size_t choice = fuzz_choice(input, 2 * (FORMAT_TABLE + 1)), is_tight = choice > FORMAT_TABLE;
    result_start(result, call,
                 (ResultOptions){ .format = (Format)(choice % (FORMAT_TABLE + 1)),
                                  .max_rows = 2 * is_tight,
                                  .max_cell_chars = 5 * is_tight,
                                  .wants_rows = true,
                                  .wants_text = true });
}

/* is_checked: the engine does not simply take the server's word for what a number looks like. */
INLINE void replies_finish(Result *result, bool is_checked) {
    if (!result_finish(result) || !result->rows.ptr || !is_checked)
        return;
    JsonError error;
    EXPECT(json_parse(&result->call->arena, result->rows, &error) || strstr(error.message, "deep"));
    EXPECT(utf8_is_valid(result->text));
}

#endif
