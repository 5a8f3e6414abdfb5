/*
 * --burn: the tensor cores at full power, first alone and then beside sweeps of the memory, which
 * heat that too. It ends with the test of every unit, while the GPU is hot.
 */
#include "worker/kernels/answers.h"
#include "worker/stages/blocks.h"
#include "worker/stages/memory.h"

enum {
    BLOCKS_PER_SM = 2,
    EXACT_ROUNDS = 2,
    LAUNCH_MS = 20, /* under a display's watchdog even if the clock falls to a quarter */
    BATCH = 5,      /* launches between two looks at the results */
    SAMPLES = 512,  /* the rates are medians of the last so many batches */
    PERCENT_ALONE = 30,
    SLOW_KHZ = 500000, /* an SM's clock under load lies between these two */
    FAST_KHZ = 4000000,
    HOPPER = 90,
    STREAM_NON_BLOCKING = 1,
    HIGHEST_PRIORITY = -100, /* the driver takes the nearest that it has */
};

struct burn {
    const struct test_context *test;
    struct grid grid;
    struct timer timer;
    uint32_t rounds, seed;
    unsigned launches; /* of the latest batch */
    double elapsed_ms;
};

static void choose_kernel(struct burn *burn)
{
    for (const struct kernel *kernel = burn_kernels; !burn->grid.function; kernel++) {
        if (!kernel->name)
            must(CUDA_ERROR_INVALID_PTX);
        burn->grid.kernel = kernel;
        burn->grid.function = suits_gpu(kernel, burn->test) ? try_compile(kernel) : NULL;
    }
    emit_text(KEY_gpu_burn_kernel, burn->grid.kernel->name);
}

/* A vote alone would pass a fault that all SMs share, so the host knows a batch's first launch. */
static void start_batch(struct burn *burn, unsigned launches)
{
    size_t size = (1 + launches) * slot_size(&burn->grid);

    MUST(cuMemsetD32Async, burn->test->out, 0, size / sizeof(uint32_t), burn->grid.stream);
    grid_launch(&burn->grid, 0, exact_arguments(&burn->grid, EXACT_ROUNDS));
    timer_start(&burn->timer);
    for (unsigned i = 1; i <= launches; i++)
        grid_launch(
            &burn->grid, i,
            vote_arguments(&burn->grid, burn->rounds, ++burn->seed, burn->grid.kernel->close));
    timer_stop(&burn->timer);
    burn->launches = launches;
}

/* Returns the milliseconds that its launches took. */
static double finish_batch(struct burn *burn)
{
    double ms = timer_wait(&burn->timer);

    /* In the default stream, the copy would wait for the sweep, and the tensor cores with it. */
    MUST(cuMemcpyDtoHAsync_v2, burn->test->received, burn->test->out,
         (1 + burn->launches) * slot_size(&burn->grid), burn->grid.stream);
    MUST(cuStreamSynchronize, burn->grid.stream);
    for (unsigned i = 0; i <= burn->launches; i++)
        grid_verify(&burn->grid, i, i ? NULL : &burn->grid.expected);
    return ms;
}

static double cycles_of_batch(const struct burn *burn)
{
    return cycles_on_one_sm(grid_results(&burn->grid, 1),
                            (size_t)burn->launches * burn->grid.blocks);
}

/* Grows the launches to LAUNCH_MS. The cycles keep a wrong timer from making them long. */
static void calibrate(struct burn *burn)
{
    for (bool last = false; !last;) {
        start_batch(burn, 1);

        double timed_ms = finish_batch(burn), cycles = cycles_of_batch(burn);
        double ms = timer_is_sound() ? MAX(timed_ms, cycles / FAST_KHZ) : MAX(cycles, 1) / SLOW_KHZ;

        last = ms > LAUNCH_MS / 8.0 || burn->rounds > INT32_MAX / 64;
        burn->rounds = (uint32_t)MAX(1, burn->rounds * MIN(LAUNCH_MS / ms, 8));
    }
}

static void show_progress(const struct burn *burn, const char *part)
{
    begin_step("%s, %" PRId64 " of %" PRId64 " s", part, (int64_t)burn->elapsed_ms / 1000,
               (burn->test->query->stages.amounts[STAGE_BURN] + 999) / 1000);
}

static void burn_alone(struct burn *burn, double until_ms)
{
    static double rates[SAMPLES], clocks[SAMPLES];
    double flops = 2.0 * burn->grid.kernel->accumulators * BURN_PRODUCTS * burn->rounds *
                   BURN_THREADS * burn->grid.blocks * BATCH;
    size_t count = 0;

    for (; burn->elapsed_ms < until_ms; count++) {
        show_progress(burn, "burn");
        start_batch(burn, BATCH);

        double ms = finish_batch(burn);
        rates[count % SAMPLES] = flops / ms / 1e6;
        clocks[count % SAMPLES] = cycles_of_batch(burn) / ms;
        burn->elapsed_ms += MAX(ms, LAUNCH_MS / 2.0);
    }
    if (burn->grid.kernel->mma.d_count)
        emit_number(KEY_gpu_tensor_gflops, timed_rate(median(rates, MIN(count, SAMPLES)) + 0.5));
    emit_number(KEY_gpu_burn_khz, timed_rate(median(clocks, MIN(count, SAMPLES)) + 0.5));
}

static void keep_tensor_cores_busy(void *argument)
{
    struct burn *burn = argument;

    if (timer_is_running(&burn->timer))
        return;
    finish_batch(burn);
    start_batch(burn, BATCH);
}

/*
 * The memory's heat follows its traffic, so the tensor cores get fewer blocks. On Hopper the sweeps
 * draw most of the power limit, and more tensor work than fills the rest would only slow them.
 */
static void burn_with_memory(struct burn *burn, struct memory *memory, double until_ms)
{
    int64_t pass = 0;

    burn->grid.blocks =
        (unsigned)MAX(burn->test->sms / (burn->grid.kernel->first == HOPPER ? 3 : 1), 2);
    memory->meanwhile = keep_tensor_cores_busy;
    memory->argument = burn;
    start_batch(burn, BATCH);
    do {
        show_progress(burn, "burn with memory");

        double ms = memory_pass(memory, ++pass);
        burn->elapsed_ms += MAX(ms, 0.1);
    } while (burn->elapsed_ms < until_ms);
    finish_batch(burn);
}

void run_burn(const struct test_context *test)
{
    static struct burn burn;
    static struct memory memory;
    double duration_ms = (double)test->query->stages.amounts[STAGE_BURN];

    /* An initialiser would put the whole of these into the program's file. */
    burn.grid.errors = memory.errors = KEY_gpu_burn_errors;
    burn.rounds = EXACT_ROUNDS;

    /* All is made ready first, so that the GPU never idles and cools. */
    begin_step("burn");
    burn.test = burn.grid.test = memory.test = test;
    choose_kernel(&burn);
    units_open(test);
    MUST(cuStreamCreateWithPriority, &burn.grid.stream, STREAM_NON_BLOCKING, HIGHEST_PRIORITY);
    burn.timer.stream = burn.grid.stream;
    burn.grid.blocks = BLOCKS_PER_SM * (unsigned)test->sms;
    burn.grid.expected = expected_hash(burn.grid.kernel, exact_arguments(&burn.grid, EXACT_ROUNDS));
    memory_open(&memory);
    emit_number(KEY_gpu_burn_bytes, (int64_t)memory.bytes);

    calibrate(&burn);
    burn_alone(&burn, memory.bytes ? duration_ms * PERCENT_ALONE / 100 : duration_ms);
    if (memory.bytes)
        burn_with_memory(&burn, &memory, duration_ms);
    emit_number(KEY_gpu_burn_sms, grid_reach(&burn.grid));

    begin_step("units after the burn");
    test_units(test, KEY_gpu_burn_errors);
    units_close();
    memory_close(&memory);
}
