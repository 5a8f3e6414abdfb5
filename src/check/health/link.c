/* Whether the PCIe links to a GPU, under load, are as wide and as fast as both their ends allow. */
#include "base/str.h"
#include "check/health/rates.h"
#include "model/stages.h"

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
        return result_new(OUTCOME_NOTE, "the link could not be read under load");

    const char *found =
        arena_printf("x%" PRId64 " at PCIe %" PRId64 " under load", width, generation);
    if (why_link_is_unjudged(subject) || most_width == UNKNOWN || most_generation == UNKNOWN)
        return result_new(
            OUTCOME_NOTE, "%s; not checked, because %s", found,
            or_else(why_link_is_unjudged(subject), "the GPU's maximum link is unknown"));
    if (width < most_width || generation < most_generation)
        return failure_new(
            CAUSE_link_degraded,
            arena_printf("%s has %s, and both ends allow x%" PRId64 " at PCIe %" PRId64,
                         subject_title(subject), found, most_width, most_generation));
    return result_new(OUTCOME_PASS, "%s", found);
}

struct result *check_uplink(const struct health *health)
{
    const struct gpu *gpu = health->subject->gpu;
    int64_t mbs = link_mbs(gpu->uplink_width, gpu->uplink_gen);

    /* It matters only where it is the narrowest step. */
    if (mbs == UNKNOWN || mbs >= link_mbs(gpu->loaded_width, link_generation(gpu->loaded_speed)) ||
        mbs >= link_mbs(gpu->uplink_max_width, gpu->uplink_max_gen))
        return NULL;

    const char *found =
        arena_printf("the link above %s, at the PCIe switch %s, has x%" PRId64 " at PCIe %" PRId64
                     ", and both ends allow x%" PRId64 " at PCIe %" PRId64,
                     subject_title(health->subject), or_else(gpu->uplink, "?"), gpu->uplink_width,
                     gpu->uplink_gen, gpu->uplink_max_width, gpu->uplink_max_gen);
    if (why_link_is_unjudged(health->subject))
        return result_new(OUTCOME_NOTE, "%s; not checked, because %s", found,
                          why_link_is_unjudged(health->subject));
    return failure_new(CAUSE_link_degraded, found);
}
