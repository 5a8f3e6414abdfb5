/* What is usual among the values of one field. */
#ifndef COMPARE_VOTE_H
#define COMPARE_VOTE_H

#include "fields/fields.h"

struct vote {
    struct value usual; /* unavailable if every value is */
    bool tie;
    int64_t fastest; /* of a measured rate, at one GPU index */
};

bool same_value(struct value a, struct value b);

/*
 * The commonest value, or the median of a measured rate. A tie goes to the greatest number or
 * version, since faults lower numbers; or, with first_wins, to the first value.
 */
struct vote vote(const struct field *field, const struct value *values, size_t count,
                 bool first_wins);

/* Whether a known value is odd beside the usual one. */
bool is_odd(const struct field *field, struct value value, const struct vote *norm);

/* The value beside which an odd one is odd. */
struct value held_against(const struct field *field, struct value value, const struct vote *norm);

#endif
