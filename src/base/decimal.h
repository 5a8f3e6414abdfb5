/* Numbers like 1.755, kept exact so that 1.755 GHz equals 1755000 kHz. */
#ifndef BASE_DECIMAL_H
#define BASE_DECIMAL_H

#include "base/base.h"

enum { MILLION = 1000000 };

struct decimal {
    int64_t whole, millionths; /* whole + millionths / MILLION, with 0 <= millionths < MILLION */
};

/* False for no number, one that overflows, or one with more than six decimals. */
bool parse_decimal(const char **cursor, struct decimal *number);

/* The whole text, as at most 2^31 - 1 seconds, rounded up. */
bool parse_milliseconds(const char *text, int64_t *ms);

/* Multiplies by a factor of at most 2^40. False on overflow. */
bool decimal_scale(struct decimal *number, int64_t factor);

int decimal_order(struct decimal a, struct decimal b);

#endif
