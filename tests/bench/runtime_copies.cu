// The three copies of cuprobe --measure, through the CUDA runtime. Prints their rates in GB/s.
#include <algorithm>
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

static double rate(void *to, const void *from, size_t size, cudaMemcpyKind kind)
{
    enum { SAMPLES = 11, COPIES = 10 };
    cudaEvent_t start, stop;
    float ms[SAMPLES];

    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    for (float &sample : ms) {
        check(cudaEventRecord(start));
        for (int i = 0; i < COPIES; i++)
            check(cudaMemcpyAsync(to, from, size, kind));
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&sample, start, stop));
    }
    std::sort(ms, ms + SAMPLES);
    return (double)size * COPIES / ms[SAMPLES / 2] / 1e6;
}

int main()
{
    size_t size = (size_t)2 << 30, host_size = (size_t)128 << 20, free_bytes, total;
    void *a, *b, *pinned;

    check(cudaMemGetInfo(&free_bytes, &total));
    while (size > free_bytes / 4)
        size /= 2;
    host_size = std::min(size, host_size);
    check(cudaMalloc(&a, size));
    check(cudaMalloc(&b, size));
    check(cudaMallocHost(&pinned, host_size));
    check(cudaMemset(a, 0x5a, size));
    printf("%.1f\t", 2 * rate(b, a, size, cudaMemcpyDeviceToDevice));
    printf("%.1f\t", rate(b, pinned, host_size, cudaMemcpyHostToDevice));
    printf("%.1f\n", rate(pinned, a, host_size, cudaMemcpyDeviceToHost));
}
