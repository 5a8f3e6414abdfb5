#ifndef SOURCE_SAVED_REPORT_VALUE_H
#define SOURCE_SAVED_REPORT_VALUE_H

#include "model/snapshot.h"
#include "source/saved/clue.h"

/* A GPU's part of a report, as it is being read. */
struct block {
    struct host *host;
    struct gpu *gpu;
    int64_t stated_cores; /* only to be checked: cores are derived */
};

/* Reads a CLUE_VALUE or CLUE_MODE. What does not read beyond doubt stays unavailable. */
void report_value(struct block *block, const struct clue *clue);

#endif
