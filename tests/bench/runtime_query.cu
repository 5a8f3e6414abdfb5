// The calls that deviceQuery makes for each GPU, without its prose.
#include <cstdio>
#include <cuda_runtime.h>

int main()
{
    int count = 0, driver, runtime, clock, memory_clock;
    cudaDeviceProp properties;

    if (cudaGetDeviceCount(&count) != cudaSuccess)
        return 1;
    for (int gpu = 0; gpu < count; gpu++) {
        if (cudaSetDevice(gpu) || cudaGetDeviceProperties(&properties, gpu) ||
            cudaDriverGetVersion(&driver) || cudaRuntimeGetVersion(&runtime) ||
            cudaDeviceGetAttribute(&clock, cudaDevAttrClockRate, gpu) ||
            cudaDeviceGetAttribute(&memory_clock, cudaDevAttrMemoryClockRate, gpu))
            return 1;
        printf("%s %d %d %d %d\n", properties.name, driver, runtime, clock, memory_clock);
    }
}
