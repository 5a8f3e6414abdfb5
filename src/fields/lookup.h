/* From any spelling of a field's name to the field. */
#ifndef FIELDS_LOOKUP_H
#define FIELDS_LOOKUP_H

#include "fields/fields.h"

/* Adds the field, or all three for a name like maxThreadsDim. Returns what is wrong, or NULL. */
const char *field_lookup(const char *name, struct fields *found);

/* The same, for a list with commas. */
const char *fields_lookup(const char *list, struct fields *found);

/* Whether the pattern is the field's id, or part of one of its names or of its meaning. */
bool field_matches(const struct field *field, const char *pattern);

#endif
