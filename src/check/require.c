/* Holds each requirement against each selected GPU. */
#include "base/hostlist.h"
#include "base/text.h"
#include "check/check.h"
#include "check/evidence.h"
#include "model/derive.h"
#include "model/machine.h"
#include "model/problem.h"
#include "model/value.h"

static struct decimal to_decimal(const struct field *field, int64_t number)
{
    if (field->traits & TRAIT_MEASURED)
        return (struct decimal){number / 10, number % 10 * (MILLION / 10)};
    return (struct decimal){number, 0};
}

static bool has_part(const struct field *field, const char *text, const char *part)
{
    return field->unit == UNIT_LIST ? list_has(text, to_integer(part))
                                    : find_any_case(text, part) != NULL;
}

bool requirement_holds(const struct requirement *requirement, const struct host *host,
                       const struct gpu *gpu)
{
    const struct field *field = requirement->field, *other = requirement->other;
    struct value value = field_value(field, host, gpu);
    struct decimal wanted = requirement->number;
    struct digits digits;
    int order;

    if (!is_known(value) || (other && !is_known(field_value(other, host, gpu))))
        return false;
    if (other)
        wanted = to_decimal(other, field_value(other, host, gpu).number);
    if (requirement->accepts == IS_PART)
        return has_part(field, value.text, requirement->text);

    if (is_numeric(field))
        order = decimal_order(to_decimal(field, value.number), wanted);
    else if (field->unit == UNIT_VERSION && is_version(requirement->text))
        order = version_order(value.text, requirement->text);
    else
        order = !equal(value_plain(field, value, &digits), requirement->text);
    return requirement->accepts & (order < 0 ? IS_LESS : order > 0 ? IS_GREATER : IS_EQUAL);
}

/* NULL if the requirement holds. */
static const char *shortfall(const struct requirement *requirement, const struct host *host,
                             const struct gpu *gpu)
{
    const struct field *field = requirement->field, *other = requirement->other;

    if (requirement_holds(requirement, host, gpu))
        return NULL;

    const char *text = format("expected %s, found %s", requirement->typed,
                              value_long(field, field_value(field, host, gpu)));
    return other ? format("%s against %s", text, value_long(other, field_value(other, host, gpu)))
                 : text;
}

/* GPUs that fall short in the same way share a line. */
static void check_gpus(const struct requirement *requirement, const struct host *host,
                       struct texts *lines)
{
    const char *texts[MAX_GPUS];

    if (!host->selected_count)
        add_text(lines, shortfall(requirement, host, NULL));
    for (size_t i = 0; i < host->selected_count; i++)
        texts[i] = shortfall(requirement, host, host->selected[i]);
    for (size_t i = 0; i < host->selected_count; i++) {
        const char *text = texts[i];
        bool alike[MAX_GPUS] = {0};

        for (size_t j = i; text && j < host->selected_count; j++)
            if (equal(texts[j], text)) {
                alike[host->selected[j]->index] = true;
                texts[j] = NULL;
            }
        if (text)
            add_text(lines, format("GPU %s: %s", indexes_fold(alike), text));
    }
}

/* Where to look for a GPU that the bus has and CUDA lacks. */
static void explain_count(const struct host *host, struct texts *lines)
{
    struct texts unseen = {0};

    if (bus_gpu_count(host) <= host->device_count)
        return;
    for (size_t i = 0; i < host->card_count; i++) {
        const struct card *card = host->cards[i];
        bool seen = false;

        for (size_t j = 0; j < host->gpu_count; j++)
            seen |= equal(host->gpus[j]->pci_address, card->address);
        if (card_is_gpu(card) && card->address && !seen)
            add_text(&unseen, card->address);
    }
    add_text(lines, format("the PCI bus has %s", describe_bus(host)));
    add_text(lines, format("CUDA does not see %s", join(unseen, ", ")));
    if (host->CUDA_VISIBLE_DEVICES)
        add_text(lines, format("CUDA_VISIBLE_DEVICES is '%s'", host->CUDA_VISIBLE_DEVICES));
}

void check_requirements(struct host *host, struct requirements requirements)
{
    struct texts lines = {0};

    for (const struct requirement *each = requirements.at; requirements.count--; each++) {
        if (!is_host_field(each->field) || (each->other && !is_host_field(each->other))) {
            check_gpus(each, host, &lines);
        } else if (!requirement_holds(each, host, NULL)) {
            add_text(&lines, shortfall(each, host, NULL));
            if (counts_devices(each))
                explain_count(host, &lines);
        }
    }
    if (lines.count)
        problem_add(&host->problems, (struct problem){.cause = "requirement-failed",
                                                      .status = STATUS_CHECK_FAILED,
                                                      .message = lines.at[0],
                                                      .evidence = {lines.at + 1, lines.count - 1}});
}

bool counts_devices(const struct requirement *requirement)
{
    return equal(requirement->field->name, "device_count") ||
           (requirement->other && equal(requirement->other->name, "device_count"));
}
