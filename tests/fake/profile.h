/*
 * The fake libcuda answers from the profile that $FAKE_CUDA names, one "key value" to a line:
 *
 *     cuda_version N, count N       what the driver says of itself, and of how many GPUs it has
 *     gpu, gpus N                   add a copy of the last GPU; add copies until there are N
 *     name, uuid, physical_uuid, pci_address, total_memory, free_memory, peers (0 or 1),
 *     device_gbs, h2d_gbs, d2h_gbs, fp32_gflops
 *                                   of the last GPU; a UUID is one byte, repeated
 *     ID VALUE, ID -                give an attribute of the last GPU, or take it away
 *     on CALL[@GPU] ACTION [N]      CALL may also be load or unload
 *     log FILE                      list every call there
 *     ptx FILE                      save the last module's source there
 *
 * The actions are fail N, hang, crash, exit N, print, flood, fork, nonsense N and corrupt.
 * $FAKE_CUDA_NAME names every GPU, with bytes that a line cannot hold.
 */
#ifndef FAKE_PROFILE_H
#define FAKE_PROFILE_H

#include "attrs.h"
#include "base/base.h"

enum { NO_GPU = -1, NAME_SIZE = 300 };

struct fake_gpu {
    char name[NAME_SIZE], pci_address[NAME_SIZE];
    int64_t uuid, physical_uuid, total_memory, free_memory, peers;
    int64_t device_gbs, h2d_gbs, d2h_gbs, fp32_gflops;
    int64_t attrs[ATTR_LIMIT];
};

extern struct profile {
    int64_t cuda_version, count;
    char ptx[NAME_SIZE], log[NAME_SIZE];
    struct fake_gpu gpus[MAX_GPUS];
    int gpu_count;
} profile;

/* What a call has been told to do, beyond those actions that it never sees the end of. */
struct twist {
    int error;
    bool nonsense, corrupt;
    int number;
};

struct twist enter(const char *call, int gpu);

#endif
