/* Recognises a line of a deviceQuery report by its label, in any case, spacing and prefix. */
#ifndef SOURCE_SAVED_CLUE_H
#define SOURCE_SAVED_CLUE_H

#include "model/report.h"

enum clue_kind {
    CLUE_VALUE,
    CLUE_BANNER,
    CLUE_COUNT,
    CLUE_NO_DEVICE,
    CLUE_DEVICE,
    CLUE_MODE,
    CLUE_PEER,
    CLUE_TRAILER,
    CLUE_ERROR,
    CLUE_REASON,
    CLUE_PASS,
    CLUE_FAIL,
};

struct clue {
    enum clue_kind kind;
    const struct report_row *row; /* of a value */
    const char *match, *rest;     /* from the label on, and after it */
    int64_t number;               /* at the label's #, or UNKNOWN */

    /* What stands before the label. A sentence that merely mentions one has more words there. */
    size_t prefix_tokens, prefix_words;
    const char *speaker; /* the "node7:" of a launcher, or NULL */
};

/* NULL if the line has no label. The clue keeps its own copy of the text. */
struct clue *clue_find(const char *line);

#endif
