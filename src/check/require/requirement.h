/* --require: FIELD OP VALUE. */
#ifndef CHECK_REQUIRE_REQUIREMENT_H
#define CHECK_REQUIRE_REQUIREMENT_H

#include "base/decimal.h"
#include "fields/fields.h"

/* An operator is the set of outcomes that satisfy it. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_PART = 8 };

struct requirement {
    const char *typed, *sign, *value; /* the whole as it was typed, and its last two parts */
    const struct field *field;
    unsigned accepts;

    /* The right side: another field; or else text; or else a number in the field's unit. */
    const struct field *other;
    const char *text;
    struct decimal number;
};

struct requirements {
    struct requirement *at;
    size_t count;
};

/* Returns what is wrong with the expression, or NULL. */
const char *requirement_parse(const char *text, struct requirement *requirement);

/* A warning if the expression, though valid, is unlikely to mean what it says; or NULL. */
const char *likely_mistake(const struct requirement *requirement);

/* A failure of such a requirement is explained by what is on the bus. */
bool counts_devices(const struct requirement *requirement);

#endif
