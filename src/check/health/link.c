/* Whether a GPU's PCIe link, under load, is as wide and as fast as both its ends allow. */
#include "base/str.h"
#include "check/health/health.h"
#include "model/stages.h"

static const char *why_link_is_unjudged(const struct subject *subject)
{
    /* A GPU that walks the CPU's page tables reaches it by NVLink, not by PCIe. */
    if (attr(subject->gpu, ATTR_INTEGRATED) == 1 ||
        attr(subject->gpu, ATTR_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) == 1)
        return "the GPU is integrated with its CPU";
    if (subject->host->virtual_machine == 1)
        return "this is a virtual machine";
    if (link_lanes(subject->card->port_max_width) == UNKNOWN ||
        link_generation(subject->card->port_max_speed) == UNKNOWN)
        return "the port above it is unknown";
    return NULL;
}

struct result *check_link(const struct health *health)
{
    const struct subject *subject = health->subject;
    const struct card *card = subject->card;
    int64_t width = link_lanes(subject->gpu->loaded_width),
            generation = link_generation(subject->gpu->loaded_speed);
    int64_t most_width = MIN(link_lanes(card->max_width), link_lanes(card->port_max_width));
    int64_t most_generation =
        MIN(link_generation(card->max_speed), link_generation(card->port_max_speed));

    if (!stage_passed(subject->gpu, STAGE_MEASURE))
        return NULL;
    if (width == UNKNOWN || generation == UNKNOWN)
        return result_new(OUTCOME_NOTE, "it could not be read under load");

    const char *found =
        arena_printf("x%" PRId64 " at PCIe %" PRId64 " under load", width, generation);
    if (why_link_is_unjudged(subject) || most_width == UNKNOWN || most_generation == UNKNOWN)
        return result_new(OUTCOME_NOTE, "%s; not judged, since %s", found,
                          or_else(why_link_is_unjudged(subject), "its own limits are unknown"));
    if (width < most_width || generation < most_generation)
        return failure_new(
            CAUSE_link_degraded,
            arena_printf("%s has %s, and both ends allow x%" PRId64 " at PCIe %" PRId64,
                         subject_title(subject), found, most_width, most_generation));
    return result_new(OUTCOME_PASS, "%s", found);
}
