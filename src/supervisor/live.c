#include "supervisor/live.h"

#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "model/worker_error.h"
#include "supervisor/child.h"
#include <time.h>

static const char *short_host_name(void)
{
    struct utsname system;
    size_t length = uname(&system) == 0 ? strcspn(system.nodename, ".") : 0;

    return length ? arena_strndup(system.nodename, length) : "localhost";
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
                                 arena_printf("%08" PRIx32, hash(&seed, sizeof seed)));
    host->time = arena_printf("%s.%03ldZ", seconds, seed.now.tv_nsec / 1000000);
    host->cuprobe = VERSION;
    host->libcuda_option = live->libcuda;
    host->checks = live->checks;
    host->check_count = live->check_count;
    return host;
}

static void probe_driver(struct host *host, struct launch *launch, const struct live *live)
{
    child_finish(child_start(host, &host->error, launch_worker, launch), live->deadline,
                 live->timeout_ms);

    /* A seccomp filter may answer memfd_create by killing, and not with an error. */
    if (host->error->start_error && host->error->signal == SIGSYS && !launch->avoid_memfd) {
        host->error = &blank_worker_error;
        launch->avoid_memfd = true;
        probe_driver(host, launch, live);
    }
    for (int64_t index = 0; index < MIN(host->device_count, MAX_GPUS) && !is_error(host->error);
         index++)
        host_gpu(host, (size_t)index);
}

const struct host *live_snapshot(const struct live *live)
{
    struct host *host = stamp_new_host(live);
    struct launch launch = {live->query, live->libcuda, false};

    discount_stops(true);

    struct child *bus_reader = start_sysinfo(host, live);

    if (live->query.fetch & FETCH_LIBRARY)
        probe_driver(host, &launch, live);
    gather_evidence(host, bus_reader, live);
    if ((live->stages.has[STAGE_TEST] || live->health) && !is_error(host->error))
        schedule_stages(host, launch, live);
    discount_stops(false);
    return host;
}
