/* Starts a worker for each GPU under test, and decides when each may start its next stage. */
#include <sched.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/str.h"
#include "model/stages.h"
#include "model/worker_error.h"
#include "supervisor/child.h"
#include "supervisor/live.h"
#include "worker/worker.h"

enum { PROGRESS_MS = 100 };

struct job {
    struct gpu *gpu;
    const struct card *card;
    struct child *child;
    enum stage started; /* the last that it was told to start */
    int64_t due;        /* from then on, the others no longer wait for it */
};

struct schedule {
    const struct live *live;
    struct host *host;
    struct launch launch;
    struct stage_list stages;
    struct job jobs[MAX_GPUS];
    size_t count, forked; /* the first so many have had their worker */
    size_t latest;        /* the job that was last told to start */
};

static bool is_active(const struct job *job)
{
    return job->child && !child_has_answered(job->child);
}

static bool has_passed_so_far(const struct job *job)
{
    return job->child && !is_active(job) && streq(job->gpu->step, STEP_DONE) &&
           !is_error(job->gpu->error);
}

static enum stage awaited_stage(const struct job *job)
{
    for (enum stage stage = job->started + 1; stage < STAGE_COUNT; stage++) {
        const char *state = stage_state(job->gpu, stage);

        if (stages[stage].sharing == SHARING_PEERS ? state && has_passed_so_far(job)
                                                   : is_active(job) && streq(state, STAGE_WAITING))
            return stage;
    }
    return STAGE_NONE;
}

static bool any_is_unfinished(const struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->count; i++)
        if (is_active(&schedule->jobs[i]) || awaited_stage(&schedule->jobs[i]))
            return true;
    return false;
}

static bool holds_up(const struct job *job, enum stage stage)
{
    enum sharing sharing = stages[stage].sharing;
    enum stage awaited = awaited_stage(job);

    if (sharing == SHARING_SHARED || !job->child)
        return false;
    /* In exclusive mode, a GPU takes no other context until its last worker is gone. */
    if (sharing == SHARING_PEERS)
        return !child_has_ended(job->child) && now_ms() < job->due;
    if (awaited || !is_active(job))
        return awaited && awaited < stage;
    return now_ms() < job->due &&
           (job->started < stage || (job->started == stage && sharing == SHARING_ALONE));
}

/* At most a fair share of the time left, so that a GPU that hangs leaves time for the others. */
static int64_t due_time(const struct schedule *schedule, enum stage stage)
{
    size_t shares = takes_turns(stage) || stage == STAGE_TEST ? schedule->count : 2;
    int64_t now = now_ms(), share = (schedule->live->deadline - now) / (int64_t)MAX(shares, 2);

    return now + MIN(share, stage_budget(&schedule->stages, stage));
}

struct placed_launch {
    struct launch launch;
    const char *cpus; /* as in 0-15,32-47; or NULL */
};

/* Pinned memory is taken from the NUMA node that the worker runs on. */
static void launch_near_gpu(const void *argument)
{
    const struct placed_launch *placed = argument;
    const char *at = or_else(placed->cpus, "");
    cpu_set_t near, allowed;

    CPU_ZERO(&near);
    for (int64_t cpu, last; parse_digits(&at, 10, &cpu); skip_prefix(&at, ",")) {
        if (!skip_prefix(&at, "-") || !parse_digits(&at, 10, &last))
            last = cpu;
        for (; cpu <= MIN(last, CPU_SETSIZE - 1); cpu++)
            CPU_SET((size_t)cpu, &near);
    }
    /* An empty set is refused, which leaves the CPUs that the scheduler gave. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        CPU_AND(&near, &near, &allowed);
        sched_setaffinity(0, sizeof near, &near);
    }
    launch_worker(&placed->launch);
}

static void fork_worker(struct schedule *schedule, struct job *job, bool for_peers)
{
    struct placed_launch placed = {
        schedule->launch,
        schedule->stages.has[STAGE_MEASURE] && !for_peers ? job->card->local_cpus : NULL};
    struct query *query = &placed.launch.query;

    query->stages = schedule->stages;
    FOR_EACH_STAGE (stage)
        query->stages.has[stage] &= (stages[stage].sharing == SHARING_PEERS) == for_peers;
    query->tested_gpu = job->gpu->index;
    query->cuda_in_use = schedule->host->cuda_in_use;
    query->memory_available = schedule->host->memory_available;
    query->has_display = job->card->display == 1;
    if (job->card->address)
        snprintf(query->card_folder, sizeof query->card_folder, "%s/sys/bus/pci/devices/%s",
                 or_else(schedule->live->sysroot, ""), job->card->address);
    /* A GPU that has failed by itself would make its peers fail too. */
    for (size_t index = 0; index < MAX_GPUS; index++)
        query->skipped_gpus[index] = true;
    for (const struct job *peer = schedule->jobs; peer < schedule->jobs + schedule->count; peer++)
        query->skipped_gpus[peer->gpu->index] =
            !has_passed_so_far(peer) && stages[peer->started].sharing != SHARING_PEERS;

    job->gpu->step = "start";
    job->gpu->error = &blank_worker_error;
    job->child = child_start(schedule->host, &job->gpu->error, launch_near_gpu, &placed);
}

static void start_if_free(struct schedule *schedule, size_t position)
{
    struct job *job = &schedule->jobs[position];
    enum stage stage = awaited_stage(job);

    if (!stage)
        return;
    for (size_t i = 0; i < schedule->count; i++)
        if (holds_up(&schedule->jobs[i], stage))
            return;
    if (stages[stage].sharing == SHARING_PEERS)
        fork_worker(schedule, job, true);
    else
        child_signal(job->child, START_SIGNAL);
    job->started = stage;
    job->due = due_time(schedule, stage);
    schedule->latest = position;
}

/* If the host allows no more workers, GPUs wait for one to end, unless all must run at once. */
static void fork_first_workers(struct schedule *schedule)
{
    bool can_wait = true;

    FOR_EACH_STAGE (stage)
        can_wait &= !schedule->stages.has[stage] || stages[stage].sharing < SHARING_TOGETHER;
    for (; schedule->forked < schedule->count; schedule->forked++) {
        struct job *job = &schedule->jobs[schedule->forked];

        fork_worker(schedule, job, false);
        job->due = due_time(schedule, STAGE_TEST);
        if (job->child)
            continue;
        for (size_t i = schedule->forked; i < schedule->count; i++)
            schedule->jobs[i].gpu->error = job->gpu->error;
        if (can_wait && any_is_unfinished(schedule))
            return;
    }
}

static void run_jobs(struct schedule *schedule)
{
    const struct live *live = schedule->live;
    int64_t next_progress = 0;

    while (now_ms() < live->deadline) {
        size_t shown = schedule->latest;

        fork_first_workers(schedule);
        for (size_t i = 0; i < schedule->count; i++)
            start_if_free(schedule, i);
        if (!any_is_unfinished(schedule))
            break;
        if (live->progress && (shown != schedule->latest || now_ms() >= next_progress)) {
            const struct gpu *gpu = schedule->jobs[schedule->latest].gpu;

            live->progress(arena_printf("Testing GPU %d (%zu of %zu): %s", gpu->index,
                                        schedule->latest + 1, schedule->count, gpu->step));
            next_progress = now_ms() + PROGRESS_MS;
        }
        children_poll(MIN(live->deadline, now_ms() + PROGRESS_MS));
    }
    for (struct job *job = schedule->jobs; job < schedule->jobs + schedule->count; job++) {
        /* The deadline came before its turn. */
        if (awaited_stage(job) ? !is_active(job) : !job->child && !is_error(job->gpu->error))
            error_edit(&job->gpu->error)->timeout_ms = live->timeout_ms;
        child_finish(job->child, live->deadline, live->timeout_ms);
    }
}

static void mark_as_asked(struct gpu *gpu, const struct stage_list *list)
{
    gpu->step = "start";
    gpu->measured = list->has[STAGE_MEASURE] ? 1 : UNKNOWN;
#define STAGE(id, name, ...) gpu->name##_stage = list->has[STAGE_##id] ? STAGE_ASKED : NULL;
#include "model/stages.def"
}

void schedule_stages(struct host *host, struct launch launch, const struct live *live)
{
    static struct schedule schedule;

    struct subjects selected;

    schedule =
        (struct schedule){.live = live, .host = host, .launch = launch, .stages = live->stages};
    FOR_EACH_STAGE (stage)
        if (live->stages.has[stage] || health_runs(live->health, stage))
            stage_list_add(&schedule.stages, stage);
    select_from(list_gpus(host), live->devices, &selected);
    for (size_t i = 0; i < selected.count; i++) {
        struct gpu *gpu = host->gpus[selected.at[i].index];

        if (!live->stages.has[STAGE_TEST] && why_skip_selftest(host, gpu))
            continue;
        mark_as_asked(gpu, &schedule.stages);
        schedule.jobs[schedule.count++] = (struct job){.gpu = gpu, .card = selected.at[i].card};
    }
    run_jobs(&schedule);
    if (live->progress && schedule.count)
        live->progress(NULL);
}
