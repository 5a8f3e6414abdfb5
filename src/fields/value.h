/* A value in words. The results hold foreign text as it came: writers make it printable. */
#ifndef FIELDS_VALUE_H
#define FIELDS_VALUE_H

#include "base/str.h"
#include "fields/fields.h"

#define UNAVAILABLE "n/a"

/* For programs: unscaled, and NULL if unavailable. */
const char *value_plain(const struct field *field, struct value value, struct digits *digits);

/* For people: scaled, with its unit, and decoded. */
const char *value_short(const struct field *field, struct value value);

/* The same, and then the plain number where the short form hides it. */
const char *value_long(const struct field *field, struct value value);

/* The number that a name of an enum or mask stands for, or UNKNOWN. */
int64_t constant_named(const struct field *field, const char *name);

const char *unit_name(enum unit unit);

#endif
