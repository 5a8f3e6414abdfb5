/*
 * --measure: the rates of copies and of arithmetic, timed by the GPU's own events. A rate counts
 * only if the result is right. A repeat would mend a first copy that went wrong, so both the first
 * and the last are checked.
 */
#include <string.h>

#include "worker/kernels/kernels.h"
#include "worker/stages/copies.h"

EMBED_FILE(fp32_ptx, "src/worker/stages/measure.ptx");

#define LARGEST_DEVICE_BUFFER (2048 * MIB)
#define LARGEST_HOST_BUFFER (128 * MIB)

enum {
    TRIAL_ROUNDS = 16,
    MOST_ROUNDS = 1024, /* the sums are exact while they stay below 2^24 */
    LAUNCH_MS = 20,
    FMAS_PER_ROUND = 256,
};

static void multiply_add(const struct job *job)
{
    CUdeviceptr out = job->test->out;
    uint32_t rounds = job->rounds;
    float one = 1;

    launch(job->kernel, job->test->blocks, (void *[]){&out, &rounds, &one});
}

static void measure_fp32(const struct test_context *test)
{
    begin_step("fp32");

    struct job job = {.enqueue = multiply_add,
                      .test = test,
                      .kernel = compile(fp32_ptx, "fp32_rate"),
                      .rounds = TRIAL_ROUNDS};

    /* A CMP card multiplies and adds at 3% of its peak, so the trial decides the length. */
    double fitting = TRIAL_ROUNDS * LAUNCH_MS / job_ms(&job);
    if (timer_is_sound())
        job.rounds = (uint32_t)MIN(MAX(fitting, 1), MOST_ROUNDS);

    /* A rate counts only if the operations that it claims were done. */
    multiply_add(&job);
    MUST(cuMemcpyDtoH_v2, test->received, test->out, test->size);
    for (size_t i = 0; i < test->threads; i++) {
        float found,
            expected = (float)(8 * (i % BLOCK_THREADS) + 28 + (size_t)job.rounds * FMAS_PER_ROUND);

        memcpy(&found, &test->received[i], sizeof found);
        if (found != expected) {
            confirm_copy(test->received, test->out, test->size);
            emit_call("the kernel's result");
            emit_wrong("sum %zu is %.9g, not %.9g", i, (double)found, (double)expected);
        }
    }
    emit_number(KEY_gpu_fp32_mflops,
                job_rate(&job, 2.0 * FMAS_PER_ROUND * job.rounds * (double)test->threads));
}

/* Takes half of the free memory at most, and settles for less, since not all of it can be had. */
static void allocate_buffers(struct job *job, size_t free_memory)
{
    CUresult result;

    for (job->size = LARGEST_DEVICE_BUFFER; job->size > free_memory / 4 && job->size > MIB;)
        job->size /= 2;
    while ((result = TRY(cuMemAlloc_v2, &job->from, 2 * job->size)) == CUDA_ERROR_OUT_OF_MEMORY &&
           job->size > MIB)
        job->size /= 2;
    must(result);
    job->to = job->from + job->size;
}

/* An idle GPU lowers its link's speed, and may lower its width. */
static void read_loaded_link(const struct job *job)
{
    for (int i = 0; i < 4; i++)
        job->enqueue(job);
    emit_links(job->test->query->card_folder);
    MUST(cuCtxSynchronize, );
}

static void measure_copy_within(struct job job)
{
    /* Smaller buffers would measure the cache, so the rate stays unavailable. */
    if (job.size / 2 < (size_t)attribute(job.test, ATTR_L2_CACHE_SIZE))
        return;
    job.enqueue = copy_within;
    prepare_copy(&job);
    copy_within(&job);
    check_copy_within(&job, NULL);
    prepare_copy(&job);

    int64_t rate = job_rate(&job, 2.0 * (double)job.size);
    check_copy_within(&job, NULL);
    emit_number(KEY_gpu_device_mbs, rate);
}

static void measure_host_copies(struct job job)
{
    begin_step("device to host");
    job.enqueue = copy_out;
    prepare_copy(&job);
    int64_t out_rate = job_rate(&job, (double)job.size);

    begin_step("host to device");
    job.enqueue = copy_in;
    int64_t in_rate = job_rate(&job, (double)job.size);
    read_loaded_link(&job);

    begin_step("copies");
    check_host_copies(&job, NULL);
    emit_number(KEY_gpu_h2d_mbs, in_rate);
    emit_number(KEY_gpu_d2h_mbs, out_rate);
}

static void measure_copies(const struct test_context *test)
{
    begin_step("device bandwidth");

    struct job within = {.test = test,
                         .kernel = compile(module_ptx(NULL, 0, pattern_ptx), PATTERN_ENTRY)};
    allocate_buffers(&within, test->free_memory);
    measure_copy_within(within);

    struct job host = within;
    begin_step("copies");
    host.size = MIN(host.size, LARGEST_HOST_BUFFER);
    MUST(cuMemAllocHost_v2, &host.pinned, host.size);
    test_copies(&host, NULL);
    measure_host_copies(host);
    MUST(cuMemFree_v2, within.from);
}

void run_measure(const struct test_context *test)
{
    measure_fp32(test);
    measure_copies(test);
}
