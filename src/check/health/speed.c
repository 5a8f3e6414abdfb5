/* Whether a GPU is as fast as the others of its model. */
#include "base/str.h"
#include "check/health/rates.h"
#include "fields/value.h"
#include "model/stages.h"

enum { SLOW_PERCENT = 15 };

/* Against the fastest, since the median would pass a host in which most are slow. */
struct result *check_speed(const struct health *health)
{
    static const enum field_id rates[] = {FIELD_measured_bandwidth_gbs, FIELD_measured_fp32_gflops,
                                          FIELD_measured_memtest_gbs, FIELD_measured_tensor_tflops};
    const struct subject *subject = health->subject;
    const struct verdict *verdict = health->verdict;
    const struct field *slowest = NULL;
    struct value its_best = {0};
    double least_share = 0;

    if (!stage_passed(subject->gpu, STAGE_MEASURE))
        return NULL;
    for (size_t r = 0; r < COUNT(rates); r++)
        for (size_t i = 0; i < verdict->selected_count; i++) {
            const struct field *field = &own_fields[rates[r]];
            struct value own = field_value(field, subject),
                         other = field_value(field, &verdict->selected[i]);
            double share = (double)own.number / (double)other.number;

            if (are_alike(subject->gpu, verdict->selected[i].gpu) && is_known(own) &&
                other.number > 0 && (!slowest || share < least_share)) {
                slowest = field;
                its_best = other;
                least_share = share;
            }
        }
    if (!slowest)
        return result_new(OUTCOME_NOTE, "no other GPU of this model to compare with");
    if (100 * least_share <= 100 - SLOW_PERCENT + 1e-9)
        return too_slow(health, CAUSE_gpu_slow,
                        arena_printf("%s has a %s of %s, but another GPU of this model reaches %s",
                                     subject_title(subject), slowest->name,
                                     value_short(slowest, field_value(slowest, subject)),
                                     value_short(slowest, its_best)));
    return result_new(OUTCOME_PASS, "at least %.0f%% of the fastest GPU of this model",
                      100 * MIN(least_share, 1));
}
