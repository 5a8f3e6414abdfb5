/* --smtest: every kind of unit, on every SM. */
#include <stdio.h>
#include <string.h>

#include "worker/kernels/answers.h"
#include "worker/stages/blocks.h"

enum {
    BLOCKS_PER_SM = 2, /* so that even a lone SM has a result to be held against */
    EXACT_ROUNDS = 2,
    EXACT_ROUNDS_WITHOUT_MAJORITY = 16,
    TRIAL_ROUNDS = 32,
    MOST_ROUNDS = 20000,
    LAUNCH_MS = 3,
    MOST_UNITS = 32,
    LEAST_SHARED_BYTES = 16384, /* that any GPU has */
};

static struct grid grids[MOST_UNITS];
static size_t grid_count;

/* A block that takes all the shared memory that it may has its SM to itself. */
static void compile_unit(const struct test_context *test, const struct kernel *kernel)
{
    int usual = optional_attribute(test, ATTR_MAX_SHARED_MEMORY_PER_BLOCK);
    int most = optional_attribute(test, ATTR_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    struct grid *grid = &grids[grid_count++];

    grid->kernel = kernel;
    grid->function = try_compile(kernel);
    grid->blocks = BLOCKS_PER_SM * (unsigned)test->sms;
    grid->shared_bytes =
        (uint32_t)MIN(MAX(MAX(usual, most), LEAST_SHARED_BYTES), 4 * MOST_SHARED_WORDS);
    if (grid->function && most > usual)
        MUST(cuFuncSetAttribute, grid->function, FUNCTION_MAX_DYNAMIC_SHARED,
             (int)grid->shared_bytes);
}

void compile_units(const struct test_context *test)
{
    if (grid_count)
        return;
    for (const struct kernel *kernel = unit_kernels; kernel->name; kernel++)
        if (suits_gpu(kernel, test))
            compile_unit(test, kernel);
}

/* Returns the milliseconds that it took. */
static double run_unit(const struct test_context *test, struct grid *grid,
                       struct arguments arguments)
{
    size_t size = grid->blocks * sizeof(struct block_result);

    MUST(cuMemsetD32_v2, test->out, 0, size / sizeof(uint32_t));
    timer_start(test->timer);
    grid_launch(grid, test->out, arguments);
    timer_stop(test->timer);

    double ms = timer_wait(test->timer);
    MUST(cuMemcpyDtoH_v2, test->received, test->out, size);
    grid_verify(grid, (void *)test->received,
                arguments.loose ? NULL : &(uint32_t){expected_hash(grid->kernel, arguments)});
    return ms;
}

/* Returns how many SMs its long launch reached. */
static int test_unit(const struct test_context *test, struct grid *grid)
{
    static uint32_t seed;

    /* A vote alone would pass a fault that all SMs share. */
    run_unit(test, grid,
             exact_arguments(grid, test->sms > 2 ? EXACT_ROUNDS : EXACT_ROUNDS_WITHOUT_MAJORITY));

    double trial_ms = run_unit(test, grid, wide_arguments(grid, TRIAL_ROUNDS, ++seed));
    double rounds = MIN(TRIAL_ROUNDS * MAX(LAUNCH_MS / trial_ms, 1), MOST_ROUNDS);

    memset(grid->reached, 0, sizeof grid->reached);
    run_unit(test, grid, wide_arguments(grid, (uint32_t)rounds, ++seed));
    return grid_reach(grid);
}

static void add_name(char list[static 16 * MOST_UNITS], const char *name)
{
    size_t length = strlen(list);

    snprintf(list + length, 16, "%s%s", length ? " " : "", name);
}

void test_units(const struct test_context *test, enum key errors)
{
    char tested[16 * MOST_UNITS] = "", uncompiled[16 * MOST_UNITS] = "";
    int count = 0, least_reach = test->sms;

    compile_units(test);
    for (struct grid *grid = grids; grid < grids + grid_count; grid++) {
        if (!grid->function) {
            add_name(uncompiled, grid->kernel->name);
            continue;
        }
        grid->errors = errors;

        int reach = test_unit(test, grid);
        least_reach = MIN(least_reach, reach);
        if (reach >= test->sms) {
            add_name(tested, grid->kernel->name);
            count++;
        }
    }
    emit_number(KEY_gpu_smtest_units, count);
    emit_text(KEY_gpu_smtest_names, tested);
    emit_text(KEY_gpu_smtest_uncompiled, *uncompiled ? uncompiled : NULL);
    emit_number(KEY_gpu_smtest_sms, least_reach);
    emit_number(errors, 0);
}

void run_smtest(const struct test_context *test)
{
    int64_t passes = test->query->stages.amounts[STAGE_SMTEST];

    for (int64_t pass = 1; pass <= passes; pass++) {
        begin_step(passes > 1 ? "smtest %" PRId64 " of %" PRId64 : "smtest", pass, passes);
        test_units(test, KEY_gpu_smtest_errors);
    }
}
