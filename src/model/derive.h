/* What follows from a GPU's facts. Each is UNKNOWN or NULL where an input is missing or absurd. */
#ifndef MODEL_DERIVE_H
#define MODEL_DERIVE_H

#include "hardware/arch.h"
#include "model/host.h"

struct capability gpu_capability(const struct gpu *gpu);
int64_t gpu_cores(const struct gpu *gpu);

/* The peaks are in GFLOP/s and GB/s. */
int64_t gpu_peak_fp32(const struct gpu *gpu);
int64_t gpu_peak_fp64(const struct gpu *gpu);
int64_t gpu_peak_bandwidth(const struct gpu *gpu);

int64_t gpu_is_mig(const struct gpu *gpu);
const char *gpu_uuid(const struct gpu *gpu); /* with its GPU- or MIG- */

/* That of the whole card. A MIG instance has another of its own. */
const char *gpu_physical_uuid(const struct gpu *gpu);

/* Returns how many attributes the GPU answered. */
size_t count_attrs(const struct gpu *gpu);

/* Whether a list such as "1,2,3" has the index. */
bool list_has(const char *list, int64_t index);

#endif
