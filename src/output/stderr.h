/* Everything that is not data. */
#ifndef OUTPUT_STDERR_H
#define OUTPUT_STDERR_H

#include "model/snapshot.h"

/* The problems, gravest first, then the notes. If brief, without evidence and fixes. */
void write_problems(const struct fleet *fleet, bool brief);

/* One line on a terminal that says which GPU is being tested. NULL wipes it. */
void write_progress(const struct gpu *gpu, size_t position, size_t count);

#endif
