/* Which GPUs other CUDA programs may be using. Each answer is 1, 0 or UNKNOWN. */
#ifndef MODEL_USERS_H
#define MODEL_USERS_H

#include "model/host.h"

int64_t in_use_before_tests(const struct host *host, const struct gpu *gpu);

/* These also count the programs that were seen during the tests, or after them. */
int64_t gpu_was_in_use(const struct host *host, const struct gpu *gpu);
int64_t host_was_in_use(const struct host *host);

/* Why --health takes no context on the GPU, whose half a GiB could fail a job; or NULL. */
const char *why_skip_selftest(const struct host *host, const struct gpu *gpu);

#endif
