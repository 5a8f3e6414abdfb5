/* The evidence in /proc, /sys, /dev and the environment. Gathering it changes nothing. */
#ifndef SOURCE_LIVE_SURVEY_H
#define SOURCE_LIVE_SURVEY_H

#include "model/line.h"

struct survey {
    const char *sysroot; /* or NULL */
    unsigned needs;
    bool open_nodes; /* which can wake or stall a GPU, so only an error of the driver's warrants it
                      */
};

/* A body for child_start, whose argument is a struct survey. */
_Noreturn void become_surveyor(const void *argument);

void survey_bus(struct pen *pen);

#endif
