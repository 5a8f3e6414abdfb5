#include "worker/worker.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "snapshot/line_writer.h"
#include "worker/libcuda.h"

void worker_run(const struct query *query, const char *libcuda)
{
    bool testing = query->stages.has[STAGE_TEST] || query->stages.has[STAGE_P2P];

    prctl(PR_SET_NAME, "cuprobe-worker");
    /* libcuda may start nvidia-modprobe, which has no business with the pipe. */
    fcntl(CHILD_LINES_FD, F_SETFD, FD_CLOEXEC);
    emit_start(testing ? query->tested_gpu : NO_GPU);

    /* Else the driver keeps what it compiles in ~/.nv. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    libcuda_load(libcuda);
    if (testing)
        run_stages(query);
    else
        probe(query);
    emit_end();
}
