#include "model/derive.h"

#include <string.h>

#include "base/str.h"
#include "base/strbuf.h"

/* UNKNOWN is negative, so it spreads through these two, as do zero and overflow. */
static int64_t times(int64_t a, int64_t b)
{
    int64_t product;

    return a <= 0 || b <= 0 || __builtin_mul_overflow(a, b, &product) ? UNKNOWN : product;
}

static int64_t rounded_over(int64_t a, int64_t b)
{
    return a <= 0 || b <= 0 ? UNKNOWN : a / b + (a % b >= b - b / 2);
}

struct capability gpu_capability(const struct gpu *gpu)
{
    int64_t major = attr(gpu, ATTR_COMPUTE_CAPABILITY_MAJOR);
    int64_t minor = attr(gpu, ATTR_COMPUTE_CAPABILITY_MINOR);

    if (major <= 0 || minor < 0 || major > INT32_MAX || minor > INT32_MAX)
        return (struct capability){0};
    return (struct capability){(int)major, (int)minor};
}

int64_t gpu_cores(const struct gpu *gpu)
{
    return times(cores_per_sm(gpu_capability(gpu)), attr(gpu, ATTR_MULTIPROCESSOR_COUNT));
}

/* A core finishes one fused multiply-add, which counts as two operations, on each tick. */
static int64_t peak_kiloflops(const struct gpu *gpu)
{
    return times(2, times(gpu_cores(gpu), attr(gpu, ATTR_CLOCK_RATE)));
}

int64_t gpu_peak_fp32(const struct gpu *gpu)
{
    return rounded_over(peak_kiloflops(gpu), 1000000);
}

int64_t gpu_peak_fp64(const struct gpu *gpu)
{
    int64_t ratio = attr(gpu, ATTR_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);

    return rounded_over(peak_kiloflops(gpu), times(ratio, 1000000));
}

int64_t gpu_peak_bandwidth(const struct gpu *gpu)
{
    /* On integrated GPUs the driver's memory clock is wrong, by a factor of up to five. */
    if (attr(gpu, ATTR_INTEGRATED) != 0)
        return UNKNOWN;

    int64_t kilobits =
        times(attr(gpu, ATTR_MEMORY_CLOCK_RATE), attr(gpu, ATTR_GLOBAL_MEMORY_BUS_WIDTH));
    return rounded_over(times(2, kilobits), 8000000);
}

int64_t gpu_is_mig(const struct gpu *gpu)
{
    const char *profile = gpu->name ? strstr(gpu->name, " MIG ") : NULL;

    if ((gpu->uuid && gpu->physical_uuid) || (profile && is_digit(profile[strlen(" MIG ")])))
        return 1;
    return gpu->name ? 0 : UNKNOWN;
}

const char *gpu_uuid(const struct gpu *gpu)
{
    if (gpu->uuid)
        return arena_printf("%s-%s", gpu_is_mig(gpu) == 1 ? "MIG" : "GPU", gpu->uuid);
    return gpu->physical_uuid ? arena_printf("GPU-%s", gpu->physical_uuid) : NULL;
}

bool list_has(const char *list, int64_t index)
{
    for (int64_t item; parse_digits(&list, 10, &item); skip_prefix(&list, ","))
        if (item == index)
            return true;
    return false;
}

size_t count_attrs(const struct gpu *gpu)
{
    size_t count = 0;

    for (enum attr_id id = 1; id < ATTR_LIMIT; id++)
        count += attr(gpu, id) != UNKNOWN;
    return count;
}
