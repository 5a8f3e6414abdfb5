/* The worker: the only process that loads the driver. */
#ifndef DRIVER_WORKER_H
#define DRIVER_WORKER_H

#include "model/query.h"

/* The descriptors that the front gives it. The query comes that way only across an exec. */
enum { WORKER_QUERY_FD = 0, WORKER_LINES_FD = 3, WORKER_IMAGE_FD = 4 };

/* Probes, or with NEED_TEST tests one GPU. libcuda is the file to load, or NULL for the host's. */
_Noreturn void worker_run(const struct query *query, const char *libcuda);

void probe(const struct query *query);
void self_test(int index, bool and_measure);

#endif
