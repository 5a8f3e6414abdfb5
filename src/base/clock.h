/* Deadlines, in milliseconds on the monotonic clock. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <time.h>

#include "base/base.h"

#define NEVER INT64_MAX

static inline int64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* How long to sleep on the way to a deadline: a minute at most, so that any type holds it. */
static inline int ms_until(int64_t deadline)
{
    int64_t left = deadline - now_ms();

    return (int)MAX(0, MIN(left, 60000));
}

#endif
