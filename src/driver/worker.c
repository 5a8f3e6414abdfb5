#include "driver/worker.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "driver/libcuda.h"

void worker_run(const struct query *query, const char *libcuda)
{
    bool testing = query->needs & NEED_TEST;

    prctl(PR_SET_NAME, "cuprobe-worker");
    /* libcuda may start nvidia-modprobe, which has no business with the pipe. */
    fcntl(WORKER_LINES_FD, F_SETFD, FD_CLOEXEC);
    tell_start(WORKER_LINES_FD, testing ? query->tested_gpu : THE_HOST);

    /* Else the driver keeps what it compiles in ~/.nv. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    libcuda_load(libcuda);
    if (testing)
        self_test(query->tested_gpu, query->needs & NEED_MEASURE);
    else
        probe(query);
    tell_done();
}
