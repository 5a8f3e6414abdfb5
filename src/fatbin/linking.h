/* What a program or a library links to: other libraries, and versions of CUDA. */
#ifndef FATBIN_LINKING_H
#define FATBIN_LINKING_H

#include "fatbin/sections.h"

/* Reads what the loader would. */
void read_segments(struct reader *reader, const struct elf *elf);

/* Finds the versions that only the file's constants tell. It comes after read_segments. */
void read_versions(struct reader *reader, struct span constants);

#endif
