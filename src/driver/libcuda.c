#include "driver/libcuda.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "driver/find.h"

struct libcuda cuda;

static const struct symbol {
    const char *name;
    void *pointer;
    bool required;
} symbols[] = {
#define REQUIRED(symbol, ...) {#symbol, &cuda.symbol, true},
#define OPTIONAL(symbol, ...) {#symbol, &cuda.symbol, false},
#include "driver/calls.def"
};

void libcuda_load(const char *named)
{
    tell_call("dlopen");

    void *library = libcuda_find(named);
    for (size_t i = 0; i < COUNT(symbols); i++) {
        void *address = dlsym(library, symbols[i].name);

        if (!address && symbols[i].required) {
            char error[64];

            snprintf(error, sizeof error, "it has no %s", symbols[i].name);
            tell_fault("load_error", error);
        }
        /* ISO C has no conversion from void * to a function pointer; POSIX has the same bytes. */
        memcpy(symbols[i].pointer, &address, sizeof address);
    }
}

void must(CUresult result)
{
    const char *text = NULL;

    if (result == CUDA_SUCCESS)
        return;
    /* The code goes out first, and the next call unannounced, so nothing can eclipse the error. */
    tell_error((int)result);
    if (!cuda.cuGetErrorString || cuda.cuGetErrorString(result, &text) != CUDA_SUCCESS)
        text = NULL;
    tell_fault("error_text", text);
}
