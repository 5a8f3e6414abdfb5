/* The worker: the only process that loads the driver. */
#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

#include <signal.h>

#include "model/query.h"

/* The supervisor sends this when a worker that waits for its next stage may start it. */
#define START_SIGNAL SIGUSR1

/* The descriptors that it gets across an exec, beside CHILD_LINES_FD. */
enum { WORKER_QUERY_FD = 0, WORKER_IMAGE_FD = 4, WORKER_NEXT_QUERY_FD = 5 };

/* Probes, or runs the stages that the query names on one GPU. libcuda is the file to load, or NULL
 * for the host's. */
_Noreturn void worker_run(const struct query *query, const char *libcuda);

void probe(const struct query *query);
void run_stages(const struct query *query);

#endif
