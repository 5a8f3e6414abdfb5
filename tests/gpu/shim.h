/* What the parts of the test-only library share. faults.c describes it. */
#ifndef GPU_SHIM_H
#define GPU_SHIM_H

#include <dlfcn.h>
#include <stdlib.h>

#include "worker/libcuda.h"

#define REQUIRED(symbol, ...) CUresult symbol(__VA_ARGS__);
#define OPTIONAL REQUIRED
#include "hardware/cuda_calls.def"

#define REAL(symbol) (__extension__(__typeof__(symbol) *) dlsym(RTLD_NEXT, #symbol))

static inline const char *text_setting(const char *name, const char *fallback)
{
    const char *text = getenv(name);

    return text ? text : fallback;
}

static inline long setting(const char *name)
{
    return strtol(text_setting(name, "-1"), NULL, 0);
}

void before_launch(CUstream stream);
void after_launch(CUstream stream);
bool any_launch_was_long(void);

#endif
