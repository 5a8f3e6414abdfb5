/* The verdict on a self-test, whether it has just run or was saved. */
#include "base/text.h"
#include "check/check.h"
#include "check/evidence.h"
#include "model/cuda_errors.h"
#include "model/fault.h"
#include "model/problem.h"

static const char *fix_for(const struct fault *fault)
{
    switch (fault->error) {
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return "libnvidia-ptxjitcompiler.so.1 is missing. Install all of the driver's libraries, "
               "or let the container runtime mount them.";
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return "Unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT: the test's kernel is PTX.";
    case CUDA_ERROR_ECC_UNCORRECTABLE:
        return "The memory has an uncorrectable ECC error. Drain the node, and see "
               "nvidia-smi -q -d ECC,ROW_REMAPPER; the GPU needs a reset, or replacing.";
    case CUDA_ERROR_NOT_FOUND:
        return "The driver lacks this call. The test needs one for CUDA 9 or later.";
    default:
        return "Keep jobs off this GPU, and look for Xid errors in the kernel log (dmesg).";
    }
}

static struct problem busy(const struct gpu *gpu)
{
    bool full = gpu->fault->error == CUDA_ERROR_OUT_OF_MEMORY;

    return (struct problem){
        .cause = "gpu-busy",
        .status = STATUS_BUSY,
        .message = format("GPU %d could not be tested: %s", gpu->index,
                          full ? "it has no free memory"
                               : "it is in use, or its compute mode admits nobody else"),
        .fix = "This is no sign of a fault. Test again when the GPU is free; nvidia-smi shows who "
               "has it.",
    };
}

static struct problem failed(const struct gpu *gpu)
{
    const struct fault *fault = gpu->fault;
    bool hung = is_hang(fault), crashed = is_crash(fault) && !fault->start_error;

    return (struct problem){
        .cause = hung      ? "timeout"
                 : crashed ? "crash"
                           : "test-failed",
        .status = hung || crashed ? STATUS_HUNG : STATUS_CHECK_FAILED,
        .message =
            format("GPU %d failed at the step '%s': %s", gpu->index, gpu->step, fault_text(fault)),
        .fix = fix_for(fault),
    };
}

void check_self_test(struct host *host, unsigned needs)
{
    for (size_t i = 0; i < host->selected_count; i++) {
        const struct gpu *gpu = host->selected[i];
        enum test_result result = test_result(gpu);
        struct problem problem = {.cause = "field-unavailable", .status = STATUS_UNAVAILABLE};

        if (result == TEST_FAIL || result == TEST_BUSY) {
            problem = result == TEST_BUSY ? busy(gpu) : failed(gpu);
            problem.evidence = describe_fault(gpu->fault);
            add_text(&problem.evidence,
                     format("GPU %d: %s at %s", gpu->index, or_else(gpu->name, "unnamed"),
                            or_else(gpu->pci_address, "an unknown address")));
        } else if (!gpu_ran(gpu, needs)) {
            problem.message = format("the snapshot has no such self-test of GPU %d", gpu->index);
        }
        if (problem.message)
            problem_add(&host->problems, problem);
    }
}
