/* What a program or a library links to: other libraries, and versions of CUDA. */
#ifndef FATBIN_LINKING_H
#define FATBIN_LINKING_H

#include "fatbin/sections.h"

/* Reads what the loader would. */
void read_segments(struct reader *reader, const struct elf *elf);

bool needs_library(const struct binary *binary, const char *start);

/* Reads the file's strings. It comes last, since only a file with kernels is searched for some. */
void read_constants(struct reader *reader, struct span constants);

#endif
