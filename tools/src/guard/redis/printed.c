#include "guard/redis/printed.h"

#include "base/text.h"
#include "guard/words.h"

/* In these, every word is a name. In any other command only the first is taken for one, and a value stays as written.
 */
static const char printed_naming_commands[] =
    "del exists hdel hexists hget hmget hstrlen memory mget object rename renamenx "
    "sismember smismember srem touch unlink xinfo zmscore zrank zrem zscore";

static bool printed_spells_utf8(Str hex) {
    size_t count = hex.len / 2, length = 1;
    for (size_t at = 0; at < count && length; at += length) {
        char character[4];
        size_t size = count - at < sizeof character ? count - at : sizeof character;
        for (size_t i = 0; i < size; i++)
            character[i] = char_from_hex(hex.ptr + 2 * (at + i));
        length = utf8_decode((Str){ character, size }, &(uint32_t){ 0 });
    }
    return length > 0;
}

void printed_decode_name(Str *words, size_t count, char *bytes) {
    Str *word = &words[count - 1], hex = *word;
    if (count < 2 || !str_take(&hex, "\\x") || hex.len % 2 ||
        (count > 2 && !words_contain(printed_naming_commands, words[0])))
        return;
    for (size_t i = 0; i < hex.len; i++)
        if (char_hex_value(hex.ptr[i]) < 0)
            return;
    if (printed_spells_utf8(hex))
        return;
    word->len = hex.len / 2;
    for (size_t i = 0; i < word->len; i++)
        bytes[i] = char_from_hex(hex.ptr + 2 * i);
    memset(bytes + word->len, 0, word->len + strlen("\\x"));
}
