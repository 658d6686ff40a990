/* The first digit counts 100 to the power of the exponent byte less 193, and each digit is stored plus one. A
 * negative number has that byte inverted and its digits taken from 101, then 102 if there is room: so the bytes
 * sort as the numbers do. */
#include "engine/oracle/number.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "base/number.h"
#include "base/text.h"

enum {
    ORACLE_MAX_PAIRS = 20,
    ORACLE_EXPONENT_BIAS = 193,
    ORACLE_POSITIVE = 0x80, /* alone, it is zero */
    ORACLE_NEGATIVE_END = 102,
    ORACLE_POINT_MIN = -129, /* 1e-130 */
    ORACLE_POINT_MAX = 126,  /* just under 1e126 */
};

/* 0.DIGITS times ten to the power of point. */
typedef struct {
    bool is_negative;
    char digits[2 * ORACLE_MAX_PAIRS];
    int count;
    int64_t point;
} OracleDecimal;

static char oracle_digit_at(const OracleDecimal *decimal, int64_t at) {
    return (char)(at >= 0 && at < decimal->count ? decimal->digits[at] : '0');
}

static ValueKind oracle_add_decimal(Buffer *out, OracleDecimal *decimal) {
    while (decimal->count && decimal->digits[decimal->count - 1] == '0')
        decimal->count--;
    if (decimal->is_negative)
        buffer_add_char(out, '-');
    if (decimal->point <= 0)
        buffer_add_char(out, '0');
    for (int64_t at = decimal->digits[0] == '0'; at < decimal->point; at++)
        buffer_add_char(out, oracle_digit_at(decimal, at));
    if (decimal->count <= decimal->point)
        return VALUE_INTEGER;
    buffer_add_char(out, '.');
    for (int64_t at = decimal->point; at < decimal->count; at++)
        buffer_add_char(out, oracle_digit_at(decimal, at));
    return VALUE_DECIMAL;
}

ValueKind oracle_number_add(Buffer *out, const OracleNumber *number) {
    int pair_count = number->bytes[0] - 1, head = number->bytes[1];
    const uint8_t *pairs = number->bytes + 2;
    if (pair_count < 0 || pair_count > ORACLE_MAX_PAIRS)
        return VALUE_NULL;
    OracleDecimal decimal = { .is_negative = head < ORACLE_POSITIVE };
    if (pair_count == 0 && head == ORACLE_POSITIVE)
        return oracle_add_decimal(out, &decimal);
    if ((pair_count == 0 && head == 0) || (pair_count == 1 && head == UINT8_MAX && pairs[0] == 101)) {
        buffer_add_string(out, decimal.is_negative ? "-Infinity" : "Infinity");
        return VALUE_FLOAT;
    }
    pair_count -= decimal.is_negative && pair_count && pairs[pair_count - 1] == ORACLE_NEGATIVE_END;
    decimal.point = 2 * ((decimal.is_negative ? UINT8_MAX - head : head) - ORACLE_EXPONENT_BIAS + 1);
    for (int i = 0; i < pair_count; i++) {
        int pair = decimal.is_negative ? 101 - pairs[i] : pairs[i] - 1;
        if (pair < (i == 0) || pair > 99)
            return VALUE_NULL;
        decimal.digits[decimal.count++] = (char)('0' + pair / 10);
        decimal.digits[decimal.count++] = (char)('0' + pair % 10);
    }
    return pair_count ? oracle_add_decimal(out, &decimal) : VALUE_NULL;
}

/* The digits come without zeros at either end. */
static bool oracle_read_decimal(Str text, OracleDecimal *decimal) {
    *decimal = (OracleDecimal){ .is_negative = str_take(&text, "-") };
    Str mantissa, exponent;
    int64_t power = 0, zeros = 0;
    if (str_cut(text, 'e', &mantissa, &exponent) || str_cut(text, 'E', &mantissa, &exponent)) {
        str_take(&exponent, "+");
        if (!number_to_integer(exponent, &power) || power < INT32_MIN || power > INT32_MAX)
            return false;
    }
    bool in_fraction = false;
    for (size_t i = 0; i < mantissa.len; i++) {
        char c = mantissa.ptr[i];
        if (c == '.') {
            in_fraction = true;
        } else if (c == '0' && !decimal->count) {
            power -= in_fraction;
        } else if (c == '0') {
            power += !in_fraction;
            zeros++;
        } else {
            if (decimal->count + zeros >= (int64_t)sizeof decimal->digits)
                return false;
            for (; zeros; zeros--)
                decimal->digits[decimal->count++] = '0';
            decimal->digits[decimal->count++] = c;
            power += !in_fraction;
        }
    }
    decimal->point = power;
    return true;
}

bool oracle_number_parse(Str text, OracleNumber *number) {
    OracleDecimal decimal;
    *number = (OracleNumber){ { 1, ORACLE_POSITIVE } };
    if (!oracle_read_decimal(text, &decimal))
        return false;
    if (!decimal.count)
        return true;
    int lead = decimal.point % 2 != 0; /* a zero in front, so that the point falls between pairs */
    int pair_count = (lead + decimal.count + 1) / 2;
    if (pair_count > ORACLE_MAX_PAIRS || decimal.point < ORACLE_POINT_MIN || decimal.point > ORACLE_POINT_MAX)
        return false;

    int head = (int)(decimal.point + lead) / 2 - 1 + ORACLE_EXPONENT_BIAS;
    uint8_t *next = number->bytes + 1;
    *next++ = (uint8_t)(decimal.is_negative ? UINT8_MAX - head : head);
    for (int at = -lead; at < decimal.count; at += 2) {
        int pair = 10 * (oracle_digit_at(&decimal, at) - '0') + oracle_digit_at(&decimal, at + 1) - '0';
        *next++ = (uint8_t)(decimal.is_negative ? 101 - pair : pair + 1);
    }
    if (decimal.is_negative && pair_count < ORACLE_MAX_PAIRS)
        *next++ = ORACLE_NEGATIVE_END;
    number->bytes[0] = (uint8_t)(next - number->bytes - 1);
    return true;
}

#endif
