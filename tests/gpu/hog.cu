// Runs a command while holding all of GPU 0's memory but so many MiB. Usage: hog MIB COMMAND
#include <cstdlib>
#include <cuda_runtime.h>
#include <sys/wait.h>

int main(int argc, char **argv)
{
    size_t free_bytes, total;
    void *held;

    if (argc != 3 || cudaMemGetInfo(&free_bytes, &total) != cudaSuccess ||
        cudaMalloc(&held, free_bytes - ((size_t)atoi(argv[1]) << 20)) != cudaSuccess)
        return 99;

    int status = system(argv[2]);
    return WEXITSTATUS(status);
}
