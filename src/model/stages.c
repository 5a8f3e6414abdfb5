#include "model/stages.h"

#include "base/str.h"
#include "model/worker_error.h"

const struct stage_info stages[STAGE_COUNT] = {
#define STAGE(id, name, function, sharing, ...) \
    [STAGE_##id] = {#name, KEY_gpu_##name##_stage, SHARING_##sharing, __VA_ARGS__},
#include "model/stages.def"
};

#define STAGE(id, name, function, sharing, ...)                                         \
    _Static_assert(SHARING_##sharing != SHARING_PEERS || STAGE_##id == STAGE_COUNT - 1, \
                   #name " must be last");
#include "model/stages.def"

void stage_list_add(struct stage_list *list, enum stage stage)
{
    list->has[stage] = list->has[STAGE_TEST] = true;
    if (!list->amounts[stage])
        list->amounts[stage] = stages[stage].default_amount;
}

int64_t stage_budget(const struct stage_list *list, enum stage stage)
{
    return stages[stage].budget_ms + stages[stage].unit_ms * list->amounts[stage];
}

const char *stage_state(const struct gpu *gpu, enum stage stage)
{
    return *(const fact_text *)fact_of(gpu, &keys[stages[stage].key]);
}

bool stage_was_asked(const struct gpu *gpu, enum stage stage)
{
    /* Release 1.0.0 saves only the last two keys. */
    return stage_state(gpu, stage) || (stage == STAGE_TEST && gpu->step) ||
           (stage == STAGE_MEASURE && gpu->measured == 1);
}

enum stage missing_stage(const struct gpu *gpu, const struct stage_list *list)
{
    FOR_EACH_STAGE (stage)
        if (list->has[stage] && !stage_was_asked(gpu, stage))
            return stage;
    return STAGE_NONE;
}

/* Whether the GPU refused the test, as opposed to running it wrongly. */
static bool is_busy(const struct gpu *gpu)
{
    int64_t mode = attr(gpu, ATTR_COMPUTE_MODE);
    bool restricted = mode >= COMPUTE_MODE_EXCLUSIVE && mode <= COMPUTE_MODE_EXCLUSIVE_PROCESS;
    enum call call = failed_call(gpu->error);

    switch (gpu->error->code) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return true;
    /* In the default mode these mean that it needs a reset. 101 is the 46 of old drivers. */
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_CONTEXT_ALREADY_IN_USE:
    case CUDA_ERROR_INVALID_DEVICE:
        return call == CALL_cuCtxCreate_v2 && restricted;
    case CUDA_ERROR_UNKNOWN: /* what cuda.h promises for this mode */
        return call == CALL_cuCtxCreate_v2 && mode == COMPUTE_MODE_PROHIBITED;
    default:
        return false;
    }
}

const char *host_shortage(const struct gpu *gpu)
{
    const struct worker_error *error = gpu->error;
    enum call call = failed_call(error);

    if (error->shortage)
        return error->shortage;
    if (error->code == CUDA_ERROR_OUT_OF_MEMORY &&
        (call == CALL_cuMemAllocHost_v2 || call == CALL_cuInit))
        return call == CALL_cuInit ? SHORT_OF_MEMORY : "pinned memory";
    /* The same worker had started for the probe, so this is not the GPU's doing. */
    return error->start_error
               ? arena_printf("resources to start a worker process (%s)", error->start_error)
               : NULL;
}

bool ran_out_of_time(const struct gpu *gpu)
{
    int64_t silent_ms = gpu->error->silent_ms;

    /* Only these take as long as the user chooses. A step of theirs takes 100 ms or so. */
    return is_hang(gpu->error) && silent_ms >= 0 && silent_ms < 400 &&
           (streq(gpu->smtest_stage, STAGE_RUNNING) || streq(gpu->memtest_stage, STAGE_RUNNING) ||
            streq(gpu->burn_stage, STAGE_RUNNING));
}

bool stage_passed(const struct gpu *gpu, enum stage stage)
{
    if (stage_state(gpu, stage))
        return streq(stage_state(gpu, stage), STAGE_PASSED);
    return stage_was_asked(gpu, stage) && streq(gpu->step, STEP_DONE) && !is_error(gpu->error);
}

const char *why_skip_selftest(const struct host *host, const struct gpu *gpu)
{
    int64_t mode = attr(gpu, ATTR_COMPUTE_MODE);

    if (mode != 0)
        return mode == UNKNOWN                   ? "its compute mode is unknown"
               : mode == COMPUTE_MODE_PROHIBITED ? "the GPU is in prohibited compute mode"
                                                 : "the GPU is in exclusive compute mode";
    if (host->cuda_in_use == UNKNOWN)
        return "cuprobe cannot tell whether another CUDA program is running";
    return host->cuda_in_use ? "another CUDA program is running" : NULL;
}

int64_t peer_rate(const struct gpu *gpu, int peer)
{
    const char *at = or_else(gpu->peer_mbs, "");
    int64_t slowest = UNKNOWN, index, rate;

    for (; parse_digits(&at, 10, &index) && skip_prefix(&at, ":") && parse_digits(&at, 10, &rate);
         skip_prefix(&at, ","))
        if ((peer < 0 || peer == index) && (slowest == UNKNOWN || rate < slowest))
            slowest = rate;
    return slowest;
}

bool counted_errors(const struct gpu *gpu)
{
    return gpu->smtest_errors > 0 || gpu->memtest_errors > 0 || gpu->burn_errors > 0;
}

enum test_result test_result(const struct gpu *gpu)
{
    if (!stage_was_asked(gpu, STAGE_TEST))
        return TEST_NOT_RUN;
    if (is_error(gpu->error) && host_shortage(gpu))
        return stage_passed(gpu, STAGE_TEST) ? TEST_PASS : TEST_BUSY;
    if (is_error(gpu->error))
        return is_busy(gpu) || ran_out_of_time(gpu) ? TEST_BUSY : TEST_FAIL;
    if (counted_errors(gpu))
        return TEST_FAIL;
    if (gpu->memory_in_use != UNKNOWN)
        return TEST_BUSY;
    FOR_EACH_STAGE (stage)
        if (stage_was_asked(gpu, stage) && !stage_passed(gpu, stage))
            return TEST_FAIL;
    return streq(gpu->step, STEP_DONE) ? TEST_PASS : TEST_FAIL;
}

const char *test_result_name(enum test_result result)
{
    static const char *const names[] = {
        [TEST_PASS] = "pass", [TEST_FAIL] = "fail", [TEST_BUSY] = "busy"};

    return names[result];
}
