/* Whether copies between the host and a GPU are near the rate of its link, and of a like GPU's. */
#include "base/str.h"
#include "check/health/rates.h"
#include "model/stages.h"

/* An H100 reaches 75% of the raw rate. The rest is room for slow hosts. */
enum { LEAST_PERCENT_OF_LINK = 20, LEAST_PERCENT_OF_LIKE_GPU = 50 };

static const char *const directions[] = {"from the host", "to the host"};

static int64_t copy_mbs(const struct gpu *gpu, size_t direction)
{
    return direction ? gpu->d2h_mbs : gpu->h2d_mbs;
}

/* The raw rate of the narrowest step on the way to the root port, or UNKNOWN. */
static int64_t path_mbs(const struct gpu *gpu)
{
    int64_t own = link_mbs(gpu->loaded_width, link_generation(gpu->loaded_speed));
    int64_t above = link_mbs(gpu->uplink_width, gpu->uplink_gen);

    return above == UNKNOWN ? own : MIN(own, above);
}

static bool is_under(int64_t mbs, int percent, int64_t of)
{
    return mbs >= 0 && 100 * (double)mbs < percent * (double)of;
}

static const char *shortfall(const struct subject *subject, size_t direction, const char *of,
                             int percent, int64_t mbs)
{
    return arena_printf("%s copies %.1f GB/s %s; expected at least %.1f GB/s, which is %d%% of %s",
                        subject_title(subject), (double)copy_mbs(subject->gpu, direction) / 1000,
                        directions[direction], (double)mbs * percent / 100000, percent, of);
}

struct result *check_copies(const struct health *health)
{
    const struct subject *subject = health->subject;
    const struct gpu *gpu = subject->gpu;
    int64_t link = path_mbs(gpu);
    struct result *note = NULL;

    if (!stage_passed(gpu, STAGE_MEASURE) || link == UNKNOWN)
        return NULL;
    for (size_t direction = 0; direction < COUNT(directions); direction++) {
        int64_t own = copy_mbs(gpu, direction), best = 0;

        for (size_t i = 0; i < health->verdict->selected_count; i++) {
            const struct gpu *other = health->verdict->selected[i].gpu;

            if (are_alike(gpu, other) && path_mbs(other) == link)
                best = MAX(best, copy_mbs(other, direction));
        }
        if (is_under(own, LEAST_PERCENT_OF_LINK, link)) {
            const char *text =
                shortfall(subject, direction, "its link's rate", LEAST_PERCENT_OF_LINK, link);

            if (!why_link_is_unjudged(subject))
                return too_slow(health, CAUSE_copies_slow, text);
            note = result_new(OUTCOME_NOTE, "%s; not checked, because %s", text,
                              why_link_is_unjudged(subject));
        }
        if (is_under(own, LEAST_PERCENT_OF_LIKE_GPU, best))
            return too_slow(health, CAUSE_copies_slow,
                            shortfall(subject, direction, "what another GPU of this model reaches",
                                      LEAST_PERCENT_OF_LIKE_GPU, best));
    }
    if (note || gpu->h2d_mbs == UNKNOWN || gpu->d2h_mbs == UNKNOWN)
        return note;
    return result_new(OUTCOME_PASS, "at least %.0f%% of the link's rate",
                      100 * (double)MIN(gpu->h2d_mbs, gpu->d2h_mbs) / (double)link);
}
