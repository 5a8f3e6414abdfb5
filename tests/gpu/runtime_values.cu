// Prints "GPU field value" for all that the CUDA runtime reports, by the runtime's own names.
// members.inc and attributes.inc list what the installed headers have.
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

template <typename T> static void show(int gpu, const char *name, T value)
{
    // cuprobe gives the driver's int, which the runtime sometimes calls unsigned.
    printf("%d %s %lld\n", gpu, name, sizeof value == 4 ? (long long)(int)value : (long long)value);
}

template <size_t N> static void show(int gpu, const char *name, int (&values)[N], int)
{
    for (size_t i = 0; i < N; i++)
        printf("%d %s[%zu] %d\n", gpu, name, i, values[i]);
}

int main()
{
    int count, version, value;

    check(cudaGetDeviceCount(&count));
    check(cudaDriverGetVersion(&version));
    printf("0 device_count %d\n0 cuda_version %d.%d\n", count, version / 1000, version % 1000 / 10);
    for (int gpu = 0; gpu < count; gpu++) {
        cudaDeviceProp properties;
        const char *separator = "";

        check(cudaGetDeviceProperties(&properties, gpu));
        printf("%d name %s\n", gpu, properties.name);
#define MEMBER(name) show(gpu, #name, properties.name);
#define ARRAY(name) show(gpu, #name, properties.name, 0);
#include "members.inc"
#define ATTRIBUTE(name)                                           \
    if (cudaDeviceGetAttribute(&value, name, gpu) == cudaSuccess) \
        show(gpu, #name, value);
#include "attributes.inc"

        printf("%d peers ", gpu);
        for (int peer = 0; peer < count; peer++) {
            check(cudaDeviceCanAccessPeer(&value, gpu, peer));
            if (value) {
                printf("%s%d", separator, peer);
                separator = ",";
            }
        }
        puts(*separator ? "" : "none");
    }
}
