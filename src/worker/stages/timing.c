/* Times work with the GPU's own events. */
#include <stdlib.h>
#include <time.h>

#include "worker/stages/test_context.h"

enum {
    WARM_UP_MS = 100, /* an idle GPU needs tens of them to raise its clocks and its link */
    SAMPLE_MS = 20,   /* long against the events' error, short against a display's watchdog */
    SAMPLES = 5,
    MOST_REPEATS = 256,
    SLACK_MS = 5000, /* the host's clock stops while its virtual machine is paused */
};

static bool is_unsound;

static double host_ms(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void distrust_timer(void)
{
    is_unsound = true;
    emit_number(KEY_gpu_untimed, 1);
}

static double elapsed_ms(const struct timer *timer)
{
    float ms = 0;

    MUST(cuEventSynchronize, timer->stop);
    MUST(cuEventElapsedTime, &ms, timer->start, timer->stop);
    return (double)ms;
}

/* A timer that is stuck or offset shows when it times nothing, for which there is no slack. */
static void create_events(struct timer *timer)
{
    double start_ms = host_ms();

    MUST(cuEventCreate, &timer->start, 0);
    MUST(cuEventCreate, &timer->stop, 0);
    MUST(cuEventRecord, timer->start, timer->stream);
    MUST(cuEventRecord, timer->stop, timer->stream);

    double ms = elapsed_ms(timer);
    if (ms > host_ms() - start_ms + 1)
        distrust_timer();
}

void timer_start(struct timer *timer)
{
    if (!timer->start)
        create_events(timer);
    timer->host_start_ms = host_ms();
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
    double ms = elapsed_ms(timer);
    double waited_ms = host_ms() - timer->host_start_ms;
    bool is_possible = ms > 1e-6 && ms < waited_ms + SLACK_MS;

    /* After one impossible time, those that look possible prove nothing either. */
    if (!is_possible && !is_unsound)
        distrust_timer();
    return is_unsound ? MAX(waited_ms, 1e-3) : ms;
}

bool timer_is_sound(void)
{
    return !is_unsound;
}

int64_t timed_rate(double rate)
{
    return is_unsound ? UNKNOWN : (int64_t)MIN(rate, 1e18);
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

double job_ms(const struct job *job)
{
    return time_runs(job, 1);
}

int64_t job_rate(const struct job *job, double units)
{
    double ms[SAMPLES], warm = time_runs(job, repeats_within(WARM_UP_MS, job_ms(job)));

    for (int i = 0; i < SAMPLES; i++)
        ms[i] = time_runs(job, repeats_within(SAMPLE_MS, warm));
    return timed_rate(units / median(ms, SAMPLES) / 1000);
}
