/* Requirements that are valid, and yet unlikely to mean what they say. */
#include <string.h>

#include "base/str.h"
#include "base/suggest.h"
#include "check/causes.h"
#include "check/require/requirement.h"
#include "fields/value.h"
#include "hardware/arch.h"
#include "model/stages.h"

/* A bare number in this range is far from any GPU's value, and natural in the other unit. */
static const struct habit {
    enum unit unit;
    const char *name_part;
    int64_t from, to;
    const char *suffix;
} habits[] = {
    {UNIT_BYTES, "total_memory", 0, 1000, "GB"},
    {UNIT_BYTES, "free_memory", 0, 1000, "GB"},
    {UNIT_BYTES, "total_memory", 1000, 2000000, "MiB"},
    {UNIT_BYTES, "free_memory", 1000, 2000000, "MiB"},
    {UNIT_BYTES, "memtest_bytes", 0, 1000, "GB"},
    {UNIT_BYTES, "memtest_bytes", 1000, 2000000, "MiB"},
    {UNIT_BYTES, "l2_cache", 0, 1000, "MiB"},
    {UNIT_BYTES, "max_shared_memory", 0, 1000, "KiB"},
    {UNIT_BYTES, "constant_memory", 0, 1000, "KiB"},
    {UNIT_KHZ, "", 0, 20, "GHz"},
    {UNIT_KHZ, "", 20, 20000, "MHz"},
};

static const char *suggest_value(const struct requirement *requirement, const char *why,
                                 const char *value)
{
    return arena_printf("%s: %s; did you mean %s%s%s?", requirement->typed, why,
                        requirement->field->name, requirement->sign, value);
}

static const char *suggest_field(const struct requirement *requirement, const char *why,
                                 const char *name)
{
    return arena_printf("%s: %s; did you mean %s%s%s?", requirement->typed, why, name,
                        requirement->sign, requirement->value);
}

static const char *unit_mistake(const struct requirement *requirement)
{
    const struct field *field = requirement->field;
    int64_t number = requirement->number.whole;

    if (requirement->value[strspn(requirement->value, "0123456789.")] ||
        (!number && !requirement->number.millionths))
        return NULL;
    for (const struct habit *habit = habits; habit < habits + COUNT(habits); habit++)
        if (habit->unit == field->unit && strstr(field->name, habit->name_part) &&
            number >= habit->from && number < habit->to)
            return suggest_value(requirement,
                                 arena_printf("a bare number is in %s", unit_name(field->unit)),
                                 arena_printf("%s%s", requirement->value, habit->suffix));
    if (field->unit == UNIT_KHZ && number >= 100000000)
        return suggest_value(requirement, "a bare number is in kHz",
                             arena_printf("%" PRId64 "MHz", number / 1000000));
    if (field->unit == UNIT_GBS && number >= 20000)
        return suggest_value(
            requirement, "a bare number is in GB/s",
            arena_printf("%gGB/s", (double)number / (number >= 1000000000 ? 1e9 : 1e3)));
    if (field->unit == UNIT_GFLOPS && number < 100 && strstr(field->name, "fp32"))
        return suggest_value(
            requirement, "the field is in GFLOP/s",
            arena_printf("%" PRId64, number * 1000 + requirement->number.millionths / 1000));
    return NULL;
}

static const char *dotted(int64_t major, int64_t minor)
{
    return arena_printf("%" PRId64 ".%" PRId64, major, minor);
}

static const char *version_mistake(const struct requirement *requirement)
{
    const char *rest = requirement->value;
    int64_t number = 0;

    if (!is_version(rest) || !parse_digits(&rest, 10, &number))
        return NULL;
    if (requirement->field == FIELD_NAMED(driver_version))
        return number < 100 ? suggest_field(requirement, "a driver's version has three digits",
                                            "cuda_version")
                            : NULL;
    if (requirement->field == FIELD_NAMED(kernel_version) || number < 20)
        return NULL;
    if (requirement->field == FIELD_NAMED(compute_capability)) {
        /* __CUDA_ARCH__ has a zero more. */
        number /= number >= 200 ? 10 : 1;
        return suggest_value(requirement, "a capability has a dot",
                             dotted(number / 10, number % 10));
    }
    if (number >= 200 && number < 1000)
        return suggest_field(requirement, "no CUDA has that version", "driver_version");
    return suggest_value(requirement, "a version has a dot",
                         number >= 1000 ? dotted(number / 1000, number % 1000 / 10)
                                        : dotted(number / 10, number % 10));
}

/* The words that a text field can take, or none if it can take any. */
static struct strvec words_of(const struct field *field)
{
    struct strvec words = {0};

    for (enum test_result result = TEST_PASS; field == FIELD_NAMED(test) && result <= TEST_BUSY;
         result++)
        strvec_push(&words, test_result_name(result));
    for (enum action action = 0;
         (field == FIELD_NAMED(action) || field == FIELD_NAMED(host_action)) &&
         action <= ACTION_REPAIR;
         action++)
        strvec_push(&words, action_name(action));
    if (field == FIELD_NAMED(status))
        strvec_push(&words, "ok");
    for (enum cause_id cause = 0; field == FIELD_NAMED(status) && cause < CAUSE_COUNT; cause++)
        strvec_push(&words, causes[cause].name);
    return field == FIELD_NAMED(architecture) ? architecture_names() : words;
}

static const char *word_mistake(const struct requirement *requirement)
{
    struct strvec words = words_of(requirement->field);
    struct suggestions near = {.typed = requirement->value};
    const char *why =
                   arena_printf("%s is never '%s'", requirement->field->name, requirement->value),
               *likely = NULL;

    for (size_t i = 0; i < words.count; i++) {
        if (streq(words.at[i], requirement->value))
            return NULL;
        if (find_nocase(requirement->value, words.at[i]))
            likely = words.at[i];
        suggest(&near, words.at[i], words.at[i]);
    }
    if (!words.count)
        return NULL;
    if (likely || near.count || requirement->field != FIELD_NAMED(architecture))
        return suggest_value(requirement, why,
                             likely       ? likely
                             : near.count ? near.best->name
                                          : words.at[0]);
    return arena_printf("%s: %s; cuprobe -a architecture,compute_capability shows what it is",
                        requirement->typed, why);
}

static const char *range_mistake(const struct requirement *requirement)
{
    const struct field *field = requirement->field;
    struct value value = {requirement->number.whole, NULL};
    bool matches =
        requirement->accepts == IS_EQUAL || requirement->accepts == (IS_LESS | IS_GREATER);

    if (field->unit == UNIT_BOOL && (value.number < 0 || value.number > 1))
        return arena_printf("%s: the field is 0 or 1; did you mean %s=yes?", requirement->typed,
                            field->name);
    if (field->unit == UNIT_ENUM && matches && to_integer(value_short(field, value)) != UNKNOWN)
        return arena_printf("%s: the field takes %s", requirement->typed, field->constants);
    if (field->id == ATTR_COMPUTE_CAPABILITY_MAJOR &&
        (value.number >= 20 || requirement->number.millionths))
        return arena_printf("%s: the major number is only the part before the dot; did you mean "
                            "compute_capability%s%s?",
                            requirement->typed, requirement->sign,
                            requirement->number.millionths
                                ? requirement->value
                                : dotted(value.number / 10, value.number % 10));
    if (strstr(field->name, "pcie") && strstr(field->name, "_gen") && value.number >= 8)
        return arena_printf(
            "%s: the field is a generation, such as 4 for 16 GT/s; the lanes are pcie_width",
            requirement->typed);
    return NULL;
}

const char *likely_mistake(const struct requirement *requirement)
{
    if (requirement->other || requirement->accepts == IS_PART)
        return NULL;
    if (is_numeric(requirement->field))
        return or_else(range_mistake(requirement), unit_mistake(requirement));
    return (requirement->field->unit == UNIT_VERSION ? version_mistake : word_mistake)(requirement);
}
