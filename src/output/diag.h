/* What goes to stderr. */
#ifndef OUTPUT_DIAG_H
#define OUTPUT_DIAG_H

#include "model/verdict.h"

/* How much stderr must say, given what stdout has shown. */
enum detail {
    DETAIL_ALL,
    DETAIL_NO_HOST_NOTES, /* all but the notes on a host */
    DETAIL_HEADLINES,     /* no evidence and no fixes */
    DETAIL_FIXES,         /* one failure of each kind with its fix, no evidence, and a few notes */
};

/* Whether one reader gets both: they are terminals, or the same file or pipe. */
bool stderr_joins_stdout(void);

/* Writes the failures, gravest first, then the warnings and the notes. */
void write_results(const struct verdicts *verdicts, enum detail detail);

/* Each text gets a line. The kind is "warning: ", "note: " or "". */
void write_remark(const char *kind, const char *text);
void write_remarks(const char *kind, struct strvec texts);

/* Shows on a terminal what is being done, in one line that the next replaces. NULL wipes it. */
void write_progress(const char *text);

#endif
