/* --measure: the rates of copies and of arithmetic, timed by the GPU's own events. */
#include <stdlib.h>
#include <string.h>

#include "driver/kernels.h"
#include "driver/rig.h"

#define MIB ((size_t)1 << 20)
#define LARGEST_DEVICE_BUFFER (2048 * MIB)
#define LARGEST_HOST_BUFFER (128 * MIB)

enum {
    WARM_UP_MS = 100, /* an idle GPU needs tens of them to raise its clocks and its link */
    SAMPLE_MS = 20,   /* long against the events' error, short against a display's watchdog */
    SAMPLES = 5,
    MOST_REPEATS = 256,
    BURN_ROUNDS = 1024,
};

/* One piece of work, which enqueue adds to the stream. */
struct job {
    void (*enqueue)(const struct job *job);
    const struct rig *rig;
    CUfunction kernel;
    CUdeviceptr from, to;
    void *pinned;
    size_t size;
};

static CUevent start, stop;

/* Milliseconds for each of count runs. The one before them keeps the stream from ever idling. */
static double time_runs(const struct job *job, int count)
{
    float ms = 0;

    job->enqueue(job);
    MUST(cuEventRecord, start, NULL);
    for (int i = 0; i < count; i++)
        job->enqueue(job);
    MUST(cuEventRecord, stop, NULL);
    MUST(cuEventSynchronize, stop);
    MUST(cuEventElapsedTime, &ms, start, stop);
    if (!(ms > 1e-6F && ms < 1e9F))
        tell_wrong("no work takes %g ms", (double)ms);
    return (double)ms / count;
}

static int repeats_within(int ms, double each)
{
    return (int)MAX(1, MIN(ms / each, MOST_REPEATS));
}

static int time_order(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

/* Tells the median rate, in millions of units a second, of a job that does so many units. */
static void tell_rate(const char *key, const struct job *job, double units)
{
    double ms[SAMPLES], warm = time_runs(job, repeats_within(WARM_UP_MS, time_runs(job, 1)));

    for (int i = 0; i < SAMPLES; i++)
        ms[i] = time_runs(job, repeats_within(SAMPLE_MS, warm));
    qsort(ms, SAMPLES, sizeof *ms, time_order);
    tell_number(key, (int64_t)MIN(units / ms[SAMPLES / 2] / 1000, 1e18));
}

static void burn(const struct job *job)
{
    CUdeviceptr out = job->rig->out;
    uint32_t rounds = BURN_ROUNDS;
    float one = 1;

    launch(job->rig, job->kernel, (void *[]){&out, &rounds, &one});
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

static void measure_fp32(const struct rig *rig)
{
    begin_step("fp32");

    struct job job = {.enqueue = burn, .rig = rig, .kernel = compile(burn_ptx, "burn")};
    /* A rate counts only if the operations that it claims were done. */
    burn(&job);
    MUST(cuMemcpyDtoH_v2, rig->received, rig->out, rig->size);
    tell_call("the kernel's result");
    for (size_t i = 0; i < rig->threads; i++) {
        float found, expected = burn_result(i, BURN_ROUNDS);

        memcpy(&found, &rig->received[i], sizeof found);
        if (found != expected)
            tell_wrong("sum %zu is %.9g, not %.9g", i, (double)found, (double)expected);
    }
    tell_rate("fp32_mflops", &job, 2.0 * FMAS_PER_ROUND * BURN_ROUNDS * (double)rig->threads);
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

static void measure_copies(const struct rig *rig)
{
    struct job job = {.enqueue = copy_within};
    int cache = 0;

    begin_step("device bandwidth");
    allocate_buffers(&job, rig->free_memory);
    MUST(cuDeviceGetAttribute, &cache, ATTR_L2_CACHE_SIZE, rig->device);
    /* Smaller buffers would measure the cache, so the rate stays unavailable. */
    if (job.size / 2 >= (size_t)cache)
        tell_rate("device_mbs", &job, 2.0 * (double)job.size);

    begin_step("host to device");
    job.size = MIN(job.size, LARGEST_HOST_BUFFER);
    MUST(cuMemAllocHost_v2, &job.pinned, job.size);
    job.enqueue = copy_in;
    tell_rate("h2d_mbs", &job, (double)job.size);

    begin_step("device to host");
    job.enqueue = copy_out;
    tell_rate("d2h_mbs", &job, (double)job.size);
}

void measure(const struct rig *rig)
{
    MUST(cuEventCreate, &start, 0);
    MUST(cuEventCreate, &stop, 0);
    measure_fp32(rig);
    measure_copies(rig);
}
