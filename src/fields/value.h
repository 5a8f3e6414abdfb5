/* A value in words. The results hold foreign text as it came: writers make it printable. */
#ifndef FIELDS_VALUE_H
#define FIELDS_VALUE_H

#include "base/str.h"
#include "fields/fields.h"

#define UNAVAILABLE "n/a"

/* The form for programs is unscaled, and NULL if unavailable. It may point into the digits. */
const char *value_plain(const struct field *field, struct value value, struct digits *digits);

/* The form for people is scaled or decoded, and has its unit. */
const char *value_short(const struct field *field, struct value value);

/* The long form adds the plain number where the short form hides it. */
const char *value_long(const struct field *field, struct value value);

/* Two values that differ have their short forms, unless only their long forms tell them apart. */
struct contrast {
    const char *first, *second;
};
struct contrast contrast(const struct field *field, struct value first, struct value second);

/* These translate the constants of an enum or a mask. They return UNKNOWN or NULL for others. */
int64_t constant_named(const struct field *field, const char *name);
const char *constant_name(const struct field *field, int64_t number);

const char *unit_name(enum unit unit);

#endif
