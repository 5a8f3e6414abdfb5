/* Has the driver compile PTX. */
#include "worker/stages/test_context.h"

enum { COMPILER_THREADS = 8 };

CUfunction function_of(CUmodule module, const char *name)
{
    CUfunction function = NULL;

    MUST(cuModuleGetFunction, &function, module, name);
    return function;
}

CUfunction compile(const char *ptx, const char *name)
{
    CUmodule module = NULL;

    MUST(cuModuleLoadData, &module, ptx);
    return function_of(module, name);
}

CUmodule try_module(const char *ptx)
{
    CUmodule module = NULL;
    CUresult result = TRY(cuModuleLoadData, &module, ptx);

    if (result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
        result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_IMAGE)
        return NULL;
    must(result);
    return module;
}

CUmodule try_module_in_threads(const char *ptx)
{
    CUmodule module = NULL;
    CUjit_option option = JIT_SPLIT_COMPILE;
    union {
        uintptr_t number;
        void *pointer; /* which is how the driver takes any value */
    } threads = {COMPILER_THREADS};

    /* Drivers before CUDA 13 do not know the option. Any other error will come again. */
    if (TRY(cuModuleLoadDataEx, &module, ptx, 1, &option, &threads.pointer) != CUDA_SUCCESS)
        return try_module(ptx);
    return module;
}
