/* What goes to stderr. */
#ifndef OUTPUT_DIAG_H
#define OUTPUT_DIAG_H

#include "model/verdict.h"

/* The results, gravest first, then the notes. If brief, without evidence and fixes. */
void write_results(const struct verdicts *verdicts, bool brief);
void write_remarks(const char *kind, struct strvec texts);

/* One line on a terminal that says which GPU is being tested. NULL wipes it. */
void write_progress(const struct gpu *gpu, size_t position, size_t count);

#endif
