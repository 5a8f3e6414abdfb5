/* What the stages share: a context on one GPU, a grid that fills it, and a timer. */
#ifndef WORKER_STAGES_TEST_CONTEXT_H
#define WORKER_STAGES_TEST_CONTEXT_H

#include "model/query.h"
#include "worker/libcuda.h"

#define MIB ((size_t)1 << 20)

/* The kernels rely on this size of a block. */
enum { BLOCK_THREADS = 256 };

struct test_context {
    const struct query *query;
    CUdevice device;
    CUcontext context;
    int sms;
    unsigned blocks;
    size_t threads, size; /* in the grid, and the bytes of a word for each */
    size_t free_memory, total_memory;
    CUdeviceptr in, out;
    uint32_t *sent, *received;
};

/* A stage returns only if it passed. Any failure ends the worker. */
#define STAGE(id, name, function, ...) void function(const struct test_context *test);
#include "model/stages.def"

/* Sends the name of the step, so that a failure can name it. */
void begin_step(const char *pattern, ...) PRINTF_LIKE(1);

int attribute(const struct test_context *test, enum attr_id id);

void *host_alloc(size_t size);

CUfunction compile(const char *ptx, const char *name);
void launch(CUfunction kernel, unsigned blocks, void **arguments);

/* The milliseconds that the GPU took for the work that was queued between the two calls. */
void timer_start(void);
double timer_stop(void);

/* Sorts the samples. */
double median(double *samples, size_t count);

/* One piece of work, which enqueue adds to the stream. */
struct job {
    void (*enqueue)(const struct job *job);
    const struct test_context *test;
    CUfunction kernel;
    CUdeviceptr from, to;
    CUcontext peer;
    void *pinned;
    size_t size;
};

/* The median rate, in millions of units a second, of a job that does so many units. */
int64_t job_rate(const struct job *job, double units);

#endif
