/* Supervised children: whatever one of them does, the front gets an answer by its deadline. */
#ifndef SOURCE_LIVE_CHILD_H
#define SOURCE_LIVE_CHILD_H

#include "model/snapshot.h"

struct child;

/*
 * Forks and runs body, which writes snapshot lines to WORKER_LINES_FD and exits. Its facts go into
 * the host. If it fails to start, crashes or is stopped, that goes into *fault.
 */
struct child *child_start(struct host *host, const struct fault **fault,
                          void (*body)(const void *argument), const void *argument);

/* Listens to every child until this one has answered, which is true, or the time has come. */
bool child_wait(const struct child *child, int64_t until);

/* Unless it has answered, kills the child and records that it outstayed the timeout. */
void child_stop(struct child *child, int64_t timeout_ms);

#endif
