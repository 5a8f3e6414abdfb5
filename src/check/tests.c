/* The verdict on a GPU's tests, whether they have just run or were saved. */
#include "base/str.h"
#include "check/check.h"
#include "check/describe.h"
#include "model/card.h"
#include "model/derive.h"
#include "model/stages.h"
#include "model/worker_error.h"

static enum cause_id cause_of(const struct worker_error *error)
{
    switch (error->code) {
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return CAUSE_no_jit_library;
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return CAUSE_jit_disabled;
    case CUDA_ERROR_ECC_UNCORRECTABLE:
        return CAUSE_ecc_error;
    case CUDA_ERROR_NOT_FOUND:
        return CAUSE_call_missing;
    default:
        return is_hang(error)    ? CAUSE_test_hung
               : is_crash(error) ? CAUSE_test_crashed
               : error->wrong    ? CAUSE_test_wrong
                                 : CAUSE_test_failed;
    }
}

static struct result *busy(const struct gpu *gpu)
{
    bool full = gpu->error->code == CUDA_ERROR_OUT_OF_MEMORY;

    if (!is_error(gpu->error))
        return failure_new(CAUSE_gpu_busy,
                           arena_printf("%s was not tested: %.1f GiB of its memory are in use",
                                        gpu_title(gpu), (double)gpu->memory_in_use / (1 << 30)));
    return failure_new(
        CAUSE_gpu_busy,
        arena_printf(
            "%s could not be tested: %s", gpu_title(gpu),
            full ? "it has no free memory"
                 : "it is in exclusive compute mode and in use, or in prohibited compute mode"));
}

/* These can first show when a context is made, and mean what they mean from cuInit. */
static bool is_setup_error(const struct worker_error *error)
{
    return error->code == CUDA_ERROR_SYSTEM_NOT_READY ||
           error->code == CUDA_ERROR_DEVICE_NOT_LICENSED ||
           (error->code >= CUDA_ERROR_MPS_CONNECTION_FAILED &&
            error->code <= CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED);
}

static struct result *failed(const struct subject *subject)
{
    const struct gpu *gpu = subject->gpu;

    if (is_setup_error(gpu->error)) {
        struct host as_if = *subject->host;

        as_if.error = gpu->error;
        struct result *failure = diagnose(&as_if, subject->verdict->cards);
        failure->message = arena_printf("%s: %s", gpu_title(gpu), failure->message);
        return failure;
    }
    return failure_new(cause_of(gpu->error),
                       arena_printf("%s failed at the step '%s': %s", gpu_title(gpu),
                                    or_else(gpu->step, "start"),
                                    is_error(gpu->error)  ? error_summary(gpu->error)
                                    : counted_errors(gpu) ? "the test found errors"
                                                          : "the test ended without a result"));
}

static struct result *cut_short(const struct gpu *gpu)
{
    return failure_new(CAUSE_host_shortage,
                       arena_printf(stage_passed(gpu, STAGE_TEST)
                                        ? "%s passed the self-test, but the other tests did not "
                                          "run: the host is short of %s"
                                        : "%s was not tested: the host is short of %s",
                                    gpu_title(gpu), host_shortage(gpu)));
}

static struct result *out_of_time(const struct gpu *gpu)
{
    return failure_new(
        CAUSE_deadline_too_short,
        arena_printf("%s was still working, at the step '%s', when the %g s allowed ran out",
                     gpu_title(gpu), or_else(gpu->step, "start"),
                     (double)gpu->error->timeout_ms / 1000));
}

/* What a GPU that has passed was not tested for. */
static struct result *gaps(const struct subject *subject, const struct stage_list *asked)
{
    const struct gpu *gpu = subject->gpu;
    int64_t sms = attr(gpu, ATTR_MULTIPROCESSOR_COUNT);
    struct strvec texts = {0};
    struct result *notes = NULL;

    if (gpu->smtest_uncompiled)
        strvec_push(&texts,
                    arena_printf("the driver could not compile the tests of these units: %s",
                                 gpu->smtest_uncompiled));
    if (gpu->smtest_sms != UNKNOWN && gpu->smtest_sms < sms)
        strvec_push(&texts, arena_printf("--smtest ran on only %" PRId64 " of %" PRId64 " SMs",
                                         gpu->smtest_sms, sms));
    if (gpu->device_mbs == UNKNOWN && stage_passed(gpu, STAGE_MEASURE))
        strvec_push(&texts, "too little memory is free to measure its bandwidth");
    if (gpu->burn_sms != UNKNOWN && gpu->burn_sms < sms)
        strvec_push(&texts, arena_printf("the burn ran on only %" PRId64 " of %" PRId64 " SMs",
                                         gpu->burn_sms, sms));
    if (gpu->burn_bytes == 0)
        strvec_push(&texts, "no memory was free, so the burn did not test memory");
    for (size_t i = 0; i < subject->host->gpu_count && gpu->refused_peers; i++)
        if (list_has(gpu->refused_peers, (int64_t)i))
            strvec_push(&texts, arena_printf("nothing was copied from GPU %d to %s, because the "
                                             "driver allows no more peers (error 711)",
                                             gpu->index, gpu_title(subject->host->gpus[i])));
    if (asked->has[STAGE_P2P] && stage_passed(gpu, STAGE_P2P) && peer_rate(gpu, -1) == UNKNOWN &&
        !gpu->refused_peers)
        strvec_push(&texts, "--p2p copied nothing, because no other tested GPU is its peer");

    for (size_t i = 0; i < texts.count; i++) {
        struct result *note = result_new(OUTCOME_NOTE, "%s", texts.at[i]);

        set_subject_gpu(note, gpu);
        results_add(&notes, note);
    }
    return notes;
}

struct result *check_test(const struct subject *subject, const struct stage_list *asked)
{
    const struct gpu *gpu = subject->gpu;
    enum test_result result = test_result(gpu);

    if (result != TEST_NOT_RUN && (result != TEST_PASS || is_error(gpu->error))) {
        struct result *failure = result == TEST_FAIL    ? failed(subject)
                                 : ran_out_of_time(gpu) ? out_of_time(gpu)
                                 : host_shortage(gpu)   ? cut_short(gpu)
                                                        : busy(gpu);
        struct strvec card =
            result == TEST_FAIL ? describe_card(subject->host, subject->card) : (struct strvec){0};

        if (failure->evidence.count)
            return failure;
        set_subject_gpu(failure, gpu);
        failure->evidence = describe_error(gpu->error);
        for (size_t i = 0; i < card.count; i++)
            strvec_push(&failure->evidence, card.at[i]);
        return failure;
    }
    if (missing_stage(gpu, asked))
        return failure_new(
            CAUSE_field_unavailable,
            arena_printf("the snapshot has no such self-test of GPU %d; take it again with --%s",
                         gpu->index, stages[missing_stage(gpu, asked)].name));
    return result == TEST_PASS ? gaps(subject, asked) : NULL;
}
