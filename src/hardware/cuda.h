/* The names of libcuda's error codes and calls, as enums. */
#ifndef HARDWARE_CUDA_H
#define HARDWARE_CUDA_H

enum cuda_result {
    CUDA_SUCCESS,
#define CUDA_ERROR(code, name) CUDA_ERROR_##name = (code),
#include "hardware/cuda_errors.def"
#undef CUDA_ERROR
};

enum call {
    CALL_NONE,
    CALL_OTHER,
    CALL_dlopen,
    CALL_SYSINFO, /* no call, but the child that reads /proc and /sys */
#define REQUIRED(symbol, ...) CALL_##symbol,
#define OPTIONAL REQUIRED
#include "hardware/cuda_calls.def"
#undef REQUIRED
#undef OPTIONAL
    CALL_COUNT
};

enum { COMPUTE_MODE_EXCLUSIVE = 1, COMPUTE_MODE_PROHIBITED, COMPUTE_MODE_EXCLUSIVE_PROCESS };

#endif
