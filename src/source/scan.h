/* Finds snapshot lines amid whatever a launcher has put around them. */
#ifndef SOURCE_SCAN_H
#define SOURCE_SCAN_H

#include "model/line.h"

struct span {
    const char *at;
    size_t length;
};

struct line {
    int64_t version; /* of any other than LINE_VERSION, nothing more is read */
    struct span host, run;
    bool whole;       /* else it was cut or garbled, and nothing more is read */
    struct span body; /* from the record to the semicolon */
    int64_t number, index;
    enum record record; /* RECORD_KINDS for one that only a later cuprobe knows */
    size_t pair_count;
    struct pair {
        struct span key, value;
    } pairs[MAX_LINE / 2];
};

/* Reads the next snapshot line in the text, and moves past it. False if there is none. */
bool line_next(const char **cursor, struct line *line);

/* The lasting text that a host or value spells, or NULL if it is misspelled. */
const char *span_decode(struct span span);

#endif
