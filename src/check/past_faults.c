/*
 * Turns the events that are faults and still stand into failures. A card gets one failure, for its
 * gravest; each NVSwitch gets one; and the host gets one for the gravest that names no card. The
 * kind and the action of that event choose the cause, and so the fix.
 */
#include "check/past_faults.h"

#include "base/arena.h"
#include "base/str.h"
#include "base/unicode.h"
#include "model/card.h"
#include "model/stages.h"

/* The name of the cause is gpu-needs-reset whatever the action, so the words must not belie it. */
const char *describe_fault(const struct event *fault)
{
    if (is_test_fault(fault))
        return arena_printf("had %s (%s)", event_text(fault), or_else(fault->detail, "no details"));
    if (action_of(fault) == ACTION_REPAIR)
        return arena_printf("needs more than a reset: it needs a repair after %s",
                            event_text(fault));
    return arena_printf("needs a %s after %s", action_name(action_of(fault)), event_text(fault));
}

static enum cause_id cause_of_fault(const struct event *fault)
{
    if (event_is(fault, EVENT_wrong_result))
        return CAUSE_had_wrong_result;
    if (event_is(fault, EVENT_wrong_copy))
        return CAUSE_had_wrong_copy;
    if (event_is(fault, EVENT_test_error))
        return CAUSE_had_test_error;
    if (event_is(fault, EVENT_pcie_fatal))
        return CAUSE_pcie_error;
    if (action_of(fault) == ACTION_REPAIR)
        return CAUSE_gpu_needs_repair;
    if (action_of(fault) == ACTION_REBOOT)
        return CAUSE_gpu_needs_reboot;
    return CAUSE_gpu_needs_reset;
}

/* The kind is "GPU" or "NVSwitch". */
static struct result *failure_of(enum cause_id cause, const char *kind, const char *address,
                                 const struct event *fault)
{
    struct result *failure = failure_new(cause, describe_fault(fault));
    enum stage test = stage_named(fault->test);

    about_card(failure, kind, address);
    /* What the log says needs a repair is bad memory, so that is what to test afterwards. */
    fill_in_test(failure, test ? test : STAGE_MEMTEST);
    return failure;
}

struct result *past_card_fault(const struct host *host, const struct card *card,
                               struct fault_filter filter)
{
    const struct event *fault = gravest_counted_fault(host, card, filter);

    return fault ? failure_of(cause_of_fault(fault), "GPU", card->address, fault) : NULL;
}

static bool has_address(const struct result *list, const char *address)
{
    for (const struct result *result = list; result; result = result->next)
        if (streq(result->address, address))
            return true;
    return false;
}

static struct result *switch_faults(const struct host *host, struct fault_filter filter)
{
    struct result *faults = NULL;

    for (size_t i = 0; i < host->event_count; i++) {
        const struct event *event = host->events[i];

        if (!event_is(event, EVENT_sxid) || !event->address || !event_action(host, event, filter))
            continue;
        if (!has_address(faults, event->address))
            results_add(&faults,
                        failure_of(CAUSE_nvswitch_error, "NVSwitch", event->address, event));
    }
    return faults;
}

const char *faulty_switches(const struct host *host)
{
    const struct result *faults = switch_faults(host, (struct fault_filter){0});
    struct strvec addresses = {0};

    for (const struct result *fault = faults; fault; fault = fault->next)
        strvec_push(&addresses, fault->address);
    return strvec_join(addresses, ",");
}

static struct result *fault_without_card(const struct host *host, struct fault_filter filter)
{
    const struct event *gravest = NULL;

    for (size_t i = 0; i < host->event_count; i++) {
        const struct event *event = host->events[i];

        if (event->address || !event_action(host, event, filter))
            continue;
        if (!gravest || action_of(event) > action_of(gravest))
            gravest = event;
    }
    if (!gravest)
        return NULL;
    if (action_of(gravest) == ACTION_REBOOT)
        return failure_new(CAUSE_host_needs_reboot,
                           arena_printf("the host %s", describe_fault(gravest)));
    if (action_of(gravest) == ACTION_REPAIR)
        return failure_new(CAUSE_host_had_wrong_result,
                           arena_printf("a GPU %s", describe_fault(gravest)));
    return failure_new(CAUSE_host_needs_reset, arena_printf("a GPU %s", describe_fault(gravest)));
}

struct result *past_host_faults(const struct host *host, struct fault_filter filter)
{
    struct result *faults = switch_faults(host, filter);

    results_add(&faults, fault_without_card(host, filter));
    return faults;
}

void add_past_fault(struct result *failure, const struct host *host, const struct card *card)
{
    const struct result *past = past_card_fault(host, card, (struct fault_filter){0});

    if (!past)
        return;
    if (past->action > failure->action) {
        failure->action = past->action;
        failure->fix = past->fix;
    }
    /* No restart lifts the fault of a card that does not come back. */
    if (!card_is_physical_gpu(card))
        failure->fix = arena_printf("%s\nThe card is not on the PCI bus. If it was taken out on "
                                    "purpose, record that as root:\n cuprobe --repaired %s",
                                    failure->fix, printable(card->address));
}

/* The card's gravest fault that the record has or is about to get, whatever the filters;
 * or NULL. */
static const struct result *gravest_at(const struct result *results, const struct host *host,
                                       const char *address)
{
    struct card card = blank_card;

    for (const struct result *result = results; result; result = result->next)
        if (has_cause(result, CAUSE_test_wrong) && streq(result->address, address))
            return result;
    card.address = address;
    return past_card_fault(host, &card, (struct fault_filter){0});
}

void guard_graver_faults(struct result *results, const struct host *host)
{
    for (struct result *result = results; result; result = result->next) {
        if (result->action != ACTION_RESET || !result->address)
            continue;

        const struct result *gravest = gravest_at(results, host, result->address);
        if (gravest && gravest->action > ACTION_RESET)
            result->fix =
                arena_printf("A reset is not enough: %s. %s", gravest->message, gravest->fix);
    }
}
