/* The fleet while files are being read into it, and the limits on its size. */
#ifndef SOURCE_SAVED_INTAKE_H
#define SOURCE_SAVED_INTAKE_H

#include "model/snapshot.h"

struct intake {
    struct fleet *fleet;
    const char *origin;  /* the file being read */
    const char *refusal; /* once set, reading stops and the run is refused */
    size_t gpus, other_records;
};

void intake_refuse(struct intake *intake, const char *pattern, ...) PRINTF_LIKE(2);

struct host *intake_host(struct intake *intake, const char *name, const char *run);

/* Counts records that a host has gained. */
void intake_count(struct intake *intake, size_t gpus, size_t other_records);

#endif
