#include "worker/stages/blocks.h"

#include <stdio.h>

bool suits_gpu(const struct kernel *kernel, const struct test_context *test)
{
    int64_t capability = 10 * (int64_t)attribute(test, ATTR_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(test, ATTR_COMPUTE_CAPABILITY_MINOR);

    return capability >= kernel->first && capability <= kernel->last;
}

CUfunction try_compile(const struct kernel *kernel)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    CUresult result = TRY(cuModuleLoadData, &module, kernel_ptx(kernel));

    if (result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
        result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_IMAGE)
        return NULL;
    must(result);
    MUST(cuModuleGetFunction, &function, module, kernel_entry(kernel));
    return function;
}

struct arguments exact_arguments(const struct grid *grid, uint32_t rounds)
{
    return (struct arguments){rounds, 0, grid->kernel->exact, 0, grid->shared_bytes / 4};
}

/* Seeds are the same in each run, so that a fault which depends on the operands shows again. */
struct arguments wide_arguments(const struct grid *grid, uint32_t rounds, uint32_t seed)
{
    return (struct arguments){rounds, seed * 0x7feb352dU, grid->kernel->wide, UINT32_MAX,
                              grid->shared_bytes / 4};
}

void grid_launch(const struct grid *grid, CUdeviceptr results, struct arguments arguments)
{
    MUST(cuLaunchKernel, grid->function, grid->blocks, 1, 1, kernel_threads(grid->kernel), 1, 1,
         grid->shared_bytes, grid->stream,
         (void *[]){&results, &arguments.rounds, &arguments.seed, &arguments.masks.keep,
                    &arguments.masks.set, &arguments.loose, &arguments.word_count},
         NULL);
}

/* The hash that most blocks gave, if most agree. */
static uint32_t majority(const struct block_result *results, unsigned count)
{
    uint32_t leader = 0;
    int lead = 0;

    for (unsigned i = 0; i < count; i++) {
        leader = lead ? leader : results[i].hash;
        lead += results[i].hash == leader ? 1 : -1;
    }
    return leader;
}

/* "SM 7", or "SMs 0, 1, 2, 3 and 128 more". */
static const char *name_sms(const bool named[static MOST_SM_ID])
{
    static char text[96];
    char list[64] = "";
    int count = 0, length = 0;

    for (int sm = 0; sm < MOST_SM_ID; sm++)
        if (named[sm] && count++ < 4)
            length += snprintf(list + length, sizeof list - (size_t)length, "%s%d",
                               length ? ", " : "", sm);
    snprintf(text, sizeof text,
             count > 4   ? "SMs %s and %d more"
             : count > 1 ? "SMs %s"
                         : "SM %s",
             list, count - 4);
    return text;
}

void grid_verify(struct grid *grid, const struct block_result *results, const uint32_t *expected)
{
    static bool named[MOST_SM_ID];
    uint32_t right = expected ? *expected : majority(results, grid->blocks);
    unsigned wrong = 0, idle = 0;

    for (const struct block_result *result = results; result < results + grid->blocks; result++) {
        idle += !result->end;
        wrong += !result->end || result->hash != right;
        grid->reached[result->sm % MOST_SM_ID] |= result->end != 0;
        named[result->sm % MOST_SM_ID] |= result->end && result->hash != right;
    }
    if (!wrong)
        return;

    emit_call(grid->kernel->name);
    emit_number(grid->errors, wrong);
    if (idle)
        emit_wrong("%u of %u blocks gave no result", idle, grid->blocks);
    /* Without a majority, as between two SMs, nothing shows which of them is wrong. */
    if (!expected && 2 * wrong >= grid->blocks)
        emit_wrong("the results on %s disagree", name_sms(grid->reached));
    emit_wrong("the result of %s differs from %s, in %u of %u blocks", name_sms(named),
               expected ? "the host's" : "the others'", wrong, grid->blocks);
}

int grid_reach(const struct grid *grid)
{
    int count = 0;

    for (size_t sm = 0; sm < MOST_SM_ID; sm++)
        count += grid->reached[sm];
    return count;
}
