/*
 * --burn: every SM does the same work at full power, and so must give the same result.
 *
 * Each kernel is burn(in, out, rounds). A thread takes its A from 64 bytes of the input's first
 * half, and B comes from the second half. Every round adds products of them to the thread's
 * accumulators. Each block then leaves a struct result in out, which starts zeroed.
 */
#include <stdio.h>
#include <string.h>

#include "worker/stages/ptx.h"
#include "worker/stages/test_context.h"

EMBED_FILE(burn_ptx, "src/worker/stages/burn.ptx");
EMBED_FILE(wgmma_ptx, "src/worker/stages/burn_wgmma.ptx");
EMBED_FILE(mma16_ptx, "src/worker/stages/burn_mma16.ptx");
EMBED_FILE(mma8_ptx, "src/worker/stages/burn_mma8.ptx");
EMBED_FILE(fma_ptx, "src/worker/stages/burn_fma.ptx");

enum {
    BLOCKS_PER_SM = 2,
    HALVES_PER_THREAD = 32,
    KNOWN_ROUNDS = 16,
    LAUNCH_MS = 20, /* under a display's watchdog even if the clock falls to a quarter */
    BATCH = 5,      /* launches between two looks at the results */
    SAMPLES = 512,  /* the rates are medians of the last so many batches */
    MOST_SM_ID = 4096,
};

/* The first that the GPU has, and that its driver compiles, is used. */
static const struct kernel {
    const char *name, *target, *ptx;
    int first, last;            /* capabilities, as 10 * major + minor */
    int accumulators, products; /* of a thread; and that a round adds to each */
} kernels[] = {
    {"wgmma", ".version 8.0 .target sm_90a", wgmma_ptx, 90, 90, 64, 64},
    {"mma.m16n8k16", ".version 7.0 .target sm_80", mma16_ptx, 80, INT32_MAX, 64, 16},
    {"mma.m16n8k8", ".version 6.5 .target sm_75", mma8_ptx, 75, INT32_MAX, 32, 8},
    {"fma", ".version 3.2 .target sm_20", fma_ptx, 0, INT32_MAX, 16, 1},
};

struct result {
    uint32_t hash, sm;
    uint64_t start, end; /* on the SM's own clock */
};

struct burn {
    const struct kernel *kernel;
    CUfunction function;
    CUdeviceptr in, out;
    struct result *results;
    unsigned blocks;
    uint32_t rounds;
    bool sms_seen[MOST_SM_ID];
};

static bool is_compile_error(CUresult result)
{
    return result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
           result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_IMAGE;
}

static void choose_kernel(struct burn *burn, const struct test_context *test)
{
    int64_t capability = 10 * (int64_t)attribute(test, ATTR_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(test, ATTR_COMPUTE_CAPABILITY_MINOR);
    CUmodule module = NULL;
    CUresult result = CUDA_ERROR_INVALID_PTX;

    for (size_t i = 0; i < COUNT(kernels) && is_compile_error(result); i++)
        if (capability >= kernels[i].first && capability <= kernels[i].last) {
            burn->kernel = &kernels[i];
            result = TRY(
                cuModuleLoadData, &module,
                ptx_expand(burn_ptx,
                           &(struct macro){"body", kernels[i].ptx,
                                           &(struct macro){"target", kernels[i].target, NULL}}));
        }
    must(result);
    MUST(cuModuleGetFunction, &burn->function, module, "burn");
    emit_text(KEY_gpu_burn_kernel, burn->kernel->name);
}

/* Four threads share a row of A. In the known round, all of that row is 1, 2, 4 or 8. */
static int known_exponent(size_t thread)
{
    return (int)(thread / 4 % 4);
}

/* Known inputs have B at 1.5. Random signs and mantissas are what draws the most power. */
static void send_input(const struct burn *burn, bool known)
{
    static uint16_t halves[2][BLOCK_THREADS * HALVES_PER_THREAD];
    uint32_t state = 1;

    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < COUNT(halves[side]); i++) {
            int fixed = side ? 0x3e00 : 0x3c00 + (known_exponent(i / HALVES_PER_THREAD) << 10);

            state = state * 1664525 + 1013904223;
            halves[side][i] = (uint16_t)(known ? (uint32_t)fixed : 0x3800 | (state >> 16 & 0x83ff));
        }
    MUST(cuMemcpyHtoD_v2, burn->in, halves, sizeof halves);
}

/* The sums are exact, and the same in all of a thread's accumulators however they are laid out. */
static uint32_t known_hash(const struct kernel *kernel)
{
    uint32_t sum = 0;

    for (uint32_t thread = 0; thread < BLOCK_THREADS; thread++) {
        float value = 1.5F * (float)(KNOWN_ROUNDS * kernel->products << known_exponent(thread));
        uint32_t hash = thread, bits;

        memcpy(&bits, &value, sizeof bits);
        for (int i = 0; i < kernel->accumulators; i++)
            hash = hash * 8191 + bits;
        sum += (hash ^ hash >> 15) * 0x2c1b3c6d;
    }
    return sum;
}

/* Returns the milliseconds that the launches took. */
static double run_batch(struct burn *burn, unsigned launches)
{
    size_t size = burn->blocks * sizeof *burn->results;

    MUST(cuMemsetD32_v2, burn->out, 0, launches * size / sizeof(uint32_t));
    timer_start();
    for (unsigned i = 0; i < launches; i++)
        launch(burn->function, burn->blocks,
               (void *[]){&burn->in, &(CUdeviceptr){burn->out + i * size}, &burn->rounds});

    double ms = timer_stop();
    MUST(cuMemcpyDtoH_v2, burn->results, burn->out, launches * size);
    return ms;
}

/* The hash that most blocks of the first launch gave, if most agree. */
static uint32_t majority(const struct burn *burn)
{
    uint32_t leader = 0;
    int lead = 0;

    for (unsigned i = 0; i < burn->blocks; i++) {
        leader = lead ? leader : burn->results[i].hash;
        lead += burn->results[i].hash == leader ? 1 : -1;
    }
    return leader;
}

static void verify(struct burn *burn, unsigned launches, uint32_t expected, const char *whose)
{
    static bool named[MOST_SM_ID];
    char sms[80] = "";
    size_t length = 0;
    int64_t errors = 0, idle = 0;

    for (const struct result *result = burn->results;
         result < burn->results + (size_t)launches * burn->blocks; result++) {
        uint32_t sm = result->sm % MOST_SM_ID;

        burn->sms_seen[sm] |= result->end != 0;
        idle += !result->end;
        errors += !result->end || result->hash != expected;
        if (result->end && result->hash != expected && !named[sm] &&
            length < sizeof sms - sizeof ", 4095")
            length += (size_t)snprintf(sms + length, sizeof sms - length, "%s%" PRIu32,
                                       length ? ", " : "", sm);
        named[sm] |= result->hash != expected;
    }
    if (!errors)
        return;
    emit_call(burn->kernel->name);
    emit_number(KEY_gpu_burn_errors, errors);
    if (idle)
        emit_wrong("%" PRId64 " of %u blocks gave no result", idle, launches * burn->blocks);
    emit_wrong("the result of SM %s differs from %s, in %" PRId64 " of %u blocks", sms, whose,
               errors, launches * burn->blocks);
}

/* Grows the launches to LAUNCH_MS, and returns the result that they give. */
static uint32_t calibrate(struct burn *burn)
{
    for (bool last = false;;) {
        double ms = run_batch(burn, 1);

        verify(burn, 1, majority(burn), "the others'");
        if (last)
            return majority(burn);
        last = ms > LAUNCH_MS / 8.0 || burn->rounds > INT32_MAX / 64;
        burn->rounds = (uint32_t)MAX(1, burn->rounds * MIN(LAUNCH_MS / ms, 8));
    }
}

/* The cycles from the first start to the last end on one SM. */
static double cycles_of_batch(const struct burn *burn)
{
    uint64_t start = burn->results->start, end = start;

    for (const struct result *result = burn->results;
         result < burn->results + (size_t)BATCH * burn->blocks; result++)
        if (result->sm == burn->results->sm) {
            start = MIN(start, result->start);
            end = MAX(end, result->end);
        }
    return (double)(end - start);
}

static void sustain(struct burn *burn, uint32_t expected, int64_t duration_ms)
{
    static double rates[SAMPLES], clocks[SAMPLES];
    double flops = 2.0 * burn->kernel->accumulators * burn->kernel->products * burn->rounds *
                   BLOCK_THREADS * burn->blocks * BATCH;
    double elapsed = 0;
    size_t count = 0;

    for (int64_t second = -1; elapsed < (double)duration_ms; count++) {
        if (second < (int64_t)elapsed / 1000)
            begin_step("burn, %" PRId64 " of %" PRId64 " s", second = (int64_t)elapsed / 1000,
                       (duration_ms + 999) / 1000);

        double ms = run_batch(burn, BATCH);
        verify(burn, BATCH, expected, "the others'");
        rates[count % SAMPLES] = flops / ms / 1e6;
        clocks[count % SAMPLES] = cycles_of_batch(burn) / ms;
        elapsed += MAX(ms, LAUNCH_MS / 2.0);
    }
    if (burn->kernel->products > 1)
        emit_number(KEY_gpu_tensor_gflops, (int64_t)MIN(median(rates, MIN(count, SAMPLES)), 1e18));
    emit_number(KEY_gpu_burn_khz, (int64_t)MIN(median(clocks, MIN(count, SAMPLES)), 1e18));
}

void run_burn(const struct test_context *test)
{
    static struct burn burn;
    int64_t sms = 0;

    begin_step("burn");
    choose_kernel(&burn, test);
    burn.rounds = KNOWN_ROUNDS;
    burn.blocks = BLOCKS_PER_SM * (unsigned)test->sms;
    /* The self-test's buffers have a word for each of at least as many threads. */
    burn.out = test->out;
    burn.results = (void *)test->sent;
    MUST(cuMemAlloc_v2, &burn.in, sizeof(uint16_t) * 2 * BLOCK_THREADS * HALVES_PER_THREAD);

    /* A vote alone would pass a GPU that computes nothing. */
    send_input(&burn, true);
    run_batch(&burn, 1);
    verify(&burn, 1, known_hash(burn.kernel), "the host's");

    send_input(&burn, false);
    sustain(&burn, calibrate(&burn), test->query->stages.amounts[STAGE_BURN]);
    for (size_t sm = 0; sm < MOST_SM_ID; sm++)
        sms += burn.sms_seen[sm];
    emit_number(KEY_gpu_burn_sms, sms);
    emit_number(KEY_gpu_burn_errors, 0);
}
