/* The snapshot of this machine, taken by supervised children. */
#ifndef SOURCE_LIVE_LIVE_H
#define SOURCE_LIVE_LIVE_H

#include "model/selector.h"

struct live {
    struct query query;
    struct selectors devices; /* those to test */
    const char *hostname, *sysroot;
    char *libcuda;
    int64_t deadline, timeout_ms;

    /* Called now and then during a self-test, and with NULL at its end. May be NULL. */
    void (*progress)(const struct gpu *gpu, size_t position, size_t count);
};

struct host *live_snapshot(const struct live *live);

#endif
