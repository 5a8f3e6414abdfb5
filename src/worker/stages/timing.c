/* Times work with the GPU's own events. */
#include <stdlib.h>

#include "worker/stages/test_context.h"

enum {
    WARM_UP_MS = 100, /* an idle GPU needs tens of them to raise its clocks and its link */
    SAMPLE_MS = 20,   /* long against the events' error, short against a display's watchdog */
    SAMPLES = 5,
    MOST_REPEATS = 256,
};

void timer_start(struct timer *timer)
{
    if (!timer->start) {
        MUST(cuEventCreate, &timer->start, 0);
        MUST(cuEventCreate, &timer->stop, 0);
    }
    MUST(cuEventRecord, timer->start, timer->stream);
}

void timer_stop(const struct timer *timer)
{
    MUST(cuEventRecord, timer->stop, timer->stream);
}

bool timer_is_running(const struct timer *timer)
{
    CUresult result = TRY(cuEventQuery, timer->stop);

    if (result == CUDA_ERROR_NOT_READY)
        return true;
    must(result);
    return false;
}

double timer_wait(const struct timer *timer)
{
    float ms = 0;

    MUST(cuEventSynchronize, timer->stop);
    MUST(cuEventElapsedTime, &ms, timer->start, timer->stop);
    if (!(ms > 1e-6F && ms < 1e9F))
        emit_wrong("no work takes %g ms", (double)ms);
    return (double)ms;
}

static int sample_order(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

double median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, sample_order);
    return samples[count / 2];
}

/* Milliseconds for each of count runs. The one before them keeps the stream from ever idling. */
static double time_runs(const struct job *job, int count)
{
    job->enqueue(job);
    timer_start(job->test->timer);
    for (int i = 0; i < count; i++)
        job->enqueue(job);
    timer_stop(job->test->timer);
    return timer_wait(job->test->timer) / count;
}

static int repeats_within(int ms, double each)
{
    return (int)MAX(1, MIN(ms / each, MOST_REPEATS));
}

int64_t job_rate(const struct job *job, double units)
{
    double ms[SAMPLES], warm = time_runs(job, repeats_within(WARM_UP_MS, time_runs(job, 1)));

    for (int i = 0; i < SAMPLES; i++)
        ms[i] = time_runs(job, repeats_within(SAMPLE_MS, warm));
    return (int64_t)MIN(units / median(ms, SAMPLES) / 1000, 1e18);
}
