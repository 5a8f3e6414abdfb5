/* --require: FIELD OP VALUE. */
#ifndef CHECK_REQUIRE_REQUIREMENT_H
#define CHECK_REQUIRE_REQUIREMENT_H

#include "base/decimal.h"
#include "fields/fields.h"

/* How a value may relate to the right side. An operator is the set of these that satisfy it. */
enum relation { IS_LESS = 1 << 0, IS_EQUAL = 1 << 1, IS_GREATER = 1 << 2, IS_PART = 1 << 3 };

struct requirement {
    const char *typed;        /* the whole expression */
    const char *sign, *value; /* its operator and its right side, as they were typed */
    const struct field *field;
    unsigned accepts; /* enum relation */

    /* The right side is another field; or else a text; or else a number in the field's unit. */
    const struct field *other;
    const char *text;
    struct decimal number;
};

/* Whether the operator is <, <=, > or >=. */
static inline bool needs_an_order(const struct requirement *requirement)
{
    unsigned sides = requirement->accepts & (IS_LESS | IS_GREATER);

    return sides == IS_LESS || sides == IS_GREATER;
}

struct requirements {
    struct requirement *at;
    size_t count;
};

/* Returns what is wrong with the expression, or NULL. */
const char *requirement_parse(const char *text, struct requirement *requirement);

/* Returns a warning if the expression is valid but unlikely to mean what it says, or else NULL. */
const char *likely_mistake(const struct requirement *requirement);

/* Whether it is about device_count. If so, what is on the bus explains its failure. */
bool counts_devices(const struct requirement *requirement);

#endif
