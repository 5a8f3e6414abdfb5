#include "model/fault.h"

#include <signal.h>

#include "base/format.h"
#include "base/text.h"
#include "model/cuda_errors.h"
#include "model/query.h"

enum { COMPUTE_MODE_PROHIBITED = 2, COMPUTE_MODE_EXCLUSIVE_PROCESS = 3 };

struct named {
    int number;
    const char *name;
};

static const struct named errors[] = {
#define CUDA_ERROR(code, name) {code, "CUDA_ERROR_" #name},
#include "model/cuda_errors.def"
#undef CUDA_ERROR
    {0},
};

/* strsignal() would word a saved crash differently under each libc. */
static const struct named signals[] = {
    {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},
    {SIGFPE, "SIGFPE"},   {SIGILL, "SIGILL"},
    {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"},
    {SIGSYS, "SIGSYS"},   {SIGTERM, "SIGTERM"},
    {SIGTRAP, "SIGTRAP"}, {0},
};

static const char *name_of(const struct named *table, int64_t number)
{
    while (table->name && table->number != number)
        table++;
    return table->name;
}

static const char *number_and_name(const struct named *table, int64_t number)
{
    const char *name = name_of(table, number);

    return name ? format("%" PRId64 " (%s)", number, name) : format("%" PRId64, number);
}

const char *cuda_error_name(int64_t code)
{
    return name_of(errors, code);
}

bool is_hang(const struct fault *fault)
{
    return fault->timeout_ms != UNKNOWN;
}

bool is_crash(const struct fault *fault)
{
    return fault->signal != UNKNOWN || fault->exit_status != UNKNOWN;
}

bool is_fault(const struct fault *fault)
{
    return fault->error != UNKNOWN || fault->wrong || fault->start_error || fault->load_error ||
           is_hang(fault) || is_crash(fault);
}

const char *fault_text(const struct fault *fault)
{
    const char *call = or_else(fault->call, "the worker");

    if (fault->call_gpu >= 0)
        call = format("%s on GPU %" PRId64, call, fault->call_gpu);
    if (fault->start_error)
        return format("the worker could not start: %s", fault->start_error);
    if (fault->load_error)
        return fault->load_error;
    if (fault->wrong)
        return format("%s: %s", call, fault->wrong);
    if (is_hang(fault))
        return format("%s did not return within the %g s allowed", call,
                      (double)fault->timeout_ms / 1000);
    if (fault->signal != UNKNOWN)
        return format("%s died of signal %s", call, number_and_name(signals, fault->signal));
    if (fault->exit_status != UNKNOWN)
        return format("%s ended the process, with exit status %" PRId64, call, fault->exit_status);
    return format("%s gave error %s", call, number_and_name(errors, fault->error));
}

/* Whether the GPU turned the test away, as opposed to running it wrongly. */
static bool is_busy(const struct gpu *gpu)
{
    int64_t mode = attr(gpu, ATTR_COMPUTE_MODE);
    bool at_context = starts_with(gpu->fault->call, "cuCtxCreate");

    switch (gpu->fault->error) {
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_CONTEXT_ALREADY_IN_USE:
        return true;
    case CUDA_ERROR_OUT_OF_MEMORY:
        return !equal(gpu->fault->call, "cuInit");
    case CUDA_ERROR_INVALID_DEVICE: /* what drivers said before there was a code 46 */
        return at_context && mode > 0 && mode <= COMPUTE_MODE_EXCLUSIVE_PROCESS;
    case CUDA_ERROR_UNKNOWN: /* what cuda.h promises for this mode */
        return at_context && mode == COMPUTE_MODE_PROHIBITED;
    default:
        return false;
    }
}

enum test_result test_result(const struct gpu *gpu)
{
    if (!gpu->step)
        return TEST_NOT_RUN;
    return !is_fault(gpu->fault) ? TEST_PASS : is_busy(gpu) ? TEST_BUSY : TEST_FAIL;
}

bool gpu_ran(const struct gpu *gpu, unsigned needs)
{
    return (gpu->step || !(needs & NEED_TEST)) && (gpu->measured == 1 || !(needs & NEED_MEASURE));
}
