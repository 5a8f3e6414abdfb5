/* --memtest: writes and checks nearly all of the free memory, on the GPU. */
#include <stdio.h>

#include "worker/stages/test_context.h"

EMBED_FILE(memtest_ptx, "src/worker/stages/memtest.ptx");

#define LARGEST_RANGE (4096 * MIB)
#define SMALLEST_RANGE (2 * MIB)
#define FIRST_LAUNCH (32 * MIB)
#define LEFT_FOR_A_DISPLAY (512 * MIB)

enum {
    CELL = 16,
    BLOCK = CELL * BLOCK_THREADS,
    ROW = 256, /* blocks. A kernel for the oldest GPUs may have only 65535 in each dimension. */
    MOST_RANGES = 1024,
    LOGGED = 4,
    FILL_MS = 10, /* for one launch. A check that also writes takes twice as long. */
};

/* The kernel relies on this layout. */
struct report {
    uint64_t blocks, wrong_words, wrong_cells;
    struct wrong_cell {
        uint64_t cell;
        uint32_t bits[4];
    } log[LOGGED];
};

enum { CHECKS = 1, WRITES = 2 };

static const struct sweep {
    uint32_t mode, invert;
} fill = {WRITES, UINT32_MAX}, check_and_invert = {CHECKS | WRITES, 0},
  check_inverse = {CHECKS, UINT32_MAX};

struct memtest {
    CUfunction kernel;
    CUdeviceptr report;
    struct range {
        CUdeviceptr start;
        size_t size;
    } ranges[MOST_RANGES];
    size_t count, bytes;
    size_t launch_size;
};

/* Returns the milliseconds that it took. */
static double sweep_ranges(const struct memtest *memtest, const struct range *ranges, size_t count,
                           struct sweep sweep, uint32_t seed)
{
    CUdeviceptr report = memtest->report;
    uint64_t cell = 0;

    timer_start();
    for (const struct range *range = ranges; range < ranges + count; range++)
        for (size_t done = 0, size; done < range->size; done += size, cell += size / CELL) {
            CUdeviceptr start = range->start + done;

            size = MIN(range->size - done, memtest->launch_size);
            void *arguments[] = {&start, &cell, &seed, &sweep.invert, &sweep.mode, &report};
            unsigned blocks = (unsigned)(size / BLOCK), width = MIN(blocks, ROW);
            MUST(cuLaunchKernel, memtest->kernel, width, blocks / width, 1, BLOCK_THREADS, 1, 1, 0,
                 NULL, arguments, NULL);
        }
    return timer_stop();
}

static void clear_report(const struct memtest *memtest)
{
    MUST(cuMemsetD32_v2, memtest->report, 0, sizeof(struct report) / sizeof(uint32_t));
}

static struct report read_report(const struct memtest *memtest, uint64_t blocks)
{
    struct report report = {0};

    MUST(cuMemcpyDtoH_v2, &report, memtest->report, sizeof report);
    emit_call("the kernel's result");
    if (report.blocks != blocks)
        emit_wrong("%" PRIu64 " blocks ran, not %" PRIu64, report.blocks, blocks);
    return report;
}

/* A check that cannot fail would pass any memory. */
static void find_planted_error(const struct memtest *memtest, CUdeviceptr scratch)
{
    struct range range = {scratch, BLOCK};
    uint32_t word = 0;

    clear_report(memtest);
    sweep_ranges(memtest, &range, 1, fill, 0);
    MUST(cuMemcpyDtoH_v2, &word, scratch, sizeof word);
    word ^= 1;
    MUST(cuMemcpyHtoD_v2, scratch, &word, sizeof word);
    sweep_ranges(memtest, &range, 1, check_and_invert, 0);

    struct report report = read_report(memtest, 2);
    if (report.wrong_words != 1)
        emit_wrong("the check found %" PRIu64 " errors, not the one that was planted",
                   report.wrong_words);
}

static size_t bytes_to_test(const struct test_context *test)
{
    size_t free_memory = 0, total = 0;

    MUST(cuMemGetInfo_v2, &free_memory, &total);
    if (attribute(test, ATTR_INTEGRATED))
        return free_memory / 2;
    if (test->query->has_display || attribute(test, ATTR_KERNEL_EXEC_TIMEOUT))
        return free_memory - MIN(free_memory, LEFT_FOR_A_DISPLAY);
    /* The driver keeps a little for its own page tables. */
    return free_memory - free_memory / 1024;
}

static void allocate_ranges(struct memtest *memtest, size_t wanted)
{
    for (size_t size = LARGEST_RANGE; size >= SMALLEST_RANGE && memtest->count < MOST_RANGES;) {
        struct range range = {.size = size};
        CUresult result = size > wanted - memtest->bytes ? CUDA_ERROR_OUT_OF_MEMORY
                                                         : TRY(cuMemAlloc_v2, &range.start, size);

        if (result == CUDA_ERROR_OUT_OF_MEMORY) {
            size /= 2;
            continue;
        }
        must(result);
        memtest->ranges[memtest->count++] = range;
        memtest->bytes += size;
    }
    /* Another program has taken the memory since it was counted, and a part proves little. */
    if (!memtest->bytes ||
        (memtest->bytes < wanted - wanted / 100 && memtest->bytes + 8 * SMALLEST_RANGE < wanted)) {
        emit_call("cuMemAlloc_v2");
        must(CUDA_ERROR_OUT_OF_MEMORY);
    }
}

/* As large as the GPU fills in FILL_MS, which keeps well within a display's watchdog. */
static void size_launches(struct memtest *memtest)
{
    struct range first = {memtest->ranges->start, MIN(memtest->ranges->size, FIRST_LAUNCH)};
    double size = (double)first.size * FILL_MS / sweep_ranges(memtest, &first, 1, fill, 0);
    size_t row = (size_t)ROW * BLOCK;

    memtest->launch_size = row * MAX(1, (size_t)MIN(size, (double)LARGEST_RANGE) / row);
}

static _Noreturn void fail(struct report *report)
{
    size_t logged = (size_t)MIN(report->wrong_cells, LOGGED), length = 0, shown = 0;
    char text[200] = "";

    for (; logged; logged--) {
        struct wrong_cell *first = report->log;

        for (size_t i = 1; i < logged; i++)
            first = report->log[i].cell < first->cell ? &report->log[i] : first;
        for (size_t i = 0; i < COUNT(first->bits); i++)
            if (first->bits[i] && shown++ < LOGGED)
                length += (size_t)snprintf(text + length, sizeof text - length,
                                           ", bits 0x%08" PRIx32 " at 0x%" PRIx64, first->bits[i],
                                           first->cell * CELL + i * sizeof *first->bits);
        *first = report->log[logged - 1];
    }
    emit_call("memory");
    emit_number(KEY_gpu_memtest_errors, (int64_t)MIN(report->wrong_words, INT64_MAX));
    emit_wrong("%" PRIu64 " wrong word%s%s", report->wrong_words,
               report->wrong_words == 1 ? "" : "s", text);
}

void run_memtest(const struct test_context *test)
{
    static struct memtest memtest;
    int64_t passes = test->query->stages.amounts[STAGE_MEMTEST];
    double ms = 0;

    begin_step("memtest");
    memtest.kernel = compile(memtest_ptx, "memtest");
    memtest.report = test->in;
    memtest.launch_size = FIRST_LAUNCH;
    find_planted_error(&memtest, test->out);
    allocate_ranges(&memtest, bytes_to_test(test));
    emit_number(KEY_gpu_memtest_bytes, (int64_t)memtest.bytes);
    size_launches(&memtest);

    for (int64_t pass = 1; pass <= passes; pass++) {
        uint32_t seed = (uint32_t)pass * 0x7feb352dU;

        begin_step("memtest %" PRId64 " of %" PRId64, pass, passes);
        clear_report(&memtest);
        /* Each sweep covers everything before the next, so that no cache answers for the memory. */
        ms += sweep_ranges(&memtest, memtest.ranges, memtest.count, fill, seed);
        ms += sweep_ranges(&memtest, memtest.ranges, memtest.count, check_and_invert, seed);
        ms += sweep_ranges(&memtest, memtest.ranges, memtest.count, check_inverse, seed);

        struct report report = read_report(&memtest, 3 * (memtest.bytes / BLOCK));
        if (report.wrong_words)
            fail(&report);
    }
    emit_number(KEY_gpu_memtest_errors, 0);
    emit_number(KEY_gpu_memtest_mbs,
                (int64_t)MIN(4 * (double)memtest.bytes * (double)passes / ms / 1000, 1e18));
    for (size_t i = 0; i < memtest.count; i++)
        MUST(cuMemFree_v2, memtest.ranges[i].start);
}
