/* --measure: the rates of copies and of arithmetic, timed by the GPU's own events. */
#include <string.h>

#include "worker/stages/test_context.h"

EMBED_FILE(fp32_ptx, "src/worker/stages/measure.ptx");

#define LARGEST_DEVICE_BUFFER (2048 * MIB)
#define LARGEST_HOST_BUFFER (128 * MIB)

enum {
    FMA_ROUNDS = 1024, /* the sums are exact while they stay below 2^24 */
    FMAS_PER_ROUND = 256,
};

static void multiply_add(const struct job *job)
{
    CUdeviceptr out = job->test->out;
    uint32_t rounds = FMA_ROUNDS;
    float one = 1;

    launch(job->kernel, job->test->blocks, (void *[]){&out, &rounds, &one});
}

static void copy_within(const struct job *job)
{
    MUST(cuMemcpyDtoDAsync_v2, job->to, job->from, job->size, NULL);
}

static void copy_in(const struct job *job)
{
    MUST(cuMemcpyHtoDAsync_v2, job->to, job->pinned, job->size, NULL);
}

static void copy_out(const struct job *job)
{
    MUST(cuMemcpyDtoHAsync_v2, job->pinned, job->from, job->size, NULL);
}

static void measure_fp32(const struct test_context *test)
{
    begin_step("fp32");

    struct job job = {
        .enqueue = multiply_add, .test = test, .kernel = compile(fp32_ptx, "fp32_rate")};
    /* A rate counts only if the operations that it claims were done. */
    multiply_add(&job);
    MUST(cuMemcpyDtoH_v2, test->received, test->out, test->size);
    emit_call("the kernel's result");
    for (size_t i = 0; i < test->threads; i++) {
        float found,
            expected = (float)(8 * (i % BLOCK_THREADS) + 28 + (size_t)FMA_ROUNDS * FMAS_PER_ROUND);

        memcpy(&found, &test->received[i], sizeof found);
        if (found != expected)
            emit_wrong("sum %zu is %.9g, not %.9g", i, (double)found, (double)expected);
    }
    emit_number(KEY_gpu_fp32_mflops,
                job_rate(&job, 2.0 * FMAS_PER_ROUND * FMA_ROUNDS * (double)test->threads));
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
    MUST(cuMemsetD32_v2, job->from, 0x5a3c96e1, job->size / sizeof(uint32_t));
}

/* An idle GPU lowers its link's speed, and may lower its width. */
static void read_loaded_link(const struct job *job)
{
    for (int i = 0; i < 4; i++)
        job->enqueue(job);
    emit_links(job->test->query->card_folder);
    MUST(cuCtxSynchronize, );
}

static void measure_copies(const struct test_context *test)
{
    struct job job = {.enqueue = copy_within, .test = test};

    begin_step("device bandwidth");
    allocate_buffers(&job, test->free_memory);
    /* Smaller buffers would measure the cache, so the rate stays unavailable. */
    if (job.size / 2 >= (size_t)attribute(test, ATTR_L2_CACHE_SIZE))
        emit_number(KEY_gpu_device_mbs, job_rate(&job, 2.0 * (double)job.size));

    begin_step("host to device");
    job.size = MIN(job.size, LARGEST_HOST_BUFFER);
    MUST(cuMemAllocHost_v2, &job.pinned, job.size);
    job.enqueue = copy_in;
    emit_number(KEY_gpu_h2d_mbs, job_rate(&job, (double)job.size));
    read_loaded_link(&job);

    begin_step("device to host");
    job.enqueue = copy_out;
    emit_number(KEY_gpu_d2h_mbs, job_rate(&job, (double)job.size));
    MUST(cuMemFree_v2, job.from);
}

void run_measure(const struct test_context *test)
{
    measure_fp32(test);
    measure_copies(test);
}
