/*
 * Stands in front of the real libcuda, and makes a sound GPU look faulty. It changes only this
 * process's own memory and kernels. The environment chooses:
 *
 *     FLIP=name    flip a bit in what that kernel, or the peer copy ("peer"), has written
 *     BAD_SM=n     that SM gets one bit of the burn wrong, after the round that the host knows
 *     REFUSE=n     the first n kernels of the burn do not compile
 *     TWIN=1       the GPU appears twice, as its own peer
 *     WATCHDOG=1   a launch of over 100 ms fails
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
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

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    static char changed[1 << 16];
    static long refused;
    const char *ptx = image, *hashing = strstr(ptx, "mov.u32 h, t;");
    const char *sm = getenv("BAD_SM"), *refuse = getenv("REFUSE");

    if (hashing && refuse && refused++ < strtol(refuse, NULL, 10))
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (!hashing || !sm)
        return REAL(cuModuleLoadData)(module, image);
    snprintf(changed, sizeof changed,
             "%.*s mov.u32 x, %%smid; setp.eq.u32 p, x, %s; setp.eq.and.u32 p, t, 5, p;"
             "ld.param.u32 x, [rounds]; setp.gt.and.u32 p, x, 16, p; @p xor.b32 d3, d3, 1; %s",
             (int)(hashing - ptx), ptx, sm, hashing);
    return REAL(cuModuleLoadData)(module, changed);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    CUresult result = REAL(cuModuleGetFunction)(function, module, name);

    flipped_kernel = is_flipped(name) ? *function : NULL;
    return result;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    bool timed = getenv("WATCHDOG") && cuCtxSynchronize() == CUDA_SUCCESS;
    int64_t start = now_ms();
    CUresult result = REAL(cuLaunchKernel)(function, grid_x, grid_y, grid_z, block_x, block_y,
                                           block_z, shared_bytes, stream, arguments, extra);

    if (timed && cuCtxSynchronize() == CUDA_SUCCESS && now_ms() - start > 100)
        return CUDA_ERROR_LAUNCH_TIMEOUT;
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
