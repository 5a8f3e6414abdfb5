#include "worker/worker.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "snapshot/line_writer.h"
#include "worker/libcuda.h"

/*
 * Settings that jobs and debugging sessions leave behind. They would slow a test, stop its kernels
 * from compiling, or turn an error into a hang. Those that choose the GPUs or limit a job's share
 * of one, as under MPS, stay.
 */
static const char *const job_settings[] = {
    "CUDA_AUTO_BOOST",
    "CUDA_BINARY_LOADER_THREAD_COUNT",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_DEVICE_WAITS_ON_EXCEPTION",
    "CUDA_DISABLE_JIT",
    "CUDA_DISABLE_PERF_BOOST",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_ENABLE_COREDUMP_ON_EXCEPTION",
    "CUDA_ENABLE_USER_TRIGGERED_COREDUMP",
    "CUDA_FORCE_JIT",
    "CUDA_FORCE_PRELOAD_LIBRARIES",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_INJECTION64_PATH",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_MODULE_LOADING",
    "CUDA_SCALE_LAUNCH_QUEUES",
};

static _Noreturn void test_gpu(const struct query *query, const char *libcuda)
{
    for (size_t i = 0; i < COUNT(job_settings); i++)
        unsetenv(job_settings[i]);
    emit_start(query->tested_gpu);
    libcuda_load(libcuda);
    run_stages(query);
    emit_end();
}

/* The probe keeps the caller's settings, since it is to fail where the caller's programs do. */
static _Noreturn void probe_gpus(const struct query *query, const char *libcuda)
{
    emit_start(NO_GPU);
    libcuda_load(libcuda);
    probe(query);
    if (query->keeps_cuda_started)
        emit_end_and_stay();
    emit_end();
}

void worker_run(const struct query *query, const char *libcuda)
{
    prctl(PR_SET_NAME, "cuprobe-worker");
    /* libcuda may start nvidia-modprobe, which has no business with the pipe. */
    fcntl(CHILD_LINES_FD, F_SETFD, FD_CLOEXEC);
    /* Else the driver keeps what it compiles in ~/.nv. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);

    FOR_EACH_STAGE (stage)
        if (query->stages.has[stage])
            test_gpu(query, libcuda);
    probe_gpus(query, libcuda);
}
