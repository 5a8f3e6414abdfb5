/* From any spelling of a field's name to the field, and advice for nvidia-smi's spellings. */
#ifndef FIELDS_LOOKUP_H
#define FIELDS_LOOKUP_H

#include "fields/fields.h"

/* Adds the field, or all three for a name like maxThreadsDim. Returns what is wrong, or NULL. */
const char *field_lookup(const char *name, struct fields *found);

/* Does the same for each name of a list with commas. */
const char *fields_lookup(const char *list, struct fields *found);

/* Whether the pattern is the field's id, or part of one of its names or of its meaning. */
bool field_matches(const struct field *field, const char *pattern);

/* Returns the name of the field that means exactly what nvidia-smi's query name does, or NULL. */
const char *nvidia_smi_synonym(const char *name);

/* Returns what to use in place of another of nvidia-smi's query names or flags, or NULL. */
const char *nvidia_smi_advice(const char *name);

#endif
