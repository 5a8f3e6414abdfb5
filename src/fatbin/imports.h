/* Whether CUDA's libraries have the symbols that are imported from them. */
#ifndef FATBIN_IMPORTS_H
#define FATBIN_IMPORTS_H

#include "fatbin/files.h"

/* The member that the loader would take for a needed name without looking again, or NULL. */
struct member *find_member(struct member *members, size_t count, const char *name);

/* Marks each library of CUDA's that lacks one. */
void find_lacking_symbols(struct search *search, struct member *members, size_t count);

#endif
