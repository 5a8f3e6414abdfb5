/* Holds each requirement against each selected GPU. */
#include "base/hostlist.h"
#include "base/str.h"
#include "check/check.h"
#include "check/describe.h"
#include "fields/value.h"
#include "model/card.h"
#include "model/derive.h"
#include "model/machine.h"

static struct decimal to_decimal(const struct field *field, int64_t number)
{
    if (is_in_tenths(field))
        return (struct decimal){number / 10, number % 10 * (MILLION / 10)};
    return (struct decimal){number, 0};
}

static bool has_part(const struct field *field, const char *text, const char *part)
{
    return field->unit == UNIT_LIST ? list_has(text, to_integer(part))
                                    : find_nocase(text, part) != NULL;
}

static bool requirement_holds(const struct requirement *requirement, const struct subject *subject)
{
    const struct field *field = requirement->field, *other = requirement->other;
    struct value value = field_value(field, subject);
    struct decimal wanted = requirement->number;
    struct digits digits;
    int order;

    if (!is_known(value) || (other && !is_known(field_value(other, subject))))
        return false;
    if (other)
        wanted = to_decimal(other, field_value(other, subject).number);
    if (requirement->accepts == IS_PART)
        return has_part(field, value.text, requirement->text);

    if (is_numeric(field))
        order = decimal_order(to_decimal(field, value.number), wanted);
    else if (field->unit == UNIT_VERSION && is_version(requirement->text))
        order = version_order(value.text, requirement->text);
    else
        order = !streq(value_plain(field, value, &digits), requirement->text);
    return requirement->accepts & (order < 0 ? IS_LESS : order > 0 ? IS_GREATER : IS_EQUAL);
}

/* NULL if the requirement holds. */
static const char *shortfall(const struct requirement *requirement, const struct subject *subject)
{
    const struct field *field = requirement->field, *other = requirement->other;

    if (requirement_holds(requirement, subject))
        return NULL;

    const char *text = arena_printf("expected %s, found %s", requirement->typed,
                                    value_long(field, field_value(field, subject)));
    return other
               ? arena_printf("%s against %s", text, value_long(other, field_value(other, subject)))
               : text;
}

/* GPUs that fall short in the same way share a line. */
static void check_gpus(const struct requirement *requirement, const struct verdict *verdict,
                       struct strvec *lines)
{
    const char *texts[MAX_GPUS];

    if (!verdict->selected_count)
        strvec_push(lines, shortfall(requirement, &verdict->self));
    for (size_t i = 0; i < verdict->selected_count; i++)
        texts[i] = shortfall(requirement, &verdict->selected[i]);
    for (size_t i = 0; i < verdict->selected_count; i++) {
        const char *text = texts[i];
        bool alike[MAX_GPUS] = {0};
        size_t count = 0;

        for (size_t j = i; text && j < verdict->selected_count; j++)
            if (streq(texts[j], text)) {
                alike[verdict->selected[j].index] = true;
                texts[j] = NULL;
                count++;
            }
        if (text)
            strvec_push(lines,
                        count == 1
                            ? arena_printf("%s: %s", subject_title(&verdict->selected[i]), text)
                            : arena_printf("%s %s: %s", verdict->selected[i].gpu ? "GPU" : "card",
                                           indexes_fold(alike), text));
    }
}

/* Where to look for a GPU that the bus has and CUDA lacks. */
static void explain_count(const struct verdict *verdict, struct strvec *lines)
{
    const struct host *host = verdict->host;
    struct strvec unseen = {0};

    if (host->device_count == UNKNOWN || bus_gpu_count(host) <= host->device_count)
        return;
    for (size_t i = 0; i < verdict->cards.count; i++)
        if (!card_gpu(host, verdict->cards.at[i].card))
            strvec_push(&unseen, verdict->cards.at[i].card->address);
    lines->at[lines->count - 1] = arena_printf(
        "%s; CUDA does not see %s", lines->at[lines->count - 1], strvec_join(unseen, ", "));
    strvec_push(lines, arena_printf("the PCI bus has %s", describe_bus(host)));
    if (host->CUDA_VISIBLE_DEVICES)
        strvec_push(lines,
                    arena_printf("CUDA_VISIBLE_DEVICES is '%s'", host->CUDA_VISIBLE_DEVICES));
}

struct result *check_requirements(const struct verdict *verdict, struct requirements requirements)
{
    struct strvec lines = {0};
    const char *first_failed = NULL;

    for (const struct requirement *each = requirements.at; requirements.count--; each++) {
        if (!is_host_field(each->field) || (each->other && !is_host_field(each->other))) {
            check_gpus(each, verdict, &lines);
        } else if (!requirement_holds(each, &verdict->self)) {
            strvec_push(&lines, shortfall(each, &verdict->self));
            if (counts_devices(each))
                explain_count(verdict, &lines);
        }
        if (lines.count && !first_failed)
            first_failed = each->typed;
    }
    if (!lines.count)
        return NULL;

    struct result *failure = failure_new(CAUSE_requirement_failed, lines.at[0]);
    failure->requirement = first_failed;
    failure->evidence = (struct strvec){lines.at + 1, lines.count - 1};
    return failure;
}

bool counts_devices(const struct requirement *requirement)
{
    return requirement->field == FIELD_NAMED(device_count) ||
           requirement->other == FIELD_NAMED(device_count);
}
