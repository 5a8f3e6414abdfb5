#include "check/log_faults.h"

#include "base/str.h"
#include "base/unicode.h"
#include "model/events.h"

/* A reset leaves no line in the log, so the administrator writes one. */
static void add_repair_line(struct result *failure, const char *address)
{
    failure->fix =
        arena_printf("%s\n%s\n echo 'cuprobe: repaired %s' > /dev/kmsg", failure->fix,
                     failure->action == ACTION_RESET
                         ? "Then record the repair, or cuprobe goes on reporting the fault:"
                         : "If it is repaired without a reboot, record that as root:",
                     printable(or_else(address, "all")));
}

static struct result *failure_at(enum cause_id cause, const char *address, const char *message)
{
    struct result *failure = failure_new(cause, message);

    set_subject_address(failure, address);
    add_repair_line(failure, address);
    return failure;
}

struct result *logged_card_fault(const struct host *host, const struct card *card, int64_t max_age)
{
    static const enum cause_id ids[] = {[ACTION_RESET] = CAUSE_gpu_needs_reset,
                                        [ACTION_REBOOT] = CAUSE_gpu_needs_reboot,
                                        [ACTION_REPAIR] = CAUSE_gpu_needs_repair};
    const struct event *event = gravest_fault(host, card, max_age);

    if (!event)
        return NULL;

    enum action action = event_action(host, event, max_age);
    return failure_at(event_is(event, EVENT_pcie_fatal) ? CAUSE_pcie_error : ids[action],
                      card->address,
                      arena_printf("GPU %s needs a %s after %s", card->address, action_name(action),
                                   event_text(event)));
}

struct result *logged_host_faults(const struct host *host, int64_t max_age)
{
    struct result *faults = NULL;
    const struct event *gravest = NULL;
    enum action gravest_action = ACTION_NONE;

    for (size_t i = 0; i < host->event_count; i++) {
        const struct event *event = host->events[i];
        enum action action = event_action(host, event, max_age);
        const struct result *known = faults;

        while (known && !streq(known->address, event->address))
            known = known->next;
        if (action && event_is(event, EVENT_sxid) && event->address && !known)
            results_add(&faults, failure_at(CAUSE_nvswitch_error, event->address,
                                            arena_printf("NVSwitch %s needs a reset after %s",
                                                         event->address, event_text(event))));
        if (!event->address && action > gravest_action) {
            gravest = event;
            gravest_action = action;
        }
    }
    if (gravest)
        results_add(&faults, failure_at(gravest_action == ACTION_RESET ? CAUSE_host_needs_reset
                                                                       : CAUSE_host_needs_reboot,
                                        NULL,
                                        arena_printf("%s after %s",
                                                     gravest_action == ACTION_RESET
                                                         ? "a GPU needs a reset"
                                                         : "the host needs a reboot",
                                                     event_text(gravest))));
    return faults;
}

void add_logged_fault(struct result *failure, const struct host *host, const struct card *card)
{
    const struct result *logged = logged_card_fault(host, card, ANY_AGE);

    if (logged && logged->action > failure->action) {
        failure->action = logged->action;
        failure->fix = logged->fix;
    } else if (logged) {
        add_repair_line(failure, card->address);
    }
}
