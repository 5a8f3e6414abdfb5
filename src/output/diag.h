/* What goes to stderr. */
#ifndef OUTPUT_DIAG_H
#define OUTPUT_DIAG_H

#include "model/verdict.h"

/* How much stderr must say, given what stdout has shown. */
enum detail {
    DETAIL_ALL,
    DETAIL_HEADLINES, /* no evidence and no fixes */
    DETAIL_FIXES, /* the first failure of each cause and action, with its fix; and a few notes */
};

/* The failures, gravest first, then the warnings and the notes. */
void write_results(const struct verdicts *verdicts, enum detail detail, bool with_host_notes);
void write_remarks(const char *kind, struct strvec texts);

/* One line on a terminal that says what is being done. NULL wipes it. */
void write_progress(const char *text);

#endif
