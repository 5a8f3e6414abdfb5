/* The outcome and the figures of each GPU test. */
#include "model/stages.h"
#include "base/str.h"
#include "check/health/health.h"
#include "fields/value.h"
#include "hardware/cuda.h"

static const char *figure(const struct subject *subject, enum field_id id)
{
    return value_short(&own_fields[id], field_value(&own_fields[id], subject));
}

static const char *stage_figures(const struct subject *subject, enum stage stage)
{
    switch (stage) {
    case STAGE_SMTEST:
        return subject->gpu->smtest_units > 0
                   ? arena_printf("%s kinds of unit on all %s", figure(subject, FIELD_smtest_units),
                                  plural((size_t)MAX(subject->gpu->smtest_sms, 0), "SM"))
                   : NULL;
    case STAGE_MEASURE:
        return arena_printf(
            "%s, %s in memory, %s in, %s out", figure(subject, FIELD_measured_fp32_gflops),
            figure(subject, FIELD_measured_bandwidth_gbs), figure(subject, FIELD_measured_h2d_gbs),
            figure(subject, FIELD_measured_d2h_gbs));
    case STAGE_MEMTEST:
        return arena_printf("%s at %s", figure(subject, FIELD_memtest_bytes),
                            figure(subject, FIELD_measured_memtest_gbs));
    case STAGE_BURN:
        return arena_printf("%s at %s, using %s", figure(subject, FIELD_measured_tensor_tflops),
                            figure(subject, FIELD_measured_clock_rate),
                            figure(subject, FIELD_burn_kernel));
    case STAGE_P2P:
        return peer_rate(subject->gpu, -1) == UNKNOWN
                   ? NULL
                   : arena_printf("the slowest copy ran at %s",
                                  figure(subject, FIELD_measured_peer_gbs));
    default:
        return arena_printf("a kernel gave the right result; %s free",
                            figure(subject, FIELD_free_memory));
    }
}

/* A GPU with an uncorrectable error can answer so. One that shares the host's memory may just be
 * short. */
static bool is_full_without_a_user(const struct subject *subject)
{
    const struct gpu *gpu = subject->gpu;

    return gpu->error->code == CUDA_ERROR_OUT_OF_MEMORY && !stage_passed(gpu, STAGE_TEST) &&
           !host_shortage(gpu) && subject->host->cuda_in_use == 0 && subject->card->display != 1 &&
           attr(gpu, ATTR_KERNEL_EXEC_TIMEOUT) != 1 && attr(gpu, ATTR_INTEGRATED) != 1 &&
           attr(gpu, ATTR_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) != 1;
}

static struct result *named(const char *check, struct result *result)
{
    result->check = check;
    return result;
}

/* A note gets its GPU's name when it is printed. */
static struct result *as_note(const struct result *failure, const struct subject *subject)
{
    const char *text = failure->message;

    return result_new(OUTCOME_NOTE, skip_prefix(&text, gpu_title(subject->gpu)) ? "it%s" : "%s",
                      text);
}

struct result *check_stages(const struct health *health)
{
    const struct subject *subject = health->subject;
    struct result *results = NULL, *verdict = check_test(subject, &health->checks->stages);
    const char *stopped_at = NULL;
    bool only_light = true;

    FOR_EACH_STAGE (stage) {
        bool passed = stage_passed(subject->gpu, stage);

        only_light &= !health->checks->stages.has[stage] || stages[stage].traits & IS_IN_HEALTH;
        if (!passed && !stopped_at && stage_was_asked(subject->gpu, stage))
            stopped_at = stages[stage].name;
        if (passed && !health->checks->only_failures && stage_figures(subject, stage))
            results_add(&results,
                        named(stages[stage].name,
                              result_new(OUTCOME_PASS, "%s", stage_figures(subject, stage))));
    }
    if (verdict && is_full_without_a_user(subject))
        verdict = failure_new(
            CAUSE_memory_leaked,
            arena_printf(
                "%s has no free memory, though no CUDA program is running and it has no display",
                subject_title(subject)));
    /* A busy GPU is healthy, but is not accepted without the tests that need an idle one. */
    if (verdict && verdict->status == STATUS_BUSY && only_light)
        verdict = as_note(verdict, subject);
    else if (verdict && verdict->status != STATUS_BUSY)
        verdict->check = stopped_at;
    else if (!stage_was_asked(subject->gpu, STAGE_TEST))
        verdict = result_new(OUTCOME_NOTE, "not run: %s",
                             or_else(why_skip_selftest(subject->host, subject->gpu),
                                     "the snapshot has no such result"));
    results_add(&results, verdict);

    FOR_EACH_STAGE (stage)
        if (stage_passed(subject->gpu, STAGE_TEST) && !stage_was_asked(subject->gpu, stage) &&
            !health->checks->stages.has[stage] && health_runs(health->checks->health, stage))
            results_add(&results, named(stages[stage].name,
                                        result_new(OUTCOME_NOTE,
                                                   "not run: the snapshot has no such result")));
    return results;
}
