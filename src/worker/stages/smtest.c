/*
 * --smtest: every kind of unit, on every SM, and the copy engines.
 *
 * A unit has four launches. The host knows the answer of the first, and the SMs vote on the other
 * three: a trial, which shows how many rounds fit the time; one with operands that are close in
 * size; and one with any bits at all, and so with every exponent, infinities and NaNs. Launches
 * are sized by the SMs' own cycles, which need no timer.
 */
#include <stdio.h>
#include <string.h>

#include "worker/kernels/answers.h"
#include "worker/stages/blocks.h"
#include "worker/stages/copies.h"

#define COPY_BYTES (4 * MIB)

enum {
    BLOCKS_PER_SM = 2, /* so that even a lone SM has a result to be held against */
    EXACT_ROUNDS = 2,
    EXACT_ROUNDS_WITHOUT_MAJORITY = 16,
    MOST_ROUNDS = 10000,
    VOTE_CYCLES = 1000000, /* half a millisecond at 2 GHz */
    TRIAL_CYCLES = VOTE_CYCLES / 8,
    MOST_UNITS = 32,
    LEAST_BYTES = 16384, /* of shared memory that any GPU has, and of a slice of the scratch */
    NAMES_SIZE = 16 * MOST_UNITS,
};

enum launch { EXACT, TRIAL, CLOSE, ANY_BITS, LAUNCHES };

static struct grid grids[MOST_UNITS];
static size_t grid_count;
static struct job copies;
static bool is_prepared;
static CUdeviceptr scratch; /* or 0 if there was no room for it */

static int most_shared_bytes(const struct test_context *test)
{
    return MAX(optional_attribute(test, ATTR_MAX_SHARED_MEMORY_PER_BLOCK),
               optional_attribute(test, ATTR_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
}

static uint32_t block_bytes(const struct test_context *test, const struct grid *grid)
{
    int bytes = most_shared_bytes(test);

    /* L1 has the room of shared memory, and is divided among the blocks that an SM holds. */
    if (grid->kernel->storage == L1_CACHE)
        bytes /= MAX(attribute(test, ATTR_MAX_THREADS_PER_MULTIPROCESSOR) / UNIT_THREADS, 1);
    if (grid->kernel->storage == L2_CACHE)
        bytes = optional_attribute(test, ATTR_L2_CACHE_SIZE) / (int)grid->blocks;
    return (uint32_t)MIN(MAX(bytes, LEAST_BYTES), 4 * MOST_WORDS);
}

static void size_grid(const struct test_context *test, struct grid *grid)
{
    grid->blocks = BLOCKS_PER_SM * (unsigned)test->sms;
    grid->word_count = block_bytes(test, grid) / 4;
    if (!grid->function || grid->kernel->storage != SHARED_MEMORY)
        return;

    /* A block that takes all the shared memory that it may has its SM to itself. */
    grid->shared_bytes = 4 * grid->word_count;
    if (most_shared_bytes(test) > optional_attribute(test, ATTR_MAX_SHARED_MEMORY_PER_BLOCK))
        MUST(cuFuncSetAttribute, grid->function, FUNCTION_MAX_DYNAMIC_SHARED,
             (int)grid->shared_bytes);
}

/* One module compiles in a fraction of the time of many. They are for a driver that refuses it. */
static void compile_units(const struct test_context *test)
{
    const struct kernel *kernels[MOST_UNITS] = {0};

    for (const struct kernel *kernel = unit_kernels; kernel->name; kernel++)
        if (suits_gpu(kernel, test))
            kernels[grid_count++] = kernel;

    CUmodule all = try_module_in_threads(module_ptx(kernels, grid_count, pattern_ptx));
    for (size_t i = 0; i < grid_count; i++) {
        grids[i].test = test;
        grids[i].kernel = kernels[i];
        grids[i].function =
            all ? function_of(all, kernel_entry(kernels[i])) : try_compile(kernels[i]);
        size_grid(test, &grids[i]);
    }
    copies.kernel = all ? function_of(all, PATTERN_ENTRY) : try_compile_pattern();
}

/* Returns NULL if the host has none to give. */
static void *try_pinned(size_t size)
{
    void *pinned = NULL;
    CUresult result = TRY(cuMemAllocHost_v2, &pinned, size);

    if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_OPERATING_SYSTEM ||
        result == CUDA_ERROR_NOT_SUPPORTED)
        return NULL;
    must(result);
    return pinned;
}

/* A lack of memory leaves out only the units that need it. */
void units_open(const struct test_context *test)
{
    size_t size = 2 * COPY_BYTES;

    if (!is_prepared) {
        copies = (struct job){.test = test, .size = COPY_BYTES, .pinned = try_pinned(COPY_BYTES)};
        compile_units(test);
        is_prepared = true;
    }
    for (const struct grid *grid = grids; grid < grids + grid_count; grid++)
        if (grid->kernel->has_slice)
            size = MAX(size, sizeof(uint32_t) * grid->word_count * grid->blocks);

    CUresult result = TRY(cuMemAlloc_v2, &scratch, size);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        scratch = 0;
    else
        must(result);
    for (struct grid *grid = grids; grid < grids + grid_count; grid++)
        grid->scratch = scratch;
    copies.from = scratch;
    copies.to = scratch + COPY_BYTES;
}

void units_close(void)
{
    if (scratch)
        MUST(cuMemFree_v2, scratch);
}

static void collect(const struct grid *grid)
{
    wait_for_unit(grid->kernel->name);
    MUST(cuMemcpyDtoH_v2, grid->test->received, grid->test->out, LAUNCHES * slot_size(grid));
}

/* How many rounds take so many cycles, judging by a launch that had so many rounds. */
static uint32_t rounds_within(double cycles, const struct grid *grid, enum launch launch,
                              uint32_t rounds)
{
    collect(grid);

    double taken = cycles_on_one_sm(grid_results(grid, launch), grid->blocks);
    return (uint32_t)MIN(MAX(rounds * cycles / MAX(taken, 1), EXACT_ROUNDS), MOST_ROUNDS);
}

/* Returns how many SMs its long launches reached. */
static int test_unit(const struct test_context *test, struct grid *grid)
{
    static const struct masks any_bits = {UINT32_MAX, 0};
    static uint32_t seed;
    struct arguments exact =
        exact_arguments(grid, test->sms > 2 ? EXACT_ROUNDS : EXACT_ROUNDS_WITHOUT_MAJORITY);

    MUST(cuMemsetD32_v2, test->out, 0, LAUNCHES * slot_size(grid) / sizeof(uint32_t));
    grid_launch(grid, EXACT, exact);

    uint32_t rounds = rounds_within(TRIAL_CYCLES, grid, EXACT, exact.rounds);
    grid_launch(grid, TRIAL, vote_arguments(grid, rounds, ++seed, any_bits));

    rounds = rounds_within(VOTE_CYCLES, grid, TRIAL, rounds);
    grid_launch(grid, CLOSE, vote_arguments(grid, rounds, ++seed, grid->kernel->close));
    grid_launch(grid, ANY_BITS, vote_arguments(grid, rounds, ++seed, any_bits));

    /* A vote alone would pass a fault that all SMs share. The host computes while they run. */
    if (!grid->expected)
        grid->expected = expected_hash(grid->kernel, exact);
    collect(grid);
    grid_verify(grid, EXACT, &grid->expected);
    grid_verify(grid, TRIAL, NULL);
    memset(grid->reached, 0, sizeof grid->reached);
    grid_verify(grid, CLOSE, NULL);
    grid_verify(grid, ANY_BITS, NULL);
    return grid_reach(grid);
}

struct names {
    char text[NAMES_SIZE];
    int count;
};

static void add_name(struct names *names, const char *name)
{
    size_t length = strlen(names->text);

    snprintf(names->text + length, NAMES_SIZE - length, "%s%s", length ? " " : "", name);
    names->count++;
}

static void add_copy_names(struct names *names)
{
    add_name(names, COPY_IN);
    add_name(names, COPY_OUT);
    add_name(names, COPY_WITHIN);
}

void test_units(const struct test_context *test, enum key errors)
{
    struct names tested = {0}, uncompiled = {0}, unallocated = {0};
    int least_reach = test->sms;

    for (struct grid *grid = grids; grid < grids + grid_count; grid++) {
        if (!grid->function) {
            add_name(&uncompiled, grid->kernel->name);
            continue;
        }
        if (grid->kernel->has_slice && !scratch) {
            add_name(&unallocated, grid->kernel->name);
            continue;
        }
        grid->errors = errors;

        int reach = test_unit(test, grid);
        least_reach = MIN(least_reach, reach);
        if (reach >= test->sms)
            add_name(&tested, grid->kernel->name);
    }

    if (!copies.kernel) {
        add_copy_names(&uncompiled);
    } else if (!scratch || !copies.pinned) {
        add_copy_names(&unallocated);
    } else {
        test_copies(&copies, &errors);
        /* The copies alone say nothing of the SMs, and must not make the test count as done. */
        if (tested.count)
            add_copy_names(&tested);
    }

    emit_number(KEY_gpu_smtest_units, tested.count);
    emit_text(KEY_gpu_smtest_names, tested.text);
    emit_text(KEY_gpu_smtest_uncompiled, uncompiled.count ? uncompiled.text : NULL);
    emit_text(KEY_gpu_smtest_unallocated, unallocated.count ? unallocated.text : NULL);
    emit_number(KEY_gpu_smtest_sms, least_reach);
    emit_number(errors, 0);
}

void run_smtest(const struct test_context *test)
{
    int64_t passes = test->query->stages.amounts[STAGE_SMTEST];

    begin_step("smtest");
    units_open(test);
    for (int64_t pass = 1; pass <= passes; pass++) {
        if (passes > 1)
            begin_step("smtest %" PRId64 " of %" PRId64, pass, passes);
        test_units(test, KEY_gpu_smtest_errors);
    }
    units_close();
}
