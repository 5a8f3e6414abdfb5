/*
 * The least that any program must do to learn whether CUDA works: call cuInit. With the argument
 * "kernel", the least to learn whether a GPU works: also make a context, and run an empty kernel.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void *library;

static void find(void *pointer, const char *name)
{
    void *address = dlsym(library, name);

    if (!address)
        exit(EXIT_FAILURE);
    memcpy(pointer, &address, sizeof address);
}

static bool run_empty_kernel(void)
{
    static const char ptx[] = ".version 3.2\n.target sm_20\n.address_size 64\n"
                              ".entry empty() { ret; }\n";
    int (*get_device)(int *device, int index);
    int (*create_context)(void **context, unsigned flags, int device);
    int (*load_module)(void **module, const void *image);
    int (*get_function)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  void *stream, void **arguments, void **extra);
    int (*synchronize)(void);
    void *context, *module, *kernel;
    int device;

    find(&get_device, "cuDeviceGet");
    find(&create_context, "cuCtxCreate_v2");
    find(&load_module, "cuModuleLoadData");
    find(&get_function, "cuModuleGetFunction");
    find(&launch, "cuLaunchKernel");
    find(&synchronize, "cuCtxSynchronize");
    return get_device(&device, 0) == 0 && create_context(&context, 0, device) == 0 &&
           load_module(&module, ptx) == 0 && get_function(&kernel, module, "empty") == 0 &&
           launch(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) == 0 && synchronize() == 0;
}

int main(int argc, char **argv)
{
    int (*init)(unsigned flags);

    library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return EXIT_FAILURE;
    find(&init, "cuInit");
    if (init(0) != 0)
        return EXIT_FAILURE;
    if (argc > 1 && !strcmp(argv[1], "kernel"))
        return run_empty_kernel() ? EXIT_SUCCESS : EXIT_FAILURE;
    return EXIT_SUCCESS;
}
