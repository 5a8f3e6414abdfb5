/* What is usual among the values of one field, and what is odd beside that. */
#ifndef COMPARE_VOTE_H
#define COMPARE_VOTE_H

#include "fields/fields.h"

struct vote {
    struct value usual; /* unavailable if every value is */
    bool tie;
    int64_t fastest; /* of a measured rate, at one GPU index; 0 if there is none */
};

enum tie_rule {
    TIE_TO_GREATEST, /* the greatest number or version wins, since faults lower numbers */
    TIE_TO_FIRST,
};

/* Returns the commonest of the known values, or the median of a measured rate. */
struct vote vote(const struct field *field, const struct value *values, size_t count,
                 enum tie_rule tie_rule);

/* Returns the value beside which this one is odd, or an unknown value if it is not odd. */
struct value held_against(const struct field *field, struct value value, const struct vote *norm);

#endif
