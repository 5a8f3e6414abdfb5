#include "driver/rig.h"

#include <stdlib.h>

#include "driver/kernels.h"

/* More than any GPU has: a driver that claims more is not believed, or given gigabytes. */
enum { MOST_SMS = 4096, MOST_THREADS_PER_SM = 8192 };

void begin_step(const char *name)
{
    tell_text("step", name);
}

CUfunction compile(const char *ptx, const char *name)
{
    CUmodule module = NULL;
    CUfunction function = NULL;

    MUST(cuModuleLoadData, &module, ptx);
    MUST(cuModuleGetFunction, &function, module, name);
    return function;
}

void launch(const struct rig *rig, CUfunction kernel, void **arguments)
{
    MUST(cuLaunchKernel, kernel, rig->blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, NULL, arguments, NULL);
}

/* Twice the blocks that the GPU holds at once, so that every SM fills, drains and fills again. */
static unsigned count_blocks(CUdevice device)
{
    int sms = 0, threads = 0;

    MUST(cuDeviceGetAttribute, &sms, ATTR_MULTIPROCESSOR_COUNT, device);
    MUST(cuDeviceGetAttribute, &threads, ATTR_MAX_THREADS_PER_MULTIPROCESSOR, device);
    if (sms < 1 || sms > MOST_SMS || threads < BLOCK_THREADS || threads > MOST_THREADS_PER_SM)
        tell_wrong("no GPU has %d SMs of %d threads", sms, threads);
    return (unsigned)(2 * sms * (threads / BLOCK_THREADS));
}

void rig_open(struct rig *rig, int index)
{
    CUcontext context = NULL;
    size_t total = 0;

    begin_step("context");
    MUST(cuInit, 0);
    MUST(cuDeviceGet, &rig->device, index);
    rig->blocks = count_blocks(rig->device);
    rig->threads = (size_t)rig->blocks * BLOCK_THREADS;
    rig->size = rig->threads * sizeof(uint32_t);
    MUST(cuCtxCreate_v2, &context, 0, rig->device);

    begin_step("allocate");
    MUST(cuMemGetInfo_v2, &rig->free_memory, &total);
    if (rig->free_memory <= INT64_MAX)
        tell_number("free_memory", (int64_t)rig->free_memory);
    MUST(cuMemAlloc_v2, &rig->in, rig->size);
    MUST(cuMemAlloc_v2, &rig->out, rig->size);

    tell_call("calloc");
    rig->sent = calloc(2, rig->size);
    if (!rig->sent)
        must(CUDA_ERROR_OUT_OF_MEMORY);
    rig->received = rig->sent + rig->threads;
}
