#include "check/health/rates.h"

#include "base/str.h"
#include "model/derive.h"

bool are_alike(const struct gpu *a, const struct gpu *b)
{
    return a != b && streq(a->name, b->name) && gpu_is_mig(a) == 0 && gpu_is_mig(b) == 0 &&
           attr(a, ATTR_MULTIPROCESSOR_COUNT) == attr(b, ATTR_MULTIPROCESSOR_COUNT) &&
           attr(a, ATTR_GLOBAL_MEMORY_BUS_WIDTH) == attr(b, ATTR_GLOBAL_MEMORY_BUS_WIDTH);
}

const char *why_link_is_unjudged(const struct subject *subject)
{
    /* A GPU that walks the CPU's page tables reaches it by NVLink, not by PCIe. */
    if (attr(subject->gpu, ATTR_INTEGRATED) == 1 ||
        attr(subject->gpu, ATTR_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) == 1)
        return "the GPU is integrated with its CPU";
    if (subject->host->virtual_machine == 1)
        return "this is a virtual machine";
    if (link_lanes(subject->card->port_max_width) == UNKNOWN ||
        link_generation(subject->card->port_max_speed) == UNKNOWN)
        return "its upstream PCIe port is unknown";
    return NULL;
}

struct result *too_slow(const struct health *health, enum cause_id cause, const char *message)
{
    if (health->host->cuda_in_use == 1)
        return failure_new(
            CAUSE_gpu_busy,
            arena_printf("another CUDA program was running, which may be why %s", message));
    return failure_new(cause, message);
}
