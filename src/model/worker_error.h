/* How a child failed: an error code, a wrong result, a hang or a crash. */
#ifndef MODEL_WORKER_ERROR_H
#define MODEL_WORKER_ERROR_H

#include "hardware/cuda.h"
#include "model/host.h"

#define SYSINFO_CALL "reading /proc and /sys"

#define SHORT_OF_DESCRIPTORS "file descriptors (ulimit -n)"
#define SHORT_OF_PROCESSES "processes (ulimit -u, or a cgroup's pids.max)"
#define SHORT_OF_ADDRESSES "address space (ulimit -v)"
#define SHORT_OF_MEMORY "memory"

/* The values of wrong_in. */
#define IN_HOST_COPY "host_copy"
#define IN_PEER_COPY "peer_copy"

bool is_error(const struct worker_error *error);
bool is_hang(const struct worker_error *error);
bool is_crash(const struct worker_error *error);
bool was_killed(const struct worker_error *error); /* by a signal that only others send */
enum call failed_call(const struct worker_error *error);

/* The code's name in cuda.h, or NULL. The stub library and old drivers cannot be asked for it. */
const char *cuda_error_name(int64_t code);

/* The text that deviceQuery prints for an error of cuInit, or NULL. */
const char *cuda_error_text(int64_t code);

/* What happened, as a clause: "cuInit gave error 100 (CUDA_ERROR_NO_DEVICE)". */
const char *error_summary(const struct worker_error *error);
const char *probe_error_summary(const struct host *host); /* with the GPU's address */

#endif
