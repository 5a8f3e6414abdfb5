#include "source/live/live.h"

#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "model/fault.h"
#include "source/live/child.h"
#include "source/live/launch.h"
#include "source/live/survey.h"

enum {
    SURVEY_GRACE_MS = 500, /* for the evidence of a hang, which has used up the deadline */
    LONGEST_TURN_MS = 20000,
    PROGRESS_MS = 100,
};

static const char *short_host_name(void)
{
    struct utsname system;
    size_t length = uname(&system) == 0 ? strcspn(system.nodename, ".") : 0;

    return length ? copy(system.nodename, length) : "localhost";
}

static struct host *stamp_new_host(const struct live *live)
{
    struct {
        struct timespec now;
        uintptr_t place, pid; /* the address of a stack, which the kernel randomises */
    } seed = {.place = getauxval(AT_RANDOM), .pid = (uintptr_t)getpid()};
    char seconds[32];
    struct tm utc;

    clock_gettime(CLOCK_REALTIME, &seed.now);
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seed.now.tv_sec, &utc));

    struct host *host = host_new(live->hostname ? live->hostname : short_host_name(),
                                 format("%08" PRIx32, hash(&seed, sizeof seed)));
    host->time = format("%s.%03ldZ", seconds, seed.now.tv_nsec / 1000000);
    host->cuprobe = VERSION;
    host->libcuda_option = live->libcuda;
    return host;
}

static void run(struct child *child, int64_t until, const struct live *live)
{
    child_wait(child, until);
    child_stop(child, live->timeout_ms);
}

static void probe_driver(struct host *host, struct launch *launch, const struct live *live)
{
    run(child_start(host, &host->fault, become_worker, launch), live->deadline, live);

    /* A seccomp filter may answer memfd_create by killing, and not with an error. */
    if (host->fault->start_error && host->fault->signal == SIGSYS && !launch->avoid_memfd) {
        host->fault = &no_fault;
        launch->avoid_memfd = true;
        probe_driver(host, launch, live);
    }
    for (int64_t index = 0; index < MIN(host->device_count, MAX_GPUS) && !is_fault(host->fault);
         index++)
        host_gpu(host, (size_t)index);
}

/* The files of a driver that hangs can hang their reader, so this too is left to a child. */
static void survey_system(struct host *host, const struct live *live)
{
    bool failed = is_fault(host->fault) || host->device_count == 0 || host->libcuda_off_path == 1;
    struct survey survey = {live->sysroot, failed ? NEED_SYSTEM : live->query.needs & NEED_SYSTEM,
                            host->fault->error != UNKNOWN};
    const struct fault *fault = &no_fault;
    int64_t grace = now_ms() + SURVEY_GRACE_MS;

    if (!survey.needs)
        return;
    run(child_start(host, &fault, become_surveyor, &survey),
        is_hang(host->fault) ? grace : MAX(live->deadline, grace), live);
    if (is_fault(fault) && !is_fault(host->fault)) {
        host->fault = fault;
        fault_edit(&host->fault)->call = "reading /proc and /sys";
    }
}

static void watch(struct child *child, int64_t until, const struct host *host, size_t position,
                  const struct live *live)
{
    do
        if (live->progress)
            live->progress(host->selected[position], position, host->selected_count);
    while (!child_wait(child, MIN(until, now_ms() + PROGRESS_MS)) && now_ms() < until);
}

/*
 * Tests run all at once. Measurements take turns, since GPUs share their links to the host; but a
 * turn is only a fair share of the time left, so that a GPU that hangs starves no other.
 */
static void test_gpus(struct host *host, struct launch *launch, const struct live *live)
{
    struct child *children[MAX_GPUS];
    size_t count = host->selected_count;

    launch->query.needs = live->query.needs;
    for (size_t i = 0; i < count; i++) {
        struct gpu *gpu = host->gpus[host->selected[i]->index];
        int64_t share = (live->deadline - now_ms()) / (int64_t)(count - i);

        gpu->step = "start";
        launch->query.tested_gpu = gpu->index;
        children[i] = child_start(host, &gpu->fault, become_worker, launch);
        if (live->query.needs & NEED_MEASURE) {
            gpu->measured = 1;
            watch(children[i], now_ms() + MIN(share, LONGEST_TURN_MS), host, i, live);
        }
    }
    for (size_t i = 0; i < count; i++) {
        watch(children[i], live->deadline, host, i, live);
        child_stop(children[i], live->timeout_ms);
    }
    if (live->progress)
        live->progress(NULL, count, count);
}

struct host *live_snapshot(const struct live *live)
{
    struct host *host = stamp_new_host(live);
    struct launch launch = {live->query, live->libcuda, false};

    launch.query.needs &= ~(unsigned)NEED_TEST;
    if (live->query.needs & NEED_LIBRARY)
        probe_driver(host, &launch, live);
    survey_system(host, live);
    if (live->query.needs & NEED_TEST && !is_fault(host->fault) &&
        !select_gpus(host, live->devices))
        test_gpus(host, &launch, live);
    return host;
}
