/* Whether a GPU is near its own peaks, which shows a node whose GPUs are all slow. */
#include <string.h>

#include "base/str.h"
#include "check/health/rates.h"
#include "fields/value.h"
#include "model/derive.h"
#include "model/stages.h"

/* The slowest sound GPU that we know of, a T4 at its power limit, reaches 75% and 70%. */
static const struct floor {
    enum field_id rate;
    const char *name;
    int percent;
} floors[] = {
    {FIELD_measured_bandwidth_gbs, "memory bandwidth", 60},
    {FIELD_measured_fp32_gflops, "FP32 rate", 40},
};

/* A vGPU's name ends with its profile, as in A100-40C. */
static bool is_vgpu(const char *name)
{
    const char *profile = name ? strrchr(name, '-') : NULL;
    int64_t gigabytes;

    return starts_with(name, "GRID ") || find_nocase(name, "vGPU") ||
           (profile && skip_prefix(&profile, "-") && parse_digits(&profile, 10, &gigabytes) &&
            *profile && strchr("ABCQ", *profile) && !profile[1]);
}

static bool is_laptop(const struct subject *subject)
{
    const char *name = or_else(subject->gpu->name, "");
    size_t length = strlen(name);

    return subject->host->laptop == 1 || find_nocase(name, "Laptop") ||
           find_nocase(name, "Max-Q") || find_nocase(name, "Mobile") || strstr(name, " MX") ||
           (length > 1 && name[length - 1] == 'M' && is_digit(name[length - 2]));
}

static const char *why_unjudged(const struct subject *subject)
{
    if (gpu_is_mig(subject->gpu) == 1)
        return "this is a MIG instance";
    if (is_vgpu(subject->gpu->name))
        return "this is a vGPU";
    if (attr(subject->gpu, ATTR_INTEGRATED) == 1)
        return "this is an integrated GPU";
    return is_laptop(subject) ? "this is a laptop" : NULL;
}

static struct result *check_floor(const struct health *health, const struct floor *floor)
{
    const struct subject *subject = health->subject;
    const struct field *field = &own_fields[floor->rate], *peak_field = &own_fields[field->peak];
    struct value rate = field_value(field, subject), peak = field_value(peak_field, subject);

    if (!is_known(rate) || peak.number <= 0)
        return result_new(OUTCOME_NOTE, "its %s was not checked, because %s", floor->name,
                          is_known(rate) ? "its peak is unknown" : "it was not measured");

    /* A measured rate is in tenths. */
    double percent = 10 * (double)rate.number / (double)peak.number;
    if (percent >= floor->percent)
        return result_new(OUTCOME_PASS, "its %s is %.0f%% of the peak", floor->name, percent);

    const char *text = arena_printf("the %s of %s is %s; expected at least %d%% of its peak of %s",
                                    floor->name, subject_title(subject), value_short(field, rate),
                                    floor->percent, value_short(peak_field, peak));
    if (why_unjudged(subject))
        return result_new(OUTCOME_NOTE, "%s; not checked, because %s", text, why_unjudged(subject));
    return too_slow(health, CAUSE_gpu_slow, text);
}

struct result *check_floors(const struct health *health)
{
    struct result *results = NULL;

    for (size_t i = 0; i < COUNT(floors) && stage_passed(health->subject->gpu, STAGE_MEASURE); i++)
        results_add(&results, check_floor(health, &floors[i]));
    return results;
}
