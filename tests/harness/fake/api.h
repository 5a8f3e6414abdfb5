/* What the parts of the fake's API share. With OLD_DRIVER it is a driver for CUDA 4.0. */
#ifndef FAKE_API_H
#define FAKE_API_H

#include "profile.h"
#include "worker/libcuda.h"

#define REQUIRED(symbol, ...) __attribute__((visibility("default"))) CUresult symbol(__VA_ARGS__);
#define OPTIONAL REQUIRED
#include "hardware/cuda_calls.def"

/* A handle is not its index, so that code which confuses the two fails. */
enum { FIRST_HANDLE = 1000 };

/* Declares twist, and returns the error that the profile wants or that the state calls for. */
#define ENTER(gpu, state_error)                       \
    struct injection injected = enter(__func__, gpu); \
    if (injected.error || (state_error))              \
    return injected.error ? (CUresult)injected.error : (state_error)

#define ENTER_CONTEXT ENTER(current, current == NO_GPU ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS)

/* The bytes of a larger buffer do not all move, which would make the tests slow. */
#define LARGEST_MOVE ((size_t)32 << 20)

/* A large asynchronous copy moves only so many bytes, at the end of each LARGEST_MOVE. */
enum { MOVED_TAIL = 256 };

extern CUresult pending_error; /* of a kernel, which the next wait reports */
extern int current;            /* the GPU of the context */
extern double clock_ms;        /* of the GPU */

/* When the work that is queued in the stream will have ended. */
double *clock_of(CUstream stream);

CUresult device_error(CUdevice device);

/* A device address is the allocation's number and an offset. NULL if the range is out of bounds. */
void *resolve(CUdeviceptr address, size_t size);

void scramble(const uint32_t *in, uint32_t *out, size_t threads);

#endif
