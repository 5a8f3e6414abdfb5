/*
 * Stands in front of the real libcuda, and makes a sound GPU look faulty. It changes only this
 * process's own memory and kernels. The environment chooses:
 *
 *     FLIP=name      flip a bit in what that kernel, or the peer copy ("peer"), has written
 *     KERNEL=name    the kernel of --smtest or --burn that the next two change
 *     BAD_SM=n       that SM gets one bit of one result wrong, in round BAD_ROUND
 *     ZEROS=1        every result is zero, on all SMs
 *     CAPABILITY=75  the GPU claims that capability, and so gets the kernels for it
 *     REFUSE=n       the first n kernels of the burn do not compile
 *     TWIN=1         the GPU appears twice, as its own peer
 *     WATCHDOG=1     a launch of over 100 ms fails
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worker/libcuda.h"

#define REQUIRED(symbol, ...) CUresult symbol(__VA_ARGS__);
#define OPTIONAL REQUIRED
#include "hardware/cuda_calls.def"

#define REAL(symbol) (__extension__(__typeof__(symbol) *) dlsym(RTLD_NEXT, #symbol))

enum { FLIPPED_OFFSET = 0x1230, FLIPPED_BIT = 0x400 };

static CUfunction flipped_kernel;

static bool is_flipped(const char *name)
{
    const char *flipped = getenv("FLIP");

    return flipped && strcmp(flipped, name) == 0;
}

static void flip(CUdeviceptr start)
{
    uint32_t word = 0;

    cuCtxSynchronize();
    cuMemcpyDtoH_v2(&word, start + FLIPPED_OFFSET, sizeof word);
    word ^= FLIPPED_BIT;
    cuMemcpyHtoD_v2(start + FLIPPED_OFFSET, &word, sizeof word);
    cuCtxSynchronize();
}

static long setting(const char *name)
{
    const char *text = getenv(name);

    return text ? strtol(text, NULL, 10) : -1;
}

/* Each result passes through the register "value" on its way into the hash. */
static const char *plant_fault(const char *ptx)
{
    static const char fold[] = "xor.b32 hash, hash, value;";
    static char changed[1 << 18];
    char *end = changed;
    bool is_first = true;

    for (const char *next; (next = strstr(ptx, fold));
         ptx = next + strlen(fold), is_first = false) {
        end += sprintf(end, "%.*s", (int)(next - ptx), ptx);
        if (getenv("ZEROS"))
            end = stpcpy(end, "mov.b32 value, 0;");
        else if (is_first)
            end +=
                sprintf(end,
                        "mov.u32 tmp, %%smid; setp.eq.u32 p, tmp, %ld; setp.eq.and.u32 p, t, 5, p;"
                        "setp.eq.and.u32 p, round, %ld, p; @p xor.b32 value, value, 1;",
                        setting("BAD_SM"), setting("BAD_ROUND"));
        end = stpcpy(end, fold);
    }
    stpcpy(end, ptx);
    return changed;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    static long refused;
    char title[64];

    if (strstr(image, ".entry burn") && refused++ < setting("REFUSE"))
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    snprintf(title, sizeof title, "// Kernel %s. ", getenv("KERNEL") ? getenv("KERNEL") : "");
    return REAL(cuModuleLoadData)(module, strstr(image, title) ? plant_fault(image) : image);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute id, CUdevice device)
{
    CUresult result = REAL(cuDeviceGetAttribute)(value, id, device);

    if (getenv("CAPABILITY") && id == ATTR_COMPUTE_CAPABILITY_MAJOR)
        *value = (int)setting("CAPABILITY") / 10;
    if (getenv("CAPABILITY") && id == ATTR_COMPUTE_CAPABILITY_MINOR)
        *value = (int)setting("CAPABILITY") % 10;
    return result;
}

/* Events time each launch in its own stream, since waiting for it would keep two streams apart. */
static struct watch {
    CUevent start, end;
    bool is_set;
} watches[1024];

static bool any_launch_was_long(struct watch **free_watch)
{
    for (struct watch *watch = watches + COUNT(watches); watch-- > watches;) {
        float ms = 0;

        if (watch->is_set && cuEventElapsedTime(&ms, watch->start, watch->end) == CUDA_SUCCESS)
            watch->is_set = false;
        if (ms > 100)
            return true;
        *free_watch = watch->is_set ? *free_watch : watch;
    }
    return false;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    CUresult result = REAL(cuModuleGetFunction)(function, module, name);

    if (is_flipped(name))
        flipped_kernel = *function;
    return result;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    struct watch *watch = NULL;

    if (getenv("WATCHDOG") && any_launch_was_long(&watch))
        return CUDA_ERROR_LAUNCH_TIMEOUT;
    if (watch && !watch->start) {
        cuEventCreate(&watch->start, 0);
        cuEventCreate(&watch->end, 0);
    }
    if (watch)
        cuEventRecord(watch->start, stream);

    CUresult result = REAL(cuLaunchKernel)(function, grid_x, grid_y, grid_z, block_x, block_y,
                                           block_z, shared_bytes, stream, arguments, extra);
    if (watch)
        watch->is_set = cuEventRecord(watch->end, stream) == CUDA_SUCCESS;

    /* In the memory test, after the sweep that inverts the first range. */
    if (function == flipped_kernel &&
        (!is_flipped("memtest") ||
         (grid_x > 1 && *(uint64_t *)arguments[1] == 0 && *(uint32_t *)arguments[4] == 3)))
        flip(*(CUdeviceptr *)arguments[is_flipped("scramble")]);
    return result;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t size, CUstream stream)
{
    CUresult result = REAL(cuMemcpyPeerAsync)(to, to_context, from, from_context, size, stream);

    if (is_flipped("peer")) {
        cuCtxSynchronize();
        cuCtxSetCurrent(to_context);
        flip(to);
        cuCtxSetCurrent(from_context);
    }
    return result;
}

CUresult cuDeviceGetCount(int *count)
{
    CUresult result = REAL(cuDeviceGetCount)(count);

    *count = getenv("TWIN") ? 2 : *count;
    return result;
}

CUresult cuDeviceGet(CUdevice *device, int index)
{
    return REAL(cuDeviceGet)(device, getenv("TWIN") ? 0 : index);
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    CUresult result = REAL(cuDeviceCanAccessPeer)(can, device, peer);

    *can |= getenv("TWIN") != NULL;
    return result;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    return getenv("TWIN") ? CUDA_SUCCESS : REAL(cuCtxEnablePeerAccess)(peer, flags);
}
