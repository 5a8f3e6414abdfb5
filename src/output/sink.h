/* Where the data goes: stdout, or a file that no reader ever sees half of. */
#ifndef OUTPUT_SINK_H
#define OUTPUT_SINK_H

#include <signal.h>
#include <stdio.h>

#include "base/base.h"

struct sink {
    FILE *out;
    const char *path;
    char *temporary; /* NULL when writing in place */
    sigset_t mask;
};

/* Each returns what went wrong, or NULL. A NULL path is stdout. */
const char *sink_check(const char *path);
const char *sink_open(struct sink *sink, const char *path);
const char *sink_close(struct sink *sink);

#endif
